<?php

class SplFixedArray implements IteratorAggregate, ArrayAccess, Countable, JsonSerializable
{
    protected $__items = [];

    public function __construct(int $size = 0)
    {
        if ($size < 0) {
            throw new ValueError('SplFixedArray::__construct(): Argument #1 ($size) must be greater than or equal to 0');
        }
        $this->__items = $this->__items ?: array_fill(0, $size, null);
    }

    public static function fromArray(array $array, bool $preserveKeys = true)
    {
        $fixed = new SplFixedArray();
        foreach ($preserveKeys ? $array : [] as $key => $value) {
            if (!is_int($key) || $key < 0) {
                throw new InvalidArgumentException('array must contain only positive integer keys');
            }
        }
        if ($preserveKeys && array_key_exists(PHP_INT_MAX, $array)) {
            throw new InvalidArgumentException('integer overflow detected');
        }
        $fixed->setSize($preserveKeys && $array !== [] ? max(array_keys($array)) + 1 : count($array));
        foreach ($preserveKeys ? $array : array_values($array) as $key => $value) {
            $fixed->__items[$key] = $value;
        }
        return $fixed;
    }

    private static function __index(mixed $index): int
    {
        if (is_float($index) || is_bool($index) || is_resource($index) || (is_string($index) && (string) (int) $index === $index)) {
            return array_key_first([$index => true]);
        }
        return is_int($index) ? $index : throw new TypeError('Cannot access offset of type ' . get_debug_type($index) . ' on SplFixedArray');
    }

    private function __valid(mixed $index): int
    {
        $index = is_int($index) ? $index : self::__index($index ?? throw new Error('[] operator not supported for SplFixedArray'));
        return $index >= 0 && $index < count($this->__items) ? $index : throw new OutOfBoundsException('Index invalid or out of range');
    }

    public function count(): int { return count($this->__items); }
    public function getSize(): int { return count($this->__items); }
    public function toArray(): array { return $this->__items; }
    public function jsonSerialize(): array { return $this->__items; }
    public function offsetExists($index): bool { return isset($this->__items[self::__index($index)]); }
    public function offsetGet($index): mixed { return $this->__items[$this->__valid($index)]; }
    public function offsetUnset($index): void { $this->__items[$this->__valid($index)] = null; }

    public function offsetSet($index, mixed $value): void { $this->__items[$this->__valid($index)] = $value; }

    public function setSize(int $size)
    {
        if ($size < 0) {
            throw new ValueError('SplFixedArray::setSize(): Argument #1 ($size) must be greater than or equal to 0');
        }
        $this->__items = array_pad(array_slice($this->__items, 0, $size), $size, null);
        return true;
    }

    public function getIterator(): Iterator { return new __SplFixedArrayIterator($this); }
    public function __serialize(): array { return $this->__toArray(); }
    public function __debugInfo() { return $this->__toArray(); }
    private function __toArray(): array { return $this->__items + __Library::members($this); }

    public function __unserialize(array $data): void
    {
        if ($this->__items === []) {
            foreach ($items = array_filter($data, is_int(...), ARRAY_FILTER_USE_KEY) as $item) {
                $this->__items[] = $item;
            }
            __Library::restore($this, array_diff_key($data, $items));
        }
    }
}

final class __SplFixedArrayIterator implements Iterator
{
    private $__index = 0;

    public function __construct(private SplFixedArray $__array) {}
    public function rewind() { $this->__index = 0; }
    public function valid() { return $this->__index < count($this->__array->toArray()); }
    public function key() { return $this->__index; }
    public function current() { return $this->valid() ? $this->__array->toArray()[$this->__index] : throw new OutOfBoundsException('Index invalid or out of range'); }
    public function next() { $this->__index++; }
}
