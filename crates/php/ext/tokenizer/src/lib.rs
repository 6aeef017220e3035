//! PHP's `tokenizer` extension, and the standard functions that show source.

mod kinds;
mod lexer;
mod render;

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Library, Source, State, class, errors, restore};
use creole_php_support::{FALSE, Path, TRUE, ini, list, methods, warning};
use creole_vm::{Cx, Result, Type, builtins};
use lexer::Token;

pub static LIBRARY: Library = Library {
    name: "tokenizer",
    functions: &[Functions::BUILTINS],
    constant: |_, name| {
        if name == "TOKEN_PARSE" { Some(PARSE.into()) } else { kinds::named(name).map(|kind| i64::from(kind).into()) }
    },
    classes: &[include_str!("classes.php")],
    native_classes: &[methods("PhpToken", &[], StaticMethods::BUILTINS)],
    ..Library::EMPTY
};

const PARSE: i64 = 1;

fn tokens(cx: &mut Cx, code: &Str, flags: i64) -> Result<Vec<Token>> {
    cx.reserve(code.len(), size_of::<Token>())?;
    let mut tokens: Vec<_> = lexer::tokens(code, ini::number(cx, "short_open_tag") != 0).collect();
    if flags & PARSE != 0 {
        let source = Source { short_tags: ini::number(cx, "short_open_tag") != 0, ..Source::file("", code) };
        let refusal = (cx.state::<State>().host().compile)(source).err();
        if let Some(refusal) = refusal.filter(|refusal| refusal.stage != creole_bytecode::Stage::Meaning) {
            let exception = errors::new_exception(cx, "ParseError", &refusal.message);
            let line = creole_bytecode::Lines::new(code).line(refusal.span.start);
            restore::set_property(cx, &exception, &"line".into(), line.into())?;
            return Err(cx.raise(exception.into()));
        }
        lexer::demote_keywords(&mut tokens);
    }
    Ok(tokens)
}

fn read(cx: &mut Cx, path: &Path) -> Result<Option<Str>> {
    creole_php_streams::contents(cx, path, true, &Value::NULL)
}

#[builtins]
impl Functions {
    fn token_get_all(cx: &mut Cx, code: Str, #[default(0)] flags: i64) -> Result<Array> {
        let entry = |Token { kind, range, line }| match kind {
            ..256 => Value::from(code.slice(range)),
            _ => list![i64::from(kind), code.slice(range), line].into(),
        };
        Ok(tokens(cx, &code, flags)?.into_iter().map(entry).collect())
    }

    fn token_name(id: i64) -> &'static str {
        kinds::name(id).unwrap_or("UNKNOWN")
    }

    fn highlight_string(cx: &mut Cx, string: Str, #[default(false)] return_: bool) -> Result<Value> {
        let tokens = tokens(cx, &string, 0)?;
        let html = render::highlighted(&string, &tokens, |setting| ini::text(cx, setting).to_string());
        if return_ { Ok(Str::from(html).into()) } else { cx.print(html).map(|()| TRUE) }
    }

    #[name("highlight_file")]
    #[name("show_source")]
    fn highlight_file(cx: &mut Cx, filename: Path, #[default(false)] return_: bool) -> Result<Value> {
        match read(cx, &filename)? {
            Some(source) => Self::highlight_string(cx, source, return_),
            None => warning(cx, format!("Failed opening '{}' for highlighting", filename.0)).map(|()| FALSE),
        }
    }

    fn php_strip_whitespace(cx: &mut Cx, filename: Path) -> Result<Str> {
        let source = read(cx, &filename)?.unwrap_or_default();
        Ok(render::stripped(&source, &tokens(cx, &source, 0)?).into())
    }
}

#[builtins]
impl StaticMethods {
    fn tokenize(cx: &mut Cx, class: &Value, code: Str, #[default(0)] flags: i64) -> Result<Array> {
        let class = Type::from_value(class).expect("a static method gets its class");
        let (tokens, mut objects) = (tokens(cx, &code, flags)?, Array::new());
        for Token { kind, range, line } in tokens {
            let (object, position) = (class::blank_instance(cx, class)?, range.start);
            let fields = [i64::from(kind).into(), code.slice(range).into(), line.into(), position.into()];
            object.slots_mut(cx).iter_mut().zip(fields).for_each(|(slot, field)| *slot = field);
            objects.push(object);
            cx.poll()?;
        }
        Ok(objects)
    }
}
