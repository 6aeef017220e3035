//! The calls that write, each of which is both a function and a method.

use super::machine::Kind::{
    Attribute, AttributeRule, Comment, Doctype, Element, ElementRule, Entity, Instruction, Section,
};
use super::{Writer, flush};
use creole_heap::{Str, Value};
use creole_php_libxml::terminated;
use creole_php_markup::names;
use creole_php_runtime::errors;
use creole_php_support::value_error;
use creole_vm::{Cx, Result, builtins};

/// A parameter as the machine takes it.
trait Plain {
    type Form<'a>
    where
        Self: 'a;

    fn plain(&self) -> Self::Form<'_>;
}

impl Plain for Str {
    type Form<'a> = &'a [u8];

    fn plain(&self) -> &[u8] {
        terminated(self)
    }
}

impl Plain for Option<Str> {
    type Form<'a> = Option<&'a [u8]>;

    fn plain(&self) -> Option<&[u8]> {
        self.as_ref().map(Str::plain)
    }
}

impl Plain for bool {
    type Form<'a> = bool;

    fn plain(&self) -> bool {
        *self
    }
}

/// `position` is the argument's in the function. PHP gives a method the same number.
fn require_name(cx: &mut Cx, name: &[u8], position: usize, what: &str) -> Result<()> {
    let (name, index) =
        (creole_php_markup::lossy(name), position + usize::from(errors::current_function(cx).contains("::")));
    if names::is_name(&name) {
        Ok(())
    } else {
        Err(value_error(cx, index, &format!("must be a valid {what}, \"{name}\" given")))
    }
}

