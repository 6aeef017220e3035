import ast

for source in (
    b"# coding: latin-1\nvalue = '\xe9'",
    b"#!/bin/python\n# -*- coding: cp1252 -*-\nvalue = '\x80'",
    b"\xef\xbb\xbfvalue = '\xc3\xa9'",
    b"value = 'b' \\\r\n  'c'\r\n",
    b"if True:\n\tif True:\n\t\tvalue = 'tabs'\n",
    b"\x0c\nif True:\n\x0c  value = 'form feed'\n",
    b"# coding: unheard-of\nvalue = 1",
    b"value = '\xe9'",
    b"value = 1\0",
    b"value = " + b"(" * 201 + b")" * 201,
):
    names = {}
    try:
        exec(source, names)
        print(ascii(names["value"]))
    except SyntaxError as error:
        print(type(error).__name__)


class Multiply(ast.NodeTransformer):
    def visit_Add(self, node):
        return ast.Mult()


tree = Multiply().visit(ast.parse("six + seven", mode="eval"))
print(ast.unparse(tree), eval(compile(tree, "changed", "eval"), {"six": 6}, {"seven": 7}))
exec(compile("'echoed'", "prompt", "single"))

print(repr(eval("'''one\r\ntwo\\r'''")), repr(eval(b"'''one\rtwo'''")))
