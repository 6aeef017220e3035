//! The state of one script or request. Types, sites and machine code belong to the worker, and outlast it.

use crate::{Cx, Language, Raised, Result};
use creole_heap::{Cell, Death, Value, awaiting_finalizers};
use std::time::Duration;

/// How long the finalizers that ending an environment causes may take.
const LAST_RITES: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Environment {
    entry: Option<&'static Language>,
    /// Set while an exit that no handler can catch is unwinding.
    pub exit_status: Option<i32>,
    skips_finalizers: bool,
    is_ending: bool,
    has_finalized_late: bool,
    /// Code links to these cells for good; only their contents belong to the environment.
    slots: Vec<Cell>,
    first_values: Vec<(Cell, Value)>,
    /// The numbered objects that have outlived their environments.
    survivors: usize,
    has_cut_short: bool,
    number: u64,
}

impl Environment {
    /// Whether the guest is told of a death. Numbered objects have had their turn before an environment ends.
    pub fn hears_of(&mut self, death: &Death) -> bool {
        let is_heard = match death {
            _ if self.skips_finalizers => false,
            Death::Finalize(object) | Death::Notify(object) => !self.is_ending || object.number() == 0,
            Death::Seal(..) => !self.is_ending,
        };
        self.has_finalized_late |= is_heard && self.is_ending;
        is_heard
    }
}

impl Cx {
    pub fn begin_environment(&mut self, entry: &'static Language) {
        self.environment.entry = Some(entry);
        self.environment.number += 1;
        self.restart_numbers();
        if self.is_reused {
            self.start_counting();
        }
    }

    /// Tells the environments of a worker apart.
    pub fn environment_number(&self) -> u64 {
        self.environment.number
    }

    pub fn entry_language(&self) -> &'static Language {
        self.environment.entry.expect("guest code runs in an environment")
    }

    /// A cell that is unset again whenever an environment ends.
    pub fn environment_slot(&mut self) -> Cell {
        let slot = Cell::new(Value::UNSET);
        self.environment.slots.push(slot.clone());
        slot
    }

    /// Has every later environment start with an immutable value in a slot, so that machine code finds it there.
    pub fn keep_first_value(&mut self, slot: &Cell, value: &Value) {
        self.environment.first_values.push((slot.clone(), value.clone()));
    }

    /// Starts an exit that no handler can catch.
    pub fn exit(&mut self, status: i32) -> Raised {
        let entry = self.environment.entry.map(|language| language.name);
        let cuts_short = self.frames().filter(|frame| Some(frame.code().language.name) != entry).any(|frame| {
            let is_in_foreign_file =
                |linked: &crate::Linked| Some(linked.unit.functions[linked.unit.main as usize].language) != entry;
            frame
                .code()
                .linked
                .is_some_and(|linked| is_in_foreign_file(linked) || frame.code().proto.handler(frame.pc()).is_some())
        });
        self.environment.has_cut_short |= cuts_short;
        self.environment.exit_status = Some(status);
        self.exception = Value::UNSET;
        Raised(())
    }

    /// Whether an exit has ever left another language's file half way, or skipped one of its handlers. That language's
    /// state outlasts the environment.
    pub fn has_cut_short(&self) -> bool {
        self.environment.has_cut_short
    }

    /// Like [`Cx::exit`], and no finalizer runs any more.
    pub fn abort(&mut self, status: i32) -> Raised {
        self.environment.skips_finalizers = true;
        self.exit(status)
    }

    /// Lets the environment go on after an abort, as a prompt does.
    pub fn resume_finalizers(&mut self) {
        self.environment.skips_finalizers = false;
    }

    /// Ends an exit, if that is what was raised, and gives its status.
    pub fn take_exit_status(&mut self) -> Option<i32> {
        self.environment.exit_status.take()
    }

    fn has_own_numbered_objects(&self) -> bool {
        self.numbered_objects() != self.environment.survivors
    }

    /// Runs the finalizers of the objects that are still alive. On a worker that is reused, the objects that have no
    /// number may belong to the worker, and so wait for their own ends.
    pub fn finalize_survivors(&mut self) -> Result<()> {
        loop {
            self.serve()?;
            if self.environment.skips_finalizers || (self.is_reused && self.numbered_objects() == 0) {
                return Ok(());
            }
            // Finalizers may leave new survivors.
            let mut survivors = awaiting_finalizers(self);
            survivors.retain(|object| !self.is_reused || object.number() != 0);
            if survivors.is_empty() {
                return Ok(());
            }
            for object in survivors {
                if !self.environment.skips_finalizers && object.set_finalized(false) {
                    crate::Type::of_object(&object).language.rules.finalize(self, &object)?;
                }
            }
            self.poll()?;
        }
    }

    fn drop_roots(&mut self) {
        self.languages.clone().into_iter().for_each(|language| language.rules.end_environment(self));
        let (slots, first_values) =
            (std::mem::take(&mut self.environment.slots), std::mem::take(&mut self.environment.first_values));
        slots.iter().for_each(|slot| *slot.raw_mut(self) = Value::UNSET);
        first_values.iter().for_each(|(slot, value)| *slot.raw_mut(self) = value.clone());
        (self.environment.slots, self.environment.first_values) = (slots, first_values);
        self.surplus.clear();
        self.exception = Value::UNSET;
    }

    /// Drops the environment's roots, and collects if it has left cycles. Only objects without numbers are finalized.
    pub fn end_environment(&mut self) {
        self.set_limit(None);
        (self.is_reused, self.environment.is_ending, self.environment.skips_finalizers) = (true, true, false);
        loop {
            self.drop_roots();
            if creole_heap::Signal::is_urgent() || self.has_own_numbered_objects() {
                drop(self.set_alarm(LAST_RITES, |cx| Err(cx.abort(1))));
            }
            // What a finalizer raises here has nobody left to catch it.
            drop(self.serve());
            if self.has_own_numbered_objects() {
                drop(self.collect_cycles());
                self.environment.survivors = self.numbered_objects();
            }
            // A finalizer may have made new roots.
            if !std::mem::take(&mut self.environment.has_finalized_late) {
                break;
            }
            self.environment.skips_finalizers = true;
        }
        self.cancel_alarm();
        self.collects_cycles = true;
        (self.environment.is_ending, self.environment.skips_finalizers) = (false, false);
        self.environment.exit_status = None;
    }
}
