//! Annotations, which a function of their own evaluates when they are asked for.

use crate::names::ScopeKind;
use crate::scan::Facts;
use crate::{Compiler, Result, span};
use creole_bytecode::{Parameter, Reg, Src, Tag, aux, emit};
use ruff_python_ast::statement_visitor::{self, StatementVisitor};
use ruff_python_ast::{Expr, Operator, Stmt, StmtAnnAssign, StmtFunctionDef};
use ruff_text_size::Ranged;

struct Annotation<'a> {
    name: String,
    value: &'a Expr,
    /// The hidden variable that is set once its statement has run, if that is in doubt.
    flag: Option<String>,
}

/// A scope's annotated names, each with whether a block is around it.
#[derive(Default)]
struct Annotated<'a> {
    found: Vec<(&'a StmtAnnAssign, bool)>,
    depth: usize,
}

impl<'a> StatementVisitor<'a> for Annotated<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::AnnAssign(node) if node.simple => self.found.push((node, self.depth > 0)),
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            _ => {
                self.depth += 1;
                statement_visitor::walk_stmt(self, statement);
                self.depth -= 1;
            }
        }
    }
}

fn flag_of(statement: &StmtAnnAssign) -> String {
    format!(".annotated{}", span(statement).start)
}

impl Compiler<'_> {
    /// An annotation as text, with the usual forms in their usual spelling.
    fn quoted(&self, annotation: &Expr) -> String {
        let list = |items: &[Expr]| items.iter().map(|item| self.quoted(item)).collect::<Vec<_>>().join(", ");
        let is_primary = |it: &Expr| {
            matches!(it, Expr::Name(_) | Expr::Attribute(_) | Expr::Subscript(_) | Expr::List(_))
                || it.is_literal_expr()
        };
        match annotation {
            Expr::Name(name) => name.id.to_string(),
            Expr::NoneLiteral(_) => "None".into(),
            Expr::Attribute(node) if is_primary(&node.value) => format!("{}.{}", self.quoted(&node.value), node.attr),
            Expr::List(node) => format!("[{}]", list(&node.elts)),
            Expr::Subscript(node) if is_primary(&node.value) => {
                let items = node.slice.as_tuple_expr().map(|tuple| &tuple.elts[..]).filter(|items| items.len() > 1);
                format!("{}[{}]", self.quoted(&node.value), list(items.unwrap_or(std::slice::from_ref(&node.slice))))
            }
            Expr::BinOp(node)
                if node.op == Operator::BitOr
                    && is_primary(&node.right)
                    && (is_primary(&node.left) || node.left.is_bin_op_expr()) =>
            {
                format!("{} | {}", self.quoted(&node.left), self.quoted(&node.right))
            }
            Expr::StringLiteral(node) if !node.value.chars().any(|it| it.is_control() || it == '\'' || it == '\\') => {
                format!("'{}'", node.value)
            }
            _ => match self.source.get(span(annotation).range()).unwrap_or_default() {
                text if text.contains('\n') => format!("({text})"),
                text => text.into(),
            },
        }
    }

    /// Makes a function that computes something on demand, in sight of the class around it. It takes a format.
    pub fn deferred(
        &mut self,
        name: &str,
        node: &impl Ranged,
        body: impl FnOnce(&mut Self) -> Result<Src>,
    ) -> Result<Reg> {
        let out = self.code().temp();
        self.begin_function(name, node, ScopeKind::Function, Facts::default());
        self.function().scope.is_annotation = true;
        let code = self.code();
        let (format, optional) = (code.local("format"), name != "__annotate__");
        code.proto.signature.parameters.push(Parameter {
            name: "format".into(),
            positional_only: true,
            optional,
            ..Parameter::default()
        });
        let checked = code.label();
        if optional {
            code.branch_tag(Tag::Unset.into(), true, checked, Src::Keep(format), 0);
        }
        code.perform("py.check_format", &[Src::Keep(format)]);
        code.bind(checked);
        let value = body(self)?;
        self.code().return_value(value, 0);
        self.end_function(out).map(|()| out)
    }

    /// An annotation's value. That of `*args` may be starred.
    pub fn annotation_value(&mut self, annotation: &Expr) -> Result<Src> {
        let Expr::Starred(starred) = annotation else { return self.value(annotation) };
        let (value, one, zero) = (self.value(&starred.value)?, self.code().int(1), self.code().int(0));
        let (items, out) = (self.code().compute("py.unpack", &[value, one]), self.code().temp());
        emit!(self.code(), Item, out, items, zero);
        Ok(Src::Take(out))
    }

    fn annotate_function(&mut self, node: &impl Ranged, annotations: &[Annotation<'_>]) -> Result<Reg> {
        self.deferred("__annotate__", node, |this| {
            let dict = this.code().temp();
            this.code().pack(Tag::Dict, dict, &[]);
            for Annotation { name, value, flag } in annotations {
                let (skip, mark) = (this.code().label(), this.code().mark());
                if let Some((flag, _)) = flag.as_ref().and_then(|flag| this.variable(flag)) {
                    this.code().branch_tag(Tag::Int.into(), false, skip, Src::Keep(flag), aux::QUIET);
                }
                let value = match this.options.quotes_annotations.then(|| this.quoted(value)) {
                    Some(text) => this.code().text(text),
                    None => this.annotation_value(value)?,
                };
                let key = this.code().text(name);
                emit!(this.code(), SetItem, dict, key, value);
                this.code().bind(skip);
                this.code().release(mark);
            }
            Ok(Src::Take(dict))
        })
    }

    pub fn annotate_definition(&mut self, definition: &StmtFunctionDef, function: Reg) -> Result<()> {
        let parameters = definition.parameters.iter().filter_map(|it| Some((it.name().as_str(), it.annotation()?)));
        let annotations: Vec<_> = parameters
            .chain(definition.returns.as_deref().map(|value| ("return", value)))
            .map(|(name, value)| Annotation { name: self.mangled(name), value, flag: None })
            .collect();
        if !annotations.is_empty() && !self.options.is_internal {
            let (annotate, key) = (self.annotate_function(definition, &annotations)?, self.code().text("__annotate__"));
            if let Some(made) = self.unit.unit.functions.last_mut() {
                made.qualified_name
                    .insert_str(made.qualified_name.len() - made.name.len(), &format!("{}.", definition.name));
            }
            self.code().perform("py.describe", &[Src::Keep(function), key, Src::Take(annotate)]);
        }
        Ok(())
    }

    /// Prepares the annotations of a module or a class, before its body runs.
    pub fn annotate_scope(&mut self, body: &[Stmt]) -> Result<()> {
        let (mut annotated, is_module, mark) =
            (Annotated::default(), self.code().proto.flags.top_level, self.code().mark());
        annotated.visit_body(body);
        let Some(&(first, _)) = annotated.found.first().filter(|_| !self.options.is_internal) else { return Ok(()) };
        if self.options.quotes_annotations {
            let names =
                if let ScopeKind::Mapping(names) = self.function().scope.kind { Some(Src::Keep(names)) } else { None };
            self.function().scope.stores_annotations = true;
            self.code().perform("py.setup_annotations", names.as_slice());
            return Ok(());
        }
        let mut annotations = Vec::new();
        for (node, is_nested) in annotated.found {
            let flag = (is_module || is_nested).then(|| flag_of(node));
            if let Some(flag) = &flag {
                let register = self.code().local(flag);
                self.function().scope.variables.insert(flag.clone(), register);
            }
            annotations.extend(node.target.as_name_expr().map(|name| Annotation {
                name: self.mangled(&name.id),
                value: &node.annotation,
                flag,
            }));
        }
        let annotate = self.annotate_function(first, &annotations)?;
        self.store_name(if is_module { "__annotate__" } else { "__annotate_func__" }, Src::Take(annotate));
        self.code().release(mark);
        Ok(())
    }

    pub fn annotated_assignment(&mut self, statement: &StmtAnnAssign) -> Result<()> {
        match (&statement.value, &*statement.target) {
            (Some(value), target) => self.assign_expression(target, value)?,
            (None, Expr::Attribute(target)) => self.evaluate_for_effect(&target.value)?,
            (None, Expr::Subscript(target)) => {
                [&target.value, &target.slice].into_iter().try_for_each(|part| self.evaluate_for_effect(part))?
            }
            _ => {}
        }
        let Some(name) = statement.target.as_name_expr().filter(|_| statement.simple) else { return Ok(()) };
        if self.function().scope.stores_annotations {
            let (name, text) = (self.mangled(&name.id), self.quoted(&statement.annotation));
            let (annotations, key, text) =
                (self.load_name("__annotations__", None), self.code().text(name), self.code().text(text));
            emit!(self.code(), SetItem, annotations, key, text);
        } else if let Some(&flag) = self.function().scope.variables.get(&flag_of(statement)) {
            emit!(self.code(), LoadInt, flag, 1);
        }
        Ok(())
    }
}
