//! The `Closure` class.
//!
//! Only the closures that a program can hold are its instances, and have numbers. The last two captures of a closure
//! literal are `$this` and what `static` stands for.

use crate::callable::{self, unwrap};
use crate::convert::{self, string_of};
use crate::errors::{Level, warn};
use crate::{NativeClass, PHP, State, class, errors, names, scope, throw, trace};
use creole_heap::{Array, Cell, Object, PayloadKind, Str, Tag, Value};
use creole_vm::{Arguments, Bound, Code, Cx, Function, Keywords, Result, Type, builtins};

pub(crate) const CLOSURE: NativeClass = NativeClass {
    name: "Closure",
    payload: PayloadKind::of::<Function>(),
    methods: Methods::BUILTINS,
    static_methods: Statics::BUILTINS,
};

/// The type of named functions and methods.
pub(crate) fn function_type(cx: &mut Cx) -> &'static Type {
    cx.state::<State>()
        .function_type
        .get_or_init(|| crate::compose::hidden_type(cx, "Closure", PayloadKind::of::<Function>()))
}

pub fn is_literal(code: &Code) -> bool {
    code.language == &PHP && code.proto.name.starts_with("{closure")
}

/// A callee as a `Closure`.
pub fn of(cx: &mut Cx, callee: Value) -> Value {
    if Type::of(&callee) == Some(function_type(cx)) { copy(cx, &callee) } else { callee }
}

/// A closure's captures, with cells of its own for its static variables.
fn copied_captures(cx: &Cx, function: &Function) -> Vec<Value> {
    let own = |it: &Value| {
        if it.tag() == Tag::Var { Value::cell(Tag::Var, Cell::new(it.resolve(cx).clone())) } else { it.clone() }
    };
    function
        .captures()
        .iter()
        .map(|it| if function.code.proto.declaration.lasting.is_empty() { it.clone() } else { own(it) })
        .collect()
}

pub(crate) fn copy(cx: &mut Cx, closure: &Value) -> Value {
    let class = names::builtin_class(cx, "Closure");
    match (closure.payload::<Function>(), closure.payload::<Bound>()) {
        (Some(function), _) => {
            Object::with(class.shape, Function::new(function.code, copied_captures(cx, function))).into()
        }
        (_, Some(Bound { function, receiver })) => {
            let shape =
                cx.state::<State>().bound_closure_shape.get_or_init(|| class.shape_with(PayloadKind::of::<Bound>()));
            Object::with(shape, Bound { function: function.clone(), receiver: receiver.clone() }).into()
        }
        _ => closure.clone(),
    }
}

/// The instance or the class that a closure is bound to.
pub fn receiver(closure: &Value) -> Option<Value> {
    let (function, bound) = unwrap(closure)?;
    match function.captures() {
        [.., this, class] if is_literal(function.code) => this.if_set().or(class.if_set()).cloned(),
        _ => bound.into_iter().nth(usize::from(function.code.proto.name == ".magic")),
    }
}

/// The variables that a function has captured, and with `lasting` its static ones.
pub fn variables(cx: &mut Cx, function: &Function, lasting: bool) -> Result<Array> {
    let (proto, mut all) = (function.code.proto, Array::new());
    let statics = proto.declaration.lasting.iter().filter(|_| lasting);
    for (index, name) in proto.declaration.captured.iter().chain(statics).enumerate() {
        let value = match (function.captures().get(index), function.code.linked) {
            (Some(captured), _) => crate::instance::carried(cx, captured),
            (_, Some(unit)) => {
                let scope =
                    function.code.scope.filter(|it| !proto.qualified_name.starts_with(&format!("{}::", it.name)));
                names::static_cell(cx, unit, &format!("{} {} {name}", proto.qualified_name, proto.line).into(), scope)
                    .get(cx)
                    .clone()
            }
            _ => Value::NULL,
        };
        let first = proto.declaration.first_values.iter().find(|(own, _)| own == name && value.is_unset());
        let value = first.map_or(Ok(value), |(_, constant)| cx.constant(constant))?;
        if !value.is_unset() || index >= proto.declaration.captured.len() {
            all.insert(&names::restored(name), Value::from(value.if_set()));
        }
    }
    Ok(all)
}

