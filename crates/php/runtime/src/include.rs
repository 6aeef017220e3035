//! Running files: the program, `include` and `eval`.

use crate::errors::{self, Level, warn, warn_at};
use crate::settings::basedir;
use crate::sources::{self, Loaded, Located};
use crate::state::session;
use crate::{Source, State, callable, convert, exception, local, scope, settings, throw};
use creole_bytecode::file::{self, CompiledFile};
use creole_bytecode::{Diagnostic, Lines, Severity, Stage, Unit};
use creole_heap::{Dict, Str, Value};
use creole_vm::{Cx, Raised, Result, Thrown, builtins};
use std::path::Path;
use std::sync::Arc;

pub const KINDS: [&str; 4] = ["include", "include_once", "require", "require_once"];

fn refuse(cx: &mut Cx, source: Source<'_>, diagnostic: &Diagnostic) -> Raised {
    let lines = Lines::new(source.text);
    let (place, column) =
        ((source.path, lines.line(diagnostic.span.start)), lines.column(source.text, diagnostic.span.start));
    if diagnostic.stage == Stage::Meaning {
        let exit = errors::fatal_at(cx, Level::CompileError, &diagnostic.message, place);
        exception::show_column(cx, &diagnostic.message, place, column);
        return exit;
    }
    let exception = errors::new_exception(cx, "ParseError", &diagnostic.message);
    exception::place(cx, &exception, place);
    exception.payload::<Thrown>().inspect(|thrown| thrown.arguments.set(cx, column.into()));
    cx.raise(exception.into())
}

pub fn compile(cx: &mut Cx, source: Source<'_>) -> Result<Arc<Unit>> {
    let source = Source { short_tags: source.short_tags && settings::of(cx).short_tags, ..source };
    (cx.state::<State>().host().compile)(source).map_err(|diagnostic| refuse(cx, source, &diagnostic))
}

fn link_unit(cx: &mut Cx, unit: Arc<Unit>) -> Result<&'static creole_vm::Linked> {
    let linked = cx.link(unit, Dict::new()).map_err(|problem| errors::fatal(cx, problem))?;
    if linked.unit.functions.iter().any(|proto| proto.language != crate::PHP.name) {
        cx.state::<State>().mixed_units.borrow_mut().push(linked);
    }
    Ok(linked)
}

/// The worker's link of the compiled file at a path, which is taken for the source at another.
fn link_compiled(cx: &mut Cx, path: &str, asked: &str, bytes: &[u8]) -> Result<Loaded> {
    let refuse = |cx: &mut Cx, why: &dyn std::fmt::Display| {
        errors::fatal_plainly(cx, &format!("Cannot load '{path}': {why}"), errors::location(cx))
    };
    let file = CompiledFile::open(bytes).map_err(|why| refuse(cx, &why))?;
    if file.language() != crate::PHP.name {
        return Err(refuse(cx, &"it was not compiled from PHP"));
    }
    let (units, key) = (&cx.state::<State>().units, (file.own_path(asked), file.checksum as u64));
    let known = units.borrow().get(&key).copied();
    let unit = match known {
        Some(unit) => unit,
        None => file.unit(&key.0).map_err(|why| refuse(cx, &why)).and_then(|unit| link_unit(cx, unit.into()))?,
    };
    units.borrow_mut().insert(key, unit);
    Ok(Loaded { unit, has_strays: !file.is_utf8() })
}

/// The worker's link of a source. The same text at the same path is linked once, so its caches stay warm.
pub(crate) fn link(cx: &mut Cx, source: Source<'_>) -> Result<Loaded> {
    if file::is_compiled(source.path) {
        return link_compiled(cx, source.path, source.path, source.text);
    }
    let has_strays = str::from_utf8(source.text).is_err();
    session(cx).has_strays |= has_strays;
    let (state, key) = (cx.state::<State>(), (source.path.into(), Str::hash_bytes(source.text)));
    if let Some(&known) = state.units.borrow().get(&key).filter(|known| *known.unit.source == *source.text) {
        return Ok(Loaded { unit: known, has_strays });
    }
    let linked = compile(cx, source).and_then(|unit| link_unit(cx, unit))?;
    state.units.borrow_mut().insert(key, linked);
    Ok(Loaded { unit: linked, has_strays })
}

