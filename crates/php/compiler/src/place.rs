//! Places: whatever can be assigned to, referred to or unset.
//!
//! A place is a root and the keys under it, all evaluated before anything is written.

use crate::names::written;
use crate::{Compiler, Expr, Result, VARIABLES, call};
use creole_bytecode::{BinaryOp, Link, Op, Reg, Src, Usage, aux, emit};
use php_ast::{ArrayElement, ExprKind};

pub fn is_superglobal(name: &str) -> bool {
    matches!(name, "GLOBALS" | "_GET" | "_POST" | "_SERVER" | "_COOKIE" | "_FILES" | "_ENV" | "_REQUEST" | "_SESSION")
}

pub fn is_place(expression: &Expr<'_>) -> bool {
    match &expression.kind {
        ExprKind::Variable(name) => !matches!(&**name, "this" | "GLOBALS"),
        ExprKind::VariableVariable(_)
        | ExprKind::StaticPropertyAccess(_)
        | ExprKind::StaticPropertyAccessDynamic { .. } => true,
        ExprKind::PropertyAccess(access) => !crate::expression::is_optional_chain(access.object),
        ExprKind::ArrayAccess(access) => is_place(access.array) || access.array.name_str() == Some("GLOBALS"),
        _ => false,
    }
}

#[derive(Clone)]
enum Root {
    /// A variable, or a temporary that holds a variable's cell or any other value.
    Register(Src),
    /// A variable of another language.
    Foreign(Reg),
    Linked(Vec<Link>),
    /// An object or a class, a name, and the flags of the access.
    Member(Src, Src, u32),
}

#[derive(Clone)]
pub struct Place {
    root: Root,
    /// `None` appends.
    keys: Vec<Option<Src>>,
}

impl Place {
    pub fn element(holder: Src, key: Option<Src>) -> Self {
        Self { root: Root::Register(holder), keys: vec![key] }
    }

    /// The same place, for a use that is not the last.
    pub fn kept(&self) -> Self {
        let root = match &self.root {
            Root::Register(register) => Root::Register(register.kept()),
            Root::Member(holder, name, flags) => Root::Member(holder.kept(), name.kept(), *flags),
            other => other.clone(),
        };
        Self { root, keys: self.keys.iter().map(|key| key.map(Src::kept)).collect() }
    }

    /// The variable that the place is, if it is simply one.
    pub fn variable(&self) -> Option<Reg> {
        if let (Root::Register(Src::Keep(variable @ Reg::Local(_))), true) = (&self.root, self.keys.is_empty()) {
            Some(*variable)
        } else {
            None
        }
    }
}

