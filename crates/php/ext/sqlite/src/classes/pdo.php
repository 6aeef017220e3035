<?php

namespace Pdo;

use __Database, __PdoDriver, __SqlError;

class Sqlite extends \PDO
{
    const int DETERMINISTIC = 2048, OPEN_READONLY = 1, OPEN_READWRITE = 2, OPEN_CREATE = 4;
    const int ATTR_OPEN_FLAGS = 1000, ATTR_READONLY_STATEMENT = 1001, ATTR_EXTENDED_RESULT_CODES = 1002,
        ATTR_BUSY_STATEMENT = 1003, ATTR_EXPLAIN_STATEMENT = 1004, ATTR_TRANSACTION_MODE = 1005;
    const int TRANSACTION_MODE_DEFERRED = 0, TRANSACTION_MODE_IMMEDIATE = 1, TRANSACTION_MODE_EXCLUSIVE = 2;
    const int EXPLAIN_MODE_PREPARED = 0, EXPLAIN_MODE_EXPLAIN = 1, EXPLAIN_MODE_EXPLAIN_QUERY_PLAN = 2;
    const int OK = 0, DENY = 1, IGNORE = 2;

    public function createAggregate(string $name, callable $step, callable $finalize, int $numArgs = -1): bool
    {
        return __PdoDriver::of($this)->database->define('aggregate', $name, $numArgs, 0, $step, $finalize);
    }

    public function createCollation(string $name, callable $callback): bool
    {
        return __PdoDriver::of($this)->database->define('collation', $name, 0, 0, $callback);
    }

    public function createFunction(string $function_name, callable $callback, int $num_args = -1, int $flags = 0): bool
    {
        return __PdoDriver::of($this)->database->define('function', $function_name, $num_args, $flags, $callback);
    }

    public function openBlob(string $table, string $column, int $rowid, ?string $dbname = 'main', int $flags = Sqlite::OPEN_READONLY)
    {
        $place = [$dbname ?? 'main', $table, $column, $rowid];
        try {
            return __PdoDriver::of($this)->database->openBlob($place, ($flags & self::OPEN_READWRITE) !== 0, 'PDOSQLite');
        } catch (__SqlError $error) {
            return __Database::warn('Unable to open blob: ' . $error->getMessage());
        }
    }

    public function setAuthorizer(?callable $callback): void { __PdoDriver::of($this)->database->authorize($callback); }
}
