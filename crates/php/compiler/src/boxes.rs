//! PHP as the host of boxes, and inside one.

use crate::DEFERRED;
use crate::facts::Facts;
use crate::members::member;
use crate::source::Text;
use crate::{CLASSES, CONSTANTS, Compiler, FUNCTIONS, LANGUAGE, Result, Stmt, VARIABLES};
use creole_bytecode::{
    Binding, Boxes, ClassPlan, Constant, Diagnostic, Embedded, Initial, Link, MemberKind, Modifiers, Notes, Proto, Reg,
    Src, Surroundings, UnitBuilder, Usage, aux, emit,
};
use php_ast::StmtKind;
use php_rs_parser::bumpalo::Bump;

fn text_of(source: &[u8], embedded: Embedded, boxes: &dyn Boxes) -> Result<Text> {
    Text::new(source, Some(embedded.inner), boxes).map(Text::of_box)
}

/// The names that a PHP box binds in the scope around it.
pub fn box_bindings(source: &[u8], embedded: Embedded, boxes: &dyn Boxes) -> Result<Vec<(String, Binding)>> {
    let (text, arena) = (text_of(source, embedded, boxes)?, Bump::new());
    let program = text.parse(&arena)?;
    let declared = program.stmts.iter().filter_map(|statement| match &statement.kind {
        StmtKind::Function(function) if text.is_static(statement.span) => {
            Some((function.name.or_error(), Binding::SharedFunction))
        }
        StmtKind::Function(function) => Some((function.name.or_error(), Binding::Function)),
        StmtKind::Class(class) => Some((class.name.as_ref()?.or_error(), Binding::Class)),
        StmtKind::Interface(interface) => Some((interface.name.or_error(), Binding::Class)),
        StmtKind::Trait(declaration) => Some((declaration.name.or_error(), Binding::Class)),
        StmtKind::Enum(declaration) => Some((declaration.name.or_error(), Binding::Class)),
        _ => None,
    });
    let facts = Facts::of_body(&program.stmts);
    let assigned = facts
        .variables
        .iter()
        .filter(|name| facts.bound.contains(*name))
        .map(|name| (name.as_str(), Binding::Variable));
    Ok(declared.chain(assigned).map(|(name, binding)| (name.into(), binding)).collect())
}

/// Compiles a PHP box as a function of the unit.
pub fn compile_box(
    unit: &mut UnitBuilder,
    embedded: Embedded,
    boxes: &dyn Boxes,
    around: &mut dyn Surroundings,
) -> Result<u32> {
    let (text, arena) = (text_of(&unit.unit.source, embedded, boxes)?, Bump::new());
    let program = text.parse(&arena)?;
    let mut compiler = Compiler::new(unit, &text, boxes, Some(around));
    compiler.begin_function("{box}", php_ast::Span::new(0, 0), Facts::of_body(&program.stmts));
    (compiler.function().is_box, compiler.code().proto.flags.inline) = (true, true);
    match (
        embedded.is_expression,
        program.stmts.iter().filter(|it| !matches!(it.kind, StmtKind::Nop)).collect::<Vec<_>>().as_slice(),
    ) {
        (false, _) => compiler.block(&program.stmts)?,
        (true, [Stmt { kind: StmtKind::Expression(value), .. }]) => compiler.return_statement(Some(value))?,
        (true, _) => {
            return Err(Diagnostic::syntax(
                "syntax error, an expression box holds exactly one expression",
                embedded.span,
            ));
        }
    }
    Ok(compiler.end_function()?.0)
}

/// The table of PHP's that gets what a box at the top level binds.
fn declared_in(binding: Binding) -> Option<&'static str> {
    match binding {
        Binding::Function | Binding::SharedFunction => Some(FUNCTIONS),
        Binding::Class => Some(CLASSES),
        _ => None,
    }
}

/// What a box sees of the PHP around it.
struct Host<'h, 'c> {
    compiler: &'h mut Compiler<'c>,
    embedded: Embedded,
    bindings: Vec<(String, Binding)>,
    /// The class whose members the box defines.
    class: Option<String>,
    captured: Vec<Reg>,
}

impl Host<'_, '_> {
    fn private(&self, name: &str) -> Link {
        Link::new(self.compiler.boxes.private_space(self.embedded.language), name)
    }

    fn binding(&self, name: &str) -> Option<Binding> {
        self.bindings.iter().find(|(bound, _)| bound == name).map(|(_, binding)| *binding)
    }
}

