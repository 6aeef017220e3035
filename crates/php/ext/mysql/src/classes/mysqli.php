<?php

class mysqli
{
    public string|int $affected_rows { get => $this->__readable()->affected; }
    public string $client_info { get => __Mysql::CLIENT; }
    public int $client_version { get => PHP_VERSION_ID; }
    public int $connect_errno { get => __Mysqli::connectCode(); }
    public ?string $connect_error { get => __Mysqli::connectMessage(); }
    public int $errno { get => $this->__initialised()->__error[0]; }
    public string $error { get => $this->__initialised()->__error[2]; }
    public array $error_list { get => $this->__readable() ? __Mysqli::listed($this->__error) : []; }
    public int $field_count { get => $this->__readable() ? $this->__fieldCount : 0; }
    public string $host_info { get => $this->__readable()->hostInfo; }
    public ?string $info { get => $this->__readable()->status()[4] ?: null; }
    public string|int $insert_id { get => $this->__readable()->status()[1]; }
    public string $server_info { get => $this->__readable()->version; }
    public int $server_version { get => (int) vsprintf('%d%02d%02d', sscanf($this->__readable()->version, '%d.%d.%d')); }
    public string $sqlstate { get => $this->__readable() ? $this->__error[1] : ''; }
    public int $protocol_version { get => $this->__readable() ? 10 : 0; }
    public int $thread_id { get => $this->__readable()->id; }
    public int $warning_count { get => $this->__readable()->status()[3]; }

    /** Null until it is connected. */
    public $__link;
    public $__error = __Mysqli::NO_ERROR;
    public $__fieldCount = 0;
    /** Null before it is initialised, and once it is closed. */
    private $__options;
    /** The columns of a result that is yet to be stored or used. */
    private $__columns;
    private $__allowsMany = false;

    public function __construct(
        ?string $hostname = null,
        ?string $username = null,
        #[SensitiveParameter] ?string $password = null,
        ?string $database = null,
        ?int $port = null,
        ?string $socket = null,
    ) {
        $this->__options ??= [];
        if (func_num_args() > 0) self::real_connect($hostname, $username, $password, $database, $port, $socket);
    }

    public function autocommit(bool $enable): bool { return $this->__run('SET AUTOCOMMIT=' . (int) $enable); }

    public function begin_transaction(int $flags = 0, ?string $name = null): bool
    {
        if ($flags < 0) throw __Database::invalid('flags', 'must be one of the MYSQLI_TRANS_* constants');
        if ($name === '') throw __Database::invalid('name', 'must not be empty');
        $traits = array_filter([
            $flags & MYSQLI_TRANS_START_WITH_CONSISTENT_SNAPSHOT ? 'WITH CONSISTENT SNAPSHOT' : '',
            $flags & MYSQLI_TRANS_START_READ_WRITE ? 'READ WRITE' : ($flags & MYSQLI_TRANS_START_READ_ONLY ? 'READ ONLY' : ''),
        ]);
        return $this->__run('START TRANSACTION' . self::__label($name) . ' ' . implode(', ', $traits));
    }

