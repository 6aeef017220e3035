//! `creole completions`.

use crate::command::Refusal;
use std::io::Write;

const EXAMPLES: &str = "\
Examples:
  creole completions bash > ~/.local/share/bash-completion/completions/creole
  creole completions zsh > ~/.zfunc/_creole
  creole completions fish > ~/.config/fish/completions/creole.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn perform(arguments: Arguments) -> Result<i32, Refusal> {
    // The generator would panic if it met a closed pipe itself.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::help::whole_command(), "creole", &mut script);
    Ok(std::io::stdout().write_all(&script).is_err().into())
}
