<?php

class ZipArchive implements Countable
{
    const CREATE = 1, EXCL = 2, CHECKCONS = 4, OVERWRITE = 8, RDONLY = 16;
    const FL_NOCASE = 1, FL_NODIR = 2, FL_COMPRESSED = 4, FL_UNCHANGED = 8, FL_RECOMPRESS = 16, FL_ENCRYPTED = 32,
        FL_OVERWRITE = 8192, FL_LOCAL = 256, FL_CENTRAL = 512, FL_ENC_GUESS = 0, FL_ENC_RAW = 64,
        FL_ENC_STRICT = 128, FL_ENC_UTF_8 = 2048, FL_ENC_CP437 = 4096, FL_OPEN_FILE_NOW = 1073741824;
    const CM_DEFAULT = -1, CM_STORE = 0, CM_SHRINK = 1, CM_REDUCE_1 = 2, CM_REDUCE_2 = 3, CM_REDUCE_3 = 4,
        CM_REDUCE_4 = 5, CM_IMPLODE = 6, CM_DEFLATE = 8, CM_DEFLATE64 = 9, CM_PKWARE_IMPLODE = 10, CM_BZIP2 = 12,
        CM_LZMA = 14, CM_LZMA2 = 33, CM_ZSTD = 93, CM_XZ = 95, CM_TERSE = 18, CM_LZ77 = 19, CM_WAVPACK = 97,
        CM_PPMD = 98;
    const ER_OK = 0, ER_MULTIDISK = 1, ER_RENAME = 2, ER_CLOSE = 3, ER_SEEK = 4, ER_READ = 5, ER_WRITE = 6, ER_CRC = 7,
        ER_ZIPCLOSED = 8, ER_NOENT = 9, ER_EXISTS = 10, ER_OPEN = 11, ER_TMPOPEN = 12, ER_ZLIB = 13, ER_MEMORY = 14,
        ER_CHANGED = 15, ER_COMPNOTSUPP = 16, ER_EOF = 17, ER_INVAL = 18, ER_NOZIP = 19, ER_INTERNAL = 20,
        ER_INCONS = 21, ER_REMOVE = 22, ER_DELETED = 23, ER_ENCRNOTSUPP = 24, ER_RDONLY = 25, ER_NOPASSWD = 26,
        ER_WRONGPASSWD = 27, ER_OPNOTSUPP = 28, ER_INUSE = 29, ER_TELL = 30, ER_COMPRESSED_DATA = 31,
        ER_CANCELLED = 32, ER_DATA_LENGTH = 33, ER_NOT_ALLOWED = 34, ER_TRUNCATED_ZIP = 35;
    const AFL_RDONLY = 2, AFL_IS_TORRENTZIP = 4, AFL_WANT_TORRENTZIP = 8,
        AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE = 16;
    const OPSYS_DOS = 0, OPSYS_AMIGA = 1, OPSYS_OPENVMS = 2, OPSYS_UNIX = 3, OPSYS_VM_CMS = 4, OPSYS_ATARI_ST = 5,
        OPSYS_OS_2 = 6, OPSYS_MACINTOSH = 7, OPSYS_Z_SYSTEM = 8, OPSYS_CPM = 9, OPSYS_WINDOWS_NTFS = 10,
        OPSYS_MVS = 11, OPSYS_VSE = 12, OPSYS_ACORN_RISC = 13, OPSYS_VFAT = 14, OPSYS_ALTERNATE_MVS = 15,
        OPSYS_BEOS = 16, OPSYS_TANDEM = 17, OPSYS_OS_400 = 18, OPSYS_OS_X = 19, OPSYS_DEFAULT = 3;
    const EM_NONE = 0, EM_TRAD_PKWARE = 1, EM_AES_128 = 257, EM_AES_192 = 258, EM_AES_256 = 259, EM_UNKNOWN = 65535;
    const LENGTH_TO_END = 0, LENGTH_UNCHECKED = -2;

    private $__state;
    /** Null while closed. A deleted entry is null, and a new one has its `data`. */
    private $__entries;
    private $__indexes = [];
    private $__isChanged = false;
    private $__isReadOnly = false;
    private $__keepsEmpty = false;
    /** The comment and the entries as they were read. */
    private $__original;
    private $__password;

