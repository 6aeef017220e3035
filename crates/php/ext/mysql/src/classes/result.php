<?php

class mysqli_result implements IteratorAggregate
{
    public int $current_field { get => $this->__open() ? $this->__field : 0; }
    public int $field_count { get => count($this->__open()->names); }
    public ?array $lengths { get => $this->__lengths(); }
    public string|int $num_rows { get => $this->__count(); }
    public int $type { get => $this->__open()->packets === null ? MYSQLI_USE_RESULT : MYSQLI_STORE_RESULT; }

    /** Null once it is freed. */
    public $__rows;
    /** The `mysqli` that is told of errors while rows arrive. */
    public $__owner;
    private $__field = 0;

    public function __construct(mysqli $mysql, int $result_mode = MYSQLI_STORE_RESULT)
    {
        $result = match ($result_mode) {
            MYSQLI_STORE_RESULT => mysqli_store_result($mysql),
            MYSQLI_USE_RESULT => mysqli_use_result($mysql),
            default => throw __Database::invalid('result_mode', 'must be either MYSQLI_STORE_RESULT or MYSQLI_USE_RESULT'),
        };
        if ($result) [$this->__rows, $this->__owner] = [$result->__rows, $result->__owner];
    }

    public function close(): void { self::free(); }

    public function free(): void
    {
        $this->__open();
        $this->__rows = $this->__owner = null;
    }

    public function data_seek(int $offset): bool
    {
        if ($offset < 0) throw __Database::invalid('offset', 'must be greater than or equal to 0');
        $rows = $this->__open();
        if ($rows->packets === null) throw new Error(__Database::caller() . '() cannot be used in MYSQLI_USE_RESULT mode');
        if ($offset >= count($rows->packets)) return false;
        $rows->position = $offset;
        return true;
    }

    public function fetch_field(): object|false
    {
        return $this->__field < count($this->__open()->names) ? self::fetch_field_direct($this->__field++) : false;
    }

    public function fetch_fields(): array
    {
        return array_map(fn (string $definition) => (object) __Mysql::describe($definition), $this->__open()->definitions);
    }

    public function fetch_field_direct(int $index): object|false
    {
        return (object) __Mysql::describe($this->__open()->definitions[$this->__index('index', $index)]);
    }

    public function fetch_all(int $mode = MYSQLI_NUM): array
    {
        for ($all = []; $row = self::fetch_array($mode);) $all[] = $row;
        return $all;
    }

    public function fetch_array(int $mode = MYSQLI_BOTH): array|false|null
    {
        if ($mode < MYSQLI_ASSOC || $mode > MYSQLI_BOTH) {
            throw __Database::invalid('mode', 'must be one of MYSQLI_NUM, MYSQLI_ASSOC, or MYSQLI_BOTH');
        }
        if (!($row = self::fetch_row()) || $mode === MYSQLI_NUM) return $row;
        return $mode === MYSQLI_ASSOC ? array_combine($this->__rows->names, $row) : __Database::both($this->__rows->names, $row, false);
    }

    public function fetch_assoc(): array|false|null
    {
        return ($row = self::fetch_row()) ? array_combine($this->__rows->names, $row) : $row;
    }

    public function fetch_object(string $class = 'stdClass', array $constructor_args = []): object|false|null
    {
        if ($class === 'stdClass' && !$constructor_args) return ($row = self::fetch_assoc()) ? (object) $row : $row;
        if (!class_exists($class)) throw new TypeError(__Database::argument('class') . " must be a valid class name, $class given");
        if (new ReflectionClass($class)->isAbstract()) throw new Error("Class $class cannot be instantiated");
        if (!$row = self::fetch_row()) return $row;
        __Database::fill($object = __Library::blank($class), $this->__rows->names, $row);
        if ($constructor = __Database::constructor($object)) call_user_func_array($constructor, $constructor_args);
        elseif ($constructor_args) throw __Database::invalid('constructor_args', "must be empty when the specified class ($class) does not have a constructor");
        return $object;
    }

    public function fetch_row(): array|false|null
    {
        try {
            return ($this->__rows ?? $this->__open())->next();
        } catch (__SqlError $error) {
            if ($this->__owner) $this->__owner->__error = __Mysqli::fields($error);
            return __Mysqli::report(__Mysqli::fields($error));
        }
    }

    public function fetch_column(int $column = 0): string|int|float|false|null
    {
        $this->__index('column', $column);
        return ($row = self::fetch_row()) ? $row[$column] : false;
    }

    public function field_seek(int $index): true
    {
        $this->__field = $this->__index('index', $index);
        return true;
    }

    public function free_result(): void { self::free(); }

    public function getIterator(): Iterator
    {
        return new __RowIterator(fn () => ($row = self::fetch_assoc()) ? [$row] : null, function (): void {
            $rows = $this->__open();
            if ($rows->packets !== null) $rows->position = 0;
            elseif (!$rows->isPending()) __Library::report(E_WARNING, 'Data fetched with MYSQLI_USE_RESULT can be iterated only once');
        });
    }

    private function __open(): __MysqlRows { return $this->__rows ?? throw new Error(static::class . ' object is already closed'); }

    private function __index(string $parameter, int $index): int
    {
        if ($index < 0) throw __Database::invalid($parameter, 'must be greater than or equal to 0');
        return $index < count($this->__open()->names) ? $index
            : throw __Database::invalid($parameter, 'must be less than the number of fields for this result set');
    }

    private function __count(): int
    {
        $rows = $this->__open();
        if ($rows->isPending() && __Database::caller() === 'mysqli_num_rows') {
            throw new Error('mysqli_num_rows() cannot be used in MYSQLI_USE_RESULT mode');
        }
        return $rows->packets !== null ? count($rows->packets) : $rows->position;
    }

    private function __lengths(): ?array
    {
        $rows = $this->__open();
        if ($rows->last === null) return null;
        $row = __Mysql::decode($rows->last, $rows->layout, $rows->form === __MysqlRows::BINARY ? $rows->form : __MysqlRows::STRINGS);
        return array_map(fn (mixed $value) => strlen((string) $value), $row);
    }

    private function __debugInfo() { return __Mysqli::shown($this, 'current_field field_count lengths num_rows type'); }
}
