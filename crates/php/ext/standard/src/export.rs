//! `var_export`.

use crate::dump::{Writer, enum_case};
use creole_heap::{KeyRef, Kind, Value};
use creole_php_runtime::{Level, convert, resource, restore, settings, warn};
use creole_php_support::resolved;
use creole_vm::{Cx, Result, builtins};

impl Writer {
    fn quote(&mut self, text: &[u8]) {
        let mut quoted = vec![b'\''];
        text.iter().for_each(|&byte| match byte {
            b'\'' | b'\\' => quoted.extend([b'\\', byte]),
            0 => quoted.extend(br#"' . "\0" . '"#),
            _ => quoted.push(byte),
        });
        self.put(quoted);
        self.put("'");
    }

    fn export(&mut self, cx: &mut Cx, value: &Value, depth: usize) -> Result<()> {
        cx.reserve(0, 0)?;
        match value.kind() {
            _ if value.is_null() || resource::of(value).is_some() => self.put("NULL"),
            Kind::Bool(truth) => self.put(truth.to_string()),
            Kind::Int(i64::MIN) => self.put(format!("{}-1", i64::MIN + 1)),
            Kind::Int(number) => self.text.push_int(number),
            Kind::Float(number) => {
                let digits = convert::format_float(number, settings::of(cx).serialize_precision);
                self.put([&digits[..], if number.is_finite() && !digits.contains('.') { ".0" } else { "" }].concat());
            }
            Kind::Str(text) | Kind::Bytes(text) => self.quote(text),
            _ if self.is_inside(value) => {
                warn(cx, Level::Warning, "var_export does not handle circular references").map(|()| self.put("NULL"))?
            }
            _ => self.inside(cx, value, |writer, cx| writer.export_container(cx, value, depth))?,
        }
        Ok(())
    }

    fn export_container(&mut self, cx: &mut Cx, container: &Value, depth: usize) -> Result<()> {
        if depth > 0 {
            self.put("\n");
            self.indent(depth);
        }
        let (class, is_object) = (convert::type_name(container), container.as_object().is_some());
        if let Some(case) = container.as_object().and_then(|object| enum_case(cx, object)) {
            self.put(format!("\\{class}::{case}"));
            return Ok(());
        }
        let (opening, closing) = match class.as_str() {
            _ if !is_object => ("array (\n".into(), ")"),
            "stdClass" => ("(object) array(\n".into(), ")"),
            _ => (format!("\\{class}::__set_state(array(\n"), "))"),
        };
        self.put(creole_php_runtime::names::restored(opening));
        let is_closure = creole_php_runtime::callable::is_closure(container);
        for (key, value) in creole_php_support::exported_properties(cx, container)?.iter().filter(|_| !is_closure) {
            self.indent(depth + 2 + usize::from(is_object));
            match key {
                KeyRef::Int(key) if class == "stdClass" => self.quote(&creole_heap::Str::from_int(key)),
                KeyRef::Int(key) => self.text.push_int(key),
                KeyRef::Str(key) => self.quote(if is_object { restore::unmangle(key).1 } else { key }),
            }
            self.put(" => ");
            self.export(cx, &resolved(cx, value), depth + 2)?;
            self.put(",\n");
        }
        self.indent(depth);
        self.put(closing);
        Ok(())
    }
}

#[builtins]
impl Functions {
    fn var_export(cx: &mut Cx, value: &Value, #[default(false)] return_: bool) -> Result<Value> {
        let mut writer = Writer::default();
        writer.export(cx, value, 0)?;
        if return_ { Ok(writer.text.into()) } else { cx.print(writer.text).map(Value::from) }
    }
}
