//! Whether the types of a member fit those of the one that it overrides. Classes may have to be loaded to tell.

use crate::class::{self, Class, Hook, Method, Property};
use crate::errors::{Level, fatal_at, warn_at};
use crate::names;
use creole_bytecode::{Constant, Constraint, DeclaredParameter, Initial, MemberKind, Modifiers, Tag, Tags};
use creole_vm::{Cx, Result, Type};

/// A member, and the one that it overrides.
#[derive(Clone)]
pub(crate) enum Obligation {
    Method(Method, Method),
    Value(&'static Property, &'static Property),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    No,
    /// It depends on a class that is not declared.
    Unknown(String),
    Yes,
}

impl From<bool> for Verdict {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

/// A declared type, in the class that declares it.
#[derive(Clone, Copy)]
struct Scoped<'a>(&'a Constraint, &'static Type);

impl Scoped<'_> {
    fn has(self, keyword: &str) -> bool {
        self.0.keywords.contains(&keyword)
    }

    /// The alternatives that are classes, each an intersection.
    fn classes(self) -> Vec<Vec<String>> {
        let name = |links: &Vec<creole_bytecode::Link>| {
            links.iter().find(|it| it.space == names::CLASSES).map(|it| it.name.clone())
        };
        let relative = self.0.keywords.iter().filter_map(|keyword| match *keyword {
            "self" => Some(class::name(self.1)),
            "parent" => class::parent(self.1).map(class::name),
            "iterable" => Some("Traversable".into()),
            _ => None,
        });
        self.0
            .classes
            .iter()
            .map(|all| all.iter().filter_map(name).collect())
            .chain(relative.map(|it| vec![it]))
            .collect()
    }

    fn spelling(self) -> String {
        let resolve = |word: &str| match word.trim_matches(['|', '?']) {
            "self" => word.replace("self", &self.1.name.lossy()),
            "parent" if let Some(parent) = class::parent(self.1) => word.replace("parent", &parent.name.lossy()),
            _ => word.into(),
        };
        self.0.spelling.split_inclusive('|').map(resolve).collect()
    }
}

fn lookup(cx: &mut Cx, name: &str) -> std::result::Result<&'static Type, Verdict> {
    names::declared(cx, names::CLASSES, &name.into())
        .as_ref()
        .and_then(Type::from_value)
        .ok_or_else(|| Verdict::Unknown(name.into()))
}

fn derives(cx: &mut Cx, own: &str, other: &str) -> Verdict {
    let related = |cx: &mut Cx| Ok(own.eq_ignore_ascii_case(other) || lookup(cx, own)?.is_subtype(lookup(cx, other)?));
    related(cx).map_or_else(|unknown| unknown, Verdict::from)
}

fn intersection_fits(cx: &mut Cx, own: &[String], other: Scoped<'_>) -> Verdict {
    let mut best = Verdict::No;
    for name in own.iter().filter(|_| other.0.tags.has(Tag::Object)) {
        best = best.max(lookup(cx, name).err().unwrap_or(Verdict::Yes));
    }
    for all in other.classes() {
        let met =
            all.iter().map(|wanted| own.iter().map(|name| derives(cx, name, wanted)).max().unwrap_or(Verdict::No));
        best = best.max(met.reduce(both).unwrap_or(Verdict::No));
    }
    best
}

fn both(first: Verdict, second: Verdict) -> Verdict {
    if first == Verdict::Yes || second == Verdict::No { second } else { first }
}

/// Whether every value of one type is of another.
fn fits(cx: &mut Cx, own: Scoped<'_>, other: Scoped<'_>) -> Verdict {
    let is_void = |it: Scoped<'_>| it.0.spelling == "void";
    if own.has("never") || is_void(own) || is_void(other) || other.0.tags == Tags::PLAIN {
        return (own.has("never") || is_void(own) == is_void(other)).into();
    }
    let keeps = |word: &&str| !own.has(word) || other.has(word) || (*word != "callable" && other.0.tags.has(Tag::Bool));
    let mut verdict = Verdict::from(own.0.tags.within(other.0.tags) && ["true", "false", "callable"].iter().all(keeps));
    let is_final_self = |all: &[String]| class::modifiers(own.1).has(Modifiers::FINAL) && all == [class::name(own.1)];
    let as_static = (own.has("static") && !other.has("static")).then(|| vec![class::name(own.1)]);
    for all in own.classes().into_iter().chain(as_static).filter(|all| !(other.has("static") && is_final_self(all))) {
        verdict = both(verdict, intersection_fits(cx, &all, other));
    }
    verdict
}

