//! One transfer, from its first request to the end of its last response.

use crate::constants::*;
use crate::cookies;
use crate::easy::Easy;
use crate::errors::{Outcome, failure};
use crate::info::Start;
use crate::link::{Link, receive_failure};
use crate::options::Options;
use crate::program::{LARGEST_WRITE, Program};
use crate::request::Request;
use crate::response::Response;
use crate::route::{self, Route};
use creole_heap::Str;
use creole_php_client::target::percent_decoded;
use creole_php_streams::open;
use creole_php_support::opaque::Handle;
use creole_php_support::{Path, ini};
use creole_vm::{Cx, Result};
use rustix::event::{PollFd, PollFlags, Timespec};
use std::time::{Duration, Instant};

/// How many pieces one step sends or receives, so that other transfers get their turns.
const PIECES_IN_STEP: usize = 64;

/// One request and its response.
struct Exchange {
    route: Route,
    link: Link,
    opened: Instant,
    has_asked: bool,
    outgoing: Vec<u8>,
    /// False once all is sent, or the server has stopped listening.
    is_sending: bool,
    has_sent_all: bool,
    is_closed: bool,
    response: Response,
}

pub struct Transfer {
    request: Request,
    exchange: Exchange,
    /// When the speed was last measured, and the bytes until then.
    checkpoint: (Instant, u64),
}

fn milliseconds(options: &Options, option: i64) -> Option<Duration> {
    options.positive(option).map(Duration::from_millis)
}

impl Exchange {
    fn new(cx: &mut Cx, program: &Program<'_>, request: &Request, may_reuse: bool) -> Outcome<Self> {
        let (options, target) = (&program.options, &request.target);
        program.easy.record(|info| {
            (info.scheme, info.method) = (target.scheme.clone(), Some(request.method(options)));
            let given =
                options.text(CURLOPT_URL).filter(|url| info.redirects == 0 && url.ends_with(&target.resource()));
            info.url = given.filter(|url| open::scheme_of(url).is_some()).or(Some(target.url().into()));
        });
        let (route, opened) = (Route::to(cx, options, target)?, Instant::now());
        let link = Link::open(cx, program, &route, may_reuse && !options.is_on(CURLOPT_FRESH_CONNECT))?;
        let response = Response::default();
        Ok(Self {
            route,
            link,
            opened,
            has_asked: false,
            outgoing: Vec::new(),
            is_sending: true,
            has_sent_all: false,
            is_closed: false,
            response,
        })
    }

    fn ask(&mut self, cx: &mut Cx, program: &Program<'_>, request: &mut Request) -> Outcome<()> {
        program.easy.record(|info| [info.peer, info.own] = self.link.ends());
        program.approve(cx)?;
        (self.outgoing, self.has_asked) = (request.head(cx, program, &self.route)?, true);
        program.easy.record(|info| {
            (info.asked, info.request_size) = (info.started.elapsed(), info.request_size + self.outgoing.len());
            info.request_head = Some(Str::new(&self.outgoing));
            (info.upload_size, info.uploaded) = (request.upload.as_ref().and_then(|it| it.size), 0);
        });
        Ok(program.trace(cx, CURLINFO_HEADER_OUT, &self.outgoing)?)
    }

    fn send(&mut self, cx: &mut Cx, program: &Program<'_>, request: &mut Request) -> Outcome<()> {
        for _ in 0..PIECES_IN_STEP {
            let upload = request.upload.as_mut().filter(|it| !it.is_finished && !self.response.is_superseded);
            let socket = &mut self.link.socket;
            // A server may answer and close before it has read all, so the failure that counts is that of reading.
            let outcome = match upload {
                _ if !self.is_sending || program.easy.paused.get() & CURLPAUSE_SEND != 0 => break,
                _ if !self.outgoing.is_empty() => {
                    socket.send(&self.outgoing).map(|count| self.outgoing.drain(..count).len() > 0)
                }
                None => socket.send_records().map(|is_sent| {
                    (self.is_sending, self.has_sent_all) = (!is_sent, is_sent && !self.response.is_superseded);
                    false
                }),
                Some(upload) => {
                    self.outgoing = upload.next(cx, program)?.unwrap_or_default();
                    Ok(program.easy.record(|info| (info.uploaded = upload.done, true).1))
                }
            };
            self.is_sending &= outcome.is_ok();
            if !outcome.unwrap_or(false) {
                break;
            }
        }
        Ok(())
    }

