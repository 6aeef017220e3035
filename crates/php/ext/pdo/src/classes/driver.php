<?php

/** A connection, with the attributes and the last error that PDO keeps for it. */
abstract class __PdoDriver
{
    /** Each driver's own class, and the one that programs see. */
    const CLASSES = [
        'mysql' => ['__PdoMysql', 'Pdo\Mysql'],
        'pgsql' => ['__PdoPgsql', 'Pdo\Pgsql'],
        'sqlite' => ['__PdoSqlite', 'Pdo\Sqlite'],
    ];
    const NO_ERROR = ['00000', null, null];
    const OLD_METHODS = [];

    public array $error = ['', null, null];
    public int $errorMode = PDO::ERRMODE_EXCEPTION;
    public int $case = PDO::CASE_NATURAL;
    public int $nulls = PDO::NULL_NATURAL;
    public bool $stringifies = false;
    public bool $isPersistent = false;
    public __PdoFetching $fetching;
    public array $statementClass = ['PDOStatement'];

    abstract public function __construct(string $source, ?string $user, ?string $password, array $options);
    abstract public function exec(string $sql): int;
    abstract public function prepare(string $sql, array $options): __PdoCursor;
    abstract public function quote(string $text, int $type): string|false;
    abstract public function inTransaction(): bool;
    abstract public function lastInsertId(?string $name): string;
    /** Null for an attribute that it does not have; otherwise a list of its value. */
    abstract protected function ownAttribute(int $attribute): ?array;
    abstract protected function setOwnAttribute(int $attribute, mixed $value): bool;

    public function begin(): void { $this->exec('BEGIN'); }

    /** The driver's name, and the rest of the data source name. */
    public static function locate(string $dsn): array
    {
        if (!str_contains($dsn, ':')) {
            $dsn = get_cfg_var("pdo.dsn.$dsn") ?: throw self::refused('must be a valid data source name');
            if (!str_contains($dsn, ':')) throw new PDOException('invalid data source name (via INI)');
        }
        if (str_starts_with($dsn, 'uri:')) {
            __Library::deprecate('Looking up the DSN from a URI is deprecated due to possible security concerns with '
                . 'DSNs coming from remote URIs');
            $dsn = explode("\n", (string) @file_get_contents(substr($dsn, 4), length: 511))[0];
            if (!str_contains($dsn, ':')) throw self::refused('must be a valid data source URI');
        }
        $parts = explode(':', explode("\0", $dsn)[0], 2);
        return isset(self::CLASSES[$parts[0]], $parts[1]) ? $parts : throw new PDOException('could not find driver');
    }

    private static function refused(string $complaint): PDOException
    {
        return new PDOException(__Database::argument('dsn') . " $complaint");
    }

    public static function isSpecific(string $class): bool
    {
        return $class !== 'PDO' && array_any(self::CLASSES, fn (array $names) => is_a($class, $names[1], true));
    }

    public static function open(string $name, string $source, ?string $user, ?string $password, array $options): self
    {
        try {
            $driver = new (self::CLASSES[$name][0])($source, $user, $password, $options);
        } catch (__SqlError $error) {
            [$state, $code, $message] = $info = [$error->state, $error->getCode(), $error->getMessage()];
            throw self::exception("SQLSTATE[$state] [$code] $message", $code, $info);
        }
        $driver->fetching = new __PdoFetching(PDO::FETCH_BOTH);
        $driver->isPersistent = !empty($options[PDO::ATTR_PERSISTENT]);
        foreach ($options as $attribute => $value) {
            if (is_int($attribute)) $driver->attempt('setAttribute', $attribute, $value);
        }
        return $driver;
    }

    public static function of(PDO $pdo): self
    {
        return $pdo->__driver ?? throw new Error($pdo::class . ' object is uninitialized');
    }

    public static function cleared(PDO $pdo): self
    {
        $driver = self::of($pdo);
        $driver->error = self::NO_ERROR;
        return $driver;
    }

    public static function exception(string $message, int|string $code, array $info): PDOException
    {
        $exception = new PDOException($message);
        __Library::restore($exception, ['code' => $code, 'errorInfo' => $info]);
        return $exception;
    }

    /** Calls one of its methods, and reports a failure as the error mode says. */
    public function attempt(string $method, mixed ...$arguments): mixed
    {
        try {
            return $this->$method(...$arguments);
        } catch (__SqlError $error) {
            return $this->fail($error, $this);
        }
    }

    /** An error with no code is PDO's own rather than the database's. If it has words, it is never silent. */
    public function fail(__SqlError $error, self|__PdoCursor $place): false
    {
        [$state, $code, $detail] = [$error->state, $error->getCode(), $error->getMessage()];
        $place->error = $code === 0 ? [$state, null, null] : [$state, $code, $detail];
        $isOwn = $code === 0 && $detail !== '';
        if ($this->errorMode === PDO::ERRMODE_SILENT && !$isOwn) return false;
        $message = "SQLSTATE[$state]: " . self::meaning($state) . ($isOwn ? ": $detail" : ($code ? ": $code $detail" : ''));
        if ($this->errorMode !== PDO::ERRMODE_EXCEPTION) return __Database::warn($message);
        throw self::exception($message, $state, $code !== 0 ? $place->error : ($isOwn ? [$state, 0] : [$state]));
    }