impl Surroundings for Host<'_, '_> {
    fn capture(&mut self, name: &str, usage: Usage) -> Option<&'static str> {
        let is_top_level = self.compiler.code().proto.flags.top_level;
        if self.class.is_some() || (is_top_level && self.compiler.box_binding(name).is_some()) {
            return None;
        }
        let import = format!("{}:{name}", self.embedded.language);
        let (variable, language) = match (self.compiler.offered(&import), self.compiler.offered(name)) {
            _ if name == creole_bytecode::TOP_LEVEL_TABLE => {
                (self.compiler.function().table.filter(|_| is_top_level)?, LANGUAGE)
            }
            (Some(variable), _) => (variable, self.embedded.language),
            (_, Some(variable)) => (variable, LANGUAGE),
            _ if let Some(this) = self.compiler.function().this.filter(|_| name == "self") => (this, LANGUAGE),
            _ => (self.compiler.outer_variable(name, usage)?, self.embedded.language),
        };
        self.captured.push(variable);
        Some(language)
    }

    fn links(&self, name: &str, usage: Usage) -> Vec<Link> {
        let compiler = &*self.compiler;
        if let Some(class) = compiler.class.as_ref().filter(|class| class.imports.iter().any(|own| own == name)) {
            return vec![self.private(&format!("{}:{name}", class.name))];
        }
        let top_level = &compiler.functions[0];
        let is_variable = usage != Usage::Callee && top_level.code.proto.flags.top_level && top_level.facts.names(name);
        let imports = [FUNCTIONS, CLASSES, CONSTANTS]
            .into_iter()
            .filter(|_| self.is_alias(name))
            .filter_map(|space| Some((space, compiler.namespace.imported(space, name)?)));
        let imports = imports.flat_map(|(space, full)| {
            std::iter::once(Link::new(space, full)).chain(compiler.boxes.foreign_link(LANGUAGE, full))
        });
        let outer = match &compiler.around {
            Some(around) => around.links(name, usage),
            None if compiler.box_binding(name).is_some() => vec![Link::new(DEFERRED, name), self.private(name)],
            None => vec![self.private(name)],
        };
        outer.into_iter().chain(is_variable.then(|| Link::new(VARIABLES, name))).chain(imports).collect()
    }

    fn qualified(&self, name: &str) -> Option<String> {
        (!self.compiler.namespace.name.is_empty()).then(|| self.compiler.namespace.qualify(name))
    }

    fn is_alias(&self, name: &str) -> bool {
        self.compiler.namespace.aliases.contains(name)
    }

    fn is_imported(&self, name: &str) -> bool {
        self.compiler.box_binding(name) == Some(Binding::Import)
            || self.compiler.class.as_ref().is_some_and(|class| class.imports.iter().any(|own| own == name))
    }

    fn link_to_bind(&self, name: &str) -> Link {
        match (self.binding(name), &self.class) {
            (Some(Binding::Function | Binding::SharedFunction), Some(class)) => {
                self.private(&format!("{class}::{name}"))
            }
            (Some(Binding::Import), Some(class)) => self.private(&format!("{class}:{name}")),
            (Some(Binding::Variable) | None, _) if self.compiler.around.is_none() => Link::new(VARIABLES, name),
            _ => self.private(name),
        }
    }

    fn is_class_body(&self) -> bool {
        self.class.is_some()
    }
}

