//! PHP's answers to the VM.

use crate::errors::{self, Level, warn};
use crate::write::{self, Change, Root};
use crate::{
    State, arrays, binding, callable, class, closure, compare, convert, exception, generator, instance, iteration,
    member, names, operators, property, throw, types,
};
use creole_bytecode::{BinaryOp, Comparison, Constraint, Link, UnaryOp};
use creole_heap::{Cell, Kind, Object, Str, Value};
use creole_vm::{
    BindError, Code, Constructor, Cx, Fault, Found, LoopStart, Raised, Recipe, Request, Result, Role, Rules, Thrown,
    Type, Want,
};

use crate::purpose;
use creole_bytecode::Op;

pub struct PhpRules;

/// The bytes that text stands for: the surrogates that escape stray bytes become those bytes again.
fn restore_stray_bytes(text: &Str) -> Str {
    text.code_points().fold(Str::with_capacity(text.len()), |mut bytes, code| {
        if (0xDC80..=0xDCFF).contains(&code) {
            bytes.push([code as u8])
        } else {
            bytes.push_code_point(code)
        }
        bytes
    })
}

/// The name of the variable that is an operand of the running instruction, if that is this kind of instruction.
fn operand_variable(cx: &Cx, op: Op, operand: usize) -> Option<&'static str> {
    let frame = cx.guest_frame().filter(|frame| frame.instruction().op == op)?;
    let word = Some(frame.instruction().word(operand)).filter(|word| word.constant().is_none())?;
    frame.code().proto.locals.get(word.register()).map(String::as_str)
}

/// Whether a variable is read only so that a property of it can be assigned.
fn is_holder_of_write(cx: &Cx, name: &str) -> bool {
    let is_on_the_way = || {
        cx.guest_frame()
            .is_some_and(|it| it.instruction().has(purpose::HOLDER) && !it.instruction().has(purpose::UPDATE))
    };
    operand_variable(cx, Op::SetMember, 0) == Some(name)
        || (operand_variable(cx, Op::Member, 1) == Some(name) && is_on_the_way())
}

/// Reports the unset variable whose type is being checked, and gives what it reads as.
pub(crate) fn returned_variable(cx: &mut Cx) -> Result<Value> {
    operand_variable(cx, Op::Check, 0).map_or(Ok(Value::NULL), |name| PhpRules.unset_variable(cx, name))
}

