//! The `import` statement.

use super::*;

/// The result of the program's own `__import__`, if it has one.
fn replaced(cx: &mut Cx, name: &Str, names: Value, level: i64) -> Result<Option<Value>> {
    let globals = globals(cx);
    let hook = crate::builtins::replaced_import(cx, &globals)?;
    hook.map(|hook| {
        protocol::call(
            cx,
            &hook,
            &[
                name.into(),
                (&globals).into(),
                cx.guest_frame().filter(|it| it.code().proto.flags.top_level).map(|_| &globals).into(),
                names,
                level.into(),
            ],
        )
    })
    .transpose()
}

/// What `import a.b` gives: the outermost package.
pub(crate) fn outermost(cx: &mut Cx, name: &str) -> Result<Value> {
    let leaf = import(cx, name)?;
    name.split_once('.').map_or(Ok(leaf), |(top, _)| import(cx, top))
}

/// The full name for a relative one, with so many dots before it.
fn absolute_name(cx: &mut Cx, globals: &Dict, name: &Str, level: usize) -> Result<Str> {
    fn parent(name: &[u8]) -> Option<&[u8]> {
        memchr::memrchr(b'.', name).map(|dot| &name[..dot])
    }
    let text = |name| globals.find(cx, name).and_then(Value::as_str).map(Str::as_bytes);
    let by_name = || {
        text("__name__").and_then(|own| if globals.find(cx, "__path__").is_some() { Some(own) } else { parent(own) })
    };
    let Some(package) = text("__package__").or_else(by_name).filter(|package| !package.is_empty()) else {
        bail!(cx, IMPORT_ERROR, "attempted relative import with no known parent package")
    };
    let Some(base) = (1..level).try_fold(package, |package, _| parent(package)) else {
        bail!(cx, IMPORT_ERROR, "attempted relative import beyond top-level package")
    };
    Ok(if name.is_empty() { base.into() } else { [base, b".", name].concat().into() })
}

/// The module that `from` names, with any of the names that are its submodules loaded.
pub(crate) fn with_names(cx: &mut Cx, globals: &Dict, name: &Str, level: i64, names: &[Value]) -> Result<Value> {
    let full_name = if level > 0 { absolute_name(cx, globals, name, level as usize)? } else { name.clone() };
    let (module, path) = (import(cx, &full_name.lossy())?, crate::native::name(cx, "__path__"));
    if attribute::find(cx, &module, &path)?.is_some() && submodule_maker(cx, &module).is_none() {
        let wants_all = names.iter().any(|name| name.as_str().is_some_and(|name| name == "*"));
        let listed = if wants_all { attribute::find(cx, &module, &"__all__".into())? } else { None };
        let names = listed.map_or_else(|| Ok(names.to_vec()), |listed| iteration::collect(cx, &listed))?;
        for name in names.iter().filter_map(Value::as_str).filter(|name| *name != "*") {
            if attribute::find(cx, &module, name)?.is_some() {
                cx.is_reused.then(|| crate::lifetime::note_use(cx, &format!("{full_name}.{name}")));
                continue;
            }
            let inner = format!("{full_name}.{name}");
            if let Err(raised) = import(cx, &inner) {
                let error = errors::catch(cx, raised, &errors::MODULE_NOT_FOUND_ERROR)?;
                if attribute::named(cx, &error, "name")?.as_str().is_none_or(|missing| *missing != *inner) {
                    return Err(cx.raise(error));
                }
            }
        }
    }
    Ok(module)
}

#[builtins]
impl ImportExtensions {
    #[name("py.import")]
    fn module(cx: &mut Cx, name: Str, gives_leaf: bool) -> Result<Value> {
        let (dotted, top) = (name.lossy(), replaced(cx, &name, Value::NULL, 0)?);
        let top = top.map_or_else(|| outermost(cx, &dotted), Ok)?;
        dotted
            .split('.')
            .skip(1)
            .filter(|_| gives_leaf)
            .try_fold(top, |module, part| Self::name(cx, &module, part.into()))
    }

    #[name("py.import_for_names")]
    fn for_names(cx: &mut Cx, name: Str, level: i64, names: Tuple) -> Result<Value> {
        replaced(cx, &name, (&names).into(), level)?
            .map_or_else(|| with_names(cx, &globals(cx), &name, level, &names), Ok)
    }

    #[name("py.import_name")]
    fn name(cx: &mut Cx, module: &Value, name: Str) -> Result<Value> {
        if let Some(value) = attribute::find(cx, module, &name)? {
            return Ok(value);
        }
        let own = module::name_of(cx, module).unwrap_or_default();
        if let Some(value) = cx.state::<State>().modules.find(cx, &format!("{own}.{name}")).cloned() {
            return Ok(value);
        }
        let file = attribute::find(cx, module, &"__file__".into())?.as_ref().and_then(Value::as_str).cloned();
        let place = file.clone().unwrap_or_else(|| "unknown location".into());
        let message = match module::is_initialising(cx, module) {
            true => format!(
                "cannot import name '{name}' from partially initialized module '{own}' (most likely due to a circular import) ({place})"
            ),
            false => format!("cannot import name '{name}' from '{own}' ({place})"),
        };
        Err(errors::raise_with(
            cx,
            &errors::IMPORT_ERROR,
            message,
            [("name", own.into()), ("path", file.into()), ("name_from", name.into())],
        ))
    }

    #[name("py.import_all")]
    fn all(cx: &mut Cx, module: &Value, target: Option<Value>) -> Result<()> {
        let target = target.unwrap_or_else(|| globals(cx).into());
        let listed = attribute::find(cx, module, &"__all__".into())?;
        let is_shown = |name: &&Str| listed.is_some() || !name.starts_with(b"_");
        let names = listed.clone().map_or_else(|| attribute::get(cx, module, &"__dict__".into()), Ok)?;
        for name in iteration::collect(cx, &names)?.iter().filter_map(Value::as_str).filter(is_shown) {
            let value = attribute::get(cx, module, name)?;
            protocol::set_item(cx, &target, &name.into(), value)?;
        }
        Ok(())
    }
}
