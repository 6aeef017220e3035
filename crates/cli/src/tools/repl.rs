//! `creole repl`, and the prompt of `php -a` and `python -i`.

mod editor;

use crate::command::Refusal;
use creole::{Language, Program, Session};
use editor::{Editor, Typed};
use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::rc::Rc;

const HELP: &str = "\
:php, :py            switch to that language
:php CODE, :py CODE  run one input in that language
:help                show this
:quit                leave, as Ctrl-D does

Both languages see the same variables, functions and classes.
Tab completes a name, the arrows and Ctrl-R recall an input, and Ctrl-C stops one.
";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// The language to start in
    #[arg(value_parser = ["php", "py", "python"], default_value = "php")]
    language: String,
}

/// Standard output, which knows whether its last line is unfinished.
#[derive(Clone, Default)]
struct Screen(Rc<Cell<bool>>);

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = io::stdout().write(bytes)?;
        bytes[..written].last().inspect(|&&last| self.0.set(last != b'\n'));
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

impl Screen {
    /// Shows a text on lines of its own, so that the next prompt overwrites nothing.
    fn show(&mut self, text: Option<&str>) -> io::Result<()> {
        if self.0.get() {
            writeln!(self)?;
        }
        text.map_or(Ok(()), |text| writeln!(self, "{}", text.trim_end_matches('\n')))
    }
}

enum Request<'a> {
    Run(Language, &'a str),
    Switch(Language),
    Help,
    Quit,
    Unknown(&'a str),
}

fn request(language: Language, input: &str) -> Request<'_> {
    let (word, rest) = input.trim_start().split_once(char::is_whitespace).unwrap_or((input.trim(), ""));
    let is_alone = rest.trim().is_empty();
    let named = match word {
        ":php" => Language::Php,
        ":py" | ":python" => Language::Python,
        ":help" => return Request::Help,
        ":quit" | ":q" => return Request::Quit,
        "exit" | "quit" if is_alone => return Request::Quit,
        _ if word.starts_with(':') => return Request::Unknown(word),
        _ => return Request::Run(language, input),
    };
    if is_alone { Request::Switch(named) } else { Request::Run(named, rest.trim_start_matches(' ')) }
}

/// Reads lines until they make a whole input. Ctrl-C drops them.
fn read_input(editor: &mut Editor<'_, '_>, language: Language) -> Option<String> {
    let mut input = String::new();
    loop {
        let typing = if let Request::Run(named, _) = request(language, &input) { named } else { language };
        match editor.read(typing, !input.is_empty()) {
            Typed::Interrupt => input.clear(),
            Typed::End => return Some(input).filter(|input| !input.is_empty()),
            Typed::Line(line) if input.is_empty() && line.trim().is_empty() => {}
            Typed::Line(line) => {
                input += &line;
                match request(language, &input) {
                    Request::Run(named, code) if editor.session().is_incomplete(named, code) => input.push('\n'),
                    _ => return Some(input),
                }
            }
        }
    }
}

fn converse(session: &mut Session<'_>, mut language: Language, mut screen: Screen) {
    let mut editor = Editor::new(session);
    let mut shown = editor.is_terminal().then(|| {
        let version = env!("CARGO_PKG_VERSION");
        format!("Creole {version}: PHP 8.5 and Python 3.14. Type :php or :py to switch, or :help.")
    });
    while screen.show(shown.take().as_deref()).inspect_err(|_| editor.session().end_for_lack_of_reader()).is_ok()
        && !editor.session().has_ended()
        && let Some(input) = read_input(&mut editor, language)
    {
        editor.remember(&input);
        match request(language, &input) {
            Request::Run(language, code) => shown = editor.session().run(language, code),
            Request::Switch(named) => language = named,
            Request::Help => shown = Some(HELP.into()),
            Request::Quit => break,
            Request::Unknown(word) => drop(writeln!(io::stderr(), "creole: unknown command {word} (see :help)")),
        }
    }
}

/// Runs a program, and then prompts in a language.
pub fn prompt_after(mut program: Program, language: Language) -> Result<i32, Refusal> {
    let (screen, is_python) = (Screen::default(), program.language == Language::Python);
    program.python.handles_interrupts = true;
    Ok(crate::worker(Box::new(screen.clone()))?.run_with_prompt(&program, move |session| {
        if !is_python || io::stdin().is_terminal() {
            converse(session, language, screen);
        } else if session.prompt_as_python(&[":php"]).is_some() {
            converse(session, Language::Php, screen);
        }
    }))
}

pub fn empty_php_program() -> Program {
    Program::new(Language::Php, "Standard input code", Vec::new())
}

pub fn perform(arguments: Arguments) -> Result<i32, Refusal> {
    let program = Program { settings: crate::php::Options::default().all_settings()?, ..empty_php_program() };
    prompt_after(program, if arguments.language == "php" { Language::Php } else { Language::Python })
}
