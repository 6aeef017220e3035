//! Where a prompt's lines come from: a line editor at a terminal, and else plain standard input.

use creole::{Language, Session};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context};
use std::borrow::Cow;
use std::cell::{RefCell, RefMut};
use std::fs::DirBuilder;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::rc::Rc;

const KEPT_INPUTS: usize = 2000;
const INDENT: &str = "    ";

type Shared<'s, 'a> = Rc<RefCell<&'s mut Session<'a>>>;

pub enum Typed {
    Line(String),
    Interrupt,
    End,
}

struct Helper<'s, 'a> {
    session: Shared<'s, 'a>,
    language: Language,
}

impl Completer for Helper<'_, '_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let before = line[..cursor].rsplit('\n').next().unwrap_or_default();
        let (length, names) = match before.split_once(' ') {
            _ if before.trim().is_empty() => (0, vec![INDENT.into()]),
            None if before.starts_with(':') => {
                let commands = [":help", ":php", ":py", ":quit"].into_iter().filter(|it| it.starts_with(before));
                (before.len(), commands.map(String::from).collect())
            }
            _ => {
                let (language, code) = match super::request(self.language, before) {
                    super::Request::Run(language, code) => (language, code),
                    _ => (self.language, before),
                };
                self.session.borrow_mut().complete(language, code).unwrap_or_default()
            }
        };
        Ok((cursor - length, names))
    }
}

impl Highlighter for Helper<'_, '_> {
    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        let style = crate::colour::of(self.language, &io::stdout());
        format!("{style}{prompt}{style:#}").into()
    }
}

impl rustyline::hint::Hinter for Helper<'_, '_> {
    type Hint = String;
}

impl rustyline::validate::Validator for Helper<'_, '_> {}

impl rustyline::Helper for Helper<'_, '_> {}

pub struct Editor<'s, 'a> {
    session: Shared<'s, 'a>,
    terminal: Option<rustyline::Editor<Helper<'s, 'a>, FileHistory>>,
    history: Option<PathBuf>,
}

/// An empty `CREOLE_HISTORY` means no file.
fn history_file() -> Option<PathBuf> {
    use etcetera::BaseStrategy;
    match std::env::var_os("CREOLE_HISTORY") {
        Some(chosen) => std::path::absolute(chosen).ok(),
        None => Some(etcetera::base_strategy::Xdg::new().ok()?.state_dir()?.join("creole/history")),
    }
}

impl<'s, 'a> Editor<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>) -> Self {
        let open = || {
            let config = Config::builder().completion_type(CompletionType::List).max_history_size(KEPT_INPUTS);
            rustyline::Editor::with_config(config.ok()?.build()).ok()
        };
        let mut terminal = (io::stdin().is_terminal() && io::stdout().is_terminal()).then(open).flatten();
        let history = history_file();
        // There is none on the first day.
        terminal.as_mut().zip(history.as_ref()).map(|(terminal, file)| terminal.load_history(file));
        Self { session: Rc::new(RefCell::new(session)), terminal, history }
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal.is_some()
    }

    pub fn session(&self) -> RefMut<'_, &'s mut Session<'a>> {
        self.session.borrow_mut()
    }

    pub fn read(&mut self, language: Language, continues: bool) -> Typed {
        let prompt = match (language, continues) {
            (Language::Php, false) => "php > ",
            (Language::Php, true) => "  ... ",
            (Language::Python, false) => ">>> ",
            (Language::Python, true) => "... ",
        };
        let Some(terminal) = &mut self.terminal else {
            if io::stdin().is_terminal() {
                drop(write!(io::stderr(), "{prompt}"));
            }
            return self.session().read_line().map_or(Typed::End, Typed::Line);
        };
        terminal.set_helper(Some(Helper { session: self.session.clone(), language }));
        match terminal.readline(prompt) {
            Ok(line) => Typed::Line(line),
            Err(ReadlineError::Interrupted) => Typed::Interrupt,
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                drop(writeln!(io::stderr(), "creole: that line is not UTF-8"));
                Typed::Interrupt
            }
            Err(_) => Typed::End,
        }
    }

    /// Saves an input before it runs, since it may end the process. The editor makes the file its owner's alone.
    pub fn remember(&mut self, input: &str) {
        let Some(terminal) = &mut self.terminal else { return };
        drop(terminal.add_history_entry(input.trim_end()));
        let Some(file) = &self.history else { return };
        let made = file.parent().map_or(Ok(()), |folder| DirBuilder::new().recursive(true).mode(0o700).create(folder));
        if let Err(error) = made.map_err(ReadlineError::from).and_then(|()| terminal.append_history(file)) {
            drop(writeln!(io::stderr(), "creole: cannot save the history in {}: {error}", file.display()));
            self.history = None;
        }
    }
}
