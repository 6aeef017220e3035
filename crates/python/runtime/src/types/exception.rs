//! The methods and attributes of exceptions.

use super::frame;
use crate::errors::BASE_EXCEPTION;
use crate::native::type_name;
use crate::{attribute, bail, iteration, protocol};
use creole_heap::{List, Locked, Native, Str, Tuple, Value};
use creole_vm::{Cx, Keywords, Result, Thrown, builtins};

type Exception = Native<Thrown>;

pub fn arguments(cx: &Cx, thrown: &Thrown) -> Tuple {
    thrown.arguments.get(cx).as_tuple().cloned().unwrap_or_default()
}

#[builtins]
impl Methods {
    pub fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, arguments: &[Value]) -> Result<Exception> {
        BASE_EXCEPTION.make_as(
            cx,
            class,
            Thrown { arguments: Locked::new(Tuple::new(arguments).into()), ..Thrown::default() },
        )
    }

    fn __init__(cx: &mut Cx, this: Exception, keywords: Keywords, arguments: &[Value]) -> Result<()> {
        if keywords.0.is_some() {
            bail!(cx, TYPE_ERROR, "{}() takes no keyword arguments", type_name(cx, &this.into()));
        }
        this.arguments.set(cx, Tuple::new(arguments).into());
        Ok(())
    }

    pub fn __str__(cx: &mut Cx, this: Exception) -> Result<Str> {
        let arguments = arguments(cx, &this);
        match &arguments[..] {
            [] => Ok(Str::empty()),
            [only] => protocol::text(cx, only),
            _ => protocol::text(cx, &arguments.into()),
        }
    }

    fn __repr__(cx: &mut Cx, this: Exception) -> Result<String> {
        let shown = arguments(cx, &this)
            .iter()
            .map(|it| Ok(protocol::repr(cx, it)?.to_string()))
            .collect::<Result<Vec<_>>>()?;
        Ok(format!("{}({})", type_name(cx, &this.into()), shown.join(", ")))
    }

    fn __reduce__(cx: &mut Cx, this: Exception) -> Result<Tuple> {
        let arguments = arguments(cx, &this);
        crate::reduce::by_calling(cx, &this.into(), arguments)
    }

    fn with_traceback(cx: &mut Cx, this: Exception, traceback: &Value) -> Result<Exception> {
        Setters::__traceback__(cx, this.clone(), traceback).map(|()| this)
    }

    fn add_note(cx: &mut Cx, this: &Value, note: Str) -> Result<()> {
        let name = "__notes__".into();
        match attribute::find(cx, this, &name)? {
            Some(notes) => attribute::call_method(cx, &notes, "append", &[note.into()]).map(drop),
            None => attribute::set(cx, this, &name, List::from_iter([note]).into()),
        }
    }
}

#[builtins]
impl Getters {
    fn args(cx: &mut Cx, this: Exception) -> Tuple {
        arguments(cx, &this)
    }

    fn __cause__(cx: &mut Cx, this: Exception) -> Option<Value> {
        this.cause.get(cx).if_set().cloned()
    }

    fn __context__(cx: &mut Cx, this: Exception) -> Option<Value> {
        this.context.get(cx).if_set().cloned()
    }

    fn __traceback__(cx: &mut Cx, this: Exception) -> Option<Value> {
        frame::traceback(cx, this.unwound.get(cx)[..].into())
    }

    fn __suppress_context__(this: Exception) -> bool {
        this.hides_context.get()
    }
}

#[builtins]
impl Setters {
    fn args(cx: &mut Cx, this: Exception, items: &Value) -> Result<()> {
        iteration::collect(cx, items).map(|items| this.arguments.set(cx, Tuple::new(items).into()))
    }

    fn __cause__(cx: &mut Cx, this: Exception, cause: Option<Exception>) {
        this.cause.set(cx, cause.into());
        this.hides_context.set(true);
    }

    fn __context__(cx: &mut Cx, this: Exception, context: Option<Exception>) {
        this.context.set(cx, context.into());
    }

    fn __traceback__(cx: &mut Cx, this: Exception, traceback: &Value) -> Result<()> {
        let entries = match traceback.payload::<frame::Traceback>() {
            Some(traceback) => traceback.entries().to_vec(),
            None if traceback.is_null() => Vec::new(),
            None => bail!(cx, TYPE_ERROR, "__traceback__ must be a traceback or None"),
        };
        this.unwound.set(cx, entries);
        Ok(())
    }

    fn __suppress_context__(this: Exception, hides: bool) {
        this.hides_context.set(hides);
    }
}

#[builtins]
impl KeyErrorMethods {
    fn __str__(cx: &mut Cx, this: Exception) -> Result<Str> {
        match &arguments(cx, &this)[..] {
            [key] => protocol::repr(cx, key),
            _ => Methods::__str__(cx, this),
        }
    }
}

#[builtins]
impl StopGetters {
    fn value(cx: &mut Cx, this: Exception) -> Option<Value> {
        arguments(cx, &this).first().cloned()
    }
}

#[builtins]
impl ImportMethods {
    fn __init__(
        cx: &mut Cx,
        this: Exception,
        #[named] name: Option<Value>,
        #[named] path: Option<Value>,
        arguments: &[Value],
    ) {
        this.arguments.set(cx, Tuple::new(arguments).into());
        for (field, value) in [("name", name), ("path", path)] {
            this.object().set_attribute(cx, &field.into(), value.into());
        }
    }
}

#[builtins]
impl ExitGetters {
    fn code(cx: &mut Cx, this: Exception) -> Value {
        let arguments = arguments(cx, &this);
        if arguments.len() > 1 { arguments.into() } else { arguments.first().into() }
    }
}