    public int $lastId = -1;
    public int $status = 0;
    public int $statusSys = 0;
    public int $numFiles = 0;
    public string $filename = '';
    public string $comment = '';

    public function open(string $filename, int $flags = 0)
    {
        if ($filename === '') throw new ValueError('ZipArchive::open(): Argument #1 ($filename) must not be empty');
        if ($this->__entries !== null) $this->close();
        $exists = file_exists($filename);
        if ($exists ? $flags & self::EXCL : !($flags & self::CREATE)) return $exists ? self::ER_EXISTS : self::ER_NOENT;
        $isEmpty = $exists && !($flags & (self::OVERWRITE | self::RDONLY)) && filesize($filename) === 0;
        if ($isEmpty) __Library::report(E_DEPRECATED, 'ZipArchive::open(): Using empty file as ZipArchive is deprecated');
        $isNew = !$exists || $flags & self::OVERWRITE || $isEmpty;
        if (!$loaded = $isNew ? ['', []] : $this->__load($filename)) return self::ER_NOZIP;
        [$this->comment, $this->__entries] = $this->__original = $loaded;
        $this->__indexes = array_column($this->__entries, 'index', 'name');
        [$this->__isChanged, $this->__isReadOnly] = [$exists && $flags & self::OVERWRITE, $flags & self::RDONLY];
        [$this->numFiles, $this->status] = [count($this->__entries), self::ER_OK];
        $this->filename = $filename[0] === '/' ? $filename : getcwd() . "/$filename";
        return true;
    }

    public function close()
    {
        $entries = array_filter($this->__all());
        $isDone = !$this->__isChanged || ($entries || $this->__keepsEmpty ? $this->__save($entries) : !file_exists($this->filename) || unlink($this->filename));
        [$this->__state, $this->__entries, $this->numFiles, $this->filename, $this->comment] = [null, null, 0, '', ''];
        [$this->__password, $this->__keepsEmpty] = [null, false];
        return $isDone;
    }

    public function __destruct()
    {
        if ($this->__entries !== null) $this->close();
    }

    public function count() { return $this->numFiles; }
    public function clearError(): void { $this->status = self::ER_OK; }

    public function getStatusString()
    {
        return match ($this->status) {
            self::ER_OK => 'No error',
            self::ER_WRITE => 'Write error',
            self::ER_CRC => 'CRC error',
            self::ER_NOENT => 'No such file',
            self::ER_EXISTS => 'File already exists',
            self::ER_COMPNOTSUPP => 'Compression method not supported',
            self::ER_RDONLY => 'Read-only archive',
            self::ER_ENCRNOTSUPP => 'Encryption method not supported',
            self::ER_NOPASSWD => 'No password provided',
            self::ER_WRONGPASSWD => 'Wrong password provided',
            default => 'Invalid argument',
        };
    }

    public function addFromString(string $name, string $content, int $flags = self::FL_OVERWRITE)
    {
        $this->__all();
        $this->lastId = -1;
        if (isset($this->__indexes[$name]) && !($flags & self::FL_OVERWRITE)) return $this->__fail(self::ER_EXISTS);
        if ($this->__isReadOnly) return $this->__fail(self::ER_RDONLY);
        $index = $this->lastId = $this->__indexes[$name] ??= $this->numFiles++;
        $this->__entries[$index] = ['name' => $name, 'index' => $index, 'crc' => crc32($content), 'size' => strlen($content), 'mtime' => time(),
            'comp_size' => strlen($content), 'comp_method' => self::CM_DEFLATE, 'encryption_method' => self::EM_NONE, 'comment' => '',
            'attributes' => (str_ends_with($name, '/') ? 040777 : 0100666) << 16, 'data' => $content];
        return $this->__isChanged = true;
    }

    public function addEmptyDir(string $dirname, int $flags = 0) { return $dirname !== '' && $this->addFromString(rtrim($dirname, '/') . '/', '', 0); }

    public function addFile(string $filepath, string $entryname = '', int $start = 0, int $length = self::LENGTH_TO_END, int $flags = self::FL_OVERWRITE)
    {
        if ($filepath === '') throw self::__empty('addFile', 1, 'filepath');
        if (!file_exists($filepath)) {
            __Library::report(E_WARNING, 'ZipArchive::addFile(): No such file or directory');
            return false;
        }
        return $this->addFromString($entryname === '' ? $filepath : $entryname, file_get_contents($filepath, false, null, $start, $length > 0 ? $length : null), $flags)
            && $this->__change($this->lastId, ['mtime' => filemtime($filepath), 'attributes' => fileperms($filepath) << 16]);
    }

