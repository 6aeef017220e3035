<?php

trait __SplArray
{
    // The Rust half knows the order of the first three. Null storage stands for the object's own properties.
    protected $__storage = [];
    protected $__position = 0;
    protected $__isSorting = false;
    protected $__flags = 0;
    protected $__iteratorClass = 'ArrayIterator';

    private function __store(array|object $array, string $method): void
    {
        if ($this->__isSorting) {
            throw new Error('Modification of ArrayObject during sorting is prohibited');
        }
        if (is_array($array)) {
            $this->__storage = (array) $array;
            return;
        }
        $class = self::class;
        __Library::deprecate("$class::$method(): Using an object as a backing array for $class is deprecated, as it allows violating class constraints and invariants");
        if ($array instanceof UnitEnum) {
            throw new InvalidArgumentException('Enums are not compatible with ' . static::class);
        }
        $this->__storage = $array === $this ? null : $array;
    }

    private function __sort(string $sort, mixed ...$arguments): bool
    {
        $array = self::getArrayCopy();
        $holder = __Library::holder($this);
        if ($holder !== null) {
            __Library::restore($holder, ['__isSorting' => true]);
        }
        try {
            $sort($array, ...$arguments);
        } finally {
            if ($holder !== null) {
                __Library::restore($holder, ['__isSorting' => false, '__storage' => $array]);
            }
        }
        foreach ($holder === null ? $array : [] as $key => $value) {
            self::offsetUnset($key);
            self::offsetSet($key, $value);
        }
        return true;
    }

    public function append(mixed $value)
    {
        if (!is_array($this->__storage) && __Library::holder($this) === null) {
            throw new Error('Cannot append properties to objects, use ArrayObject::offsetSet() instead');
        }
        $this->offsetSet(null, $value);
    }

    public function getFlags(): int { return $this->__flags; }
    public function setFlags(int $flags): void { $this->__flags = $flags & 0xFFFF; }
    public function asort(int $flags = SORT_REGULAR): true { return $this->__sort('asort', $flags); }
    public function ksort(int $flags = SORT_REGULAR): true { return $this->__sort('ksort', $flags); }
    public function uasort(callable $callback): true { return $this->__sort('uasort', $callback); }
    public function uksort(callable $callback): true { return $this->__sort('uksort', $callback); }
    public function natsort(): true { return $this->__sort('natsort'); }
    public function natcasesort(): true { return $this->__sort('natcasesort'); }

    public function serialize()
    {
        [$flags, $storage, $members] = self::__serialize();
        $parts = __Library::write($flags, ...$storage === null ? [$members] : [$storage, $members]);
        return "x:$parts[0]" . ($storage === null ? "m:$parts[1]" : "$parts[1];m:$parts[2]");
    }

    public function unserialize(string $data)
    {
        if ($data !== '') {
            [$flags, $at] = __Library::read($data, 0, 'x:');
            [$storage, $at] = (int) $flags & 0x1000000 ? [null, $at] : __Library::read($data, $at, '');
            self::__unserialize([$flags, $storage, __Library::read($data, $at, $storage === null ? 'm:' : ';m:')[0]]);
        }
    }

    public function __serialize()
    {
        $class = $this->__iteratorClass === ArrayIterator::class ? null : $this->__iteratorClass;
        return [$this->__flags | ($this->__storage === null ? 0x1000000 : 0), $this->__storage, __Library::members($this), $class];
    }

    public function __unserialize(array $data)
    {
        if (!is_int($data[0] ?? null) || !array_key_exists(1, $data) || !is_array($data[2] ?? null) || !is_string($data[3] ?? '')) {
            throw new UnexpectedValueException('Incomplete or ill-typed serialization data');
        }
        if (!($data[0] & 0x1000000) && !is_array($data[1]) && !is_object($data[1])) {
            throw new InvalidArgumentException('Passed variable is not an array or object');
        }
        $this->__flags = $data[0] & 0xFFFF;
        $data[0] & 0x1000000 ? $this->__storage = null : $this->__store($data[1], '__unserialize');
        __Library::restore($this, $data[2]);
        $class = $data[3] ?? ArrayIterator::class;
        if (!is_a($class, ArrayIterator::class, true)) {
            $why = class_exists($class) ? 'this class does not implement the Iterator interface' : 'no such class exists';
            throw new InvalidArgumentException("Cannot deserialize ArrayObject with iterator class '$class'; $why");
        }
        $this->__iteratorClass = $class;
    }

