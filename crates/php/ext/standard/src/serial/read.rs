//! `unserialize`.

use super::{INCOMPLETE, INCOMPLETE_NAME, is_refused};
use creole_bytecode::{MemberKind, Modifiers};
use creole_heap::{Array, Cell, HashMap, HashSet, KeyRef, Object, Str, Tag, Value};
use creole_php_runtime::names::{self, lowercase};
use creole_php_runtime::{Level, arrays, callable, class, convert, local, member, restore, throw, warn};
use creole_php_support::text::{Scanner, hex_byte, occurrences};
use creole_php_support::{FALSE, deprecated, element, ini, resolved, warning};
use creole_vm::{Cx, Raised, Result, Type, builtins};

enum Stop {
    /// With so many bytes left.
    Malformed(usize),
    Raised(Raised),
}

impl From<Raised> for Stop {
    fn from(raised: Raised) -> Self {
        Self::Raised(raised)
    }
}

type Read<T> = std::result::Result<T, Stop>;

/// What nested calls share.
#[derive(Default)]
struct Shared {
    /// For each number, the object or the reference; unset for anything else.
    values: Vec<Value>,
    /// The numbers that some `R:` names. Those values are made references at once.
    referenced: HashSet<i64>,
    /// Each object that waits for `__unserialize` with this data, or for `__wakeup`.
    waiting: Vec<(Object, Option<Array>)>,
    allowed: Option<HashSet<Str>>,
    deepest: i64,
    depth: i64,
}

#[derive(Default)]
struct Lent(Option<Shared>);

struct Reader<'a> {
    input: Scanner<'a>,
    shared: Shared,
    classes: HashMap<Str, Option<&'static Type>>,
}

impl<'a> Reader<'a> {
    fn here(&self) -> Stop {
        Stop::Malformed(self.input.rest.len())
    }

    fn expect(&mut self, text: &str) -> Read<()> {
        if text.bytes().all(|byte| self.input.eat(byte)) { Ok(()) } else { Err(self.here()) }
    }

    fn length(&mut self, after: &str) -> Option<usize> {
        self.input.number().filter(|_| self.input.eat_text(after)).map(|length| length as usize)
    }

