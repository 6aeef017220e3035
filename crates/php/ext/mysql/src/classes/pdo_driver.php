<?php

use Pdo\Mysql;

final class __PdoMysql extends __PdoDriver
{
    const NAME = 'mysql';
    private const IN_TRANSACTION = 1, OUT_OF_SYNC = 2014, CANNOT_BE_PREPARED = 1295;
    private const PATHS = [Mysql::ATTR_SSL_KEY => 'key', Mysql::ATTR_SSL_CERT => 'certificate', Mysql::ATTR_SSL_CA => 'ca',
        Mysql::ATTR_SSL_CAPATH => 'caPath', Mysql::ATTR_SSL_CIPHER => 'cipher'];

    public __Mysql $link;
    public bool $buffers = true;
    public bool $namesTables = false;
    private bool $emulates = true;
    private bool $commits = true;
    private bool $isNational = false;

    public function __construct(string $source, ?string $user, ?string $password, array $options)
    {
        preg_match_all('/\s*([^=;]*)=((?:[^;]|;;)*+)/', $source, $pairs);
        $named = array_combine($pairs[1], str_replace(';;', ';', $pairs[2]));
        $login = ['user' => $user ?? $named['user'] ?? '', 'password' => $password ?? $named['password'] ?? '', 'database' => $named['dbname'] ?? '',
            'charset' => $named['charset'] ?? null, 'timeout' => (int) ($options[PDO::ATTR_TIMEOUT] ?? 30)];
        $login['flags'] = (empty($options[Mysql::ATTR_FOUND_ROWS]) ? 0 : MYSQLI_CLIENT_FOUND_ROWS)
            | (empty($options[Mysql::ATTR_IGNORE_SPACE]) ? 0 : MYSQLI_CLIENT_IGNORE_SPACE)
            | ($options[Mysql::ATTR_MULTI_STATEMENTS] ?? true ? __Mysql::MULTI_STATEMENTS : 0);
        foreach (array_intersect_key($options, self::PATHS) as $attribute => $path) $login[self::PATHS[$attribute]] = (string) $path;
        if (isset($options[Mysql::ATTR_SSL_VERIFY_SERVER_CERT])) $login['checksChain'] = (bool) $options[Mysql::ATTR_SSL_VERIFY_SERVER_CERT];
        if (array_key_exists(Mysql::ATTR_INIT_COMMAND, $options)) $login['commands'] = [(string) $options[Mysql::ATTR_INIT_COMMAND]];
        if (!empty($options[Mysql::ATTR_SERVER_PUBLIC_KEY])) $login['serverKey'] = (string) @file_get_contents($options[Mysql::ATTR_SERVER_PUBLIC_KEY]);
        if (isset($login['charset']) && !__Mysql::collationOf(strtolower($login['charset']))) throw new __SqlError('HY000', 2019, 'Unknown character set');
        $link = $this->link = new __Mysql;
        $link->sendsFiles = !empty($options[Mysql::ATTR_LOCAL_INFILE]);
        $link->fileDirectory = (string) ($options[Mysql::ATTR_LOCAL_INFILE_DIRECTORY] ?? '') ?: null;
        try {
            $socket = $named['unix_socket'] ?? (string) ini_get('pdo_mysql.default_socket');
            $link->connect($named['host'] ?? '', (int) ($named['port'] ?? 0), $socket, $login);
        } catch (__SqlError $error) {
            if (!isset($link->id)) $error->state = 'HY000';
            throw $error;
        }
    }

    public function fail(__SqlError $error, __PdoDriver|__PdoCursor $place): false
    {
        if ($error->getCode() === self::OUT_OF_SYNC) {
            $error = new __SqlError('HY000', self::OUT_OF_SYNC, 'Cannot execute queries while ' . ($this->link->openResult() === null
                ? 'there are pending result sets. Consider unsetting the previous PDOStatement or calling PDOStatement::closeCursor() to release the pending result set(s)'
                : 'other unbuffered queries are active.  Consider using PDOStatement::fetchAll().  Alternatively, if your code is only ever going '
                    . 'to run against mysql, you may enable query buffering by setting the Pdo\Mysql::ATTR_USE_BUFFERED_QUERY attribute.'));
        }
        return parent::fail($error, $place);
    }

