<?php
require __DIR__ . '/../show.inc';

foreach (['md5', 'sha1', 'sha256', 'sha3-224', 'ripemd160', 'crc32c', 'adler32', 'fnv1a64', 'joaat', 'murmur3a', 'xxh3', 'tiger128,3'] as $name) {
    hash_update($context = hash_init($name), 'a');
    hash_update($copy = hash_copy($context), 'bc');
    show([$name, hash($name, 'abc'), hash_final($copy) === hash($name, 'abc')]);
}
show(hash_hmac('sha256', 'text', 'key'), hash_pbkdf2('sha1', 'word', 'salt', 2, 16), bin2hex(hash_hkdf('sha256', 'key', 8, 'info')));
show(crypt('word', '$1$saltsalt$'), crypt('word', '$2y$04$' . str_repeat('e', 22)), crypt('word', '$2y$99$'));
$stored = password_hash('word', PASSWORD_BCRYPT, ['cost' => 4]);
show(password_verify('word', $stored), password_verify('other', $stored), password_needs_rehash($stored, PASSWORD_DEFAULT));
attempt(fn () => hash('none', ''), fn () => hash_hmac('crc32', '', ''));
