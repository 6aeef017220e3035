<?php

class ReflectionClass implements Reflector
{
    public const int IS_IMPLICIT_ABSTRACT = 16;
    public const int IS_EXPLICIT_ABSTRACT = 64;
    public const int IS_FINAL = 32;
    public const int IS_READONLY = 65536;
    public const int SKIP_INITIALIZATION_ON_SERIALIZE = 8;
    public const int SKIP_DESTRUCTOR = 16;

    private array $__info;
    private object $__class;
    public string $name;

    public function __construct(object|string $objectOrClass)
    {
        $this->__class = __Reflect::find($objectOrClass);
        $object = $this instanceof ReflectionObject || $objectOrClass instanceof Closure ? $objectOrClass : null;
        $this->__info = __Describe::type($this->__class) + ['class' => $this->__class, 'object' => $object];
        $this->name = $this->__info['name'];
    }

    private function __clone(): void {}

    public function __toString(): string { return __ReflectionText::type($this); }
    public function getName(): string { return $this->__info['name']; }
    public function inNamespace(): bool { return __Reflect::namespaceOf($this->__info['name']) !== ''; }
    public function getNamespaceName(): string { return __Reflect::namespaceOf($this->__info['name']); }
    public function getShortName(): string { return __Reflect::shortName($this->__info['name']); }
    public function isInternal(): bool { return $this->__info['internal']; }
    public function isUserDefined(): bool { return !$this->__info['internal']; }
    public function isAnonymous(): bool { return $this->__info['anonymous']; }
    public function isInterface(): bool { return $this->__info['kind'] === 'interface'; }
    public function isTrait(): bool { return $this->__info['kind'] === 'trait'; }
    public function isEnum(): bool { return $this->__info['kind'] === 'enum'; }
    public function isFinal(): bool { return (bool) ($this->__info['modifiers'] & self::IS_FINAL); }
    public function isReadOnly(): bool { return (bool) ($this->__info['modifiers'] & self::IS_READONLY); }
    public function getModifiers(): int { return $this->__info['modifiers']; }
    public function getFileName(): string|false { return $this->__info['file']; }
    public function getStartLine(): int|false { return $this->__info['line']; }
    public function getEndLine(): int|false { return $this->__info['end']; }
    public function getDocComment(): string|false { return $this->__info['internal'] ? false : $this->__info['doc']; }
    public function getExtensionName(): string|false { return $this->__info['extension']; }
    public function getExtension(): ?ReflectionExtension { return $this->__info['extension'] ? new ReflectionExtension($this->__info['extension']) : null; }
    public function getInterfaceNames(): array { return $this->__info['interfaces']; }
    public function getInterfaces(): array { return self::byName($this->__info['interfaces']); }
    public function getTraitNames(): array { return $this->__info['traits']; }
    public function getTraits(): array { return self::byName($this->__info['traits']); }
    public function getTraitAliases(): array { return $this->__info['aliases']; }
    public function getParentClass(): ReflectionClass|false { return $this->__info['parent'] ? __Reflect::type($this->__info['parent']) : false; }
    public function isInstance(object $object): bool { return $object instanceof $this->__class; }
    public function isInstantiable(): bool { return $this->isConcrete() && $this->isPublic('__construct'); }
    public function isCloneable(): bool { return $this->isConcrete() && $this->__info['cloneable'] && $this->isPublic('__clone'); }
    public function isIterable(): bool { return $this->isConcrete() && in_array('Traversable', $this->__info['interfaces']); }
    public function isIterateable(): bool { return self::isIterable(); }

    private function isConcrete(): bool
    {
        return $this->__info['kind'] === 'class' && !($this->__info['modifiers'] & self::IS_EXPLICIT_ABSTRACT);
    }

    private function isPublic(string $method): bool
    {
        return (bool) ((__Describe::method($this->__class, $method)['modifiers'] ?? 1) & ReflectionMethod::IS_PUBLIC);
    }

    private static function byName(array $names): array
    {
        $classes = [];
        foreach ($names as $name) {
            $classes[$name] = new ReflectionClass($name);
        }
        return $classes;
    }

    public function isAbstract(): bool
    {
        foreach ([$this->__info['modifiers'], ...array_values(__Describe::methods($this->__class))] as $modifiers) {
            if ($modifiers & self::IS_EXPLICIT_ABSTRACT) {
                return true;
            }
        }
        return false;
    }

    public function isSubclassOf(ReflectionClass|string $class): bool
    {
        $other = is_string($class) ? __Reflect::find($class) : $class->__class;
        return $other !== $this->__class && __Access::derives($this->__class, $other);
    }

    public function implementsInterface(ReflectionClass|string $interface): bool
    {
        $other = is_object($interface) ? $interface->__class : __Describe::find($interface);
        if (!$other) {
            throw new ReflectionException("Interface \"$interface\" does not exist");
        } elseif (__Describe::type($other)['kind'] !== 'interface') {
            throw new ReflectionException($other::class . ' is not an interface');
        }
        return __Access::derives($this->__class, $other);
    }

