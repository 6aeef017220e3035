//! `_json`.

mod decode;
mod encode;
use creole_python_runtime::ModuleDef;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[decode::Functions::BUILTINS, encode::Functions::BUILTINS],
    finish: Some(|cx, names| {
        for (name, definition) in [("make_scanner", &decode::SCANNER), ("make_encoder", &encode::ENCODER)] {
            let class = definition.value(cx);
            names.set(cx, name, class);
        }
        Ok(())
    }),
    ..ModuleDef::new("_json")
};
