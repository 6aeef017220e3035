//! `var_dump` and `print_r`.

use creole_bytecode::Modifiers;
use creole_heap::{Array, HashSet, KeyRef, Kind, Object, Str, Tag, Value};
use creole_php_runtime::names::restored;
use creole_php_runtime::{arrays, callable, class, convert, errors, lazy, member, resource, restore, settings};
use creole_php_support::resolved;
use creole_vm::{Cx, Result, Type, builtins};

/// Text about a value, as it grows.
#[derive(Default)]
pub struct Writer {
    pub text: Str,
    /// The containers that are being written.
    open: HashSet<u64>,
    /// Whether the text is printed before guest code runs, which may print too.
    is_printed: bool,
    /// Whether the counts of references are shown.
    shows_counts: bool,
}

/// The name of the case, if the object is one of an enum.
pub fn enum_case(cx: &Cx, object: &Object) -> Option<Str> {
    let is_enum = class::modifiers(Type::of_object(object)).has(Modifiers::ENUM);
    is_enum.then(|| object.slots(cx).first()?.as_str().cloned()).flatten()
}

/// The entries of a container. An object's uninitialised typed properties are among them, unset, with their types.
struct Entries {
    array: Array,
    types: Vec<&'static str>,
}

fn own_properties(cx: &mut Cx, object: &Object) -> Result<Entries> {
    let (cast, mut entries) =
        (arrays::to_array(cx, &object.into())?, Entries { array: Array::new(), types: Vec::new() });
    let declared = Type::of_object(object).meta::<class::Class>().map_or(&[][..], |meta| &meta.members.get(cx).slots);
    for (&property, slot) in declared.iter().zip(object.slots(cx)).filter(|(it, _)| !restore::is_hidden(it)) {
        let key =
            member::Listed { name: property.name.clone(), declared: Some(property), value: Value::NULL }.mangled_name();
        if let Some(constraint) =
            property.constraint.filter(|_| slot.is_unset() && !property.modifiers.has(Modifiers::VIRTUAL))
        {
            entries.types.insert(0, &constraint.spelling);
            entries.array.insert(&key, Value::UNSET);
        } else if cast.get(&key).is_some() {
            entries.array.insert(&key, ());
        }
    }
    cast.iter().for_each(|(key, value)| entries.array.insert(key, value));
    Ok(entries)
}

impl Writer {
    pub fn put(&mut self, bytes: impl AsRef<[u8]>) {
        self.text.push(bytes);
    }

    pub fn indent(&mut self, width: usize) {
        self.put(" ".repeat(width));
    }

    pub fn is_inside(&self, container: &Value) -> bool {
        self.open.contains(&container.bits())
    }

    pub fn inside(
        &mut self,
        cx: &mut Cx,
        container: &Value,
        write: impl FnOnce(&mut Self, &mut Cx) -> Result<()>,
    ) -> Result<()> {
        cx.check_depth()?;
        cx.reserve(self.text.len(), 1)?;
        self.open.insert(container.bits());
        write(self, cx).map(|()| _ = self.open.remove(&container.bits()))
    }

    fn entries(&mut self, cx: &mut Cx, container: &Value) -> Result<Entries> {
        let Some(object) = container.as_object() else {
            return Ok(Entries { array: arrays::to_array(cx, container)?, types: Vec::new() });
        };
        if self.is_printed {
            cx.print(std::mem::take(&mut self.text))?;
        }
        let array = match member::call_if_defined(cx, container, "__debuginfo", &[])? {
            Some(info) if info.is_null() => {
                let class = convert::type_name(container);
                errors::warn(
                    cx,
                    errors::Level::Deprecated,
                    format!("Returning null from {class}::__debugInfo() is deprecated, return an empty array instead"),
                )?;
                Array::new()
            }
            Some(info) => {
                arrays::as_array(cx, &info)?.ok_or_else(|| errors::fatal(cx, "__debuginfo() must return an array"))?
            }
            None if callable::is_closure(container) => Array::new(),
            None if let Some(language) = convert::foreign(container).filter(|_| !Type::of_object(object).is_mixed) => {
                let mut shown = arrays::to_array(cx, container)?;
                let slots =
                    Type::of_object(object).slots.iter().zip(object.slots(cx)).filter(|(_, value)| !value.is_unset());
                slots.for_each(|(name, value)| shown.insert(name, value.resolve(cx).clone()));
                // What an object of a builtin type holds is not among its attributes.
                if !object.shape().plan().payload.is::<()>() {
                    shown.put("value", language.rules.text(cx, container)?);
                }
                shown
            }
            None if let Some(instance) = lazy::instance(cx, object) => {
                creole_php_support::record! { "instance" => instance }
            }
            None => return own_properties(cx, object),
        };
        Ok(Entries { array, types: Vec::new() })
    }

