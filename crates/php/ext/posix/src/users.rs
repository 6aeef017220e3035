//! Users and groups.

use crate::noted;
use creole_heap::{Array, Str, Value};
use creole_php_support::{OrFalse, record};
use creole_vm::{Cx, builtins};
use nix::unistd::{self, Gid, Group, Uid, User};
use std::ffi::CString;

fn user(cx: &mut Cx, found: nix::Result<Option<User>>) -> Value {
    let path = |path: &std::path::Path| Str::new(path.as_os_str().as_encoded_bytes());
    noted(cx, found).flatten().map(|user| record! {
        "name" => user.name, "passwd" => Str::new(user.passwd.as_bytes()), "uid" => user.uid.as_raw(), "gid" => user.gid.as_raw(),
        "gecos" => Str::new(user.gecos.as_bytes()), "dir" => path(&user.dir), "shell" => path(&user.shell),
    }).or_false()
}

fn group(cx: &mut Cx, found: nix::Result<Option<Group>>) -> Value {
    noted(cx, found).flatten().map(|group| record! {
        "name" => group.name, "passwd" => Str::new(group.passwd.as_bytes()), "members" => Array::from_iter(group.mem), "gid" => group.gid.as_raw(),
    }).or_false()
}

#[builtins]
impl Functions {
    fn posix_getuid() -> u32 {
        unistd::getuid().into()
    }

    fn posix_geteuid() -> u32 {
        unistd::geteuid().into()
    }

    fn posix_getgid() -> u32 {
        unistd::getgid().into()
    }

    fn posix_getegid() -> u32 {
        unistd::getegid().into()
    }

    fn posix_setuid(cx: &mut Cx, user_id: i64) -> bool {
        noted(cx, unistd::setuid(Uid::from(user_id as u32))).is_some()
    }

    fn posix_seteuid(cx: &mut Cx, user_id: i64) -> bool {
        noted(cx, unistd::seteuid(Uid::from(user_id as u32))).is_some()
    }

    fn posix_setgid(cx: &mut Cx, group_id: i64) -> bool {
        noted(cx, unistd::setgid(Gid::from(group_id as u32))).is_some()
    }

    fn posix_setegid(cx: &mut Cx, group_id: i64) -> bool {
        noted(cx, unistd::setegid(Gid::from(group_id as u32))).is_some()
    }

    fn posix_getgroups(cx: &mut Cx) -> Value {
        noted(cx, unistd::getgroups()).map(|all| all.into_iter().map(Gid::as_raw).collect::<Array>()).or_false()
    }

    fn posix_initgroups(username: Str, group_id: i64) -> bool {
        CString::new(&username[..])
            .is_ok_and(|name| !name.is_empty() && unistd::initgroups(&name, Gid::from(group_id as u32)).is_ok())
    }

    fn posix_getpwnam(cx: &mut Cx, username: Str) -> Value {
        user(cx, User::from_name(&username.lossy()))
    }

    fn posix_getpwuid(cx: &mut Cx, user_id: i64) -> Value {
        user(cx, User::from_uid(Uid::from(user_id as u32)))
    }

    fn posix_getgrnam(cx: &mut Cx, name: Str) -> Value {
        group(cx, Group::from_name(&name.lossy()))
    }

    fn posix_getgrgid(cx: &mut Cx, group_id: i64) -> Value {
        group(cx, Group::from_gid(Gid::from(group_id as u32)))
    }
}
