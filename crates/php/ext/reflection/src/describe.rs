//! Descriptions of classes, functions and members.

use crate::handle::{Class, Expression, handle};
use creole_bytecode::{Constraint, DeclaredParameter, Initial, MemberKind, Modifiers, Notes, Proto};
use creole_heap::{Array, Str, Value};
use creole_php_runtime::class::{self, Hook, Method, Property};
use creole_php_runtime::{
    PHP, State, callable, closure, convert, foreign_classes, instance, library_classes, names, restore, scope, trace,
};
use creole_php_support::{OrFalse, record};
use creole_vm::{Cx, Function, Linked, Result, Type, builtins};

/// The modifiers as Reflection numbers them.
fn numbered(modifiers: Modifiers) -> i64 {
    let numbers = [
        (Modifiers::PROTECTED, 2),
        (Modifiers::PRIVATE, 4),
        (Modifiers::SHARED, 16),
        (Modifiers::FINAL, 32),
        (Modifiers::ABSTRACT, 64),
        (Modifiers::READONLY, 128),
        (Modifiers::VIRTUAL, 512),
    ];
    let is_public = !modifiers.has(Modifiers::PROTECTED | Modifiers::PRIVATE);
    numbers.into_iter().filter(|(modifier, _)| modifiers.has(*modifier)).map(|(_, number)| number).sum::<i64>()
        + i64::from(is_public)
}

fn spelling(constraint: Option<&Constraint>) -> Option<&str> {
    constraint.map(|it| match &*it.spelling {
        "Traversable|array" if it.keywords.contains(&"iterable") => "iterable",
        "Traversable|array|null" if it.keywords.contains(&"iterable") => "?iterable",
        other => other,
    })
}

fn annotate(cx: &mut Cx, into: &mut Array, notes: &'static Notes, unit: &'static Linked, scope: Option<&'static Type>) {
    let attributes = notes.attributes.iter().map(
        |it| record! { "name" => names::restored(&it.name), "arguments" => handle::<Expression>(cx, (unit, &it.arguments, scope)) },
    );
    into.put("attributes", attributes.collect::<Array>());
    into.put("doc", notes.documentation.as_deref().map(names::restored).or_false());
    into.put("deprecated", notes.attribute("Deprecated").is_some());
}

fn locate(into: &mut Array, place: Option<(&Linked, u32, u32)>) {
    into.put("file", place.map(|it| &*it.0.unit.path).or_false());
    into.put("line", place.map(|it| it.1).or_false());
    into.put("end", place.map(|it| it.2).or_false());
}

fn parameter(
    cx: &mut Cx,
    it: &'static DeclaredParameter,
    unit: &'static Linked,
    scope: Option<&'static Type>,
) -> Array {
    let default = it.default.as_ref().map(|default| {
        let (value, is_literal) = (handle::<Expression>(cx, (unit, &default.initial, scope)), matches!(default.initial, Initial::Constant(_)));
        record! { "value" => value, "text" => &*default.spelling, "isName" => default.is_name && !is_literal, "isLiteral" => is_literal }
    });
    let mut all = record! {
        "name" => names::restored(&it.name), "type" => spelling(it.constraint.as_ref()), "default" => default, "optional" => it.optional,
        "byReference" => it.by_reference, "variadic" => it.variadic, "promoted" => it.promoted,
    };
    annotate(cx, &mut all, &it.notes, unit, scope);
    all
}