fn rebind(cx: &mut Cx, closure: &Value, this: Option<Object>, new_scope: Option<&Value>) -> Result<Value> {
    let Some((function, bound)) = unwrap(closure) else {
        return Err(errors::argument_error(
            cx,
            "TypeError",
            1,
            &format!("must be of type Closure, {} given", convert::value_name(closure)),
        ));
    };
    let (code, is_literal) = (function.code, is_literal(function.code));
    let scope = match new_scope.map(|scope| (scope, string_of(scope))) {
        Some((_, Some(name))) if name != "static" => match names::find_class(cx, name)? {
            None => return warn(cx, Level::Warning, format!("Class \"{name}\" not found")).map(|()| Value::NULL),
            found => found,
        },
        Some((scope, None)) => Type::of(scope),
        _ => code.scope,
    };
    let has_instance =
        receiver(closure).is_some_and(|it| Type::from_value(&it).is_none()) && !code.proto.declaration.is_shared;
    let problem = match (&this, code.scope) {
        (Some(_), _) if code.proto.declaration.is_shared => Some("Cannot bind an instance to a static closure".into()),
        (Some(this), Some(owner)) if !is_literal && !Type::of_object(this).is_subtype(owner) => Some(format!(
            "Cannot bind method {}() to object of class {}",
            trace::function_name(code),
            Type::of_object(this).name
        )),
        (None, _) if has_instance && !is_literal => Some("Cannot unbind $this of method".into()),
        (None, _) if has_instance && code.proto.declaration.uses_instance => {
            Some("Cannot unbind $this of closure using $this".into())
        }
        _ if scope == code.scope || (code.builtin.is_some() && has_instance) => None,
        _ if let Some(scope) = scope.filter(|it| class::is_internal(it)) => {
            Some(format!("Cannot bind closure to scope of internal class {}", scope.name))
        }
        _ => (!is_literal).then(|| {
            format!(
                "Cannot rebind scope of closure created from {}",
                if bound.is_empty() { "function" } else { "method" }
            )
        }),
    };
    if let Some(problem) = problem {
        return warn(cx, Level::Warning, problem + ", this will be an error in PHP 9").map(|()| Value::NULL);
    }
    if !is_literal {
        let rebound = this.filter(|_| bound.len() == 1).map(|this| callable::bind(cx, function.into(), this.into()));
        return Ok(copy(cx, rebound.as_ref().unwrap_or(closure)));
    }
    let index = code.unit().unit.functions.iter().position(|proto| std::ptr::eq(proto, code.proto));
    let scope = scope.or_else(|| this.as_ref().map(|_| names::builtin_class(cx, "Closure")));
    let (code, mut captures) =
        (code.unit().code(cx, index.expect("its unit has it") as u32, scope)?, copied_captures(cx, &function));
    if let [.., instance, class] = &mut captures[..] {
        *instance = this.map(Value::from).unwrap_or_default();
        *class = instance.if_set().or(scope.map(Type::value)).cloned().unwrap_or_default();
    }
    Ok(cx.function(code, captures))
}

#[builtins]
impl Methods {
    fn __invoke(cx: &mut Cx, this: &Value, named: Keywords, args: &[Value]) -> Result<Value> {
        cx.call_from(&PHP, this, Arguments::new(args).with_named(named.pairs(cx)))
    }

    fn bindTo(cx: &mut Cx, this: &Value, newThis: Option<Object>, newScope: Option<&Value>) -> Result<Value> {
        rebind(cx, this, newThis, newScope)
    }

    fn call(cx: &mut Cx, this: &Value, newThis: Object, named: Keywords, arguments: &[Value]) -> Result<Value> {
        let bound = rebind(cx, this, Some(newThis.clone()), Some(&newThis.into()))?;
        if bound.is_null() { Ok(bound) } else { Self::__invoke(cx, &bound, named, arguments) }
    }

    fn __debugInfo(cx: &mut Cx, this: &Value) -> Result<Array> {
        let (Some((function, bound)), mut all) = (unwrap(this), Array::new()) else { return Ok(Array::new()) };
        let (code, mut parameters) = (function.code, Array::new());
        if is_literal(code) {
            all.put("name", &*code.proto.name);
            all.put("file", code.path());
            all.put("line", code.proto.line);
        } else {
            all.put("function", trace::function_name(code));
        }
        Some(variables(cx, &function, true)?)
            .filter(|it| !it.is_empty())
            .into_iter()
            .for_each(|it| all.put("static", it));
        receiver(this).filter(|it| Type::from_value(it).is_none()).inspect(|instance| all.put("this", instance));
        let listed =
            code.proto.signature.parameters.iter().skip(bound.len()).map(|it| (&it.name, it.by_reference, it.optional));
        let variadic = code
            .proto
            .declaration
            .parameters
            .iter()
            .filter(|it| it.variadic)
            .map(|it| (&it.name, it.by_reference, true));
        for (name, by_reference, optional) in listed.chain(variadic) {
            let key = Str::from(format!("{}${name}", if by_reference { "&" } else { "" }));
            parameters.insert(&key, if optional { "<optional>" } else { "<required>" });
        }
        (!parameters.is_empty()).then(|| all.put("parameter", parameters));
        Ok(all)
    }
}

#[builtins]
impl Statics {
    fn bind(
        cx: &mut Cx,
        _class: &Value,
        closure: &Value,
        newThis: Option<Object>,
        newScope: Option<&Value>,
    ) -> Result<Value> {
        rebind(cx, closure, newThis, newScope)
    }

    fn fromCallable(cx: &mut Cx, _class: &Value, callback: &Value) -> Result<Value> {
        match callable::resolve(cx, callback)? {
            Ok(callee) => Ok(of(cx, callee)),
            Err(why) => throw!(cx, "TypeError", "Failed to create closure from callable: {why}"),
        }
    }

    fn getCurrent(cx: &mut Cx, _class: &Value) -> Result<Value> {
        match cx.guest_frame().filter(|frame| is_literal(frame.code())) {
            Some(frame) => Ok(frame.function()),
            None => throw!(cx, "Error", "Current function is not a closure"),
        }
    }
}

#[builtins]
impl Extensions {
    #[name("php.closure")]
    fn closure(cx: &mut Cx, callee: Value, receiver: Option<Object>) -> Result<Value> {
        let is_shared = callee.payload::<Function>().is_some_and(|it| it.code.proto.declaration.is_shared);
        let callee = match receiver.map(Value::from) {
            Some(receiver) => {
                let class = scope::class_of(&receiver).filter(|_| is_shared).map(|class| class.value().clone());
                callable::bind(cx, callee, class.unwrap_or(receiver))
            }
            None => callable::require(cx, &callee)?,
        };
        Ok(of(cx, callee))
    }

    #[name("php.new_cell")]
    fn new_cell() -> Value {
        Value::cell(Tag::Var, Cell::new(Value::UNSET))
    }
}