    /// `3:"abc"`, after a letter and its colon.
    fn quoted(&mut self, after: &str) -> Read<&'a [u8]> {
        let start = self.input.rest.len();
        let length = self.length(":\"").ok_or(Stop::Malformed(start + 2))?;
        let text = self.input.take(length).ok_or(Stop::Malformed(start))?;
        self.expect(after).map(|()| text)
    }

    fn escaped(&mut self) -> Option<Str> {
        let length = self.length(":\"")?;
        let bytes = (0..length).map(|_| {
            self.input.byte().and_then(|byte| if byte == b'\\' { hex_byte(self.input.take(2)?) } else { Some(byte) })
        });
        bytes.collect::<Option<Vec<_>>>().filter(|_| self.input.eat_text("\";")).map(Str::from)
    }

    /// A value that has no parts, if one comes next.
    fn scalar(&mut self, cx: &mut Cx) -> Read<Option<Value>> {
        let (start, malformed) = (self.input, self.here());
        let letter = self.input.take(2).unwrap_or_default();
        let mut spelled = || {
            Some(self.input.take_while(|byte| byte != b';'))
                .filter(|_| self.input.eat(b';'))
                .and_then(|it| std::str::from_utf8(it).ok())
        };
        let value = match letter {
            b"N;" => Some(Value::NULL),
            b"b:" => spelled().filter(|it| ["0", "1"].contains(it)).map(|it| (it == "1").into()),
            b"i:" => {
                match spelled().map(|it| it.parse::<i64>().map_err(|error| (*error.kind(), it.starts_with('-')))) {
                    Some(Ok(number)) => Some(number.into()),
                    Some(Err((
                        std::num::IntErrorKind::PosOverflow | std::num::IntErrorKind::NegOverflow,
                        is_negative,
                    ))) => {
                        warning(cx, "Numerical result out of range")?;
                        Some(if is_negative { i64::MIN } else { i64::MAX }.into())
                    }
                    _ => None,
                }
            }
            b"d:" => spelled()
                .filter(|it| ["INF", "-INF", "NAN"].contains(it) || !it.contains(['n', 'N']))
                .and_then(|it| it.parse().ok())
                .map(Value::float),
            b"s:" => Some(Str::new(self.quoted("\";")?).into()),
            b"S:" => self
                .escaped()
                .map(|text| deprecated(cx, "Unserializing the 'S' format is deprecated").map(|()| text.into()))
                .transpose()?,
            _ => {
                self.input = start;
                return Ok(None);
            }
        };
        value.map(Some).ok_or(malformed)
    }

    /// A value, or a reference to one.
    fn value(&mut self, cx: &mut Cx) -> Read<Value> {
        let (number, malformed) = (self.shared.values.len(), self.here());
        if self.input.eat_text("R:") {
            let target = self.length(";").ok_or(malformed)?;
            return self
                .shared
                .values
                .get(target.wrapping_sub(1))
                .filter(|it| it.tag() == Tag::Ref)
                .cloned()
                .ok_or_else(|| self.here());
        }
        let reference = self.shared.referenced.contains(&(number as i64 + 1)).then(|| Cell::new(Value::NULL));
        self.shared.values.push(reference.clone().map_or(Value::UNSET, |cell| Value::cell(Tag::Ref, cell)));
        let value = match self.scalar(cx)? {
            Some(scalar) => scalar,
            None => match self.input.take(2).unwrap_or(self.input.rest) {
                b"r:" => {
                    let target = self.length(";").ok_or(malformed)?;
                    let object = self
                        .shared
                        .values
                        .get(target.wrapping_sub(1))
                        .and_then(|it| it.resolve(cx).as_object().cloned());
                    object.ok_or_else(|| self.here()).map(|object| self.note(cx, number, object.into()))?
                }
                b"a:" => self.length(":{").ok_or(malformed).and_then(|count| self.array(cx, count))?.into(),
                b"E:" => self.case(cx).map(|case| self.note(cx, number, case))?,
                letter @ (b"O:" | b"C:") => self.object(cx, number, letter == b"C:")?.into(),
                [b'}', ..] => {
                    return warning(cx, "Unexpected end of serialized data").map_err(Stop::from).and(Err(malformed));
                }
                _ => return Err(malformed),
            },
        };
        Ok(match reference {
            Some(cell) => Value::cell(Tag::Ref, (cell.set(cx, value), cell).1),
            None => value,
        })
    }

    /// Lets later values refer to an object.
    fn note(&mut self, cx: &mut Cx, number: usize, object: Value) -> Value {
        match self.shared.values.get_mut(number) {
            Some(place) if place.is_unset() => *place = object.clone(),
            place => place.and_then(|place| place.as_cell()).into_iter().for_each(|cell| cell.set(cx, object.clone())),
        }
        object
    }

    fn entries(
        &mut self,
        cx: &mut Cx,
        count: usize,
        mut store: impl FnMut(&mut Cx, Value, Value) -> Result<()>,
    ) -> Read<()> {
        cx.check_depth()?;
        let Shared { deepest, depth, .. } = self.shared;
        if count > self.input.rest.len() {
            return Err(self.here());
        } else if count > 0 && deepest > 0 && depth >= deepest {
            warning(
                cx,
                format!(
                    "Maximum depth of {deepest} exceeded. The depth limit can be changed using the max_depth unserialize() option or the unserialize_max_depth ini setting"
                ),
            )?;
            return Err(self.here());
        }
        self.shared.depth += 1;
        for _ in 0..count {
            let key = self.scalar(cx)?.filter(|key| KeyRef::of(key).is_some());
            if key.is_none() && self.input.peek() == Some(b'}') {
                warning(cx, "Unexpected end of serialized data")?;
            }
            let (key, value) = (key.ok_or_else(|| self.here())?, self.value(cx)?);
            store(cx, key, value)?;
            cx.reserve(self.shared.values.capacity(), size_of::<Value>())?;
        }
        self.shared.depth -= 1;
        self.expect("}")
    }

    fn array(&mut self, cx: &mut Cx, count: usize) -> Read<Array> {
        let mut array = Array::new();
        self.entries(cx, count, |_, key, value| {
            KeyRef::of(&key).into_iter().for_each(|key| array.insert(key, &value));
            Ok(())
        })?;
        Ok(array)
    }

    fn case(&mut self, cx: &mut Cx) -> Read<Value> {
        let start = Stop::Malformed(self.input.rest.len() + 2);
        let text = Str::new(self.quoted("\";")?);
        let refuse = |cx: &mut Cx, message: String, stop: Stop| warning(cx, message).map_err(Stop::from).and(Err(stop));
        let Some(colon) = memchr::memchr(b':', &text) else {
            return refuse(cx, format!("Invalid enum name '{text}' (missing colon)"), start);
        };
        let (name, case) = (text.slice(0..colon), text.slice(colon + 1..text.len()));
        let meta = match names::find_class(cx, &name)?.and_then(|class| class.meta::<class::Class>()) {
            None => return refuse(cx, format!("Class '{name}' not found"), start),
            Some(meta) if !meta.modifiers.has(Modifiers::ENUM) => {
                return refuse(cx, format!("Class '{name}' is not an enum"), start);
            }
            Some(meta) => meta,
        };
        match meta.members.get(cx).constants.iter().copied().find(|constant| constant.name == case) {
            Some(constant) if constant.kind == MemberKind::Case => Ok(constant.cell(cx)?.get(cx).clone()),
            Some(_) => refuse(cx, format!("{name}::{case} is not an enum case"), self.here()),
            None => refuse(cx, format!("Undefined constant {name}::{case}"), self.here()),
        }
    }

    fn class(&mut self, cx: &mut Cx, name: &Str) -> Result<Option<&'static Type>> {
        if let Some(&known @ Some(_)) = self.classes.get(name) {
            return Ok(known);
        } else if self.shared.allowed.as_ref().is_some_and(|allowed| !allowed.contains(&lowercase(name))) {
            return Ok(None);
        }
        let (mut class, loader) = (names::find_class(cx, name)?, ini::text(cx, "unserialize_callback_func"));
        if class.is_none() && !loader.is_empty() {
            match callable::resolve(cx, &(&loader).into())? {
                Ok(function) => drop(callable::call(cx, &function, &[name.into()])?),
                Err(why) => throw!(cx, "Error", "Invalid callback {loader}, {why}"),
            }
            class = names::find_class(cx, name)?;
            if class.is_none() {
                warning(cx, format!("Function {loader}() hasn't defined the class it was called for"))?;
            }
        }
        self.classes.insert(name.clone(), class);
        Ok(class)
    }

    fn object(&mut self, cx: &mut Cx, number: usize, is_custom: bool) -> Read<Object> {
        let start = self.input.rest.len();
        let name = Str::new(self.quoted("\":")?);
        if name.first().is_none_or(|&first| first == b'\\') || !is_class_name(&name) {
            return Err(Stop::Malformed(
                start + if name.first().is_some_and(|&first| first != b'\\' && first != 0) { 2 } else { 0 },
            ));
        }
        cx.reserve(name.len(), 1)?;
        let found = self.class(cx, &name)?;
        let class = found.unwrap_or_else(|| names::builtin_class(cx, INCOMPLETE));
        if is_refused(cx, class) || class::modifiers(class).has(Modifiers::ENUM) {
            return Err(creole_php_runtime::throw_error(
                cx,
                "Exception",
                format!("Unserialization of '{}' is not allowed", class.name),
            )
            .into());
        }
        if self.input.rest.is_empty() {
            warn(cx, Level::Warning, "Bad unserialize data")?;
            return Err(Stop::Malformed(2));
        }
        let count = self.input.number().unwrap_or(0) as usize;
        if count == i64::MAX as usize {
            warning(cx, "Numerical result out of range")?;
        }
        if count > self.input.rest.len() && !is_custom {
            return Err(self.here());
        }
        self.expect(":{")?;
        let (takes_data, is_serializable) =
            (class::method(cx, class, "__unserialize").is_some(), class::derives_from(class, "Serializable"));
        if is_serializable && !is_custom && !takes_data {
            warn(cx, Level::Warning, format!("Erroneous data format for unserializing '{}'", class.name))?;
            return Err(self.here());
        }
        let object = class::blank_instance(cx, class)?;
        self.note(cx, number, (&object).into());
        if found.is_none() {
            object.assign(cx, 0, creole_php_support::record! {INCOMPLETE_NAME => name}.into());
        }
        if is_custom {
            return self.custom(cx, &object, count, is_serializable).map(|()| object);
        } else if class.name == INCOMPLETE {
            let mut members = object.slots(cx)[0].as_array().cloned().unwrap_or_default();
            self.array(cx, count)?.iter().for_each(|(key, value)| members.insert(key, value));
            object.assign(cx, 0, members.into());
            return Ok(object);
        }
        // An object that never wakes up is never destroyed either.
        let wakes = takes_data || class::method(cx, class, "__wakeup").is_some();
        object.set_finalized(class.shape.finalized.get() && !wakes);
        let data = takes_data.then(|| self.array(cx, count)).transpose()?;
        if data.is_none() {
            self.entries(cx, count, |cx, key, value| {
                convert::to_string(cx, &key).and_then(|key| restore::set_property(cx, &object, &key, value))
            })?;
        }
        self.shared.waiting.extend(wakes.then(|| (object.clone(), data)));
        Ok(object)
    }

    fn custom(&mut self, cx: &mut Cx, object: &Object, length: usize, is_serializable: bool) -> Read<()> {
        let present = self.input.rest.len();
        let Some(data) = (length < present).then(|| self.input.take(length)).flatten() else {
            warn(
                cx,
                Level::Warning,
                format!("Insufficient data for unserializing - {length} required, {present} present"),
            )?;
            return Err(self.here());
        };
        self.expect("}")?;
        if !is_serializable {
            return Ok(warn(
                cx,
                Level::Warning,
                format!("Class {} has no unserializer", Type::of_object(object).name),
            )?);
        }
        local::<Lent>(cx).0 = Some(std::mem::take(&mut self.shared));
        let outcome = member::call(cx, &object.into(), "unserialize", &[Str::new(data).into()]);
        self.shared = local::<Lent>(cx).0.take().unwrap_or_default();
        Ok(outcome.map(drop)?)
    }
}

