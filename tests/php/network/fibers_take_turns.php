<?php
[$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, STREAM_IPPROTO_IP);
array_map(fn ($end) => stream_set_blocking($end, false), [$near, $far]);
$writer = new Fiber(function () use ($near) {
    for ($rest = str_repeat('x', 3_000_000); $rest !== ''; $rest = substr($rest, fwrite($near, $rest))) Fiber::suspend();
    fclose($near);
});
$reader = new Fiber(function () use ($far) {
    for ($total = 0; !feof($far); $total += strlen(fread($far, 65536))) Fiber::suspend();
    echo "$total bytes\n";
});
var_dump(fread($far, 1), $writer->start(), $reader->start());
while (!$reader->isTerminated()) {
    [$readable, $writable, $none] = [[$far], $writer->isTerminated() ? [] : [$near], null];
    stream_select($readable, $writable, $none, null);
    if ($writable) $writer->resume();
    if ($readable) $reader->resume();
}