    public function finish(string $verb): bool
    {
        if (!$this->inTransaction()) throw new PDOException('There is no active transaction');
        return $this->attempt('exec', $verb) !== false;
    }

    public function getAttribute(int $attribute): mixed
    {
        return match ($attribute) {
            PDO::ATTR_PERSISTENT => $this->isPersistent,
            PDO::ATTR_CASE => $this->case,
            PDO::ATTR_ERRMODE => $this->errorMode,
            PDO::ATTR_ORACLE_NULLS => $this->nulls,
            PDO::ATTR_DRIVER_NAME => static::NAME,
            PDO::ATTR_STATEMENT_CLASS => $this->statementClass,
            PDO::ATTR_DEFAULT_FETCH_MODE => $this->fetching->mode,
            PDO::ATTR_STRINGIFY_FETCHES => $this->stringifies,
            default => ($this->ownAttribute($attribute)
                ?? throw new __SqlError('IM001', 0, 'driver does not support that attribute'))[0],
        };
    }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        switch ($attribute) {
            case PDO::ATTR_ERRMODE:
                $this->errorMode = self::choice($value, 'Error mode must be one of the PDO::ERRMODE_* constants');
                return true;
            case PDO::ATTR_CASE:
                $this->case = self::choice($value, 'Case folding mode must be one of the PDO::CASE_* constants');
                return true;
            case PDO::ATTR_ORACLE_NULLS:
                $this->nulls = self::integer($value);
                return true;
            case PDO::ATTR_STRINGIFY_FETCHES:
                $this->stringifies = self::truth($value);
                return true;
            case PDO::ATTR_DEFAULT_FETCH_MODE:
                if (is_array($value) && in_array($value[0] ?? 0, [PDO::FETCH_INTO, PDO::FETCH_CLASS], true)) {
                    throw self::wrong('PDO::FETCH_INTO and PDO::FETCH_CLASS cannot be set as the default fetch mode');
                }
                $mode = is_array($value) ? (int) $value : self::integer($value);
                $this->fetching = new __PdoFetching($mode ?: throw self::wrong('Fetch mode must be a bitmask of PDO::FETCH_* constants'));
                return true;
            case PDO::ATTR_STATEMENT_CLASS:
                if ($this->isPersistent) {
                    throw new __SqlError('HY000', 0, 'PDO::ATTR_STATEMENT_CLASS cannot be used with persistent PDO instances');
                }
                $this->statementClass = self::statementClass($value, self::subject() . 'PDO::ATTR_STATEMENT_CLASS');
                return true;
        }
        return $this->setOwnAttribute($attribute, $value);
    }

    private static function subject(): string
    {
        return __Database::argument(__Database::caller() === 'PDO::setAttribute' ? 'value' : 'options') . ' ';
    }

    private static function wrong(string $complaint): ValueError { return new ValueError(self::subject() . $complaint); }

    private static function choice(mixed $value, string $complaint): int
    {
        return in_array($number = self::integer($value), [0, 1, 2]) ? $number : throw self::wrong($complaint);
    }

    public static function integer(mixed $value): int
    {
        return is_int($value) || is_bool($value) || is_string($value) && is_numeric($value) && is_int(+$value) ? (int) $value
            : throw new TypeError('Attribute value must be of type int for selected attribute, ' . self::given($value));
    }

    public static function truth(mixed $value): bool
    {
        return is_int($value) || is_bool($value) ? (bool) $value
            : throw new TypeError('Attribute value must be of type bool for selected attribute, ' . self::given($value));
    }

    public static function given(mixed $value): string
    {
        return (is_bool($value) ? var_export($value, true) : get_debug_type($value)) . ' given';
    }

    /** A class's name, and the arguments of its constructor if there are any. */
    public static function statementClass(mixed $value, string $subject): array
    {
        if (!is_array($value)) throw new TypeError("$subject value must be of type array, " . self::given($value));
        if (!array_key_exists(0, $value)) {
            throw new ValueError("$subject value must be an array with the format array(classname, constructor_args)");
        }
        if (!is_string($value[0]) || !class_exists($value[0])) throw new TypeError("$subject class must be a valid class");
        if (!is_a($value[0], 'PDOStatement', true)) throw new TypeError("$subject class must be derived from PDOStatement");
        $class = new ReflectionClass($value[0]);
        if ($class->getConstructor()?->isPublic()) {
            $start = substr($subject, 0, -strlen('PDO::ATTR_STATEMENT_CLASS'));
            throw new TypeError($start . 'User-supplied statement class cannot have a public constructor');
        }
        if (!array_key_exists(1, $value)) return [$class->name];
        if (!is_array($value[1])) throw new TypeError("$subject constructor_args must be of type ?array, " . self::given($value[1]));
        return [$class->name, $value[1]];
    }
}
