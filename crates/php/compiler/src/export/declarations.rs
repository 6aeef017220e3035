//! Printing functions, classes and their members.

use super::Printer;
use crate::names::spelled;
use crate::{Expr, Stmt};
use php_ast::{
    Attribute, ClassMember, ClassMemberKind, EnumMemberKind, Modifiers, Name, Param, PropertyHook, PropertyHookBody,
    StmtKind, TypeHint, Visibility,
};

/// The words whose conditions hold, each with a space after it.
fn words(all: &[(bool, &str)]) -> String {
    all.iter().filter(|(holds, _)| *holds).map(|(_, word)| format!("{word} ")).collect()
}

fn modifiers(it: &Modifiers, implied: Option<Visibility>) -> String {
    let word = |visibility| match visibility {
        Visibility::Public => "public",
        Visibility::Protected => "protected",
        _ => "private",
    };
    let getters = it.visibility.or(implied).map(|it| format!("{} ", word(it))).unwrap_or_default();
    let setters = it.set_visibility.map(|it| format!("{}(set) ", word(it))).unwrap_or_default();
    getters
        + &setters
        + &words(&[
            (it.is_static, "static"),
            (it.is_abstract, "abstract"),
            (it.is_final, "final"),
            (it.is_readonly, "readonly"),
        ])
}

fn related<'n>(keyword: &str, names: impl IntoIterator<Item = &'n Name<'n, 'n>>) -> String {
    let names: Vec<_> = names.into_iter().map(spelled).collect();
    if names.is_empty() { String::new() } else { format!(" {keyword} {}", names.join(", ")) }
}

fn ampersand(by_reference: bool) -> &'static str {
    if by_reference { "&" } else { "" }
}

