//! Modules, functions and classes.

use crate::foreign_method::Form;
use crate::generic::TYPE_PARAMETERS;
use crate::names::{CLASS_NAMES, Scope, ScopeKind};
use crate::scan::Facts;
use crate::{Compiler, Function, LANGUAGE, Result, span};
use creole_bytecode::{Builder, Constant, Diagnostic, Parameter, Reg, Src, Wish, aux, emit};
use ruff_python_ast::{self as ast, Decorator, Expr, Mod, Parameters, Stmt};
use ruff_text_size::Ranged;

fn without_tabs(text: &str) -> String {
    let mut column = 0;
    text.chars().fold(String::new(), |mut expanded, character| {
        let (shown, width) = if character == '\t' { (' ', 8 - column % 8) } else { (character, 1) };
        expanded.extend(std::iter::repeat_n(shown, width));
        column = if character == '\n' { 0 } else { column + width };
        expanded
    })
}

fn documentation(body: &[Stmt]) -> Option<String> {
    let text = body.first()?.as_expr_stmt()?.value.as_string_literal_expr()?.value.to_str();
    let text = without_tabs(text);
    let margin = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let common = text.split('\n').skip(1).filter(|line| !line.trim().is_empty()).map(margin).min().unwrap_or(0);
    let lines = text
        .split('\n')
        .enumerate()
        .map(|(index, line)| &line[if index == 0 { margin(line) } else { margin(line).min(common) }..]);
    Some(lines.collect::<Vec<_>>().join("\n"))
}

/// The last word of an annotation, without any subscript or `| None`.
fn spelling(annotation: &Expr) -> Option<&str> {
    match annotation {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        Expr::Subscript(subscript) => spelling(&subscript.value),
        Expr::BinOp(union) if union.right.is_none_literal_expr() => spelling(&union.left),
        _ => None,
    }
}