fn is_tentative(method: &Method) -> bool {
    let is_exact = ["Throwable", "Stringable", "UnitEnum", "BackedEnum"].iter().any(|name| method.owner.name == *name);
    method.source.is_some_and(|(_, proto)| proto.flags.internal) && !is_exact && method.name != "__toString"
}

/// The verdicts on the parameters and on the result.
fn signature_fits(cx: &mut Cx, child: &Method, parent: &Method) -> (Verdict, Verdict) {
    let Some(((_, own), (_, other))) = child.source.zip(parent.source) else { return (Verdict::Yes, Verdict::Yes) };
    let (own, other) = (&own.declaration, &other.declaration);
    let required = |all: &[DeclaredParameter]| all.iter().filter(|it| !it.optional).count();
    let variadic = |all: &'static [DeclaredParameter]| all.last().filter(|last| last.variadic);
    let mut verdict = Verdict::from(
        required(&own.parameters) <= required(&other.parameters)
            && (own.returns_reference || !other.returns_reference)
            && (variadic(&own.parameters).is_some() || variadic(&other.parameters).is_none()),
    );
    for index in 0..own.parameters.len().max(other.parameters.len()) {
        let [mine, theirs] = [own, other].map(|it| it.parameters.get(index).or(variadic(&it.parameters)));
        let next = match (mine, theirs) {
            (_, None) => Verdict::Yes,
            (Some(mine), Some(theirs)) if mine.by_reference == theirs.by_reference => {
                match (mine.constraint.as_ref().filter(|it| it.tags != Tags::PLAIN), &theirs.constraint) {
                    (Some(mine), Some(theirs)) => fits(cx, Scoped(theirs, parent.owner), Scoped(mine, child.owner)),
                    (mine, _) => mine.is_none().into(),
                }
            }
            _ => Verdict::No,
        };
        verdict = both(verdict, next);
    }
    match (&own.result, &other.result) {
        (Some(mine), Some(theirs)) => (verdict, fits(cx, Scoped(mine, child.owner), Scoped(theirs, parent.owner))),
        (_, theirs) => (verdict, theirs.is_none().into()),
    }
}

fn signature(method: &Method) -> String {
    let Some(declaration) = method.source.map(|(_, proto)| &proto.declaration) else { return method.name.to_string() };
    let describe = |it: &DeclaredParameter| {
        let default = it.default.as_ref().map(|default| match &default.initial {
            Initial::Constant(Constant::Str(text)) => {
                format!(
                    "'{}{}'",
                    String::from_utf8_lossy(&text[..text.len().min(10)]),
                    if text.len() > 10 { "..." } else { "" }
                )
            }
            Initial::Constant(Constant::Array(items)) => if items.is_empty() { "[]" } else { "[...]" }.into(),
            Initial::Constant(_) => default.spelling.to_lowercase(),
            _ if default.is_name => default.spelling.clone(),
            _ => "<expression>".into(),
        });
        let hint = it.constraint.as_ref().map(|hint| Scoped(hint, method.owner).spelling() + " ").unwrap_or_default();
        let (reference, dots) = (if it.by_reference { "&" } else { "" }, if it.variadic { "..." } else { "" });
        format!("{hint}{reference}{dots}${}{}", it.name, default.map(|it| format!(" = {it}")).unwrap_or_default())
    };
    let parameters = declaration.parameters.iter().map(describe).collect::<Vec<_>>().join(", ");
    let result =
        declaration.result.as_ref().map(|it| format!(": {}", Scoped(it, method.owner).spelling())).unwrap_or_default();
    format!(
        "{}{}::{}({parameters}){result}",
        if declaration.returns_reference { "& " } else { "" },
        method.owner.name,
        method.name
    )
}

