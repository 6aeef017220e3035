//! `yield` and `yield from`.

use crate::{Compiler, Result};
use creole_bytecode::{Reg, Src, Tag, emit};

impl Compiler<'_> {
    pub fn start_generator(&mut self) {
        let code = self.code();
        (code.proto.key_register, code.proto.flags.generator) = (Some(code.proto.locals.len() as u32), true);
        let [.., counter] = [".key", ".current", ".counter"].map(|name| code.local(name));
        emit!(code, LoadInt, counter, 0);
        emit!(code, Generate);
    }

    pub fn yield_expression(&mut self, node: &php_ast::YieldExpr<'_, '_>, span: php_ast::Span) -> Result<Reg> {
        let Some(key) = self.code().proto.key_register.map(Reg::Local) else {
            return self.refuse("The \"yield\" expression can only be used inside a function", span);
        };
        let (current, counter, out, mark) = (key.offset(1), key.offset(2), self.code().temp(), self.code().mark());
        let by_reference = self.code().proto.declaration.returns_reference;
        let given_key = node.key.map(|key| self.value(key)).transpose()?;
        let value = match node.value {
            Some(_) if by_reference => {
                self.reference_or(node.value, "Only variable references should be yielded by reference")?
            }
            None if by_reference => self.reference_or(None, "")?,
            Some(value) => self.value(value)?,
            None => self.code().null(),
        };
        let code = self.at(span);
        if node.is_from {
            self.delegate(value, key, out);
        } else {
            if by_reference {
                emit!(code, Bind, current, value)
            } else {
                code.copy(current, value)
            }
            code.copy(key, given_key.unwrap_or(Src::Keep(counter)));
            match given_key {
                Some(_) => code.extension(counter, "php.next_key", &[Src::Keep(counter), Src::Keep(key)]),
                None => emit!(code, AddInt, counter, counter, 1),
            }
            emit!(code, Yield, out, current);
        }
        self.code().release(mark);
        Ok(out)
    }

    fn delegate(&mut self, iterable: Src, key: Reg, out: Reg) {
        let (code, current) = (self.code(), key.offset(1));
        let source = code.compute("php.delegate", &[iterable]);
        let [choose, send, stepped, yielded, thrown, done] = [(); 6].map(|()| code.label());
        let (direct, sent, null) = (code.temps(3), code.temp(), code.null());
        code.extension(direct, "php.sole_generator", &[source.kept()]);
        code.copy(sent, null);
        emit!(code, Jump, choose);
        code.bind(thrown);
        code.extension(current, "php.delegate_throw", &[source.kept(), Src::Take(sent)]);
        emit!(code, Jump, stepped);
        code.bind(send);
        code.extension(current, "php.delegate_send", &[source.kept(), Src::Take(sent)]);
        code.bind(stepped);
        code.branch_tag(Tag::Unset.into(), true, done, Src::Keep(current), 0);
        code.extension(key, "php.delegate_key", &[source.kept()]);
        code.bind(yielded);
        emit!(code, Yield, sent, current);
        code.handle(yielded, thrown, sent);
        // With nothing to send, a loop resumes a generator.
        code.bind(choose);
        code.branch_tag(Tag::Null.into(), false, send, Src::Keep(sent), 0);
        code.branch_tag(Tag::Object.into(), false, send, Src::Keep(direct), 0);
        emit!(code, NextPair, yielded, direct, key, current);
        code.bind(done);
        emit!(code, Clear, direct);
        code.extension(out, "php.delegate_result", &[source]);
    }
}
