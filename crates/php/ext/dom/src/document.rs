//! `DOMDocument`: its properties, and checking it.

use crate::wrapper::{Owner, This, Wrapper, bind, instance, wrap};
use creole_heap::{Native, Str, Value};
use creole_php_libxml::files::{LONGEST_PATH, Source, absolute};
use creole_php_libxml::{Text, Wording, getters, require_filled, schemas, setters, with_host};
use creole_php_markup::encoding::Charset;
use creole_php_markup::parser::Options;
use creole_php_markup::validation::{dtd, schema};
use creole_php_markup::{Document, Node, inclusion};
use creole_php_runtime::{Level, class, errors, names, throw, warn};
use creole_php_support::{FALSE, Path, value_error, warning};
use creole_vm::{Builtin, Cx, Result, Type, builtins};

/// Reports the reading of a property, except by a dump.
pub fn deprecated(cx: &mut Cx, property: &str) -> Result<Value> {
    let is_dumped = cx.frames().nth(1).and_then(|it| it.code().builtin).is_some_and(|it| it.name == "__debugInfo");
    (!is_dumped).then(|| warn(cx, Level::Deprecated, format!("Property {property} is deprecated"))).transpose()?;
    Ok(Value::NULL)
}

pub const GETTERS: &[Builtin] = getters!(|cx, node: Owner| {
    doctype => wrap(cx, node.doctype())?,
    implementation => instance(cx, "DOMImplementation")?,
    documentElement => wrap(cx, node.root_element())?,
    actualEncoding => deprecated(cx, "DOMDocument::$actualEncoding")
        .map(|_| node.with_document(|it| it.encoding.clone()))?,
    encoding => node.with_document(|it| it.encoding.clone()),
    xmlEncoding => node.with_document(|it| it.encoding.clone()),
    standalone => node.with_document(|it| it.standalone == Some(true)),
    xmlStandalone => node.with_document(|it| it.standalone == Some(true)),
    version => node.with_document(|it| it.version.clone()),
    xmlVersion => node.with_document(|it| it.version.clone()),
    documentURI => node.document_url(),
    config => deprecated(cx, "DOMDocument::$config")?,
    strictErrorChecking => node.with_document(|it| !it.settings.only_warns),
    formatOutput => node.with_document(|it| it.settings.formats_output),
    validateOnParse => node.with_document(|it| it.settings.validates),
    resolveExternals => node.with_document(|it| it.settings.resolves_externals),
    preserveWhiteSpace => node.with_document(|it| !it.settings.drops_blanks),
    recover => node.with_document(|it| it.settings.recovers),
    substituteEntities => node.with_document(|it| it.settings.substitutes_entities),
});

fn set_encoding(cx: &mut Cx, document: &Node, name: Option<Text>) -> Result<()> {
    let Some(name) = name.filter(|it| Charset::named(it).is_some()) else {
        throw!(cx, "ValueError", "Invalid document encoding")
    };
    document.with_document(|it| it.encoding = Some(name.0));
    Ok(())
}

pub const SETTERS: &[Builtin] = setters!(|cx, node: Owner| {
    encoding(name: Option<Text>) => set_encoding(cx, &node, name)?,
    standalone(is_on: bool) => node.with_document(|it| it.standalone = Some(is_on)),
    xmlStandalone(is_on: bool) => node.with_document(|it| it.standalone = Some(is_on)),
    version(version: Option<Text>) => node.with_document(|it| it.version = Some(version.unwrap_or_default().0)),
    xmlVersion(version: Option<Text>) => node.with_document(|it| it.version = Some(version.unwrap_or_default().0)),
    documentURI(url: Option<Text>) => node.with_document(|it| it.url = Some(url.unwrap_or_default().0)),
    strictErrorChecking(is_on: bool) => node.with_document(|it| it.settings.only_warns = !is_on),
    formatOutput(is_on: bool) => node.with_document(|it| it.settings.formats_output = is_on),
    validateOnParse(is_on: bool) => node.with_document(|it| it.settings.validates = is_on),
    resolveExternals(is_on: bool) => node.with_document(|it| it.settings.resolves_externals = is_on),
    preserveWhiteSpace(is_on: bool) => node.with_document(|it| it.settings.drops_blanks = !is_on),
    recover(is_on: bool) => node.with_document(|it| it.settings.recovers = is_on),
    substituteEntities(is_on: bool) => node.with_document(|it| it.settings.substitutes_entities = is_on),
});

pub fn empty(version: &str) -> Node {
    Node::new_document(Document { version: Some(version.into()), ..Document::default() })
}