/// Runs a source with a table of variables as its top level, or with the globals.
pub fn run(cx: &mut Cx, source: Source<'_>, variables: Option<Dict>) -> Result<Value> {
    link(cx, source).and_then(|loaded| run_loaded(cx, loaded, variables))
}

/// Runs a unit that has been compiled already, with the globals. It is linked anew.
pub fn run_unit(cx: &mut Cx, unit: Arc<Unit>) -> Result<Value> {
    let has_strays = str::from_utf8(&unit.source).is_err();
    link_unit(cx, unit).and_then(|unit| run_loaded(cx, Loaded { unit, has_strays }, None))
}

fn run_loaded(cx: &mut Cx, Loaded { unit, has_strays }: Loaded, variables: Option<Dict>) -> Result<Value> {
    session(cx).has_strays |= has_strays;
    for remark in &unit.unit.remarks {
        let level = match remark.severity {
            Severity::Deprecation => Level::Deprecated,
            Severity::Warning => Level::Warning,
            Severity::Unhandled => Level::CompileWarning,
        };
        warn_at(cx, level, &remark.message, (&unit.unit.path, remark.line))?;
    }
    let is_inside = variables.is_some();
    let (scope, this) = (scope::class(cx).filter(|_| is_inside), scope::this(cx).filter(|_| is_inside));
    let called = scope::called_class(cx).filter(|_| is_inside).map(|class| class.value().clone());
    let (code, variables) =
        (unit.code(cx, unit.unit.main, scope)?, variables.unwrap_or_else(|| cx.state::<State>().globals.clone()));
    let main = cx.function(code, Vec::new());
    callable::call(cx, &main, &[variables.into(), this.unwrap_or_default(), called.unwrap_or_default()])
}

/// The real path of the file that a name means, by the include path and then beside the running file.
pub fn resolve(cx: &mut Cx, name: &str) -> Option<String> {
    search(cx, name, |cx, path| sources::locate(cx, path, false)).map(|located| located.real_path)
}

/// The same, for a source that may be absent and have a compiled file in its place.
pub fn resolve_code(cx: &mut Cx, name: &str) -> Option<String> {
    locate(cx, name, false).map(|located| located.real_path)
}

/// A source, or if there is none anywhere a compiled file that stands for it.
fn locate(cx: &mut Cx, name: &str, is_once: bool) -> Option<Located> {
    search(cx, name, |cx, path| sources::locate(cx, path, is_once))
        .or_else(|| search(cx, name, |cx, path| sources::locate_compiled(cx, path, is_once)))
}

fn search(cx: &mut Cx, name: &str, look_at: impl Fn(&mut Cx, &Path) -> Option<Located>) -> Option<Located> {
    if name.starts_with('/') {
        return look_at(cx, Path::new(name));
    }
    let is_anchored = ["./", "../"].iter().any(|start| name.starts_with(start));
    let folders = if is_anchored { ".".into() } else { settings::of(cx).include_path.clone() };
    let beside = Path::new(errors::location(cx).0).parent().filter(|_| !is_anchored);
    let mut candidates =
        folders.split(':').filter(|folder| !folder.is_empty()).map(Path::new).chain(beside).chain([Path::new(".")]);
    candidates.find_map(|folder| look_at(cx, &folder.join(name)))
}

#[derive(Default)]
struct IsReadingUrl(bool);

/// Whether what a stream opens now is to be run as code.
pub fn is_reading_url(cx: &mut Cx) -> bool {
    local::<IsReadingUrl>(cx).0
}

/// The text behind a URL, as the library's streams read it, or else why there is none.
fn read_url(cx: &mut Cx, url: &str) -> Result<std::result::Result<Vec<u8>, String>> {
    if ["http://", "https://", "ftp://", "data:"].iter().any(|scheme| url.starts_with(scheme)) {
        return Ok(Err("no suitable wrapper could be found".into()));
    }
    let (handler, levels) = (session(cx).error_handler.take(), std::mem::take(&mut settings::of(cx).error_reporting));
    let was_reading = std::mem::replace(&mut local::<IsReadingUrl>(cx).0, true);
    let text = callable::call(cx, &"file_get_contents".into(), &[url.into()]);
    local::<IsReadingUrl>(cx).0 = was_reading;
    (session(cx).error_handler, settings::of(cx).error_reporting) = (handler, levels);
    let reason = session(cx)
        .last_error
        .as_ref()
        .and_then(|last| Some(last.message.lossy().split_once("Failed to open stream: ")?.1.into()));
    Ok(text?.as_str().map(|text| text.to_vec()).ok_or_else(|| reason.unwrap_or_else(|| "operation failed".into())))
}

