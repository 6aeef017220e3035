//! The worker: one thread's heap, stack, languages and linked code.

use crate::environment::Environment;
use crate::frame::{FrameRef, Stack};
use crate::tier::Tier;
use crate::{Builtin, Code, Fault, Language, Output, Space, Type};
use creole_heap::{Death, HashMap, HashSet, Heap, Interrupter, Signal, Str, Tag, Value, take_deaths};

/// An exception is waiting in the [`Cx`].
#[derive(Debug)]
#[must_use]
pub struct Raised(pub(crate) ());

pub type Result<T> = std::result::Result<T, Raised>;

/// Whatever may run guest code takes `&mut Cx`. It dereferences to the [`Heap`] token.
pub struct Cx {
    pub(crate) frame: FrameRef,
    pub(crate) stack: Stack,
    /// Polls until the next tick.
    pub(crate) fuel: i32,
    /// The deepest that the frames' weights may add up to.
    pub depth_limit: u32,
    /// Instructions that the tier still wants to see.
    pub(crate) observing: u32,
    pub(crate) machine_code_depth: u32,
    /// The code whose extension op is being asked for a quick answer.
    pub(crate) asker: Option<&'static Code>,
    pub(crate) stepper: Option<crate::inspect::Stepper>,
    pub(crate) tier: Option<&'static dyn Tier>,
    /// The way out of the running coroutine.
    pub(crate) switch: Option<std::ptr::NonNull<crate::coroutine::Switch>>,
    pub(crate) alarm: crate::alarm::Alarm,
    /// Called at the first poll after an [`Interrupter`] has asked for one. Each is kept under its owner's name.
    pub on_interrupt: std::collections::BTreeMap<&'static str, fn(&mut Cx) -> Result<()>>,
    /// Called soon after an [`Interrupter`] has asked for a glance. Set it before anything is compiled.
    pub on_glance: Option<fn(&mut Cx, crate::Glance)>,
    /// While there are glances, the polls until the next tick that `fuel` does not count yet.
    pub(crate) spare_fuel: i32,
    /// Judges the assignment that has broken the seal at an address, and takes what the seal held.
    pub on_broken_seal: fn(&mut Cx, usize, Value) -> Result<()>,
    /// The arguments that running functions were given by Rust, beyond their parameters.
    pub(crate) surplus: Vec<(FrameRef, Vec<Value>)>,
    pub(crate) exception: Value,
    pub(crate) environment: Environment,
    pub output: Output,
    pub(crate) languages: Vec<&'static Language>,
    pub(crate) spaces: Vec<&'static Space>,
    pub(crate) extensions: HashMap<&'static str, (&'static Language, &'static Builtin)>,
    pub(crate) builtins: HashMap<usize, &'static Code>,
    container_owners: [Option<&'static Language>; Tag::ALL.len()],
    states: crate::states::States,
    pub(crate) shared_sites: crate::site::SharedSites,
    interned: HashSet<Str>,
    pub collects_cycles: bool,
    /// Whether one environment follows another here, so that nothing may be kept which rests on one of them.
    pub is_reused: bool,
    /// Set whenever state that belongs to the environment is used.
    pub has_touched_environment: bool,
    pub liaison: Option<&'static dyn crate::Liaison>,
    /// Whether any unit that hands arrays over as lists has been linked.
    pub hands_lists: bool,
    heap: Heap,
}

impl Cx {
    /// The thread's worker, unless it has one. The thread must have `native_stack` bytes of stack left.
    pub fn new(output: Output, native_stack: usize) -> Option<Box<Self>> {
        let heap = Heap::claim()?;
        let stack = Stack::for_thread(native_stack)?;
        Some(Box::new(Self {
            frame: stack.base(),
            stack,
            fuel: 1,
            depth_limit: u32::MAX,
            observing: 0,
            machine_code_depth: 0,
            asker: None,
            stepper: None,
            tier: None,
            switch: None,
            alarm: Default::default(),
            on_interrupt: Default::default(),
            on_glance: None,
            spare_fuel: 0,
            on_broken_seal: |_, _, _| Ok(()),
            surplus: Vec::new(),
            exception: Value::UNSET,
            environment: Environment::default(),
            output,
            languages: Vec::new(),
            spaces: Vec::new(),
            extensions: HashMap::default(),
            builtins: HashMap::default(),
            container_owners: [None; Tag::ALL.len()],
            states: Default::default(),
            shared_sites: Default::default(),
            interned: HashSet::default(),
            collects_cycles: true,
            is_reused: false,
            has_touched_environment: false,
            liaison: None,
            hands_lists: false,
            heap,
        }))
    }

    pub fn add_language(&mut self, language: &'static Language) {
        self.languages.push(language);
        language.containers.iter().for_each(|tag| self.container_owners[tag as usize] = Some(language));
    }

    /// Registers extension ops, each under its builtin's name. A later one replaces an earlier one.
    pub fn add_extensions(&mut self, language: &'static Language, extensions: &'static [Builtin]) {
        self.extensions.extend(extensions.iter().map(|extension| (extension.name, (language, extension))));
    }

    pub fn extension_ops(&self) -> impl Iterator<Item = &'static Builtin> {
        self.extensions.values().map(|&(_, op)| op)
    }

