<?php
require __DIR__ . '/servers.inc';

$pieces = ["'", '"', '\\', "\0", "\n", "\x1a", '?', ':a', "\xbf", "\x81", "\x95", "\xa4", "\xe0", "\xfe", '0', '`'];
foreach (['utf8mb4', 'latin1', 'gbk', 'big5', 'sjis'] as $charset) {
    foreach (['', 'NO_BACKSLASH_ESCAPES'] as $mode) {
        [$db, $pdo, $wrong] = [mysqli(), pdo('mysql'), 0];
        $db->set_charset($charset);
        $db->query("SET sql_mode = '$mode'");
        $pdo->exec("SET NAMES $charset; SET sql_mode = '$mode'");
        mt_srand(1);
        $texts = array_map(fn () => implode(array_map(fn () => $pieces[mt_rand(0, 15)], range(0, mt_rand(0, 4)))), range(1, 150));
        $row = $db->query('SELECT ' . implode(', ', array_map(fn ($text) => "HEX(_binary'{$db->real_escape_string($text)}')", $texts)))->fetch_row();
        // A quoted text within a statement must not hide a placeholder, nor pass for one.
        $select = $pdo->prepare('SELECT ' . implode(', ', array_map(fn ($text) => "HEX(_binary{$pdo->quote($text)}), HEX(_binary?)", $texts)));
        $select->execute($texts);
        foreach (array_chunk($select->fetch(PDO::FETCH_NUM), 2) as $index => $pair) {
            $wrong += count(array_diff([$row[$index], ...$pair], [strtoupper(bin2hex($texts[$index]))]));
        }
        echo trim("$charset $mode"), ": $wrong of ", 3 * count($row), " wrong\n";
    }
}
