//! Whether no value that an argument may have passes a declared type.

use super::values::Known;
use super::{Judge, complaint};
use crate::project::FileId;
use creole_bytecode::{Constraint, Modifiers, Tag, Tags};
use creole_heap::{Array, Value};
use creole_php_runtime::{PHP, class, convert, names, types};
use creole_vm::{Code, Type};

const SCALARS: Tags = Tags::of(&[Tag::Bool, Tag::Int, Tag::Float, Tag::Str]);

/// A declared type, with its classes as far as they are known.
struct Wanted<'a> {
    constraint: &'a Constraint,
    /// The alternatives, each an intersection.
    classes: Vec<Vec<Option<&'static Type>>>,
    is_strict: bool,
    is_internal: bool,
}

/// For each tag, the value that converts most readily.
fn likeliest(tag: Tag) -> Option<Value> {
    Some(match tag {
        Tag::Null => Value::NULL,
        Tag::Bool => Value::bool(true),
        Tag::Int => Value::int(1),
        Tag::Float => Value::float(1.0),
        Tag::Str => "1".into(),
        Tag::Array => Array::with_capacity(0).into(),
        _ => return None,
    })
}

impl Judge<'_> {
    /// `None` for a type that anything may pass.
    fn wanted<'c>(
        &mut self,
        file: FileId,
        code: &Code,
        constraint: &'c Constraint,
        is_strict: bool,
    ) -> Option<Wanted<'c>> {
        let mut classes = Vec::new();
        for all in &constraint.classes {
            let mut intersection = Vec::new();
            for links in all {
                let class = self.resolve(file, links, None).and_then(|known| known.class());
                // Python's own types have instances that are not objects to PHP, and in a `def` they are only hints.
                let is_written = class.is_some_and(|it| self.is_written(it));
                let is_plain =
                    links.iter().all(|link| link.space == names::CLASSES) || (is_written && code.language == &PHP);
                (is_plain || class.is_some_and(|class| class.language == &PHP)).then_some(())?;
                intersection.push(class.filter(|class| is_written || class.language == &PHP));
            }
            classes.push(intersection);
        }
        for keyword in &constraint.keywords {
            match *keyword {
                "self" | "static" => classes.push(vec![code.scope]),
                "parent" => classes.push(vec![code.scope.and_then(class::parent)]),
                "iterable" => classes.push(vec![Some(names::builtin_class(self.cx, "Traversable"))]),
                _ => {}
            }
        }
        (constraint.tags != Tags::PLAIN).then_some(Wanted {
            constraint,
            classes,
            is_strict,
            is_internal: code.proto.flags.internal,
        })
    }

    fn value_passes(&mut self, value: &Value, wanted: &Wanted<'_>) -> bool {
        let (tags, has) = (wanted.constraint.tags, |keyword| wanted.constraint.keywords.contains(&keyword));
        match value.tag() {
            tag if tags.has(tag) => true,
            Tag::Bool if has("true") || has("false") => true,
            Tag::Str | Tag::Array if has("callable") => true,
            Tag::Null if wanted.is_internal && !wanted.is_strict => tags.meets(SCALARS),
            _ => match types::coerce(self.cx, tags, value, wanted.is_strict) {
                Ok(converted) => converted.is_some(),
                Err(raised) => !complaint(self.cx, raised).message.is_empty(),
            },
        }
    }

    fn may_be_instance(&mut self, own: &'static Type, is_exact: bool, wanted: &'static Type) -> bool {
        let (is_interface, is_final) =
            (|it| class::modifiers(it).has(Modifiers::INTERFACE), |it| class::modifiers(it).has(Modifiers::FINAL));
        // Objects of Python's count as instances of some of the library's classes, without deriving from them.
        let may_be_both = wanted.is_subtype(own)
            || (!is_final(wanted)
                && (is_interface(own) || is_interface(wanted) || own.ruler != &PHP || wanted.ruler != &PHP))
            || (is_interface(own) && class::is_internal(own) && wanted.ruler != &PHP);
        own.is_subtype(wanted)
            || (own.ruler != wanted.ruler && self.cx.liaison().counts_as(self.cx, own, wanted))
            || (!is_exact && !is_final(own) && may_be_both)
    }

    fn object_passes(&mut self, own: &'static Type, is_exact: bool, wanted: &Wanted<'_>) -> bool {
        let (tags, is_open) = (wanted.constraint.tags, !is_exact && !class::modifiers(own).has(Modifiers::FINAL));
        let is_callable =
            is_open || own.name == "Closure" || own.ruler != &PHP || class::method(self.cx, own, "__invoke").is_some();
        let converts = match own.ruler == &PHP {
            true => tags.has(Tag::Str) && !wanted.is_strict && (is_open || class::derives_from(own, "Stringable")),
            false => tags.meets(SCALARS),
        };
        tags.has(Tag::Object)
            || converts
            || (is_callable && wanted.constraint.keywords.contains(&"callable"))
            || wanted
                .classes
                .iter()
                .any(|all| all.iter().all(|it| it.is_none_or(|it| self.may_be_instance(own, is_exact, it))))
    }

    /// What messages call a value, if it cannot pass a parameter's type.
    pub(super) fn misfit(
        &mut self,
        file: FileId,
        code: &Code,
        constraint: &Constraint,
        value: &Known,
        is_strict: bool,
    ) -> Option<String> {
        let closure = matches!(value, Known::Function(_)).then(|| names::builtin_class(self.cx, "Closure"));
        let (values, classes, is_exact): (Vec<_>, &[_], _) = match value {
            Known::Constant(value) => (vec![value.clone()], &[], true),
            Known::Typed(tags, classes) => (tags.iter().filter_map(likeliest).collect(), classes, false),
            Known::Instance(class) => (Vec::new(), std::slice::from_ref(class), true),
            Known::Function(_) => (Vec::new(), closure.as_slice(), true),
            _ => return None,
        };
        let wanted = self.wanted(file, code, constraint, is_strict)?;
        if values.iter().any(|value| self.value_passes(value, &wanted))
            || classes.iter().any(|class| self.object_passes(class, is_exact, &wanted))
        {
            return None;
        }
        let describe = if is_exact { convert::value_name } else { convert::type_name };
        let names: Vec<_> =
            classes.iter().map(|class| class::short_name(class)).chain(values.iter().rev().map(describe)).collect();
        (!names.is_empty()).then(|| names.join("|"))
    }
}