    pub fn language_named(&self, name: &str) -> Option<&'static Language> {
        self.languages.iter().copied().find(|language| language.name == name)
    }

    /// The language of the running function, or of the one that started the program.
    #[inline]
    pub fn language(&self) -> &'static Language {
        self.frame.code_if_any().map_or_else(|| self.entry_language(), |code| code.language)
    }

    /// For an extension op's quick answer, which may have no frame: the code that the op is in.
    #[inline]
    pub fn asker(&self) -> Option<&'static Code> {
        self.asker
    }

    /// The language that defines a value's members, if it is the same whoever asks.
    #[inline]
    pub fn owner(&self, value: &Value) -> Option<&'static Language> {
        Type::of(value).map(|class| class.ruler).or(self.container_owners[value.tag() as usize])
    }

    /// The language in whose form a container keeps its elements.
    #[inline]
    pub fn keeper(&self, container: &Value) -> Option<&'static Language> {
        match container.tag() {
            Tag::DictView | Tag::ListView => self.container_owners[Tag::Array as usize],
            _ => self.owner(container),
        }
    }

    /// The worker's one value of a type, which a language or a library keeps its state in.
    #[inline]
    pub fn state<T: Default + 'static>(&mut self) -> &'static T {
        self.states.get()
    }

    /// The worker's one copy of a name.
    pub fn intern(&mut self, name: impl Into<Str>) -> Str {
        let name = name.into();
        self.interned.get(&name).cloned().unwrap_or_else(|| (self.interned.insert(name.clone()), name).1)
    }

    #[cold]
    pub fn fault(&mut self, fault: Fault) -> Raised {
        let language = if let Fault::OutOfMemory { .. } = fault { self.entry_language() } else { self.language() };
        language.rules.fault(self, fault)
    }

    /// Call this before allocating a size that the guest chose.
    #[inline]
    pub fn reserve(&mut self, count: usize, size: usize) -> Result<()> {
        let wanted = count.saturating_mul(size);
        if self.has_room(wanted) { Ok(()) } else { Err(self.fault(Fault::OutOfMemory { wanted })) }
    }

    /// Call this in any Rust recursion whose depth the guest decides.
    #[inline]
    pub fn check_depth(&mut self) -> Result<()> {
        if self.stack.has_native_room() { Ok(()) } else { Err(self.fault(Fault::TooDeep)) }
    }

    /// Runs the finalizers that are waiting, and tells the tier of broken assumptions.
    #[inline]
    pub fn serve(&mut self) -> Result<()> {
        if Signal::is_urgent() { self.serve_urgent() } else { Ok(()) }
    }

    #[inline(never)]
    fn serve_urgent(&mut self) -> Result<()> {
        let (mut waiting, mut outcome) = (Vec::new(), Ok(()));
        loop {
            if Signal::BrokenWatch.take() {
                let broken = self.heap.take_broken_cells();
                self.tier.inspect(|tier| broken.into_iter().for_each(|cell| tier.invalidate(cell)));
            }
            if Signal::Deaths.take() {
                waiting.extend(take_deaths().into_iter().rev());
            }
            let Some(death) = waiting.pop() else { return outcome };
            if !self.environment.hears_of(&death) {
                continue;
            }
            let (earlier, had_touched) = (self.exception.take(), self.has_touched_environment);
            let result = match death {
                Death::Finalize(object) => Type::of_object(&object).language.rules.finalize(self, &object),
                Death::Notify(listener) => Type::of_object(&listener).language.rules.notify(self, &listener),
                Death::Seal(address, held) => (self.on_broken_seal)(self, address, held),
            };
            self.has_touched_environment = had_touched;
            match result {
                Ok(()) => self.exception = earlier,
                Err(raised) => {
                    self.supersede(&earlier);
                    outcome = Err(raised);
                }
            }
        }
    }

    /// Frees garbage cycles after running their finalizers, and gives the number of objects and containers freed.
    pub fn collect_cycles(&mut self) -> Result<usize> {
        self.refund_unused_stack();
        let census = self.heap.collect();
        self.serve()?;
        let freed = census.freed + if census.finalizing > 0 { self.heap.collect().freed } else { 0 };
        self.serve().map(|()| freed)
    }

    /// Does what waits for a poll. A builtin that may loop for long without calling guest code calls this.
    #[inline]
    pub fn poll(&mut self) -> Result<()> {
        if Signal::any() { self.serve_all() } else { Ok(()) }
    }

    #[inline(never)]
    fn serve_all(&mut self) -> Result<()> {
        self.glance(crate::Glance::AtPoll);
        self.serve()?;
        if Interrupter::take() {
            self.ring_alarm()?;
            self.on_interrupt.clone().into_values().try_for_each(|hook| hook(self))?;
        }
        let (is_due, is_over_limit) = (Signal::Collect.take(), Signal::OverLimit.take());
        if (is_due || is_over_limit) && self.collects_cycles {
            self.collect_cycles()?;
        }
        if is_over_limit && let Some(wanted) = self.overdraft() {
            return Err(self.fault(Fault::OutOfMemory { wanted }));
        }
        Ok(())
    }
}

impl std::ops::Deref for Cx {
    type Target = Heap;
    #[inline(always)]
    fn deref(&self) -> &Heap {
        &self.heap
    }
}

impl std::ops::DerefMut for Cx {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Heap {
        &mut self.heap
    }
}
