<?php

class PDOException extends RuntimeException
{
    protected $code = 0;
    public ?array $errorInfo = null;
}

class PDO
{
    const int PARAM_NULL = 0, PARAM_BOOL = 5, PARAM_INT = 1, PARAM_STR = 2, PARAM_LOB = 3, PARAM_STMT = 4,
        PARAM_INPUT_OUTPUT = 2147483648, PARAM_STR_NATL = 1073741824, PARAM_STR_CHAR = 536870912;
    const int PARAM_EVT_ALLOC = 0, PARAM_EVT_FREE = 1, PARAM_EVT_EXEC_PRE = 2, PARAM_EVT_EXEC_POST = 3,
        PARAM_EVT_FETCH_PRE = 4, PARAM_EVT_FETCH_POST = 5, PARAM_EVT_NORMALIZE = 6;
    const int FETCH_DEFAULT = 0, FETCH_LAZY = 1, FETCH_ASSOC = 2, FETCH_NUM = 3, FETCH_BOTH = 4, FETCH_OBJ = 5,
        FETCH_BOUND = 6, FETCH_COLUMN = 7, FETCH_CLASS = 8, FETCH_INTO = 9, FETCH_FUNC = 10, FETCH_GROUP = 32,
        FETCH_UNIQUE = 64, FETCH_KEY_PAIR = 12, FETCH_CLASSTYPE = 128, FETCH_SERIALIZE = 512, FETCH_PROPS_LATE = 256,
        FETCH_NAMED = 11;
    const int ATTR_AUTOCOMMIT = 0, ATTR_PREFETCH = 1, ATTR_TIMEOUT = 2, ATTR_ERRMODE = 3, ATTR_SERVER_VERSION = 4,
        ATTR_CLIENT_VERSION = 5, ATTR_SERVER_INFO = 6, ATTR_CONNECTION_STATUS = 7, ATTR_CASE = 8, ATTR_CURSOR_NAME = 9,
        ATTR_CURSOR = 10, ATTR_ORACLE_NULLS = 11, ATTR_PERSISTENT = 12, ATTR_STATEMENT_CLASS = 13,
        ATTR_FETCH_TABLE_NAMES = 14, ATTR_FETCH_CATALOG_NAMES = 15, ATTR_DRIVER_NAME = 16, ATTR_STRINGIFY_FETCHES = 17,
        ATTR_MAX_COLUMN_LEN = 18, ATTR_EMULATE_PREPARES = 20, ATTR_DEFAULT_FETCH_MODE = 19, ATTR_DEFAULT_STR_PARAM = 21;
    const int ERRMODE_SILENT = 0, ERRMODE_WARNING = 1, ERRMODE_EXCEPTION = 2;
    const int CASE_NATURAL = 0, CASE_LOWER = 2, CASE_UPPER = 1;
    const int NULL_NATURAL = 0, NULL_EMPTY_STRING = 1, NULL_TO_STRING = 2;
    const string ERR_NONE = '00000';
    const int FETCH_ORI_NEXT = 0, FETCH_ORI_PRIOR = 1, FETCH_ORI_FIRST = 2, FETCH_ORI_LAST = 3, FETCH_ORI_ABS = 4,
        FETCH_ORI_REL = 5, CURSOR_FWDONLY = 0, CURSOR_SCROLL = 1;

