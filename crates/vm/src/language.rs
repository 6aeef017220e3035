//! What a language tells the VM.

use crate::{BindError, Code, Constructor, Cx, Recipe, Result, Type, Want};
use creole_bytecode::{BinaryOp, Comparison, Constraint, Link, UnaryOp, Wish};
use creole_heap::{Cell, Kind, Object, Str, Tag, Tags, Value};

pub struct Language {
    pub name: &'static str,
    pub rules: &'static dyn Rules,
    /// The containers whose methods it defines. It also decides the form of their elements, except for views.
    pub containers: Tags,
    /// Whether it sees an array as a view that is tied to the place where the array came from.
    pub ties_arrays: bool,
    /// Whether a loop over pairs gets keys and values; if not, it splits each value in two.
    pub keyed_loops: bool,

    /// What each of its frames adds to the depth that the recursion limit bounds.
    pub frame_weight: u32,
    /// Whether the instances of another language's class follow this one's protocols if they have an ancestor here.
    pub rules_heirs: bool,
    /// The words that cannot be names. With `_` after it, each stands for a foreign name.
    pub keywords: &'static [&'static str],
}

impl PartialEq for Language {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Language {
    /// Whether a value might have another form in another language.
    #[inline(always)]
    pub fn may_change(value: &Value) -> bool {
        match value.kind() {
            Kind::Str(text) => !text.is_utf8(),
            _ => matches!(value.tag(), Tag::Array | Tag::DictView),
        }
    }

    /// The foreign name that a name in this language stands for.
    pub fn foreign_spelling(&self, name: &Str) -> Str {
        let bare = name.strip_suffix(b"_").filter(|bare| self.keywords.iter().any(|word| word.as_bytes() == *bare));
        bare.map_or_else(|| name.clone(), Str::new)
    }

    /// A value that comes from a language, in the form that this one uses.
    #[inline]
    pub fn admit(&self, cx: &mut Cx, from: &Language, value: Value) -> Result<Value> {
        if self != from && Self::may_change(&value) { self.rules.admit(cx, value) } else { Ok(value) }
    }
}

/// An access to a member.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub receiver: &'a Value,
    pub name: &'a Str,
    /// The instruction's `aux` flags.
    pub flags: u32,
    /// Whether the member will be called at once.
    pub for_call: bool,
    /// The class whose private members are in reach.
    pub scope: Option<&'static Type>,
    /// The language of the code that asks.
    pub language: &'static Language,
}

pub enum Found {
    Missing,
    Value(Value),
    /// A function to call with the receiver as its first argument.
    Method(Value),
    /// How to get the member, now and whenever the receiver has this shape.
    Recipe(Recipe),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Keys,
    Values,
    Pairs,
}

pub enum LoopStart {
    /// The step is not zero.
    Count { start: i64, stop: i64, step: i64 },
    /// A container, a string, a generator, or an object for [`Rules::next`]. The part matters for dicts.
    Over(Value, Part),
    /// An iterator of pairs. A loop over pairs may instead take them from the sequences.
    Paired { iterator: Value, sequences: Value, pairing: Pairing },
}

/// How a loop over pairs makes them of lists or tuples. The numbers follow those of [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// Each item of a sequence, after its position.
    Numbered = 3,
    /// An item of each of the two sequences in a tuple.
    Parallel,
}

/// Something wrong that the VM notices itself, and each language words in its own way.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    TooDeep,
    OutOfMemory {
        wanted: usize,
    },
    GeneratorRunning,
    ResizedDuringLoop,
    NoLongerList,
    /// A function did not pass the verifier.
    BadCode,
}

/// The objects that the VM makes for a language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Function,
    Builtin,
    Generator,
}

