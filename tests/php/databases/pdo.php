<?php
require __DIR__ . '/../show.inc';

final class Pet
{
    private int $id;
    public string $name;

    public function __construct(public string $note = '') { $this->note .= $this->id ?? 'early'; }
}

$pdo = PDO::connect('sqlite::memory:');
show($pdo::class, $pdo->exec('CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT UNIQUE, kind TEXT, photo BLOB)'));
$insert = $pdo->prepare('INSERT INTO pets (name, kind, photo) VALUES (:name, :kind, :photo)');
$insert->execute(['name' => "O'Malley", ':kind' => 'cat', 'photo' => null]);
$insert->bindParam('name', $name);
$insert->bindValue('photo', "\0\1", PDO::PARAM_LOB);
foreach (['Tom', 'Felix'] as $name) $insert->execute();
show($insert->rowCount(), $pdo->lastInsertId(), $pdo->quote("it's"));

$all = fn (string $columns, mixed ...$mode) => $pdo->query("SELECT $columns FROM pets WHERE id < 3")->fetchAll(...$mode);
show(
    $all('id, photo, typeof(photo) AS type'),
    $all('id, name', PDO::FETCH_KEY_PAIR),
    $all('kind, id', PDO::FETCH_GROUP | PDO::FETCH_COLUMN),
    $all('name, id', PDO::FETCH_UNIQUE | PDO::FETCH_OBJ),
    $all('id, name AS id', PDO::FETCH_NAMED),
    $all('id, name', PDO::FETCH_CLASS, Pet::class, ['#']),
    $all('id, name', PDO::FETCH_CLASS | PDO::FETCH_PROPS_LATE, Pet::class),
    $all('id, name', PDO::FETCH_FUNC, fn (int $id, string $name) => "$id $name"),
);
foreach ($pdo->query('SELECT name FROM pets WHERE id > 1 ORDER BY id', PDO::FETCH_LAZY) as $index => $row) show([$index, $row->name, $row[0]]);
$select = $pdo->query('SELECT id, photo FROM pets WHERE id = 2');
$select->bindColumn(1, $id);
$select->bindColumn('photo', $photo, PDO::PARAM_LOB);
show([$select->fetch(PDO::FETCH_BOUND), $id, stream_get_contents($photo), $select->fetch()]);

$pdo->beginTransaction();
$pdo->exec('DELETE FROM pets');
show([$pdo->inTransaction(), $pdo->rollBack(), $pdo->inTransaction(), $pdo->query('SELECT count(*) FROM pets')->fetchColumn()]);

$pdo->createFunction('twice', fn ($number) => $number < 0 ? throw new RangeException('negative') : 2 * $number, 1);
$pdo->createAggregate('joined', fn ($all, $row, $name) => "$all$name[0]", fn ($all) => $all);
$pdo->createCollation('length', fn ($left, $right) => strlen($left) <=> strlen($right));
$value = fn (string $sql) => fn () => $pdo->query($sql)->fetchColumn();
attempt(
    $value('SELECT twice(21)'),
    $value('SELECT joined(name), max(twice(1 - id)) FROM pets'),
    $value('SELECT joined(name) FROM (SELECT name FROM pets ORDER BY name COLLATE length LIMIT 9)'),
    $insert->execute(...),
    $insert->errorInfo(...),
    $pdo->commit(...),
    fn () => serialize($pdo),
    fn () => new PDO('nothing:'),
);
$pdo->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_WARNING);
$pdo->setAttribute(PDO::ATTR_CASE, PDO::CASE_UPPER);
$pdo->setAttribute(PDO::ATTR_STRINGIFY_FETCHES, true);
show($pdo->exec('nonsense'), $pdo->errorCode(), $all('id', PDO::FETCH_ASSOC), get_class_vars(PDO::class));
