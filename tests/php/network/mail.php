<?php
$script = <<<'PHP'
    require $argv[1];
    attempt(
        fn () => mail("a@example.test\r\nBcc: b@example.test", "Long\r\n subject\n", "Hello", ['From' => 'me', 'X-A' => ['1', '2']], '; echo $HOME'),
        fn () => mail('a', 's', 'm', "From: me\r\n\r\nforged body"),
        fn () => mail('a', 's', 'm', ['From' => "me\r\nBcc: b"]),
        fn () => mail('a', 's', 'm', ['To' => 'b']),
    );
    PHP;
$command = [PHP_BINARY, '-n', '-d', 'sendmail_path="tr \'\r\' \'^\'; echo"', '-r', $script, __DIR__ . '/../show.inc'];
passthru(implode(' ', array_map(escapeshellarg(...), $command)));
