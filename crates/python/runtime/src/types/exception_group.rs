//! Exception groups, and the steps of `except*`.

use super::exception::{self, arguments};
use super::exception_fields::{field, set_field};
use super::traceback;
use crate::{TypeDef, attribute, bail, class, errors, iteration, protocol, type_of, unbox};
use creole_heap::{HashSet, List, Native, Tuple, Value};
use creole_vm::{Cx, Keywords, Result, Thrown, Type, builtins};

pub static BASE_EXCEPTION_GROUP: TypeDef = TypeDef {
    bases: &[&errors::BASE_EXCEPTION],
    methods: &[Methods::BUILTINS],
    class_methods: &[super::alias::Generic::BUILTINS],
    getters: &[Getters::BUILTINS],
    ..TypeDef::new("BaseExceptionGroup")
};
pub static EXCEPTION_GROUP: TypeDef =
    TypeDef { bases: &[&BASE_EXCEPTION_GROUP, &errors::EXCEPTION], ..TypeDef::new("ExceptionGroup") };

type Test<'a> = &'a mut dyn FnMut(&mut Cx, &Value) -> Result<bool>;

fn members(cx: &Cx, exception: &Value) -> Option<Tuple> {
    field(cx, exception.payload()?, "exceptions")?.as_tuple().cloned()
}

fn group(cx: &mut Cx, exceptions: Value) -> Result<Value> {
    let class = BASE_EXCEPTION_GROUP.value(cx);
    protocol::call(cx, &class, &["".into(), exceptions])
}

/// A group like another, of some of its members.
fn subset(cx: &mut Cx, whole: &Value, part: Vec<Value>) -> Result<Option<Value>> {
    let Some(old) = whole.payload::<Thrown>().filter(|_| !part.is_empty()) else { return Ok(None) };
    let derived = attribute::call_method(cx, whole, "derive", &[List::from_iter(part).into()])?;
    let Some(new) = derived.payload::<Thrown>().filter(|_| members(cx, &derived).is_some()) else {
        bail!(cx, TYPE_ERROR, "derive must return an instance of BaseExceptionGroup")
    };
    let places = traceback::of(cx, old).into();
    traceback::set(cx, new, &places)?;
    for (to, from) in [(&new.context, &old.context), (&new.cause, &old.cause)] {
        let link = from.cloned(cx);
        to.set(cx, link);
    }
    new.hides_context.set(true);
    if let Some(notes) = attribute::find(cx, whole, &"__notes__".into())?
        .filter(|notes| notes.as_list().is_some() || notes.as_tuple().is_some())
    {
        let notes = List::from_iter(iteration::collect(cx, &notes)?);
        attribute::set(cx, &derived, &"__notes__".into(), notes.into())?;
    }
    Ok(Some(derived))
}

/// The part of an exception that passes a test, and the rest if that is wanted.
fn split(cx: &mut Cx, exception: &Value, test: Test<'_>, wants_rest: bool) -> Result<[Option<Value>; 2]> {
    cx.check_depth()?;
    if test(cx, exception)? {
        return Ok([Some(exception.clone()), None]);
    }
    let Some(members) = members(cx, exception) else { return Ok([None, wants_rest.then(|| exception.clone())]) };
    let (mut matched, mut rest) = (Vec::new(), Vec::new());
    for member in members.iter() {
        let [passed, other] = split(cx, member, test, wants_rest)?;
        matched.extend(passed);
        rest.extend(other);
    }
    Ok([subset(cx, exception, matched)?, subset(cx, exception, rest)?])
}

fn is_exception_class(value: &Value) -> bool {
    Type::from_value(value).is_some_and(|class| class.shape.plan().payload.is::<Thrown>())
}

fn classes_in(condition: &Value) -> &[Value] {
    condition.as_tuple().map_or(std::slice::from_ref(condition), |classes| classes)
}

fn is_among(exception: &Value, classes: &Value) -> bool {
    classes_in(classes)
        .iter()
        .filter_map(Type::from_value)
        .any(|class| Type::of(exception).is_some_and(|own| own.is_subtype(class)))
}

