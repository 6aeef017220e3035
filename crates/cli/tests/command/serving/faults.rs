//! A request that fails costs no other anything.

use super::{Response, Server, WAITING, eventually, send};
use std::process::Command;

#[test]
fn every_kind_of_failure_is_a_500_for_that_request_alone() {
    let failing = [
        ("fatal.php", "<?php echo 'half'; missing();"),
        ("syntax.php", "<?php ("),
        ("loop.php", "<?php set_time_limit(1); register_shutdown_function(function () { for (;;); }); for (;;);"),
        ("python_loop.php", "<?php set_time_limit(1); import_py_mod('spin')->spin();"),
        ("memory.php", "<?php for ($all = [];;) $all[] = str_repeat('x', 1 << 20);"),
        ("death.php", "<?php posix_kill(getmypid(), 9);"),
    ];
    let spin = "import threading\nlock = threading.Lock()\ndef spin():\n    with lock:\n        while True: pass\n";
    let others =
        [("index.php", "<?= +import_py_mod('spin')->lock->locked();"), ("wait.php", WAITING), ("spin.py", spin)];
    let server = Server::start(&[&failing[..], &others].concat(), &["--workers=2"]);
    let bystander = server.hold("/wait.php");
    for (name, _) in failing {
        let response = server.get(&format!("/{name}"));
        assert_eq!((response.status, response.body.contains(name), &*server.page("/")), (500, false, "0"), "{name}");
    }
    server.write("go", "");
    assert_eq!(Response::read(bystander).body, "done");
}

#[test]
fn a_clients_text_stays_text_in_an_error_page_and_in_the_log() {
    let server = Server::start(&[("index.php", "<?php throw new Exception($_GET['m']);")], &["-ddisplay_errors=1"]);
    let response = server.get("/?m=%3Ci%3E%1B%0Aforged");
    assert!(response.status == 500 && response.body.contains("&lt;i&gt;"), "{response:?}");
    assert!(server.logged("PHP Fatal error").ends_with("<i>\\x1b") && server.logged("forged").starts_with('\t'));
}

#[test]
fn a_full_queue_is_a_503_and_a_silent_worker_a_504() {
    let server = Server::start(&[("index.php", "ok"), ("wait.php", WAITING)], &["--queue=0", "--timeout=3"]);
    let stuck = server.hold("/wait.php");
    assert_eq!(server.get("/").status, 503);
    assert_eq!(Response::read(stuck).status, 504);
    assert_eq!(server.page("/"), "ok");
}

#[test]
fn sigterm_finishes_the_requests_in_flight_and_the_status_says_so() {
    let mut server = Server::start(&[("index.php", "ok"), ("wait.php", WAITING)], &["--status", "127.0.0.1:0"]);
    let address = server.logged("metrics").rsplit("://").next().unwrap().to_owned();
    let status = |path| Response::read(send(&address, &format!("GET {path}"), &[], ""));
    server.page("/");
    let (last, metrics) = (server.hold("/wait.php"), status("/metrics").body);
    assert!(
        metrics.contains("\ncreole_requests_total{code=\"200\"} 1\n") && metrics.contains("\ncreole_workers_busy 1\n"),
        "{metrics}"
    );
    assert_eq!(status("/health").status, 200);
    assert!(Command::new("sh").arg("-c").arg(format!("kill {}", server.process.0.id())).status().unwrap().success());
    eventually(|| (status("/health").status == 503).then_some(()));
    server.write("go", "");
    assert_eq!(Response::read(last).body, "done");
    assert!(server.process.0.wait().unwrap().success());
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let taken = Server::start(&[], &[]);
    for (words, complaint) in [
        (["--listen", &taken.address], "creole: cannot listen on 127.0.0.1:"),
        (["--workers", "0"], "creole: --workers takes a number from 1"),
        (["--mount", "api"], "creole: --mount takes /PREFIX=MODULE:APP"),
        (["--router", "missing.php"], "creole: 'missing.php' is not a file"),
    ] {
        let ended = crate::finish(Command::new(crate::CREOLE).arg("serve").args(words));
        assert!(ended.errors.starts_with(complaint) && ended.status != Some(0), "{ended:?}");
    }
}
