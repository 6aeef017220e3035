<?php

abstract class ReflectionType implements Stringable
{
    /** The type as messages spell it. */
    private string $__info;

    private function __clone(): void {}

    private function adopt(string $spelling): void
    {
        $this->__info = $spelling;
    }

    public function allowsNull(): bool
    {
        return $this->__info[0] === '?' || in_array($this->__info, ['mixed', 'null']) || str_ends_with($this->__info, '|null');
    }

    public function __toString(): string { return $this->__info; }
}

final class __ReflectionTypes
{
    public static function of(?string $spelling): ?ReflectionType
    {
        if ($spelling === null) {
            return null;
        }
        $kind = str_contains($spelling, '|') ? 'Union' : (str_contains($spelling, '&') ? 'Intersection' : 'Named');
        return __Reflect::make("Reflection{$kind}Type", 'ReflectionType', $spelling);
    }

    public static function parts(ReflectionType $type, string $separator): array
    {
        $parts = [];
        foreach (explode($separator, __Access::info($type)) as $part) {
            $parts[] = self::of(trim($part, '()'));
        }
        return $parts;
    }
}

class ReflectionNamedType extends ReflectionType
{
    public function getName(): string { return ltrim(__Access::info($this), '?'); }

    public function isBuiltin(): bool
    {
        $builtin = ['array', 'bool', 'callable', 'false', 'float', 'int', 'iterable', 'mixed', 'never', 'null', 'object', 'string', 'true', 'void'];
        return in_array($this->getName(), $builtin, true);
    }
}

class ReflectionUnionType extends ReflectionType
{
    public function getTypes(): array { return __ReflectionTypes::parts($this, '|'); }
}

class ReflectionIntersectionType extends ReflectionType
{
    public function getTypes(): array { return __ReflectionTypes::parts($this, '&'); }
}
