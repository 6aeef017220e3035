//! Loading and saving documents.

use crate::errors::Refusal;
use crate::wrapper::{NullableNode, This, Wrapper, bind, node_of};
use creole_heap::{Array, Native, Str, Value};
use creole_php_libxml::files::{Source, absolute, save, working_directory};
use creole_php_libxml::{Wording, require_filled, string, with_host};
use creole_php_markup::canonical::{Canonical, Chosen};
use creole_php_markup::encoding::Charset;
use creole_php_markup::parser::Options;
use creole_php_markup::writer::{self, Style};
use creole_php_markup::xpath::{self, Item};
use creole_php_markup::{Kind, Namespace, Node, Settings, html, lossy};
use creole_php_runtime::{convert, errors, throw};
use creole_php_support::{FALSE, Path, call_named, element, resolved, value_error};
use creole_vm::{Cx, Result, builtins};

fn options_of(settings: &Settings, given: i64) -> Options {
    let implied = [
        (settings.validates, Options::VALIDATE),
        (settings.resolves_externals, Options::DEFAULT_ATTRIBUTES),
        (settings.substitutes_entities, Options::SUBSTITUTE),
        (settings.drops_blanks, Options::NO_BLANKS),
        (settings.recovers, Options::RECOVER),
    ];
    Options(implied.iter().filter(|it| it.0).fold(given, |all, it| all | it.1))
}

fn load(cx: &mut Cx, this: &Native<Wrapper>, source: Source<'_>, given: i64, is_html: bool) -> Result<bool> {
    let settings =
        node_of(&this.into()).and_then(|old| old.with_document(|it| it.settings.clone())).unwrap_or_default();
    let options = if is_html { Options(given) } else { options_of(&settings, given) };
    let loaded = with_host(cx, Wording::Placed, options, |host| match is_html {
        true => source.read(host).map(|(text, url)| html::parse(host, &text, url, options)),
        false => source.parse(host, options),
    })?;
    let Some(document) = loaded else { return Ok(false) };
    document.with_document(|it| {
        it.settings = settings;
        it.url = it.url.take().or_else(|| (!is_html).then(working_directory));
    });
    bind(this, &document);
    Ok(true)
}

fn style(document: &Node, options: i64) -> Style {
    let indents = document.with_document(|it| it.settings.formats_output) == Some(true);
    Style { indents, omits_declaration: options & 2 != 0, spells_out_empty_tags: options & 4 != 0 }
}

/// A whole page, in its encoding. Without one, what is beyond ASCII becomes entities.
fn page(cx: &mut Cx, document: &Node, encoding: Option<String>) -> Result<Vec<u8>> {
    let text = html::write(document, style(document, 0).indents);
    let encoding = encoding.or_else(|| html::declared_encoding(document));
    if let Some(charset) = encoding.and_then(|name| Charset::named(&name)) {
        return Ok(charset.encode(text));
    }
    let mut named = Vec::new();
    for run in text.chunk_by(|left, right| left.is_ascii() == right.is_ascii()) {
        let entities =
            (!run.is_ascii()).then(|| call_named(cx, "htmlentities", &[Str::new(run).into()])).transpose()?;
        named.extend_from_slice(entities.as_ref().and_then(Value::as_str).map_or(run, |it| it));
    }
    Ok(Charset::Direct(0x7F).encode(named))
}

#[builtins]
impl Methods {
    fn load(cx: &mut Cx, this: Native<Wrapper>, filename: Path, #[default(0)] options: i64) -> Result<bool> {
        require_filled(cx, 1, &**filename)
            .and_then(|()| load(cx, &this, Source::File(&absolute(&filename.lossy())), options, false))
    }

    fn loadXML(cx: &mut Cx, this: Native<Wrapper>, source: Str, #[default(0)] options: i64) -> Result<bool> {
        require_filled(cx, 1, &source).and_then(|()| load(cx, &this, Source::Text(&source), options, false))
    }

    fn loadHTMLFile(cx: &mut Cx, this: Native<Wrapper>, filename: Path, #[default(0)] options: i64) -> Result<bool> {
        require_filled(cx, 1, &**filename)
            .and_then(|()| load(cx, &this, Source::File(&filename.lossy()), options, true))
    }

    fn loadHTML(cx: &mut Cx, this: Native<Wrapper>, source: Str, #[default(0)] options: i64) -> Result<bool> {
        require_filled(cx, 1, &source).and_then(|()| load(cx, &this, Source::Text(&source), options, true))
    }

    fn save(cx: &mut Cx, this: This, filename: Path, #[default(0)] options: i64) -> Result<Value> {
        require_filled(cx, 1, &**filename)
            .and_then(|()| save(cx, &filename.lossy(), &writer::write(&this, style(&this, options & 4))))
    }

