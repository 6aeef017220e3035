<?php

class PDOStatement implements IteratorAggregate
{
    public string $queryString {
        set {
            if (isset($this->queryString)) throw new Error('Property queryString is read only');
            $this->queryString = $value;
        }
    }
    public $__cursor;
    /** It keeps its `PDO` alive. */
    public $__connection;
    public $__lazyRow;

    public function bindColumn(string|int $column, mixed &$var, int $type = PDO::PARAM_STR, int $maxLength = 0, mixed $driverOptions = null): bool
    {
        $cursor = $this->__open();
        if ($column === '') throw __Database::invalid('column', 'must not be empty');
        if (is_int($column) && $column < 1) throw __Database::invalid('column', 'must be greater than or equal to 1');
        if (is_string($column) && $cursor->names && !in_array($column, $cursor->names, true)) {
            $this->__fail(new __SqlError('HY000', 0, "Did not find column name '$column' in the defined columns; it will not be bound"));
        }
        $cursor->bound[is_int($column) ? $column - 1 : $column] = [&$var, $type];
        return true;
    }

    public function bindParam(string|int $param, mixed &$var, int $type = PDO::PARAM_STR, int $maxLength = 0, mixed $driverOptions = null): bool
    {
        try {
            $this->__open()->bind($param, $var, $type, $maxLength);
            return true;
        } catch (__SqlError $error) {
            return $this->__fail($error);
        }
    }

    public function bindValue(string|int $param, mixed $value, int $type = PDO::PARAM_STR): bool
    {
        return self::bindParam($param, $value, $type);
    }

    public function closeCursor(): bool
    {
        return $this->__attempt(function (__PdoCursor $cursor): bool {
            $cursor->isExecuted = false;
            $cursor->close();
            return true;
        });
    }

    public function columnCount(): int { return count($this->__open()->names); }

    public function debugDumpParams(): ?bool
    {
        $this->__open()->dump($this->queryString);
        return null;
    }

    public function errorCode(): ?string { return $this->__open()->error[0] ?: null; }
    public function errorInfo(): array { return $this->__open()->error; }

    public function execute(?array $params = null): bool
    {
        try {
            $this->__cleared()->execute($params);
            return true;
        } catch (__SqlError $error) {
            return $this->__fail($error);
        }
    }

    public function fetch(int $mode = PDO::FETCH_DEFAULT, int $cursorOrientation = PDO::FETCH_ORI_NEXT, int $cursorOffset = 0): mixed
    {
        $cursor = $this->__cleared();
        if ($mode < 0 || $mode > PDO::FETCH_INTO) __PdoFetching::verify($mode, 1);
        elseif (!$mode && $cursor->fetching->mode & PDO::FETCH_SERIALIZE) __PdoFetching::verify($cursor->fetching->mode, 1);
        try {
            if (($row = $cursor->row($cursorOrientation, $cursorOffset)) === null) return false;
            return $cursor->fetching->shape($mode ?: $cursor->fetching->mode, $cursor->names, $row, $this);
        } catch (__SqlError $error) {
            return $this->__fail($error);
        }
    }

    public function fetchAll(int $mode = PDO::FETCH_DEFAULT, mixed ...$args): array
    {
        [$cursor, $all] = [$this->__cleared(), []];
        $fetching = $cursor->fetching->forAll($mode, $args);
        if (($mode & ~__PdoFetching::FLAGS) === PDO::FETCH_FUNC) $fetching->target = __Database::closure($fetching->target);
        try {
            $fetching->all($cursor, $this, $all);
        } catch (__SqlError $error) {
            $this->__fail($error);
        }
        return $all;
    }

    public function fetchColumn(int $column = 0): mixed
    {
        try {
            return ($row = $this->__cleared()->row()) === null ? false : __PdoFetching::column($row, $column);
        } catch (__SqlError $error) {
            return $this->__fail($error);
        }
    }

    public function fetchObject(?string $class = 'stdClass', array $constructorArgs = []): object|false
    {
        $cursor = $this->__cleared();
        if (!class_exists($class ??= 'stdClass')) {
            throw new TypeError(__Database::argument('class') . " must be a valid class name, $class given");
        }
        if ($constructorArgs && !method_exists($class, '__construct')) {
            throw __Database::invalid('constructorArgs', 'must be empty when class provided in argument #1 ($class) does not have a constructor');
        }
        try {
            if (($row = $cursor->row()) === null) return false;
            return new __PdoFetching(PDO::FETCH_CLASS, $class, $constructorArgs)->shape(PDO::FETCH_CLASS, $cursor->names, $row, $this);
        } catch (__SqlError $error) {
            return $this->__fail($error);
        }
    }

    public function getAttribute(int $name): mixed
    {
        return $this->__attempt(fn (__PdoCursor $cursor) => ($cursor->attribute($name)
            ?? throw new __SqlError('IM001', 0, "This driver doesn't support getting that attribute"))[0]);
    }

    public function getColumnMeta(int $column): array|false
    {
        if ($column < 0) throw __Database::invalid('column', 'must be greater than or equal to 0');
        return $this->__attempt(function (__PdoCursor $cursor) use ($column): array|false {
            if (!isset($cursor->names[$column])) return false;
            [$facts, $length, $precision] = $cursor->describe($column);
            return $facts + ['name' => $cursor->names[$column], 'len' => $length, 'precision' => $precision];
        });
    }

    public function nextRowset(): bool { return $this->__attempt(fn (__PdoCursor $cursor) => $cursor->advance()); }
    public function rowCount(): int { return $this->__open()->rowCount; }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        return $this->__attempt(fn (__PdoCursor $cursor) => $cursor->setAttribute($attribute, $value));
    }

    public function setFetchMode(int $mode, mixed ...$args): true
    {
        $cursor = $this->__open();
        $cursor->fetching = __PdoFetching::chosen($cursor->driver, $mode, $args, 1);
        return true;
    }

    public function getIterator(): Iterator
    {
        $cursor = $this->__open();
        return new __RowIterator(function () use ($cursor): ?array {
            $cursor->error = __PdoDriver::NO_ERROR;
            try {
                if (($row = $cursor->row()) === null) return null;
                return [$cursor->fetching->shape($cursor->fetching->mode, $cursor->names, $row, $this)];
            } catch (__SqlError $error) {
                return $this->__fail($error) ?: null;
            }
        });
    }

    private function __open(): __PdoCursor
    {
        return $this->__cursor ?? throw new Error(static::class . ' object is uninitialized');
    }

    private function __cleared(): __PdoCursor
    {
        $cursor = $this->__cursor ?? $this->__open();
        $cursor->error = __PdoDriver::NO_ERROR;
        return $cursor;
    }

    private function __fail(__SqlError $error): false { return $this->__cursor->driver->fail($error, $this->__cursor); }

    private function __attempt(Closure $work): mixed
    {
        try {
            return $work($this->__cleared());
        } catch (__SqlError $error) {
            return $this->__fail($error);
        }
    }
}
