<?php

class mysqli_stmt
{
    public string|int $affected_rows { get => $this->__prepared()->__affected; }
    public string|int $insert_id { get => $this->__prepared()->__inserted; }
    public string|int $num_rows { get => count($this->__prepared()->__rows->packets ?? []); }
    public int $param_count { get => $this->__prepared()->__parameterCount; }
    public int $field_count { get => count($this->__prepared()->__columns[0] ?? []); }
    public int $errno { get => $this->__open()->__error[0]; }
    public string $error { get => $this->__open()->__error[2]; }
    public array $error_list { get => __Mysqli::listed($this->__open()->__error); }
    public string $sqlstate { get => $this->__prepared()->__error[1]; }
    public int $id { get => $this->__prepared()->__id; }

    /** Null once it is closed. */
    private $__owner;
    private $__link;
    private $__error = __Mysqli::NO_ERROR;
    /** Null until it is prepared. */
    private $__id;
    private $__sql;
    private $__parameterCount = 0;
    private $__columns;
    /** The values whose ends close it on the server, and give up the results that have not been read. */
    private $__closer;
    private $__claim;
    private $__types;
    private $__variables = [];
    private $__sentAhead = [];
    private $__outputs;
    private $__rows;
    private $__affected = 0;
    private $__inserted = 0;
    private $__attributes = [MYSQLI_STMT_ATTR_UPDATE_MAX_LENGTH => 0, MYSQLI_STMT_ATTR_CURSOR_TYPE => 0];

    public function __construct(mysqli $mysql, ?string $query = null)
    {
        $this->__link = $mysql->__link ?? mysqli_stmt_init($mysql);
        $this->__owner = $mysql;
        if ($query !== null) self::prepare($query);
    }

    public function attr_get(int $attribute): int
    {
        return $this->__prepared()->__attributes[$attribute] ?? throw self::__unknownAttribute();
    }

    public function attr_set(int $attribute, int $value): bool
    {
        if (!isset($this->__prepared()->__attributes[$attribute])) throw self::__unknownAttribute();
        if ($value !== 0 && $value !== 1) {
            throw __Database::invalid('value', $attribute === MYSQLI_STMT_ATTR_CURSOR_TYPE
                ? 'must be one of the MYSQLI_CURSOR_TYPE_* constants for attribute MYSQLI_STMT_ATTR_CURSOR_TYPE'
                : 'must be 0 or 1 for attribute MYSQLI_STMT_ATTR_UPDATE_MAX_LENGTH');
        }
        $this->__attributes[$attribute] = $value;
        return true;
    }

    public function bind_param(string $types, mixed &...$vars): bool { return $this->__bindParameters($types, $vars); }
    public function bind_result(mixed &...$vars): bool { return $this->__bindColumns($vars); }

    public function close(): true
    {
        $this->__prepared()->__owner->__error = __Mysqli::NO_ERROR;
        $this->__owner = $this->__link = $this->__closer = $this->__claim = $this->__rows = $this->__outputs = null;
        $this->__variables = [];
        return true;
    }

    public function data_seek(int $offset): void
    {
        if ($offset < 0) throw __Database::invalid('offset', 'must be greater than or equal to 0');
        if ($this->__prepared()->__rows?->packets !== null) $this->__rows->position = $offset;
    }

    public function execute(?array $params = null): bool
    {
        $count = $this->__prepared()->__parameterCount;
        if ($params !== null) {
            if (!array_is_list($params)) throw __Database::invalid('params', 'must be a list array');
            if (count($params) !== $count) {
                throw __Database::invalid('params', "must consist of exactly $count elements, " . count($params) . ' present');
            }
            [$this->__types, $this->__variables] = [str_repeat('s', $count), $params];
        }
        $isDone = $this->__attempt(function (__Mysql $link) use ($count): void {
            if ($count && $this->__types === null) throw new __SqlError('HY000', 2031, 'No data supplied for parameters in prepared statement');
            $values = [];
            foreach ($this->__variables as $index => $value) {
                $values[] = isset($this->__sentAhead[$index]) ?: ($value === null ? null : match ($this->__types[$index]) {
                    'i' => is_int($value) || abs((float) $value) < PHP_INT_MAX ? (int) $value : (string) $value,
                    'd' => (float) $value,
                    's' => (string) $value,
                    'b' => false,
                });
            }
            [$this->__rows, $this->__claim, $this->__sentAhead, $this->__affected] = [null, null, [], -1];
            $link->launch($this->__id, $values);
            $this->__claim = $link->claim(true);
            $this->__take($link);
            // A cursor leaves the connection free, and so do rows that are kept here.
            if ($this->__attributes[MYSQLI_STMT_ATTR_CURSOR_TYPE]) $this->__rows?->store();
        });
        if ($isDone) __Mysqli::reportIndex($this->__link, $this->__sql);
        return $isDone;
    }

    public function fetch(): ?bool
    {
        $rows = $this->__prepared()->__rows;
        return $this->__attempt(function () use ($rows): bool|int {
            if (!$row = ($rows ?? throw self::__outOfSync())->next()) return 0;
            foreach (array_intersect_key($row, $this->__outputs ?? []) as $index => $value) $this->__outputs[$index] = $value;
            return true;
        }) ?: ($this->__error[0] ? false : null);
    }

    public function get_warnings(): mysqli_warning|false { return $this->__prepared()->__attempt(__Mysqli::warnings(...)); }

    public function result_metadata(): mysqli_result|false
    {
        return $this->__prepared()->__columns ? self::__result(new __MysqlRows(null, $this->__columns, __MysqlRows::BINARY)) : false;
    }