/// The parameters of a function that is not written in PHP, which has no declared types.
fn plain_parameters(cx: &Cx, function: &Function, skipped: usize) -> Array {
    let (proto, signature) = (function.code.proto, &function.code.proto.signature);
    let default = |index: usize| {
        let given = function.defaults.get(cx).get(index)?.if_set().filter(|_| function.code.language != &PHP)?;
        Some(record! { "given" => given, "text" => "<default>", "isName" => false, "isLiteral" => false })
    };
    let listed = signature.parameters.iter().enumerate().skip(skipped);
    let listed = listed.map(|(index, it)| (&*it.name, default(index), it.optional, it.by_reference, false));
    let rest = proto.locals.get(signature.parameters.len() + usize::from(signature.takes_keywords));
    let rest = rest.filter(|_| function.code.builtin.is_none()).map_or("args", |name| name);
    let all = listed.chain(signature.takes_rest.then_some((rest, None, true, signature.rest_by_reference, true)));
    all.map(|(name, default, optional, by_reference, variadic)| {
        record! {
            "name" => name, "type" => (), "default" => default, "optional" => optional, "byReference" => by_reference,
            "variadic" => variadic, "promoted" => false, "attributes" => Array::new(),
        }
    })
    .collect()
}

fn function(
    cx: &mut Cx,
    function: &Function,
    source: Option<(&'static Linked, &'static Proto)>,
    skipped: usize,
) -> Array {
    let code = function.code;
    let (proto, scope) = (source.map_or(code.proto, |it| it.1), code.scope);
    let (declaration, is_internal) = (&proto.declaration, proto.flags.internal);
    let parameters = match source {
        Some((unit, _)) => declaration.parameters.iter().map(|it| parameter(cx, it, unit, scope)).collect(),
        None => plain_parameters(cx, function, skipped),
    };
    let mut all = record! {
        "name" => names::restored(&proto.name), "internal" => is_internal, "parameters" => parameters, "result" => spelling(declaration.result.as_ref()),
        "byReference" => declaration.returns_reference, "generator" => proto.flags.generator && !is_internal,
        "modifiers" => numbered(Modifiers::SHARED.when(declaration.is_shared)), "owner" => scope.map(Type::value),
        "isLiteral" => closure::is_literal(code), "tentative" => false, "attributes" => Array::new(), "doc" => false, "deprecated" => false,
    };
    source.inspect(|(unit, _)| annotate(cx, &mut all, &declaration.notes, unit, scope));
    locate(&mut all, code.linked.filter(|_| !is_internal).map(|unit| (unit, proto.line, declaration.end_line)));
    all
}

fn method(cx: &mut Cx, method: &Method) -> Option<Array> {
    let (own, bound) = callable::unwrap(method.function)?;
    let mut all = match bound.first() {
        // Another language's static method lies behind a callee that drops the class.
        Some(inner) => function(cx, inner.payload()?, None, 0),
        None => function(cx, &own, method.source, 1),
    };
    all.put("name", &method.name);
    all.put("callee", method.function);
    all.put("modifiers", numbered(method.modifiers));
    all.put("owner", method.owner.value());
    all.put("root", method.root.value());
    all.put("tentative", method.has_tentative_result());
    Some(all)
}

fn member(cx: &mut Cx, it: &'static Property) -> Array {
    let writers = match it.set_visibility() {
        Modifiers::PRIVATE => 4096,
        Modifiers::PROTECTED if numbered(it.modifiers) & 1 != 0 => 2048,
        _ => 0,
    };
    let mut hooks = Array::new();
    [Hook::Get, Hook::Set]
        .into_iter()
        .for_each(|hook| _ = it.hook(hook).map(|found| hooks.put(hook.word(), method(cx, found))));
    let is_promoted = it.modifiers.has(Modifiers::PROMOTED);
    let mut all = record! {
        "name" => &it.name, "handle" => handle(cx, it), "owner" => it.owner.value(), "modifiers" => numbered(it.modifiers) | writers,
        "type" => spelling(it.constraint), "promoted" => is_promoted, "case" => it.kind == MemberKind::Case, "hooks" => hooks,
        "hasDefault" => !matches!(it.plan.initial, Initial::None) || (it.constraint.is_none() && !is_promoted && !it.modifiers.has(Modifiers::VIRTUAL)),
    };
    annotate(cx, &mut all, &it.plan.notes, it.unit, Some(it.owner));
    all
}

