//! PHP's `dom` extension: `DOMDocument` and the classes around it.

mod attributes;
mod character_data;
mod children;
mod creation;
mod doctype;
mod document;
mod element;
mod errors;
mod files;
mod lists;
mod neighbours;
mod node;
mod position;
pub mod wrapper;
mod xpath;

use creole_heap::PayloadKind;
use creole_php_libxml::joined;
use creole_php_libxml::properties::DebugInfo;
use creole_php_runtime::{Library, NativeClass};
use creole_php_support::methods;
use creole_vm::Builtin;
use wrapper::Wrapper;

const fn with_payload(name: &'static str, payload: PayloadKind, methods: &'static [Builtin]) -> NativeClass {
    NativeClass { name, payload, methods, static_methods: &[] }
}

pub static LIBRARY: Library = Library {
    name: "dom",
    functions: &[],
    constant,
    deprecated_constants: &[("DOM_PHP_ERR", || 0.into(), "8.4, as it is no longer used")],
    classes: &[
        include_str!("classes/nodes.php"),
        include_str!("classes/document.php"),
        include_str!("classes/lists.php"),
        include_str!("classes/xpath.php"),
        include_str!("classes/exception.php"),
    ],
    native_classes: &[
        with_payload(
            "DOMNode",
            PayloadKind::defaulted::<Wrapper>(),
            joined![
                node::GETTERS,
                node::SETTERS,
                node::Methods::BUILTINS,
                node::Common::BUILTINS,
                children::Methods::BUILTINS,
                position::Methods::BUILTINS,
                files::CanonicalMethods::BUILTINS,
                DebugInfo::BUILTINS,
            ],
        ),
        with_payload(
            "DOMNameSpaceNode",
            PayloadKind::defaulted::<Wrapper>(),
            joined![node::NAMESPACE_GETTERS, node::Common::BUILTINS, DebugInfo::BUILTINS],
        ),
        methods(
            "DOMDocument",
            joined![
                document::GETTERS,
                document::SETTERS,
                document::Methods::BUILTINS,
                creation::Methods::BUILTINS,
                files::Methods::BUILTINS,
                lists::Searches::BUILTINS,
                neighbours::PARENT_GETTERS,
                neighbours::Parent::BUILTINS,
            ],
            &[],
        ),
        methods(
            "DOMElement",
            joined![
                element::GETTERS,
                element::SETTERS,
                element::Methods::BUILTINS,
                attributes::OfElement::BUILTINS,
                lists::Searches::BUILTINS,
                neighbours::PARENT_GETTERS,
                neighbours::Parent::BUILTINS,
                neighbours::CHILD_GETTERS,
                neighbours::Child::BUILTINS,
            ],
            &[],
        ),
        methods(
            "DOMDocumentFragment",
            joined![creation::Fragment::BUILTINS, neighbours::PARENT_GETTERS, neighbours::Parent::BUILTINS],
            &[],
        ),
        methods("DOMAttr", joined![attributes::GETTERS, attributes::SETTERS, attributes::Methods::BUILTINS], &[]),
        methods(
            "DOMCharacterData",
            joined![
                character_data::GETTERS,
                character_data::SETTERS,
                character_data::Methods::BUILTINS,
                neighbours::CHILD_GETTERS,
                neighbours::Child::BUILTINS,
            ],
            &[],
        ),
        methods("DOMText", joined![character_data::TEXT_GETTERS, character_data::OfText::BUILTINS], &[]),
        methods("DOMComment", creation::Comment::BUILTINS, &[]),
        methods("DOMCdataSection", creation::Section::BUILTINS, &[]),
        methods("DOMEntityReference", creation::EntityReference::BUILTINS, &[]),
        methods(
            "DOMProcessingInstruction",
            joined![character_data::INSTRUCTION_GETTERS, character_data::SETTERS, creation::Instruction::BUILTINS],
            &[],
        ),
        methods("DOMDocumentType", joined![doctype::GETTERS, doctype::IDENTIFIERS], &[]),
        methods("DOMNotation", doctype::IDENTIFIERS, &[]),
        methods("DOMEntity", doctype::ENTITY_GETTERS, &[]),
        methods("DOMImplementation", doctype::Implementation::BUILTINS, &[]),
        with_payload(
            "DOMNodeList",
            PayloadKind::defaulted::<lists::List>(),
            joined![lists::GETTERS, lists::Methods::BUILTINS, DebugInfo::BUILTINS],
        ),
        with_payload(
            "DOMNamedNodeMap",
            PayloadKind::defaulted::<lists::List>(),
            joined![lists::GETTERS, lists::Methods::BUILTINS, lists::OfMap::BUILTINS, DebugInfo::BUILTINS,],
        ),
        with_payload("__DOMIterator", PayloadKind::of::<lists::Cursor>(), lists::OfCursor::BUILTINS),
        NativeClass {
            static_methods: xpath::Statics::BUILTINS,
            ..with_payload(
                "DOMXPath",
                PayloadKind::defaulted::<xpath::XPath>(),
                joined![xpath::GETTERS, xpath::SETTERS, xpath::Methods::BUILTINS, DebugInfo::BUILTINS],
            )
        },
    ],
};

creole_php_support::constants! {
    XML_ELEMENT_NODE = 1, XML_ATTRIBUTE_NODE = 2, XML_TEXT_NODE = 3, XML_CDATA_SECTION_NODE = 4,
    XML_ENTITY_REF_NODE = 5, XML_ENTITY_NODE = 6, XML_PI_NODE = 7, XML_COMMENT_NODE = 8, XML_DOCUMENT_NODE = 9,
    XML_DOCUMENT_TYPE_NODE = 10, XML_DOCUMENT_FRAG_NODE = 11, XML_NOTATION_NODE = 12, XML_HTML_DOCUMENT_NODE = 13,
    XML_DTD_NODE = 14, XML_ELEMENT_DECL_NODE = 15, XML_ATTRIBUTE_DECL_NODE = 16, XML_ENTITY_DECL_NODE = 17,
    XML_NAMESPACE_DECL_NODE = 18, XML_LOCAL_NAMESPACE = 18, XML_ATTRIBUTE_CDATA = 1, XML_ATTRIBUTE_ID = 2,
    XML_ATTRIBUTE_IDREF = 3, XML_ATTRIBUTE_IDREFS = 4, XML_ATTRIBUTE_ENTITY = 6, XML_ATTRIBUTE_NMTOKEN = 7,
    XML_ATTRIBUTE_NMTOKENS = 8, XML_ATTRIBUTE_ENUMERATION = 9, XML_ATTRIBUTE_NOTATION = 10, DOM_INDEX_SIZE_ERR = 1,
    DOMSTRING_SIZE_ERR = 2, DOM_HIERARCHY_REQUEST_ERR = 3, DOM_WRONG_DOCUMENT_ERR = 4, DOM_INVALID_CHARACTER_ERR = 5,
    DOM_NO_DATA_ALLOWED_ERR = 6, DOM_NO_MODIFICATION_ALLOWED_ERR = 7, DOM_NOT_FOUND_ERR = 8, DOM_NOT_SUPPORTED_ERR = 9,
    DOM_INUSE_ATTRIBUTE_ERR = 10, DOM_INVALID_STATE_ERR = 11, DOM_SYNTAX_ERR = 12, DOM_INVALID_MODIFICATION_ERR = 13,
    DOM_NAMESPACE_ERR = 14, DOM_INVALID_ACCESS_ERR = 15, DOM_VALIDATION_ERR = 16,
}
