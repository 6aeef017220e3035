<?php

enum PropertyHookType: string
{
    case Get = 'get';
    case Set = 'set';
}

class ReflectionProperty implements Reflector
{
    public const int IS_STATIC = 16;
    public const int IS_READONLY = 128;
    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_ABSTRACT = 64;
    public const int IS_PROTECTED_SET = 2048;
    public const int IS_PRIVATE_SET = 4096;
    public const int IS_VIRTUAL = 512;
    public const int IS_FINAL = 32;

    /** A dynamic property has no handle. */
    private array $__info;
    public string $name;
    public string $class;

    public function __construct(object|string $class, string $property)
    {
        $owner = __Reflect::find($class, 0);
        $info = __Describe::properties($owner, $property)[$property] ?? null;
        if (!$info && !(is_object($class) && in_array($property, __Access::dynamic($class), true))) {
            throw new ReflectionException('Property ' . $owner::class . "::\$$property does not exist");
        }
        $this->adopt($info ?? [
            'name' => $property, 'handle' => null, 'owner' => $owner, 'modifiers' => self::IS_PUBLIC, 'type' => null,
            'promoted' => false, 'hooks' => [], 'hasDefault' => false, 'attributes' => [], 'doc' => false,
        ]);
    }

    private function __clone(): void {}

    private function adopt(array $info): void
    {
        $this->__info = $info;
        $this->name = $info['name'];
        $this->class = $info['owner']::class;
    }

    private function is(int $modifier): bool { return (bool) ($this->__info['modifiers'] & $modifier); }

    public function __toString(): string { return __ReflectionText::property($this->__info, ''); }
    public function getName(): string { return $this->__info['name']; }
    public function getModifiers(): int { return $this->__info['modifiers']; }
    public function isPublic(): bool { return $this->is(self::IS_PUBLIC); }
    public function isPrivate(): bool { return $this->is(self::IS_PRIVATE); }
    public function isProtected(): bool { return $this->is(self::IS_PROTECTED); }
    public function isPrivateSet(): bool { return $this->is(self::IS_PRIVATE_SET); }
    public function isProtectedSet(): bool { return $this->is(self::IS_PROTECTED_SET); }
    public function isStatic(): bool { return $this->is(self::IS_STATIC); }
    public function isReadOnly(): bool { return $this->is(self::IS_READONLY); }
    public function isAbstract(): bool { return $this->is(self::IS_ABSTRACT); }
    public function isVirtual(): bool { return $this->is(self::IS_VIRTUAL); }
    public function isFinal(): bool { return $this->is(self::IS_FINAL); }
    public function isDefault(): bool { return $this->__info['handle'] !== null; }
    public function isDynamic(): bool { return $this->__info['handle'] === null; }
    public function isPromoted(): bool { return $this->__info['promoted']; }
    public function getDeclaringClass(): ReflectionClass { return __Reflect::type($this->__info['owner']); }
    public function getDocComment(): string|false { return $this->__info['doc']; }
    public function hasType(): bool { return $this->__info['type'] !== null; }
    public function getType(): ?ReflectionType { return __ReflectionTypes::of($this->__info['type']); }
    public function hasDefaultValue(): bool { return $this->__info['hasDefault']; }
    public function hasHooks(): bool { return (bool) $this->__info['hooks']; }
    public function hasHook(PropertyHookType $type): bool { return isset($this->__info['hooks'][$type->value]); }
    public function getHook(PropertyHookType $type): ?ReflectionMethod { return self::getHooks()[$type->value] ?? null; }
    public function getHooks(): array { return array_map('__ReflectionFunctions::reflector', $this->__info['hooks']); }

    #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.1')]
    public function setAccessible(bool $accessible): void {}

    public function getMangledName(): string
    {
        $prefix = $this->is(self::IS_PRIVATE) ? "\0" . $this->__info['owner']::class . "\0" : ($this->is(self::IS_PROTECTED) ? "\0*\0" : '');
        return $prefix . $this->__info['name'];
    }

    public function getSettableType(): ?ReflectionType
    {
        $set = $this->__info['hooks']['set'] ?? null;
        return __ReflectionTypes::of($set ? $set['parameters'][0]['type'] : ($this->is(self::IS_VIRTUAL) ? 'never' : $this->__info['type']));
    }

