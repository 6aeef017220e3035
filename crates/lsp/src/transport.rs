//! Messages on a stream of bytes. After a malformed one, reading goes on at the next header.

use lsp_server::{ErrorCode, RequestId};
use serde::Serialize;
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

const LENGTH_HEADER: &[u8] = b"content-length:";
const MAX_HEADERS: usize = 1024;
const MAX_BODY: usize = 64 << 20;

pub struct Reader<R> {
    input: R,
    buffer: Vec<u8>,
    start: usize,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), start: 0 }
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Reads more, unless the input has ended.
    fn fill(&mut self) -> Option<()> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let mut chunk = [0; 1 << 16];
        let length = loop {
            match self.input.read(&mut chunk) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                outcome => break outcome.ok().filter(|&length| length > 0)?,
            }
        };
        self.buffer.extend(&chunk[..length]);
        Some(())
    }

    fn skip_past_length_header(&mut self) -> Option<()> {
        loop {
            let found =
                self.unread().windows(LENGTH_HEADER.len()).position(|it| it.eq_ignore_ascii_case(LENGTH_HEADER));
            if let Some(at) = found {
                self.start += at + LENGTH_HEADER.len();
                return Some(());
            }
            self.start += self.unread().len().saturating_sub(LENGTH_HEADER.len());
            self.fill()?;
        }
    }

    /// Reads up to the body, and gives its length if that is well formed.
    fn body_length(&mut self) -> Option<Option<usize>> {
        self.skip_past_length_header()?;
        loop {
            let headers = &self.unread()[..self.unread().len().min(MAX_HEADERS)];
            let blank_lines = [&b"\n\r\n"[..], b"\n\n"].into_iter();
            let end = blank_lines.filter_map(|it| Some(memchr::memmem::find(headers, it)? + it.len())).min();
            if end.is_some() || headers.len() == MAX_HEADERS {
                let length = String::from_utf8_lossy(headers).lines().next().and_then(|it| it.trim().parse().ok());
                let length = length.filter(|&length| end.is_some() && length <= MAX_BODY);
                self.start += length.and(end).unwrap_or(0);
                return Some(length);
            }
            self.fill()?;
        }
    }
}

impl<R: Read> Iterator for Reader<R> {
    /// A message, or what is wrong with it.
    type Item = Result<Value, String>;

    fn next(&mut self) -> Option<Self::Item> {
        let Some(length) = self.body_length()? else {
            return Some(Err(format!("a message's headers must give a length of at most {MAX_BODY} bytes")));
        };
        loop {
            let body = &self.unread()[..self.unread().len().min(length)];
            // JSON never holds a header and its blank line, so a length that is too great need not be waited for.
            let has_run_over = body.ends_with(b"}") && memchr::memmem::find(body, b"\r\n\r\n{").is_some();
            if body.len() == length || has_run_over {
                match serde_json::from_slice(body) {
                    Ok(message) => {
                        self.start += body.len();
                        return Some(Ok(message));
                    }
                    // The body is left unread, since the next message may start in it.
                    Err(error) if body.len() == length || !error.is_eof() => return Some(Err(error.to_string())),
                    Err(_) => {}
                }
            }
            self.fill()?;
        }
    }
}

/// The editor's end of the connection, which any thread may write to.
#[derive(Clone)]
pub struct Client(Arc<Mutex<dyn Write + Send>>);

impl Client {
    pub fn new(output: impl Write + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(output)))
    }

    fn send(&self, message: &impl Serialize) {
        if let (Ok(body), Ok(mut output)) = (serde_json::to_vec(message), self.0.lock()) {
            // An editor that has gone away also closes the input, which ends the server.
            _ = write!(output, "Content-Length: {}\r\n\r\n", body.len())
                .and_then(|()| output.write_all(&body))
                .and_then(|()| output.flush());
        }
    }

    pub fn answer(&self, id: &Value, result: impl Serialize) {
        #[derive(Serialize)]
        struct Answer<'a, T> {
            jsonrpc: &'a str,
            id: &'a Value,
            result: T,
        }
        self.send(&Answer { jsonrpc: "2.0", id, result });
    }

    pub fn refuse(&self, id: &Value, code: ErrorCode, message: &str) {
        self.send(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": message}}));
    }

    pub fn notify<N: lsp_types::notification::Notification>(&self, parameters: N::Params) {
        self.send(&json!({"jsonrpc": "2.0", "method": N::METHOD, "params": parameters}));
    }

    /// The server asks each thing at most once, so the method is the request's id.
    pub fn ask<R: lsp_types::request::Request>(&self, parameters: R::Params) {
        let id = RequestId::from(R::METHOD.to_owned());
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": R::METHOD, "params": parameters}));
    }
}
