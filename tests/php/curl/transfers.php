<?php
require __DIR__ . '/../show.inc';
require __DIR__ . '/../network/server.inc';

$plain = 'http://127.0.0.1:' . ($port = serve(answerHttp(...)));
$secure = 'https://127.0.0.1:' . serve(answerHttp(...), true);

function handle(string $url, array $options = []): CurlHandle
{
    curl_setopt_array($handle = curl_init($url), [CURLOPT_RETURNTRANSFER => true] + $options);
    return $handle;
}

/** The body, or the number of the error. */
function fetch(string $url, array $options = []): string|int|bool
{
    return curl_exec($handle = handle($url, $options)) ?: curl_errno($handle);
}

$follow = [CURLOPT_FOLLOWLOCATION => true];
show(fetch("$plain/a/../b?c", [CURLOPT_USERPWD => 'me:pass', CURLOPT_HTTPHEADER => ['Accept:', 'X-Empty;', 'X-A: 1']]));
show(fetch("$plain/302?/b", $follow + [CURLOPT_POSTFIELDS => 'a=1']), fetch("$plain/307?/b", $follow + [CURLOPT_POSTFIELDS => 'a=1']));
show(fetch("$plain/302?http://localhost:$port/b", $follow + [CURLOPT_USERPWD => 'me:pass', CURLOPT_HTTPHEADER => ['Cookie: a=1']]));
show(fetch($plain, [CURLOPT_POSTFIELDS => ['a"' => 1, 'file' => new CURLStringFile('text', 'a.txt', 'text/plain')]]));
show(fetch("$plain/length", [CURLOPT_POSTFIELDS => ['file' => new CURLFile(CERTIFICATE)]]) > filesize(CERTIFICATE));
$pieces = ['one ', 'two', ''];
show(fetch($plain, [CURLOPT_UPLOAD => true, CURLOPT_HTTPHEADER => ['Expect:'], CURLOPT_READFUNCTION => function () use (&$pieces) { return array_shift($pieces); }]));
show(fetch("$plain/chunked", [CURLOPT_HEADER => true]), strlen(fetch("$plain/gzip", [CURLOPT_ENCODING => ''])));

echo "failures\n";
show([
    fetch("$plain/short"), fetch("$plain/missing", [CURLOPT_FAILONERROR => true]), fetch("$plain/301", $follow + [CURLOPT_MAXREDIRS => 2]),
    fetch("$plain/silent", [CURLOPT_TIMEOUT_MS => 50]), fetch("$plain/302?file://" . __FILE__, $follow), fetch("$plain/a b"),
    fetch($plain, [CURLOPT_WRITEFUNCTION => fn () => 0]), fetch($plain, [CURLOPT_NOPROGRESS => false, CURLOPT_XFERINFOFUNCTION => fn () => 1]),
    fetch($secure), fetch($secure, [CURLOPT_CAINFO => CERTIFICATE, CURLOPT_PINNEDPUBLICKEY => 'sha256//AAAA']),
]);
attempt(fn () => fetch($plain, [CURLOPT_HEADERFUNCTION => fn () => throw new Exception('from a callback')]));

echo "cookies, and a kept connection\n";
$handle = handle("$secure/cookie", [CURLOPT_COOKIEFILE => '', CURLOPT_CAINFO => CERTIFICATE]);
curl_exec($handle);
curl_setopt($handle, CURLOPT_URL, "$secure/b");
show(curl_exec($handle), curl_getinfo($handle, CURLINFO_NUM_CONNECTS), curl_getinfo($handle, CURLINFO_COOKIELIST));
show(array_intersect_key(curl_getinfo($handle), array_flip(['content_type', 'http_code', 'primary_ip', 'size_download', 'scheme'])));
show(fetch("$secure/length", [CURLOPT_PROXY => $plain, CURLOPT_NOPROXY => '', CURLOPT_CAINFO => CERTIFICATE, CURLOPT_POSTFIELDS => str_repeat('x', 100000)]));

echo "a slow transfer holds up no other\n";
$multi = curl_multi_init();
$all = [handle("$plain/silent"), handle("$plain/chunked"), clone handle("$plain/missing")];
foreach ($all as $handle) curl_multi_add_handle($multi, $handle);
while (curl_multi_exec($multi, $running) === CURLM_OK && $running > 1) curl_multi_select($multi);
show(array_map(curl_multi_getcontent(...), $all), curl_multi_info_read($multi, $left)['result'], $left, curl_multi_add_handle($multi, $all[0]));
