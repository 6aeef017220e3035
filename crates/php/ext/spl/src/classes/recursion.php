<?php

class RecursiveIteratorIterator implements OuterIterator
{
    const LEAVES_ONLY = 0;
    const SELF_FIRST = 1;
    const CHILD_FIRST = 2;
    const CATCH_GET_CHILD = 16;

    protected $__levels = [];
    // What each level does next: 'start', 'next', 'self' or 'child'.
    protected $__steps = [];
    protected $__depth = 0;
    protected $__deepest = -1;
    protected $__mode = 0;
    protected $__flags = 0;
    protected $__isRunning = false;

    public function __construct(Traversable $iterator, int $mode = self::LEAVES_ONLY, int $flags = 0)
    {
        $iterator = $iterator instanceof IteratorAggregate ? __Library::unwrap($iterator) : $iterator;
        if (!$iterator instanceof RecursiveIterator) {
            throw new InvalidArgumentException('An instance of RecursiveIterator or IteratorAggregate creating it is required');
        }
        [$this->__levels, $this->__steps, $this->__depth] = [[$iterator], ['start'], 0];
        [$this->__mode, $this->__flags] = [$mode, $flags];
    }

    final protected function __level(): RecursiveIterator
    {
        return $this->__levels[$this->__depth] ?? throw new Error('The object is in an invalid state as the parent constructor was not called');
    }

    private function __guarded(object $object, string $method): mixed
    {
        try {
            return $object->$method();
        } catch (Throwable $problem) {
            return $this->__flags & self::CATCH_GET_CHILD ? $problem : throw $problem;
        }
    }

    private function __descend(): void
    {
        $children = $this->__guarded($this, 'callGetChildren');
        if ($children instanceof Throwable) {
            $this->__steps[$this->__depth] = 'next';
            return;
        } elseif (!$children instanceof RecursiveIterator) {
            throw new UnexpectedValueException('Objects returned by RecursiveIterator::getChildren() must implement RecursiveIterator');
        }
        $this->__steps[$this->__depth++] = $this->__mode === self::CHILD_FIRST ? 'self' : 'next';
        $this->__levels[$this->__depth] = $children;
        $this->__steps[$this->__depth] = 'start';
        $children->rewind();
        $this->__guarded($this, 'beginChildren');
    }

    public function next()
    {
        while (true) {
            $level = $this->__level();
            $step = $this->__steps[$this->__depth];
            if ($step === 'child') {
                $this->__descend();
                continue;
            } elseif ($step === 'self') {
                $this->__steps[$this->__depth] = $this->__mode === self::SELF_FIRST ? 'child' : 'next';
                $this->nextElement();
                return;
            } elseif ($step === 'next') {
                $this->__guarded($level, 'next');
            }
            if (!$level->valid()) {
                if ($this->__depth === 0) {
                    return;
                }
                // Asking, or the hook, may have moved this iterator on.
                if ($level === $this->__level()) {
                    $this->__guarded($this, 'endChildren');
                }
                if ($this->__depth > 0 && $level === $this->__level()) {
                    unset($this->__levels[$this->__depth--]);
                }
                unset($level);
                continue;
            }
            $this->__steps[$this->__depth] = 'next';
            $isParent = $this->__guarded($this, 'callHasChildren');
            $isParent = $isParent && !$isParent instanceof Throwable;
            if ($isParent && ($this->__deepest === -1 || $this->__deepest > $this->__depth)) {
                $this->__steps[$this->__depth] = $this->__mode === self::SELF_FIRST ? 'self' : 'child';
            } elseif (!$isParent || $this->__mode !== self::LEAVES_ONLY) {
                $this->__guarded($this, 'nextElement');
                return;
            }
        }
    }

    public function rewind()
    {
        while ($this->__depth > 0) {
            unset($this->__levels[$this->__depth--]);
            $this->endChildren();
        }
        $this->__steps[0] = 'start';
        $this->__level()->rewind();
        if (!$this->__isRunning) {
            $this->beginIteration();
        }
        $this->__isRunning = true;
        self::next();
    }

