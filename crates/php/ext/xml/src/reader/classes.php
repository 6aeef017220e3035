<?php

// The empty bodies are replaced by those in Rust.

class XMLReader
{
    const int NONE = 0;
    const int ELEMENT = 1;
    const int ATTRIBUTE = 2;
    const int TEXT = 3;
    const int CDATA = 4;
    const int ENTITY_REF = 5;
    const int ENTITY = 6;
    const int PI = 7;
    const int COMMENT = 8;
    const int DOC = 9;
    const int DOC_TYPE = 10;
    const int DOC_FRAGMENT = 11;
    const int NOTATION = 12;
    const int WHITESPACE = 13;
    const int SIGNIFICANT_WHITESPACE = 14;
    const int END_ELEMENT = 15;
    const int END_ENTITY = 16;
    const int XML_DECLARATION = 17;
    const int LOADDTD = 1;
    const int DEFAULTATTRS = 2;
    const int VALIDATE = 3;
    const int SUBST_ENTITIES = 4;

    public int $attributeCount { get {} }
    public string $baseURI { get {} }
    public int $depth { get {} }
    public bool $hasAttributes { get {} }
    public bool $hasValue { get {} }
    public bool $isDefault { get {} }
    public bool $isEmptyElement { get {} }
    public string $localName { get {} }
    public string $name { get {} }
    public string $namespaceURI { get {} }
    public int $nodeType { get {} }
    public string $prefix { get {} }
    public string $value { get {} }
    public string $xmlLang { get {} }

    public function close(): true {}
    public function getAttribute(string $name): ?string {}
    public function getAttributeNo(int $index): ?string {}
    public function getAttributeNs(string $name, string $namespace): ?string {}
    public function getParserProperty(int $property): bool {}
    public function isValid(): bool {}
    public function lookupNamespace(string $prefix): ?string {}
    public function moveToAttribute(string $name): bool {}
    public function moveToAttributeNo(int $index): bool {}
    public function moveToAttributeNs(string $name, string $namespace): bool {}
    public function moveToElement(): bool {}
    public function moveToFirstAttribute(): bool {}
    public function moveToNextAttribute(): bool {}
    public function read(): bool {}
    public function next(?string $name = null): bool {}
    public static function open(string $uri, ?string $encoding = null, int $flags = 0) {}
    public static function fromUri(string $uri, ?string $encoding = null, int $flags = 0): static {}
    public static function fromStream($stream, ?string $encoding = null, int $flags = 0, ?string $documentUri = null): static {}
    public function readInnerXml(): string {}
    public function readOuterXml(): string {}
    public function readString(): string {}
    public function setSchema(?string $filename): bool {}
    public function setParserProperty(int $property, bool $value): bool {}
    public function setRelaxNGSchema(?string $filename): bool {}
    public function setRelaxNGSchemaSource(?string $source): bool {}
    public static function XML(string $source, ?string $encoding = null, int $flags = 0) {}
    public static function fromString(string $source, ?string $encoding = null, int $flags = 0): static {}
    public function expand(?DOMNode $baseNode = null): DOMNode|false {}

    private function __debugInfo() {}
}