    public function exec(string $sql): int { return max(0, (int) $this->link->run($sql)); }
    public function begin(): void { $this->link->run('START TRANSACTION'); }
    public function inTransaction(): bool { return ($this->link->status()[2] & self::IN_TRANSACTION) !== 0; }
    public function lastInsertId(?string $name): string { return (string) $this->link->status()[1]; }

    public function prepare(string $sql, array $options): __PdoCursor
    {
        $template = new __PdoTemplate(__PdoTemplate::split($sql, self::NAME, ...$this->link->syntax()));
        try {
            return new __PdoMysqlCursor($this, $template, $this->emulates ? null : $this->link->compile($template->marked()));
        } catch (__SqlError $error) {
            return $error->getCode() === self::CANNOT_BE_PREPARED ? new __PdoMysqlCursor($this, $template, null) : throw $error;
        }
    }

    public function quote(string $text, int $type): string
    {
        $isNational = $type & PDO::PARAM_STR_NATL || $this->isNational && !($type & PDO::PARAM_STR_CHAR);
        $start = ($type & ~__PdoCursor::FLAGS) === PDO::PARAM_LOB ? '_binary' : ($isNational ? 'N' : '');
        return "$start'" . $this->link->escape($text) . "'";
    }

    protected function ownAttribute(int $attribute): ?array
    {
        return match ($attribute) {
            PDO::ATTR_CLIENT_VERSION => [__Mysql::CLIENT],
            PDO::ATTR_SERVER_VERSION => [$this->link->version],
            PDO::ATTR_CONNECTION_STATUS => [$this->link->hostInfo],
            PDO::ATTR_SERVER_INFO => [$this->link->ask(__Mysql::STATISTICS)],
            PDO::ATTR_AUTOCOMMIT => [$this->commits],
            PDO::ATTR_DEFAULT_STR_PARAM => [$this->isNational ? PDO::PARAM_STR_NATL : PDO::PARAM_STR_CHAR],
            PDO::ATTR_EMULATE_PREPARES => [$this->emulates],
            PDO::ATTR_FETCH_TABLE_NAMES => [$this->namesTables],
            Mysql::ATTR_USE_BUFFERED_QUERY => [$this->buffers],
            Mysql::ATTR_LOCAL_INFILE => [$this->link->sendsFiles],
            Mysql::ATTR_LOCAL_INFILE_DIRECTORY => [$this->link->fileDirectory],
            default => null,
        };
    }

    protected function setOwnAttribute(int $attribute, mixed $value): bool
    {
        if ($attribute === PDO::ATTR_AUTOCOMMIT && self::truth($value) !== $this->commits) $this->link->run('SET AUTOCOMMIT=' . (int) (bool) $value);
        return null !== match ($attribute) {
            PDO::ATTR_AUTOCOMMIT => $this->commits = (bool) $value,
            PDO::ATTR_DEFAULT_STR_PARAM => $this->isNational = self::integer($value) === PDO::PARAM_STR_NATL,
            PDO::ATTR_EMULATE_PREPARES => $this->emulates = self::truth($value),
            PDO::ATTR_FETCH_TABLE_NAMES => $this->namesTables = self::truth($value),
            Mysql::ATTR_USE_BUFFERED_QUERY => $this->buffers = self::truth($value),
            default => null,
        };
    }
}

