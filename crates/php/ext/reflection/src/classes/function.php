<?php

abstract class ReflectionFunctionAbstract implements Reflector
{
    private array $__info;
    public string $name;

    private function __clone(): void {}

    private function adopt(array $info): void
    {
        $this->__info = $info;
        $this->name = $info['name'];
        if ($this instanceof ReflectionMethod) {
            $this->class = $info['owner']::class;
        }
    }

    public function getName(): string { return $this->__info['name']; }
    public function inNamespace(): bool { return $this->getNamespaceName() !== ''; }
    public function getNamespaceName(): string { return $this->__info['isLiteral'] ? '' : __Reflect::namespaceOf($this->__info['name']); }
    public function getShortName(): string { return $this->__info['isLiteral'] ? $this->__info['name'] : __Reflect::shortName($this->__info['name']); }
    public function isClosure(): bool { return isset($this->__info['closure']); }
    public function isDeprecated(): bool { return $this->__info['deprecated']; }
    public function isInternal(): bool { return $this->__info['internal']; }
    public function isUserDefined(): bool { return !$this->__info['internal']; }
    public function isGenerator(): bool { return $this->__info['generator']; }
    public function isVariadic(): bool { return array_last($this->__info['parameters'])['variadic'] ?? false; }
    public function isStatic(): bool { return (bool) ($this->__info['modifiers'] & ReflectionMethod::IS_STATIC); }
    public function getDocComment(): string|false { return $this->__info['internal'] ? false : $this->__info['doc']; }
    public function getFileName(): string|false { return $this->__info['file']; }
    public function getStartLine(): int|false { return $this->__info['line']; }
    public function getEndLine(): int|false { return $this->__info['end']; }
    public function returnsReference(): bool { return $this->__info['byReference']; }
    public function getNumberOfParameters(): int { return count($this->__info['parameters']); }
    public function getNumberOfRequiredParameters(): int { return count(array_keys(array_column($this->__info['parameters'], 'optional'), false)); }
    public function hasReturnType(): bool { return $this->__info['result'] !== null && !$this->__info['tentative']; }
    public function getReturnType(): ?ReflectionType { return $this->__info['tentative'] ? null : __ReflectionTypes::of($this->__info['result']); }
    public function hasTentativeReturnType(): bool { return $this->__info['result'] !== null && $this->__info['tentative']; }
    public function getTentativeReturnType(): ?ReflectionType { return $this->__info['tentative'] ? __ReflectionTypes::of($this->__info['result']) : null; }
    public function getClosureUsedVariables(): array { return __Access::variables($this->__info['callee'], false); }
    public function getStaticVariables(): array { return __Access::variables($this->__info['callee'], true); }

    public function getClosureThis(): ?object
    {
        $receiver = $this->__info['receiver'] ?? null;
        return __Access::isClass($receiver) || $this->isStatic() ? null : $receiver;
    }

    public function getClosureScopeClass(): ?ReflectionClass
    {
        return isset($this->__info['closure'], $this->__info['owner']) ? __Reflect::type($this->__info['owner']) : null;
    }

    public function getClosureCalledClass(): ?ReflectionClass
    {
        $called = $this->__info['receiver'] ?? $this->__info['owner'];
        return isset($this->__info['closure'], $called) ? __Reflect::type(__Describe::find($called)) : null;
    }

    public function getExtensionName(): string|false
    {
        return $this->__info['extension'] ?? __Describe::type($this->__info['owner'])['extension'];
    }

    public function getExtension(): ?ReflectionExtension
    {
        return ($name = $this->getExtensionName()) ? new ReflectionExtension($name) : null;
    }

    public function getParameters(): array
    {
        $parameters = [];
        foreach ($this->__info['parameters'] as $position => $_) {
            $parameters[] = __Reflect::make('ReflectionParameter', 'ReflectionParameter', $this->__info, $position);
        }
        return $parameters;
    }

    public function getAttributes(?string $name = null, int $flags = 0): array
    {
        $target = $this->__info['owner'] && !$this->__info['isLiteral'] ? Attribute::TARGET_METHOD : Attribute::TARGET_FUNCTION;
        return __Reflect::attributes($this->__info, $target, $name, $flags, __METHOD__);
    }
}

/** Finds the descriptions of functions and methods. */
final class __ReflectionFunctions
{
    public static function function(object|string $function): array
    {
        $info = __Describe::function($function) ?? throw new ReflectionException("Function $function() does not exist");
        return is_object($function) ? $info + ['closure' => $function] : $info;
    }

    public static function method(object|string $subject, string $name): array
    {
        $class = __Reflect::find($subject, 0);
        $info = __Describe::method($class, $name) ?? throw new ReflectionException('Method ' . $class::class . "::$name() does not exist");
        if ($subject instanceof Closure && $info['name'] === '__invoke') {
            $info = array_intersect_key(__Describe::function($subject), ['parameters' => 0, 'result' => 0, 'byReference' => 0]) + ['extension' => false] + $info;
        }
        return $info + ['reflected' => $class];
    }

