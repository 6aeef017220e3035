from hashlib import pbkdf2_hmac

print(pbkdf2_hmac("sha1", b"password", b"salt", 2).hex())
print(pbkdf2_hmac("sha256", b"long" * 40, bytearray(b"pepper"), 50, 40).hex())
