//! Code objects: a function of a unit, which is linked anew for each dict of globals that it runs with.

use crate::{Options, Source, State, TypeDef, bail, errors, iteration};
use creole_bytecode::{Constant, Diagnostic, Instruction, Op, Proto, SitePlan, Unit};
use creole_heap::{Dict, HashMap, List, Native, Trace, Tuple, Untraced, Value};
use creole_vm::{Code, Cx, Keywords, Result, builtins};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub const ITERABLE_COROUTINE: i64 = 0x100;
pub const QUOTES_ANNOTATIONS: i64 = 0x100_0000;

/// Compiles the same source again.
pub type Recompile = Rc<dyn Fn(Options) -> std::result::Result<Arc<Unit>, Diagnostic>>;

struct Origin {
    compile: Recompile,
    options: Options,
    with_locals: OnceCell<Native<CodeObject>>,
}

#[derive(Trace)]
pub struct CodeObject {
    unit: Untraced<Arc<Unit>>,
    index: u32,
    /// The flags that were added to the code's own.
    pub added_flags: i64,
    last_linked: Cell<Option<&'static Code>>,
    origin: Untraced<Option<Origin>>,
}

pub static CODE: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<CodeObject>("code")
};

type This = Native<CodeObject>;

/// The object of each code that has one, by the code's address.
#[derive(Default)]
struct Known(RefCell<HashMap<usize, This>>);

/// The names of the variables that a function captures, in order.
pub fn free_names(proto: &Proto) -> impl Iterator<Item = &str> + Clone {
    let captures = Instruction::all(&proto.code).take(proto.captures as usize);
    // A body that came from a file is verified only when it is first called.
    let captures = captures.filter(|it| it.op == Op::Capture);
    captures
        .filter_map(|capture| Some(proto.locals.get(capture.word(0).register())?.as_str()))
        .collect::<Vec<_>>()
        .into_iter()
}

impl CodeObject {
    fn new(unit: Arc<Unit>, index: u32) -> Self {
        Self { unit: Untraced(unit), index, added_flags: 0, last_linked: None.into(), origin: Untraced(None) }
    }

    pub fn of(cx: &mut Cx, code: &'static Code) -> This {
        let (known, unit, key) = (&cx.state::<Known>().0, &code.unit().unit, std::ptr::from_ref(code) as usize);
        let found = known.borrow().get(&key).cloned();
        found.unwrap_or_else(|| {
            let (unit, index) = match unit.functions.element_offset(code.proto) {
                Some(index) => (unit.clone(), index),
                // It is a method that has been derived from one of the unit's functions.
                None => {
                    let mut longer = Unit::clone(unit);
                    longer.functions.push(code.proto.clone());
                    (Arc::new(longer), unit.functions.len())
                }
            };
            let object = CODE.make(cx, Self { last_linked: Some(code).into(), ..Self::new(unit, index as u32) });
            known.borrow_mut().insert(key, object.clone());
            object
        })
    }

    pub fn of_unit(cx: &mut Cx, unit: Arc<Unit>) -> This {
        CODE.make(cx, Self::new(unit.clone(), unit.main))
    }

    pub fn compile(cx: &mut Cx, source: Source<'_>) -> Result<This> {
        let (unit, options) = (crate::import::compile(cx, source)?, source.options);
        let (first, compile) = (unit.clone(), cx.state::<State>().host().compile);
        let compile = Rc::new(move |options| compile(Source { path: &first.path, text: &first.source, options }));
        Ok(Self::compiled(cx, unit, options, compile))
    }

    pub fn compiled(cx: &mut Cx, unit: Arc<Unit>, options: Options, compile: Recompile) -> This {
        let (main, origin) = (unit.main, Untraced(Some(Origin { compile, options, with_locals: OnceCell::new() })));
        let added_flags = if options.quotes_annotations { QUOTES_ANNOTATIONS } else { 0 };
        CODE.make(cx, Self { origin, added_flags, ..Self::new(unit, main) })
    }

    pub fn proto(&self) -> &Proto {
        &self.unit.functions[self.index as usize]
    }