    public static function reflector(array $info): ReflectionFunctionAbstract
    {
        return __Reflect::make(isset($info['root']) ? 'ReflectionMethod' : 'ReflectionFunction', 'ReflectionFunctionAbstract', $info);
    }

    public static function adopt(ReflectionFunctionAbstract $reflector, array $info): void
    {
        __Access::adopt(__Describe::find('ReflectionFunctionAbstract'), $reflector, $info);
    }
}

class ReflectionFunction extends ReflectionFunctionAbstract
{
    public const int IS_DEPRECATED = 2048;

    public function __construct(Closure|string $function)
    {
        __ReflectionFunctions::adopt($this, __ReflectionFunctions::function($function));
    }

    public function __toString(): string { return __ReflectionText::function($this, ''); }
    public function isAnonymous(): bool { return __Access::info($this)['isLiteral']; }
    public function invoke(mixed ...$args): mixed { return call_user_func_array(__Access::info($this)['callee'], $args); }
    public function invokeArgs(array $args = []): mixed { return call_user_func_array(__Access::info($this)['callee'], $args); }
    public function getClosure(): Closure { return __Access::closure(__Access::info($this)['callee']); }

    #[Deprecated(since: '8.0', message: 'as ReflectionFunction can no longer be constructed for disabled functions')]
    public function isDisabled(): bool { return false; }
}

class ReflectionMethod extends ReflectionFunctionAbstract
{
    public const int IS_STATIC = 16;
    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_ABSTRACT = 64;
    public const int IS_FINAL = 32;

    public string $class;

    public function __construct(object|string $objectOrMethod, ?string $method = null)
    {
        if ($method === null && is_object($objectOrMethod)) {
            throw new ValueError('ReflectionMethod::__construct(): Argument #2 ($method) cannot be null when argument #1 ($objectOrMethod) is an object');
        } elseif ($method === null) {
            __Access::deprecate('Calling ReflectionMethod::__construct() with 1 argument is deprecated, use ReflectionMethod::createFromMethodName() instead');
            $parts = self::split($objectOrMethod, '__construct(): Argument #1 ($objectOrMethod)');
        }
        __ReflectionFunctions::adopt($this, __ReflectionFunctions::method(...$parts ?? [$objectOrMethod, $method]));
    }

    public static function createFromMethodName(string $method): static
    {
        $info = __ReflectionFunctions::method(...self::split($method, 'createFromMethodName(): Argument #1 ($method)'));
        return __Reflect::make(static::class, 'ReflectionFunctionAbstract', $info);
    }

    private static function split(string $name, string $argument): array
    {
        return str_contains($name, '::') ? explode('::', $name, 2) : throw new ReflectionException("ReflectionMethod::$argument must be a valid method name");
    }

    public function __toString(): string { return __ReflectionText::function($this, ''); }
    public function getModifiers(): int { return __Access::info($this)['modifiers']; }
    public function isPublic(): bool { return (bool) (__Access::info($this)['modifiers'] & self::IS_PUBLIC); }
    public function isPrivate(): bool { return (bool) (__Access::info($this)['modifiers'] & self::IS_PRIVATE); }
    public function isProtected(): bool { return (bool) (__Access::info($this)['modifiers'] & self::IS_PROTECTED); }
    public function isAbstract(): bool { return (bool) (__Access::info($this)['modifiers'] & self::IS_ABSTRACT); }
    public function isFinal(): bool { return (bool) (__Access::info($this)['modifiers'] & self::IS_FINAL); }
    public function isConstructor(): bool { return !strcasecmp(__Access::info($this)['name'], '__construct'); }
    public function isDestructor(): bool { return !strcasecmp(__Access::info($this)['name'], '__destruct'); }
    public function getDeclaringClass(): ReflectionClass { return __Reflect::type(__Access::info($this)['owner']); }
    public function hasPrototype(): bool { return __Access::info($this)['root'] !== __Access::info($this)['owner']; }
    public function invoke(?object $object = null, mixed ...$args): mixed { return call_user_func_array($this->bound($object), $args); }
    public function invokeArgs(?object $object = null, array $args = []): mixed { return call_user_func_array($this->bound($object), $args); }

    #[Deprecated(since: '8.5', message: 'as it has no effect since PHP 8.1')]
    public function setAccessible(bool $accessible): void {}

    public function getPrototype(): ReflectionMethod
    {
        $info = __Access::info($this);
        if ($info['root'] === $info['owner']) {
            throw new ReflectionException('Method ' . ($info['reflected'] ?? $info['owner'])::class . "::{$info['name']} does not have a prototype");
        }
        return new ReflectionMethod($info['root'], $info['name']);
    }

    public function getClosure(?object $object = null): Closure
    {
        if ($object === null && !$this->isStatic()) {
            throw new ValueError('ReflectionMethod::getClosure(): Argument #1 ($object) cannot be null for non-static methods');
        }
        return $object instanceof Closure && $this->name === '__invoke' ? $object : __Access::closure($this->bound($object));
    }

