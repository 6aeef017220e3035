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
    

    public function __construct(Generator $generator)
    {
        $this->__generator = $generator;
        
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
        $info = __ReflectionFunctions::function(__Running::function($this->__generator));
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
            $call = ['file' => $outer['file'], 'line' => $outer['line'], 'function' => __Describe::function(__Running::function($outer['inner']))['name']];
            $call += $inner['this'] && $options & DEBUG_BACKTRACE_PROVIDE_OBJECT ? ['object' => $inner['this']] : [];
            array_unshift($calls, $call + ($options & DEBUG_BACKTRACE_IGNORE_ARGS ? [] : ['args' => []]));
        }
        return $calls;
    }
}

final class ReflectionFiber
{
    private Fiber $__fiber;

    public function __construct(Fiber $fiber)
    {
        $this->__fiber = $fiber;
    }

    private function __clone(): void {}

    public function getFiber(): Fiber { return $this->__fiber; }
    public function getExecutingFile(): ?string { return array_column($this->getTrace(0), 'file')[0] ?? null; }
    public function getExecutingLine(): ?int { return array_column($this->getTrace(0), 'line')[0] ?? null; }

    public function getCallable(): callable
    {
        return $this->__fiber->{'.function'}() ?? throw new Error('Cannot fetch the callable from a fiber that has terminated');
    }

    public function getTrace(int $options = DEBUG_BACKTRACE_PROVIDE_OBJECT): array
    {
        if (!$this->__fiber->isStarted() || $this->__fiber->isTerminated()) {
            throw new Error('Cannot fetch information from a fiber that has not been started or is terminated');
        }
        return $this->__fiber->{'.calls'}((bool) ($options & DEBUG_BACKTRACE_PROVIDE_OBJECT), !($options & DEBUG_BACKTRACE_IGNORE_ARGS));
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
    public function getDependencies(): array { return []; }

    public function info(): void
    {
        echo "\n$this->name\n\n$this->name => enabled\n";
    }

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
