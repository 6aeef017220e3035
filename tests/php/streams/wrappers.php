<?php
require __DIR__ . '/../show.inc';

class Letters
{
    public $context;
    private string $rest;

    public function stream_open(string $url): bool { return (bool) $this->rest = substr($url, 10); }
    public function stream_eof(): bool { return $this->rest === ''; }
    public function stream_stat(): array { return []; }

    public function stream_read(): string
    {
        [$first, $this->rest] = [substr($this->rest, 0, 1), substr($this->rest, 1)];
        return $first;
    }
}

class Doubler extends php_user_filter
{
    public function filter($in, $out, &$consumed, bool $closing): int
    {
        while ($bucket = stream_bucket_make_writeable($in)) {
            $bucket->data .= $bucket->data;
            stream_bucket_append($out, $bucket);
        }
        return PSFS_PASS_ON;
    }
}

stream_wrapper_register('letters', Letters::class);
stream_filter_register('double', Doubler::class);
show(file_get_contents('php://filter/read=double|string.toupper/resource=letters://abc'), file_get_contents('data:text/plain;base64,SGk='));
$memory = fopen('php://temp', 'w+');
$filter = stream_filter_append($memory, 'convert.base64-encode', STREAM_FILTER_WRITE);
fwrite($memory, 'ab');
stream_filter_remove($filter);
show(stream_get_contents($memory, offset: 0));
show(parse_ini_string("a = on\n[s]\nb[] = \"x y\"\nb[k] = E_ERROR | 4 ; note\n", true, INI_SCANNER_TYPED));