impl Compiler<'_> {
    pub fn begin_function(&mut self, name: &str, node: &impl Ranged, kind: ScopeKind, facts: Facts) {
        let mut code = Builder::new(LANGUAGE, name, span(node));
        let outer = self.functions.last();
        let named = self.functions.iter().rfind(|outer| !outer.scope.is_annotation);
        if let Some(outer) =
            named.filter(|outer| !outer.code.proto.flags.top_level && !outer.scope.facts.globals.contains(name))
        {
            let separator = if outer.scope.kind == ScopeKind::Function { ".<locals>." } else { "." };
            code.proto.qualified_name = format!("{}{separator}{name}", outer.code.proto.qualified_name);
        }
        code.proto.flags.drops_foreign_surplus = self.around.is_some();
        code.proto.flags.internal = self.options.is_internal;
        let scope = Scope::new(kind, self.with_boxes(facts), outer.and_then(|outer| outer.scope.class.clone()));
        self.functions.push(Function {
            code,
            scope,
            loops: Vec::new(),
            captured: Vec::new(),
            star_clauses: Vec::new(),
        });
    }

    /// Ends the function, and makes its closure in the one around it.
    pub fn end_function(&mut self, out: Reg) -> Result<()> {
        let function = self.functions.pop().expect("a function was begun");
        let index = self.unit.add_function(function.code)?;
        self.code().closure(out, index, &function.captured);
        Ok(())
    }

    pub fn hidden_parameter(&mut self, name: &str) -> Reg {
        self.code().proto.signature.parameters.push(Parameter { name: name.into(), ..Parameter::default() });
        self.code().local(name)
    }

    fn store_documentation(&mut self, body: &[Stmt]) {
        if let Some(text) = documentation(body).filter(|_| self.options.optimisation < 2) {
            let text = self.code().text(text);
            self.store_name("__doc__", text);
        }
    }

    pub fn module(mut self, tree: &Mod) -> Result<u32> {
        let mut facts = match tree {
            Mod::Module(module) => Facts::of_body(&module.body),
            Mod::Expression(expression) => Facts::of_expression(&expression.body),
        };
        facts.globals.extend(std::mem::take(&mut facts.inner_globals));
        let awaits = facts.awaits && self.options.top_level_await;
        self.begin_function("<module>", tree, ScopeKind::Module, facts);
        if awaits {
            self.begin_suspending(true, false);
        }
        self.code().proto.flags.top_level = true;
        if self.options.separate_locals {
            self.function().scope.kind = ScopeKind::Mapping(self.hidden_parameter(".names"));
        }
        match tree {
            Mod::Module(module) => {
                let futures = module
                    .body
                    .iter()
                    .filter_map(Stmt::as_import_from_stmt)
                    .filter(|it| it.module.as_deref() == Some("__future__"));
                self.options.quotes_annotations |=
                    futures.flat_map(|it| &it.names).any(|alias| alias.name.as_str() == "annotations");
                self.store_documentation(&module.body);
                self.annotate_scope(&module.body)?;
                self.block(&module.body)?;
            }
            Mod::Expression(expression) => {
                let value = self.value(&expression.body)?;
                self.code().return_value(value, 0);
            }
        }
        let main = self.functions.pop().expect("the module was begun");
        self.unit.add_function(main.code)
    }

    fn declare(&mut self, parameter: &ast::Parameter) -> Result<String> {
        let name = self.mangled(&parameter.name);
        let register = self.code().local(&name);
        match self.function().scope.variables.insert(name.clone(), register) {
            Some(_) => {
                Err(Diagnostic::meaning(format!("duplicate argument '{name}' in function definition"), span(parameter)))
            }
            None => Ok(name),
        }
    }

    fn parameters(&mut self, parameters: &Parameters) -> Result<()> {
        if self.method.take() == Some(Form::Static) {
            self.hidden_parameter(".class");
        }
        let named_from = parameters.posonlyargs.len() + parameters.args.len();
        for (index, parameter) in parameters.iter_non_variadic_params().enumerate() {
            let annotation = parameter.parameter.annotation.as_deref().and_then(spelling);
            let parameter = Parameter {
                is_reassigned: false,
                name: self.declare(&parameter.parameter)?,
                optional: parameter.default.is_some(),
                by_reference: annotation == Some("Ref"),
                positional_only: index < parameters.posonlyargs.len(),
                named_only: index >= named_from,
                wish: match annotation {
                    Some("list" | "List" | "Sequence") => Wish::List,
                    Some("bytes") => Wish::Bytes,
                    Some("Ref") => Wish::Reference,
                    _ => Wish::Any,
                },
            };
            self.code().proto.signature.parameters.push(parameter);
        }
        parameters
            .kwarg
            .iter()
            .chain(&parameters.vararg)
            .try_for_each(|parameter| self.declare(parameter).map(drop))?;
        let signature = &mut self.code().proto.signature;
        (signature.takes_keywords, signature.takes_rest) = (parameters.kwarg.is_some(), parameters.vararg.is_some());
        Ok(())
    }

    /// Makes the function a generator, a coroutine or both.
    pub fn begin_suspending(&mut self, is_async: bool, yields: bool) {
        let code = self.code();
        (code.proto.flags.generator, code.proto.flags.asynchronous) = (true, is_async);
        emit!(code, Generate);
        if is_async && yields {
            let mark = code.local(".yields");
            self.function().scope.variables.insert(".yields".into(), mark);
        } else if is_async {
            // Only code with a handler is finalized, and a coroutine that was never awaited must say so.
            let (mark, nowhere) = (code.mark(), code.here());
            let unused = code.temp();
            code.handle(nowhere, nowhere, unused);
            code.release(mark);
        }
    }

    /// Evaluates the defaults, and gives them to the function that `make` makes.
    fn with_defaults(
        &mut self,
        parameters: Option<&Parameters>,
        make: impl FnOnce(&mut Self) -> Result<Reg>,
    ) -> Result<Reg> {
        let (mut defaults, method) = (Vec::new(), self.method.take());
        for (index, parameter) in parameters.iter().flat_map(|list| list.iter_non_variadic_params()).enumerate() {
            if let Some(default) = &parameter.default {
                defaults.extend([
                    self.code().int(index as i64 + i64::from(method == Some(Form::Static))),
                    self.value(default)?,
                ]);
            }
        }
        let function = make(self)?;
        if !defaults.is_empty() {
            defaults.insert(0, Src::Keep(function));
            self.code().perform("py.defaults", &defaults);
        }
        Ok(function)
    }

    /// Makes a function in a new temporary.
    fn callable(
        &mut self,
        name: &str,
        node: &impl Ranged,
        parameters: Option<&Parameters>,
        facts: Facts,
        is_async: bool,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Reg> {
        let (out, yields) = (self.code().temp(), facts.yields);
        self.begin_function(name, node, ScopeKind::Function, facts);
        parameters.map(|parameters| self.parameters(parameters)).transpose()?;
        if yields || is_async {
            self.begin_suspending(is_async, yields);
        }
        body(self)?;
        self.end_function(out).map(|()| out)
    }

    pub fn lambda(&mut self, lambda: &ast::ExprLambda) -> Result<Src> {
        let body = |this: &mut Self| this.value(&lambda.body).map(|value| this.code().return_value(value, 0));
        let facts = Facts::of_expression(&lambda.body);
        let (out, mark, parameters) = (self.code().temp(), self.code().mark(), lambda.parameters.as_deref());
        let made =
            self.with_defaults(parameters, |this| this.callable("<lambda>", lambda, parameters, facts, false, body))?;
        self.code().copy(out, Src::Take(made));
        self.code().release(mark);
        Ok(Src::Take(out))
    }

    /// Binds a name to what `make` makes, passed through the decorators.
    fn define(
        &mut self,
        name: &str,
        decorators: &[&Decorator],
        make: impl FnOnce(&mut Self) -> Result<Reg>,
    ) -> Result<()> {
        let first = self.code().temps(decorators.len() as u32);
        (0..)
            .zip(decorators)
            .try_for_each(|(index, decorator)| self.value_into(&decorator.expression, first.offset(index)))?;
        let mut value = make(self)?;
        for (index, decorator) in decorators.iter().enumerate().rev() {
            let callee = first.offset(index as u32);
            self.at(&decorator.expression).call(0, callee, callee, &[Src::Take(value)]);
            value = callee;
        }
        self.store_name(name, Src::Take(value));
        Ok(())
    }

    pub fn function_definition(&mut self, definition: &ast::StmtFunctionDef) -> Result<()> {
        let (name, parameters) = (&definition.name, Some(&*definition.parameters));
        let form = self.method_form(definition)?;
        let make = |this: &mut Self, type_parameters: Option<Src>| {
            this.method = form;
            let function = this.callable(
                name,
                definition,
                parameters,
                Facts::of_body(&definition.body),
                definition.is_async,
                |this| {
                    this.code().proto.documentation =
                        documentation(&definition.body).filter(|_| this.options.optimisation < 2);
                    form.inspect(|&form| this.begin_method(definition, form));
                    this.block(&definition.body)
                },
            )?;
            this.annotate_definition(definition, function)?;
            if let Some(tuple) = type_parameters {
                let key = this.code().text("__type_params__");
                this.code().perform("py.describe", &[Src::Keep(function), key, tuple]);
            }
            Ok(function)
        };
        let called =
            definition.decorator_list.iter().filter(|it| form.is_none() || !crate::foreign_method::is_modifier(it));
        self.define(name, &called.collect::<Vec<_>>(), |this| {
            this.method = form;
            this.with_defaults(parameters, |this| this.generic((name, false), definition.type_params.as_deref(), make))
        })
    }

    fn class_body(&mut self, class: &ast::StmtClassDef, out: Reg) -> Result<()> {
        self.begin_function(&class.name, class, ScopeKind::Module, Facts::default());
        let (names, cell) = (self.hidden_parameter(".names"), self.code().local("__class__"));
        self.function().scope = Scope::new(
            ScopeKind::Mapping(names),
            self.with_boxes(Facts::of_body(&class.body)),
            Some(class.name.to_string()),
        );
        let (members, scope) = (self.code().local(CLASS_NAMES), &mut self.function().scope);
        scope.variables.extend([("__class__".into(), cell), (CLASS_NAMES.into(), members)]);
        scope.is_class = true;
        self.code().copy(members, Src::Keep(names));

        let (module, qualified_name) = (self.load_name("__name__", None), self.code().proto.qualified_name.clone());
        self.store_name("__module__", module);
        let qualified_name = self.code().text(qualified_name);
        self.store_name("__qualname__", qualified_name);
        let line = self.unit.line(span(class));
        let line = self.code().int(line);
        self.store_name("__firstlineno__", line);
        if let Some((parameters, _)) = class.type_params.as_ref().and_then(|_| self.variable(TYPE_PARAMETERS)) {
            self.store_name("__type_params__", Src::Keep(parameters));
        }
        self.store_documentation(&class.body);
        self.annotate_scope(&class.body)?;
        self.block(&class.body)?;

        let mut attributes = std::mem::take(&mut self.function().scope.facts.attributes);
        attributes.sort();
        let attributes = self.code().constant(Constant::Tuple(attributes.iter().map(Constant::text).collect()));
        self.store_name("__static_attributes__", attributes);
        let result = self.code().temp();
        for (variable, key) in [(cell, "__classcell__"), (members, "__classdictcell__")] {
            let key = self.code().text(key);
            self.code().extension_with(
                aux::RAW,
                result,
                "py.class_cell",
                &[Src::Keep(variable), Src::Keep(names), key],
            );
        }
        self.end_function(out)
    }

    pub fn class_definition(&mut self, class: &ast::StmtClassDef) -> Result<()> {
        let make = |this: &mut Self, type_parameters: Option<Src>| {
            let (callee, body) = (this.code().temp(), this.code().temp());
            let builder = this.load_name("__build_class__", Some(callee));
            this.code().copy(callee, builder);
            this.class_body(class, body)?;
            let mut arguments = vec![Src::Take(body), this.code().text(class.name.as_str())];
            let generic = type_parameters.map(|tuple| this.typing("_generic_base", &[tuple]));
            let flags = class.arguments.as_ref().map_or(Ok(0), |bases| this.arguments(bases, &mut arguments))?;
            if let Some(base) = generic {
                // It goes before the tuple that describes the others. An argument with no entry there is positional.
                arguments.insert(arguments.len() - usize::from(flags != 0), base);
            }
            this.at(class).call(flags, callee, callee, &arguments);
            Ok(callee)
        };
        self.define(&class.name, &class.decorator_list.iter().collect::<Vec<_>>(), |this| {
            this.generic((&class.name, true), class.type_params.as_deref(), make)
        })
    }
}
