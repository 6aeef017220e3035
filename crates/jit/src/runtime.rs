//! The functions that machine code calls without completing its frames. None runs guest code or looks at a frame.
//!
//! Each is called with words that are valid for its parameters' types: a `Lent` one stays its caller's.

use creole_heap::{Array, Cell, Dict, KeyRef, Kind, Lookup, Native, Object, Str, Tag, Value};
use creole_vm::{Constructor, Cx, Function};
use std::mem::ManuallyDrop as Lent;

/// Strings up to this size are joined without asking whether there is room.
const SMALL_JOIN: usize = 1 << 16;

/// The name and the address of a function, for [`Graph::call`](crate::ir::Graph::call).
macro_rules! function {
    ($module:ident::$name:ident) => {
        (stringify!($name), $crate::ir::Ref::to($module::$name as *const ()))
    };
}

pub(crate) use function;

const UNDECIDED: Lent<Value> = Lent::new(Value::UNSET);

#[inline(always)]
fn lend(value: &Value) -> Lent<Value> {
    // SAFETY: the copy is never dropped, and machine code uses it only while the original stays where it is.
    Lent::new(unsafe { value.duplicate() })
}

/// Values that machine code has put in the buffer.
#[repr(C)]
pub struct Items(*mut Value, usize);

impl Items {
    fn get(&mut self) -> &mut [Value] {
        // SAFETY: machine code has written so many values there, and nothing else uses the buffer meanwhile.
        unsafe { std::slice::from_raw_parts_mut(self.0, self.1) }
    }
}

/// The key is an integer or a string.
pub extern "C" fn find_in_array(cx: &Cx, array: Lent<Array>, key: Lent<Value>, default: Lent<Value>) -> Lent<Value> {
    KeyRef::of(&key).and_then(|key| array.get(key)).map_or(default, |element| lend(element.resolve(cx)))
}

pub extern "C" fn find_in_dict(cx: &Cx, dict: Lent<Dict>, key: Lent<Value>, default: Lent<Value>) -> Lent<Value> {
    match dict.lookup(cx, &key) {
        Lookup::Found(position) => lend(dict.value_at(cx, position)),
        Lookup::Missing { .. } => default,
        Lookup::Undecided => UNDECIDED,
    }
}

/// Whether a string is a key of its own in an array, and does not spell an integer.
pub extern "C" fn is_name(text: Lent<Str>) -> usize {
    matches!(KeyRef::from(&*text), KeyRef::Str(_)).into()
}

/// The array is not shared, and the key is an integer or a string.
pub extern "C" fn place_in_array(mut array: Lent<Array>, key: Lent<Value>) -> *mut Value {
    KeyRef::of(&key).map_or(std::ptr::null_mut(), |key| array.entry(key))
}

/// Gives null if only the language can tell.
pub extern "C" fn place_in_dict(cx: &mut Cx, dict: Lent<Dict>, key: Lent<Value>) -> *mut Value {
    let position = match dict.lookup(cx, &key) {
        Lookup::Found(position) => position,
        Lookup::Missing { hash } => dict.add_at(cx, hash, Value::clone(&key), Value::NULL),
        Lookup::Undecided => return std::ptr::null_mut(),
    };
    dict.place_at(cx, position)
}

/// Lends the key and the value of an array's or a dict's next entry, and gives the position after it, or 0.
pub extern "C" fn next_entry(cx: &Cx, container: Lent<Value>, position: usize, pair: &mut [Lent<Value>; 2]) -> usize {
    let found = match container.kind() {
        Kind::Array(array) => array.at(position).map(|(at, key, value)| (at, lend(&key.into()), value.resolve(cx))),
        Kind::Dict(dict) => dict.at(cx, position).map(|(at, key, value)| (at, lend(key), value)),
        _ => None,
    };
    found.map_or(0, |(at, key, value)| {
        *pair = [key, lend(value)];
        at + 1
    })
}

pub extern "C" fn array_length(array: Lent<Array>) -> usize {
    array.len()
}

pub extern "C" fn dict_length(cx: &Cx, dict: Lent<Dict>) -> usize {
    dict.len(cx)
}