    public function getDefaultValue(): mixed
    {
        if ($this->__info['hasDefault']) {
            return __Access::initial($this->__info['handle']);
        }
        __Access::deprecate(
            'ReflectionProperty::getDefaultValue() for a property without a default value is deprecated, '
            . 'use ReflectionProperty::hasDefaultValue() to check if the default value exists'
        );
        return null;
    }

    public function getAttributes(?string $name = null, int $flags = 0): array
    {
        return __Reflect::attributes($this->__info, Attribute::TARGET_PROPERTY, $name, $flags, __METHOD__);
    }

    private function requireInstance(?object $object, string $method): void
    {
        if ($this->is(self::IS_STATIC)) {
            return;
        } elseif ($object === null) {
            throw new TypeError("ReflectionProperty::$method(): Argument #1 (\$object) must be provided for instance properties");
        } elseif (!$object instanceof $this->__info['owner']) {
            throw new ReflectionException('Given object is not an instance of the class this property was declared in');
        }
    }

    public function getValue(?object $object = null): mixed
    {
        $this->requireInstance($object, __FUNCTION__);
        return $this->__info['handle'] ? __Access::get($this->__info['handle'], $object) : $object->{$this->__info['name']};
    }

    public function isInitialized(?object $object = null): bool
    {
        $this->requireInstance($object, __FUNCTION__);
        return $this->__info['handle'] ? __Access::isInitialized($this->__info['handle'], $object) : property_exists($object, $this->__info['name']);
    }

    public function setValue(mixed $objectOrValue = null, mixed $value = null): void
    {
        $count = func_num_args();
        if (!$this->is(self::IS_STATIC) && $count < 2) {
            throw new ArgumentCountError("ReflectionProperty::setValue() expects exactly 2 arguments, $count given");
        } elseif (!$this->is(self::IS_STATIC) && !is_object($objectOrValue)) {
            throw new TypeError('ReflectionProperty::setValue(): Argument #1 ($objectOrValue) must be of type object, ' . get_debug_type($objectOrValue) . ' given');
        } elseif ($count < 2) {
            __Access::deprecate('Calling ReflectionProperty::setValue() with a single argument is deprecated');
            $value = $objectOrValue;
        } elseif ($objectOrValue !== null && !is_object($objectOrValue)) {
            __Access::deprecate('Calling ReflectionProperty::setValue() with a 1st argument which is not null or an object is deprecated');
        }
        if ($this->__info['handle']) {
            __Access::set($this->__info['handle'], $objectOrValue, $value);
        } else {
            $objectOrValue->{$this->__info['name']} = $value;
        }
    }

    public function getRawValue(object $object): mixed
    {
        if ($this->is(self::IS_STATIC)) {
            throw new ReflectionException('May not use getRawValue on static properties');
        }
        return $this->__info['handle'] ? __Access::getRaw($this->__info['handle'], $object) : self::getValue($object);
    }

    public function setRawValue(object $object, mixed $value): void
    {
        if ($this->is(self::IS_STATIC)) {
            throw new ReflectionException('May not use setRawValue on static properties');
        }
        $this->__info['handle'] ? __Access::setRaw($this->__info['handle'], $object, $value) : self::setValue($object, $value);
    }

    /** The handle of a property that can be lazy. */
    private function backed(string $method, object $object): object
    {
        $kind = match (true) {
            !$this->__info['handle'] => 'dynamic',
            $this->is(self::IS_STATIC) => 'static',
            $this->is(self::IS_VIRTUAL) => 'virtual',
            default => null,
        };
        if (!$object instanceof $this->__info['owner']) {
            throw new TypeError("ReflectionProperty::$method(): Argument #1 (\$object) must be of type $this->class, " . $object::class . ' given');
        }
        return $kind ? throw new ReflectionException("Can not use $method on $kind property $this->class::\$$this->name") : $this->__info['handle'];
    }

    public function setRawValueWithoutLazyInitialization(object $object, mixed $value): void { __Lazy::exempt($this->backed(__FUNCTION__, $object), $object, $value); }
    public function skipLazyInitialization(object $object): void { __Lazy::exempt($this->backed(__FUNCTION__, $object), $object); }

    public function isLazy(object $object): bool
    {
        return $this->__info['handle'] && !$this->is(self::IS_STATIC | self::IS_VIRTUAL) && __Lazy::isLazy($this->__info['handle'], $object);
    }
}
