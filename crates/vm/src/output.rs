//! The one stream that every language prints to.

use std::io::Write;

const BUFFER: usize = 32 << 10;

type Drain = fn(&mut crate::Cx) -> crate::Result<()>;

pub struct Output {
    sink: Box<dyn Write>,
    pending: Vec<u8>,
    /// Whether each line is passed on at once, as a terminal wants.
    pub by_line: bool,
    /// Whether nothing is held back at all.
    pub at_once: bool,
    /// Whether [`Output::flush`] does nothing, since the sink shares no terminal and its first byte commits to something.
    pub is_held: bool,
    /// Open captures, innermost last. The innermost one takes all that is written.
    pub captures: Vec<Vec<u8>>,
    /// A size, and what to call when a print brings the innermost capture to it.
    pub when_full: Option<(usize, Drain)>,
    /// What to call, once, before the first print outside any capture.
    pub when_started: Option<Drain>,
}

/// The captures of a thread that is not running.
#[derive(Default)]
pub struct Captures(Vec<Vec<u8>>, Option<(usize, Drain)>);

impl Output {
    pub fn swap_captures(&mut self, other: &mut Captures) {
        std::mem::swap(&mut self.captures, &mut other.0);
        std::mem::swap(&mut self.when_full, &mut other.1);
    }

    pub fn new(sink: Box<dyn Write>) -> Self {
        Self {
            sink,
            pending: Vec::new(),
            by_line: false,
            at_once: false,
            is_held: false,
            captures: Vec::new(),
            when_full: None,
            when_started: None,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        self.captures.last_mut().unwrap_or(&mut self.pending).extend_from_slice(bytes);
        if self.at_once || self.pending.len() >= BUFFER || (self.by_line && bytes.contains(&b'\n')) {
            self.push()
        } else {
            Ok(())
        }
    }

    /// Writes, if that only fills room that there is, and calls for nothing else. Says whether it has.
    #[inline]
    pub fn write_quietly(&mut self, bytes: &[u8]) -> bool {
        let is_held = self.when_started.is_none() && !self.by_line && self.pending.len() + bytes.len() < BUFFER;
        let buffer = match self.captures.last_mut() {
            _ if self.at_once || self.when_full.is_some() => None,
            Some(capture) => Some(capture).filter(|it| it.len() + bytes.len() <= it.capacity().max(BUFFER)),
            None => is_held.then_some(&mut self.pending),
        };
        buffer.map(|buffer| buffer.extend_from_slice(bytes)).is_some()
    }

    /// Keeps what has been written in order with whatever else the process writes.
    pub fn flush(&mut self) -> std::io::Result<()> {
        if self.is_held { Ok(()) } else { self.push() }
    }

    /// Passes on what has been written outside any capture.
    pub fn push(&mut self) -> std::io::Result<()> {
        let written = self.sink.write_all(&self.pending);
        self.pending.clear();
        written.and_then(|()| self.sink.flush())
    }

    /// Ends every capture, and takes all that has not been passed on.
    pub fn take_rest(&mut self) -> Vec<u8> {
        (self.when_full, self.when_started) = (None, None);
        self.pending.extend(self.captures.drain(..).flatten());
        std::mem::take(&mut self.pending)
    }

    /// Ends every capture, keeping what it holds, and passes everything on.
    pub fn finish(&mut self) -> std::io::Result<()> {
        self.pending = self.take_rest();
        self.push()
    }
}

impl crate::Cx {
    /// Prints. If nobody reads the output any more, the program ends quietly.
    pub fn print(&mut self, bytes: impl AsRef<[u8]>) -> crate::Result<()> {
        self.print_or(bytes.as_ref(), |cx, _| cx.abort(BROKEN_PIPE))
    }

    /// Prints, and has a failure to do so raised in a language's own way.
    #[inline]
    pub fn print_or(
        &mut self,
        bytes: &[u8],
        fail: fn(&mut Self, std::io::Error) -> crate::Raised,
    ) -> crate::Result<()> {
        if let Some(captured) = self.output.captures.last().map(Vec::len) {
            self.reserve(captured + bytes.len(), 1)?;
        } else if let Some(start) = self.output.when_started.take_if(|_| !bytes.is_empty()) {
            start(self)?;
        }
        self.output.write(bytes).map_err(|error| fail(self, error))?;
        match self.output.when_full {
            Some((size, drain)) if self.output.captures.last().is_some_and(|text| text.len() >= size) => drain(self),
            _ => Ok(()),
        }
    }
}

/// What a shell reports for a process that SIGPIPE ended.
pub const BROKEN_PIPE: i32 = 141;
