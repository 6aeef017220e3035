//! WSGI applications, and FastCGI.

use super::{Response, Server};
use std::io::{Read, Write};

const APPLICATION: &str = r#"
import php

def app(environ, start_response):
    path = environ["PATH_INFO"]
    if path == "/fail":
        raise ValueError("secret")
    php.require_once("prices.php")
    php.setcookie("from", "php")
    print("not for the client")
    start_response("201 Made", [("Content-Type", "text/plain"), ("X-Path", path)])
    yield f"{environ['SCRIPT_NAME']} {php.price(int(php._GET['n']))} ".encode()
    yield environ["wsgi.input"].read()
"#;

#[test]
fn a_mounted_application_answers_beside_php_and_calls_it() {
    let files = [
        ("shop.py", APPLICATION),
        ("prices.php", "<?php function price(int $n) { return $n * 3; }"),
        ("index.php", "php"),
    ];
    let server = Server::start(&files, &["--mount", "/api=shop:app", "--mount", "/gone=missing:app"]);
    for n in 1..3 {
        let response = server.ask(&format!("PUT /api/a%20b?n={n}"), &[], "body");
        assert_eq!(
            (response.status, response.header("X-Path"), response.header("Set-Cookie")),
            (201, Some("/a b"), Some("from=php"))
        );
        assert_eq!(response.body, format!("/api {} body", n * 3));
    }
    assert_eq!(server.page("/apis"), "php");
    for path in ["/api/fail", "/api/%0D%0AX-Forged:1", "/gone"] {
        let response = server.get(path);
        assert_eq!((response.status, &*response.body), (500, "Internal Server Error\n"));
    }
    server.logged("ValueError: secret");
}

fn record(kind: u8, content: &[u8]) -> Vec<u8> {
    [&[1, kind, 0, 1, 0, content.len() as u8, 0, 0], content].concat()
}

fn ask(stream: &mut (impl Read + Write), variables: &[(&str, &str)], body: &str) -> Response {
    let mut bytes = record(1, &[0, 1, 1, 0, 0, 0, 0, 0]);
    for (name, value) in variables {
        let lengths = [name, value].map(|text| (text.len() as u32 | 1 << 31).to_be_bytes());
        [lengths.as_flattened(), name.as_bytes(), value.as_bytes()]
            .concat()
            .chunks(7)
            .for_each(|it| bytes.extend(record(4, it)));
    }
    stream.write_all(&[bytes, record(4, b""), record(5, body.as_bytes()), record(5, b"")].concat()).unwrap();
    let (mut output, mut header) = (Vec::new(), [0; 8]);
    while header[1] != 3 {
        stream.read_exact(&mut header).unwrap();
        let mut content = vec![0; u16::from_be_bytes([header[4], header[5]]).into()];
        stream.read_exact(&mut content).unwrap();
        output.extend(content.into_iter().filter(|_| header[1] == 6));
    }
    Response::parse(&String::from_utf8(output).unwrap())
}

#[test]
fn fastcgi_runs_the_script_that_the_web_server_names() {
    let page = "<?php echo PHP_SAPI, ' ', $_SERVER['PATH_INFO'], ' ', getenv('STAGE'), ' ', ini_get('precision'), ' ', $_POST['a'];";
    let server = Server::start(&[("index.php", page), ("upload.jpg", page)], &["--fastcgi", "unix:../socket"]);
    let folder = std::fs::File::open(server.root.parent().unwrap()).unwrap();
    // The path of a socket must be short.
    let socket = format!("/proc/self/fd/{}/socket", std::os::fd::AsRawFd::as_raw_fd(&folder));
    let mut stream = std::os::unix::net::UnixStream::connect(socket).unwrap();
    let mut post = |file: &str, more| {
        let path = server.root.join(file);
        let form = ("CONTENT_TYPE", "application/x-www-form-urlencoded");
        ask(
            &mut stream,
            &[("SCRIPT_FILENAME", path.to_str().unwrap()), ("REQUEST_METHOD", "POST"), form, ("STAGE", "live"), more],
            "a=1",
        )
    };
    assert_eq!(post("index.php/x", ("PHP_VALUE", "precision=5")).body, "fpm-fcgi /x live 5 1");
    assert_eq!(post("index.php", ("CONTENT_LENGTH", "99999999")).status, 413);
    assert_eq!(post("upload.jpg/x.php", ("", "")).status, 403);
    assert_eq!(post("missing.php", ("", "")).status, 404);
    assert_eq!(post("index.php", ("PATH_INFO", "/y")).body, "fpm-fcgi /y live 14 1");
}
