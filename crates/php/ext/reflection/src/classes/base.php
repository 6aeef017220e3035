<?php

final class __Describe {}
final class __Access {}
final class __Lazy {}
final class __Running {}

class ReflectionException extends Exception {}

interface Reflector extends Stringable {}

class Reflection
{
    public static function getModifierNames(int $modifiers): array
    {
        $words = [
            64 => 'abstract', 32 => 'final', 512 => 'virtual', 1 => 'public', 2 => 'protected', 4 => 'private',
            2048 => 'protected(set)', 4096 => 'private(set)', 16 => 'static', 65536 + 128 => 'readonly',
        ];
        $names = [];
        foreach ($words as $bits => $word) {
            if ($modifiers & $bits) {
                $names[] = $word;
            }
        }
        return $names;
    }
}

/** What the reflectors share. */
final class __Reflect
{
    /** The class of an object or a name, which must exist. */
    public static function find(object|string $subject, int $code = -1): object
    {
        return __Describe::find($subject) ?? throw new ReflectionException("Class \"$subject\" does not exist", $code);
    }

    public static function type(object $class): ReflectionClass
    {
        return __Describe::type($class)['kind'] === 'enum' ? new ReflectionEnum($class) : new ReflectionClass($class);
    }

    /** A reflector whose constructor does not run, made ready by its private method `adopt`. */
    public static function make(string $class, string $declaring, mixed ...$details): object
    {
        $reflector = __Access::blank(__Describe::find($class));
        __Access::adopt(__Describe::find($declaring), $reflector, ...$details);
        return $reflector;
    }

    public static function namespaceOf(string $name): string
    {
        return substr($name, 0, (int) strrpos($name, '\\'));
    }

    public static function shortName(string $name): string
    {
        $last = strrpos($name, '\\');
        return $last ? substr($name, $last + 1) : $name;
    }

    public static function attributes(array $info, int $target, ?string $name, int $flags, string $caller): array
    {
        if ($flags & ~ReflectionAttribute::IS_INSTANCEOF) {
            throw new ValueError("$caller(): Argument #2 (\$flags) must be a valid attribute filter flag");
        }
        if ($flags && $name !== null && !__Describe::find($name)) {
            throw new Error("Class \"$name\" not found");
        }
        $found = [];
        $counts = array_count_values(array_map('strtolower', array_column($info['attributes'], 'name')));
        foreach ($info['attributes'] as $it) {
            if ($name === null || ($flags ? is_a($it['name'], $name, true) : !strcasecmp($it['name'], ltrim($name, '\\')))) {
                $details = $it + ['target' => $target, 'repeated' => $counts[strtolower($it['name'])] > 1];
                $found[] = self::make('ReflectionAttribute', 'ReflectionAttribute', $details);
            }
        }
        return $found;
    }
}
