<?php

/** What the reflectors look like as strings. */
final class __ReflectionText
{
    public static function brief(mixed $value): string
    {
        return is_array($value) ? 'Array' : (is_object($value) ? 'Object' : (string) $value);
    }

    private static function literal(mixed $value): string
    {
        if (is_object($value)) {
            return $value instanceof UnitEnum ? '\\' . $value::class . "::$value->name" : 'object(' . $value::class . ')';
        } elseif (!is_array($value)) {
            return is_string($value) ? "'" . addcslashes($value, "\0..\37\\") . "'" : var_export($value, true);
        }
        $items = [];
        foreach ($value as $key => $item) {
            $items[] = (array_is_list($value) ? '' : self::literal($key) . ' => ') . self::literal($item);
        }
        return '[' . implode(', ', $items) . ']';
    }

    private static function doc(array $info, string $indent): string
    {
        return $info['doc'] && empty($info['internal']) ? "$indent{$info['doc']}\n" : '';
    }

    private static function origin(bool $isInternal, string|false $extension): string
    {
        return $isInternal ? 'internal' . ($extension ? ":$extension" : '') : 'user';
    }

    public static function attribute(ReflectionAttribute $attribute): string
    {
        $lines = [];
        foreach ($attribute->getArguments() as $key => $value) {
            $lines[] = '    Argument #' . count($lines) . ' [ ' . (is_int($key) ? '' : "$key = ") . self::literal($value) . " ]\n";
        }
        return "Attribute [ $attribute->name ]" . ($lines ? " {\n  - Arguments [" . count($lines) . "] {\n" . implode($lines) . "  }\n}\n" : "\n");
    }

    public static function parameter(array $info, int $position): string
    {
        $default = match (true) {
            $info['default'] !== null => ' = ' . ($info['default']['isLiteral'] ? self::literal(__Access::evaluate($info['default']['value'])) : $info['default']['text']),
            default => $info['optional'] && !$info['variadic'] ? ' = <default>' : '',
        };
        $name = ltrim("{$info['type']} ") . ($info['byReference'] ? '&' : '') . ($info['variadic'] ? '...' : '') . "\${$info['name']}";
        return "Parameter #$position [ <" . ($info['optional'] ? 'optional' : 'required') . "> $name$default ]";
    }

    public static function constant(array $info, string $indent): string
    {
        $value = __Access::constant($info['handle']);
        $words = implode(' ', [...Reflection::getModifierNames($info['modifiers']), $info['type'] ?? get_debug_type($value), $info['name']]);
        return self::doc($info, $indent) . "{$indent}Constant [ $words ] { " . self::brief($value) . " }\n";
    }

    public static function property(array $info, string $indent): string
    {
        $words = $info['handle'] ? Reflection::getModifierNames($info['modifiers'] & ~ReflectionProperty::IS_VIRTUAL) : ['<dynamic> public'];
        array_push($words, ...array_filter([$info['modifiers'] & ReflectionProperty::IS_VIRTUAL ? 'virtual' : '', $info['type'], "\${$info['name']}"]));
        if ($info['hasDefault']) {
            $words[] = '= ' . self::literal(__Access::initial($info['handle']));
        }
        $hooks = '';
        foreach ($info['hooks'] as $name => $hook) {
            $hooks .= ($hook['modifiers'] & ReflectionMethod::IS_FINAL ? 'final ' : '') . "$name; ";
        }
        return self::doc($info, $indent) . "{$indent}Property [ " . implode(' ', $words) . ($hooks ? " { $hooks}" : '') . " ]\n";
    }

    private static function relations(ReflectionMethod $method, array $info): array
    {
        $parent = __Describe::type($info['owner'])['parent'];
        $overridden = $parent ? __Describe::method($parent, $info['name']) : null;
        return array_filter([
            match (true) {
                ($info['reflected'] ?? $info['owner']) !== $info['owner'] => "inherits $method->class",
                $overridden && !($overridden['modifiers'] & ReflectionMethod::IS_PRIVATE) => 'overwrites ' . $overridden['owner']::class,
                default => '',
            },
            $method->hasPrototype() ? 'prototype ' . $info['root']::class : '',
            $method->isConstructor() ? 'ctor' : '',
        ]);
    }

