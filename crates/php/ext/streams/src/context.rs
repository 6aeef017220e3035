//! Stream contexts: options, by wrapper.

use crate::handle::Open;
use creole_heap::{Array, KeyRef, Str, Value};
use creole_php_runtime::resource::{self, Handle};
use creole_php_runtime::{Level, arrays, errors, local, throw, warn};
use creole_php_support::{element, resolved, type_error, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::cell::RefCell;
use std::rc::Rc;

#[derive(Default)]
struct Context {
    options: RefCell<Array>,
    notification: RefCell<Option<Value>>,
}

impl Handle for Context {
    fn kind(&self) -> &'static str {
        "stream-context"
    }
}

impl Context {
    fn set(&self, wrapper: &Str, name: &Str, value: Value) {
        let mut own = self.options.borrow().get(wrapper).and_then(Value::as_array).cloned().unwrap_or_default();
        own.insert(name, value);
        self.options.borrow_mut().insert(wrapper, own);
    }

    fn set_all(&self, cx: &mut Cx, options: &Array) -> Result<bool> {
        for (wrapper, own) in options.iter() {
            let (KeyRef::Str(wrapper), Some(own)) = (wrapper, arrays::as_array(cx, &resolved(cx, own))?) else {
                throw!(cx, "ValueError", "Options should have the form [\"wrappername\"][\"optionname\"] = $value")
            };
            own.iter().for_each(|(name, value)| {
                if let KeyRef::Str(name) = name {
                    self.set(wrapper, name, resolved(cx, value))
                }
            });
        }
        Ok(true)
    }

    fn set_parameters(&self, cx: &mut Cx, parameters: &Array) -> Result<bool> {
        element(cx, parameters, "notification").map(|callback| self.notification.replace(Some(callback)));
        match element(cx, parameters, "options").map(|options| arrays::as_array(cx, &options)).transpose()? {
            Some(Some(options)) => self.set_all(cx, &options),
            Some(None) => throw!(cx, "TypeError", "Invalid stream/context parameter"),
            None => Ok(true),
        }
    }
}

#[derive(Default)]
struct DefaultContext(Value);

fn create(cx: &mut Cx) -> Value {
    resource::new(cx, Rc::new(Context::default()))
}

/// The context that a function was given, or else the default one.
pub fn chosen(cx: &mut Cx, given: Option<&Value>, index: usize) -> Result<Value> {
    match given.filter(|given| !given.is_null()) {
        Some(given) if resource::of(given).is_none() => Err(type_error(cx, index, "resource or null", given)),
        Some(given) => resource::argument::<Context>(cx, given, index, "Stream-Context").map(|_| given.clone()),
        None => {
            if local::<DefaultContext>(cx).0.is_unset() {
                local::<DefaultContext>(cx).0 = create(cx);
            }
            Ok(local::<DefaultContext>(cx).0.clone())
        }
    }
}

/// One of a context's options, or null.
pub fn option(context: &Value, wrapper: &str, name: &str) -> Value {
    let context = resource::of(context).and_then(|it| it.handle::<Context>());
    context
        .and_then(|it| it.options.borrow().get(&Str::from(wrapper))?.as_array()?.get(&Str::from(name)).cloned())
        .into()
}

pub fn set_option(context: &Value, wrapper: &str, name: &str, value: Value) {
    if let Some(context) = resource::of(context).and_then(|it| it.handle::<Context>()) {
        context.set(&wrapper.into(), &name.into(), value);
    }
}

/// The callback that wants to hear how a transfer goes.
pub fn notification(context: &Value) -> Option<Value> {
    resource::of(context)?.handle::<Context>()?.notification.borrow().clone()
}

/// A parameter that is a context, or a stream that stands for its own.
struct Holder(Rc<Context>);

impl FromArg<'_> for Holder {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let resource = resource::of(value).ok_or_else(|| type_error(cx, index, "resource", value))?;
        let Some(open) = resource.handle::<Open>() else {
            return resource
                .handle()
                .map(Self)
                .ok_or_else(|| errors::argument_error(cx, "TypeError", index, "must be a valid stream/context"));
        };
        if open.context.borrow().is_null() {
            open.context.replace(create(cx));
        }
        Self::from_arg(cx, &open.context.borrow().clone(), index)
    }
}

#[builtins]
impl Functions {
    fn stream_context_create(cx: &mut Cx, options: Option<Array>, params: Option<Array>) -> Result<Value> {
        let context = Context::default();
        context.set_all(cx, &options.unwrap_or_default())?;
        context.set_parameters(cx, &params.unwrap_or_default())?;
        Ok(resource::new(cx, Rc::new(context)))
    }

    fn stream_context_get_default(cx: &mut Cx, options: Option<Array>) -> Result<Value> {
        Self::stream_context_set_default(cx, options.unwrap_or_default())
    }

    fn stream_context_set_default(cx: &mut Cx, options: Array) -> Result<Value> {
        let context = chosen(cx, None, 0)?;
        Holder::from_arg(cx, &context, 0)?.0.set_all(cx, &options).map(|_| context)
    }

    fn stream_context_get_options(stream_or_context: Holder) -> Array {
        stream_or_context.0.options.borrow().clone()
    }

    fn stream_context_set_options(cx: &mut Cx, context: Holder, options: Array) -> Result<bool> {
        context.0.set_all(cx, &options)
    }

    fn stream_context_set_option(
        cx: &mut Cx,
        context: Holder,
        wrapper_or_options: creole_php_support::Texts,
        option_name: Option<Str>,
        value: Option<Value>,
    ) -> Result<bool> {
        use creole_php_support::Texts::{Many, One};
        match (wrapper_or_options, option_name, value) {
            (Many(options), None, None) => {
                warn(
                    cx,
                    Level::Deprecated,
                    "Calling stream_context_set_option() with 2 arguments is deprecated, use stream_context_set_options() instead",
                )?;
                context.0.set_all(cx, &options)
            }
            (One(wrapper), Some(name), Some(value)) => Ok((context.0.set(&wrapper, &name, value), true).1),
            (Many(_), Some(_), _) => {
                Err(value_error(cx, 2, "must be null when argument #2 ($wrapper_or_options) is an array"))
            }
            (Many(_), ..) => {
                Err(value_error(cx, 3, "cannot be provided when argument #2 ($wrapper_or_options) is an array"))
            }
            (_, None, _) => {
                Err(value_error(cx, 2, "cannot be null when argument #2 ($wrapper_or_options) is a string"))
            }
            _ => Err(value_error(cx, 3, "must be provided when argument #2 ($wrapper_or_options) is a string")),
        }
    }

    fn stream_context_set_params(cx: &mut Cx, context: Holder, params: Array) -> Result<bool> {
        context.0.set_parameters(cx, &params)
    }

    fn stream_context_get_params(context: Holder) -> Array {
        let mut parameters = Array::new();
        context.0.notification.borrow().iter().for_each(|callback| parameters.put("notification", callback));
        parameters.put("options", context.0.options.borrow().clone());
        parameters
    }
}
