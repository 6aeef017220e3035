<?php

final class HashContext
{
    private $__state;

    private function __construct() {}

    public function __serialize(): array {
        throw new Exception('HashContext for algorithm "' . $this->__debugInfo()['algo'] . '" cannot be serialized');
    }

    public function __unserialize(array $data): void {
        throw new Exception('Incomplete or ill-formed serialization data');
    }
}
