"""PBKDF2 with HMAC, as RFC 8018 has it."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def pbkdf2_hmac(hash_name: str, password: Any, salt: Any, iterations: int, dklen: int | None = None) -> bytes:
    import hashlib

    import _pbkdf2

    inner, outer = hashlib.new(hash_name), hashlib.new(hash_name)
    key, length = bytes(memoryview(password)), inner.digest_size if dklen is None else dklen
    if iterations < 1:
        raise ValueError("iteration value must be greater than 0.")
    if length < 1 or not inner.digest_size:
        raise ValueError("key length must be greater than 0.")
    if len(key) > inner.block_size:
        key = hashlib.new(hash_name, key).digest()
    for keyed, pad in (inner, 0x36), (outer, 0x5C):
        keyed.update(bytes(byte ^ pad for byte in key.ljust(inner.block_size, b"\0")))
    numbers = range(1, -(-length // inner.digest_size) + 1)
    firsts = (bytes(memoryview(salt)) + number.to_bytes(4) for number in numbers)
    return b"".join(_pbkdf2.block(inner, outer, first, iterations) for first in firsts)[:length]
