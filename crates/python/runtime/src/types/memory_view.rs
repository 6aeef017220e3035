//! `memoryview`.

use super::slice::Slice;
use super::text::Strand;
use crate::buffer::{Format, Layout, View, item_bytes};
use crate::native::type_name;
use crate::{PYTHON, TypeDef, attribute, bail, errors, iteration, protocol, sequence};
use creole_heap::{List, Native, Str, Tuple, Value};
use creole_vm::{Arguments, Bytes, Cx, FromArg, Keywords, Result, builtins};

pub static MEMORY_VIEW: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS, Exporting::BUILTINS],
    class_methods: &[super::alias::Generic::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<View>("memoryview")
};

/// A parameter that is a view which has not been released.
struct Open(Native<View>);

impl FromArg<'_> for Open {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let view = Native::<View>::from_arg(cx, value, index)?;
        view.check(cx).map(|()| Self(view))
    }
}

fn item_at(cx: &mut Cx, view: &View, offset: usize) -> Value {
    let bytes = item_bytes(view.bytes_at(cx, offset, view.layout.format.size()));
    view.layout.format.unpack(cx, bytes)
}

fn strides(layout: &Layout) -> Vec<isize> {
    let inner =
        |dimension: usize| (layout.format.size() * layout.shape[dimension + 1..].iter().product::<usize>()) as isize;
    (0..layout.shape.len()).map(|dimension| if dimension == 0 { layout.stride } else { inner(dimension) }).collect()
}

fn nested_list(cx: &mut Cx, view: &View, offset: usize, shape: &[usize], strides: &[isize]) -> Value {
    let Some((&length, inner)) = shape.split_first() else { return item_at(cx, view, offset) };
    List::from_iter((0..length).map(|index| {
        nested_list(cx, view, offset.wrapping_add_signed(index as isize * strides[0]), inner, &strides[1..])
    }))
    .into()
}

/// The offset of the item that an index or a tuple of them picks.
fn locate(cx: &mut Cx, layout: &Layout, key: &Value) -> Result<usize> {
    let keys = key.as_tuple().map_or(std::slice::from_ref(key), |keys| keys);
    if keys.iter().all(|key| key.payload::<Slice>().is_some()) && !keys.is_empty() {
        bail!(cx, NOT_IMPLEMENTED_ERROR, "multi-dimensional slicing is not implemented");
    } else if !keys.iter().all(|key| sequence::has_index(cx, key)) || keys.len() > layout.shape.len() {
        bail!(cx, TYPE_ERROR, "memoryview: invalid slice key");
    } else if keys.len() < layout.shape.len() {
        bail!(cx, NOT_IMPLEMENTED_ERROR, "multi-dimensional sub-views are not implemented");
    }
    keys.iter().zip(strides(layout)).enumerate().try_fold(layout.offset, |offset, (dimension, (key, stride))| {
        match sequence::position(sequence::sized_index(cx, key, &errors::INDEX_ERROR)?, layout.shape[dimension]) {
            Some(position) => Ok(offset.wrapping_add_signed(position as isize * stride)),
            None => bail!(cx, INDEX_ERROR, "index out of bounds on dimension {}", dimension + 1),
        }
    })
}

fn sliced(cx: &mut Cx, layout: &Layout, slice: &Slice) -> Result<Layout> {
    let (start, step, count) = slice.indices(cx, layout.rows())?;
    let shape = std::iter::once(count).chain(layout.shape.iter().skip(1).copied()).collect();
    let (offset, stride) = if count == 0 {
        (0, layout.stride)
    } else {
        (layout.row_offset(start as usize), layout.stride.saturating_mul(step as isize))
    };
    Ok(Layout { offset, shape, stride, ..layout.clone() })
}

/// The methods of every builtin type that has bytes to show.
#[builtins]
impl Exporting {
    fn __buffer__(cx: &mut Cx, this: &Value, _flags: i64) -> Result<Native<View>> {
        if Strand::of(cx, this).is_none_or(|strand| strand.is_text()) {
            bail!(cx, TYPE_ERROR, "a bytes-like object is required, not '{}'", type_name(cx, this));
        }
        Methods::__new__(cx, &Value::NULL, this)
    }

    fn __release_buffer__(cx: &mut Cx, _this: &Value, view: Native<View>) -> Result<()> {
        Methods::release(cx, view, &[])
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, _class: &Value, object: &Value) -> Result<Native<View>> {
        match View::of(cx, object)? {
            Some(view) => Ok(MEMORY_VIEW.make(cx, view)),
            None => {
                bail!(cx, TYPE_ERROR, "memoryview: a bytes-like object is required, not '{}'", type_name(cx, object))
            }
        }
    }

