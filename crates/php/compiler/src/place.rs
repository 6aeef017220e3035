//! Places: whatever can be assigned to, referred to or unset.
//!
//! A place is a root and the keys under it. Every name and key in it is evaluated before anything is fetched.

use crate::chain::is_optional_chain;
use crate::names::written;
use crate::{Compiler, Expr, Result, VARIABLES};
use creole_bytecode::{Constant, Link, Reg, Src, Usage, aux, emit};
use php_ast::ExprKind;

/// What a read tells the runtime besides `QUIET` and `UPDATE`, in flags that its instruction has no use for.
pub mod purpose {
    use creole_bytecode::aux;
    /// Only whether it is set matters.
    pub const PRESENCE: u32 = aux::WHEN;
    /// A property of it is about to change.
    pub const HOLDER: u32 = aux::PLACES;
    /// It is incremented or decremented.
    pub const STEP: u32 = aux::JOINS;
    /// With `QUIET`: only whether it is empty matters.
    pub const EMPTINESS: u32 = STEP;
    pub const DESTRUCTURE: u32 = aux::PAIRS;
}

pub fn is_superglobal(name: &str) -> bool {
    matches!(name, "GLOBALS" | "_GET" | "_POST" | "_SERVER" | "_COOKIE" | "_FILES" | "_ENV" | "_REQUEST" | "_SESSION")
}

/// Whether it has the form of a variable, an element or a property.
pub fn is_access(expression: &Expr<'_>) -> bool {
    matches!(
        expression.kind,
        ExprKind::Variable(_)
            | ExprKind::VariableVariable(_)
            | ExprKind::StaticPropertyAccess(_)
            | ExprKind::StaticPropertyAccessDynamic { .. }
            | ExprKind::PropertyAccess(_)
            | ExprKind::NullsafePropertyAccess(_)
            | ExprKind::ArrayAccess(_)
    )
}

/// Whether it can be written to.
pub fn is_place(expression: &Expr<'_>) -> bool {
    match &expression.kind {
        ExprKind::Variable(name) => !matches!(&**name, "this" | "GLOBALS"),
        ExprKind::Parenthesized(inner) => is_place(inner),
        _ => is_access(expression) && !is_optional_chain(expression),
    }
}

#[derive(Clone)]
pub enum Root {
    /// A variable, or a temporary that holds a variable's cell or any other value.
    Register(Src),
    /// A variable of another language.
    Foreign(Reg),
    Linked(Vec<Link>),
    /// A table of variables, and a name.
    Named(Src, Src),
    /// An object or a class, a name, and the flags of the access.
    Member(Src, Src, u32),
    /// A property of what another place holds.
    Under(Box<Place>, Src),
}

#[derive(Clone)]
pub struct Place {
    pub root: Root,
    /// `None` appends.
    pub keys: Vec<Option<Src>>,
}

impl From<Root> for Place {
    fn from(root: Root) -> Self {
        Self { root, keys: Vec::new() }
    }
}

impl Place {
    pub fn element(holder: Src, key: Option<Src>) -> Self {
        Self { root: Root::Register(holder), keys: vec![key] }
    }

    pub fn property(holder: Src, name: Src) -> Self {
        Root::Member(holder, name, 0).into()
    }

    /// The same place, for a use that is not the last.
    pub fn kept(&self) -> Self {
        let root = match &self.root {
            Root::Register(register) => Root::Register(register.kept()),
            Root::Named(table, name) => Root::Named(*table, name.kept()),
            Root::Member(holder, name, flags) => Root::Member(holder.kept(), name.kept(), *flags),
            Root::Under(holder, name) => Root::Under(Box::new(holder.kept()), name.kept()),
            other => other.clone(),
        };
        Self { root, keys: self.keys.iter().map(|key| key.map(Src::kept)).collect() }
    }

    /// The variable that the place is, if it is simply one.
    pub fn variable(&self) -> Option<Reg> {
        match self.root {
            Root::Register(Src::Keep(variable @ Reg::Local(_))) if self.keys.is_empty() => Some(variable),
            _ => None,
        }
    }
}