/// The slow paths. Values are never cells. "Owner" marks what is asked of the language of the object, whichever
/// language is running; the rest is asked of the language of the running code.
pub trait Rules: Sync {
    fn binary(&self, cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Result<Value>;
    fn unary(&self, cx: &mut Cx, op: UnaryOp, operand: &Value) -> Result<Value>;
    fn compare(&self, cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Result<Value>;
    fn truth(&self, cx: &mut Cx, value: &Value) -> Result<bool>;
    fn text(&self, cx: &mut Cx, value: &Value) -> Result<Str>;
    /// Owner: the number of elements, if the value has any such thing.
    fn length(&self, cx: &mut Cx, value: &Value) -> Result<Option<usize>>;
    fn is_a(&self, cx: &mut Cx, value: &Value, class: &Value) -> Result<bool>;

    /// These three answer what they can under the terms of a [`Quick`](crate::Quick) builtin.
    fn quick_binary(&self, cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Option<Value>;
    fn quick_compare(&self, cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Option<bool>;
    fn quick_item(&self, cx: &mut Cx, container: &Value, key: &Value, flags: u32) -> Option<Value>;

    fn unset_variable(&self, cx: &mut Cx, name: &str) -> Result<Value>;
    fn unbound_name(&self, cx: &mut Cx, links: &[Link]) -> Result<Value>;

    /// Owner.
    fn member(&self, cx: &mut Cx, request: Request<'_>) -> Result<Found>;
    fn missing_member(&self, cx: &mut Cx, request: Request<'_>) -> Result<Value>;
    /// Owner: stores the value, and may say how to do so again for the shape that the receiver had before.
    fn set_member(&self, cx: &mut Cx, request: Request<'_>, value: Value) -> Result<Option<Recipe>>;
    /// Owner.
    fn delete_member(&self, cx: &mut Cx, request: Request<'_>) -> Result<()>;

    /// Reads an element or an item. `flags` are the instruction's.
    fn item(&self, cx: &mut Cx, container: &Value, key: &Value, flags: u32) -> Result<Value>;
    /// Writes an item, or appends one. An unset value deletes it.
    fn set_item(&self, cx: &mut Cx, container: &Value, key: Option<&Value>, value: Value) -> Result<()>;
    /// Runs [`crate::Action::Bind`], for a language that gives such recipes.
    fn bind_member(&self, _: &mut Cx, member: &Value, _receiver: &Value, _to_instance: bool) -> Result<Value> {
        Ok(member.clone())
    }

    /// Makes a value of [`crate::Action::MethodOf`], for a language that gives such recipes.
    fn bind_function(&self, _: &mut Cx, function: &Value, _first: &Value) -> Value {
        function.clone()
    }

    /// Writes an element of what a variable holds, or appends one.
    fn set_element(&self, cx: &mut Cx, variable: &Cell, key: Option<&Value>, value: Value) -> Result<()> {
        let container = variable.get(cx).clone();
        self.set_item(cx, &container, key, value)
    }

    fn iterate(&self, cx: &mut Cx, value: Value) -> Result<LoopStart>;
    /// Owner: an iterator's next value.
    fn next(&self, cx: &mut Cx, iterator: &Value) -> Result<Option<Value>>;
    /// Owner: the key of the value that an iterator gave last, if it has keys of its own.
    fn current_key(&self, _: &mut Cx, _iterator: &Value) -> Result<Option<Value>> {
        Ok(None)
    }
    /// Splits a value for a loop over pairs, where loops are not keyed.
    fn split_pair(&self, _: &mut Cx, value: Value) -> Result<(Value, Value)> {
        Ok((Value::NULL, value))
    }

    /// Owner: a function or a bound function that stands for a callee that is neither.
    fn callable(&self, cx: &mut Cx, callee: &Value) -> Result<Value>;
    /// Owner: how to instantiate a type, unless that is left to [`Rules::callable`].
    fn constructor(&self, cx: &mut Cx, class: &'static Type) -> Result<Option<&'static Constructor>>;
    /// Owner: judges a result other than null from an initialiser.
    fn initialiser_returned(&self, _: &mut Cx, _result: Value) -> Result<()> {
        Ok(())
    }
    /// The callee's language words the error.
    fn bind_error(&self, cx: &mut Cx, callee: &'static Code, error: BindError) -> Value;
    /// The same, for a language whose functions can be renamed.
    fn function_bind_error(&self, cx: &mut Cx, callee: &crate::Function, error: BindError) -> Value {
        self.bind_error(cx, callee.code, error)
    }

    /// A reference for an argument that is not a variable.
    fn reference_to(&self, cx: &mut Cx, callee: &'static Code, index: usize, value: Value) -> Result<Cell>;
    /// Converts an argument of the running builtin to what it wants, or throws.
    fn convert_argument(&self, cx: &mut Cx, index: usize, value: &Value, want: Want) -> Result<Value>;
    /// Gives the value, converted if need be, or throws. It is a parameter's if there is an index, or else a result.
    fn check(&self, _: &mut Cx, _: &Constraint, _parameter: Option<usize>, value: Value) -> Result<Value> {
        Ok(value)
    }

    /// Converts a foreign value for which [`Language::may_change`] holds.
    fn admit(&self, cx: &mut Cx, value: Value) -> Result<Value>;
    /// Converts an admitted argument to the form that its parameter asks for.
    fn grant(&self, _: &mut Cx, _: Wish, value: Value) -> Result<Value> {
        Ok(value)
    }

    /// The exception that throwing a value throws.
    fn exception_for(&self, cx: &mut Cx, value: Value) -> Result<Value>;
    /// Owner: a finalizer has thrown the later exception while the earlier one was on its way.
    fn supersede(&self, _: &mut Cx, _later: &Value, _earlier: &Value) {}
    /// The exception that goes on when this one has ended one of its generators.
    fn escaping(&self, _: &mut Cx, _generator: &'static Code, exception: Value) -> Value {
        exception
    }
    /// Whether an exception keeps the variables of the frames that it ends.
    fn keeps_unwound_variables(&self) -> bool {
        false
    }

    /// Raises a fault.
    fn fault(&self, cx: &mut Cx, fault: Fault) -> crate::Raised;
    /// Owner: runs an object's finalizer.
    fn finalize(&self, cx: &mut Cx, object: &Object) -> Result<()>;
    /// Owner: tells a listener that the target of its weak reference has died.
    fn notify(&self, _: &mut Cx, _listener: &Object) -> Result<()> {
        Ok(())
    }
    /// The type of an object that the VM makes for this code.
    fn type_for(&self, cx: &mut Cx, role: Role, code: &'static Code) -> &'static Type;
    /// Owner: the name of a type in the namespace that other languages see it in, with `\` between the parts.
    fn public_name(&self, class: &Type) -> String {
        class.name.to_string()
    }
    /// Forgets what belongs to the environment that is ending.
    fn end_environment(&self, _: &mut Cx) {}
}
