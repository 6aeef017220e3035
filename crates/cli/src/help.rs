//! The whole command as clap describes it, for `--help` and for completions. Running a file never builds it.

use crate::tools::Tool;
use clap::{Arg, ArgAction, Command, CommandFactory, ValueHint};

const USAGE: &str = "creole FILE [ARGUMENT...]\n       creole [COMMAND]";

const EXAMPLES: &str = "\
  creole app.php --verbose       run a file, in the language of its extension or its #! line
  creole                         try both languages at a prompt
  creole php -r 'echo 6 * 7;'    run as php does; a link named php does the same
  creole python -m pytest        run as python does; a link named python does the same
  creole serve public            serve a web application on 127.0.0.1:8000
  creole check src               find errors without running anything
  creole profile app.php         show where the time goes, and draw a flame graph
  creole compile src -o build    write a compiled file for each source
  creole disasm FILE             list a file's bytecode
  creole COMMAND --help          show a command's options";

const ENVIRONMENT: &str = "\
  CREOLE_JIT        on (the default), off, eager or stress
  CREOLE_JIT_LOG    1 shows what the JIT compiles and inlines, and why it leaves machine code; ir adds its IR
  CREOLE_CACHE_DIR  where compiled code is kept
  CREOLE_PYTHON     the CPython for packages that need C extensions
  CREOLE_PACKAGES   where packages run, such as seaborn=cpython,yaml=creole
  CREOLE_HISTORY    where the prompt's inputs are kept; empty for nowhere
  NO_COLOR          turns colour off";

/// The options that a usage text lists, each on a line such as `  -c PATH   read this`.
fn options_in(usage: &'static str) -> impl Iterator<Item = Arg> {
    usage.lines().filter(|line| line.starts_with("  -")).filter_map(|line| {
        let (form, meaning) = line.trim_start().split_once("  ")?;
        let (flag, value) = form.split_once(' ').unwrap_or((form, ""));
        let option = match flag.strip_prefix("--") {
            Some(long) if long.contains('=') => return None,
            Some(long) => Arg::new(flag).long(long),
            None => Arg::new(flag).short(flag.chars().nth(1)?),
        };
        let option = option.help(meaning.trim_start());
        Some(match value {
            _ if value.is_empty() || value.starts_with('-') => option.action(ArgAction::SetTrue),
            _ if value.starts_with("FILE") || value == "PATH" => {
                option.value_name(value).value_hint(ValueHint::AnyPath)
            }
            _ => option.value_name(value).value_hint(ValueHint::Other),
        })
    })
}

fn paths(name: &'static str) -> Arg {
    Arg::new(name).num_args(1..).value_hint(ValueHint::AnyPath)
}

pub fn disassembler() -> Command {
    let file = Arg::new("FILE").required(true).value_hint(ValueHint::FilePath);
    Command::new("disasm")
        .override_usage("creole disasm FILE")
        .about("List a file's bytecode, and run nothing")
        .arg(file)
}

pub fn whole_command() -> Command {
    let tools = Tool::command();
    let heading = *tools.get_styles().get_header();
    let with_own_parsers = [
        ("php", "Run as PHP, with PHP's options", crate::php::USAGE, "FILE"),
        ("python", "Run as Python, with Python's options", crate::python::USAGE, "FILE"),
        ("serve", "Serve a web application", crate::serve::USAGE, "DIR"),
    ];
    let own = with_own_parsers
        .map(|(name, about, usage, path)| Command::new(name).about(about).args(options_in(usage)).arg(paths(path)));
    Command::new("creole")
        .about("Runs PHP and Python, alone or mixed in one file.")
        .version(env!("CARGO_PKG_VERSION"))
        .override_usage(USAGE)
        .disable_help_subcommand(true)
        .arg(Arg::new("FILE").value_hint(ValueHint::FilePath).help("The program to run; without one, Creole prompts"))
        .arg(Arg::new("verbose").short('v').action(ArgAction::SetTrue).help("Say where each Python package runs"))
        .subcommands(own)
        .subcommands(tools.get_subcommands().cloned().chain([disassembler()]))
        .mut_subcommands(|command| command.display_order(0))
        .after_help(format!(
            "{heading}Examples:{heading:#}\n  {EXAMPLES}\n\n{heading}Environment:{heading:#}\n  {ENVIRONMENT}"
        ))
}
