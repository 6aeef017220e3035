//! Python's answers to the VM.

use crate::attribute::{self, lookup};
use crate::native::type_name;
use crate::types::{async_generator, function, generator, weak};
use crate::{array_view, bail, class, errors, iteration, messages, protocol, quick, report, type_of};
use creole_bytecode::{BinaryOp, Comparison, Link, UnaryOp, Wish, aux};
use creole_heap::{Cell, Kind, Object, Str, Tag, Value};
use creole_vm::{
    BindError, Code, Constructor, Cx, Fault, Found, Generator, LoopStart, Raised, Recipe, Request, Result, Role, Rules,
    Thrown, Type, Want,
};

pub struct PythonRules;

/// Text for bytes that may not be UTF-8, as `surrogateescape` makes it.
fn escape_stray_bytes(bytes: &[u8]) -> Str {
    bytes.utf8_chunks().fold(Str::with_capacity(bytes.len()), |mut text, chunk| {
        text.push(chunk.valid());
        chunk.invalid().iter().for_each(|&byte| text.push_code_point(0xDC00 + u32::from(byte)));
        text
    })
}

impl Rules for PythonRules {
    fn binary(&self, cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Result<Value> {
        protocol::binary(cx, op, in_place, left, right)
    }

    fn unary(&self, cx: &mut Cx, op: UnaryOp, operand: &Value) -> Result<Value> {
        protocol::unary(cx, op, operand)
    }

    fn compare(&self, cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Result<Value> {
        protocol::compare(cx, comparison, left, right)
    }

    fn quick_binary(&self, cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Option<Value> {
        quick::values::binary(cx, op, in_place, left, right)
    }

    fn quick_compare(&self, cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
        quick::values::compare(cx, comparison, left, right)
    }

    fn quick_item(&self, cx: &mut Cx, container: &Value, key: &Value, _: u32) -> Option<Value> {
        quick::containers::item(cx, container, key)
    }

    fn truth(&self, cx: &mut Cx, value: &Value) -> Result<bool> {
        protocol::truth(cx, value)
    }

    fn text(&self, cx: &mut Cx, value: &Value) -> Result<Str> {
        if cx.language() == &crate::PYTHON {
            protocol::format(cx, value, &Str::empty())
        } else {
            protocol::text(cx, value)
        }
    }

    fn length(&self, cx: &mut Cx, value: &Value) -> Result<Option<usize>> {
        protocol::try_length(cx, value)
    }

    /// Only `except` compiles to this.
    fn is_a(&self, cx: &mut Cx, value: &Value, classes: &Value) -> Result<bool> {
        let (own, root) = (type_of(cx, value), errors::EXCEPTION.get(cx));
        class::any_class(cx, classes, &mut |cx, class| match Type::from_value(class) {
            Some(class) if class.language != &crate::PYTHON => {
                Ok(own.is_subtype(class) || cx.liaison().counts_as(cx, own, class))
            }
            Some(class) if class.shape.plan().payload.is::<Thrown>() => {
                Ok(own.is_subtype(class) || (own.ruler != &crate::PYTHON && root.is_subtype(class)))
            }
            _ => bail!(cx, TYPE_ERROR, "catching classes that do not inherit from BaseException is not allowed"),
        })
    }

    fn unset_variable(&self, cx: &mut Cx, name: &str) -> Result<Value> {
        if cx
            .guest_frame()
            .is_some_and(|frame| crate::types::code::free_names(frame.code().proto).any(|free| free == name))
        {
            let message = format!(
                "cannot access free variable '{name}' where it is not associated with a value in enclosing scope"
            );
            return Err(errors::raise_with(cx, &errors::NAME_ERROR, message, [("name", name.into())]));
        }
        bail!(cx, UNBOUND_LOCAL_ERROR, "cannot access local variable '{name}' where it is not associated with a value")
    }

    fn unbound_name(&self, cx: &mut Cx, links: &[Link]) -> Result<Value> {
        let name = links.iter().find(|link| link.space == crate::BUILTINS.name).unwrap_or(&links[0]);
        let is_in_box = links.last().is_some_and(|last| !last.space.starts_with("py."));
        let hint = if is_in_box { (cx.state::<crate::State>().host().foreign_hint)(cx, links) } else { String::new() };
        crate::builtins::unbound(cx, &name.name, &hint)
    }

    fn member(&self, cx: &mut Cx, request: Request<'_>) -> Result<Found> {
        match request.flags & aux::QUIET {
            0 => attribute::member(cx, request),
            _ => Ok(errors::unless(cx, &errors::ATTRIBUTE_ERROR, |cx| attribute::member(cx, request))?
                .unwrap_or(Found::Missing)),
        }
    }

    fn bind_member(&self, cx: &mut Cx, member: &Value, receiver: &Value, to_instance: bool) -> Result<Value> {
        let class = Type::from_value(receiver).filter(|_| !to_instance).unwrap_or_else(|| type_of(cx, receiver));
        attribute::bind(cx, member, to_instance.then_some(receiver), class)
    }

    fn bind_function(&self, cx: &mut Cx, function: &Value, first: &Value) -> Value {
        function::bound(cx, function.clone(), first.clone())
    }

    fn missing_member(&self, cx: &mut Cx, request: Request<'_>) -> Result<Value> {
        Err(attribute::missing(cx, request.receiver, request.name))
    }

    fn set_member(&self, cx: &mut Cx, request: Request<'_>, value: Value) -> Result<Option<Recipe>> {
        attribute::set_member(cx, request.receiver, request.name, value)
    }

    fn delete_member(&self, cx: &mut Cx, request: Request<'_>) -> Result<()> {
        attribute::set_member(cx, request.receiver, request.name, Value::UNSET).map(drop)
    }

    fn item(&self, cx: &mut Cx, container: &Value, key: &Value, flags: u32) -> Result<Value> {
        match flags & aux::QUIET {
            0 => protocol::item(cx, container, key),
            _ => errors::unless(cx, &errors::LOOKUP_ERROR, |cx| protocol::item(cx, container, key)).map(Value::from),
        }
    }

    fn set_item(&self, cx: &mut Cx, container: &Value, key: Option<&Value>, value: Value) -> Result<()> {
        match key {
            Some(key) => protocol::set_item(cx, container, key, value),
            None => attribute::call_method(cx, container, "append", &[value]).map(drop),
        }
    }

    fn iterate(&self, cx: &mut Cx, value: Value) -> Result<LoopStart> {
        iteration::loop_start(cx, value)
    }

    fn next(&self, cx: &mut Cx, iterator: &Value) -> Result<Option<Value>> {
        iteration::next(cx, iterator)
    }

    fn split_pair(&self, cx: &mut Cx, value: Value) -> Result<(Value, Value)> {
        let mut pair = iteration::unpack(cx, &value, 2, None)?;
        Ok((pair[0].take(), pair[1].take()))
    }

    fn callable(&self, cx: &mut Cx, callee: &Value) -> Result<Value> {
        let class = type_of(cx, callee);
        let Some(member) = lookup(cx, class, "__call__") else {
            bail!(cx, TYPE_ERROR, "'{}' object is not callable", class.name)
        };
        if attribute::is_method(&member) {
            if !class.is_mixed
                && class.language == &crate::PYTHON
                && callee.as_object().is_some()
                && class.caller.get().is_none()
            {
                class.caller.set(Some(attribute::pin(cx, member.clone())));
            }
            return Ok(function::METHOD
                .make(cx, creole_vm::Bound { function: member, receiver: callee.clone() })
                .into());
        }
        // Going through a call of its own bounds a chain of callables by the stack's limit.
        attribute::bind(cx, &member, Some(callee), class).map(|bound| function::indirect(cx, bound))
    }

    fn constructor(&self, cx: &mut Cx, class: &'static Type) -> Result<Option<&'static Constructor>> {
        Ok(class::constructor(cx, class))
    }

    fn initialiser_returned(&self, cx: &mut Cx, result: Value) -> Result<()> {
        bail!(cx, TYPE_ERROR, "__init__() should return None, not '{}'", type_name(cx, &result))
    }

    fn bind_error(&self, cx: &mut Cx, callee: &'static Code, error: BindError) -> Value {
        messages::refusal(cx, callee, &callee.proto.qualified_name, error)
    }

    fn function_bind_error(&self, cx: &mut Cx, callee: &creole_vm::Function, error: BindError) -> Value {
        match function::renamed(cx, callee, "__qualname__").as_ref().and_then(Value::as_str) {
            Some(name) => messages::refusal(cx, callee.code, &name.lossy(), error),
            None => self.bind_error(cx, callee.code, error),
        }
    }

    fn reference_to(&self, cx: &mut Cx, callee: &'static Code, index: usize, value: Value) -> Result<Cell> {
        match value.kind() {
            Kind::List(_) | Kind::Dict(_) | Kind::DictView(_) | Kind::ListView(_)
                if callee.may_reassign(index) && callee.language != &crate::PYTHON =>
            {
                Ok(cx.liaison().lend(cx, value))
            }
            Kind::DictView(tie) | Kind::ListView(tie) => Ok(Cell::new(Value::cell(Tag::Tie, tie.clone()))),
            Kind::List(_) | Kind::Dict(_) => Ok(Cell::aliasing(value)),
            _ if let Some(reference) = value.payload::<crate::reference::Reference>() => Ok(reference.0.clone()),
            _ => {
                let (name, given) = (&callee.proto.qualified_name, type_name(cx, &value));
                bail!(
                    cx,
                    TYPE_ERROR,
                    "{name}() takes argument {} by reference, so it must be a creole.Ref, a list or a dict, not {given}",
                    index + 1
                )
            }
        }
    }

    fn convert_argument(&self, cx: &mut Cx, index: usize, value: &Value, want: Want) -> Result<Value> {
        messages::convert_argument(cx, index, value, want)
    }

    fn check(
        &self,
        cx: &mut Cx,
        constraint: &creole_bytecode::Constraint,
        parameter: Option<usize>,
        value: Value,
    ) -> Result<Value> {
        cx.liaison().check(cx, constraint, parameter, value)
    }

    fn admit(&self, cx: &mut Cx, value: Value) -> Result<Value> {
        Ok(match value.kind() {
            Kind::Str(text) => escape_stray_bytes(text).into(),
            Kind::Array(_) => cx.as_handed(Value::cell(Tag::DictView, Cell::new(value))),
            _ => value,
        })
    }

    fn grant(&self, cx: &mut Cx, wish: Wish, value: Value) -> Result<Value> {
        array_view::grant(cx, wish, value)
    }

    fn exception_for(&self, cx: &mut Cx, value: Value) -> Result<Value> {
        errors::instance_to_raise(cx, value, "exceptions").inspect(|exception| {
            crate::advice::explain(cx, exception);
            errors::set_context(cx, exception);
        })
    }

    fn escaping(&self, cx: &mut Cx, code: &'static Code, exception: Value) -> Value {
        generator::escaping(cx, code, exception)
    }

    fn keeps_unwound_variables(&self) -> bool {
        true
    }

    fn fault(&self, cx: &mut Cx, fault: Fault) -> Raised {
        let (class, message) = match fault {
            Fault::TooDeep => (&errors::RECURSION_ERROR, Some("maximum recursion depth exceeded")),
            Fault::OutOfMemory { .. } => (&errors::MEMORY_ERROR, None),
            Fault::GeneratorRunning => (&errors::VALUE_ERROR, Some("generator already executing")),
            Fault::ResizedDuringLoop => (&errors::RUNTIME_ERROR, Some("dictionary changed size during iteration")),
            Fault::BadCode => (&errors::SYSTEM_ERROR, Some("the compiled code of a function is not valid")),
            Fault::NoLongerList => (&errors::VALUE_ERROR, Some("the array is not a list: its keys are not 0, 1, 2, …")),
        };
        let exception = errors::new_exception(cx, class, message.map(Value::from).as_slice());
        errors::raise_value(cx, exception)
    }

    fn finalize(&self, cx: &mut Cx, object: &Object) -> Result<()> {
        let outcome = match object.native::<Generator>() {
            Some(running) => generator::finalize(cx, &running),
            None => protocol::call_special(cx, &object.into(), "__del__", &[]).map(drop),
        };
        outcome.or_else(|raised| {
            let what = match object.payload::<Generator>() {
                Some(it) if it.code().proto.flags.asynchronous => "finalizing coroutine",
                Some(_) => "closing generator",
                None => "calling deallocator",
            };
            let class = Type::of_object(object);
            let source = lookup(cx, class, "__del__").unwrap_or_else(|| object.into());
            report::unraisable(cx, raised, &format!("while {what}"), &source)
        })
    }

    fn notify(&self, cx: &mut Cx, listener: &Object) -> Result<()> {
        weak::notify(cx, listener)
    }

    fn type_for(&self, cx: &mut Cx, role: Role, code: &'static Code) -> &'static Type {
        match role {
            Role::Function => &function::FUNCTION,
            Role::Builtin => crate::types::builtin_function::type_for(code),
            Role::Generator if async_generator::is_made_by(code) => &async_generator::ASYNC_GENERATOR,
            Role::Generator if code.proto.flags.asynchronous => &generator::COROUTINE,
            Role::Generator => &generator::GENERATOR,
        }
        .get(cx)
    }

    fn public_name(&self, class: &Type) -> String {
        let info = class.meta::<class::ClassInfo>();
        match info.map(|info| info.definition.map_or(&*info.module, |definition| definition.module)) {
            None | Some("builtins") => format!("Python\\{}", class.name),
            Some(module) => format!("Python\\{}\\{}", module.replace('.', "\\"), class.name),
        }
    }

    fn end_environment(&self, cx: &mut Cx) {
        crate::import::drop_main(cx);
        crate::lifetime::end_environment(cx);
        crate::system::restore_output(cx);
        (cx.state::<crate::State>().host().end_environment)(cx);
    }
}
