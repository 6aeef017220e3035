//! Python's own command line.

use crate::command::{Command, Refusal, read_program};
use creole::{Language, Program, PythonOptions, PythonStart};
use std::io::Read;

pub const USAGE: &str = "\
Usage: python [OPTION...] [-c CODE | -m MODULE | FILE | -] [ARGUMENT...]

  -c CODE    run this code
  -m MODULE  run this module as a script
  -i         prompt afterwards, in Python or PHP, as happens at a terminal with no program
  -E         ignore the PYTHON* environment variables
  -I         isolate the program: -E and -P
  -O, -OO    leave out assertions, and documentation too
  -P         put neither the script's folder nor the current one on sys.path
  -S         do not use the packages of a virtual environment
  -W FILTER  add a filter for warnings
  -X OPTION  add to sys._xoptions
  -u         pass on output at once
  -v         say whether each installed package runs on Creole or in CPython
  -V         show the version
";

/// Whether a word is an option that only Python has, as it is when `sys.executable` could not be made a link.
pub fn is_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|letters| letters.starts_with(|letter| "cmBEIOPSWXbsu".contains(letter)))
}

fn read_environment(options: &mut PythonOptions) {
    let (settings, variable) =
        (&mut options.settings, |name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    let filters = variable("PYTHONWARNINGS").unwrap_or_default();
    settings.warning_options.splice(..0, filters.split(',').filter(|filter| !filter.is_empty()).map(String::from));
    settings.optimisation =
        settings.optimisation.max(variable("PYTHONOPTIMIZE").map_or(0, |level| level.parse().unwrap_or(1))).min(2);
    settings.has_safe_path |= variable("PYTHONSAFEPATH").is_some();
    options.is_unbuffered |= variable("PYTHONUNBUFFERED").is_some();
}

/// Whether a path names a folder or a zip archive, which may have a `#!` line in front.
fn is_package(path: &str) -> bool {
    let is_archive =
        |bytes: Vec<u8>| bytes.split(|&byte| byte == b'\n').take(2).any(|line| line.starts_with(b"PK\x03\x04"));
    std::fs::metadata(path).is_ok_and(|it| it.is_dir() || (it.is_file() && std::fs::read(path).is_ok_and(is_archive)))
}

fn standard_input() -> Result<Program, Refusal> {
    let mut source = Vec::new();
    std::io::stdin()
        .read_to_end(&mut source)
        .map_err(|error| Refusal(format!("creole: can't read standard input: {error}"), 2))?;
    Ok(Program::new(Language::Python, "<stdin>", source))
}

pub fn parse(words: &[String]) -> Result<Command, Refusal> {
    let (mut options, mut words, mut code) = (PythonOptions::default(), words.iter().peekable(), None);
    let refuse = |problem: String| Refusal(format!("{problem}\n{}", USAGE.trim_end()), 2);
    while options.start == PythonStart::File
        && let Some(word) = words.next_if(|word| word.starts_with('-') && word.len() > 1)
    {
        let mut letters = match word.as_str() {
            "--" => break,
            "--help" => "h",
            "--version" => "V",
            word => &word[1..],
        }
        .chars();
        while let Some(letter) = letters.next() {
            let settings = &mut options.settings;
            let mut value = || {
                let attached = Some(letters.by_ref().collect::<String>()).filter(|rest| !rest.is_empty());
                attached
                    .or_else(|| words.next().cloned())
                    .ok_or_else(|| refuse(format!("Argument expected for the -{letter} option")))
            };
            match letter {
                'c' => (code, options.start) = (Some(value()?), PythonStart::Code),
                'm' => options.start = PythonStart::Module(value()?),
                'W' => settings.warning_options.push(value()?),
                'X' => {
                    let option = value()?;
                    settings.warning_options.splice(..0, (option == "dev").then(|| "default".into()));
                    settings.extra_options.push(option);
                }
                'E' => settings.ignores_environment = true,
                'I' => {
                    (settings.is_isolated, settings.ignores_environment, settings.has_safe_path) = (true, true, true)
                }
                'i' => settings.is_interactive = true,
                'b' => settings.bytes_warnings = settings.bytes_warnings.saturating_add(1),
                'O' => settings.optimisation = (settings.optimisation + 1).min(2),
                'P' => settings.has_safe_path = true,
                'S' => settings.skips_site = true,
                'u' => options.is_unbuffered = true,
                'v' => settings.is_verbose = true,
                // No bytecode is written, there are no user packages, and there is no banner.
                'B' | 's' | 'q' => {}
                'h' | '?' => return Ok(Command::Print(USAGE.into())),
                'V' => return Ok(Command::Print(format!("Python 3.14.0 (Creole {})\n", env!("CARGO_PKG_VERSION")))),
                _ => return Err(refuse(format!("Unknown option: {word}"))),
            }
        }
    }
    if !options.settings.ignores_environment {
        read_environment(&mut options);
    }
    options.is_unnamed = words.peek().is_none();
    let program = match options.start {
        PythonStart::File => match words.next().filter(|path| *path != "-") {
            Some(path) if is_package(path) => {
                options.start = PythonStart::Package;
                Program::new(Language::Python, path, Vec::new())
            }
            Some(path) => read_program(Some(Language::Python), path)?,
            None if options.settings.is_interactive || std::io::IsTerminal::is_terminal(&std::io::stdin()) => {
                options.settings.is_interactive = true;
                Program::new(Language::Python, "<stdin>", Vec::new())
            }
            None => standard_input()?,
        },
        _ => Program::new(Language::Python, "<string>", code.unwrap_or_default().into()),
    };
    let program = Program { arguments: words.cloned().collect(), python: Box::new(options), ..program };
    Ok(if program.python.settings.is_interactive {
        Command::Prompt(program, Language::Python)
    } else {
        Command::Run(program)
    })
}
