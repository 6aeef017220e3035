<?php
// Any byte string comes back from Python as it went: as text, as bytes and as a key.

<?py
def rebuilt(text):
    return "".join([character for character in text])

def encoded(text):
    return text.encode("utf-8", "surrogateescape")

def decoded(data: bytes):
    return data.decode("utf-8", "surrogateescape")

def keys_of(array):
    return {rebuilt(key): value for key, value in array.items()}
?>

mt_srand(5);
$pieces = ['a', "\0", 'é', '€', '😀', "\x80", "\xC3", "\xE2\x82", "\xED\xA0\x80", "\xED\xB2\x80", "\xF4\x90\x80\x80", "\xC0\xAF", "\xFF"];
for ($count = 0; $count < 400; $count++) {
    for ($bytes = 'k', $length = mt_rand(0, 6); $length > 0; $length--) {
        $bytes .= mt_rand(0, 3) ? $pieces[array_rand($pieces)] : chr(mt_rand(0, 255));
    }
    $journeys = [
        'as it is' => <?py= bytes ?>,
        'rebuilt' => rebuilt($bytes),
        'encoded' => encoded($bytes),
        'decoded' => decoded($bytes),
        'as bytes' => py_list([py_bytes($bytes)])[0],
        'in a list' => py_list([$bytes])[0],
        'as a key' => array_key_first(keys_of([$bytes => 1])),
    ];
    foreach ($journeys as $how => $back) {
        $back === $bytes or print("$how: " . bin2hex($bytes) . ' became ' . bin2hex($back) . "\n");
    }
}
echo "$count strings survive\n";