/// The name that PHP has declared a function under.
fn declared_name(cx: &mut Cx, function: &Value) -> Option<Str> {
    let names = creole_php_runtime::session(cx).declared.iter().filter(|(space, _)| *space == names::FUNCTIONS);
    let names: Vec<_> = names.map(|(_, name)| name.clone()).collect();
    names.into_iter().find(|name| names::declared(cx, names::FUNCTIONS, name).is_some_and(|it| it.is(function)))
}

fn has_property(class: &Type, it: &Property) -> bool {
    !restore::is_hidden(it) && (it.owner == class || !it.modifiers.has(Modifiers::PRIVATE))
}

#[builtins]
impl Statics {
    /// The class of an object, or the one that a name means.
    fn find(cx: &mut Cx, _: &Value, subject: &Value) -> Result<Option<Value>> {
        let class = match convert::string_of(subject) {
            Some(name) => names::find_class(cx, name)?,
            None if callable::is_closure(subject) => Some(names::builtin_class(cx, "Closure")),
            None => scope::class_of(subject),
        };
        Ok(class.map(|class| class.value().clone()))
    }

    fn type_(cx: &mut Cx, _: &Value, class: Class) -> Array {
        let (Class(class), modifiers) = (class, class::modifiers(class.0));
        let (meta, is_internal) = (class.meta::<class::Class>(), class::is_internal(class));
        let mut aliases = Array::new();
        for rule in meta.iter().flat_map(|meta| &meta.plan.aliases) {
            let mut having = class::traits(class)
                .iter()
                .filter(|it| class::method(cx, it, &rule.method.to_ascii_lowercase()).is_some());
            let from = rule.from.clone().or_else(|| having.next().map(|it| class::name(it))).unwrap_or_default();
            rule.new_name.as_ref().inspect(|name| aliases.put(name, format!("{from}::{}", rule.method)));
        }
        let library = meta.filter(|_| is_internal).and_then(|meta| library_classes::library_of(cx, meta.unit));
        let mut all = record! {
            "name" => class::shown_name(class), "kind" => class::kind_word(modifiers), "internal" => is_internal,
            "modifiers" => numbered(modifiers) & (32 | 64) | (i64::from(modifiers.has(Modifiers::READONLY)) << 16),
            "anonymous" => modifiers.has(Modifiers::ANONYMOUS), "parent" => class::parent(class).map(Type::value),
            "interfaces" => foreign_classes::listed_interfaces(cx, class).into_iter().map(class::shown_name).collect::<Array>(), "aliases" => aliases,
            "traits" => class::traits(class).iter().map(|it| class::shown_name(it)).collect::<Array>(),
            "cloneable" => instance::is_cloneable(cx, class) || class.name == "Closure" || class.ruler != &PHP, "extension" => library.map(|it| it.name).or_false(),
            "attributes" => Array::new(), "doc" => false,
        };
        meta.inspect(|meta| annotate(cx, &mut all, &meta.plan.notes, meta.unit, Some(class)));
        locate(&mut all, meta.filter(|_| !is_internal).map(|meta| (meta.unit, meta.plan.line, meta.plan.end_line)));
        all
    }

    /// Each method's modifiers, by its name.
    fn methods(cx: &mut Cx, _: &Value, class: Class) -> Array {
        let mut all = Array::new();
        foreign_classes::listed_methods(cx, class.0)
            .iter()
            .filter(|it| it.owner == class.0 || !it.modifiers.has(Modifiers::PRIVATE) || !class::is_internal(it.owner))
            .for_each(|it| all.insert(&it.name, numbered(it.modifiers)));
        all
    }

    fn method(cx: &mut Cx, _: &Value, class: Class, name: Str) -> Option<Array> {
        foreign_classes::listed_method(cx, class.0, &name).and_then(|found| method(cx, &found))
    }