fn read_file(path: &str) -> std::result::Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| error.to_string().split(" (os error").take(1).collect())
}

/// A compiled file that is named itself counts as its source too.
fn run_included(cx: &mut Cx, keyword: &str, path: String, loaded: Loaded, variables: Option<Dict>) -> Result<Value> {
    let (included, own) = (&mut session(cx).included, &loaded.unit.unit.path);
    if *own != path && !included.insert(own.clone()) && keyword.ends_with("once") {
        return Ok(true.into());
    }
    included.insert(path);
    run_loaded(cx, loaded, variables)
}

/// Includes a file. `kind` numbers `include`, `include_once`, `require` and `require_once`.
pub fn include(cx: &mut Cx, kind: usize, name: &str, variables: Option<Dict>) -> Result<Value> {
    if name.is_empty() {
        throw!(cx, "ValueError", "Path must not be empty");
    }
    let (keyword, local) = (KINDS[kind], name.strip_prefix("file://").unwrap_or(name));
    let is_url = local.contains("://") || local.starts_with("data:");
    let mut located = if is_url { None } else { locate(cx, local, keyword.ends_with("once")) };
    let path = located.as_ref().map_or(local, |located| &located.real_path).to_owned();
    if keyword.ends_with("once") && session(cx).included.contains(&path) {
        return Ok(true.into());
    }
    let (stand_in, contents) = located.as_mut().and_then(|it| it.stand_in.take()).unzip();
    let text = match is_url {
        true => read_url(cx, &path)?,
        false if basedir::check_for(cx, keyword, path.as_bytes())? => match located.as_ref().and_then(|it| it.loaded) {
            Some(loaded) => return run_included(cx, keyword, path, loaded, variables),
            None => contents.map_or_else(|| read_file(&path), Ok),
        },
        false => Err(basedir::REFUSAL.into()),
    };
    let reason = match text {
        Ok(text) => {
            session(cx).included.insert(path.clone());
            let loaded = match stand_in {
                Some(file) => link_compiled(cx, &file.to_string_lossy(), &path, &text),
                None => link(cx, Source::file(&path, &text)),
            }?;
            located.into_iter().for_each(|located| sources::remember(cx, located, loaded));
            return run_included(cx, keyword, path, loaded, variables);
        }
        Err(reason) => reason,
    };
    let tried = if reason == basedir::REFUSAL { &path } else { name };
    warn(cx, Level::Warning, format!("{keyword}({tried}): Failed to open stream: {reason}"))?;
    let folders = format!("(include_path='{}')", settings::of(cx).include_path);
    if keyword.starts_with("require") {
        throw!(cx, "Error", "Failed opening required '{name}' {folders}");
    }
    warn(cx, Level::Warning, format!("{keyword}(): Failed opening '{name}' for inclusion {folders}"))
        .map(|()| false.into())
}

#[builtins]
impl Extensions {
    #[name("php.include")]
    fn include(cx: &mut Cx, variables: Option<Dict>, kind: i64, path: &Value) -> Result<Value> {
        convert::to_string(cx, path).and_then(|path| include(cx, kind as usize, &path.lossy(), variables))
    }

    #[name("php.eval")]
    pub fn eval(cx: &mut Cx, variables: Option<Dict>, code: &Value) -> Result<Value> {
        let (text, (file, line)) = (convert::to_string(cx, code)?, errors::location(cx));
        // A box needs room before it for what its parser is given in the marker's place.
        let text = if text.trim_ascii_start().starts_with(b"<?py") { Str::concat(&"  ".into(), &text) } else { text };
        run(
            cx,
            Source { starts_in_code: true, ..Source::file(&format!("{file}({line}) : eval()'d code"), &text) },
            variables,
        )
    }
}
