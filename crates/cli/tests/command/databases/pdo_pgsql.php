<?php
require __DIR__ . '/servers.inc';

foreach ([false, true] as $emulates) {
    $pdo = pdo('pgsql', '', [PDO::ATTR_EMULATE_PREPARES => $emulates, PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_NUM]);
    $pdo->exec('CREATE TEMPORARY TABLE items (id serial PRIMARY KEY, name text UNIQUE, sold bool, data bytea)');
    $insert = $pdo->prepare('INSERT INTO items (name, sold, data) VALUES (:name, :sold, :data)');
    $insert->bindValue('name', "é'\\");
    $insert->bindValue('sold', false, PDO::PARAM_BOOL);
    $insert->bindValue('data', "\0\\'", PDO::PARAM_LOB);
    show([$insert->execute(), $insert->rowCount(), $pdo->lastInsertId(), failure($insert->execute(...))]);

    $select = $pdo->prepare("SELECT *, :n::int + 2, '{\"a\": 1}'::jsonb ?? 'a', \$x\$:no\$x\$, E'\\':no', 0.5::float8 FROM items");
    $select->execute(['n' => 2]);
    show(array_map(fn ($value) => is_resource($value) ? stream_get_contents($value) : $value, $select->fetch()));
    unset($insert, $select);
    show($pdo->query("SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE 'INSERT%'")->fetchColumn());

    $pdo->beginTransaction();
    show([$pdo->exec('DELETE FROM items'), failure(fn () => $pdo->exec('nonsense')), $pdo->inTransaction(), $pdo->rollBack()]);
}
attempt(fn () => $pdo->query("SELECT 1,\n  nothing FROM items"), fn () => failure(fn () => pdo('pgsql', password: 'wrong')));

$pdo = PDO::connect(vsprintf('pgsql:host=%s port=%d dbname=creole', address('pgsql')), 'creole', 'creole');
$pdo->setNoticeCallback(fn (string $notice) => print $notice);
$pdo->exec("CREATE TEMPORARY TABLE pairs (a int, b text); LISTEN news; NOTIFY news, 'hot'; DO 'BEGIN RAISE NOTICE ''hello''; END'");
show($pdo->copyFromArray('pairs', ["1\tone", "2\t\\N"]), $pdo->copyToArray('pairs', ',', 'none'), $pdo->getNotify(PDO::FETCH_ASSOC)['payload']);
$scrolling = $pdo->prepare('SELECT a FROM pairs ORDER BY a', [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
$scrolling->execute();
show([$scrolling->fetch(PDO::FETCH_COLUMN, PDO::FETCH_ORI_LAST), $scrolling->fetch(PDO::FETCH_COLUMN, PDO::FETCH_ORI_PRIOR)]);

$pdo->beginTransaction();
$large = $pdo->lobOpen($id = $pdo->lobCreate(), 'w');
fwrite($large, "large\0object");
fclose($large);
show(stream_get_contents($pdo->lobOpen($id)), $pdo->lobUnlink($id));
