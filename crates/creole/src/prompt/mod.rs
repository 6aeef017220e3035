//! A session at a prompt: inputs of both languages that run one by one in a program's environment.

mod bridge;
mod php;
mod python;

use crate::{Language, Program, Worker};
use creole_heap::{Dict, Value};
use creole_php_runtime::errors::uncaught as report_as_php;
use creole_python_runtime::{errors, import, iteration, report};
use creole_vm::{Cx, Raised, Result};
use std::cell::Cell;

type FrontEnd = Box<dyn FnOnce(&mut Session<'_>)>;

#[derive(Default)]
struct Waiting(Cell<Option<FrontEnd>>);

pub struct Session<'a> {
    cx: &'a mut Cx,
    php: php::Context,
    python_inputs: usize,
    /// The language of the first input.
    first: Option<Language>,
    /// It is made once both languages have been used, so a session of one behaves as that language alone does.
    bridge: Option<bridge::Bridge>,
    ending: Option<Raised>,
}

impl Worker {
    /// Runs a program, and lets a front end give it further inputs before it ends.
    pub fn run_with_prompt(&mut self, program: &Program, front_end: impl FnOnce(&mut Session<'_>) + 'static) -> i32 {
        self.cx.state::<Waiting>().0.set(Some(Box::new(front_end)));
        self.run(program)
    }
}

/// Hands the environment to the front end that waits for it, if there is one.
pub(crate) fn attend(cx: &mut Cx) -> Option<Result<()>> {
    let front_end = cx.state::<Waiting>().0.take()?;
    let first = (cx.entry_language() != &creole_php_runtime::PHP).then_some(Language::Python);
    if first.is_none() {
        creole_python_os::handle_interrupts(cx);
    }
    let mut session = Session { cx, php: Default::default(), python_inputs: 0, first, bridge: None, ending: None };
    front_end(&mut session);
    Some(session.ending.map_or(Ok(()), Err))
}

impl Session<'_> {
    /// Whether an input has ended the program.
    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// Whether an input waits for more lines. Its lines are joined by `\n`, with none after the last.
    pub fn is_incomplete(&mut self, language: Language, input: &str) -> bool {
        if language == Language::Php { php::is_incomplete(input) } else { python::is_incomplete(input) }
    }

    /// Runs an input and reports its error. Gives the text of a PHP expression's value; Python prints its own.
    pub fn run(&mut self, language: Language, input: &str) -> Option<String> {
        // A Ctrl-C that came too late for the last input is not meant for this one.
        self.quietly(|session| session.cx.poll());
        self.enter(language);
        let limit = self.cx.limit();
        let outcome = match language {
            Language::Php => self.php.run(self.cx, input),
            Language::Python => {
                self.python_inputs += 1;
                python::run(self.cx, input, self.python_inputs, &self.php.globals).map(|()| None)
            }
        };
        let shown = outcome.unwrap_or_else(|raised| (self.recover(language, raised, limit), None).1);
        if !self.has_ended() {
            self.exchange(language);
        }
        if self.cx.output.flush().is_err() {
            self.end_for_lack_of_reader();
        }
        shown
    }

    pub fn end_for_lack_of_reader(&mut self) {
        const BROKEN_PIPE: i32 = 141;
        self.ending = Some(self.cx.abort(BROKEN_PIPE));
    }

    /// The length in bytes of the word that a line ends in, and the names that start with it.
    pub fn complete(&mut self, language: Language, line: &str) -> Option<(usize, Vec<String>)> {
        self.enter(language);
        self.quietly(|Session { cx, php, .. }| {
            python::names(cx)?;
            let answer = match language {
                Language::Python => import::call(cx, "_prompt", "complete_python", &[line.into()])?,
                Language::Php => {
                    let aliases = Dict::new();
                    php.imports.iter().for_each(|it| aliases.set(cx, it.alias.as_str(), it.full_name.as_str()));
                    import::call(cx, "_prompt", "complete_php", &[line.into(), aliases.into()])?
                }
            };
            let Some([word, names]) = answer.as_tuple().map(|parts| &parts[..]) else { return Ok(None) };
            let names = iteration::collect(cx, names)?;
            let names = names.iter().filter_map(Value::as_str).map(ToString::to_string).collect();
            Ok(word.as_str().map(|word| (word.len(), names)))
        })?
    }

