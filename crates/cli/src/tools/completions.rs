//! `creole completions`.

use crate::command::Refusal;

const EXAMPLES: &str = "\
Examples:
  creole completions bash > ~/.local/share/bash-completion/completions/creole
  creole completions zsh > ~/.zfunc/_creole
  creole completions fish > ~/.config/fish/completions/creole.fish";

/// The generator offers only commands and flags to bash, where most words are files.
const FILES_IN_BASH: &str = r#"
_creole_with_files() {
    _creole "$@"
    [[ $2 == -* ]] && return
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
}
complete -F _creole_with_files creole
"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn perform(arguments: Arguments) -> Result<i32, Refusal> {
    // The generator would panic if it met a closed pipe itself.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::help::whole_command(), "creole", &mut script);
    if arguments.shell == clap_complete::Shell::Bash {
        script.extend(FILES_IN_BASH.bytes());
    }
    crate::print(&script)
}
