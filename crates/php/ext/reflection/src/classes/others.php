<?php

final class ReflectionReference
{
    private string $__id;

    private function __construct() {}
    private function __clone(): void {}

    public static function fromArrayElement(array $array, int|string $key): ?ReflectionReference
    {
        if (!array_key_exists($key, $array)) {
            throw new ReflectionException('Array key not found');
        } elseif (($id = __Access::reference($array, $key)) === null) {
            return null;
        }
        $reference = new self();
        $reference->__id = $id;
        return $reference;
    }

    public function getId(): string { return $this->__id; }
}

final class ReflectionGenerator
{
    private Generator $__generator;
    private ?object $__function;

    public function __construct(Generator $generator)
    {
        $this->__generator = $generator;
        $this->__function = __Running::generator($generator)['function'] ?? null;
    }

    private function state(): array
    {
        return __Running::generator($this->__generator) ?? throw new ReflectionException('Cannot fetch information from a closed Generator');
    }

    public function getExecutingLine(): int { return $this->state()['line']; }
    public function getExecutingFile(): string { return $this->state()['file']; }
    public function getThis(): ?object { return $this->state()['this']; }
    public function isClosed(): bool { return __Running::generator($this->__generator) === null; }

    public function getFunction(): ReflectionFunctionAbstract
    {
        $info = __ReflectionFunctions::function($this->__function ?? $this->state()['function']);
        return $info['owner'] && !$info['isLiteral'] ? new ReflectionMethod($info['owner'], $info['name']) : __ReflectionFunctions::reflector($info);
    }

    public function getExecutingGenerator(): Generator
    {
        for ($generator = $this->__generator, $state = $this->state(); $state['inner'] ?? null; $state = __Running::generator($generator)) {
            $generator = $state['inner'];
        }
        return $generator;
    }

    public function getTrace(int $options = DEBUG_BACKTRACE_PROVIDE_OBJECT): array
    {
        $calls = [];
        for ($outer = $this->state(); $outer['inner'] && $inner = __Running::generator($outer['inner']); $outer = $inner) {
            $call = ['file' => $outer['file'], 'line' => $outer['line'], 'function' => __Describe::function($inner['function'])['name']];
            $call += $inner['this'] && $options & DEBUG_BACKTRACE_PROVIDE_OBJECT ? ['object' => $inner['this']] : [];
            array_unshift($calls, $call + ($options & DEBUG_BACKTRACE_IGNORE_ARGS ? [] : ['args' => []]));
        }
        return $calls;
    }
}

class ReflectionExtension implements Reflector
{
    public string $name;

    public function __construct(string $name)
    {
        foreach (get_loaded_extensions() as $loaded) {
            if (!strcasecmp($loaded, $name)) {
                $this->name = $loaded;
                return;
            }
        }
        throw new ReflectionException("Extension \"$name\" does not exist");
    }

    private function __clone(): void {}

    public function getName(): string { return $this->name; }
    public function getVersion(): ?string { return PHP_VERSION; }
    public function getClassNames(): array { return __Describe::extension($this->name); }
    public function getClasses(): array { return self::byName(self::getClassNames(), 'ReflectionClass'); }
    public function getFunctions(): array { return self::byName(get_extension_funcs($this->name) ?: [], 'ReflectionFunction'); }
    public function getINIEntries(): array { return ini_get_all(strtolower($this->name), false); }
    public function isPersistent(): bool { return true; }
    public function isTemporary(): bool { return false; }
    public function __toString(): string { return "Extension [ <persistent> extension $this->name version " . PHP_VERSION . " ] {\n}\n"; }

    private static function byName(array $names, string $reflector): array
    {
        $all = [];
        foreach ($names as $name) {
            $all[$name] = new $reflector($name);
        }
        return $all;
    }
}
