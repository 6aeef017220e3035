<?php
// Prints how many classes of Twig and PHP-Parser have loaded from a folder, and the milliseconds that took.
[, $folder, $libraries] = $argv;
error_reporting(E_ERROR);
$files = [];
foreach (['Twig', 'PhpParser'] as $library) {
    foreach (new RecursiveIteratorIterator(new RecursiveDirectoryIterator("$libraries/$library")) as $path => $_) {
        if (!preg_match('~/[A-Z]\w*\.php$~', $path)) continue;
        $inner = substr($path, strlen($libraries));
        $files[strtr(substr($inner, 1, -strlen('.php')), '/', '\\')] = $folder . $inner;
    }
}
ksort($files);
spl_autoload_register(fn (string $class) => isset($files[$class]) && require_once $files[$class]);

// With no cache, PHP's own classes are compiled too, which is no part of loading these libraries.
get_declared_interfaces();
get_declared_classes();

$start = hrtime(true);
$count = 0;
foreach ($files as $class => $_) {
    // A few extend the classes of libraries that are not there.
    try { $count += class_exists($class); } catch (Error) {}
}
echo $count, ' ', (hrtime(true) - $start) / 1e6, "\n";
