<?php

interface OuterIterator extends Iterator
{
    public function getInnerIterator();
}

interface RecursiveIterator extends Iterator
{
    public function hasChildren();
    public function getChildren();
}

interface SeekableIterator extends Iterator
{
    public function seek(int $offset);
}

interface SplObserver
{
    public function update(SplSubject $subject);
}

interface SplSubject
{
    public function attach(SplObserver $observer);
    public function detach(SplObserver $observer);
    public function notify();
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
        set_error_handler(static function (int $level, string $message) use (&$report): void {
            $report ??= strstr($message, '(');
        });
        try {
            $result = $function(...$arguments);
        } finally {
            restore_error_handler();
        }
        if ($report !== null) {
            $exception === null ? self::notify($method . $report) : throw new $exception($method . $report);
        }
        return $result;
    }
}
