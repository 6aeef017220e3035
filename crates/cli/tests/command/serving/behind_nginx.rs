//! Two servers behind nginx, with their sessions in Redis.

use super::{Response, Running, Server, eventually, send, site};
use std::process::{Command, Stdio};

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn listening(command: &mut Command, port: u16) -> Running {
    let process = Running(command.stdout(Stdio::null()).spawn().unwrap());
    eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).ok());
    process
}

const PAGE: &str = "<?php session_start();
$_SESSION['user'] ??= $_POST['user'] ?? 'nobody';
$_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
header('X-Server: ' . get_cfg_var('name'));
echo $_SESSION['user'], ' ', $_SESSION['visits'];";

#[test]
#[ignore = "needs nginx and Redis; .ci/servers installs them"]
fn nobody_is_logged_out_when_one_of_two_servers_dies() {
    let (root, redis, port) = (site(&[("index.php", PAGE)]), free_port(), free_port());
    let folder = root.parent().unwrap();
    let _redis = listening(
        Command::new("redis-server").args(["--bind", "127.0.0.1", "--save", "", "--port", &redis.to_string()]),
        redis,
    );
    let path = format!("-dsession.save_path=tcp://127.0.0.1:{redis}?database=1");
    let start = |name| {
        let words =
            ["serve", "--fastcgi", "127.0.0.1:0", "-dsession.save_handler=redis", &path, &format!("-dname={name}")];
        Server::launch(&root, name, &words)
    };
    let (first, second) = (start("first"), start("second"));
    let temporary =
        ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"].map(|kind| format!("{kind}_temp_path {kind};")).concat();
    let configuration = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {temporary} upstream php {{ server {}; server {}; }}
            server {{ listen 127.0.0.1:{port}; root root; index index.php;
                location ~ \\.php$ {{ include /etc/nginx/fastcgi.conf; fastcgi_pass php; }} }} }}",
        first.address, second.address
    );
    std::fs::write(folder.join("nginx.conf"), configuration).unwrap();
    let _nginx =
        listening(Command::new("nginx").arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "nginx.log"]), port);

    let address = format!("127.0.0.1:{port}");
    let form = ["Content-Type: application/x-www-form-urlencoded"];
    let logins = ["ada", "guido", "rasmus"]
        .map(|user| (user, Response::read(send(&address, "POST /", &form, &format!("user={user}")))));
    assert_eq!([logins[0].1.header("X-Server"), logins[1].1.header("X-Server")], [Some("first"), Some("second")]);
    let visit_all = |visits| {
        for (user, login) in &logins {
            assert_eq!(
                Response::read(send(&address, "GET /", &[&login.cookie()], "")).body,
                format!("{user} {visits}")
            );
        }
    };
    visit_all(2);
    drop(first);
    (3..6).for_each(visit_all);
}
