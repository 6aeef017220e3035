<?php

class SQLite3Exception extends Exception {}

/** How one `SQLite3` and its statements report errors. */
final class __SqliteReporter
{
    public bool $throws = false;

    public function report(string $message, int $code = 0): false
    {
        return $this->throws ? throw new SQLite3Exception($message, $code) : __Database::warn($message);
    }

    public function failed(string $start, __SqlError $error): false
    {
        return $this->report($start . $error->getMessage(), $error->getCode() & 0xff);
    }

    public function misjudged(string $kind, mixed $result): int
    {
        if ($kind === 'collation') {
            return (int) __Database::warn('An error occurred while invoking the compare callback (invalid return type).  Collation behaviour is undefined.');
        }
        $this->report('The authorizer callback returned an invalid ' . (is_int($result) ? "value: $result" : 'type: expected int'));
        return SQLite3::DENY;
    }

    public static function unusable(string $class): Error
    {
        return new Error("The $class object has not been correctly initialised or is already closed");
    }
}

class SQLite3
{
    const int OK = 0, DENY = 1, IGNORE = 2;
    const int CREATE_INDEX = 1, CREATE_TABLE = 2, CREATE_TEMP_INDEX = 3, CREATE_TEMP_TABLE = 4, CREATE_TEMP_TRIGGER = 5,
        CREATE_TEMP_VIEW = 6, CREATE_TRIGGER = 7, CREATE_VIEW = 8, DELETE = 9, DROP_INDEX = 10, DROP_TABLE = 11,
        DROP_TEMP_INDEX = 12, DROP_TEMP_TABLE = 13, DROP_TEMP_TRIGGER = 14, DROP_TEMP_VIEW = 15, DROP_TRIGGER = 16,
        DROP_VIEW = 17, INSERT = 18, PRAGMA = 19, READ = 20, SELECT = 21, TRANSACTION = 22, UPDATE = 23, ATTACH = 24,
        DETACH = 25, ALTER_TABLE = 26, REINDEX = 27, ANALYZE = 28, CREATE_VTABLE = 29, DROP_VTABLE = 30, FUNCTION = 31,
        SAVEPOINT = 32, COPY = 0, RECURSIVE = 33;

    /** Null while closed. */
    public $__database;
    public $__reporter;
    private $__hasExtendedCodes = false;

    public function __construct(string $filename, int $flags = SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE, string $encryptionKey = '')
    {
        self::open($filename, $flags);
    }

    public function open(string $filename, int $flags = SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE, string $encryptionKey = ''): void
    {
        __Database::withoutNulls('filename', $filename);
        if ($this->__database) throw new Exception('Already initialised DB Object');
        $path = __Sqlite::locate(strncasecmp($filename, 'file:', 5) ? $filename : "./$filename")
            ?? throw new Exception("open_basedir prohibits opening $filename");
        $database = new __Sqlite(($this->__reporter ??= new __SqliteReporter)->misjudged(...));
        try {
            $database->open($path, $flags, filter_var(ini_get('sqlite3.defensive'), FILTER_VALIDATE_BOOL));
        } catch (__SqlError $error) {
            throw new Exception('Unable to open database: ' . $error->getMessage());
        }
        $this->__database = $database;
    }

    public function close(): bool
    {
        $this->__database?->close();
        $this->__database = null;
        return true;
    }

    public static function version(): array { return array_combine(['versionString', 'versionNumber'], __Sqlite::version()); }
    public function lastInsertRowID(): int { return $this->__attempt('', fn (__Sqlite $database) => $database->lastRow()); }
    public function lastErrorCode(): int { return $this->__lastError()[0] & ($this->__hasExtendedCodes ? -1 : 0xff); }
    public function lastExtendedErrorCode(): int { return $this->__lastError()[0]; }
    public function lastErrorMsg(): string { return $this->__lastError()[1]; }
    public function changes(): int { return $this->__attempt('', fn (__Sqlite $database) => $database->changes()); }

    public function busyTimeout(int $milliseconds): bool
    {
        return $this->__attempt('Unable to set busy timeout: ', fn (__Sqlite $database) => $database->wait($milliseconds) ?? true);
    }

    public function loadExtension(string $name): bool
    {
        $this->__open();
        return $this->__reporter->report('SQLite Extensions are disabled');
    }

    public function backup(SQLite3 $destination, string $sourceDatabase = 'main', string $destinationDatabase = 'main'): bool
    {
        __Database::withoutNulls('sourceDatabase', $sourceDatabase);
        __Database::withoutNulls('destinationDatabase', $destinationDatabase);
        try {
            return $this->__open()->copy($sourceDatabase, $destination->__open(), $destinationDatabase) ?? true;
        } catch (__SqlError $error) {
            $why = [5 => 'source database is busy', 6 => 'source database is locked'][$code = $error->getCode() & 0xff] ?? $error->getMessage();
            return $this->__reporter->report("Backup failed: $why", $code);
        }
    }

