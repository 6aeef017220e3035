<?php

enum RoundingMode {
    case HalfAwayFromZero;
    case HalfTowardsZero;
    case HalfEven;
    case HalfOdd;
    case TowardsZero;
    case AwayFromZero;
    case NegativeInfinity;
    case PositiveInfinity;
}

#[AllowDynamicProperties]
final class __PHP_Incomplete_Class {
    // The properties, which `unserialize` puts here. They can be dumped and serialized, but not used.
    private $__members = [];

    private function __toArray(): array { return $this->__members; }
    private function __variables(): array { return $this->__members; }

    private function __complaint(string $action): string {
        $class = $this->__members['__PHP_Incomplete_Class_Name'] ?? 'unknown';
        return "The script tried to $action on an incomplete object. Please ensure that the class definition \"$class\" of the object"
            . ' you are trying to operate on was loaded _before_ unserialize() gets called or provide an autoloader to load the class definition';
    }

    private function __get(string $name) { __Library::report(E_WARNING, 'main(): ' . $this->__complaint('access a property')); }
    private function __isset(string $name) { return (bool) $this->__get($name); }
    private function __set(string $name, $value) { throw new Error($this->__complaint('modify a property')); }
    private function __unset(string $name) { throw new Error($this->__complaint('delete property')); }
    private function __call(string $name, array $arguments) { throw new Error($this->__complaint('call a method')); }
}
