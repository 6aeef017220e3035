# These packages start without their extensions, and need them only in submodules. The expected output is CPython's.
import io

import PIL
from lxml import etree
from PIL import Image, ImageDraw, UnidentifiedImageError

image = Image.new("RGB", (4, 2), "white")
ImageDraw.Draw(image).line([(0, 0), (3, 0)], fill=(255, 0, 0))
file = io.BytesIO()
image.rotate(180).save(file, "PNG")
with Image.open(io.BytesIO(file.getvalue())) as loaded:
    print(loaded.size, loaded.getpixel((0, 1)), isinstance(loaded, Image.Image))
try:
    Image.open(io.BytesIO(b"text"))
except UnidentifiedImageError as error:
    print(isinstance(error, (PIL.UnidentifiedImageError, OSError)))

root = etree.parse(io.BytesIO(b"<shop><item cents='300'>tea</item></shop>")).getroot()
etree.SubElement(root, "item", cents="150").text = "bun"
print(root.xpath("sum(item/@cents)"), [item.text for item in root], root[0] is root[0], etree.tostring(root[1]))
print(root.xpath("shout(item[1]/text())", extensions={(None, "shout"): lambda _, texts: texts[0].upper()}))
try:
    etree.fromstring("<open>")
except SyntaxError as error:
    print(type(error).__name__, error.lineno, error.code)
