//! The life of a session, and the loop that takes in messages and the results of indexing.

use crate::capabilities::{self, Editor};
use crate::documents::Documents;
use crate::requests::needs_index;
use crate::transport::Client;
use crate::workspace::File;
use lsp_server::ErrorCode;
use lsp_types::notification::{LogMessage, Progress};
use lsp_types::request::{RegisterCapability, Request, WorkDoneProgressCreate};
use lsp_types::{
    LogMessageParams, MessageType, ProgressParams, ProgressParamsValue, ProgressToken, Registration,
    RegistrationParams, WorkDoneProgress, WorkDoneProgressBegin, WorkDoneProgressCreateParams,
};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

/// How long after its arrival a request waits for indexing, before it is answered from what is known.
const PATIENCE: Duration = Duration::from_millis(40);

pub enum Event {
    /// A message, or what is wrong with it, and when it came.
    Message(Result<Value, String>, Instant),
    InputEnded,
    Read(Box<File>),
    Gone(PathBuf),
    /// One piece of indexing is done.
    Finished,
}

pub struct Server {
    client: Client,
    documents: Documents,
    events: Receiver<Event>,
    /// What came from the editor while a request was waiting.
    postponed: VecDeque<Event>,
    editor: Option<Editor>,
    is_showing_progress: bool,
    is_shut_down: bool,
}

fn progress_token() -> ProgressToken {
    ProgressToken::String("indexing".into())
}

impl Server {
    pub fn new(client: Client, documents: Documents, events: Receiver<Event>) -> Self {
        let (postponed, editor, is_showing_progress, is_shut_down) = Default::default();
        Self { client, documents, events, postponed, editor, is_showing_progress, is_shut_down }
    }

    fn report(&self, progress: WorkDoneProgress) {
        let value = ProgressParamsValue::WorkDone(progress);
        self.client.notify::<Progress>(ProgressParams { token: progress_token(), value });
    }

    fn end_progress_if_done(&mut self) {
        if self.documents.unfinished == 0 && std::mem::take(&mut self.is_showing_progress) {
            self.report(WorkDoneProgress::End(Default::default()));
        }
    }

    /// Takes in a result of indexing, or gives the event back.
    fn absorb(&mut self, event: Event) -> Option<Event> {
        match event {
            Event::Read(file) => self.documents.read(*file),
            Event::Gone(path) => self.documents.gone(&path),
            Event::Finished => {
                self.documents.unfinished -= 1;
                self.end_progress_if_done();
            }
            other => return Some(other),
        }
        None
    }

    fn wait_for_index(&mut self, deadline: Instant) {
        while self.documents.unfinished > 0
            && let Some(left) = deadline.checked_duration_since(Instant::now())
            && let Ok(event) = self.events.recv_timeout(left)
        {
            let other = self.absorb(event);
            self.postponed.extend(other);
        }
    }

    fn initialize(&mut self, id: &Value, parameters: &Value) {
        let editor = Editor::new(parameters);
        editor.roots.iter().for_each(|root| self.documents.add_root(root.clone()));
        self.editor = Some(editor);
        self.client.answer(id, capabilities::of_server());
    }

    fn ask_for_services(&self, editor: &Editor) {
        if editor.shows_progress {
            self.client.ask::<WorkDoneProgressCreate>(WorkDoneProgressCreateParams { token: progress_token() });
        }
        if editor.watches_files {
            // A folder that is made or deleted is one event, under its own name.
            let watchers = json!([{"globPattern": "**/*.{php,phtml,inc,py}"}, {"globPattern": "**/*", "kind": 5}]);
            let (method, register_options) = ("workspace/didChangeWatchedFiles", Some(json!({"watchers": watchers})));
            let registrations = vec![Registration { id: method.into(), method: method.into(), register_options }];
            self.client.ask::<RegisterCapability>(RegistrationParams { registrations });
        }
    }

    fn request(&mut self, id: &Value, method: &str, parameters: Value, arrival: Instant) {
        if needs_index(method) {
            self.wait_for_index(arrival + PATIENCE);
        }
        match (&self.editor, method) {
            _ if self.is_shut_down => self.client.refuse(id, ErrorCode::InvalidRequest, "the server has shut down"),
            (None, "initialize") => self.initialize(id, &parameters),
            (None, _) => self.client.refuse(id, ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Some(_), "initialize") => self.client.refuse(id, ErrorCode::InvalidRequest, "`initialize` came twice"),
            (Some(_), "shutdown") => {
                self.is_shut_down = true;
                self.client.answer(id, ());
            }
            (Some(editor), _) => {
                if let Err(error) = self.documents.answer(&self.client, editor, id, method, parameters) {
                    self.client.refuse(id, ErrorCode::InvalidParams, &error.to_string());
                }
            }
        }
    }

    fn notification(&mut self, method: &str, parameters: Value) {
        match &self.editor {
            Some(editor) if method == "initialized" => self.ask_for_services(editor),
            Some(_) if let Err(error) = self.documents.take_note(method, parameters) => {
                let message = format!("{method} was ignored: {error}");
                self.client.notify::<LogMessage>(LogMessageParams { typ: MessageType::WARNING, message });
            }
            _ => {}
        }
    }

    fn message(&mut self, mut message: Value, arrival: Instant) -> ControlFlow<()> {
        let parameters = message.get_mut("params").map(Value::take).unwrap_or_default();
        let (id, is_result) = (message.get("id"), message.get("result").is_some());
        match (id.filter(|id| id.is_number() || id.is_string()), message["method"].as_str()) {
            (None, Some("exit")) => return ControlFlow::Break(()),
            (Some(id), Some(method)) => self.request(id, method, parameters, arrival),
            (None, Some(method)) if id.is_none() => self.notification(method, parameters),
            (Some(id), None) if is_result && id == WorkDoneProgressCreate::METHOD => {
                self.report(WorkDoneProgress::Begin(WorkDoneProgressBegin {
                    title: "Indexing".into(),
                    ..Default::default()
                }));
                self.is_showing_progress = true;
                self.end_progress_if_done();
            }
            (_, None) if is_result || message.get("error").is_some() => {}
            (id, _) => self.client.refuse(id.unwrap_or(&Value::Null), ErrorCode::InvalidRequest, "this is no request"),
        }
        ControlFlow::Continue(())
    }

    /// Serves until the editor leaves, and says whether it shut the server down first.
    pub fn run(&mut self) -> bool {
        while let Some(event) = self.postponed.pop_front().or_else(|| self.events.recv().ok()) {
            match self.absorb(event) {
                Some(Event::Message(Ok(message), arrival)) => {
                    let ControlFlow::Continue(()) = self.message(message, arrival) else { break };
                }
                Some(Event::Message(Err(problem), _)) => {
                    self.client.refuse(&Value::Null, ErrorCode::ParseError, &problem)
                }
                Some(_) => break,
                None => {}
            }
        }
        self.is_shut_down
    }
}
