"""A parser of XML with Expat's interface. It reads no external entity by itself."""

import codecs

from . import _tokens, errors, model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

__all__ = [
    "EXPAT_VERSION",
    "XML_PARAM_ENTITY_PARSING_ALWAYS",
    "XML_PARAM_ENTITY_PARSING_NEVER",
    "XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE",
    "ErrorString",
    "ExpatError",
    "ParserCreate",
    "XMLParserType",
    "error",
    "errors",
    "features",
    "model",
    "native_encoding",
    "version_info",
]

# The version whose interface this has.
EXPAT_VERSION, version_info, native_encoding = "expat_2.6.0", (2, 6, 0), "UTF-8"
features = [("XML_DTD", 0), ("XML_NS", 0)]
XML_PARAM_ENTITY_PARSING_NEVER, XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE, XML_PARAM_ENTITY_PARSING_ALWAYS = range(3)

_EVENTS = """StartElement EndElement CharacterData ProcessingInstruction Comment StartNamespaceDecl EndNamespaceDecl
StartCdataSection EndCdataSection Default ExternalEntityRef StartDoctypeDecl EndDoctypeDecl EntityDecl XmlDecl
ElementDecl AttlistDecl NotationDecl UnparsedEntityDecl SkippedEntity NotStandalone""".split()
_PREDEFINED = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
_XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace"
_PROLOG, _SUBSET, _CONTENT, _EPILOG, _FINISHED = range(5)
# Entities may give this much, or a hundred times the document.
_MOST_EXPANSION, _DEEPEST_ENTITY = 8 << 20, 100
# An unfinished token that is longer than this is tried again only once it has doubled.
_LONG_TOKEN = 1 << 12


class ExpatError(Exception):
    __module__ = "xml.parsers.expat"
    code: int
    lineno: int
    offset: int


error = ExpatError
ErrorString = errors.messages.get


def _unquoted(text: str | None) -> str | None:
    return text and text[1:-1]


