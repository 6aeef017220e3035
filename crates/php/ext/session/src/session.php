<?php

final class __Session
{
    public static string $id = '';
    /** The handler that `SessionHandler` passes its calls to. */
    public static ?object $builtIn = null;
    private static ?object $handler = null;
    private static ?object $chosen = null;
    private static ?string $stored = null;
    private static string $origin = '';
    private static bool $isInCookie = false;
    /** A fatal error may end the program while half of the data has been read. */
    private static bool $isLoaded = false;

    public static function get(string $name): string { return ini_get("session.$name"); }

    private static function isOn(string $name): bool { return filter_var(self::get($name), FILTER_VALIDATE_BOOL); }

    public static function isActive(): bool { return session_status() === PHP_SESSION_ACTIVE; }

    private static function where(): string
    {
        return ' (path: ' . self::get('save_path') . ')';
    }

    private static function fail(string $what): false
    {
        return self::warn("$what: " . strtolower(self::get('save_handler')) . self::where());
    }

    private static function hasSent(string $complaint): bool
    {
        return headers_sent($file, $line) && !self::warn("$complaint after headers have already been sent (sent from $file on line $line)");
    }

    public static function mayChange(string $what): bool
    {
        return self::isActive()
            ? self::warn("Session $what cannot be changed when a session is active (started from " . self::$origin . ')')
            : !self::hasSent("Session $what cannot be changed");
    }

    /** Changes a setting on behalf of the function that the program has called. */
    private static function set(string $name, string $value): bool
    {
        set_error_handler(static function (int $level, string $message) use (&$why): void { $why = strstr($message, ' '); });
        $before = ini_set("session.$name", $value);
        restore_error_handler();
        return $why === null ? $before !== false : self::warn(ltrim($why));
    }

    public static function setting(string $name, string $what, ?string $value): string|false
    {
        $before = self::get($name);
        if ($value !== null && !self::mayChange($what)) return false;
        if ($value !== null) self::set($name, $value);
        return $before;
    }

    public static function expiry(?int $minutes): int|false
    {
        $before = (int) self::get('cache_expire');
        return self::setting('cache_expire', 'cache expiration', $minutes === null ? null : "$minutes") !== false || self::isActive()
            ? $before : false;
    }

    public static function module(?string $name): string|false
    {
        $before = strtolower(self::get('save_handler'));
        if ($name === null) return $before;
        if (!self::mayChange('save handler module')) return false;
        if (!strcasecmp($name, 'user')) throw new ValueError('session_module_name(): Argument #1 ($module) cannot be "user"');
        if (!in_array(strtolower($name), ['files', 'redis'])) return self::warn("Session handler module \"$name\" cannot be found");
        self::force('session.save_handler', $name);
        return $before;
    }

    public static function id(?string $id): string|false
    {
        if ($id !== null && (self::isActive() || self::isOn('use_cookies')) && !self::mayChange('ID')) return false;
        [$before, self::$id] = [self::$id, $id ?? self::$id];
        return strstr("$before\0", "\0", true);
    }

    public static function cookie(): array
    {
        return [
            'lifetime' => (int) self::get('cookie_lifetime'), 'path' => self::get('cookie_path'), 'domain' => self::get('cookie_domain'),
            'secure' => self::isOn('cookie_secure'), 'partitioned' => self::isOn('cookie_partitioned'),
            'httponly' => self::isOn('cookie_httponly'), 'samesite' => self::get('cookie_samesite'),
        ];
    }

