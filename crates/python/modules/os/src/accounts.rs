//! `pwd` and `grp`.

use crate::path::decode;
use creole_heap::{List, Str, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, record};
use creole_vm::{Cx, Result, builtins};
use nix::unistd::{Group, User};
use std::os::unix::ffi::OsStrExt;

pub static USERS: ModuleDef = ModuleDef { functions: &[Users::BUILTINS], types: &[&USER], ..ModuleDef::new("pwd") };
pub static GROUPS: ModuleDef = ModuleDef { functions: &[Groups::BUILTINS], types: &[&GROUP], ..ModuleDef::new("grp") };

static USER: TypeDef = record!("pwd", "struct_passwd", 7, [pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell]);
static GROUP: TypeDef = record!("grp", "struct_group", 4, [gr_name gr_passwd gr_gid gr_mem]);

fn user(cx: &mut Cx, found: nix::Result<Option<User>>, complaint: String) -> Result<Value> {
    let Ok(Some(it)) = found else { bail!(cx, KEY_ERROR, "{complaint}") };
    let mut fields =
        vec![it.name.into(), decode(cx, it.passwd.as_bytes())?, it.uid.as_raw().into(), it.gid.as_raw().into()];
    for text in [it.gecos.as_bytes(), it.dir.as_os_str().as_bytes(), it.shell.as_os_str().as_bytes()] {
        fields.push(decode(cx, text)?);
    }
    Ok(record::new(cx, &USER, fields))
}

fn group(cx: &mut Cx, found: nix::Result<Option<Group>>, complaint: String) -> Result<Value> {
    let Ok(Some(it)) = found else { bail!(cx, KEY_ERROR, "{complaint}") };
    let fields =
        [it.name.into(), decode(cx, it.passwd.as_bytes())?, it.gid.as_raw().into(), List::from_iter(it.mem).into()];
    Ok(record::new(cx, &GROUP, fields))
}

/// The names in one of the system's own tables.
fn listed(path: &str) -> impl Iterator<Item = String> {
    let table = std::fs::read_to_string(path).unwrap_or_default();
    table.lines().filter_map(|line| Some(line.split_once(':')?.0.to_owned())).collect::<Vec<_>>().into_iter()
}

#[builtins]
impl Users {
    fn getpwuid(cx: &mut Cx, uid: i64) -> Result<Value> {
        user(
            cx,
            u32::try_from(uid).map_or(Ok(None), |uid| User::from_uid(uid.into())),
            format!("getpwuid(): uid not found: {uid}"),
        )
    }

    fn getpwall(cx: &mut Cx) -> Result<List> {
        listed("/etc/passwd")
            .filter_map(|name| User::from_name(&name).ok()?)
            .map(|it| user(cx, Ok(Some(it)), String::new()))
            .collect()
    }

    fn getpwnam(cx: &mut Cx, name: Str) -> Result<Value> {
        user(cx, User::from_name(&name.lossy()), format!("getpwnam(): name not found: '{name}'"))
    }
}

#[builtins]
impl Groups {
    fn getgrgid(cx: &mut Cx, id: i64) -> Result<Value> {
        group(
            cx,
            u32::try_from(id).map_or(Ok(None), |id| Group::from_gid(id.into())),
            format!("getgrgid(): gid not found: {id}"),
        )
    }

    fn getgrall(cx: &mut Cx) -> Result<List> {
        listed("/etc/group")
            .filter_map(|name| Group::from_name(&name).ok()?)
            .map(|it| group(cx, Ok(Some(it)), String::new()))
            .collect()
    }

    fn getgrnam(cx: &mut Cx, name: Str) -> Result<Value> {
        group(cx, Group::from_name(&name.lossy()), format!("getgrnam(): name not found: '{name}'"))
    }
}
