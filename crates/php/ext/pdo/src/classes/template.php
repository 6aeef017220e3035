<?php

/** A statement's text, cut at its placeholders, for a database that has another notation for them or none. */
final class __PdoTemplate
{
    /** The key of the parameter for each placeholder. */
    private array $keys = [];
    /** The key of each parameter that the database knows of, once the text has been rewritten for it. */
    private ?array $order = null;
    private bool $isNamed = false;

    public function __construct(private array $parts)
    {
        for ($at = 1; $at < count($parts); $at += 2) $this->keys[] = $parts[$at] === '?' ? $at >> 1 : $parts[$at];
        $this->isNamed = is_string($this->keys[0] ?? 0);
    }

    private static function wrong(string $detail = ''): __SqlError { return new __SqlError('HY093', 0, $detail); }

    private function joined(array $texts): string
    {
        $sql = $this->parts[0];
        foreach ($this->keys as $index => $key) {
            if (is_string($key) !== $this->isNamed) throw self::wrong('mixed named and positional parameters');
            $sql .= ($texts[$key] ?? '?') . $this->parts[2 * $index + 2];
        }
        return $sql;
    }

    /** With a question mark for each placeholder. */
    public function marked(): string
    {
        $this->order = $this->keys;
        return $this->joined([]);
    }

    /** With `$1` and so on. */
    public function numbered(): string
    {
        $this->order = array_keys(array_flip($this->keys));
        return $this->joined(array_map(fn (int $index) => '$' . ($index + 1), array_flip($this->order)));
    }

    /** Whether the database has been told of other parameters than this one. */
    public function lacks(string $name): bool { return $this->order !== null && !in_array($name, $this->order, true); }

    public function hasPlaceholders(): bool { return $this->keys !== []; }

    public function positionOf(string $name): ?int
    {
        return ($position = array_search($name, $this->order ?? [], true)) === false ? null : $position;
    }

    /** The keys of the values to send, in order, without any that are missing. A named placeholder may also be bound by its position. */
    public function keysOf(array $values): array
    {
        $keys = [];
        foreach ($this->order as $position => $key) {
            if (array_key_exists($key, $values)) $keys[] = $key;
            elseif (array_key_exists($position, $values)) $keys[] = $position;
        }
        return $keys;
    }

    /** With each value as a literal. */
    public function filled(__PdoCursor $cursor): string
    {
        if (!$cursor->values) return $this->joined(array_combine($this->keys, array_map(fn ($key) => is_int($key) ? '?' : $key, $this->keys)));
        [$literals, $wanted] = [[], array_flip($this->keys)];
        if (count($cursor->values) !== count($wanted)) {
            $this->joined([]);
            throw self::wrong('number of bound variables does not match number of tokens');
        }
        foreach ($wanted as $key => $_) {
            if (!array_key_exists($key, $cursor->values)) throw self::wrong('parameter was not defined');
            $literals[$key] = $cursor->literal($key);
        }
        // A negative number after a minus would start a comment.
        foreach ($this->keys as $index => $key) {
            if (str_ends_with($this->parts[2 * $index], '-') && $literals[$key][0] === '-') $literals[$key] = " $literals[$key]";
        }
        return $this->joined($literals);
    }
}