    #[Deprecated('use Pdo\Mysql::ATTR_USE_BUFFERED_QUERY instead', since: '8.5')]
    const int MYSQL_ATTR_USE_BUFFERED_QUERY = 1000;
    #[Deprecated('use Pdo\Mysql::ATTR_LOCAL_INFILE instead', since: '8.5')]
    const int MYSQL_ATTR_LOCAL_INFILE = 1001;
    #[Deprecated('use Pdo\Mysql::ATTR_INIT_COMMAND instead', since: '8.5')]
    const int MYSQL_ATTR_INIT_COMMAND = 1002;
    #[Deprecated('use Pdo\Mysql::ATTR_COMPRESS instead', since: '8.5')]
    const int MYSQL_ATTR_COMPRESS = 1003;
    #[Deprecated('use Pdo\Mysql::ATTR_DIRECT_QUERY instead', since: '8.5')]
    const int MYSQL_ATTR_DIRECT_QUERY = 20;
    #[Deprecated('use Pdo\Mysql::ATTR_FOUND_ROWS instead', since: '8.5')]
    const int MYSQL_ATTR_FOUND_ROWS = 1004;
    #[Deprecated('use Pdo\Mysql::ATTR_IGNORE_SPACE instead', since: '8.5')]
    const int MYSQL_ATTR_IGNORE_SPACE = 1005;
    #[Deprecated('use Pdo\Mysql::ATTR_SSL_KEY instead', since: '8.5')]
    const int MYSQL_ATTR_SSL_KEY = 1006;
    #[Deprecated('use Pdo\Mysql::ATTR_SSL_CERT instead', since: '8.5')]
    const int MYSQL_ATTR_SSL_CERT = 1007;
    #[Deprecated('use Pdo\Mysql::ATTR_SSL_CA instead', since: '8.5')]
    const int MYSQL_ATTR_SSL_CA = 1008;
    #[Deprecated('use Pdo\Mysql::ATTR_SSL_CAPATH instead', since: '8.5')]
    const int MYSQL_ATTR_SSL_CAPATH = 1009;
    #[Deprecated('use Pdo\Mysql::ATTR_SSL_CIPHER instead', since: '8.5')]
    const int MYSQL_ATTR_SSL_CIPHER = 1010;
    #[Deprecated('use Pdo\Mysql::ATTR_SERVER_PUBLIC_KEY instead', since: '8.5')]
    const int MYSQL_ATTR_SERVER_PUBLIC_KEY = 1011;
    #[Deprecated('use Pdo\Mysql::ATTR_MULTI_STATEMENTS instead', since: '8.5')]
    const int MYSQL_ATTR_MULTI_STATEMENTS = 1012;
    #[Deprecated('use Pdo\Mysql::ATTR_SSL_VERIFY_SERVER_CERT instead', since: '8.5')]
    const int MYSQL_ATTR_SSL_VERIFY_SERVER_CERT = 1013;
    #[Deprecated('use Pdo\Mysql::ATTR_LOCAL_INFILE_DIRECTORY instead', since: '8.5')]
    const int MYSQL_ATTR_LOCAL_INFILE_DIRECTORY = 1014;
    #[Deprecated('use Pdo\Pgsql::ATTR_DISABLE_PREPARES instead', since: '8.5')]
    const int PGSQL_ATTR_DISABLE_PREPARES = 1000;
    #[Deprecated(since: '8.5')]
    const int PGSQL_TRANSACTION_IDLE = 0;
    #[Deprecated(since: '8.5')]
    const int PGSQL_TRANSACTION_ACTIVE = 1;
    #[Deprecated(since: '8.5')]
    const int PGSQL_TRANSACTION_INTRANS = 2;
    #[Deprecated(since: '8.5')]
    const int PGSQL_TRANSACTION_INERROR = 3;
    #[Deprecated(since: '8.5')]
    const int PGSQL_TRANSACTION_UNKNOWN = 4;
    #[Deprecated('use Pdo\Sqlite::DETERMINISTIC instead', since: '8.5')]
    const int SQLITE_DETERMINISTIC = 2048;
    #[Deprecated('use Pdo\Sqlite::ATTR_OPEN_FLAGS instead', since: '8.5')]
    const int SQLITE_ATTR_OPEN_FLAGS = 1000;
    #[Deprecated('use Pdo\Sqlite::OPEN_READONLY instead', since: '8.5')]
    const int SQLITE_OPEN_READONLY = 1;
    #[Deprecated('use Pdo\Sqlite::OPEN_READWRITE instead', since: '8.5')]
    const int SQLITE_OPEN_READWRITE = 2;
    #[Deprecated('use Pdo\Sqlite::OPEN_CREATE instead', since: '8.5')]
    const int SQLITE_OPEN_CREATE = 4;
    #[Deprecated('use Pdo\Sqlite::ATTR_READONLY_STATEMENT instead', since: '8.5')]
    const int SQLITE_ATTR_READONLY_STATEMENT = 1001;
    #[Deprecated('use Pdo\Sqlite::ATTR_EXTENDED_RESULT_CODES instead', since: '8.5')]
    const int SQLITE_ATTR_EXTENDED_RESULT_CODES = 1002;

    public $__driver;

    public function __construct(
        string $dsn,
        ?string $username = null,
        #[SensitiveParameter] ?string $password = null,
        ?array $options = null,
    ) {
        [$name, $source] = __PdoDriver::locate($dsn);
        $own = __PdoDriver::CLASSES[$name][1];
        if (__PdoDriver::isSpecific(static::class) && !$this instanceof $own) {
            throw new PDOException(static::class . "::__construct() cannot be used for connecting to the \"$name\" driver, "
                . "either call $own::__construct() or PDO::__construct() instead");
        }
        $this->__driver = __PdoDriver::open($name, $source, $username, $password, $options ?? []);
    }

