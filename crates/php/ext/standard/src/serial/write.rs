//! `serialize`.

use super::{INCOMPLETE, INCOMPLETE_NAME, is_refused};
use crate::dump::enum_case;
use creole_heap::{Array, HashMap, KeyRef, Kind, Object, Str, Tag, Value};
use creole_php_runtime::{arrays, class, convert, lazy, local, member, resource, settings, throw};
use creole_php_support::{resolved, warning};
use creole_vm::{Cx, Result, Type, builtins};

#[derive(Default)]
struct Numbers {
    last: i64,
    /// Holding each value keeps its address its own. One that was written as null has no number.
    known: HashMap<u64, (Option<i64>, Value)>,
    /// The containers of other languages that are being written.
    open: std::collections::HashSet<u64>,
}

/// The numbers of the call that a `Serializable` method is running for.
#[derive(Default)]
struct Lent(Option<Numbers>);

struct Serializer {
    text: Str,
    numbers: Numbers,
}

impl Serializer {
    fn number(&mut self, before: &str, number: i64, after: &str) {
        self.text.push(before);
        self.text.push_int(number);
        self.text.push(after);
    }

    fn quoted(&mut self, before: &str, text: &[u8], after: &str) {
        self.number(before, text.len() as i64, ":\"");
        self.text.push(text);
        self.text.push(after);
    }

    fn value(&mut self, cx: &mut Cx, place: &Value) -> Result<()> {
        let (value, is_reference) = (resolved(cx, place), place.tag() == Tag::Ref && place.count() > 1);
        let is_object = value.as_object().is_some() && resource::of(&value).is_none();
        self.numbers.last += 1;
        if let Some(identity) = is_object.then_some(&value).or(is_reference.then_some(place)) {
            if let Some(&(number, _)) = self.numbers.known.get(&identity.bits()) {
                self.numbers.last -= i64::from(is_reference && number.is_some());
                match number {
                    Some(number) => self.number(if is_reference { "R:" } else { "r:" }, number, ";"),
                    None => self.text.push("N;"),
                }
                return Ok(());
            }
            self.numbers.known.insert(identity.bits(), (Some(self.numbers.last), identity.clone()));
        }
        match value.kind() {
            Kind::Null | Kind::Unset => self.text.push("N;"),
            Kind::Bool(truth) => self.number("b:", truth.into(), ";"),
            Kind::Int(number) => self.number("i:", number, ";"),
            Kind::Float(number) => {
                self.text.push(format!("d:{};", convert::format_float(number, settings::of(cx).serialize_precision)))
            }
            Kind::Str(text) | Kind::Bytes(text) => self.quoted("s:", text, "\";"),
            Kind::Object(_) if !is_object => self.text.push("i:0;"),
            Kind::Object(object) => self.object(cx, object, &value)?,
            Kind::Array(array) => {
                self.text.push("a:");
                self.entries(cx, array, false)?;
            }
            _ if !self.numbers.open.insert(value.bits()) => {
                throw!(cx, "Error", "Serialization of a list or a dict that contains itself is not allowed")
            }
            _ => {
                self.text.push("a:");
                arrays::to_array(cx, &value).and_then(|array| self.entries(cx, &array, false))?;
                self.numbers.open.remove(&value.bits());
            }
        }
        Ok(())
    }

    fn entries(&mut self, cx: &mut Cx, entries: &Array, are_properties: bool) -> Result<()> {
        cx.check_depth()?;
        cx.poll()?;
        self.number("", entries.len() as i64, ":{");
        for (key, value) in entries.iter() {
            match key {
                KeyRef::Int(key) if are_properties => self.quoted("s:", &Str::from_int(key), "\";"),
                KeyRef::Int(key) => self.number("i:", key, ";"),
                KeyRef::Str(key) => self.quoted("s:", key, "\";"),
            }
            self.value(cx, value)?;
            cx.reserve(0, 0)?;
        }
        self.text.push("}");
        Ok(())
    }

