<?php

class php_user_filter
{
    public string $filtername = "";
    public mixed $params = "";
    public $stream = null;

    public function filter($in, $out, &$consumed, bool $closing): int { return PSFS_ERR_FATAL; }
    public function onCreate(): bool { return true; }
    public function onClose(): void {}
}

final class StreamBucket
{
    public $bucket = null;
    public string $data;
    public int $datalen;
    public int $dataLength;
}

final class Directory
{
    public readonly string $path;
    public readonly mixed $handle;

    public function __construct() { throw new Error('Cannot directly construct Directory, use dir() instead'); }
    public function close(): void { closedir($this->__handle('close')); }
    public function rewind(): void { rewinddir($this->__handle('rewind')); }
    public function read(): string|false { return readdir($this->__handle('read')); }

    private function __handle(string $method)
    {
        return is_resource($this->handle)
            ? $this->handle
            : throw new TypeError("Directory::$method(): cannot use Directory resource after it has been closed");
    }
}
