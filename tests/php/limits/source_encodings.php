<?php
require __DIR__ . '/../show.inc';

enterScratchFolder();
$sources = [
    'Latin-1' => "<?php \$caf\xE9 = '\xE9t\xE9'; echo \$caf\xE9;",
    'byte-order mark' => "\xEF\xBB\xBF<?php echo 'a';",
    'CRLF' => "<?php // comment\r\necho __LINE__, <<<END\r\n  a\r\n  b\r\n  END;\r\n?>\r\nc\r\n",
    'CR' => "<?php // comment\recho __LINE__;",
];
foreach ($sources as $name => $source) {
    file_put_contents("$name.php", $source);
    ob_start();
    (fn () => include "./$name.php")();
    echo "$name: " . addcslashes(ob_get_clean(), "\0..\37\177..\377") . "\n";
}
