//! Running files: the program, `include` and `eval`.

use crate::errors::{self, Level, warn};
use crate::state::session;
use crate::{Source, State, callable, convert, names, throw};
use creole_bytecode::{Diagnostic, Lines, Stage};
use creole_heap::{Array, Dict, Str, Tag, Value};
use creole_vm::{Cx, Linked, Raised, Result, Thrown, builtins};
use std::path::Path;

const KINDS: [&str; 4] = ["include", "include_once", "require", "require_once"];

fn refuse(cx: &mut Cx, source: Source<'_>, diagnostic: &Diagnostic) -> Raised {
    let lines = Lines::new(source.text);
    let (line, column) = (lines.line(diagnostic.span.start), lines.column(source.text, diagnostic.span.start));
    if diagnostic.stage == Stage::Meaning {
        return errors::fatal_at(
            cx,
            "Fatal error",
            &diagnostic.message,
            format!("{} on line {line}, column {column}", source.path),
        );
    }
    let exception = errors::new_exception(cx, "ParseError", &diagnostic.message);
    errors::place_exception(cx, &exception, source.path, line);
    exception.payload::<Thrown>().inspect(|thrown| thrown.arguments.set(cx, column.into()));
    cx.raise(exception.into())
}

/// The worker's link of a source. The same text at the same path is linked once, so its caches stay warm.
fn link(cx: &mut Cx, source: Source<'_>) -> Result<&'static Linked> {
    let state = cx.state::<State>();
    if let Some(&known) = state.units.borrow().get(source.path).filter(|known| known.unit.source == source.text) {
        return Ok(known);
    }
    let unit = (state.host().compile)(source).map_err(|diagnostic| refuse(cx, source, &diagnostic))?;
    let linked = cx.link(unit, Dict::new()).map_err(|problem| errors::fatal(cx, problem))?;
    state.units.borrow_mut().insert(source.path.into(), linked);
    Ok(linked)
}

/// Runs a source with a table of variables as its top level, or with the globals.
pub fn run(cx: &mut Cx, source: Source<'_>, variables: Option<Dict>) -> Result<Value> {
    let (unit, scope) = (link(cx, source)?, crate::class::current_scope(cx));
    let (code, variables) =
        (unit.code(cx, unit.unit.main, scope)?, variables.unwrap_or_else(|| cx.state::<State>().globals.clone()));
    let main = cx.function(code, Vec::new());
    callable::call(cx, &main, &[variables.into()])
}

/// Sets the superglobals, `$argv` and `$argc`.
pub fn prepare_globals(cx: &mut Cx, arguments: &[&str]) {
    let (argv, mut server) = (Value::from(arguments.iter().copied().collect::<Array>()), Array::new());
    std::env::vars_os().for_each(|(name, value)| {
        server.insert(&Str::new(name.as_encoded_bytes()), Str::new(value.as_encoded_bytes()))
    });
    server.put("argv", &argv);
    server.put("argc", arguments.len());
    let empty = ["_GET", "_POST", "_COOKIE", "_FILES", "_ENV", "_REQUEST"].map(|name| (name, Array::new().into()));
    for (name, value) in
        empty.into_iter().chain([("argv", argv), ("argc", arguments.len().into()), ("_SERVER", server.into())])
    {
        names::global(cx, &name.into()).set(cx, value);
    }
}

/// Runs the shutdown functions, then destroys the objects that only a global variable holds, last first.
pub fn shut_down(cx: &mut Cx) -> Result<()> {
    while !session(cx).shutdown_functions.is_empty() {
        let (function, arguments) = session(cx).shutdown_functions.remove(0);
        callable::call(cx, &function, &arguments)?;
    }
    let (globals, mut position) = (&cx.state::<State>().globals, usize::MAX);
    while let Some((at, _, value)) = globals.before(cx, position) {
        if value.tag() == Tag::Object && value.count() == 1 {
            globals.set_at(cx, at, Value::UNSET);
            cx.serve()?;
        }
        position = at;
    }
    Ok(())
}

pub(crate) fn end_environment(cx: &mut Cx) {
    let state = cx.state::<State>();
    *session(cx) = Default::default();
    for (name, _) in state.globals.pairs(cx) {
        name.as_str().inspect(|name| *names::global(cx, name).raw_mut(cx) = Value::UNSET);
    }
    cx.state::<crate::class::Constructors>().end_environment(cx);
}

/// Includes a file. `kind` numbers `include`, `include_once`, `require` and `require_once`.
pub fn include(cx: &mut Cx, kind: usize, name: &str, variables: Option<Dict>) -> Result<Value> {
    let beside = Path::new(errors::location(cx).0).with_file_name(name);
    let candidates =
        [Path::new(name)].into_iter().chain((!name.starts_with("./") && !name.starts_with("../")).then_some(&*beside));
    let found = candidates
        .filter_map(|path| path.canonicalize().ok())
        .find_map(|path| Some((path.to_string_lossy().into_owned(), std::fs::read(&path).ok()?)));
    let Some((path, text)) = found else {
        warn(cx, Level::Warning, format!("{}({name}): Failed to open stream: No such file or directory", KINDS[kind]))?;
        if KINDS[kind].starts_with("require") {
            throw!(cx, "Error", "Failed opening required '{name}' (include_path='.')");
        }
        return warn(
            cx,
            Level::Warning,
            format!("{}(): Failed opening '{name}' for inclusion (include_path='.')", KINDS[kind]),
        )
        .map(|()| false.into());
    };
    if !session(cx).included.insert(path.clone()) && KINDS[kind].ends_with("once") {
        return Ok(true.into());
    }
    run(cx, Source { path: &path, text: &text, starts_in_code: false, internal: false }, variables)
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
        run(
            cx,
            Source {
                path: &format!("{file}({line}) : eval()'d code"),
                text: &text,
                starts_in_code: true,
                internal: false,
            },
            variables,
        )
    }
}
