//! Names and members: running a site's recipe, and asking a language for one when there is none.

use crate::frame::FrameRef;
use crate::site::Entry;
use crate::{Action, Code, Cx, Found, Language, Reading, Request, Result, Type, site_key};
use creole_bytecode::{Instruction, Link, SitePlan, aux};
use creole_heap::{Cell, Object, Value};

/// Keeps the shared sites that write apart from those that read. No instruction has this flag.
const STORES: u32 = 1 << 24;

fn links_of(code: &'static Code, site: usize) -> &'static [Link] {
    if let SitePlan::Global(links) = &code.proto.sites[site] { links } else { &[] }
}

impl Cx {
    pub(super) fn linked_cells(&mut self, code: &'static Code, site: usize, links: &[Link]) -> &'static [Cell] {
        if let Some(Entry { action: Action::Names(cells), .. }) = code.sites()[site].entry(0) {
            return cells;
        }
        let cells = links.iter().map(|link| self.link_cell(code.unit(), link)).collect::<Vec<_>>().leak();
        let crosses = links.iter().any(|link| self.space(link).language != code.language);
        code.sites()[site].learn(0, None, Action::Names(cells).into(), crosses);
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

    /// The callee or value that an action reads, and whether it takes the receiver. The value is unset if there is no
    /// such member, and there is none if the action does not apply.
    fn follow(&mut self, action: Action, request: Request<'_>, crosses: bool) -> Result<Option<(Value, bool)>> {
        let Request { receiver, language, .. } = request;
        let value = match (action, receiver.as_object()) {
            (Action::Method(function), _) => return Ok(Some((function.clone(), true))),
            (Action::Absent, _) => return Ok(Some((Value::UNSET, false))),
            (Action::Getter(function), _) => self.call_positional(language, function, Some(receiver), &[])?,
            (Action::MethodOf(function, first), _) => language.rules.bind_function(self, function, first),
            (Action::Bound(cell, shape), _) if let Some(function) = cell.get(self).if_set().cloned() => {
                Object::with(shape, crate::Bound { function, receiver: receiver.clone() }).into()
            }
            (Action::Spilled(otherwise), Some(object)) => match object.attribute(self, request.name).cloned() {
                Some(value) => self.admit_if(crosses, language, value)?,
                None => return otherwise.map_or(Ok(None), |&action| self.follow(action, request, crosses)),
            },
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
        let site = self.shared_site(request);
        self.find_member_at(request, site)
    }

    #[inline]
    fn shared_site(&mut self, request: Request<'_>) -> Option<&'static crate::Site> {
        // What a class calls, or a foreign object answers, may also depend on the code that is running.
        let is_own = |class: &Type| class.ruler == request.language && !class.is_mixed;
        let is_shared = match (Type::from_value(request.receiver), Type::of(request.receiver)) {
            (Some(class), _) => is_own(class) && class.language == request.language && !request.for_call,
            (_, Some(class)) => is_own(class),
            _ => request.receiver.as_cell().is_none(),
        };
        is_shared.then(|| self.shared_sites.of(request)).flatten()
    }

    /// What [`Cx::find_member`] would give, under the terms of a [`Quick`](crate::Quick) builtin.
    #[inline]
    pub fn read_member<'a>(&'a mut self, request: Request<'a>) -> Option<Reading<'a>> {
        self.shared_site(request)?.read(self, request.receiver)
    }

    /// [`Cx::store_member`] of a value that is set, by a recipe if there is one.
    pub fn assign_member(&mut self, request: Request<'_>, value: Value) -> Result<()> {
        let request_to_store = Request { flags: request.flags | STORES, ..request };
        let site = self.shared_site(request_to_store).filter(|_| Type::from_value(request.receiver).is_none());
        self.store_member_at(request, site, value)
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
            return Ok(Some(found).filter(|(value, _)| !value.is_unset()));
        }
        let (found, owner) = self.ask_for_member(request)?;
        match found {
            Found::Missing => Ok(None),
            Found::Value(value) => Ok(Some((request.language.admit(self, owner, value)?, false))),
            Found::Method(function) => Ok(Some((function, true))),
            Found::Recipe(recipe) => {
                let action = recipe.action;
                // An action that did not apply to this receiver may yet be right for the others of its shape.
                let is_news = |site: &&crate::Site| {
                    !matches!((action, site.any_entry(site_key(receiver))), (Action::Spilled(None), Some(_)))
                };
                if let Some(site) = site.filter(is_news) {
                    site.learn(
                        site_key(receiver),
                        receiver.as_object().map(Object::shape),
                        recipe,
                        owner != request.language,
                    );
                }
                Ok(self.follow(action, request, owner != request.language)?.filter(|(value, _)| !value.is_unset()))
            }
        }
    }

    /// The member, and the receiver if the member is a method that takes it.
    pub(super) fn member(&mut self, frame: FrameRef, it: &Instruction, for_call: bool) -> Result<(Value, Value)> {
        let (code, receiver) = (frame.code(), self.read_with(frame, it.word(1), it.has(aux::QUIET))?);
        let (site, language) = (&code.sites()[it.index(2)], code.language);
        let answer = match site.read(self, &receiver) {
            Some(Reading::Value(value)) => Some((value.clone(), Value::UNSET)),
            Some(Reading::Method(function, first)) if for_call => Some((function.clone(), first.clone())),
            _ => None,
        };
        if let Some(answer) = self.noted(answer) {
            return Ok(answer);
        }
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
        let (site, language) = (&code.sites()[it.index(1)], code.language);
        let request = Request {
            receiver: &receiver,
            name: &site.name,
            flags: it.aux,
            for_call: false,
            scope: code.scope,
            language,
        };
        self.store_member_at(request, Some(site), value)
    }

    fn store_member_at(
        &mut self,
        request: Request<'_>,
        site: Option<&'static crate::Site>,
        value: Value,
    ) -> Result<()> {
        let (key, object) = (site_key(request.receiver), request.receiver.as_object());
        if let Some((entry, object)) =
            site.and_then(|site| site.any_entry(key)).filter(|entry| !entry.crosses).zip(object)
        {
            match entry.action {
                Action::Store { slot, if_unset, if_set, accepts }
                    if (if object.slots(self)[slot as usize].is_unset() { if_unset } else { if_set })
                        && accepts.is_none_or(|accepts| accepts.passes(&value)) =>
                {
                    object.assign(self, slot as usize, value);
                    return Ok(());
                }
                Action::Extend { slot, shape } => {
                    object.set_shape(shape);
                    object.assign(self, slot as usize, value);
                    return Ok(());
                }
                Action::StoreSpilled => {
                    object.spill(self).set(self, request.name, value);
                    return Ok(());
                }
                _ => {}
            }
        }
        let shape = object.map(Object::shape);
        let (recipe, owner) = self.store_member(request, value)?;
        if let Some((recipe, site)) = recipe.zip(site).filter(|(_, site)| site.any_entry(key).is_none()) {
            site.learn(key, shape, recipe, owner != request.language);
        }
        Ok(())
    }
}