    pub fn link(this: &This, cx: &mut Cx, globals: &Dict) -> Result<&'static Code> {
        if let Some(code) = this.last_linked.get().filter(|code| code.unit().globals.address() == globals.address()) {
            return Ok(code);
        }
        let code = crate::linking::link(cx, this.unit.0.clone(), globals)?.code(cx, this.index, None)?;
        cx.state::<Known>().0.borrow_mut().insert(std::ptr::from_ref(code) as usize, this.clone());
        this.last_linked.set(Some(code));
        Ok(code)
    }

    /// The form of a module's code that takes a mapping for its own names.
    pub fn with_locals(&self, cx: &mut Cx) -> Result<Option<This>> {
        let Some(origin) = &*self.origin else { return Ok(None) };
        if origin.with_locals.get().is_none() {
            let unit = (origin.compile)(Options { separate_locals: true, ..origin.options });
            let unit = unit.map_err(|error| crate::raise(cx, &errors::SYNTAX_ERROR, error.message))?;
            origin.with_locals.get_or_init(|| Self::of_unit(cx, unit));
        }
        Ok(origin.with_locals.get().cloned())
    }

    /// The name at each site, and whether it is an attribute's.
    fn names(&self) -> impl Iterator<Item = (&str, bool)> {
        self.proto().sites.iter().filter_map(|site| match site {
            SitePlan::Global(links) => links.first().map(|link| (link.name.as_str(), false)),
            SitePlan::Member(name) => Some((&**name, true)),
            SitePlan::Check(..) => None,
        })
    }

    fn variables(&self) -> impl Iterator<Item = &str> {
        let (proto, mut seen) = (self.proto(), creole_heap::HashSet::default());
        let (mut names, signature): (Vec<_>, _) = (proto.locals.iter().map(String::as_str).collect(), &proto.signature);
        names.get_mut(signature.parameters.len()..signature.registers()).into_iter().for_each(<[_]>::reverse);
        seen.extend(free_names(proto));
        names.into_iter().filter(move |name| !name.starts_with('.') && seen.insert(*name))
    }

    fn parameters(&self) -> impl Iterator<Item = &creole_bytecode::Parameter> {
        self.proto().signature.parameters.iter().filter(|parameter| !parameter.name.starts_with('.'))
    }
}

/// What `replace` can change in a unit.
#[derive(Clone, Default)]
struct Changes {
    name: Option<String>,
    qualified_name: Option<String>,
    path: Option<String>,
    line: Option<i64>,
}

impl Changes {
    fn apply(&self, unit: &Unit, index: u32) -> Arc<Unit> {
        let mut unit = unit.clone();
        let proto = &mut unit.functions[index as usize];
        for (old, new) in [
            (&mut proto.name, &self.name),
            (&mut proto.qualified_name, &self.qualified_name),
            (&mut unit.path, &self.path),
        ] {
            new.iter().for_each(|new| old.clone_from(new));
        }
        let shift = self.line.map_or(0, |line| line.wrapping_sub(proto.line.into()) as i32);
        proto.line = proto.line.saturating_add_signed(shift);
        proto.positions.iter_mut().for_each(|it| it.line = it.line.saturating_add_signed(shift));
        Arc::new(unit)
    }
}

#[builtins]
impl Methods {
    #[name("replace")]
    #[name("__replace__")]
    fn replace(cx: &mut Cx, this: This, keywords: Keywords) -> Result<This> {
        let (mut changes, mut added_flags, mut edits) = (Changes::default(), this.added_flags, false);
        for (name, value) in keywords.pairs(cx) {
            match (&name[..], value.as_str().map(ToString::to_string), value.as_int()) {
                (b"co_flags", _, Some(flags)) => added_flags = flags & (ITERABLE_COROUTINE | QUOTES_ANNOTATIONS),
                (b"co_name", text @ Some(_), _) => changes.name = text,
                (b"co_qualname", text @ Some(_), _) => changes.qualified_name = text,
                (b"co_filename", text @ Some(_), _) => changes.path = text,
                (b"co_firstlineno", _, line @ Some(0..)) => changes.line = line,
                _ if crate::attribute::find(cx, &(&this).into(), &name)?
                    .map_or(Ok(false), |old| crate::protocol::equal(cx, &old, &value))? => {}
                _ => bail!(cx, TYPE_ERROR, "replace() cannot set '{name}' to that value"),
            }
            edits |= name != "co_flags";
        }
        let unit = if edits { changes.apply(&this.unit, this.index) } else { this.unit.0.clone() };
        let origin = this.origin.as_ref().map(|Origin { compile, options, .. }| {
            let earlier = compile.clone();
            let compile = Rc::new(move |options| earlier(options).map(|unit| changes.apply(&unit, unit.main)));
            Origin { compile, options: *options, with_locals: OnceCell::new() }
        });
        Ok(CODE.make(cx, CodeObject { added_flags, origin: Untraced(origin), ..CodeObject::new(unit, this.index) }))
    }

