//! Python's native modules for formats of data.

mod csv;
mod json;
mod pickle;
use creole_heap::Value;
use creole_python_runtime::{ModuleDef, attribute, type_of};
use creole_vm::{Cx, Raised, Result};

pub static MODULES: &[&ModuleDef] = &[&csv::MODULE, &json::MODULE, &pickle::MODULE];

/// Adds a note to the exception that is being raised.
fn with_note(cx: &mut Cx, raised: Raised, note: impl FnOnce(&mut Cx) -> Result<String>) -> Raised {
    let annotate = |cx: &mut Cx| {
        let (error, note) = (cx.catch(raised)?, note(cx)?);
        attribute::call_method(cx, &error, "add_note", &[note.into()]).map(|_| error)
    };
    annotate(cx).map_or_else(|raised| raised, |error| cx.raise(error))
}

/// The name of a value's type, with its module's.
fn full_type_name(cx: &mut Cx, value: &Value) -> String {
    let class = type_of(cx, value);
    creole_python_runtime::types::class::full_name(cx, class).trim_start_matches("__main__.").into()
}
