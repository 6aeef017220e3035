//! Units of one class or one function, with no code and no positions.
//!
//! A worker never frees what it has linked or composed. A skeleton stays the same through edits of anything but its own
//! declaration, so editing makes the worker grow only by the declarations that change.

use creole_bytecode::{ClassPlan, Initial, Link, Notes, Proto, Signature, Unit};
use creole_php_compiler::{CLASSES, LANGUAGE};

/// Every skeleton's first function is empty. It stands for the code of each constant expression.
const NO_CODE: u32 = 0;
/// The function of a skeleton that has no class.
pub const FUNCTION: u32 = 1;

fn unit(path: String, functions: impl IntoIterator<Item = Proto>, classes: Vec<ClassPlan>) -> Unit {
    let functions = std::iter::once(Proto { language: LANGUAGE, ..Proto::default() }).chain(functions).collect();
    Unit { path, functions, main: NO_CODE, classes, ..Unit::default() }
}

fn forget_code(initial: &mut Initial) {
    if let Initial::Function(index) = initial {
        *index = NO_CODE;
    }
}

/// Only the names of attributes bear on a verdict.
fn bare(notes: &mut Notes) {
    notes.documentation = None;
    notes.attributes.iter_mut().for_each(|attribute| attribute.arguments = Initial::None);
}

fn bare_function(proto: &Proto, line: u32) -> Proto {
    let mut proto = Proto { line, registers: 0, captures: 0, key_register: None, ..proto.clone() };
    proto.signature.parameters.iter_mut().for_each(|parameter| parameter.is_reassigned = false);
    let declaration = &mut *proto.declaration;
    (declaration.lasting, declaration.first_values, declaration.captured, declaration.end_line) = Default::default();
    bare(&mut declaration.notes);
    for parameter in &mut declaration.parameters {
        parameter.notes = Notes::default();
        parameter.default.iter_mut().for_each(|default| forget_code(&mut default.initial));
    }
    proto
}

pub fn function(path: String, proto: &Proto) -> Unit {
    unit(path, [bare_function(proto, 0)], Vec::new())
}

/// A Python function that takes any arguments.
pub fn wildcard() -> Unit {
    let signature = Signature { takes_rest: true, takes_keywords: true, ..Signature::default() };
    let proto = Proto { language: creole_python_compiler::LANGUAGE, signature, ..Proto::default() };
    unit(String::new(), [proto], Vec::new())
}

/// The name by which a class's skeleton finds a relative.
pub fn relative_name(links: &[Link]) -> &str {
    links.iter().find(|link| link.space == CLASSES).or(links.first()).map_or("", |link| &link.name)
}

/// The line of each method is its position among the members, from 1; that of the class is 0.
pub fn class(path: String, whole: &Unit, index: usize) -> Unit {
    let mut plan = ClassPlan { preludes: Vec::new(), line: 0, end_line: 0, ..whole.classes[index].clone() };
    let mut methods = Vec::new();
    plan.notes = Notes::default();
    plan.parents.iter_mut().for_each(|(_, links)| *links = vec![Link::new(CLASSES, relative_name(links))]);
    for (line, member) in (1..).zip(&mut plan.members) {
        bare(&mut member.notes);
        match member.initial {
            Initial::Function(index) | Initial::Defined { declared: index, .. }
                if member.kind == creole_bytecode::MemberKind::Method =>
            {
                methods.push(bare_function(&whole.functions[index as usize], line));
                member.initial = Initial::Function(methods.len() as u32);
            }
            _ => forget_code(&mut member.initial),
        }
    }
    unit(path, methods, vec![plan])
}
