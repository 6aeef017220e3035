//! What programs can learn about how the engine is installed.

use crate::system::{VERSION, environment};
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{convert, local};
use creole_php_support::{FALSE, Path, call_named, fail, value_error};
use creole_vm::{Cx, Result, builtins};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// The running program's path, or a folder so many levels above it, with an ending.
pub fn installed(levels: usize, ending: &str) -> Str {
    let program = std::env::current_exe().unwrap_or_default();
    let place = program.ancestors().nth(levels).map(|place| place.as_os_str().as_encoded_bytes());
    [place.unwrap_or_default(), ending.as_bytes()].concat().into()
}

/// A path that starts the running program as PHP.
pub fn binary() -> Str {
    let is_link = |path: &PathBuf| path.components().count() > 1 && path.ends_with("php");
    let started_by = std::env::args_os().next().map(PathBuf::from).filter(is_link);
    let link = started_by.and_then(|path| std::path::absolute(path).ok()).or_else(|| creole_io::program_link("php"));
    link.map_or_else(|| installed(0, ""), |path| path.into_os_string().into_encoded_bytes().into())
}

/// When the running program's file was written. A date compiled in would make no two builds alike.
pub fn build_date() -> String {
    let written = std::env::current_exe().and_then(std::fs::metadata).map_or(0, |file| file.mtime());
    jiff::Timestamp::from_second(written).unwrap_or_default().strftime("%b %e %Y %H:%M:%S").to_string()
}

#[derive(Default)]
struct Title(Str);

fn listed(cx: &mut Cx, function: &str, arguments: &[Value]) -> Result<Array> {
    Ok(call_named(cx, function, arguments)?.as_array().cloned().unwrap_or_default())
}

fn print_section(cx: &mut Cx, heading: &str, rows: &Array) -> Result<()> {
    cx.print(format!("\n{heading}\n\n").as_bytes())?;
    rows.iter().try_for_each(|(name, value)| {
        let (name, value) = (convert::to_string(cx, &name.into())?, convert::to_string(cx, value)?);
        cx.print([&name[..], b" => ", if value.is_empty() { b"no value" } else { &value }, b"\n"].concat())
    })
}

#[builtins]
impl Functions {
    fn phpinfo(cx: &mut Cx, #[default(-1)] flags: i64) -> Result<bool> {
        cx.print(b"phpinfo()\n")?;
        if flags & 1 != 0 {
            let system = call_named(cx, "php_uname", &[]).and_then(|it| convert::to_string(cx, &it))?;
            cx.print(
                format!("PHP Version => {VERSION}\n\nSystem => {system}\nServer API => Command Line Interface\n")
                    .as_bytes(),
            )?;
        }
        if flags & 4 != 0 {
            listed(cx, "ini_get_all", &[Value::NULL, FALSE])
                .and_then(|all| print_section(cx, "Configuration", &all))?;
        }
        if flags & 8 != 0 {
            let names = listed(cx, "get_loaded_extensions", &[])?.into();
            listed(cx, "array_fill_keys", &[names, "enabled".into()])
                .and_then(|all| print_section(cx, "Modules", &all))?;
        }
        if flags & 16 != 0 {
            let variables = environment(cx).clone();
            print_section(cx, "Environment", &variables)?;
        }
        Ok(true)
    }

    fn php_ini_loaded_file(cx: &mut Cx) -> Result<Value> {
        call_named(cx, "get_cfg_var", &["cfg_file_path".into()])
    }

    fn php_ini_scanned_files(cx: &mut Cx) -> Result<Value> {
        call_named(cx, "get_cfg_var", &["cfg_scanned_files".into()])
    }

    /// Paths are resolved afresh each time.
    fn realpath_cache_get() -> Array {
        Array::new()
    }

    fn realpath_cache_size() -> i64 {
        0
    }

    fn dl(cx: &mut Cx, _extension_filename: Str) -> Result<Value> {
        fail(cx, "Dynamically loaded extensions aren't enabled")
    }

    fn cli_set_process_title(cx: &mut Cx, title: Str) -> bool {
        let is_set = std::fs::write("/proc/self/comm", &title[..]).is_ok();
        local::<Title>(cx).0 = title;
        is_set
    }

    fn cli_get_process_title(cx: &mut Cx) -> Str {
        local::<Title>(cx).0.clone()
    }

    fn ftok(cx: &mut Cx, filename: Path, project_id: Str) -> Result<i64> {
        let why = match (&project_id[..], std::fs::metadata(&filename)) {
            _ if filename.is_empty() => return Err(value_error(cx, 0, "must not be empty")),
            _ if !creole_php_runtime::settings::basedir::check(cx, &filename)? => return Ok(-1),
            (&[project], Ok(file)) => {
                return Ok(
                    i32::from_be_bytes([project, file.dev() as u8, (file.ino() >> 8) as u8, file.ino() as u8]).into()
                );
            }
            ([_], Err(error)) => {
                format!("ftok() failed - {}", nix::errno::Errno::from_raw(error.raw_os_error().unwrap_or(0)).desc())
            }
            _ => "Project identifier is invalid".into(),
        };
        fail(cx, why).map(|_| -1)
    }
}
