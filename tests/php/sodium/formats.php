<?php
require __DIR__ . '/../show.inc';

function hex(string ...$all): void
{
    show(array_map(fn ($bytes) => strlen($bytes) > 16 ? md5($bytes) : bin2hex($bytes), $all));
}

[$key, $other, $nonce, $text] = [str_repeat('k', 32), str_repeat('o', 32), str_repeat('n', 24), 'Seventeen bytes!!'];
hex($closed = sodium_crypto_secretbox($text, $nonce, $key), sodium_crypto_stream_xor($text, $nonce, $key), sodium_crypto_stream_xchacha20_xor_ic($text, $nonce, 3, $key));
show([sodium_crypto_secretbox_open($closed, $nonce, $key), sodium_crypto_secretbox_open($closed, $nonce, $other), sodium_crypto_secretbox_open('', $nonce, $key)]);
foreach (['aes256gcm' => 12, 'chacha20poly1305' => 8, 'chacha20poly1305_ietf' => 12, 'xchacha20poly1305_ietf' => 24] as $name => $length) {
    $closed = "sodium_crypto_aead_{$name}_encrypt"($text, 'more', $own = substr($nonce, 0, $length), $key);
    show([md5($closed), ...array_map(fn ($more) => "sodium_crypto_aead_{$name}_decrypt"($closed, $more, $own, $key), ['more', 'less'])]);
}

echo "boxes and signatures\n";
$pair = sodium_crypto_box_seed_keypair($key);
hex($pair, sodium_crypto_box($text, $nonce, $pair), ...sodium_crypto_kx_client_session_keys(sodium_crypto_kx_seed_keypair($key), $other));
show(sodium_crypto_box_seal_open(sodium_crypto_box_seal($text, sodium_crypto_box_publickey($pair)), $pair));
[$secret, $public] = str_split(sodium_crypto_sign_seed_keypair($key), 64);
hex($signed = sodium_crypto_sign($text, $secret), sodium_crypto_sign_ed25519_sk_to_curve25519($secret), sodium_crypto_sign_ed25519_pk_to_curve25519($public));
show([sodium_crypto_sign_open($signed, $public), sodium_crypto_sign_verify_detached(substr($signed, 0, 64), 'other', $public)]);

echo "hashes\n";
$state = sodium_crypto_generichash_init($key, 20);
sodium_crypto_generichash_update($state, $text);
hex(sodium_crypto_generichash_final($state, 20), sodium_crypto_generichash($text, $key, 20), sodium_crypto_auth($text, $key));
hex(sodium_crypto_shorthash($text, substr($key, 16)), sodium_crypto_kdf_derive_from_key(16, 7, 'purposes', $key), sodium_crypto_pwhash(16, $text, substr($key, 16), 1, 8192));
$hash = sodium_crypto_pwhash_str($text, 1, 8192);
show([sodium_crypto_pwhash_str_verify($hash, $text), sodium_crypto_pwhash_str_verify($hash, 'other'), sodium_crypto_pwhash_str_needs_rehash($hash, 2, 8192)]);

echo "secret streams\n";
$sending = $receiving = sodium_crypto_secretstream_xchacha20poly1305_init_pull($nonce, $key);
foreach ([0, 2, 3] as $tag) {
    $closed = sodium_crypto_secretstream_xchacha20poly1305_push($sending, $text, 'more', $tag);
    show([md5($closed), sodium_crypto_secretstream_xchacha20poly1305_pull($receiving, $closed), sodium_crypto_secretstream_xchacha20poly1305_pull($receiving, $closed, 'more')]);
}

echo "utilities\n";
$number = "\xFF\x01";
sodium_increment($number);
hex($number, $padded = sodium_pad('abc', 8), sodium_unpad($padded, 8), sodium_hex2bin('61:62', ':'));
show([sodium_compare("\x02\x01", "\x01\x02"), sodium_memcmp('a', 'b'), sodium_bin2base64("\xFF\xFE", SODIUM_BASE64_VARIANT_URLSAFE_NO_PADDING)]);
attempt(fn () => sodium_crypto_secretbox($text, 'short', $key), fn () => sodium_crypto_scalarmult($key, str_repeat("\0", 32)), fn () => sodium_unpad('abcd', 4));
