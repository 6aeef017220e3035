//! The linker: a worker's own constants, sites and machine code for a shared unit.

use crate::tier::CompiledEntry;
use crate::{Builtin, Cx, Language, Result, Role, Site, Type};
use creole_bytecode::{Constant, Parameter, Proto, ProtoFlags, Signature, SitePlan, Tags, Unit, Wish};
use creole_heap::{Array, Dict, HashMap, KeyRef, Shape, Str, Tuple, Value};
use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

/// A unit on one worker.
pub struct Linked {
    pub unit: Arc<Unit>,
    /// Where the unit's own names live, for the spaces that use one.
    pub globals: Dict,
    pub extensions: Vec<&'static Builtin>,
    codes: RefCell<HashMap<(u32, usize), &'static Code>>,
    /// For each function, the code that was made first. Few have another.
    first_codes: Box<[Cell<Option<&'static Code>>]>,
}

/// What a function gets when it is first called.
#[derive(Default)]
struct Tables {
    constants: Box<[Value]>,
    sites: Box<[Site]>,
}

/// A function on one worker, in one scope. A builtin has one too, with no instructions.
pub struct Code {
    /// The fewest and the most positional arguments that bind by simply filling the first registers.
    /// None do until the function has its tables.
    fewest_arguments: Cell<u32>,
    pub(crate) most_arguments: u32,
    /// How many parameters there are up to the last one that needs an argument.
    pub(crate) required_parameters: u32,
    /// Whether no parameter wants a reference, or another form of its argument.
    pub takes_values: bool,
    /// One bit for each of the first 32 parameters.
    pub by_reference: u32,
    pub registers: u32,
    pub frame_weight: u32,
    pub(crate) words: Cell<&'static [u32]>,
    /// Whether any of its instructions runs while it handles an exception.
    pub(crate) has_handling: Cell<bool>,
    /// The number that the tier has given it, or 0.
    pub tier_number: Cell<u32>,
    /// Machine code for the start of the function.
    pub entry: Cell<Option<CompiledEntry>>,
    /// Machine code for other places, by address; null until there is any.
    pub(crate) inner_entries: Cell<*const Cell<Option<CompiledEntry>>>,
    pub language: &'static Language,
    pub builtin: Option<&'static Builtin>,
    tables: OnceCell<Tables>,
    parameter_names: OnceCell<Box<[Option<Str>]>>,
    pub proto: &'static Proto,
    pub linked: Option<&'static Linked>,
    /// The class whose private members are in reach.
    pub scope: Option<&'static Type>,
    pub(crate) shapes: [OnceCell<&'static Shape>; 2],
}

impl Code {
    fn new(language: &'static Language, proto: &'static Proto) -> Self {
        let signature = &proto.signature;
        let references = signature.parameters.iter().enumerate().filter(|(_, parameter)| parameter.by_reference);
        let takes_values = signature.parameters.iter().all(|it| !it.by_reference && it.wish == Wish::Any);
        let required =
            signature.parameters.iter().rposition(|parameter| !parameter.optional).map_or(0, |last| last + 1);
        Self {
            fewest_arguments: Cell::new(u32::MAX),
            most_arguments: signature.positional() as u32,
            required_parameters: required as u32,
            takes_values: takes_values && !signature.rest_by_reference,
            by_reference: references.fold(0, |mask, (index, _)| mask | 1 << index.min(31)),
            registers: proto.registers,
            frame_weight: if proto.flags.inline { 0 } else { language.frame_weight },
            words: Cell::new(&[]),
            has_handling: Cell::new(false),
            tier_number: Cell::new(0),
            entry: Cell::new(None),
            inner_entries: Cell::new(std::ptr::null()),
            language,
            builtin: None,
            tables: OnceCell::new(),
            parameter_names: OnceCell::new(),
            proto,
            linked: None,
            scope: None,
            shapes: Default::default(),
        }
    }

    fn complete(&self, tables: Tables) {
        let signature = &self.proto.signature;
        let is_simple = !signature.rest_by_reference
            && (self.builtin.is_some() || !(signature.takes_rest || signature.takes_keywords))
            && signature.parameters.iter().all(|parameter| parameter.wish != Wish::Reference)
            && signature.parameters.iter().skip(32).all(|parameter| !parameter.by_reference);
        self.fewest_arguments.set(if is_simple { self.required_parameters } else { u32::MAX });
        self.tables.get_or_init(|| tables);
    }

    /// Whether a frame can be pushed for it.
    #[inline(always)]
    pub fn is_prepared(&self) -> bool {
        self.tables.get().is_some()
    }

    /// Empty until it is prepared, as are its sites and its instructions.
    #[inline(always)]
    pub fn constants(&self) -> &[Value] {
        self.tables.get().map_or(&[], |tables| &tables.constants)
    }

