//! Python's inputs, which run in `__main__`.

use creole_heap::{Dict, Value};
use creole_python_runtime::{Options, Source, State, import, protocol};
use creole_vm::{Cx, Result};
use std::collections::HashSet;
use std::sync::Arc;

/// The names of `__main__`, which a PHP program has not made.
pub fn names(cx: &mut Cx) -> Result<Dict> {
    if cx.state::<State>().modules.find(cx, "__main__").is_none() {
        crate::python::read_path_files_later(cx);
        crate::python::read_path_files(cx)?;
        import::run_main(cx, "<stdin>", b"")?;
    }
    let main = import::import(cx, "__main__")?;
    Ok(main.as_object().map(|module| module.spill(cx)).unwrap_or_default())
}

pub fn is_incomplete(input: &str) -> bool {
    let text = format!("{input}\n");
    let source = Source { path: "", text: text.as_bytes(), options: Options::default() };
    creole_python_runtime::builtins::is_incomplete(input, creole_compose::compile_python(source).err().as_ref())
}

/// `php_globals` are the variables that PHP's functions may use while the input runs.
pub fn run(cx: &mut Cx, input: &str, number: usize, php_globals: &HashSet<String>) -> Result<()> {
    let (names, path) = (names(cx)?, format!("<python-input-{}>", number - 1));
    import::call(cx, "_prompt", "begin_input", &[Value::from(path.as_str()), input.into()])?;
    let optimisation = cx.state::<State>().settings.borrow().optimisation;
    let options = Options { interactive: true, optimisation, ..Options::default() };
    let mut unit = import::compile(cx, Source { path: &path, text: input.as_bytes(), options })?;
    super::bridge::relink(cx, Arc::make_mut(&mut unit), php_globals);
    let linked = cx.link(unit, names).map_err(|problem| creole_php_runtime::errors::fatal(cx, problem))?;
    let main = linked.main(cx)?;
    protocol::call(cx, &main, &[]).map(drop)
}
