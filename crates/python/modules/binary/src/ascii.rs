//! `binascii`.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD};
use creole_heap::Value;
use creole_python_runtime::buffer::{self, Readable};
use creole_python_runtime::{ModuleDef, PYTHON, TypeDef, attribute, bail, errors, raise, unbox};
use creole_vm::{Arguments, Cx, FromArg, Keywords, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS, Checksum::BUILTINS, crate::mail::Functions::BUILTINS],
    types: &[&ERROR, &INCOMPLETE],
    ..ModuleDef::new("binascii")
};

pub static ERROR: TypeDef = TypeDef { module: "binascii", bases: &[&errors::VALUE_ERROR], ..TypeDef::new("Error") };
static INCOMPLETE: TypeDef = TypeDef { module: "binascii", bases: &[&errors::EXCEPTION], ..TypeDef::new("Incomplete") };

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone),
);

/// A parameter that is bytes, or text in ASCII.
pub struct Ascii(pub Vec<u8>);

impl FromArg<'_> for Ascii {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        match unbox(value).as_str() {
            Some(text) if text.is_ascii() => Ok(Self(text.to_vec())),
            Some(_) => bail!(cx, VALUE_ERROR, "string argument should contain only ASCII characters"),
            None => buffer::read(cx, value).map(|bytes| Self(bytes.to_vec())),
        }
    }
}

/// The digits of base64 text, or what is wrong with it.
fn digits_of(text: &[u8], is_strict: bool) -> std::result::Result<Vec<u8>, String> {
    let (mut digits, mut pads) = (Vec::with_capacity(text.len()), 0);
    for (index, &byte) in text.iter().enumerate() {
        let (is_digit, filled) = (byte.is_ascii_alphanumeric() || b"+/".contains(&byte), digits.len() % 4);
        match byte {
            b'=' if is_strict && filled == 0 => {
                return Err(if index == 0 { "Leading" } else { "Excess" }.to_string() + " padding not allowed");
            }
            b'=' if is_strict && filled >= 2 && filled + pads >= 4 => return Err("Excess padding not allowed".into()),
            b'=' => pads += 1,
            _ if is_strict && !is_digit => return Err("Only base64 data is allowed".into()),
            _ if is_strict && filled >= 2 && filled + pads >= 4 => return Err("Excess data after padding".into()),
            _ if is_strict && pads > 0 => return Err("Discontinuous padding not allowed".into()),
            _ if is_digit => pads = (digits.push(byte), 0).1,
            _ => {}
        }
    }
    match digits.len() % 4 {
        0 => Ok(digits),
        filled @ 2.. if filled + pads >= 4 => Ok(digits),
        1 => Err(format!(
            "Invalid base64-encoded string: number of data characters ({}) cannot be 1 more than a multiple of 4",
            digits.len()
        )),
        _ => Err("Incorrect padding".into()),
    }
}

#[builtins]
impl Checksum {
    fn crc32(data: Readable, #[default(0)] value: i64) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(value as u32);
        hasher.update(&data);
        hasher.finalize()
    }
}

#[builtins]
impl Functions {
    fn b2a_base64(data: Readable, #[named] newline: Option<bool>) -> Value {
        Value::bytes(STANDARD.encode(&*data) + if newline == Some(false) { "" } else { "\n" })
    }

    fn a2b_base64(cx: &mut Cx, data: Ascii, #[named] strict_mode: Option<bool>) -> Result<Value> {
        let decoded = digits_of(&data.0, strict_mode == Some(true))
            .and_then(|digits| LENIENT.decode(digits).map_err(|error| error.to_string()));
        decoded.map(Value::bytes).map_err(|problem| raise(cx, &ERROR, problem))
    }

    #[name("hexlify")]
    #[name("b2a_hex")]
    fn hexlify(cx: &mut Cx, data: Readable, keywords: Keywords, arguments: &[Value]) -> Result<Option<Value>> {
        let method = attribute::named(cx, &Value::bytes(data.0.to_str()), "hex")?;
        Ok(cx
            .call_from(&PYTHON, &method, Arguments::new(arguments).with_named(keywords.pairs(cx)))?
            .as_str()
            .map(Value::bytes))
    }

    #[name("unhexlify")]
    #[name("a2b_hex")]
    fn unhexlify(cx: &mut Cx, data: Ascii) -> Result<Value> {
        let byte =
            |pair: &[u8]| Some((char::from(pair[0]).to_digit(16)? << 4 | char::from(pair[1]).to_digit(16)?) as u8);
        let bytes = if data.0.len().is_multiple_of(2) {
            data.0.chunks(2).map(byte).collect::<Option<Vec<_>>>().ok_or("Non-hexadecimal digit found")
        } else {
            Err("Odd-length string")
        };
        bytes.map(Value::bytes).map_err(|problem| raise(cx, &ERROR, problem))
    }

    fn crc_hqx(data: Readable, value: i64) -> u32 {
        let shift = |crc: u16, _| crc << 1 ^ ((crc >> 15) * 0x1021);
        data.iter().fold(value as u16, |crc, &byte| (0..8).fold(crc ^ u16::from(byte) << 8, shift)).into()
    }
}