    /// The next line of standard input, from the buffer that Python's `input` shares.
    pub fn read_line(&mut self) -> Option<String> {
        Some(self.quietly(|session| import::call(session.cx, "_console", "read_line", &[]))?.as_str()?.to_string())
    }

    /// Prompts as CPython does for input that is no terminal, until it ends or a line is one of these, which it gives.
    pub fn prompt_as_python(&mut self, handovers: &[&str]) -> Option<String> {
        let handovers: Vec<Value> = handovers.iter().map(|&line| line.into()).collect();
        let outcome = import::call(self.cx, "_console", "interact", &handovers);
        Some(outcome.map_err(|raised| self.ending = Some(raised)).ok()?.as_str()?.to_string())
    }

    /// Does work of the session's own, whose exceptions the user has no use for.
    fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let raised = match work(self) {
            Ok(result) => return Some(result),
            Err(raised) => raised,
        };
        if let Err(exit) = self.cx.catch(raised) {
            self.survive_fatal_error(exit);
        }
        None
    }

    fn enter(&mut self, language: Language) {
        let first = *self.first.get_or_insert(language);
        if language != first && self.bridge.is_none() {
            self.bridge = self.quietly(|session| python::names(session.cx).map(bridge::Bridge::new));
            self.exchange(first);
        }
        if self.bridge.is_some() {
            bridge::lend(self.cx, |name| language == Language::Php || self.php.globals.contains(name));
        }
    }

    fn exchange(&mut self, latest: Language) {
        let Some(mut bridge) = self.bridge.take() else { return };
        while let Some(import) = self.php.next_unshared_import() {
            self.quietly(|session| bridge.share_import(session.cx, &import));
        }
        self.quietly(|session| bridge.exchange(session.cx, latest, session.php.namespace.as_deref()));
        self.bridge = Some(bridge);
    }

    fn recover(&mut self, language: Language, raised: Raised, limit: Option<usize>) {
        let cx = &mut *self.cx;
        match cx.catch(raised) {
            Err(exit) => self.survive_fatal_error(exit),
            Ok(exception) if errors::SYSTEM_EXIT.is_instance(cx, &exception) => self.ending = Some(cx.raise(exception)),
            Ok(exception) if language == Language::Php && errors::KEYBOARD_INTERRUPT.is_instance(cx, &exception) => {
                report::complain(cx, "\nInterrupted\n");
            }
            Ok(exception) => {
                if language == Language::Php {
                    let _reported = report_as_php(cx, &exception);
                } else {
                    report::uncaught(cx, &exception);
                }
                cx.take_exit_status();
                self.forget_failure();
                if language == Language::Python {
                    self.quietly(|session| import::call(session.cx, "_prompt", "remember_error", &[exception]));
                }
            }
        }
        // A fatal error lifts the memory limit. It holds again, with room beside the variables that are kept.
        if self.cx.limit().is_none() {
            self.cx.set_limit(limit.map(|limit| limit.max(creole_heap::bytes_in_use() + limit / 2)));
        }
    }

    fn survive_fatal_error(&mut self, exit: Raised) {
        if creole_php_runtime::session(self.cx).has_failed {
            self.cx.take_exit_status();
            self.cx.cancel_alarm();
            self.forget_failure();
        } else {
            self.ending = Some(exit);
        }
    }

    fn forget_failure(&mut self) {
        creole_php_runtime::session(self.cx).has_failed = false;
        self.cx.resume_finalizers();
    }
}
