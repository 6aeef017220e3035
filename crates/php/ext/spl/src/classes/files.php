<?php

class SplFileInfo implements Stringable
{
    protected $__name;
    protected $__folder = '';
    protected $__fileClass = 'SplFileObject';
    protected $__infoClass = 'SplFileInfo';

    public function __construct(string $filename)
    {
        if (str_contains($filename, "\0")) {
            throw new ValueError('SplFileInfo::__construct(): Argument #1 ($filename) must not contain any null bytes');
        }
        $this->__name = rtrim($filename, '/') === '' ? substr($filename, 0, 1) : rtrim($filename, '/');
        $this->__folder = substr($this->__name, 0, (int) strrpos($this->__name, '/'));
    }

    final protected function __name(): string { return $this->__name ?? throw new Error('Object not initialized'); }

    private function __fact(string $method, string $function): mixed
    {
        return __Library::attempt("SplFileInfo::$method", RuntimeException::class, $function, $this->__name());
    }

    private static function __derived(?string $class, string $base, string $method, string $orNull = ''): ?string
    {
        return $class === null || is_a($class, $base, true)
            ? $class
            : throw new TypeError("SplFileInfo::$method(): Argument #1 (\$class) must be a class name derived from $base$orNull, $class given");
    }

    final protected function __make(string $class, mixed ...$arguments): SplFileInfo
    {
        $made = new $class(...$arguments);
        [$made->__fileClass, $made->__infoClass] = [$this->__fileClass, $this->__infoClass];
        return $made;
    }

    public function getPath(): string { return $this->__folder; }
    public function getPathname(): string { return $this->__name ?? ''; }
    public function getFilename(): string { return $this->__folder === '' ? $this->__name() : substr($this->__name(), strlen($this->__folder) + 1); }
    public function getExtension(): string { return pathinfo(self::getFilename(), PATHINFO_EXTENSION); }
    public function getBasename(string $suffix = ''): string { return basename(self::getFilename(), $suffix); }
    public function getPerms(): int|false { return $this->__fact('getPerms', 'fileperms'); }
    public function getInode(): int|false { return $this->__fact('getInode', 'fileinode'); }
    public function getSize(): int|false { return $this->__fact('getSize', 'filesize'); }
    public function getOwner(): int|false { return $this->__fact('getOwner', 'fileowner'); }
    public function getGroup(): int|false { return $this->__fact('getGroup', 'filegroup'); }
    public function getATime(): int|false { return $this->__fact('getATime', 'fileatime'); }
    public function getMTime(): int|false { return $this->__fact('getMTime', 'filemtime'); }
    public function getCTime(): int|false { return $this->__fact('getCTime', 'filectime'); }
    public function getType(): string|false { return $this->__fact('getType', 'filetype'); }
    public function isWritable(): bool { return is_writable($this->__name()); }
    public function isReadable(): bool { return is_readable($this->__name()); }
    public function isExecutable(): bool { return is_executable($this->__name()); }
    public function isFile(): bool { return is_file($this->__name()); }
    public function isDir(): bool { return is_dir($this->__name()); }
    public function isLink(): bool { return is_link($this->__name()); }
    public function getRealPath(): string|false { return realpath($this->__name()); }
    public function __toString(): string { return self::getPathname(); }
    public function setFileClass(string $class = SplFileObject::class): void { $this->__fileClass = self::__derived($class, 'SplFileObject', 'setFileClass'); }
    public function setInfoClass(string $class = SplFileInfo::class): void { $this->__infoClass = self::__derived($class, 'SplFileInfo', 'setInfoClass'); }

    public function getLinkTarget()
    {
        $why = file_exists($this->__name()) ? 'Invalid argument' : 'No such file or directory';
        return is_link($this->__name) ? readlink($this->__name) : throw new RuntimeException("Unable to read link $this->__name, error: $why");
    }

    public function getFileInfo(?string $class = null)
    {
        return $this->__make(self::__derived($class, 'SplFileInfo', 'getFileInfo', ' or null') ?? $this->__infoClass, $this->__name());
    }

    public function getPathInfo(?string $class = null)
    {
        $class = self::__derived($class, 'SplFileInfo', 'getPathInfo', ' or null') ?? $this->__infoClass;
        return self::getPathname() === '' ? null : $this->__make($class, dirname($this->__name));
    }

    public function openFile(string $mode = 'r', bool $useIncludePath = false, $context = null)
    {
        return $this->__fileClass === 'SplFileObject'
            ? $this->__make('SplFileObject', $this->__name(), $mode, $useIncludePath, $context)
            : $this->__make($this->__fileClass, $this->__name(), $mode);
    }

