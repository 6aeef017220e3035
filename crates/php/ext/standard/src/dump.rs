//! `var_dump` and `print_r`.

use creole_bytecode::Modifiers;
use creole_heap::{KeyRef, Kind, Object, Str, Value};
use creole_php_runtime::{arrays, class, convert, member};
use creole_vm::{Cx, Result, Type, builtins};

/// Text about a value, as it grows.
#[derive(Default)]
pub struct Writer {
    pub text: Str,
    /// The containers that are being written, outermost first.
    open: Vec<u64>,
}

/// The name of the case, if the object is one of an enum.
pub fn enum_case(cx: &Cx, object: &Object) -> Option<Str> {
    let is_enum = class::modifiers(Type::of_object(object)).has(Modifiers::ENUM);
    is_enum.then(|| object.slots(cx).first()?.as_str().cloned()).flatten()
}

/// One element or property.
struct Entry {
    key: Value,
    /// `protected`, or the class of a private property.
    access: Option<String>,
    private: bool,
    value: Value,
}

fn entries(cx: &mut Cx, container: &Value) -> Result<Vec<Entry>> {
    let custom = match container.as_object().filter(|_| convert::foreign(container).is_none()) {
        Some(_) => member::call_if_defined(cx, container, "__debuginfo", &[])?,
        None => None,
    };
    let array = arrays::to_array(cx, custom.as_ref().unwrap_or(container))?;
    let is_object = container.as_object().is_some();
    let is_closure = custom.is_none() && creole_php_runtime::callable::is_closure(container);
    let entry = |(key, value): (KeyRef<'_>, &Value)| {
        let mangled = match key {
            KeyRef::Str(key) if is_object && key.starts_with(b"\0") => {
                key.iter().rposition(|&byte| byte == 0).map(|end| (key, end))
            }
            _ => None,
        };
        match mangled.filter(|&(_, end)| end > 0) {
            Some((key, end)) => Entry {
                key: key.slice(end + 1..key.len()).into(),
                access: Some(key.slice(1..end).to_string()),
                private: &key[1..end] != b"*",
                value: value.clone(),
            },
            None => Entry { key: key.into(), access: None, private: false, value: value.clone() },
        }
    };
    Ok(array.iter().filter(|_| !is_closure).map(entry).collect())
}

impl Entry {
    fn access(&self, quote: &str) -> String {
        match &self.access {
            Some(class) if self.private => format!(":{quote}{class}{quote}:private"),
            Some(_) => ":protected".into(),
            None => String::new(),
        }
    }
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
        self.open.push(container.bits());
        write(self, cx).map(|()| _ = self.open.pop())
    }

    fn dump(&mut self, cx: &mut Cx, value: &Value, depth: usize) -> Result<()> {
        let case = value.as_object().and_then(|object| enum_case(cx, object));
        match (value.kind(), case) {
            (Kind::Null | Kind::Unset, _) => self.put("NULL"),
            (Kind::Bool(truth), _) => self.put(format!("bool({truth})")),
            (Kind::Int(number), _) => self.put(format!("int({number})")),
            (Kind::Float(number), _) => self.put(format!("float({})", convert::format_float(number, None))),
            (Kind::Str(text) | Kind::Bytes(text), _) => {
                self.put([format!("string({}) \"", text.len()).as_bytes(), text, b"\""].concat());
            }
            (_, Some(case)) => self.put(format!("enum({}::{case})", convert::type_name(value))),
            _ if self.is_inside(value) => self.put("*RECURSION*"),
            _ => self.inside(cx, value, |writer, cx| writer.dump_entries(cx, value, depth))?,
        }
        self.put("\n");
        Ok(())
    }

    fn dump_entries(&mut self, cx: &mut Cx, container: &Value, depth: usize) -> Result<()> {
        let entries = entries(cx, container)?;
        self.put(match container.as_object() {
            Some(object) => format!("object({})#{} (", convert::type_name(container), object.number()),
            None => "array(".into(),
        });
        self.put(format!("{}) {{\n", entries.len()));
        for entry in entries {
            self.indent(depth + 2);
            let quote = if entry.key.as_int().is_some() && container.as_object().is_none() { "" } else { "\"" };
            self.put(format!("[{quote}"));
            self.put(convert::to_string(cx, &entry.key)?);
            self.put(format!("{quote}{}]=>\n", entry.access("\"")));
            self.indent(depth + 2);
            // The container and the entry each hold the reference once.
            let value = entry.value.resolve(cx).clone();
            if entry.value.tag() == creole_heap::Tag::Ref && entry.value.count() > 2 && !self.is_inside(&value) {
                self.put("&");
            }
            self.dump(cx, &value, depth + 2)?;
        }
        self.indent(depth);
        self.put("}");
        Ok(())
    }

    fn print(&mut self, cx: &mut Cx, value: &Value, depth: usize) -> Result<()> {
        self.put(match value.as_object() {
            Some(object) if enum_case(cx, object).is_some() => {
                let backing = object.slots(cx).get(1).map(|value| format!(":{}", convert::type_name(value)));
                format!("{} Enum{}\n", convert::type_name(value), backing.unwrap_or_default())
            }
            Some(_) => format!("{} Object\n", convert::type_name(value)),
            None if arrays::is_array(value) => "Array\n".into(),
            None => return convert::to_string(cx, value).map(|text| self.text.append(&text)),
        });
        if self.is_inside(value) {
            self.put(" *RECURSION*");
            return Ok(());
        }
        self.inside(cx, value, |writer, cx| {
            writer.indent(depth);
            writer.put("(\n");
            for entry in entries(cx, value)? {
                writer.indent(depth + 4);
                writer
                    .put([b"[", &*convert::to_string(cx, &entry.key)?, entry.access("").as_bytes(), b"] => "].concat());
                writer.print(cx, &entry.value.resolve(cx).clone(), depth + 8)?;
                writer.put("\n");
            }
            writer.indent(depth);
            writer.put(")\n");
            Ok(())
        })
    }
}

#[builtins]
impl Functions {
    fn var_dump(cx: &mut Cx, value: &Value, values: &[Value]) -> Result<()> {
        std::iter::once(value).chain(values).try_for_each(|value| {
            let mut writer = Writer::default();
            writer.dump(cx, value, 0).and_then(|()| cx.print(writer.text))
        })
    }

    fn print_r(cx: &mut Cx, value: &Value, #[default(false)] return_: bool) -> Result<Value> {
        let mut writer = Writer::default();
        writer.print(cx, value, 0)?;
        if return_ { Ok(writer.text.into()) } else { cx.print(writer.text).map(|()| true.into()) }
    }
}
