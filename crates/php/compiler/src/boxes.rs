//! PHP as the host of boxes, and inside one.

use crate::facts::Facts;
use crate::members::member;
use crate::source::Text;
use crate::{CLASSES, CONSTANTS, Compiler, FUNCTIONS, LANGUAGE, Result, Stmt, VARIABLES};
use creole_bytecode::{
    Binding, Boxes, ClassPlan, Diagnostic, Embedded, Initial, Link, MemberKind, Modifiers, Reg, Src, Surroundings,
    UnitBuilder, Usage, emit,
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
        let function = self.compiler.function();
        if self.class.is_some() || function.code.proto.flags.top_level {
            return None;
        }
        let import = format!("{}:{name}", self.embedded.language);
        let (variable, language) = match function.this.filter(|_| name == "self") {
            Some(this) => (this, LANGUAGE),
            None if function.facts.names(&import) => (self.compiler.variable(&import), self.embedded.language),
            None if function.facts.names(name) && !function.is_box => (self.compiler.variable(name), LANGUAGE),
            None => (self.compiler.outer_variable(name, usage)?, self.embedded.language),
        };
        self.captured.push(variable);
        Some(language)
    }

    fn links(&self, name: &str, usage: Usage) -> Vec<Link> {
        let compiler = &*self.compiler;
        let is_variable = compiler.functions[0].code.proto.flags.top_level && compiler.functions[0].facts.names(name);
        let imports = [FUNCTIONS, CLASSES, CONSTANTS]
            .map(|space| compiler.namespace.imported(space, name).map(|full| Link::new(space, full)));
        let outer =
            compiler.around.as_ref().map_or_else(|| vec![self.private(name)], |around| around.links(name, usage));
        let namespaced =
            [FUNCTIONS, CLASSES, CONSTANTS].map(|space| Link::new(space, compiler.namespace.qualify(name)));
        let namespaced = namespaced.into_iter().filter(|_| !compiler.namespace.name.is_empty());
        outer
            .into_iter()
            .chain(is_variable.then(|| Link::new(VARIABLES, name)))
            .chain(imports.into_iter().flatten())
            .chain(namespaced)
            .collect()
    }

    fn link_to_bind(&self, name: &str) -> Link {
        match (self.binding(name), &self.class) {
            (Some(Binding::Function | Binding::SharedFunction), Some(class)) => {
                self.private(&format!("{class}::{name}"))
            }
            (Some(Binding::Variable) | None, _) if self.compiler.around.is_none() => Link::new(VARIABLES, name),
            _ => self.private(name),
        }
    }

    fn is_class_body(&self) -> bool {
        self.class.is_some()
    }
}

impl Compiler<'_> {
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

    /// Whether a top-level statement is a box that only imports and defines functions, which needs nothing to have run.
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

    /// Runs a box, and gives its value.
    pub fn run_box(&mut self, embedded: Embedded) -> Result<Src> {
        let (index, captured) = self.compile_guest(embedded, None)?;
        let code = self.code();
        let out = code.temp();
        code.span = embedded.span;
        code.closure(out, index, &captured);
        code.call(0, out, out, &[]);
        Ok(Src::Take(out))
    }

    pub fn statement_box(&mut self, embedded: Embedded) -> Result<()> {
        self.run_box(embedded)?;
        if !self.code().proto.flags.top_level {
            return Ok(());
        }
        for (name, binding, _) in self.box_names.clone().into_iter().filter(|(.., owner)| owner.span == embedded.span) {
            let space = match binding {
                Binding::Function => FUNCTIONS,
                Binding::Class => CLASSES,
                _ => continue,
            };
            let (out, full) = (self.code().temp(), self.namespace.qualify(&name));
            let value = self.load_links(vec![Link::new(self.boxes.private_space(embedded.language), name)], 0, out);
            let operands = [self.code().text(space), self.code().text(full), value];
            self.code().perform("php.declare", &operands);
        }
        Ok(())
    }

    pub fn member_box(&mut self, plan: &mut ClassPlan, embedded: Embedded, span: php_ast::Span) -> Result<()> {
        let (index, _) = self.compile_guest(embedded, Some(plan.name.clone()))?;
        for (name, binding) in self.boxes.bindings(&self.unit.unit.source, embedded)? {
            match binding {
                Binding::Import => {}
                Binding::Function | Binding::SharedFunction => {
                    let link = Link::new(self.boxes.private_space(embedded.language), format!("{}::{name}", plan.name));
                    plan.members.push(member(
                        &name,
                        MemberKind::Method,
                        Modifiers::SHARED.when(binding == Binding::SharedFunction),
                        Initial::Defined(index, link),
                    ));
                }
                _ => {
                    return self.refuse(
                        format!("A box in a class may only import and define methods, not bind '{name}'"),
                        span,
                    );
                }
            }
        }
        Ok(())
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
