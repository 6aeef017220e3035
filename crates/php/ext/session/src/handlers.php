<?php

interface SessionHandlerInterface
{
    public function open(string $path, string $name): bool;
    public function close(): bool;
    public function read(string $id): string|false;
    public function write(string $id, string $data): bool;
    public function destroy(string $id): bool;
    public function gc(int $max_lifetime): int|false;
}

interface SessionIdInterface
{
    public function create_sid(): string;
}

interface SessionUpdateTimestampHandlerInterface
{
    public function validateId(string $id): bool;
    public function updateTimestamp(string $id, string $data): bool;
}

class SessionHandler implements SessionHandlerInterface, SessionIdInterface
{
    public function open(string $path, string $name): bool { return __SessionStore::parent(false)->open($path, $name); }
    public function close(): bool { return __SessionStore::parent()?->close() ?? false; }
    public function read(string $id): string|false { return __SessionStore::parent()?->read($id) ?? false; }
    public function write(string $id, string $data): bool { return __SessionStore::parent()?->write($id, $data) ?? false; }
    public function destroy(string $id): bool { return __SessionStore::parent()?->destroy($id) ?? false; }
    public function gc(int $max_lifetime): int|false { return __SessionStore::parent()?->gc($max_lifetime) ?? false; }
    public function create_sid(): string { return __SessionStore::parent(false)->createId(); }
}

abstract class __SessionStore
{
    protected bool $isOpen = false;
    /** Whether the program's own function is running, or was when the program ended. */
    public bool $isBusy = false;

    /** The store that was in use before the program chose a handler of its own. */
    public static function parent(bool $mustBeOpen = true): ?self
    {
        if (!__Session::isActive()) throw new Error('Session is not active');
        $store = __Session::$builtIn ?? throw new Error('Cannot call default session handler');
        return $store->isOpen || !$mustBeOpen || __Session::warn('Parent session handler is not open') ? $store : null;
    }

    public function createId(): string { return __Session::randomId(); }

    public function touch(string $id, string $data): bool { return $this->write($id, $data); }

    /** Calls a function, and keeps its warning from the program's handler. */
    protected static function quietly(?string &$why, string $function, mixed ...$arguments): mixed
    {
        set_error_handler(static function (int $level, string $message) use (&$why): void { $why = substr(strrchr(": $message", ':'), 2); });
        try {
            return $function(...$arguments);
        } finally {
            restore_error_handler();
        }
    }
}

/** A file for each session, which is locked while it is in use. The path is `[DEPTH;[MODE;]]FOLDER`. */
final class __SessionFiles extends __SessionStore
{
    private string $folder;
    private int $depth;
    private int $mode;
    private $file = null;
    private ?string $lockedId = null;

    public function open(string $path, string $name): bool
    {
        $parts = explode(';', $path, 3);
        $this->folder = array_pop($parts) ?: sys_get_temp_dir();
        [$this->depth, $this->mode] = [(int) ($parts[0] ?? 0), intval($parts[1] ?? '600', 8)];
        return $this->isOpen = $this->depth >= 0 || __Session::warn('The first parameter in session.save_path is invalid');
    }

    public function close(): bool
    {
        [$this->file, $this->lockedId, $this->isOpen] = [null, null, false];
        return true;
    }

    private function path(string $id): ?string
    {
        if (!__Session::isValid($id) || strlen($id) <= $this->depth) return null;
        return implode('/', [$this->folder, ...str_split(substr($id, 0, $this->depth)), "sess_$id"]);
    }

    private function lock(string $id): bool
    {
        if ($id === $this->lockedId) return true;
        [$this->file, $this->lockedId] = [null, null];
        if (!$path = $this->path($id)) {
            return __Session::warn('Session ID is too long or contains illegal characters. Only the A-Z, a-z, 0-9, "-", and "," characters are allowed');
        }
        $mask = umask();
        umask($mask | ~$this->mode & 0777);
        $file = is_link($path) ? false : self::quietly($why, 'fopen', $path, 'c+b');
        umask($mask);
        if (!$file) {
            $why ??= 'Too many levels of symbolic links';
            $number = array_find(range(1, 133), static fn ($number) => posix_strerror($number) === $why);
            return __Session::warn("open($path, O_RDWR) failed: $why ($number)");
        }
        // In a shared folder, another user could have put the file there.
        if (posix_geteuid() !== 0 && !in_array(fstat($file)['uid'], [0, posix_getuid(), posix_geteuid()])) {
            return __Session::warn('Session data file is not created by your uid');
        }
        [$this->file, $this->lockedId] = [$file, $id];
        return flock($file, LOCK_EX);
    }

    public function has(string $id): bool { return ($path = $this->path($id)) && file_exists($path); }

    public function read(string $id): string|false { return $this->lock($id) ? stream_get_contents($this->file, offset: 0) : false; }

    public function write(string $id, string $data): bool
    {
        return $this->lock($id) && rewind($this->file) && fwrite($this->file, $data) === strlen($data) && ftruncate($this->file, strlen($data));
    }

    public function touch(string $id, string $data): bool { return $this->has($id) && self::quietly($why, 'touch', $this->path($id)) || $this->write($id, $data); }

    public function destroy(string $id): bool
    {
        [$this->file, $this->lockedId] = [null, null];
        return ($path = $this->path($id)) && (self::quietly($why, 'unlink', $path) || !file_exists($path));
    }