class XMLParserType:
    ordered_attributes = specified_attributes = namespace_prefixes = buffer_text = False
    buffer_size, ErrorCode = 8192, 0
    DefaultHandlerExpand: Any = None
    AttlistDeclHandler: Any
    CharacterDataHandler: Any
    DefaultHandler: Any
    ExternalEntityRefHandler: Any
    StartDoctypeDeclHandler: Any
    UnparsedEntityDeclHandler: Any

    def __init__(self, encoding: str | None, separator: str | None, intern: dict[str, str] | None) -> None:
        self.intern, self._encoding, self._separator = intern, encoding, separator
        self._decoder: Any = None
        self._base: str | None = None
        self._undecoded, self._state, self._defers = b"", _PROLOG, True
        self._waiting: list[str] = []
        self._waiting_size = self._wanted_size = self._expanded = 0
        # The text at hand, the offset of its current token, and where the text up to `_counted` ends.
        self._text, self._at, self._counted, self._line, self._column, self._byte = "", 0, 0, 1, 0, 0
        self._open: list[tuple[str, str, list[tuple[str, str | None]]]] = []
        self._namespaces: dict[str, str | None] = {"xml": _XML_NAMESPACE}
        self._entities: dict[str, Any] = {}
        self._expanding: list[str] = []
        self._defaults: dict[str, dict[str, str]] = {}
        self._characters: list[str] = []
        self._has_unread_declarations = self._is_standalone = self._is_fragment = False

    def _place(self) -> tuple[int, int, int]:
        passed, self._counted = self._text[self._counted : self._at], self._at
        self._byte += len(passed) if passed.isascii() else len(passed.encode("utf-8", "surrogatepass"))
        self._line += passed.count("\n")
        self._column = len(passed) - passed.rfind("\n") - 1 + (0 if "\n" in passed else self._column)
        return self._line, self._column, self._byte

    CurrentLineNumber = ErrorLineNumber = property(lambda self: self._place()[0])
    CurrentColumnNumber = ErrorColumnNumber = property(lambda self: self._place()[1])
    CurrentByteIndex = ErrorByteIndex = property(lambda self: self._place()[2])
    buffer_used = property(lambda self: sum(map(len, self._characters)))

    def _fail(self, name: str, further: int = 0) -> NoReturn:
        self._at += 0 if self._expanding else further
        message, (line, column, _) = getattr(errors, f"XML_ERROR_{name}"), self._place()
        failure = ExpatError(f"{message}: line {line}, column {column}")
        self.ErrorCode, self._state = errors.codes[message], _FINISHED
        failure.code, failure.lineno, failure.offset = self.ErrorCode, line, column
        raise failure

    def _flush(self) -> None:
        text, self._characters = "".join(self._characters), []
        if handler := self.CharacterDataHandler:
            handler(text)

    def _tell(self, name: str, source: str, *arguments: object) -> Any:
        """Calls a handler, or else gives the source to the default one."""
        handler = getattr(self, name)
        if handler is None:
            handler, arguments = source and (self.DefaultHandlerExpand or self.DefaultHandler), (source,)
        if handler:
            if self._characters:
                self._flush()
            return handler(*arguments)

    def _pass(self, source: str) -> None:
        self._tell("DefaultHandler", source, source)

    def _give_text(self, source: str, text: str) -> None:
        if self.buffer_text and self.CharacterDataHandler:
            self._characters.append(text)
        else:
            for line in text.split("\n")[:-1]:
                if line:
                    self._tell("CharacterDataHandler", line, line)
                self._tell("CharacterDataHandler", "\n", "\n")
            if last := text.rpartition("\n")[2]:
                self._tell("CharacterDataHandler", last if source is text else source, last)

    def _character(self, found: Any) -> str:
        digits = (found[1] or found[2]).lstrip("0")[:9]
        code = int(digits or "0", 10 if found[1] else 16)
        if code > 0x10FFFF or _tokens.forbidden(chr(code)):
            self._fail("BAD_CHAR_REF")
        return chr(code)

    def _enter_entity(self, name: str) -> str:
        self._expanded += len(self._entities[name]) + 1
        if name in self._expanding:
            self._fail("RECURSIVE_ENTITY_REF")
        is_too_long = self._expanded > _MOST_EXPANSION and self._expanded > 100 * (self._byte + len(self._text))
        if is_too_long or len(self._expanding) == _DEEPEST_ENTITY:
            self._fail("AMPLIFICATION_LIMIT_BREACH")
        self._expanding.append(name)
        return self._entities[name]

    def _value(self, text: str, is_attribute: bool = True) -> str:
        """Resolves the references in an attribute, or only those to characters in an entity."""
        first, *others = (text.replace("\n", " ").replace("\t", " ") if is_attribute else text).split("&")
        parts = [first]
        for other in others:
            found = _tokens.reference(f"&{other}") or self._fail("INVALID_TOKEN")
            if (name := found[3]) is None:
                parts.append(self._character(found))
            elif not is_attribute or name in _PREDEFINED:
                parts.append(_PREDEFINED[name] if is_attribute else found[0])
            elif isinstance(self._entities.get(name), str):
                parts.append(self._value(self._enter_entity(name)))
                self._expanding.pop()
            elif name in self._entities or not self._has_unread_declarations:
                self._fail("ATTRIBUTE_EXTERNAL_ENTITY_REF" if name in self._entities else "UNDEFINED_ENTITY")
            parts.append(other[found.end() - 1 :])
        return "".join(parts)

    def _reference(self, found: Any) -> None:
        source, name = found[0], found[3]
        entity = self._entities.get(name)
        if name is None or name in _PREDEFINED:
            self._give_text(source, _PREDEFINED.get(name) or self._character(found))
        elif isinstance(entity, tuple):
            if entity[2]:
                self._fail("BINARY_ENTITY_REF")
            handled = self._tell("ExternalEntityRefHandler", source, name, self._base, *entity[:2])
            if not handled and self.ExternalEntityRefHandler:
                self._fail("EXTERNAL_ENTITY_HANDLING")
        elif entity is None and (self._is_standalone or not self._has_unread_declarations):
            self._fail("UNDEFINED_ENTITY")
        elif entity is None or self.DefaultHandler:
            self._tell("SkippedEntityHandler", source, name, 0)
        else:
            depth = len(self._open)
            self._scan(self._enter_entity(name), True)
            if len(self._open) != depth:
                self._fail("ASYNC_ENTITY")
            self._expanding.pop()

    def _qualified(self, name: str, is_attribute: bool) -> str:
        prefix, _, local = name.rpartition(":")
        space = None if is_attribute and not prefix else self._namespaces.get(prefix)
        if prefix and not space:
            self._fail("UNBOUND_PREFIX")
        parts = [space, local, prefix] if self.namespace_prefixes and prefix else [space, local]
        return str(self._separator).join(map(str, parts)) if space else name

    def _start(self, found: Any) -> None:
        source, written, hidden = found[0], found[1], []
        pairs = _tokens.attributes(found[2]) if found[2] else []
        values = {key: self._value(value[1:-1]) for key, value in pairs}
        if len(values) < len(pairs):
            self._fail("DUPLICATE_ATTRIBUTE", source.rfind(pairs[-1][0], 0, source.rfind(pairs[-1][1])))
        if written in self._defaults and not self.specified_attributes:
            values |= {key: value for key, value in self._defaults[written].items() if key not in values}
        name = written
        if self._separator is not None:
            for key in [key for key in values if key == "xmlns" or key.startswith("xmlns:")]:
                hidden.append((prefix := key[6:], self._namespaces.get(prefix)))
                space = self._namespaces[prefix] = values.pop(key) or None
                self._tell("StartNamespaceDeclHandler", "", prefix or None, space)
            count, values = len(values), {self._qualified(key, True): value for key, value in values.items()}
            name = self._qualified(name, False) if len(values) == count else self._fail("DUPLICATE_ATTRIBUTE")
        name = name if self.intern is None else self.intern.setdefault(name, name)
        self._open.append((written, name, hidden))
        self._state = _CONTENT
        given = [part for pair in values.items() for part in pair] if self.ordered_attributes else values
        self._tell("StartElementHandler", source, name, given)
        if found[3]:
            self._end(written, "")

    def _end(self, written: str, source: str) -> None:
        if not self._open or self._open[-1][0] != written:
            self._fail("TAG_MISMATCH", 2)
        _, name, hidden = self._open.pop()
        self._tell("EndElementHandler", source, name)
        for prefix, space in reversed(hidden):
            self._namespaces[prefix] = space
            self._tell("EndNamespaceDeclHandler", "", prefix or None)
        self._state = _CONTENT if self._open or self._is_fragment else _EPILOG

    def _instruction(self, found: Any) -> None:
        if found[1].lower() != "xml":
            return self._tell("ProcessingInstructionHandler", found[0], found[1], found[2] or "")
        if self._place()[2] or self._expanding:
            self._fail("JUNK_AFTER_DOC_ELEMENT" if self._state == _EPILOG else "MISPLACED_XML_PI")
        stated = {key: value[1:-1] for key, value in _tokens.attributes(found[2] or "")}
        if "version" not in stated and not self._is_fragment:
            self._fail("XML_DECL", 6)
        standalone = {"yes": 1, "no": 0}.get(stated.get("standalone", ""), -1)
        self._is_standalone = standalone == 1
        self._tell("XmlDeclHandler", found[0], stated.get("version"), stated.get("encoding"), standalone)

    def _document_type(self, found: Any) -> None:
        source, name, public, system, last = found[0], found[1], _unquoted(found[2]), _unquoted(found[3]), found[4]
        self._has_unread_declarations, self._state = system is not None, _SUBSET if last == "[" else _PROLOG
        if self.StartDoctypeDeclHandler:
            self._tell("StartDoctypeDeclHandler", "", name, system, public, int(last == "["))
        else:
            origin = ["PUBLIC", found[2], found[3]] if public is not None else ["SYSTEM", found[3]] if system else []
            for part in filter(None, ("<!DOCTYPE", name, *origin)):
                self._pass(part)
                self._pass(" ")
            self._pass(source[-1])
        if last == ">":
            self._tell("EndDoctypeDeclHandler", "")

    def _declare_entity(self, source: str, body: str) -> None:
        is_parameter, name, value, public, system, notation = (_tokens.entity(body) or self._fail("SYNTAX")).groups()
        value, public, system = value and self._value(value[1:-1], False), _unquoted(public), _unquoted(system)
        if not is_parameter:
            self._entities.setdefault(name, (system, public, notation) if value is None else value)
        if notation and self.UnparsedEntityDeclHandler:
            return self._tell("UnparsedEntityDeclHandler", source, name, self._base, system, public, notation)
        self._tell(
            "EntityDeclHandler", source, name, int(bool(is_parameter)), value, self._base, system, public, notation
        )

    def _declare(self, found: Any) -> None:
        source, kind, body = found[0], found[1], found[2]
        if kind == "ENTITY":
            return self._declare_entity(source, body)
        if kind == "NOTATION":
            name, public, system = (_tokens.notation(body) or self._fail("SYNTAX")).groups()
            return self._tell("NotationDeclHandler", source, name, self._base, _unquoted(system), _unquoted(public))
        element = (_tokens.name(body) or self._fail("SYNTAX"))[0]
        for name, form, mode, value in _tokens.attribute_types(body, len(element)) if kind == "ATTLIST" else ():
            default = self._value(value[1:-1]) if value else None
            if default is not None:
                self._defaults.setdefault(element, {}).setdefault(name, default)
            is_required = int(mode in ("#REQUIRED", "#FIXED"))
            self._tell("AttlistDeclHandler", "", element, name, "".join(form.split()), default, is_required)
        if kind == "ELEMENT" or not self.AttlistDeclHandler:
            self._pass(source)

    def _section(self, text: str, at: int, opening: str, closing: str) -> str | None:
        """The source of a comment, an instruction or a section of text, once it is complete."""
        if (end := text.find(closing, at + len(opening))) < 0:
            return None
        source = text[at : end + len(closing)]
        if found := _tokens.forbidden(source):
            self._fail("INVALID_TOKEN", found.start())
        if opening == "<!--":
            if (dashes := source.find("--", 4)) < len(source) - 3:
                self._fail("INVALID_TOKEN", dashes + 2)
            self._tell("CommentHandler", source, source[4:-3])
        elif opening == "<?":
            self._instruction(_tokens.instruction(source) or self._fail("INVALID_TOKEN", 2))
        else:
            self._tell("StartCdataSectionHandler", opening)
            self._give_text(inside := source[len(opening) : -len(closing)], inside)
            self._tell("EndCdataSectionHandler", closing)
        return source

    def _token(self, text: str, at: int, is_final: bool) -> str | None:
        """Handles the token at an offset and gives its source, unless it is unfinished."""
        state, first, found = self._state, text[at], None
        if first != "<":
            if state == _CONTENT and (found := _tokens.text(text, at)):
                source = found[0] if is_final or found.end() < len(text) else found[0].rstrip("]")
                if (bad := _tokens.forbidden(source)) or "]]>" in source:
                    self._fail("INVALID_TOKEN", bad.start() if bad else source.find("]]>") + 2)
                self._give_text(source, source)
                return source or None
            if found := _tokens.space(text, at):
                self._pass(found[0])
            elif state == _CONTENT and (found := _tokens.reference(text, at)):
                self._reference(found)
            elif state == _SUBSET and (found := _tokens.reference(text, at)):
                self._has_unread_declarations = True
                self._pass(found[0])
            elif state == _SUBSET and (found := _tokens.end_of_type(text, at)):
                self._state = _PROLOG
                self._tell("EndDoctypeDeclHandler", found[0])
            elif state != _CONTENT and first not in "]%":
                is_word = _tokens.name(text, at) or first.isdigit()
                self._fail("JUNK_AFTER_DOC_ELEMENT" if state == _EPILOG else "SYNTAX" if is_word else "INVALID_TOKEN")
        elif found := _tokens.start_tag(text, at):
            if state in (_SUBSET, _EPILOG):
                self._fail("SYNTAX" if state == _SUBSET else "JUNK_AFTER_DOC_ELEMENT")
            self._start(found)
        elif state == _CONTENT and (found := _tokens.end_tag(text, at)):
            self._end(found[1], found[0])
        elif text.startswith("<!--", at):
            return self._section(text, at, "<!--", "-->")
        elif text.startswith("<?", at):
            return self._section(text, at, "<?", "?>")
        elif state == _CONTENT and text.startswith("<![CDATA[", at):
            return self._section(text, at, "<![CDATA[", "]]>")
        elif state == _PROLOG and (found := _tokens.document_type(text, at)):
            self._document_type(found)
        elif state == _SUBSET and (found := _tokens.declaration(text, at)):
            self._declare(found)
        if found is None and (start := _tokens.unfinished(text, at)) and start.end() < len(text):
            self._fail("INVALID_TOKEN", start.end() - at)
        return found and found[0]

    def _scan(self, text: str, is_final: bool) -> int:
        at, is_outermost = 0, not self._expanding
        while at < len(text) and (source := self._token(text, at, is_final)):
            at += len(source)
            if is_outermost:
                self._at = at
        if is_final and at < len(text):
            self._fail("UNCLOSED_CDATA_SECTION" if text.startswith("<![CDATA[", at) else "UNCLOSED_TOKEN")
        return at

    def _decode(self, data: bytes, is_final: bool) -> str:
        if self._decoder is None:
            data = self._undecoded = self._undecoded + data
            if not is_final and (
                len(data) < 2 or b"<?xml".startswith(data[:5]) and b">" not in data and len(data) < 999
            ):
                return ""
            stated = _tokens.stated_encoding(data)
            marks = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
            encoding = marks.get(data[:2]) or self._encoding or (stated[1].decode() if stated else "utf-8")
            "".encode(encoding)
            self._decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
        try:
            return self._decoder.decode(data, is_final)
        except UnicodeError:
            self._fail("PARTIAL_CHAR")

    def Parse(self, data: Any, isfinal: bool = False, /) -> int:
        if self._state == _FINISHED:
            self._fail("FINISHED")
        self._waiting.append(data if isinstance(data, str) else self._decode(bytes(memoryview(data)), bool(isfinal)))
        self._waiting_size += len(self._waiting[-1])
        if not isfinal and self._defers and _LONG_TOKEN < self._wanted_size > self._waiting_size:
            return 1
        text = "".join(self._waiting)
        # A carriage return waits to see whether a line feed follows.
        held = "\r" if text.endswith("\r") and not isfinal else ""
        text = _tokens.line_ends.sub("\n", text.removesuffix(held))
        self._text, self._at, self._counted = text if self._byte else text.removeprefix("\ufeff"), 0, 0
        rest = self._text[self._scan(self._text, bool(isfinal)) :] + held
        self._place()
        self._waiting, self._waiting_size, self._wanted_size = [rest], len(rest), 2 * len(rest)
        if self._characters:
            self._flush()
        if isfinal:
            if self._open or self._state != _EPILOG and not self._is_fragment:
                self._fail("NO_ELEMENTS")
            self._state = _FINISHED
        return 1

    def ParseFile(self, file: Any, /) -> int:
        while data := file.read(1 << 16):
            if not isinstance(data, bytes | bytearray):
                raise TypeError(f"read() did not return a bytes object (type={type(data).__name__})")
            self.Parse(data)
        return self.Parse(b"", True)

    def ExternalEntityParserCreate(self, context: str | None, encoding: str | None = None, /) -> XMLParserType:
        parser = XMLParserType(encoding, self._separator, self.intern)
        shared = ("_entities", "_namespaces", "_defaults", "_base", "_has_unread_declarations")
        vars(parser).update({name: value for name, value in vars(self).items() if name[0] != "_" or name in shared})
        parser._state, parser._is_fragment = _SUBSET if context is None else _CONTENT, True
        return parser

    def SetBase(self, base: str, /) -> None:
        self._base = base

    def GetBase(self) -> str | None:
        return self._base

    def GetInputContext(self) -> bytes:
        return self._text[self._at :].encode("utf-8", "surrogateescape")

    def SetParamEntityParsing(self, flag: int, /) -> int:
        """Says whether the wish can be met: parameter entities are never read."""
        return int(flag == XML_PARAM_ENTITY_PARSING_NEVER)

    def UseForeignDTD(self, flag: bool = True, /) -> None:
        self._has_unread_declarations = bool(flag)

    def SetReparseDeferralEnabled(self, flag: bool, /) -> None:
        self._defers = bool(flag)

    def GetReparseDeferralEnabled(self) -> bool:
        return self._defers


for _event in _EVENTS:
    setattr(XMLParserType, f"{_event}Handler", None)


def ParserCreate(
    encoding: str | None = None, namespace_separator: str | None = None, intern: Any = ...
) -> XMLParserType:
    if namespace_separator is not None and not isinstance(namespace_separator, str):
        kind = type(namespace_separator).__name__
        raise TypeError(f"ParserCreate() argument 'namespace_separator' must be str or None, not {kind}")
    if len(namespace_separator or "") > 1:
        raise ValueError("namespace_separator must be at most one character, omitted, or None")
    return XMLParserType(encoding, namespace_separator, {} if intern is ... else intern)
