<?php

namespace Pdo;

use __Database, __PdoDriver, __PdoPgsql, __SqlError;

class Pgsql extends \PDO
{
    const int ATTR_DISABLE_PREPARES = 1000;
    #[\Deprecated('as it has no effect', since: '8.5')]
    const int TRANSACTION_IDLE = 0, TRANSACTION_ACTIVE = 1, TRANSACTION_INTRANS = 2, TRANSACTION_INERROR = 3, TRANSACTION_UNKNOWN = 4;

    public function escapeIdentifier(string $input): string
    {
        $input = explode("\0", $input, 2)[0];
        if (__PdoDriver::of($this)->link->escape($input) === null) throw __PdoDriver::exception('SQLSTATE[HY000]: General error: 7 invalid multibyte character', 'HY000', ['HY000', 7, 'invalid multibyte character']);
        return '"' . str_replace('"', '""', $input) . '"';
    }

    public function copyFromArray(string $tableName, \Traversable|array $rows, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool
    {
        if ($rows === []) throw __Database::invalid('rows', 'must not be empty');
        $input = '';
        foreach ($rows as $row) $input .= str_ends_with($row = (string) $row, "\n") ? $row : "$row\n";
        return __PdoDriver::cleared($this)->attempt('copy', $tableName, $fields, $separator, $nullAs, $input) !== false;
    }

    public function copyFromFile(string $tableName, string $filename, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool
    {
        return $this->__attempt(function (__PdoPgsql $driver) use ($tableName, $filename, $separator, $nullAs, $fields): bool {
            if (($input = @file_get_contents($filename)) === false) throw new __SqlError('HY000', 7, 'Unable to open the file');
            return is_array($driver->copy($tableName, $fields, $separator, $nullAs, $input));
        });
    }

    public function copyToArray(string $tableName, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): array|false
    {
        return __PdoDriver::cleared($this)->attempt('copy', $tableName, $fields, $separator, $nullAs, null);
    }

    public function copyToFile(string $tableName, string $filename, string $separator = "\t", string $nullAs = '\\\\N', ?string $fields = null): bool
    {
        return $this->__attempt(function (__PdoPgsql $driver) use ($tableName, $filename, $separator, $nullAs, $fields): bool {
            $rows = $driver->copy($tableName, $fields, $separator, $nullAs, null);
            return @file_put_contents($filename, $rows) !== false || throw new __SqlError('HY000', 7, 'Unable to open the file for writing');
        });
    }

    public function lobCreate(): string|false
    {
        return $this->__attempt(fn (__PdoPgsql $driver) => (string) $driver->link->value('SELECT pg_catalog.lo_creat(-1)'));
    }

    public function lobOpen(string $oid, string $mode = 'rb')
    {
        return ctype_digit($oid) ? __PdoDriver::cleared($this)->attempt('openLarge', $oid, $mode) : false;
    }

    public function lobUnlink(string $oid): bool
    {
        return ctype_digit($oid) && $this->__attempt(fn (__PdoPgsql $driver) => $driver->link->value('SELECT pg_catalog.lo_unlink($1)', $oid));
    }

    public function getNotify(int $fetchMode = \PDO::FETCH_DEFAULT, int $timeoutMilliseconds = 0): array|false
    {
        $mode = $fetchMode ?: __PdoDriver::of($this)->fetching->mode;
        if (!in_array($mode, [self::FETCH_ASSOC, self::FETCH_NUM, self::FETCH_BOTH])) {
            throw __Database::invalid('fetchMode', 'must be one of PDO::FETCH_BOTH, PDO::FETCH_ASSOC, or PDO::FETCH_NUM');
        }
        if ($timeoutMilliseconds < 0) throw __Database::invalid('timeoutMilliseconds', 'must be greater than or equal to 0');
        if (!$values = $this->__attempt(fn (__PdoPgsql $driver) => $driver->link->notification($timeoutMilliseconds))) return false;
        if ($values[2] === '') unset($values[2]);
        $named = array_combine(array_slice(['message', 'pid', 'payload'], 0, count($values)), $values);
        return ($mode === self::FETCH_ASSOC ? [] : $values) + ($mode === self::FETCH_NUM ? [] : $named);
    }

    public function getPid(): int { return __PdoDriver::of($this)->link->state()[2]; }
    public function setNoticeCallback(?callable $callback): void { __PdoDriver::of($this)->link->onNotice = $callback; }

    private function __attempt(\Closure $work): mixed
    {
        $driver = __PdoDriver::cleared($this);
        try {
            return $work($driver);
        } catch (__SqlError $error) {
            return $driver->fail($error, $driver);
        }
    }
}
