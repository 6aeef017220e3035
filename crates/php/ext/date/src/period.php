<?php

class DatePeriod implements IteratorAggregate
{
    const EXCLUDE_START_DATE = 1;
    const INCLUDE_END_DATE = 2;

    // The properties that programs may read but not write. Empty until the constructor has run.
    private $__parts = [];

    private const __NAMES = ['start', 'current', 'end', 'interval', 'recurrences', 'include_start_date', 'include_end_date'];

    public function __construct($start = null, $interval = null, $end = null, $options = null)
    {
        if (is_string($start) && $end === null && !is_object($interval)) {
            __Library::deprecate('Calling DatePeriod::__construct(string $isostr, int $options = 0) is deprecated, use DatePeriod::createFromISO8601String() instead');
            $this->__read($start, (int) $interval, DateTime::class, '__construct');
        } elseif ($start instanceof DateTimeInterface && $interval instanceof DateInterval && ($end instanceof DateTimeInterface || is_numeric($end))) {
            $this->__start(self::__copy($start), clone $interval, is_object($end) ? $start::createFromInterface($end) : (int) $end, (int) $options, '__construct');
        } else {
            throw new TypeError('DatePeriod::__construct() accepts (DateTimeInterface, DateInterval, int [, int]), or (DateTimeInterface, DateInterval, DateTime [, int]), or (string [, int]) as arguments');
        }
    }

    public static function createFromISO8601String(string $specification, int $options = 0): static
    {
        $period = __Library::blank(static::class);
        $period->__read($specification, $options, DateTimeImmutable::class, 'createFromISO8601String');
        return $period;
    }

    private static function __copy(mixed $part): mixed
    {
        return $part instanceof DateTimeInterface ? $part::createFromInterface($part) : (is_object($part) ? clone $part : $part);
    }

    private function __read(string $text, int $options, string $class, string $method): void
    {
        [$ends, $interval, $count] = [[], null, 0];
        foreach (explode('/', $text) as $part) {
            match (1) {
                preg_match('/^R\d*$/D', $part) => $count = (int) substr($part, 1),
                preg_match('/^P(?=.)(\d+[YMWD])*(T(\d+[HMS])+)?$/D', $part) => $interval = new DateInterval($part),
                preg_match('/^\d{4}-?\d\d-?\d\dT\d\d:?\d\d:?\d\dZ$/D', $part) => $ends[] = new $class(substr($part, 0, -1) . '+00:00'),
                default => throw new DateMalformedPeriodStringException("Unknown or bad format ($text)"),
            };
        }
        $missing = $ends === [] ? 'a start date' : ($interval === null ? 'an interval' : (count($ends) < 2 && $count < 1 ? 'an end date or a recurrence count' : null));
        if ($missing !== null) {
            throw new DateMalformedPeriodStringException("DatePeriod::$method(): ISO interval must contain $missing, \"$text\" given");
        }
        $this->__start($ends[0], $interval, $ends[1] ?? $count, $options, $method);
    }

    private function __start(DateTimeInterface $start, DateInterval $interval, DateTimeInterface|int $end, int $options, string $method): void
    {
        if (is_int($end) && ($end < 1 || $end > 2147483639)) {
            throw new DateMalformedPeriodStringException("DatePeriod::$method(): Recurrence count must be greater or equal to 1 and lower than 2147483640");
        }
        [$hasStart, $hasEnd] = [!($options & self::EXCLUDE_START_DATE), (bool) ($options & self::INCLUDE_END_DATE)];
        $count = (is_int($end) ? $end : 0) + (int) $hasStart + (int) $hasEnd;
        $this->__parts = array_combine(self::__NAMES, [$start, null, is_int($end) ? null : $end, $interval, $count, $hasStart, $hasEnd]);
    }

    private function __part(string $name): mixed
    {
        if ($this->__parts === []) {
            $lineage = static::class === self::class ? '' : ' (inheriting DatePeriod)';
            throw new DateObjectError('Object of type ' . static::class . "$lineage has not been correctly initialized by calling parent::__construct() in its constructor");
        }
        return self::__copy($this->__parts[$name]);
    }

