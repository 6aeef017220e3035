//! Questions about open streams, and their settings.

use crate::handle::{Open, StreamArgument as Stream, sort};
use crate::open::{Place, locate};
use crate::user;
use creole_heap::{Array, Value};
use creole_io::Memory;
use creole_php_runtime::{arrays, convert, resource, throw};
use creole_php_support::{FALSE, OrFalse, assign, fail, record, resolved, size, type_error, value_error, warning};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{FlockOperation as Lock, OFlags};
use std::fs::File;
use std::io::{ErrorKind, IsTerminal, SeekFrom};

fn with_file<T>(cx: &mut Cx, open: &Open, work: impl FnOnce(&File) -> T) -> Result<Option<T>> {
    Ok(open.stream(cx)?.device.file().map(work))
}

/// Asks the wrapper to take an option, if the program wrote it.
fn offer(cx: &mut Cx, open: &Open, option: i64, first: i64, second: Option<i64>) -> Result<Option<bool>> {
    user::of(cx, open)?
        .map(|wrapper| wrapper.agrees(cx, "stream_set_option", &[option.into(), first.into(), second.into()]))
        .transpose()
}

fn set_buffer(cx: &mut Cx, open: &Open, option: i64, size: i64) -> Result<Option<bool>> {
    offer(cx, open, option, if size == 0 { 0 } else { 2 }, Some(if size == 0 { 8192 } else { size }))
}

fn synchronise(cx: &mut Cx, open: &Open, how: fn(&File) -> std::io::Result<()>) -> Result<Value> {
    with_file(cx, open, how)?.map_or_else(|| fail(cx, "Can't fsync this stream!"), |outcome| Ok(outcome.is_ok().into()))
}

/// What a TLS session has agreed on.
fn crypto(session: &creole_io::tls::Connection) -> Option<Array> {
    let (version, cipher) = (creole_io::tls::version_name(session)?, creole_io::tls::cipher_name(session)?);
    let bits = if cipher.contains("128") { 128 } else { 256 };
    let mut facts =
        record! {"protocol" => version, "cipher_name" => cipher, "cipher_bits" => bits, "cipher_version" => version};
    session.alpn_protocol().into_iter().for_each(|name| facts.put("alpn_protocol", creole_heap::Str::new(name)));
    Some(facts)
}

fn has_buffered(cx: &mut Cx, open: &Open) -> Result<bool> {
    let mut stream = open.stream(cx)?;
    Ok(!stream.unread().is_empty() || stream.device_as().is_some_and(|it: &mut creole_io::Socket| it.holds_input()))
}

/// A stream that `stream_select` watches.
struct Watched {
    set: usize,
    key: creole_heap::Key,
    resource: Value,
    file: File,
    has_buffered: bool,
}

/// The file of a stream, or of the stream that a program's wrapper offers for it.
fn selectable(cx: &mut Cx, open: &Open) -> Result<Option<std::io::Result<File>>> {
    let Some(wrapper) = user::of(cx, open)? else { return with_file(cx, open, File::try_clone) };
    let Some(offered) = wrapper.call(cx, "stream_cast", &[3.into()])?.filter(|it| !it.is(&FALSE)) else {
        return Ok(None);
    };
    let complaint = match resource::of(&offered).and_then(|it| it.handle::<Open>()) {
        Some(inner) if std::ptr::eq(&*inner, open) => "must not return itself",
        Some(inner) => return cx.check_depth().and_then(|()| selectable(cx, &inner)),
        None => "must return a stream resource",
    };
    warning(cx, format!("{} {complaint}", wrapper.name("stream_cast"))).map(|()| None)
}

fn watched(cx: &mut Cx, sets: &[Reference; 3]) -> Result<Vec<Watched>> {
    let mut all = Vec::new();
    for (set, streams) in
        sets.iter().map(|set| set.0.get(cx).clone()).enumerate().filter(|(_, it)| !it.is_null()).collect::<Vec<_>>()
    {
        for (key, resource) in
            arrays::as_array(cx, &streams)?.ok_or_else(|| type_error(cx, set, "?array", &streams))?.iter()
        {
            let resource = resolved(cx, resource);
            let Some(open) = resource::of(&resource).and_then(|it| it.handle::<Open>()) else {
                throw!(cx, "TypeError", "stream_select(): supplied argument is not a valid stream resource")
            };
            match selectable(cx, &open)? {
                Some(Ok(file)) => all.push(Watched {
                    set,
                    key: key.to_owned(),
                    file,
                    has_buffered: set == 0 && has_buffered(cx, &open)?,
                    resource,
                }),
                _ => warning(
                    cx,
                    format!("Cannot represent a stream of type {} as a select()able descriptor", open.kind),
                )?,
            }
        }
    }
    Ok(all)
}

#[builtins]
impl Functions {
    fn fflush(cx: &mut Cx, stream: Stream) -> Result<bool> {
        Ok(stream.attempt(cx, creole_io::Stream::flush)?.is_some())
    }

    fn fsync(cx: &mut Cx, stream: Stream) -> Result<Value> {
        synchronise(cx, &stream, File::sync_all)
    }

