<?php

class ReflectionAttribute implements Reflector
{
    public const int IS_INSTANCEOF = 2;

    private array $__info;
    public string $name;

    private function __construct(mixed ...$ignored)
    {
        throw new ReflectionException('Cannot directly instantiate ReflectionAttribute');
    }
    private function __clone(): void {}

    private function adopt(array $info): void
    {
        $this->__info = $info;
        $this->name = $info['name'];
    }

    public function getName(): string { return $this->__info['name']; }
    public function getTarget(): int { return $this->__info['target']; }
    public function isRepeated(): bool { return $this->__info['repeated']; }
    public function getArguments(): array { return $this->__info['given'] ?? __Access::evaluate($this->__info['arguments']); }
    public function __toString(): string { return __ReflectionText::attribute($this); }

    public function newInstance(): object
    {
        $name = $this->__info['name'];
        $class = new ReflectionClass(__Describe::find($name) ?? throw new Error("Attribute class \"$name\" not found"));
        $marker = $class->getAttributes('Attribute')[0] ?? throw new Error("Attempting to use non-attribute class \"$class->name\" as attribute");
        $flags = array_values($marker->getArguments())[0] ?? Attribute::TARGET_ALL;
        unset($marker);
        if (!is_int($flags)) {
            throw new Error('Attribute::__construct(): Argument #1 ($flags) must be of type int, ' . get_debug_type($flags) . ' given');
        } elseif ($flags & ~(Attribute::TARGET_ALL | Attribute::IS_REPEATABLE)) {
            throw new Error('Invalid attribute flags specified');
        } elseif (!($flags & $this->getTarget())) {
            [$target, $allowed] = [self::targets($this->getTarget()), self::targets($flags)];
            throw new Error("Attribute \"$name\" cannot target $target (allowed targets: $allowed)");
        } elseif ($this->isRepeated() && !($flags & Attribute::IS_REPEATABLE)) {
            throw new Error("Attribute \"$name\" must not be repeated");
        }
        $arguments = $this->getArguments();
        $isPublic = $class->getConstructor()?->isPublic();
        if ($isPublic === false) {
            throw new Error("Attribute constructor of class $class->name must be public");
        } elseif ($isPublic === null && $arguments) {
            throw new Error("Attribute class $class->name does not have a constructor, cannot pass arguments");
        }
        unset($class);
        return new $name(...$arguments);
    }

    private static function targets(int $flags): string
    {
        $words = [1 => 'class', 2 => 'function', 4 => 'method', 8 => 'property', 16 => 'class constant', 32 => 'parameter', 64 => 'constant'];
        return implode(', ', array_filter($words, fn (int $bit): bool => (bool) ($flags & $bit), ARRAY_FILTER_USE_KEY));
    }
}
