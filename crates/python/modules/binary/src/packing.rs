//! `_struct`.

use creole_heap::{List, Locked, Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::buffer::{Format, Readable, Writable, item_bytes};
use creole_python_runtime::types::text::Strand;
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors, iteration, protocol, raise, sequence, type_of};
use creole_vm::{Bytes, Cx, FromArg, Keywords, Result, builtins};
use half::f16;
use std::rc::Rc;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS, Others::BUILTINS],
    types: &[&ERROR, &STRUCT],
    ..ModuleDef::new("_struct")
};

static ERROR: TypeDef = TypeDef { module: "struct", bases: &[&errors::EXCEPTION], ..TypeDef::new("error") };

#[derive(Trace)]
struct Struct(Untraced<Locked<Plan>>);

static STRUCT: TypeDef = TypeDef {
    module: "_struct",
    methods: &[Functions::BUILTINS, Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    ..TypeDef::with_payload::<Struct>("Struct")
};

/// So many items of one letter and size, from an offset. A string is one item.
struct Run {
    letter: u8,
    size: usize,
    count: usize,
    offset: usize,
}

/// A parameter that is a format, or a `Struct`.
#[derive(Clone, Default)]
struct Plan {
    text: Str,
    is_big: bool,
    is_native: bool,
    runs: Rc<[Run]>,
    size: usize,
}

fn refuse<T>(cx: &mut Cx, message: impl Into<Value>) -> Result<T> {
    Err(raise(cx, &ERROR, message))
}

impl FromArg<'_> for Plan {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        if let Some(known) = value.payload::<Struct>() {
            return Ok(known.0.cloned(cx));
        }
        let Some(text) = Strand::of(cx, value).map(|it| it.to_str()) else {
            bail!(cx, TYPE_ERROR, "Struct() argument 1 must be a str or bytes object, not {}", type_of(cx, value).name)
        };
        let order = text.first().copied().filter(|first| b"@=<>!".contains(first));
        let (is_native, mut rest, mut runs, mut offset) =
            (order.unwrap_or(b'@') == b'@', &text[usize::from(order.is_some())..], Vec::new(), 0_usize);
        while !rest.trim_ascii_start().is_empty() {
            rest = rest.trim_ascii_start();
            let (digits, [letter, after @ ..]) =
                rest.split_at(rest.iter().take_while(|it| it.is_ascii_digit()).count())
            else {
                return refuse(cx, "repeat count given without format specifier");
            };
            let repeats =
                if digits.is_empty() { 1 } else { String::from_utf8_lossy(digits).parse().unwrap_or(usize::MAX) };
            let (size, count) = match (letter, Format::new(*letter)) {
                (b's' | b'p', _) => (repeats, 1),
                (b'x', _) => (1, repeats),
                (b'e', _) => (2, repeats),
                (b'l' | b'L', _) if !is_native => (4, repeats),
                (_, Some(format)) if is_native || !b"nNP".contains(letter) => (format.size(), repeats),
                _ => {
                    return refuse(
                        cx,
                        if *letter == 0 { "embedded null character" } else { "bad char in struct format" },
                    );
                }
            };
            let start = if is_native && !b"sp".contains(letter) { offset.next_multiple_of(size) } else { offset };
            (offset, rest) = (start.saturating_add(size.saturating_mul(count)), after);
            if offset > isize::MAX as usize {
                return refuse(cx, "total struct size too long");
            }
            runs.extend((*letter != b'x').then_some(Run { letter: *letter, size, count, offset: start }));
        }
        Ok(Self {
            text: text.clone(),
            is_big: matches!(order, Some(b'>' | b'!')),
            is_native,
            runs: runs.into(),
            size: offset,
        })
    }
}

impl Run {
    fn format(&self) -> Format {
        Format(match (self.letter, self.size) {
            (b'l', 4) => b'i',
            (b'L', 4) => b'I',
            (letter, _) => letter,
        })
    }

    /// The little-endian bytes of a number.
    fn pack(&self, cx: &mut Cx, value: &Value, is_native: bool) -> Result<[u8; 8]> {
        let (letter, span) = (char::from(self.letter), 1_i128 << (8 * self.size));
        if b"efd".contains(&self.letter) {
            let Some(number) = errors::unless(cx, &errors::EXCEPTION, |cx| protocol::real(cx, value))? else {
                return refuse(cx, "required argument is not a float");
            };
            return match (letter, f16::from_f64(number)) {
                ('e', half) if half.is_finite() == number.is_finite() => Ok(u64::from(half.to_bits()).to_le_bytes()),
                ('f', _) if is_native || (number as f32).is_finite() == number.is_finite() => {
                    Ok(u64::from((number as f32).to_bits()).to_le_bytes())
                }
                ('d', _) => Ok(number.to_le_bytes()),
                _ => bail!(cx, OVERFLOW_ERROR, "float too large to pack with {letter} format"),
            };
        } else if letter == 'c' && value.as_bytes().is_none_or(|bytes| bytes.len() != 1) {
            return refuse(cx, "char format requires a bytes object of length 1");
        } else if !"c?".contains(letter) && !sequence::has_index(cx, value) {
            return refuse(cx, "required argument is not an integer");
        }
        let (lowest, highest) = if letter.is_lowercase() { (-span / 2, span / 2 - 1) } else { (0, span - 1) };
        self.format()
            .pack(cx, value)?
            .map_or_else(|| refuse(cx, format!("'{letter}' format requires {lowest} <= number <= {highest}")), Ok)
    }
}