    public static function setCookie(array|int $first, ?string $path, ?string $domain, ?bool $secure, ?bool $httponly): bool
    {
        if (!self::isOn('use_cookies')) return self::warn('Session cookies cannot be used when session.use_cookies is disabled');
        if (!self::mayChange('cookie parameters')) return false;
        $given = array_filter(compact('path', 'domain', 'secure', 'httponly'), static fn ($value) => $value !== null);
        $subject = 'session_set_cookie_params(): Argument';
        if (is_int($first)) {
            $given = ['lifetime' => $first] + $given;
        } elseif ($name = array_key_first($given)) {
            $number = array_search($name, [2 => 'path', 'domain', 'secure', 'httponly']);
            throw new ValueError("$subject #$number (\$$name) must be null when argument #1 (\$lifetime_or_options) is an array");
        } else {
            foreach ($first as $name => $value) {
                if (is_int($name)) self::warn('Argument #1 ($lifetime_or_options) must contain only string keys');
                elseif (isset(self::cookie()[strtolower($name)])) $given[strtolower($name)] = $value;
                else self::warn("Argument #1 (\$lifetime_or_options) contains an unrecognized key \"$name\"");
            }
            if (!$given) throw new ValueError("$subject #1 (\$lifetime_or_options) must contain at least 1 valid key");
        }
        return array_all($given, static fn ($value, $name) => self::set("cookie_$name", is_bool(self::cookie()[$name]) ? ($value ? '1' : '0') : (string) $value));
    }

    private static function builtIn(): ?object
    {
        return match (strtolower(self::get('save_handler'))) {
            'files' => new __SessionFiles(),
            'redis' => new __SessionRedis(),
            default => null,
        };
    }

    public static function useCallbacks(array $callbacks): bool
    {
        if (!self::mayChange('save handler')) return false;
        self::$builtIn = self::builtIn() ?? self::$builtIn;
        self::$chosen = new __SessionCallbacks($callbacks);
        self::force('session.save_handler', 'user');
        return true;
    }

    public static function useObject(SessionHandlerInterface $handler, bool $registers): bool
    {
        $names = ['open', 'close', 'read', 'write', 'destroy', 'gc', 'create_sid', 'validateId', 'updateTimestamp'];
        $callbacks = array_map(static fn ($name) => method_exists($handler, $name) ? $handler->$name(...) : null, $names);
        if (!self::useCallbacks($callbacks)) return false;
        self::$chosen->class = $handler::class;
        if ($registers) register_shutdown_function('session_register_shutdown');
        return true;
    }

    public static function isValid(string $id): bool { return preg_match('/^[a-zA-Z0-9,-]{1,256}$/D', $id); }

    public static function randomId(): string
    {
        $letters = substr('0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,-', 0, 1 << min(max((int) self::get('sid_bits_per_character'), 4), 6));
        $bytes = random_bytes(min(max((int) self::get('sid_length'), 22), 256));
        return strtr($bytes, implode(array_map(chr(...), range(0, 255))), str_repeat($letters, 256 / strlen($letters)));
    }

    public static function createId(string $prefix): string|false
    {
        if (strlen($prefix) > 256) throw new ValueError('session_create_id(): Argument #1 ($prefix) cannot be longer than 256 characters');
        if ($prefix !== '' && !self::isValid($prefix)) {
            return self::warn('Prefix cannot contain special characters. Only the A-Z, a-z, 0-9, "-", and "," characters are allowed');
        }
        return $prefix . (self::isActive() ? self::$handler->createId() : self::randomId());
    }

    public static function encode(): string|false
    {
        if (!is_array($_SESSION ?? null)) return self::warn('Cannot encode non-existent session');
        $format = strtolower(self::get('serialize_handler'));
        if ($format === 'php_serialize') return serialize($_SESSION);
        [$named, $text] = [$_SESSION, ''];
        foreach (array_keys($named) as $name) {
            if (is_int($name)) self::warn("Skipping numeric key $name");
            elseif ($format === 'php' && str_contains($name, '|')) return self::warn("Failed to write session data. Data contains invalid key \"$name\"");
            if (is_int($name) || ($format !== 'php' && strlen($name) > 127)) unset($named[$name]);
        }
        foreach (array_map(null, array_keys($named), self::pieces($named)) as [$name, $piece]) {
            $text .= ($format === 'php' ? "$name|" : chr(strlen($name)) . $name) . $piece;
        }
        return $text === '' ? false : $text;
    }