    public function getStartDate(): DateTimeInterface { return $this->__part('start'); }
    public function getEndDate(): ?DateTimeInterface { return $this->__parts === [] ? null : $this->__part('end'); }
    public function getDateInterval(): DateInterval { return $this->__part('interval'); }

    public function getRecurrences()
    {
        return $this->__parts === [] ? null : ($this->__part('recurrences') - (int) $this->__part('include_start_date') - (int) $this->__part('include_end_date') ?: null);
    }

    public function getIterator(): Iterator {
        if ($this->__parts === []) {
            throw new DateObjectError('Object of type DatePeriod has not been correctly initialized by calling parent::__construct() in its constructor');
        }
        return new __DatePeriodIterator($this->__parts, function ($current) { $this->__parts['current'] = $current; });
    }

    private function __get(string $name) { return in_array($name, self::__NAMES, true) ? $this->__part($name) : $this->$name; }
    private function __isset(string $name) { return isset($this->__parts[$name]); }

    private function __set(string $name, $value)
    {
        $this->$name = in_array($name, self::__NAMES, true) ? throw new Error("Cannot modify readonly property DatePeriod::\$$name") : $value;
    }

    private function __unset(string $name)
    {
        in_array($name, self::__NAMES, true) && throw new Error('Cannot unset ' . static::class . "::\$$name");
    }

    private function __toArray(): array { return __Library::members($this) + array_map(self::__copy(...), $this->__parts); }
    public function __serialize(): array { return ['start' => $this->__part('start')] + array_map(self::__copy(...), $this->__parts) + __Library::members($this); }

    public function __unserialize(array $data): void
    {
        $isDate = static fn ($part) => $part === null || $part instanceof DateTimeInterface;
        $checks = [static fn ($part) => $part instanceof DateTimeInterface, $isDate, $isDate, static fn ($part) => $part instanceof DateInterval, static fn ($part) => is_int($part) && $part >= 0, is_bool(...), is_bool(...)];
        foreach (self::__NAMES as $index => $name) {
            $parts[$name] = array_key_exists($name, $data) && $checks[$index]($data[$name]) ? self::__copy($data[$name]) : throw new Error('Invalid serialization data for DatePeriod object');
        }
        $this->__parts = $parts;
        __Library::restore($this, array_diff_key($data, $parts));
    }

    #[\Deprecated(since: '8.5', message: 'this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()')]
    public function __wakeup(): void { $this->__unserialize(get_object_vars($this)); }

    public static function __set_state(array $array)
    {
        $period = __Library::blank(self::class);
        $period->__unserialize($array);
        return $period;
    }
}

final class __DatePeriodIterator implements Iterator {
    private $__at;
    private $__index;

    public function __construct(private array $__parts, private Closure $__report) { $this->rewind(); }

    public function rewind(): void {
        [$this->__at, $this->__index] = [DateTimeImmutable::createFromInterface($this->__parts['start']), 0];
        $this->__parts['include_start_date'] ? ($this->__report)(clone $this->__parts['start']) : $this->next();
    }

    public function next(): void {
        [$this->__at, $this->__index] = [$this->__at->add($this->__parts['interval']), $this->__index + 1];
        ($this->__report)($this->__parts['start']::createFromInterface($this->__at));
    }

    public function valid(): bool {
        ['end' => $end, 'recurrences' => $count, 'include_start_date' => $hasStart, 'include_end_date' => $hasEnd] = $this->__parts;
        return $end === null ? $this->__index < $count + (int) !$hasStart : ($this->__at <=> $end) < (int) $hasEnd;
    }

    public function key(): mixed { return $this->__index; }

    public function current(): mixed {
        return $this->__parts['start'] instanceof DateTime ? DateTime::createFromInterface($this->__at) : clone $this->__at;
    }
}
