//! Declared types.

use crate::names::spelled;
use crate::{CLASSES, Compiler};
use creole_bytecode::{Constraint, Link, Severity, Tag, Tags};
use php_ast::{BuiltinType, Name, TypeHint, TypeHintKind};

pub const ARRAYS: Tags = Tags::of(&[Tag::Array, Tag::List, Tag::Tuple, Tag::Dict, Tag::ListView, Tag::DictView]);
pub const STRINGS: Tags = Tags::of(&[Tag::Str, Tag::Bytes]);

/// The builtin types, in the order in which messages list them.
const ORDER: [&str; 14] = [
    "static", "callable", "object", "array", "string", "int", "float", "false", "true", "bool", "void", "never",
    "mixed", "null",
];

fn simple(tags: Tags, spelling: &str) -> Constraint {
    Constraint { tags, spelling: spelling.into(), ..Constraint::default() }
}

pub fn string() -> Constraint {
    simple(STRINGS, "string")
}

pub fn int() -> Constraint {
    simple(Tag::Int.into(), "int")
}

fn tags_of(keyword: BuiltinType) -> Tags {
    match keyword {
        BuiltinType::Int => Tag::Int.into(),
        BuiltinType::Float => Tag::Float.into(),
        BuiltinType::String => STRINGS,
        BuiltinType::Bool => Tag::Bool.into(),
        BuiltinType::Null | BuiltinType::Void => Tag::Null.into(),
        BuiltinType::Mixed => Tags::PLAIN,
        BuiltinType::Object => Tag::Object.into(),
        BuiltinType::Array | BuiltinType::Iterable => ARRAYS,
        _ => Tags::NONE,
    }
}

impl Compiler<'_> {
    fn class_type(&mut self, name: &Name<'_, '_>) -> (Vec<Link>, String) {
        let written = spelled(name);
        let full = self.namespace.resolve(CLASSES, &written).remove(0);
        let meant = [("boolean", "bool"), ("integer", "int"), ("double", "float"), ("resource", "")];
        if let Some((_, meant)) =
            meant.into_iter().find(|(it, _)| *it == written && self.namespace.imported(CLASSES, it).is_none())
        {
            let problem = match meant {
                "" => "is not a supported builtin type and will be interpreted as a class name.".into(),
                _ => format!("will be interpreted as a class name. Did you mean \"{meant}\"?"),
            };
            let import = if self.namespace.name.is_empty() { "" } else { " or import the class with \"use\"" };
            let message = format!("\"{written}\" {problem} Write \"\\{full}\"{import} to suppress this warning");
            self.remark(Severity::Unhandled, message, name.span());
        }
        (self.links(CLASSES, &written), full)
    }

    fn add_type(&mut self, hint: &TypeHint<'_, '_>, constraint: &mut Constraint, words: &mut Vec<String>) {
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
                let named = parts.iter().filter_map(|part| match &part.kind {
                    TypeHintKind::Named(name) => Some(self.class_type(name)),
                    TypeHintKind::Keyword(keyword, _) => {
                        self.relative_name(keyword.as_str()).map(|it| (vec![Link::new(CLASSES, &it)], it))
                    }
                    _ => None,
                });
                let (links, names): (_, Vec<_>) = named.unzip();
                constraint.classes.push(links);
                words.push(names.join("&"));
            }
            &TypeHintKind::Keyword(keyword, _) => {
                constraint.tags = constraint.tags | tags_of(keyword);
                if tags_of(keyword) == Tags::NONE || keyword == BuiltinType::Iterable {
                    constraint.keywords.push(keyword.as_str());
                }
                match keyword {
                    BuiltinType::Iterable => words.extend(["Traversable".into(), "array".into()]),
                    _ => words.push(self.relative_name(keyword.as_str()).unwrap_or(keyword.as_str().into())),
                }
            }
            _ => {}
        }
    }

    pub fn constraint(&mut self, hint: &TypeHint<'_, '_>, nullable: bool) -> Constraint {
        let (mut constraint, mut words) = (Constraint::default(), Vec::new());
        self.add_type(hint, &mut constraint, &mut words);
        if nullable {
            constraint.tags = constraint.tags | Tag::Null.into();
            words.push("null".into());
        }
        words.sort_by_key(|word| ORDER.iter().position(|builtin| builtin == word));
        let grouped = |word: &String| if word.contains('&') { format!("({word})") } else { word.clone() };
        constraint.spelling = match &words[..] {
            [only] => only.clone(),
            [only, null] if null == "null" && !only.contains('&') => format!("?{only}"),
            _ => words.iter().map(grouped).collect::<Vec<_>>().join("|"),
        };
        constraint
    }
}
