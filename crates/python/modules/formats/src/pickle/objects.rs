//! Writing the objects that describe themselves, or are found by name.

use super::code::*;
use super::writer::Writer;
use super::{helper, refuse};
use crate::{full_type_name, with_note};
use creole_heap::{Str, Tuple, Value};
use creole_python_runtime::types::{class, function, object};
use creole_python_runtime::{PYTHON, attribute, buffer, errors, import, iteration, protocol, type_of, unbox};
use creole_vm::{Arguments, Cx, Keywords, Result, Type};

fn part(name: &'static str) -> impl FnOnce(&mut Cx) -> Result<String> {
    |_| Ok(name.into())
}

fn wrong<T>(cx: &mut Cx, complaint: &str, value: &Value) -> Result<T> {
    let kind = full_type_name(cx, value);
    refuse(cx, format!("{complaint}, not {kind}"))
}

impl Writer {
    pub fn save_call<const N: usize>(
        &mut self,
        cx: &mut Cx,
        whole: &Value,
        callee: &Value,
        arguments: [Value; N],
    ) -> Result<()> {
        self.save_reduced(cx, whole, &[callee.clone(), Tuple::new(arguments).into()])
    }

    /// How an object describes itself, unless it is to be found by its own name.
    fn reduction(&mut self, cx: &mut Cx, value: &Value) -> Result<Option<Value>> {
        let (class, operand) = (type_of(cx, value), std::slice::from_ref(value));
        let given = self.options.reducer_override.as_ref().map(|hook| protocol::call(cx, hook, operand)).transpose()?;
        if let Some(given) = given.filter(|given| !object::is_not_implemented(given)) {
            return Ok(Some(given));
        } else if class == class::TYPE.get(cx) {
            let singletons = [Value::NULL, object::ellipsis(cx), object::not_implemented(cx)];
            let only = singletons.into_iter().find(|only| type_of(cx, only).value().is(value));
            return Ok(only.map(|only| Tuple::new([class.value().clone(), Tuple::new([only]).into()]).into()));
        } else if class == function::FUNCTION.get(cx) {
            return Ok(None);
        }
        let table =
            self.options.dispatch_table.clone().map_or_else(|| import::member(cx, "copyreg", "dispatch_table"), Ok)?;
        if let Some(reduce) = errors::unless(cx, &errors::KEY_ERROR, |cx| protocol::item(cx, &table, class.value()))? {
            return protocol::call(cx, &reduce, operand).map(Some);
        } else if Type::from_value(value).is_some() {
            return Ok(None);
        }
        match (attribute::find(cx, value, &"__reduce_ex__".into())?, i64::from(self.options.protocol)) {
            (Some(reduce), protocol) => protocol::call(cx, &reduce, &[protocol.into()]).map(Some),
            _ => match attribute::find(cx, value, &"__reduce__".into())? {
                Some(reduce) => protocol::call(cx, &reduce, &[]).map(Some),
                None => {
                    let kind = full_type_name(cx, value);
                    refuse(cx, format!("Can't pickle {kind} object"))
                }
            },
        }
    }

    pub fn save_object(&mut self, cx: &mut Cx, value: &Value) -> Result<()> {
        let reduced = match self.reduction(cx, value)? {
            Some(reduced) if unbox(&reduced).as_str().is_none() => reduced,
            name => return self.save_named(cx, value, name.into()),
        };
        let outcome = match unbox(&reduced).as_tuple() {
            Some(parts) => self.save_reduced(cx, value, parts),
            None => wrong(cx, "__reduce__ must return a string or tuple", &reduced),
        };
        outcome.map_err(|raised| {
            with_note(cx, raised, |cx| Ok(format!("when serializing {} object", full_type_name(cx, value))))
        })
    }

    fn save_named(&mut self, cx: &mut Cx, value: &Value, name: Value) -> Result<()> {
        let found =
            helper(cx, "locate", &[value.clone(), name]).and_then(|found| iteration::unpack(cx, &found, 3, None))?;
        let (module, name, protocol) = (&found[0], protocol::text(cx, &found[1])?, self.options.protocol);
        if let (code @ 1.., 2..) = (protocol::index(cx, &found[2])?, protocol) {
            self.put_number(&[(EXT1, 1), (EXT2, 2), (EXT4, 4)], code as usize);
            return Ok(());
        } else if protocol >= 4 {
            found[..2].iter().try_for_each(|name| self.save(cx, name))?;
            self.put([STACK_GLOBAL]);
            return self.memoize(cx, value);
        }
        // Older protocols reach a nested name through `getattr`.
        let (path, get): (Vec<_>, _) =
            (name.split(|&byte| byte == b'.').collect(), creole_python_runtime::builtins::get(cx, "getattr"));
        for _ in &path[1..] {
            self.save(cx, &get)?;
            self.put((protocol < 2).then_some(MARK).as_slice());
        }
        let arguments =
            [module.clone(), Str::new(path[0]).into(), i64::from(protocol).into(), self.options.fixes_imports.into()];
        self.put([GLOBAL]);
        self.put(&*helper(cx, "spell", &arguments).and_then(|lines| buffer::read(cx, &lines))?);
        for &name in &path[1..] {
            self.save(cx, &Str::new(name).into())?;
            self.put([if protocol < 2 { TUPLE } else { TUPLE1 + 1 }, REDUCE]);
        }
        self.memoize(cx, value)
    }

