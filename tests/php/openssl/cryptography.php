<?php
require __DIR__ . '/../show.inc';

[$key, $text] = [str_repeat('k', 32), 'Seventeen bytes!!'];
foreach (['aes-128-cbc', 'AES-256-CBC', 'aes-192-ctr', 'aes-256-cfb', 'aes-128-ofb', 'aes-128-ecb', 'des-ede3-cbc'] as $name) {
    $vector = str_repeat('v', openssl_cipher_iv_length($name));
    show([$closed = openssl_encrypt($text, $name, $key, 0, $vector), openssl_decrypt($closed, $name, $key, 0, $vector)]);
}
foreach ([['aes-256-gcm', 12], ['aes-128-gcm', 16], ['chacha20-poly1305', 12]] as [$name, $length]) {
    $closed = openssl_encrypt($text, $name, $key, 0, $vector = str_repeat('v', $length), $tag, 'more');
    $open = fn (?string $tag, string $more) => openssl_decrypt($closed, $name, $key, 0, $vector, $tag, $more);
    show([$closed, bin2hex($tag), $open($tag, 'more'), $open($tag, 'less'), $open(null, 'more')]);
}
show(openssl_encrypt($text, 'aes-128-cbc', 'short', 0, 'short'), openssl_encrypt($text, 'none', $key));
show(openssl_digest($text, 'SHA512-256'), bin2hex(openssl_pbkdf2('a', 'b', 20, 3, 'sha256')), strlen(openssl_random_pseudo_bytes(5)));

echo "RSA\n";
$private = openssl_pkey_get_private($path = 'file://' . __DIR__ . '/locked.pem', 'secret');
$details = openssl_pkey_get_details($private);
openssl_sign($text, $signature, $private, 'sha256');
show(openssl_pkey_get_private($path, 'wrong'), $details['bits'], md5(implode($details['rsa'])), md5($public = $details['key']), md5($signature));
show([openssl_verify($text, $signature, $public, OPENSSL_ALGO_SHA256), openssl_verify('other', $signature, $public, OPENSSL_ALGO_SHA256)]);
openssl_public_encrypt($text, $closed, $public, OPENSSL_PKCS1_OAEP_PADDING);
openssl_private_encrypt($text, $signed, $private);
show([openssl_private_decrypt($closed, $one, $private, OPENSSL_PKCS1_OAEP_PADDING), $one, openssl_public_decrypt($signed, $other, $public), $other]);
show(openssl_pkey_export($private, $exported), md5($exported));

echo "EC\n";
[$one, $other] = array_map(fn () => openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']), [1, 2]);
[$first, $second] = array_map(fn ($key) => openssl_pkey_get_details($key)['key'], [$one, $other]);
openssl_pkey_export($one, $exported, 'secret');
openssl_sign($text, $signature, [$exported, 'secret'], 'sha384');
show([openssl_verify($text, $signature, $first, 'sha384'), openssl_verify($text, $signature, $second, 'sha384')]);
show(openssl_pkey_derive($first, $other) === openssl_pkey_derive($second, $one));

echo "X.509\n";
$certificate = openssl_x509_read($pem = file_get_contents(__DIR__ . '/../../python/library/localhost.pem'));
show(array_diff_key(openssl_x509_parse($certificate), ['purposes' => 0]), openssl_x509_fingerprint($pem, 'sha256'));
show([openssl_x509_verify($pem, $certificate), openssl_x509_check_private_key($pem, $pem), openssl_x509_check_private_key($pem, $one), openssl_x509_parse('no')]);
