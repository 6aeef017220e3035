//! `cmath`, on the C library's complex functions.

use creole_heap::{Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::complex;
use creole_python_runtime::{ModuleDef, attribute, bail, protocol};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::f64::consts;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Elementary::BUILTINS, Functions::BUILTINS],
    finish: Some(|cx, names| {
        for (name, number) in
            [("pi", consts::PI), ("e", consts::E), ("tau", consts::TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)]
        {
            names.set(cx, name, number);
        }
        for (name, part) in [("infj", f64::INFINITY), ("nanj", f64::NAN)] {
            let number = complex::new(cx, 0.0, part);
            names.set(cx, name, number);
        }
        Ok(())
    }),
    ..ModuleDef::new("cmath")
};

/// Passed as C's `double complex` is.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Number(f64, f64);

impl FromArg<'_> for Number {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        match complex::try_convert(cx, value)? {
            Some(number) => Ok(Self(number.real, number.imaginary)),
            None => bail!(cx, TYPE_ERROR, "must be real number, not {}", type_name(cx, value)),
        }
    }
}

impl Number {
    fn any(self, test: fn(f64) -> bool) -> bool {
        test(self.0) || test(self.1)
    }

    /// An infinity from a finite argument is an overflow if the function grows fast, and otherwise a pole.
    fn judged(self, cx: &mut Cx, argument: Self, grows_fast: bool) -> Result<Value> {
        let is_new_infinity = self.any(f64::is_infinite) && Functions::isfinite(argument);
        if is_new_infinity && grows_fast {
            bail!(cx, OVERFLOW_ERROR, "math range error");
        } else if is_new_infinity || (self.any(f64::is_nan) && !argument.any(f64::is_nan)) {
            bail!(cx, VALUE_ERROR, "math domain error");
        }
        Ok(complex::new(cx, self.0, self.1))
    }
}

macro_rules! elementary {
    ($($name:ident $function:ident $grows_fast:literal),*) => {
        // SAFETY: each takes and gives a `double complex`, and has no other effect than on `errno`.
        unsafe extern "C" {
            $(safe fn $function(number: Number) -> Number;)*
            safe fn clog(number: Number) -> Number;
        }

        #[builtins]
        impl Elementary {
            $(fn $name(cx: &mut Cx, z: Number) -> Result<Value> { $function(z).judged(cx, z, $grows_fast) })*
        }
    };
}

elementary!(
    sqrt csqrt false, exp cexp true, sin csin true, cos ccos true, tan ctan false, sinh csinh true, cosh ccosh true,
    tanh ctanh false, asin casin false, acos cacos false, atan catan false, asinh casinh false, acosh cacosh false,
    atanh catanh false
);

#[builtins]
impl Functions {
    fn log(cx: &mut Cx, z: Number, base: Option<Number>) -> Result<Value> {
        let natural = clog(z).judged(cx, z, false)?;
        let Some(base) = base else { return Ok(natural) };
        let divisor = clog(base).judged(cx, base, false)?;
        match protocol::truth(cx, &divisor)? {
            true => attribute::call_method(cx, &natural, "__truediv__", &[divisor]),
            false => bail!(cx, VALUE_ERROR, "math domain error"),
        }
    }

    fn log10(cx: &mut Cx, z: Number) -> Result<Value> {
        let Number(real, imaginary) = clog(z);
        Number(real / consts::LN_10, imaginary / consts::LN_10).judged(cx, z, false)
    }

    fn phase(z: Number) -> f64 {
        z.1.atan2(z.0)
    }

    fn polar(cx: &mut Cx, z: Number) -> Result<Tuple> {
        Number(z.0.hypot(z.1), 0.0).judged(cx, z, true).map(|_| Tuple::new([z.0.hypot(z.1), Self::phase(z)]))
    }

    fn rect(cx: &mut Cx, r: f64, phi: f64) -> Result<Value> {
        let imaginary = if phi == 0.0 { phi * r.signum() } else { r * phi.sin() };
        Number(r * phi.cos(), imaginary).judged(cx, Number(r, phi), true)
    }

    fn isfinite(z: Number) -> bool {
        z.0.is_finite() && z.1.is_finite()
    }

    fn isinf(z: Number) -> bool {
        z.any(f64::is_infinite)
    }

    fn isnan(z: Number) -> bool {
        z.any(f64::is_nan)
    }

    fn isclose(
        cx: &mut Cx,
        a: Number,
        b: Number,
        #[named]
        #[default(1e-9)]
        rel_tol: f64,
        #[named]
        #[default(0.0)]
        abs_tol: f64,
    ) -> Result<bool> {
        if rel_tol < 0.0 || abs_tol < 0.0 {
            bail!(cx, VALUE_ERROR, "tolerances must be non-negative");
        }
        let tolerance = abs_tol.max(rel_tol * a.0.hypot(a.1).max(b.0.hypot(b.1)));
        Ok(a == b || (!Self::isinf(a) && !Self::isinf(b) && (a.0 - b.0).hypot(a.1 - b.1) <= tolerance))
    }
}
