<?php

interface OuterIterator extends Iterator
{
    public function getInnerIterator(): ?Iterator;
}

interface RecursiveIterator extends Iterator
{
    public function hasChildren(): bool;
    public function getChildren(): ?RecursiveIterator;
}

interface SeekableIterator extends Iterator
{
    public function seek(int $offset): void;
}

interface SplObserver
{
    public function update(SplSubject $subject): void;
}

interface SplSubject
{
    public function attach(SplObserver $observer): void;
    public function detach(SplObserver $observer): void;
    public function notify(): void;
}

final class __Library
{
    public static function forward(object $outer, ?object $inner, string $method, array $arguments): mixed {
        return is_callable([$inner, $method]) ? $inner->$method(...$arguments)
            : throw new Error('Call to undefined method ' . $outer::class . "::$method()");
    }

    // Calls a function on behalf of a method, in whose name its warning is thrown or reported.
    public static function attempt(string $method, ?string $exception, string $function, mixed ...$arguments): mixed
    {
        set_error_handler(static function (int $level, string $message) use (&$reports, $method, $function): void {
            $reports[] = [$level, str_starts_with($message, "$function(") ? $method . strstr($message, '(') : $message];
        });
        try {
            $result = $function(...$arguments);
        } finally {
            restore_error_handler();
        }
        foreach ($reports ?? [] as [$level, $message]) {
            $exception === null ? self::report($level, $message) : throw new $exception($message);
        }
        return $result;
    }

    // What an aggregate stands for.
    public static function unwrap(IteratorAggregate $aggregate): Traversable {
        return ($inner = $aggregate->getIterator()) instanceof Traversable ? $inner
            : throw new LogicException($aggregate::class . '::getIterator() must return an object that implements Traversable');
    }
}
