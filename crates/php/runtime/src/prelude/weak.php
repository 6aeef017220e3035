<?php

final class WeakReference {}

final class WeakMap implements ArrayAccess, IteratorAggregate, Countable
{
    // Both are keyed by the addresses of the keys.
    private array $__values = [];
    private array $__watchers = [];

    public function &offsetGet($object): mixed
    {
        if ($object === null) {
            throw new Error('Cannot append to WeakMap');
        }
        $address = $this->{'.address'}($object);
        if (!isset($this->__watchers[$address])) {
            throw new Error('Object ' . $object::class . '#' . spl_object_id($object) . ' not contained in WeakMap');
        }
        return $this->__values[$address];
    }

    public function offsetSet($object, mixed $value): void
    {
        if ($object === null) {
            throw new Error('Cannot append to WeakMap');
        }
        $address = $this->{'.address'}($object);
        $this->__watchers[$address] ??= $this->{'.watch'}($object);
        $this->__values[$address] = $value;
    }

    public function offsetExists($object): bool
    {
        return isset($this->__values[$this->{'.address'}($object)]);
    }

    public function offsetUnset($object): void
    {
        $this->forget($this->{'.address'}($object));
    }

    public function count(): int
    {
        return count($this->__values);
    }

    public function &getIterator(): Iterator
    {
        foreach ($this->__watchers as $address => $watcher) {
            if (isset($this->__watchers[$address]) && ($key = $this->{'.key'}($watcher)) !== null) {
                yield $key => $this->__values[$address];
                unset($key);
            }
        }
    }

    public function __clone(): void
    {
        foreach ($this->__watchers as $address => $watcher) {
            $this->__watchers[$address] = $this->{'.watch'}($this->{'.key'}($watcher));
        }
    }

    public function __debugInfo(): array
    {
        $entries = [];
        foreach ($this->__watchers as $address => $watcher) {
            $entries[] = ['key' => $this->{'.key'}($watcher), 'value' => $this->__values[$address]];
        }
        return $entries;
    }

    private function forget(int $address): void
    {
        unset($this->__watchers[$address], $this->__values[$address]);
    }
}
