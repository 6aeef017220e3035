//! `creole stats`.

use crate::command::Refusal;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn perform(_: Arguments) -> Result<i32, Refusal> {
    Err(Refusal("creole: `stats` is not built yet".into(), 2))
}
