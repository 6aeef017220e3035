<?php
require __DIR__ . '/servers.inc';

$db = mysqli();
$db->query('CREATE TEMPORARY TABLE things (id INT AUTO_INCREMENT PRIMARY KEY, big BIGINT UNSIGNED, ratio FLOAT, at DATETIME(3), span TIME, data LONGBLOB)');
$insert = mysqli_prepare($db, 'INSERT INTO things (big, ratio, at, span, data) VALUES (?, ?, ?, ?, ?)');
mysqli_stmt_bind_param($insert, 'sdssb', $big, $ratio, $at, $span, $data);
[$big, $ratio, $at, $span] = ['18446744073709551615', 0.1, '2020-02-03 04:05:06.7', '-100:00:01'];
$insert->send_long_data(4, "\0a");
$insert->send_long_data(4, 'b');
show([$insert->execute(), $insert->insert_id, $insert->execute([1, null, null, null, '']), $db->insert_id, $db->affected_rows]);
show($db->query('SELECT * FROM things')->fetch_all(), $db->execute_query('SELECT * FROM things WHERE id < ?', [9])->fetch_all());

$select = $db->prepare('SELECT id FROM things ORDER BY id');
$select->execute();
$select->bind_result($id);
show([$select->fetch(), $id, failure(fn () => $db->query('DO 1'))]);
unset($select);
$result = mysqli_query($db, 'SELECT id, ratio AS r FROM things', MYSQLI_USE_RESULT);
show(mysqli_fetch_object($result), $result->fetch_field_direct(1)->orgname, $result->lengths);
$result->free();

$db->multi_query('SELECT 1; DO 2; SELECT 3, 4');
do show(($result = $db->store_result()) ? $result->fetch_row() : null); while ($db->next_result());
show(failure(fn () => $db->query('SELECT 1; SELECT 2')));

$db->begin_transaction();
$db->query('DELETE FROM things');
show([$db->affected_rows, $db->rollback(), $db->query('SELECT * FROM things')->num_rows]);

// One row, and one query, that fill a packet to the last byte.
show(strlen($db->query('SELECT REPEAT("x", 0xffffff - 4)')->fetch_column()), $db->query(str_pad('SELECT 5', 0xffffff - 1))->fetch_column());
show(failure(fn () => $db->query("LOAD DATA LOCAL INFILE '" . __FILE__ . "' INTO TABLE things")) !== null, $db->query('SELECT * FROM things')->num_rows);

try {
    mysqli('a secret');
} catch (mysqli_sql_exception $error) {
    $call = array_values(array_filter($error->getTrace(), fn ($call) => $call['function'] === 'mysqli_connect'))[0];
    show([$error->getCode(), mysqli_connect_errno(), get_debug_type($call['args'][2])]);
}
mysqli_report(MYSQLI_REPORT_OFF);
show([$db->query('SELECT nothing'), $db->errno, $db->sqlstate, $db->affected_rows]);
mysqli()->query("KILL $db->thread_id");
show([$db->query('DO 1'), $db->query('DO 1'), $db->errno, $db->close()]);
attempt(fn () => $db->query('DO 1'), fn () => mysqli_num_rows($db));