fn is_class_name(name: &[u8]) -> bool {
    name.iter().all(|&it| it.is_ascii_alphanumeric() || it >= 0x80 || b"_\\".contains(&it))
}

fn allowed_name(cx: &mut Cx, name: &Value) -> Result<Str> {
    let complaint = "unserialize(): Option \"allowed_classes\" must be an array of class names";
    if name.as_str().is_none() && !convert::is_object(name) {
        throw!(cx, "TypeError", "{complaint}, {} given", convert::value_name(name));
    }
    match convert::to_string(cx, name)? {
        name if is_class_name(&name) => Ok(lowercase(&name)),
        name => {
            throw!(cx, "ValueError", "{complaint}, \"{}\" given", name.lossy().split('\0').next().unwrap_or_default())
        }
    }
}

fn apply_options(cx: &mut Cx, shared: &mut Shared, options: &Array) -> Result<()> {
    if let Some(classes) = element(cx, options, "allowed_classes") {
        shared.allowed = match (arrays::as_array(cx, &classes)?, classes.as_bool()) {
            (Some(names), _) => {
                Some(names.values().map(|name| allowed_name(cx, &resolved(cx, name))).collect::<Result<_>>()?)
            }
            (_, Some(allows_all)) => (!allows_all).then(HashSet::default),
            _ => throw!(
                cx,
                "TypeError",
                "unserialize(): Option \"allowed_classes\" must be of type array|bool, {} given",
                convert::value_name(&classes)
            ),
        };
    }
    match element(cx, options, "max_depth").map(|depth| (depth.as_int(), depth)) {
        Some((Some(deepest @ 0..), _)) => (shared.deepest, shared.depth) = (deepest, 0),
        Some((Some(_), _)) => {
            throw!(cx, "ValueError", "unserialize(): Option \"max_depth\" must be greater than or equal to 0")
        }
        Some((_, given)) => throw!(
            cx,
            "TypeError",
            "unserialize(): Option \"max_depth\" must be of type int, {} given",
            convert::value_name(&given)
        ),
        None => {}
    }
    Ok(())
}

