//! What the command line asks for.

use creole::{Language, Program};
use std::path::Path;

pub enum Command {
    Run(Program),
    /// Runs a program, and then prompts in a language.
    Prompt(Program, Language),
    Help(Box<clap::Command>),
    Disassemble(Program),
    /// Compiles PHP files without running them.
    Check(Vec<Program>),
    Print(String),
    Tool(crate::tools::Tool),
    Serve(Box<creole_server::Config>),
    /// Is one of a server's workers.
    Work,
}

/// A line for standard error, and the exit status.
pub struct Refusal(pub String, pub i32);

fn language_named(name: &str) -> Option<Language> {
    match name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.') {
        "php" | "phtml" => Some(Language::Php),
        "python" | "py" => Some(Language::Python),
        _ => None,
    }
}

fn language_of(path: &str, source: &[u8]) -> Option<Language> {
    let first_line = String::from_utf8_lossy(source.split(|&byte| byte == b'\n').next()?);
    let by_shebang = || {
        let mut words = first_line.strip_prefix("#!")?.split_whitespace();
        words.find_map(|word| language_named(word.rsplit('/').next()?))
    };
    Path::new(path).extension().and_then(|extension| language_named(extension.to_str()?)).or_else(by_shebang)
}

pub fn read_program(language: Option<Language>, path: &str) -> Result<Program, Refusal> {
    let source = std::fs::read(path).map_err(|error| match language.or_else(|| language_of(path, b"")) {
        Some(Language::Php) => Refusal(format!("Could not open input file: {path}"), 1),
        _ => Refusal(format!("creole: can't open file '{path}': {error}"), 2),
    })?;
    if Path::new(path).extension().is_some_and(|extension| extension == creole::COMPILED_EXTENSION) {
        return Program::compiled(path, source).map_err(|error| Refusal(format!("creole: {error}"), 1));
    }
    let unknown =
        || Refusal(format!("creole: cannot tell the language of '{path}'; use `creole php` or `creole python`"), 2);
    let language = language.or_else(|| language_of(path, &source)).ok_or_else(unknown)?;
    Ok(Program::new(language, path, source))
}

fn program(language: Option<Language>, words: &[String]) -> Result<Program, Refusal> {
    let Some((path, arguments)) = words.split_first() else {
        return Err(Refusal(crate::help::disassembler().render_usage().to_string(), 2));
    };
    Ok(Program { arguments: arguments.to_vec(), ..read_program(language, path)? })
}

/// Takes the program's own name first.
pub fn parse(words: &[String]) -> Result<Command, Refusal> {
    let own_name = words.first().and_then(|name| Path::new(name).file_name()?.to_str());
    let words = words.get(1..).unwrap_or_default();
    match (own_name.and_then(language_named), words.first().map(String::as_str)) {
        (_, Some(creole_server::WORKER_FLAG)) => Ok(Command::Work),
        (Some(Language::Php), _) => crate::php::parse(words),
        (Some(Language::Python), _) => crate::python::parse(words),
        (_, Some(word)) if crate::python::is_option(word) => crate::python::parse(words),
        (_, Some(word)) if crate::php::is_option(word) => crate::php::parse(words),
        (_, Some("php")) => crate::php::parse(&words[1..]),
        (_, Some("python")) => crate::python::parse(&words[1..]),
        (_, Some("serve")) => crate::serve::parse(&words[1..]),
        (_, Some("disasm")) if words.get(1).is_some_and(|word| word == "--help" || word == "-h") => {
            Ok(Command::Help(crate::help::disassembler().into()))
        }
        (_, Some("disasm")) => program(None, &words[1..]).map(Command::Disassemble),
        (_, Some("--help" | "-h")) => Ok(Command::Help(crate::help::whole_command().into())),
        (_, Some("help")) if !Path::new("help").is_file() => {
            parse(&[&["creole".into()], &words[1..words.len().min(2)], &["--help".into()]].concat())
        }
        (_, Some("--version" | "-V")) => Ok(Command::Print(format!("creole {}\n", env!("CARGO_PKG_VERSION")))),
        (_, Some("-v")) if words.len() == 1 => parse(&["creole".into(), "--version".into()]),
        (_, Some("-v")) => parse(&[&["creole".into()], &words[1..]].concat()).map(|mut command| {
            if let Command::Run(program) | Command::Prompt(program, _) = &mut command {
                program.python.settings.is_verbose = true;
            }
            command
        }),
        (_, None) => parse(&["creole".into(), "repl".into()]),
        _ => match crate::tools::Tool::named(words) {
            Some(tool) => Ok(Command::Tool(tool)),
            None => program(None, words).map(Command::Run),
        },
    }
}
