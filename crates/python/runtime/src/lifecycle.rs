//! What happens when a Python program ends.

use crate::{PYTHON, State, attribute, protocol, report};
use creole_heap::{Locked, Tuple, Value};
use creole_vm::{Arguments, Cx, Keywords, Result};

/// What `atexit` has registered: a function, its arguments and its keywords.
#[derive(Default)]
pub struct ExitFunctions(pub Locked<Vec<(Value, Tuple, Keywords)>>);

pub fn run_exit_functions(cx: &mut Cx) -> Result<()> {
    while let Some((function, arguments, keywords)) = cx.state::<ExitFunctions>().0.get_mut(cx).pop() {
        let outcome = cx.call_from(&PYTHON, &function, Arguments::new(arguments.iter()).with_named(keywords.pairs(cx)));
        outcome.map(drop).or_else(|raised| report::unraisable(cx, raised, "in atexit callback", &function))?;
    }
    Ok(())
}

/// Runs what waits for the end, before any object is finalized.
pub fn shut_down(cx: &mut Cx) -> Result<()> {
    if let Some(threading) = cx.state::<State>().modules.find(cx, "threading").cloned() {
        let outcome =
            attribute::named(cx, &threading, "_shutdown").and_then(|function| protocol::call(cx, &function, &[]));
        outcome.map(drop).or_else(|raised| report::unraisable(cx, raised, "on shutdown of", &threading))?;
    }
    run_exit_functions(cx).map(|()| cx.state::<IsEnding>().0.set(true))
}

#[derive(Default)]
pub struct IsEnding(pub std::cell::Cell<bool>);
