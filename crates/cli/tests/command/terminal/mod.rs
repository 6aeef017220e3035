//! The prompt, the debugger, the profiler and the help, as they are met at a terminal and through pipes.

mod debugger;
mod help;
mod profiler;
mod prompt;
mod release;

use crate::{CREOLE, Ended, finish, folder_with};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command};

/// Only a test that fails waits this long.
const PATIENCE: Timespec = Timespec { tv_sec: 60, tv_nsec: 0 };
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

/// The command on a pseudo-terminal.
struct Terminal {
    child: Child,
    screen: File,
    unread: Vec<u8>,
}

impl Terminal {
    fn start(folder: &Path, words: &[&str]) -> Self {
        Self::start_with(folder, words, &[])
    }

    fn start_with(folder: &Path, words: &[&str], variables: &[(&str, &str)]) -> Self {
        let size = rustix::termios::Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
        let pair = rustix_openpty::openpty(None, Some(&size)).unwrap();
        let side = || pair.user.try_clone().unwrap();
        // The terminal must control a session for Ctrl-C to be a signal.
        let mut command = Command::new("setsid");
        command.args(["--ctty", CREOLE]).args(words).current_dir(folder).stdin(side()).stdout(side()).stderr(side());
        command.env("TERM", "xterm").env("XDG_STATE_HOME", folder).env_remove("NO_COLOR").env_remove("CREOLE_HISTORY");
        let child = command.envs(variables.iter().copied()).spawn().unwrap();
        Self { child, screen: pair.controller.into(), unread: Vec::new() }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.screen.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for a text, and gives what came before it.
    fn until(&mut self, text: &str) -> String {
        loop {
            if let Some(start) = self.unread.windows(text.len()).position(|part| part == text.as_bytes()) {
                let taken: Vec<_> = self.unread.drain(..start + text.len()).take(start).collect();
                return String::from_utf8_lossy(&taken).into();
            }
            let mut bytes = [0; 4096];
            let is_ready = poll(&mut [PollFd::new(&self.screen, PollFlags::IN)], Some(&PATIENCE)).unwrap() > 0;
            let count = if is_ready { self.screen.read(&mut bytes).unwrap_or(0) } else { 0 };
            assert!(count > 0, "{text:?} never came after {:?}", String::from_utf8_lossy(&self.unread));
            self.unread.extend(&bytes[..count]);
        }
    }

    /// Enters a line, and gives what is printed between its echo and the next prompt.
    fn answer(&mut self, line: &str, prompt: &str) -> String {
        self.press(line).press("\r").until("\r\n");
        without_escapes(&self.until(prompt)).trim().into()
    }

    fn status(mut self) -> Option<i32> {
        drop(self.screen.read_to_end(&mut self.unread));
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

fn without_escapes(text: &str) -> String {
    let mut parts = text.split('\x1b');
    let first = parts.next().unwrap();
    let rest = parts.map(|part| part.split_once(|it: char| it.is_ascii_alphabetic()).map_or("", |(_, rest)| rest));
    std::iter::once(first).chain(rest).collect::<String>().replace('\r', "")
}

fn piped(words: &[&str], input: &str, mode: &str) -> Ended {
    let folder = folder_with("input", input);
    let input = File::open(folder.join("input")).unwrap();
    finish(Command::new(CREOLE).args(words).current_dir(folder).env("CREOLE_JIT", mode).stdin(input))
}
