<?php

// The empty bodies are replaced by those in Rust.

class DOMNodeList implements IteratorAggregate, Countable
{
    public int $length { get {} }

    public function count(): int {}
    public function getIterator(): Iterator {}
    public function item(int $index) {}

    private function __debugInfo() {}
    private function offsetExists($offset) {}
    private function offsetGet($offset) {}
}

class DOMNamedNodeMap implements IteratorAggregate, Countable
{
    public int $length { get {} }

    public function getNamedItem(string $qualifiedName): ?DOMNode {}
    public function getNamedItemNS(?string $namespace, string $localName): ?DOMNode {}
    public function item(int $index): ?DOMNode {}
    public function count(): int {}
    public function getIterator(): Iterator {}

    private function __debugInfo() {}
    private function offsetExists($offset) {}
    private function offsetGet($offset) {}
}

final class __DOMIterator implements Iterator {}
