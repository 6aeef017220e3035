<?php
require __DIR__ . '/../show.inc';

enterScratchFolder();
$root = getcwd();
set_error_handler(fn (int $level, string $message) => print(str_replace($root, '', $message) . "\n"));
mkdir('in/deep', recursive: true);
mkdir('inside');
file_put_contents('inside/other', 'other');
symlink('../inside', 'in/door');
symlink('../inside/new', 'in/dangling');
ini_set('include_path', '.');
ini_set('open_basedir', "$root/in");

show(file_put_contents('in/own', 'own'), file_get_contents('in/deep/../own'), glob('*/o*'));
foreach (['file_get_contents', 'file_exists', 'filesize', 'is_readable', 'unlink', 'touch', 'realpath'] as $function) {
    show($function('inside/other'));
}
show(file_get_contents('in/door/other'), file_put_contents('in/dangling', ''), include 'inside/other');
show(opendir('inside'), chdir('inside'), mkdir('inside/new'), tempnam('inside', 'a'));
show(rename('in/own', 'inside/own'), copy('inside/other', 'in/copy'), symlink("$root/inside", 'in/link'));
show(ini_set('error_log', 'inside/log'), ini_set('open_basedir', $root), ini_set('open_basedir', ''));
ini_restore('open_basedir');
show(ini_set('open_basedir', "$root/in/deep") === "$root/in", file_exists('in/own'));
