//! Writing to places, and taking references to them.

use crate::place::{Place, Root, is_place, purpose};
use crate::{Compiler, Expr, Result, VARIABLES, call};
use creole_bytecode::{BinaryOp, Op, Reg, Src, aux, emit};
use php_ast::ExprKind;

use creole_bytecode::{Tag, Tags};

/// The last letter of a plan for `php.write`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Change {
    Assign = b'=',
    Append = b'.',
    Bind = b'&',
    Refer = b'r',
    /// A reference for the callee that is its operand.
    Pass = b'p',
    Unset = b'u',
    Tie = b't',
}

impl Compiler<'_> {
    /// Runs the general write, whose plan has a letter for the root, one for each key, and one for the change.
    fn write_path(&mut self, place: &Place, change: Change, value: Option<Src>, out: Reg) {
        let (mark, flags) = (self.code().mark(), if change == Change::Unset { aux::QUIET } else { purpose::HOLDER });
        let (letter, root, name) = match self.settle(place, flags).root {
            Root::Register(register) => (b'v', register, None),
            Root::Foreign(variable) => (b'o', Src::Keep(variable), None),
            Root::Named(table, name) => (b'v', self.code().compute("php.variable", &[table, name]), None),
            Root::Member(holder, name, access) => {
                let (letter, copy) = (if access == 0 { b'p' } else { b's' }, self.code().temp());
                // Only `$this` is missed when it is unset.
                let quiet = if Some(holder) == self.function().this.map(Src::Keep) { 0 } else { aux::QUIET };
                emit!(self.code(), Move[quiet], copy, holder);
                (letter, Src::Take(copy), Some(name))
            }
            Root::Linked(links) => {
                let (letter, cell) = (if links[0].space == VARIABLES { b'v' } else { b'o' }, self.code().temp());
                let site = self.code().global_site(links);
                emit!(self.code(), GlobalCell, cell, site);
                (letter, Src::Take(cell), None)
            }
            Root::Under(..) => unreachable!("the place is settled"),
        };
        let steps = place.keys.iter().map(|key| if key.is_some() { b'e' } else { b'a' });
        let plan = self.code().text([letter].into_iter().chain(steps).chain([change as u8]).collect::<Vec<_>>());
        let keys = place.keys.iter().flatten().copied();
        let operands: Vec<_> = [root, plan].into_iter().chain(name).chain(keys).chain(value).collect();
        self.code().extension_with(aux::RAW | aux::PLACES, out, "php.write", &operands);
        self.code().release(mark);
    }

    pub fn change(&mut self, place: &Place, change: Change, value: Option<Src>) {
        let out = self.code().temp();
        self.write_path(place, change, value, out);
    }

    pub fn write_place(&mut self, place: &Place, value: Src) {
        self.write_place_with(place, value, 0);
    }

    fn write_place_with(&mut self, place: &Place, value: Src, flags: u32) {
        let place = self.settle(place, purpose::HOLDER);
        let name = if let Root::Member(_, name, _) = place.root { self.constant_name(name) } else { None };
        match (&place.root, &place.keys[..], name) {
            (&Root::Register(Src::Keep(variable)), [], _) => self.code().copy(variable, value),
            (&Root::Register(Src::Keep(array)), &[Some(key)], _) => emit!(self.code(), SetElement, array, key, value),
            (&Root::Register(Src::Keep(array)), [None], _) => emit!(self.code(), PushElement, array, value),
            (&Root::Member(holder, _, access), [], Some(name)) => {
                let site = self.code().member_site(&name);
                emit!(self.code(), SetMember[access | flags], holder, site, value);
            }
            (&Root::Foreign(variable), [], _) => self.code().extension(variable, "compose.export", &[value]),
            (Root::Linked(links), [], _) => {
                let site = self.code().global_site(links.clone());
                emit!(self.code(), SetGlobal, site, value);
            }
            _ => self.change_nested(&place, Change::Assign, value),
        }
    }

    /// Puts a reference to the place in a temporary.
    pub fn refer_place(&mut self, place: &Place, out: Reg) {
        match place.variable() {
            Some(variable) => emit!(self.code(), Refer, out, variable),
            None => self.write_path(place, Change::Refer, None, out),
        }
    }

    /// The same, for an argument of a call.
    pub fn pass_place(&mut self, place: &Place, callee: Src, out: Reg) {
        match place.variable() {
            Some(_) => self.refer_place(place, out),
            None => self.write_path(place, Change::Pass, Some(callee), out),
        }
    }

    /// Assigns the value in a register, which then has the value as a typed property has converted it.
    pub fn write_and_keep(&mut self, place: &Place, out: Reg) {
        let place = self.settle(place, purpose::HOLDER);
        let (&Root::Member(holder, name, access), [], false) = (&place.root, &place.keys[..], self.text.is_mixed)
        else {
            return self.write_place(&place, Src::Keep(out));
        };
        let Some(name) = self.constant_name(name) else { return self.write_place(&place, Src::Keep(out)) };
        self.write_place(&place.kept(), Src::Keep(out));
        let (scalars, code) = (Tags::of(&[Tag::Bool, Tag::Int, Tag::Float, Tag::Str]), self.code());
        let (stored, done, probe) = (code.temp(), code.label(), code.member_site(&format!("\0{name}")));
        code.branch_tag(scalars, false, done, Src::Keep(out), 0);
        emit!(code, Member[access | aux::QUIET], stored, holder.kept(), probe);
        code.branch_tag(scalars, false, done, Src::Keep(stored), 0);
        code.copy(out, Src::Keep(stored));
        code.bind(done);
        code.discard(Src::Take(stored));
        self.discard_place(&place);
    }

    /// Replaces the array in a temporary, which was read from a place, with a view that is tied to the place.
    pub fn tie_place(&mut self, place: &Place, array: Reg) {
        self.write_path(place, Change::Tie, Some(Src::Take(array)), array);
    }

    /// A reference in a new temporary: to a place, the one that a call returns, or else a new one, with a notice.
    pub fn reference_or(&mut self, expression: Option<&Expr<'_>>, notice: &str) -> Result<Src> {
        let (out, mark) = (self.code().temp(), self.code().mark());
        let is_this = |it: &Expr<'_>| matches!(&it.kind, ExprKind::Variable(name) if &**name == "this");
        let value = match expression {
            Some(place) if is_place(place) => {
                let place = self.place(place)?;
                self.refer_place(&place, out);
                self.code().release(mark);
                return Ok(Src::Take(out));
            }
            Some(call) if call::is_plain_call(call) => self.call(call, aux::RAW, None)?,
            Some(other) => self.value(other)?,
            None => self.code().null(),
        };
        let notice = self.code().text(if expression.is_some_and(is_this) { "" } else { notice });
        self.code().extension_with(aux::PLACES, out, "php.reference", &[value, notice]);
        self.code().release(mark);
        Ok(Src::Take(out))
    }

    pub fn reference(&mut self, expression: &Expr<'_>) -> Result<Src> {
        self.reference_or(Some(expression), "")
    }

    pub fn bind_place(&mut self, place: &Place, reference: Src) {
        match place.variable() {
            Some(variable) => emit!(self.code(), Bind, variable, reference),
            None => self.change(place, Change::Bind, Some(reference)),
        }
    }

    pub fn unset(&mut self, expression: &Expr<'_>) -> Result<()> {
        let place = self.place_with(expression, aux::QUIET | purpose::HOLDER)?;
        match place.variable() {
            Some(variable) => emit!(self.code(), Unbind, variable),
            None => self.change(&place, Change::Unset, None),
        }
        Ok(())
    }

    /// `place op= right`. The old value goes to one register and the new to another, where they are wanted.
    pub fn update(&mut self, place: &Place, op: BinaryOp, right: Src, old_out: Option<Reg>, new_out: Option<Reg>) {
        let place = self.settle(place, purpose::HOLDER | aux::UPDATE);
        if let (BinaryOp::Concat, None, None) = (op, place.variable(), new_out) {
            return self.change_nested(&place, Change::Append, right);
        }
        let step = if matches!(op, BinaryOp::Increment | BinaryOp::Decrement) { purpose::STEP } else { 0 };
        let mut old = self.read_place(&place.kept(), aux::UPDATE | step, None);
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
            (None, Some(_)) => self.write_place_with(&place, Src::Keep(new), step),
            (None, None) => self.write_place_with(&place, Src::Take(new), step),
        }
    }
}
