<?php

#[Attribute(1)]
final class Attribute
{
    public const int TARGET_CLASS = 1;
    public const int TARGET_FUNCTION = 2;
    public const int TARGET_METHOD = 4;
    public const int TARGET_PROPERTY = 8;
    public const int TARGET_CLASS_CONSTANT = 16;
    public const int TARGET_PARAMETER = 32;
    public const int TARGET_CONSTANT = 64;
    public const int TARGET_ALL = 127;
    public const int IS_REPEATABLE = 128;

    public function __construct(public int $flags = Attribute::TARGET_ALL) {}
}

#[Attribute(Attribute::TARGET_METHOD)]
final class ReturnTypeWillChange {}

#[Attribute(Attribute::TARGET_CLASS)]
final class AllowDynamicProperties {}

#[Attribute(Attribute::TARGET_PARAMETER)]
final class SensitiveParameter {}

#[Attribute(Attribute::TARGET_METHOD | Attribute::TARGET_PROPERTY)]
final class Override {}

#[Attribute(Attribute::TARGET_ALL)]
final class DelayedTargetValidation {}

#[Attribute(Attribute::TARGET_ALL & ~Attribute::TARGET_PROPERTY & ~Attribute::TARGET_PARAMETER)]
final class Deprecated
{
    public function __construct(public readonly ?string $message = null, public readonly ?string $since = null) {}
}

#[Attribute(Attribute::TARGET_METHOD | Attribute::TARGET_FUNCTION)]
final class NoDiscard
{
    public function __construct(public readonly ?string $message = null) {}
}

final class SensitiveParameterValue
{
    public function __construct(private readonly mixed $value) {}
    public function getValue(): mixed { return $this->value; }
    public function __debugInfo(): array { return []; }
}
