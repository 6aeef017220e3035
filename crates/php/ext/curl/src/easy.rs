//! `CurlHandle`.

use crate::constants::*;
use crate::cookies::{self, Jar};
use crate::errors::{self, Stop};
use crate::info::Info;
use crate::link::Pool;
use crate::options::{self, BODY_TARGET, Options};
use crate::share::Share;
use crate::transfer::{self, Transfer};
use creole_heap::{Array, Locked, Str, Trace, Untraced, Value};
use creole_php_runtime::throw;
use creole_php_support::deprecated_function;
use creole_php_support::opaque::{Handle, Opaque};
use creole_vm::{Cx, Result, builtins};
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

/// No borrow of this lasts while the program's code runs.
#[derive(Default)]
pub struct State {
    pub info: Info,
    pub error: (i64, String),
    /// Those that have not been read yet.
    pub cookie_files: Vec<Str>,
    pub transfer: Option<Box<Transfer>>,
    /// The connections of the multi handle that it is in.
    pub multi: Weak<Pool>,
}

#[derive(Default, Trace)]
pub struct Easy {
    pub options: Locked<Array>,
    /// The body, for `CURLOPT_RETURNTRANSFER`.
    pub content: Locked<Str>,
    pub state: Untraced<RefCell<State>>,
    pub paused: Cell<i64>,
    /// Whether its transfer is taking a step, so that the program can only be in one of its callbacks.
    pub is_busy: Cell<bool>,
    jar: Untraced<Rc<RefCell<Jar>>>,
    pool: Untraced<Rc<Pool>>,
}

impl Opaque for Easy {
    const CLASS: &'static str = "CurlHandle";
}

impl Easy {
    pub fn options(&self, cx: &Cx) -> Options {
        Options(self.options.get(cx).clone())
    }

    pub fn note(&self, code: i64, words: &str) {
        let words = if words.is_empty() && code != CURLE_OK { errors::usual_words(code) } else { words };
        self.state.borrow_mut().error = (code, words.into());
    }

    pub fn record<T>(&self, change: impl FnOnce(&mut Info) -> T) -> T {
        change(&mut self.state.borrow_mut().info)
    }

    fn sharing(&self, cx: &Cx, data: i64) -> Option<Handle<Share>> {
        Handle::<Share>::of(self.options(cx).get(CURLOPT_SHARE)?).filter(|share| share.shares(data))
    }

    pub fn jar(&self, cx: &Cx) -> Rc<RefCell<Jar>> {
        self.sharing(cx, CURL_LOCK_DATA_COOKIE).map_or(Rc::clone(&self.jar), |share| Rc::clone(&share.jar))
    }

    pub fn pool(&self, cx: &Cx) -> Rc<Pool> {
        let shared = self.sharing(cx, CURL_LOCK_DATA_CONNECT).map(|share| Rc::clone(&share.pool));
        shared.or(self.state.borrow().multi.upgrade()).unwrap_or(Rc::clone(&self.pool))
    }

    pub fn is_in_multi(&self) -> bool {
        self.state.borrow().multi.strong_count() > 0
    }

    /// Forgets the last transfer.
    pub fn prepare(&self, cx: &mut Cx) {
        self.content.set(cx, Str::empty());
        self.paused.set(0);
        let mut state = self.state.borrow_mut();
        (state.info, state.error, state.transfer) = Default::default();
    }

    pub fn returned(&self, cx: &Cx) -> Option<Str> {
        (self.options(cx).number(BODY_TARGET) == Some(CURLOPT_RETURNTRANSFER)).then(|| self.content.get(cx).clone())
    }

    fn copy_from(&self, cx: &mut Cx, original: &Self) {
        let options = original.options(cx);
        self.options.set(cx, options.0);
        self.jar.replace(original.jar.borrow().clone());
        self.state.borrow_mut().cookie_files = original.state.borrow().cookie_files.clone();
    }
}