    private function bound(?object $object): object
    {
        $info = __Access::info($this);
        $label = $info['owner']::class . "::{$info['name']}()";
        if ($info['modifiers'] & self::IS_ABSTRACT) {
            throw new ReflectionException("Trying to invoke abstract method $label");
        } elseif ($info['modifiers'] & self::IS_STATIC) {
            $object = $info['reflected'] ?? $info['owner'];
        } elseif ($object === null) {
            throw new ReflectionException("Trying to invoke non static method $label without an object");
        } elseif (!$object instanceof $info['owner']) {
            throw new ReflectionException('Given object is not an instance of the class this method was declared in');
        }
        return __Access::bind($info['callee'], $object);
    }
}

class ReflectionParameter implements Reflector
{
    private array $__info;
    private array $__function;
    public string $name;

    public function __construct($function, int|string $param)
    {
        $info = match (true) {
            is_string($function), $function instanceof Closure => __ReflectionFunctions::function($function),
            is_object($function) => __ReflectionFunctions::method($function, '__invoke'),
            is_array($function) && isset($function[0], $function[1]) => __ReflectionFunctions::method($function[0], $function[1]),
            is_array($function) => throw new ReflectionException('Expected array($object, $method) or array($classname, $method)'),
            default => throw new ReflectionException(
                'ReflectionParameter::__construct(): Argument #1 ($function) must be a string, an array(class, method), or a callable object, '
                . get_debug_type($function) . ' given'
            ),
        };
        $position = is_int($param) ? $param : array_search($param, array_column($info['parameters'], 'name'), true);
        if (is_int($param) && $param < 0) {
            throw new ValueError('ReflectionParameter::__construct(): Argument #2 ($param) must be greater than or equal to 0');
        } elseif ($position === false || !isset($info['parameters'][$position])) {
            throw new ReflectionException('The parameter specified by its ' . (is_int($param) ? 'offset' : 'name') . ' could not be found');
        }
        $this->adopt($info, $position);
    }

    private function __clone(): void {}

    private function adopt(array $function, int $position): void
    {
        $this->__info = $function['parameters'][$position] + ['position' => $position];
        $this->__function = $function;
        $this->name = $this->__info['name'];
    }

    private function default(): array
    {
        return $this->__info['default'] ?? throw new ReflectionException('Internal error: Failed to retrieve the default value');
    }

    public function __toString(): string { return __ReflectionText::parameter($this->__info, $this->__info['position']); }
    public function getName(): string { return $this->__info['name']; }
    public function getPosition(): int { return $this->__info['position']; }
    public function isPassedByReference(): bool { return $this->__info['byReference']; }
    public function canBePassedByValue(): bool { return !$this->__info['byReference']; }
    public function getDeclaringFunction(): ReflectionFunctionAbstract { return __ReflectionFunctions::reflector($this->__function + ($this->__function['owner'] ? ['root' => $this->__function['owner']] : [])); }
    public function getDeclaringClass(): ?ReflectionClass { return $this->__function['owner'] ? __Reflect::type($this->__function['owner']) : null; }
    public function hasType(): bool { return $this->__info['type'] !== null; }
    public function getType(): ?ReflectionType { return __ReflectionTypes::of($this->__info['type']); }
    public function allowsNull(): bool { return __ReflectionTypes::of($this->__info['type'])?->allowsNull() ?? true; }
    public function isOptional(): bool { return $this->__info['optional']; }
    public function isVariadic(): bool { return $this->__info['variadic']; }
    public function isPromoted(): bool { return $this->__info['promoted']; }
    public function isDefaultValueAvailable(): bool { return $this->__info['default'] !== null; }
    public function getDefaultValue(): mixed { return isset($this->default()['value']) ? __Access::evaluate($this->default()['value']) : $this->default()['given']; }
    public function isDefaultValueConstant(): bool { return $this->default()['isName']; }
    public function getDefaultValueConstantName(): ?string { return $this->default()['isName'] ? $this->default()['text'] : null; }

    #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
    public function isArray(): bool { return ltrim($this->__info['type'] ?? '', '?') === 'array'; }

    #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
    public function isCallable(): bool { return ltrim($this->__info['type'] ?? '', '?') === 'callable'; }

    #[Deprecated(since: '8.0', message: 'use ReflectionParameter::getType() instead')]
    public function getClass(): ?ReflectionClass
    {
        $type = __ReflectionTypes::of($this->__info['type']);
        while ($type && !$type instanceof ReflectionNamedType) {
            $type = $type->getTypes()[0];
        }
        $name = $type && !$type->isBuiltin() ? $type->getName() : null;
        unset($type);
        return match ($name) {
            null => null,
            'self' => $this->getDeclaringClass() ?? throw new ReflectionException('Parameter uses "self" as type but function is not a class member'),
            'parent' => ($this->getDeclaringClass() ?? throw new ReflectionException('Parameter uses "parent" as type but function is not a class member'))->getParentClass()
                ?: throw new ReflectionException('Parameter uses "parent" as type although class does not have a parent'),
            default => __Reflect::type(__Reflect::find($name, 0)),
        };
    }

    public function getAttributes(?string $name = null, int $flags = 0): array
    {
        return __Reflect::attributes($this->__info, Attribute::TARGET_PARAMETER, $name, $flags, __METHOD__);
    }
}
