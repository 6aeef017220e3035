<?php

interface Traversable {}

interface Iterator extends Traversable
{
    public function current();
    public function next();
    public function key();
    public function valid();
    public function rewind();
}

interface IteratorAggregate extends Traversable
{
    public function getIterator();
}

interface ArrayAccess
{
    public function offsetExists(mixed $offset);
    public function offsetGet(mixed $offset);
    public function offsetSet(mixed $offset, mixed $value);
    public function offsetUnset(mixed $offset);
}

interface Countable
{
    public function count();
}

interface Stringable
{
    public function __toString(): string;
}

interface UnitEnum {}

interface BackedEnum extends UnitEnum {}

#[AllowDynamicProperties]
class stdClass {}

final class Closure {}

final class Generator implements Iterator {}
