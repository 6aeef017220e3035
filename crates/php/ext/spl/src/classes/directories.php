<?php

class DirectoryIterator extends SplFileInfo implements SeekableIterator
{
    protected $__entries;
    protected $__index = 0;
    // The URL, if the entries are the paths that match a pattern.
    protected $__glob = false;
    protected $__flags = 0;

    public function __construct(string $directory) { $this->__open($directory, self::class); }

    final protected function __open(string $directory, string $class, string $parameter = 'directory'): void
    {
        if ($directory === '' || str_contains($directory, "\0")) {
            throw new ValueError("$class::__construct(): Argument #1 (\$$parameter) must not " . ($directory === '' ? 'be empty' : 'contain any null bytes'));
        } elseif ($this->__entries !== null) {
            throw new Error('Directory object is already initialized');
        }
        $isPattern = str_starts_with($directory, 'glob://');
        $this->__glob = $isPattern ? $directory : ($this instanceof GlobIterator ? "glob://$directory" : false);
        $this->__folder = strlen($directory) > 1 && str_ends_with($directory, '/') ? substr($directory, 0, -1) : $directory;
        $this->__entries = $this->__list("$class::__construct", $directory);
        $this->__moveTo(0);
    }

    private function __list(string $method, string $directory): array {
        $entries = $this->__glob ? (glob(substr($this->__glob, strlen('glob://'))) ?: [])
            : __Library::attempt($method, UnexpectedValueException::class, 'scandir', $directory, SCANDIR_SORT_NONE);
        return $this->__flags & FilesystemIterator::SKIP_DOTS ? array_values(array_diff($entries, ['.', '..'])) : $entries;
    }

    private function __moveTo(int $index): void {
        $this->__index = $index;
        if ($this->__glob) {
            parent::__construct($this->__entries[$index] ?? '');
        } else {
            $this->__name = self::valid() ? "$this->__folder/{$this->__entries[$index]}" : '';
        }
    }

    public function getFilename(): string { return self::valid() ? parent::getFilename() : ''; }
    public function isDot(): bool { return in_array(self::getFilename(), ['.', '..'], true); }
    public function valid(): bool { return $this->__index < count($this->__entries ?? throw new Error('Object not initialized')); }
    public function key(): mixed { return $this->__entries === null ? self::valid() : $this->__index; }
    public function current(): mixed { return $this->__entries === null ? self::valid() : $this; }
    public function next(): void { $this->__moveTo($this->__index + 1); }
    public function __toString(): string { return self::getFilename(); }

    public function rewind()
    {
        if ($this->__index > 0 && !$this->__glob) {
            $this->__entries = $this->__list('DirectoryIterator::rewind', $this->__folder);
        }
        $this->__moveTo(0);
    }

    public function seek(int $offset)
    {
        for ($offset < $this->__index && $this->rewind(); $this->__index < $offset; $this->next()) {
            $this->valid() or throw new OutOfBoundsException("Seek position $offset is out of range");
        }
    }

    public function __debugInfo()
    {
        return parent::__debugInfo() + ["\0DirectoryIterator\0glob" => $this->__glob, "\0RecursiveDirectoryIterator\0subPathName" => $this->__below ?? ''];
    }
}

class FilesystemIterator extends DirectoryIterator
{
    const CURRENT_MODE_MASK = 240;
    const CURRENT_AS_PATHNAME = 32;
    const CURRENT_AS_FILEINFO = 0;
    const CURRENT_AS_SELF = 16;
    const KEY_MODE_MASK = 3840;
    const KEY_AS_PATHNAME = 0;
    const FOLLOW_SYMLINKS = 16384;
    const KEY_AS_FILENAME = 256;
    const NEW_CURRENT_AND_KEY = 256;
    const OTHER_MODE_MASK = 28672;
    const SKIP_DOTS = 4096;
    const UNIX_PATHS = 8192;

    public function __construct(string $directory, int $flags = self::SKIP_DOTS)
    {
        $this->__flags = $flags;
        $this->__open($directory, self::class);
    }

    public function key(): string { return $this->__flags & self::KEY_AS_FILENAME ? parent::getFilename() : $this->__name(); }
    public function getFlags(): int { return $this->__flags & (self::KEY_MODE_MASK | self::CURRENT_MODE_MASK | self::OTHER_MODE_MASK); }
    public function setFlags(int $flags): void { $this->__flags = $flags; }

    public function current()
    {
        return match (true) {
            (bool) ($this->__flags & self::CURRENT_AS_PATHNAME) => $this->__name(),
            (bool) ($this->__flags & self::CURRENT_MODE_MASK) => $this,
            default => parent::getFileInfo(),
        };
    }
}

class RecursiveDirectoryIterator extends FilesystemIterator implements RecursiveIterator
{
    protected $__below = '';

    public function __construct(string $directory, int $flags = 0)
    {
        $this->__flags = $flags;
        $this->__open($directory, self::class);
    }

    public function hasChildren(bool $allowLinks = false)
    {
        return parent::valid() && !parent::isDot() && is_dir($this->__name)
            && ($allowLinks || $this->__flags & self::FOLLOW_SYMLINKS || !is_link($this->__name));
    }

    public function getChildren()
    {
        $children = $this->__make(static::class, $this->__name(), $this->__flags);
        $children->__below = self::getSubPathname();
        return $children;
    }

    public function getSubPath(): string { return $this->__below; }
    public function getSubPathname(): string { return ($this->__below === '' ? '' : "$this->__below/") . parent::getFilename(); }
}

class GlobIterator extends FilesystemIterator implements Countable
{
    public function __construct(string $pattern, int $flags = 0)
    {
        $this->__flags = $flags;
        $this->__open($pattern, self::class, 'pattern');
    }

    public function count(): int { return count($this->__entries ?? throw new Error('GlobIterator is not initialized')); }
}
