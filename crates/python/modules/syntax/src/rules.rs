//! What the fields of a tree that a program has built must keep to.

use creole_heap::{Str, Value};
use creole_python_runtime::{attribute, bail, type_of};
use creole_vm::{Cx, Result, Type};

/// How an expression is used: the name of a class of `expr_context`.
pub type Usage = &'static str;

pub const LOAD: Usage = "Load";

/// The usage of the expressions in a field of a node.
pub fn usage_in(class: &Type, field: &Str, own: Usage) -> Usage {
    match (&class.name[..], &field[..]) {
        (b"Delete", _) => "Del",
        (_, b"target" | b"targets" | b"optional_vars") | (b"TypeAlias", b"name") => "Store",
        (b"Starred" | b"List" | b"Tuple", _) => own,
        _ => LOAD,
    }
}

pub fn check_usage(cx: &mut Cx, node: &Value, has_context: bool, usage: Usage) -> Result<()> {
    if has_context {
        let context = attribute::find(cx, node, &"ctx".into())?.filter(|it| !it.is_null()).map(|it| type_of(cx, &it));
        if let Some(stated) = context.filter(|stated| stated.ancestors().iter().all(|it| it.name != usage)) {
            bail!(cx, VALUE_ERROR, "expression must have {usage} context but has {} instead", stated.name);
        }
    } else if usage != LOAD && type_of(cx, node).ancestors().iter().any(|it| it.name == "expr") {
        bail!(cx, VALUE_ERROR, "expression which can't be assigned to in {usage} context");
    }
    Ok(())
}

pub fn check_field(cx: &mut Cx, class: &Type, name: &Str, value: &Value) -> Result<()> {
    let (owner, is_optional) = (&class.name, class.members.get(cx, name).is_some());
    let has_holes = matches!((&owner[..], &name[..]), (b"Dict", b"keys") | (_, b"kw_defaults"));
    let needs_items = ["body", "targets", "items", "names", "cases"].iter().any(|it| name == *it)
        && owner != "Module"
        && owner != "Interactive";
    let identifier = value.as_str().filter(|_| ["id", "name", "arg"].iter().any(|it| name == *it));
    match value.as_list().map(|items| items.items(cx)) {
        Some([]) if needs_items => bail!(cx, VALUE_ERROR, "empty {name} on {owner}"),
        Some(items) if !has_holes && items.iter().any(Value::is_null) => {
            bail!(cx, VALUE_ERROR, "None disallowed in {name} of {owner}")
        }
        None if value.is_null()
            && !is_optional
            && owner != "Constant"
            && owner != "MatchSingleton"
            && owner != "Interpolation" =>
        {
            bail!(cx, VALUE_ERROR, "field '{name}' is required for {owner}")
        }
        _ if let Some(word) = identifier.filter(|word| ["None", "True", "False"].iter().any(|it| *word == *it)) => {
            bail!(cx, VALUE_ERROR, "identifier field can't represent '{word}' constant")
        }
        _ => Ok(()),
    }
}