    public function change_user(string $username, #[SensitiveParameter] string $password, ?string $database): bool
    {
        $login = ['user' => $username, 'password' => $password, 'database' => $database] + ($this->__options ?? []);
        return $this->__attempt(fn (__Mysql $link) => $link->relogin($login + ['collation' => $link->collation]));
    }

    public function character_set_name(): string { return $this->__open()->charset(); }

    public function close(): true
    {
        $this->__initialised()->__link?->close();
        $this->__link = $this->__options = $this->__columns = null;
        return true;
    }

    public function commit(int $flags = 0, ?string $name = null): bool { return $this->__end('COMMIT', $flags, $name); }

    public function connect(
        ?string $hostname = null,
        ?string $username = null,
        #[SensitiveParameter] ?string $password = null,
        ?string $database = null,
        ?int $port = null,
        ?string $socket = null,
    ): bool {
        $this->__options ??= [];
        return self::real_connect($hostname, $username, $password, $database, $port, $socket);
    }

    public function dump_debug_info(): bool { return $this->__attempt(fn (__Mysql $link) => $link->command(__Mysql::DEBUG)); }

    public function get_charset(): ?object
    {
        [, $collation, $longest] = __Mysql::collation($number = $this->__open()->collation);
        return (object) ['charset' => $this->__link->charset(), 'collation' => str_replace('utf8mb3', 'utf8', $collation), 'dir' => '',
            'min_length' => 1, 'max_length' => $longest, 'number' => $number, 'state' => 1, 'comment' => ''];
    }

    public function execute_query(string $query, ?array $params = null): mysqli_result|bool
    {
        if (!($statement = self::prepare($query)) || !$statement->execute($params)) return false;
        return $statement->field_count ? $statement->get_result() : true;
    }

    #[Deprecated('use mysqli_get_client_info() instead', since: '8.1')]
    public function get_client_info(): string { return __Mysql::CLIENT; }

    public function get_server_info(): string { return $this->__open()->version; }
    public function get_warnings(): mysqli_warning|false { return $this->__attempt(__Mysqli::warnings(...)); }

    #[Deprecated('replace calls to parent::init() with parent::__construct()', since: '8.1')]
    public function init() { $this->__options ??= []; }

    #[Deprecated('use KILL CONNECTION/QUERY SQL statement instead', since: '8.4')]
    public function kill(int $process_id): bool { return $this->__kill($process_id); }

    public function multi_query(string $query): bool { return $this->__query($query, true); }
    public function more_results(): bool { return $this->__open()->hasMore(); }

    public function next_result(): bool
    {
        return $this->__open()->hasMore() && $this->__attempt(fn (__Mysql $link) => $this->__take($link->result()));
    }

    #[Deprecated('because the reconnect feature has been removed in PHP 8.2 and this method is now redundant', since: '8.4')]
    public function ping(): bool { return $this->__ping(); }

    public static function poll(?array &$read, ?array &$error, array &$reject, int $seconds, int $microseconds = 0): int|false
    {
        return __Mysqli::poll([&$read, &$error, &$reject], $seconds, $microseconds);
    }

    public function prepare(string $query): mysqli_stmt|false
    {
        $statement = self::stmt_init();
        return $statement->prepare($query) ? $statement : false;
    }

    public function query(string $query, int $result_mode = MYSQLI_STORE_RESULT): mysqli_result|bool
    {
        if ($query === '') throw __Database::invalid('query', 'must not be empty');
        if ($result_mode & ~(MYSQLI_ASYNC | MYSQLI_USE_RESULT)) {
            throw __Database::invalid('result_mode', 'must be either MYSQLI_USE_RESULT or MYSQLI_STORE_RESULT with MYSQLI_ASYNC as an optional bitmask');
        }
        if (!$this->__query($query, false, !($result_mode & MYSQLI_ASYNC))) return false;
        $result = $this->__columns ? $this->__result($result_mode) : true;
        if (__Mysqli::$mode & MYSQLI_REPORT_INDEX) __Mysqli::reportIndex($this->__link, $query);
        return $result;
    }

    public function real_connect(
        ?string $hostname = null,
        ?string $username = null,
        #[SensitiveParameter] ?string $password = null,
        ?string $database = null,
        ?int $port = null,
        ?string $socket = null,
        int $flags = 0,
    ): bool {
        $options = $this->__initialised()->__options + [
            'user' => $username ?? ini_get('mysqli.default_user'),
            'password' => $password ?? ini_get('mysqli.default_pw'),
            'database' => $database,
            'flags' => $flags & ~__Mysql::MULTI_STATEMENTS,
        ];
        if ($flags & (MYSQLI_CLIENT_SSL_VERIFY_SERVER_CERT | MYSQLI_CLIENT_SSL_DONT_VERIFY_SERVER_CERT)) {
            $options['checksChain'] = !($flags & MYSQLI_CLIENT_SSL_DONT_VERIFY_SERVER_CERT);
        }
        if (!empty($options['expired'])) $options['flags'] |= MYSQLI_CLIENT_CAN_HANDLE_EXPIRED_PASSWORDS;
        $this->__link?->close();
        [$this->__link, $this->__allowsMany, $link] = [null, false, new __Mysql];
        $link->sendsFiles = $options['sendsFiles'] ?? filter_var(ini_get('mysqli.allow_local_infile'), FILTER_VALIDATE_BOOL);
        $link->fileDirectory = ($options['fileDirectory'] ?? ini_get('mysqli.local_infile_directory')) ?: null;
        $host = preg_replace('/^p:/i', '', $hostname ?: (string) ini_get('mysqli.default_host'));
        try {
            $link->connect($host, $port ?: (int) ini_get('mysqli.default_port'), $socket ?: (string) ini_get('mysqli.default_socket'), $options);
        } catch (__SqlError $error) {
            // What goes wrong before there is a session has no state of its own.
            if (!isset($link->id)) $error->state = 'HY000';
            return __Mysqli::complain(__Mysqli::$connectError = $this->__error = __Mysqli::fields($error));
        }
        __Mysqli::$connectError = $this->__error = __Mysqli::NO_ERROR;
        $this->__link = $link;
        return true;
    }

    public function real_escape_string(string $string): string { return ($this->__link ?? $this->__open())->escape($string); }

    public function reap_async_query(): mysqli_result|bool
    {
        if (!$this->__attempt(fn (__Mysql $link) => $this->__take($link->result()))) return false;
        return $this->__columns ? $this->__result(MYSQLI_STORE_RESULT) : true;
    }

    public function escape_string(string $string): string { return $this->__open()->escape($string); }
    public function real_query(string $query): bool { return $this->__query($query, false); }
    public function release_savepoint(string $name): bool { return $this->__run('RELEASE SAVEPOINT ' . self::__savepoint($name)); }
    public function rollback(int $flags = 0, ?string $name = null): bool { return $this->__end('ROLLBACK', $flags, $name); }
    public function savepoint(string $name): bool { return $this->__run('SAVEPOINT ' . self::__savepoint($name)); }

    public function select_db(string $database): bool
    {
        return $this->__attempt(fn (__Mysql $link) => $link->command(__Mysql::SELECT_DATABASE, $database));
    }

    public function set_charset(string $charset): bool { return $this->__attempt(fn (__Mysql $link) => $link->setCharset($charset)); }

    public function options(int $option, $value): bool
    {
        $link = $this->__initialised()->__link ?? new __Mysql;
        $options = &$this->__options;
        switch ($option) {
            case MYSQLI_SET_CHARSET_NAME:
                if (!__Mysql::collationOf(strtolower($value))) return __Mysqli::report($this->__error = [2019, 'HY000', 'Invalid character set was provided']);
                $options['charset'] = strtolower($value);
                return true;
            case MYSQLI_READ_DEFAULT_FILE: case MYSQLI_READ_DEFAULT_GROUP:
            case MYSQLI_OPT_NET_CMD_BUFFER_SIZE: case MYSQLI_OPT_NET_READ_BUFFER_SIZE:
                return true;
        }
        return null !== match ($option) {
            MYSQLI_OPT_CONNECT_TIMEOUT => $options['timeout'] = (int) $value,
            MYSQLI_OPT_READ_TIMEOUT => $options['readTimeout'] = (int) $value,
            MYSQLI_OPT_LOCAL_INFILE => $link->sendsFiles = $options['sendsFiles'] = (bool) (int) $value,
            MYSQLI_OPT_LOAD_DATA_LOCAL_DIR => $options['fileDirectory'] = (string) $value,
            MYSQLI_INIT_COMMAND => $options['commands'][] = (string) $value,
            MYSQLI_OPT_INT_AND_FLOAT_NATIVE => $options['hasNumbers'] = (bool) (int) $value,
            MYSQLI_OPT_SSL_VERIFY_SERVER_CERT => $options['checksChain'] = (bool) (int) $value,
            MYSQLI_SERVER_PUBLIC_KEY => $options['serverKey'] = (string) @file_get_contents($value),
            MYSQLI_OPT_CAN_HANDLE_EXPIRED_PASSWORDS => $options['expired'] = (bool) (int) $value,
            default => null,
        };
    }

    public function set_opt(int $option, $value): bool { return self::options($option, $value); }

    public function ssl_set(?string $key, ?string $certificate, ?string $ca_certificate, ?string $ca_path, ?string $cipher_algos): true
    {
        $this->__options = ['key' => $key, 'certificate' => $certificate, 'ca' => $ca_certificate, 'caPath' => $ca_path, 'cipher' => $cipher_algos]
            + $this->__initialised()->__options;
        return true;
    }

    public function stat(): string|false { return $this->__attempt(fn (__Mysql $link) => $link->ask(__Mysql::STATISTICS)); }
    public function stmt_init(): mysqli_stmt|false { return $this->__open() ? new mysqli_stmt($this) : false; }
    public function store_result(int $mode = 0): mysqli_result|false { return $this->__result(MYSQLI_STORE_RESULT); }
    public function thread_safe(): bool { return false; }
    public function use_result(): mysqli_result|false { return $this->__result(MYSQLI_USE_RESULT); }

    #[Deprecated('use FLUSH SQL statement instead', since: '8.4')]
    public function refresh(int $flags): bool { return $this->__refresh($flags); }

    private function __kill(int $id): bool
    {
        return $id > 0 ? $this->__run("KILL $id") : throw __Database::invalid('process_id', 'must be greater than 0');
    }

    private function __ping(): bool { return $this->__attempt(fn (__Mysql $link) => $link->command(__Mysql::PING)); }

    private function __refresh(int $flags): bool
    {
        return $this->__attempt(fn (__Mysql $link) => $link->command(__Mysql::REFRESH, chr($flags & 0xff)));
    }

    private function __initialised(): self
    {
        return $this->__options !== null ? $this : throw new Error(static::class . ' object is already closed');
    }

    private function __open(): __Mysql
    {
        return $this->__initialised()->__link ?? throw new Error(static::class . ' object is not fully initialized');
    }

    private function __readable(): __Mysql
    {
        return $this->__link ?? $this->__initialised()->__link ?? throw new Error('Property access is not allowed yet');
    }

    /** Gives true for work that gives nothing. */
    private function __attempt(Closure $work): mixed
    {
        $link = $this->__open();
        $this->__error = __Mysqli::NO_ERROR;
        try {
            return $work($link) ?? true;
        } catch (__SqlError $error) {
            return __Mysqli::report($this->__error = __Mysqli::fields($error));
        }
    }

    private function __run(string $sql): bool { return $this->__attempt(fn (__Mysql $link) => $link->run($sql)) !== false; }

    private function __query(string $sql, bool $allowsMany, bool $waits = true): bool
    {
        return $this->__attempt(function (__Mysql $link) use ($sql, $allowsMany, $waits): void {
            if ($allowsMany !== $this->__allowsMany) $link->command(__Mysql::SET_OPTION, $allowsMany ? "\0\0" : "\1\0");
            $this->__allowsMany = $allowsMany;
            $this->__take($waits ? $link->command(__Mysql::QUERY, $sql) : $link->send(__Mysql::QUERY, $sql));
        });
    }

    private function __take(?array $columns): void
    {
        $this->__columns = $columns;
        $this->__fieldCount = count($columns[0] ?? []);
    }

    private function __result(int $mode): mysqli_result|false
    {
        $link = $this->__open();
        if (!$this->__columns) return false;
        $rows = new __MysqlRows($link, $this->__columns, empty($this->__options['hasNumbers']) ? __MysqlRows::STRINGS : __MysqlRows::NUMBERS);
        $this->__columns = null;
        try {
            $result = __Library::blank('mysqli_result');
            [$result->__rows, $result->__owner] = $mode === MYSQLI_STORE_RESULT ? [$rows->store(), null] : [$rows, $this];
            return $result;
        } catch (__SqlError $error) {
            return __Mysqli::report($this->__error = __Mysqli::fields($error));
        }
    }

    private function __end(string $verb, int $flags, ?string $name): bool
    {
        $chain = [1 => ' AND CHAIN', 2 => ' AND NO CHAIN'][$flags & 3] ?? '';
        return $this->__run($verb . self::__label($name) . $chain . ([4 => ' RELEASE', 8 => ' NO RELEASE'][$flags & 12] ?? ''));
    }

    /** A transaction's name is only a comment. */
    private static function __label(?string $name): string
    {
        if ($name === null) return '';
        if (($kept = preg_replace('/[^A-Za-z0-9_= -]/', '', $name)) !== $name) {
            __Database::warn('Transaction name has been truncated, since it can only contain the A-Z, a-z, 0-9, "\\", "-", "_", and "=" characters');
        }
        return " /*$kept*/";
    }

    private static function __savepoint(string $name): string
    {
        return $name === '' ? throw __Database::invalid('name', 'must not be empty') : '`' . str_replace('`', '``', $name) . '`';
    }

    private function __debugInfo()
    {
        return __Mysqli::shown($this, 'affected_rows client_info client_version connect_errno connect_error errno error error_list '
            . 'field_count host_info info insert_id server_info server_version sqlstate protocol_version thread_id warning_count');
    }
}