fn split_by(cx: &mut Cx, exception: &Value, condition: &Value, wants_rest: bool) -> Result<[Option<Value>; 2]> {
    if classes_in(condition).iter().all(is_exception_class) {
        return split(cx, exception, &mut |_, it| Ok(is_among(it, condition)), wants_rest);
    } else if Type::from_value(condition).is_some() || !protocol::is_callable(cx, condition) {
        bail!(
            cx,
            TYPE_ERROR,
            "expected an exception type, a tuple of exception types, or a callable (other than a class)"
        );
    }
    split(
        cx,
        exception,
        &mut |cx, it| protocol::call(cx, condition, std::slice::from_ref(it)).and_then(|it| protocol::truth(cx, &it)),
        wants_rest,
    )
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, given: &[Value]) -> Result<Native<Thrown>> {
        let [message, sequence] = given else {
            bail!(cx, TYPE_ERROR, "BaseExceptionGroup.__new__() takes exactly 2 arguments ({} given)", given.len())
        };
        let (mut class, kind) = (BASE_EXCEPTION_GROUP.subclass(cx, class)?, type_of(cx, sequence));
        if unbox(message).as_str().is_none() {
            bail!(
                cx,
                TYPE_ERROR,
                "BaseExceptionGroup.__new__() argument 1 must be str, not {}",
                type_of(cx, message).name
            );
        } else if attribute::lookup(cx, kind, "__getitem__").is_none() || unbox(sequence).as_dict().is_some() {
            bail!(cx, TYPE_ERROR, "second argument (exceptions) must be a sequence");
        }
        let (exceptions, usual) = (super::tuple::from_iterable(cx, sequence)?, errors::EXCEPTION.get(cx));
        if exceptions.is_empty() {
            bail!(cx, VALUE_ERROR, "second argument (exceptions) must be a non-empty sequence");
        } else if let Some(index) = exceptions.iter().position(|it| it.payload::<Thrown>().is_none()) {
            bail!(cx, VALUE_ERROR, "Item {index} of second argument (exceptions) is not an exception");
        }
        match exceptions.iter().all(|it| is_among(it, usual.value())) {
            true if class == BASE_EXCEPTION_GROUP.get(cx) => class = EXCEPTION_GROUP.get(cx),
            false if class == EXCEPTION_GROUP.get(cx) => {
                bail!(cx, TYPE_ERROR, "Cannot nest BaseExceptions in an ExceptionGroup")
            }
            false if class.is_subtype(usual) => bail!(cx, TYPE_ERROR, "Cannot nest BaseExceptions in '{}'", class.name),
            _ => {}
        }
        let this = exception::Methods::__new__(cx, class.value(), Keywords::default(), given)?;
        set_field(cx, &this, "message", message);
        if unbox(sequence).as_list().is_none() && unbox(sequence).as_tuple().is_none() {
            protocol::repr(cx, sequence).map(|shown| set_field(cx, &this, "shown", shown))?;
        }
        set_field(cx, &this, "exceptions", exceptions);
        Ok(this)
    }

    fn __str__(cx: &mut Cx, this: Native<Thrown>) -> Result<String> {
        let (message, count) =
            (field(cx, &this, "message").into(), members(cx, &this.into()).map_or(0, |members| members.len()));
        Ok(format!("{} ({count} sub-exception{})", protocol::text(cx, &message)?, if count == 1 { "" } else { "s" }))
    }

    fn __repr__(cx: &mut Cx, this: Native<Thrown>) -> Result<creole_heap::Str> {
        if let (Some(message), Some(shown)) = (field(cx, &this, "message"), field(cx, &this, "shown")) {
            let name = &Type::of_object(this.object()).name;
            return Ok(format!("{name}({}, {})", protocol::repr(cx, &message)?, protocol::text(cx, &shown)?).into());
        }
        let (members, was_list) = (
            members(cx, &(&this).into()).unwrap_or_default(),
            arguments(cx, &this).get(1).is_some_and(|it| it.as_list().is_some()),
        );
        let shown = [
            field(cx, &this, "message").into(),
            if was_list { List::from_iter(members.iter()).into() } else { members.into() },
        ];
        crate::display::call(cx, &Type::of_object(this.object()).name.lossy(), &shown, &[])
    }

    fn derive(cx: &mut Cx, this: Native<Thrown>, exceptions: Value) -> Result<Value> {
        let (class, message) = (BASE_EXCEPTION_GROUP.value(cx), field(cx, &this, "message").into());
        protocol::call(cx, &class, &[message, exceptions])
    }

    fn split(cx: &mut Cx, this: &Value, condition: &Value) -> Result<Tuple> {
        split_by(cx, this, condition, true).map(Tuple::new)
    }

    fn subgroup(cx: &mut Cx, this: &Value, condition: &Value) -> Result<Option<Value>> {
        split_by(cx, this, condition, false).map(|[matched, _]| matched)
    }
}

