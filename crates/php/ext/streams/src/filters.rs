//! Attaching stream filters, and the filters that programs write.

use crate::handle::{Open, StreamArgument, silent, through};
use crate::layers;
use creole_heap::{Array, Cell, Object, Str, Tag, Value, Weak};
use creole_io::Filter;
use creole_php_runtime::resource::{self, Handle};
use creole_php_runtime::{class, convert, local, member, names, restore};
use creole_php_support::{FALSE, value_error, warning};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;

pub const READ: i64 = 1;
pub const WRITE: i64 = 2;
const PASS_ON: i64 = 2;
const FEED_ME: i64 = 1;

#[derive(Default)]
struct Brigade(RefCell<VecDeque<Str>>);

impl Handle for Brigade {
    fn kind(&self) -> &'static str {
        "userfilter.bucket brigade"
    }
}

struct UserFilter {
    object: Object,
    stream: Option<Weak>,
}

impl UserFilter {
    fn run(&self, cx: &mut Cx, piece: Vec<u8>, is_last: bool) -> Result<Option<Vec<u8>>> {
        let (input, output) = (Rc::new(Brigade::default()), Rc::new(Brigade::default()));
        input.0.borrow_mut().extend((!piece.is_empty()).then(|| piece.into()));
        let arguments = [
            resource::new(cx, input.clone()),
            resource::new(cx, output.clone()),
            Value::cell(Tag::Ref, Cell::new(0.into())),
            is_last.into(),
        ];
        // A stream that is dying, or that the program never saw, has no resource to show.
        let stream = self.stream.as_ref().and_then(Weak::upgrade).map_or_else(|| arguments[0].clone(), Value::from);
        let has_property = member::properties(cx, &self.object).iter().any(|property| property.name == "stream");
        let show = |cx: &mut Cx, value| {
            if has_property { restore::set_property(cx, &self.object, &"stream".into(), value) } else { Ok(()) }
        };
        show(cx, stream)?;
        let verdict = member::call(cx, &(&self.object).into(), "filter", &arguments)?;
        show(cx, Value::NULL)?;
        if !input.0.borrow().is_empty() {
            warning(cx, "Unprocessed filter buckets remaining on input brigade")?;
        }
        Ok(match convert::to_int(cx, &verdict)? {
            PASS_ON => Some(output.0.take().iter().flat_map(|bucket| bucket.iter().copied()).collect()),
            verdict => (verdict == FEED_ME).then(Vec::new),
        })
    }
}

impl Filter<Cx> for UserFilter {
    fn pass(&mut self, cx: &mut Cx, piece: Vec<u8>, is_last: bool) -> io::Result<Vec<u8>> {
        self.run(cx, piece, is_last).map_err(through)?.ok_or_else(silent)
    }

    fn close(&mut self, cx: &mut Cx) -> io::Result<()> {
        member::call_if_defined(cx, &(&self.object).into(), "onclose", &[]).map(drop).map_err(through)
    }
}

#[derive(Default)]
struct Registry {
    classes: Array,
    last_number: u64,
}

fn create(cx: &mut Cx, stream: &Value, name: &Str, parameters: &Value) -> Result<Option<Box<dyn Filter<Cx>>>> {
    if let Some(filter) = crate::conversions::create(cx, name, parameters)? {
        return Ok(Some(filter));
    }
    let text = name.lossy();
    if let Some((family, rest)) = layers::families(cx).find_map(|it| Some((it, text.strip_prefix(it.prefix)?))) {
        return (family.create)(cx, rest, parameters);
    }
    let families = memchr::memrchr_iter(b'.', name).map(|dot| Str::from([&name[..=dot], b"*"].concat()));
    let classes = &local::<Registry>(cx).classes;
    let Some(class_name) =
        [name.clone()].into_iter().chain(families).find_map(|key| classes.get(&key)?.as_str().cloned())
    else {
        return Ok(None);
    };
    let Some(class) = names::find_class(cx, &class_name)? else {
        return warning(
            cx,
            format!("User-filter \"{name}\" requires class \"{class_name}\", but that class is not defined"),
        )
        .map(|()| None);
    };
    let object = class::blank_instance(cx, class)?;
    restore::set_property(cx, &object, &"filtername".into(), name.into())?;
    parameters.if_set().map(|given| restore::set_property(cx, &object, &"params".into(), given.clone())).transpose()?;
    let is_refused =
        member::call_if_defined(cx, &(&object).into(), "oncreate", &[])?.is_some_and(|verdict| verdict.is(&FALSE));
    Ok((!is_refused).then(|| Box::new(UserFilter { object, stream: stream.as_object().map(Weak::new) }) as _))
}

