//! Type parameters and type aliases.

use crate::names::ScopeKind;
use crate::scan::Facts;
use crate::{Compiler, Result};
use creole_bytecode::{Reg, Src, Tag};
use ruff_python_ast::{Expr, StmtTypeAlias, TypeParam, TypeParams};

/// The hidden variable that holds a definition's type parameters.
pub const TYPE_PARAMETERS: &str = ".type_params";

impl Compiler<'_> {
    fn deferred_value(&mut self, name: &str, value: Option<&Expr>) -> Result<Src> {
        let Some(value) = value else { return Ok(self.code().null()) };
        self.deferred(name, value, |this| this.annotation_value(value)).map(Src::Take)
    }

    fn type_parameter(&mut self, parameter: &TypeParam) -> Result<Src> {
        let name = parameter.name().as_str();
        let (kind, bound) = match parameter {
            TypeParam::TypeVar(variable) => ("TypeVar", variable.bound.as_deref()),
            TypeParam::TypeVarTuple(_) => ("TypeVarTuple", None),
            TypeParam::ParamSpec(_) => ("ParamSpec", None),
        };
        let (kind, text, constrains) =
            (self.code().text(kind), self.code().text(name), self.code().bool(bound.is_some_and(Expr::is_tuple_expr)));
        let arguments = [
            kind,
            text,
            self.deferred_value(name, bound)?,
            constrains,
            self.deferred_value(name, parameter.default())?,
        ];
        let made = self.typing("_declare_parameter", &arguments);
        self.store_name(name, made.kept());
        Ok(made)
    }

    /// Makes a definition, in a scope of its own if it has type parameters. `make` is given their tuple.
    pub fn generic(
        &mut self,
        (name, is_class): (&str, bool),
        parameters: Option<&TypeParams>,
        make: impl FnOnce(&mut Self, Option<Src>) -> Result<Reg>,
    ) -> Result<Reg> {
        let Some(parameters) = parameters else { return make(self, None) };
        let (out, mut facts) = (self.code().temp(), Facts::default());
        facts.bound = parameters.iter().map(|it| it.name().to_string()).chain([TYPE_PARAMETERS.into()]).collect();
        self.begin_function(&format!("<generic parameters of {name}>"), parameters, ScopeKind::Function, facts);
        if is_class {
            let scope = &mut self.function().scope;
            *scope = crate::names::Scope::new(ScopeKind::Function, std::mem::take(&mut scope.facts), Some(name.into()));
            scope.is_class_heading = true;
        }
        self.function().scope.is_annotation = true;
        let made = parameters.iter().map(|parameter| self.type_parameter(parameter)).collect::<Result<Vec<_>>>()?;
        let tuple = self.register_of(TYPE_PARAMETERS).expect("the scope binds it");
        self.code().pack(Tag::Tuple, tuple, &made);
        let definition = make(self, Some(Src::Keep(tuple)))?;
        self.code().return_value(Src::Take(definition), 0);
        self.end_function(out)?;
        self.code().call(0, out, out, &[]);
        Ok(out)
    }

    pub fn type_alias(&mut self, statement: &StmtTypeAlias) -> Result<()> {
        let name = statement.name.as_name_expr().map_or("", |name| name.id.as_str());
        let alias = self.generic((name, false), statement.type_params.as_deref(), |this, parameters| {
            let (out, text, null) = (this.code().temp(), this.code().text(name), this.code().null());
            let value = this.deferred_value(name, Some(&statement.value))?;
            let alias = this.typing("_declare_alias", &[text, parameters.unwrap_or(null), value]);
            this.code().copy(out, alias);
            Ok(out)
        })?;
        self.store_name(name, Src::Take(alias));
        Ok(())
    }
}
