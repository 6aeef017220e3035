<?php
/** A self-signed certificate for localhost and 127.0.0.1, with its key. */
const CERTIFICATE = __DIR__ . '/../../python/library/localhost.pem';

foreach (['http_proxy', 'https_proxy', 'HTTPS_PROXY', 'all_proxy', 'ALL_PROXY'] as $name) putenv($name);

/** Gives the port of a server on loopback, which handles each connection in a process of its own until the script ends. */
function serve(Closure $handle, bool $isSecure = false): int
{
    $context = stream_context_create(['ssl' => ['local_cert' => CERTIFICATE]]);
    $listener = stream_socket_server('tcp://127.0.0.1:0', context: $context);
    [$parent, $child] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    static $lifelines = [];
    $lifelines[] = $parent;
    if (pcntl_fork() !== 0) return (int) explode(':', stream_socket_get_name($listener, false))[1];
    array_map(fclose(...), $lifelines);
    error_reporting(0);
    while (($ready = [$listener, $child]) && stream_select($ready, $none, $none, 60) && !isset($ready[1])) {
        $connection = stream_socket_accept($listener);
        if (pcntl_fork() === 0) {
            if (!$isSecure || stream_socket_enable_crypto($connection, true, STREAM_CRYPTO_METHOD_TLS_SERVER)) $handle($connection);
            break;
        }
        fclose($connection);
    }
    exit;
}

function readBody($connection, string $head): string
{
    if (preg_match('/^Content-Length: (\d+)/mi', $head, $found)) return $found[1] ? stream_get_contents($connection, (int) $found[1]) : '';
    for ($body = ''; stripos($head, ': chunked') && ($size = hexdec(trim(fgets($connection)))) + 1; ) {
        $body .= substr(stream_get_contents($connection, $size + 2), 0, -2);
        if ($size === 0) break;
    }
    return $body;
}

/** Answers requests by their paths. Any other path gets the request back, with PORT for every port. */
function answerHttp($connection): void
{
    $whole = fn (string $status, string $body) => "HTTP/1.1 $status\r\nContent-Length: " . strlen($body) . "\r\n\r\n$body";
    while ($head = stream_get_line($connection, 65536, "\r\n\r\n")) {
        [$method, $target] = explode(' ', $head);
        if ($method === 'CONNECT') {
            fwrite($connection, "HTTP/1.1 200 Open\r\n\r\n");
            if (stream_socket_enable_crypto($connection, true, STREAM_CRYPTO_METHOD_TLS_SERVER)) continue;
        }
        $body = readBody($connection, $head);
        [$path, $query] = explode('?', $target, 2) + [1 => ''];
        $echo = $whole("200 OK\r\nContent-Type: text/plain", preg_replace(['/:\d{4,5}\b/', '/-{24,}\w+/'], [':PORT', 'BOUNDARY'], "$head\r\n\r\n$body"));
        fwrite($connection, match ($path) {
            '/301', '/302', '/307' => $whole(substr($path, 1) . " Moved\r\nLocation: " . (urldecode($query) ?: $path), 'moved'),
            '/chunked' => "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nA: 1\r\nA: 2\r\n\r\n4;x\r\none \r\n3\r\ntwo\r\n0\r\n\r\n",
            '/gzip' => $whole("200 OK\r\nContent-Encoding: gzip", gzencode(str_repeat('ab', 50000))),
            '/length' => $whole('200 OK', (string) strlen($body)),
            '/cookie' => $whole("200 OK\r\nSet-Cookie: a=1; Path=/\r\nSet-Cookie: b=2; Domain=other.test", ''),
            '/short' => "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nabc",
            '/silent' => (string) fread($connection, 1),
            '/missing' => $whole('404 Not Found', 'nothing here'),
            default => $echo,
        });
        if ($path === '/short' || stripos($head, 'Connection: close')) break;
    }
    fclose($connection);
}