    public function __debugInfo()
    {
        return __Library::members($this) + ["\0SplFileInfo\0pathName" => $this->__name ?? false]
            + ($this->__name === null ? [] : ["\0SplFileInfo\0fileName" => self::getFilename()]);
    }
}

class SplFileObject extends SplFileInfo implements RecursiveIterator, SeekableIterator
{
    const DROP_NEW_LINE = 1;
    const READ_AHEAD = 2;
    const SKIP_EMPTY = 4;
    const READ_CSV = 8;

    protected $__stream;
    protected $__mode;
    protected $__flags = 0;
    protected $__longest = 0;
    // Null until it has been read.
    protected $__line;
    protected $__number = 0;
    protected $__dialect = [',', '"', null];

    public function __construct(string $filename, string $mode = 'r', bool $useIncludePath = false, $context = null)
    {
        if ($this->__stream !== null) {
            throw new Error('Cannot call constructor twice');
        } elseif (is_dir($filename)) {
            throw new LogicException('Cannot use SplFileObject with directories');
        }
        $this->__stream = __Library::attempt('SplFileObject::__construct', RuntimeException::class, 'fopen', $filename, $mode, $useIncludePath, $context);
        $this->__mode = $mode;
        parent::__construct($useIncludePath ? stream_resolve_include_path($filename) ?: $filename : $filename);
    }

    private function __stream() { return $this->__stream ?? throw new Error('Object not initialized'); }

    private function __delegate(string $method, mixed ...$arguments): mixed
    {
        return __Library::attempt("SplFileObject::$method", null, $method, $this->__stream(), ...$arguments);
    }

    private function __readText(): string
    {
        $line = (string) fgets($this->__stream, $this->__longest ? $this->__longest + 1 : null);
        $drops = $this->__flags & self::DROP_NEW_LINE && str_ends_with($line, "\n");
        return $drops ? substr($line, 0, str_ends_with($line, "\r\n") ? -2 : -1) : $line;
    }

    private function __chosen(string $method, int $number, array $given): array
    {
        foreach (['separator', 'enclosure', 'escape'] as $index => $name) {
            if (isset($given[$index]) && strlen($given[$index]) !== 1 && ($index < 2 || $given[$index] !== '')) {
                $wanted = $index < 2 ? 'a single character' : 'empty or a single character';
                throw new ValueError("SplFileObject::$method(): Argument #" . $number + $index . " (\$$name) must be $wanted");
            }
            $given[$index] ??= $this->__dialect[$index];
        }
        if ($given[2] === null) {
            $advice = $method === 'setCsvControl' ? ' as its default value will change' : ', as its default value will change, either explicitly or via SplFileObject::setCsvControl()';
            __Library::deprecate("SplFileObject::$method(): the \$escape parameter must be provided$advice");
        }
        return [$given[0], $given[1], $given[2] ?? '\\'];
    }

    private function __readLine(?array $dialect): bool
    {
        do {
            $wasRead = $this->__line !== null;
            if (feof($this->__stream())) {
                $this->__line = null;
                return false;
            }
            $this->__number += (int) $wasRead;
            $this->__line = match (true) {
                $dialect !== null => fgetcsv($this->__stream, null, ...$dialect) ?: [null],
                __Library::inherits($this, 'getcurrentline') => $this->__readText(),
                is_string($line = $this->getCurrentLine()) => $line,
                default => throw new TypeError(static::class . '::getCurrentLine(): Return value must be of type string, ' . get_debug_type($line) . ' returned'),
            };
            $isEmpty = $this->__line === '' || ($this->__line === [null] && ($this->__flags & self::DROP_NEW_LINE || feof($this->__stream)));
        } while ($isEmpty && $this->__flags & self::SKIP_EMPTY);
        return true;
    }

    private function __read(): bool
    {
        [$separator, $enclosure, $escape] = $this->__dialect;
        return $this->__readLine($this->__flags & self::READ_CSV ? [$separator, $enclosure, $escape ?? '\\'] : null);
    }

    public function rewind()
    {
        @rewind($this->__stream()) or throw new RuntimeException("Cannot rewind file $this->__name");
        [$this->__line, $this->__number] = [null, 0];
        $this->__flags & self::READ_AHEAD && $this->__read();
    }

    public function valid(): bool { return $this->__flags & self::READ_AHEAD ? $this->__line !== null : $this->__stream && !feof($this->__stream); }
    public function current(): array|string|false { return $this->__line ?? ($this->__read() ? $this->__line : false); }
    public function key(): int { return $this->__number; }

    public function next(): void {
        $this->__stream();
        $this->__line = null;
        $this->__flags & self::READ_AHEAD && $this->__read();
        $this->__number++;
    }