fn wake(cx: &mut Cx, waiting: Vec<(Object, Option<Array>)>) -> Result<()> {
    waiting.into_iter().try_for_each(|(object, data)| {
        let (method, data) = (if data.is_some() { "__unserialize" } else { "__wakeup" }, data.map(Value::from));
        member::call(cx, &(&object).into(), method, data.as_slice())
            .map(|_| _ = object.set_finalized(object.shape().finalized.get()))
    })
}

/// Reads the first value, and says how many bytes are left. Gives `None` for malformed data.
pub fn read(cx: &mut Cx, data: &[u8], options: &Array) -> Result<(Option<Value>, usize)> {
    read_with(cx, data, options, |cx, reader| reader.value(cx))
}

/// Reads values that each follow a name, and may refer to each other. `name` takes one off the front of the data.
pub fn read_named(cx: &mut Cx, data: &[u8], name: fn(&mut &[u8]) -> Option<Str>) -> Result<Option<Value>> {
    let read_all = |cx: &mut Cx, reader: &mut Reader<'_>| {
        let mut all = Array::new();
        while !reader.input.rest.is_empty() {
            let name = name(&mut reader.input.rest).ok_or_else(|| reader.here())?;
            all.insert(&name, reader.value(cx)?);
        }
        Ok(all.into())
    };
    read_with(cx, data, &Array::new(), read_all).map(|(all, _)| all)
}

