"""The forms of XML's tokens."""

import re

_FORBIDDEN = "\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_SPACE = "[ \t\n\r]"
_NAME = r"(?![-.0-9\xb7])[-.:\w\xb7\u0300-\u036f]++"
_QUOTED = "(?:\"[^\"]*+\"|'[^']*+')"
_VALUE = f"(?:\"[^\"<{_FORBIDDEN}]*+\"|'[^'<{_FORBIDDEN}]*+')"
_EQUALS = f"{_SPACE}*+={_SPACE}*+"
_ORIGIN = f"(?:SYSTEM|PUBLIC{_SPACE}++({_QUOTED}))(?:{_SPACE}++({_QUOTED}))?"

forbidden = re.compile(f"[{_FORBIDDEN}]").search
line_ends = re.compile("\r\n?")
text = re.compile("[^<&]++").match
space = re.compile(f"{_SPACE}++").match
name = re.compile(_NAME).match
reference = re.compile(f"[&%](?:#([0-9]++)|#x([0-9a-fA-F]++)|({_NAME}));").match
start_tag = re.compile(f"<({_NAME})((?:{_SPACE}++{_NAME}{_EQUALS}{_VALUE})*+){_SPACE}*+(/?)>").match
attributes = re.compile(f"({_NAME}){_EQUALS}({_VALUE})").findall
end_tag = re.compile(f"</({_NAME}){_SPACE}*+>").match
instruction = re.compile(rf"<\?({_NAME})(?:{_SPACE}++(.*?))?\?>", re.DOTALL).match
document_type = re.compile(rf"<!DOCTYPE{_SPACE}++({_NAME})(?:{_SPACE}++{_ORIGIN})?{_SPACE}*+([\[>])").match
end_of_type = re.compile(rf"\]{_SPACE}*+>").match
declaration = re.compile(f"<!(ENTITY|ATTLIST|ELEMENT|NOTATION){_SPACE}++((?:[^\"'>]++|{_QUOTED})*+)>").match
entity = re.compile(
    f"(%{_SPACE}++)?({_NAME}){_SPACE}++(?:({_QUOTED})|{_ORIGIN}(?:{_SPACE}++NDATA{_SPACE}++({_NAME}))?){_SPACE}*+"
).fullmatch
notation = re.compile(f"({_NAME}){_SPACE}++{_ORIGIN}{_SPACE}*+").fullmatch
attribute_types = re.compile(
    rf"({_NAME}){_SPACE}++((?:NOTATION{_SPACE}++)?\([^)]*+\)|[A-Z]++){_SPACE}++(#[A-Z]++)?{_SPACE}*+({_QUOTED})?"
).findall
stated_encoding = re.compile(rb"<\?xml[^>]*?encoding\s*=\s*[\"']([-\w.]+)").match

# The longest start of a tag or a reference that could still become one.
unfinished = re.compile(
    f"[&%]#?[-.:\\w]*+|</(?:{_NAME}{_SPACE}*+)?|<!(?:-|[A-Z\\[](?:[^\"'>]++|{_QUOTED})*+(?:[\"'].*+)?)?"
    f"|<(?:{_NAME}(?:{_SPACE}++{_NAME}{_EQUALS}{_VALUE})*+"
    f"(?:{_SPACE}++{_NAME}{_SPACE}*+(?:={_SPACE}*+(?:\"[^\"<{_FORBIDDEN}]*+|'[^'<{_FORBIDDEN}]*+)?)?|{_SPACE}*+/?))?"
    f"|\\]{_SPACE}*+|",
    re.DOTALL,
).match
