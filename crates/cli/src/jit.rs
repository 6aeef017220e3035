//! The environment variables that steer the JIT.

use crate::command::Refusal;
use creole::{JitLog, JitMode, Settings};

/// The meaning of a variable's value. The first choice is the default.
fn choice<T: Copy>(variable: &str, choices: &[(&str, T)]) -> Result<T, Refusal> {
    let given = std::env::var_os(variable).filter(|given| !given.is_empty());
    let chosen = choices.iter().find(|(name, _)| given.as_ref().is_none_or(|given| given == name));
    chosen.map(|&(_, meaning)| meaning).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Refusal(format!("creole: {variable} must be one of: {}", names.join(", ")), 2)
    })
}

pub fn configure(settings: &mut Settings) -> Result<(), Refusal> {
    let modes =
        [("on", Some(JitMode::On)), ("off", None), ("eager", Some(JitMode::Eager)), ("stress", Some(JitMode::Stress))];
    settings.jit = choice("CREOLE_JIT", &modes)?;
    settings.jit_log = choice("CREOLE_JIT_LOG", &[("0", JitLog::Nothing), ("1", JitLog::Events), ("ir", JitLog::Ir)])?;
    Ok(())
}
