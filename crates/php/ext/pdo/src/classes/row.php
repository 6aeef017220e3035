<?php

/** Whichever row its statement has fetched last. */
final class PDORow implements ArrayAccess
{
    public $__statement;

    public function __construct() { throw new PDOException('You may not create a PDORow manually'); }

    public function offsetGet(mixed $offset): mixed
    {
        if ($offset === null) throw new Error('Cannot append to PDORow offset');
        if ($offset === 'queryString') return $this->__statement->queryString;
        $cursor = $this->__statement->__cursor;
        $index = is_numeric($offset) && is_int(+$offset) ? +$offset : array_search((string) $offset, $cursor->names, true);
        return $index === false ? null : $cursor->current[$index] ?? null;
    }

    public function offsetExists(mixed $offset): bool { return $this->offsetGet($offset) !== null; }

    public function offsetSet(mixed $offset, mixed $value): void
    {
        throw new Error($offset === null ? 'Cannot append to PDORow offset' : 'Cannot write to PDORow offset');
    }

    public function offsetUnset(mixed $offset): void { throw new Error('Cannot delete PDORow offset'); }

    private function __get($name) { return $this->offsetGet($name); }
    private function __isset($name) { return $this->offsetExists($name); }
    private function __set($name, $value) { throw new Error('Cannot write to PDORow property'); }
    private function __unset($name) { throw new Error('Cannot delete PDORow property'); }

    private function __debugInfo()
    {
        $cursor = $this->__statement->__cursor;
        $columns = count($cursor->names) === count($cursor->current) ? array_combine($cursor->names, $cursor->current) : [];
        return ['queryString' => $this->__statement->queryString] + $columns;
    }
}
