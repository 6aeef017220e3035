//! The state of one script or request. Types, sites and machine code belong to the worker, and outlast it.

use crate::{Cx, Language, Raised, Result};
use creole_heap::{Cell, Value, awaiting_finalizers};

#[derive(Default)]
pub(crate) struct Environment {
    entry: Option<&'static Language>,
    /// Set while an exit that no handler can catch is unwinding.
    pub exit_status: Option<i32>,
    pub skips_finalizers: bool,
    /// Code links to these cells for good; only their contents belong to the environment.
    slots: Vec<Cell>,
}

impl Cx {
    pub fn begin_environment(&mut self, entry: &'static Language) {
        self.environment.entry = Some(entry);
        self.restart_numbers();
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

    /// Starts an exit that no handler can catch.
    pub fn exit(&mut self, status: i32) -> Raised {
        self.environment.exit_status = Some(status);
        self.exception = Value::UNSET;
        Raised(())
    }

    /// Like [`Cx::exit`], and no finalizer runs any more.
    pub fn abort(&mut self, status: i32) -> Raised {
        self.environment.skips_finalizers = true;
        self.exit(status)
    }

    /// Ends an exit, if that is what was raised, and gives its status.
    pub fn take_exit_status(&mut self) -> Option<i32> {
        self.environment.exit_status.take()
    }

    /// Runs the finalizers of the objects that are still alive.
    pub fn finalize_survivors(&mut self) -> Result<()> {
        loop {
            self.serve()?;
            // Finalizers may leave new survivors.
            let survivors = awaiting_finalizers(self);
            if survivors.is_empty() || self.environment.skips_finalizers {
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

    /// Drops the environment's roots and collects. No guest code runs.
    pub fn end_environment(&mut self) {
        self.environment.skips_finalizers = true;
        self.set_limit(None);
        self.cancel_alarm();
        self.languages.clone().into_iter().for_each(|language| language.rules.end_environment(self));
        self.environment.slots.clone().iter().for_each(|slot| *slot.raw_mut(self) = Value::UNSET);
        self.surplus.clear();
        self.exception = Value::UNSET;
        self.collect_cycles().expect("no finalizer runs");
        self.environment.skips_finalizers = false;
        self.environment.exit_status = None;
    }
}