    fn saveXML(cx: &mut Cx, this: This, node: Option<NullableNode>, #[default(0)] options: i64) -> Result<Value> {
        match node.as_deref().unwrap_or(&this) {
            node if node.document().as_ref() != Some(&this) => Refusal::WrongDocument.report(cx, &this),
            node => string(cx, writer::write(node, style(&this, options))).map(Value::from),
        }
    }

    fn saveHTML(cx: &mut Cx, this: This, node: Option<NullableNode>) -> Result<Value> {
        let text = match node {
            Some(node) if node.document().as_ref() != Some(&this) => return Refusal::WrongDocument.report(cx, &this),
            Some(node) => html::write(&node, style(&this, 0).indents),
            None => page(cx, &this, this.with_document(|it| it.encoding.clone()).flatten())?,
        };
        string(cx, text).map(Value::from)
    }

    fn saveHTMLFile(cx: &mut Cx, this: This, filename: Path) -> Result<Value> {
        require_filled(cx, 1, &**filename)?;
        page(cx, &this, None).and_then(|text| save(cx, &filename.lossy(), &text))
    }
}

fn strings(cx: &Cx, array: &Array) -> Vec<(String, String)> {
    let text = |value: Value| Some(lossy(convert::string_of(&value)?).into_owned());
    array
        .iter()
        .filter_map(|(key, value)| Some((text(key.into()).unwrap_or_default(), text(resolved(cx, value))?)))
        .collect()
}

/// The nodes that the `$xpath` argument chooses, or else those of the subtree. `index` is that argument's.
fn choose(cx: &mut Cx, node: &Node, query: Option<Array>, index: usize) -> Result<Option<Chosen>> {
    let (expression, namespaces) = match query.map(|it| (element(cx, &it, "query"), element(cx, &it, "namespaces"))) {
        None if node.kind == Kind::Document => return Ok(None),
        None => (Str::from(".//. | .//@* | .//namespace::*"), None),
        Some((None, _)) => return Err(value_error(cx, index, "must have a \"query\" key")),
        Some((Some(query), namespaces)) if let Some(text) = convert::string_of(&query).cloned() => (text, namespaces),
        Some((Some(query), _)) => {
            let complaint = format!("\"query\" option must be a string, {} given", convert::value_name(&query));
            return Err(errors::argument_error(cx, "TypeError", index, &complaint));
        }
    };
    let namespaces = namespaces.as_ref().and_then(Value::as_array).map(|it| strings(cx, it)).unwrap_or_default();
    let namespaces = namespaces.iter().map(|(prefix, uri)| Namespace::new(prefix, uri)).collect();
    match with_host(cx, Wording::Plain, Options::default(), |host| {
        xpath::evaluate(&mut xpath::Plain(host, namespaces), &expression.lossy(), node)
    })? {
        Some(Item::Nodes(nodes)) => Ok(Some(Chosen::new(&nodes))),
        _ => throw!(cx, "Error", "XPath query did not return a nodeset"),
    }
}

fn canonical(
    cx: &mut Cx,
    node: &Node,
    (is_exclusive, with_comments): (bool, bool),
    chosen: Option<Chosen>,
    prefixes: Option<Array>,
) -> Result<Option<Vec<u8>>> {
    let Some(document) = node.document() else { throw!(cx, "Error", "Node must be associated with a document") };
    if prefixes.is_some() && !is_exclusive {
        creole_php_support::notice(cx, "Inclusive namespace prefixes only allowed in exclusive mode.")?;
    }
    let inclusive_prefixes = strings(cx, &prefixes.unwrap_or_default()).into_iter().map(|it| it.1).collect();
    Ok(Canonical { is_exclusive, with_comments, inclusive_prefixes, chosen }.write(&document))
}

#[builtins]
impl CanonicalMethods {
    fn C14N(
        cx: &mut Cx,
        this: This,
        #[default(false)] exclusive: bool,
        #[default(false)] withComments: bool,
        xpath: Option<Array>,
        nsPrefixes: Option<Array>,
    ) -> Result<Value> {
        let chosen = choose(cx, &this, xpath, 3)?;
        canonical(cx, &this, (exclusive, withComments), chosen, nsPrefixes)?
            .map_or(Ok(FALSE), |text| string(cx, text).map(Value::from))
    }

    fn C14NFile(
        cx: &mut Cx,
        this: This,
        uri: Path,
        #[default(false)] exclusive: bool,
        #[default(false)] withComments: bool,
        xpath: Option<Array>,
        nsPrefixes: Option<Array>,
    ) -> Result<Value> {
        let chosen = choose(cx, &this, xpath, 4)?;
        canonical(cx, &this, (exclusive, withComments), chosen, nsPrefixes)?
            .map_or(Ok(FALSE), |text| save(cx, &uri.lossy(), &text))
    }
}
