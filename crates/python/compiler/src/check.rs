//! The rules that a tree must keep beyond the grammar. Those that compiling meets anyway are left to it.

use crate::{Result, span};
use creole_bytecode::Diagnostic;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprContext, Mod, Parameters, PythonVersion, Stmt};
use ruff_python_parser::semantic_errors::{
    LazyImportContext, SemanticSyntaxChecker, SemanticSyntaxContext, SemanticSyntaxError,
    SemanticSyntaxErrorKind as Kind,
};
use ruff_text_size::{Ranged, TextRange, TextSize};
use std::cell::OnceCell;
use std::collections::HashMap;

#[derive(Default)]
struct Scope<'a> {
    body: &'a [Stmt],
    parameters: Option<&'a Parameters>,
    is_class: bool,
    comprehensions: usize,
    /// For each name that a statement declared, whether it is global.
    declared: HashMap<&'a str, bool>,
    first_uses: OnceCell<FirstUses<'a>>,
}

/// Where each name first stands in a scope, and what is done to it there.
#[derive(Default)]
struct FirstUses<'a>(HashMap<&'a str, (TextSize, &'static str)>);

impl<'a> Visitor<'a> for FirstUses<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let name = match statement {
            Stmt::FunctionDef(function) => &function.name,
            Stmt::ClassDef(class) => &class.name,
            _ => return visitor::walk_stmt(self, statement),
        };
        self.0.entry(name).or_insert((name.start(), "assigned to before"));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) => {
                _ = self.0.entry(&name.id).or_insert((
                    name.start(),
                    if name.ctx == ExprContext::Load { "used prior to" } else { "assigned to before" },
                ))
            }
            Expr::Lambda(_) | Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) | Expr::Generator(_) => {}
            _ => visitor::walk_expr(self, expression),
        }
    }
}

struct Checker<'a> {
    source: &'a str,
    rules: SemanticSyntaxChecker,
    outer: Vec<Scope<'a>>,
    scope: Scope<'a>,
    error: OnceCell<Diagnostic>,
    /// Where the later clauses of the last comprehension bind each name.
    inner_targets: Vec<(String, TextSize)>,
}

pub fn check(source: &str, tree: &Mod) -> Result<()> {
    let scope = Scope { body: tree.as_module().map_or(&[], |module| &module.body), ..Scope::default() };
    let mut checker = Checker {
        source,
        rules: SemanticSyntaxChecker::new(),
        outer: Vec::new(),
        scope,
        error: OnceCell::new(),
        inner_targets: Vec::new(),
    };
    match tree {
        Mod::Module(module) => checker.visit_body(&module.body),
        Mod::Expression(expression) => checker.visit_expr(&expression.body),
    }
    checker.error.into_inner().map_or(Ok(()), Err)
}

impl<'a> Checker<'a> {
    fn refuse(&self, message: String, node: &impl Ranged) {
        self.error.get_or_init(|| Diagnostic::meaning(message, span(node)));
    }

    fn within(&mut self, scope: Scope<'a>, walk: impl FnOnce(&mut Self)) {
        self.outer.push(std::mem::replace(&mut self.scope, scope));
        walk(self);
        self.scope = self.outer.pop().expect("it was pushed above");
    }

    fn declare(&mut self, name: &'a str, is_global: bool, statement: &Stmt) {
        let word = if is_global { "global" } else { "nonlocal" };
        let uses = self.scope.first_uses.get_or_init(|| {
            let mut uses = FirstUses::default();
            uses.visit_body(self.scope.body);
            uses
        });
        if self.is_bound_parameter(name) {
            self.refuse(format!("name '{name}' is parameter and {word}"), statement);
        } else if let Some((_, what)) = uses.0.get(name).filter(|(at, _)| *at < statement.start()) {
            self.refuse(format!("name '{name}' is {what} {word} declaration"), statement);
        } else if self.scope.declared.insert(name, is_global) == Some(!is_global) {
            self.refuse(format!("name '{name}' is nonlocal and global"), statement);
        }
    }
}

