//! Passing a response to its client. The head goes with the first bytes, so a failure until then can still change it.

use creole_heap::Interrupter;
use creole_php_runtime::{local, session};
use creole_php_support::ini;
use creole_vm::{Cx, Output, Result, builtins};
use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::rc::Rc;

#[derive(Default)]
pub struct Head {
    pub status: u16,
    /// Empty for the usual words.
    pub reason: Vec<u8>,
    /// Each is `Name: value`.
    pub lines: Vec<Vec<u8>>,
}

pub trait Client {
    /// Passes on a piece, the first one with the head. Says whether the client is still there.
    fn send(&self, head: Option<Head>, bytes: &[u8]) -> bool;

    /// Passes on the last piece. With `goes_on`, the program has more work to do.
    fn finish(&self, head: Option<Head>, bytes: &[u8], goes_on: bool);
}

#[derive(Default)]
struct Line {
    /// None once the response has ended.
    client: RefCell<Option<Rc<dyn Client>>>,
    head: Cell<Option<Head>>,
    has_sent: Cell<bool>,
    is_gone: Cell<bool>,
    has_noticed: Cell<bool>,
}

#[derive(Clone, Default)]
struct Connection(Rc<Line>);

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = &self.0;
        line.has_sent.set(true);
        if !line.is_gone.get() && line.client.borrow().as_ref().is_some_and(|it| !it.send(line.head.take(), bytes)) {
            line.is_gone.set(true);
            Interrupter::interrupt_self();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(head) = self.0.head.take() {
            self.0.head.set(Some(head));
            self.write(&[])?;
        }
        Ok(())
    }
}

/// Ends a program whose client has left, once, unless it wants to go on.
fn notice_departure(cx: &mut Cx) -> Result<()> {
    let had_touched = cx.has_touched_environment;
    let Connection(line) = local::<Connection>(cx).clone();
    cx.has_touched_environment = had_touched;
    let ends = line.is_gone.get() && !line.has_noticed.replace(true) && !ini::is_on(cx, "ignore_user_abort");
    if ends { Err(cx.exit(0)) } else { Ok(()) }
}

/// Makes what the environment prints the body of a response.
pub fn connect(cx: &mut Cx, client: Rc<dyn Client>) {
    let connection = Connection(Rc::new(Line { client: RefCell::new(Some(client)), ..Line::default() }));
    cx.output = Output::new(Box::new(connection.clone()));
    cx.output.is_held = true;
    cx.on_interrupt.insert("client", notice_departure);
    *local(cx) = connection;
    crate::headers::start(cx);
    crate::watch_output(cx);
}

pub(crate) fn set_head(cx: &mut Cx, head: Head) {
    local::<Connection>(cx).0.head.set(Some(head));
}

/// Whether the client has been sent anything.
pub fn has_sent(cx: &mut Cx) -> bool {
    let Connection(line) = local(cx);
    line.has_sent.get() || line.client.borrow().is_none()
}

/// Ends the response, and says whether it was still open.
pub fn finish(cx: &mut Cx, goes_on: bool) -> bool {
    let (rest, Connection(line)) = (cx.output.take_rest(), local::<Connection>(cx).clone());
    let mut head = line.head.take();
    if let Some(head) = head.as_mut().filter(|head| head.status < 400 && session(cx).has_failed) {
        (head.status, head.reason) = (500, Vec::new());
    }
    line.client.take().map(|client| client.finish(head, &rest, goes_on)).is_some()
}

#[builtins]
impl Functions {
    #[name("connection_status")]
    #[name("connection_aborted")]
    fn connection_status(cx: &mut Cx) -> i64 {
        local::<Connection>(cx).0.is_gone.get().into()
    }
}
