<?php

// The empty bodies are replaced by those in Rust.

interface DOMParentNode
{
    public function append(...$nodes): void;
    public function prepend(...$nodes): void;
    public function replaceChildren(...$nodes): void;
}

interface DOMChildNode
{
    public function remove(): void;
    public function before(...$nodes): void;
    public function after(...$nodes): void;
    public function replaceWith(...$nodes): void;
}

class DOMNode
{
    const int DOCUMENT_POSITION_DISCONNECTED = 1;
    const int DOCUMENT_POSITION_PRECEDING = 2;
    const int DOCUMENT_POSITION_FOLLOWING = 4;
    const int DOCUMENT_POSITION_CONTAINS = 8;
    const int DOCUMENT_POSITION_CONTAINED_BY = 16;
    const int DOCUMENT_POSITION_IMPLEMENTATION_SPECIFIC = 32;

    public string $nodeName { get {} }
    public ?string $nodeValue { get {} set {} }
    public int $nodeType { get {} }
    public ?DOMNode $parentNode { get {} }
    public ?DOMElement $parentElement { get {} }
    public DOMNodeList $childNodes { get {} }
    public ?DOMNode $firstChild { get {} }
    public ?DOMNode $lastChild { get {} }
    public ?DOMNode $previousSibling { get {} }
    public ?DOMNode $nextSibling { get {} }
    public ?DOMNamedNodeMap $attributes { get {} }
    public bool $isConnected { get {} }
    public ?DOMDocument $ownerDocument { get {} }
    public ?string $namespaceURI { get {} }
    public string $prefix { get {} set {} }
    public ?string $localName { get {} }
    public ?string $baseURI { get {} }
    public string $textContent { get {} set {} }

    public function appendChild(DOMNode $node) {}
    public function C14N(bool $exclusive = false, bool $withComments = false, ?array $xpath = null, ?array $nsPrefixes = null): string|false {}
    public function C14NFile(string $uri, bool $exclusive = false, bool $withComments = false, ?array $xpath = null, ?array $nsPrefixes = null): int|false {}
    public function cloneNode(bool $deep = false) {}
    public function getLineNo(): int {}
    public function getNodePath(): ?string {}
    public function hasAttributes(): bool {}
    public function hasChildNodes(): bool {}
    public function insertBefore(DOMNode $node, ?DOMNode $child = null) {}
    public function isDefaultNamespace(string $namespace): bool {}
    public function isSameNode(DOMNode $otherNode): bool {}
    public function isEqualNode(?DOMNode $otherNode): bool {}
    public function isSupported(string $feature, string $version): bool {}
    public function lookupNamespaceURI(?string $prefix): ?string {}
    public function lookupPrefix(string $namespace): ?string {}
    public function normalize(): void {}
    public function removeChild(DOMNode $child) {}
    public function replaceChild(DOMNode $node, DOMNode $child) {}
    public function contains(DOMNode|DOMNameSpaceNode|null $other): bool {}
    public function getRootNode(?array $options = null): DOMNode {}
    public function compareDocumentPosition(DOMNode $other): int {}
    public function __sleep(): array {}
    public function __wakeup(): void {}

    private function __debugInfo() {}
}

class DOMElement extends DOMNode implements DOMParentNode, DOMChildNode
{
    public string $tagName { get {} }
    public string $className { get {} set {} }
    public string $id { get {} set {} }
    public mixed $schemaTypeInfo { get {} }
    public ?DOMElement $firstElementChild { get {} }
    public ?DOMElement $lastElementChild { get {} }
    public int $childElementCount { get {} }
    public ?DOMElement $previousElementSibling { get {} }
    public ?DOMElement $nextElementSibling { get {} }