    #[name("release")]
    #[name("__exit__")]
    fn release(cx: &mut Cx, this: Native<View>, _exception: &[Value]) -> Result<()> {
        if this.users.get() > 0 {
            bail!(cx, BUFFER_ERROR, "memoryview has {} exported buffer", this.users.get());
        }
        this.export.take();
        this.owners.set(cx, Default::default());
        Ok(())
    }

    fn __enter__(this: Open) -> Native<View> {
        this.0
    }

    fn __len__(cx: &mut Cx, this: Open) -> Result<usize> {
        this.0
            .layout
            .shape
            .first()
            .copied()
            .ok_or_else(|| crate::raise(cx, &errors::TYPE_ERROR, "0-dim memory has no length"))
    }

    fn __getitem__(cx: &mut Cx, this: Open, key: &Value) -> Result<Value> {
        let Some(slice) = key.payload::<Slice>() else {
            let offset = locate(cx, &this.0.layout, key)?;
            return this.0.check(cx).map(|()| item_at(cx, &this.0, offset));
        };
        let view = this.0.with_layout(cx, this.0.layout.0.clone());
        let layout = sliced(cx, &view.layout, slice)?;
        let part = view.with_layout(cx, layout);
        Ok(MEMORY_VIEW.make(cx, part).into())
    }

    fn __setitem__(cx: &mut Cx, this: Open, key: &Value, value: &Value) -> Result<()> {
        let (view, format) = (&this.0, this.0.layout.format);
        if view.layout.is_read_only {
            bail!(cx, TYPE_ERROR, "cannot modify read-only memory");
        }
        let Some(slice) = key.payload::<Slice>() else {
            let offset = locate(cx, &view.layout, key)?;
            let Some(bytes) = format.pack(cx, value)? else {
                bail!(cx, VALUE_ERROR, "memoryview: invalid value for format '{}'", char::from(format.0))
            };
            return view.check(cx).map(|()| view.write_at(cx, offset, &bytes[..format.size()]));
        };
        let (target, source) = (sliced(cx, &view.layout, slice)?, Self::__new__(cx, &Value::NULL, value)?);
        if (target.format, &target.shape) != (source.layout.format, &source.layout.shape) {
            bail!(cx, VALUE_ERROR, "memoryview assignment: lvalue and rvalue have different structures");
        }
        view.check(cx)?;
        let (bytes, run) =
            (source.to_bytes(cx), if target.is_contiguous() { target.size() } else { target.row_size() });
        bytes.chunks(run.max(1)).enumerate().for_each(|(row, bytes)| view.write_at(cx, target.row_offset(row), bytes));
        Ok(())
    }

    fn __delitem__(cx: &mut Cx, this: Open, _key: &Value) -> Result<()> {
        bail!(
            cx,
            TYPE_ERROR,
            "cannot {} memory",
            if this.0.layout.is_read_only { "modify read-only" } else { "delete" }
        )
    }

    fn __iter__(cx: &mut Cx, this: Open) -> Result<Value> {
        Self::__len__(cx, Open(this.0.clone())).map(|_| iteration::by_index(cx, this.0.into()))
    }

    fn __eq__(cx: &mut Cx, this: Native<View>, other: &Value) -> Result<Value> {
        if this.is_released(cx) || other.payload::<View>().is_some_and(|other| other.is_released(cx)) {
            return Ok(other.is(&this.into()).into());
        }
        let Some(other) = View::of(cx, other)? else { return Ok(super::object::not_implemented(cx)) };
        if (this.layout.format, other.layout.format) == (Format::BYTE, Format::BYTE) {
            return Ok((this.layout.shape == other.layout.shape && this.to_bytes(cx) == other.to_bytes(cx)).into());
        }
        let [own, other] = [&*this, &other]
            .map(|view| nested_list(cx, view, view.layout.offset, &view.layout.shape, &strides(&view.layout)));
        protocol::equal(cx, &own, &other).map(Value::from)
    }

