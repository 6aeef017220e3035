<?php

/** A statement: its parameters, its columns and its rows. */
abstract class __PdoCursor
{
    /** What is added to a parameter's type. */
    const FLAGS = PDO::PARAM_INPUT_OUTPUT | PDO::PARAM_STR_NATL | PDO::PARAM_STR_CHAR;

    public array $error = ['', null, null];
    public __PdoFetching $fetching;
    /** By position from zero, or by name with its colon. A value may be a reference; a missing type is a string. */
    public array $values = [];
    public array $types = [];
    /** The variables and the types that columns are bound to, by index or by name. */
    public array $bound = [];
    public array $names = [];
    public int $rowCount = 0;
    public bool $isExecuted = false;
    /** The row that a `PDORow` shows. */
    public array $current = [];
    /** The text that was sent, if the values were put into it. */
    public ?string $sent = null;
    protected ?__PdoTemplate $template = null;

    public function __construct(public __PdoDriver $driver) { $this->fetching = $driver->fetching; }

    /** Sends the values, sets the row count, and gives the names of the columns. */
    abstract protected function run(): array;
    abstract protected function next(int $orientation, int $offset): ?array;
    abstract public function close(): void;
    /** The driver's facts about a column, then its length and its precision. */
    abstract public function describe(int $index): array;
    /** As `run`, or null if there are no more results. */
    protected function nextResult(): ?array { throw new __SqlError('IM001', 0, 'driver does not support multiple rowsets'); }
    protected function unknown(string $name): string { return 'parameter was not defined'; }
    public function attribute(int $attribute): ?array { return null; }

    public function setAttribute(int $attribute, mixed $value): bool
    {
        throw new __SqlError('IM001', 0, "This driver doesn't support setting attributes");
    }

    public function execute(?array $given = null): void
    {
        if ($given !== null) {
            $this->values = $this->types = [];
            foreach ($given as $key => $value) {
                $this->values[is_int($key) ? $key : $this->key($key)] = $value === null ? null : (string) $value;
            }
        }
        $this->name($this->run());
        $this->isExecuted = true;
    }

    public function advance(): bool
    {
        $this->name([]);
        if (($names = $this->nextResult()) !== null) $this->name($names);
        return $names !== null;
    }

    private function name(array $names): void
    {
        $case = $this->driver->case;
        $this->names = $case ? array_map($case === PDO::CASE_LOWER ? 'strtolower' : 'strtoupper', $names) : $names;
    }

    private function key(string $name): string
    {
        if (!str_starts_with($name, ':')) $name = ":$name";
        return $this->template?->lacks($name) ? throw new __SqlError('HY093', 0, $this->unknown($name)) : $name;
    }

    public function bind(int|string $parameter, mixed &$value, int $type, int $length): void
    {
        if ($parameter === '') throw __Database::invalid('param', 'must not be empty');
        if (is_int($parameter) && $parameter < 1) throw __Database::invalid('param', 'must be greater than or equal to 1');
        $plain = $type & ~self::FLAGS;
        if ($plain === PDO::PARAM_STR && $length <= 0 && $value !== null) $value = (string) $value;
        elseif ($plain === PDO::PARAM_INT && is_bool($value)) $value = (int) $value;
        elseif ($plain === PDO::PARAM_BOOL && is_int($value)) $value = (bool) $value;
        $key = is_int($parameter) ? $parameter - 1 : $this->key($parameter);
        $this->values[$key] = &$value;
        $this->types[$key] = $type;
    }

    /** A parameter's value as its type has it: null, a boolean, an integer or a string. */
    public function value(int|string $key): mixed
    {
        $value = $this->values[$key];
        return $value === null ? null : match (($this->types[$key] ?? PDO::PARAM_STR) & ~self::FLAGS) {
            PDO::PARAM_NULL => null,
            PDO::PARAM_INT => (int) $value,
            PDO::PARAM_BOOL => (bool) $value,
            PDO::PARAM_LOB => ($bytes = __Database::contents($value)) !== false ? $bytes
                : throw new __SqlError('HY105', 0, 'Expected a stream resource'),
            default => (string) $value,
        };
    }

    /** For a server, which judges a value itself: a scalar stays as it is. */
    protected function given(int|string $key): mixed
    {
        $value = $this->values[$key];
        return is_scalar($value) && (($this->types[$key] ?? PDO::PARAM_STR) & ~self::FLAGS) !== PDO::PARAM_NULL ? $value : $this->value($key);
    }

    public function isLarge(int|string $key): bool { return (($this->types[$key] ?? 0) & ~self::FLAGS) === PDO::PARAM_LOB; }

    /** The next row as a list, with the connection's attributes applied and the bound variables set. */
    public function row(int $orientation = PDO::FETCH_ORI_NEXT, int $offset = 0): ?array
    {
        if (!$this->isExecuted || ($row = $this->next($orientation, $offset)) === null) return null;
        foreach ($this->bound as $column => [, $type]) {
            $index = is_int($column) ? $column : array_search($column, $this->names, true);
            if ($index === false) continue;
            if ($index >= count($row)) throw new ValueError('Invalid column index');
            $this->bound[$column][0] = $this->adjusted($this->converted($row[$index], $type & ~self::FLAGS, $index));
        }
        if ($this->driver->stringifies || $this->driver->nulls) {
            foreach ($row as $index => $value) $row[$index] = $this->adjusted($value);
        }
        return $row;
    }

    protected function converted(mixed $value, int $type, int $index): mixed
    {
        if ($value === '' && $this->driver->nulls === PDO::NULL_EMPTY_STRING) return null;
        return $value === null ? null : match ($type) {
            PDO::PARAM_NULL => null,
            PDO::PARAM_INT => (int) $value,
            PDO::PARAM_BOOL => (bool) $value,
            PDO::PARAM_STR => $value === false ? '0' : __Database::contents($value),
            PDO::PARAM_LOB => is_string($value) && !$this->driver->stringifies ? self::stream($value) : $value,
            default => $value,
        };
    }

    private function adjusted(mixed $value): mixed
    {
        return match (true) {
            $value === null => $this->driver->nulls === PDO::NULL_TO_STRING ? '' : null,
            $value === '' => $this->driver->nulls === PDO::NULL_EMPTY_STRING ? null : '',
            !$this->driver->stringifies, is_string($value) => $value,
            default => $value === false ? '0' : __Database::contents($value),
        };
    }

    protected static function stream(string $bytes)
    {
        $stream = fopen('php://memory', 'r+b');
        fwrite($stream, $bytes);
        rewind($stream);
        return $stream;
    }

    public function dump(string $sql): void
    {
        echo 'SQL: [', strlen($sql), "] $sql\n";
        if ($this->sent !== null && $this->sent !== $sql) echo 'Sent SQL: [', strlen($this->sent), "] $this->sent\n";
        echo 'Params:  ', count($this->values), "\n";
        foreach ($this->values as $key => $_) {
            [$name, $position] = is_int($key) ? ['', $key] : [$key, $this->positionOf($key)];
            echo is_int($key) ? "Key: Position #$key:" : 'Key: Name: [' . strlen($key) . "] $key", "\nparamno=$position\n",
                'name=[', strlen($name), "] \"$name\"\nis_param=1\nparam_type=", $this->types[$key] ?? PDO::PARAM_STR, "\n";
        }
    }

    protected function positionOf(string $name): int { return $this->template?->positionOf($name) ?? -1; }
}
