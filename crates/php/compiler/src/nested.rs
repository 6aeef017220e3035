//! Writes under a property or an element, in shared instructions.
//!
//! Once tags prove that no guest code can run, each container on the path is lifted out of its parent, so that it
//! is changed in place, and then put back. Any other case takes the general write.

use crate::Compiler;
use crate::place::{Place, Root};
use crate::write::Change;
use creole_bytecode::{Constant, Label, Op, Reg, Src, Tag, Tags, aux, emit};

const KEYS: Tags = Tags::of(&[Tag::Int, Tag::Str]);
/// Longer paths would cost more code than they save time.
const MAX_LIFTED: usize = 2;

impl Compiler<'_> {
    fn is_plain_key(&mut self, key: Src) -> bool {
        matches!(self.code().constant_of(key), None | Some(Constant::Int(_) | Constant::Str(_)))
    }

    fn require(&mut self, tags: Tags, value: Src, otherwise: Label) {
        if !matches!(value, Src::Constant(_)) {
            self.code().branch_tag(tags, false, otherwise, value.kept(), aux::QUIET);
        }
    }

    /// The keys that lead to what is changed, if the write can be made by lifting.
    fn liftable(&mut self, place: &Place, change: Change, value: Src) -> Option<Vec<Src>> {
        let walked = place.keys.len().checked_sub(usize::from(change == Change::Assign))?;
        let path: Vec<_> = place.keys[..walked].iter().copied().collect::<Option<_>>()?;
        let lifted = match place.root {
            // Putting an element back would untie it from a view.
            Root::Register(Src::Keep(Reg::Local(_))) if !self.text.is_mixed => walked,
            Root::Member(_, name, _) if self.constant_name(name).is_some() => walked + 1,
            _ => return None,
        };
        let keys = place.keys.iter().flatten().copied().chain((change == Change::Append).then_some(value));
        (lifted <= MAX_LIFTED && keys.collect::<Vec<_>>().into_iter().all(|key| self.is_plain_key(key))).then_some(path)
    }

    /// Assigns or appends to a settled place.
    pub fn change_nested(&mut self, place: &Place, change: Change, mut value: Src) {
        if let Src::Keep(_) = value {
            value = self.code().stable(value);
        }
        let Some(path) = self.liftable(place, change, value) else { return self.change(place, change, Some(value)) };
        let (general, done, appends) = (self.code().label(), self.code().label(), change == Change::Append);
        let mut held: Vec<_> = (0..=path.len()).map(|_| self.code().temp()).collect();
        place.keys.iter().flatten().chain(appends.then_some(&value)).for_each(|&key| self.require(KEYS, key, general));
        let member = match place.root {
            Root::Member(holder, name, access) => {
                // Under this name the runtime gives only a property that is a plain slot and may be written.
                let name = self.constant_name(name).unwrap_or_default();
                let (probe, site) = (self.code().member_site(&format!("\0{name}")), self.code().member_site(&name));
                emit!(self.code(), Member[access | aux::QUIET], held[0], holder.kept(), probe);
                Some((holder, access, site))
            }
            Root::Register(Src::Keep(variable)) => (held[0] = variable, None).1,
            _ => unreachable!("no other root is lifted"),
        };
        for (depth, &key) in path.iter().enumerate() {
            self.require(Tag::Array.into(), Src::Keep(held[depth]), general);
            emit!(self.code(), Element[aux::QUIET], held[depth + 1], held[depth], key.kept());
        }
        let (inner, old, null) = (held[path.len()], self.code().temp(), self.code().null());
        self.require(if appends { Tag::Str } else { Tag::Array }.into(), Src::Keep(inner), general);

        let (code, last) = (self.code(), place.keys.last().copied().flatten().filter(|_| !appends));
        // The old element dies only when everything is back in its place.
        last.inspect(|key| emit!(code, Element[aux::QUIET], old, inner, key.kept()));
        if let Some((holder, access, site)) = member {
            let empty =
                if appends && path.is_empty() { code.text("") } else { code.constant(Constant::Array(Vec::new())) };
            emit!(code, SetMember[access], holder.kept(), site, empty);
        }
        path.iter().zip(&held).for_each(|(key, &array)| emit!(code, SetElement, array, key.kept(), null));
        match last {
            _ if appends => code.emit(Op::Join, 0, &[inner.into()], &[Src::Keep(inner), value]),
            Some(key) => emit!(code, SetElement, inner, key, value),
            None => emit!(code, PushElement, inner, value),
        }
        for (depth, &key) in path.iter().enumerate().rev() {
            emit!(code, SetElement, held[depth], key, Src::Take(held[depth + 1]));
        }
        member.inspect(|&(holder, access, site)| emit!(code, SetMember[access], holder, site, Src::Take(held[0])));
        last.inspect(|_| emit!(code, Clear, old));
        emit!(code, Jump, done);

        code.bind(general);
        held[usize::from(member.is_none())..].iter().for_each(|&temporary| emit!(code, Clear, temporary));
        self.change(place, change, Some(value));
        self.code().bind(done);
    }
}
