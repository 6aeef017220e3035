//! `_gateway`, through which `_wsgi` reads a request and answers it.

use super::{Body, Client, Head, Outcome};
use creole_heap::{Str, Tuple, Value};
use creole_io::BodyReader;
use creole_php_http::Refusal;
use creole_php_runtime::local;
use creole_python_runtime::types::os_error;
use creole_python_runtime::{ModuleDef, buffer, import};
use creole_vm::{Cx, Output, Result, builtins};
use std::io::Read;
use std::rc::Rc;

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("_gateway") };

#[derive(Default)]
struct Exchange {
    /// None once the response is complete, or the client has left.
    client: Option<Rc<dyn Client>>,
    body: Option<BodyReader>,
    head: Option<Head>,
    has_sent: bool,
    is_complete: bool,
    /// The last piece, which waits until the session has been written.
    rest: Vec<u8>,
}

/// What an application prints is the server's output, and not the client's.
pub fn connect(cx: &mut Cx, client: Rc<dyn Client>, body: &Body) {
    cx.output = Output::new(Box::new(std::io::stdout()));
    cx.output.by_line = true;
    *local(cx) = Exchange { client: Some(client), body: Some(body.reader()), ..Exchange::default() };
}

pub fn call(cx: &mut Cx, name: &str, variables: &[(&[u8], &[u8])]) -> Result<()> {
    let pairs = variables.iter().map(|&(name, value)| Tuple::new([Value::bytes(name), Value::bytes(value)]));
    import::call(cx, "_wsgi", "respond", &[name.into(), Tuple::new(pairs).into()]).map(drop)
}

pub fn finish(cx: &mut Cx) -> Outcome {
    match std::mem::take(local(cx)) {
        Exchange { client: Some(client), is_complete: true, head, rest, .. } => client.finish(head, &rest, false),
        Exchange { client: Some(client), has_sent: false, .. } => {
            super::refuse(&*client, Refusal(500, "Internal Server Error".into()))
        }
        _ => return Outcome::Broken,
    }
    Outcome::Answered
}

/// Adds the headers that PHP code has set, such as a session's cookie, where the application has set none.
fn add_php_headers(cx: &mut Cx, head: &mut Head) {
    let name = |line: &[u8]| line.split(|&byte| byte == b':').next().unwrap_or_default().to_ascii_lowercase();
    let own: Vec<_> = head.lines.iter().map(|line| name(line)).filter(|name| name != b"set-cookie").collect();
    let lines = creole_php_http::header_lines(cx);
    head.lines.extend(lines.iter().filter(|line| !own.contains(&name(line))).map(|line| line.to_vec()));
}

#[builtins]
impl Functions {
    fn read(cx: &mut Cx, most: i64) -> Result<Value> {
        let mut piece = Vec::new();
        let outcome = local::<Exchange>(cx).body.as_mut().map(|body| body.take(most as u64).read_to_end(&mut piece));
        outcome.transpose().map_err(|error| os_error::raise(cx, &error, None))?;
        Ok(Value::bytes(Str::from(piece)))
    }

    fn start(cx: &mut Cx, status: i64, reason: buffer::Readable, lines: Tuple) -> Result<()> {
        let lines = lines.iter().map(|line| Ok(buffer::read(cx, line)?.to_vec())).collect::<Result<_>>()?;
        local::<Exchange>(cx).head =
            Some(Head { status: status.try_into().unwrap_or(500), reason: reason.to_vec(), lines });
        Ok(())
    }

    fn send(cx: &mut Cx, piece: buffer::Readable, is_last: bool) -> bool {
        let mut head = local::<Exchange>(cx).head.take();
        head.iter_mut().for_each(|head| add_php_headers(cx, head));
        let exchange = local::<Exchange>(cx);
        if is_last {
            (exchange.head, exchange.rest, exchange.is_complete) = (head, piece.to_vec(), true);
        } else {
            exchange.has_sent = true;
            exchange.client.take_if(|client| !client.send(head, &piece));
        }
        exchange.client.is_some()
    }
}