    #[inline(always)]
    pub fn sites(&self) -> &[Site] {
        self.tables.get().map_or(&[], |tables| &tables.sites)
    }

    /// # Safety
    /// It is prepared.
    #[inline(always)]
    pub(crate) unsafe fn tables(&self) -> (&[Value], &[Site]) {
        // SAFETY: the caller's promise.
        let tables = unsafe { self.tables.get().unwrap_unchecked() };
        (&tables.constants, &tables.sites)
    }

    #[inline(always)]
    pub(crate) fn instructions(&self) -> *const u32 {
        self.words.get().as_ptr()
    }

    /// The parameter that takes an argument of this name.
    #[inline]
    pub fn parameter_named(&self, name: &Str) -> Option<usize> {
        let parameters = self.proto.signature.parameters.iter();
        let names = self
            .parameter_names
            .get_or_init(|| parameters.map(|it| (!it.positional_only).then(|| (&it.name).into())).collect());
        names.iter().position(|own| own.as_ref() == Some(name))
    }

    /// Whether so many positional arguments bind to a function with instructions by filling its first registers.
    #[inline(always)]
    pub fn binds_simply(&self, count: usize) -> bool {
        (self.fewest_arguments.get() as usize..=self.most_arguments as usize).contains(&count)
    }

    #[inline]
    pub fn makes_generator(&self) -> bool {
        self.proto.flags.generator || self.proto.flags.asynchronous
    }

    /// The unit of a function that has instructions.
    #[inline]
    pub fn unit(&self) -> &'static Linked {
        self.linked.expect("a builtin has no unit")
    }

    pub fn path(&self) -> Option<&'static str> {
        self.linked.map(|linked| linked.unit.path.as_str())
    }

    pub(crate) fn shape_for(&'static self, cx: &mut Cx, role: Role) -> &'static Shape {
        let known = &self.shapes[usize::from(role == Role::Generator)];
        known.get().copied().unwrap_or_else(|| {
            let shape = self.language.rules.type_for(cx, role, self).shape;
            *known.get_or_init(|| shape)
        })
    }
}

impl Linked {
    /// One of the unit's functions, if it has been asked for in that scope.
    #[inline]
    pub fn known_code(&self, index: u32, scope: Option<&'static Type>) -> Option<&'static Code> {
        let first = self.first_codes.get(index as usize)?.get()?;
        if first.scope == scope { Some(first) } else { self.codes.borrow().get(&Self::key(index, scope)).copied() }
    }

    fn key(index: u32, scope: Option<&'static Type>) -> (u32, usize) {
        (index, scope.map_or(0, |scope| std::ptr::from_ref(scope) as usize))
    }

    /// One of the unit's functions. Each scope gets sites of its own.
    pub fn code(&'static self, cx: &mut Cx, index: u32, scope: Option<&'static Type>) -> Result<&'static Code> {
        if let Some(code) = self.known_code(index, scope) {
            return Ok(code);
        }
        let code = self.code_of(cx, &self.unit.functions[index as usize], scope);
        match &self.first_codes[index as usize] {
            first if first.get().is_none() => first.set(Some(code)),
            _ => drop(self.codes.borrow_mut().insert(Self::key(index, scope), code)),
        }
        Ok(code)
    }

    /// New code for one of the unit's functions, or for one that was derived from such a function.
    pub fn code_of(&'static self, cx: &Cx, proto: &'static Proto, scope: Option<&'static Type>) -> &'static Code {
        let language = cx.language_named(proto.language).expect("linking checks that the languages exist");
        Box::leak(Box::new(Code { linked: Some(self), scope, ..Code::new(language, proto) }))
    }

    /// The function that runs the file.
    pub fn main(&'static self, cx: &mut Cx) -> Result<Value> {
        let code = self.code(cx, self.unit.main, None)?;
        Ok(cx.function(code, Vec::new()))
    }
}

impl Cx {
    /// Verifies a function, and makes its constants and sites.
    #[cold]
    pub fn prepare(&mut self, code: &'static Code) -> Result<()> {
        let proto = code.proto;
        if code.is_prepared() {
            return Ok(());
        }
        let is_linkable = |site: &SitePlan| match site {
            SitePlan::Global(links) => links.iter().all(|link| self.has_space(link)),
            SitePlan::Check(constraint, _) => constraint.links().all(|link| self.has_space(link)),
            SitePlan::Member(_) => true,
        };
        let constants = proto.constants.peek();
        if code.unit().unit.verify(proto).is_err()
            || constants.len() != proto.constants.count()
            || !proto.sites.iter().all(is_linkable)
        {
            return Err(code.language.rules.fault(self, crate::Fault::BadCode));
        }
        let constants = constants.iter().map(|constant| self.constant(constant)).collect::<Result<_>>()?;
        let sites = proto.sites.iter().map(|plan| match plan {
            SitePlan::Member(name) => Site::new(self.intern(&**name), Tags::NONE),
            SitePlan::Global(_) => Site::new(Str::empty(), Tags::NONE),
            SitePlan::Check(constraint, _) => Site::new(Str::empty(), constraint.tags),
        });
        code.complete(Tables { constants, sites: sites.collect() });
        code.words.set(&proto.code);
        code.has_handling.set(!proto.handling.is_empty());
        Ok(())
    }