impl Printer<'_> {
    pub(super) fn default(&mut self, value: Option<&Expr<'_>>) -> String {
        value.map(|value| format!(" = {}", self.expression(value))).unwrap_or_default()
    }

    fn hint(&self, before: &str, hint: Option<&TypeHint<'_, '_>>, after: &str) -> String {
        hint.map(|hint| format!("{before}{}{after}", self.text.slice(hint.span).replace(char::is_whitespace, "")))
            .unwrap_or_default()
    }

    fn attributes(&mut self, all: &[Attribute<'_, '_>], after: &str) -> String {
        let print = |it: &Attribute<'_, '_>| {
            let arguments = if it.args.is_empty() { String::new() } else { format!("({})", self.arguments(&it.args)) };
            format!("#[{}{arguments}]{after}", spelled(&it.name))
        };
        all.iter().map(print).collect()
    }

    fn attribute_lines(&mut self, all: &[Attribute<'_, '_>]) -> String {
        self.attributes(all, &format!("\n{}", self.margin()))
    }

    fn parameters(&mut self, all: &[Param<'_, '_>]) -> String {
        let list = self.list(all, |this, it| {
            let before = this.attributes(&it.attributes, " ")
                + &modifiers(&it.modifiers, None)
                + &this.hint("", it.type_hint.as_ref(), " ");
            let name =
                format!("{}{}${}", ampersand(it.by_ref), if it.variadic { "..." } else { "" }, it.name.or_error());
            before + &name + &this.default(it.default.as_ref()) + &this.hooks(&it.hooks)
        });
        format!("({list})")
    }

    fn hooks(&mut self, all: &[PropertyHook<'_, '_>]) -> String {
        let hook = |this: &mut Self, it: &PropertyHook<'_, '_>| {
            let head = format!("{}{}{}", this.margin(), modifiers(&it.modifiers, None), this.text.slice(it.name_span));
            match &it.body {
                PropertyHookBody::Block(block) => format!("{head} {}\n", this.block(&block.stmts)),
                PropertyHookBody::Expression(value) => format!("{head} => {};\n", this.expression(value)),
                _ => head + ";\n",
            }
        };
        if all.is_empty() {
            String::new()
        } else {
            format!(" {}", self.braced(|this| all.iter().map(|it| hook(this, it)).collect()))
        }
    }

    pub(super) fn closure(&mut self, it: &php_ast::ClosureExpr<'_, '_>) -> String {
        let head = format!(
            "{}{}function {}",
            self.attributes(&it.attributes, " "),
            words(&[(it.is_static, "static")]),
            ampersand(it.by_ref)
        );
        let used = self.list(&it.use_vars, |_, it| format!("{}${}", ampersand(it.by_ref), it.name.or_error()));
        let used = if used.is_empty() { used } else { format!(" use({used})") };
        format!(
            "{head}{}{used}{} {}",
            self.parameters(&it.params),
            self.hint(": ", it.return_type.as_ref(), ""),
            self.block(&it.body.stmts)
        )
    }

    pub(super) fn arrow_function(&mut self, it: &php_ast::ArrowFunctionExpr<'_, '_>) -> String {
        let head = format!(
            "{}{}fn{}",
            self.attributes(&it.attributes, " "),
            words(&[(it.is_static, "static")]),
            ampersand(it.by_ref)
        );
        format!(
            "{head}{}{} => {}",
            self.parameters(&it.params),
            self.hint(": ", it.return_type.as_ref(), ""),
            self.expression(it.body)
        )
    }

    fn method(&mut self, it: &php_ast::MethodDecl<'_, '_>) -> String {
        let head = self.attribute_lines(&it.attributes) + &modifiers(&it.modifiers, Some(Visibility::Public));
        let signature = self.parameters(&it.params) + &self.hint(": ", it.return_type.as_ref(), "");
        let body = it.body.as_ref().map_or(";".into(), |body| format!(" {}", self.block(&body.stmts)));
        format!("{head}function {}{}{signature}{body}\n", ampersand(it.by_ref), it.name.or_error())
    }

    fn constant(&mut self, it: &php_ast::ClassConstDecl<'_, '_>) -> String {
        let head = self.attribute_lines(&it.attributes) + &modifiers(&it.modifiers, Some(Visibility::Public));
        format!(
            "{head}const {}{}{};",
            self.hint("", it.type_hint, " "),
            it.name.or_error(),
            self.default(Some(&it.value))
        )
    }

    fn members(&mut self, all: &[ClassMember<'_, '_>]) -> String {
        let member = |this: &mut Self, member: &ClassMember<'_, '_>| match &member.kind {
            ClassMemberKind::Method(it) => this.method(it),
            ClassMemberKind::ClassConst(it) => this.constant(it),
            ClassMemberKind::Property(it) => {
                let head = this.attribute_lines(&it.attributes)
                    + &modifiers(&it.modifiers, Some(Visibility::Public))
                    + &this.hint("", it.type_hint.as_ref(), " ");
                let end = if it.hooks.is_empty() { ";".into() } else { this.hooks(&it.hooks) };
                format!("{head}${}{}{end}", it.name.or_error(), this.default(it.default.as_ref()))
            }
            _ => this.text.slice(member.span).into(),
        };
        self.braced(|this| all.iter().map(|it| format!("{}{}\n", this.margin(), member(this, it))).collect())
    }

    fn class_body(&mut self, it: &php_ast::ClassDecl<'_, '_>) -> String {
        format!(
            "{}{} {}",
            related("extends", &it.extends),
            related("implements", it.implements.iter()),
            self.members(&it.body.members)
        )
    }

    pub(super) fn anonymous_class(
        &mut self,
        it: &php_ast::ClassDecl<'_, '_>,
        arguments: &[php_ast::Arg<'_, '_>],
    ) -> String {
        let arguments = if arguments.is_empty() { String::new() } else { format!("({})", self.arguments(arguments)) };
        format!("new {}class{arguments}{}", self.attributes(&it.attributes, " "), self.class_body(it))
    }

    fn enumeration(&mut self, it: &php_ast::EnumDecl<'_, '_>) -> String {
        let member = |this: &mut Self, member: &php_ast::EnumMember<'_, '_>| match &member.kind {
            EnumMemberKind::Case(it) => format!(
                "{}case {}{};",
                this.attribute_lines(&it.attributes),
                it.name.or_error(),
                this.default(it.value.as_ref())
            ),
            EnumMemberKind::Method(it) => this.method(it),
            EnumMemberKind::ClassConst(it) => this.constant(it),
            _ => this.text.slice(member.span).into(),
        };
        let backing = it.scalar_type.as_ref().map(|name| format!(": {}", spelled(name))).unwrap_or_default();
        let body = self.braced(|this| {
            it.body.members.iter().map(|it| format!("{}{}\n", this.margin(), member(this, it))).collect()
        });
        format!("enum {}{backing}{} {body}", it.name.or_error(), related("implements", it.implements.iter()))
    }

    pub(super) fn declaration(&mut self, statement: &Stmt<'_>) -> Option<String> {
        let (attributes, text) = match &statement.kind {
            StmtKind::Function(it) => {
                let signature = self.parameters(&it.params) + &self.hint(": ", it.return_type.as_ref(), "");
                (
                    &it.attributes,
                    format!(
                        "function {}{}{signature} {}",
                        ampersand(it.by_ref),
                        it.name.or_error(),
                        self.block(&it.body.stmts)
                    ),
                )
            }
            StmtKind::Class(it) => {
                let kind = words(&[
                    (it.modifiers.is_abstract, "abstract"),
                    (it.modifiers.is_final, "final"),
                    (it.modifiers.is_readonly, "readonly"),
                ]);
                (&it.attributes, format!("{kind}class {}{}", it.name.as_ref()?.or_error(), self.class_body(it)))
            }
            StmtKind::Interface(it) => (
                &it.attributes,
                format!(
                    "interface {}{} {}",
                    it.name.or_error(),
                    related("extends", it.extends.iter()),
                    self.members(&it.body.members)
                ),
            ),
            StmtKind::Trait(it) => {
                (&it.attributes, format!("trait {} {}", it.name.or_error(), self.members(&it.body.members)))
            }
            StmtKind::Enum(it) => (&it.attributes, self.enumeration(it)),
            _ => return None,
        };
        Some(self.attribute_lines(attributes) + &text)
    }
}
