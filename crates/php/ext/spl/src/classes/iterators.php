<?php

class EmptyIterator implements Iterator
{
    public function current(): never { throw new BadMethodCallException('Accessing the value of an EmptyIterator'); }
    public function next(): void {}
    public function key(): never { throw new BadMethodCallException('Accessing the key of an EmptyIterator'); }
    public function valid(): false { return false; }
    public function rewind(): void {}
}

class IteratorIterator implements OuterIterator
{
    protected $__inner;
    protected $__isValid = false;
    protected $__current;
    protected $__key;
    protected $__position = 0;

    public function __construct(Traversable $iterator, ?string $class = null)
    {
        if ($class !== null && $iterator instanceof $class && is_a($class, IteratorAggregate::class, true)) {
            $iterator = new ReflectionMethod($class, 'getIterator')->invoke($iterator);
        }
        while ($iterator instanceof IteratorAggregate) {
            $iterator = __Library::unwrap($iterator);
        }
        $this->__wrap($iterator instanceof Iterator ? $iterator : (static fn () => yield from $iterator)(), self::class);
    }

    final protected function __wrap(Iterator $iterator, string $class): void
    {
        if ($this->__inner !== null) {
            throw new BadMethodCallException("$class::getIterator() must be called exactly once per instance");
        }
        $this->__inner = $iterator;
    }

    final protected function __inner(): Iterator
    {
        return $this->__inner ?? throw new Error('The object is in an invalid state as the parent constructor was not called');
    }

    protected function __forget(): void
    {
        $this->__isValid = false;
        $this->__current = $this->__key = null;
    }

    final protected function __fetch(bool $asks = true): bool
    {
        $this->__forget();
        if ($asks && !$this->__inner->valid()) {
            return false;
        }
        $this->__current = $this->__inner->current();
        $this->__isValid = true;
        $this->__key = $this->__inner->key();
        return true;
    }

    final protected function __restart(): void
    {
        $this->__forget();
        $this->__position = 0;
        $this->__inner()->rewind();
    }

    final protected function __advance(): void
    {
        $this->__forget();
        $this->__inner()->next();
        $this->__position++;
    }

    public function getInnerIterator(): ?Iterator { return $this->__inner(); }
    public function valid(): bool { return $this->__inner() && $this->__isValid; }
    public function key(): mixed { return $this->__inner() ? $this->__key : null; }
    public function current(): mixed { return $this->__inner() ? $this->__current : null; }

    public function rewind()
    {
        $this->__restart();
        $this->__fetch();
    }

    public function next()
    {
        $this->__advance();
        $this->__fetch();
    }

    // A method that this class lacks is the inner iterator's.
    private function __call(string $name, array $arguments) { return __Library::forward($this, $this->__inner, $name, $arguments); }
    private function __clone() {}
}

class LimitIterator extends IteratorIterator
{
    protected $__offset = 0;
    protected $__limit = -1;

    public function __construct(Iterator $iterator, int $offset = 0, int $limit = -1)
    {
        if ($offset < 0) {
            throw new ValueError('LimitIterator::__construct(): Argument #2 ($offset) must be greater than or equal to 0');
        } elseif ($limit < -1) {
            throw new ValueError('LimitIterator::__construct(): Argument #3 ($limit) must be greater than or equal to -1');
        }
        $this->__wrap($iterator, self::class);
        [$this->__offset, $this->__limit] = [$offset, $limit];
    }

    private function __allows(int $position): bool { return $this->__limit === -1 || $position - $this->__offset < $this->__limit; }

    public function getPosition(): int { return $this->__position; }
    public function valid(): bool { return parent::valid() && $this->__allows($this->__position); }

    public function rewind()
    {
        $this->__restart();
        self::seek($this->__offset);
    }

    public function next()
    {
        $this->__advance();
        if ($this->__allows($this->__position)) {
            $this->__fetch();
        }
    }

    public function seek(int $offset)
    {
        $this->__forget();
        if ($offset < $this->__offset) {
            throw new OutOfBoundsException("Cannot seek to $offset which is below the offset $this->__offset");
        } elseif (!$this->__allows($offset)) {
            throw new OutOfBoundsException("Cannot seek to $offset which is behind offset $this->__offset plus count $this->__limit");
        } elseif ($offset !== $this->__position && $this->__inner instanceof SeekableIterator) {
            $this->__inner->seek($this->__position = $offset);
            $this->__fetch();
            return $offset;
        } elseif ($offset < $this->__position) {
            $this->__restart();
        }
        while ($offset > $this->__position && $this->__inner()->valid()) {
            $this->__advance();
        }
        if ($this->__inner()->valid()) {
            $this->__fetch();
        }
        return $this->__position;
    }
}

class InfiniteIterator extends IteratorIterator
{
    public function __construct(Iterator $iterator) { $this->__wrap($iterator, self::class); }

    public function next()
    {
        $this->__advance();
        if (!$this->__fetch()) {
            parent::rewind();
        }
    }
}

class NoRewindIterator extends IteratorIterator
{
    public function __construct(Iterator $iterator) { $this->__wrap($iterator, self::class); }
    public function rewind(): void {}
    public function valid(): bool { return (bool) $this->__inner()->valid(); }
    public function key(): mixed { return $this->__inner()->key(); }
    public function current(): mixed { return $this->__inner()->current(); }
    public function next(): void { $this->__inner()->next(); }
}

class AppendIterator extends IteratorIterator
{
    protected $__all;

    public function __construct()
    {
        if ($this->__all !== null) {
            throw new BadMethodCallException('AppendIterator::getIterator() must be called exactly once per instance');
        }
        $this->__all = new ArrayIterator();
    }

    public function getArrayIterator(): ArrayIterator { return $this->__all ?? $this->__inner(); }
    public function getInnerIterator(): ?Iterator { return self::getArrayIterator() ? $this->__inner : null; }
    public function getIteratorIndex(): ?int { return self::getArrayIterator()->key(); }
    public function valid(): bool { return self::getArrayIterator() && $this->__isValid; }
    public function key(): mixed { return self::getArrayIterator() ? $this->__key : null; }
    public function current(): mixed { return self::getInnerIterator() && $this->__fetch() ? $this->__current : null; }

    private function __enter(): bool
    {
        $this->__forget();
        ($this->__inner = $this->__all->current())?->rewind();
        return $this->__inner !== null;
    }

    private function __settle(): void
    {
        while (!$this->__inner?->valid()) {
            $this->__all->next();
            if (!$this->__enter()) {
                return;
            }
        }
        $this->__fetch(false);
    }

    public function append(Iterator $iterator)
    {
        $isAtEnd = self::getArrayIterator()->valid() && !$this->__inner?->valid();
        $this->__all->append($iterator);
        if ($isAtEnd) {
            $this->__all->next();
        }
        if (!$this->__inner?->valid() && $this->__enter()) {
            $this->__settle();
        }
    }

    public function rewind()
    {
        self::getArrayIterator()->rewind();
        if ($this->__enter()) {
            $this->__settle();
        }
    }

    public function next()
    {
        if (self::getInnerIterator()?->valid()) {
            $this->__advance();
        }
        $this->__settle();
    }
}