/// Takes a handle's transfer as far as it goes without waiting, or starts one. Gives its code once it has ended.
pub fn advance(cx: &mut Cx, easy: &Handle<Easy>) -> Result<Option<i64>> {
    let running = easy.state.borrow_mut().transfer.take();
    easy.is_busy.set(true);
    let outcome = running
        .map_or_else(|| Transfer::start(cx, easy), |transfer| Ok(Some(transfer)))
        .and_then(|transfer| transfer.map_or(Ok(None), |transfer| transfer.advance(cx, easy)));
    easy.record(|info| info.total = info.started.elapsed());
    easy.is_busy.set(false);
    let (code, words) = match outcome {
        Ok(Some(transfer)) => return Ok((easy.state.borrow_mut().transfer = Some(transfer), None).1),
        Ok(None) => (CURLE_OK, String::new()),
        Err(Stop::Failed(code, words)) => (code, words),
        Err(Stop::Raised(raised)) => return Err((easy.note(CURLE_ABORTED_BY_CALLBACK, ""), raised).1),
    };
    easy.note(code, &words);
    cookies::save(cx, easy);
    Ok(Some(code))
}

#[builtins]
impl Methods {
    #[name(".copy")]
    fn copy(cx: &mut Cx, this: Handle<Easy>, original: Handle<Easy>) {
        this.copy_from(cx, &original);
    }
}

#[builtins]
impl Functions {
    fn curl_init(cx: &mut Cx, url: Option<Str>) -> Result<Value> {
        let easy = Handle::new(cx, Easy::default());
        url.map(|url| options::set(cx, &easy, CURLOPT_URL, &url.into(), 0)).transpose()?;
        Ok(easy.into())
    }

    fn curl_copy_handle(cx: &mut Cx, handle: Handle<Easy>) -> Value {
        let copy = Handle::new(cx, Easy::default());
        copy.copy_from(cx, &handle);
        copy.into()
    }

    fn curl_close(cx: &mut Cx, _handle: Handle<Easy>) -> Result<()> {
        deprecated_function(cx, "8.5, as it has no effect since PHP 8.0")
    }

    fn curl_reset(cx: &mut Cx, handle: Handle<Easy>) -> Result<()> {
        if handle.is_busy.get() {
            throw!(cx, "Error", "curl_reset(): Attempt to reset cURL handle from a callback");
        }
        let share = handle.options(cx).get(CURLOPT_SHARE).cloned();
        handle.options.set(cx, Array::new());
        handle.options.get_mut(cx).insert(CURLOPT_SHARE, share);
        handle.prepare(cx);
        Ok(())
    }

    fn curl_exec(cx: &mut Cx, handle: Handle<Easy>) -> Result<Value> {
        if handle.is_busy.get() {
            return Ok((handle.note(errors::RECURSIVE_CALL, ""), false.into()).1);
        } else if handle.is_in_multi() {
            return Ok((handle.note(CURLE_FAILED_INIT, "easy handle already used in multi handle"), false.into()).1);
        }
        handle.prepare(cx);
        loop {
            match advance(cx, &handle)? {
                Some(CURLE_OK) => return Ok(handle.returned(cx).map_or(true.into(), Value::from)),
                Some(_) => return Ok(false.into()),
                None => _ = transfer::wait(cx, std::slice::from_ref(&handle), Duration::from_secs(1))?,
            }
        }
    }

    fn curl_pause(handle: Handle<Easy>, flags: i64) -> i64 {
        if !handle.is_busy.get() && handle.state.borrow().transfer.is_none() {
            return CURLE_BAD_FUNCTION_ARGUMENT;
        }
        handle.paused.set(flags & CURLPAUSE_ALL);
        CURLE_OK
    }

    fn curl_errno(handle: Handle<Easy>) -> i64 {
        handle.state.borrow().error.0
    }

    fn curl_error(handle: Handle<Easy>) -> String {
        handle.state.borrow().error.1.clone()
    }

    fn curl_escape(_handle: Handle<Easy>, string: Str) -> Str {
        creole_php_standard::url::encode(&string, true)
    }

    fn curl_unescape(_handle: Handle<Easy>, string: Str) -> Str {
        creole_php_client::target::percent_decoded(&string).into()
    }

    /// Only HTTP/2 has anything to send on an idle connection.
    fn curl_upkeep(_handle: Handle<Easy>) -> bool {
        true
    }
}
