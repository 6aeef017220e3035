//! The functions of `sys` that a program may replace, or use to watch itself.

use creole_heap::{Locked, Value};
use creole_python_runtime::{PYTHON, State, TypeDef, attribute, bail, import, protocol, record};
use creole_vm::{Arguments, Cx, Keywords, Result, builtins};

static GENERATOR_HOOKS: TypeDef = record!("builtins", "asyncgen_hooks", 2, [firstiter finalizer]);

#[derive(Default)]
struct Auditors(Locked<Vec<Value>>);

#[builtins]
impl Hooks {
    fn displayhook(cx: &mut Cx, object: Value) -> Result<Value> {
        import::call(cx, "_console", "display", &[object])
    }

    fn excepthook(cx: &mut Cx, exctype: Value, value: Value, traceback: Value) -> Result<Value> {
        import::call(cx, "_console", "report", &[exctype, value, traceback])
    }

    fn unraisablehook(cx: &mut Cx, unraisable: &Value) -> Result<()> {
        let (heading, exception) =
            (attribute::named(cx, unraisable, "err_msg")?, attribute::named(cx, unraisable, "exc_value")?);
        let text =
            format!("{}:\n{}", protocol::text(cx, &heading)?, creole_python_runtime::report::describe(cx, &exception));
        import::member(cx, "sys", "stderr")
            .and_then(|stream| attribute::call_method(cx, &stream, "write", &[text.into()]))
            .map(drop)
    }

    fn breakpointhook(cx: &mut Cx, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        let hook = import::member(cx, "_console", "enter_debugger")?;
        cx.call_from(&PYTHON, &hook, Arguments::new(arguments).with_named(keywords.pairs(cx)))
    }

    fn get_asyncgen_hooks(cx: &mut Cx) -> Value {
        let hooks = cx.state::<State>().thread.borrow().generator_hooks.clone();
        record::new(cx, &GENERATOR_HOOKS, hooks.map(Value::from))
    }

    fn set_asyncgen_hooks(cx: &mut Cx, firstiter: Option<Value>, finalizer: Option<Value>) -> Result<()> {
        for (index, hook) in
            [firstiter, finalizer].into_iter().enumerate().filter_map(|(index, hook)| Some((index, hook?)))
        {
            if !hook.is_null() && !protocol::is_callable(cx, &hook) {
                bail!(cx, TYPE_ERROR, "callable {} expected", ["firstiter", "finalizer"][index]);
            }
            cx.state::<State>().thread.borrow_mut().generator_hooks[index] = Some(hook).filter(|hook| !hook.is_null());
        }
        Ok(())
    }

    fn addaudithook(cx: &mut Cx, hook: Value) {
        cx.state::<Auditors>().0.get_mut(cx).push(hook);
    }

    fn audit(cx: &mut Cx, event: creole_heap::Str, arguments: &[Value]) -> Result<()> {
        let hooks = cx.state::<Auditors>().0.cloned(cx);
        hooks.iter().try_for_each(|hook| {
            protocol::call(cx, hook, &[(&event).into(), creole_heap::Tuple::new(arguments).into()]).map(drop)
        })
    }

    fn get_coroutine_origin_tracking_depth() -> i64 {
        0
    }

    /// Origins are only a help in warnings, and are never tracked.
    fn set_coroutine_origin_tracking_depth(cx: &mut Cx, depth: i64) -> Result<()> {
        if depth < 0 {
            bail!(cx, VALUE_ERROR, "depth must be >= 0");
        }
        Ok(())
    }
}