    public function seek(int $line)
    {
        if ($line < 0) {
            throw new ValueError('SplFileObject::seek(): Argument #1 ($line) must be greater than or equal to 0');
        }
        self::rewind();
        for ($read = 0; $read < $line; $read++) {
            if (!$this->__read()) {
                return;
            }
        }
        if ($line > 0 && !($this->__flags & self::READ_AHEAD)) {
            self::next();
        }
    }

    public function fgets()
    {
        if (feof($this->__stream())) {
            throw new RuntimeException("Cannot read from file $this->__name");
        }
        $this->__number++;
        return $this->__line = $this->__readText();
    }

    public function fgetc()
    {
        $this->__line = null;
        $byte = fgetc($this->__stream());
        $this->__number += (int) ($byte === "\n");
        return $byte;
    }

    public function fscanf(string $format, mixed &...$vars)
    {
        return $this->__readLine(null) ? sscanf($this->__line, $format, ...$vars) : throw new RuntimeException("Cannot read from file $this->__name");
    }

    public function fgetcsv(?string $separator = null, ?string $enclosure = null, ?string $escape = null)
    {
        return $this->__readLine($this->__chosen('fgetcsv', 1, [$separator, $enclosure, $escape])) ? $this->__line : false;
    }

    public function fputcsv(array $fields, ?string $separator = null, ?string $enclosure = null, ?string $escape = null, string $eol = "\n")
    {
        $this->__stream();
        return $this->__delegate('fputcsv', $fields, ...$this->__chosen('fputcsv', 2, [$separator, $enclosure, $escape]), ...[$eol]);
    }

    public function setCsvControl(string $separator = ',', string $enclosure = '"', ?string $escape = null)
    {
        $this->__dialect = $this->__chosen('setCsvControl', 1, [$separator, $enclosure, $escape]);
    }

    public function fseek(int $offset, int $whence = SEEK_SET)
    {
        $this->__line = null;
        return fseek($this->__stream(), $offset, $whence);
    }

    public function fread(int $length)
    {
        return $length > 0 ? $this->__delegate('fread', $length) : throw new ValueError('SplFileObject::fread(): Argument #1 ($length) must be greater than 0');
    }

    public function ftruncate(int $size)
    {
        if ($size < 0) {
            throw new ValueError('SplFileObject::ftruncate(): Argument #1 ($size) must be greater than or equal to 0');
        }
        try {
            return __Library::attempt('', LogicException::class, 'ftruncate', $this->__stream(), $size);
        } catch (LogicException) {
            throw new LogicException("Can't truncate file $this->__name");
        }
    }

    public function setMaxLineLen(int $maxLength)
    {
        $this->__longest = $maxLength >= 0 ? $maxLength : throw new ValueError('SplFileObject::setMaxLineLen(): Argument #1 ($maxLength) must be greater than or equal to 0');
    }

    public function getCsvControl(): array { return [$this->__dialect[0], $this->__dialect[1], $this->__dialect[2] ?? '\\']; }
    public function eof(): bool { return feof($this->__stream()); }
    public function flock(int $operation, &$wouldBlock = null): bool { return flock($this->__stream(), $operation, $wouldBlock); }
    public function fflush(): bool { return fflush($this->__stream()); }
    public function ftell(): int|false { return ftell($this->__stream()); }
    public function fpassthru(): int { return fpassthru($this->__stream()); }
    public function fwrite(string $data, ?int $length = null): int|false { return $this->__delegate('fwrite', $data, $length); }
    public function fstat(): array { return fstat($this->__stream()); }
    public function getFlags(): int { return $this->__flags & 15; }
    public function setFlags(int $flags): void { $this->__flags = $flags; }
    public function getMaxLineLen(): int { return $this->__longest; }
    public function hasChildren(): false { return false; }
    public function getChildren(): null { return null; }
    public function getCurrentLine(): string { return self::fgets(); }

    public function __toString(): string
    {
        return is_string($this->__line) || $this->__readLine(null) ? $this->__line : throw new RuntimeException("Cannot read from file $this->__name");
    }

    public function __debugInfo()
    {
        [$separator, $enclosure] = $this->__dialect;
        return parent::__debugInfo()
            + ["\0SplFileObject\0openMode" => $this->__mode, "\0SplFileObject\0delimiter" => $separator, "\0SplFileObject\0enclosure" => $enclosure];
    }

    private function __clone() {}
}

class SplTempFileObject extends SplFileObject
{
    public function __construct(int $maxMemory = 2 * 1024 * 1024) {
        parent::__construct(func_num_args() === 0 ? 'php://temp' : ($maxMemory < 0 ? 'php://memory' : "php://temp/maxmemory:$maxMemory"), 'wb');
        $this->__folder = '';
    }
}
