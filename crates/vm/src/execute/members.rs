//! Names and members: running a site's recipe, and asking a language for one when there is none.

use crate::frame::FrameRef;
use crate::site::Entry;
use crate::{Action, Code, Cx, Found, Language, Request, Result, site_key};
use creole_bytecode::{Instruction, Link, SitePlan, aux};
use creole_heap::{Cell, Object, Value};

fn links_of(code: &'static Code, site: usize) -> &'static [Link] {
    if let SitePlan::Global(links) = &code.proto.sites[site] { links } else { &[] }
}

impl Cx {
    pub(super) fn linked_cells(&mut self, code: &'static Code, site: usize, links: &[Link]) -> &'static [Cell] {
        if let Some(Entry { action: Action::Names(cells), .. }) = code.sites[site].entry(0) {
            return cells;
        }
        let cells = links.iter().map(|link| self.link_cell(code.unit(), link)).collect::<Vec<_>>().leak();
        let crosses = links.iter().any(|link| self.space(link).language != code.language);
        code.sites[site].learn(0, None, Action::Names(cells).into(), crosses);
        cells
    }

    /// What a cell of some language holds, for the running one.
    fn read_cell(&mut self, from: &Language, cell: &Cell) -> Result<Value> {
        let (language, value) = (self.language(), cell.get(self).clone());
        if language != from && value.as_array().is_some() {
            let place = std::ptr::from_mut(cell.raw_mut(self));
            if let Some(view) = self.view_of(place) {
                return Ok(view);
            }
        }
        language.admit(self, from, value)
    }

    pub(super) fn global(&mut self, frame: FrameRef, it: &Instruction) -> Result<Value> {
        let (code, links) = (frame.code(), links_of(frame.code(), it.index(1)));
        let mut cells = links.iter().zip(self.linked_cells(code, it.index(1), links).iter().cloned());
        let found = match cells.find(|(_, cell)| !cell.get(self).is_unset()) {
            None if it.has(aux::QUIET) => return Ok(Value::NULL),
            None => self.resolve(code.unit(), links, true)?,
            found => found,
        };
        match found {
            Some((link, cell)) => self.read_cell(self.space(link).language, &cell),
            None => code.language.rules.unbound_name(self, links),
        }
    }

    pub(super) fn set_global(&mut self, frame: FrameRef, it: &Instruction) -> Result<()> {
        let (code, links) = (frame.code(), links_of(frame.code(), it.index(0)));
        self.linked_cells(code, it.index(0), links);
        let value = self.read(frame, it.word(1))?;
        let value = self.space(&links[0]).language.admit(self, code.language, value)?;
        self.assign_name(code.unit(), &links[0], value)
    }

    /// The callee or value that an action reads, and whether it takes the receiver; `None` if it is unset.
    fn follow(&mut self, action: Action, receiver: &Value, owner: &Language) -> Result<Option<(Value, bool)>> {
        let language = self.language();
        let value = match (action, receiver.as_object()) {
            (Action::Method(function), _) => return Ok(Some((function.clone(), true))),
            (Action::Constant(value), _) => language.admit(self, owner, value.clone())?,
            (Action::Cell(cell), _) => self.read_cell(owner, cell)?,
            (Action::Slot { slot, ties }, Some(object)) => {
                let place = std::ptr::from_mut(&mut object.slots_mut(self)[slot as usize]);
                match (ties && language != owner).then(|| self.view_of(place)).flatten() {
                    Some(view) => view,
                    None => {
                        let value = object.slots(self)[slot as usize].resolve(self).clone();
                        language.admit(self, owner, value)?
                    }
                }
            }
            _ => Value::UNSET,
        };
        Ok((!value.is_unset()).then_some((value, false)))
    }

    /// Looks a member up without a site. With `for_call`, the flag says whether the callee takes the receiver.
    pub fn find_member(&mut self, request: Request<'_>) -> Result<Option<(Value, bool)>> {
        self.find_member_at(request, None)
    }

    fn find_member_at(
        &mut self,
        request: Request<'_>,
        site: Option<&'static crate::Site>,
    ) -> Result<Option<(Value, bool)>> {
        let (receiver, owner) = (request.receiver, self.owner(request.receiver).unwrap_or(request.language));
        if let Some(entry) = site.and_then(|site| site.entry(site_key(receiver)))
            && let Some(found) = self.follow(entry.action, receiver, owner)?
        {
            return Ok(Some(found));
        }
        match owner.rules.member(self, request)? {
            Found::Missing => Ok(None),
            Found::Value(value) => Ok(Some((request.language.admit(self, owner, value)?, false))),
            Found::Method(function) => Ok(Some((function, true))),
            Found::Recipe(recipe) => {
                let action = recipe.action;
                if let Some(site) = site {
                    site.learn(
                        site_key(receiver),
                        receiver.as_object().map(Object::shape),
                        recipe,
                        owner != request.language,
                    );
                }
                self.follow(action, receiver, owner)
            }
        }
    }

    /// The member, and the receiver if the member is a method that takes it.
    pub(super) fn member(&mut self, frame: FrameRef, it: &Instruction, for_call: bool) -> Result<(Value, Value)> {
        let (code, receiver) = (frame.code(), self.read_with(frame, it.word(1), it.has(aux::QUIET))?);
        let (site, language) = (&code.sites[it.index(2)], code.language);
        let request =
            Request { receiver: &receiver, name: &site.name, flags: it.aux, for_call, scope: code.scope, language };
        Ok(match self.find_member_at(request, Some(site))? {
            Some((function, true)) => (function, receiver),
            Some((value, false)) => (value, Value::UNSET),
            None if it.has(aux::QUIET) => (Value::NULL, Value::UNSET),
            None => (language.rules.missing_member(self, request)?, Value::UNSET),
        })
    }

    pub(super) fn set_member(&mut self, frame: FrameRef, it: &Instruction) -> Result<()> {
        let (code, receiver, value) = (frame.code(), self.read(frame, it.word(0))?, self.read(frame, it.word(2))?);
        let (site, language) = (&code.sites[it.index(1)], code.language);
        let (key, shape) = (site_key(&receiver), receiver.as_object().map(Object::shape));
        let owner = self.owner(&receiver).unwrap_or(language);
        let value = owner.admit(self, language, value)?;
        let request = Request {
            receiver: &receiver,
            name: &site.name,
            flags: it.aux,
            for_call: false,
            scope: code.scope,
            language,
        };
        if let Some(recipe) = owner.rules.set_member(self, request, value)?.filter(|_| site.entry(key).is_none()) {
            site.learn(key, shape, recipe, owner != language);
        }
        Ok(())
    }
}
