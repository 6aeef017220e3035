//! How a compiler reaches the boxes of other languages in its source, and how a box reaches the code around it.

use crate::{Diagnostic, Link, Span, UnitBuilder};

/// A box.
#[derive(Clone, Copy, Debug)]
pub struct Embedded {
    pub language: &'static str,
    /// With its markers.
    pub span: Span,
    pub inner: Span,
    pub is_expression: bool,
}

/// How a name is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// In a language that has one kind of name.
    Any,
    Variable,
    Callee,
    Class,
}

/// How a statement binds a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Function,
    /// A function in a class body that takes no instance.
    SharedFunction,
    Class,
    Import,
    Variable,
}

/// The scopes around a box.
pub trait Surroundings {
    /// Makes a variable the next capture of the box's function, if the name is one, and gives its language.
    fn capture(&mut self, name: &str, usage: Usage) -> Option<&'static str>;
    /// What a name that is not captured may link to in the enclosing scopes.
    fn links(&self, name: &str, usage: Usage) -> Vec<Link>;
    /// Where to store a name that the box binds, if it is not captured.
    fn link_to_bind(&self, name: &str) -> Link;
    /// Whether the box stands among the members of a class.
    fn is_class_body(&self) -> bool;

    /// Whether every variable of the box is one of the host's globals, even if the host's text never binds it.
    fn shares_all_variables(&self) -> bool {
        false
    }

    /// A name in the namespace that the box stands in, unless that is the root.
    fn qualified(&self, name: &str) -> Option<String>;

    /// Whether the host's own imports give a name its meaning, even if that is not loaded yet.
    fn is_alias(&self, name: &str) -> bool;

    /// Whether a name is bound by an import in a box around.
    fn is_imported(&self, name: &str) -> bool;
}

pub trait Boxes {
    /// The outermost boxes in code of a language: a whole file, or the inside of a box.
    fn find(&self, language: &str, source: &[u8], inside: Option<Span>) -> Result<Vec<Embedded>, Diagnostic>;
    /// The names that a box binds in the scope around it.
    fn bindings(&self, source: &[u8], embedded: Embedded) -> Result<Vec<(String, Binding)>, Diagnostic>;
    /// Whether a box only imports and defines functions, so that it may run before the code above it.
    fn only_declares(&self, source: &[u8], embedded: Embedded) -> bool;
    /// Compiles a box as a function of the unit.
    fn compile(
        &self,
        unit: &mut UnitBuilder,
        embedded: Embedded,
        around: &mut dyn Surroundings,
    ) -> Result<u32, Diagnostic>;
    /// The other languages' globals that a name in a box of this language falls back to.
    fn foreign_links(&self, language: &str, name: &str, usage: Usage) -> Vec<Link>;
    /// What a name that code outside every box writes may also stand for, in another language.
    fn foreign_link(&self, _language: &str, _name: &str) -> Option<Link> {
        None
    }

    /// What a class of the host calls a method that a box of this language defines.
    fn method_name<'a>(&self, _language: &str, name: &'a str) -> &'a str {
        name
    }

    /// The space for names that a language's boxes bind in a file without declaring them to the host.
    fn private_space(&self, language: &str) -> &'static str;
}

/// The complaint about a statement or an expression that would jump out of a box.
pub fn cannot_leave_box(keyword: &str) -> String {
    format!("{keyword} cannot leave a box; set a variable in the box, and write the {keyword} after it")
}

/// A box at a file's top level may capture this: the table of the variables that the file has been run with.
pub const TOP_LEVEL_TABLE: &str = ".variables";
