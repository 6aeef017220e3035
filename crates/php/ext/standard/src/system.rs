//! Settings, the environment and facts about the process.

use creole_heap::{Array, Kind, Str, Value};
use creole_php_runtime::{convert, errors, local, settings};
use creole_php_support::{FALSE, OrFalse, Path, ini, record, value_error};
use creole_vm::{Cx, Result, builtins};
use std::os::unix::fs::MetadataExt;

pub const VERSION: &str = "8.5.0";
/// Memory is taken from the system in pieces of this size, as far as programs can tell.
const CHUNK: usize = 2 << 20;

/// The process's variables with this program's changes, which no other program sees.
struct Variables(Array);

impl Default for Variables {
    fn default() -> Self {
        Self(creole_php_runtime::program::process_variables())
    }
}

/// What a FastCGI request has brought, which `getenv` finds before the process's own.
#[derive(Default)]
pub struct GatewayVariables(pub Array);

/// The environment variables of the program, and of the processes that it starts.
pub fn environment(cx: &mut Cx) -> &mut Array {
    &mut local::<Variables>(cx).0
}

/// The most memory that any question about it has seen in use.
#[derive(Default)]
struct Peak(usize);

fn script_fact(cx: &Cx, fact: fn(&std::fs::Metadata) -> i64) -> Value {
    let path = cx.frames().filter_map(|frame| frame.code().path()).last();
    path.and_then(|path| std::fs::metadata(path).ok()).as_ref().map(fact).or_false()
}

#[builtins]
impl Functions {
    fn ini_get(cx: &mut Cx, option: Str) -> Value {
        ini::all(cx).get(&*option.lossy()).map(|setting| setting.value.clone().unwrap_or_default()).or_false()
    }

