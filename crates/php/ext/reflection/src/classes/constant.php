<?php

class ReflectionClassConstant implements Reflector
{
    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_FINAL = 32;

    private array $__info;
    public string $name;
    public string $class;

    public function __construct(object|string $class, string $constant)
    {
        $owner = __Reflect::find($class, 0);
        $this->__info = __Describe::constants($owner, $constant)[$constant]
            ?? throw new ReflectionException('Constant ' . $owner::class . "::$constant does not exist");
        $this->name = $constant;
        $this->class = $this->__info['owner']::class;
    }

    private function __clone(): void {}

    public function __toString(): string { return __ReflectionText::constant(['name' => $this->name] + $this->__info, ''); }
    public function getName(): string { return $this->name; }
    public function getValue(): mixed { return __Access::constant($this->__info['handle']); }
    public function getModifiers(): int { return $this->__info['modifiers']; }
    public function isPublic(): bool { return (bool) ($this->__info['modifiers'] & self::IS_PUBLIC); }
    public function isPrivate(): bool { return (bool) ($this->__info['modifiers'] & self::IS_PRIVATE); }
    public function isProtected(): bool { return (bool) ($this->__info['modifiers'] & self::IS_PROTECTED); }
    public function isFinal(): bool { return (bool) ($this->__info['modifiers'] & self::IS_FINAL); }
    public function getDeclaringClass(): ReflectionClass { return __Reflect::type($this->__info['owner']); }
    public function getDocComment(): string|false { return $this->__info['doc']; }
    public function isEnumCase(): bool { return $this->__info['case']; }
    public function isDeprecated(): bool { return $this->__info['deprecated']; }
    public function hasType(): bool { return $this->__info['type'] !== null; }
    public function getType(): ?ReflectionType { return __ReflectionTypes::of($this->__info['type']); }

    public function getAttributes(?string $name = null, int $flags = 0): array
    {
        return __Reflect::attributes($this->__info, Attribute::TARGET_CLASS_CONSTANT, $name, $flags, __METHOD__);
    }
}

class ReflectionEnumUnitCase extends ReflectionClassConstant
{
    public function __construct(object|string $class, string $constant)
    {
        parent::__construct($class, $constant);
        if (!parent::isEnumCase()) {
            throw new ReflectionException("Constant $this->class::$constant is not a case");
        }
    }

    public function getEnum(): ReflectionEnum { return parent::getDeclaringClass(); }
    public function getValue(): UnitEnum { return parent::getValue(); }
}

class ReflectionEnumBackedCase extends ReflectionEnumUnitCase
{
    public function __construct(object|string $class, string $constant)
    {
        parent::__construct($class, $constant);
        if (!is_subclass_of($this->class, 'BackedEnum')) {
            throw new ReflectionException("Enum case $this->class::$constant is not a backed case");
        }
    }

    public function getBackingValue(): int|string { return parent::getValue()->value; }
}

class ReflectionConstant implements Reflector
{
    public string $name;

    public function __construct(string $name)
    {
        if (str_contains($name, '::') || !defined($name)) {
            throw new ReflectionException("Constant \"$name\" does not exist");
        }
        $this->name = $name;
    }

    private function __clone(): void {}

    public function getName(): string { return ltrim($this->name, '\\'); }
    public function getNamespaceName(): string { return __Reflect::namespaceOf(self::getName()); }
    public function getShortName(): string { return __Reflect::shortName(self::getName()); }
    public function getValue(): mixed { return @constant($this->name); }
    public function isDeprecated(): bool { return __Describe::isDeprecatedConstant($this->name); }

    public function getAttributes(?string $name = null, int $flags = 0): array
    {
        return __Reflect::attributes(__Describe::constantNotes($this->name), Attribute::TARGET_CONSTANT, $name, $flags, __METHOD__);
    }

    public function __toString(): string
    {
        [$value, $flags] = [self::getValue(), __Describe::isUserConstant(self::getName()) ? '' : '<persistent> '];
        return "Constant [ $flags" . get_debug_type($value) . ' ' . self::getName() . ' ] { ' . __ReflectionText::brief($value) . " }\n";
    }
}