fn read_with(
    cx: &mut Cx,
    data: &[u8],
    options: &Array,
    work: impl FnOnce(&mut Cx, &mut Reader<'_>) -> Read<Value>,
) -> Result<(Option<Value>, usize)> {
    let lent = local::<Lent>(cx).0.take();
    let outer = lent.as_ref().map(|shared| (shared.allowed.clone(), shared.deepest, shared.depth));
    let mut shared =
        lent.unwrap_or_else(|| Shared { deepest: ini::number(cx, "unserialize_max_depth"), ..Shared::default() });
    if outer.is_none() || shared.referenced.is_empty() {
        shared.referenced.extend(occurrences(data, b"R:").filter_map(|at| Scanner::new(&data[at + 2..]).number()));
    }
    let mut reader = Reader { input: Scanner::new(data), shared, classes: HashMap::default() };
    let outcome =
        apply_options(cx, &mut reader.shared, options).map_err(Stop::from).and_then(|()| work(cx, &mut reader));
    let Reader { input, mut shared, .. } = reader;
    let waiting = if outer.is_none() { std::mem::take(&mut shared.waiting) } else { Vec::new() };
    local::<Lent>(cx).0 = outer.map(|(allowed, deepest, depth)| Shared { allowed, deepest, depth, ..shared });
    match outcome {
        Ok(value) => wake(cx, waiting).map(|()| (Some(resolved(cx, &value)), input.rest.len())),
        Err(Stop::Malformed(left)) => Ok((None, left)),
        Err(Stop::Raised(raised)) => Err(raised),
    }
}

#[builtins]
impl Functions {
    fn unserialize(cx: &mut Cx, data: Str, #[default(Array::new())] options: Array) -> Result<Value> {
        let ((value, left), total) = (read(cx, &data, &options)?, data.len());
        match value {
            None if total > 0 => warning(cx, format!("Error at offset {} of {total} bytes", total - left))?,
            Some(_) if left > 0 => {
                warning(cx, format!("Extra data starting at offset {} of {total} bytes", total - left))?
            }
            _ => {}
        }
        Ok(value.unwrap_or(FALSE))
    }
}
