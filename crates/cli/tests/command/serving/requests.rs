//! What a script sees of a request, and a client of its response.

use super::{Response, Server, WAITING, eventually, send, site};
use std::io::Read;

const FORM: &str = "Content-Type: application/x-www-form-urlencoded";
const PARTS: &str = "Content-Type: multipart/form-data; boundary=edge";

fn parts(all: &[(&str, &str)]) -> String {
    let part =
        |(names, text): &(&str, &str)| format!("--edge\r\nContent-Disposition: form-data; {names}\r\n\r\n{text}\r\n");
    all.iter().map(part).collect::<String>() + "--edge--\r\n"
}

#[test]
fn a_path_leads_to_a_file_or_to_the_nearest_index() {
    let names = "<?php echo $_SERVER['SCRIPT_NAME'], '|', $_SERVER['PATH_INFO'] ?? '-', '|', basename(getcwd());";
    let files = [("index.php", names), ("a/index.php", names), ("a/b c.php", names), ("docs/index.html", "manual")];
    let server = Server::start(&files, &[]);
    assert_eq!(server.page("/"), "/index.php|-|root");
    assert_eq!(server.page("/a/?x"), "/a/index.php|-|a");
    assert_eq!(server.page("/a/b%20c.php/d/e"), "/a/b c.php|/d/e|a");
    assert_eq!(server.page("/a/../missing/page"), "/index.php|/missing/page|root");
    assert_eq!(server.page("/docs/"), "manual");
}

#[test]
fn nothing_outside_the_root_and_nothing_secret_is_served() {
    let secrets = [".env", ".git/config", "app.py", "app.PYC", "unit.cbc"];
    let server =
        Server::start(&[&secrets.map(|name| (name, "secret"))[..], &[("page.php", "<?php // secret")]].concat(), &[]);
    for (link, target) in [("out.txt", "../outside.txt"), ("env.txt", ".env"), ("source.txt", "page.php")] {
        std::os::unix::fs::symlink(target, server.root.join(link)).unwrap();
    }
    for name in secrets.iter().chain(&["out.txt", "env.txt", "source.txt", "app.py/", "%2eenv", "x/../app.py"]) {
        assert_eq!(server.get(&format!("/{name}")).status, 404, "{name}");
    }
    for path in ["/../outside.txt", "/%2e%2e%2foutside.txt", "/page.php%00.txt"] {
        assert_eq!(server.get(path).status, 400, "{path}");
    }
    assert_eq!(
        Server::launch(&server.root, "second", &["serve", "--listen=127.0.0.1:0", "--follow-links"]).page("/out.txt"),
        "outside"
    );
}

#[test]
fn static_files_have_types_validators_and_ranges() {
    let long = "0123456789".repeat(100_000);
    let server = Server::start(&[("site.css", &long)], &[]);
    let whole = server.get("/site.css");
    assert_eq!((whole.header("Content-Type"), whole.body == long), (Some("text/css; charset=UTF-8"), true));
    assert_eq!(
        server.ask("GET /site.css", &[&format!("If-None-Match: {}", whole.header("ETag").unwrap())], "").status,
        304
    );
    let part = server.ask("GET /site.css", &["Range: bytes=2-4"], "");
    assert_eq!((part.status, part.header("Content-Range"), &*part.body), (206, Some("bytes 2-4/1000000"), "234"));
    assert_eq!(server.ask("GET /site.css", &["Range: bytes=1000000-"], "").status, 416);
}

#[test]
fn the_superglobals_hold_the_request() {
    let page = "<?php echo json_encode([$_GET, $_POST, $_COOKIE, $_REQUEST['a'], file_get_contents('php://input'),
        $_SERVER['PHP_AUTH_PW'], getallheaders()['X-Id'], isset($_SERVER['HTTP_PROXY']), filter_input(INPUT_GET, 'n', FILTER_VALIDATE_INT),
        PHP_SAPI, <?py= __import__('php')._GET['n'] ?>]);";
    let headers =
        [FORM, "Cookie: c=1+%32; c=3; _.Host-d=4", "Authorization: Basic dTpwOnE=", "X-Id: 7", "X_Id: 8", "Proxy: p"];
    assert_eq!(
        Server::start(&[("index.php", page)], &[]).ask("POST /?a[x]=1&n=5", &headers, "a[y]=2&b.c=+").body,
        r#"[{"a":{"x":"1"},"n":"5"},{"a":{"y":"2"},"b_c":" "},{"c":"1+2"},{"x":"1","y":"2"},"a[y]=2&b.c=+","p:q","7",false,5,"cli-server","5"]"#
    );
}

#[test]
fn uploads_can_be_moved_and_the_others_are_removed() {
    let page = "<?php $f = $_FILES['f']; echo json_encode([$_POST, $f['name'], $f['error'], $f['size'],
        move_uploaded_file($f['tmp_name'][0], 'kept'), move_uploaded_file(__FILE__, 'stolen'), count(glob('tmp/*'))]);";
    let server = Server::start(
        &[("index.php", page), ("tmp/.keep", "")],
        &["-d", "upload_max_filesize=1M", "-dupload_tmp_dir=tmp"],
    );
    let (long, too_long) = ("x".repeat(500_000), "x".repeat(1_100_000));
    let file = |name| format!("name=\"f[]\"; filename=\"{name}\"");
    let body = parts(&[
        ("name=a", "1"),
        (&file("../up.txt"), &long),
        (&file("b"), &too_long),
        (&file(""), ""),
        (&file("c"), "c"),
    ]);
    assert_eq!(
        server.ask("POST /", &[PARTS], &body).body,
        r#"[{"a":"1"},["up.txt","b","","c"],[0,1,4,0],[500000,0,0,1],true,false,1]"#
    );
    assert_eq!(std::fs::read_to_string(server.root.join("kept")).unwrap(), long);
    eventually(|| (server.root.join("tmp").read_dir().unwrap().count() == 1).then_some(()));
}

