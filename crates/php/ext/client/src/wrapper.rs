//! Opening a URL as a stream, which is the socket itself once the head of the response has been read.

use crate::body::{Chunks, Framing};
use crate::head::{self, Head, value_of};
use crate::request::{Options, Request};
use crate::target::Target;
use creole_heap::{Array, Str, Value};
use creole_io::{Filter, Socket, describe};
use creole_php_network::crypto;
use creole_php_runtime::resource::Handle;
use creole_php_runtime::{callable, convert, local, names, scope};
use creole_php_streams::context;
use creole_php_streams::handle::{Open, silent, through};
use creole_php_streams::open::{self, Opened};
use creole_php_support::{FALSE, Path, fail, list, warning};
use creole_vm::{Cx, Result, builtins};
use std::io;

const CONNECT: i64 = 2;
const MIME_TYPE_IS: i64 = 4;
const FILE_SIZE_IS: i64 = 5;
const REDIRECTED: i64 = 6;
const PROGRESS: i64 = 7;
const COMPLETED: i64 = 8;
const FAILURE: i64 = 9;
const AUTH_RESULT: i64 = 10;

const LONGEST_LOCATION: usize = 8182;

/// The lines of every response on the way to the last stream.
#[derive(Default)]
struct LastHeaders(Option<Array>);

/// A context's callback for notifications.
struct Listener(Option<Value>);

impl Listener {
    fn tell(&self, cx: &mut Cx, event: i64, message: Option<&[u8]>, [code, done, size]: [i64; 3]) -> Result<()> {
        let severity = if matches!(event, FAILURE | AUTH_RESULT) { 2 } else { 0 };
        let arguments =
            [event.into(), severity.into(), message.map(Str::new).into(), code.into(), done.into(), size.into()];
        self.0.iter().try_for_each(|callback| callable::call(cx, callback, &arguments).map(drop))
    }
}

struct Download {
    framing: Framing,
    listener: Listener,
    done: i64,
    size: i64,
}

impl Filter<Cx> for Download {
    fn pass(&mut self, cx: &mut Cx, piece: Vec<u8>, is_last: bool) -> io::Result<Vec<u8>> {
        let mut output = Vec::new();
        self.framing.decode(&mut &piece[..], &mut output).map_err(|_| silent())?;
        self.done += piece.len() as i64;
        for (event, _) in [(PROGRESS, !piece.is_empty()), (COMPLETED, is_last)].into_iter().filter(|it| it.1) {
            self.listener.tell(cx, event, None, [0, self.done, self.size]).map_err(through)?;
        }
        Ok(output)
    }
}

fn flaw(head: &Head) -> Option<String> {
    head.lines.iter().skip(1).find_map(|line| {
        Some(match (line.first()?, memchr::memchr(b':', line)) {
            (b' ' | b'\t', _) => "HTTP invalid response format (folding header at the start)!".into(),
            (b'\r', _) => "HTTP invalid header name (cannot start with CR character)!".into(),
            (_, None) => "HTTP invalid response format (no colon in header line)!".into(),
            (_, Some(at)) if line[..at].iter().any(|byte| b" \t".contains(byte)) => {
                "HTTP invalid response format (space in header name)!".into()
            }
            _ if value_of(line, "location")?.len() > LONGEST_LOCATION => {
                format!("HTTP Location header size is over the limit of {LONGEST_LOCATION} bytes")
            }
            _ => return None,
        })
    })
}

/// Sends a request, and reads the head of its final response. That is empty if none comes, or it is too long.
fn ask(cx: &mut Cx, open: &Open, request: &[u8]) -> Result<Head> {
    open.attempt(cx, |stream, cx| stream.write(cx, request))?;
    let (mut head, mut room) = (Head::default(), head::LONGEST);
    let next_line = |cx: &mut Cx, room| open.attempt(cx, |it, cx| Ok(it.read_until(cx, b"\n", room)?.0.to_vec()));
    while let Some(line) = next_line(cx, room)?.filter(|line| !line.is_empty()) {
        room -= line.len();
        match head.add(&line) {
            _ if room == 0 => return Ok(Head::default()),
            true if head.is_interim() => head = Head::default(),
            true => break,
            false => {}
        }
    }
    Ok(head)
}