    fn has_ended(&self) -> bool {
        self.is_closed || self.response.is_complete()
    }

    /// Says whether a kept connection turned out to be dead, so that the request should go again.
    fn receive(&mut self, cx: &mut Cx, program: &Program<'_>, request: &mut Request) -> Outcome<bool> {
        let mut piece = Vec::new();
        for _ in 0..PIECES_IN_STEP {
            self.response.deliver(cx, program)?;
            if self.has_ended() || program.easy.paused.get() & CURLPAUSE_RECV != 0 {
                break;
            }
            piece.clear();
            match self.link.socket.receive(&mut piece, LARGEST_WRITE) {
                Ok(None) => break,
                Ok(Some(0)) | Err(_) if self.link.is_reused && self.response.is_empty() => return Ok(true),
                Ok(Some(0)) => self.is_closed = self.response.check_end().map(|()| true)?,
                Ok(Some(_)) => {
                    if self.response.is_empty() {
                        program.easy.record(|info| info.answered = info.started.elapsed());
                    }
                    self.response.take(cx, program, request, &piece)?;
                }
                Err(error) => return Err(receive_failure(error)),
            }
        }
        self.response.deliver(cx, program).map(|()| false)
    }
}

/// Copies a local file to the program, if the URL is one's.
fn read_file(cx: &mut Cx, program: &Program<'_>) -> Outcome<bool> {
    let url = program.options.text(CURLOPT_URL).unwrap_or_default();
    if !open::scheme_of(&url).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"file")) {
        return Ok(false);
    }
    let allowed = program.options.number(CURLOPT_PROTOCOLS).unwrap_or(CURLPROTO_ALL);
    let is_barred = !ini::text(cx, "open_basedir").is_empty() || program.options.is_on(CURLOPT_UPLOAD);
    route::check_protocol("file", if is_barred { 0 } else { allowed })?;
    let path = Path(percent_decoded(url[7..].strip_prefix(b"localhost").unwrap_or(&url[7..])).into());
    if !path.starts_with(b"/") {
        return Err(failure(CURLE_URL_MALFORMAT, ""));
    }
    let file = open::local(&path, b"rb")
        .map_err(|_| failure(CURLE_FILE_COULDNT_READ_FILE, format!("Couldn't open file {}", path.0)))?;
    let size = std::fs::metadata(&path).ok().map(|facts| facts.len());
    program.easy.record(|info| (info.scheme, info.download_size) = ("file".into(), size));
    while let Some(piece) =
        file.read(cx, LARGEST_WRITE)?.filter(|it| !it.is_empty() && !program.options.is_on(CURLOPT_NOBODY))
    {
        program.easy.record(|info| info.downloaded += piece.len() as u64);
        program.write_body(cx, &piece)?;
        program.report_progress(cx)?;
        cx.poll()?;
    }
    Ok(true)
}

impl Transfer {
    /// Gives none if there is nothing more to do.
    pub fn start(cx: &mut Cx, easy: &Handle<Easy>) -> Outcome<Option<Box<Self>>> {
        let program = Program { easy, options: easy.options(cx) };
        easy.record(|info| info.started = Start::default());
        if read_file(cx, &program)? {
            return Ok(None);
        }
        cookies::load(cx, easy)?;
        let request = Request::first(cx, &program.options)?;
        let exchange = Exchange::new(cx, &program, &request, true)?;
        Ok(Some(Box::new(Self { request, exchange, checkpoint: (Instant::now(), 0) })))
    }

    /// How long it may still take.
    fn time_left(&self, easy: &Easy, options: &Options) -> Duration {
        const CONNECTING: Duration = Duration::from_secs(300);
        let to_connect = milliseconds(options, CURLOPT_CONNECTTIMEOUT_MS).unwrap_or(CONNECTING);
        let to_connect =
            (!self.exchange.link.is_ready()).then(|| to_connect.saturating_sub(self.exchange.opened.elapsed()));
        let elapsed = easy.state.borrow().info.started.elapsed();
        let in_all = milliseconds(options, CURLOPT_TIMEOUT_MS).map(|limit| limit.saturating_sub(elapsed));
        to_connect.into_iter().chain(in_all).min().unwrap_or(Duration::MAX)
    }