/// The verdict on a property or a constant, and how its type must relate to the parent's.
fn value_fits(cx: &mut Cx, child: &Property, parent: &Property) -> (Verdict, &'static str) {
    let (Some(own), Some(other)) = (child.constraint, parent.constraint) else {
        let may_add = child.kind != MemberKind::Attribute || child.constraint.is_none();
        return ((parent.constraint.is_none() && may_add).into(), "");
    };
    let (own, other) = (Scoped(own, child.owner), Scoped(other, parent.owner));
    let lacks = |hook| parent.modifiers.has(Modifiers::VIRTUAL) && parent.hook(hook).is_none();
    match child.kind {
        _ if own.0.spelling == other.0.spelling => (Verdict::Yes, ""),
        MemberKind::Attribute if lacks(Hook::Get) => (fits(cx, other, own), "a supertype of "),
        MemberKind::Attribute if !lacks(Hook::Set) => (both(fits(cx, own, other), fits(cx, other, own)), ""),
        _ => (fits(cx, own, other), "a subtype of "),
    }
}

impl Obligation {
    fn verdict(&self, cx: &mut Cx) -> Verdict {
        match self {
            Self::Method(child, parent) => {
                let (parameters, result) = signature_fits(cx, child, parent);
                both(parameters, if result == Verdict::No && is_tentative(parent) { Verdict::Yes } else { result })
            }
            Self::Value(child, parent) => value_fits(cx, child, parent).0,
        }
    }

    fn settle(&self, cx: &mut Cx, meta: &Class) -> Result<()> {
        let (verdict, mut place) = (self.verdict(cx), (meta.unit.unit.path.as_str(), meta.plan.line));
        let message = match self {
            Self::Method(child, parent) => {
                let Some((unit, proto)) = child.source else { return Ok(()) };
                let is_exempt = proto.declaration.notes.attribute("ReturnTypeWillChange").is_some();
                if verdict == Verdict::Yes
                    && (is_exempt || !is_tentative(parent) || signature_fits(cx, child, parent).1 == Verdict::Yes)
                {
                    return Ok(());
                }
                place = (&unit.unit.path, proto.line);
                let (own, other) = (signature(child), signature(parent));
                match verdict {
                    Verdict::No => format!("Declaration of {own} must be compatible with {other}"),
                    Verdict::Unknown(name) => {
                        format!(
                            "Could not check compatibility between {own} and {other}, because class {name} is not available"
                        )
                    }
                    Verdict::Yes => {
                        let advice = "or the #[\\ReturnTypeWillChange] attribute should be used to temporarily suppress the notice";
                        let message =
                            format!("Return type of {own} should either be compatible with {other}, {advice}");
                        return warn_at(cx, Level::Deprecated, message, place);
                    }
                }
            }
            Self::Value(..) if verdict == Verdict::Yes => return Ok(()),
            Self::Value(child, parent) => match parent.constraint.map(|it| Scoped(it, parent.owner).spelling()) {
                Some(wanted) if child.kind == MemberKind::Attribute => {
                    format!(
                        "Type of {} must be {}{wanted} (as in class {})",
                        child.label(),
                        value_fits(cx, child, parent).1,
                        parent.owner.name
                    )
                }
                Some(wanted) => {
                    format!("Type of {} must be compatible with {} of type {wanted}", child.label(), parent.label())
                }
                None => format!(
                    "Type of {} must be omitted to match the parent definition in class {}",
                    child.label(),
                    parent.owner.name
                ),
            },
        };
        Err(fatal_at(cx, Level::CompileError, &message, place))
    }
}

/// Finishes checking a class that has been declared. Unless it may load classes, a check that needs one waits.
pub(crate) fn verify(cx: &mut Cx, class: &'static Type, may_load: bool) -> Result<()> {
    let Some((meta, obligations)) =
        class.meta::<Class>().and_then(|meta| Some((meta, meta.obligations.borrow().clone()?)))
    else {
        return Ok(());
    };
    for obligation in &obligations {
        while let Verdict::Unknown(name) = obligation.verdict(cx) {
            let (linking, waiting) = &mut crate::session(cx).linking;
            if !may_load {
                return Ok(());
            } else if linking.contains(&name.to_ascii_lowercase().into()) {
                waiting.push(class);
                return Ok(());
            } else if names::find_class(cx, &name.into())?.is_none() {
                break;
            }
        }
    }
    obligations.iter().try_for_each(|obligation| obligation.settle(cx, meta))?;
    if let Some(problem) = crate::inheritance::unimplemented(meta.plan, meta.members.get(cx)) {
        return Err(fatal_at(cx, Level::CompileError, &problem, (&meta.unit.unit.path, meta.plan.line)));
    }
    meta.obligations.take();
    Ok(())
}
