//! Binding arguments to parameters, for every call that the interpreter does not bind inline.

use crate::{Code, Cx, Function, Language, Result};
use creole_bytecode::{Parameter, Wish};
use creole_heap::{Dict, Str, Tag, Tuple, Value};
use smallvec::SmallVec;

/// Few enough lie inline that moving them takes no call to `memcpy`.
type Values = SmallVec<[Value; 5]>;

/// Arguments in the caller's form. One that the caller could pass by reference may be a reference.
#[derive(Default)]
pub struct Arguments {
    pub positional: Values,
    pub named: Vec<(Str, Value)>,
}

impl Arguments {
    pub fn new<'a>(positional: impl IntoIterator<Item = &'a Value>) -> Self {
        Self { positional: positional.into_iter().cloned().collect(), named: Vec::new() }
    }

    pub fn with_named(self, named: Vec<(Str, Value)>) -> Self {
        Self { named, ..self }
    }
}

#[derive(Clone, Debug)]
pub enum BindError {
    TooMany {
        given: usize,
    },
    /// The indexes of the parameters, and the number of positional arguments.
    Missing {
        parameters: Vec<usize>,
        given: usize,
        any_named: bool,
    },
    UnknownName(Str),
    Repeated(Str),
}

impl Code {
    /// The parameter that takes an argument.
    pub fn parameter_for(&self, position: usize, name: Option<&Str>) -> Option<(usize, &'static Parameter)> {
        let mut parameters = self.proto.signature.parameters.iter().enumerate();
        match name {
            Some(name) => parameters.find(|(_, parameter)| !parameter.positional_only && *name == *parameter.name),
            None => parameters.nth(position).filter(|(_, parameter)| !parameter.named_only),
        }
    }

    /// Whether it may assign a whole new value to a parameter.
    pub fn may_reassign(&self, position: usize) -> bool {
        self.builtin.is_some()
            || self.parameter_for(position, None).is_some_and(|(_, parameter)| parameter.is_reassigned)
    }

    pub fn takes_reference(&self, position: usize, name: Option<&Str>) -> bool {
        let parameter = self.parameter_for(position, name);
        parameter.map_or(self.proto.signature.rest_by_reference, |(_, parameter)| parameter.by_reference)
    }
}

impl Cx {
    /// One argument in the callee's form.
    fn pass(
        &mut self,
        from: &'static Language,
        code: &'static Code,
        position: usize,
        name: Option<&Str>,
        value: Value,
    ) -> Result<Value> {
        let wish = code.parameter_for(position, name).map_or(Wish::Any, |(_, parameter)| parameter.wish);
        if code.takes_reference(position, name) && (wish != Wish::Reference || from != code.language) {
            let reference = match value.tag() {
                Tag::Ref => value,
                _ => Value::cell(Tag::Ref, from.rules.reference_to(self, code, position, value)?),
            };
            return if wish == Wish::Reference {
                code.language.rules.grant(self, wish, reference)
            } else {
                Ok(reference)
            };
        }
        let value = if value.tag().is_indirect() { value.resolve(self).clone() } else { value };
        let value = code.language.admit(self, from, value)?;
        let value = if from == code.language { value } else { self.as_handed(value) };
        match wish {
            Wish::List => code.language.rules.grant(self, wish, value),
            Wish::Bytes if from != code.language => code.language.rules.grant(self, wish, value),
            _ => Ok(value),
        }
    }

    /// The first registers of a frame for the function. A builtin's rest follows unpacked.
    pub fn bind(&mut self, from: &'static Language, function: &Function, arguments: Arguments) -> Result<Values> {
        let (code, given, any_named) = (function.code, arguments.positional.len(), !arguments.named.is_empty());
        let (signature, flags) = (&code.proto.signature, code.proto.flags);
        let fail = |cx: &mut Cx, error| {
            let exception = code.language.rules.function_bind_error(cx, function, error);
            Err(cx.raise(exception))
        };
        let mut bound = arguments.positional;
        let drops_surplus = flags.drops_surplus || (flags.drops_foreign_surplus && from != code.language);
        if given > code.most_arguments as usize && !signature.takes_rest && !drops_surplus {
            return fail(self, BindError::TooMany { given });
        }
        for (position, value) in bound.iter_mut().enumerate() {
            if from != code.language || !code.takes_values || value.tag().is_indirect() {
                *value = self.pass(from, code, position, None, value.take())?;
            }
        }
        let most = code.most_arguments as usize;
        let rest: Values = if given > most { bound.drain(most..).collect() } else { Values::new() };
        bound.resize(signature.parameters.len(), Value::UNSET);

        let keywords = (signature.takes_keywords && (any_named || code.builtin.is_none())).then(Dict::new);
        for (name, value) in arguments.named {
            let name = if from == code.language { name } else { from.foreign_spelling(&name) };
            let value = self.pass(from, code, given, Some(&name), value)?;
            match (code.parameter_for(0, Some(&name)), &keywords) {
                (Some((index, _)), _) if bound[index].is_unset() => bound[index] = value,
                (None, Some(keywords)) if keywords.get(self, &name).is_none() => keywords.set(self, name, value),
                (None, None) => return fail(self, BindError::UnknownName(name)),
                _ => return fail(self, BindError::Repeated(name)),
            }
        }
        for (value, default) in bound.iter_mut().zip(function.defaults.get(self)).filter(|(value, _)| value.is_unset())
        {
            *value = default.clone();
        }
        let missing = |&index: &usize| bound[index].is_unset() && !signature.parameters[index].optional;
        if (0..bound.len()).any(|index| missing(&index)) {
            let parameters = (0..bound.len()).filter(missing).collect();
            return fail(self, BindError::Missing { parameters, given, any_named });
        }
        if signature.takes_keywords {
            bound.push(keywords.map_or(Value::UNSET, Value::from));
        }
        match code.builtin {
            Some(_) => bound.extend(rest),
            None if signature.takes_rest => bound.push(Tuple::new(rest).into()),
            None => {}
        }
        Ok(bound)
    }
}