#[test]
fn input_past_a_limit_is_refused() {
    let server = Server::start(
        &[("index.php", "ok")],
        &["-dmax_input_vars=3", "-dpost_max_size=1K", "-dmax_file_uploads=1", "--idle-timeout=1"],
    );
    assert_eq!(server.page("/?a&b&c"), "ok");
    assert_eq!(server.get("/?a&b&c&d").status, 400);
    assert_eq!(server.ask("POST /", &[FORM], "a&b&c&d").status, 400);
    assert_eq!(server.ask("POST /", &[PARTS], &parts(&[("name=f; filename=a", ""); 2])).status, 400);
    assert_eq!(server.ask("POST /", &[PARTS], &parts(&[("", ""); 5])).status, 400);
    assert_eq!(server.ask("PUT /", &["Content-Length: 99999999999"], "").status, 413);
    assert_eq!(server.ask("GET /", &[&format!("X: {}", "x".repeat(200_000))], "").status, 431);
    assert_eq!(server.ask("PUT /", &["Content-Length: 5"], "").status, 408);
    assert_eq!(
        std::net::TcpStream::connect(&server.address).unwrap().read(&mut [0]).unwrap(),
        0,
        "a silent client is dropped"
    );
}

#[test]
fn a_script_sets_the_status_and_the_headers() {
    let page = r#"<?php header('HTTP/1.1 418 Short and stout'); setcookie('a', 'b c'); header("X-A: 1\r\nX-B: 2"); header('Content-Length: 1'); echo 'tea';"#;
    let server = Server::start(&[("index.php", page), ("away.php", "<?php header('Location: /');")], &[]);
    let response = server.ask("GET /", &["User-Agent: a\" \"b"], "");
    assert!(response.head.starts_with("HTTP/1.0 418 Short and stout\r\n"), "{response:?}");
    assert_eq!(
        (response.header("Set-Cookie"), response.header("X-B"), &*response.body),
        (Some("a=b%20c"), None, "tea")
    );
    assert_eq!(response.header("Content-Type"), Some("text/html; charset=UTF-8"));
    assert_eq!(server.get("/away.php").status, 302);
    assert!(server.logged(" 418 ").contains(r#""GET / HTTP/1.0" 418 3 "-" "a\" \"b""#));
}

#[test]
fn a_flushed_response_streams_and_a_client_that_leaves_ends_it() {
    let endless = "<?php register_shutdown_function(fn () => file_put_contents('aborted', connection_aborted()));
        for (;;) { echo 'more'; flush(); usleep(1000); }";
    let early = WAITING.replace("<?php", "<?php echo 'early'; fastcgi_finish_request();");
    let server = Server::start(&[("endless.php", endless), ("early.php", &early)], &["-dmax_execution_time=0"]);
    send(&server.address, "GET /endless.php", &[], "").read_exact(&mut [0; 300]).unwrap();
    eventually(|| (std::fs::read(server.root.join("aborted")).ok()? == b"1").then_some(()));
    assert_eq!(Response::read(server.hold("/early.php")).body, "early");
}

#[test]
fn output_is_compressed_for_a_client_that_asks() {
    let page =
        "<?php ob_start(fn ($data) => gzdecode($data)); ob_start('ob_gzhandler'); echo 'one '; ob_flush(); echo 'two';";
    let response = Server::start(&[("index.php", page)], &[]).ask("GET /", &["Accept-Encoding: br, gzip"], "");
    assert_eq!((response.header("Content-Encoding"), &*response.body), (Some("gzip"), "one two"));
}

#[test]
fn a_router_answers_or_lets_the_request_go_on() {
    let router = "<?php if ($_SERVER['REQUEST_URI'] !== '/routed') return false; echo 'router';";
    let root = site(&[("router.php", router), ("public/a.txt", "text"), ("public/a.php", "<?= 'script';")]);
    let server = Server::launch(&root, "server", &["php", "-S", "127.0.0.1:0", "-t", "public", "router.php"]);
    assert_eq!(["/routed", "/a.txt", "/a.php"].map(|path| server.page(path)), ["router", "text", "script"]);
    assert_eq!(server.get("/missing").status, 404);
}

#[test]
fn sessions_and_shared_memory_outlast_a_request_and_reach_every_worker() {
    let page = "<?php session_start(); $_SESSION['n'] = ($_SESSION['n'] ?? 0) + 1;
        echo $_SESSION['n'], ' ', apcu_inc('all'), ' ', <?py= __import__('creole').shared['all'] ?>;";
    let server =
        Server::start(&[("index.php", page), ("wait.php", WAITING)], &["--workers=2", "-dsession.save_path=.."]);
    let first = server.get("/");
    let _busy = server.hold("/wait.php");
    assert_eq!(
        [&first.body, &server.ask("GET /", &[&first.cookie()], "").body, &server.page("/")],
        ["1 1 1", "2 2 2", "1 3 3"]
    );
}
