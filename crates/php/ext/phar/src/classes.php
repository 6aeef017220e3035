<?php

class PharException extends Exception {}

class Phar extends RecursiveDirectoryIterator implements Countable, ArrayAccess
{
    const NONE = 0;
    const GZ = 4096;
    const BZ2 = 8192;
    const COMPRESSED = 61440;
    const PHAR = 1;
    const TAR = 2;
    const ZIP = 3;
    const PHP = 0;
    const PHPS = 1;
    const MD5 = 1;
    const SHA1 = 2;
    const SHA256 = 3;
    const SHA512 = 4;
    const OPENSSL = 16;

    private $__archive;

    public function __construct(string $filename, int $flags = self::SKIP_DOTS | self::UNIX_PATHS, ?string $alias = null)
    {
        $path = str_starts_with($filename, 'phar://') ? substr($filename, 7) : $filename;
        if ($path === $filename && !is_file($path)) {
            throw new UnexpectedValueException("creating archive \"$filename\" disabled by the php.ini setting phar.readonly");
        }
        $this->__archive = self::__manifest($path);
        self::loadPhar($this->__archive['path'], $alias);
        parent::__construct(rtrim("phar://{$this->__archive['path']}/{$this->__archive['name']}", '/'), $flags);
        $this->setInfoClass(PharFileInfo::class);
    }

    final public static function apiVersion(): string { return '1.1.1'; }
    final public static function canWrite(): bool { return false; }
    final public static function canCompress(int $compression = 0): bool { return $compression !== self::BZ2; }
    final public static function getSupportedCompression(): array { return ['GZ']; }
    final public static function getSupportedSignatures(): array { return ['MD5', 'SHA-1', 'SHA-256', 'SHA-512']; }

    final public static function isValidPharFilename(string $filename, bool $executable = true): bool
    {
        return str_contains(basename($filename), '.') && $executable === (preg_match('~\.phar(\.|$)~', basename($filename)) === 1);
    }

    public function count(int $mode = COUNT_NORMAL): int { return $this->__archive['count']; }
    public function getAlias(): ?string { return $this->__archive['alias'] === '' ? null : $this->__archive['alias']; }
    public function getPath(): string { return $this->__archive['path']; }
    public function getSignature(): array|false { return $this->__archive['signature'] ?? false; }
    public function getStub(): string { return $this->__archive['stub']; }
    public function hasMetadata(): bool { return $this->__archive['metadata'] !== ''; }
    public function isFileFormat(int $format): bool { return $format === self::PHAR; }
    public function isWritable(): bool { return false; }

    public function getMetadata(array $unserializeOptions = [])
    {
        return $this->hasMetadata() ? unserialize($this->__archive['metadata'], $unserializeOptions) : null;
    }

    public function offsetExists($localName): bool { return file_exists("phar://{$this->__archive['path']}/$localName"); }

    public function offsetGet($localName)
    {
        return $this->offsetExists($localName)
            ? new PharFileInfo("phar://{$this->__archive['path']}/$localName")
            : throw new BadMethodCallException("Entry $localName does not exist");
    }

    public function offsetSet($localName, $value): void { $this->offsetUnset($localName); }
    public function offsetUnset($localName): void { throw new BadMethodCallException('Write operations disabled by the php.ini setting phar.readonly'); }

    public function extractTo(string $directory, array|string|null $files = null, bool $overwrite = false)
    {
        foreach ((array) ($files ?? '') as $name) {
            if (!$this->offsetExists($name)) {
                throw new PharException("phar error: attempted to extract non-existent file or directory \"$name\" from phar \"{$this->__archive['path']}\"");
            }
            // The plain name has no step that leads out of the directory.
            $this->__extract($directory, self::__manifest("{$this->__archive['path']}/$name")['name'], $overwrite);
        }
        return true;
    }

    private function __extract(string $directory, string $name, bool $overwrite): void
    {
        [$source, $target] = ["phar://{$this->__archive['path']}/$name", "$directory/$name"];
        $folder = is_dir($source) ? $target : dirname($target);
        is_dir($folder) || mkdir($folder, 0777, true);
        if (is_dir($source)) {
            foreach (array_diff(scandir($source), ['.', '..']) as $inner) $this->__extract($directory, ltrim("$name/$inner", '/'), $overwrite);
        } elseif ((!$overwrite && file_exists($target)) || !copy($source, $target)) {
            throw new PharException("Extraction from phar \"{$this->__archive['path']}\" failed: Cannot extract \"$name\" to \"$target\", path already exists");
        }
    }
}

class PharFileInfo extends SplFileInfo
{
    public function getContent(): string { return file_get_contents($this->getPathname()); }
    public function getCompressedSize(): int { return $this->__entry('stored') ?? 0; }
    public function getCRC32(): int { return $this->__entry('crc') ?? throw new BadMethodCallException('Phar entry is a directory, does not have a CRC'); }
    public function hasMetadata(): bool { return ($this->__entry('metadata') ?? '') !== ''; }
    public function getMetadata(array $unserializeOptions = []): mixed { return $this->hasMetadata() ? unserialize($this->__entry('metadata'), $unserializeOptions) : null; }
    public function isCompressed(int $compression = 9021976): bool { return ($this->__entry('flags') & ($compression === 9021976 ? Phar::COMPRESSED : $compression)) !== 0; }

    private function __entry(string $fact) { return Phar::__manifest(substr($this->getPathname(), 7))['entry'][$fact] ?? null; }
}
