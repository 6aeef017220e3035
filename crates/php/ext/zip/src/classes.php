<?php

class ZipArchive implements Countable
{
    const CREATE = 1;
    const EXCL = 2;
    const CHECKCONS = 4;
    const OVERWRITE = 8;
    const RDONLY = 16;
    const FL_NOCASE = 1;
    const FL_NODIR = 2;
    const FL_UNCHANGED = 8;
    const FL_OVERWRITE = 8192;
    const FL_ENC_GUESS = 0;
    const FL_ENC_UTF_8 = 2048;
    const CM_DEFAULT = -1;
    const CM_STORE = 0;
    const CM_DEFLATE = 8;
    const ER_OK = 0;
    const ER_MULTIDISK = 1;
    const ER_RENAME = 2;
    const ER_CLOSE = 3;
    const ER_SEEK = 4;
    const ER_READ = 5;
    const ER_WRITE = 6;
    const ER_CRC = 7;
    const ER_ZIPCLOSED = 8;
    const ER_NOENT = 9;
    const ER_EXISTS = 10;
    const ER_OPEN = 11;
    const ER_TMPOPEN = 12;
    const ER_ZLIB = 13;
    const ER_MEMORY = 14;
    const ER_CHANGED = 15;
    const ER_COMPNOTSUPP = 16;
    const ER_EOF = 17;
    const ER_INVAL = 18;
    const ER_NOZIP = 19;
    const ER_INTERNAL = 20;
    const ER_INCONS = 21;
    const ER_REMOVE = 22;
    const ER_DELETED = 23;
    const OPSYS_DOS = 0;
    const OPSYS_UNIX = 3;
    const OPSYS_DEFAULT = 3;
    const EM_NONE = 0;
    const LENGTH_TO_END = 0;
    const ER_RDONLY = 25;

    private $__state;
    /** Null while closed. A deleted entry is null, and a new one has its `data`. */
    private $__entries;
    private $__indexes = [];
    private $__isChanged = false;
    private $__isReadOnly = false;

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
        $isNew = !$exists || $flags & self::OVERWRITE || filesize($filename) === 0;
        if (!$loaded = $isNew ? ['', []] : $this->__load($filename)) return self::ER_NOZIP;
        [$this->comment, $this->__entries] = $loaded;
        $this->__indexes = array_column($this->__entries, 'index', 'name');
        [$this->__isChanged, $this->__isReadOnly] = [$exists && $flags & self::OVERWRITE, $flags & self::RDONLY];
        [$this->numFiles, $this->status] = [count($this->__entries), self::ER_OK];
        $this->filename = $filename[0] === '/' ? $filename : getcwd() . "/$filename";
        return true;
    }

    public function close()
    {
        $entries = array_filter($this->__all());
        $isDone = !$this->__isChanged || ($entries ? $this->__save($entries) : !file_exists($this->filename) || unlink($this->filename));
        [$this->__state, $this->__entries, $this->numFiles, $this->filename, $this->comment] = [null, null, 0, '', ''];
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
            default => 'Invalid argument',
        };
    }

    public function addFromString(string $name, string $content, int $flags = self::FL_OVERWRITE)
    {
        $this->__all();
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
        if (!is_file($filepath)) return $this->__fail(self::ER_NOENT);
        return $this->addFromString($entryname === '' ? $filepath : $entryname, file_get_contents($filepath, false, null, $start, $length > 0 ? $length : null), $flags)
            && $this->__change($this->lastId, ['mtime' => filemtime($filepath), 'attributes' => fileperms($filepath) << 16]);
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

    public function statIndex(int $index, int $flags = 0) { return ($entry = $this->__entry($index)) ? array_slice($entry, 0, 8) : false; }
    public function statName(string $name, int $flags = 0) { return $this->statIndex($this->__index($name, $flags)); }
    public function getNameIndex(int $index, int $flags = 0) { return $this->__entry($index)['name'] ?? false; }
    public function getCommentIndex(int $index, int $flags = 0) { return $this->__entry($index)['comment'] ?? false; }
    public function getCommentName(string $name, int $flags = 0) { return $this->getCommentIndex($this->__index($name)); }
    public function getArchiveComment(int $flags = 0) { return $this->comment; }
    public function getFromName(string $name, int $len = 0, int $flags = 0) { return $this->getFromIndex($this->__index($name, $flags), $len); }
    public function getStream(string $name) { return $this->getStreamName($name); }
    public function getStreamName(string $name, int $flags = 0) { return $this->getStreamIndex($this->__index($name, $flags)); }
    public function deleteName(string $name) { return $this->deleteIndex($this->__index($name)); }
    public function renameName(string $name, string $new_name) { return $this->renameIndex($this->__index($name), $new_name); }
    public function setMtimeIndex(int $index, int $timestamp, int $flags = 0) { return $this->__change($index, ['mtime' => $timestamp]); }
    public function setMtimeName(string $name, int $timestamp, int $flags = 0) { return $this->setMtimeIndex($this->__index($name), $timestamp); }
    public function setCompressionName(string $name, int $method, int $compflags = 0) { return $this->setCompressionIndex($this->__index($name), $method); }
    public function setExternalAttributesIndex(int $index, int $opsys, int $attr, int $flags = 0) { return $this->__change($index, ['attributes' => $attr]); }
    public function setExternalAttributesName(string $name, int $opsys, int $attr, int $flags = 0) { return $this->setExternalAttributesIndex($this->__index($name), $opsys, $attr); }
    public function getExternalAttributesName(string $name, &$opsys, &$attr, int $flags = 0) { return $this->getExternalAttributesIndex($this->__index($name), $opsys, $attr); }
    public static function isCompressionMethodSupported(int $method, bool $enc = true): bool { return in_array($method, [self::CM_DEFAULT, self::CM_STORE, self::CM_DEFLATE]); }
    public static function isEncryptionMethodSupported(int $method, bool $enc = true): bool { return $method === self::EM_NONE; }

    public function setArchiveComment(string $comment)
    {
        $this->__all();
        $this->comment = $comment;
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
        if (!$entry = $this->__entry($index)) return false;
        $data = $entry['data'] ?? $this->__contents($entry['original']) ?? $this->__fail(self::ER_CRC);
        return $len > 0 && $data !== false ? substr($data, 0, $len) : $data;
    }

    public function getStreamIndex(int $index, int $flags = 0)
    {
        if (($data = $this->getFromIndex($index)) === false) return false;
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
    private function __entry(int $index) { return $this->__all()[$index] ?? $this->__fail(self::ER_INVAL); }
    private function __index(string $name, int $flags = 0): int { return ($index = self::locateName($name, $flags)) === false ? -1 : $index; }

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
        }
        [$bytes, $draft] = [$this->__pack($entries, $this->comment), "$this->filename." . bin2hex(random_bytes(4))];
        return ($bytes !== null && file_put_contents($draft, $bytes) !== false && rename($draft, $this->filename)) || $this->__fail(self::ER_WRITE);
    }
}