    public static function function(ReflectionFunctionAbstract $function, string $indent): string
    {
        [$info, $isMethod] = [__Access::info($function), $function instanceof ReflectionMethod];
        $facts = [self::origin($info['internal'], $function->getExtensionName()), ...($info['deprecated'] ? ['deprecated'] : [])];
        $facts = implode(', ', [...$facts, ...($isMethod ? self::relations($function, $info) : [])]);
        $words = [...Reflection::getModifierNames($info['modifiers'] & 96), ...Reflection::getModifierNames($info['modifiers'] & 16)];
        $words = implode(' ', [...$words, ...($info['owner'] ? [...Reflection::getModifierNames($info['modifiers'] & 7), 'method'] : ['function'])]);
        $kind = $function->isClosure() ? 'Closure' : ($isMethod ? 'Method' : 'Function');
        $text = self::doc($info, $indent) . "$indent$kind [ <$facts> $words " . ($info['byReference'] ? '&' : '') . "{$info['name']} ] {\n";
        $text .= $info['internal'] ? '' : "$indent  @@ {$info['file']} {$info['line']} - {$info['end']}\n";
        if ($function->isClosure() && $variables = array_keys($function->getStaticVariables())) {
            $text .= "\n$indent  - Bound Variables [" . count($variables) . "] {\n";
            foreach ($variables as $index => $name) {
                $text .= "$indent      Variable #$index [ \$$name ]\n";
            }
            $text .= "$indent  }\n";
        }
        if ($info['parameters'] || $info['result'] || $info['internal']) {
            $text .= "\n$indent  - Parameters [" . count($info['parameters']) . "] {\n";
            foreach ($info['parameters'] as $position => $parameter) {
                $text .= "$indent    " . self::parameter($parameter, $position) . "\n";
            }
            $text .= "$indent  }\n";
        }
        $text .= $info['result'] ? "$indent  - " . ($info['tentative'] ? 'Tentative return' : 'Return') . " [ {$info['result']} ]\n" : '';
        return "$text$indent}\n";
    }

    private static function section(string $title, array $items, string $separator = ''): string
    {
        return "\n  - $title [" . count($items) . "] {\n" . implode($separator, $items) . "  }\n";
    }

    private static function heading(ReflectionClass $class, array $info): string
    {
        $words = ['<' . self::origin($info['internal'], $info['extension']) . '>', ...($class->isIterable() ? ['<iterateable>'] : [])];
        $backing = $info['kind'] === 'enum' && $class->hasProperty('value') ? ': ' . $class->getProperty('value')->getType() : '';
        $words = [...$words, ...($info['kind'] === 'class' ? Reflection::getModifierNames($info['modifiers']) : []), $info['kind'], $info['name'] . $backing];
        if ($info['parent']) {
            $words[] = 'extends ' . $info['parent']::class;
        }
        if ($info['interfaces']) {
            $words[] = ($info['kind'] === 'interface' ? 'extends ' : 'implements ') . implode(', ', $info['interfaces']);
        }
        $kind = $class instanceof ReflectionObject ? 'Object of class' : ucfirst($info['kind']);
        return "$kind [ " . implode(' ', $words) . " ] {\n" . ($info['internal'] ? '' : "  @@ {$info['file']} {$info['line']}-{$info['end']}\n");
    }

    public static function type(ReflectionClass $class): string
    {
        $info = __Access::info($class);
        $items = array_fill_keys(['Enum cases', 'Constants', 'Static properties', 'Static methods', 'Properties', 'Dynamic properties', 'Methods'], []);
        foreach (__Describe::constants($info['class']) as $name => $it) {
            $backing = $it['case'] ? __Access::initial($it['handle']) : null;
            $items[$it['case'] ? 'Enum cases' : 'Constants'][] = $it['case']
                ? self::doc($it, '    ') . "    Case $name" . ($backing === null ? '' : " = $backing") . "\n"
                : self::constant($it, '    ');
        }
        foreach ($class->getProperties() as $it) {
            $items[$it->isStatic() ? 'Static properties' : ($it->isDynamic() ? 'Dynamic properties' : 'Properties')][] = self::property(__Access::info($it), '    ');
        }
        foreach ($class->getMethods() as $it) {
            $items[$it->isStatic() ? 'Static methods' : 'Methods'][] = self::function($it, '    ');
        }
        $text = self::doc($info, '') . self::heading($class, $info);
        foreach ($items as $title => $listed) {
            if (($title !== 'Enum cases' || $info['kind'] === 'enum') && ($title !== 'Dynamic properties' || $class instanceof ReflectionObject)) {
                $text .= self::section($title, $listed, str_ends_with($title, 'ethods') ? "\n" : '');
            }
        }
        return "$text}\n";
    }
}
