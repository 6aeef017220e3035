//! The `libxml_*` functions, and the state that they set.

use creole_heap::{Array, Object, Value};
use creole_php_markup::Problem;
use creole_php_runtime::callable::Callback;
use creole_php_runtime::{class, local, names, resource, throw};
use creole_php_support::{OrFalse, deprecated_function, type_error};
use creole_vm::{Cx, Result, builtins};

#[derive(Default)]
pub struct State {
    /// `None` while problems become warnings.
    pub collected: Option<Vec<Problem>>,
    pub last: Option<Problem>,
    pub loader: Option<Callback>,
    pub refuses_loading: bool,
    pub context: Option<Value>,
}

fn error_object(cx: &mut Cx, problem: &Problem) -> Result<Object> {
    let class = names::builtin_class(cx, "LibXMLError");
    let error = class::blank_instance(cx, class)?;
    let (message, file) = (format!("{}\n", problem.message), problem.file.clone().unwrap_or_default());
    let fields: [Value; 6] = [
        (problem.level as i64).into(),
        problem.code.into(),
        problem.column.into(),
        message.into(),
        file.into(),
        problem.line.into(),
    ];
    fields.into_iter().enumerate().for_each(|(slot, value)| error.assign(cx, slot, value));
    Ok(error)
}

#[builtins]
impl Functions {
    fn libxml_use_internal_errors(cx: &mut Cx, use_errors: Option<bool>) -> bool {
        let collected = &mut local::<State>(cx).collected;
        let before = collected.is_some();
        *collected = use_errors.unwrap_or(before).then(|| collected.take().unwrap_or_default());
        before
    }

    fn libxml_get_errors(cx: &mut Cx) -> Result<Array> {
        local::<State>(cx).collected.clone().iter().flatten().map(|problem| error_object(cx, problem)).collect()
    }

    fn libxml_get_last_error(cx: &mut Cx) -> Result<Value> {
        local::<State>(cx).last.clone().map(|problem| error_object(cx, &problem)).transpose().map(OrFalse::or_false)
    }

    fn libxml_clear_errors(cx: &mut Cx) {
        let state = local::<State>(cx);
        state.last = None;
        state.collected.iter_mut().for_each(Vec::clear);
    }

    fn libxml_disable_entity_loader(cx: &mut Cx, #[default(true)] disable: bool) -> Result<bool> {
        deprecated_function(cx, "8.0, as external entity loading is disabled by default")?;
        Ok(std::mem::replace(&mut local::<State>(cx).refuses_loading, disable))
    }

    fn libxml_set_external_entity_loader(cx: &mut Cx, resolver_function: Option<Callback>) -> bool {
        local::<State>(cx).loader = resolver_function;
        true
    }

    fn libxml_get_external_entity_loader(cx: &mut Cx) -> Option<Value> {
        local::<State>(cx).loader.as_ref().map(|loader| loader.given.clone())
    }

    fn libxml_set_streams_context(cx: &mut Cx, context: &Value) -> Result<()> {
        if resource::of(context).ok_or_else(|| type_error(cx, 0, "resource", context))?.kind() != "stream-context" {
            throw!(
                cx,
                "TypeError",
                "libxml_set_streams_context(): supplied resource is not a valid Stream-Context resource"
            );
        }
        local::<State>(cx).context = Some(context.clone());
        Ok(())
    }
}
