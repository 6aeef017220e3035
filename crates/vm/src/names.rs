//! Names that code links to. Each language registers its spaces, and every name in a space has one cell.

use crate::{Cx, Language, Linked, Result};
use creole_bytecode::Link;
use creole_heap::{Cell, Str, Value};

pub struct Space {
    pub name: &'static str,
    pub language: &'static Language,
    /// The cell that follows a name. It is unset while the name is unbound.
    pub cell: fn(&mut Cx, &'static Linked, &Str) -> Cell,
    /// Tries to bind an unbound name, for instance by loading a file.
    pub load: Option<fn(&mut Cx, &Str) -> Result<()>>,
    /// Binds an unbound name, where setting its cell is not enough.
    pub bind: Option<Binder>,
}

type Binder = fn(&mut Cx, &'static Linked, &Str, Value) -> Result<()>;

impl Cx {
    pub fn add_space(&mut self, space: &'static Space) {
        self.spaces.push(space);
    }

    pub(crate) fn has_space(&self, link: &Link) -> bool {
        self.spaces.iter().any(|space| space.name == link.space)
    }

    pub(crate) fn space(&self, link: &Link) -> &'static Space {
        self.spaces.iter().rfind(|space| space.name == link.space).expect("linking checks that the spaces exist")
    }

    pub fn link_cell(&mut self, unit: &'static Linked, link: &Link) -> Cell {
        let name = self.intern(&link.name);
        (self.space(link).cell)(self, unit, &name)
    }

    /// The cell of a name in the space of that name, if there is such a space.
    pub fn cell_in(&mut self, unit: &'static Linked, space: &str, name: &Str) -> Option<Cell> {
        let space = self.spaces.iter().rfind(|known| known.name == space)?;
        Some((space.cell)(self, unit, name))
    }

    /// The first candidate that is bound, with its cell. With `load`, spaces may run guest code to bind one.
    pub fn resolve<'a>(
        &mut self,
        unit: &'static Linked,
        links: &'a [Link],
        load: bool,
    ) -> Result<Option<(&'a Link, Cell)>> {
        for loading in [false, true].into_iter().take(1 + usize::from(load)) {
            for link in links {
                if let Some(load) = self.space(link).load.filter(|_| loading) {
                    load(self, &Str::from(&link.name))?;
                }
                let cell = self.link_cell(unit, link);
                if !cell.get(self).is_unset() {
                    return Ok(Some((link, cell)));
                }
            }
        }
        Ok(None)
    }

    /// Assigns to a name.
    pub fn assign_name(&mut self, unit: &'static Linked, link: &Link, value: Value) -> Result<()> {
        let cell = self.link_cell(unit, link);
        match self.space(link).bind.filter(|_| cell.get(self).is_unset()) {
            Some(bind) => return bind(self, unit, &Str::from(&link.name), value),
            None => cell.set(self, value),
        }
        Ok(())
    }
}