pub extern "C" fn separate(mut array: Array) -> Array {
    array.separate();
    array
}

/// Makes room for one more item in a list, or in a packed array that is not shared.
pub extern "C" fn grow(cx: &mut Cx, mut container: Lent<Value>) {
    match container.as_list() {
        Some(list) => list.items_mut(cx).reserve(1),
        None => container.as_array_mut().and_then(Array::packed_mut).into_iter().for_each(|items| items.reserve(1)),
    }
}

/// Takes the items, and gives the block.
pub extern "C" fn pack(tag: Tag, mut items: Items) -> u64 {
    let items = items.get().iter_mut().map(Value::take);
    Lent::new(creole_vm::quick::pack(tag as u8, items)).bits()
}

/// Takes names and values in turn. The names differ.
pub extern "C" fn keywords(cx: &mut Cx, mut items: Items) -> Dict {
    let keywords = Dict::new();
    for [name, value] in items.get().as_chunks_mut().0 {
        keywords.add(cx, name.as_str().map_or(0, Str::hash_code), name.take(), value.take());
    }
    keywords
}

/// Takes the captures.
pub extern "C" fn closure(cx: &mut Cx, code: &'static creole_vm::Code, mut captures: Items) -> u64 {
    Lent::new(cx.function(code, captures.get().iter_mut().map(Value::take).collect())).bits()
}

/// Moves a variable into a cell of its own, and lends that.
pub extern "C" fn share(variable: &mut Value) -> u64 {
    *variable = Value::cell(Tag::Var, Cell::new(variable.take()));
    variable.bits()
}

/// A bound function with unset parts, and a number that was taken for it.
pub extern "C" fn blank_bound(shape: &'static creole_heap::Shape, number: u32) -> Native<creole_vm::Bound> {
    creole_heap::return_number(number);
    Object::with(shape, creole_vm::Bound { function: Value::UNSET, receiver: Value::UNSET })
}

pub extern "C" fn blank_cell() -> Cell {
    Cell::new(Value::UNSET)
}

/// Takes the captures, which follow the address of the code.
pub fn closure_of(shape: &'static creole_heap::Shape, number: u32, values: &mut [Value]) -> Native<Function> {
    // SAFETY: an unborn closure's first value is the address of its code, which lives as long as the worker.
    let code = unsafe { &*(values[0].bits() as *const creole_vm::Code) };
    creole_heap::return_number(number);
    Object::with(shape, Function::new(code, values[1..].iter_mut().map(Value::take).collect()))
}

pub extern "C" fn numbered_closure(
    shape: &'static creole_heap::Shape,
    number: u32,
    mut values: Items,
) -> Native<Function> {
    closure_of(shape, number, values.get())
}

/// Lends an instance, and then its arguments.
pub extern "C" fn keep_arguments(cx: &mut Cx, mut given: Items) {
    let given = given.get();
    Constructor::keep_arguments(cx, &given[0], &given[1..]);
}

/// Lends the items at a position of the two sequences in a tuple, and says whether there are any.
pub extern "C" fn next_row(cx: &Cx, sequences: Lent<Value>, position: usize, row: &mut [Lent<Value>; 2]) -> usize {
    let found = creole_vm::quick::pair_at(cx, &sequences, position, creole_vm::Pairing::Parallel as i64);
    found.map(|(first, second)| *row = [first, lend(second)]).is_some().into()
}

/// The parts are strings and integers.
#[inline(always)]
fn joined_size(parts: &[Value]) -> Option<usize> {
    let digits = |number: i64| 2 + number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize;
    let sizes = parts.iter().map(|part| part.as_str().map_or_else(|| digits(part.bits() as i64), |text| text.len()));
    Some(sizes.sum()).filter(|&size| size <= SMALL_JOIN)
}

#[inline(always)]
fn append_all(text: &mut Str, parts: &[Value]) -> u64 {
    for part in parts {
        match part.as_str() {
            Some(part) => text.append(part),
            None => text.push_int(part.bits() as i64),
        }
    }
    text.address() as u64
}

