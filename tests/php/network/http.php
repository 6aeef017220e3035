<?php
require __DIR__ . '/../show.inc';
require __DIR__ . '/server.inc';

set_error_handler(fn (int $level, string $message) => error_reporting() & $level && print(preg_replace('/:\d{4,5}\b/', ':PORT', rtrim($message)) . "\n") or true);
$plain = 'http://127.0.0.1:' . ($port = serve(answerHttp(...)));
$secure = 'https://127.0.0.1:' . ($securePort = serve(answerHttp(...), true));

function get(string $url, array $http = [], array $ssl = []): string|false
{
    return file_get_contents($url, context: stream_context_create(compact('http', 'ssl')));
}

function headersOf(string $url): array
{
    $http_response_header = null;
    file_get_contents($url);
    return $http_response_header;
}

$post = ['method' => 'POST', 'content' => 'a=1', 'header' => ['Content-Type: text/plain'], 'user_agent' => 'test'];
show(get("http://me:p%40ss@127.0.0.1:$port/a?b=c#d"), get("$plain/302?next", $post), get("$plain/307?/next", $post));
show(get("$plain/chunked"), http_get_last_response_headers(), headersOf("$plain/chunked"), get_headers("$plain/chunked", true));
show(get("$plain/missing"), get("$plain/missing", ['ignore_errors' => true]), get("$plain/301", ['max_redirects' => 2]));
show(get("$plain/301", ['follow_location' => false]), get("$plain/silent", ['timeout' => 0.05]), http_get_last_response_headers());
show(stream_get_meta_data(fopen("$plain/length", 'r'))['wrapper_data'], fopen($plain, 'w'));
show(@include "HTTP://127.0.0.1:$port/length", @include "php://filter/resource=$plain/length");

$trusted = ['cafile' => CERTIFICATE];
show(@get("$secure/length"), get("$secure/length", [], $trusted), get("$secure/length", [], ['allow_self_signed' => true]));
show(@get("$secure/length", [], $trusted + ['peer_name' => 'other.test']), @get("$secure/length", [], $trusted + ['peer_fingerprint' => sha1('')]));
show(get("$secure/via", ['proxy' => "tcp://127.0.0.1:$port"], $trusted));

$context = stream_context_create(['ssl' => $trusted + ['capture_peer_cert' => true]]);
$socket = stream_socket_client("tlsv1.2://127.0.0.1:$securePort", context: $context);
show(stream_get_meta_data($socket)['crypto']['protocol'], openssl_x509_parse(stream_context_get_options($context)['ssl']['peer_certificate'])['name']);

$socket = stream_socket_client("tcp://127.0.0.1:$securePort", context: $context);
stream_set_blocking($socket, false);
while (($outcome = stream_socket_enable_crypto($socket, true, STREAM_CRYPTO_METHOD_TLS_CLIENT)) === 0) {
    $ready = [$socket];
    stream_select($ready, $none, $none, 5);
}
stream_set_blocking($socket, true);
fwrite($socket, "PUT /length HTTP/1.1\r\nConnection: close\r\nContent-Length: 70000\r\n\r\n" . str_repeat('x', 70000));
show($outcome, stream_get_contents($socket), feof($socket));
