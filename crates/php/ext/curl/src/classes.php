<?php

final class CurlHandle
{
    private $__number;

    public function __toNumber(): int { return spl_object_id($this); }
    public function __construct() { throw new Error('Cannot directly construct CurlHandle, use curl_init() instead'); }
}

final class CurlMultiHandle
{
    private $__number;

    public function __toNumber(): int { return spl_object_id($this); }
    public function __construct() { throw new Error('Cannot directly construct CurlMultiHandle, use curl_multi_init() instead'); }
}

final class CurlShareHandle
{
    public function __construct() { throw new Error('Cannot directly construct CurlShareHandle, use curl_share_init() instead'); }
}

class CURLFile
{
    public string $name = '';
    public string $mime = '';
    public string $postname = '';

    public function __construct(string $filename, ?string $mime_type = null, ?string $posted_filename = null)
    {
        if (str_contains($filename, "\0")) throw new ValueError('CURLFile::__construct(): Argument #1 ($filename) must not contain any null bytes');
        [$this->name, $this->mime, $this->postname] = [$filename, $mime_type ?? '', $posted_filename ?? ''];
    }

    public function getFilename() { return $this->name; }
    public function getMimeType() { return $this->mime; }
    public function getPostFilename() { return $this->postname; }
    public function setMimeType(string $mime_type) { $this->mime = $mime_type; }
    public function setPostFilename(string $posted_filename) { $this->postname = $posted_filename; }
    final public function __serialize(): array { throw new Exception("Serialization of '" . static::class . "' is not allowed"); }
    final public function __unserialize(array $data): void { throw new Exception("Unserialization of '" . static::class . "' is not allowed"); }
}

class CURLStringFile
{
    public string $data;
    public string $postname;
    public string $mime;

    public function __construct(string $data, string $postname, string $mime = 'application/octet-stream')
    {
        [$this->data, $this->postname, $this->mime] = [$data, $postname, $mime];
    }
}
