<?php

final class __PdoSqlite extends __PdoDriver
{
    const NAME = 'sqlite';
    const OLD_METHODS = ['createFunction', 'createAggregate', 'createCollation'];
    private const OPEN_FLAGS = 1000, EXTENDED_RESULT_CODES = 1002, TRANSACTION_MODE = 1005;
    private const OPEN_URI = 0x40;
    /** The SQLSTATE of each of SQLite's codes that has one of its own. */
    private const STATES = [12 => '42S02', 9 => '01002', 22 => 'HYC00', 18 => '22001', 19 => '23000'];

    public __Sqlite $database;
    private bool $hasExtendedCodes = false;
    private int $transactionMode = 0;

    public function __construct(string $source, ?string $user, ?string $password, array $options)
    {
        $path = @__Sqlite::locate($source) ?? throw new PDOException("open_basedir prohibits opening $source");
        $flags = (int) ($options[self::OPEN_FLAGS] ?? SQLITE3_OPEN_READWRITE | SQLITE3_OPEN_CREATE);
        $this->database = new __Sqlite(self::misjudged(...));
        $this->database->open($path, ini_get('open_basedir') ? $flags & ~self::OPEN_URI : $flags | self::OPEN_URI, false);
        $this->database->wait(60_000);
    }

    private static function misjudged(string $kind, mixed $result): never
    {
        $start = __Database::caller() . "(): Return value of the $kind callback must be";
        throw is_int($result) ? new ValueError("$start one of Pdo\\Sqlite::OK, Pdo\\Sqlite::DENY, or Pdo\\Sqlite::IGNORE")
            : new TypeError("$start of type int, " . substr(__PdoDriver::given($result), 0, -strlen('given')) . 'returned');
    }

    public function fail(__SqlError $error, __PdoDriver|__PdoCursor $place): false
    {
        if ($code = $error->getCode()) {
            $state = self::STATES[$code & 0xff] ?? 'HY000';
            $error = new __SqlError($state, $this->hasExtendedCodes ? $code : $code & 0xff, $error->getMessage());
        }
        return parent::fail($error, $place);
    }

    public function exec(string $sql): int
    {
        $this->database->execute($sql);
        return $this->database->changes();
    }

    public function begin(): void { $this->exec('BEGIN ' . ['DEFERRED', 'IMMEDIATE', 'EXCLUSIVE'][$this->transactionMode]); }
    public function inTransaction(): bool { return $this->database->isInTransaction(); }
    public function lastInsertId(?string $name): string { return (string) $this->database->lastRow(); }

    public function prepare(string $sql, array $options): __PdoCursor
    {
        if (($options[PDO::ATTR_CURSOR] ?? PDO::CURSOR_FWDONLY) != PDO::CURSOR_FWDONLY) throw new __SqlError('00000');
        // A text with no statement does nothing.
        return new __PdoSqliteCursor($this, $this->database->prepare($sql) ?? $this->database->prepare('PRAGMA nothing_to_do'));
    }

    public function quote(string $text, int $type): string|false
    {
        if (!str_contains($text, "\0")) return "'" . str_replace("'", "''", $text) . "'";
        $message = 'SQLite PDO::quote does not support null bytes';
        if ($this->errorMode === PDO::ERRMODE_EXCEPTION) throw new PDOException($message);
        return $this->errorMode === PDO::ERRMODE_WARNING && __Database::warn($message);
    }

    protected function ownAttribute(int $attribute): ?array
    {
        return match ($attribute) {
            PDO::ATTR_CLIENT_VERSION, PDO::ATTR_SERVER_VERSION => __Sqlite::version(),
            self::TRANSACTION_MODE => [$this->transactionMode],
            default => null,
        };
    }

    protected function setOwnAttribute(int $attribute, mixed $value): bool
    {
        if ($attribute === PDO::ATTR_TIMEOUT) $this->database->wait(min(self::integer($value), 2_000_000) * 1000);
        elseif ($attribute === self::EXTENDED_RESULT_CODES) $this->hasExtendedCodes = self::integer($value) !== 0;
        elseif ($attribute === self::TRANSACTION_MODE && in_array(self::integer($value), [0, 1, 2])) $this->transactionMode = (int) $value;
        else return false;
        return true;
    }
}

final class __PdoSqliteCursor extends __PdoCursor
{
    private const READONLY_STATEMENT = 1001, BUSY_STATEMENT = 1003, EXPLAIN_STATEMENT = 1004;

    /** The first row is found by executing, and waits here. */
    private ?array $first = null;
    private bool $isDone = true;

    public function __construct(__PdoDriver $driver, private __SqliteStatement $statement) { parent::__construct($driver); }

    protected function run(): array
    {
        $this->close();
        foreach ($this->values as $key => $value) {
            if (!$this->types) $this->statement->bind($key, $value, false);
            else $this->statement->bind($key, is_bool($value = $this->value($key)) ? (int) $value : $value, $this->isLarge($key));
        }
        $this->isDone = ($this->first = $this->statement->step()) === null;
        if ($this->isDone) $this->rowCount = $this->driver->database->changes();
        return $this->statement->names();
    }

    protected function next(int $orientation, int $offset): ?array
    {
        if ($this->first !== null) {
            [$row, $this->first] = [$this->first, null];
            return $row;
        }
        if ($this->isDone) return null;
        $this->isDone = true;
        $this->isDone = ($row = $this->statement->step()) === null;
        return $row;
    }

    public function close(): void
    {
        $this->statement->reset();
        $this->first = null;
        $this->isDone = true;
    }

    public function describe(int $index): array
    {
        [$declared, $table, $type] = $this->statement->column($index);
        $facts = match ($type) {
            SQLITE3_NULL => ['native_type' => 'null', 'pdo_type' => PDO::PARAM_NULL],
            SQLITE3_INTEGER => ['native_type' => 'integer', 'pdo_type' => PDO::PARAM_INT],
            default => ['native_type' => $type === SQLITE3_FLOAT ? 'double' : 'string', 'pdo_type' => PDO::PARAM_STR],
        };
        $facts += array_filter(['sqlite:decl_type' => $declared, 'table' => $table], is_string(...));
        return [$facts + ['flags' => $type === SQLITE3_BLOB ? ['blob'] : []], -1, 0];
    }

    public function attribute(int $attribute): ?array
    {
        return match ($attribute) {
            self::READONLY_STATEMENT => [$this->statement->isReadOnly()],
            self::BUSY_STATEMENT => [$this->statement->isBusy()],
            self::EXPLAIN_STATEMENT => [$this->statement->explainMode()],
            PDO::ATTR_EMULATE_PREPARES => [false],
            default => null,
        };
    }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        if ($attribute !== self::EXPLAIN_STATEMENT) return false;
        if (!is_int($value)) throw new TypeError('explain mode must be of type int, ' . __PdoDriver::given($value));
        if ($value < 0 || $value > 2) throw new ValueError('explain mode must be one of the Pdo\Sqlite::EXPLAIN_MODE_* constants');
        return $this->statement->explain($value);
    }

    protected function positionOf(string $name): int { return $this->isExecuted ? $this->statement->placeOf($name) - 1 : -1; }
}
