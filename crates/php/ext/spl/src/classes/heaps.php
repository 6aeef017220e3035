<?php

// A binary heap: no item comes before its parent by __order(), where the greater one comes first.
trait __SplHeap
{
    protected $__items = [];
    protected $__isCorrupted = false;
    protected $__isChanging = false;

    private function __check(bool $changes): void
    {
        if ($this->__isCorrupted) {
            throw new RuntimeException('Heap is corrupted, heap properties are no longer ensured.');
        } elseif ($changes && $this->__isChanging) {
            throw new RuntimeException('Heap cannot be changed when it is already being modified.');
        }
    }

    private function __insert(mixed $item): bool
    {
        $this->__check(true);
        $this->__isChanging = true;
        try {
            for ($at = count($this->__items); $at > 0 && $this->__order($this->__items[$parent = ($at - 1) >> 1], $item) < 0; $at = $parent) {
                $this->__items[$at] = $this->__items[$parent];
            }
        } catch (Throwable $problem) {
            $this->__isCorrupted = true;
        }
        $this->__items[$at] = $item;
        $this->__isChanging = false;
        return isset($problem) ? throw $problem : true;
    }

    public function extract()
    {
        $this->__check(true);
        if (($last = count($this->__items) - 1) < 0) {
            throw new RuntimeException("Can't extract from an empty heap");
        }
        $top = $this->__items[0];
        $bottom = $this->__items[$last];
        $this->__isChanging = true;
        try {
            for ($at = 0; ($child = 2 * $at + 1) < $last; $at = $child) {
                $child += (int) ($this->__order($this->__items[$child + 1], $this->__items[$child]) > 0);
                if ($this->__order($bottom, $this->__items[$child]) >= 0) {
                    break;
                }
                $this->__items[$at] = $this->__items[$child];
            }
        } catch (Throwable $problem) {
            $this->__isCorrupted = true;
        }
        $this->__items[$at] = $bottom;
        array_pop($this->__items);
        $this->__isChanging = false;
        return isset($problem) ? throw $problem : $this->__shown($top);
    }

    public function top()
    {
        $this->__check(false);
        return $this->__items === [] ? throw new RuntimeException("Can't peek at an empty heap") : self::current();
    }

    public function count(): int { return count($this->__items); }
    public function isEmpty(): bool { return $this->__items === []; }
    public function rewind(): void {}
    public function current(): mixed { return $this->__items === [] ? null : $this->__shown($this->__items[0]); }
    public function key(): int { return count($this->__items) - 1; }
    public function next(): void { $this->__items === [] || self::extract(); }
    public function valid(): bool { return $this->__items !== []; }
    public function recoverFromCorruption(): true { return !($this->__isCorrupted = false); }
    public function isCorrupted(): bool { return $this->__isCorrupted; }

    public function __debugInfo()
    {
        $prefix = "\0" . self::class . "\0";
        return __Library::members($this) + ["{$prefix}flags" => $this->__flags, "{$prefix}isCorrupted" => $this->__isCorrupted, "{$prefix}heap" => $this->__items];
    }

    public function __serialize()
    {
        $this->__check(true);
        return [__Library::members($this), ['flags' => $this->__flags, 'heap_elements' => $this->__items]];
    }

    public function __unserialize(array $data)
    {
        if (!is_array($data[0] ?? null) || !is_int($data[1]['flags'] ?? null) || !is_array($data[1]['heap_elements'] ?? null)) {
            throw new Exception('Invalid serialization data for ' . static::class . ' object');
        }
        __Library::restore($this, $data[0]);
        $this->__flags = $data[1]['flags'];
        array_map($this->__insert(...), $data[1]['heap_elements']);
    }
}

abstract class SplHeap implements Countable, Iterator
{
    use __SplHeap;

    protected $__flags = 0;

    abstract protected function compare(mixed $value1, mixed $value2): int;

    public function insert(mixed $value): true { return $this->__insert($value); }
    private function __order(mixed $left, mixed $right): int { return (int) $this->compare($left, $right); }
    private function __shown(mixed $item): mixed { return $item; }
}

class SplMinHeap extends SplHeap
{
    protected function compare(mixed $value1, mixed $value2): int { return $value2 <=> $value1; }
}

class SplMaxHeap extends SplHeap
{
    protected function compare(mixed $value1, mixed $value2): int { return $value1 <=> $value2; }
}

class SplPriorityQueue implements Countable, Iterator
{
    use __SplHeap;

    const EXTR_BOTH = 3;
    const EXTR_PRIORITY = 2;
    const EXTR_DATA = 1;

    protected $__flags = 1;

    public function compare(mixed $priority1, mixed $priority2): int { return $priority1 <=> $priority2; }
    public function insert(mixed $value, mixed $priority): true { return $this->__insert(['data' => $value, 'priority' => $priority]); }
    public function getExtractFlags(): int { return $this->__flags; }

    public function setExtractFlags(int $flags)
    {
        return $this->__flags = $flags & self::EXTR_BOTH ?: throw new RuntimeException('Must specify at least one extract flag');
    }

    private function __order(array $left, array $right): int { return (int) $this->compare($left['priority'], $right['priority']); }

    private function __shown(array $item): mixed
    {
        return $this->__flags === self::EXTR_BOTH ? $item : $item[$this->__flags === self::EXTR_DATA ? 'data' : 'priority'];
    }
}