    /// One entry for each run of instructions that has a position. `f_lasti` counts them in twos.
    fn co_positions(cx: &mut Cx, this: This) -> Result<Value> {
        let (lines, source) = (this.unit.source.lines(), &*this.unit.source);
        let column = |offset: u32| {
            offset as usize - (lines.text(source, lines.line(offset)).as_ptr() as usize - source.as_ptr() as usize)
        };
        let positions = this.proto().positions.iter().map(|it| {
            let last = it.line.saturating_add(lines.line(it.span.end).saturating_sub(lines.line(it.span.start)));
            // A stripped file has no spans.
            let column = |offset| (it.span.end > 0).then(|| column(offset));
            Tuple::new([Value::from(it.line), last.into(), column(it.span.start).into(), column(it.span.end).into()])
        });
        let (line, start) = (this.proto().line as usize, 0);
        iteration::iterator(
            cx,
            &std::iter::once(Tuple::new([line, line, start, start])).chain(positions).collect::<List>().into(),
        )
    }

    fn co_lines(cx: &mut Cx, this: This) -> Result<Value> {
        let lines = std::iter::once(this.proto().line).chain(this.proto().positions.iter().map(|it| it.line));
        let ranges = (0_u32..).zip(lines).map(|(index, line)| Tuple::new([2 * index, 2 * index + 2, line]));
        iteration::iterator(cx, &List::from_iter(ranges).into())
    }

    fn __eq__(cx: &mut Cx, this: This, other: &Value) -> Value {
        let key = |code: &CodeObject| {
            (code.proto().name.clone(), code.proto().line, code.proto().code.clone(), code.proto().constants.to_vec())
        };
        crate::protocol::or_not_implemented(
            cx,
            other
                .payload::<CodeObject>()
                .map(|other| key(&this) == key(other) && this.proto().locals == other.proto().locals),
        )
    }

    /// What `marshal` keeps in order to compile the code again: its file's source, the arguments for `compile`,
    /// and its number in the file.
    fn _recipe_(this: This) -> Tuple {
        let options = this.origin.as_ref().map(|origin| origin.options).unwrap_or_default();
        let mode = if options.expression {
            "eval"
        } else if options.interactive {
            "single"
        } else {
            "exec"
        };
        let (source, flags) = (creole_heap::Str::new(&this.unit.source), this.added_flags & QUOTES_ANNOTATIONS);
        Tuple::new([
            Value::from(source),
            this.unit.path.as_str().into(),
            mode.into(),
            flags.into(),
            i64::from(options.optimisation).into(),
            this.index.into(),
        ])
    }

    fn _varname_from_oparg_(this: This, index: i64) -> Option<String> {
        this.variables().chain(free_names(this.proto())).nth(index as usize).map(String::from)
    }

    /// Another function of the same file.
    fn _sibling_(cx: &mut Cx, this: This, index: i64) -> Option<This> {
        let index = u32::try_from(index).ok().filter(|&index| (index as usize) < this.unit.functions.len())?;
        Some(if index == this.index { this } else { CODE.make(cx, CodeObject::new(this.unit.0.clone(), index)) })
    }

    fn __hash__(this: This) -> i64 {
        (creole_heap::Str::hash_bytes(this.proto().name.as_bytes()) ^ u64::from(this.proto().line)) as i64
    }

    fn __repr__(this: This) -> String {
        format!(
            "<code object {} at {:#x}, file \"{}\", line {}>",
            this.proto().name,
            this.object().address(),
            this.unit.path,
            this.proto().line
        )
    }
}

