//! Answering requests, each in a new environment on a worker that stays warm.

mod folders;
mod wsgi;

use crate::{Language, Program, Worker, php};
use creole_php_http::Refusal;
use creole_php_runtime::{PHP, errors, include, sources::Sources};
use creole_python_runtime::lifetime;
use creole_vm::{Cx, Result};
use rustix::fs::Mode;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use creole_io::Body;
pub use creole_php_http::{Client, Head};
pub use creole_store::Store;
pub(crate) use wsgi::MODULE as GATEWAY;

/// What answers a request.
#[derive(Clone, Copy)]
pub enum Handler<'a> {
    /// A PHP file, if there is one. A router runs before it, and answers itself unless it returns `false`.
    Script { router: Option<&'a str>, file: Option<&'a str> },
    /// A WSGI application, as `module:name`.
    Application(&'a str),
}

pub struct Request<'a> {
    pub handler: Handler<'a>,
    /// As CGI has them: `REQUEST_METHOD`, `HTTP_HOST` and the like.
    pub variables: &'a [(&'a [u8], &'a [u8])],
    pub body: Body,
    /// PHP's ini settings, spelled as in `php.ini`. A later one wins.
    pub settings: &'a [(String, String)],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Answered,
    /// The router has returned `false` and there is no script, so the client has been sent nothing.
    Declined,
    /// The application has failed after the start of its response.
    Broken,
}

/// A worker that answers requests. It sets the process's working folder and mask for each.
pub struct Responder {
    worker: Worker,
    root: PathBuf,
    first_folder: PathBuf,
    mask: Mode,
    /// The settings whose values have been checked.
    checked: Vec<(String, String)>,
    is_ended: bool,
}

/// Gives this process the memory that `apcu_fetch` and `creole.shared` reach.
pub fn use_store(store: Store) {
    creole_sharing::use_store(store);
}

/// A setting such as `8M`, in bytes.
pub fn quantity(setting: &str) -> i64 {
    creole_php_runtime::settings::quantity::parse(setting.trim_matches(['"', '\'']).as_bytes()).0
}

fn refuse(client: &dyn Client, Refusal(status, why): Refusal) {
    let head = Head { status, reason: Vec::new(), lines: vec![b"Content-Type: text/plain; charset=UTF-8".into()] };
    client.finish(Some(head), format!("{why}\n").as_bytes(), false);
}

impl Responder {
    /// Python imports from the root, and from a virtual environment in it. Without `reloads`, files are read once.
    pub fn new(mut worker: Worker, root: &Path, reloads: bool) -> Self {
        let (cx, mask) = (&mut *worker.cx, rustix::process::umask(Mode::empty()));
        rustix::process::umask(mask);
        cx.is_reused = true;
        cx.state::<Sources>().skips_checks.set(!reloads);
        crate::python::prepare(cx, &Program::new(Language::Python, &root.join("serve").to_string_lossy(), Vec::new()));
        crate::python::read_path_files_later(cx);
        let first_folder = std::env::current_dir().unwrap_or_default();
        Self { worker, root: root.into(), first_folder, mask, checked: Vec::new(), is_ended: true }
    }

    /// Says whether something has answered.
    fn run_scripts(cx: &mut Cx, first_folder: &Path, router: Option<&str>, file: Option<&str>) -> Result<bool> {
        creole_php_standard::start_output(cx);
        creole_php_session::begin(cx)?;
        if let Some(router) = router {
            folders::enter_that_of(cx, router);
            drop(std::env::set_current_dir(first_folder));
            if include::include(cx, php::REQUIRE, router, None)?.as_bool() != Some(false) {
                return Ok(true);
            }
        }
        let Some(file) = file else { return Ok(false) };
        folders::enter_that_of(cx, file);
        php::between_companions(cx, |cx| include::include(cx, php::REQUIRE, file, None)).map(|()| true)
    }