    public static function escapeString(string $string): string { return str_replace("'", "''", explode("\0", $string, 2)[0]); }

    public function prepare(string $query): SQLite3Stmt|false
    {
        $database = $this->__open();
        if ($query === '') return false;
        try {
            $prepared = __Library::blank('SQLite3Stmt');
            [$prepared->__owner, $prepared->__database, $prepared->__statement] = [$this, $database, $database->prepare($query)];
            return $prepared;
        } catch (__SqlError $error) {
            return $this->__reporter->failed('Unable to prepare statement: ', $error);
        }
    }

    public function exec(string $query): bool { return $this->__attempt('', fn (__Sqlite $database) => $database->execute($query) ?? true); }

    public function query(string $query): SQLite3Result|false
    {
        if (__Database::isResultDiscarded()) return self::exec($query) && false;
        $statement = self::prepare($query);
        return $statement && $statement->__statement ? $statement->execute() : false;
    }

    public function querySingle(string $query, bool $entireRow = false): mixed
    {
        if (__Database::isResultDiscarded()) return self::exec($query) && false;
        if (!$statement = (self::prepare($query) ?: null)?->__statement) return false;
        $row = $this->__attempt('Unable to execute statement: ', fn () => $statement->step());
        return $row ? ($entireRow ? array_combine($statement->names(), $row) : $row[0]) : $row ?? ($entireRow ? [] : null);
    }

    public function createFunction(string $name, callable $callback, int $argCount = -1, int $flags = 0): bool
    {
        return $name !== '' && $this->__open()->define('function', $name, $argCount, $flags, $callback);
    }

    public function createAggregate(string $name, callable $stepCallback, callable $finalCallback, int $argCount = -1): bool
    {
        return $name !== '' && $this->__open()->define('aggregate', $name, $argCount, 0, $stepCallback, $finalCallback);
    }

    public function createCollation(string $name, callable $callback): bool
    {
        return $name !== '' && $this->__open()->define('collation', $name, 0, 0, $callback);
    }

    public function openBlob(string $table, string $column, int $rowid, string $database = 'main', int $flags = SQLITE3_OPEN_READONLY)
    {
        $place = [__Database::withoutNulls('database', $database), $table, $column, $rowid];
        $writes = ($flags & SQLITE3_OPEN_READWRITE) !== 0;
        return $this->__attempt('Unable to open blob: ', fn (__Sqlite $database) => $database->openBlob($place, $writes, 'SQLite3'));
    }

    public function enableExceptions(bool $enable = false): bool
    {
        $before = ($this->__reporter ??= new __SqliteReporter)->throws;
        if (!$enable) __Database::warn('Use of warnings for SQLite3 is deprecated', E_DEPRECATED);
        $this->__reporter->throws = $enable;
        return $before;
    }

    public function enableExtendedResultCodes(bool $enable = true): bool
    {
        $this->__lastError();
        $this->__hasExtendedCodes = $enable;
        return $this->__database !== null;
    }

    public function setAuthorizer(?callable $callback): bool
    {
        return $this->__attempt('', fn (__Sqlite $database) => $database->authorize($callback) ?? true);
    }

    private function __open(): __Sqlite { return $this->__database ?? throw __SqliteReporter::unusable('SQLite3'); }
    private function __lastError(): array { return $this->__reporter && !$this->__database ? [0, ''] : $this->__open()->lastError(); }

    private function __attempt(string $start, Closure $work): mixed
    {
        try {
            return $work($this->__open());
        } catch (__SqlError $error) {
            return $this->__reporter->failed($start, $error);
        }
    }
}

class SQLite3Stmt
{
    const int EXPLAIN_MODE_PREPARED = 0, EXPLAIN_MODE_EXPLAIN = 1, EXPLAIN_MODE_EXPLAIN_QUERY_PLAN = 2;

    public $__owner;
    /** Null once it is closed. */
    public $__database;
    public $__statement;
    /** A variable and a type, by place. */
    private $__bound = [];

    private function __construct(SQLite3 $sqlite3, string $query) {}

    public function bindParam(string|int $param, mixed &$var, int $type = SQLITE3_TEXT): bool
    {
        return $this->__bind($param, $var, func_num_args() > 2 ? $type : null);
    }

    public function bindValue(string|int $param, mixed $value, int $type = SQLITE3_TEXT): bool
    {
        return $this->__bind($param, $value, func_num_args() > 2 ? $type : null);
    }

    public function clear(): bool
    {
        $this->__open()->clear();
        $this->__bound = [];
        return true;
    }

    public function close(): true
    {
        $this->__open(true);
        $this->__statement = $this->__database = null;
        return true;
    }

