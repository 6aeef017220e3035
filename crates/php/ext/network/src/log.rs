//! The system's log, through its socket (RFC 3164).

use creole_heap::Str;
use creole_php_runtime::local;
use creole_vm::{Cx, builtins};
use std::io::Write;
use std::os::unix::net::UnixDatagram;

pub const USER: i64 = 8;
pub const WITH_PID: i64 = 1;
pub const TO_ERRORS: i64 = 32;

struct Log {
    prefix: Str,
    flags: i64,
    facility: i64,
}

impl Default for Log {
    fn default() -> Self {
        Self { prefix: "php".into(), flags: 0, facility: USER }
    }
}

#[builtins]
impl Functions {
    fn openlog(cx: &mut Cx, prefix: Str, flags: i64, facility: i64) -> bool {
        *local(cx) = Log { prefix, flags, facility };
        true
    }

    fn closelog(cx: &mut Cx) -> bool {
        *local(cx) = Log::default();
        true
    }

    fn syslog(cx: &mut Cx, priority: i64, message: Str) -> bool {
        let Log { prefix, flags, facility } = local(cx);
        let priority = if priority & !7 == 0 { priority | *facility } else { priority };
        let process = if *flags & WITH_PID == 0 { String::new() } else { format!("[{}]", std::process::id()) };
        // One entry for each line, with control characters spelled out, so that a message cannot forge another.
        for line in message.split(|&byte| byte == b'\n') {
            let mut entry = format!("{prefix}{process}: ").into_bytes();
            line.iter().for_each(|&byte| {
                if byte.is_ascii_control() { entry.extend(format!("\\x{byte:02x}").bytes()) } else { entry.push(byte) }
            });
            // As in C, a log that is not there is no error.
            drop(
                UnixDatagram::unbound()
                    .and_then(|log| log.send_to(&[format!("<{priority}>").as_bytes(), &entry].concat(), "/dev/log")),
            );
            if *flags & TO_ERRORS != 0 {
                drop(std::io::stderr().write_all(&[&entry, &b"\n"[..]].concat()));
            }
        }
        true
    }
}
