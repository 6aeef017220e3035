import array
import binascii
import csv
import hashlib
import io
import json
import pickle
import random
import re
import struct
import unicodedata
import zlib
from datetime import date
from decimal import Decimal

print(re.sub(r"(?i)(?<=\s)(?P<word>É\w+)", r"[\g<word>]", "un été"), unicodedata.name("é"))
print(json.dumps(json.loads(r'{"b": [1e2, null], "a": "\ud83d\ude00"}'), sort_keys=True))
print(struct.pack(">hf2s", -2, 1.5, b"abc").hex(), array.array("H", b"\1\1\2\2"))
print(binascii.b2a_base64(b"creole"), zlib.crc32(b"creole"), zlib.decompress(zlib.compress(b"ab" * 3)))
print([hashlib.new(name, b"creole").hexdigest()[:8] for name in ("md5", "sha256", "sha3_256", "blake2b")])
print(random.Random(7).random(), random.Random("seed").sample(range(100), 3))

sheet = io.StringIO()
csv.writer(sheet).writerow(["a,b", 'say "hi"', None, 1.5])
print(repr(sheet.getvalue()), list(csv.reader(io.StringIO(sheet.getvalue()))))

cycle = [Decimal("0.1") * 3, date(2024, 2, 29), {b"bytes": 2**70}]
cycle.append(cycle)
copies = [pickle.loads(pickle.dumps(cycle, protocol)) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
print(copies[0], all(copy[:3] == cycle[:3] and copy[3] is copy for copy in copies))
