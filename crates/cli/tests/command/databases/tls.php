<?php
require __DIR__ . '/servers.inc';

$ca = getenv('CREOLE_TEST_CA');
// The server's own certificate has signed nothing.
$stranger = dirname($ca) . '/server.pem';

$mysql = fn (array $options) => pdo('mysql', '', $options)->query("SHOW STATUS LIKE 'Ssl_cipher'")->fetchColumn(1) !== '';
show([
    $mysql([]),
    $mysql([Pdo\Mysql::ATTR_SSL_CA => $ca]),
    failure(fn () => $mysql([Pdo\Mysql::ATTR_SSL_CA => $stranger])),
    $mysql([Pdo\Mysql::ATTR_SSL_CA => $stranger, Pdo\Mysql::ATTR_SSL_VERIFY_SERVER_CERT => false]),
]);

$pgsql = fn (string $more) => pdo('pgsql', $more)->query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')->fetchColumn();
$renamed = 'host=other.test hostaddr=' . address('pgsql')[0];
show([
    $pgsql('sslmode=disable'),
    $pgsql(''),
    $pgsql("sslmode=verify-full sslrootcert=$ca"),
    failure(fn () => $pgsql("sslmode=verify-ca sslrootcert=$stranger")),
    $pgsql("sslmode=verify-ca sslrootcert=$ca $renamed"),
    failure(fn () => $pgsql("sslmode=verify-full sslrootcert=$ca $renamed")),
]);