    fn object(&mut self, cx: &mut Cx, object: &Object, value: &Value) -> Result<()> {
        let class = Type::of_object(object);
        let mut name = class::shown_name(class);
        if let Some(case) = enum_case(cx, object) {
            self.quoted("E:", &[&name[..], &case].join(&b':'), "\";");
            return Ok(());
        } else if is_refused(cx, class) {
            throw!(
                cx,
                "Exception",
                "Serialization of '{}' is not allowed",
                name.lossy().split('\0').next().unwrap_or_default()
            );
        } else if let Some(data) = member::call_if_defined(cx, value, "__serialize", &[])? {
            let Some(data) = arrays::as_array(cx, &data)? else {
                throw!(cx, "TypeError", "{name}::__serialize() must return an array")
            };
            self.quoted("O:", &name, "\":");
            return self.entries(cx, &data, false);
        } else if class::derives_from(class, "Serializable") {
            return self.custom(cx, value, &name);
        }
        let chosen = member::call_if_defined(cx, value, "__sleep", &[])?;
        let mut properties = Array::new();
        let stays_lazy = lazy::pending(cx, object).is_some_and(|lazy| lazy.serializes_as_is);
        let real = if stays_lazy { object.clone() } else { lazy::initialised(cx, object)? };
        creole_php_runtime::exception::settle_trace(cx, &real);
        let stored = member::stored(cx, &real).into_iter().filter(|it| !it.value.is_unset());
        stored.for_each(|it| properties.insert(&it.mangled_name(), it.value));
        if let Some(chosen) = chosen {
            let Some(chosen) = choose(cx, class, &properties, &chosen)? else {
                self.text.push("N;");
                return Ok(());
            };
            properties = chosen;
        } else if name == INCOMPLETE {
            properties = arrays::to_array(cx, value)?;
            name = properties.remove(&Str::from(INCOMPLETE_NAME)).and_then(|it| it.as_str().cloned()).unwrap_or(name);
        }
        self.quoted("O:", &name, "\":");
        self.entries(cx, &properties, true)
    }

    fn custom(&mut self, cx: &mut Cx, object: &Value, name: &Str) -> Result<()> {
        local::<Lent>(cx).0 = Some(std::mem::take(&mut self.numbers));
        let data = member::call(cx, object, "serialize", &[]);
        self.numbers = local::<Lent>(cx).0.take().unwrap_or_default();
        match data?.kind() {
            Kind::Str(data) => {
                self.quoted("C:", name, "\":");
                self.number("", data.len() as i64, ":{");
                self.text.push([data, &b"}"[..]].concat());
            }
            Kind::Null => {
                self.numbers.known.insert(object.bits(), (None, object.clone()));
                self.text.push("N;");
            }
            _ => throw!(cx, "Exception", "{name}::serialize() must return a string or NULL"),
        }
        Ok(())
    }
}

/// The properties that `__sleep` named.
fn choose(cx: &mut Cx, class: &Type, properties: &Array, names: &Value) -> Result<Option<Array>> {
    let complain = |cx: &mut Cx| {
        warning(
            cx,
            format!(
                "{}::__sleep() should return an array only containing the names of instance-variables to serialize",
                class.name
            ),
        )
    };
    let (Some(names), mut chosen) = (arrays::as_array(cx, names)?, Array::new()) else {
        return complain(cx).map(|()| None);
    };
    for name in names.values() {
        if name.resolve(cx).as_str().is_none() {
            complain(cx)?;
        }
        let name = convert::to_string(cx, name)?;
        let keys = [
            name.clone(),
            [b"\0", &class.name[..], b"\0", &name].concat().into(),
            [b"\0*\0", &name[..]].concat().into(),
        ];
        let is_typed = class
            .meta::<class::Class>()
            .and_then(|meta| meta.members.get(cx).properties.get(&name))
            .is_some_and(|it| it.constraint.is_some());
        match keys.iter().find_map(|key| Some((key, properties.get(key)?))) {
            Some((key, _)) if chosen.get(key).is_some() => {
                warning(cx, format!("\"{name}\" is returned from __sleep() multiple times"))?
            }
            Some((key, value)) => chosen.insert(key, value),
            None if is_typed => {}
            None => warning(cx, format!("\"{name}\" returned as member variable from __sleep() but does not exist"))?,
        }
    }
    Ok(Some(chosen))
}

fn with_serializer<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx, &mut Serializer) -> Result<T>) -> Result<T> {
    let lent = local::<Lent>(cx).0.take();
    let (is_nested, mut serializer) =
        (lent.is_some(), Serializer { text: Str::with_capacity(64), numbers: lent.unwrap_or_default() });
    let outcome = work(cx, &mut serializer);
    local::<Lent>(cx).0 = is_nested.then_some(serializer.numbers);
    outcome
}

/// The text of each value, where a later one may refer to an earlier one.
pub fn in_turn(cx: &mut Cx, values: &[Value]) -> Result<Array> {
    with_serializer(cx, |cx, it| {
        values.iter().map(|value| it.value(cx, value).map(|()| std::mem::take(&mut it.text))).collect()
    })
}

#[builtins]
impl Functions {
    fn serialize(cx: &mut Cx, value: &Value) -> Result<Str> {
        with_serializer(cx, |cx, it| it.value(cx, value).map(|()| std::mem::take(&mut it.text)))
    }
}