    public static function connect(
        string $dsn,
        ?string $username = null,
        #[SensitiveParameter] ?string $password = null,
        ?array $options = null,
    ): static {
        [$name, $source] = __PdoDriver::locate($dsn);
        $own = __PdoDriver::CLASSES[$name][1];
        if (static::class !== self::class && !is_a(static::class, $own, true)) {
            throw new PDOException(static::class . "::connect() cannot be used for connecting to the \"$name\" driver, "
                . "either call $own::connect() or PDO::connect() instead");
        }
        $pdo = __Library::blank(static::class === self::class ? $own : static::class);
        $pdo->__driver = __PdoDriver::open($name, $source, $username, $password, $options ?? []);
        return $pdo;
    }

    public function beginTransaction(): bool
    {
        $driver = __PdoDriver::of($this);
        if ($driver->inTransaction()) throw new PDOException('There is already an active transaction');
        return $driver->attempt('begin') !== false;
    }

    public function commit(): bool { return __PdoDriver::of($this)->finish('COMMIT'); }
    public function errorCode(): ?string { return __PdoDriver::of($this)->error[0] ?: null; }
    public function errorInfo(): array { return __PdoDriver::of($this)->error; }

    public function exec(string $statement): int|false
    {
        if ($statement === '') throw __Database::invalid('statement', 'must not be empty');
        return __PdoDriver::cleared($this)->attempt('exec', $statement);
    }

    public function getAttribute(int $attribute): mixed
    {
        return __PdoDriver::cleared($this)->attempt('getAttribute', $attribute);
    }

    public static function getAvailableDrivers(): array { return array_keys(__PdoDriver::CLASSES); }
    public function inTransaction(): bool { return __PdoDriver::of($this)->inTransaction(); }

    public function lastInsertId(?string $name = null): string|false
    {
        return __PdoDriver::cleared($this)->attempt('lastInsertId', $name);
    }

    public function prepare(string $query, array $options = []): PDOStatement|false
    {
        $driver = __PdoDriver::cleared($this);
        if ($query === '') throw __Database::invalid('query', 'must not be empty');
        $class = array_key_exists(self::ATTR_STATEMENT_CLASS, $options)
            ? __PdoDriver::statementClass($options[self::ATTR_STATEMENT_CLASS], 'PDO::ATTR_STATEMENT_CLASS')
            : $driver->statementClass;
        try {
            return $this->__statement($class, $query, $driver->prepare($query, $options));
        } catch (__SqlError $error) {
            return $driver->fail($error, $driver);
        }
    }

    public function query(string $query, ?int $fetchMode = null, mixed ...$fetchModeArgs): PDOStatement|false
    {
        $driver = __PdoDriver::cleared($this);
        if ($query === '') throw __Database::invalid('query', 'must not be empty');
        try {
            $cursor = $driver->prepare($query, []);
            if ($fetchMode !== null) $cursor->fetching = __PdoFetching::chosen($driver, $fetchMode, $fetchModeArgs, 2);
            $cursor->execute();
            return $this->__statement($driver->statementClass, $query, $cursor);
        } catch (__SqlError $error) {
            return $driver->fail($error, $driver);
        }
    }

    public function quote(string $string, int $type = PDO::PARAM_STR): string|false
    {
        return __PdoDriver::cleared($this)->attempt('quote', $string, $type);
    }

    public function rollBack(): bool { return __PdoDriver::of($this)->finish('ROLLBACK'); }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        return __PdoDriver::cleared($this)->attempt('setAttribute', $attribute, $value);
    }

    private function __statement(array $class, string $query, __PdoCursor $cursor): PDOStatement
    {
        $statement = __Library::blank($class[0]);
        $statement->queryString = $query;
        $statement->__cursor = $cursor;
        $statement->__connection = $this;
        if ($constructor = __Database::constructor($statement)) $constructor(...$class[1] ?? []);
        return $statement;
    }

    /** The methods that start with a driver's name, which its own class has replaced. */
    private function __call($name, $arguments)
    {
        $driver = $this->__driver;
        foreach ($driver ? $driver::OLD_METHODS : [] as $method) {
            if (strcasecmp($old = $driver::NAME . str_replace('Lob', 'LOB', ucfirst($method)), $name) !== 0) continue;
            $own = __PdoDriver::CLASSES[$driver::NAME][1];
            __Library::deprecate("Method PDO::$old() is deprecated since 8.5, use $own::$method() instead");
            $specific = __Library::blank($own);
            $specific->__driver = $driver;
            return $specific->$method(...$arguments);
        }
        throw new Error('Call to undefined method ' . static::class . "::$name()");
    }
}
