<?php

final class __SqlError extends Exception
{
    public function __construct(public string $state = 'HY000', int $code = 0, string $message = '')
    {
        parent::__construct($message, $code);
    }
}

final class __Database
{
    public static function warn(string $message, int $level = E_WARNING): false
    {
        __Library::report($level, self::caller() . "(): $message");
        return false;
    }

    public static function invalid(string $parameter, string $complaint): ValueError
    {
        return new ValueError(self::argument($parameter) . " $complaint");
    }

    public static function withoutNulls(string $parameter, string $text): string
    {
        return str_contains($text, "\0") ? throw self::invalid($parameter, 'must not contain any null bytes') : $text;
    }

    /** The rest of a stream, or any other value as a string. */
    public static function contents(mixed $value): string|false
    {
        if (!str_starts_with(gettype($value), 'resource')) return (string) $value;
        return get_resource_type($value) === 'stream' ? stream_get_contents($value) : false;
    }
}

/** Rows that are fetched as the loop goes, and so only once unless there is a way to start again. */
final class __RowIterator implements Iterator
{
    private $__row;
    private $__index = -1;

    public function __construct(private Closure $__fetch, private ?Closure $__restart = null) {}

    public function rewind(): void
    {
        if ($this->__restart) [, $this->__index] = [($this->__restart)(), -1];
        if ($this->__index < 0) $this->next();
    }

    public function next(): void
    {
        $this->__row = ($this->__fetch)();
        $this->__index++;
    }

    public function valid(): bool
    {
        if ($this->__index < 0) $this->rewind();
        return $this->__row !== null;
    }

    public function current(): mixed { return $this->valid() ? $this->__row[0] : null; }
    public function key(): mixed { return $this->valid() ? $this->__index : null; }
}
