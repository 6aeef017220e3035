import xml.etree.ElementTree as tree

SOURCE = """<?xml version="1.0" encoding="latin-1"?>
<!DOCTYPE a [<!ENTITY who "w&#233;<b/>">]>
<a xmlns:n="urn:n" n:k="1&amp;\t2">&who;<![CDATA[<x>]]><!-- c --><n:c>é\r\n</n:c></a>""".encode("latin-1")
print(tree.tostring(tree.fromstring(SOURCE), "unicode"))
parser = tree.XMLParser()
for byte in SOURCE:
    parser.feed(bytes([byte]))
print(tree.tostring(parser.close()) == tree.tostring(tree.fromstring(SOURCE)))
for bad in "<a><b></a>", "<a>&x;</a>", "<a/><b/>", "<a", "", "<a b=1/>", "<p:a/>", "<a>\n\1</a>":
    try:
        tree.fromstring(bad)
    except tree.ParseError as error:
        print(error)
