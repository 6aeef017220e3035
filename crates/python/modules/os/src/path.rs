//! Names of files, as parameters and as results.

use crate::{Int, checked};
use creole_heap::{Str, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::{os_error, text::codec};
use creole_python_runtime::{bail, protocol, unbox};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::ffi::{CString, c_char};

/// A parameter that is a text, bytes, or an object with `__fspath__`.
pub struct Path {
    pub given: Value,
    pub bytes: CString,
}

impl FromArg<'_> for Path {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        let given = Functions::fspath(cx, value)?;
        let bytes = match unbox(&given).as_str() {
            Some(text) => codec::encode(cx, text, None, Some("surrogateescape".into()))?,
            None => unbox(&given).as_bytes().cloned().unwrap_or_default(),
        };
        let Ok(bytes) = CString::new(&bytes[..]) else { bail!(cx, VALUE_ERROR, "embedded null byte") };
        Ok(Self { given, bytes })
    }
}

impl Path {
    pub fn here() -> Self {
        Self { given: ".".into(), bytes: c".".into() }
    }

    /// Runs a C function on the name, which stays valid while it does.
    pub fn call<T: PartialOrd + Default>(
        &self,
        cx: &mut Cx,
        mut function: impl FnMut(*const c_char) -> T,
    ) -> Result<T> {
        os_error::attempt(cx, Some(&self.given), || checked(function(self.bytes.as_ptr())))
    }

    pub fn call_with(
        &self,
        cx: &mut Cx,
        other: &Self,
        function: impl FnOnce(*const c_char, *const c_char) -> i32,
    ) -> Result<()> {
        let outcome = checked(function(self.bytes.as_ptr(), other.bytes.as_ptr()));
        outcome.map(drop).map_err(|error| os_error::raise_about(cx, &error, [Some(&self.given), Some(&other.given)]))
    }

    /// Another name, as bytes if this one was given as bytes.
    pub fn alike(&self, cx: &mut Cx, name: &[u8]) -> Result<Value> {
        if unbox(&self.given).as_bytes().is_some() { Ok(Value::bytes(name)) } else { decode(cx, name) }
    }
}

pub fn decode(cx: &mut Cx, name: &[u8]) -> Result<Value> {
    codec::decode(cx, &Str::new(name), None, Some("surrogateescape".into())).map(Value::from)
}

/// The folder that a relative path starts from.
pub fn base(descriptor: Option<Int>) -> i32 {
    descriptor.map_or(libc::AT_FDCWD, |it| it.0)
}

pub fn link_flag(follows: Option<bool>) -> i32 {
    if follows == Some(false) { libc::AT_SYMLINK_NOFOLLOW } else { 0 }
}

#[builtins]
impl Functions {
    fn fspath(cx: &mut Cx, path: &Value) -> Result<Value> {
        let is_name = |value: &Value| unbox(value).as_str().or(unbox(value).as_bytes()).is_some();
        match if is_name(path) { Some(path.clone()) } else { protocol::call_special(cx, path, "__fspath__", &[])? } {
            Some(name) if is_name(&name) => Ok(name),
            Some(other) => bail!(
                cx,
                TYPE_ERROR,
                "expected {}.__fspath__() to return str or bytes, not {}",
                type_name(cx, path),
                type_name(cx, &other)
            ),
            None => bail!(cx, TYPE_ERROR, "expected str, bytes or os.PathLike object, not {}", type_name(cx, path)),
        }
    }
}
