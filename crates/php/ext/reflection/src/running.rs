//! Where generators stand.

use creole_heap::{Array, Native, Value};
use creole_php_runtime::{generator, scope};
use creole_php_support::record;
use creole_vm::{Cx, Generator, GeneratorState, builtins};

#[builtins]
impl Statics {
    fn function(_: &Value, generator: Native<Generator>) -> Value {
        generator.frame().function()
    }

    /// Null once it has ended.
    fn generator(cx: &mut Cx, _: &Value, generator: Native<Generator>) -> Option<Array> {
        let running = || {
            cx.frames()
                .find(|frame| std::ptr::eq(frame.code(), generator.code()))
                .filter(|_| generator.state() == GeneratorState::Running)
        };
        let (frame, proto) = (generator.resting_frame().or_else(running)?, generator.code().proto);
        let line = if generator.state() == GeneratorState::Fresh {
            proto.line
        } else {
            proto.position(frame.pc().saturating_sub(1)).line
        };
        let inner = frame.registers(cx).iter().find_map(generator::delegated);
        Some(record! {
            "file" => frame.code().path(), "line" => line, "this" => scope::local(cx, frame, "this"),  "inner" => inner,
        })
    }
}
