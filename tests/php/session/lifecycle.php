<?php
ob_start();
mkdir($folder = sys_get_temp_dir() . '/sessions-' . bin2hex(random_bytes(8)));
session_save_path($folder);
set_error_handler(function ($level, $message) { echo preg_replace('/ \(started from .*/', '', $message), "\n"; });

session_id('first');
var_dump(session_start(), session_status(), session_start(), ini_set('session.name', 'other'));
$_SESSION['user'] = new ArrayObject(['ada']);
$_SESSION['same'] = $_SESSION['user'];
$_SESSION['count'] = 1;
$_SESSION['alias'] = &$_SESSION['count'];
session_write_close();
echo file_get_contents("$folder/sess_first"), "\n", decoct(fileperms("$folder/sess_first") & 0777), "\n";

$_SESSION = [];
session_start();
$_SESSION['alias']++;
var_dump($_SESSION['user'] === $_SESSION['same'], $_SESSION['count'], session_reset(), $_SESSION['count']);
var_dump(session_regenerate_id(true), strlen(session_id()), file_exists("$folder/sess_first"), session_destroy(), session_id());

session_id('chosen-by-a-stranger');
session_start(['use_strict_mode' => 1]);
var_dump(session_id() === 'chosen-by-a-stranger', session_decode('a|broken'), session_status());

class Reversing extends SessionHandler
{
    public function read(string $id): string|false { return strrev(parent::read($id)); }
    public function write(string $id, string $data): bool { return parent::write($id, strrev($data)); }
}
session_set_save_handler(new Reversing());
session_id('second');
session_start(['use_strict_mode' => 0]);
$_SESSION['a'] = 1;
session_commit();
echo session_module_name(), ' ', file_get_contents("$folder/sess_second"), "\n";
session_start();
var_dump($_SESSION, session_destroy(), rmdir($folder));
