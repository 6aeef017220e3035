//! The language server.
//!
//! Each file has an [`outline`], which is made from its text alone. [`resolve`] follows a mention through the outlines
//! when a request asks, so an edit costs one parse. Reading files, describing builtins and checking have threads of
//! their own.

mod answers;
mod builtins;
mod capabilities;
mod checking;
mod documents;
mod indexing;
mod outline;
mod requests;
mod resolve;
mod server;
mod text;
mod transport;
mod workspace;

use server::{Event, Server};
use std::io::{Read, Result, Write};
use std::path::PathBuf;
use std::sync::mpsc::channel;

fn spawn<T>(work: impl FnOnce() -> T + Send + 'static) -> Result<()> {
    std::thread::Builder::new().stack_size(creole_check::STACK_SIZE).spawn(|| drop(work())).map(drop)
}

/// Serves one editor, and says whether it shut the server down before it left. The calling thread needs a stack of
/// [`creole_check::STACK_SIZE`], and the process should then end.
///
/// The files of Python's library are written under `library` as the editor is sent to them.
pub fn serve(input: impl Read + Send + 'static, output: impl Write + Send + 'static, library: PathBuf) -> Result<bool> {
    let client = transport::Client::new(output);
    let ((events, received), (indexer, paths), (checker, changes)) = (channel(), channel(), channel());
    let (messages, builtins, publisher) = (events.clone(), events.clone(), client.clone());
    let mut documents = documents::Documents::new(workspace::Workspace::new(library.clone()), indexer, checker);

    spawn(move || {
        let arrived = |message| Event::Message(message, std::time::Instant::now());
        transport::Reader::new(input).map(arrived).chain([Event::InputEnded]).try_for_each(|event| messages.send(event))
    })?;
    spawn(move || indexing::index(&paths, &events))?;
    spawn(move || checking::check(&changes, publisher))?;
    documents.unfinished += 1;
    spawn(move || {
        builtins::describe(&library, |file| drop(builtins.send(Event::Read(file.into()))));
        builtins.send(Event::Finished)
    })?;
    // Freeing a large index would only delay the end.
    Ok(std::mem::ManuallyDrop::new(Server::new(client, documents, received)).run())
}
