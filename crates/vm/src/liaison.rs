//! What happens where two languages meet. Neither knows the other, so both ask the worker's liaison.

use crate::{Cx, Found, Language, LoopStart, Recipe, Request, Result, Type};
use creole_bytecode::{BinaryOp, Constraint};
use creole_heap::Value;
use std::cmp::Ordering;

/// Values are in the form of the language that asks, unless a method says otherwise.
pub trait Liaison {
    /// A member of a foreign or mixed receiver, and the language in whose form it is kept.
    fn member(&self, cx: &mut Cx, request: Request<'_>) -> Result<(Found, &'static Language)>;

    /// Stores such a member, or deletes it for an unset value.
    fn set_member(
        &self,
        cx: &mut Cx,
        request: Request<'_>,
        value: Value,
    ) -> Result<(Option<Recipe>, &'static Language)>;

    /// Judges and completes a new class.
    fn class_made(&self, cx: &mut Cx, class: &'static Type) -> Result<()>;

    /// Judges and completes an instance of a mixed class, before its initialiser runs.
    fn instance_made(&self, cx: &mut Cx, instance: &Value) -> Result<()>;

    /// What calling a mixed class runs, if its own language cannot make the instances.
    fn instantiator(&self, cx: &mut Cx, class: &'static Type) -> Option<Value>;

    /// Whether a value is an instance of a class that is foreign to the running code.
    fn is_instance(&self, cx: &mut Cx, value: &Value, class: &'static Type) -> Result<bool>;

    /// Whether a type stands in for a foreign one that it does not derive from.
    fn counts_as(&self, cx: &mut Cx, own: &'static Type, wanted: &'static Type) -> bool;

    /// The number or the text that a foreign object stands for.
    fn scalar(&self, cx: &mut Cx, object: &Value) -> Result<Option<Scalar>>;

    /// An operator, one of whose operands is a foreign object.
    fn binary(&self, cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Result<Value>;

    /// The order of two values, one of which is a foreign object.
    fn order(&self, cx: &mut Cx, left: &Value, right: &Value) -> Result<Option<Ordering>>;

    /// A shallow copy of a foreign object.
    fn copy(&self, cx: &mut Cx, object: &Value) -> Result<Value>;

    /// A reference to a caller's list or dict, such that assigning to it replaces the container's contents.
    fn lend(&self, cx: &mut Cx, container: Value) -> creole_heap::Cell;

    /// The function inside a member that a foreign class calls without an instance, and whether it takes the class.
    fn shared_method(&self, cx: &mut Cx, member: &Value) -> Option<(Value, bool)>;

    /// Starts a keyed loop over a foreign object.
    fn iterate(&self, cx: &mut Cx, object: Value) -> Result<LoopStart>;

    /// Checks a type that the running function declares for the class of another language that it is in.
    fn check(&self, cx: &mut Cx, constraint: &Constraint, parameter: Option<usize>, value: Value) -> Result<Value>;
}

pub enum Scalar {
    /// The object is of a subclass of this value's type.
    Is(Value),
    /// The object can be converted to this number.
    Converts(Value),
    /// The object is, or can be converted to, an integer of more than 64 bits. These are its digits.
    Wide(String),
}

impl Cx {
    #[inline]
    pub fn liaison(&self) -> &'static dyn Liaison {
        self.liaison.expect("values cross only on a worker that has a liaison")
    }

    /// Whether the liaison decides an access. A name that starts with the byte 1 is a question for it.
    #[inline]
    fn is_mediated(&self, request: Request<'_>) -> bool {
        let is_mixed =
            Type::from_value(request.receiver).or(Type::of(request.receiver)).is_some_and(|class| class.is_mixed);
        is_mixed
            || self.owner(request.receiver).is_some_and(|owner| owner != request.language)
            || request.name.first() == Some(&1)
    }

    /// Asks the receiver's language for a member. Also gives the language in whose form it is kept.
    #[inline]
    pub(crate) fn ask_for_member(&mut self, request: Request<'_>) -> Result<(Found, &'static Language)> {
        match self.is_mediated(request) {
            true => self.liaison().member(self, request),
            false => request.language.rules.member(self, request).map(|found| (found, request.language)),
        }
    }

    /// Stores a member, or deletes it for an unset value. Also gives the language in whose form it is kept.
    pub fn store_member(&mut self, request: Request<'_>, value: Value) -> Result<(Option<Recipe>, &'static Language)> {
        let language = request.language;
        match self.is_mediated(request) {
            true => self.liaison().set_member(self, request, value),
            false if value.is_unset() => language.rules.delete_member(self, request).map(|()| (None, language)),
            false => language.rules.set_member(self, request, value).map(|recipe| (recipe, language)),
        }
    }

    /// A view in the form in which some code hands it over: as a list, if its file says so and the keys allow it.
    pub fn as_handed_by(&self, giver: Option<&crate::Code>, value: Value) -> Value {
        match giver.and_then(|code| code.linked).is_some_and(|linked| linked.unit.hands_lists) {
            true => value.into_listing_view(self),
            false => value,
        }
    }

    /// [`Cx::as_handed_by`] the running code.
    #[inline]
    pub fn as_handed(&self, value: Value) -> Value {
        if self.hands_lists { self.as_handed_by(self.guest_frame().map(|frame| frame.code()), value) } else { value }
    }
}