final class __PdoMysqlCursor extends __PdoCursor
{
    private const TYPES = ['DECIMAL', 'TINY', 'SHORT', 'LONG', 'FLOAT', 'DOUBLE', 'NULL', 'TIMESTAMP', 'LONGLONG', 'INT24', 'DATE', 'TIME',
        'DATETIME', 'YEAR', 'NEWDATE', 16 => 'BIT', 242 => 'VECTOR', 245 => 'JSON', 'NEWDECIMAL', 'ENUM', 'SET', 'TINY_BLOB', 'MEDIUM_BLOB',
        'LONG_BLOB', 'BLOB', 'VAR_STRING', 'STRING', 'GEOMETRY'];
    private const INTEGERS = ['BIT', 'YEAR', 'TINY', 'SHORT', 'INT24', 'LONG', 'LONGLONG'];
    private const FLAG_NAMES = [1 => 'not_null', 2 => 'primary_key', 8 => 'multiple_key', 4 => 'unique_key', 16 => 'blob'];

    private ?__MysqlRows $rows = null;
    /** While it is held, the results that are still to come are this statement's. */
    private $claim = null;

    /** It is emulated unless the server has prepared it. */
    public function __construct(__PdoDriver $driver, protected ?__PdoTemplate $template, private ?array $prepared)
    {
        parent::__construct($driver);
    }

    public function literal(int|string $key): string
    {
        $value = $this->value($key);
        return is_string($value) ? $this->driver->quote($value, $this->types[$key] ?? PDO::PARAM_STR) : ($value === null ? 'NULL' : (string) (int) $value);
    }

    protected function run(): array
    {
        [$link, $this->rows, $this->claim] = [$this->driver->link, null, null];
        if ($this->prepared) {
            $keys = $this->template->keysOf($this->values);
            if (count($keys) !== $this->prepared[1] || count($keys) !== count($this->values)) throw new __SqlError('HY093');
            $link->launch($this->prepared[0], array_map($this->parameter(...), $keys));
        } else {
            $link->send(__Mysql::QUERY, $this->sent = $this->template->filled($this));
        }
        $this->claim = $link->claim(true);
        return $this->take($link);
    }

    private function parameter(int|string $key): mixed
    {
        return is_bool($value = $this->given($key)) ? (int) $value : $value;
    }

    private function take(__Mysql $link): array
    {
        $this->rowCount = 0;
        if ($columns = $link->result()) {
            $form = $this->prepared ? __MysqlRows::BINARY : ($this->driver->stringifies ? __MysqlRows::STRINGS : __MysqlRows::NUMBERS);
            $this->rows = new __MysqlRows($link, $columns, $form);
            if ($this->driver->buffers) $this->rows->store();
        }
        $this->rowCount = max(0, (int) $link->affected);
        if (!$this->rows?->isPending() && !$link->hasMore()) $this->claim = null;
        if (!$columns || !$this->driver->namesTables) return $columns[0] ?? [];
        return array_map(fn (string $definition) => ($field = __Mysql::describe($definition))['table'] . ".$field[name]", $columns[2]);
    }

    protected function next(int $orientation, int $offset): ?array { return $this->rows?->next(); }

    protected function nextResult(): ?array
    {
        $this->rows = null;
        return $this->claim && $this->driver->link->hasMore() ? $this->take($this->driver->link) : null;
    }

    public function close(): void
    {
        while ($this->nextResult() !== null);
        $this->claim = null;
    }

    public function describe(int $index): array
    {
        $field = __Mysql::describe($this->rows->definitions[$index] ?? throw new __SqlError('HY000'));
        $type = self::TYPES[$field['type']] ?? null;
        $facts = ($type ? ['native_type' => $type] : []) + [
            'pdo_type' => in_array($type, self::INTEGERS, true) ? PDO::PARAM_INT : PDO::PARAM_STR,
            'flags' => array_values(array_filter(self::FLAG_NAMES, fn (int $flag) => $field['flags'] & $flag, ARRAY_FILTER_USE_KEY)),
            'table' => $field['table'],
        ];
        return [$facts, $field['length'], $field['decimals']];
    }

    public function attribute(int $attribute): ?array { return $attribute === PDO::ATTR_EMULATE_PREPARES ? [!$this->prepared] : null; }
}
