//! Explains the errors that come from taking a PHP array for a list.

use crate::{PYTHON, errors};
use creole_bytecode::Tag;
use creole_heap::{Tuple, Value};
use creole_vm::{Cx, Thrown, Type};

pub const ARRAYS_ARE_DICTS: &str =
    "a PHP array is a dict in Python: call to_list() on it, or put declare(py_lists=1); in the PHP file";

/// How far up the stack the array may be.
const FRAMES_SEARCHED: usize = 6;

/// The address of the array whose keys were last looped over.
#[derive(Default)]
struct LastLooped(std::cell::Cell<u64>);

pub fn note_loop(cx: &mut Cx, subject: &Value) {
    if subject.tag() == Tag::DictView {
        cx.state::<LastLooped>().0.set(subject.bits());
    }
}

/// Adds the advice to an error that speaks of a dict, or of the integers that a loop got for keys, while the code
/// that failed holds an array that looks like a list.
pub fn explain(cx: &mut Cx, exception: &Value) {
    let Some(thrown) = exception.payload::<Thrown>() else { return };
    if ![&errors::TYPE_ERROR, &errors::ATTRIBUTE_ERROR].iter().any(|class| Type::of(exception) == Some(class.get(cx))) {
        return;
    }
    let frames = || cx.frames().take(FRAMES_SEARCHED).take_while(|frame| frame.code().language == &PYTHON);
    if !frames().flat_map(|frame| frame.registers(cx)).any(|it| it.resolve(cx).tag() == Tag::DictView) {
        return;
    }
    let Some([message]) = thrown.arguments.get(cx).as_tuple().map(|arguments| &arguments[..]) else { return };
    let Some(message) = message.as_str().map(ToString::to_string).filter(|it| !it.contains("PHP array")) else {
        return;
    };

    let mentions = |words: &[&str]| message.split(|it: char| !it.is_alphanumeric()).any(|word| words.contains(&word));
    let (of_dict, of_keys, looped) =
        (mentions(&["dict", "dicts"]), mentions(&["int"]), cx.state::<LastLooped>().0.get());
    let is_suspect = |value: &Value| {
        let array = value.as_cell().filter(|_| value.tag() == Tag::DictView).and_then(|tie| tie.get(cx).as_array());
        array.is_some_and(|array| array.is_list() && (of_dict || (of_keys && value.bits() == looped)))
    };
    let frames = cx.frames().take(FRAMES_SEARCHED).take_while(|frame| frame.code().language == &PYTHON);
    if (of_dict || of_keys) && frames.flat_map(|frame| frame.registers(cx)).any(|it| is_suspect(it.resolve(cx))) {
        thrown.arguments.set(cx, Tuple::new([format!("{message} ({ARRAYS_ARE_DICTS})")]).into());
    }
}