    public function gc(int $lifetime): int|false
    {
        if ($this->depth > 0 || !$folder = self::quietly($why, 'opendir', $this->folder)) return false;
        for ($count = 0; ($name = readdir($folder)) !== false;) {
            $changed = str_starts_with($name, 'sess_') ? self::quietly($why, 'filemtime', "$this->folder/$name") : false;
            if ($changed !== false && time() - $changed > $lifetime) $count += (int) self::quietly($why, 'unlink', "$this->folder/$name");
        }
        return $count;
    }
}

/** The keys and the paths of the phpredis extension: `tcp://HOST:PORT?auth=…&database=…&prefix=…&timeout=…`. */
final class __SessionRedis extends __SessionStore
{
    private $socket = null;
    private string $prefix;

    public function open(string $path, string $name): bool
    {
        [$address, $query] = explode('?', $path, 2) + [1 => ''];
        parse_str($query, $options);
        if (!str_contains($address, '://')) $address = (str_starts_with($address, '/') ? 'unix' : 'tcp') . "://$address";
        if (!str_starts_with($address, 'unix:') && !preg_match('/:\d+$/D', $address)) $address .= ':6379';
        $this->prefix = $options['prefix'] ?? 'PHPREDIS_SESSION:';
        $this->socket = self::quietly($why, 'stream_socket_client', $address, timeout: (float) ($options['timeout'] ?? 5));
        if (!$this->socket) return __Session::warn("Cannot connect to Redis at $address");
        stream_set_timeout($this->socket, (int) ceil($options['read_timeout'] ?? ini_get('default_socket_timeout')));
        return $this->isOpen = (!isset($options['auth']) || $this->ask('AUTH', ...array_values((array) $options['auth'])))
            && (!isset($options['database']) || $this->ask('SELECT', $options['database']));
    }

    /** The answer to a command; null for nil, and false after a warning. */
    private function ask(string ...$words): string|false|null
    {
        $command = '*' . count($words) . "\r\n" . implode(array_map(static fn ($word) => '$' . strlen($word) . "\r\n$word\r\n", $words));
        $line = self::quietly($why, 'fwrite', $this->socket, $command) ? fgets($this->socket) : false;
        $rest = substr((string) $line, 1, -2);
        if ($line && $line[0] === '-') return __Session::warn("Redis refused $words[0]: $rest");
        if ($line && $line[0] !== '$') return $rest;
        if ($rest === '-1') return null;
        $text = $line ? stream_get_contents($this->socket, (int) $rest + 2) : '';
        return strlen($text) === (int) $rest + 2 ? substr($text, 0, -2) : __Session::warn('The connection to Redis was lost');
    }

    private static function lifetime(): string { return (string) (max((int) __Session::get('gc_maxlifetime'), 0) ?: 1440); }

    public function close(): bool
    {
        [$this->socket, $this->isOpen] = [null, false];
        return true;
    }

    public function has(string $id): bool { return $this->ask('EXISTS', $this->prefix . $id) === '1'; }
    public function read(string $id): string|false { return $this->ask('GET', $this->prefix . $id) ?? ''; }
    public function write(string $id, string $data): bool { return $this->ask('SETEX', $this->prefix . $id, self::lifetime(), $data) === 'OK'; }
    public function touch(string $id, string $data): bool { return $this->ask('EXPIRE', $this->prefix . $id, self::lifetime()) === '1' || $this->write($id, $data); }
    public function destroy(string $id): bool { return $this->ask('DEL', $this->prefix . $id) !== false; }
    public function gc(int $lifetime): int { return 0; }
}

/** The program's own functions, in the order of the parameters of `session_set_save_handler`. */
final class __SessionCallbacks extends __SessionStore
{
    public ?string $class = null;

    public function __construct(private array $callbacks) {}

    private function call(int $index, string|int ...$arguments): mixed
    {
        if ($this->isBusy) return __Session::warn('Cannot call session save handler in a recursive manner');
        $this->isBusy = true;
        try {
            return $this->callbacks[$index](...$arguments);
        } finally {
            $this->isBusy = false;
        }
    }

    private function decide(int $index, string ...$arguments): bool
    {
        $result = $this->call($index, ...$arguments);
        return is_bool($result) ? $result : throw new TypeError('Session callback must have a return value of type bool, ' . get_debug_type($result) . ' returned');
    }

    public function writer(): string { return $this->class === null ? 'write' : "$this->class::write"; }
    public function open(string $path, string $name): bool { return $this->decide(0, $path, $name); }
    public function close(): bool { return $this->decide(1); }
    public function read(string $id): string|false { return is_string($data = $this->call(2, $id)) ? $data : false; }
    public function write(string $id, string $data): bool { return $this->decide(3, $id, $data); }
    public function destroy(string $id): bool { return $this->decide(4, $id); }
    public function gc(int $lifetime): int|false { return is_int($count = $this->call(5, $lifetime)) ? $count : ($count === true ? 1 : false); }

    public function createId(): string
    {
        $id = $this->callbacks[6] ? $this->call(6) : parent::createId();
        return is_string($id) ? $id : throw new Error('Session id must be a string');
    }

    public function has(string $id): bool { return $this->callbacks[7] ? $this->decide(7, $id) : (string) $this->read($id) !== ''; }
    public function touch(string $id, string $data): bool { return $this->decide($this->callbacks[8] ? 8 : 3, $id, $data); }
}