impl Rules for PhpRules {
    fn binary(&self, cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Result<Value> {
        operators::binary(cx, op, in_place, left, right)
    }

    fn unary(&self, cx: &mut Cx, op: UnaryOp, operand: &Value) -> Result<Value> {
        operators::unary(cx, op, operand)
    }

    fn compare(&self, cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Result<Value> {
        compare::compare(cx, comparison, left, right)
    }

    fn quick_binary(&self, cx: &mut Cx, op: BinaryOp, _: bool, left: &Value, right: &Value) -> Option<Value> {
        crate::quick::binary(cx, op, left, right)
    }

    fn quick_compare(&self, cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
        crate::quick::compare(cx, comparison, left, right)
    }

    fn quick_item(&self, _: &mut Cx, container: &Value, key: &Value, flags: u32) -> Option<Value> {
        crate::quick::element(container, key, flags)
    }

    fn truth(&self, cx: &mut Cx, value: &Value) -> Result<bool> {
        let is_plain =
            |own: &&Type| own.ruler == &crate::PHP && !own.is_mixed && class::method(cx, own, "__tobool").is_none();
        Type::of(value).filter(is_plain).inspect(|own| own.add_habits(creole_vm::Habits::TRUE));
        convert::cast_to_bool(cx, value)
    }

    fn text(&self, cx: &mut Cx, value: &Value) -> Result<Str> {
        match value.as_object().and_then(Object::native::<Thrown>) {
            Some(exception) if cx.language() != &crate::PHP => Ok(exception::details(cx, &exception)?.message),
            _ => convert::to_string(cx, value),
        }
    }

    fn length(&self, cx: &mut Cx, value: &Value) -> Result<Option<usize>> {
        let count =
            names::is_instance(value, "Countable").then(|| member::call(cx, value, "count", &[])).transpose()?;
        count.map(|count| Ok(convert::to_int(cx, &count)?.max(0) as usize)).transpose()
    }

    fn is_a(&self, cx: &mut Cx, value: &Value, class: &Value) -> Result<bool> {
        Type::from_value(class).map_or(Ok(false), |class| class::is_instance(cx, value, class))
    }

    fn unset_variable(&self, cx: &mut Cx, name: &str) -> Result<Value> {
        if name == "this" {
            throw!(cx, "Error", "Using $this when not in object context");
        } else if is_holder_of_write(cx, name) {
            return Ok(Value::NULL);
        }
        warn(cx, Level::Warning, format!("Undefined variable ${name}")).map(|()| Value::NULL)
    }

    fn unbound_name(&self, cx: &mut Cx, links: &[Link]) -> Result<Value> {
        for link in links.iter().filter(|link| link.space == names::CONSTANTS) {
            if let Some(deprecated) = names::constant(cx, &(&link.name).into())? {
                return Ok(deprecated);
            }
        }
        let Link { space, name } = links.iter().find(|link| link.space.starts_with("php.")).unwrap_or(&links[0]);
        let hint = (cx.state::<State>().host().foreign_hint)(cx, name)?;
        match *space {
            names::FUNCTIONS => throw!(cx, "Error", "Call to undefined function {name}(){hint}"),
            names::CLASSES => throw!(cx, "Error", "Class \"{name}\" not found{hint}"),
            names::CONSTANTS => throw!(cx, "Error", "Undefined constant \"{name}\""),
            _ if name == "_SESSION" => self.unset_variable(cx, name),
            _ => warn(cx, Level::Warning, format!("Undefined global variable ${name}")).map(|()| Value::NULL),
        }
    }

    fn member(&self, cx: &mut Cx, request: Request<'_>) -> Result<Found> {
        member::member(cx, request)
    }

    fn missing_member(&self, cx: &mut Cx, request: Request<'_>) -> Result<Value> {
        member::missing(cx, request)
    }

    fn set_member(&self, cx: &mut Cx, request: Request<'_>, value: Value) -> Result<Option<Recipe>> {
        property::write(cx, request, value)
    }

    fn delete_member(&self, cx: &mut Cx, request: Request<'_>) -> Result<()> {
        property::delete(cx, request)
    }

    fn item(&self, cx: &mut Cx, container: &Value, key: &Value, flags: u32) -> Result<Value> {
        arrays::element(cx, container, key, flags)
    }

    fn set_item(&self, cx: &mut Cx, container: &Value, key: Option<&Value>, value: Value) -> Result<()> {
        write::set_item(cx, container, key, value)
    }

    fn set_element(&self, cx: &mut Cx, variable: &Cell, key: Option<&Value>, value: Value) -> Result<()> {
        write::write(cx, Root::Cell(variable), &[key], Change::Assign(value), false).map(drop)
    }

    fn iterate(&self, cx: &mut Cx, value: Value) -> Result<LoopStart> {
        iteration::iterate(cx, value)
    }

    fn next(&self, cx: &mut Cx, iterator: &Value) -> Result<Option<Value>> {
        iteration::next(cx, iterator)
    }

    fn current_key(&self, cx: &mut Cx, iterator: &Value) -> Result<Option<Value>> {
        iteration::current_key(cx, iterator)
    }

    fn callable(&self, cx: &mut Cx, callee: &Value) -> Result<Value> {
        match (Type::from_value(callee), convert::foreign(callee)) {
            (Some(class), _) if let Some(instantiator) = cx.liaison().instantiator(cx, class) => Ok(instantiator),
            (None, Some(ruler)) => ruler.rules.callable(cx, callee),
            _ => callable::require(cx, callee),
        }
    }

    fn constructor(&self, cx: &mut Cx, class: &'static Type) -> Result<Option<&'static Constructor>> {
        match class.is_mixed && cx.liaison().instantiator(cx, class).is_some() {
            true => instance::require_instantiable(cx, class).map(|()| None),
            false => instance::constructor(cx, class).map(Some),
        }
    }

    fn bind_error(&self, cx: &mut Cx, callee: &'static Code, error: BindError) -> Value {
        binding::bind_error(cx, callee, error)
    }

    fn reference_to(&self, cx: &mut Cx, callee: &'static Code, index: usize, value: Value) -> Result<Cell> {
        binding::report_value_for_reference(cx, callee, index).map(|()| Cell::new(value))
    }

    fn convert_argument(&self, cx: &mut Cx, index: usize, value: &Value, want: Want) -> Result<Value> {
        types::convert_argument(cx, index, value, want)
    }

    fn check(&self, cx: &mut Cx, constraint: &Constraint, parameter: Option<usize>, value: Value) -> Result<Value> {
        types::check(cx, constraint, parameter, value)
    }

    fn admit(&self, cx: &mut Cx, value: Value) -> Result<Value> {
        Ok(match value.kind() {
            Kind::Str(text) => restore_stray_bytes(text).into(),
            Kind::DictView(tie) => tie.get(cx).clone(),
            _ => value,
        })
    }

    fn exception_for(&self, cx: &mut Cx, value: Value) -> Result<Value> {
        match (value.payload::<Thrown>(), value.as_object()) {
            (Some(_), _) => Ok(value),
            (_, Some(_)) => throw!(cx, "Error", "Cannot throw objects that do not implement Throwable"),
            _ => throw!(cx, "Error", "Can only throw objects"),
        }
    }

    fn supersede(&self, cx: &mut Cx, later: &Value, earlier: &Value) {
        exception::chain(cx, later, earlier);
    }

    fn fault(&self, cx: &mut Cx, fault: Fault) -> Raised {
        let message = match (fault, cx.limit()) {
            (Fault::OutOfMemory { wanted }, Some(limit)) => {
                cx.output.captures.iter_mut().for_each(Vec::clear);
                return errors::fatal(
                    cx,
                    format!("Allowed memory size of {limit} bytes exhausted (tried to allocate {wanted} bytes)"),
                );
            }
            (Fault::OutOfMemory { wanted }, None) => {
                return errors::fatal(cx, format!("Out of memory (tried to allocate {wanted} bytes)"));
            }
            (Fault::TooDeep, _) => "Maximum call stack size reached. Infinite recursion?",
            (Fault::BadCode, _) => "The compiled code of a function is not valid",
            (Fault::GeneratorRunning, _) => "Cannot resume an already running generator",
            (Fault::ResizedDuringLoop, _) => "The dict changed size during iteration",
            (Fault::NoLongerList, _) => "The array behind a list view is not a list any more",
        };
        errors::throw_error(cx, "Error", message)
    }

    fn finalize(&self, cx: &mut Cx, object: &Object) -> Result<()> {
        match object.native() {
            Some(running) => generator::close(cx, &running),
            None if object.payload::<crate::resource::Resource>().is_some() => crate::resource::finalize(cx, object),
            None => instance::destruct(cx, object),
        }
    }

    fn notify(&self, cx: &mut Cx, listener: &Object) -> Result<()> {
        crate::weak::notify(cx, listener)
    }

    fn type_for(&self, cx: &mut Cx, role: Role, code: &'static Code) -> &'static Type {
        match role {
            Role::Generator => names::builtin_class(cx, "Generator"),
            _ if closure::is_literal(code) => {
                cx.state::<State>().closure_type.get_or_init(|| names::builtin_class(cx, "Closure"))
            }
            _ => closure::function_type(cx),
        }
    }

    fn end_environment(&self, cx: &mut Cx) {
        crate::program::end_environment(cx);
    }
}
