<?php

class SplObjectStorage implements Countable, SeekableIterator, Serializable, ArrayAccess
{
    // Both by hash. The pointer of the first is the iterator's.
    protected $__objects = [];
    protected $__data = [];
    protected $__index = 0;

    private function __hash(mixed $object, string $method): int|string
    {
        if (!is_object($object)) {
            throw new TypeError("SplObjectStorage::$method(): Argument #1 (\$object) must be of type object, " . get_debug_type($object) . ' given');
        } elseif (static::class === self::class) {
            return spl_object_id($object);
        }
        return is_string($hash = $this->getHash($object))
            ? $hash
            : throw new TypeError(static::class . '::getHash(): Return value must be of type string, ' . get_debug_type($hash) . ' returned');
    }

    private static function __deprecate(string $old, string $new): void
    {
        __Library::deprecate("Method SplObjectStorage::$old() is deprecated since 8.5, use method SplObjectStorage::$new() instead");
    }

    public function attach(object $object, mixed $info = null)
    {
        self::__deprecate('attach', 'offsetSet');
        self::offsetSet($object, $info);
    }

    public function detach(object $object)
    {
        self::__deprecate('detach', 'offsetUnset');
        self::offsetUnset($object);
        self::rewind();
    }

    public function contains(object $object)
    {
        self::__deprecate('contains', 'offsetExists');
        return self::offsetExists($object);
    }

    public function offsetExists($object): bool { return isset($this->__objects[$this->__hash($object, 'offsetExists')]); }

    public function offsetGet($object)
    {
        return isset($this->__objects[$hash = $this->__hash($object, 'offsetGet')]) ? $this->__data[$hash] : throw new UnexpectedValueException('Object not found');
    }

    public function offsetSet($object = null, mixed $info = null)
    {
        $hash = $this->__hash($object, 'offsetSet');
        $this->__objects[$hash] ??= $object;
        $this->__data[$hash] = $info;
    }

    private function __hasValue(object $object): bool {
        return !__Library::inherits($this, 'offsetexists', 'offsetget', 'gethash') || self::offsetGet($object) !== null;
    }

    public function offsetUnset($object)
    {
        $hash = $this->__hash($object, 'offsetUnset');
        unset($this->__objects[$hash], $this->__data[$hash]);
    }

    public function addAll(SplObjectStorage $storage)
    {
        foreach ($storage->__objects as $hash => $object) {
            self::offsetSet($object, $storage->__data[$hash]);
        }
        $this->__index = 0;
        return self::count();
    }

    public function removeAll(SplObjectStorage $storage)
    {
        foreach ($storage->__objects as $object) {
            self::offsetUnset($object);
        }
        self::rewind();
        return self::count();
    }

    public function removeAllExcept(SplObjectStorage $storage)
    {
        foreach ($this->__objects as $object) {
            isset($storage->__objects[$storage->__hash($object, 'removeAllExcept')]) || self::offsetUnset($object);
        }
        self::rewind();
        return self::count();
    }

    public function getHash(object $object): string { return spl_object_hash($object); }
    public function getInfo(): mixed { return self::valid() ? $this->__data[key($this->__objects)] : null; }
    public function setInfo(mixed $info): void { self::valid() && $this->__data[key($this->__objects)] = $info; }
    public function count(int $mode = COUNT_NORMAL): int { return count($this->__objects); }
    public function valid(): bool { return key($this->__objects) !== null; }
    public function key(): int { return $this->__index; }
    public function current(): object { return current($this->__objects) ?: throw new RuntimeException('Called current() on invalid iterator'); }

    public function rewind()
    {
        reset($this->__objects);
        $this->__index = 0;
    }

    public function next()
    {
        next($this->__objects);
        $this->__index++;
    }

    public function seek(int $offset): void
    {
        if ($offset < 0 || $offset >= count($this->__objects)) {
            throw new OutOfBoundsException("Seek position $offset is out of range");
        }
        for ($offset < $this->__index && self::rewind(); $this->__index < $offset; self::next());
    }

    private function __entries(): array
    {
        return array_map(static fn ($object, $info) => ['obj' => $object, 'inf' => $info], $this->__objects, $this->__data);
    }