impl Compiler<'_> {
    fn variable_root(&mut self, name: &str) -> Root {
        if is_superglobal(name) {
            return Root::Linked(vec![Link::new(VARIABLES, name)]);
        }
        let function = self.function();
        if name == "this" && function.has_this {
            return Root::Register(Src::Keep(function.receiver.expect("$this is the receiver")));
        }
        let is_own = !function.is_box && (function.variables.contains_key(name) || function.facts.bound.contains(name));
        if self.around.is_some() && !is_own {
            if let Some(variable) = self.outer_variable(if name == "this" { "self" } else { name }, Usage::Variable) {
                return Root::Foreign(variable);
            }
            let links = self.around.as_ref().map(|around| around.links(name, Usage::Variable)).unwrap_or_default();
            if !links.is_empty() {
                return Root::Linked(links);
            }
        }
        Root::Register(Src::Keep(self.variable(name)))
    }

    pub fn read_variable(&mut self, name: &str) -> Src {
        let root = self.variable_root(name);
        self.read_place(&Place { root, keys: Vec::new() }, 0, None)
    }

    fn member_name(&mut self, name: &Expr<'_>, is_static: bool) -> Result<Src> {
        match written(name).or_else(|| name.name_str().filter(|_| is_static).map(String::from)) {
            Some(name) => Ok(self.code().text(name.trim_start_matches('$'))),
            None => self.value(name),
        }
    }

    fn cell_in(&mut self, table: Src, name: &Expr<'_>) -> Result<Root> {
        let name = self.value(name)?;
        Ok(Root::Register(self.code().compute("php.variable", &[table, name])))
    }

    pub fn place(&mut self, expression: &Expr<'_>) -> Result<Place> {
        self.place_with(expression, 0)
    }

    /// With `QUIET`, nothing that is missing on the way to the place is reported.
    pub fn place_with(&mut self, expression: &Expr<'_>, flags: u32) -> Result<Place> {
        let root = match &expression.kind {
            ExprKind::Variable(name) if &**name == "GLOBALS" => Root::Register(self.code().compute("php.globals", &[])),
            ExprKind::Variable(name) => self.variable_root(name),
            ExprKind::VariableVariable(name) => {
                let table = self.table();
                self.cell_in(table, name)?
            }
            ExprKind::ArrayAccess(access) => match (access.index, &access.array.kind) {
                (Some(index), ExprKind::Variable(name)) if &**name == "GLOBALS" => match &index.kind {
                    ExprKind::String(name) => Root::Linked(vec![Link::new(VARIABLES, name.to_string_lossy())]),
                    _ => {
                        let globals = self.code().null();
                        self.cell_in(globals, index)?
                    }
                },
                _ => {
                    let mut place = self.nested(expression.span, |this| this.place_with(access.array, flags))?;
                    place.keys.push(access.index.map(|index| self.value(index)).transpose()?);
                    return Ok(place);
                }
            },
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access) => {
                let optional = matches!(expression.kind, ExprKind::NullsafePropertyAccess(_));
                Root::Member(
                    self.chain_link(access.object, optional, flags)?,
                    self.member_name(access.property, false)?,
                    0,
                )
            }
            ExprKind::StaticPropertyAccess(access) => {
                Root::Member(self.class_of(access.class, 0)?, self.member_name(access.member, true)?, aux::SHARED)
            }
            ExprKind::StaticPropertyAccessDynamic { class, member } => {
                let name = if let ExprKind::VariableVariable(name) = &member.kind { name } else { member };
                Root::Member(self.class_of(class, 0)?, self.value(name)?, aux::SHARED)
            }
            _ => {
                let value = self.chain_link(expression, false, 0)?;
                Root::Register(self.code().stable(value))
            }
        };
        self.at(expression.span);
        Ok(Place { root, keys: Vec::new() })
    }

    fn site_for(&mut self, name: Src) -> Option<u32> {
        let creole_bytecode::Constant::Str(name) = self.code().constant_of(name)?.clone() else { return None };
        Some(self.code().member_site(std::str::from_utf8(&name).ok()?))
    }

    /// Reads a place into the wanted register or a new temporary, unless it is a variable.
    pub fn read_place(&mut self, place: &Place, flags: u32, wanted: Option<Reg>) -> Src {
        if let (Root::Register(variable @ Src::Keep(Reg::Local(_))), true) = (&place.root, place.keys.is_empty()) {
            return *variable;
        }
        let step = self.code().temp();
        let out = |remaining: usize| wanted.filter(|_| remaining == 0).unwrap_or(step);
        let first = out(place.keys.len());
        let mut value = Src::Take(first);
        match place.root.clone() {
            Root::Register(register) if !place.keys.is_empty() => value = register,
            Root::Register(register) => emit!(self.code(), Move[flags & aux::QUIET], first, register),
            Root::Foreign(variable) => emit!(self.code(), Admit[flags & aux::QUIET], first, variable),
            Root::Linked(links) => _ = self.load_links(links, flags & aux::QUIET, first),
            Root::Member(holder, name, access) => match self.site_for(name) {
                Some(site) => emit!(self.code(), Member[access | (flags & aux::QUIET)], first, holder, site),
                None => {
                    let access = self.code().int(access | flags);
                    self.code().extension_with(flags & aux::QUIET, first, "php.member", &[holder, name, access]);
                }
            },
        }
        for (index, key) in place.keys.iter().enumerate() {
            let next = out(place.keys.len() - index - 1);
            match key {
                Some(key) => emit!(self.code(), Element[flags], next, value, *key),
                None => self.code().extension(next, "php.read_append", &[value]),
            }
            value = Src::Take(next);
        }
        value
    }

    /// Runs the general write: a letter for the root, one for each key, and one for the action.
    fn write_path(&mut self, place: &Place, action: char, value: Option<Src>, out: Reg) {
        let mark = self.code().mark();
        let (letter, root, name) = match place.root.clone() {
            Root::Register(register) => ('v', register, None),
            Root::Foreign(variable) => ('o', Src::Keep(variable), None),
            Root::Member(holder, name, access) => {
                (if access == 0 { 'p' } else { 's' }, self.code().stable(holder), Some(name))
            }
            Root::Linked(links) => {
                let (letter, cell) = (if links[0].space == VARIABLES { 'v' } else { 'o' }, self.code().temp());
                let site = self.code().global_site(links);
                emit!(self.code(), GlobalCell, cell, site);
                (letter, Src::Take(cell), None)
            }
        };
        let steps = place.keys.iter().map(|key| if key.is_some() { 'e' } else { 'a' });
        let plan = self.code().text(std::iter::once(letter).chain(steps).chain([action]).collect::<String>());
        let operands: Vec<_> =
            [root, plan].into_iter().chain(name).chain(place.keys.iter().flatten().copied()).chain(value).collect();
        self.code().extension_with(aux::RAW | aux::PLACES, out, "php.write", &operands);
        self.code().release(mark);
    }

    fn change(&mut self, place: &Place, action: char, value: Option<Src>) {
        let out = self.code().temp();
        self.write_path(place, action, value, out);
    }

    pub fn write_place(&mut self, place: &Place, value: Src) {
        let site = if let (Root::Member(_, name, _), true) = (&place.root, place.keys.is_empty()) {
            self.site_for(*name)
        } else {
            None
        };
        match (&place.root, &place.keys[..], site) {
            (&Root::Register(Src::Keep(variable)), [], _) => self.code().copy(variable, value),
            (&Root::Register(Src::Keep(variable)), &[Some(key)], _) => {
                emit!(self.code(), SetElement, variable, key, value)
            }
            (&Root::Register(Src::Keep(variable)), [None], _) => emit!(self.code(), PushElement, variable, value),
            (&Root::Member(holder, _, access), [], Some(site)) => {
                emit!(self.code(), SetMember[access], holder, site, value)
            }
            (&Root::Foreign(variable), [], _) => self.code().extension(variable, "compose.export", &[value]),
            (Root::Linked(links), [], _) => {
                let site = self.code().global_site(links.clone());
                emit!(self.code(), SetGlobal, site, value);
            }
            _ => self.change(place, '=', Some(value)),
        }
    }

    /// Puts a reference to the place in a temporary.
    pub fn refer_place(&mut self, place: &mut Place, out: Reg) {
        match place.variable() {
            Some(variable) => emit!(self.code(), Refer, out, variable),
            None => self.write_path(place, 'r', None, out),
        }
    }

    /// A reference to a place, or to what a call returns, in a new temporary.
    pub fn reference(&mut self, expression: &Expr<'_>) -> Result<Src> {
        let (out, mark) = (self.code().temp(), self.code().mark());
        if is_place(expression) {
            let mut place = self.place(expression)?;
            self.refer_place(&mut place, out);
        } else {
            let value = if call::parts(expression).is_some() {
                self.call(expression, aux::RAW, Some(out))?
            } else {
                self.value(expression)?
            };
            self.code().copy(out, value);
            let held = self.code().temp();
            emit!(self.code(), Refer, held, out);
            emit!(self.code(), Bind[aux::RAW], out, Src::Take(held));
        }
        self.code().release(mark);
        Ok(Src::Take(out))
    }

    pub fn bind_place(&mut self, place: &Place, reference: Src) {
        match place.variable() {
            Some(variable) => emit!(self.code(), Bind, variable, reference),
            None => self.change(place, '&', Some(reference)),
        }
    }

    pub fn unset(&mut self, expression: &Expr<'_>) -> Result<()> {
        let place = self.place_with(expression, aux::QUIET)?;
        match place.variable() {
            Some(variable) => emit!(self.code(), Unbind, variable),
            None => self.change(&place, 'u', None),
        }
        Ok(())
    }

    /// Consumes the temporaries of a place that has only been used kept.
    pub fn discard_place(&mut self, place: &Place) {
        let root = match place.root {
            Root::Register(register) => vec![register],
            Root::Member(holder, name, _) => vec![holder, name],
            _ => Vec::new(),
        };
        root.into_iter().chain(place.keys.iter().flatten().copied()).for_each(|operand| self.code().discard(operand));
    }

    /// `place op= right`. The old value goes to one register and the new to another, where they are wanted.
    pub fn update(&mut self, place: &Place, op: BinaryOp, right: Src, old_out: Option<Reg>, new_out: Option<Reg>) {
        if let (BinaryOp::Concat, None, None) = (op, place.variable(), new_out) {
            return self.change(place, '.', Some(right));
        }
        let mut old = self.read_place(&place.kept(), aux::UPDATE, None);
        if let Some(out) = old_out {
            self.code().copy(out, old);
            old = Src::Keep(out);
        }
        let new = place.variable().or(new_out).unwrap_or_else(|| self.code().temp());
        match op {
            BinaryOp::Concat => self.code().emit(Op::Join, 0, &[new.into()], &[old, right]),
            _ => self.code().binary(op, aux::UPDATE, new, old, right),
        }
        match (place.variable(), new_out) {
            (Some(_), Some(out)) => self.code().copy(out, Src::Keep(new)),
            (Some(_), None) => {}
            (None, _) => self.write_place(place, if new_out.is_some() { Src::Keep(new) } else { Src::Take(new) }),
        }
    }

    /// Assigns to a place or a list of targets.
    pub fn assign(&mut self, target: &Expr<'_>, value: Src) -> Result<()> {
        let mark = self.code().mark();
        match &target.kind {
            ExprKind::Array(elements) => self.nested(target.span, |this| this.destructure(elements, value))?,
            _ => self.place(target).map(|place| self.write_place(&place, value))?,
        }
        self.code().release(mark);
        Ok(())
    }

    fn destructure(&mut self, elements: &[ArrayElement<'_, '_>], source: Src) -> Result<()> {
        let source = self.code().stable(source);
        for (index, element) in
            elements.iter().enumerate().filter(|(_, element)| !matches!(element.value().kind, ExprKind::Omit))
        {
            if element.is_by_ref() {
                return self.unsupported("references in destructuring", element.span);
            }
            let (item, mark) = (self.code().temp(), self.code().mark() - 1);
            let key = element
                .key
                .as_ref()
                .map(|key| self.value(key))
                .transpose()?
                .unwrap_or_else(|| self.code().int(index as i64));
            emit!(self.code(), Element[aux::PAIRS], item, source.kept(), key);
            self.assign(element.value(), Src::Take(item))?;
            self.code().release(mark);
        }
        self.code().discard(source);
        Ok(())
    }
}