    /// Writes a call of a class's `__new__`, which `copyreg`'s function of that name stands for.
    fn save_new(&mut self, cx: &mut Cx, whole: &Value, name: &Str, given: &Tuple) -> Result<()> {
        let takes_keywords = name == "__newobj_ex__";
        let (class, rest) = match given.split_first() {
            _ if takes_keywords && given.len() != 3 => {
                return refuse(cx, format!("__newobj_ex__ expected 3 arguments, got {}", given.len()));
            }
            None => return refuse(cx, "__newobj__ expected at least 1 argument, got 0"),
            Some(parts) => parts,
        };
        let own =
            attribute::find(cx, whole, &"__class__".into())?.unwrap_or_else(|| type_of(cx, whole).value().clone());
        if Type::from_value(class).is_none() {
            return wrong(cx, &format!("first argument to {name}() must be a class"), class);
        } else if takes_keywords && unbox(&rest[0]).as_tuple().is_none() {
            return wrong(cx, "second argument to __newobj_ex__() must be a tuple", &rest[0]);
        } else if takes_keywords && unbox(&rest[1]).as_dict().is_none() {
            return wrong(cx, "third argument to __newobj_ex__() must be a dict", &rest[1]);
        } else if !own.is(class) {
            let message = format!(
                "first argument to {name}() must be {}, not {}",
                protocol::repr(cx, &own)?,
                protocol::repr(cx, class)?
            );
            return refuse(cx, message);
        } else if takes_keywords && self.options.protocol < 4 {
            let (partial, new) = (import::member(cx, "functools", "partial")?, attribute::named(cx, class, "__new__")?);
            let arguments = Arguments::new(&[vec![new, class.clone()], iteration::collect(cx, &rest[0])?].concat());
            let callee = cx.call_from(
                &PYTHON,
                &partial,
                arguments.with_named(Keywords(unbox(&rest[1]).as_dict().cloned()).pairs(cx)),
            )?;
            self.save_part(cx, Some(whole), &callee, part("reconstructor"))?;
            return self.save(cx, &Tuple::empty().into()).map(|()| self.put([REDUCE]));
        }
        self.save_part(cx, Some(whole), class, part("class"))?;
        let arguments = if takes_keywords { rest.to_vec() } else { vec![Tuple::new(rest).into()] };
        arguments.iter().try_for_each(|it| self.save_part(cx, Some(whole), it, part("__new__ arguments")))?;
        self.put([if takes_keywords { NEWOBJ_EX } else { NEWOBJ }]);
        Ok(())
    }

    fn save_reduced(&mut self, cx: &mut Cx, whole: &Value, parts: &[Value]) -> Result<()> {
        let ([callee, arguments, ..], ..=6) = (parts, parts.len()) else {
            return refuse(cx, "tuple returned by __reduce__ must contain 2 through 6 elements");
        };
        let [state, items, pairs, setter] = [2, 3, 4, 5].map(|index| parts.get(index).filter(|part| !part.is_null()));
        let is_iterator = |cx: &mut Cx, value: &Value| {
            let class = type_of(cx, value);
            attribute::lookup(cx, class, "__next__").is_some()
        };
        let faults = [
            ("first", "callable", Some(callee).filter(|it| !protocol::is_callable(cx, it))),
            ("second", "a tuple", Some(arguments).filter(|it| unbox(it).as_tuple().is_none())),
            ("fourth", "an iterator", items.filter(|it| !is_iterator(cx, it))),
            ("fifth", "an iterator", pairs.filter(|it| !is_iterator(cx, it))),
            ("sixth", "callable", setter.filter(|it| !protocol::is_callable(cx, it))),
        ];
        if let Some((place, wanted, Some(value))) = faults.into_iter().find(|fault| fault.2.is_some()) {
            return wrong(cx, &format!("{place} item of the tuple returned by __reduce__ must be {wanted}"), value);
        }
        let name = if self.options.protocol >= 2 { attribute::find(cx, callee, &"__name__".into())? } else { None };
        let name =
            name.as_ref().and_then(Value::as_str).filter(|name| *name == "__newobj__" || *name == "__newobj_ex__");
        if let Some((name, arguments)) = name.zip(unbox(arguments).as_tuple()) {
            self.save_new(cx, whole, name, arguments)?;
        } else {
            self.save_part(cx, Some(whole), callee, part("reconstructor"))?;
            self.save_part(cx, Some(whole), arguments, part("reconstructor arguments"))?;
            self.put([REDUCE]);
        }
        if !self.recall(cx, whole, &[POP])? {
            self.memoize(cx, whole)?;
        }
        items.map_or(Ok(()), |items| self.batches(cx, whole, items, [APPEND, APPENDS]))?;
        pairs.map_or(Ok(()), |pairs| self.batches(cx, whole, pairs, [SETITEM, SETITEMS]))?;
        let Some(state) = state else { return Ok(()) };
        if let Some(setter) = setter {
            self.save_part(cx, Some(whole), setter, part("state setter"))?;
            self.save(cx, whole)?;
        }
        self.save_part(cx, Some(whole), state, part("state"))?;
        self.put(if setter.is_some() { &[TUPLE1 + 1, REDUCE, POP][..] } else { &[BUILD] });
        Ok(())
    }
}
