//! The errors that the DOM defines.

use creole_heap::Value;
use creole_php_markup::Node;
use creole_php_support::{fail, throw_with_code};
use creole_vm::{Cx, Raised, Result};

/// Each has its `DOMException`'s code.
#[derive(Clone, Copy)]
pub enum Refusal {
    IndexSize = 1,
    Hierarchy = 3,
    WrongDocument,
    InvalidCharacter,
    ReadOnly = 7,
    NotFound,
    NotSupported,
    InvalidState = 11,
    Syntax,
    Namespace = 14,
}

pub type Checked<T = ()> = std::result::Result<T, Refusal>;

impl Refusal {
    fn message(self) -> &'static str {
        match self {
            Self::IndexSize => "Index Size Error",
            Self::Hierarchy => "Hierarchy Request Error",
            Self::WrongDocument => "Wrong Document Error",
            Self::InvalidCharacter => "Invalid Character Error",
            Self::ReadOnly => "No Modification Allowed Error",
            Self::NotFound => "Not Found Error",
            Self::NotSupported => "Not Supported Error",
            Self::InvalidState => "Invalid State Error",
            Self::Syntax => "Syntax Error",
            Self::Namespace => "Namespace Error",
        }
    }

    pub fn unless(self, is_fine: bool) -> Checked {
        if is_fine { Ok(()) } else { Err(self) }
    }

    pub fn throw(self, cx: &mut Cx) -> Raised {
        throw_with_code(cx, "DOMException", self.message(), self as i64)
    }

    /// Throws, unless the node's document only warns. Then it gives `false`.
    pub fn report(self, cx: &mut Cx, node: &Node) -> Result<Value> {
        if node.with_document(|it| it.settings.only_warns) == Some(true) {
            fail(cx, self.message())
        } else {
            Err(self.throw(cx))
        }
    }
}

/// The result of a method that gives a value.
pub fn outcome(cx: &mut Cx, this: &Node, checked: Checked<impl Into<Value>>) -> Result<Value> {
    checked.map_or_else(|refusal| refusal.report(cx, this), |value| Ok(value.into()))
}

/// The result of a method that gives a node.
pub fn node_outcome(cx: &mut Cx, this: &Node, checked: Checked<impl Into<Option<Node>>>) -> Result<Value> {
    match checked {
        Ok(node) => crate::wrapper::wrap(cx, node),
        Err(refusal) => refusal.report(cx, this),
    }
}
