//! Giving a reader its input and its rules.

use super::State;
use super::cursor::{Cursor, Place, Rules};
use creole_heap::{Native, Object, Str, Value};
use creole_php_libxml::files::{self, Source, absolute};
use creole_php_libxml::{Wording, construct, require_filled, schemas, with_host};
use creole_php_markup::encoding::Charset;
use creole_php_markup::parser::{Options, Parser};
use creole_php_runtime::throw;

use creole_php_support::{Path, TRUE, fail, value_error, warning};
use creole_vm::{Cx, Result, builtins};

fn parser(cx: &mut Cx, url: String, encoding: Option<Path>, flags: i64) -> Result<Parser> {
    let mut parser = Parser::new(Options(flags), Some(url));
    if let Some(name) = encoding {
        parser.set_charset(
            Charset::named(&name.lossy()).ok_or_else(|| value_error(cx, 2, "must be a valid character encoding"))?,
        );
    }
    Ok(parser)
}

fn of_text(cx: &mut Cx, source: Str, encoding: Option<Path>, flags: i64) -> Result<Cursor> {
    require_filled(cx, 1, &source)?;
    Ok(Cursor::new(parser(cx, files::working_directory(), encoding, flags)?, source, None))
}

fn of_uri(cx: &mut Cx, uri: &Path, encoding: Option<Path>, flags: i64) -> Result<Option<Cursor>> {
    require_filled(cx, 1, &***uri)?;
    let url = absolute(&uri.lossy());
    let parser = parser(cx, url.clone(), encoding, flags)?;
    Ok(files::open_to_read(cx, &url)?.ok().map(|open| Cursor::new(parser, Str::empty(), Some(open.into_resource(cx)))))
}

fn give(object: Object, cursor: Cursor) -> Value {
    if let Some(state) = object.payload::<State>() {
        state.place.replace(Place::default());
        state.cursor.replace(Some(cursor));
    }
    object.into()
}

/// `open` and `XML` change the reader that they are called on, and otherwise make one.
fn reopen(cx: &mut Cx, receiver: &Value, cursor: Cursor) -> Result<Value> {
    match receiver.as_object().filter(|it| it.payload::<State>().is_some()) {
        Some(reader) => Ok((give(reader.clone(), cursor), TRUE).1),
        None => construct(cx, receiver).map(|reader| give(reader, cursor)),
    }
}

#[builtins]
impl Statics {
    fn XML(
        cx: &mut Cx,
        receiver: &Value,
        source: Str,
        encoding: Option<Path>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        of_text(cx, source, encoding, flags).and_then(|cursor| reopen(cx, receiver, cursor))
    }

    fn open(
        cx: &mut Cx,
        receiver: &Value,
        uri: Path,
        encoding: Option<Path>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        match of_uri(cx, &uri, encoding, flags)? {
            Some(cursor) => reopen(cx, receiver, cursor),
            None => fail(cx, "Unable to open source data"),
        }
    }

    fn fromString(
        cx: &mut Cx,
        class: &Value,
        source: Str,
        encoding: Option<Path>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        let cursor = of_text(cx, source, encoding, flags)?;
        construct(cx, class).map(|reader| give(reader, cursor))
    }

    fn fromUri(
        cx: &mut Cx,
        class: &Value,
        uri: Path,
        encoding: Option<Path>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        let Some(cursor) = of_uri(cx, &uri, encoding, flags)? else {
            throw!(cx, "Error", "Unable to open source data")
        };
        construct(cx, class).map(|reader| give(reader, cursor))
    }

    fn fromStream(
        cx: &mut Cx,
        class: &Value,
        stream: &Value,
        encoding: Option<Path>,
        #[default(0)] flags: i64,
        documentUri: Option<Path>,
    ) -> Result<Value> {
        files::require_stream(cx, stream)?;
        let parser = parser(cx, documentUri.unwrap_or_default().lossy().into(), encoding, flags)?;
        construct(cx, class).map(|reader| give(reader, Cursor::new(parser, Str::empty(), Some(stream.clone()))))
    }
}

