<?php
require __DIR__ . '/../show.inc';
enterScratchFolder();

mkdir('a/b', recursive: true);
show(file_put_contents('a/one.txt', "first\nsecond\n"), file_put_contents('a/one.txt', 'third', FILE_APPEND), file('a/one.txt', FILE_IGNORE_NEW_LINES));
$file = fopen('a/one.txt', 'r+');
show(fgets($file), ftell($file), fwrite($file, 'SEC'), fseek($file, -5, SEEK_END), fread($file, 99), feof($file), ftruncate($file, 9), flock($file, LOCK_EX));
fclose($file);
symlink('one.txt', 'a/link');
show(file_get_contents('a/link'), filetype('a/link'), scandir('a'), glob('a/{b,*.txt}', GLOB_BRACE), touch('a/two', 1000), filemtime('a/two'));
attempt(fn () => fopen('missing', 'r'), fn () => rmdir('a'), fn () => fread($file, 1), fn () => file_exists("a\0"), fn () => file("a\0"));
