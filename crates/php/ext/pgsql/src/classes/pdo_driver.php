<?php

final class __PdoPgsql extends __PdoDriver
{
    const NAME = 'pgsql';
    const OLD_METHODS = ['copyFromArray', 'copyFromFile', 'copyToArray', 'copyToFile', 'lobCreate', 'lobOpen', 'lobUnlink',
        'getNotify', 'getPid', 'setNoticeCallback'];
    private const DISABLE_PREPARES = 1000;
    private const READS = 0x40000, WRITES = 0x20000;

    public __Pgsql $link;
    private bool $emulates = false;
    private bool $keepsNoStatements = false;

    public function __construct(string $source, ?string $user, ?string $password, array $options)
    {
        $this->link = new __Pgsql;
        $this->link->connect(__Pgsql::settings($source)
            + ['user' => $user ?? '', 'password' => $password ?? '', 'connect_timeout' => (string) ($options[PDO::ATTR_TIMEOUT] ?? 30)]);
    }

    public function exec(string $sql): int
    {
        [$columns, , $count] = $this->link->query($sql);
        return $columns ? 0 : $count;
    }

    public function inTransaction(): bool { return $this->link->state()[1]; }

    public function lastInsertId(?string $name): string
    {
        return (string) ($name === null ? $this->link->value('SELECT LASTVAL()') : $this->link->value('SELECT CURRVAL($1)', $name));
    }

    public function prepare(string $sql, array $options): __PdoCursor
    {
        $hasBackslashes = $this->link->setting('standard_conforming_strings') !== 'on';
        $template = new __PdoTemplate(__PdoTemplate::split($sql, self::NAME, $this->link->setting('client_encoding'), $hasBackslashes));
        $scrolls = ($options[PDO::ATTR_CURSOR] ?? PDO::CURSOR_FWDONLY) == PDO::CURSOR_SCROLL;
        $emulates = $scrolls || ($options[PDO::ATTR_EMULATE_PREPARES] ?? $this->emulates);
        $name = $emulates || ($options[self::DISABLE_PREPARES] ?? $this->keepsNoStatements) ? '' : $this->link->newName('stmt');
        return new __PdoPgsqlCursor($this, $template, $emulates ? null : $template->numbered(), $name, $scrolls);
    }

    public function quote(string $text, int $type): string|false
    {
        $text = $this->link->escape(($type & ~__PdoCursor::FLAGS) === PDO::PARAM_LOB ? '\x' . bin2hex($text) : explode("\0", $text, 2)[0]);
        return $text === null ? false : "'$text'";
    }

    public function openLarge(string $id, string $mode)
    {
        $descriptor = $this->link->value('SELECT pg_catalog.lo_open($1, $2)', $id, self::READS | (strpbrk($mode, 'w+') ? self::WRITES : 0));
        return __Database::stream(new __PgsqlLarge($this->link, $descriptor), 'pgsql', $mode);
    }

    public function copy(string $table, ?string $fields, string $separator, string $null, ?string $input): array
    {
        $delimiter = $this->quote($separator[0] ?? "\t", PDO::PARAM_STR);
        // The text for null is given as the inside of an `E` string.
        $null = preg_replace("/\\\\.(*SKIP)(*FAIL)|['\\\\]/s", '$0$0', $null);
        $direction = $input === null ? 'TO STDOUT' : 'FROM STDIN';
        return $this->link->query("COPY $table " . ($fields ? "($fields) " : '') . "$direction WITH DELIMITER $delimiter NULL AS E'$null'", $input)[1];
    }

    protected function ownAttribute(int $attribute): ?array
    {
        $link = $this->link;
        return match ($attribute) {
            PDO::ATTR_CLIENT_VERSION => [strtok($link->setting('server_version'), ' ')],
            PDO::ATTR_SERVER_VERSION => [$link->setting('server_version')],
            PDO::ATTR_CONNECTION_STATUS => [$link->state()[0] ? 'Connection OK; waiting to send.' : 'Bad connection.'],
            PDO::ATTR_SERVER_INFO => [sprintf('PID: %d; Client Encoding: %s; Is Superuser: %s; Session Authorization: %s; Date Style: %s',
                $link->state()[2], ...array_map($link->setting(...), ['client_encoding', 'is_superuser', 'session_authorization', 'DateStyle']))],
            PDO::ATTR_EMULATE_PREPARES => [$this->emulates],
            self::DISABLE_PREPARES => [$this->keepsNoStatements],
            default => null,
        };
    }

    protected function setOwnAttribute(int $attribute, mixed $value): bool
    {
        return null !== match ($attribute) {
            PDO::ATTR_EMULATE_PREPARES => $this->emulates = self::truth($value),
            self::DISABLE_PREPARES => $this->keepsNoStatements = self::truth($value),
            PDO::ATTR_PREFETCH => self::truth($value),
            default => null,
        };
    }
}