    public function replaceFile(string $filepath, int $index, int $start = 0, int $length = self::LENGTH_TO_END, int $flags = 0)
    {
        return ($name = self::getNameIndex($index)) !== false && self::addFile($filepath, $name, $start, $length);
    }

    public function addGlob(string $pattern, int $flags = 0, array $options = [])
    {
        return $pattern === '' ? throw self::__empty('addGlob', 1, 'pattern') : $this->__addAll(glob($pattern, $flags) ?: [], $options);
    }

    public function addPattern(string $pattern, string $path = '.', array $options = [])
    {
        $paths = array_map(fn (string $name) => "$path/$name", array_values(preg_grep($pattern, scandir($path) ?: []) ?: []));
        return $this->__addAll(array_values(array_filter($paths, is_file(...))), $options);
    }

    private function __addAll(array $paths, array $options): array|false
    {
        $this->__all();
        $removed = $options['remove_path'] ?? '';
        foreach (array_filter($paths, is_file(...)) as $path) {
            $name = match (true) {
                !empty($options['remove_all_path']) => basename($path),
                $removed !== '' && $path !== $removed && str_starts_with($path, $removed) => ltrim(substr($path, strlen($removed)), '/'),
                default => $path,
            };
            $isAdded = self::addFile($path, ($options['add_path'] ?? '') . $name, flags: $options['flags'] ?? self::FL_OVERWRITE)
                && self::setCompressionIndex($this->lastId, $options['comp_method'] ?? self::CM_DEFLATE)
                && self::setEncryptionIndex($this->lastId, $options['enc_method'] ?? self::EM_NONE, $options['enc_password'] ?? null);
            if (!$isAdded) return false;
        }
        return $paths;
    }