    /// Answers a request. Call [`Responder::tidy`] afterwards, while the client reads.
    pub fn respond(&mut self, request: Request<'_>, client: &Rc<dyn Client>) -> Outcome {
        self.tidy();
        let cx = &mut *self.worker.cx;
        self.is_ended = false;
        cx.begin_environment(&PHP);
        php::apply_settings(cx, request.settings);
        let is_script = matches!(request.handler, Handler::Script { .. });
        if is_script {
            creole_php_http::connect(cx, client.clone())
        } else {
            wsgi::connect(cx, client.clone(), &request.body)
        }
        let received =
            creole_php_http::receive(cx, creole_php_http::Request { variables: request.variables, body: request.body });
        let mut outcome = Ok(());
        if self.checked != request.settings {
            self.checked = request.settings.into();
            outcome = creole_php_support::ini::check_startup(cx);
        }
        outcome = outcome.and_then(|()| crate::python::read_path_files(cx));
        match (request.handler, received) {
            // An application has limits of its own on forms.
            (Handler::Application(name), _) => {
                folders::enter(cx, &self.root);
                let outcome = outcome.and_then(|()| wsgi::call(cx, name, request.variables));
                if let Some(exception) = outcome.err().and_then(|raised| cx.catch(raised).ok()) {
                    let text = creole_python_runtime::report::describe(cx, &exception);
                    let entry = errors::log_entry(cx, text.trim_end().as_bytes());
                    creole_python_runtime::report::complain(cx, &String::from_utf8_lossy(&entry));
                }
                cx.take_exit_status();
                php::wind_up(cx, None);
                drop(cx.output.finish());
                wsgi::finish(cx)
            }
            (_, Err(refusal)) => (refuse(&**client, refusal), Outcome::Answered).1,
            (Handler::Script { router, file }, Ok(())) => {
                let outcome = outcome.and_then(|()| Self::run_scripts(cx, &self.first_folder, router, file));
                let is_declined = matches!(outcome, Ok(false));
                let status = php::status_of(cx, outcome.map(drop));
                php::wind_up(cx, status);
                if is_declined && !creole_php_http::has_sent(cx) {
                    return Outcome::Declined;
                }
                creole_php_http::finish(cx, false);
                Outcome::Answered
            }
        }
    }

    /// Ends the last request's environment.
    pub fn tidy(&mut self) {
        if !std::mem::replace(&mut self.is_ended, true) {
            self.worker.cx.output = creole_vm::Output::new(Box::new(std::io::sink()));
            self.worker.cx.end_environment();
            rustix::process::umask(self.mask);
            // A worker may be killed at any time, and learns less and less.
            if self.worker.cx.environment_number().is_power_of_two() && self.worker.cx.environment_number() >= 64 {
                self.worker.save_profiles();
            }
        }
    }

    /// Whether an exit has left a Python module half way, so that the worker should answer no more.
    pub fn is_spoiled(&self) -> bool {
        self.worker.cx.has_cut_short()
    }

    /// About how many bytes belong to code that has been replaced. Only a new worker is rid of them.
    pub fn waste(&mut self) -> usize {
        self.worker.cx.state::<Sources>().waste.get()
    }

    /// Whether the file of an imported Python module has changed, which only a new worker will see.
    pub fn has_stale_modules(&mut self) -> bool {
        !self.worker.cx.state::<Sources>().skips_checks.get() && lifetime::has_changed_sources(&mut self.worker.cx)
    }

    /// Runs what Python's modules have left for the end.
    pub fn close(&mut self) {
        self.tidy();
        let cx = &mut *self.worker.cx;
        cx.begin_environment(&PHP);
        (cx.output, cx.is_reused) = (creole_vm::Output::new(Box::new(std::io::stdout())), false);
        drop(creole_python_runtime::lifecycle::shut_down(cx).and_then(|()| cx.finalize_survivors()));
        drop(cx.output.finish());
    }
}