/// Adds a filter in some directions, or in those of the stream's mode, and gives its number.
pub fn attach(
    cx: &mut Cx,
    (open, stream): (&Open, &Value),
    name: &Str,
    directions: i64,
    parameters: &Value,
    appends: bool,
) -> Result<Option<u64>> {
    local::<Registry>(cx).last_number += 1;
    let number = local::<Registry>(cx).last_number;
    for (direction, letters) in [(READ, &b"r+"[..]), (WRITE, b"waxc+")] {
        if if directions & (READ | WRITE) == 0 {
            !open.mode.iter().any(|letter| letters.contains(letter))
        } else {
            directions & direction == 0
        } {
            continue;
        }
        let Some(filter) = create(cx, stream, name, parameters)? else {
            return warning(cx, format!("Unable to create or locate filter \"{name}\"")).map(|()| None);
        };
        let added = open.attempt(cx, |stream, cx| {
            match (direction, appends) {
                (READ, true) => stream.append_read_filter(cx, number, filter)?,
                (READ, false) => stream.read_filters.insert(0, (number, filter)),
                (_, true) => stream.write_filters.push((number, filter)),
                (_, false) => stream.write_filters.insert(0, (number, filter)),
            }
            Ok(())
        })?;
        if added.is_none() {
            return warning(cx, "Filter failed to process pre-buffered data").map(|()| None);
        }
    }
    Ok(Some(number))
}

struct Attached(std::rc::Weak<Open>, u64);

impl Handle for Attached {
    fn kind(&self) -> &'static str {
        "stream filter"
    }
}

fn add(
    cx: &mut Cx,
    stream: &Value,
    name: &Str,
    directions: i64,
    parameters: Option<&Value>,
    appends: bool,
) -> Result<Value> {
    let StreamArgument(open) = StreamArgument::from_arg(cx, stream, 0)?;
    let number = attach(cx, (&open, stream), name, directions, parameters.unwrap_or(&Value::UNSET), appends)?;
    Ok(number.map_or(FALSE, |number| resource::new(cx, Rc::new(Attached(Rc::downgrade(&open), number)))))
}

fn bucket(cx: &mut Cx, data: Str) -> Result<Object> {
    let class = names::builtin_class(cx, "StreamBucket");
    let bucket = class::blank_instance(cx, class)?;
    let fields = [("datalen", data.len().into()), ("dataLength", data.len().into()), ("data", data.into())];
    fields
        .into_iter()
        .try_for_each(|(name, value)| restore::set_property(cx, &bucket, &name.into(), value))
        .map(|()| bucket)
}

fn put(cx: &mut Cx, brigade: &Value, bucket: Object, place: fn(&mut VecDeque<Str>, Str)) -> Result<()> {
    let brigade = resource::argument::<Brigade>(cx, brigade, 0, "userfilter.bucket brigade")?;
    let data = member::get(cx, &bucket.into(), &"data".into(), 0)?;
    convert::to_string(cx, &data).map(|data| place(&mut brigade.0.borrow_mut(), data))
}

#[builtins]
impl Functions {
    fn stream_filter_append(
        cx: &mut Cx,
        stream: &Value,
        filter_name: Str,
        #[default(0)] mode: i64,
        params: Option<&Value>,
    ) -> Result<Value> {
        add(cx, stream, &filter_name, mode, params, true)
    }

    fn stream_filter_prepend(
        cx: &mut Cx,
        stream: &Value,
        filter_name: Str,
        #[default(0)] mode: i64,
        params: Option<&Value>,
    ) -> Result<Value> {
        add(cx, stream, &filter_name, mode, params, false)
    }

    fn stream_filter_remove(cx: &mut Cx, stream_filter: &Value) -> Result<bool> {
        let attached = resource::argument::<Attached>(cx, stream_filter, 0, "stream filter")?;
        resource::of(stream_filter).map(|resource| resource.close(cx)).transpose()?;
        attached.0.upgrade().map_or(Ok(false), |open| {
            Ok(open.attempt(cx, |stream, cx| stream.remove_filter(cx, attached.1))?.is_some())
        })
    }

    fn stream_filter_register(cx: &mut Cx, filter_name: Str, class: Str) -> Result<bool> {
        if let Some(index) = [&filter_name, &class].iter().position(|name| name.is_empty()) {
            return Err(value_error(cx, index, "must be a non-empty string"));
        }
        let classes = &mut local::<Registry>(cx).classes;
        let is_free =
            classes.get(&filter_name).is_none() && crate::conversions::LISTED.iter().all(|own| filter_name != *own);
        Ok(is_free.then(|| classes.insert(&filter_name, class)).is_some())
    }

    fn stream_get_filters(cx: &mut Cx) -> Array {
        let built_in = crate::conversions::LISTED.map(Value::from);
        layers::families(cx)
            .map(|family| format!("{}*", family.prefix).into())
            .chain(built_in)
            .chain(local::<Registry>(cx).classes.iter().map(|(name, _)| name.into()))
            .collect()
    }

    fn stream_bucket_make_writeable(cx: &mut Cx, brigade: &Value) -> Result<Option<Object>> {
        let first =
            resource::argument::<Brigade>(cx, brigade, 0, "userfilter.bucket brigade")?.0.borrow_mut().pop_front();
        first.map(|data| bucket(cx, data)).transpose()
    }

    fn stream_bucket_new(cx: &mut Cx, stream: &Value, buffer: Str) -> Result<Object> {
        resource::of(stream).ok_or_else(|| creole_php_support::type_error(cx, 0, "resource", stream))?;
        bucket(cx, buffer)
    }

    fn stream_bucket_append(cx: &mut Cx, brigade: &Value, bucket: Object) -> Result<()> {
        put(cx, brigade, bucket, VecDeque::push_back)
    }

    fn stream_bucket_prepend(cx: &mut Cx, brigade: &Value, bucket: Object) -> Result<()> {
        put(cx, brigade, bucket, VecDeque::push_front)
    }
}
