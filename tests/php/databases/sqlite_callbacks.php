<?php
require __DIR__ . '/../show.inc';

function database(): SQLite3
{
    $db = new SQLite3(':memory:');
    $db->enableExceptions(true);
    return $db;
}

$db = database();
$db->createFunction('leave', $db->close(...));
attempt(fn () => $db->querySingle('SELECT leave()'), fn () => $db->exec('SELECT 1'));

$db = database();
$db->setAuthorizer(fn () => (int) !$db->close());
attempt(fn () => $db->prepare('SELECT 1')->execute());

$db = database();
$db->setAuthorizer(fn () => (int) $db->exec('CREATE TABLE other (a)'));
attempt(fn () => $db->exec('SELECT 1'));

$db = database();
$db->createFunction('again', function () use (&$statement) { return $statement->execute(); });
$statement = $db->prepare('SELECT again()');
attempt($statement->execute(...));

$db = database();
ini_set('open_basedir', __DIR__);
attempt(fn () => @$db->exec("ATTACH '" . sys_get_temp_dir() . "/outside.db' AS outside"), fn () => $db->exec("ATTACH ':memory:' AS inside"));