/// Gives a new string, or 0 if it would be large.
pub extern "C" fn join(mut parts: Items) -> u64 {
    let parts = parts.get();
    joined_size(parts).map_or(0, |size| append_all(&mut Lent::new(Str::with_capacity(size)), parts))
}

/// Takes the string and gives it back longer. Gives 0, and takes nothing, if the parts are large or include it.
pub extern "C" fn append(mut text: Lent<Str>, mut parts: Items) -> u64 {
    let parts = parts.get();
    let is_apart = parts.iter().all(|part| part.bits() != text.address() as u64);
    joined_size(parts).filter(|_| is_apart).map_or(0, |more| {
        text.reserve(more);
        append_all(&mut text, parts)
    })
}

pub extern "C" fn same_text(left: Lent<Str>, right: Lent<Str>) -> usize {
    (left == right).into()
}

pub extern "C" fn is_ascii(text: Lent<Str>) -> usize {
    text.is_ascii().into()
}

pub extern "C" fn is_utf8(text: Lent<Str>) -> usize {
    text.is_utf8().into()
}

pub extern "C" fn instantiate(cx: &mut Cx, constructor: &Constructor) -> Object {
    constructor.instantiate(cx)
}

pub extern "C" fn take_number() -> u64 {
    creole_heap::take_number().into()
}

pub extern "C" fn return_number(number: u32) {
    creole_heap::return_number(number);
}

/// An object with unset slots, and a number that was taken for it.
pub extern "C" fn blank_object(shape: &'static creole_heap::Shape, number: u32) -> Object {
    creole_heap::return_number(number);
    Object::new(shape)
}

pub extern "C" fn blank_tuple(length: usize) -> u64 {
    Lent::new(Value::from(creole_heap::Tuple::new((0..length).map(|_| Value::UNSET)))).bits()
}

/// Gives 0, or else -1 if only the language can tell.
pub extern "C" fn is_of_unloaded_class(language: &creole_vm::Language, value: Lent<Value>) -> i64 {
    creole_vm::quick::is_a(language, &value, &Value::NULL).map_or(-1, i64::from)
}

/// Gives unset if the parameter has no default.
pub extern "C" fn default_argument(cx: &Cx, function: Lent<Native<Function>>, index: usize) -> Value {
    function.defaults.get(cx).get(index).cloned().unwrap_or_default()
}

pub extern "C" fn aliasing_cell(container: Value) -> Cell {
    Cell::aliasing(container)
}

/// An array becomes a view of its own.
pub extern "C" fn view_array(value: Value) -> Value {
    if value.tag() == Tag::Array { Value::cell(Tag::DictView, Cell::new(value)) } else { value }
}

/// A dict view becomes the array that it shows.
pub extern "C" fn unview_array(cx: &Cx, value: Value) -> Value {
    if let Kind::DictView(tie) = value.kind() { tie.get(cx).clone() } else { value }
}

/// Makes a variable's binding a reference, and lends its cell.
pub extern "C" fn refer(binding: &mut Value) -> usize {
    binding.make_reference().address()
}

/// Ties the array in a place, and lends the tie's cell.
pub extern "C" fn tie(place: &mut Value) -> usize {
    place.make_tie().map_or(0, |cell| cell.address())
}

/// Unsets the cell that assigning to this one would write, and lends it.
pub extern "C" fn vacate(cx: &mut Cx, cell: Lent<Cell>) -> usize {
    let inner = cell.raw(cx);
    match inner.as_cell().filter(|_| inner.tag() >= Tag::Ref).cloned() {
        Some(inner) => {
            inner.set(cx, Value::UNSET);
            inner.address()
        }
        None => {
            cell.set(cx, Value::UNSET);
            cell.address()
        }
    }
}

/// A seeded xorshift generator.
pub fn next_random(state: &std::cell::Cell<u64>) -> u64 {
    state.update(|bits| bits ^ bits << 13);
    state.update(|bits| bits ^ bits >> 7);
    state.update(|bits| bits ^ bits << 17);
    state.get()
}

/// True on most calls.
pub extern "C" fn is_lucky(state: &std::cell::Cell<u64>) -> usize {
    (!next_random(state).is_multiple_of(16)).into()
}