    public function serialize()
    {
        [$pairs, $members] = self::__serialize();
        $parts = __Library::write(count($pairs) >> 1, ...$pairs, ...[$members]);
        $entries = array_map(static fn ($pair) => "$pair[0],$pair[1];", array_chunk(array_slice($parts, 1, -1), 2));
        return "x:$parts[0]" . implode($entries) . 'm:' . array_last($parts);
    }

    public function unserialize(string $data)
    {
        if ($data === '') {
            return;
        }
        [$count, $at] = __Library::read($data, 0, 'x:');
        for ($at--; $count > 0; $count--) {
            [$object, $at] = __Library::read($data, $at, ';');
            [$info, $at] = ($data[$at] ?? '') === ',' ? __Library::read($data, $at, ',') : [null, $at];
            is_object($object) ? self::offsetSet($object, $info) : __Library::read($data, $at, '!');
        }
        __Library::restore($this, (array) __Library::read($data, $at, ';m:')[0]);
    }

    public function __serialize(): array { return [array_merge(...array_map(array_values(...), $this->__entries())), __Library::members($this)]; }

    public function __unserialize(array $data)
    {
        if (!is_array($data[0] ?? null) || !is_array($data[1] ?? null)) {
            throw new UnexpectedValueException('Incomplete or ill-typed serialization data');
        } elseif (count($data[0]) % 2 === 1) {
            throw new UnexpectedValueException('Odd number of elements');
        }
        foreach (array_chunk($data[0], 2) as [$object, $info]) {
            self::offsetSet(is_object($object) ? $object : throw new UnexpectedValueException('Non-object key'), $info);
        }
        __Library::restore($this, $data[1]);
    }

    public function __debugInfo(): array { return __Library::members($this) + ["\0SplObjectStorage\0storage" => $this->__entries()]; }
    private function __compare(object $other): ?int { return $other instanceof self && $this->__data == $other->__data ? __Library::members($this) <=> __Library::members($other) : null; }
}

class MultipleIterator implements Iterator
{
    const MIT_NEED_ANY = 0;
    const MIT_NEED_ALL = 1;
    const MIT_KEYS_NUMERIC = 0;
    const MIT_KEYS_ASSOC = 2;

    protected $__entries = [];
    protected $__flags = 0;

    public function __construct(int $flags = self::MIT_NEED_ALL | self::MIT_KEYS_NUMERIC) { $this->__flags = $flags; }
    public function getFlags(): int { return $this->__flags; }
    public function setFlags(int $flags): void { $this->__flags = $flags; }
    public function detachIterator(Iterator $iterator): void { unset($this->__entries[spl_object_id($iterator)]); }
    public function containsIterator(Iterator $iterator): bool { return isset($this->__entries[spl_object_id($iterator)]); }
    public function countIterators(): int { return count($this->__entries); }
    public function rewind(): void { array_map(static fn ($entry) => $entry['obj']->rewind(), $this->__entries); }
    public function next(): void { array_map(static fn ($entry) => $entry['obj']->next(), $this->__entries); }
    public function key(): array { return $this->__gather('key'); }
    public function current(): array { return $this->__gather('current'); }
    public function __debugInfo(): array { return __Library::members($this) + ["\0SplObjectStorage\0storage" => array_values($this->__entries)]; }

    public function attachIterator(Iterator $iterator, string|int|null $info = null)
    {
        if ($info !== null && in_array($info, array_column($this->__entries, 'inf'), true)) {
            throw new InvalidArgumentException('Key duplication error');
        }
        $this->__entries[spl_object_id($iterator)] = ['obj' => $iterator, 'inf' => $info];
    }

    public function valid()
    {
        $quantifier = $this->__flags & self::MIT_NEED_ALL ? 'array_all' : 'array_any';
        return $this->__entries !== [] && $quantifier($this->__entries, static fn ($entry) => $entry['obj']->valid() === true);
    }

    private function __gather(string $method): array
    {
        $all = [];
        foreach ($this->__entries ?: throw new RuntimeException("Called $method() on an invalid iterator") as ['obj' => $iterator, 'inf' => $info]) {
            $value = match (true) {
                $iterator->valid() === true => $iterator->$method(),
                !($this->__flags & self::MIT_NEED_ALL) => null,
                default => throw new RuntimeException("Called $method() with non valid sub iterator"),
            };
            $all[$this->__flags & self::MIT_KEYS_ASSOC ? $info ?? throw new InvalidArgumentException('Sub-Iterator is associated with NULL') : count($all)] = $value;
        }
        return $all;
    }
}
