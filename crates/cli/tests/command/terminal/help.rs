use super::Terminal;
use crate::{CREOLE, Ended, creole, finish, folder_with};
use std::process::{Command, Stdio};

const COMMANDS: [&str; 11] =
    ["check", "compile", "completions", "disasm", "lsp", "php", "profile", "python", "repl", "serve", "stats"];

#[test]
fn help_lists_every_command_and_each_has_its_own() {
    let help = creole("a", "", &["--help"]).output;
    assert!(help.contains("Examples:") && !help.contains('\x1b'), "{help}");
    for name in COMMANDS {
        assert!(help.contains(&format!("\n  {name} ")), "{name}");
        let own = creole("a", "", &[name, "--help"]);
        assert!(own.output.contains("Usage:") && own.status == Some(0), "{own:?}");
    }
    assert_eq!(creole("a", "", &["--version"]), Ended::new(0, concat!("creole ", env!("CARGO_PKG_VERSION"), "\n"), ""));
}

#[test]
fn there_is_colour_at_a_terminal_unless_it_is_refused() {
    let folder = folder_with("a", "");
    for (variables, is_coloured) in [(&[][..], true), (&[("NO_COLOR", "1")], false)] {
        let help = Terminal::start_with(&folder, &["--help"], variables).until("NO_COLOR");
        assert_eq!(help.contains("\x1b["), is_coloured, "{help}");
        assert_eq!(Terminal::start_with(&folder, &[], variables).until("php > ").ends_with("\x1b[94m"), is_coloured);
    }
}

#[test]
fn bash_completes_commands_and_their_options() {
    let complete = |words: &str| {
        let script = format!(
            "source <(\"$0\" completions bash); COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1));
             _creole creole \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        finish(Command::new("bash").args(["-c", &script, CREOLE])).output
    };
    assert_eq!(complete("creole pro"), "profile\n");
    assert_eq!(complete("creole serve --wor"), "--workers\n");
    assert_eq!(complete("creole profile --o"), "--output\n");
    for shell in ["zsh", "fish"] {
        let script = creole("a", "", &["completions", shell]).output;
        assert!(COMMANDS.iter().chain(&["idle-timeout"]).all(|word| script.contains(word)), "{script}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = folder_with("a.php", "<?php while (true) echo 'more';");
    std::fs::write(folder.join("input"), "echo 1;\n:py print(2)\nwhile (true);\n").unwrap();
    for words in
        [&["--help"][..], &["--version"], &["completions", "bash"], &["disasm", "a.php"], &["a.php"], &["repl"]]
    {
        let (writer, input) = (std::io::pipe().unwrap().1, std::fs::File::open(folder.join("input")).unwrap());
        let ended =
            finish(Command::new(CREOLE).args(words).current_dir(&folder).stdin(input).stdout(Stdio::from(writer)));
        assert!(ended.errors.is_empty() && matches!(ended.status, Some(0 | 1 | 141)), "{words:?}: {ended:?}");
    }
}