/// Says whether the rules were sound and came in time. No source takes them away.
fn set_rules(cx: &mut Cx, state: &State, source: Option<Source<'_>>, is_grammar: bool) -> Result<bool> {
    let load = |source| {
        with_host(cx, Wording::Quoted, Options::default(), |host| match is_grammar {
            true => schemas::grammar(host, source).map(Rules::Grammar),
            false => schemas::schema(host, source).map(Rules::Schema),
        })
    };
    let rules = source.map(load).transpose()?;
    let is_set = match (state.cursor.borrow_mut().as_mut(), rules) {
        (Some(cursor), None) => (cursor.rules = None, true).1,
        (Some(cursor), Some(Some(rules))) if !cursor.has_started => (cursor.rules = Some(rules), true).1,
        _ => false,
    };
    (!is_set).then(|| warning(cx, "Schema contains errors")).transpose().map(|_| is_set)
}

fn set_file(cx: &mut Cx, state: &State, filename: Option<Path>, is_grammar: bool) -> Result<bool> {
    filename.iter().try_for_each(|it| require_filled(cx, 1, &***it))?;
    if !is_grammar && state.cursor.borrow().is_none() {
        throw!(cx, "Error", "Schema must be set prior to reading");
    }
    set_rules(cx, state, filename.map(|it| absolute(&it.lossy())).as_deref().map(Source::File), is_grammar)
}

#[builtins]
impl Methods {
    fn setSchema(cx: &mut Cx, this: Native<State>, filename: Option<Path>) -> Result<bool> {
        set_file(cx, &this, filename, false)
    }

    fn setRelaxNGSchema(cx: &mut Cx, this: Native<State>, filename: Option<Path>) -> Result<bool> {
        set_file(cx, &this, filename, true)
    }

    fn setRelaxNGSchemaSource(cx: &mut Cx, this: Native<State>, source: Option<Str>) -> Result<bool> {
        source.iter().try_for_each(|it| require_filled(cx, 1, it))?;
        set_rules(cx, &this, source.as_ref().map(|it| Source::Text(it)), true)
    }

    fn isValid(this: Native<State>) -> bool {
        this.cursor.borrow().as_ref().is_some_and(|it| it.is_valid || (it.rules.is_some() && !it.has_started))
    }

    fn getParserProperty(cx: &mut Cx, this: Native<State>, property: i64) -> Result<bool> {
        let options = options(cx, &this)?;
        option_for(cx, property).map(|option| options.has(option))
    }

    fn setParserProperty(cx: &mut Cx, this: Native<State>, property: i64, value: bool) -> Result<bool> {
        let option = options(cx, &this).and_then(|_| option_for(cx, property))?;
        if let Some(Options(all)) = this.cursor.borrow_mut().as_mut().map(|it| &mut it.builder.parser.options) {
            *all = if value { *all | option } else { *all & !option };
        }
        Ok(true)
    }

    fn close(this: Native<State>) -> bool {
        this.place.take();
        this.cursor.take();
        true
    }
}

fn options(cx: &mut Cx, state: &State) -> Result<Options> {
    let Some(options) = state.cursor.borrow().as_ref().map(|it| it.builder.parser.options) else {
        throw!(cx, "Error", "Cannot access parser properties before loading data")
    };
    Ok(options)
}

fn option_for(cx: &mut Cx, property: i64) -> Result<i64> {
    let options = [Options::LOAD_DTD, Options::DEFAULT_ATTRIBUTES, Options::VALIDATE, Options::SUBSTITUTE];
    options
        .into_iter()
        .zip(1..)
        .find(|it| it.1 == property)
        .map(|it| it.0)
        .ok_or_else(|| value_error(cx, 1, "must be a valid parser property"))
}
