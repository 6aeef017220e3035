//! A generator expression that is the only argument of a builtin does that builtin's work in its own loop.
//!
//! It stays a generator, so its frame and its exceptions are as ever. It gets one more argument, the *sink*, which is
//! null if the callee turns out to be something else.

use crate::Compiler;
use creole_bytecode::{BinaryOp, Label, Reg, Src, Tag, Tags, emit};
use ruff_python_ast::{Expr, ExprCall, ExprGenerator};

#[derive(Clone, Copy, PartialEq)]
pub enum Consumer {
    /// Makes a list of all the items before it looks at any. The sink is that list.
    Collects,
    /// The sink is the sum of the leading integers, which is yielded in their place.
    Sums,
    /// Goes past the items that are this boolean.
    Skips(bool),
}

/// The generator expression, and the name and kind of the builtin that the callee is likely to be.
pub fn fusible(call: &ExprCall) -> Option<(&ExprGenerator, &str, Consumer)> {
    let ([Expr::Generator(generator)], []) = (&*call.arguments.args, &*call.arguments.keywords) else { return None };
    let name = match &*call.func {
        Expr::Name(name) if name.id != "join" => name.id.as_str(),
        Expr::Attribute(attribute) if attribute.attr.as_str() == "join" => "join",
        _ => return None,
    };
    let consumer = match name {
        "join" | "list" | "tuple" | "sorted" => Consumer::Collects,
        "sum" => Consumer::Sums,
        "any" | "all" => Consumer::Skips(name == "all"),
        _ => return None,
    };
    Some((generator, name, consumer))
}

impl Compiler<'_> {
    /// Jumps if the sink has taken the value, which is in a temporary.
    pub fn offer(&mut self, consumer: Consumer, sink: Reg, value: Reg, taken: Label) {
        let (refused, code) = (self.code().label(), self.code());
        code.branch_tag(Tag::Null.into(), true, refused, Src::Keep(sink), 0);
        match consumer {
            Consumer::Collects => emit!(code, PushItem, sink, Src::Take(value)),
            Consumer::Skips(skipped) => {
                code.branch_tag(Tag::Bool.into(), false, refused, Src::Keep(value), 0);
                code.branch_truth(!skipped, refused, Src::Keep(value));
                emit!(code, Clear, value);
            }
            Consumer::Sums => {
                let (other, adds) = (code.label(), code.label());
                code.branch_tag(Tag::Int.into(), false, other, Src::Keep(sink), 0);
                code.branch_tag(Tags::of(&[Tag::Int, Tag::Bool]), true, adds, Src::Keep(value), 0);
                code.bind(other);
                self.flush_sum(sink);
                let code = self.code();
                emit!(code, Jump, refused);
                code.bind(adds);
                code.binary(BinaryOp::Add, 0, sink, Src::Keep(sink), Src::Take(value));
            }
        }
        emit!(self.code(), Jump, taken);
        self.code().bind(refused);
    }

    /// Yields the sum so far, if there is one, and ends the fusion.
    pub fn flush_sum(&mut self, sink: Reg) {
        let code = self.code();
        let (mark, sent, done, null) = (code.mark(), code.temp(), code.label(), code.null());
        code.branch_tag(Tag::Null.into(), true, done, Src::Keep(sink), 0);
        emit!(code, Yield, sent, Src::Keep(sink));
        code.discard(Src::Take(sent));
        code.copy(sink, null);
        code.bind(done);
        code.release(mark);
    }

    /// The argument for a call that [`fusible`] has accepted.
    pub fn fused_argument(
        &mut self,
        callee: Reg,
        (generator, name, consumer): (&ExprGenerator, &str, Consumer),
    ) -> crate::Result<Src> {
        let (sink, name) = (self.code().temp(), self.code().text(name));
        let mark = self.code().mark();
        self.code().extension(sink, "py.sink", &[Src::Keep(callee), name]);
        let items = self.generator_expression(generator, Some((consumer, sink)))?;
        let code = self.code();
        match consumer {
            Consumer::Collects => code.extension(sink, "py.collected", &[items, Src::Take(sink)]),
            _ => code.copy(sink, items),
        }
        code.release(mark);
        Ok(Src::Take(sink))
    }
}
