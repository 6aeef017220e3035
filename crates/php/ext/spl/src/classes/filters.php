<?php

abstract class FilterIterator extends IteratorIterator
{
    abstract public function accept(): bool;

    public function __construct(Iterator $iterator) { $this->__wrap($iterator, self::class); }

    private function __skip(): void
    {
        while ($this->__fetch() && !$this->accept()) {
            $this->__inner->next();
        }
    }

    public function rewind(): void
    {
        $this->__restart();
        $this->__skip();
    }

    public function next(): void
    {
        $this->__advance();
        $this->__skip();
    }
}

class CallbackFilterIterator extends FilterIterator
{
    protected $__callback;

    public function __construct(Iterator $iterator, callable $callback)
    {
        $this->__wrap($iterator, self::class);
        $this->__callback = $callback(...);
    }

    public function accept(): bool
    {
        [$current, $key, $inner] = [$this->__current, $this->__key, $this->__inner()];
        return $this->__isValid ? ($this->__callback)($current, $key, $inner) : false;
    }
}

class RecursiveCallbackFilterIterator extends CallbackFilterIterator implements RecursiveIterator
{
    public function __construct(RecursiveIterator $iterator, callable $callback) { parent::__construct($iterator, $callback); }
    public function hasChildren(): bool { return $this->__inner()->hasChildren(); }
    public function getChildren(): RecursiveCallbackFilterIterator { return new static($this->__inner()->getChildren(), $this->__callback); }
}

abstract class RecursiveFilterIterator extends FilterIterator implements RecursiveIterator
{
    public function __construct(RecursiveIterator $iterator) { $this->__wrap($iterator, self::class); }
    public function hasChildren(): bool { return $this->__inner()->hasChildren(); }
    public function getChildren(): ?RecursiveFilterIterator { return new static($this->__inner()->getChildren()); }
}

class ParentIterator extends RecursiveFilterIterator
{
    public function __construct(RecursiveIterator $iterator) { $this->__wrap($iterator, self::class); }
    public function accept(): bool { return $this->__inner()->hasChildren(); }
}

class RegexIterator extends FilterIterator
{
    const USE_KEY = 1;
    const INVERT_MATCH = 2;
    const MATCH = 0;
    const GET_MATCH = 1;
    const ALL_MATCHES = 2;
    const SPLIT = 3;
    const REPLACE = 4;

    public ?string $replacement = null;
    protected $__pattern;
    protected $__mode = 0;
    protected $__flags = 0;
    protected $__pregFlags = 0;

    public function __construct(Iterator $iterator, string $pattern, int $mode = self::MATCH, int $flags = 0, int $pregFlags = 0)
    {
        $this->__chooseMode($mode, '__construct(): Argument #3');
        __Library::attempt('RegexIterator::__construct', InvalidArgumentException::class, 'preg_match', $pattern, '');
        $this->__wrap($iterator, self::class);
        [$this->__pattern, $this->__flags, $this->__pregFlags] = [$pattern, $flags, $pregFlags];
    }

    private function __chooseMode(int $mode, string $argument): void
    {
        if ($mode < self::MATCH || $mode > self::REPLACE) {
            throw new ValueError("RegexIterator::$argument (\$mode) must be RegexIterator::MATCH, RegexIterator::GET_MATCH, RegexIterator::ALL_MATCHES, RegexIterator::SPLIT, or RegexIterator::REPLACE");
        }
        $this->__mode = $mode;
    }

    public function accept(): bool
    {
        $usesKey = $this->__flags & self::USE_KEY;
        if (!parent::valid() || (!$usesKey && is_array($this->__current))) {
            return false;
        }
        $subject = (string) ($usesKey ? $this->__key : $this->__current);
        $result = $this->__current;
        $accepts = match ($this->__mode) {
            self::MATCH => preg_match($this->__pattern, $subject),
            self::GET_MATCH => preg_match($this->__pattern, $subject, $result, $this->__pregFlags),
            self::ALL_MATCHES => preg_match_all($this->__pattern, $subject, $result, $this->__pregFlags),
            self::SPLIT => count($result = preg_split($this->__pattern, $subject, -1, $this->__pregFlags)) > 1,
            self::REPLACE => ($result = preg_replace($this->__pattern, (string) $this->replacement, $subject, -1, $count)) !== null && $count,
        };
        $usesKey && $this->__mode === self::REPLACE ? $this->__key = $result : $this->__current = $result;
        return (bool) $accepts !== (bool) ($this->__flags & self::INVERT_MATCH);
    }

    public function getMode(): int { return $this->__mode; }
    public function setMode(int $mode): void { $this->__chooseMode($mode, 'setMode(): Argument #1'); }
    public function getFlags(): int { return $this->__flags; }
    public function setFlags(int $flags): void { $this->__flags = $flags; }
    public function getPregFlags(): int { return $this->__pregFlags; }
    public function setPregFlags(int $pregFlags): void { $this->__pregFlags = $pregFlags; }
    public function getRegex(): string { return $this->__pattern; }
}

class RecursiveRegexIterator extends RegexIterator implements RecursiveIterator
{
    public function __construct(RecursiveIterator $iterator, string $pattern, int $mode = self::MATCH, int $flags = 0, int $pregFlags = 0)
    {
        parent::__construct($iterator, $pattern, $mode, $flags, $pregFlags);
    }

    public function accept(): bool { return is_array($this->__current) ? $this->__current !== [] : parent::accept(); }
    public function hasChildren(): bool { return $this->__inner()->hasChildren(); }

    public function getChildren()
    {
        return new static($this->__inner()->getChildren(), $this->__pattern, $this->__mode, $this->__flags, $this->__pregFlags);
    }
}