#[builtins]
impl Getters {
    /// Creole runs none of CPython's instructions. It shows one that does nothing for each position, and then one for
    /// each global or attribute that the code names, which is what tools such as `inspect` look for.
    #[name("co_code")]
    #[name("_co_code_adaptive")]
    fn co_code(this: This) -> Value {
        const NOTHING: [u8; 2] = [27, 0];
        const EXTEND: u8 = 69;
        /// Each with the number of cache entries after it.
        const READS: [(u8, usize); 2] = [(92, 4), (80, 9)];
        let (mut code, mut numbers) = (NOTHING.repeat(1 + this.proto().positions.len()), HashMap::default());
        for (name, is_member) in this.names() {
            let next = numbers.len();
            let [low, high, ..] = (2 * *numbers.entry(name).or_insert(next)).to_le_bytes();
            let (read, caches) = READS[usize::from(is_member)];
            code.extend([EXTEND, high, read, low].into_iter().chain(std::iter::repeat_n(0, 2 * caches)));
        }
        Value::bytes(code)
    }

    fn co_exceptiontable(_this: This) -> Value {
        Value::bytes("")
    }

    fn co_name(this: This) -> String {
        this.proto().name.clone()
    }

    fn co_qualname(this: This) -> String {
        this.proto().qualified_name.clone()
    }

    fn co_filename(this: This) -> String {
        this.unit.path.clone()
    }

    fn co_firstlineno(this: This) -> u32 {
        this.proto().line
    }

    fn co_argcount(this: This) -> usize {
        this.parameters().filter(|it| !it.named_only).count()
    }

    fn co_posonlyargcount(this: This) -> usize {
        this.parameters().filter(|it| it.positional_only).count()
    }

    fn co_kwonlyargcount(this: This) -> usize {
        this.parameters().filter(|it| it.named_only).count()
    }

    fn co_varnames(this: This) -> Tuple {
        this.variables().collect()
    }

    fn co_nlocals(this: This) -> usize {
        this.variables().count()
    }

    fn co_stacksize(this: This) -> u32 {
        this.proto().registers
    }

    fn co_freevars(this: This) -> Tuple {
        free_names(this.proto()).collect()
    }

    fn co_cellvars(this: This) -> Tuple {
        let shared = Instruction::all(&this.proto().code).filter(|it| it.op == Op::Share);
        let shared: Vec<_> = shared.filter_map(|it| this.proto().locals.get(it.word(0).register())).collect();
        this.variables().filter(|name| shared.iter().any(|it| it == name)).collect()
    }

    fn co_names(this: This) -> Tuple {
        let mut seen = creole_heap::HashSet::default();
        this.names().map(|(name, _)| name).filter(|name| seen.insert(*name)).collect()
    }

    fn co_consts(cx: &mut Cx, this: This) -> Result<Tuple> {
        let documentation = this.proto().documentation.as_ref().map(Constant::text);
        let mut values = documentation
            .iter()
            .chain(this.proto().constants.iter())
            .map(|it| cx.constant(it))
            .collect::<Result<Vec<_>>>()?;
        let closures = Instruction::all(&this.proto().code)
            .filter(|it| it.op == Op::Closure && it.index(1) < this.unit.functions.len());
        values
            .extend(closures.map(|it| CODE.make(cx, CodeObject::new(this.unit.0.clone(), it.index(1) as u32)).into()));
        Ok(Tuple::new(values))
    }

    fn co_flags(this: This) -> i64 {
        let (proto, flags) = (this.proto(), this.proto().flags);
        let is_function = !flags.top_level && proto.locals.first().is_none_or(|first| first != super::frame::OWN_NAMES);
        let yields_asynchronously = super::async_generator::is_declared_by(proto);
        let bits = [
            (0x3, is_function),
            (0x4, proto.signature.takes_rest),
            (0x8, proto.signature.takes_keywords),
            (0x10, proto.qualified_name.contains("<locals>")),
            (0x20, flags.generator && !flags.asynchronous),
            (0x80, flags.asynchronous && !yields_asynchronously),
            (0x200, yields_asynchronously),
            (0x400_0000, proto.documentation.is_some()),
        ];
        bits.into_iter().fold(this.added_flags, |all, (bit, is_set)| if is_set { all | bit } else { all })
    }
}