    public function getAttributes(?string $name = null, int $flags = 0): array
    {
        return __Reflect::attributes($this->__info, Attribute::TARGET_CLASS, $name, $flags, __METHOD__);
    }

    public function hasMethod(string $name): bool { return __Describe::method($this->__class, $name) !== null; }
    public function getMethod(string $name): ReflectionMethod { return new ReflectionMethod($this->__info['object'] ?? $this->__class, $name); }
    public function getConstructor(): ?ReflectionMethod { return self::hasMethod('__construct') ? self::getMethod('__construct') : null; }

    public function getMethods(?int $filter = null): array
    {
        $methods = [];
        foreach (__Describe::methods($this->__class) as $name => $modifiers) {
            if ($modifiers & ($filter ?? -1)) {
                $method = self::getMethod($name);
                if (!$method->isPrivate() || $method->class === $this->__info['name']) {
                    $methods[] = $method;
                }
            }
        }
        return $methods;
    }

    private function dynamicProperties(): array
    {
        return $this instanceof ReflectionObject ? __Access::dynamic($this->__info['object']) : [];
    }

    public function hasProperty(string $name): bool
    {
        return __Describe::properties($this->__class, $name) || in_array($name, $this->dynamicProperties(), true);
    }

    public function getProperty(string $name): ReflectionProperty
    {
        if (!str_contains($name, '::') || self::hasProperty($name)) {
            return new ReflectionProperty($this->__info['object'] ?? $this->__class, $name);
        }
        [$class, $property] = explode('::', $name, 2);
        $class = __Reflect::find($class);
        if (!__Access::derives($this->__class, $class)) {
            $label = $class::class . "::\$$property";
            throw new ReflectionException("Fully qualified property name $label does not specify a base class of {$this->__info['name']}", -1);
        }
        return new ReflectionProperty($class, $property);
    }

    public function getProperties(?int $filter = null): array
    {
        $properties = [];
        foreach (__Describe::properties($this->__class) as $info) {
            if ($info['modifiers'] & ($filter ?? -1)) {
                $properties[] = __Reflect::make('ReflectionProperty', 'ReflectionProperty', $info);
            }
        }
        foreach (($filter ?? -1) & ReflectionProperty::IS_PUBLIC ? $this->dynamicProperties() : [] as $name) {
            $properties[] = new ReflectionProperty($this->__info['object'], $name);
        }
        return $properties;
    }

    public function getDefaultProperties(): array
    {
        $values = [[], []];
        foreach (__Describe::properties($this->__class) as $name => $info) {
            if ($info['hasDefault']) {
                $values[$info['modifiers'] & ReflectionProperty::IS_STATIC ? 0 : 1][$name] = __Access::initial($info['handle']);
            }
        }
        return $values[0] + $values[1];
    }

    /** The handles of the static properties, or of the one with a name. */
    private function statics(?string $name = null): array
    {
        $handles = [];
        foreach (__Describe::properties($this->__class, $name) as $name => $info) {
            if ($info['modifiers'] & ReflectionProperty::IS_STATIC) {
                $handles[$name] = $info['handle'];
            }
        }
        return $handles;
    }

    public function getStaticProperties(): array
    {
        $values = [];
        foreach ($this->statics() as $name => $handle) {
            if (__Access::isInitialized($handle)) {
                $values[$name] = __Access::constant($handle);
            }
        }
        return $values;
    }

    public function getStaticPropertyValue(string $name, mixed $default = null): mixed
    {
        $handle = $this->statics($name)[$name] ?? null;
        return match (true) {
            $handle && __Access::isInitialized($handle) => __Access::constant($handle),
            func_num_args() > 1 => $default,
            $handle !== null => throw new Error("Typed property {$this->__info['name']}::\$$name must not be accessed before initialization"),
            default => throw new ReflectionException("Property {$this->__info['name']}::\$$name does not exist"),
        };
    }

    public function setStaticPropertyValue(string $name, mixed $value): void
    {
        $handle = $this->statics($name)[$name] ?? throw new ReflectionException("Class {$this->__info['name']} does not have a property named $name");
        __Access::set($handle, null, $value);
    }

    public function hasConstant(string $name): bool { return (bool) __Describe::constants($this->__class, $name); }

    public function getConstant(string $name): mixed
    {
        foreach (__Describe::constants($this->__class, $name) as $info) {
            return __Access::constant($info['handle']);
        }
        __Access::deprecate('ReflectionClass::getConstant() for a non-existent constant is deprecated, use ReflectionClass::hasConstant() to check if the constant exists');
        return false;
    }

    public function getConstants(?int $filter = null): array
    {
        $values = [];
        foreach (__Describe::constants($this->__class) as $name => $info) {
            if ($info['modifiers'] & ($filter ?? -1)) {
                $values[$name] = __Access::constant($info['handle']);
            }
        }
        return $values;
    }

    public function getReflectionConstant(string $name): ReflectionClassConstant|false
    {
        return self::hasConstant($name) ? new ReflectionClassConstant($this->__class, $name) : false;
    }

