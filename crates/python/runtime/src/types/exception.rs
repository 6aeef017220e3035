//! The methods and attributes of exceptions.

use super::traceback;
use crate::errors::BASE_EXCEPTION;
use crate::native::type_name;
use crate::{attribute, bail, iteration, protocol};
use creole_heap::{List, Locked, Native, Str, Tuple, Value};
use creole_vm::{Cx, Keywords, Result, Thrown, builtins};

type Exception = Native<Thrown>;

pub fn arguments(cx: &Cx, thrown: &Thrown) -> Tuple {
    thrown.arguments.get(cx).as_tuple().cloned().unwrap_or_default()
}

/// Replaces arguments that no finalizer can be waiting for.
fn initialise_quickly(cx: &mut Cx, given: &[Value]) -> Option<Value> {
    let (this, given) = given.split_first()?;
    let thrown = this.payload::<Thrown>()?;
    let is_inert = |old: &Value| old.tag() <= creole_heap::Tag::Str || old.count() > 1;
    thrown.arguments.get(cx).as_tuple()?.iter().all(is_inert).then(|| {
        thrown.arguments.set(cx, Tuple::new(given).into());
        Value::NULL
    })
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

    #[quick(initialise_quickly)]
    pub fn __init__(cx: &mut Cx, this: Exception, keywords: Keywords, arguments: &[Value]) -> Result<()> {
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

    pub fn __reduce__(cx: &mut Cx, this: Exception) -> Tuple {
        let (class, state) = (creole_vm::Type::of_object(this.object()).value().clone(), this.object().spill(cx));
        [class, arguments(cx, &this).into()].into_iter().chain((state.len(cx) > 0).then(|| state.into())).collect()
    }

    fn __setstate__(cx: &mut Cx, this: &Value, given: &Value) -> Result<()> {
        let state = super::dict::readable(cx, given)?;
        if state.is_none() && !given.is_null() {
            bail!(cx, TYPE_ERROR, "state is not a dictionary");
        }
        Keywords(state).pairs(cx).into_iter().try_for_each(|(name, value)| attribute::set(cx, this, &name, value))
    }

    fn with_traceback(cx: &mut Cx, this: Exception, traceback: &Value) -> Result<Exception> {
        Setters::__traceback__(cx, this.clone(), traceback).map(|()| this)
    }

    fn add_note(cx: &mut Cx, this: &Value, note: Str) -> Result<()> {
        let name = "__notes__".into();
        match attribute::find(cx, this, &name)? {
            Some(notes) if notes.as_list().is_none() => {
                bail!(cx, TYPE_ERROR, "Cannot add note: __notes__ is not a list")
            }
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
        traceback::of(cx, &this).map(Value::from)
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

    fn __cause__(cx: &mut Cx, this: Exception, cause: Value) -> Result<()> {
        set_link(cx, &this.cause, "cause", cause).map(|()| this.hides_context.set(true))
    }

    fn __context__(cx: &mut Cx, this: Exception, context: Value) -> Result<()> {
        set_link(cx, &this.context, "context", context)
    }

    fn __traceback__(cx: &mut Cx, this: Exception, traceback: &Value) -> Result<()> {
        traceback::set(cx, &this, traceback)
    }

    fn __suppress_context__(cx: &mut Cx, this: Exception, hides: &Value) -> Result<()> {
        let Some(hides) = hides.as_bool() else { bail!(cx, TYPE_ERROR, "attribute value type must be bool") };
        this.hides_context.set(hides);
        Ok(())
    }
}

fn set_link(cx: &mut Cx, link: &Locked<Value>, name: &str, other: Value) -> Result<()> {
    if !other.is_null() && other.payload::<Thrown>().is_none() {
        bail!(cx, TYPE_ERROR, "exception {name} must be None or derive from BaseException");
    }
    link.set(cx, other);
    Ok(())
}