    public function setPassword(#[SensitiveParameter] string $password)
    {
        $this->__all();
        if ($password !== '') $this->__password = $password;
        return $password !== '';
    }

    public function setEncryptionIndex(int $index, int $method, #[SensitiveParameter] ?string $password = null)
    {
        if (!self::isEncryptionMethodSupported($method)) return $this->__fail(self::ER_ENCRNOTSUPP);
        // The contents are read while the old password still applies.
        return ($data = self::getFromIndex($index)) !== false && $this->__change($index, ['encryption_method' => $method, 'password' => $password, 'data' => $data]);
    }

    public function setEncryptionName(string $name, int $method, #[SensitiveParameter] ?string $password = null)
    {
        return self::setEncryptionIndex($this->__named('setEncryptionName', $name), $method, $password);
    }

    public function setCommentIndex(int $index, string $comment) { return $this->__change($index, ['comment' => self::__comment('setCommentIndex', 2, $comment)]); }
    public function setCommentName(string $name, string $comment) { return $this->__change($this->__named('setCommentName', $name), ['comment' => self::__comment('setCommentName', 2, $comment)]); }

    public function getArchiveFlag(int $flag, int $flags = 0): int
    {
        return (int) ([self::AFL_RDONLY => (bool) $this->__isReadOnly, self::AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE => $this->__keepsEmpty][$flag] ?? false);
    }

    public function setArchiveFlag(int $flag, int $value): bool
    {
        if ($this->__isReadOnly) return $this->__fail(self::ER_RDONLY);
        if ($flag === self::AFL_RDONLY) return $this->__isChanged ? $this->__fail(self::ER_CHANGED) : ($this->__isReadOnly = $value) || true;
        if ($flag !== self::AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE) return $this->__fail(self::ER_INVAL);
        $this->__keepsEmpty = (bool) $value;
        return $this->__isChanged = true;
    }

    public function unchangeIndex(int $index)
    {
        if (!array_key_exists($index, $this->__all())) return false;
        $this->__entries[$index] = $this->__original[1][$index] ?? null;
        $this->__indexes = array_column(array_filter($this->__entries), 'index', 'name');
        return true;
    }

    public function unchangeName(string $name) { return self::unchangeIndex($this->__index($name)); }

    public function unchangeArchive()
    {
        $this->__all();
        $this->comment = $this->__original[0];
        return true;
    }

    public function unchangeAll()
    {
        self::unchangeArchive();
        $this->__entries = array_replace(array_fill(0, $this->numFiles, null), $this->__original[1]);
        [$this->__indexes, $this->__isChanged] = [array_column($this->__original[1], 'index', 'name'), false];
        return true;
    }

    public function locateName(string $name, int $flags = 0)
    {
        $entries = $this->__all();
        if (!($flags & (self::FL_NOCASE | self::FL_NODIR))) return $this->__indexes[$name] ?? false;
        foreach (array_filter($entries) as $index => ['name' => $own]) {
            $own = $flags & self::FL_NODIR ? substr(strrchr("/$own", '/'), 1) : $own;
            if ($flags & self::FL_NOCASE ? strcasecmp($own, $name) === 0 : $own === $name) return $index;
        }
        return false;
    }

    public function statIndex(int $index, int $flags = 0) { return ($entry = $this->__entry($index, $flags)) ? array_slice($entry, 0, 8) : false; }
    public function statName(string $name, int $flags = 0) { return self::statIndex($this->__named('statName', $name, $flags), $flags); }
    public function getNameIndex(int $index, int $flags = 0) { return $this->__entry($index, $flags)['name'] ?? false; }
    public function getCommentIndex(int $index, int $flags = 0) { return $this->__entry($index, $flags)['comment'] ?? false; }
    public function getCommentName(string $name, int $flags = 0) { return self::getCommentIndex($this->__named('getCommentName', $name), $flags); }
    public function getArchiveComment(int $flags = 0) { return $flags & self::FL_UNCHANGED ? $this->__original[0] : $this->comment; }
    public function getFromName(string $name, int $len = 0, int $flags = 0) { return self::getFromIndex($this->__named('getFromName', $name, $flags), $len, $flags); }
    public function getStream(string $name) { return $this->getStreamName($name); }
    public function getStreamName(string $name, int $flags = 0) { return self::getStreamIndex($this->__index($name, $flags), $flags); }
    public function deleteName(string $name) { return $this->deleteIndex($this->__index($name)); }
    public function renameName(string $name, string $new_name) { return $this->renameIndex($this->__index($name), $new_name); }
    public function setMtimeIndex(int $index, int $timestamp, int $flags = 0) { return $this->__change($index, ['mtime' => $timestamp]); }
    public function setMtimeName(string $name, int $timestamp, int $flags = 0) { return $this->setMtimeIndex($this->__index($name), $timestamp); }
    public function setCompressionName(string $name, int $method, int $compflags = 0) { return $this->setCompressionIndex($this->__index($name), $method); }
    public function setExternalAttributesIndex(int $index, int $opsys, int $attr, int $flags = 0) { return $this->__change($index, ['attributes' => $attr]); }
    public function setExternalAttributesName(string $name, int $opsys, int $attr, int $flags = 0) { return $this->setExternalAttributesIndex($this->__index($name), $opsys, $attr); }
    public function getExternalAttributesName(string $name, &$opsys, &$attr, int $flags = 0) { return self::getExternalAttributesIndex($this->__named('getExternalAttributesName', $name), $opsys, $attr); }
    public static function isCompressionMethodSupported(int $method, bool $enc = true): bool { return in_array($method, [self::CM_DEFAULT, self::CM_STORE, self::CM_DEFLATE]); }
    public static function isEncryptionMethodSupported(int $method, bool $enc = true): bool { return in_array($method, [self::EM_NONE, self::EM_AES_128, self::EM_AES_192, self::EM_AES_256]) || (!$enc && $method === self::EM_TRAD_PKWARE); }

    public function setArchiveComment(string $comment)
    {
        $this->__all();
        $this->comment = self::__comment('setArchiveComment', 1, $comment);
        return $this->__isChanged = !$this->__isReadOnly;
    }

    public function setCompressionIndex(int $index, int $method, int $compflags = 0)
    {
        return self::isCompressionMethodSupported($method) ? $this->__change($index, ['comp_method' => $method]) : $this->__fail(self::ER_COMPNOTSUPP);
    }

    public function getExternalAttributesIndex(int $index, &$opsys, &$attr, int $flags = 0)
    {
        if ($entry = $this->__entry($index)) [$opsys, $attr] = [self::OPSYS_UNIX, $entry['attributes']];
        return (bool) $entry;
    }

    public function getFromIndex(int $index, int $len = 0, int $flags = 0)
    {
        if (!$entry = $this->__entry($index, $flags)) return false;
        $data = $entry['data'] ?? $this->__contents($entry['original'], $this->__password)
            ?? $this->__fail($entry['encryption_method'] ? ($this->__password === null ? self::ER_NOPASSWD : self::ER_WRONGPASSWD) : self::ER_CRC);
        return $len > 0 && $data !== false ? substr($data, 0, $len) : $data;
    }

    public function getStreamIndex(int $index, int $flags = 0)
    {
        if (($data = self::getFromIndex($index, 0, $flags)) === false) return false;
        fwrite($stream = fopen('php://memory', 'w+b'), $data);
        rewind($stream);
        return $stream;
    }

    public function deleteIndex(int $index)
    {
        if (!$this->__change($index, [])) return false;
        unset($this->__indexes[$this->__entries[$index]['name']]);
        $this->__entries[$index] = null;
        return true;
    }

    public function renameIndex(int $index, string $new_name)
    {
        if (isset($this->__indexes[$new_name])) return $this->__fail(self::ER_EXISTS);
        if (($old = $this->getNameIndex($index)) === false || !$this->__change($index, ['name' => $new_name])) return false;
        unset($this->__indexes[$old]);
        $this->__indexes[$new_name] = $index;
        return true;
    }

    public function extractTo(string $pathto, array|string|null $files = null)
    {
        foreach ((array) ($files ?? array_column(array_filter($this->__all()), 'name')) as $name) {
            if (($data = $this->getFromName($name)) === false) return false;
            // No name may lead out of the directory.
            $steps = [];
            foreach (array_diff(explode('/', $name), ['', '.']) as $step) $step === '..' ? array_pop($steps) : $steps[] = $step;
            $target = "$pathto/" . implode('/', $steps);
            $folder = str_ends_with($name, '/') ? $target : dirname($target);
            if (!is_dir($folder) && !mkdir($folder, 0777, true)) return false;
            if ($folder !== $target && (file_put_contents($target, $data) === false || !touch($target, $this->statName($name)['mtime']))) return false;
        }
        return true;
    }

    private function __all(): array { return $this->__entries ?? throw new ValueError('Invalid or uninitialized Zip object'); }
    private static function __empty(string $method, int $position, string $name): ValueError { return new ValueError("ZipArchive::$method(): Argument #$position (\$$name) must not be empty"); }
    private function __named(string $method, string $name, int $flags = 0): int { return $name === '' ? throw self::__empty($method, 1, 'name') : $this->__index($name, $flags); }
    private function __index(string $name, int $flags = 0): int { return ($index = self::locateName($name, $flags)) === false ? -1 : $index; }

    private function __entry(int $index, int $flags = 0)
    {
        $entries = $this->__all();
        return ($flags & self::FL_UNCHANGED ? $this->__original[1] : $entries)[$index] ?? $this->__fail(self::ER_INVAL);
    }

    private static function __comment(string $method, int $position, string $comment): string
    {
        return strlen($comment) <= 0xFFFF ? $comment : throw new ValueError("ZipArchive::$method(): Argument #$position (\$comment) must be less than 65535 bytes");
    }

    private function __fail(int $status): bool
    {
        $this->status = $status;
        return false;
    }

    private function __change(int $index, array $changes): bool
    {
        if (!$entry = $this->__entry($index)) return false;
        if ($this->__isReadOnly) return $this->__fail(self::ER_RDONLY);
        $this->__entries[$index] = array_replace($entry, $changes);
        return $this->__isChanged = true;
    }

    /** The old file stays whole until the new one is. */
    private function __save(array $entries): bool
    {
        foreach ($entries as $index => $_) {
            if (($entries[$index]['data'] = self::getFromIndex($index)) === false) return false;
            if ($entries[$index]['encryption_method'] && ($entries[$index]['password'] ??= $this->__password) === null) return $this->__fail(self::ER_NOPASSWD);
        }
        [$bytes, $draft] = [$this->__pack($entries, $this->comment), "$this->filename." . bin2hex(random_bytes(4))];
        return ($bytes !== null && file_put_contents($draft, $bytes) !== false && rename($draft, $this->filename)) || $this->__fail(self::ER_WRITE);
    }
}