    public function valid()
    {
        for ($depth = $this->__depth; $depth >= 0; $depth--) {
            if (($this->__levels[$depth] ?? null)?->valid()) {
                return true;
            }
        }
        if ($this->__isRunning) {
            $this->endIteration();
        }
        return $this->__isRunning = false;
    }

    public function key(): mixed { return $this->__level()->key(); }
    public function current(): mixed { return $this->__level()->current(); }
    public function getDepth(): int { return $this->__depth; }
    public function getSubIterator(?int $level = null): ?RecursiveIterator { return $this->__level() ? $this->__levels[$level ?? $this->__depth] ?? null : null; }
    public function getInnerIterator(): RecursiveIterator { return $this->__level(); }
    public function beginIteration(): void {}
    public function endIteration(): void {}
    public function callHasChildren(): bool { return $this->__levels !== [] && $this->__level()->hasChildren(); }
    public function callGetChildren(): ?RecursiveIterator { return $this->__level()->getChildren(); }
    public function beginChildren(): void {}
    public function endChildren(): void {}
    public function nextElement(): void {}
    public function getMaxDepth(): int|false { return $this->__deepest === -1 ? false : $this->__deepest; }

    public function setMaxDepth(int $maxDepth = -1)
    {
        if ($maxDepth < -1) {
            throw new ValueError('RecursiveIteratorIterator::setMaxDepth(): Argument #1 ($maxDepth) must be greater than or equal to -1');
        }
        $this->__deepest = min($maxDepth, 0x7FFFFFFF);
    }

    private function __call(string $name, array $arguments) { return __Library::forward($this, $this->__level(), $name, $arguments); }

    private function __iterator(): null { return $this->__levels === [] ? throw new Error('Object is not initialized') : null; }

    private function __clone() {}
}

class RecursiveTreeIterator extends RecursiveIteratorIterator
{
    const BYPASS_CURRENT = 4;
    const BYPASS_KEY = 8;
    const PREFIX_LEFT = 0;
    const PREFIX_MID_HAS_NEXT = 1;
    const PREFIX_MID_LAST = 2;
    const PREFIX_END_HAS_NEXT = 3;
    const PREFIX_END_LAST = 4;
    const PREFIX_RIGHT = 5;

    protected $__parts = ['', '| ', '  ', '|-', '\-', ''];
    protected $__postfix = '';

    public function __construct($iterator, int $flags = self::BYPASS_KEY, int $cachingIteratorFlags = CachingIterator::CATCH_GET_CHILD, int $mode = self::SELF_FIRST)
    {
        $iterator = $iterator instanceof IteratorAggregate ? __Library::unwrap($iterator) : $iterator;
        parent::__construct(new RecursiveCachingIterator($iterator, $cachingIteratorFlags), $mode, $flags);
    }

    public function key()
    {
        return $this->__flags & self::BYPASS_KEY ? parent::key() : self::getPrefix() . parent::key() . $this->__postfix;
    }

    public function current()
    {
        if ($this->__flags & self::BYPASS_CURRENT) {
            return parent::current();
        }
        return ($entry = self::getEntry()) === null ? null : self::getPrefix() . $entry . $this->__postfix;
    }

    public function getEntry(): string { return is_array($entry = parent::current()) ? 'Array' : (string) $entry; }
    public function getPostfix(): string { return $this->__level() ? $this->__postfix : ''; }
    public function setPostfix(string $postfix): void { $this->__postfix = $postfix; }

    public function getPrefix()
    {
        $prefix = $this->__parts[self::PREFIX_LEFT];
        for ($depth = 0; $depth < $this->__depth; $depth++) {
            $prefix .= $this->__parts[$this->__levels[$depth]->hasNext() ? self::PREFIX_MID_HAS_NEXT : self::PREFIX_MID_LAST];
        }
        return $prefix . $this->__parts[$this->__level()->hasNext() ? self::PREFIX_END_HAS_NEXT : self::PREFIX_END_LAST] . $this->__parts[self::PREFIX_RIGHT];
    }

    public function setPrefixPart(int $part, string $value)
    {
        if (!isset($this->__parts[$part])) {
            throw new ValueError('RecursiveTreeIterator::setPrefixPart(): Argument #1 ($part) must be a RecursiveTreeIterator::PREFIX_* constant');
        }
        $this->__parts[$part] = $value;
    }
}
