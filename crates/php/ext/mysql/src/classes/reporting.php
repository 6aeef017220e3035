<?php

final class mysqli_sql_exception extends RuntimeException
{
    protected string $sqlstate = '00000';

    public function getSqlState(): string { return $this->sqlstate; }
}

final class mysqli_driver
{
    public string $client_info { get => __Mysql::CLIENT; }
    public int $client_version { get => PHP_VERSION_ID; }
    public int $driver_version { get => __Mysqli::driverVersion(); }
    public int $report_mode { get => __Mysqli::$mode; set { __Mysqli::$mode = $value; } }

    private function __debugInfo() { return __Mysqli::shown($this, 'client_info client_version report_mode'); }
}

final class mysqli_warning
{
    public string $message { get => $this->__rows[0][2]; }
    public string $sqlstate { get => 'HY000'; }
    public int $errno { get => (int) $this->__rows[0][1]; }
    public $__rows;

    private function __construct() {}

    public function next(): bool { return count($this->__rows) > 1 && array_shift($this->__rows); }

    private function __debugInfo() { return __Mysqli::shown($this, 'message sqlstate errno'); }
}

/** What the classes of `mysqli` share. Like all static properties, these start afresh in each environment. */
final class __Mysqli
{
    const NO_ERROR = [0, '00000', ''];
    private const NO_GOOD_INDEX = 16, NO_INDEX = 32;

    public static int $mode = MYSQLI_REPORT_ERROR | MYSQLI_REPORT_STRICT;
    public static array $connectError = self::NO_ERROR;

    public static function init(): mysqli { return new mysqli; }
    public static function connectCode(): int { return self::$connectError[0]; }
    public static function connectMessage(): ?string { return self::$connectError[0] ? self::$connectError[2] : null; }

    public static function setMode(int $mode): true
    {
        self::$mode = $mode;
        return true;
    }

    public static function driverVersion(): int
    {
        __Library::deprecate('The driver_version property is deprecated');
        return 101009;
    }

    /** An error's code, state and message. */
    public static function fields(__SqlError $error): array { return [$error->getCode(), $error->state, $error->getMessage()]; }

    public static function listed(array $error): array { return $error[0] ? [array_combine(['errno', 'sqlstate', 'error'], $error)] : []; }
    public static function report(array $error): false { return self::$mode & MYSQLI_REPORT_ERROR && self::complain($error); }

    public static function complain(array $error): false
    {
        [$code, $state, $message] = $error;
        if (!(self::$mode & MYSQLI_REPORT_STRICT)) return __Database::warn("($state/$code): $message");
        __Library::restore($exception = new mysqli_sql_exception($message, $code), ['sqlstate' => $state]);
        throw $exception;
    }

    public static function reportIndex(__Mysql $link, string $sql): void
    {
        if (self::$mode & MYSQLI_REPORT_INDEX && ($flags = $link->status()[2]) & (self::NO_GOOD_INDEX | self::NO_INDEX)) {
            self::complain([0, '00000', ($flags & self::NO_GOOD_INDEX ? 'Bad' : 'No') . " index used in query/prepared statement $sql"]);
        }
    }

    public static function warnings(__Mysql $link): mysqli_warning|false
    {
        if (!$link->status()[3]) return false;
        $rows = new __MysqlRows($link, $link->command(__Mysql::QUERY, 'SHOW WARNINGS'), __MysqlRows::STRINGS);
        $warning = __Library::blank('mysqli_warning');
        while ($row = $rows->next()) $warning->__rows[] = $row;
        return $warning->__rows ? $warning : false;
    }

    /** The properties that can be read now, after those of a subclass. */
    public static function shown(object $object, string $names): array
    {
        $shown = [];
        foreach (explode(' ', $names) as $name) {
            try {
                $shown[$name] = $object->$name;
            } catch (Error) {
            }
        }
        return $shown + __Library::members($object);
    }

    /** The lists are references: the links to read, those with errors, and those that expect no reply. */
    public static function poll(array $lists, int $seconds, int $microseconds): int|false
    {
        if ($seconds < 0 || $microseconds < 0) {
            throw __Database::invalid($seconds < 0 ? 'seconds' : 'microseconds', 'must be greater than or equal to 0');
        }
        if ($lists[0] === null && $lists[1] === null) throw new ValueError('No stream arrays were passed');
        $state = fn (mysqli $mysql, int $wait = 0) => $mysql->__link?->isAnswered($wait);
        $waiting = array_filter($lists[0] ?? [], fn (mysqli $mysql) => $state($mysql) !== null);
        $lists[2] = array_values(array_diff_key($lists[0] ?? [], $waiting));
        $end = hrtime(true) + $seconds * 1e9 + $microseconds * 1e3;
        do {
            $ready = array_values(array_filter($waiting, fn (mysqli $mysql) => $state($mysql, 500)));
        } while (!$ready && $waiting && hrtime(true) < $end);
        [$lists[0], $lists[1]] = [$ready, $lists[1] === null ? null : []];
        return $waiting || !$lists[2] ? count($ready) : __Database::warn('All arrays passed are clear');
    }
}