fn connect(cx: &mut Cx, request: &Request, options: &Options<'_>, proxy: Option<&Str>) -> Result<Opened> {
    let timeout = options.get("timeout").map(|it| convert::to_float(cx, &it)).transpose()?;
    let address = proxy.cloned().unwrap_or_else(|| format!("tcp://{}", request.target.address()).into());
    let open = match creole_php_network::connect(cx, &address, timeout, 0, options.0)? {
        Ok(open) => open,
        Err(error) if describe(&error).starts_with("php_network") => {
            return warning(cx, describe(&error)).map(|()| Err(describe(&error)));
        }
        Err(error) => return Ok(Err(describe(&error))),
    };
    let patience = creole_php_network::patience(cx, timeout);
    open.stream(cx)?.device_as().into_iter().for_each(|socket: &mut Socket| socket.patience = patience);
    if !request.target.is_secure() {
        return Ok(Ok(open));
    }
    // Whatever follows the proxy's answer in the clear would pass for the server's.
    if proxy.is_some()
        && (ask(cx, &open, &request.tunnel())?.status() / 100 != 2 || !open.stream(cx)?.unread().is_empty())
    {
        return Ok(Err("Cannot connect to HTTPS server through proxy".into()));
    }
    let is_secure = crypto::secure(cx, &open, &request.target.host, crypto::ANY_TLS | crypto::CLIENT, patience)?;
    Ok(if is_secure { Ok(open) } else { Err("operation failed".into()) })
}

/// Tells the listener what a head says, and keeps its lines.
fn report(cx: &mut Cx, head: &Head, listener: &Listener, dechunks: bool, lines: &mut Array) -> Result<()> {
    if let (status @ (..101 | 400..), Some(first)) = (head.status(), head.lines.first()) {
        let event = if status == 403 { AUTH_RESULT } else { FAILURE };
        listener.tell(cx, event, Some(&[first, &b"\r\n"[..]].concat()), [status, 0, 0])?;
    }
    for line in &head.lines {
        if let Some(kind) = value_of(line, "content-type") {
            listener.tell(cx, MIME_TYPE_IS, Some(kind), [0; 3])?;
        } else if let Some(size) = value_of(line, "content-length").and(head.content_length()) {
            listener.tell(cx, FILE_SIZE_IS, Some(line), [0, 0, size as i64])?;
        }
        if !(dechunks && value_of(line, "transfer-encoding").is_some()) {
            lines.push(Str::new(line));
        }
    }
    Ok(())
}

fn start_body(cx: &mut Cx, open: &Open, head: &Head, listener: Listener, dechunks: bool) -> Result<()> {
    let size = head.content_length().unwrap_or(0) as i64;
    open.stream(cx)?.position = 0;
    if dechunks || listener.0.is_some() {
        listener.tell(cx, PROGRESS, None, [0, 0, size])?;
        let framing = if dechunks { Framing::Chunked(Chunks::default()) } else { Framing::UntilClose };
        let filter = Box::new(Download { framing, listener, done: 0, size });
        if open.attempt(cx, |stream, cx| stream.append_read_filter(cx, 0, filter))?.is_none() {
            // The chunks are malformed, and must not pass for the body.
            let mut stream = open.stream(cx)?;
            stream.take(usize::MAX);
            stream.end();
        }
    }
    Ok(())
}

