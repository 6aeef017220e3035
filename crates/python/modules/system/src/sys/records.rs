//! What `sys` says about the language's version, the implementation, floats and hashes.

use creole_heap::{Dict, Object, Tuple, Value};
use creole_python_runtime::types::{complex, float, tuple::TUPLE};
use creole_python_runtime::{Boxed, TypeDef, mapping, protocol};
use creole_vm::{Cx, Result, builtins};

/// A tuple whose items also have names, and the function that makes its one instance.
macro_rules! record {
    ($name:ident { $($field:ident: $value:expr),* $(,)? }) => {
        fn $name(cx: &mut Cx) -> Value {
            static CLASS: TypeDef = TypeDef {
                module: "sys",
                bases: &[&TUPLE],
                methods: &[Methods::BUILTINS],
                getters: &[Getters::BUILTINS],
                is_final: true,
                ..TypeDef::with_payload::<Boxed>(stringify!($name))
            };

            #[builtins]
            impl Getters {$(
                fn $field(_this: Tuple) -> Value {
                    $value.into()
                }
            )*}

            #[builtins]
            impl Methods {
                fn __repr__(cx: &mut Cx, _this: Tuple) -> Result<String> {
                    let fields = [$(format!("{}={}", stringify!($field), protocol::repr(cx, &$value.into())?)),*];
                    Ok(format!("sys.{}({})", stringify!($name), fields.join(", ")))
                }
            }

            CLASS.make(cx, Boxed(Tuple::new([$(Value::from($value)),*]).into())).into()
        }
    };
}

const MAJOR: i64 = 3;
const MINOR: i64 = 14;
/// How `hexversion` spells the release level `final`.
const FINAL: i64 = 0xF0;

record!(version_info { major: MAJOR, minor: MINOR, micro: 0, releaselevel: "final", serial: 0 });

record!(float_info {
    max: f64::MAX,
    max_exp: f64::MAX_EXP,
    max_10_exp: f64::MAX_10_EXP,
    min: f64::MIN_POSITIVE,
    min_exp: f64::MIN_EXP,
    min_10_exp: f64::MIN_10_EXP,
    dig: f64::DIGITS,
    mant_dig: f64::MANTISSA_DIGITS,
    epsilon: f64::EPSILON,
    radix: f64::RADIX,
    rounds: 1,
});

record!(hash_info {
    width: i64::BITS,
    modulus: mapping::HASH_MODULUS,
    inf: float::HASH_OF_INFINITY,
    nan: 0,
    imag: complex::HASH_OF_UNIT,
    algorithm: "foldhash",
    hash_bits: 63,
    seed_bits: 0,
    cutoff: 0,
});

static IMPLEMENTATION: TypeDef = TypeDef { module: "sys", has_dict: true, ..TypeDef::new("implementation") };

pub fn add(cx: &mut Cx, names: &Dict) {
    let (version, floats, hashes) = (version_info(cx), float_info(cx), hash_info(cx));
    let hexversion = MAJOR << 24 | MINOR << 16 | FINAL;
    let implementation = Object::new(IMPLEMENTATION.get(cx).shape);
    for (name, value) in [
        ("name", "creole".into()),
        ("version", version.clone()),
        ("hexversion", hexversion.into()),
        ("cache_tag", Value::NULL),
    ] {
        implementation.set_attribute(cx, &name.into(), value);
    }
    names.set(cx, "version", format!("{MAJOR}.{MINOR}.0 (Creole {})", env!("CARGO_PKG_VERSION")));
    names.set(cx, "version_info", version);
    names.set(cx, "hexversion", hexversion);
    names.set(cx, "implementation", implementation);
    names.set(cx, "float_info", floats);
    names.set(cx, "hash_info", hashes);
}
