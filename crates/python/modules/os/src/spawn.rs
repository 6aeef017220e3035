//! `_posixsubprocess`.

use crate::{Int, Path, checked, raw};
use creole_heap::Value;
use creole_python_runtime::types::os_error;
use creole_python_runtime::{ModuleDef, bail, iteration, protocol};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("_posixsubprocess") };

/// What `putenv` and `unsetenv` have done.
#[derive(Default)]
pub struct Changes(pub RefCell<BTreeMap<CString, Option<CString>>>);

fn os_text(text: &CString) -> &OsStr {
    OsStr::from_bytes(text.as_bytes())
}

pub fn environment(cx: &mut Cx) -> BTreeMap<OsString, OsString> {
    let mut variables: BTreeMap<_, _> = std::env::vars_os().collect();
    for (name, value) in cx.state::<Changes>().0.borrow().iter() {
        variables.remove(os_text(name));
        variables.extend(value.iter().map(|value| (os_text(name).into(), os_text(value).into())));
    }
    variables
}

fn each<T: for<'a> FromArg<'a>>(cx: &mut Cx, items: &Value) -> Result<Vec<T>> {
    iteration::collect(cx, items)?.iter().map(|item| T::from_arg(cx, item, 0)).collect()
}

#[builtins]
impl Functions {
    /// Raises a failure to start at once, so the pipe for errors stays empty.
    fn fork_exec(cx: &mut Cx, given: &[Value]) -> Result<u32> {
        let [
            words,
            programs,
            _closes,
            kept,
            folder,
            variables,
            input,
            _,
            _,
            output,
            _,
            errors,
            _,
            _,
            _,
            new_session,
            group_of_process,
            group,
            groups,
            user,
            mask,
            prepare,
        ] = given
        else {
            bail!(cx, TYPE_ERROR, "fork_exec expected 22 arguments, got {}", given.len())
        };
        if !prepare.is_null() || !groups.is_null() {
            bail!(cx, NOT_IMPLEMENTED_ERROR, "Creole supports neither preexec_fn nor extra_groups");
        }
        let (words, programs, kept) = (each::<Path>(cx, words)?, each::<Path>(cx, programs)?, each::<Int>(cx, kept)?);
        let (folder, new_session) = (Option::<Path>::from_arg(cx, folder, 4)?, protocol::truth(cx, new_session)?);
        let variables = match variables.is_null() {
            true => environment(cx),
            false => each::<Path>(cx, variables)?
                .iter()
                .filter_map(|entry| {
                    let (name, value) =
                        entry.bytes.as_bytes().split_at(entry.bytes.as_bytes().iter().position(|&byte| byte == b'=')?);
                    Some((OsStr::from_bytes(name).into(), OsStr::from_bytes(&value[1..]).into()))
                })
                .collect(),
        };
        let number = |value: &Value| value.as_int().and_then(|it| i32::try_from(it).ok()).filter(|&it| it >= 0);
        let (streams, mask, error_pipe) = ([input, output, errors].map(number), number(mask), number(&given[13]));
        let mut failure = std::io::Error::from_raw_os_error(libc::ENOENT);
        for program in &programs {
            let (mut command, kept) = (std::process::Command::new(os_text(&program.bytes)), kept.clone());
            words.first().map(|name| command.arg0(os_text(&name.bytes)));
            command.args(words.iter().skip(1).map(|word| os_text(&word.bytes))).env_clear().envs(&variables);
            folder.as_ref().map(|folder| command.current_dir(os_text(&folder.bytes)));
            number(group_of_process).map(|it| command.process_group(it));
            number(group).map(|it| command.gid(it as u32));
            number(user).map(|it| command.uid(it as u32));
            let set_up = move || {
                let mut copies = [None; 3];
                for (copy, stream) in copies.iter_mut().zip(streams) {
                    *copy = stream.map(|stream| raw::control(stream, libc::F_DUPFD_CLOEXEC, 3)).transpose()?;
                }
                (0..).zip(copies).try_for_each(|(target, copy)| {
                    copy.map_or(Ok(()), |copy| raw::duplicate_to(copy, target).map(drop))
                })?;
                kept.iter()
                    .filter(|it| Some(it.0) != error_pipe)
                    .try_for_each(|it| raw::set_inheritable(it.0, true))?;
                // SAFETY: neither function takes a pointer.
                checked(unsafe {
                    (mask.map(|mask| libc::umask(mask as _)), if new_session { libc::setsid() } else { 0 }).1
                })
                .map(drop)
            };
            // SAFETY: between `fork` and `exec` it makes only system calls, and neither allocates nor locks.
            match unsafe { command.pre_exec(set_up) }.spawn() {
                Ok(child) => return Ok(child.id()),
                Err(error) if error.kind() != std::io::ErrorKind::NotFound => failure = error,
                Err(_) => {}
            }
        }
        let culprit =
            folder.as_ref().filter(|folder| !std::path::Path::new(os_text(&folder.bytes)).is_dir()).or(words.first());
        Err(os_error::raise(cx, &failure, culprit.map(|path| &path.given)))
    }
}
