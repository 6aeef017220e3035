//! A file's top level, and the declarations that take effect before it runs.

use crate::facts::Facts;
use crate::names::{Namespace, spelled};
use crate::{Compiler, Options, Result, Stmt};
use creole_bytecode::{Relation, Src, aux, emit};
use php_ast::{ExprKind, NamespaceBody, StmtKind};

/// The top level reaches any further variables by name, so that it never runs out of registers.
const MAX_IN_REGISTERS: usize = 16_000;

/// When `php.declare_class` runs.
#[derive(Clone, Copy)]
pub enum Moment {
    /// Before the file's code, if the parent is declared.
    Early,
    /// At the declaration of a class that may have been declared early.
    UnlessEarly,
    InPlace,
}

pub fn is_declaration(statement: &Stmt<'_>) -> bool {
    matches!(
        statement.kind,
        StmtKind::Function(_) | StmtKind::Class(_) | StmtKind::Interface(_) | StmtKind::Trait(_) | StmtKind::Enum(_)
    )
}

fn is_strict(statement: &Stmt<'_>) -> bool {
    let StmtKind::Declare(declare) = &statement.kind else { return false };
    let mut directives = declare.directives.iter();
    directives.any(|(name, value)| name.eq_ignore_ascii_case("strict_types") && matches!(value.kind, ExprKind::Int(1)))
}

impl Compiler<'_> {
    /// The main function takes the table of its variables, then `$this` and the called class if there are any.
    pub fn file(mut self, statements: &[Stmt<'_>], options: Options) -> Result<u32> {
        self.strict = statements.iter().any(is_strict);
        self.halt_offset = statements.iter().find_map(|statement| match statement.kind {
            StmtKind::HaltCompiler(rest) => Some(self.unit.unit.source.len() - self.text.bytes(rest.as_bytes()).len()),
            _ => None,
        });
        self.begin_function("{main}", php_ast::Span::new(0, 0), Facts::of_body(statements));
        self.code().proto.flags.top_level = true;
        let [table, this, class] = [".variables", "this", ".class"].map(|name| self.hidden_parameter(name));
        self.code().proto.signature.parameters[1..].iter_mut().for_each(|parameter| parameter.optional = true);
        let function = self.function();
        (function.table, function.this, function.receiver) = (Some(table), Some(this), Some(class));
        self.box_names = self.note_boxes()?;
        let mut names = self.function().facts.variables.clone();
        // A box can only share a variable that has a register.
        if names.len() > MAX_IN_REGISTERS && !self.text.has_boxes() {
            self.function().only_in_table = names.drain(MAX_IN_REGISTERS..).collect();
        }
        for name in names {
            let (variable, key) = (self.variable(&name), self.literal(name.as_bytes()));
            let cell = self.code().compute("php.variable", &[Src::Keep(table), key]);
            emit!(self.code(), Bind[aux::RAW], variable, cell);
            self.code().release(0);
        }
        self.each_top_level(statements, &mut Self::check_imports)?;
        self.namespace = Namespace::default();
        self.each_top_level(statements, &mut Self::hoist)?;
        self.namespace = Namespace::default();
        self.each_top_level(statements, &mut Self::unless_hoisted)?;
        let result = if options.starts_in_code { self.code().null() } else { self.code().int(1) };
        self.code().return_value(result, 0);
        Ok(self.end_function()?.0)
    }

    /// Visits the statements of the top level, keeping track of its namespaces and imports.
    fn each_top_level(
        &mut self,
        statements: &[Stmt<'_>],
        visit: &mut dyn FnMut(&mut Self, &Stmt<'_>) -> Result<()>,
    ) -> Result<()> {
        for statement in statements {
            match &statement.kind {
                StmtKind::Block(block) => self.each_top_level(&block.stmts, visit)?,
                StmtKind::Namespace(declaration) => {
                    self.namespace = Namespace::named(declaration.name.as_ref().map(spelled).unwrap_or_default());
                    if let NamespaceBody::Braced(block) = &declaration.body {
                        self.each_top_level(&block.stmts, visit)?;
                    }
                }
                _ => {
                    self.at(statement.span);
                    visit(self, statement)?;
                    self.code().release(0);
                }
            }
        }
        Ok(())
    }

    fn hoist(&mut self, statement: &Stmt<'_>) -> Result<()> {
        match (self.text.box_at(statement.span), &statement.kind) {
            (Some(embedded), _) if self.is_hoisted(statement, embedded) => self.defer_box(embedded),
            (_, StmtKind::Use(declaration)) => {
                self.namespace.import(declaration);
                Ok(())
            }
            (_, StmtKind::Function(_)) => self.statement(statement),
            _ => {
                let Some(index) = self.class_statement(statement)? else { return Ok(()) };
                self.hoisted_classes.insert(statement.span.start, index);
                if self.can_be_early(index) {
                    self.at(statement.span);
                    self.declare_class(index, Moment::Early);
                }
                Ok(())
            }
        }
    }

    /// A class with interfaces or traits is declared where it stands, and `__toString` implies an interface.
    fn can_be_early(&self, index: u32) -> bool {
        let plan = &self.unit.unit.classes[index as usize];
        plan.parents.iter().all(|(relation, _)| *relation == Relation::Extends)
            && !plan.members.iter().any(|member| member.name.eq_ignore_ascii_case("__toString"))
    }

    fn unless_hoisted(&mut self, statement: &Stmt<'_>) -> Result<()> {
        match (self.text.box_at(statement.span), self.hoisted_classes.get(&statement.span.start)) {
            (Some(embedded), _) if self.is_hoisted(statement, embedded) => self.reach_box(embedded),
            (_, Some(&index)) if self.can_be_early(index) => self.declare_class(index, Moment::UnlessEarly),
            (_, Some(&index)) => self.declare_class(index, Moment::InPlace),
            _ if is_declaration(statement) => {}
            _ => self.statement(statement)?,
        }
        Ok(())
    }

    pub fn declare_class(&mut self, index: u32, moment: Moment) {
        let operands = [self.code().int(index), self.code().int(moment as i64)];
        self.code().perform("php.declare_class", &operands);
    }
}