    public static function decode(string $data): bool
    {
        if (!self::isActive()) return self::warn('Session data cannot be decoded when there is no active session');
        $format = strtolower(self::get('serialize_handler'));
        $values = $format !== 'php_serialize' ? self::named($data, $format !== 'php') : ($data === '' ? [] : @unserialize($data));
        if (is_array($values)) {
            $_SESSION = $format === 'php_serialize' || !is_array($_SESSION ?? null) ? $values : array_replace($_SESSION, $values);
            return true;
        }
        self::destroy();
        $_SESSION = [];
        return self::warn('Failed to decode session object. Session has been destroyed');
    }

    private static function announce(): void
    {
        [$name, $id] = [self::get('name'), urlencode(self::$id)];
        defined('SID') || define('SID', self::$isInCookie || self::isOn('use_only_cookies') ? '' : "$name=$id");
        if (self::$isInCookie || !self::isOn('use_cookies') || self::hasSent('Session cookies cannot be sent')) return;
        extract(self::cookie());
        self::retract("Set-Cookie: $name=");
        header("Set-Cookie: $name=$id"
            . ($lifetime > 0 ? '; expires=' . gmdate('D, d M Y H:i:s', time() + min($lifetime, 1 << 40)) . " GMT; Max-Age=$lifetime" : '')
            . ($path !== '' ? "; path=$path" : '') . ($domain !== '' ? "; domain=$domain" : '') . ($secure ? '; secure' : '')
            . ($partitioned ? '; Partitioned' : '') . ($httponly ? '; HttpOnly' : '') . ($samesite !== '' ? "; SameSite=$samesite" : ''), false);
    }

    private static function limitCaching(): void
    {
        [$past, $age] = ['Expires: Thu, 19 Nov 1981 08:52:00 GMT', (int) self::get('cache_expire') * 60];
        $date = static fn (int $time): string => gmdate('D, d M Y H:i:s', $time) . ' GMT';
        $changed = static fn (): array => ($time = @filemtime($_SERVER['SCRIPT_FILENAME'] ?? '')) ? ["Last-Modified: {$date($time)}"] : [];
        $lines = match (strtolower(self::get('cache_limiter'))) {
            'nocache' => [$past, 'Cache-Control: no-store, no-cache, must-revalidate', 'Pragma: no-cache'],
            'private' => [$past, "Cache-Control: private, max-age=$age", ...$changed()],
            'private_no_expire' => ["Cache-Control: private, max-age=$age", ...$changed()],
            'public' => ["Expires: {$date((int) (time() + $age))}", "Cache-Control: public, max-age=$age", ...$changed()],
            default => [],
        };
        if ($lines && !self::hasSent('Session cache limiter cannot be sent')) array_map(header(...), $lines);
    }

    /** Opens the handler, settles the ID and reads the data. It leaves no session active if any of that fails. */
    private static function load(): bool
    {
        self::activate(true);
        self::$isLoaded = false;
        try {
            if (!self::$handler->open(self::get('save_path'), self::get('name'))) return self::fail('Failed to initialize storage module');
            if (self::$id === '' || (self::isOn('use_strict_mode') && !self::$handler->has(self::$id))) {
                [self::$id, self::$isInCookie] = [self::$handler->createId(), false];
            }
            self::announce();
            $_SESSION = [];
            if (($data = self::$handler->read(self::$id)) === false) {
                self::$handler->close();
                return self::fail('Failed to read session data');
            }
            if (random_int(1, max((int) self::get('gc_divisor'), 1)) <= (int) self::get('gc_probability')) self::collect();
            self::$stored = $data;
            return self::$isLoaded = self::decode($data);
        } finally {
            self::activate(self::$isLoaded);
        }
    }

