<?php
require __DIR__ . '/../../../../../tests/php/show.inc';

/** The host and the port of one of the tests' servers. */
function address(string $kind): array
{
    [$host, $port] = explode(':', getenv($name = 'CREOLE_TEST_' . strtoupper($kind)) ?: exit("$name is not set\n"));
    return [$host, (int) $port];
}

function pdo(string $kind, string $more = '', array $options = [], string $password = 'creole'): PDO
{
    return new PDO(vsprintf("$kind:host=%s;port=%d;dbname=creole;$more", address($kind)), 'creole', $password, $options);
}

function mysqli(string $password = 'creole'): mysqli|false
{
    return mysqli_connect(address('mysql')[0], 'creole', $password, 'creole', address('mysql')[1]);
}

/** The code of what a call throws, since the words are the server's. */
function failure(Closure $call): int|string|null
{
    try {
        $call();
        return null;
    } catch (Exception $error) {
        return $error->getCode();
    }
}