    public function __debugInfo()
    {
        return __Library::members($this) + ($this->__storage === null ? [] : ["\0" . self::class . "\0storage" => $this->__storage]);
    }

    private function __toArray(): array { return $this->__flags & 1 ? __Library::members($this) : self::getArrayCopy(); }

    private function __compare(object $other): ?int
    {
        if (!$other instanceof ArrayObject && !$other instanceof ArrayIterator) {
            return null;
        }
        return self::getArrayCopy() <=> $other->getArrayCopy() ?: __Library::members($this) <=> __Library::members($other);
    }

        private function &__get(string $name)
    {
        if ($this->__flags & 2 && self::offsetExists($name) && $place = $this->__element($name)) {
            return $place[0];
        }
        $value = $this->__flags & 2 ? $this[$name] : $this->$name;
        return $value;
    }
    private function __set(string $name, $value) { $this->__flags & 2 ? $this[$name] = $value : $this->$name = $value; }
    private function __isset(string $name) { return $this->__flags & 2 && isset($this[$name]); }

    private function __unset(string $name)
    {
        if ($this->__flags & 2) {
            unset($this[$name]);
        }
    }
}

class ArrayObject implements IteratorAggregate, ArrayAccess, Serializable, Countable
{
    use __SplArray;

    const STD_PROP_LIST = 1;
    const ARRAY_AS_PROPS = 2;


    public function __construct(array|object $array = [], int $flags = 0, string $iteratorClass = ArrayIterator::class)
    {
        $this->__chooseIterator($iteratorClass, '__construct(): Argument #3');
        $this->__store($array, '__construct');
        $this->__flags = $array instanceof self && func_num_args() === 1 ? $array->__flags : $flags & 0xFFFF;
    }

    private function __chooseIterator(string $class, string $argument): void
    {
        if (!is_a($class, ArrayIterator::class, true)) {
            throw new TypeError("ArrayObject::$argument (\$iteratorClass) must be a class name derived from ArrayIterator, $class given");
        }
        $this->__iteratorClass = $class;
    }

    public function getIteratorClass(): string { return $this->__iteratorClass; }
    public function setIteratorClass(string $iteratorClass): void { $this->__chooseIterator($iteratorClass, 'setIteratorClass(): Argument #1'); }

    public function getIterator()
    {
        $iterator = __Library::blank($this->__iteratorClass);
        __Library::restore($iterator, ['__storage' => $this, '__flags' => $this->__flags]);
        return $iterator;
    }

    public function exchangeArray(object|array $array)
    {
        $before = self::getArrayCopy();
        $this->__store($array, 'exchangeArray');
        return $before;
    }
}

class ArrayIterator implements SeekableIterator, ArrayAccess, Serializable, Countable
{
    use __SplArray;

    const STD_PROP_LIST = 1;
    const ARRAY_AS_PROPS = 2;


    public function __construct(array|object $array = [], int $flags = 0)
    {
        $this->__store($array, '__construct');
        $this->__flags = $flags & 0xFFFF;
    }

    private function &__references(): Generator {
        __Library::inherits($this, 'current') or throw new Error('An iterator cannot be used with foreach by reference');
        for ($this->rewind(); $this->valid(); $this->next()) {
            $place = $this->__element(self::key()) ?? [self::current()];
            yield $this->key() => $place[0];
        }
    }

    public function seek(int $offset)
    {
        self::rewind();
        for ($left = $offset; $left > 0 && self::valid(); $left--) {
            self::next();
        }
        if ($offset < 0 || !self::valid()) {
            throw new OutOfBoundsException("Seek position $offset is out of range");
        }
    }
}

class RecursiveArrayIterator extends ArrayIterator implements RecursiveIterator
{
    const CHILD_ARRAYS_ONLY = 4;

    public function hasChildren()
    {
        $current = parent::current();
        return is_array($current) || (is_object($current) && !($this->__flags & self::CHILD_ARRAYS_ONLY));
    }

    public function getChildren()
    {
        $current = parent::current();
        return match (true) {
            !parent::valid(), is_object($current) && $this->__flags & self::CHILD_ARRAYS_ONLY => null,
            $current instanceof static => $current,
            default => new static($current, $this->__flags),
        };
    }
}