    public function more_results(): bool { return $this->__prepared()->__link->hasMore(); }
    public function next_result(): bool { return self::more_results() && $this->__attempt($this->__take(...)); }
    public function num_rows(): string|int { return $this->__prepared()->num_rows; }

    public function send_long_data(int $param_num, string $data): bool
    {
        if ($param_num < 0) throw __Database::invalid('param_num', 'must be greater than or equal to 0');
        return $this->__prepared()->__attempt(function (__Mysql $link) use ($param_num, $data): void {
            if ($this->__types === null) throw self::__outOfSync();
            if ($param_num >= $this->__parameterCount) throw new __SqlError('HY000', 2034, 'Invalid parameter number');
            if ($this->__types[$param_num] !== 'b') throw new __SqlError('HY000', 2035, 'Not long data');
            $link->sendAhead($this->__id, $param_num, $data);
            $this->__sentAhead[$param_num] = true;
        });
    }

    public function free_result(): void { $this->__prepared()->__rows = null; }

    public function reset(): bool
    {
        $this->__prepared()->__claim = null;
        $this->__affected = 0;
        $this->__sentAhead = [];
        if ($this->__rows?->packets === null) $this->__rows = null;
        return $this->__attempt(fn (__Mysql $link) => $link->command(__Mysql::RESET_STATEMENT, pack('V', $this->__id)));
    }

    public function prepare(string $query): bool
    {
        $this->__open();
        $this->__rows = $this->__claim = null;
        return $this->__attempt(function (__Mysql $link) use ($query): void {
            [$this->__id, $this->__parameterCount, $columns, $this->__closer] = $link->compile($query);
            [$this->__sql, $this->__columns, $this->__affected] = [$query, $columns[0] ? $columns : null, 0];
            [$this->__types, $this->__variables, $this->__outputs, $this->__sentAhead] = [null, [], null, []];
        });
    }

    public function store_result(): bool
    {
        return !$this->__prepared()->__columns || $this->__attempt(function (): void { $this->__store(); });
    }

    public function get_result(): mysqli_result|false
    {
        return !$this->__prepared()->__columns ? false : $this->__attempt(function (): mysqli_result {
            [$rows, $this->__rows] = [$this->__store(), null];
            return self::__result($rows);
        });
    }

    private function __bindParameters(string $types, array $variables): bool
    {
        $count = $this->__prepared()->__parameterCount;
        if ($types === '') throw __Database::invalid('types', 'must not be empty');
        if (strlen($types) !== count($variables)) {
            throw new ArgumentCountError('The number of elements in the type definition string must match the number of bind variables');
        }
        if (strlen($types) !== $count) {
            throw new ArgumentCountError('The number of variables must match the number of parameters in the prepared statement');
        }
        if (strspn($types, 'bdis') < $count) throw __Database::invalid('types', 'must only contain the "b", "d", "i", "s" type specifiers');
        [$this->__types, $this->__variables, $this->__error] = [$types, array_values($variables), __Mysqli::NO_ERROR];
        return true;
    }

    private function __bindColumns(array $variables): bool
    {
        if (count($variables) !== count($this->__prepared()->__columns[0] ?? [])) {
            throw new ArgumentCountError('Number of bind variables doesn\'t match number of fields in prepared statement');
        }
        $this->__outputs = array_values($variables);
        return true;
    }

    private function __take(__Mysql $link): void
    {
        $this->__columns = $link->result();
        $this->__rows = $this->__columns ? new __MysqlRows($link, $this->__columns, __MysqlRows::BINARY) : null;
        [$this->__affected, $this->__inserted] = [$link->affected, $link->status()[1]];
        $this->__owner->__fieldCount = count($this->__columns[0] ?? []);
    }

    private function __store(): __MysqlRows
    {
        $isCursor = $this->__attributes[MYSQLI_STMT_ATTR_CURSOR_TYPE] && $this->__rows?->packets !== null;
        if (!$isCursor && (!$this->__rows?->isPending() || $this->__rows->position > 0)) throw self::__outOfSync();
        $this->__affected = count(($isCursor ? $this->__rows : $this->__rows->store())->packets);
        return $this->__rows;
    }

    private static function __result(__MysqlRows $rows): mysqli_result
    {
        $result = __Library::blank('mysqli_result');
        $result->__rows = $rows;
        return $result;
    }

    /** Gives true for work that gives nothing. */
    private function __attempt(Closure $work): mixed
    {
        $owner = $this->__owner;
        $owner->__error = $this->__error = __Mysqli::NO_ERROR;
        try {
            return $work($this->__link) ?? true;
        } catch (__SqlError $error) {
            return __Mysqli::report($owner->__error = $this->__error = __Mysqli::fields($error));
        }
    }

    private function __open(): self { return $this->__link ? $this : throw new Error(static::class . ' object is already closed'); }

    private function __prepared(): self
    {
        return $this->__open()->__id !== null ? $this : throw new Error(static::class . ' object is not fully initialized');
    }

    private static function __outOfSync(): __SqlError
    {
        return new __SqlError('HY000', 2014, "Commands out of sync; you can't run this command now");
    }

    private static function __unknownAttribute(): ValueError
    {
        return __Database::invalid('attribute', 'must be either MYSQLI_STMT_ATTR_UPDATE_MAX_LENGTH or MYSQLI_STMT_ATTR_CURSOR_TYPE');
    }

    private function __debugInfo()
    {
        return __Mysqli::shown($this, 'affected_rows insert_id num_rows param_count field_count errno error error_list sqlstate id');
    }
}
