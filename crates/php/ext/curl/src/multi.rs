//! `CurlMultiHandle`.

use crate::constants::*;
use crate::easy::{self, Easy};
use crate::link::Pool;
use crate::{route, transfer};
use creole_heap::{Array, Locked, Str, Trace, Untraced, Value};
use creole_php_runtime::convert;
use creole_php_support::opaque::{Handle, Opaque};
use creole_php_support::{FALSE, assign, record, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use std::cell::Cell;
use std::collections::{HashMap, VecDeque};
use std::rc::{Rc, Weak};
use std::time::Duration;

const UNKNOWN_OPTION: i64 = 6;
const RECURSIVE_CALL: i64 = 8;

#[derive(Default, Trace)]
pub struct Multi {
    handles: Locked<Vec<Value>>,
    /// Those whose transfers have not ended.
    running: Locked<Vec<Value>>,
    /// Those that have ended, with their codes, until the program asks.
    messages: Locked<VecDeque<(Value, i64)>>,
    pool: Untraced<Rc<Pool>>,
    error: Cell<i64>,
    is_busy: Cell<bool>,
    /// The most transfers at once, and the most to one host. 0 is no limit.
    limits: Cell<[usize; 2]>,
}

impl Opaque for Multi {
    const CLASS: &'static str = "CurlMultiHandle";
}

fn has_started(easy: &Easy) -> bool {
    easy.state.borrow().transfer.is_some()
}

impl Multi {
    fn answer(&self, code: i64) -> i64 {
        self.error.set(code);
        code
    }

    /// Those that have started, and those that the limits allow to.
    fn admitted(&self, cx: &Cx) -> Vec<Handle<Easy>> {
        let mut all = Vec::from_iter(self.running.get(cx).iter().filter_map(Handle::<Easy>::of));
        let [total, for_host] = self.limits.get().map(|limit| if limit == 0 { usize::MAX } else { limit });
        if all.len() > total.min(for_host) {
            // They start in order, so those that have started come first for each host.
            let mut counts = HashMap::<_, usize>::new();
            all.retain(|easy| {
                let count =
                    counts.entry(route::first_target(&easy.options(cx)).ok().map(|it| it.address())).or_default();
                *count += 1;
                *count <= for_host || has_started(easy)
            });
            let mut room = total.saturating_sub(all.iter().filter(|easy| has_started(easy)).count());
            all.retain(|easy| has_started(easy) || room.checked_sub(1).inspect(|&left| room = left).is_some());
        }
        all
    }

    fn advance(&self, cx: &mut Cx) -> Result<()> {
        for easy in self.admitted(cx) {
            let outcome = easy::advance(cx, &easy);
            if let Some(code) = outcome.as_ref().map_or(Some(CURLE_ABORTED_BY_CALLBACK), |code| *code) {
                self.running.get_mut(cx).retain(|it| !it.is(&easy.value()));
                self.messages.get_mut(cx).push_back((easy.value(), code));
            }
            outcome?;
        }
        Ok(())
    }

    fn remove(&self, cx: &mut Cx, value: &Value) {
        self.handles.get_mut(cx).retain(|it| !it.is(value));
        self.running.get_mut(cx).retain(|it| !it.is(value));
        self.messages.get_mut(cx).retain(|it| !it.0.is(value));
        if let Some(easy) = Handle::<Easy>::of(value) {
            let mut state = easy.state.borrow_mut();
            (state.multi, state.transfer) = (Weak::new(), None);
        }
    }
}

#[builtins]
impl Functions {
    fn curl_multi_init(cx: &mut Cx) -> Value {
        Handle::new(cx, Multi::default()).into()
    }

    fn curl_multi_add_handle(cx: &mut Cx, multi_handle: Handle<Multi>, handle: Handle<Easy>) -> i64 {
        if handle.is_in_multi() {
            return multi_handle.answer(CURLM_ADDED_ALREADY);
        } else if multi_handle.is_busy.get() || handle.is_busy.get() {
            return multi_handle.answer(RECURSIVE_CALL);
        }
        handle.prepare(cx);
        handle.state.borrow_mut().multi = Rc::downgrade(&multi_handle.pool);
        multi_handle.handles.get_mut(cx).push(handle.value());
        multi_handle.running.get_mut(cx).push(handle.value());
        multi_handle.answer(CURLM_OK)
    }

    fn curl_multi_remove_handle(cx: &mut Cx, multi_handle: Handle<Multi>, handle: Handle<Easy>) -> i64 {
        if !handle.is_in_multi() {
            return multi_handle.answer(CURLM_OK);
        } else if !handle.state.borrow().multi.ptr_eq(&Rc::downgrade(&multi_handle.pool)) {
            return multi_handle.answer(CURLM_BAD_EASY_HANDLE);
        } else if multi_handle.is_busy.get() {
            return multi_handle.answer(RECURSIVE_CALL);
        }
        multi_handle.remove(cx, &handle.value());
        multi_handle.answer(CURLM_OK)
    }

    fn curl_multi_close(cx: &mut Cx, multi_handle: Handle<Multi>) {
        if !multi_handle.is_busy.get() {
            multi_handle.handles.cloned(cx).iter().for_each(|easy| multi_handle.remove(cx, easy));
        }
    }

    fn curl_multi_get_handles(cx: &mut Cx, multi_handle: Handle<Multi>) -> Array {
        multi_handle.handles.get(cx).iter().collect()
    }

    fn curl_multi_exec(cx: &mut Cx, multi_handle: Handle<Multi>, still_running: Reference) -> Result<i64> {
        if multi_handle.is_busy.replace(true) {
            return Ok(multi_handle.answer(RECURSIVE_CALL));
        }
        let outcome = multi_handle.advance(cx);
        multi_handle.is_busy.set(false);
        let count = multi_handle.running.get(cx).len();
        assign(cx, Some(&still_running), count);
        outcome.map(|()| multi_handle.answer(CURLM_OK))
    }

    fn curl_multi_select(cx: &mut Cx, multi_handle: Handle<Multi>, #[default(1.0)] timeout: f64) -> Result<usize> {
        const LONGEST: f64 = (i32::MAX / 1000) as f64;
        if !(0.0..=LONGEST).contains(&timeout) {
            return Err(value_error(cx, 1, &format!("must be between 0 and {LONGEST}")));
        }
        let admitted = multi_handle.admitted(cx);
        transfer::wait(cx, &admitted, Duration::from_secs_f64(timeout))
    }

    fn curl_multi_info_read(cx: &mut Cx, multi_handle: Handle<Multi>, queued_messages: Option<Reference>) -> Value {
        let messages = multi_handle.messages.get_mut(cx);
        let (Some((easy, code)), left) = (messages.pop_front(), messages.len()) else { return FALSE };
        assign(cx, queued_messages.as_ref(), left);
        record! {"msg" => CURLMSG_DONE, "result" => code, "handle" => easy}.into()
    }

    fn curl_multi_getcontent(cx: &mut Cx, handle: Handle<Easy>) -> Option<Str> {
        handle.returned(cx)
    }

    fn curl_multi_errno(multi_handle: Handle<Multi>) -> i64 {
        multi_handle.error.get()
    }

    fn curl_multi_setopt(cx: &mut Cx, multi_handle: Handle<Multi>, option: i64, value: &Value) -> Result<bool> {
        if name_of("CURLMOPT_", option).is_none() {
            multi_handle.answer(UNKNOWN_OPTION);
            return Err(value_error(cx, 1, "is not a valid cURL multi option"));
        }
        let limits = [CURLMOPT_MAX_TOTAL_CONNECTIONS, CURLMOPT_MAX_HOST_CONNECTIONS];
        if let Some(at) = limits.iter().position(|&own| own == option) {
            let mut all = multi_handle.limits.get();
            all[at] = convert::to_int(cx, value)?.max(0) as usize;
            multi_handle.limits.set(all);
        }
        Ok(multi_handle.answer(CURLM_OK) == CURLM_OK)
    }
}