#[builtins]
impl Getters {
    fn message(cx: &mut Cx, this: Native<Thrown>) -> Option<Value> {
        field(cx, &this, "message")
    }

    fn exceptions(cx: &mut Cx, this: &Value) -> Option<Tuple> {
        members(cx, this)
    }
}

/// Whether one exception is a part of another that was raised again as it was.
fn is_part_of(cx: &mut Cx, part: &Value, whole: &Value) -> bool {
    let mut history = |exception: &Value| {
        exception.payload::<Thrown>().map(|it| {
            [traceback::of(cx, it).into(), it.cause.cloned(cx), it.context.cloned(cx)]
                .map(|it: Value| it.as_object().cloned())
        })
    };
    history(part) == history(whole)
}

/// The list holds the exception that was caught, what is left of it, and then what the clauses raised.
#[builtins]
impl Extensions {
    #[name("py.star_match")]
    fn take_match(cx: &mut Cx, progress: List, classes: &Value) -> Result<Value> {
        let (left, root) = (progress.items(cx)[1].clone(), BASE_EXCEPTION_GROUP.value(cx));
        if !classes_in(classes).iter().all(is_exception_class) {
            bail!(cx, TYPE_ERROR, "catching classes that do not inherit from BaseException is not allowed");
        } else if class::any_class(cx, classes, &mut |cx, class| class::is_subclass(cx, class, &root))? {
            bail!(cx, TYPE_ERROR, "catching ExceptionGroups with except* is not allowed. Use except instead.");
        }
        let (matched, rest) = match (is_among(&left, classes), members(cx, &left)) {
            (true, Some(_)) => (left, Value::NULL),
            (true, None) => (group(cx, Tuple::new([left]).into())?, Value::NULL),
            (false, None) => (Value::NULL, left),
            (false, Some(_)) => {
                let (parts, name) = (
                    attribute::call_method(cx, &left, "split", std::slice::from_ref(classes))?,
                    &type_of(cx, &left).name,
                );
                match parts.as_tuple().map(|it| &it[..]) {
                    Some([matched, rest, ..])
                        if [matched, rest].iter().all(|it| it.is_null() || it.payload::<Thrown>().is_some()) =>
                    {
                        (matched.clone(), rest.clone())
                    }
                    Some(other) => {
                        bail!(cx, TYPE_ERROR, "{name}.split must return a 2-tuple, got tuple of size {}", other.len())
                    }
                    None => bail!(cx, TYPE_ERROR, "{name}.split must return a tuple, not {}", type_of(cx, &parts).name),
                }
            }
        };
        if !matched.is_null() {
            progress.items_mut(cx)[1] = rest;
        }
        Ok(matched)
    }

    #[name("py.star_finish")]
    fn finish(cx: &mut Cx, progress: List) -> Result<Value> {
        let items = progress.items(cx).to_vec();
        let (caught, mut remaining) =
            (&items[0], items[2..].iter().chain(&items[1..2]).filter(|it| !it.is_null()).cloned());
        if members(cx, caught).is_none() {
            return Ok(remaining.next().into());
        }
        let (mut again, mut raised): (Vec<_>, Vec<_>) = remaining.partition(|it| is_part_of(cx, it, caught));
        let mut leaves = HashSet::default();
        while let Some(part) = again.pop() {
            match members(cx, &part) {
                Some(inner) => again.extend(inner.iter().cloned()),
                None => _ = leaves.insert(part.bits()),
            }
        }
        let [kept, _] = split(cx, caught, &mut |_, it| Ok(leaves.contains(&it.bits())), false)?;
        raised.extend(kept);
        if raised.len() > 1 { group(cx, List::from_iter(raised).into()) } else { Ok(raised.pop().into()) }
    }
}
