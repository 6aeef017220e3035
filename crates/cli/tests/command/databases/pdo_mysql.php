<?php
require __DIR__ . '/servers.inc';

foreach ([true, false] as $emulates) {
    $pdo = pdo('mysql', 'charset=utf8mb4', [PDO::ATTR_EMULATE_PREPARES => $emulates, PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_NUM]);
    $pdo->exec('CREATE TEMPORARY TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9) UNIQUE, price DECIMAL(5, 2), data BLOB)');
    $insert = $pdo->prepare('INSERT INTO items (name, price, data) VALUES (:name, :price, :data) /* :not */');
    $insert->bindValue('name', "é'😀");
    $insert->bindValue('price', 1.5);
    $insert->bindValue('data', fopen('data:,%00%01', 'r'), PDO::PARAM_LOB);
    show([$insert->execute(), $insert->rowCount(), $pdo->lastInsertId(), failure($insert->execute(...)), $insert->errorInfo()[1]]);

    $select = $pdo->prepare("SELECT *, '?', 2e0, 5-? FROM items LIMIT ? -- ?");
    $select->bindValue(1, -1, PDO::PARAM_INT);
    $select->bindValue(2, 1, PDO::PARAM_INT);
    $select->execute();
    show($select->fetchAll(), $select->getColumnMeta(0), failure(fn () => $select->execute([1])));

    $pdo->beginTransaction();
    show([$pdo->exec('DELETE FROM items'), $pdo->inTransaction(), $pdo->rollBack(), $pdo->query('SELECT count(*) FROM items')->fetchColumn()]);
}
$pdo = pdo('mysql');
$several = $pdo->query('SELECT 1; SELECT 2; SELECT 3');
show([$several->fetchColumn(), $several->nextRowset(), $several->fetchColumn(), failure(fn () => $pdo->query('DO 1'))]);
unset($several);
show($pdo->query('SELECT 4')->fetchColumn(), failure(fn () => pdo('mysql', password: 'wrong')));
