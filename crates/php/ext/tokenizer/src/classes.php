<?php

class PhpToken implements Stringable
{
    public int $id;
    public string $text;
    public int $line;
    public int $pos;

    final public function __construct(int $id, string $text, int $line = -1, int $pos = -1)
    {
        $this->id = $id;
        $this->text = $text;
        $this->line = $line;
        $this->pos = $pos;
    }

    public function is($kind): bool
    {
        if (is_int($kind) || is_string($kind)) {
            return $kind === (is_int($kind) ? $this->id : $this->text);
        }
        if (!is_array($kind)) {
            throw new TypeError('PhpToken::is(): Argument #1 ($kind) must be of type string|int|array, ' . get_debug_type($kind) . ' given');
        }
        foreach ($kind as $one) {
            if (!is_int($one) && !is_string($one)) {
                throw new TypeError('PhpToken::is(): Argument #1 ($kind) must only have elements of type string|int, ' . get_debug_type($one) . ' given');
            }
            if ($one === (is_int($one) ? $this->id : $this->text)) {
                return true;
            }
        }
        return false;
    }

    public function isIgnorable(): bool
    {
        $id = $this->id;
        return $id === T_WHITESPACE || $id === T_COMMENT || $id === T_DOC_COMMENT || $id === T_OPEN_TAG;
    }

    public function getTokenName(): ?string
    {
        $name = $this->id < 256 ? chr($this->id & 255) : token_name($this->id);
        return $name === 'UNKNOWN' ? null : $name;
    }

    public function __toString(): string
    {
        return $this->text;
    }
}
