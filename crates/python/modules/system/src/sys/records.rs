//! What `sys` says about the language's version, the implementation, its flags, numbers and hashes.

use creole_heap::{Dict, Value};
use creole_python_runtime::types::{complex, float, namespace};
use creole_python_runtime::{State, TypeDef, mapping, record};
use creole_vm::Cx;

/// Adds a tuple whose items also have names, and gives it. The number says how many fields are items.
macro_rules! add_record {
    ($cx:ident, $names:ident, $name:literal, $items:literal, $($field:ident: $value:expr),*) => {{
        static CLASS: TypeDef = record!("sys", $name, $items, [$($field)*]);
        let value = record::new($cx, &CLASS, [$(Value::from($value)),*]);
        $names.set($cx, $name, &value);
        value
    }};
}

const MAJOR: i64 = 3;
const MINOR: i64 = 14;
/// How `hexversion` spells the release level `final`.
const FINAL: i64 = 0xF0;

pub fn add(cx: &mut Cx, names: &Dict) {
    let (settings, hexversion) = (cx.state::<State>().settings.borrow().clone(), MAJOR << 24 | MINOR << 16 | FINAL);
    let version = add_record!(cx, names, "version_info", 5, major: MAJOR, minor: MINOR, micro: 0, releaselevel: "final", serial: 0);
    add_record!(cx, names, "float_info", 11,
        max: f64::MAX, max_exp: f64::MAX_EXP, max_10_exp: f64::MAX_10_EXP, min: f64::MIN_POSITIVE,
        min_exp: f64::MIN_EXP, min_10_exp: f64::MIN_10_EXP, dig: f64::DIGITS, mant_dig: f64::MANTISSA_DIGITS,
        epsilon: f64::EPSILON, radix: f64::RADIX, rounds: 1);
    add_record!(cx, names, "hash_info", 9,
        width: i64::BITS, modulus: mapping::HASH_MODULUS, inf: float::HASH_OF_INFINITY, nan: 0,
        imag: complex::HASH_OF_UNIT, algorithm: "foldhash", hash_bits: 63, seed_bits: 64, cutoff: 0);
    add_record!(cx, names, "int_info", 4,
        bits_per_digit: 30, sizeof_digit: 4, default_max_str_digits: 4300, str_digits_check_threshold: 640);
    add_record!(cx, names, "thread_info", 3, name: "pthread", lock: (), version: ());
    add_record!(cx, names, "flags", 18,
        debug: 0, inspect: i64::from(settings.is_interactive), interactive: i64::from(settings.is_interactive), optimize: i64::from(settings.optimisation), dont_write_bytecode: 1,
        no_user_site: 1, no_site: i64::from(settings.skips_site),
        ignore_environment: i64::from(settings.ignores_environment), verbose: i64::from(settings.is_verbose), bytes_warning: i64::from(settings.bytes_warnings), quiet: 0,
        hash_randomization: 1, isolated: i64::from(settings.is_isolated), dev_mode: settings.extra_options.iter().any(|option| option == "dev"), utf8_mode: 1,
        warn_default_encoding: 0, safe_path: settings.has_safe_path, int_max_str_digits: 4300, gil: (),
        thread_inherit_context: 0, context_aware_warnings: 0);
    let implementation = namespace::SIMPLE_NAMESPACE.make(cx, ());
    for (name, value) in [
        ("name", "creole".into()),
        ("cache_tag", format!("creole-{MAJOR}{MINOR}").into()),
        ("version", version),
        ("hexversion", hexversion.into()),
        ("supports_isolated_interpreters", false.into()),
    ] {
        implementation.object().set_attribute(cx, &name.into(), value);
    }
    names.set(cx, "version", format!("{MAJOR}.{MINOR}.0 (main) [Creole {}]", env!("CARGO_PKG_VERSION")));
    names.set(cx, "hexversion", hexversion);
    names.set(cx, "implementation", implementation);
}