    fn check_time(&mut self, program: &Program<'_>) -> Outcome<()> {
        let (time, received, sent) =
            program.easy.record(|it| (it.started.elapsed().as_millis(), it.downloaded, it.uploaded));
        let timeout = |words: String| Err(failure(CURLE_OPERATION_TIMEDOUT, words));
        if self.time_left(program.easy, &program.options).is_zero() {
            return timeout(match self.exchange.link.is_ready() {
                true => format!("Operation timed out after {time} milliseconds with {received} bytes received"),
                false => format!("Connection timed out after {time} milliseconds"),
            });
        }
        let [least, seconds] = [CURLOPT_LOW_SPEED_LIMIT, CURLOPT_LOW_SPEED_TIME].map(|it| program.options.positive(it));
        if let Some((least, seconds)) = least.zip(seconds).filter(|it| self.checkpoint.0.elapsed().as_secs() >= it.1) {
            if (received + sent).saturating_sub(self.checkpoint.1) < least.saturating_mul(seconds)
                && program.easy.paused.get() == 0
            {
                return timeout(format!(
                    "Operation too slow. Less than {least} bytes/sec transferred the last {seconds} seconds"
                ));
            }
            self.checkpoint = (Instant::now(), received + sent);
        }
        Ok(())
    }

    /// Goes on until it would have to wait, and gives itself back unless it is done.
    pub fn advance(mut self: Box<Self>, cx: &mut Cx, easy: &Handle<Easy>) -> Outcome<Option<Box<Self>>> {
        let program = &Program { easy, options: easy.options(cx) };
        let Self { request, exchange, .. } = &mut *self;
        exchange.link.advance(cx, program, &exchange.route)?;
        let mut is_dead = false;
        if exchange.link.is_ready() {
            if !exchange.has_asked {
                exchange.ask(cx, program, request)?;
            }
            exchange.send(cx, program, request)?;
            is_dead = exchange.receive(cx, program, request)?;
        }
        program.report_progress(cx)?;
        if !is_dead && (!exchange.has_ended() || exchange.response.holds_output()) {
            return self.check_time(program).map(|()| Some(self));
        }
        let Self { mut request, exchange, checkpoint } = *self;
        if exchange.response.allows_reuse() && exchange.has_sent_all && !program.options.is_on(CURLOPT_FORBID_REUSE) {
            easy.pool(cx).keep(exchange.link);
        }
        if !is_dead && !exchange.response.is_superseded {
            return Ok(None);
        }
        request.upload.iter_mut().try_for_each(|upload| upload.rewind())?;
        let exchange = Exchange::new(cx, program, &request, !is_dead)?;
        let mut next = Box::new(Self { request, exchange, checkpoint });
        next.check_time(program).map(|()| Some(next))
    }

    /// What it waits for, unless it can go on now.
    fn events(&self, paused: i64) -> Option<PollFlags> {
        let Exchange { link, has_asked, is_sending, response, .. } = &self.exchange;
        let (receives, mut events) = (paused & CURLPAUSE_RECV == 0, PollFlags::empty());
        let has_work = link.socket.holds_input() || response.holds_output() || self.exchange.has_ended();
        events.set(PollFlags::IN, receives);
        events.set(PollFlags::OUT, link.wants_to_send() || (*has_asked && *is_sending && paused & CURLPAUSE_SEND == 0));
        (!(receives && has_work) && (*has_asked || !link.is_ready())).then_some(events)
    }
}

/// Waits until one of the handles can go on, and gives the number that can.
pub fn wait(cx: &mut Cx, handles: &[Handle<Easy>], mut longest: Duration) -> Result<usize> {
    drop(cx.output.flush());
    let states = Vec::from_iter(handles.iter().map(|easy| easy.state.borrow()));
    let (mut polled, mut ready) = (Vec::new(), 0);
    for (easy, transfer) in handles.iter().zip(states.iter().map(|state| state.transfer.as_ref())) {
        match transfer.and_then(|it| Some((it, it.events(easy.paused.get())?))) {
            Some((transfer, events)) => {
                longest = longest.min(transfer.time_left(easy, &easy.options(cx)));
                polled
                    .extend((!events.is_empty()).then(|| PollFd::new(transfer.exchange.link.socket.as_file(), events)));
            }
            None => ready += 1,
        }
    }
    let longest = Timespec::try_from(longest).ok().filter(|_| ready == 0 && !handles.is_empty()).unwrap_or_default();
    ready += rustix::event::poll(&mut polled, Some(&longest)).unwrap_or(0);
    drop(polled);
    drop(states);
    cx.poll().map(|()| ready)
}
