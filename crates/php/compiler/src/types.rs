//! Declared types.

use crate::names::spelled;
use crate::{CLASSES, Compiler};
use creole_bytecode::{Constraint, Link, Tag, Tags};
use php_ast::{BuiltinType, TypeHint, TypeHintKind};

const ARRAYS: Tags = Tags::of(&[Tag::Array, Tag::List, Tag::Tuple, Tag::Dict, Tag::ListView, Tag::DictView]);

/// The builtin types, in the order in which messages list them.
const ORDER: [&str; 15] = [
    "static", "callable", "iterable", "object", "array", "string", "int", "float", "false", "true", "bool", "void",
    "never", "mixed", "null",
];

impl Compiler<'_> {
    fn class_type(&self, name: &str) -> (Vec<Link>, String) {
        (self.links(CLASSES, name), self.namespace.resolve(CLASSES, name).remove(0))
    }

    fn add_type(&self, hint: &TypeHint<'_, '_>, constraint: &mut Constraint, words: &mut Vec<String>) {
        match &hint.kind {
            TypeHintKind::Nullable(inner) => {
                constraint.tags = constraint.tags | Tag::Null.into();
                self.add_type(inner, constraint, words);
                words.push("null".into());
            }
            TypeHintKind::Union(parts) => parts.iter().for_each(|part| self.add_type(part, constraint, words)),
            TypeHintKind::Named(_) | TypeHintKind::Intersection(_) => {
                let parts =
                    if let TypeHintKind::Intersection(parts) = &hint.kind { parts } else { std::slice::from_ref(hint) };
                let named = parts.iter().filter_map(|part| {
                    if let TypeHintKind::Named(name) = &part.kind { Some(spelled(name)) } else { None }
                });
                let (links, names): (_, Vec<_>) = named.map(|name| self.class_type(&name)).unzip();
                constraint.classes.push(links);
                words.push(names.join("&"));
            }
            TypeHintKind::Keyword(keyword, _) => {
                let tags = match keyword {
                    BuiltinType::Int => Tag::Int.into(),
                    BuiltinType::Float => Tag::Float.into(),
                    BuiltinType::String => Tags::of(&[Tag::Str, Tag::Bytes]),
                    BuiltinType::Bool => Tag::Bool.into(),
                    BuiltinType::Null | BuiltinType::Void => Tag::Null.into(),
                    BuiltinType::Mixed => Tags::PLAIN,
                    BuiltinType::Object => Tag::Object.into(),
                    BuiltinType::Array => ARRAYS,
                    other => {
                        (
                            constraint.keywords.push(other.as_str()),
                            if *other == BuiltinType::Iterable { ARRAYS } else { Tags::NONE },
                        )
                            .1
                    }
                };
                constraint.tags = constraint.tags | tags;
                match (keyword, &self.class) {
                    (BuiltinType::Iterable, _) => words.extend(["Traversable".into(), "array".into()]),
                    (BuiltinType::Self_, Some(class)) => words.push(class.name.clone()),
                    _ => words.push(keyword.as_str().into()),
                }
            }
            _ => {}
        }
    }

    pub fn constraint(&self, hint: &TypeHint<'_, '_>, nullable: bool) -> Constraint {
        let (mut constraint, mut words) = (Constraint::default(), Vec::new());
        self.add_type(hint, &mut constraint, &mut words);
        if nullable && !constraint.tags.has(Tag::Null) {
            constraint.tags = constraint.tags | Tag::Null.into();
            words.push("null".into());
        }
        words.sort_by_key(|word| ORDER.iter().position(|builtin| builtin == word));
        constraint.spelling = match &words[..] {
            [only, null] if null == "null" && !only.contains('&') => format!("?{only}"),
            _ => words.join("|"),
        };
        constraint
    }
}