final class __PdoPgsqlCursor extends __PdoCursor
{
    private const OID = 26;
    private const TYPES = [16 => 'bool', 17 => 'bytea', 20 => 'int8', 21 => 'int2', 23 => 'int4', 25 => 'text', 700 => 'float4',
        701 => 'float8', 1043 => 'varchar', 1082 => 'date', 1114 => 'timestamp'];

    private ?array $columns = null;
    private array $rows = [];
    private int $position = 0;
    /** Set once the server has prepared it, which it keeps until this value ends. */
    private $closer = null;

    /** It is emulated if it has no text for the server. */
    public function __construct(__PdoDriver $driver, protected ?__PdoTemplate $template, private ?string $sql, private string $name, private bool $scrolls)
    {
        parent::__construct($driver);
    }

    public function literal(int|string $key): string
    {
        $value = $this->value($key);
        return match (true) {
            $value === null => 'NULL',
            is_int($value) => (string) $value,
            is_bool($value) => $value ? "'t'" : "'f'",
            default => $this->driver->quote($value, $this->types[$key] ?? PDO::PARAM_STR) ?: throw new __SqlError('HY000', 7, 'invalid multibyte character'),
        };
    }

    protected function run(): array
    {
        [$link, $this->rows, $this->position] = [$this->driver->link, [], 0];
        [$this->columns, $this->rows, $this->rowCount] = $this->sql === null ? $link->query($this->sent = $this->template->filled($this)) : $this->send($link);
        if ($this->columns) $this->rowCount = count($this->rows);
        return $this->columns[0] ?? [];
    }

    private function send(__Pgsql $link): array
    {
        [$values, $formats] = [[], ''];
        $keys = $this->template->keysOf($this->values);
        if (count($keys) < count($this->values) && $this->template->hasPlaceholders()) throw new __SqlError('HY093', 0, 'parameter was not defined');
        // A text may have the server's own placeholders.
        if (!$this->template->hasPlaceholders() && ksort($this->values)) $keys = array_keys($this->values);
        foreach ($keys as $key) {
            $value = $this->given($key);
            $formats .= (int) $this->isLarge($key);
            $values[] = is_bool($value) ? ($value ? 't' : 'f') : ($value === null ? null : (string) $value);
        }
        $answer = $link->extended($this->name, $this->closer ? null : $this->sql, $values, $formats);
        if ($answer[5] && $this->name !== '') $this->closer = $link->closer($this->name);
        return $link->checked($answer, $this->sql);
    }

    protected function next(int $orientation, int $offset): ?array
    {
        $count = count($this->rows);
        $wanted = match ($this->scrolls ? $orientation : PDO::FETCH_ORI_NEXT) {
            PDO::FETCH_ORI_PRIOR => $this->position - 1,
            PDO::FETCH_ORI_FIRST => 1,
            PDO::FETCH_ORI_LAST => $count,
            PDO::FETCH_ORI_ABS => $offset < 0 ? $count + 1 + $offset : $offset,
            PDO::FETCH_ORI_REL => $this->position + $offset,
            default => $this->position + 1,
        };
        $this->position = (int) max(0, min($wanted, $count + 1));
        if (!$this->columns || ($packet = $this->rows[$this->position - 1] ?? null) === null) return null;
        $row = __Pgsql::decode($packet, $layout = $this->columns[1]);
        for ($index = -1; ($index = strpos($layout, 'x', $index + 1)) !== false;) {
            if ($row[$index] !== null) $row[$index] = self::stream($row[$index]);
        }
        return $row;
    }

    protected function converted(mixed $value, int $type, int $index): mixed
    {
        $isLarge = $type === PDO::PARAM_LOB && $value !== null && $this->columns[2][$index][1] === self::OID;
        return $isLarge ? $this->driver->openLarge($value, 'rwb') : parent::converted($value, $type, $index);
    }

    protected function unknown(string $name): string { return $name; }
    public function close(): void { $this->rows = []; }

    public function describe(int $index): array
    {
        [$link, [$table, $type, $size, $modifier]] = [$this->driver->link, $this->columns[2][$index]];
        $facts = array_filter([
            'pgsql:oid' => $type,
            'pgsql:table_oid' => $table,
            'table' => $table ? $link->value('SELECT relname FROM pg_catalog.pg_class WHERE oid = $1', $table) : null,
            'native_type' => self::TYPES[$type] ?? $link->value('SELECT typname FROM pg_catalog.pg_type WHERE oid = $1', $type),
            'pdo_type' => $type === self::OID ? PDO::PARAM_LOB
                : ['b' => PDO::PARAM_BOOL, 'i' => PDO::PARAM_INT, 'x' => PDO::PARAM_LOB][$this->columns[1][$index]] ?? PDO::PARAM_STR,
        ], fn (mixed $fact) => $fact !== null);
        return [$facts, $size, $modifier];
    }

    public function attribute(int $attribute): ?array { return $attribute === PDO::ATTR_EMULATE_PREPARES ? [$this->sql === null] : null; }
}