macro_rules! calls {
    (@table $table:ident, $machine:ident, $([
        $name:ident, $($(#[$default:meta])? $parameter:ident: $type:ty,)* ;
        $($checked:ident $position:literal $what:literal)? ; $work:expr
    ])*) => {
        #[builtins]
        impl $table {
            $(fn $name(cx: &mut Cx, writer: Writer, $($(#[$default])? $parameter: $type),*) -> Result<bool> {
                $(let $parameter = $parameter.plain();)*
                $(require_name(cx, $checked, $position, $what)?;)?
                writer.write(cx, |$machine| $work)
            })*
        }
    };
    (|$machine:ident| $(
        $function:ident, $method:ident($($(#[$default:meta])? $parameter:ident: $type:ty),*)
        $(if $checked:ident @ $position:literal is $what:literal)? => $work:expr;
    )*) => {
        calls!(@table Functions, $machine,
            $([$function, $($(#[$default])? $parameter: $type,)* ; $($checked $position $what)? ; $work])*);
        calls!(@table Methods, $machine,
            $([$method, $($(#[$default])? $parameter: $type,)* ; $($checked $position $what)? ; $work])*);
    };
}

calls! {|it|
    xmlwriter_set_indent, setIndent(enable: bool) => { it.indents = enable; Some(()) };
    xmlwriter_set_indent_string, setIndentString(indentation: Str) => { it.indentation = indentation.into(); Some(()) };
    xmlwriter_text, text(content: Str) => it.text(content);
    xmlwriter_write_raw, writeRaw(content: Str) => it.raw(content);
    xmlwriter_start_document, startDocument(version: Option<Str>, encoding: Option<Str>, standalone: Option<Str>)
        => it.start_document(version, encoding, standalone);

    xmlwriter_start_element, startElement(name: Str) if name @ 1 is "element name" => it.start(Element, name);
    xmlwriter_start_element_ns, startElementNs(prefix: Option<Str>, name: Str, namespace: Option<Str>)
        if name @ 2 is "element name" => it.start_in(Element, prefix, name, namespace);
    xmlwriter_end_element, endElement() => it.end(Element);
    xmlwriter_full_end_element, fullEndElement() => it.end_with_tag();
    xmlwriter_write_element, writeElement(name: Str, content: Option<Str>)
        if name @ 1 is "element name" => it.whole(Element, name, content);
    xmlwriter_write_element_ns,
    writeElementNs(prefix: Option<Str>, name: Str, namespace: Option<Str>, content: Option<Str>)
        if name @ 2 is "element name"
        => it.start_in(Element, prefix, name, namespace).and_then(|()| it.finish(content));

    xmlwriter_start_attribute, startAttribute(name: Str) if name @ 1 is "attribute name" => it.start(Attribute, name);
    xmlwriter_start_attribute_ns, startAttributeNs(prefix: Option<Str>, name: Str, namespace: Option<Str>)
        if name @ 2 is "attribute name" => it.start_in(Attribute, prefix, name, namespace);
    xmlwriter_end_attribute, endAttribute() => it.end(Attribute);
    xmlwriter_write_attribute, writeAttribute(name: Str, value: Str)
        if name @ 1 is "attribute name" => it.whole(Attribute, name, Some(value));
    xmlwriter_write_attribute_ns, writeAttributeNs(prefix: Option<Str>, name: Str, namespace: Option<Str>, value: Str)
        if name @ 2 is "attribute name"
        => it.start_in(Attribute, prefix, name, namespace).and_then(|()| it.finish(Some(value)));

    xmlwriter_start_comment, startComment() => it.start(Comment, b"");
    xmlwriter_end_comment, endComment() => it.end(Comment);
    xmlwriter_write_comment, writeComment(content: Str) => it.whole(Comment, b"", Some(content));
    xmlwriter_start_cdata, startCdata() => it.start(Section, b"");
    xmlwriter_end_cdata, endCdata() => it.end(Section);
    xmlwriter_write_cdata, writeCdata(content: Str) => it.whole(Section, b"", Some(content));
    xmlwriter_start_pi, startPi(target: Str) if target @ 1 is "PI target" => it.start(Instruction, target);
    xmlwriter_end_pi, endPi() => it.end(Instruction);
    xmlwriter_write_pi, writePi(target: Str, content: Str)
        if target @ 1 is "PI target" => it.whole(Instruction, target, Some(content));

    xmlwriter_start_dtd, startDtd(qualifiedName: Str, publicId: Option<Str>, systemId: Option<Str>)
        => it.start_doctype(qualifiedName, publicId, systemId);
    xmlwriter_end_dtd, endDtd() => it.end(Doctype);
    xmlwriter_write_dtd, writeDtd(name: Str, publicId: Option<Str>, systemId: Option<Str>, content: Option<Str>)
        => it.start_doctype(name, publicId, systemId).and_then(|()| it.finish(content));
    xmlwriter_start_dtd_element, startDtdElement(qualifiedName: Str)
        if qualifiedName @ 1 is "element name" => it.start(ElementRule, qualifiedName);
    xmlwriter_end_dtd_element, endDtdElement() => it.end(ElementRule);
    xmlwriter_write_dtd_element, writeDtdElement(name: Str, content: Str)
        if name @ 1 is "element name" => it.whole(ElementRule, name, Some(content));
    xmlwriter_start_dtd_attlist, startDtdAttlist(name: Str)
        if name @ 1 is "element name" => it.start(AttributeRule, name);
    xmlwriter_end_dtd_attlist, endDtdAttlist() => it.end(AttributeRule);
    xmlwriter_write_dtd_attlist, writeDtdAttlist(name: Str, content: Str)
        if name @ 1 is "element name" => it.whole(AttributeRule, name, Some(content));
    xmlwriter_start_dtd_entity, startDtdEntity(name: Str, isParam: bool)
        if name @ 1 is "attribute name" => it.start_entity(name, isParam);
    xmlwriter_end_dtd_entity, endDtdEntity() => it.end(Entity);
    xmlwriter_write_dtd_entity, writeDtdEntity(
        name: Str, content: Str, #[default(false)] isParam: bool,
        publicId: Option<Str>, systemId: Option<Str>, notationData: Option<Str>
    ) if name @ 1 is "element name" => {
        (!isParam || notationData.is_none()).then(|| it.start_entity(name, isParam))??;
        match publicId.or(systemId) {
            Some(_) => it.finish_external_entity(publicId, systemId, notationData),
            None => it.finish(Some(content)),
        }
    };
}

fn end_document(cx: &mut Cx, writer: &Writer) -> Result<bool> {
    let is_done = writer.write(cx, |it| it.end_document())?;
    flush(cx, writer, false).map(|_| is_done)
}

fn output(cx: &mut Cx, writer: &Writer, empties: bool) -> Result<Value> {
    if writer.0.sink.get(cx).is_some() { Ok(Str::empty().into()) } else { flush(cx, writer, empties) }
}

#[builtins]
impl OutputFunctions {
    fn xmlwriter_end_document(cx: &mut Cx, writer: Writer) -> Result<bool> {
        end_document(cx, &writer)
    }

    fn xmlwriter_output_memory(cx: &mut Cx, writer: Writer, #[default(true)] flush: bool) -> Result<Value> {
        output(cx, &writer, flush)
    }

    fn xmlwriter_flush(cx: &mut Cx, writer: Writer, #[default(true)] empty: bool) -> Result<Value> {
        flush(cx, &writer, empty)
    }
}

#[builtins]
impl OutputMethods {
    fn endDocument(cx: &mut Cx, this: Writer) -> Result<bool> {
        end_document(cx, &this)
    }

    fn outputMemory(cx: &mut Cx, this: Writer, #[default(true)] flush: bool) -> Result<Value> {
        output(cx, &this, flush)
    }

    fn flush(cx: &mut Cx, this: Writer, #[default(true)] empty: bool) -> Result<Value> {
        flush(cx, &this, empty)
    }
}