    public function __construct(string $qualifiedName, ?string $value = null, string $namespace = '') {}
    public function getAttribute(string $qualifiedName): string {}
    public function getAttributeNames(): array {}
    public function getAttributeNS(?string $namespace, string $localName): string {}
    public function getAttributeNode(string $qualifiedName) {}
    public function getAttributeNodeNS(?string $namespace, string $localName) {}
    public function getElementsByTagName(string $qualifiedName): DOMNodeList {}
    public function getElementsByTagNameNS(?string $namespace, string $localName): DOMNodeList {}
    public function hasAttribute(string $qualifiedName): bool {}
    public function hasAttributeNS(?string $namespace, string $localName): bool {}
    public function removeAttribute(string $qualifiedName): bool {}
    public function removeAttributeNS(?string $namespace, string $localName): void {}
    public function removeAttributeNode(DOMAttr $attr) {}
    public function setAttribute(string $qualifiedName, string $value) {}
    public function setAttributeNS(?string $namespace, string $qualifiedName, string $value): void {}
    public function setAttributeNode(DOMAttr $attr) {}
    public function setAttributeNodeNS(DOMAttr $attr) {}
    public function setIdAttribute(string $qualifiedName, bool $isId): void {}
    public function setIdAttributeNS(string $namespace, string $qualifiedName, bool $isId): void {}
    public function setIdAttributeNode(DOMAttr $attr, bool $isId): void {}
    public function toggleAttribute(string $qualifiedName, ?bool $force = null): bool {}
    public function remove(): void {}
    public function before(...$nodes): void {}
    public function after(...$nodes): void {}
    public function replaceWith(...$nodes): void {}
    public function append(...$nodes): void {}
    public function prepend(...$nodes): void {}
    public function replaceChildren(...$nodes): void {}
    public function insertAdjacentElement(string $where, DOMElement $element): ?DOMElement {}
    public function insertAdjacentText(string $where, string $data): void {}
}

class DOMAttr extends DOMNode
{
    public string $name { get {} }
    public bool $specified { get {} }
    public string $value { get {} set {} }
    public ?DOMElement $ownerElement { get {} }
    public mixed $schemaTypeInfo { get {} }

    public function __construct(string $name, string $value = '') {}
    public function isId(): bool {}
}

class DOMCharacterData extends DOMNode implements DOMChildNode
{
    public string $data { get {} set {} }
    public int $length { get {} }
    public ?DOMElement $previousElementSibling { get {} }
    public ?DOMElement $nextElementSibling { get {} }

    public function appendData(string $data): true {}
    public function substringData(int $offset, int $count) {}
    public function insertData(int $offset, string $data): bool {}
    public function deleteData(int $offset, int $count): bool {}
    public function replaceData(int $offset, int $count, string $data): bool {}
    public function replaceWith(...$nodes): void {}
    public function remove(): void {}
    public function before(...$nodes): void {}
    public function after(...$nodes): void {}
}

class DOMText extends DOMCharacterData
{
    public string $wholeText { get {} }

    public function __construct(string $data = '') {}
    public function isWhitespaceInElementContent(): bool {}
    public function isElementContentWhitespace(): bool {}
    public function splitText(int $offset) {}
}

class DOMComment extends DOMCharacterData
{
    public function __construct(string $data = '') {}
}

class DOMCdataSection extends DOMText
{
    public function __construct(string $data) {}
}

class DOMProcessingInstruction extends DOMNode
{
    public string $target { get {} }
    public string $data { get {} set {} }

    public function __construct(string $name, string $value = '') {}
}

class DOMDocumentFragment extends DOMNode implements DOMParentNode
{
    public ?DOMElement $firstElementChild { get {} }
    public ?DOMElement $lastElementChild { get {} }
    public int $childElementCount { get {} }

    public function __construct() {}
    public function appendXML(string $data): bool {}
    public function append(...$nodes): void {}
    public function prepend(...$nodes): void {}
    public function replaceChildren(...$nodes): void {}
}

class DOMEntityReference extends DOMNode
{
    public function __construct(string $name) {}
}

class DOMNameSpaceNode
{
    public string $nodeName { get {} }
    public ?string $nodeValue { get {} }
    public int $nodeType { get {} }
    public string $prefix { get {} }
    public ?string $localName { get {} }
    public ?string $namespaceURI { get {} }
    public bool $isConnected { get {} }
    public ?DOMDocument $ownerDocument { get {} }
    public ?DOMNode $parentNode { get {} }
    public ?DOMElement $parentElement { get {} }

    public function __sleep(): array {}
    public function __wakeup(): void {}

    private function __debugInfo() {}
}
