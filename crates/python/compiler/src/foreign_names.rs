//! Names in a box that Python's own scopes do not bind.

use crate::names::Home;
use crate::{BUILTINS, Compiler, LANGUAGE};
use creole_bytecode::{Link, Reg, Src, TOP_LEVEL_TABLE, Tag, Usage, aux, emit};

/// Reading this member asks the liaison whether Python can call an object.
const IS_CALLABLE: &str = "\u{1}callable";

impl Compiler<'_> {
    /// The scopes around the box, then the builtins, then the other language's globals if it `falls_through`.
    pub fn outer_links(&self, name: &str, usage: Usage, falls_through: bool) -> Vec<Link> {
        let Some(around) = &self.around else { return Vec::new() };
        let mut links = around.links(name, usage);
        if around.is_alias(name) {
            return links;
        }
        links.push(Link::new(BUILTINS, name));
        if falls_through {
            let namespaced =
                around.qualified(name).map(|full| self.boxes.foreign_links(LANGUAGE, &full, usage)).unwrap_or_default();
            for (index, root) in self.boxes.foreign_links(LANGUAGE, name, usage).into_iter().enumerate() {
                links.extend(namespaced.get(index).cloned().into_iter().chain([root]));
            }
        }
        links
    }

    /// Whether a name may be a variable of the file's top level.
    pub fn is_outer_variable(&self, name: &str) -> bool {
        self.around.as_ref().is_some_and(|around| around.links(name, Usage::Any) != around.links(name, Usage::Callee))
    }

    pub fn load_links(&mut self, links: Vec<Link>, flags: u32, out: Reg) {
        let site = self.code().global_site(links);
        emit!(self.code(), Global[flags], out, site);
    }

    /// Reads a name that nothing in the file binds. Its last meaning is a variable of whatever has included the file.
    pub fn load_unbound(&mut self, name: &str, links: Vec<Link>, out: Reg) {
        let is_variable =
            |link: &Link| self.around.as_ref().is_some_and(|around| around.link_to_bind(name).space == link.space);
        let is_unbound = self.around.as_ref().is_some_and(|around| around.links(name, Usage::Any).len() == 1);
        let others: Vec<_> = links.iter().filter(|link| !is_variable(link)).cloned().collect();
        let Some((table, _)) = is_unbound.then(|| self.variable(TOP_LEVEL_TABLE)).flatten() else {
            return self.load_links(links, 0, out);
        };
        let (done, key) = (self.code().label(), self.code().text(name));
        self.load_links(others, aux::QUIET | aux::LOADS, out);
        self.code().branch_tag(Tag::Null.into(), false, done, Src::Keep(out), 0);
        self.code().extension(out, "compose.variable", &[Src::Keep(table), key]);
        self.code().branch_tag(Tag::Unset.into(), false, done, Src::Keep(out), 0);
        self.load_links(links, 0, out);
        self.code().bind(done);
    }

    /// Reads a variable of another language. One that is unset is passed over.
    pub fn load_foreign(&mut self, variable: Reg, name: &str, out: Reg) {
        let (unset, done) = (self.code().label(), self.code().label());
        self.code().branch_tag(Tag::Unset.into(), true, unset, Src::Keep(variable), 0);
        emit!(self.code(), Admit, out, variable);
        emit!(self.code(), Jump, done);
        self.code().bind(unset);
        self.load_links(self.outer_links(name, Usage::Any, false), 0, out);
        self.code().bind(done);
    }

    /// Reads a name to call it, if it may be a variable of another language. One that is not callable is passed over.
    pub fn load_foreign_callee(&mut self, name: &str, out: Reg) -> bool {
        let name = self.mangled(name);
        match (self.home(&name), &self.around) {
            (Home::Foreign(variable), _) => emit!(self.code(), Move[aux::QUIET], out, variable),
            (Home::Global, Some(around)) if self.is_outer_variable(&name) => {
                self.load_links(around.links(&name, Usage::Any), aux::QUIET | aux::LOADS, out)
            }
            _ => return false,
        }
        let code = self.code();
        let (mark, other, done, answer, site) =
            (code.mark(), code.label(), code.label(), code.temp(), code.member_site(IS_CALLABLE));
        code.branch_tag(Tag::Object.into(), false, other, Src::Keep(out), 0);
        emit!(code, Member, answer, Src::Keep(out), site);
        code.branch_truth(true, done, Src::Take(answer));
        code.release(mark);
        code.bind(other);
        self.load_links(self.outer_links(&name, Usage::Callee, true), 0, out);
        self.code().bind(done);
        true
    }

    /// Assigns to a variable of another language. The box's own statements leave a view in it until the box ends.
    pub fn store_foreign(&mut self, variable: Reg, value: Src) {
        let (value, keeps_view) = (self.code().stable(value), self.functions.len() == 1);
        let changing = if keeps_view { Tag::Str.into() } else { creole_bytecode::Tags::of(&[Tag::Str, Tag::DictView]) };
        let code = self.code();
        let (plain, done) = (code.label(), code.label());
        code.branch_tag(changing, false, plain, value.kept(), 0);
        code.extension(variable, "compose.export", &[value]);
        emit!(code, Jump, done);
        code.bind(plain);
        code.copy(variable, value);
        code.bind(done);
    }

    /// At the end of a box, turns the views that it has left in foreign variables into values.
    pub fn release_views(&mut self) {
        let mut names = self.function().scope.facts.bound.clone();
        names.sort();
        names.dedup();
        for name in names {
            if let Home::Foreign(variable) = self.home(&name) {
                let code = self.code();
                let done = code.label();
                code.branch_tag(Tag::DictView.into(), false, done, Src::Keep(variable), aux::QUIET);
                code.extension(variable, "compose.export", &[Src::Keep(variable)]);
                code.bind(done);
            }
        }
    }
}
