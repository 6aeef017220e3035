<?php

/** A fetch mode with its arguments: what a row becomes. It never changes, so statements share it. */
final class __PdoFetching
{
    const FLAGS = ~0xf;
    const CLASS_FLAGS = PDO::FETCH_CLASSTYPE | PDO::FETCH_PROPS_LATE | PDO::FETCH_SERIALIZE;
    const GROUPING = PDO::FETCH_GROUP | PDO::FETCH_UNIQUE;

    /** The target is a column, a class, an object or a function. */
    public function __construct(public int $mode, public mixed $target = null, public array $arguments = []) {}

    private static function argument(int $number): string
    {
        $caller = __Database::caller();
        return match (true) {
            $caller === 'PDO::query' && $number === 2 => __Database::argument('fetchMode'),
            $number === 1 => __Database::argument('mode'),
            default => "$caller(): Argument #$number",
        };
    }

    /** The number is that of the argument that gave the mode. */
    public static function verify(int $mode, int $number, bool $isForAll = false): void
    {
        $kind = $mode & ~self::FLAGS;
        $complaint = match (true) {
            $mode < 0, $mode >= 2 * PDO::FETCH_SERIALIZE, $kind > PDO::FETCH_KEY_PAIR => 'must be a bitmask of PDO::FETCH_* constants',
            $mode & self::CLASS_FLAGS && $kind !== PDO::FETCH_CLASS => 'cannot use PDO::FETCH_CLASSTYPE, PDO::FETCH_PROPS_LATE, '
                . 'or PDO::FETCH_SERIALIZE fetch flags with a fetch mode other than PDO::FETCH_CLASS',
            $kind === PDO::FETCH_FUNC && !$isForAll => 'PDO::FETCH_FUNC can only be used with PDOStatement::fetchAll()',
            $kind === PDO::FETCH_LAZY && $isForAll => 'PDO::FETCH_LAZY cannot be used with PDOStatement::fetchAll()',
            $kind === PDO::FETCH_INTO && $isForAll => 'PDO::FETCH_INTO cannot be used with PDOStatement::fetchAll()',
            default => null,
        };
        if ($complaint) throw new ValueError(self::argument($number) . " $complaint");
        if ($mode & PDO::FETCH_SERIALIZE) __Database::warn('The PDO::FETCH_SERIALIZE mode is deprecated', E_DEPRECATED);
    }

    private static function count(array $given, int $number, int $least, int $most, string $mode = 'the fetch mode provided'): void
    {
        if (count($given) >= $least && count($given) <= $most) return;
        [$bound, $wanted] = $least === $most ? ['exactly', $least] : (count($given) < $least ? ['at least', $least] : ['at most', $most]);
        throw new ArgumentCountError(sprintf('%s() expects %s %d argument%s for %s, %d given', __Database::caller(), $bound,
            $wanted + $number, $wanted + $number === 1 ? '' : 's', $mode, count($given) + $number));
    }

    private static function mistyped(int $number, string $type, mixed $value): TypeError
    {
        return new TypeError(self::argument($number) . " must be of type $type, " . __PdoDriver::given($value));
    }

    private static function ofColumn(int $mode, mixed $column, int $number): self
    {
        if (!is_int($column)) throw self::mistyped($number, 'int', $column);
        return $column >= 0 ? new self($mode, $column) : throw new ValueError(self::argument($number) . ' must be greater than or equal to 0');
    }

    private static function ofClass(int $mode, mixed $class, mixed $arguments, int $number): self
    {
        if (!is_string($class)) throw self::mistyped($number, 'string', $class);
        if (!class_exists($class)) throw new TypeError(self::argument($number) . ' must be a valid class');
        if (!is_array($arguments ??= [])) throw self::mistyped($number + 1, '?array', $arguments);
        if ($arguments && !method_exists($class, '__construct')) {
            throw new ValueError(self::argument($number + 1) . " must be empty when class provided in argument #$number does not have a constructor");
        }
        return new self($mode, $class, $arguments);
    }

    /** For `setFetchMode` and `query`. */
    public static function chosen(__PdoDriver $driver, int $mode, array $given, int $number): self
    {
        self::verify($mode, $number);
        $given = array_values($given);
        switch ($mode & PDO::FETCH_CLASSTYPE ? PDO::FETCH_ASSOC : $mode & ~self::FLAGS) {
            case PDO::FETCH_COLUMN:
                self::count($given, $number, 1, 1);
                return self::ofColumn($mode, $given[0], $number + 1);
            case PDO::FETCH_CLASS:
                self::count($given, $number, 1, 2);
                return self::ofClass($mode, $given[0], $given[1] ?? null, $number + 1);
            case PDO::FETCH_INTO:
                self::count($given, $number, 1, 1);
                return is_object($given[0]) ? new self($mode, $given[0]) : throw self::mistyped($number + 1, 'object', $given[0]);
        }
        self::count($given, $number, 0, 0);
        return $mode & ~self::FLAGS ? new self($mode) : new self($mode | $driver->fetching->mode);
    }

