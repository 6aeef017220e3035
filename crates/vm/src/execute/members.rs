//! Names and members: running a site's recipe, and asking a language for one when there is none.

use crate::frame::FrameRef;
use crate::site::Entry;
use crate::{Action, Code, Cx, Found, Language, Request, Result, Type, site_key};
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
    fn read_cell(&mut self, language: &Language, crosses: bool, cell: &Cell) -> Result<Value> {
        let value = cell.get(self).clone();
        if crosses && value.as_array().is_some() {
            let place = std::ptr::from_mut(cell.raw_mut(self));
            if let Some(view) = self.view_of(place) {
                return Ok(view);
            }
        }
        self.admit_if(crosses, language, value)
    }

    fn admit_if(&mut self, crosses: bool, language: &Language, value: Value) -> Result<Value> {
        if crosses && Language::may_change(&value) { language.rules.admit(self, value) } else { Ok(value) }
    }

    pub(super) fn global(&mut self, frame: FrameRef, it: &Instruction) -> Result<Value> {
        let (code, links) = (frame.code(), links_of(frame.code(), it.index(1)));
        let mut cells = links.iter().zip(self.linked_cells(code, it.index(1), links).iter().cloned());
        let found = match cells.find(|(_, cell)| !cell.get(self).is_unset()) {
            None if it.has(aux::QUIET) && !it.has(aux::LOADS) => return Ok(Value::NULL),
            None => self.resolve(code.unit(), links, true)?,
            found => found,
        };
        match found {
            Some((link, cell)) => self.read_cell(code.language, self.space(link).language != code.language, &cell),
            None if it.has(aux::QUIET) => Ok(Value::NULL),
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
    fn follow(&mut self, action: Action, request: Request<'_>, crosses: bool) -> Result<Option<(Value, bool)>> {
        let Request { receiver, language, .. } = request;
        let value = match (action, receiver.as_object()) {
            (Action::Method(function), _) => return Ok(Some((function.clone(), true))),
            (Action::Constant(value), _) => self.admit_if(crosses, language, value.clone())?,
            (Action::Bind { member, to_instance }, _) => {
                language.rules.bind_member(self, member, receiver, to_instance)?
            }
            (Action::Cell(cell), _) => self.read_cell(language, crosses, cell)?,
            (Action::Slot { slot, ties }, Some(object)) => {
                let place = std::ptr::from_mut(&mut object.slots_mut(self)[slot as usize]);
                match (ties && crosses).then(|| self.view_of(place)).flatten() {
                    Some(view) => view,
                    None => {
                        let value = object.slots(self)[slot as usize].resolve(self).clone();
                        self.admit_if(crosses, language, value)?
                    }
                }
            }
            _ => Value::UNSET,
        };
        Ok((!value.is_unset()).then_some((value, false)))
    }

    /// Looks a member up without a site. With `for_call`, the flag says whether the callee takes the receiver.
    pub fn find_member(&mut self, request: Request<'_>) -> Result<Option<(Value, bool)>> {
        // What a class or a foreign object answers may also depend on the code that is running.
        let is_own = |class: &Type| class.ruler == request.language && !class.is_mixed;
        let is_shared = Type::of(request.receiver).is_some_and(is_own) && Type::from_value(request.receiver).is_none();
        let site = is_shared.then(|| self.shared_sites.of(request)).flatten();
        self.find_member_at(request, site)
    }

    fn find_member_at(
        &mut self,
        request: Request<'_>,
        site: Option<&'static crate::Site>,
    ) -> Result<Option<(Value, bool)>> {
        let receiver = request.receiver;
        if let Some(entry) = site.and_then(|site| site.any_entry(site_key(receiver)))
            && let Some(found) = self.follow(entry.action, request, entry.crosses)?
        {
            return Ok(Some(found));
        }
        let (found, owner) = self.ask_for_member(request)?;
        match found {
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
                self.follow(action, request, owner != request.language)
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
        // The hot loop and machine code know only the entries that have not overflowed.
        if let Some((entry, object)) = site.any_entry(key).filter(|entry| !entry.crosses).zip(receiver.as_object())
            && let Action::Store { slot, if_unset, if_set, accepts } = entry.action
            && (if object.slots(self)[slot as usize].is_unset() { if_unset } else { if_set })
            && accepts.is_none_or(|accepts| accepts.passes(&value))
        {
            object.assign(self, slot as usize, value);
            return Ok(());
        }

        let request = Request {
            receiver: &receiver,
            name: &site.name,
            flags: it.aux,
            for_call: false,
            scope: code.scope,
            language,
        };
        let (recipe, owner) = self.store_member(request, value)?;
        if let Some(recipe) = recipe.filter(|_| site.any_entry(key).is_none()) {
            site.learn(key, shape, recipe, owner != language);
        }
        Ok(())
    }
}
