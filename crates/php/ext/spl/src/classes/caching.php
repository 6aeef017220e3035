<?php

class CachingIterator extends IteratorIterator implements ArrayAccess, Countable, Stringable
{
    const CALL_TOSTRING = 1;
    const CATCH_GET_CHILD = 16;
    const TOSTRING_USE_KEY = 2;
    const TOSTRING_USE_CURRENT = 4;
    const TOSTRING_USE_INNER = 8;
    const FULL_CACHE = 256;

    protected $__flags = 0;
    protected $__cache = [];
    protected $__text = '';
    protected $__children;

    public function __construct(Iterator $iterator, int $flags = self::CALL_TOSTRING)
    {
        self::__check($flags, 'CachingIterator::__construct(): Argument #2');
        $this->__wrap($iterator, self::class);
        $this->__flags = $flags & 0xFFFF;
    }

    final protected static function __check(int $flags, string $argument): void
    {
        if ($flags & 15 & ($flags & 15) - 1) {
            throw new ValueError("$argument (\$flags) must contain only one of CachingIterator::CALL_TOSTRING, CachingIterator::TOSTRING_USE_KEY, CachingIterator::TOSTRING_USE_CURRENT, or CachingIterator::TOSTRING_USE_INNER");
        }
    }

    private function __lookAhead(): void
    {
        [$this->__text, $this->__children] = ['', null];
        if (!$this->__fetch()) {
            return;
        }
        if ($this->__flags & self::FULL_CACHE) {
            $this->__cache[$this->__key] = $this->__current;
        }
        try {
            if ($this instanceof RecursiveCachingIterator && $this->__inner->hasChildren()) {
                $this->__children = new RecursiveCachingIterator($this->__inner->getChildren(), $this->__flags);
            }
        } catch (Throwable $problem) {
            $this->__flags & self::CATCH_GET_CHILD or throw $problem;
        }
        if ($this->__flags & (self::CALL_TOSTRING | self::TOSTRING_USE_INNER)) {
            $this->__text = (string) ($this->__flags & self::TOSTRING_USE_INNER ? $this->__inner : $this->__current);
        }
        $this->__inner->next();
    }

    public function rewind()
    {
        $this->__restart();
        $this->__cache = [];
        $this->__lookAhead();
    }

    public function next(): void { $this->__inner() && $this->__lookAhead(); }
    public function hasNext(): bool { return (bool) $this->__inner()->valid(); }

    public function __toString(): string
    {
        return (string) match ($this->__inner() ? $this->__flags & 15 : 0) {
            0 => throw new BadMethodCallException(static::class . ' does not fetch string value (see CachingIterator::__construct)'),
            self::TOSTRING_USE_KEY => $this->__key,
            self::TOSTRING_USE_CURRENT => $this->__current,
            default => $this->__text,
        };
    }

    public function getFlags(): int { return $this->__flags; }

    public function setFlags(int $flags)
    {
        self::__check($flags, 'CachingIterator::setFlags(): Argument #1');
        if ($lost = $this->__flags & ~$flags & (self::CALL_TOSTRING | self::TOSTRING_USE_INNER)) {
            throw new InvalidArgumentException('Unsetting flag ' . ($lost === 1 ? 'CALL_TO_STRING' : 'TOSTRING_USE_INNER') . ' is not possible');
        } elseif ($flags & ~$this->__flags & self::FULL_CACHE) {
            $this->__cache = [];
        }
        $this->__flags = $flags & 0xFFFF;
    }

    public function getCache()
    {
        return $this->__inner() && $this->__flags & self::FULL_CACHE
            ? $this->__cache
            : throw new BadMethodCallException(static::class . ' does not use a full cache (see CachingIterator::__construct)');
    }

    public function count(): int { return count(self::getCache()); }
    public function offsetGet(string $key): mixed {
        if (!array_key_exists($key, self::getCache())) {
            __Library::report(E_WARNING, "Undefined array key \"$key\"");
        }
        return $this->__cache[$key] ?? null;
    }
    public function offsetExists(string $key): bool { return isset(self::getCache()[$key]); }

    public function offsetSet($key, mixed $value)
    {
        self::getCache();
        $this->__cache[(string) $key] = $value;
    }

    public function offsetUnset($key)
    {
        self::getCache();
        unset($this->__cache[(string) $key]);
    }
}

class RecursiveCachingIterator extends CachingIterator implements RecursiveIterator
{
    public function __construct(Iterator $iterator, int $flags = self::CALL_TOSTRING)
    {
        if (!$iterator instanceof RecursiveIterator) {
            throw new TypeError('RecursiveCachingIterator::__construct(): Argument #1 ($iterator) must be of type RecursiveIterator, ' . $iterator::class . ' given');
        }
        self::__check($flags, 'RecursiveCachingIterator::__construct(): Argument #2');
        $this->__wrap($iterator, self::class);
        $this->__flags = $flags & 0xFFFF;
    }

    public function hasChildren(): bool { return $this->__children !== null; }
    public function getChildren(): ?RecursiveCachingIterator { return $this->__children; }
}