impl Plan {
    fn items(&self) -> impl Iterator<Item = (&Run, std::ops::Range<usize>)> {
        self.runs.iter().flat_map(|run| {
            (0..run.count).map(move |index| (run, run.offset + index * run.size..run.offset + (index + 1) * run.size))
        })
    }

    fn unpack(&self, cx: &mut Cx, bytes: &[u8]) -> Tuple {
        let item = |(run, range): (&Run, _)| {
            let (field, mut number): (&[u8], _) = (&bytes[Clone::clone(&range)], item_bytes(&bytes[range]));
            self.is_big.then(|| number[..run.size.min(8)].reverse());
            match (run.letter, field) {
                (b'p', [length, text @ ..]) => Value::bytes(&text[..text.len().min((*length).into())]),
                (b's' | b'p', _) => Value::bytes(field),
                (b'e', _) => f16::from_le_bytes([number[0], number[1]]).to_f64().into(),
                _ => run.format().unpack(cx, number),
            }
        };
        self.items().map(item).collect()
    }

    /// Where the data lies in a buffer of some size.
    fn start(&self, cx: &mut Cx, offset: i64, available: usize, [function, verb]: [&str; 2]) -> Result<usize> {
        match usize::try_from(if offset < 0 { offset + available as i64 } else { offset }) {
            Ok(start) if start.saturating_add(self.size) <= available => Ok(start),
            Ok(_) if offset < 0 => refuse(
                cx,
                format!(
                    "{} {} bytes at offset {offset}",
                    if verb == "packing" { "no space to pack" } else { "not enough data to unpack" },
                    self.size
                ),
            ),
            Ok(start) => refuse(
                cx,
                format!(
                    "{function} requires a buffer of at least {} bytes for {verb} {} bytes at offset {start} (actual buffer size is {available})",
                    start + self.size,
                    self.size
                ),
            ),
            Err(_) => refuse(cx, format!("offset {offset} out of range for {available}-byte buffer")),
        }
    }
}

/// These are the module's functions and the methods of `Struct` alike.
#[builtins]
impl Functions {
    fn pack(cx: &mut Cx, format: Plan, values: &[Value]) -> Result<Bytes> {
        let expected = format.runs.iter().map(|run| run.count).sum::<usize>();
        if expected != values.len() {
            return refuse(cx, format!("pack expected {expected} items for packing (got {})", values.len()));
        }
        let mut bytes = cx.reserve(format.size, 2).map(|()| vec![0; format.size])?;
        for ((run, range), value) in format.items().zip(values) {
            let field = &mut bytes[range];
            if !b"sp".contains(&run.letter) {
                field.copy_from_slice(&run.pack(cx, value, format.is_native)?[..run.size]);
                format.is_big.then(|| field.reverse());
                continue;
            }
            let Some(text) = Strand::of(cx, value).filter(|it| !it.is_text()) else {
                return refuse(cx, format!("argument for '{}' must be a bytes object", char::from(run.letter)));
            };
            let length = (run.letter == b'p').then(|| text.len().min(run.size.saturating_sub(1)).min(255) as u8);
            field.iter_mut().zip(length.iter().chain(text.iter())).for_each(|(place, byte)| *place = *byte);
        }
        Ok(Bytes(bytes.into()))
    }

    fn pack_into(cx: &mut Cx, format: Plan, buffer: Writable, offset: i64, values: &[Value]) -> Result<()> {
        let start = format.start(cx, offset, buffer.size(), ["pack_into", "packing"])?;
        Self::pack(cx, format, values).map(|bytes| _ = buffer.write(cx, start, &bytes.0))
    }

    fn unpack(cx: &mut Cx, format: Plan, buffer: Readable) -> Result<Tuple> {
        if buffer.len() == format.size {
            Ok(format.unpack(cx, &buffer))
        } else {
            refuse(cx, format!("unpack requires a buffer of {} bytes", format.size))
        }
    }

    fn unpack_from(cx: &mut Cx, format: Plan, buffer: Readable, #[default(0)] offset: i64) -> Result<Tuple> {
        format
            .start(cx, offset, buffer.len(), ["unpack_from", "unpacking"])
            .map(|start| format.unpack(cx, &buffer[start..]))
    }

    fn iter_unpack(cx: &mut Cx, format: Plan, buffer: Readable) -> Result<Value> {
        if format.size == 0 {
            return refuse(cx, "cannot iteratively unpack with a struct of length 0");
        } else if !buffer.len().is_multiple_of(format.size) {
            return refuse(cx, format!("iterative unpacking requires a buffer of a multiple of {} bytes", format.size));
        }
        let records: List = buffer.chunks(format.size).map(|record| format.unpack(cx, record)).collect();
        iteration::iterator(cx, &records.into())
    }
}

#[builtins]
impl Others {
    fn calcsize(format: Plan) -> usize {
        format.size
    }

    /// No formats are kept.
    fn _clearcache_() {}
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Native<Struct>> {
        STRUCT.make_as(cx, class, Struct(Untraced(Locked::default())))
    }

    fn __init__(cx: &mut Cx, this: Native<Struct>, format: Plan) {
        this.0.set(cx, format);
    }

    fn __repr__(this: Plan) -> String {
        format!("Struct('{}')", this.text)
    }
}

#[builtins]
impl Getters {
    fn format(this: Plan) -> Str {
        this.text
    }

    fn size(this: Plan) -> usize {
        this.size
    }
}
