//! Wrappers that programs write as classes.

use crate::handle::{Open, silent, through};
use crate::open::{Opened, built_in};
use creole_heap::{Array, Cell, Str, Tag, Value};
use creole_io::Device;
use creole_php_runtime::{callable, class, convert, errors, local, member, names, restore};
use creole_php_support::{notice, warning};
use creole_vm::{Cx, Result, Type, builtins};
use std::io::{self, ErrorKind, SeekFrom};

pub const KIND: &str = "user-space";

/// The schemes that the program has changed, each with its class, or none if it has been removed.
#[derive(Default)]
struct Registry(Vec<(String, Option<&'static Type>)>);

pub fn registered(cx: &mut Cx, scheme: &str) -> Option<Option<&'static Type>> {
    local::<Registry>(cx).0.iter().find(|(own, _)| own.eq_ignore_ascii_case(scheme)).map(|&(_, class)| class)
}

fn exists(cx: &mut Cx, scheme: &str) -> bool {
    registered(cx, scheme).map_or(built_in(cx).contains(&scheme), |class| class.is_some())
}

fn forget(cx: &mut Cx, scheme: &str) {
    local::<Registry>(cx).0.retain(|(own, _)| own != scheme);
}

#[derive(Clone)]
pub struct Wrapper(pub Value);

impl Wrapper {
    pub fn new(cx: &mut Cx, class: &'static Type, context: &Value) -> Result<Self> {
        let object = class::blank_instance(cx, class)?;
        restore::set_property(cx, &object, &"context".into(), context.clone())?;
        member::call_if_defined(cx, &(&object).into(), "__construct", &[]).map(|_| Self(object.into()))
    }

    pub fn name(&self, method: &str) -> String {
        format!("{}::{method}", convert::type_name(&self.0))
    }

    /// Calls a method, if the class has it or `__call`.
    pub fn try_call(&self, cx: &mut Cx, method: &str, arguments: &[Value]) -> Result<Option<Value>> {
        callable::method(cx, &self.0, &method.into())?.map(|method| callable::call(cx, &method, arguments)).transpose()
    }

    /// Calls a method, or warns that there is none.
    pub fn call(&self, cx: &mut Cx, method: &str, arguments: &[Value]) -> Result<Option<Value>> {
        let result = self.try_call(cx, method, arguments)?;
        if result.is_none() {
            warning(cx, format!("{} is not implemented!", self.name(method)))?;
        }
        Ok(result)
    }

    pub fn agrees(&self, cx: &mut Cx, method: &str, arguments: &[Value]) -> Result<bool> {
        self.call(cx, method, arguments)?.map_or(Ok(false), |verdict| convert::to_bool(cx, &verdict))
    }

    /// Calls `stream_open` or `dir_opendir`.
    pub fn begin(self, cx: &mut Cx, method: &str, arguments: &[Value]) -> Result<std::result::Result<Self, String>> {
        Ok(match self.try_call(cx, method, arguments)? {
            Some(verdict) if convert::to_bool(cx, &verdict)? => Ok(self),
            Some(_) => Err(format!("\"{}\" call failed", self.name(method))),
            None => Err(format!("\"{}\" is not implemented", self.name(method))),
        })
    }

    fn read_piece(&self, cx: &mut Cx, into: &mut Vec<u8>, most: usize) -> Result<Option<bool>> {
        let Some(piece) = self.call(cx, "stream_read", &[most.into()])?.filter(|piece| piece.as_bool() != Some(false))
        else {
            return Ok(None);
        };
        let (piece, name) = (convert::to_string(cx, &piece)?, self.name("stream_read"));
        if let count @ 1.. = piece.len().saturating_sub(most) {
            warning(
                cx,
                format!(
                    "{name} - read {count} bytes more data than requested ({} read, {most} max) - excess data will be lost",
                    piece.len()
                ),
            )?;
        }
        into.extend(piece.iter().take(most));
        self.has_ended(cx).map(Some)
    }

    pub fn has_ended(&self, cx: &mut Cx) -> Result<bool> {
        match self.try_call(cx, "stream_eof", &[])? {
            Some(verdict) => convert::to_bool(cx, &verdict),
            None => warning(cx, format!("{} is not implemented! Assuming EOF", self.name("stream_eof"))).map(|()| true),
        }
    }

    fn write_piece(&self, cx: &mut Cx, bytes: &[u8]) -> Result<Option<usize>> {
        let Some(count) =
            self.call(cx, "stream_write", &[Str::new(bytes).into()])?.filter(|count| count.as_bool() != Some(false))
        else {
            return Ok(None);
        };
        let (count, most) = (usize::try_from(convert::to_int(cx, &count)?).ok(), bytes.len());
        if let Some(count) = count.filter(|&count| count > most) {
            warning(
                cx,
                format!(
                    "{} wrote {} bytes more data than requested ({count} written, {most} max)",
                    self.name("stream_write"),
                    count - most
                ),
            )?;
        }
        Ok(count.map(|count| count.min(most)))
    }
}

fn outcome<T>(result: Result<Option<T>>) -> io::Result<T> {
    result.map_err(through)?.ok_or_else(silent)
}

impl Device<Cx> for Wrapper {
    fn read(&mut self, cx: &mut Cx, into: &mut Vec<u8>, most: usize) -> io::Result<bool> {
        outcome(self.read_piece(cx, into, most))
    }

    fn write(&mut self, cx: &mut Cx, bytes: &[u8]) -> io::Result<usize> {
        outcome(self.write_piece(cx, bytes))
    }

    fn seek(&mut self, cx: &mut Cx, to: SeekFrom) -> io::Result<u64> {
        let arguments = match to {
            SeekFrom::Start(offset) => [offset as i64, 0],
            SeekFrom::Current(offset) => [offset, 1],
            SeekFrom::End(offset) => [offset, 2],
        };
        let verdict = self
            .try_call(cx, "stream_seek", &arguments.map(Value::int))
            .map_err(through)?
            .ok_or(ErrorKind::NotSeekable)?;
        outcome(convert::to_bool(cx, &verdict).map(|moved| moved.then_some(())))?;
        outcome(self.call(cx, "stream_tell", &[]))?.as_int().map(|position| position.max(0) as u64).ok_or_else(silent)
    }

    fn truncate(&mut self, cx: &mut Cx, length: u64) -> io::Result<()> {
        match self
            .try_call(cx, "stream_truncate", &[(length as i64).into()])
            .map_err(through)?
            .ok_or(ErrorKind::Unsupported)?
            .as_bool()
        {
            Some(true) => Ok(()),
            Some(false) => Err(silent()),
            None => outcome(
                warning(cx, format!("{} did not return a boolean!", self.name("stream_truncate"))).map(|()| None),
            ),
        }
    }

    fn flush(&mut self, cx: &mut Cx) -> io::Result<()> {
        let verdict = outcome(self.try_call(cx, "stream_flush", &[]))?;
        outcome(convert::to_bool(cx, &verdict).map(|flushed| flushed.then_some(())))
    }

    fn close(&mut self, cx: &mut Cx) -> io::Result<()> {
        self.try_call(cx, "stream_close", &[]).map(drop).map_err(through)
    }
}

pub fn open(cx: &mut Cx, class: &'static Type, path: &Str, mode: &[u8], context: &Value) -> Result<Opened> {
    let arguments = [path.into(), Str::new(mode).into(), 0.into(), Value::cell(Tag::Ref, Cell::new(Value::NULL))];
    Ok(Wrapper::new(cx, class, context)?
        .begin(cx, "stream_open", &arguments)?
        .map(|wrapper| Open::new(wrapper, KIND, mode)))
}

/// The wrapper of a stream, if the program wrote it.
pub fn of(cx: &mut Cx, open: &Open) -> Result<Option<Wrapper>> {
    Ok(open.stream(cx)?.device_as().cloned())
}

#[builtins]
impl Functions {
    #[name("stream_wrapper_register")]
    #[name("stream_register_wrapper")]
    fn stream_wrapper_register(cx: &mut Cx, protocol: Str, class: Str, _flags: Option<i64>) -> Result<bool> {
        let (scheme, found) = (protocol.lossy(), names::find_class(cx, &class)?);
        if found.is_none() {
            return Err(errors::argument_error(
                cx,
                "TypeError",
                1,
                &format!("must be a valid class name, {class} given"),
            ));
        } else if exists(cx, &scheme) {
            return warning(cx, format!("Protocol {scheme}:// is already defined.")).map(|()| false);
        } else if !protocol.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)) {
            return warning(
                cx,
                format!("Invalid protocol scheme specified. Unable to register wrapper class {class} to {scheme}://"),
            )
            .map(|()| false);
        }
        forget(cx, &scheme);
        local::<Registry>(cx).0.push((scheme.into(), found));
        Ok(true)
    }

    fn stream_wrapper_unregister(cx: &mut Cx, protocol: Str) -> Result<bool> {
        let scheme = protocol.lossy();
        if !exists(cx, &scheme) {
            return warning(cx, format!("Unable to unregister URL wrapper for {scheme}://")).map(|()| false);
        }
        forget(cx, &scheme);
        local::<Registry>(cx).0.push((scheme.into(), None));
        Ok(true)
    }

    fn stream_wrapper_restore(cx: &mut Cx, protocol: Str) -> Result<bool> {
        let scheme = protocol.lossy();
        if !built_in(cx).contains(&&*scheme) {
            return warning(cx, format!("{scheme}:// never existed, nothing to restore")).map(|()| false);
        } else if registered(cx, &scheme).is_none() {
            notice(cx, format!("{scheme}:// was never changed, nothing to restore"))?;
        }
        forget(cx, &scheme);
        Ok(true)
    }

    fn stream_get_wrappers(cx: &mut Cx) -> Array {
        let (all, Registry(changed)) = (built_in(cx), local(cx));
        let kept = all.into_iter().filter(|scheme| changed.iter().all(|(own, _)| own != scheme));
        kept.chain(changed.iter().filter(|(_, class)| class.is_some()).map(|(scheme, _)| &scheme[..])).collect()
    }
}