    /** For `fetchAll`, on a statement that has this mode. */
    public function forAll(int $mode, array $given): self
    {
        self::verify($mode, 1, true);
        $given = array_values($given);
        switch ($mode & ~self::FLAGS) {
            case PDO::FETCH_CLASS:
                self::count($given, 1, 0, 2);
                return self::ofClass($mode, $given[0] ?? 'stdClass', $given[1] ?? null, 2);
            case PDO::FETCH_FUNC:
                self::count($given, 1, 1, 1, 'PDO::FETCH_FUNC');
                return $given[0] === null ? throw new TypeError(self::argument(2) . ' must be a callable, null given') : new self($mode, $given[0]);
            case PDO::FETCH_COLUMN:
                self::count($given, 1, 0, 1);
                return $given ? self::ofColumn($mode, $given[0], 2) : new self($mode, $mode & self::GROUPING ? -1 : 0);
        }
        self::count($given, 1, 0, 0);
        return $mode & ~self::FLAGS ? new self($mode) : new self($mode | $this->mode, $this->target, $this->arguments);
    }

    public function all(__PdoCursor $cursor, PDOStatement $statement, array &$all): void
    {
        $kind = $this->mode & ~self::FLAGS;
        while (($row = $cursor->row()) !== null) {
            if ($kind === PDO::FETCH_KEY_PAIR) {
                foreach ($this->shape($this->mode, $cursor->names, $row, $statement) as $key => $value) $all[$key] = $value;
            } elseif (!($this->mode & self::GROUPING)) {
                $all[] = $this->shape($this->mode, $cursor->names, $row, $statement);
            } else {
                $column = $kind === PDO::FETCH_COLUMN ? $this->target ?? 0 : null;
                // A class's name comes before the key.
                [$at, $names, $rest] = [$this->mode & PDO::FETCH_CLASSTYPE && count($row) > 1 ? 1 : 0, $cursor->names, $row];
                [, [$key]] = [array_splice($names, $at, 1), array_splice($rest, $at, 1)];
                $key = (string) $key;
                $value = $column !== null ? self::column($row, $column < 0 ? 1 : $column) : $this->shape($this->mode, $names, $rest, $statement);
                if ($this->mode & PDO::FETCH_UNIQUE) $all[$key] = $value;
                else $all[$key][] = $value;
            }
        }
    }

    public static function column(array $row, int $index): mixed
    {
        if ($index < 0) throw new ValueError('Column index must be greater than or equal to 0');
        return $index < count($row) ? $row[$index] : throw new ValueError('Invalid column index');
    }

    /** The mode may be another than its own, whose arguments then still apply as far as they fit. */
    public function shape(int $mode, array $names, array $row, PDOStatement $statement): mixed
    {
        switch ($mode & ~self::FLAGS) {
            case PDO::FETCH_ASSOC:
                return array_combine($names, $row);
            case PDO::FETCH_NUM:
                return $row;
            case PDO::FETCH_OBJ:
                return (object) array_combine($names, $row);
            case PDO::FETCH_BOUND:
                return true;
            case PDO::FETCH_COLUMN:
                return self::column($row, is_int($this->target) ? $this->target : 0);
            case PDO::FETCH_CLASS:
                return $this->instance($mode, $names, $row);
            case PDO::FETCH_INTO:
                if (!is_object($this->target)) throw new __SqlError('HY000', 0, 'No fetch-into object specified.');
                __Database::fill($this->target, $names, $row, false);
                return $this->target;
            case PDO::FETCH_FUNC:
                return ($this->target ?? throw new __SqlError('HY000', 0, 'No fetch function specified'))(...$row);
            case PDO::FETCH_KEY_PAIR:
                if (count($row) === 2) return [is_int($row[0]) ? $row[0] : (string) $row[0] => $row[1]];
                throw new __SqlError('HY000', 0, 'PDO::FETCH_KEY_PAIR fetch mode requires the result set to contain exactly 2 columns.');
            case PDO::FETCH_NAMED:
                $named = [];
                foreach ($names as $index => $name) $named[$name][] = $row[$index];
                return array_map(fn (array $values) => count($values) > 1 ? $values : $values[0], $named);
            case PDO::FETCH_LAZY:
                $statement->__cursor->current = $row;
                if ($lazy = $statement->__lazyRow?->get()) return $lazy;
                $statement->__lazyRow = WeakReference::create($lazy = __Library::blank('PDORow'));
                $lazy->__statement = $statement;
                return $lazy;
        }
        return __Database::both($names, $row, true);
    }

    private function instance(int $mode, array $names, array $row): object
    {
        $class = $this->target;
        if ($mode & PDO::FETCH_CLASSTYPE) {
            [, $class] = [array_shift($names), (string) array_shift($row)];
            if (!class_exists($class)) $class = $class === '' ? $this->target ?? 'stdClass' : 'stdClass';
        }
        if (!is_string($class)) throw new __SqlError('HY000', 0, 'No fetch class specified');
        $object = __Library::blank($class);
        if ($mode & PDO::FETCH_SERIALIZE) {
            if (!$object instanceof Serializable) throw new __SqlError('HY000', 0, 'cannot unserialize class');
            [, $data] = [array_shift($names), (string) array_shift($row)];
            $object->unserialize($data);
        }
        $constructor = $mode & PDO::FETCH_SERIALIZE ? null : __Database::constructor($object);
        $arguments = $this->arguments;
        if ($constructor && $mode & PDO::FETCH_PROPS_LATE) call_user_func_array($constructor, $arguments);
        __Database::fill($object, $names, $row);
        if ($constructor && !($mode & PDO::FETCH_PROPS_LATE)) call_user_func_array($constructor, $arguments);
        return $object;
    }
}
