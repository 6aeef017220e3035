//! What a source says about a function or a member beyond its code, for checks between classes and for reflection.

use crate::{Constraint, Initial};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    /// Gives an array of the arguments.
    pub arguments: Initial,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    pub documentation: Option<String>,
    pub attributes: Vec<Attribute>,
}

impl Notes {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name.eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DefaultValue {
    pub initial: Initial,
    pub spelling: String,
    /// Whether the spelling is the name of a constant.
    pub is_name: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeclaredParameter {
    pub name: String,
    pub constraint: Option<Constraint>,
    pub default: Option<DefaultValue>,
    pub optional: bool,
    pub by_reference: bool,
    pub variadic: bool,
    /// It also declares an attribute of the class.
    pub promoted: bool,
    pub notes: Notes,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declaration {
    /// The parameters as they are written.
    pub parameters: Vec<DeclaredParameter>,
    pub result: Option<Constraint>,
    pub returns_reference: bool,
    /// It never has an instance.
    pub is_shared: bool,
    pub uses_instance: bool,
    /// Who may call it, if it is a method of another language's class.
    pub visibility: crate::Modifiers,
    /// The variables that last from call to call.
    pub lasting: Vec<String>,
    /// The first values of those among them that start as constants.
    pub first_values: Vec<(String, crate::Constant)>,
    /// The variables that a closure takes from the function around it.
    pub captured: Vec<String>,
    pub notes: Notes,
    pub end_line: u32,
}

/// A [`Declaration`] that takes no room until something is written to it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SparseDeclaration(Option<Box<Declaration>>);

static BLANK: Declaration = Declaration {
    parameters: Vec::new(),
    result: None,
    returns_reference: false,
    is_shared: false,
    uses_instance: false,
    visibility: crate::Modifiers::PUBLIC,
    lasting: Vec::new(),
    first_values: Vec::new(),
    captured: Vec::new(),
    notes: Notes { documentation: None, attributes: Vec::new() },
    end_line: 0,
};

impl std::ops::Deref for SparseDeclaration {
    type Target = Declaration;
    #[inline]
    fn deref(&self) -> &Declaration {
        self.0.as_deref().unwrap_or(&BLANK)
    }
}

impl std::ops::DerefMut for SparseDeclaration {
    fn deref_mut(&mut self) -> &mut Declaration {
        self.0.get_or_insert_default()
    }
}
