<?php
require __DIR__ . '/../show.inc';
enterScratchFolder();

$counted = fn (string $bytes) => pack('V', strlen($bytes)) . $bytes;
$source = '<?php return basename(Phar::running());';
$entry = $counted('src/main.php') . pack('V6', strlen($source), 0, strlen($source), crc32($source), 0644, 0);
$bytes = "<?php __HALT_COMPILER(); ?>\r\n" . $counted(pack('VnV', 1, 0x1110, 0x10000) . $counted('') . $counted(serialize('note')) . $entry) . $source;
$signature = sha1($bytes, true) . pack('V', Phar::SHA1) . 'GBMB';
file_put_contents('tool.phar', $bytes . $signature);
file_put_contents('forged.phar', str_replace('basename', 'realpath', $bytes) . $signature);

$phar = new Phar('tool.phar');
show(count($phar), $phar->getMetadata(), $phar->getSignature()['hash_type'], scandir('phar://tool.phar/src'), require 'phar://tool.phar/src/main.php');
show(@file_get_contents('phar://forged.phar/src/main.php'));
