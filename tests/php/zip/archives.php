<?php
require __DIR__ . '/../show.inc';
enterScratchFolder();

file_put_contents('disk.txt', 'from disk');
$zip = new ZipArchive();
$zip->open('all.zip', ZipArchive::CREATE);
$zip->addFromString('../outside.txt', 'stays inside');
$zip->addFromString('secret.txt', 'hidden');
$zip->addGlob('*.txt', 0, ['add_path' => 'docs/']);
$zip->setCommentName('docs/disk.txt', 'a note');
$zip->setEncryptionName('secret.txt', ZipArchive::EM_AES_256, 'word');
show($zip->close(), $zip->open('all.zip'), count($zip), $zip->getCommentIndex(2), file_get_contents('zip://all.zip#docs/disk.txt'));
show($zip->getFromName('secret.txt'), $zip->getStatusString(), $zip->setPassword('word'), $zip->getFromName('secret.txt'));
show($zip->renameIndex(2, 'other'), $zip->getNameIndex(2), $zip->unchangeAll(), $zip->extractTo('out'), scandir('out'));
show(new ZipArchive()->open('disk.txt') === ZipArchive::ER_NOZIP);