    fn fdatasync(cx: &mut Cx, stream: Stream) -> Result<Value> {
        synchronise(cx, &stream, File::sync_data)
    }

    fn ftruncate(cx: &mut Cx, stream: Stream, size: i64) -> Result<Value> {
        let length = self::size(cx, 1, size)?;
        if stream.stream(cx)?.device_as::<Memory>().is_some() {
            cx.reserve(length, 1)?;
        }
        let outcome = stream.stream(cx)?.device.truncate(cx, length as u64);
        match sort(outcome)? {
            Err(error) if error.kind() == ErrorKind::Unsupported => fail(cx, "Can't truncate this stream!"),
            outcome => Ok(outcome.is_ok().into()),
        }
    }

    fn flock(cx: &mut Cx, stream: Stream, operation: i64, would_block: Option<Reference>) -> Result<bool> {
        let lock = match (operation & 3, operation & 4 == 0) {
            (1, true) => Lock::LockShared,
            (1, false) => Lock::NonBlockingLockShared,
            (2, true) => Lock::LockExclusive,
            (2, false) => Lock::NonBlockingLockExclusive,
            (3, _) => Lock::Unlock,
            _ => return Err(value_error(cx, 1, "must be one of LOCK_SH, LOCK_EX, or LOCK_UN")),
        };
        let outcome = with_file(cx, &stream, |file| rustix::fs::flock(file, lock))?;
        assign(cx, would_block.as_ref(), i64::from(outcome == Some(Err(rustix::io::Errno::WOULDBLOCK))));
        user::of(cx, &stream)?
            .map_or(Ok(outcome == Some(Ok(()))), |wrapper| wrapper.agrees(cx, "stream_lock", &[(operation & 7).into()]))
    }

    fn stream_supports_lock(cx: &mut Cx, stream: Stream) -> Result<bool> {
        Ok(with_file(cx, &stream, |_| ())?.is_some() || stream.kind == user::KIND)
    }

    fn stream_isatty(cx: &mut Cx, stream: Stream) -> Result<bool> {
        Ok(with_file(cx, &stream, File::is_terminal)? == Some(true))
    }

    fn stream_is_local(cx: &mut Cx, stream: &Value) -> Result<bool> {
        let path = match resource::of(stream) {
            Some(_) => Stream::from_arg(cx, stream, 0)?.uri.clone(),
            None => Some(convert::to_string(cx, stream)?),
        };
        let is_remote = |path: &[u8]| {
            ["http:", "https:", "ftp:", "ftps:", "data:"].iter().any(|scheme| path.starts_with(scheme.as_bytes()))
        };
        path.map_or(Ok(false), |path| Ok(!is_remote(&path) && !matches!(locate(cx, &path)?, Place::Nowhere)))
    }

    #[name("stream_set_blocking")]
    #[name("socket_set_blocking")]
    fn stream_set_blocking(cx: &mut Cx, stream: Stream, enable: bool) -> Result<bool> {
        let change = |file: &File| {
            rustix::fs::fcntl_getfl(file)
                .and_then(|flags| {
                    rustix::fs::fcntl_setfl(
                        file,
                        if enable { flags - OFlags::NONBLOCK } else { flags | OFlags::NONBLOCK },
                    )
                })
                .is_ok()
        };
        Ok(offer(cx, &stream, 1, enable.into(), None)?.or(with_file(cx, &stream, change)?).unwrap_or(true))
    }

    #[name("stream_set_timeout")]
    #[name("socket_set_timeout")]
    fn stream_set_timeout(cx: &mut Cx, stream: Stream, seconds: i64, #[default(0)] microseconds: i64) -> Result<bool> {
        if let Some(socket) = stream.stream(cx)?.device_as::<creole_io::Socket>() {
            socket.patience = std::time::Duration::try_from_secs_f64(seconds as f64 + microseconds as f64 / 1e6).ok();
            return Ok(true);
        }
        Ok(offer(cx, &stream, 4, seconds, Some(microseconds))? == Some(true))
    }

    #[name("stream_set_write_buffer")]
    #[name("set_file_buffer")]
    fn stream_set_write_buffer(cx: &mut Cx, stream: Stream, size: i64) -> Result<i64> {
        Ok(i64::from(set_buffer(cx, &stream, 3, size)?.unwrap_or(false)) - 1)
    }

    fn stream_set_read_buffer(cx: &mut Cx, stream: Stream, size: i64) -> Result<i64> {
        Ok(i64::from(set_buffer(cx, &stream, 2, size)?.unwrap_or(true)) - 1)
    }

    fn stream_set_chunk_size(cx: &mut Cx, stream: Stream, size: i64) -> Result<usize> {
        match size {
            ..=0 => Err(value_error(cx, 1, "must be greater than 0")),
            0x8000_0000.. => Err(value_error(cx, 1, "is too large")),
            _ => cx
                .reserve(size as usize, 1)
                .and_then(|()| Ok(std::mem::replace(&mut stream.stream(cx)?.chunk_size, size as usize))),
        }
    }