    /// A function by its name, or a closure.
    fn function(cx: &mut Cx, _: &Value, subject: &Value) -> Result<Option<Array>> {
        let callee = match convert::string_of(subject) {
            Some(name) => names::find_function(cx, name)?,
            None => Some(subject.clone()),
        };
        let Some(((found, bound), callee)) = callee.as_ref().and_then(callable::unwrap).zip(callee) else {
            return Ok(None);
        };
        let code = found.code;
        let source = code.linked.filter(|_| code.language == &PHP || code.proto.flags.implicit_receiver);
        let skipped = bound.len().max(trace::has_receiver(code).into());
        let mut all = function(cx, &found, source.map(|unit| (unit, code.proto)), skipped);
        let receiver = closure::receiver(&callee).filter(convert::is_object);
        // Libraries call a function by the name that it gives, unless that is a closure's.
        if code.language != &PHP && (receiver.is_none() || code.proto.name.starts_with('<')) {
            let name = declared_name(cx, &callee).or_else(|| convert::string_of(subject).cloned());
            all.put("isLiteral", name.is_none());
            all.put("name", name.unwrap_or_else(|| "{closure}".into()));
        }
        bound.get(2).filter(|_| code.proto.name == ".magic").inspect(|&name| all.put("name", name));
        let mut libraries = cx.state::<State>().host().libraries.iter();
        let library = code
            .builtin
            .and_then(|own| libraries.find(|it| it.functions.iter().copied().flatten().any(|it| it.name == own.name)));
        all.put("extension", library.map(|it| it.name).or_false());
        all.put("receiver", receiver);
        all.put("callee", callee);
        Ok(Some(all))
    }

    /// The properties by name, or only the one with a name.
    fn properties(cx: &mut Cx, _: &Value, class: Class, name: Option<Str>) -> Array {
        let Some(table) = class::members(cx, class.0).map(|members| &members.properties) else { return Array::new() };
        let chosen: Vec<_> = name
            .map_or_else(|| table.values().copied().collect(), |name| table.get(&name).copied().into_iter().collect());
        let mut all = Array::new();
        chosen.into_iter().filter(|it| has_property(class.0, it)).for_each(|it| all.insert(&it.name, member(cx, it)));
        all
    }

    /// The constants by name, or only the one with a name.
    fn constants(cx: &mut Cx, _: &Value, class: Class, name: Option<Str>) -> Array {
        let every = || class::members(cx, class.0).map(|members| members.constants.clone()).unwrap_or_default();
        let (chosen, mut all) =
            (name.map_or_else(every, |name| class::constant(cx, class.0, &name).into_iter().collect()), Array::new());
        chosen.into_iter().for_each(|it| all.insert(&it.name, member(cx, it)));
        all
    }

    /// The names of an extension's classes.
    fn extension(cx: &mut Cx, _: &Value, name: Str) -> Array {
        let libraries = cx.state::<State>().host().libraries.iter().filter(|library| name == library.name);
        libraries.flat_map(|library| library_classes::all(cx, library)).map(|plan| &*plan.name).collect()
    }

    fn isDeprecatedConstant(cx: &mut Cx, _: &Value, name: Str) -> bool {
        names::is_constant(cx, &name) && names::declared(cx, names::CONSTANTS, &name).is_none()
    }

    fn constantNotes(cx: &mut Cx, _: &Value, name: Str) -> Array {
        let (mut all, key) = (record! { "attributes" => Array::new() }, names::key_of(names::CONSTANTS, &name));
        if let Some(&(unit, notes)) = creole_php_runtime::session(cx).constant_notes.get(&key) {
            annotate(cx, &mut all, notes, unit, None);
        } else if let Some((since, message)) =
            names::deprecated_in_library(cx, &key).and_then(|it| it.2.split_once(", "))
        {
            let arguments = record! { "since" => since, "message" => message };
            all.put("attributes", creole_php_support::list![record! { "name" => "Deprecated", "given" => arguments }]);
        }
        all
    }

    fn isUserConstant(cx: &mut Cx, _: &Value, name: Str) -> bool {
        creole_php_runtime::session(cx)
            .declared
            .iter()
            .any(|(space, own)| *space == names::CONSTANTS && own.eq_ignore_ascii_case(&name))
    }
}
