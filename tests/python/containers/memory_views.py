data = bytearray(b"abcdef")
view = memoryview(data)[1:5]
view[0] = 66
view[2:] = b"XY"
print(data, len(view), view[-1], view[::-1].tobytes(), view.tolist(), view == b"BcXY", bytes(view), view.readonly)
try:
    memoryview(b"a")[0] = 1
except TypeError as error:
    print(error)