impl Compiler<'_> {
    /// How a box at the top level binds a name, if it does so otherwise than as a variable.
    pub fn box_binding(&self, name: &str) -> Option<Binding> {
        self.box_names
            .iter()
            .find(|(own, binding, _)| own == name && *binding != Binding::Variable)
            .map(|(_, binding, _)| *binding)
    }

    /// The variable of that name that the current function has for its boxes.
    pub fn offered(&mut self, name: &str) -> Option<Reg> {
        let function = self.function();
        if function.facts.names(name) && !function.is_box {
            Some(self.variable(name))
        } else {
            function.lent.get(name).copied()
        }
    }

    /// The variables of the current function that the boxes within a closure may use.
    pub fn used_by_boxes(&mut self, closure: php_ast::Span) -> Vec<String> {
        let (span, mut names) = (self.text.span(closure), Vec::new());
        for embedded in self.text.boxes_within(span) {
            let code = String::from_utf8_lossy(&self.unit.unit.source[embedded.inner.range()]).into_owned();
            let words = code.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty());
            names.extend(words.flat_map(|word| [word.to_owned(), format!("{}:{word}", embedded.language)]));
        }
        names.sort();
        names.dedup();
        names.retain(|name| self.offered(name).is_some());
        names
    }

    /// The names that the boxes among a class's members import.
    pub fn imports_among(&self, members: impl Iterator<Item = php_ast::Span>) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for embedded in members.filter_map(|span| self.text.member_box(span)) {
            let bindings = self.boxes.bindings(&self.unit.unit.source, embedded)?;
            names.extend(bindings.into_iter().filter(|(_, binding)| *binding == Binding::Import).map(|(name, _)| name));
        }
        Ok(names)
    }

    /// Adds what the function's boxes bind to its variables, and gives all those names.
    pub fn note_boxes(&mut self) -> Result<Vec<(String, Binding, Embedded)>> {
        let (mut names, top_level) = (Vec::new(), self.code().proto.flags.top_level);
        for embedded in self.function().facts.placeholders.clone().into_iter().filter_map(|span| self.text.box_at(span))
        {
            for (name, binding) in self.boxes.bindings(&self.unit.unit.source, embedded)? {
                match binding {
                    Binding::Variable => self.function().facts.name(&name),
                    _ if top_level => {}
                    Binding::Import => self.function().facts.name(&format!("{}:{name}", embedded.language)),
                    _ => self.function().facts.name(&name),
                }
                names.push((name, binding, embedded));
            }
        }
        Ok(names)
    }

    /// Whether a top-level statement is a box that only imports and declares.
    pub fn is_hoisted(&self, statement: &Stmt<'_>, embedded: Embedded) -> bool {
        matches!(statement.kind, StmtKind::StaticVar(_)) && self.boxes.only_declares(&self.unit.unit.source, embedded)
    }

    fn compile_guest(&mut self, embedded: Embedded, class: Option<String>) -> Result<(u32, Vec<Reg>)> {
        let (boxes, bindings) = (self.boxes, self.boxes.bindings(&self.unit.unit.source, embedded)?);
        // The guest builds into the unit while it asks this compiler about names.
        let mut unit = UnitBuilder { unit: std::mem::take(&mut self.unit.unit) };
        let mut host = Host { compiler: self, embedded, bindings, class, captured: Vec::new() };
        let (index, captured) = (boxes.compile(&mut unit, embedded, &mut host), host.captured);
        self.unit.unit = unit.unit;
        Ok((index?, captured))
    }

    fn box_function(&mut self, embedded: Embedded) -> Result<Reg> {
        let (index, captured) = self.compile_guest(embedded, None)?;
        let code = self.code();
        let out = code.temp();
        code.span = embedded.span;
        code.closure(out, index, &captured);
        Ok(out)
    }

    /// Leaves a box to run when it is reached or when one of its names is needed.
    pub fn defer_box(&mut self, embedded: Embedded) -> Result<()> {
        let function = self.box_function(embedded)?;
        let private = self.boxes.private_space(embedded.language);
        let names =
            self.box_names.iter().filter(|(.., owner)| owner.span == embedded.span).map(|(name, binding, _)| {
                Constant::Tuple(
                    [name, declared_in(*binding).unwrap_or_default(), &self.namespace.qualify(name)]
                        .map(Constant::text)
                        .into(),
                )
            });
        let names = Constant::Tuple(names.collect());
        let operands = [
            self.code().int(embedded.span.start),
            Src::Take(function),
            self.code().text(private),
            self.code().constant(names),
        ];
        self.code().perform("php.defer", &operands);
        Ok(())
    }

    pub fn reach_box(&mut self, embedded: Embedded) {
        let place = self.code().int(embedded.span.start);
        self.code().perform("php.reach", &[place]);
    }

    /// Runs a box, and gives its value.
    pub fn run_box(&mut self, embedded: Embedded) -> Result<Src> {
        if self.function().is_constant || self.code().proto.name == "{constant expression}" {
            return Err(Diagnostic::meaning("A box cannot stand in a constant expression", embedded.span));
        }
        let out = self.box_function(embedded)?;
        self.code().call(0, out, out, &[]);
        Ok(Src::Take(out))
    }

    pub fn statement_box(&mut self, embedded: Embedded) -> Result<()> {
        self.run_box(embedded)?;
        if !self.code().proto.flags.top_level {
            return Ok(());
        }
        for (name, binding, _) in self.box_names.clone().into_iter().filter(|(.., owner)| owner.span == embedded.span) {
            let Some(space) = declared_in(binding) else { continue };
            let (out, full) = (self.code().temp(), self.namespace.qualify(&name));
            let value = self.load_links(vec![Link::new(self.boxes.private_space(embedded.language), name)], 0, out);
            let operands = [self.code().text(space), self.code().text(full), value];
            self.code().perform("php.declare", &operands);
        }
        Ok(())
    }

    /// The notes go to the box's first method.
    pub fn member_box(&mut self, plan: &mut ClassPlan, embedded: Embedded, mut notes: Notes) -> Result<()> {
        if plan.modifiers.has(Modifiers::INTERFACE) {
            return Err(Diagnostic::meaning(
                "A box cannot stand in an interface, whose methods have no bodies",
                embedded.span,
            ));
        }
        let (first, members) = (self.unit.unit.functions.len(), plan.members.len());
        let (by, _) = self.compile_guest(embedded, Some(plan.name.clone()))?;
        for (name, binding) in self.boxes.bindings(&self.unit.unit.source, embedded)? {
            let is_method = |proto: &Proto| {
                proto.language == embedded.language && proto.flags.implicit_receiver && proto.name == name
            };
            let declared = match (binding, self.unit.unit.functions[first..].iter().rposition(is_method)) {
                (Binding::Import, _) => continue,
                (Binding::Function | Binding::SharedFunction, Some(index)) => first + index,
                _ => {
                    let message = format!(
                        "A box in a class may only import and define methods, not bind '{name}'; declare it in PHP, outside the box"
                    );
                    return Err(Diagnostic::meaning(message, embedded.span));
                }
            };
            let declaration = &mut self.unit.unit.functions[declared].declaration;
            declaration.notes = std::mem::take(&mut notes);
            let modifiers = declaration.visibility | Modifiers::SHARED.when(declaration.is_shared);
            let link = Link::new(self.boxes.private_space(embedded.language), format!("{}::{name}", plan.name));
            plan.members.push(member(
                &name,
                MemberKind::Method,
                modifiers,
                Initial::Defined { by, name: link, declared: declared as u32 },
            ));
        }
        plan.preludes.extend((plan.members.len() == members).then_some(by));
        Ok(())
    }

    /// What `self`, `static` or `parent` stands for in a method of a class of the host.
    pub fn class_of_host(&mut self, keyword: &str, out: Reg) -> Option<Src> {
        self.around.as_ref().filter(|around| around.is_class_body() && self.class.is_none())?;
        let (class, this) = (self.outer_variable("__class__", Usage::Variable)?, self.function().this);
        match (keyword, this) {
            ("parent", _) => self.code().extension_with(
                aux::QUIET,
                out,
                "compose.parent",
                &[class, this.unwrap_or(class)].map(Src::Keep),
            ),
            ("static", _) if self.function().receiver.is_some() => return None,
            _ => self.code().copy(out, Src::Keep(class)),
        }
        Some(Src::Take(out))
    }

    /// The register of a variable of the code around the box that this PHP is in.
    pub fn outer_variable(&mut self, name: &str, usage: Usage) -> Option<Reg> {
        self.around.as_ref()?;
        self.outer_variable_at(self.functions.len() - 1, name, usage)
    }

    fn outer_variable_at(&mut self, depth: usize, name: &str, usage: Usage) -> Option<Reg> {
        if let Some(&known) = self.functions[depth].shared.get(name).filter(|_| usage == Usage::Variable) {
            return Some(known);
        }
        let outer = match depth.checked_sub(1) {
            Some(depth) => Some(self.outer_variable_at(depth, name, usage)?),
            None => (self.around.as_mut()?.capture(name, usage)?, None).1,
        };
        let function = &mut self.functions[depth];
        let register = function.code.local(name);
        function.code.capture(register);
        function.captured.extend(outer.map(Src::Keep));
        function.shared.insert(name.into(), register);
        Some(register)
    }

    /// A global variable of the file, if that is in another language.
    pub fn host_global(&self, name: &str) -> Option<Link> {
        Some(self.around.as_ref()?.link_to_bind(name)).filter(|link| link.space != VARIABLES)
    }

    /// Binds a name in the scope around the box.
    pub fn bind_outside(&mut self, name: &str, value: Src) {
        if let Some(variable) = self.outer_variable(name, Usage::Variable) {
            return self.code().copy(variable, value);
        }
        let links = self.around.iter().map(|around| around.link_to_bind(name)).collect();
        let site = self.code().global_site(links);
        emit!(self.code(), SetGlobal, site, value);
    }
}
