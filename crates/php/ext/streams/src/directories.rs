//! Listing directories.

use crate::context;
use crate::open::{Place, locate, warn_about};
use crate::user::Wrapper;
use creole_heap::{Array, Str, Value};
use creole_io::describe;
use creole_php_runtime::resource::{self, Handle};
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{class, convert, errors, local, names, restore, throw};
use creole_php_support::{FALSE, OrFalse, Path, deprecated, fail, type_error, value_error};
use creole_vm::{Cx, Result, builtins};
use rustix::fs::{Dir, Mode, OFlags};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

enum Listing {
    Local(RefCell<Dir>),
    /// With the number that have been read.
    Known(Vec<Str>, Cell<usize>),
    User(Wrapper),
}

impl Handle for Listing {
    fn kind(&self) -> &'static str {
        "stream"
    }

    fn close(&self, cx: &mut Cx) -> Result<()> {
        if let Self::User(wrapper) = self { wrapper.try_call(cx, "dir_closedir", &[]).map(drop) } else { Ok(()) }
    }
}

pub fn open_local(path: &[u8]) -> rustix::io::Result<Dir> {
    rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).and_then(Dir::new)
}

impl Listing {
    /// Warns if it fails, and gives the system's error if there is one.
    fn open(cx: &mut Cx, path: &Path, context: Option<&Value>) -> Result<std::result::Result<Self, i32>> {
        let context = context::chosen(cx, context, 1)?;
        let listing = match locate(cx, path)? {
            _ if path.is_empty() => return Ok(Err(0)),
            Place::Local(path) if !basedir::check(cx, &path)? => {
                Err((basedir::REFUSAL.into(), rustix::io::Errno::PERM.raw_os_error()))
            }
            Place::Local(path) => open_local(&path)
                .map(|it| Self::Local(it.into()))
                .map_err(|error| (describe(&error.into()), error.raw_os_error())),
            Place::User(class) => Wrapper::new(cx, class, &context)?
                .begin(cx, "dir_opendir", &[path.0.clone().into(), 0.into()])?
                .map(Self::User)
                .map_err(|why| (why, 0)),
            Place::Added(scheme, rest) => {
                (scheme.names)(cx, &rest)?.map(|names| Self::Known(names, Cell::new(0))).map_err(|why| (why, 0))
            }
            _ => Err(("not implemented".into(), 0)),
        };
        listing.map_or_else(
            |(why, number)| warn_about(cx, path, format!("Failed to open directory: {why}")).map(|()| Err(number)),
            |listing| Ok(Ok(listing)),
        )
    }

    fn next(&self, cx: &mut Cx) -> Result<Option<Str>> {
        match self {
            Self::Local(entries) => {
                Ok(entries.borrow_mut().next().and_then(|entry| Some(entry.ok()?.file_name().to_bytes().into())))
            }
            Self::Known(names, read) => Ok(names.get(read.replace(read.get() + 1)).cloned()),
            Self::User(wrapper) => wrapper
                .call(cx, "dir_readdir", &[])?
                .filter(|name| name.as_bool().is_none())
                .map(|name| convert::to_string(cx, &name))
                .transpose(),
        }
    }
}

#[derive(Default)]
struct LastOpened(Value);

fn listing(cx: &mut Cx, given: Option<&Value>) -> Result<(Value, Rc<Listing>)> {
    let value = match given.filter(|given| !given.is_null()) {
        Some(given) => given.clone(),
        None => {
            deprecated(cx, "Passing null is deprecated, instead the last opened directory stream should be provided")?;
            local::<LastOpened>(cx).0.clone()
        }
    };
    match resource::of(&value).map(|it| (it.handle(), it.is_open())) {
        Some((Some(listing), _)) => Ok((value, listing)),
        Some((_, true)) => Err(errors::argument_error(cx, "TypeError", 0, "must be a valid Directory resource")),
        Some(_) => Err(errors::argument_error(cx, "TypeError", 0, "must be an open stream resource")),
        None if value.is_unset() => throw!(cx, "TypeError", "No resource supplied"),
        None => Err(type_error(cx, 0, "resource or null", &value)),
    }
}

#[builtins]
impl Functions {
    fn opendir(cx: &mut Cx, directory: Path, context: Option<&Value>) -> Result<Value> {
        let handle = Listing::open(cx, &directory, context)?.ok().map(|listing| resource::new(cx, Rc::new(listing)));
        Ok(handle.inspect(|handle| local::<LastOpened>(cx).0 = handle.clone()).or_false())
    }

    fn dir(cx: &mut Cx, directory: Path, context: Option<&Value>) -> Result<Value> {
        let (handle, class) = (Self::opendir(cx, directory.clone(), context)?, names::builtin_class(cx, "Directory"));
        if handle.is(&FALSE) {
            return Ok(handle);
        }
        let object = class::blank_instance(cx, class)?;
        restore::set_property(cx, &object, &"path".into(), directory.0.into())?;
        restore::set_property(cx, &object, &"handle".into(), handle).map(|()| object.into())
    }

    fn readdir(cx: &mut Cx, dir_handle: Option<&Value>) -> Result<Value> {
        listing(cx, dir_handle)?.1.next(cx).map(OrFalse::or_false)
    }

    fn rewinddir(cx: &mut Cx, dir_handle: Option<&Value>) -> Result<()> {
        match &*listing(cx, dir_handle)?.1 {
            Listing::Local(entries) => entries.borrow_mut().rewind(),
            Listing::Known(_, read) => read.set(0),
            Listing::User(wrapper) => drop(wrapper.try_call(cx, "dir_rewinddir", &[])?),
        }
        Ok(())
    }

    fn closedir(cx: &mut Cx, dir_handle: Option<&Value>) -> Result<()> {
        let (handle, _) = listing(cx, dir_handle)?;
        if local::<LastOpened>(cx).0.is(&handle) {
            local::<LastOpened>(cx).0 = Value::UNSET;
        }
        resource::of(&handle).map_or(Ok(()), |resource| resource.close(cx))
    }

    fn scandir(
        cx: &mut Cx,
        directory: Path,
        #[default(0)] sorting_order: i64,
        context: Option<&Value>,
    ) -> Result<Value> {
        let listing = match Listing::open(cx, &directory, context)? {
            Ok(listing) => listing,
            Err(_) if directory.is_empty() => return Err(value_error(cx, 0, "must not be empty")),
            Err(number) => {
                return fail(cx, format!("(errno {number}): {}", describe(&std::io::Error::from_raw_os_error(number))));
            }
        };
        let mut names =
            std::iter::from_fn(|| cx.poll().and_then(|()| listing.next(cx)).transpose()).collect::<Result<Vec<_>>>()?;
        match sorting_order {
            0 => names.sort_by(|a, b| a.cmp(b)),
            2 => {}
            _ => names.sort_by(|a, b| b.cmp(a)),
        }
        listing.close(cx).map(|()| Array::from_iter(names).into())
    }
}
