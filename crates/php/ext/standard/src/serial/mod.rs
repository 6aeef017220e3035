//! `serialize` and `unserialize`.
//!
//! Values are numbered as they are met, so that later ones can refer back. A call from a `Serializable` method
//! goes on with the numbers of the call that it is inside of.

pub mod read;
pub mod write;

use creole_php_runtime::class;
use creole_vm::{Cx, Type};

const INCOMPLETE: &str = "__PHP_Incomplete_Class";
const INCOMPLETE_NAME: &str = "__PHP_Incomplete_Class_Name";

/// Whether the class is anonymous, or has native state that it offers no way to save.
fn is_refused(cx: &Cx, class: &Type) -> bool {
    let payload = class.shape.plan().payload;
    let is_plain = payload.is::<()>() || payload.is::<creole_vm::Thrown>();
    class::name(class).contains("@anonymous")
        || class.language != &creole_php_runtime::PHP
        || ["Reflector", "SplFileInfo", "SensitiveParameterValue", "WeakMap", "Random\\Engine\\Secure"]
            .into_iter()
            .any(|name| class::derives_from(class, name))
        || !(is_plain || ["__serialize", "__sleep"].iter().any(|key| class::method(cx, class, key).is_some()))
}