    fn key(&mut self, key: KeyRef<'_>, is_property: bool, quote: &str) {
        match key {
            KeyRef::Int(key) => self.put(format!("[{key}]")),
            KeyRef::Str(key) => {
                let (owner, name) = if is_property { restore::unmangle(key) } else { (None, &key[..]) };
                let (quote, class) = (quote.as_bytes(), owner.and_then(|owner| owner.split(|&byte| byte == 0).next()));
                self.put([b"[", quote, name, quote].concat());
                self.put(match class {
                    Some(b"*") => b":protected]".to_vec(),
                    Some(class) => [b":", quote, class, quote, b":private]"].concat(),
                    None => b"]".to_vec(),
                });
            }
        }
    }

    /// The count of a value, of whose references the dump itself holds some.
    fn count(&self, value: &Value, own: u32) -> String {
        if self.shows_counts { format!(" refcount({})", value.count().saturating_sub(own)) } else { String::new() }
    }

    fn dump_reference(&mut self, cx: &mut Cx, reference: &Value, depth: usize) -> Result<()> {
        self.put(format!("reference{} {{\n", self.count(reference, 0)));
        self.indent(depth + 2);
        self.dump(cx, &resolved(cx, reference), depth + 2)?;
        self.indent(depth);
        self.put("}\n");
        Ok(())
    }

    fn dump(&mut self, cx: &mut Cx, value: &Value, depth: usize) -> Result<()> {
        cx.reserve(0, 0)?;
        let own = u32::from(depth > 0);
        let case = value.as_object().and_then(|object| enum_case(cx, object));
        match (value.kind(), case, resource::of(value)) {
            (Kind::Null | Kind::Unset, ..) => self.put("NULL"),
            (Kind::Bool(truth), ..) => self.put(format!("bool({truth})")),
            (Kind::Int(number), ..) => self.put(format!("int({number})")),
            (Kind::Float(number), ..) => {
                self.put(format!("float({})", convert::format_float(number, settings::of(cx).serialize_precision)))
            }
            (Kind::Str(text) | Kind::Bytes(text), ..) => self.put(
                [format!("string({}) \"", text.len()).as_bytes(), text, b"\"", self.count(value, own).as_bytes()]
                    .concat(),
            ),
            (_, Some(case), _) => self.put(format!("enum({}::{case})", convert::type_name(value))),
            (.., Some(resource)) => {
                self.put(format!("resource({}) of type ({}){}", resource.id, resource.kind(), self.count(value, own)))
            }
            _ if self.is_inside(value) => self.put("*RECURSION*"),
            _ => self.inside(cx, value, |writer, cx| writer.dump_entries(cx, value, depth))?,
        }
        self.put("\n");
        Ok(())
    }