fn check_schema(cx: &mut Cx, document: &Node, source: Source<'_>, flags: i64) -> Result<bool> {
    let is_valid = with_host(cx, Wording::Quoted, Options::default(), |host| {
        let problems = schemas::schema(host, source).map(|it| schema::check(host, &it, document, flags & 1 != 0))?;
        Some(host.report_all(problems))
    })?;
    is_valid.map_or_else(|| warning(cx, "Invalid Schema").map(|()| false), Ok)
}

fn check_grammar(cx: &mut Cx, document: &Node, source: Source<'_>) -> Result<bool> {
    let is_valid = with_host(cx, Wording::Quoted, Options::default(), |host| {
        let problem = schemas::grammar(host, source)?.check(host, document);
        Some(host.report_all(problem))
    })?;
    is_valid.map_or_else(|| warning(cx, "Invalid RelaxNG").map(|()| false), Ok)
}

fn subclass(cx: &mut Cx, name: &Str, base: &'static Type) -> Result<&'static Type> {
    let Some(class) = names::find_class(cx, name)? else {
        return Err(errors::argument_error(
            cx,
            "TypeError",
            2,
            &format!("must be a valid class name or null, {name} given"),
        ));
    };
    if !class.is_subtype(base) {
        Err(errors::argument_error(
            cx,
            "Error",
            2,
            &format!("must be a class name derived from {} or null, {} given", base.name, class.name),
        ))
    } else if class::is_abstract(class) {
        Err(value_error(cx, 2, "must not be an abstract class"))
    } else {
        Ok(class)
    }
}

#[builtins]
impl Methods {
    fn __construct(
        this: Native<Wrapper>,
        #[default(Text("1.0".into()))] version: Text,
        #[default(Text::default())] encoding: Text,
    ) {
        let document = empty(&version);
        document.with_document(|it| it.encoding = Some(encoding.0).filter(|name| !name.is_empty()));
        bind(&this, &document);
    }

    fn getElementById(cx: &mut Cx, this: This, elementId: Str) -> Result<Value> {
        wrap(cx, this.element_with_id(&elementId))
    }

    fn normalizeDocument(this: This) {
        this.normalise();
    }

    fn registerNodeClass(cx: &mut Cx, this: This, baseClass: Str, extendedClass: Option<Str>) -> Result<bool> {
        let Some(base) = names::find_class(cx, &baseClass)?.filter(|it| class::derives_from(it, "DOMNode")) else {
            return Err(errors::argument_error(
                cx,
                "TypeError",
                1,
                &format!("must be a class name derived from DOMNode, {baseClass} given"),
            ));
        };
        if class::is_abstract(base) {
            return Err(value_error(cx, 1, "must not be an abstract class"));
        }
        let extended = extendedClass.map(|name| subclass(cx, &name, base)).transpose()?;
        this.with_document(|it| {
            it.settings.classes.retain(|known| base.name != *known.0);
            it.settings.classes.extend(extended.map(|class| (base.name.to_string(), class.value().clone())));
        });
        Ok(true)
    }

    fn validate(cx: &mut Cx, this: This) -> Result<bool> {
        with_host(cx, Wording::Plain, Options::default(), |host| {
            let problems = dtd::complete(host, &this).map_or_else(|| dtd::check(&this), |problem| vec![problem]);
            host.report_all(problems)
        })
    }

    fn schemaValidate(cx: &mut Cx, this: This, filename: Path, #[default(0)] flags: i64) -> Result<bool> {
        require_filled(cx, 1, &**filename)?;
        if filename.len() >= LONGEST_PATH {
            return warning(cx, "Invalid Schema file source").map(|()| false);
        }
        check_schema(cx, &this, Source::File(&absolute(&filename.lossy())), flags)
    }

    fn schemaValidateSource(cx: &mut Cx, this: This, source: Str, #[default(0)] flags: i64) -> Result<bool> {
        require_filled(cx, 1, &source).and_then(|()| check_schema(cx, &this, Source::Text(&source), flags))
    }

    fn relaxNGValidate(cx: &mut Cx, this: This, filename: Path) -> Result<bool> {
        require_filled(cx, 1, &**filename)
            .and_then(|()| check_grammar(cx, &this, Source::File(&absolute(&filename.lossy()))))
    }

    fn relaxNGValidateSource(cx: &mut Cx, this: This, source: Str) -> Result<bool> {
        require_filled(cx, 1, &source).and_then(|()| check_grammar(cx, &this, Source::Text(&source)))
    }

    fn xinclude(cx: &mut Cx, this: This, #[default(0)] options: i64) -> Result<Value> {
        let count =
            with_host(cx, Wording::Quoted, Options(options), |host| inclusion::process(host, &this, Options(options)))?;
        Ok(if count == Some(0) { FALSE } else { count.map_or(-1, |count| count as i64).into() })
    }
}
