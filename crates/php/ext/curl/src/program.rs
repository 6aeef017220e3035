//! The program's side of a transfer: its callbacks and its streams.

use crate::constants::*;
use crate::easy::Easy;
use crate::errors::{Outcome, failure};
use crate::options::{BODY_TARGET, HEADER_TARGET, Options};
use creole_heap::{Str, Value};
use creole_php_runtime::{callable, convert, resource};
use creole_php_streams::handle::Open;
use creole_php_support::opaque::Handle;
use creole_php_support::{text, warning};
use creole_vm::{Cx, Result};
use std::io::Write;
use std::rc::Rc;

/// The most that a callback gets at once.
pub const LARGEST_WRITE: usize = 16 << 10;

pub struct Program<'a> {
    pub easy: &'a Handle<Easy>,
    pub options: Options,
}

impl Program<'_> {
    fn call(&self, cx: &mut Cx, option: i64, arguments: &[Value]) -> Result<Option<Value>> {
        let all = [&[self.easy.value()], arguments].concat();
        self.easy.options(cx).get(option).map(|callback| callable::call(cx, callback, &all)).transpose()
    }

    fn call_for_number(&self, cx: &mut Cx, option: i64, arguments: &[Value]) -> Result<Option<i64>> {
        self.call(cx, option, arguments)?.map(|answer| convert::to_int(cx, &answer)).transpose()
    }

    fn stream(&self, cx: &mut Cx, option: i64) -> Result<Option<Rc<Open>>> {
        let open = self.easy.options(cx).get(option).and_then(resource::of).map(|it| it.handle());
        if let Some(None) = open {
            self.easy.options.get_mut(cx).remove(option);
            let name = name_of("CURLOPT_", option).unwrap_or_default();
            let other = if option == CURLOPT_STDERR { "stderr" } else { "default" };
            warning(cx, format!("{name} resource has gone away, resetting to {other}"))?;
        }
        Ok(open.flatten())
    }

    /// Says whether the bytes were taken. They are not if the program pauses.
    fn deliver(&self, cx: &mut Cx, kind: i64, bytes: &[u8]) -> Outcome<bool> {
        let all = bytes.len() as i64;
        let count = match self.easy.options(cx).number(kind) {
            Some(CURLOPT_RETURNTRANSFER) => {
                let mut content = self.easy.content.replace(cx, Str::empty());
                text::append(cx, &mut content, bytes)?;
                (self.easy.content.set(cx, content), all).1
            }
            Some(option @ (CURLOPT_WRITEFUNCTION | CURLOPT_HEADERFUNCTION)) => {
                self.call_for_number(cx, option, &[Str::new(bytes).into()])?.unwrap_or(all)
            }
            Some(option) if let Some(open) = self.stream(cx, option)? => open.write(cx, bytes)?.unwrap_or(0) as i64,
            _ if kind == BODY_TARGET => cx.print(bytes).map(|()| all)?,
            _ => all,
        };
        match count {
            CURL_WRITEFUNC_PAUSE => self.easy.paused.update(|bits| bits | CURLPAUSE_RECV),
            _ if count == all => {}
            _ if kind == BODY_TARGET => {
                return Err(failure(CURLE_WRITE_ERROR, "Failure writing output to destination"));
            }
            _ => return Err(failure(CURLE_WRITE_ERROR, "Failed writing header")),
        }
        Ok(count == all)
    }

    pub fn write_body(&self, cx: &mut Cx, bytes: &[u8]) -> Outcome<bool> {
        self.deliver(cx, BODY_TARGET, bytes)
    }

    pub fn write_header(&self, cx: &mut Cx, line: &[u8]) -> Outcome<()> {
        self.trace(cx, CURLINFO_HEADER_IN, line)?;
        if self.options.is_on(CURLOPT_HEADER) {
            self.write_body(cx, line)?;
        }
        self.deliver(cx, HEADER_TARGET, line).map(drop)
    }

    /// Gives nothing if the program pauses.
    pub fn read(&self, cx: &mut Cx, most: usize) -> Outcome<Option<Vec<u8>>> {
        const ABORT: i64 = CURL_READFUNC_PAUSE - 1;
        let arguments = [self.options.get(CURLOPT_INFILE).into(), most.into()];
        let bytes = match self.call(cx, CURLOPT_READFUNCTION, &arguments)? {
            Some(answer) if answer.as_int() == Some(CURL_READFUNC_PAUSE) => {
                return Ok((self.easy.paused.update(|bits| bits | CURLPAUSE_SEND), None).1);
            }
            Some(answer) if answer.as_int() == Some(ABORT) => {
                return Err(failure(CURLE_ABORTED_BY_CALLBACK, "operation aborted by callback"));
            }
            Some(answer) => answer.as_str().cloned(),
            None => self.stream(cx, CURLOPT_INFILE)?.map(|open| open.read(cx, most)).transpose()?.flatten(),
        };
        Ok(Some(bytes.map(|bytes| bytes[..most.min(bytes.len())].into()).unwrap_or_default()))
    }

    pub fn report_progress(&self, cx: &mut Cx) -> Outcome<()> {
        if !self.options.is_off(CURLOPT_NOPROGRESS) {
            return Ok(());
        }
        let amounts = self.easy.record(|it| [it.download_size, Some(it.downloaded), it.upload_size, Some(it.uploaded)]);
        let has_newer = self.options.get(CURLOPT_XFERINFOFUNCTION).is_some();
        let option = if has_newer { CURLOPT_XFERINFOFUNCTION } else { CURLOPT_PROGRESSFUNCTION };
        match self.call_for_number(cx, option, &amounts.map(|it| Value::int(it.unwrap_or(0) as i64)))? {
            None | Some(0) => Ok(()),
            Some(_) => Err(failure(CURLE_ABORTED_BY_CALLBACK, "Callback aborted")),
        }
    }

    /// Lets the program see where a request is about to go, and stop it.
    pub fn approve(&self, cx: &mut Cx) -> Outcome<()> {
        let ends = self.easy.record(|info| [info.peer, info.own]);
        let addresses = ends.map(|end| Value::from(end.map(|it| it.ip().to_string()).unwrap_or_default()));
        let ports = ends.map(|end| Value::int(end.map_or(0, |it| it.port().into())));
        match self.call(cx, CURLOPT_PREREQFUNCTION, &[addresses, ports].concat())?.map(|answer| answer.as_int()) {
            None | Some(Some(CURL_PREREQFUNC_OK)) => Ok(()),
            Some(_) => Err(failure(CURLE_ABORTED_BY_CALLBACK, "operation aborted by pre-request callback")),
        }
    }

    /// Shows a head or a line of one, for `CURLOPT_VERBOSE`.
    pub fn trace(&self, cx: &mut Cx, kind: i64, bytes: &[u8]) -> Result<()> {
        if !self.options.is_on(CURLOPT_VERBOSE)
            || self.call(cx, CURLOPT_DEBUGFUNCTION, &[kind.into(), Str::new(bytes).into()])?.is_some()
        {
            return Ok(());
        }
        let text = [if kind == CURLINFO_HEADER_IN { b"< " } else { b"> " }, bytes].concat();
        match self.stream(cx, CURLOPT_STDERR)? {
            Some(open) => open.write(cx, &text).map(drop),
            None => Ok(_ = std::io::stderr().write_all(&text)),
        }
    }
}