    public function execute(): SQLite3Result|false
    {
        self::reset();
        if (!$this->__send()) return false;
        try {
            // As in PHP, this only tries the statement, and fetching starts it again.
            $this->__open()->step();
            $this->__statement?->reset();
        } catch (__SqlError $error) {
            return $this->__owner->__reporter->failed('Unable to execute statement: ', $error);
        }
        $result = __Library::blank('SQLite3Result');
        $result->__source = $this;
        return $result;
    }

    public function getSQL(bool $expand = false): string|false
    {
        return $this->__send() ? $this->__open()->sql($expand) ?? false : false;
    }

    public function paramCount(): int { return $this->__open()->parameterCount(); }
    public function readOnly(): bool { return $this->__open()->isReadOnly(); }

    public function reset(): bool
    {
        $this->__open()->reset();
        return true;
    }

    public function busy(): bool { return $this->__open()->isBusy(); }
    public function explain(): int { return $this->__open()->explainMode(); }

    public function setExplain(int $mode): bool
    {
        if ($mode < 0 || $mode > 2) throw __Database::invalid('mode', 'must be one of the SQLite3Stmt::EXPLAIN_MODE_* constants');
        return $this->__open()->explain($mode);
    }

    private function __open(bool $mayBeEmpty = false): ?__SqliteStatement
    {
        if (!$this->__database || $this->__database !== $this->__owner->__database) throw __SqliteReporter::unusable('SQLite3');
        return $mayBeEmpty ? null : $this->__statement ?? throw __SqliteReporter::unusable('SQLite3Stmt');
    }

    private function __bind(string|int $place, mixed &$value, ?int $type): bool
    {
        $statement = $this->__open();
        if (is_string($place)) $place = $statement->placeOf(strspn($place, ':@') ? $place : ":$place");
        if ($place < 1) return false;
        $this->__bound[$place] = [&$value, $type ?? match (true) {
            is_int($value), is_bool($value) => SQLITE3_INTEGER,
            is_float($value) => SQLITE3_FLOAT,
            default => $value === null ? SQLITE3_NULL : SQLITE3_TEXT,
        }];
        return true;
    }

    private function __send(): bool
    {
        [$statement, $reporter, $isSent] = [$this->__open(), $this->__owner->__reporter, true];
        foreach ($this->__bound as $place => [$value, $type]) {
            $value = match ($value === null ? SQLITE3_NULL : $type) {
                SQLITE3_NULL => null,
                SQLITE3_INTEGER => (int) $value,
                SQLITE3_FLOAT => (float) $value,
                SQLITE3_TEXT => (string) $value,
                SQLITE3_BLOB => ($bytes = __Database::contents($value)) !== false ? $bytes : $reporter->report("Unable to read stream for parameter $place"),
                default => $reporter->report("Unknown parameter type: $type for parameter $place"),
            };
            try {
                if ($value === false) $isSent = false;
                elseif ($place <= $statement->parameterCount()) $statement->bind($place - 1, $value, $type === SQLITE3_BLOB);
            } catch (__SqlError $error) {
                $isSent = $reporter->report("Unable to bind parameter number $place", $error->getCode() & 0xff);
            }
        }
        return $isSent;
    }
}

class SQLite3Result
{
    public $__source;
    private $__names;

    private function __construct() {}

    public function numColumns(): int { return count($this->__open()->names()); }
    public function columnName(int $column): string|false { return $this->__open()->names()[$column] ?? false; }

    public function columnType(int $column): int|false
    {
        return $this->__open()->isBusy() ? $this->__open()->column($column)[2] : false;
    }

    public function fetchArray(int $mode = SQLITE3_BOTH): array|false { return $this->__fetch($mode) ?? false; }

    public function fetchAll(int $mode = SQLITE3_BOTH): array|false
    {
        for ($rows = []; is_array($row = $this->__fetch($mode));) $rows[] = $row;
        return $row ?? $rows;
    }

    public function reset(): bool
    {
        $this->__open()->reset();
        $this->__names = null;
        return true;
    }

    public function finalize(): true
    {
        self::reset();
        $this->__source = null;
        return true;
    }

    private function __open(): __SqliteStatement
    {
        $source = $this->__source;
        return $source?->__statement && $source->__database === $source->__owner->__database ? $source->__statement
            : throw __SqliteReporter::unusable('SQLite3Result');
    }

    private function __fetch(int $mode): array|false|null
    {
        [$statement, $source] = [$this->__open(), $this->__source];
        try {
            $row = $statement->step();
        } catch (__SqlError $error) {
            return $source->__owner->__reporter->failed('Unable to execute statement: ', $error);
        }
        return !$row ? null : match ($mode & SQLITE3_BOTH) {
            SQLITE3_NUM => $row,
            SQLITE3_ASSOC => array_combine($this->__names ??= $statement->names(), $row),
            SQLITE3_BOTH => __Database::both($this->__names ??= $statement->names(), $row, false),
            default => [],
        };
    }
}