    #[name("ini_set")]
    #[name("ini_alter")]
    fn ini_set(cx: &mut Cx, option: Str, value: &Value) -> Result<Value> {
        if !matches!(
            value.kind(),
            Kind::Null | Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) | Kind::Str(_) | Kind::Bytes(_)
        ) {
            return Err(errors::argument_error(cx, "TypeError", 1, "must be of type string|int|float|bool|null"));
        }
        let (name, value) = (option.lossy(), convert::to_string(cx, value)?);
        if name == "error_log" && !value.is_empty() && !settings::basedir::check(cx, &value)? {
            return Ok(FALSE);
        }
        Ok(ini::allows(cx, &name, &value)?.then(|| ini::set(cx, &name, value)).flatten().or_false())
    }

    fn ini_restore(cx: &mut Cx, option: Str) {
        let name = option.lossy();
        if let Some(initial) = ini::all(cx).get(&*name).map(|setting| setting.initial.clone()) {
            let fallback = if name == "error_reporting" { Str::from_int(settings::ALL_LEVELS) } else { Str::empty() };
            if ini::set(cx, &name, initial.clone().unwrap_or(fallback)).is_none() && name == "open_basedir" {
                return;
            }
            ini::setting_mut(cx, &name).into_iter().for_each(|setting| setting.value = initial.clone());
        }
    }

    fn ini_get_all(cx: &mut Cx, extension: Option<Str>, #[default(true)] details: bool) -> Result<Value> {
        if let Some(name) = &extension
            && Self::phpversion(cx, Some(name.clone()))?.is(&FALSE)
        {
            return creole_php_support::fail(cx, format!("Extension \"{name}\" cannot be found"));
        }
        let prefix = extension
            .filter(|name| name != "core" && name != "standard")
            .map(|name| format!("{name}."))
            .unwrap_or_default();
        let (mut chosen, mut all) =
            (ini::all(cx).iter().filter(|(name, _)| name.starts_with(&prefix)).collect::<Vec<_>>(), Array::new());
        chosen.sort_by_key(|(name, _)| **name);
        for (name, setting) in chosen {
            let full = record! { "global_value" => setting.initial.clone(), "local_value" => setting.value.clone(), "access" => setting.access };
            all.put(name, if details { Value::from(full) } else { setting.value.clone().into() });
        }
        Ok(all.into())
    }

    fn ini_parse_quantity(cx: &mut Cx, shorthand: Str) -> Result<i64> {
        let (number, complaint) = settings::quantity::parse(&shorthand);
        complaint.map_or(Ok(()), |complaint| errors::warn(cx, errors::Level::Warning, complaint)).map(|()| number)
    }

    fn get_cfg_var(cx: &mut Cx, option: Str) -> Value {
        settings::of(cx).startup.iter().rfind(|(name, _)| option == **name).map(|(_, value)| &value[..]).or_false()
    }

    fn get_include_path(cx: &mut Cx) -> Str {
        ini::text(cx, "include_path")
    }

    fn set_include_path(cx: &mut Cx, include_path: Path) -> Value {
        ini::set(cx, "include_path", include_path.0).or_false()
    }

    fn set_time_limit(cx: &mut Cx, seconds: i64) -> bool {
        ini::set(cx, "max_execution_time", Str::from_int(seconds)).is_some()
    }

    fn ignore_user_abort(cx: &mut Cx, enable: Option<bool>) -> i64 {
        let before = ini::number(cx, "ignore_user_abort");
        enable.and_then(|enable| ini::set(cx, "ignore_user_abort", Str::from_int(enable.into())));
        before
    }

    fn getenv(cx: &mut Cx, name: Option<Str>, #[default(false)] local_only: bool) -> Value {
        let brought = if local_only { Array::new() } else { local::<GatewayVariables>(cx).0.clone() };
        let own = environment(cx);
        let Some(name) = name else {
            let mut all = own.clone();
            brought.iter().for_each(|(name, value)| all.insert(name, value));
            return all.into();
        };
        brought.get(&name).or(own.get(&name)).or_false()
    }

    fn putenv(cx: &mut Cx, assignment: Str) -> Result<bool> {
        match memchr::memchr(b'=', &assignment).unwrap_or(assignment.len()) {
            0 => return Err(value_error(cx, 0, "must have a valid syntax")),
            end if end == assignment.len() => drop(environment(cx).remove(&assignment)),
            end => environment(cx).insert(&assignment.slice(0..end), assignment.slice(end + 1..assignment.len())),
        }
        Ok(true)
    }

    fn memory_get_usage(cx: &mut Cx, #[default(false)] real_usage: bool) -> usize {
        let (used, Peak(peak)) = (creole_heap::bytes_in_use(), local(cx));
        *peak = used.max(*peak);
        used.next_multiple_of(if real_usage { CHUNK } else { 1 })
    }

    fn memory_get_peak_usage(cx: &mut Cx, #[default(false)] real_usage: bool) -> usize {
        Self::memory_get_usage(cx, false);
        local::<Peak>(cx).0.next_multiple_of(if real_usage { CHUNK } else { 1 })
    }

    fn memory_reset_peak_usage(cx: &mut Cx) {
        local::<Peak>(cx).0 = 0;
    }

    fn phpversion(cx: &mut Cx, extension: Option<Str>) -> Result<Value> {
        let is_loaded = extension.map_or(Ok(true), |name| {
            Ok(creole_php_support::call_named(cx, "extension_loaded", &[name.into()])?.as_bool() == Some(true))
        })?;
        Ok(if is_loaded { VERSION.into() } else { FALSE })
    }

    fn php_sapi_name(cx: &mut Cx) -> &'static str {
        creole_php_runtime::interface(cx)
    }

    fn php_uname(cx: &mut Cx, #[default("a".into())] mode: Str) -> Result<Str> {
        let system = rustix::system::uname();
        let parts = [system.sysname(), system.nodename(), system.release(), system.version(), system.machine()]
            .map(|part| part.to_bytes());
        match (&*mode, b"snrvm".iter().position(|letter| mode.starts_with(&[*letter]))) {
            (b"a", _) => Ok(parts.join(&b' ').into()),
            ([_], Some(index)) => Ok(parts[index].into()),
            ([_], None) => Err(value_error(cx, 0, "must be one of \"a\", \"m\", \"n\", \"r\", \"s\", or \"v\"")),
            _ => Err(value_error(cx, 0, "must be a single character")),
        }
    }

    fn gethostname() -> Str {
        rustix::system::uname().nodename().to_bytes().into()
    }

    fn getmypid() -> u32 {
        std::process::id()
    }

    fn getmyuid(cx: &Cx) -> Value {
        script_fact(cx, |script| script.uid().into())
    }

    fn getmygid(cx: &Cx) -> Value {
        script_fact(cx, |script| script.gid().into())
    }

    fn getmyinode(cx: &Cx) -> Value {
        script_fact(cx, |script| script.ino() as i64)
    }

    fn getlastmod(cx: &Cx) -> Value {
        script_fact(cx, MetadataExt::mtime)
    }

    fn get_current_user(cx: &Cx) -> String {
        let owner = Self::getmyuid(cx).as_int().map_or_else(nix::unistd::getuid, |owner| (owner as u32).into());
        nix::unistd::User::from_uid(owner).ok().flatten().map(|user| user.name).unwrap_or_default()
    }

    fn sys_getloadavg() -> Value {
        let text = std::fs::read_to_string("/proc/loadavg").ok();
        text.and_then(|text| text.split(' ').take(3).map(|load| load.parse::<f64>().ok()).collect::<Option<Array>>())
            .or_false()
    }
}
