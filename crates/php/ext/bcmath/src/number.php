<?php

namespace BcMath;

final readonly class Number implements \Stringable
{
    private bool $__isZero;
    public string $value;
    public int $scale;

    public function __construct(string|int $num)
    {
        $this->__become(self::__isWellFormed($num) ? $num : throw self::__refusal('__construct', 1, 'num', 'is not well-formed'));
    }

    public function add(Number|string|int $num, ?int $scale = null): Number { return $this->__method('add', $num, $scale); }
    public function sub(Number|string|int $num, ?int $scale = null): Number { return $this->__method('sub', $num, $scale); }
    public function mul(Number|string|int $num, ?int $scale = null): Number { return $this->__method('mul', $num, $scale); }
    public function div(Number|string|int $num, ?int $scale = null): Number { return $this->__method('div', $num, $scale); }
    public function mod(Number|string|int $num, ?int $scale = null): Number { return $this->__method('mod', $num, $scale); }

    public function divmod(Number|string|int $num, ?int $scale = null): array
    {
        $num = self::__argument('divmod', 1, 'num', $num);
        $parts = bcdivmod($this->value, $num, self::__scale('divmod', 2, $scale) ?? max($this->scale, self::__decimals($num)));
        return [new self($parts[0]), new self($parts[1])];
    }

    public function powmod(Number|string|int $exponent, Number|string|int $modulus, ?int $scale = null): Number
    {
        $exponent = self::__argument('powmod', 1, 'exponent', $exponent);
        $modulus = self::__argument('powmod', 2, 'modulus', $modulus);
        $scale = self::__scale('powmod', 3, $scale);
        return match (true) {
            !self::__isWhole($this->value) => throw new \ValueError('Base number cannot have a fractional part'),
            !self::__isWhole($exponent) => throw self::__refusal('powmod', 1, 'exponent', 'cannot have a fractional part'),
            bccomp($exponent, '0', 0) < 0 => throw self::__refusal('powmod', 1, 'exponent', 'must be greater than or equal to 0'),
            !self::__isWhole($modulus) => throw self::__refusal('powmod', 2, 'modulus', 'cannot have a fractional part'),
            default => new self(bcpowmod($this->value, $exponent, $modulus, $scale ?? 0)),
        };
    }

    public function pow(Number|string|int $exponent, ?int $scale = null): Number
    {
        return self::__power($this->value, self::__argument('pow', 1, 'exponent', $exponent), self::__scale('pow', 2, $scale), self::class . '::pow(): Argument #1 ($exponent) exponent');
    }

    public function sqrt(?int $scale = null): Number
    {
        $scale = self::__scale('sqrt', 1, $scale);
        if ($this->value[0] === '-') throw new \ValueError('Base number must be greater than or equal to 0');
        return self::__inexact('bcsqrt', $scale, $this->value);
    }

    public function floor(): Number { return new self(bcfloor($this->value)); }
    public function ceil(): Number { return new self(bcceil($this->value)); }

    public function round(int $precision = 0, \RoundingMode $mode = \RoundingMode::HalfAwayFromZero): Number
    {
        if ($precision > 0x7FFFFFFF) throw self::__refusal('round', 1, 'precision', 'must be between ' . PHP_INT_MIN . ' and 2147483647');
        return new self(bcround($this->value, $precision, $mode));
    }

    public function compare(Number|string|int $num, ?int $scale = null): int
    {
        $num = self::__argument('compare', 1, 'num', $num);
        return bccomp($this->value, $num, self::__scale('compare', 2, $scale) ?? max($this->scale, self::__decimals($num)));
    }

    public function __toString(): string { return $this->value; }
    public function __serialize(): array { return ['value' => $this->value]; }

    public function __unserialize(array $data): void
    {
        $value = $data['value'] ?? '';
        $this->__become(is_string($value) && $value !== '' && self::__isWellFormed($value) ? $value : throw new \Exception('Invalid serialization data for BcMath\Number object'));
    }

    private function __toBool(): bool { return !$this->__isZero; }
    private static function __decimals(string $digits): int { return strlen(strstr($digits, '.') ?: '.') - 1; }
    private static function __isWhole(string $digits): bool { return trim(strstr($digits, '.'), '.0') === ''; }
    private static function __isWellFormed(string $digits): bool { return preg_match('/^[-+]?+\d*+(\.\d*+)?$/D', $digits); }

    private function __become(string $digits): void
    {
        $this->value = bcadd($digits, '0', self::__decimals($digits));
        $this->scale = self::__decimals($digits);
        $this->__isZero = trim($this->value, '0.') === '';
    }

    private static function __refusal(string $method, int $position, string $name, string $why): \ValueError
    {
        return new \ValueError(self::class . "::$method(): Argument #$position (\$$name) $why");
    }

    private static function __argument(string $method, int $position, string $name, string $digits): string
    {
        return self::__isWellFormed($digits) ? $digits : throw self::__refusal($method, $position, $name, 'is not well-formed');
    }

    private static function __scale(string $method, int $position, ?int $scale): ?int
    {
        return (int) $scale >= 0 && $scale <= 0x7FFFFFFF ? $scale : throw self::__refusal($method, $position, 'scale', 'must be between 0 and 2147483647');
    }

    private function __method(string $method, string $digits, ?int $scale): self
    {
        return self::__calculate("bc$method", $this->value, self::__argument($method, 1, 'num', $digits), self::__scale($method, 2, $scale));
    }

    private static function __calculate(string $function, string $left, string $right, ?int $scale): self
    {
        if ($function === 'bcdiv') return self::__inexact($function, $scale, $left, $right);
        $scales = [self::__decimals($left), self::__decimals($right)];
        return new self($function($left, $right, $scale ?? ($function === 'bcmul' ? array_sum($scales) : max($scales))));
    }

    /** Unless a scale is asked for, the result has up to ten more decimals than the first operand. */
    private static function __inexact(string $function, ?int $scale, string ...$operands): self
    {
        $digits = $function(...$operands, scale: $scale ?? self::__decimals($operands[0]) + 10);
        return new self($scale === null ? substr($digits, 0, -10) . rtrim(substr($digits, -10), '0') : $digits);
    }

    private static function __power(string $base, string $exponent, ?int $scale, string $subject): self
    {
        if (!self::__isWhole($exponent)) throw new \ValueError("$subject cannot have a fractional part");
        $times = +bcfloor($exponent);
        if (!is_int($times)) throw new \ValueError("$subject is too large");
        if ($times < 0) return self::__inexact('bcpow', $scale, $base, $exponent);
        $scale ??= self::__decimals($base) * $times;
        return $scale <= 0x7FFFFFFF ? new self(bcpow($base, $exponent, $scale)) : throw new \ValueError('scale of the result is too large');
    }

    private function __operate(string $symbol, mixed $left, mixed $right): self|int|false|null
    {
        $operands = [];
        foreach (['Left' => $left, 'Right' => $right] as $side => $operand) {
            if (!is_scalar($operand) && !$operand instanceof self) return null;
            if (is_string($operand) && !self::__isWellFormed($operand)) {
                return $symbol === '<=>' ? false : throw new \ValueError("$side string operand cannot be converted to BcMath\\Number");
            }
            // The bitwise operator reports a lost fraction.
            $operands[] = (string) (is_float($operand) || is_bool($operand) ? $operand | 0 : $operand);
        }
        [$left, $right] = $operands;
        $function = ['+' => 'bcadd', '-' => 'bcsub', '*' => 'bcmul', '/' => 'bcdiv', '%' => 'bcmod'][$symbol] ?? null;
        return match ($symbol) {
            '<=>' => bccomp($left, $right, max(self::__decimals($left), self::__decimals($right))),
            '**' => self::__power($left, $right, null, 'exponent'),
            default => $function ? self::__calculate($function, $left, $right, null) : null,
        };
    }
}
