//! `CurlShareHandle`.

use crate::constants::*;
use crate::cookies::Jar;
use crate::link::Pool;
use creole_heap::{Trace, Untraced, Value};
use creole_php_runtime::convert;
use creole_php_support::opaque::{Handle, Opaque};
use creole_php_support::{deprecated_function, value_error};
use creole_vm::{Cx, Result, builtins};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const BAD_OPTION: i64 = 1;

#[derive(Default, Trace)]
pub struct Share {
    /// A bit for each `CURL_LOCK_DATA`.
    shared: Cell<i64>,
    error: Cell<i64>,
    pub jar: Untraced<Rc<RefCell<Jar>>>,
    pub pool: Untraced<Rc<Pool>>,
}

impl Opaque for Share {
    const CLASS: &'static str = "CurlShareHandle";
}

impl Share {
    pub fn shares(&self, data: i64) -> bool {
        self.shared.get() >> data & 1 != 0
    }
}

#[builtins]
impl Functions {
    fn curl_share_init(cx: &mut Cx) -> Value {
        Handle::new(cx, Share::default()).into()
    }

    fn curl_share_close(cx: &mut Cx, _share_handle: Handle<Share>) -> Result<()> {
        deprecated_function(cx, "8.5, as it has no effect since PHP 8.0")
    }

    fn curl_share_errno(share_handle: Handle<Share>) -> i64 {
        share_handle.error.get()
    }

    fn curl_share_setopt(cx: &mut Cx, share_handle: Handle<Share>, option: i64, value: &Value) -> Result<bool> {
        share_handle.error.set(BAD_OPTION);
        if !matches!(option, CURLSHOPT_SHARE | CURLSHOPT_UNSHARE) {
            return Err(value_error(cx, 1, "is not a valid cURL share option"));
        }
        let data @ CURL_LOCK_DATA_COOKIE..=CURL_LOCK_DATA_PSL = convert::to_int(cx, value)? else { return Ok(false) };
        share_handle.shared.update(|bits| bits & !(1 << data) | i64::from(option == CURLSHOPT_SHARE) << data);
        share_handle.jar.borrow_mut().is_on = true;
        share_handle.error.set(0);
        Ok(true)
    }
}
