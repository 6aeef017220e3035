//! What a request leaves behind, and when an edit shows.

use super::{Response, Server, WAITING};

const PROBE: &str = r#"<?php
function calls() { static $calls = 0; return ++$calls; }
define('ASKED', $_GET['n']);
enum Side { case Left; }
final class Kept {
    const COPY = ASKED;
    public static array $seen = [];
    public string $asked = ASKED;
    public Side $side = Side::Left;
    <?py
    import math
    def root(self):
        return math.isqrt(16) if __name__ == "index" else 0
    ?>
}
<?py
def visits():
    global seen
    seen = globals().get("seen", 0) + 1
    return seen
?>
for ($i = 0; $i < 3000; $i++) $kept = new Kept();
Kept::$seen[] = 1;
echo json_encode([isset($left), calls(), Kept::COPY, $kept->asked, $kept->side === Side::Left, count(Kept::$seen), $kept->root(),
    visits(), spl_object_id(Side::Left), ini_get('precision'), set_error_handler(null), basename(getcwd()), umask() === 0777,
    setlocale(LC_ALL, 0), getenv('LEFT'), date_default_timezone_get(), ob_get_level(), spl_autoload_functions(), gc_enabled()]);
$left = new stdClass;
$left->self = $left;
ini_set('precision', 3); set_error_handler('strlen'); chdir('/'); umask(0777); setlocale(LC_ALL, 'C.UTF-8'); putenv('LEFT=1');
date_default_timezone_set('Asia/Tokyo'); ob_start(); spl_autoload_register('strlen'); gc_disable();"#;

#[test]
fn nothing_of_one_request_reaches_the_next() {
    let server = Server::start(&[("index.php", PROBE)], &[]);
    let first = server.page("/?n=first");
    assert!(first.starts_with(r#"[false,1,"first","first",true,1,4,1,"#), "{first}");
    for n in 0..20 {
        assert_eq!(server.page(&format!("/?n={n}")), first.replace("first", &n.to_string()));
    }
}

#[test]
fn a_python_module_lasts_unless_its_import_touches_php() {
    let files = [
        (
            "index.php",
            "<?php function name() { return $_GET['n']; }\n<?py\nimport pure, user\nprint(pure.count(), user.count())\n?>",
        ),
        ("pure.py", "import php\nseen = []\ndef count():\n    seen.append(php.name())\n    return ''.join(seen)\n"),
        ("pack/__init__.py", ""),
        ("pack/touching.py", "from php import name\nNAME = name()\n"),
        (
            "user.py",
            "from pack import touching\nseen = []\ndef count():\n    seen.append(touching.NAME)\n    return ''.join(seen)\n",
        ),
        ("machinery.php", "<?php\n<?py\nimport importlib.util\n?>"),
    ];
    let server = Server::start(&files, &[]);
    assert_eq!(["a", "b", "c"].map(|name| server.page(&format!("/?n={name}"))), ["a a\n", "ab b\n", "abc c\n"]);
    let server = Server::start(&files, &[]);
    server.page("/machinery.php");
    assert_eq!(["a", "b", "c"].map(|name| server.page(&format!("/?n={name}"))), ["a a\n", "ab b\n", "abc c\n"]);
}

#[test]
fn a_module_that_its_package_imports_back_shares_its_lifetime_and_each_folder_has_its_own() {
    let page = "<?= import_py_mod('shop')->routes[0];";
    let package = "import php\nroutes = []\nphp.define('SHOP', 1)\nfrom . import views\n";
    let views = "from . import routes\nroutes.append('a')\n";
    let files = [
        ("a/index.php", page),
        ("a/shop/__init__.py", package),
        ("a/shop/views.py", views),
        ("b/index.php", page),
        ("b/shop.py", "routes = ['b']"),
    ];
    let server = Server::start(&files, &[]);
    assert_eq!(["a", "a", "b", "a", "b"].map(|folder| server.page(&format!("/{folder}/"))), ["a", "a", "b", "a", "b"]);
}

#[test]
fn what_python_prints_reaches_its_own_client_and_no_other() {
    let files = [
        ("index.php", "<?php\n<?py\nimport time\ntime.sleep(0.2)\nprint('own')\n?>"),
        ("swap.php", "<?php\n<?py\nimport io, sys\nsys.stdout = io.StringIO()\n?>"),
        ("thread.php", "<?php\n<?py\nimport threading\nthreading.Timer(0.1, print, ['left over']).start()\n?>"),
        (
            "exit.php",
            "<?php function leave() { exit; }\n<?py\nimport sys, threading\nsys.lock = threading.Lock()\nwith sys.lock:\n    leave()\n?>",
        ),
        ("lock.php", "<?php\n<?py\nimport sys\nprint(hasattr(sys, 'lock'))\n?>"),
    ];
    let server = Server::start(&files, &[]);
    for earlier in ["/swap.php", "/thread.php"] {
        server.page(earlier);
        assert_eq!(server.page("/"), "own\n");
    }
    assert_eq!([server.page("/exit.php"), server.page("/lock.php")], ["", "False\n"]);
}

#[test]
fn a_python_file_that_a_request_leaves_open_is_written() {
    let page = "<?php echo @file_get_contents('log'); $file = <?py= open('log', 'a') ?>; $file->write('x');";
    let server = Server::start(&[("index.php", page)], &[]);
    assert_eq!([(); 3].map(|()| server.page("/")), ["", "x", "xx"]);
}

const EDITED: [(&str, &str); 3] = [
    ("index.php", "<?php echo require 'part.php', import_py_mod('part')->VALUE;"),
    ("part.php", "<?php return 0;"),
    ("part.py", "VALUE = 0"),
];

#[test]
fn an_edit_shows_in_the_next_request() {
    let server = Server::start(&EDITED, &[]);
    for version in 1..4 {
        server.write("part.php", &format!("<?php return {version};"));
        assert_eq!(server.page("/"), format!("{version}{}", version - 1));
        server.write("part.py", &format!("VALUE = {version}"));
        assert_eq!(server.page("/"), format!("{version}{version}"));
    }
}

#[test]
fn without_reloading_only_a_requests_own_edits_show() {
    let own = "<?php file_put_contents('part.php', '<?php return 2;'); echo require 'part.php';";
    let server = Server::start(&[&EDITED[..], &[("own.php", own)]].concat(), &["--no-reload"]);
    server.page("/");
    server.write("part.php", "<?php return 1;");
    server.write("part.py", "VALUE = 1");
    assert_eq!([server.page("/"), server.page("/own.php")], ["00", "2"]);
}

#[test]
fn a_request_in_flight_ends_on_the_old_code() {
    let server =
        Server::start(&[&EDITED[..], &[("slow.php", &format!("{WAITING} require 'index.php';"))]].concat(), &[]);
    server.page("/");
    let slow = server.hold("/slow.php");
    // A file's time is that of the system's last tick.
    std::thread::sleep(std::time::Duration::from_millis(50));
    server.write("part.php", "<?php return 1;");
    server.write("go", "");
    assert_eq!([Response::read(slow).body, server.page("/")], ["done00", "10"]);
}
