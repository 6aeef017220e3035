import ctypes as c
import errno

library = c.CDLL(None, use_errno=True)
print(library.abs(-7), library.strlen(b"four"), library.wcslen("ñandú"))

library.strtod.restype, library.strtod.argtypes = c.c_double, [c.c_char_p, c.POINTER(c.c_char_p)]
text, rest = c.create_string_buffer(b"2.5 left"), c.c_char_p()
print(library.strtod(text, c.byref(rest)), rest.value)

library.strtold.restype = c.c_longdouble
print(library.strtold(b"-0.375", None))

room = c.create_string_buffer(32)
library.snprintf(room, len(room), b"%d %s %.1f", 12, b"of", c.c_double(0.25))
print(room.value, library.close(-1), c.get_errno() == errno.EBADF)


class Quotient(c.Structure):
    _fields_ = [("whole", c.c_long), ("rest", c.c_long)]


library.ldiv.restype, library.ldiv.argtypes = Quotient, [c.c_long, c.c_long]
quotient = library.ldiv(17, 5)
print(quotient.whole, quotient.rest)

numbers = (c.c_int * 4)(3, -1, 4, 1)
order = c.CFUNCTYPE(c.c_int, c.POINTER(c.c_int), c.POINTER(c.c_int))(lambda left, right: left[0] - right[0])
library.qsort(numbers, len(numbers), c.sizeof(c.c_int), order)
print(numbers[:], c.cast(numbers, c.POINTER(c.c_int))[1:3])


class Node(c.Structure):
    pass


Node._fields_ = [("low", c.c_int, 3), ("high", c.c_uint, 5), ("name", c.c_char * 4), ("next", c.POINTER(Node))]
first = Node(-2, 33, b"one", c.pointer(Node(name=b"two")))
print(c.sizeof(Node), first.low, first.high, first.next.contents.name, bool(first.next[0].next))


class Header(c.BigEndianStructure):
    _fields_ = [("kind", c.c_uint16), ("length", c.c_uint32)]


shared = bytearray(8)
Header.from_buffer(shared).length = 258
c.memset((c.c_char * 8).from_buffer(shared), 7, 2)
print(shared.hex(), c.string_at(c.addressof(room), 5), c.py_object([1]).value)

for mistake in (
    lambda: library.no_such_function,
    lambda: c.CDLL("no-such-library.so"),
    lambda: library.abs(1.5),
    lambda: library.ldiv(1),
    lambda: c.POINTER(c.c_int)()[0],
    lambda: numbers[4],
):
    try:
        mistake()
    except Exception as error:
        print(type(error).__name__)
