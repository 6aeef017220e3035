//! Making, moving, removing and linking files, and changing their attributes.

use crate::open::{Place, locate, warn_about};
use crate::user::Wrapper;
use crate::{context, whole};
use creole_heap::{Array, Str, Value};
use creole_io::describe;
use creole_php_runtime::errors;
use creole_php_runtime::settings::basedir;
use creole_php_support::{OrFalse, Path, fail, list, type_error, value_error, warning};
use creole_vm::{Cx, Result, builtins};
use rustix::fs::{AtFlags, CWD, Mode, Timespec, Timestamps};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::{fs, io};

fn reported(cx: &mut Cx, subject: &[u8], outcome: io::Result<()>) -> Result<bool> {
    outcome.map_or_else(|error| warn_about(cx, subject, describe(&error)).map(|()| false), |()| Ok(true))
}

/// Changes a local file, or calls the method of a program's wrapper with the path and these arguments.
fn change(
    cx: &mut Cx,
    path: &Path,
    context: &Value,
    (method, arguments): (&str, &[Value]),
    locally: impl FnOnce(&mut Cx, Path) -> Result<bool>,
) -> Result<bool> {
    match locate(cx, path)? {
        Place::Local(path) => Ok(basedir::check(cx, &path)? && locally(cx, path)?),
        Place::User(class) => {
            Wrapper::new(cx, class, context)?.agrees(cx, method, &[&[path.0.clone().into()], arguments].concat())
        }
        place => match method {
            "unlink" => warning(cx, format!("{} does not allow unlinking", place.label())),
            "rename" => warning(cx, format!("{} wrapper does not support renaming", place.label())),
            "stream_metadata" => {
                warning(cx, format!("Cannot call {}() for a non-standard stream", errors::current_function(cx)))
            }
            _ => Ok(()),
        }
        .map(|()| false),
    }
}

fn change_owner(cx: &mut Cx, path: &Path, owner: &Value, is_group: bool, follows: bool) -> Result<bool> {
    let option = if is_group { 4 } else { 2 } + i64::from(owner.as_int().is_some());
    change(cx, path, &Value::NULL, ("stream_metadata", &[option.into(), owner.clone()]), |cx, path| {
        let id = match (owner.as_int(), owner.as_str().map(Str::lossy)) {
            (Some(id), _) => Some(id as u32),
            (_, Some(name)) if is_group => {
                nix::unistd::Group::from_name(&name).ok().flatten().map(|group| group.gid.as_raw())
            }
            (_, Some(name)) => nix::unistd::User::from_name(&name).ok().flatten().map(|user| user.uid.as_raw()),
            _ => return Err(type_error(cx, 1, "string|int", owner)),
        };
        if let Some(name) = owner.as_str().filter(|_| id.is_none()) {
            return warning(cx, format!("Unable to find {} for {name}", if is_group { "gid" } else { "uid" }))
                .map(|()| false);
        }
        let apply = if follows { std::os::unix::fs::chown } else { std::os::unix::fs::lchown };
        reported(cx, b"", apply(path, id.filter(|_| !is_group), id.filter(|_| is_group)))
    })
}

fn text(path: std::path::PathBuf) -> Str {
    path.as_os_str().as_encoded_bytes().into()
}

#[builtins]
impl Functions {
    fn unlink(cx: &mut Cx, filename: Path, context: Option<&Value>) -> Result<bool> {
        creole_php_runtime::sources::note_change(cx, Some(&filename));
        let context = context::chosen(cx, context, 1)?;
        change(cx, &filename, &context, ("unlink", &[]), |cx, path| reported(cx, &path, fs::remove_file(&path)))
    }

    fn rmdir(cx: &mut Cx, directory: Path, context: Option<&Value>) -> Result<bool> {
        let context = context::chosen(cx, context, 1)?;
        change(cx, &directory, &context, ("rmdir", &[8.into()]), |cx, path| reported(cx, &path, fs::remove_dir(&path)))
    }

    fn mkdir(
        cx: &mut Cx,
        directory: Path,
        #[default(0o777)] permissions: i64,
        #[default(false)] recursive: bool,
        context: Option<&Value>,
    ) -> Result<bool> {
        let context = context::chosen(cx, context, 3)?;
        change(
            cx,
            &directory,
            &context,
            ("mkdir", &[permissions.into(), (8 + i64::from(recursive)).into()]),
            |cx, path| {
                let makes_parents = recursive && !path.is_empty() && fs::symlink_metadata(&path).is_err();
                reported(cx, b"", fs::DirBuilder::new().recursive(makes_parents).mode(permissions as u32).create(&path))
            },
        )
    }