    fn __hash__(cx: &mut Cx, this: Native<View>) -> Result<i64> {
        if let Some(known) = this.hash.get() {
            return Ok(known);
        }
        let this = this.check(cx).map(|()| Open(this))?;
        if !this.0.layout.is_read_only {
            bail!(cx, VALUE_ERROR, "cannot hash writable memoryview object");
        } else if this.0.layout.format.size() > 1 {
            bail!(cx, VALUE_ERROR, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
        }
        let hash = this
            .0
            .while_in_use(cx, |cx| crate::mapping::hash(cx, &this.0.owners.cloned(cx).0))
            .map(|_| this.0.to_bytes(cx).hash_code() as i64)?;
        this.0.hash.set(Some(hash));
        Ok(hash)
    }

    fn __repr__(cx: &mut Cx, this: Native<View>) -> String {
        format!("<{}memory at {:#x}>", if this.is_released(cx) { "released " } else { "" }, this.object().address())
    }

    fn tolist(cx: &mut Cx, this: Open) -> Value {
        nested_list(cx, &this.0, this.0.layout.offset, &this.0.layout.shape, &strides(&this.0.layout))
    }

    fn tobytes(cx: &mut Cx, this: Open, _order: Option<Str>) -> Bytes {
        Bytes(this.0.to_bytes(cx))
    }

    fn hex(cx: &mut Cx, this: Open, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        let method = attribute::named(cx, &Value::bytes(this.0.to_bytes(cx)), "hex")?;
        this.0.while_in_use(cx, |cx| {
            cx.call_from(&PYTHON, &method, Arguments::new(arguments).with_named(keywords.pairs(cx)))
        })
    }

    fn count(cx: &mut Cx, this: Open, value: Value) -> Result<Value> {
        let items = Self::tolist(cx, this);
        attribute::call_method(cx, &items, "count", &[value])
    }

    fn index(cx: &mut Cx, this: Open, arguments: &[Value]) -> Result<Value> {
        let items = Self::tolist(cx, this);
        attribute::call_method(cx, &items, "index", arguments)
    }

    fn toreadonly(cx: &mut Cx, this: Open) -> Native<View> {
        let view = this.0.with_layout(cx, Layout { is_read_only: true, ..this.0.layout.0.clone() });
        MEMORY_VIEW.make(cx, view)
    }

    fn cast(cx: &mut Cx, this: Open, format: Str, shape: Option<&Value>) -> Result<Native<View>> {
        const MOST_DIMENSIONS: usize = 64;
        let (old, letters) = (&*this.0.layout, format.strip_prefix(b"@").unwrap_or(&format));
        let Some(format) = letters.first().filter(|_| letters.len() == 1).and_then(|&letter| Format::new(letter))
        else {
            bail!(
                cx,
                VALUE_ERROR,
                "memoryview: destination format must be a native single character format prefixed with an optional '@'"
            )
        };
        let shape: Vec<_> = match shape {
            Some(shape) => iteration::collect(cx, shape)?
                .iter()
                .map(|it| Ok(protocol::index(cx, it)?.max(0) as usize))
                .collect::<Result<_>>()?,
            None => vec![old.size() / format.size()],
        };
        if !old.is_contiguous() {
            bail!(cx, TYPE_ERROR, "memoryview: casts are restricted to C-contiguous views");
        } else if format.size() > 1 && old.format.size() > 1 {
            bail!(cx, TYPE_ERROR, "memoryview: cannot cast between two non-byte formats");
        } else if shape.len() > MOST_DIMENSIONS || (shape.len() > 1 && shape.contains(&0)) {
            bail!(
                cx,
                VALUE_ERROR,
                "memoryview.cast(): the shape must have at most {MOST_DIMENSIONS} dimensions, each greater than 0"
            );
        } else if shape.iter().try_fold(format.size(), |size, &length| size.checked_mul(length)) != Some(old.size()) {
            bail!(cx, TYPE_ERROR, "memoryview: length is not a multiple of itemsize");
        }
        let layout = Layout { format, shape, ..old.clone() };
        this.0.check(cx)?;
        let view = this.0.with_layout(cx, Layout { stride: layout.row_size() as isize, ..layout });
        Ok(MEMORY_VIEW.make(cx, view))
    }
}

#[builtins]
impl Getters {
    fn obj(cx: &mut Cx, this: Open) -> Value {
        this.0.owners.cloned(cx).0
    }

    fn readonly(this: Open) -> bool {
        this.0.layout.is_read_only
    }

    fn nbytes(this: Open) -> usize {
        this.0.layout.size()
    }

    fn itemsize(this: Open) -> usize {
        this.0.layout.format.size()
    }

    fn format(this: Open) -> Str {
        Str::byte(this.0.layout.format.0)
    }

    fn ndim(this: Open) -> usize {
        this.0.layout.shape.len()
    }

    fn shape(this: Open) -> Tuple {
        Tuple::new(this.0.layout.shape.clone())
    }

    fn strides(this: Open) -> Tuple {
        strides(&this.0.layout).into_iter().map(|stride| stride as i64).collect()
    }

    fn suboffsets(_this: Open) -> Tuple {
        Tuple::empty()
    }

    #[name("contiguous")]
    #[name("c_contiguous")]
    fn contiguous(this: Open) -> bool {
        this.0.layout.is_contiguous()
    }

    fn f_contiguous(this: Open) -> bool {
        this.0.layout.is_contiguous() && this.0.layout.shape.len() < 2
    }
}
