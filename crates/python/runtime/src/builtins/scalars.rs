//! The builtins for numbers and text.

use crate::native::type_name;
use crate::types::int::{Index, digits};
use crate::types::object::is_not_implemented;
use crate::types::text::Strand;
use crate::{TypeDef, bail, protocol, types};
use creole_bytecode::BinaryOp;
use creole_heap::{Kind, Str, Tuple, Value};
use creole_vm::{Builtin, Cx, Result, builtins};

pub static FUNCTIONS: &[&[Builtin]] = &[Scalars::BUILTINS];

pub static TYPES: &[&TypeDef] = &[
    &types::int::BOOL,
    &types::int::INT,
    &types::float::FLOAT,
    &types::complex::COMPLEX,
    &types::text::STR,
    &types::bytes::BYTES,
    &types::bytes::BYTE_ARRAY,
];

#[builtins]
impl Scalars {
    #[intrinsic(Absolute)]
    fn abs(cx: &mut Cx, x: &Value) -> Result<Value> {
        match protocol::call_special(cx, x, "__abs__", &[])? {
            Some(result) => Ok(result),
            None => bail!(cx, TYPE_ERROR, "bad operand type for abs(): '{}'", type_name(cx, x)),
        }
    }

    #[intrinsic(CharacterCode)]
    fn ord(cx: &mut Cx, character: &Value) -> Result<u32> {
        let Some(strand) = Strand::of(cx, character) else {
            bail!(cx, TYPE_ERROR, "ord() expected string of length 1, but {} found", type_name(cx, character))
        };
        match strand.unit_at(0) {
            Some((unit, end)) if end == strand.len() => Ok(unit),
            _ => bail!(cx, TYPE_ERROR, "ord() expected a character, but string of length {} found", strand.count()),
        }
    }

    #[intrinsic(Character)]
    fn chr(cx: &mut Cx, i: Index) -> Result<Str> {
        match i.get().saturated() {
            code @ 0..0x11_0000 => Ok(Str::from_code_point(code as u32)),
            _ => bail!(cx, VALUE_ERROR, "chr() arg not in range(0x110000)"),
        }
    }

    fn round(cx: &mut Cx, number: &Value, ndigits: Option<Value>) -> Result<Value> {
        let ndigits = ndigits.filter(|digits| !digits.is_null());
        if let Some(number) = number.as_float() {
            let places = ndigits.map(|digits| Index::of(cx, &digits)).transpose()?;
            return types::float::round(cx, number, places);
        }
        match protocol::call_special(cx, number, "__round__", ndigits.as_slice())? {
            Some(result) => Ok(result),
            None => bail!(cx, TYPE_ERROR, "type {} doesn't define __round__ method", type_name(cx, number)),
        }
    }

    fn pow(cx: &mut Cx, base: &Value, exp: &Value, mod_: Option<&Value>) -> Result<Value> {
        let Some(modulus) = mod_.filter(|modulus| !modulus.is_null()) else {
            return protocol::binary(cx, BinaryOp::Pow, false, base, exp);
        };
        if [base, exp, modulus].iter().any(|operand| operand.as_float().is_some()) {
            bail!(cx, TYPE_ERROR, "pow() 3rd argument not allowed unless all arguments are integers");
        }
        let mut attempts = [(base, "__pow__", exp), (exp, "__rpow__", base)];
        let (left, right) = (crate::type_of(cx, base), crate::type_of(cx, exp));
        if left != right && right.is_subtype(left) {
            attempts.reverse();
        }
        for (receiver, special, other) in attempts {
            let result = protocol::call_special(cx, receiver, special, &[other.clone(), modulus.clone()])?;
            if let Some(result) = result.filter(|result| !is_not_implemented(result)) {
                return Ok(result);
            }
        }
        let [base, exp, modulus] = [base, exp, modulus].map(|operand| type_name(cx, operand));
        bail!(cx, TYPE_ERROR, "unsupported operand type(s) for ** or pow(): '{base}', '{exp}', '{modulus}'")
    }

    fn divmod(cx: &mut Cx, x: &Value, y: &Value) -> Result<Value> {
        if let (Kind::Int(x), Kind::Int(y @ 1..)) = (x.kind(), y.kind()) {
            return Ok(Tuple::new([x.div_euclid(y), x.rem_euclid(y)]).into());
        }
        match protocol::dispatch(cx, x, y, ["__divmod__", "__rdivmod__"], false)? {
            Some(result) => Ok(result),
            None => {
                let (x, y) = (type_name(cx, x), type_name(cx, y));
                bail!(cx, TYPE_ERROR, "unsupported operand type(s) for divmod(): '{x}' and '{y}'")
            }
        }
    }

    fn hex(cx: &mut Cx, integer: Index) -> Result<Str> {
        digits::spell(cx, integer.get(), "0x", 16)
    }

    fn oct(cx: &mut Cx, integer: Index) -> Result<Str> {
        digits::spell(cx, integer.get(), "0o", 8)
    }

    fn bin(cx: &mut Cx, integer: Index) -> Result<Str> {
        digits::spell(cx, integer.get(), "0b", 2)
    }

    /// A block's address, which is a multiple of 16; an immediate's bits with its tag in the place of those zeros.
    fn id(cx: &mut Cx, obj: &Value) -> Value {
        match obj.tag() {
            // Text and bytes may share a block.
            creole_heap::Tag::Bytes => Value::int(obj.bits() as i64 + 8),
            tag if tag.is_counted() => Value::int(obj.bits() as i64),
            tag => {
                let bits = if obj.is_null() { 0 } else { obj.bits() };
                types::int::from_big(cx, (u128::from(bits) << 4 | tag as u128).into())
            }
        }
    }
}