    fn rename(cx: &mut Cx, from: Path, to: Path, context: Option<&Value>) -> Result<bool> {
        let (context, target) = (context::chosen(cx, context, 2)?, locate(cx, &to)?);
        creole_php_runtime::sources::note_change(cx, None);
        let source = locate(cx, &from)?;
        if !matches!(source, Place::Added(..)) && std::mem::discriminant(&source) != std::mem::discriminant(&target) {
            return warning(cx, "Cannot rename a file across wrapper types").map(|()| false);
        }
        change(cx, &from, &context, ("rename", &[to.0.clone().into()]), |cx, from| {
            let to = if let Place::Local(local) = target { local } else { to.clone() };
            if !basedir::check(cx, &to)? {
                return Ok(false);
            }
            let outcome = match fs::rename(&from, &to) {
                Err(error)
                    if error.kind() == io::ErrorKind::CrossesDevices
                        && whole::Functions::copy(cx, from.clone(), to.clone(), None)? =>
                {
                    fs::metadata(&from)
                        .and_then(|old| fs::set_permissions(&to, old.permissions()))
                        .and_then(|()| fs::remove_file(&from))
                }
                outcome => outcome,
            };
            reported(cx, &[&from[..], &to].join(&b','), outcome)
        })
    }

    fn touch(cx: &mut Cx, filename: Path, mtime: Option<i64>, atime: Option<i64>) -> Result<bool> {
        if mtime.is_none() && atime.is_some() {
            return Err(value_error(cx, 1, "cannot be null when argument #3 ($atime) is an integer"));
        }
        let times = mtime.map_or_else(Array::new, |mtime| list![mtime, atime.unwrap_or(mtime)]);
        Ok(!filename.is_empty()
            && change(cx, &filename, &Value::NULL, ("stream_metadata", &[1.into(), times.into()]), |cx, path| {
                if let Some(error) = fs::metadata(&path).is_err().then(|| fs::File::create(&path).err()).flatten() {
                    return warning(cx, format!("Unable to create file {} because {}", path.0, describe(&error)))
                        .map(|()| false);
                }
                let time = |time: Option<i64>| Timespec {
                    tv_sec: time.unwrap_or(0),
                    tv_nsec: time.map_or(rustix::fs::UTIME_NOW, |_| 0),
                };
                let outcome = rustix::fs::utimensat(
                    CWD,
                    &path[..],
                    &Timestamps { last_access: time(atime.or(mtime)), last_modification: time(mtime) },
                    AtFlags::empty(),
                );
                outcome.map_or_else(
                    |error| warning(cx, format!("Utime failed: {}", describe(&error.into()))).map(|()| false),
                    |()| Ok(true),
                )
            })?)
    }

    fn chmod(cx: &mut Cx, filename: Path, permissions: i64) -> Result<bool> {
        change(cx, &filename, &Value::NULL, ("stream_metadata", &[6.into(), permissions.into()]), |cx, path| {
            reported(cx, b"", fs::set_permissions(path, fs::Permissions::from_mode(permissions as u32)))
        })
    }

    fn chown(cx: &mut Cx, filename: Path, user: &Value) -> Result<bool> {
        change_owner(cx, &filename, user, false, true)
    }

    fn lchown(cx: &mut Cx, filename: Path, user: &Value) -> Result<bool> {
        change_owner(cx, &filename, user, false, false)
    }

    fn chgrp(cx: &mut Cx, filename: Path, group: &Value) -> Result<bool> {
        change_owner(cx, &filename, group, true, true)
    }

    fn lchgrp(cx: &mut Cx, filename: Path, group: &Value) -> Result<bool> {
        change_owner(cx, &filename, group, true, false)
    }

    fn umask(mask: Option<i64>) -> u32 {
        let before = rustix::process::umask(Mode::from(0o077));
        rustix::process::umask(mask.map_or(before, |mask| Mode::from(mask as u32 & 0o777)));
        before.bits()
    }

    fn link(cx: &mut Cx, target: Path, link: Path) -> Result<bool> {
        Ok(basedir::check_real(cx, &link)?
            && basedir::check_real(cx, &target)?
            && reported(cx, b"", fs::hard_link(target, link))?)
    }

    fn symlink(cx: &mut Cx, target: Path, link: Path) -> Result<bool> {
        // A relative target is relative to the link.
        let reached = text(AsRef::<std::path::Path>::as_ref(&link).with_file_name("").join(&target));
        Ok(basedir::check_real(cx, &reached)?
            && basedir::check_real(cx, &link)?
            && reported(cx, b"", std::os::unix::fs::symlink(target, link))?)
    }

    fn readlink(cx: &mut Cx, path: Path) -> Result<Value> {
        if !basedir::check(cx, &path)? {
            return Ok(false.into());
        }
        fs::read_link(path).map_or_else(|error| fail(cx, describe(&error)), |target| Ok(text(target).into()))
    }

    fn realpath(cx: &mut Cx, path: Path) -> Result<Value> {
        match fs::canonicalize(if path.is_empty() { Path(".".into()) } else { path }).map(text) {
            Ok(real) if basedir::check(cx, &real)? => Ok(real.into()),
            _ => Ok(false.into()),
        }
    }

    fn getcwd() -> Value {
        std::env::current_dir().ok().map(text).or_false()
    }

    fn chdir(cx: &mut Cx, directory: Path) -> Result<Value> {
        if !basedir::check(cx, &directory)? {
            return Ok(false.into());
        }
        let Err(error) = std::env::set_current_dir(directory) else { return Ok(true.into()) };
        fail(cx, format!("{} (errno {})", describe(&error), error.raw_os_error().unwrap_or(0)))
    }
}
