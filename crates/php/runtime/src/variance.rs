//! Whether the types of a member fit those of the one that it overrides. Classes may have to be loaded to tell.

use crate::class::{self, Class, Hook, Method, Property};
use crate::errors::{Level, fatal_at, warn_at};
use crate::names;
use creole_bytecode::{Constant, Constraint, DeclaredParameter, Initial, MemberKind, Modifiers, Tag};
use creole_vm::{Cx, Result, Type};

/// A member, and the one that it overrides.
#[derive(Clone)]
pub(crate) enum Obligation {
    Method(Method, Method),
    Value(&'static Property, &'static Property),
    /// A property, and its own `set` hook.
    Setter(&'static Property, Method),
    /// A plain property, and the abstract `set` hook that it stands for.
    Stored(&'static Property, Method),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    No,
    /// It depends on a class that is not declared.
    Unknown(String),
    Yes,
}

impl Verdict {
    /// The better of two; of two that are unknown, the first.
    fn either(self, other: Self) -> Self {
        if matches!((&self, &other), (Self::Unknown(_), Self::Unknown(_))) { self } else { self.max(other) }
    }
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

trait Mixed {
    /// A union of all other types is still not `mixed`, which also has resources.
    fn is_mixed(&self) -> bool;
}

impl Mixed for Constraint {
    fn is_mixed(&self) -> bool {
        self.spelling == "mixed"
    }
}

/// The type of the value that a `set` hook takes.
fn set_type(hook: &Method) -> Option<Scoped<'static>> {
    Some(Scoped(hook.source?.1.declaration.parameters.first()?.constraint.as_ref()?, hook.owner))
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
        best = best.either(lookup(cx, name).err().unwrap_or(Verdict::Yes));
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
    if own.0.is_mixed() && !other.0.is_mixed() {
        return Verdict::No;
    }
    if own.has("never") || is_void(own) || is_void(other) || other.0.is_mixed() {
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

impl Method {
    /// Whether overriding it with another result type is only deprecated, as for most of the library's.
    pub fn has_tentative_result(&self) -> bool {
        let is_exact =
            ["Throwable", "Stringable", "UnitEnum", "BackedEnum"].iter().any(|name| self.owner.name == *name);
        self.source.is_some_and(|(_, proto)| proto.flags.internal) && !is_exact && self.name != "__toString"
    }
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
                match (mine.constraint.as_ref().filter(|it| !it.is_mixed()), &theirs.constraint) {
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
    let implied = if method.name.ends_with(b"::set") { ": void" } else { "" };
    let result =
        declaration.result.as_ref().map_or(implied.into(), |it| format!(": {}", Scoped(it, method.owner).spelling()));
    format!(
        "{}{}::{}({parameters}){result}",
        if declaration.returns_reference { "& " } else { "" },
        method.declarer().name,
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
                both(
                    parameters,
                    if result == Verdict::No && parent.has_tentative_result() { Verdict::Yes } else { result },
                )
            }
            Self::Value(child, parent) => value_fits(cx, child, parent).0,
            Self::Setter(property, hook) | Self::Stored(property, hook) => {
                match (property.constraint.map(|it| Scoped(it, property.owner)), set_type(hook)) {
                    (Some(own), Some(taken)) if matches!(self, Self::Setter(..)) => fits(cx, own, taken),
                    (Some(own), Some(taken)) => fits(cx, taken, own),
                    _ => Verdict::Yes,
                }
            }
        }
    }

    fn settle(&self, cx: &mut Cx, meta: &Class) -> Result<()> {
        let (verdict, mut place) = (self.verdict(cx), (meta.unit.unit.path.as_str(), meta.plan.line));
        let message = match self {
            Self::Method(child, parent) => {
                let Some((unit, proto)) = child.source else { return Ok(()) };
                let is_exempt = proto.declaration.notes.attribute("ReturnTypeWillChange").is_some();
                if verdict == Verdict::Yes
                    && (is_exempt
                        || !parent.has_tentative_result()
                        || signature_fits(cx, child, parent).1 == Verdict::Yes)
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
            _ if verdict == Verdict::Yes => return Ok(()),
            Self::Setter(_, hook) => {
                let name =
                    hook.source.and_then(|(_, proto)| proto.declaration.parameters.first()).map_or("", |it| &it.name);
                format!(
                    "Type of parameter ${name} of hook {}::{} must be compatible with property type",
                    hook.owner.name, hook.name
                )
            }
            Self::Stored(property, hook) => {
                let (wanted, kind) = (
                    set_type(hook).map(Scoped::spelling).unwrap_or_default(),
                    class::kind_word(class::modifiers(hook.owner)),
                );
                format!(
                    "Set type of {} must be supertype of {wanted} (as in {kind} {})",
                    property.label(),
                    hook.owner.name
                )
            }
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

/// Loads a class that a check needs. The class that waits for it is declared already, so an exception is fatal.
fn load_relative(cx: &mut Cx, meta: &Class, name: &str) -> Result<Option<&'static Type>> {
    names::find_class(cx, &name.into()).or_else(|raised| {
        let text = cx.catch(raised).and_then(|exception| crate::convert::to_string(cx, &exception))?;
        let message = format!("During inheritance of {}, while autoloading {name}: Uncaught {text}", meta.plan.name);
        Err(crate::errors::fatal_exception(cx, &message, (&meta.unit.unit.path, meta.plan.line)))
    })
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
            } else if load_relative(cx, meta, &name)?.is_none() {
                break;
            }
        }
    }
    // A hook's own complaint is more exact than its property's.
    let is_hook = |it: &&Obligation| matches!(it, Obligation::Method(child, _) if !child.is_listed());
    let (hooks, others): (Vec<_>, Vec<_>) = obligations.iter().partition(is_hook);
    hooks.into_iter().chain(others).try_for_each(|obligation| obligation.settle(cx, meta))?;
    if let Some(problem) = unimplemented(cx, class) {
        return Err(fatal_at(cx, Level::CompileError, &problem, (&meta.unit.unit.path, meta.plan.line)));
    }
    meta.obligations.take();
    Ok(())
}

fn obligations(class: &Type) -> Vec<Obligation> {
    class.meta::<Class>().and_then(|meta| meta.obligations.borrow().clone()).unwrap_or_default()
}

/// The classes that the checks of a composed class wait for.
pub fn awaited_classes(cx: &mut Cx, class: &Type) -> Vec<String> {
    let awaited = |it: &Obligation| if let Verdict::Unknown(name) = it.verdict(cx) { Some(name) } else { None };
    obligations(class).iter().filter_map(awaited).collect()
}

/// Raises, one after another, every objection that the classes declared so far prove. None is loaded.
pub fn each_objection(cx: &mut Cx, class: &Type, mut hear: impl FnMut(&mut Cx, creole_vm::Raised)) {
    let Some(meta) = class.meta::<Class>() else { return };
    for obligation in obligations(class) {
        if obligation.verdict(cx) == Verdict::No
            && let Err(raised) = obligation.settle(cx, meta)
        {
            hear(cx, raised);
        }
    }
}

/// The complaint about the abstract methods that a composed class lacks.
pub fn unimplemented(cx: &Cx, class: &Type) -> Option<String> {
    class.meta::<Class>().and_then(|meta| crate::inheritance::unimplemented(meta.plan, meta.members.get(cx)))
}
