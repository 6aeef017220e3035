//! Printing statements.

use super::Printer;
use crate::Stmt;
use crate::names::spelled;
use php_ast::StmtKind;

impl Printer<'_> {
    pub(super) fn block(&mut self, statements: &[Stmt<'_>]) -> String {
        self.braced(|this| this.lines(statements))
    }

    fn body(&mut self, statement: &Stmt<'_>) -> String {
        self.block(std::slice::from_ref(statement))
    }

    fn lines(&mut self, statements: &[Stmt<'_>]) -> String {
        statements.iter().map(|statement| self.line(statement)).collect()
    }

    /// A line of its own for each item of a statement that takes several.
    fn each<T>(&mut self, items: &[T], mut print: impl FnMut(&mut Self, &T) -> String) -> String {
        items.iter().map(|item| format!("{}{};\n", self.margin(), print(self, item))).collect()
    }

    fn jump(&mut self, keyword: &str, operand: Option<&crate::Expr<'_>>) -> String {
        format!("{keyword}{};", operand.map(|it| format!(" {}", self.expression(it))).unwrap_or_default())
    }

    fn choice(&mut self, it: &php_ast::IfStmt<'_, '_>) -> String {
        let mut text = format!("if ({}) {}", self.expression(&it.condition), self.body(it.then_branch));
        for branch in it.elseif_branches.iter() {
            text += &format!(" elseif ({}) {}", self.expression(&branch.condition), self.body(&branch.body));
        }
        match it.else_branch {
            Some(Stmt { kind: StmtKind::If(next), .. }) => format!("{text} else {}", self.choice(next)),
            Some(other) => format!("{text} else {}", self.body(other)),
            None => text,
        }
    }

    fn case(&mut self, it: &php_ast::SwitchCase<'_, '_>) -> String {
        let head = it.value.as_ref().map_or("default".into(), |value| format!("case {}", self.expression(value)));
        self.indentation += 1;
        let body = self.lines(&it.body);
        self.indentation -= 1;
        format!("{}{head}:\n{body}", self.margin())
    }

    fn attempt(&mut self, it: &php_ast::TryCatchStmt<'_, '_>) -> String {
        let mut text = format!("try {}", self.block(&it.body.stmts));
        for catch in it.catches.iter() {
            let classes = catch.types.iter().map(spelled).collect::<Vec<_>>().join(" | ");
            let variable = catch.var.as_ref().map(|name| format!(" ${}", name.or_error())).unwrap_or_default();
            text += &format!(" catch ({classes}{variable}) {}", self.block(&catch.body.stmts));
        }
        text + &it.finally.as_ref().map(|block| format!(" finally {}", self.block(&block.stmts))).unwrap_or_default()
    }

    fn line(&mut self, statement: &Stmt<'_>) -> String {
        let text = match &statement.kind {
            StmtKind::Nop => return String::new(),
            StmtKind::Block(block) => return self.lines(&block.stmts),
            StmtKind::Echo(all) => return self.each(all, |this, it| format!("echo {}", this.expression(it))),
            StmtKind::Global(all) => return self.each(all, |this, it| format!("global {}", this.expression(it))),
            StmtKind::Unset(all) => return self.each(all, |this, it| format!("unset({})", this.expression(it))),
            StmtKind::StaticVar(all) => {
                return self.each(all, |this, it| {
                    format!("static ${}{}", it.name.or_error(), this.default(it.default.as_ref()))
                });
            }
            StmtKind::Expression(it) => self.expression(it) + ";",
            StmtKind::Throw(it) => self.jump("throw", Some(it)),
            StmtKind::Return(it) => self.jump("return", *it),
            StmtKind::Break(it) => self.jump("break", *it),
            StmtKind::Continue(it) => self.jump("continue", *it),
            StmtKind::If(it) => self.choice(it),
            StmtKind::While(it) => format!("while ({}) {}", self.expression(&it.condition), self.body(it.body)),
            StmtKind::DoWhile(it) => format!("do {} while ({});", self.body(it.body), self.expression(&it.condition)),
            StmtKind::For(it) => {
                let [start, test, step] = [&it.init, &it.condition, &it.update].map(|part| self.expressions(part));
                let spaced = |part: String| if part.is_empty() { part } else { format!(" {part}") };
                format!("for ({start};{};{}) {}", spaced(test), spaced(step), self.body(it.body))
            }
            StmtKind::Foreach(it) => {
                let (subject, key) = (
                    self.expression(&it.expr),
                    it.key.as_ref().map(|key| self.expression(key) + " => ").unwrap_or_default(),
                );
                format!(
                    "foreach ({subject} as {key}{}{}) {}",
                    if it.by_ref { "&" } else { "" },
                    self.expression(&it.value),
                    self.body(it.body)
                )
            }
            StmtKind::Switch(it) => format!(
                "switch ({}) {}",
                self.expression(&it.expr),
                self.braced(|this| it.body.cases.iter().map(|it| this.case(it)).collect())
            ),
            StmtKind::TryCatch(it) => self.attempt(it),
            _ => self.declaration(statement).map_or_else(|| self.text.slice(statement.span).into(), |text| text + "\n"),
        };
        format!("{}{text}\n", self.margin())
    }
}