    fn dump_entries(&mut self, cx: &mut Cx, container: &Value, depth: usize) -> Result<()> {
        let (Entries { array, mut types }, object) = (self.entries(cx, container)?, container.as_object());
        if let Some(lazy) = object.and_then(|object| lazy::state(cx, object)) {
            self.put(if lazy.is_proxy { "lazy proxy " } else { "lazy ghost " });
        }
        self.put(restored(
            object.map_or("array(".into(), |it| format!("object({})#{} (", class_name(it), it.number())),
        ));
        let count = self.count(container, u32::from(depth > 0) + u32::from(object.is_none()));
        let layout = if self.shows_counts && object.is_none() && array.packed().is_some() { " packed" } else { "" };
        self.put(format!(
            "{}){layout}{count}{}{{\n",
            array.len() - types.len(),
            if self.shows_counts { "" } else { " " }
        ));
        let has_names = object.is_some_and(|it| class::method(cx, Type::of_object(it), "__debuginfo").is_none());
        for (key, element) in array.iter() {
            self.indent(depth + 2);
            match key {
                KeyRef::Int(key) if has_names => self.put(format!("[\"{key}\"]")),
                _ => self.key(key, object.is_some(), "\""),
            }
            self.put("=>\n");
            self.indent(depth + 2);
            if let Some(spelling) = element.is_unset().then(|| types.pop()).flatten() {
                self.put(format!("uninitialized({spelling})\n"));
                continue;
            }
            if self.shows_counts && element.tag() == Tag::Ref {
                self.dump_reference(cx, element, depth + 2)?;
                continue;
            }
            // The list of an object's properties holds each reference once more than the program does.
            let value = resolved(cx, element);
            if element.tag() == Tag::Ref && element.count() > 1 + u32::from(has_names) && !self.is_inside(&value) {
                self.put("&");
            }
            self.dump(cx, &value, depth + 2)?;
        }
        self.indent(depth);
        self.put("}");
        Ok(())
    }

    fn print(&mut self, cx: &mut Cx, value: &Value, depth: usize) -> Result<()> {
        cx.reserve(0, 0)?;
        self.put(restored(match value.as_object().filter(|_| resource::of(value).is_none()) {
            Some(object) if enum_case(cx, object).is_some() => {
                let backing = object.slots(cx).get(1).map(|value| format!(":{}", convert::type_name(value)));
                format!("{} Enum{}\n", class_name(object), backing.unwrap_or_default())
            }
            Some(object) => format!("{} Object\n", class_name(object)),
            None if arrays::is_array(value) => "Array\n".into(),
            None => return convert::to_string(cx, value).map(|text| self.text.append(&text)),
        }));
        if self.is_inside(value) {
            self.put(" *RECURSION*");
            return Ok(());
        }
        self.inside(cx, value, |writer, cx| {
            let entries = writer.entries(cx, value)?;
            writer.indent(depth);
            writer.put("(\n");
            for (key, element) in entries.array.iter().filter(|(_, element)| !element.is_unset()) {
                writer.indent(depth + 4);
                writer.key(key, value.as_object().is_some(), "");
                writer.put(" => ");
                writer.print(cx, &resolved(cx, element), depth + 8)?;
                writer.put("\n");
            }
            writer.indent(depth);
            writer.put(")\n");
            Ok(())
        })
    }
}

/// Without what follows the null byte in an anonymous class's name.
fn class_name(object: &Object) -> String {
    class::name(Type::of_object(object)).split('\0').next().unwrap_or_default().into()
}

#[builtins]
impl Functions {
    fn var_dump(cx: &mut Cx, value: &Value, values: &[Value]) -> Result<()> {
        std::iter::once(value).chain(values).try_for_each(|value| {
            let mut writer = Writer { is_printed: true, ..Writer::default() };
            writer.dump(cx, value, 0).and_then(|()| cx.print(writer.text))
        })
    }

    fn debug_zval_dump(cx: &mut Cx, value: &Value, values: &[Value]) -> Result<()> {
        std::iter::once(value).chain(values).try_for_each(|value| {
            let mut writer = Writer { is_printed: true, shows_counts: true, ..Writer::default() };
            writer.dump(cx, value, 0).and_then(|()| cx.print(writer.text))
        })
    }

    fn print_r(cx: &mut Cx, value: &Value, #[default(false)] return_: bool) -> Result<Value> {
        let mut writer = Writer::default();
        writer.print(cx, value, 0)?;
        if return_ { Ok(writer.text.into()) } else { cx.print(writer.text).map(|()| true.into()) }
    }
}
