<?php

/** A connection to a PostgreSQL server. */
final class __Pgsql
{
    private const FATAL = 7;
    private const VARIABLES = ['host' => 'PGHOST', 'hostaddr' => 'PGHOSTADDR', 'port' => 'PGPORT', 'dbname' => 'PGDATABASE',
        'user' => 'PGUSER', 'password' => 'PGPASSWORD', 'options' => 'PGOPTIONS', 'application_name' => 'PGAPPNAME',
        'client_encoding' => 'PGCLIENTENCODING', 'connect_timeout' => 'PGCONNECT_TIMEOUT', 'sslmode' => 'PGSSLMODE',
        'sslcert' => 'PGSSLCERT', 'sslkey' => 'PGSSLKEY', 'sslrootcert' => 'PGSSLROOTCERT'];
    /** These change nothing here. One that asks for more safety is refused instead. */
    private const IGNORED = ['fallback_application_name', 'keepalives', 'keepalives_idle', 'keepalives_interval', 'keepalives_count',
        'tcp_user_timeout', 'sslcompression', 'sslsni', 'gssencmode', 'channel_binding', 'target_session_attrs'];

    public $onNotice = null;
    private int $names = 0;

    private static function refused(string $message): __SqlError { return new __SqlError('08006', self::FATAL, $message); }

    /** From a URI, or from `key=value` pairs with spaces or semicolons between them. */
    public static function settings(string $source): array
    {
        if (preg_match('~^postgres(?:ql)?://(?:([^:@/]*)(?::([^@/]*))?@)?(\[.*?\]|[^:/?]*)(?::(\d+))?(?:/([^?]*))?(?:\?(.*))?$~s', $source, $parts)) {
            parse_str($parts[6] ?? '', $query);
            $parts = array_map(rawurldecode(...), array_slice($parts + array_fill(0, 6, ''), 1, 5));
            return array_filter($query, is_string(...)) + array_filter(array_combine(['user', 'password', 'host', 'port', 'dbname'], $parts), strlen(...));
        }
        preg_match_all('/([^\s=]+)\s*(?:(=)\s*(?|\'((?:[^\'\\\\]|\\\\.)*+)\'|((?:[^\s\\\\]|\\\\.)*+)))?/s', strtr($source, ';', ' '), $pairs);
        foreach (array_keys($pairs[2], '') as $at) throw self::refused("missing \"=\" after \"{$pairs[1][$at]}\" in connection info string");
        return array_combine($pairs[1], preg_replace('/\\\\(.)/s', '$1', $pairs[3]));
    }

