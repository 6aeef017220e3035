//! `select`.

use crate::time::Seconds;
use crate::{Int, add_constants};
use creole_heap::{List, Locked, Native, Trace, Tuple, Untraced, Value};
use creole_python_runtime::types::os_error::{self};
use creole_python_runtime::{ModuleDef, TypeDef, attribute, bail, errors, iteration, unbox};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::collections::BTreeMap;
use std::time::Duration;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    finish: Some(|cx, names| {
        let error = errors::OS_ERROR.value(cx);
        names.set(cx, "error", error);
        add_constants!(cx, names; POLLIN POLLPRI POLLOUT POLLERR POLLHUP POLLNVAL PIPE_BUF);
        Ok(())
    }),
    ..ModuleDef::new("select")
};

#[derive(Default, Trace)]
struct Poll(Untraced<Locked<BTreeMap<i32, i16>>>);

static POLL: TypeDef = TypeDef {
    module: "select",
    methods: &[Methods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Poll>("poll")
};

/// A parameter that is a descriptor, or has one.
pub struct File(pub i32);

impl FromArg<'_> for File {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let number = match unbox(value).as_int() {
            Some(_) => value.clone(),
            None if attribute::find(cx, value, &"fileno".into())?.is_some() => {
                attribute::call_method(cx, value, "fileno", &[])?
            }
            None => bail!(cx, TYPE_ERROR, "argument must be an int, or have a fileno() method."),
        };
        match Int::from_arg(cx, &number, index)?.0 {
            number @ ..0 => bail!(cx, VALUE_ERROR, "file descriptor cannot be a negative integer ({number})"),
            number => Ok(Self(number)),
        }
    }
}

#[builtins]
impl Functions {
    fn poll(cx: &mut Cx) -> Native<Poll> {
        POLL.make(cx, Poll::default())
    }

    fn select(cx: &mut Cx, rlist: &Value, wlist: &Value, xlist: &Value, timeout: Option<Seconds>) -> Result<Tuple> {
        let (mut files, ready) = (Vec::new(), [(); 3].map(|()| List::new()));
        for (kind, (list, events)) in
            [(rlist, libc::POLLIN), (wlist, libc::POLLOUT), (xlist, libc::POLLPRI)].into_iter().enumerate()
        {
            iteration::for_each(cx, list, |cx, file| {
                File::from_arg(cx, &file, kind).map(|it| files.push((kind, file, (it.0, events))))
            })?;
        }
        let events = crate::scheduler::poll(cx, files.iter().map(|file| file.2), timeout.map(|it| it.0))?;
        for ((kind, file, (_, wanted)), events) in files.into_iter().zip(events) {
            if events & libc::POLLNVAL != 0 {
                return Err(os_error::raise(cx, &std::io::Error::from_raw_os_error(libc::EBADF), None));
            } else if events & wanted != 0 || (events != 0 && wanted != libc::POLLPRI) {
                ready[kind].push(cx, file);
            }
        }
        Ok(Tuple::new(ready))
    }
}

#[builtins]
impl Methods {
    #[name("register")]
    #[name("modify")]
    fn register(cx: &mut Cx, this: Native<Poll>, fd: File, eventmask: Option<i64>) {
        this.0
            .get_mut(cx)
            .insert(fd.0, eventmask.map_or(libc::POLLIN | libc::POLLPRI | libc::POLLOUT, |mask| mask as i16));
    }

    fn unregister(cx: &mut Cx, this: Native<Poll>, fd: File) -> Result<()> {
        this.0
            .get_mut(cx)
            .remove(&fd.0)
            .map(drop)
            .ok_or_else(|| creole_python_runtime::raise(cx, &errors::KEY_ERROR, fd.0))
    }

    fn poll(cx: &mut Cx, this: Native<Poll>, timeout: Option<f64>) -> Result<List> {
        let wanted = this.0.cloned(cx);
        let events = crate::scheduler::poll(
            cx,
            wanted.clone(),
            timeout.and_then(|milliseconds| Duration::try_from_secs_f64(milliseconds / 1e3).ok()),
        )?;
        Ok(wanted
            .into_keys()
            .zip(events)
            .filter(|(_, events)| *events != 0)
            .map(|(fd, events)| Tuple::new([fd, events.into()]))
            .collect())
    }
}
