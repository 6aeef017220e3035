<?php

class SplDoublyLinkedList implements Iterator, Countable, ArrayAccess, Serializable
{
    const IT_MODE_LIFO = 2;
    const IT_MODE_FIFO = 0;
    const IT_MODE_DELETE = 1;
    const IT_MODE_KEEP = 0;

    // The keys run from $__first, so that both ends change in constant time.
    protected $__items = [];
    protected $__first = 0;
    // The bit 4 fixes the direction.
    protected $__mode = 0;
    protected $__index = 0;
    // The key of the current item.
    protected $__cursor;

    private function __key(mixed $index, string $method, int $slack = 0): int
    {
        if (!is_int($index) && !is_numeric($index) && !is_bool($index) && $index !== null) {
            throw new TypeError("SplDoublyLinkedList::$method(): Argument #1 (\$index) must be of type int, " . get_debug_type($index) . ' given');
        }
        [$index, $count] = [(int) $index, count($this->__items)];
        if ($index < 0 || $index >= $count + $slack) {
            throw new OutOfRangeException("SplDoublyLinkedList::$method(): Argument #1 (\$index) is out of range");
        }
        return $this->__first + ($this->__mode & self::IT_MODE_LIFO && $index < $count ? $count - 1 - $index : $index);
    }

    private function __splice(int $key, int $length, array $new): void
    {
        $items = self::toArray();
        array_splice($items, $key - $this->__first, $length, $new);
        if ($this->__cursor !== null) {
            $this->__cursor = $this->__cursor === $key && $length
                ? null
                : $this->__cursor + ($this->__cursor >= $key ? count($new) - $length : 0);
        }
        $this->__items = $items === [] ? [] : array_combine(range($this->__first, $this->__first + count($items) - 1), $items);
    }

    private function __end(bool $isLast, string $verb): int
    {
        if ($this->__items === []) {
            throw new RuntimeException("Can't $verb an empty datastructure");
        }
        return $isLast ? $this->__first + count($this->__items) - 1 : $this->__first;
    }

    public function add(int $index, mixed $value): void { $this->__splice($this->__key($index, 'add', 1), 0, [$value]); }
    public function push(mixed $value): void { $this->__items[$this->__first + count($this->__items)] = $value; }
    public function unshift(mixed $value): void { $this->__items[--$this->__first] = $value; }
    public function top(): mixed { return $this->__items[$this->__end(true, 'peek at')]; }
    public function bottom(): mixed { return $this->__items[$this->__end(false, 'peek at')]; }
    public function count(): int { return count($this->__items); }
    public function isEmpty(): bool { return $this->count() === 0; }

    public function pop()
    {
        $value = $this->__items[$key = $this->__end(true, 'pop from')];
        unset($this->__items[$key]);
        return $value;
    }

    public function shift()
    {
        $value = $this->__items[$this->__end(false, 'shift from')];
        unset($this->__items[$this->__first++]);
        return $value;
    }

    public function toArray()
    {
        for ($items = [], $index = 0; $index < count($this->__items); $index++) {
            $items[] = $this->__items[$this->__first + $index];
        }
        return $items;
    }

    public function getIteratorMode(): int { return $this->__mode; }

    public function setIteratorMode(int $mode)
    {
        if ($this->__mode & 4 && ($this->__mode ^ $mode) & self::IT_MODE_LIFO) {
            throw new RuntimeException("Iterators' LIFO/FIFO modes for SplStack/SplQueue objects are frozen");
        }
        return $this->__mode = $mode & 3 | $this->__mode & 4;
    }

    public function offsetExists($index): bool { return is_numeric($index) && $index >= 0 && $index < count($this->__items); }
    public function offsetGet($index): mixed { return $this->__items[$this->__key($index, 'offsetGet')]; }
    public function offsetSet($index, mixed $value): void { $index === null ? self::push($value) : $this->__items[$this->__key($index, 'offsetSet')] = $value; }
    public function offsetUnset($index): void { $this->__splice($this->__key($index, 'offsetUnset'), 1, []); }

    private function __moveTo(int $key): void { $this->__cursor = array_key_exists($key, $this->__items) ? $key : null; }

    private function __step(bool $isBackward): void
    {
        if ($this->__cursor === null) {
            return;
        }
        $this->__moveTo($this->__cursor + ($isBackward ? -1 : 1));
        $deletes = $this->__mode & self::IT_MODE_DELETE && $this->__items !== [];
        $this->__index += $isBackward ? -1 : (int) !$deletes;
        if ($deletes) {
            $isBackward ? self::pop() : self::shift();
        }
    }

    // A loop has a place of its own, and keeps the mode that it began with.
    private function __iterator(): ?Generator {
        return __Library::inherits($this, 'rewind', 'valid', 'key', 'current', 'next') ? $this->__walk($this->__mode) : null;
    }

    private function __walk(int $mode): Generator {
        [$step, $deletes] = [$mode & self::IT_MODE_LIFO ? -1 : 1, $mode & self::IT_MODE_DELETE];
        for ($index = $step < 0 ? count($this->__items) - 1 : 0, $key = $this->__first + $index; array_key_exists($key, $this->__items); $key += $step) {
            yield $index => $this->__items[$key];
            $index += $deletes ? min($step, 0) : $step;
            if ($deletes && $this->__items !== []) {
                $step < 0 ? self::pop() : self::shift();
            }
        }
    }

    public function rewind()
    {
        $this->__index = $this->__mode & self::IT_MODE_LIFO ? count($this->__items) - 1 : 0;
        $this->__moveTo($this->__first + $this->__index);
    }

    public function current(): mixed { return $this->__cursor === null ? null : $this->__items[$this->__cursor] ?? null; }
    public function key(): int { return $this->__index; }
    public function prev(): void { $this->__step(!($this->__mode & self::IT_MODE_LIFO)); }
    public function next(): void { $this->__step((bool) ($this->__mode & self::IT_MODE_LIFO)); }
    public function valid(): bool { return $this->__cursor !== null; }

    public function serialize(): string { return implode(':', __Library::write($this->__mode, ...self::toArray())); }

    public function unserialize(string $data)
    {
        for ($at = 0; $at < strlen($data); $at = $end) {
            [$value, $end] = __Library::read($data, $at, $at ? ':' : '');
            $at ? self::push($value) : [$this->__mode, $this->__items] = [(int) $value, []];
        }
    }

    public function __serialize(): array { return [$this->__mode, self::toArray(), __Library::members($this)]; }

    public function __unserialize(array $data)
    {
        if (!is_int($data[0] ?? null) || !is_array($data[1] ?? null) || !is_array($data[2] ?? null)) {
            throw new UnexpectedValueException('Incomplete or ill-typed serialization data');
        }
        [$this->__mode, $this->__items, $this->__first] = [$data[0], array_values($data[1]), 0];
        __Library::restore($this, $data[2]);
    }

    public function __debugInfo()
    {
        return __Library::members($this) + ["\0SplDoublyLinkedList\0flags" => $this->__mode, "\0SplDoublyLinkedList\0dllist" => self::toArray()];
    }
}

class SplQueue extends SplDoublyLinkedList
{
    protected $__mode = 4;

    public function enqueue(mixed $value): void { parent::push($value); }
    public function dequeue(): mixed { return parent::shift(); }
}

class SplStack extends SplDoublyLinkedList
{
    protected $__mode = 6;
}