    public static function start(array $options): bool
    {
        if (self::isActive()) return !self::warn('Ignoring session_start() because a session is already active (started from ' . self::$origin . ')', true);
        if (self::isOn('use_cookies') && self::hasSent('Session cannot be started')) return false;
        foreach ($options as $name => $value) {
            if (is_int($name)) throw new ValueError('session_start(): Argument #1 ($options) must be of type array with keys as string');
            if (!is_string($value) && !is_int($value) && !is_bool($value)) {
                throw new TypeError("session_start(): Option \"$name\" must be of type string|int|bool, " . get_debug_type($value) . ' given');
            }
            if ($name !== 'read_and_close' && !self::set($name, (string) $value)) self::warn("Setting option \"$name\" failed");
        }
        self::$handler = self::builtIn() ?? self::$chosen;
        if (!self::$handler) return self::warn('Cannot find session save handler "' . self::get('save_handler') . '" - session startup failed');
        [self::$origin, $name] = [self::place(), self::get('name')];
        $cookie = self::isOn('use_cookies') ? $_COOKIE[$name] ?? null : null;
        $given = $cookie ?? (self::isOn('use_only_cookies') ? null : $_GET[$name] ?? $_POST[$name] ?? null);
        $isStranger = ($site = self::get('referer_check')) !== '' && !self::isOn('use_only_cookies') && !str_contains($_SERVER['HTTP_REFERER'] ?? $site, $site);
        if (self::$id === '' && is_string($given) && !$isStranger) self::$id = $given;
        if (strpbrk(self::$id, "\r\n\t <>'\"\\") !== false) self::$id = '';
        self::$isInCookie = $cookie === self::$id;
        if (!self::load()) {
            self::$id = '';
            return false;
        }
        self::limitCaching();
        return empty($options['read_and_close']) || self::close(false);
    }

    private static function save(): bool
    {
        if (!self::$isLoaded || !is_array($_SESSION ?? null)) return true;
        $data = (string) self::encode();
        return $data === self::$stored && self::isOn('lazy_write') ? self::$handler->touch(self::$id, $data) : self::$handler->write(self::$id, $data);
    }

    public static function close(bool $saves): bool
    {
        if (!self::isActive()) return false;
        try {
            if ($saves && !self::$handler->isBusy && !self::save()) self::warn(self::$handler instanceof __SessionCallbacks
                ? 'Failed to write session data using user defined save handler. (session.save_path: ' . self::get('save_path') . ', handler: ' . self::$handler->writer() . ')'
                : 'Failed to write session data (' . self::get('save_handler') . '). Please verify that the current setting of session.save_path is correct (' . self::get('save_path') . ')');
            if (!self::$handler->isBusy) self::$handler->close();
        } finally {
            self::activate(false);
        }
        return true;
    }

    public static function regenerate(bool $deletes): bool
    {
        if (!self::isActive()) return self::warn('Session ID cannot be regenerated when there is no active session');
        if (self::hasSent('Session ID cannot be regenerated')) return false;
        $isSettled = $deletes ? self::$handler->destroy(self::$id) : self::$handler->write(self::$id, (string) self::encode());
        self::$handler->close();
        $failure = match (true) {
            !$isSettled => $deletes ? 'Session object destruction failed. ID' : 'Session write failed. ID',
            !self::$handler->open(self::get('save_path'), self::get('name')) => 'Failed to open session',
            self::$handler->read(self::$id = self::$handler->createId()) === false => 'Failed to create(read) session ID',
            default => null,
        };
        if ($failure) {
            self::activate(false);
            return $isSettled ? throw new Error("$failure: " . self::get('save_handler') . self::where()) : self::fail($failure);
        }
        [self::$stored, self::$isInCookie] = [null, false];
        self::announce();
        return true;
    }

    public static function destroy(): bool
    {
        if (!self::isActive()) return self::warn('Trying to destroy uninitialized session');
        try {
            return self::$handler->destroy(self::$id) || self::warn('Session object destruction failed');
        } finally {
            self::close(false);
            self::$id = '';
        }
    }

    public static function clear(): bool
    {
        if (self::isActive() && is_array($_SESSION ?? null)) $_SESSION = [];
        return self::isActive();
    }

    public static function reset(): bool { return self::isActive() && self::load(); }

    public static function collect(): int|false
    {
        return self::isActive()
            ? self::$handler->gc((int) self::get('gc_maxlifetime'))
            : self::warn('Session cannot be garbage collected when there is no active session');
    }
}