impl<'a> Visitor<'a> for Checker<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Global(node) => node.names.iter().for_each(|name| self.declare(name, true, statement)),
            Stmt::Nonlocal(node) => node.names.iter().for_each(|name| self.declare(name, false, statement)),
            Stmt::AnnAssign(node) if node.simple && !self.outer.is_empty() => {
                if let Some((name, &is_global)) =
                    node.target.as_name_expr().and_then(|name| self.scope.declared.get_key_value(name.id.as_str()))
                {
                    self.refuse(
                        format!("annotated name '{name}' can't be {}", if is_global { "global" } else { "nonlocal" }),
                        statement,
                    );
                }
            }
            _ => {}
        }
        let mut rules = std::mem::take(&mut self.rules);
        rules.visit_stmt(statement, self);
        self.rules = rules;
        let scope = match statement {
            Stmt::FunctionDef(node) => {
                Scope { body: &node.body, parameters: Some(&node.parameters), ..Scope::default() }
            }
            Stmt::ClassDef(node) => Scope { body: &node.body, is_class: true, ..Scope::default() },
            _ => return visitor::walk_stmt(self, statement),
        };
        self.within(scope, |this| visitor::walk_stmt(this, statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let clauses = match expression {
            Expr::ListComp(node) => &node.generators[..],
            Expr::SetComp(node) => &node.generators,
            Expr::DictComp(node) => &node.generators,
            Expr::Generator(node) => &node.generators,
            _ => &[],
        };
        if let [first, later @ ..] = clauses {
            let bound = later
                .iter()
                .flat_map(|clause| crate::scan::targets(&clause.target).into_iter().map(|name| (name, clause.start())));
            self.inner_targets = bound.collect();
            // Only a condition comes before those clauses.
            self.inner_targets.retain(|_| !first.ifs.is_empty() || later.iter().any(|clause| !clause.ifs.is_empty()));
        }
        let mut rules = std::mem::take(&mut self.rules);
        rules.visit_expr(expression, self);
        self.rules = rules;
        match expression {
            Expr::Lambda(_) => self.within(Scope::default(), |this| visitor::walk_expr(this, expression)),
            Expr::Named(_) if self.in_class_body_comprehension() => {
                self.refuse(
                    "assignment expression within a comprehension cannot be used in a class body".into(),
                    expression,
                );
            }
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) | Expr::Generator(_) => {
                self.scope.comprehensions += 1;
                visitor::walk_expr(self, expression);
                self.scope.comprehensions -= 1;
            }
            _ => visitor::walk_expr(self, expression),
        }
    }
}

/// The answers that allow everything are for the rules that are checked elsewhere.
impl SemanticSyntaxContext for Checker<'_> {
    fn future_annotations_or_stub(&self) -> bool {
        false
    }
    fn lazy_import_context(&self) -> Option<LazyImportContext> {
        None
    }
    fn python_version(&self) -> PythonVersion {
        PythonVersion::PY314
    }
    fn source(&self) -> &str {
        self.source
    }
    fn global(&self, _: &str) -> Option<TextRange> {
        None
    }
    fn has_nonlocal_binding(&self, _: &str) -> bool {
        true
    }
    fn in_async_context(&self) -> bool {
        true
    }
    fn in_await_allowed_context(&self) -> bool {
        true
    }
    fn in_yield_allowed_context(&self) -> bool {
        true
    }
    fn in_sync_comprehension(&self) -> bool {
        false
    }
    fn in_class_body_comprehension(&self) -> bool {
        self.scope.is_class && self.scope.comprehensions > 0
    }
    fn in_module_scope(&self) -> bool {
        self.outer.is_empty()
    }
    fn in_function_scope(&self) -> bool {
        !self.outer.is_empty() && !self.scope.is_class
    }
    fn in_generator_context(&self) -> bool {
        false
    }
    fn in_notebook(&self) -> bool {
        false
    }
    fn in_loop_context(&self) -> bool {
        true
    }
    fn is_bound_parameter(&self, name: &str) -> bool {
        self.scope.parameters.is_some_and(|parameters| parameters.includes(name))
    }

    fn report_semantic_error(&self, error: SemanticSyntaxError) {
        let source = self.source.get(span(&error.range).range()).unwrap_or_default();
        let message = match &error.kind {
            Kind::YieldFromInAsyncFunction
            | Kind::ReturnInGenerator
            | Kind::ReturnOutsideFunction
            | Kind::YieldOutsideFunction(_)
            | Kind::AwaitOutsideAsyncFunction(_)
            | Kind::AnnotatedGlobal(_) => return,
            Kind::InvalidExpression(..) => {
                error.to_string().replace("a type annotation", "an annotation").replace('`', "'")
            }
            Kind::LateFutureImport => "from __future__ imports must occur at the beginning of the file".into(),
            Kind::FutureFeatureNotDefined(name) if name == "braces" => "not a chance".into(),
            Kind::FutureFeatureNotDefined(name) => format!("future feature {name} is not defined"),
            Kind::ReboundComprehensionVariable
                if self.inner_targets.iter().any(|(name, at)| name == source && *at > error.range.start()) =>
            {
                format!("comprehension inner loop cannot rebind assignment expression target '{source}'")
            }
            Kind::ReboundComprehensionVariable => {
                format!("assignment expression cannot rebind comprehension iteration variable '{source}'")
            }
            Kind::DuplicateTypeParameter => format!("duplicate type parameter '{}'", source.trim_start_matches('*')),
            Kind::TypeParameterDefaultOrder(name) => {
                format!("non-default type parameter '{name}' follows default type parameter")
            }
            Kind::DuplicateMatchKey(key) => format!("mapping pattern checks duplicate key ({key})"),
            Kind::DuplicateMatchClassAttribute(name) => format!("attribute name repeated in class pattern: {name}"),
            Kind::DuplicateParameter(name) => format!("duplicate argument '{name}' in function definition"),
            Kind::DuplicateKeywordArgument(name) => format!("keyword argument repeated: {name}"),
            Kind::MultipleStarredExpressions => "multiple starred expressions in assignment".into(),
            Kind::InvalidStarExpression => "can't use starred expression here".into(),
            Kind::NonModuleImportStar(_) => "import * only allowed at module level".into(),
            Kind::WriteToDebug(_) => error.to_string().replace('`', ""),
            _ => error.to_string().replace('`', "'"),
        };
        self.refuse(message, &error.range);
    }
}