    public function getReflectionConstants(?int $filter = null): array
    {
        $constants = [];
        foreach (__Describe::constants($this->__class) as $name => $info) {
            if ($info['modifiers'] & ($filter ?? -1)) {
                $constants[] = new ReflectionClassConstant($this->__class, $name);
            }
        }
        return $constants;
    }

    public function newInstance(mixed ...$args): object { return self::newInstanceArgs($args); }

    public function newInstanceArgs(array $args = []): ?object
    {
        [$object, $name] = [__Access::blank($this->__class), $this->__info['name']];
        $constructor = __Describe::method($this->__class, '__construct');
        if (!$constructor && $args) {
            throw new ReflectionException("Class $name does not have a constructor, so you cannot pass any constructor arguments");
        } elseif ($constructor && !($constructor['modifiers'] & ReflectionMethod::IS_PUBLIC)) {
            throw new ReflectionException("Access to non-public constructor of class $name");
        } elseif ($constructor) {
            call_user_func_array(__Access::bind($constructor['callee'], $object), $args);
        }
        return $object;
    }

    public function newInstanceWithoutConstructor(): object
    {
        if ($this->__info['internal'] && $this->__info['kind'] === 'class' && self::isFinal()) {
            $problem = 'is an internal class marked as final that cannot be instantiated without invoking its constructor';
            throw new ReflectionException("Class {$this->__info['name']} $problem");
        }
        return __Access::blank($this->__class);
    }

    private function own(object $object, string $method): object
    {
        return $object instanceof $this->__class
            ? $object
            : throw new TypeError("ReflectionClass::$method(): Argument #1 (\$object) must be of type {$this->__info['name']}, " . $object::class . ' given');
    }

    private function makeLazy(string $method, ?object $object, mixed $initializer, int $options): object
    {
        $argument = "ReflectionClass::$method(): Argument #" . ($object ? 3 : 2) . ' ($options)';
        if ($options & ~(self::SKIP_DESTRUCTOR | self::SKIP_INITIALIZATION_ON_SERIALIZE)) {
            throw new ReflectionException("$argument contains invalid flags");
        } elseif (!$object && $options & self::SKIP_DESTRUCTOR) {
            throw new ReflectionException("$argument does not accept ReflectionClass::SKIP_DESTRUCTOR");
        }
        return __Lazy::begin($this->__class, $object ? $this->own($object, $method) : null, $initializer, str_ends_with($method, 'Proxy'), $options);
    }

    public function newLazyGhost(callable $initializer, int $options = 0): object { return $this->makeLazy(__FUNCTION__, null, $initializer, $options); }
    public function newLazyProxy(callable $factory, int $options = 0): object { return $this->makeLazy(__FUNCTION__, null, $factory, $options); }
    public function resetAsLazyGhost(object $object, callable $initializer, int $options = 0): void { $this->makeLazy(__FUNCTION__, $object, $initializer, $options); }
    public function resetAsLazyProxy(object $object, callable $factory, int $options = 0): void { $this->makeLazy(__FUNCTION__, $object, $factory, $options); }
    public function initializeLazyObject(object $object): object { return __Lazy::initialize($this->own($object, __FUNCTION__)); }
    public function isUninitializedLazyObject(object $object): bool { return __Lazy::initializer($this->own($object, __FUNCTION__)) !== null; }
    public function markLazyObjectAsInitialized(object $object): object { return __Lazy::settle($this->own($object, __FUNCTION__)); }
    public function getLazyInitializer(object $object): ?callable { return __Lazy::initializer($this->own($object, __FUNCTION__)); }
}

class ReflectionObject extends ReflectionClass
{
    public function __construct(object $object)
    {
        parent::__construct($object);
    }
}

class ReflectionEnum extends ReflectionClass
{
    public function __construct(object|string $objectOrClass)
    {
        parent::__construct($objectOrClass);
        if (!parent::isEnum()) {
            throw new ReflectionException("Class \"$this->name\" is not an enum", -1);
        }
    }

    public function isBacked(): bool { return parent::hasProperty('value'); }
    public function getBackingType(): ?ReflectionNamedType { return self::isBacked() ? parent::getProperty('value')->getType() : null; }
    public function hasCase(string $name): bool { return __Describe::constants(__Access::info($this)['class'], $name)[$name]['case'] ?? false; }

    public function getCase(string $name): ReflectionEnumUnitCase
    {
        if (!self::hasCase($name)) {
            throw new ReflectionException(parent::hasConstant($name) ? "$this->name::$name is not a case" : "Case $this->name::$name does not exist");
        }
        return self::isBacked() ? new ReflectionEnumBackedCase($this->name, $name) : new ReflectionEnumUnitCase($this->name, $name);
    }

    public function getCases(): array
    {
        $cases = [];
        foreach (__Describe::constants(__Access::info($this)['class']) as $name => $info) {
            if ($info['case']) {
                $cases[] = self::getCase($name);
            }
        }
        return $cases;
    }
}
