"""The errors of Expat, by name and by number."""

_WORDS = """NO_MEMORY out of memory
SYNTAX syntax error
NO_ELEMENTS no element found
INVALID_TOKEN not well-formed (invalid token)
UNCLOSED_TOKEN unclosed token
PARTIAL_CHAR partial character
TAG_MISMATCH mismatched tag
DUPLICATE_ATTRIBUTE duplicate attribute
JUNK_AFTER_DOC_ELEMENT junk after document element
PARAM_ENTITY_REF illegal parameter entity reference
UNDEFINED_ENTITY undefined entity
RECURSIVE_ENTITY_REF recursive entity reference
ASYNC_ENTITY asynchronous entity
BAD_CHAR_REF reference to invalid character number
BINARY_ENTITY_REF reference to binary entity
ATTRIBUTE_EXTERNAL_ENTITY_REF reference to external entity in attribute
MISPLACED_XML_PI XML or text declaration not at start of entity
UNKNOWN_ENCODING unknown encoding
INCORRECT_ENCODING encoding specified in XML declaration is incorrect
UNCLOSED_CDATA_SECTION unclosed CDATA section
EXTERNAL_ENTITY_HANDLING error in processing external entity reference"""

messages = {code: line.partition(" ")[2] for code, line in enumerate(_WORDS.splitlines(), 1)}
globals().update({f"XML_ERROR_{line.partition(' ')[0]}": line.partition(" ")[2] for line in _WORDS.splitlines()})
XML_ERROR_UNBOUND_PREFIX = messages[27] = "unbound prefix"
XML_ERROR_XML_DECL = messages[30] = "XML declaration not well-formed"
XML_ERROR_FINISHED = messages[36] = "parsing finished"
XML_ERROR_AMPLIFICATION_LIMIT_BREACH = messages[43] = (
    "limit on input amplification factor (from DTD and entities) breached"
)
codes = {message: code for code, message in messages.items()}
