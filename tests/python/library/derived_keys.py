from hashlib import pbkdf2_hmac, scrypt

print(pbkdf2_hmac("sha1", b"password", b"salt", 2).hex())
print(pbkdf2_hmac("sha256", b"long" * 40, bytearray(b"pepper"), 50, 40).hex())

print(scrypt(b"password", salt=b"salt", n=16, r=2, p=2, dklen=20).hex())
for cost in 3, 2**20:
    try:
        scrypt(b"", salt=b"", n=cost, r=8, p=1)
    except ValueError as error:
        print(error)
