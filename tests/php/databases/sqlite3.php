<?php
require __DIR__ . '/../show.inc';
enterScratchFolder();

$db = new SQLite3('notes.db');
$db->exec('CREATE TABLE notes (id INTEGER PRIMARY KEY, weight REAL, body BLOB); INSERT INTO notes VALUES (1, 0.5, NULL)');
$insert = $db->prepare('INSERT INTO notes (weight, body) VALUES (?, :body)');
$insert->bindValue(1, 2.25);
$insert->bindParam('body', $body, SQLITE3_BLOB);
$body = 'abcdef';
$insert->execute();
show([$db->lastInsertRowID(), $db->changes(), $insert->paramCount(), $insert->getSQL(true)]);

$blob = $db->openBlob('notes', 'body', 2, flags: SQLITE3_OPEN_READWRITE);
show([fseek($blob, 2), fwrite($blob, 'XY'), fwrite($blob, 'too long'), rewind($blob), fread($blob, 5), fclose($blob)]);
$result = $db->query('SELECT * FROM notes');
show($result->fetchArray(), $result->columnType(1), $result->fetchAll(SQLITE3_ASSOC), $result->columnName(2));
show($db->query('nonsense'), $db->lastErrorCode());

$db->backup($copy = new SQLite3(':memory:'));
$copy->enableExceptions(true);
$copy->setAuthorizer(fn (int $action) => $action === SQLite3::DELETE ? SQLite3::DENY : SQLite3::OK);
attempt(fn () => $copy->querySingle('SELECT id, body FROM notes WHERE id = 2', true), fn () => $copy->exec('DELETE FROM notes'));

// Closing gives up the transaction, although a statement is still held.
$db->exec('BEGIN; DELETE FROM notes');
$db->close();
$db = new SQLite3('notes.db');
show($db->exec('UPDATE notes SET weight = 1'), $db->changes());
attempt($result->fetchArray(...), $insert->execute(...));
