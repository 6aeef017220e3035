//! The limits of the process, the system and its files.

use crate::{descriptor, noted};
use creole_heap::{Array, Value};
use creole_php_support::{OrFalse, Path, list, value_error};
use creole_vm::{Cx, Result, builtins};
use nix::errno::Errno;
use nix::sys::resource::{Resource, Resource::*, getrlimit, setrlimit};
use nix::unistd::{self, PathconfVar, PathconfVar::*, SysconfVar, SysconfVar::*};

/// With the name that `posix_getrlimit` gives each, if it lists it.
const RESOURCES: [(Resource, &str); 16] = [
    (RLIMIT_CORE, "core"),
    (RLIMIT_DATA, "data"),
    (RLIMIT_STACK, "stack"),
    (RLIMIT_AS, "totalmem"),
    (RLIMIT_RSS, "rss"),
    (RLIMIT_NPROC, "maxproc"),
    (RLIMIT_MEMLOCK, "memlock"),
    (RLIMIT_CPU, "cpu"),
    (RLIMIT_FSIZE, "filesize"),
    (RLIMIT_NOFILE, "openfiles"),
    (RLIMIT_LOCKS, ""),
    (RLIMIT_MSGQUEUE, ""),
    (RLIMIT_NICE, ""),
    (RLIMIT_RTPRIO, ""),
    (RLIMIT_RTTIME, ""),
    (RLIMIT_SIGPENDING, ""),
];
const OF_SYSTEM: [(SysconfVar, &str); 7] = [
    (ARG_MAX, "ARG_MAX"),
    (CHILD_MAX, "CHILD_MAX"),
    (CLK_TCK, "CLK_TCK"),
    (OPEN_MAX, "OPEN_MAX"),
    (PAGE_SIZE, "PAGESIZE"),
    (_NPROCESSORS_CONF, "NPROCESSORS_CONF"),
    (_NPROCESSORS_ONLN, "NPROCESSORS_ONLN"),
];
const OF_FILES: [(PathconfVar, &str); 10] = [
    (LINK_MAX, "LINK_MAX"),
    (MAX_CANON, "MAX_CANON"),
    (MAX_INPUT, "MAX_INPUT"),
    (NAME_MAX, "NAME_MAX"),
    (PATH_MAX, "PATH_MAX"),
    (PIPE_BUF, "PIPE_BUF"),
    (_POSIX_CHOWN_RESTRICTED, "CHOWN_RESTRICTED"),
    (_POSIX_NO_TRUNC, "NO_TRUNC"),
    (POSIX_ALLOC_SIZE_MIN, "ALLOC_SIZE_MIN"),
    (SYMLINK_MAX, "SYMLINK_MAX"),
];

mod plain {
    creole_php_support::constants! {
        F_OK = 0, X_OK = 1, W_OK = 2, R_OK = 4, S_IFIFO = 0o10000, S_IFCHR = 0o20000, S_IFBLK = 0o60000, S_IFREG = 0o100000,
        S_IFSOCK = 0o140000, RLIMIT_INFINITY = -1,
    }
}

pub fn constant(cx: &mut Cx, name: &str) -> Option<Value> {
    let name = name.strip_prefix("POSIX_")?;
    let resources = RESOURCES.iter().map(|it| (format!("{:?}", it.0), it.0 as i64));
    let mut all = resources
        .chain(OF_SYSTEM.iter().map(|it| (format!("SC_{}", it.1), it.0 as i64)))
        .chain(OF_FILES.iter().map(|it| (format!("PC_{}", it.1), it.0 as i64)));
    plain::constant(cx, name).or_else(|| all.find(|it| it.0 == name).map(|it| it.1.into()))
}

fn resource(number: i64) -> nix::Result<Resource> {
    RESOURCES.iter().map(|it| it.0).find(|&it| it as i64 == number).ok_or(Errno::EINVAL)
}

fn of_file(cx: &mut Cx, number: i64, ask: impl FnOnce(PathconfVar) -> nix::Result<Option<i64>>) -> Value {
    noted(cx, OF_FILES.iter().map(|it| it.0).find(|&it| it as i64 == number).ok_or(Errno::EINVAL).and_then(ask))
        .map(|limit| limit.unwrap_or(-1))
        .or_false()
}

fn shown(limit: u64) -> Value {
    i64::try_from(limit).map_or("unlimited".into(), Value::from)
}

#[builtins]
impl Functions {
    fn posix_getrlimit(cx: &mut Cx, resource: Option<i64>) -> Value {
        if let Some(number) = resource {
            return noted(cx, self::resource(number).and_then(getrlimit))
                .map(|(soft, hard)| list![shown(soft), shown(hard)])
                .or_false();
        }
        let mut all = Array::new();
        for (name, (soft, hard)) in
            RESOURCES.iter().filter(|it| !it.1.is_empty()).filter_map(|it| Some((it.1, getrlimit(it.0).ok()?)))
        {
            all.put(&format!("soft {name}"), shown(soft));
            all.put(&format!("hard {name}"), shown(hard));
        }
        all.into()
    }

    fn posix_setrlimit(cx: &mut Cx, resource: i64, soft_limit: i64, hard_limit: i64) -> bool {
        noted(cx, self::resource(resource).and_then(|it| setrlimit(it, soft_limit as u64, hard_limit as u64))).is_some()
    }

    fn posix_sysconf(conf_id: i64) -> i64 {
        OF_SYSTEM.iter().find(|it| it.0 as i64 == conf_id).and_then(|it| unistd::sysconf(it.0).ok()?).unwrap_or(-1)
    }

    fn posix_pathconf(cx: &mut Cx, path: Path, name: i64) -> Result<Value> {
        if path.is_empty() {
            Err(value_error(cx, 0, "must not be empty"))
        } else if !creole_php_runtime::settings::basedir::check(cx, &path)? {
            Ok(false.into())
        } else {
            Ok(of_file(cx, name, |limit| unistd::pathconf(&path[..], limit)))
        }
    }

    fn posix_fpathconf(cx: &mut Cx, file_descriptor: &Value, name: i64) -> Result<Value> {
        Ok(descriptor(cx, file_descriptor)?
            .map(|file| of_file(cx, name, |limit| unistd::fpathconf(file, limit)))
            .or_false())
    }
}