impl Compiler<'_> {
    pub fn variable_place(&mut self, name: &str) -> Place {
        if is_superglobal(name) {
            return Root::Linked(vec![Link::new(VARIABLES, name)]).into();
        }
        if self.function().globals.iter().any(|global| global == name) {
            return Root::Linked(self.host_global(name).into_iter().collect()).into();
        }
        let function = self.function();
        if let Some(this) = function.this.filter(|_| name == "this") {
            function.code.proto.declaration.uses_instance = true;
            return Root::Register(Src::Keep(this)).into();
        }
        let is_own = !function.is_box && (function.variables.contains_key(name) || function.facts.bound.contains(name));
        if self.around.is_some() && !is_own {
            if let Some(variable) = self.outer_variable(if name == "this" { "self" } else { name }, Usage::Variable) {
                return Root::Foreign(variable).into();
            }
            let links = self.around.as_ref().map(|around| around.links(name, Usage::Variable)).unwrap_or_default();
            if !links.is_empty() {
                return Root::Linked(links).into();
            }
            let is_box = self.function().is_box;
            if let Some(around) = self.around.as_ref().filter(|around| is_box && around.shares_all_variables()) {
                return Root::Linked(vec![around.link_to_bind(name)]).into();
            }
        }
        self.own_variable(name)
    }

    pub fn own_variable(&mut self, name: &str) -> Place {
        if self.function().only_in_table.contains(name) {
            Root::Named(self.table(), self.literal(name.as_bytes())).into()
        } else {
            Root::Register(Src::Keep(self.variable(name))).into()
        }
    }

    pub fn member_name(&mut self, name: &Expr<'_>, is_static: bool) -> Result<Src> {
        let spelled = match &name.kind {
            ExprKind::Identifier(name) => Some(name.to_string()),
            _ => written(name).or_else(|| name.name_str().map(String::from)).filter(|_| is_static),
        };
        match spelled {
            Some(name) => Ok(self.literal(name.trim_start_matches('$').as_bytes())),
            None => self.value(name),
        }
    }

    pub fn place(&mut self, expression: &Expr<'_>) -> Result<Place> {
        self.place_with(expression, purpose::HOLDER)
    }

    /// With `QUIET`, nothing that is missing on the way to an optional link is reported. With `HOLDER`, it may be written.
    pub fn place_with(&mut self, expression: &Expr<'_>, flags: u32) -> Result<Place> {
        let root = match &expression.kind {
            ExprKind::Variable(name) if &**name == "GLOBALS" => Root::Register(self.code().compute("php.globals", &[])),
            ExprKind::Variable(name) => self.variable_place(name).root,
            ExprKind::VariableVariable(name) => match self.constant(name) {
                Some(Constant::Str(name)) if *name == *b"this" || is_superglobal(&String::from_utf8_lossy(&name)) => {
                    self.variable_place(&String::from_utf8_lossy(&name)).root
                }
                _ => Root::Named(self.table(), self.value(name)?),
            },
            ExprKind::ArrayAccess(access) => match (access.index, &access.array.kind) {
                (Some(index), ExprKind::Variable(name)) if &**name == "GLOBALS" => match &index.kind {
                    ExprKind::String(name) if let Ok(name) = str::from_utf8(name.as_bytes()) => {
                        Root::Linked(vec![Link::new(VARIABLES, name)])
                    }
                    _ => Root::Named(self.code().null(), self.value(index)?),
                },
                _ => {
                    let mut place = self.nested(expression.span, |this| this.place_with(access.array, flags))?;
                    place.keys.push(access.index.map(|index| self.value(index)).transpose()?);
                    self.at(expression.span);
                    return Ok(place);
                }
            },
            ExprKind::PropertyAccess(access) => {
                let holder = self.nested(expression.span, |this| this.place_with(access.object, flags))?;
                let name = self.member_name(access.property, false)?;
                self.at(access.property.span);
                return Ok(match holder.root {
                    Root::Register(holder_value) if holder.keys.is_empty() => Place::property(holder_value, name),
                    _ => Root::Under(Box::new(holder), name).into(),
                });
            }
            ExprKind::NullsafePropertyAccess(access) => {
                Root::Member(self.chain_link(access.object, true, flags)?, self.member_name(access.property, false)?, 0)
            }
            ExprKind::StaticPropertyAccess(access) => {
                Root::Member(self.class_of(access.class, 0)?, self.member_name(access.member, true)?, aux::SHARED)
            }
            ExprKind::StaticPropertyAccessDynamic { class, member } => {
                let name = if let ExprKind::VariableVariable(name) = &member.kind { name } else { member };
                Root::Member(self.class_of(class, 0)?, self.value(name)?, aux::SHARED)
            }
            ExprKind::Parenthesized(inner) if is_place(inner) => return self.place_with(inner, flags),
            _ if flags & purpose::HOLDER != 0 && crate::call::is_plain_call(expression) => {
                Root::Register(self.nested(expression.span, |this| this.call(expression, aux::RAW, None))?)
            }
            _ => {
                let value = self.chain_link(expression, false, flags & aux::QUIET)?;
                Root::Register(self.code().stable(value))
            }
        };
        self.at(expression.span);
        Ok(root.into())
    }

    /// The same place, with the object of its last property fetched.
    pub fn settle(&mut self, place: &Place, flags: u32) -> Place {
        let root = match &place.root {
            Root::Under(holder, name) => Root::Member(self.read_place(holder, flags, None), *name, 0),
            other => other.clone(),
        };
        Place { root, keys: place.keys.clone() }
    }

    pub fn constant_name(&mut self, name: Src) -> Option<String> {
        let Constant::Str(name) = self.code().constant_of(name)? else { return None };
        String::from_utf8(name.clone()).ok().filter(|name| !name.starts_with('\0'))
    }

    /// Reads a place into the wanted register or a new temporary, unless it is a variable.
    pub fn read_place(&mut self, place: &Place, flags: u32, wanted: Option<Reg>) -> Src {
        if let Some(variable) = place.variable() {
            return Src::Keep(variable);
        }
        let on_the_way = flags & !(purpose::PRESENCE | purpose::STEP);
        let (place, step) = (self.settle(place, on_the_way), self.code().temp());
        let out = |remaining: usize| wanted.filter(|_| remaining == 0).unwrap_or(step);
        let flags_at = |remaining: usize| if remaining == 0 { flags } else { on_the_way };
        let (first, quiet) = (out(place.keys.len()), flags & aux::QUIET);
        let mut value = Src::Take(first);
        match place.root {
            Root::Register(register) if !place.keys.is_empty() => value = register,
            Root::Register(register) => emit!(self.code(), Move[quiet], first, register),
            Root::Foreign(variable) => emit!(self.code(), Admit[quiet], first, variable),
            Root::Linked(links) => _ = self.load_links(links, quiet, first),
            Root::Named(table, name) => {
                let is_quiet = self.code().bool(quiet != 0);
                self.code().extension(first, "php.named", &[table, name, is_quiet]);
            }
            Root::Member(holder, name, access) => {
                self.check_constant_holder(holder, true);
                let access = access | flags_at(place.keys.len());
                match self.constant_name(name).map(|name| self.code().member_site(&name)) {
                    Some(site) => emit!(self.code(), Member[access], first, holder, site),
                    None => {
                        let access = self.code().int(access);
                        self.code().extension_with(quiet, first, "php.member", &[holder, name, access]);
                    }
                }
            }
            Root::Under(..) => unreachable!("the place is settled"),
        }
        for (remaining, key) in (0..place.keys.len()).rev().zip(place.keys) {
            self.check_constant_holder(value, false);
            match key {
                Some(key) => emit!(self.code(), Element[flags_at(remaining)], out(remaining), value, key),
                None => {
                    let access = self.code().int(flags);
                    self.code().extension_with(aux::QUIET, out(remaining), "php.read_append", &[value, access]);
                }
            }
            value = Src::Take(out(remaining));
        }
        value
    }

    fn check_constant_holder(&mut self, holder: Src, is_property: bool) {
        if self.function().is_constant {
            let operands = [holder.kept(), self.code().bool(is_property)];
            self.code().perform("php.constant_holder", &operands);
        }
    }

    /// Consumes the temporaries of a place that has only been used kept.
    pub fn discard_place(&mut self, place: &Place) {
        let root = match &place.root {
            Root::Register(register) | Root::Named(_, register) => vec![*register],
            Root::Member(holder, name, _) => vec![*holder, *name],
            Root::Under(holder, name) => (self.discard_place(holder), vec![*name]).1,
            _ => Vec::new(),
        };
        root.into_iter().chain(place.keys.iter().flatten().copied()).for_each(|operand| self.code().discard(operand));
    }
}