    /// Binds the languages and extension ops that a unit names.
    pub fn link(&mut self, unit: Arc<Unit>, globals: Dict) -> std::result::Result<&'static Linked, String> {
        unit.functions.get(unit.main as usize).ok_or("there is no main function")?;
        if unit.is_from_file
            && let Some(link) = unit.declared_links().find(|link| !self.has_space(link))
        {
            return Err(format!("there is no space {:?}", link.space));
        }
        self.hands_lists |= unit.hands_lists;
        for proto in &unit.functions {
            self.language_named(proto.language).ok_or_else(|| format!("there is no language {}", proto.language))?;
        }
        let first_codes = vec![Cell::new(None); unit.functions.len()].into();
        let bind =
            |name| self.extensions.get(name).map(|known| known.1).ok_or_else(|| format!("there is no op {name}"));
        let extensions = unit.extensions.iter().map(bind).collect::<std::result::Result<_, _>>()?;
        Ok(Box::leak(Box::new(Linked { unit, globals, extensions, codes: RefCell::default(), first_codes })))
    }

    pub fn constant(&mut self, constant: &Constant) -> Result<Value> {
        Ok(match constant {
            Constant::Null => Value::NULL,
            Constant::Bool(value) => Value::bool(*value),
            Constant::Int(value) => Value::int(*value),
            Constant::Float(bits) => Value::float(f64::from_bits(*bits)),
            Constant::Str(text) => {
                let text = self.intern(&text[..]);
                // Finds the facts once, so that every string that is built from this one inherits them.
                text.is_ascii();
                text.into()
            }
            Constant::Bytes(bytes) => Value::bytes(&bytes[..]),
            Constant::Tuple(items) => items.iter().map(|item| self.constant(item)).collect::<Result<Tuple>>()?.into(),
            Constant::Array(elements) => {
                let mut array = Array::with_capacity(elements.len());
                for (key, value) in elements {
                    let (key, value) = (key.as_ref().map(|key| self.constant(key)).transpose()?, self.constant(value)?);
                    match key.as_ref().and_then(KeyRef::of) {
                        Some(key) => array.insert(key, value),
                        None => _ = array.push(value),
                    }
                }
                array.into()
            }
            Constant::Made(name, argument) => {
                let argument = self.constant(argument)?;
                match self.extensions.get(name).filter(|(_, maker)| maker.makes_constants()) {
                    Some((_, maker)) => (maker.run)(self, &[argument])?,
                    None => return Err(self.fault(crate::Fault::BadCode)),
                }
            }
        })
    }

    /// The code of a builtin. `owner` is the class whose method it is, or empty.
    pub(crate) fn builtin_code(
        &mut self,
        language: &'static Language,
        builtin: &'static Builtin,
        owner: &str,
    ) -> &'static Code {
        let qualified_name = format!("{owner}{}", builtin.name);
        let key = std::ptr::from_ref(builtin) as usize;
        if let Some(code) = self.builtins.get(&key).filter(|code| code.proto.qualified_name == qualified_name) {
            return code;
        }
        let parameters = builtin.parameters.iter().map(|parameter| Parameter {
            is_reassigned: false,
            name: parameter.name.into(),
            optional: parameter.optional,
            by_reference: parameter.by_reference,
            positional_only: builtin.takes_keywords,
            named_only: parameter.named_only,
            wish: Wish::Any,
        });
        let Builtin { takes_rest, takes_keywords, rest_by_reference, .. } = *builtin;
        let signature = Signature { parameters: parameters.collect(), takes_rest, takes_keywords, rest_by_reference };
        let proto = Box::leak(Box::new(Proto {
            language: language.name,
            name: builtin.name.into(),
            qualified_name,
            flags: ProtoFlags { internal: true, ..ProtoFlags::default() },
            registers: (signature.parameters.len() + usize::from(takes_keywords)) as u32,
            signature,
            ..Proto::default()
        }));
        let code = Box::leak(Box::new(Code { builtin: Some(builtin), frame_weight: 0, ..Code::new(language, proto) }));
        code.complete(Tables::default());
        self.builtins.insert(key, code);
        code
    }
}
