//! `creole serve`, through its sockets.

mod behind_nginx;
mod faults;
mod gateways;
mod isolation;
mod packages;
mod requests;

use crate::{CREOLE, folder_with};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

/// A process that is killed when the test ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.0.kill());
        drop(self.0.wait());
    }
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    (0..6000)
        .find_map(|_| look().or_else(|| (std::thread::sleep(Duration::from_millis(10)), None).1))
        .expect("it never happened")
}

fn site(files: &[(&str, &str)]) -> PathBuf {
    let root = folder_with("outside.txt", "outside").join("root");
    std::fs::create_dir(&root).unwrap();
    for (name, text) in files {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), text).unwrap();
    }
    root
}

#[derive(Debug)]
struct Response {
    status: u16,
    head: String,
    body: String,
}

impl Response {
    fn parse(text: &str) -> Self {
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no response: {text:?}"));
        Self { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        Self::parse(&String::from_utf8_lossy(&bytes))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .filter_map(|line| line.split_once(": "))
            .find(|it| it.0.eq_ignore_ascii_case(name))
            .map(|it| it.1)
    }

    fn cookie(&self) -> String {
        format!("Cookie: {}", self.header("Set-Cookie").unwrap().split(';').next().unwrap())
    }
}

/// Sends a request by HTTP/1.0, whose response is never in chunks.
fn send(address: &str, line: &str, headers: &[&str], body: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    let length = (!body.is_empty()).then(|| format!("Content-Length: {}", body.len()));
    let headers: String = headers.iter().copied().chain(length.as_deref()).map(|it| format!("{it}\r\n")).collect();
    stream.write_all(format!("{line} HTTP/1.0\r\nHost: example.test\r\n{headers}\r\n{body}").as_bytes()).unwrap();
    stream
}

struct Server {
    process: Running,
    address: String,
    root: PathBuf,
    log: PathBuf,
}

impl Server {
    fn launch(root: &Path, name: &str, words: &[&str]) -> Self {
        Self::launch_as(Command::new(CREOLE), root, name, words)
    }

    fn launch_as(mut command: Command, root: &Path, name: &str, words: &[&str]) -> Self {
        let log = root.with_file_name(format!("{name}.log"));
        let file = std::fs::File::create(&log).unwrap();
        let process = Running(
            command.args(words).current_dir(root).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap(),
        );
        let mut server = Self { process, address: String::new(), root: root.into(), log };
        server.address = server.logged("creole: serving ").rsplit("://").next().unwrap().into();
        server
    }

    /// With one worker, unless the options say otherwise.
    fn start(files: &[(&str, &str)], options: &[&str]) -> Self {
        Self::launch(
            &site(files),
            "server",
            &[&["serve", "--listen", "127.0.0.1:0", "--workers", "1"], options].concat(),
        )
    }

    /// The first line of the log that has some text, once there is one.
    fn logged(&self, text: &str) -> String {
        let whole = |line: &&str| line.contains(text) && line.ends_with('\n');
        eventually(|| {
            std::fs::read_to_string(&self.log).unwrap().split_inclusive('\n').find(whole).map(|it| it.trim_end().into())
        })
    }

    fn ask(&self, line: &str, headers: &[&str], body: &str) -> Response {
        Response::read(send(&self.address, line, headers, body))
    }

    fn get(&self, target: &str) -> Response {
        self.ask(&format!("GET {target}"), &[], "")
    }

    fn page(&self, target: &str) -> String {
        let response = self.get(target);
        assert_eq!(response.status, 200, "{response:?}\n{}", std::fs::read_to_string(&self.log).unwrap());
        response.body
    }

    fn write(&self, file: &str, text: &str) {
        std::fs::write(self.root.join(file), text).unwrap();
    }

    /// Starts a request to [`WAITING`], and waits until it runs. It ends once there is a file named `go`.
    fn hold(&self, target: &str) -> TcpStream {
        let stream = send(&self.address, &format!("GET {target}"), &[], "");
        eventually(|| self.root.join("started").exists().then_some(()));
        stream
    }
}

const WAITING: &str = "<?php touch('started'); while (!file_exists('go')) usleep(5000); echo 'done';";
