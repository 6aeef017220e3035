<?php

namespace {
    final class __Composer {}

    final class __Unit {}
}

namespace Creole {
    /** Makes a class, with the composer that makes declared ones. */
    final class TypeBuilder
    {
        private const string WORD = '[a-zA-Z_\x80-\xff][\w\x80-\xff]*';

        private array $parents = [];
        private array $interfaces = [];
        private array $traits = [];
        private array $methods = [];
        private string $members = '';

        public function __construct(private readonly string $name, private readonly bool $abstract = false, private readonly bool $final = false)
        {
            self::__require('class name', $name, '\\\\?(' . self::WORD . '\\\\)*' . self::WORD);
        }

        /** All that goes into the skeleton passes here, so that none of it is taken for code. */
        private static function __require(string $what, string $text, string $pattern): string
        {
            return preg_match("/^($pattern)$/D", $text) ? $text : throw new \ValueError("\"$text\" is not a valid $what");
        }

        private static function __modifiers(string $visibility, bool $static): string
        {
            return self::__require('visibility', $visibility, 'public|protected|private') . ($static ? ' static' : '');
        }

        private static function __literal(mixed $value, int $depth = 0): string
        {
            if (is_array($value) && $depth < 100) {
                $elements = '';
                foreach ($value as $key => $element) $elements .= self::__literal($key) . ' => ' . self::__literal($element, $depth + 1) . ', ';
                return "[$elements]";
            }
            if (is_scalar($value) || $value === null || $value instanceof \UnitEnum) return var_export($value, true);
            throw new \TypeError('A default must be null, a scalar, an enum case or an array of those, not ' . get_debug_type($value));
        }

        /** As much of a magic method's heading as the compiler has rules for. Python's functions are taken to fit. */
        private static function __heading(string $name, object $function): string
        {
            if (!str_starts_with($name, '__') || $function::class !== \Closure::class) {
                $count = ['__get' => 1, '__set' => 2, '__isset' => 1, '__unset' => 1, '__call' => 2, '__callstatic' => 2, '__unserialize' => 1, '__set_state' => 1];
                return '(' . implode(', ', array_slice(['$first', '$second'], 0, $count[strtolower($name)] ?? 0)) . ')';
            }
            $declared = new \ReflectionFunction($function);
            $parameters = [];
            foreach ($declared->getParameters() as $it) {
                $parameters[] = $it->getType() . ($it->isPassedByReference() ? ' &' : ' ') . ($it->isVariadic() ? '...$' : '$') . $it->name;
            }
            return '(' . implode(', ', $parameters) . ')' . ($declared->hasReturnType() ? ': ' . $declared->getReturnType() : '');
        }

        public function addParent(string|object $class): static
        {
            if ($this->parents) throw new \CompileError("Class $this->name cannot extend more than one class");
            $this->parents[] = $class;
            return $this;
        }

        public function addInterface(string|object $interface): static
        {
            $this->interfaces[] = $interface;
            return $this;
        }

        public function addTrait(string|object $trait): static
        {
            $this->traits[] = $trait;
            return $this;
        }

        public function addAttribute(string $name, mixed $default = null, ?string $type = null, string $visibility = 'public', bool $static = false, bool $readonly = false): static
        {
            $class = '\\\\?(' . self::WORD . '\\\\)*' . self::WORD;
            $alternative = "$class(&$class)*|\\($class(&$class)+\\)";
            // A name in a string is a full one, whatever the namespace.
            $keywords = 'int|float|string|bool|array|object|mixed|iterable|callable|null|true|false|void|never|self|parent|static';
            $declared = $type === null ? '' : preg_replace(
                "/(?<![\\w\\x80-\\xff\\\\])(?!($keywords)(?![\\w\\x80-\\xff\\\\]))(?=[a-z_\\x80-\\xff])/i",
                '\\\\',
                self::__require('type', $type, "\\??($alternative)(\\|($alternative))*"),
            );
            $isNullable = !$readonly && preg_match('/^\?|^mixed$|(^|\|)null($|\|)/i', $declared);
            $initial = $default !== null || $isNullable ? ' = ' . self::__literal($default) : '';
            $modifiers = self::__modifiers($visibility, $static) . ($readonly ? ' readonly' : '');
            $this->members .= "$modifiers $declared $" . self::__require('attribute name', $name, self::WORD) . "$initial; ";
            return $this;
        }

        public function addMethod(string $name, object $function, string $visibility = 'public', bool $static = false, bool $final = false): static
        {
            if (!\__Composer::canBeMethod($function)) {
                throw new \TypeError('A method must be an anonymous function of PHP, or a function of Python');
            }
            $name = ['__init__' => '__construct', '__del__' => '__destruct', '__str__' => '__toString', '__call__' => '__invoke'][$name] ?? $name;
            $modifiers = ($final ? 'final ' : '') . self::__modifiers($visibility, $static);
            $this->members .= "$modifiers function " . self::__require('method name', $name, self::WORD) . self::__heading($name, $function) . ' {} ';
            $this->methods[$name] = $function;
            return $this;
        }

        /** Declares the class. PHP gets its name, and Python the class itself. */
        public function compose(): string|object
        {
            $steps = explode('\\', ltrim($this->name, '\\'));
            $head = ($this->abstract ? 'abstract ' : '') . ($this->final ? 'final ' : '') . 'class ' . array_pop($steps);
            $namespace = implode('\\', $steps);
            return \__Composer::compose("namespace $namespace { $head { $this->members} }", $this->parents, $this->interfaces, $this->traits, $this->methods);
        }
    }

    /** A source or a compiled file of either language, which is loaded and has not run. */
    final class Module
    {
        public readonly string $language;

        private function __construct(private readonly \__Unit $unit, string $language, string $path, ?string $bytes)
        {
            if ($language !== 'php' && $language !== 'python') throw new \ValueError('The language must be "php" or "python"');
            $unit->load($language === 'python', $path, $bytes);
            $this->language = $unit->language();
        }

        public static function fromFile(string|\Stringable $path, ?string $language = null): self
        {
            return new self(new \__Unit(), $language ?? (str_ends_with("$path", '.py') ? 'python' : 'php'), "$path", null);
        }

        public static function fromStream(mixed $stream, string $language = 'php', string $name = 'stream'): self
        {
            $bytes = stream_get_contents($stream);
            return new self(new \__Unit(), $language, $name, $bytes === false ? throw new \ValueError("Cannot read '$name'") : $bytes);
        }

        public function functions(): array { return $this->unit->functions(); }
        public function classes(): array { return $this->unit->classes(); }

        /** Runs PHP as `require` does at the top level, and gives its result. Runs Python as a new module, and gives that. */
        public function run(): mixed { return $this->unit->run(); }
    }
}
