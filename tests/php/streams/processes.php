<?php
require __DIR__ . '/../show.inc';

$process = proc_open(['sh', '-c', 'tr a-z A-Z; echo $WORD >&3; exit 4'], [['pipe', 'r'], ['pipe', 'w'], 3 => ['pipe', 'w']], $pipes, null, ['WORD' => 'extra']);
fwrite($pipes[0], 'text');
fclose($pipes[0]);
show(stream_get_contents($pipes[1]), fgets($pipes[3]), proc_close($process));
show(exec('printf "%s\n" ' . escapeshellarg("it's \$HOME") . ' last', $lines, $code), $lines, $code);