/// Follows redirects to a stream. With `is_for_head`, neither its status nor its body matters.
fn follow(cx: &mut Cx, url: &Str, context: &Value, is_for_head: bool, lines: &mut Option<Array>) -> Result<Opened> {
    let Some(target) = Target::parse(url) else { return Ok(Err("operation failed".into())) };
    let (options, listener) = (Options(context), Listener(context::notification(context)));
    let (mut request, proxy) = (Request::new(cx, target, &options)?, options.text("proxy").filter(|it| !it.is_empty()));
    let most = options.get("max_redirects").map_or(Ok(20), |it| convert::to_int(cx, &it))?;
    let (follows, decodes) = (options.is_on(cx, "follow_location")?, options.is_on(cx, "auto_decode")? != Some(false));
    let takes_any = is_for_head || options.is_on(cx, "ignore_errors")? == Some(true);
    for left in (0..most.max(1)).rev() {
        let open = match connect(cx, &request, &options, proxy.as_ref())? {
            Ok(open) => open,
            failure => return Ok(failure),
        };
        listener.tell(cx, CONNECT, None, [0; 3])?;
        let bytes = request.bytes(cx, &options, proxy.is_some() && request.target.is_secure())?;
        let (head, lines) = (ask(cx, &open, &bytes)?, lines.get_or_insert_default());
        let (status, dechunks) =
            (head.status(), decodes && !is_for_head && head.has_word("transfer-encoding", "chunked"));
        let Some(first) = head.lines.first() else { return Ok(Err("HTTP request failed!".into())) };
        if let Some(flaw) = flaw(&head) {
            return Ok(Err(flaw));
        }
        report(cx, &head, &listener, dechunks, lines)?;
        let redirects = follows.unwrap_or(matches!(status, 300..=303 | 307 | 308)) && !(takes_any && left == 0);
        match head.get("location").filter(|location| redirects && !location.is_empty()) {
            Some(location) => {
                listener.tell(cx, REDIRECTED, Some(location), [0; 3])?;
                let target = request.target.join(location).filter(Target::is_http);
                let Some(target) = target.filter(|_| !location.iter().any(u8::is_ascii_control)) else {
                    return Ok(Err(format!("Invalid redirect URL! {}", String::from_utf8_lossy(location))));
                };
                request.redirect(target, status);
                open.close(cx)?;
            }
            None if takes_any || matches!(status, 101 | 200..400) => {
                return start_body(cx, &open, &head, listener, dechunks).map(|()| Ok(open));
            }
            None => return Ok(Err(format!("HTTP request failed! {}\r\n", String::from_utf8_lossy(first)))),
        }
    }
    Ok(Err("Redirection limit reached, aborting".into()))
}

fn open_url(cx: &mut Cx, url: &Str, context: &Value, is_for_head: bool) -> Result<(Opened, Array)> {
    let mut lines = None;
    local::<LastHeaders>(cx).0 = None;
    let context = context::chosen(cx, Some(context), 0)?;
    let opened = follow(cx, url, &context, is_for_head, &mut lines)?;
    if let Some(lines) = &lines {
        local::<LastHeaders>(cx).0 = Some(lines.clone());
        if let Some(variables) = scope::variables(cx) {
            let cell = names::variable(cx, &variables, &"http_response_header".into());
            cell.set(cx, lines.clone().into());
        }
    }
    Ok((opened, lines.unwrap_or_default()))
}

pub fn fetch(cx: &mut Cx, url: &Str, mode: &[u8], context: &Value) -> Result<Opened> {
    if mode.iter().any(|letter| b"awx+".contains(letter)) {
        return Ok(Err("HTTP wrapper does not support writeable connections".into()));
    }
    let (mut opened, lines) = open_url(cx, url, context, false)?;
    if let Ok(open) = &mut opened {
        (open.mode, open.wrapper_data) = (mode.into(), Some(lines.into()));
    }
    Ok(opened)
}

/// A header that comes more than once has a list.
fn by_name(lines: &Array) -> Array {
    let mut all = Array::new();
    for line in lines.values().filter_map(Value::as_str) {
        let Some(at) = memchr::memchr(b':', line) else {
            all.push(line);
            continue;
        };
        let (entry, value) = (all.entry(&line.slice(0..at)), Str::new(line[at + 1..].trim_ascii_start()));
        match entry.as_array_mut() {
            Some(several) => _ = several.push(value),
            None => *entry = entry.as_str().map_or(Value::from(&value), |first| list![first, &value].into()),
        }
    }
    all
}

#[builtins]
impl Functions {
    fn http_get_last_response_headers(cx: &mut Cx) -> Option<Array> {
        local::<LastHeaders>(cx).0.clone()
    }

    fn http_clear_last_response_headers(cx: &mut Cx) {
        local::<LastHeaders>(cx).0 = None;
    }

    fn get_headers(
        cx: &mut Cx,
        url: Path,
        #[default(false)] associative: bool,
        context: Option<&Value>,
    ) -> Result<Value> {
        let context = context::chosen(cx, context, 2)?;
        if !matches!(open::locate(cx, &url)?, open::Place::Added(scheme, _) if scheme.fetch.is_some()) {
            return fail(cx, "This function may only be used against URLs");
        }
        match open_url(cx, &url, &context, true)? {
            (Ok(open), lines) => open.close(cx).map(|()| if associative { by_name(&lines) } else { lines }.into()),
            (Err(why), _) => open::warn_about(cx, &url, format!("Failed to open stream: {why}")).map(|()| FALSE),
        }
    }
}