    #[name("stream_get_meta_data")]
    #[name("socket_get_status")]
    fn stream_get_meta_data(cx: &mut Cx, stream: Stream) -> Result<Array> {
        let is_blocking = with_file(cx, &stream, |file| {
            rustix::fs::fcntl_getfl(file).is_ok_and(|flags| !flags.contains(OFlags::NONBLOCK))
        })?;
        let is_seekable =
            with_file(cx, &stream, |file| std::io::Seek::seek(&mut &*file, SeekFrom::Current(0)).is_ok())?
                .unwrap_or(stream.kind != "Output");
        let (has_ended, unread) = stream.stream(cx).map(|it| {
            (it.is_at_end(), if it.device.is_at_hand() && is_blocking.is_none() { 0 } else { it.unread().len() })
        })?;
        let has_timed_out = stream.stream(cx)?.device_as::<creole_io::Socket>().is_some_and(|it| it.has_timed_out);
        let crypto =
            stream.stream(cx)?.device_as().and_then(|it: &mut creole_io::Socket| it.session().and_then(crypto));
        let mut facts = stream.facts.clone().unwrap_or_else(|| {
            let mut facts = crypto.map_or_else(Array::new, |crypto| record! {"crypto" => crypto});
            let state = [("timed_out", has_timed_out), ("blocked", is_blocking.unwrap_or(true)), ("eof", has_ended)];
            state.into_iter().for_each(|(key, fact)| facts.put(key, fact));
            facts
        });
        stream.wrapper_data.iter().for_each(|data| facts.put("wrapper_data", data));
        user::of(cx, &stream)?.into_iter().for_each(|wrapper| facts.put("wrapper_data", wrapper.0));
        stream.wrapper.into_iter().for_each(|wrapper| facts.put("wrapper_type", wrapper));
        record! { "stream_type" => stream.kind, "mode" => &stream.mode, "unread_bytes" => unread, "seekable" => is_seekable }.iter().for_each(|(key, fact)| facts.insert(key, fact));
        stream.uri.iter().for_each(|uri| facts.put("uri", uri));
        Ok(facts)
    }

    fn stream_select(
        cx: &mut Cx,
        read: Reference,
        write: Reference,
        except: Reference,
        seconds: Option<i64>,
        microseconds: Option<i64>,
    ) -> Result<Value> {
        let sets = [read, write, except];
        let (all, microseconds) = (watched(cx, &sets)?, size(cx, 4, microseconds.unwrap_or(0))? as i64);
        if all.is_empty() {
            throw!(cx, "ValueError", "No stream arrays were passed");
        }
        if seconds.is_none() && microseconds != 0 {
            return Err(value_error(cx, 4, "must be null when argument #4 ($seconds) is null"));
        }
        let seconds = seconds.map(|seconds| size(cx, 3, seconds)).transpose()?;
        let wait = seconds.map(|seconds| Timespec {
            tv_sec: (seconds as i64).saturating_add(microseconds / 1_000_000),
            tv_nsec: microseconds % 1_000_000 * 1000,
        });
        let wait = if all.iter().any(|it| it.has_buffered) { Some(Timespec::default()) } else { wait };
        let mut polled: Vec<_> = all
            .iter()
            .map(|it| PollFd::new(&it.file, [PollFlags::IN, PollFlags::OUT, PollFlags::PRI][it.set]))
            .collect();
        drop(cx.output.flush());
        if rustix::event::poll(&mut polled, wait.as_ref()).is_err() {
            return Ok(FALSE);
        }
        let mut ready = [(); 3].map(|()| Array::new());
        let is_ready = |(it, polled): &(&Watched, &PollFd<'_>)| {
            it.has_buffered || polled.revents().intersects(if it.set == 2 { PollFlags::PRI } else { PollFlags::all() })
        };
        let count =
            all.iter().zip(&polled).filter(is_ready).map(|(it, _)| ready[it.set].insert(&it.key, &it.resource)).count();
        sets.iter()
            .zip(ready)
            .for_each(|(set, ready)| assign(cx, Some(set).filter(|set| !set.0.get(cx).is_null()), ready));
        Ok(count.into())
    }

    fn stream_resolve_include_path(cx: &mut Cx, filename: creole_php_support::Path) -> Result<Value> {
        crate::open::in_include_path(cx, &filename).map(OrFalse::or_false)
    }

    fn get_resource_type(cx: &mut Cx, resource: &Value) -> Result<&'static str> {
        resource::of(resource).map(resource::Resource::kind).ok_or_else(|| type_error(cx, 0, "resource", resource))
    }

    fn get_resource_id(cx: &mut Cx, resource: &Value) -> Result<i64> {
        resource::of(resource).map(|it| it.id).ok_or_else(|| type_error(cx, 0, "resource", resource))
    }

    fn get_resources(cx: &mut Cx, type_: Option<creole_heap::Str>) -> Array {
        let mut chosen = Array::new();
        for value in resource::all(cx) {
            resource::of(&value)
                .filter(|it| type_.as_ref().is_none_or(|kind| kind == it.kind()))
                .into_iter()
                .for_each(|it| chosen.insert(it.id, &value));
        }
        chosen
    }
}