    public function connect(array $given): void
    {
        foreach ($given as $name => $value) {
            $isIgnored = in_array($name, self::IGNORED, true) && !in_array($value, ['require', 'read-write', 'read-only', 'primary', 'standby'], true);
            if (!isset(self::VARIABLES[$name]) && !$isIgnored) throw self::refused("invalid connection option \"$name\"");
        }
        foreach (self::VARIABLES as $name => $variable) $given[$name] = ($given[$name] ?? '') === '' ? (string) getenv($variable) : $given[$name];
        $mode = $given['sslmode'] ?: ($given['sslrootcert'] === 'system' ? 'verify-full' : 'prefer');
        if (!in_array($mode, ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'], true)) throw self::refused("invalid sslmode value: \"$mode\"");
        $own = getenv('HOME') . '/.postgresql/root.crt';
        $authority = $given['sslrootcert'] ?: ($mode !== 'prefer' && @is_file($own) ? $own : '');
        if ($authority === '' && str_starts_with($mode, 'verify')) throw self::refused("root certificate file \"$own\" does not exist");
        $options = ['user' => $given['user'] ?: posix_getpwuid(posix_geteuid())['name'] ?? '', 'database' => $given['dbname'], 'sslmode' => $mode,
            'timeout' => (int) $given['connect_timeout'], 'ca' => $authority === 'system' ? '' : $authority, 'checksChain' => $authority !== '',
            'checksName' => $mode === 'verify-full', 'certificate' => $given['sslcert'], 'key' => $given['sslkey']] + $given;
        [$ports, $addresses, $failures] = [explode(',', $given['port']), explode(',', $given['hostaddr']), []];
        foreach (explode(',', $given['host']) as $index => $host) {
            [$port, $address] = [(int) ($ports[$index] ?? $ports[0]) ?: 5432, $addresses[$index] ?? '' ?: $host];
            if ($address === '') $address = @is_dir('/var/run/postgresql') ? '/var/run/postgresql' : '/tmp';
            $socket = $address[0] === '/' ? "$address/.s.PGSQL.$port" : '';
            try {
                $this->open(['host' => $host ?: $address, 'address' => $address, 'port' => $port, 'socket' => $socket] + $options);
                return;
            } catch (__SqlError $error) {
                $failures[] = 'connection to server ' . ($socket ? "on socket \"$socket\"" : "at \"$address\", port $port") . " failed: {$error->getMessage()}";
            }
        }
        throw self::refused(implode("\n", $failures));
    }

    public function newName(string $kind): string { return sprintf('pdo_%s_%08x', $kind, ++$this->names); }

    /** The columns, the rows and the count of an answer, unless it is an error. */
    public function checked(array $answer, string $sql): array
    {
        [$columns, $rows, $tag, $error, $notices] = $answer;
        foreach ($notices as $notice) if ($this->onNotice) ($this->onNotice)(self::worded($notice, $sql, false) . "\n");
        if ($error) throw new __SqlError($error['C'] ?? 'HY000', self::FATAL, self::worded($error, $sql, true));
        return [$columns, $rows, (int) strrchr($tag, ' ')];
    }

    public function query(string $sql, ?string $input = null): array { return $this->checked($this->simple($sql, $input), $sql); }

    /** The first value that a statement gives. */
    public function value(string $sql, string ...$values): mixed
    {
        [$columns, $rows] = $this->checked($this->extended('', $sql, $values, ''), $sql);
        return $rows ? self::decode($rows[0], $columns[1])[0] : null;
    }

    private static function worded(array $fields, string $sql, bool $hasContext): string
    {
        $text = ($fields['S'] ?? '') . ':  ' . ($fields['M'] ?? '');
        if (isset($fields['P']) || isset($fields['p'], $fields['q'])) {
            $text .= isset($fields['P']) ? self::pointer($sql, (int) $fields['P']) : self::pointer($fields['q'], (int) $fields['p']);
        }
        foreach (['D' => 'DETAIL', 'H' => 'HINT', 'q' => 'QUERY'] + ($hasContext ? ['W' => 'CONTEXT'] : []) as $letter => $label) {
            if (isset($fields[$letter])) $text .= "\n$label:  $fields[$letter]";
        }
        return $text;
    }

    /** The line that has a character, cut to 60 columns, with a mark beneath it. */
    private static function pointer(string $sql, int $position): string
    {
        $before = explode("\n", mb_substr($sql, 0, max(0, $position - 1), 'UTF-8'));
        [$label, $at] = ['LINE ' . count($before) . ': ', mb_strlen(end($before), 'UTF-8')];
        $line = strtr(rtrim(explode("\n", $sql)[count($before) - 1], "\r"), "\t", ' ');
        $end = min($length = mb_strlen($line, 'UTF-8'), max(60, $at + 10));
        if (($start = max(0, $end - 60)) > 0) $label .= '...';
        return "\n$label" . mb_substr($line, $start, $end - $start, 'UTF-8') . ($end < $length ? '...' : '')
            . "\n" . str_repeat(' ', strlen($label) + $at - $start) . '^';
    }
}

/** An open large object, for a stream. The server closes it when the transaction ends. */
final class __PgsqlLarge
{
    public function __construct(private __Pgsql $link, private int $descriptor) {}

    public function read(int $most): string|false { return $this->call('loread($1, $2)', $most); }
    public function write(string $bytes): int|false { return $this->call('lowrite($1, $2)', '\x' . bin2hex($bytes)); }
    public function seek(int $offset, int $whence): int|false { return $this->call('lo_lseek64($1, $2, $3)', $offset, $whence); }

    private function call(string $call, string ...$arguments): mixed
    {
        try {
            return $this->link->value("SELECT pg_catalog.$call", $this->descriptor, ...$arguments);
        } catch (__SqlError) {
            return false;
        }
    }
}
