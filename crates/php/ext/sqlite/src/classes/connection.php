<?php

/** A database, with the callbacks that the program has given it. */
final class __Sqlite
{
    private const CALL = 0, STEP = 1, AUTHORIZE = 5;
    private const ATTACH = 24, DENY = 1;

    /** By the number that SQLite knows each by. */
    private array $callbacks = [null];
    private array $numbers = [];
    /** For each group that is being aggregated, what it has so far and how many rows it has had. */
    private array $groups = [];
    private $authorizer = null;

    /** Whether what a callback returns is of the wrong type is reported in different ways. */
    public function __construct(private Closure $misjudged) {}

    /** A file's full path, or the name of a database that has no file. Null if `open_basedir` forbids it. */
    public static function locate(string $name): ?string
    {
        if ($name === '' || $name === ':memory:') return $name;
        if (strncasecmp($name, 'file:', 5) === 0) return ini_get('open_basedir') ? null : $name;
        $path = $name[0] === '/' ? $name : getcwd() . "/$name";
        return __Database::allows($path) ? $path : null;
    }

    public function define(string $kind, string $name, int $count, int $flags, callable ...$callbacks): bool
    {
        $number = $this->numbers[($kind === 'collation' ? $kind : $count) . ' ' . strtolower($name)] ??= count($this->numbers) + 1;
        if (!$this->register($kind, $name, $count, $flags, $number)) return false;
        $this->callbacks[$number] = [$kind, ...$callbacks];
        return true;
    }

    public function authorize(?callable $authorizer): void
    {
        $this->judge($authorizer !== null);
        $this->authorizer = $authorizer;
    }

    public function dispatch(int $number, int $event, int $group, mixed ...$values): mixed
    {
        if ($event === self::AUTHORIZE) return $this->verdict($values);
        [$kind, $callback] = $this->callbacks[$number];
        if ($event === self::CALL) {
            $result = $callback(...$values);
            return $kind !== 'collation' || is_int($result) ? $result : ($this->misjudged)($kind, $result);
        }
        [$total, $rows] = $this->groups[$group] ?? [null, 0];
        unset($this->groups[$group]);
        if ($event !== self::STEP) return $this->callbacks[$number][2]($total, $rows);
        $this->groups[$group] = [$callback($total, ++$rows, ...$values), $rows];
        return null;
    }

    private function verdict(array $values): int
    {
        if ($values[0] === self::ATTACH && ini_get('open_basedir') && ($values[1] === null || self::locate($values[1]) === null)) {
            return self::DENY;
        }
        $verdict = $this->authorizer === null ? 0 : ($this->authorizer)(...$values);
        return in_array($verdict, [0, 1, 2], true) ? $verdict : ($this->misjudged)('authorizer', $verdict);
    }

    public function openBlob(array $place, bool $writes, string $kind)
    {
        $blob = new __SqliteBlob($this, $place, $this->writeBlob($place, 0, $writes ? '' : null), $writes);
        return __Database::stream($blob, $kind, $writes ? 'r+b' : 'rb');
    }
}

final class __SqliteStatement {}

final class __SqliteBlob
{
    private int $position = 0;

    public function __construct(private __Sqlite $database, private array $place, private int $size, private bool $writes) {}

    public function read(int $most): string|false
    {
        try {
            $bytes = $this->database->readBlob($this->place, $this->position, min($most, $this->size - $this->position));
        } catch (__SqlError) {
            return false;
        }
        $this->position += strlen($bytes);
        return $bytes;
    }

    public function write(string $bytes): int|false
    {
        if (!$this->writes || $this->position + strlen($bytes) > $this->size) {
            $why = $this->writes ? 'It is not possible to increase the size of a BLOB' : "Can't write to blob stream: is open as read only";
            __Library::report(E_WARNING, "fwrite(): $why");
            return false;
        }
        try {
            $this->database->writeBlob($this->place, $this->position, $bytes);
        } catch (__SqlError) {
            return false;
        }
        $this->position += strlen($bytes);
        return strlen($bytes);
    }

    public function seek(int $offset, int $whence): int|false
    {
        $wanted = $offset + [0, $this->position, $this->size][$whence];
        $this->position = (int) max(0, min($wanted, $this->size));
        return $wanted === $this->position ? $wanted : false;
    }
}
