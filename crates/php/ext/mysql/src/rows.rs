//! Columns' definitions, and rows in the text protocol and in the binary one.

use crate::connection::{Outcome, malformed};
use crate::login::collation;
use creole_heap::{Array, Str, Value};
use creole_php_support::{list, record};
use creole_vm::{Cx, Result, builtins};
use mysql_common::io::ParseBuf;

const TINY: u8 = 1;
const SHORT: u8 = 2;
const LONG: u8 = 3;
const FLOAT: u8 = 4;
pub const DOUBLE: u8 = 5;
const NULL: u8 = 6;
const TIMESTAMP: u8 = 7;
pub const LONGLONG: u8 = 8;
const INT24: u8 = 9;
const DATE: u8 = 10;
const TIME: u8 = 11;
const DATETIME: u8 = 12;
const YEAR: u8 = 13;
const BIT: u8 = 16;
pub const LONG_BLOB: u8 = 251;
pub const VAR_STRING: u8 = 253;

const UNSIGNED: u16 = 32;
const ZEROFILL: u16 = 64;
const NUMERIC: u16 = 32768;
/// A float with this many decimals has as many as it needs.
const FREE_DECIMALS: u8 = 31;

/// What a row becomes: strings, numbers where the column has them, or the same from the binary protocol.
const STRINGS: i64 = 0;
const BINARY: i64 = 2;

/// The fixed part of a column's definition. A layout is one of these for each column.
#[derive(Clone, Copy)]
struct Column {
    collation: u16,
    length: u32,
    kind: u8,
    flags: u16,
    decimals: u8,
}

const COLUMN_SIZE: usize = 10;

impl From<&[u8; COLUMN_SIZE]> for Column {
    fn from(&[a, b, c, d, e, f, kind, g, h, decimals]: &[u8; COLUMN_SIZE]) -> Self {
        let (collation, flags) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([g, h]));
        Self { collation, length: u32::from_le_bytes([c, d, e, f]), kind, flags, decimals }
    }
}

/// The catalog, the database, the table and its real name, the column and its real name; and the fixed part.
fn definition(packet: &[u8]) -> Option<([&[u8]; 6], &[u8; COLUMN_SIZE])> {
    let (mut packet, mut names) = (ParseBuf(packet), [&[][..]; 6]);
    for name in &mut names {
        *name = packet.checked_eat_lenenc_str()?;
    }
    Some((names, packet.checked_eat_lenenc_str()?.first_chunk()?))
}

/// The names, the layout, and the definitions as they came.
pub fn columns(packets: Vec<Vec<u8>>) -> Outcome<Array> {
    let (mut names, mut layout) = (Array::new(), Str::empty());
    for packet in &packets {
        let (texts, fixed) = definition(packet).ok_or_else(malformed)?;
        names.push(Str::new(texts[4]));
        layout.push(fixed);
    }
    Ok(list![names, layout, packets.into_iter().map(Str::from).collect::<Array>()])
}

/// A string, if it is too large for an integer.
pub fn unsigned(number: u64) -> Value {
    i64::try_from(number).map_or_else(|_| number.to_string().into(), Value::from)
}

fn bits(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn parsed<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

impl Column {
    fn text(self, text: &[u8], form: i64) -> Value {
        let number = match self.kind {
            BIT if form == STRINGS => Some(bits(text).to_string().into()),
            BIT => Some(unsigned(bits(text))),
            _ if form == STRINGS => None,
            TINY | SHORT | LONG | LONGLONG | INT24 if self.flags & ZEROFILL == 0 => {
                parsed::<i64>(text).map(Value::from)
            }
            FLOAT | DOUBLE => parsed::<f64>(text).map(Value::from),
            _ => None,
        };
        number.unwrap_or_else(|| Str::new(text).into())
    }

    fn integer(self, bytes: &[u8]) -> Value {
        let (number, spare) =
            (bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)), 64 - 8 * bytes.len());
        match self.flags {
            flags if flags & ZEROFILL != 0 => format!("{number:00$}", self.length.min(255) as usize).into(),
            flags if flags & UNSIGNED != 0 => unsigned(number),
            _ => ((number as i64) << spare >> spare).into(),
        }
    }

    /// The double that has the same digits as the server shows.
    fn widened(self, number: f32) -> f64 {
        let text = match self.decimals {
            FREE_DECIMALS.. => format!("{number:.5e}"),
            decimals => format!("{number:.*}", decimals.into()),
        };
        text.parse().unwrap_or(number.into())
    }

    /// Fields that are zero are left off its end.
    fn moment(self, given: &[u8]) -> Value {
        let bytes: [u8; 12] = std::array::from_fn(|at| given.get(at).copied().unwrap_or(0));
        let word = |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
        let fraction = |at| match self.decimals {
            digits @ 1..=6 => format!(".{:06}", word(at))[..=digits.into()].to_owned(),
            _ => String::new(),
        };
        let date = || format!("{:04}-{:02}-{:02}", word(0) & 0xffff, bytes[2], bytes[3]);
        match self.kind {
            DATE => date(),
            TIME => {
                let (sign, hours) =
                    (if bytes[0] == 0 { "" } else { "-" }, u64::from(word(1)) * 24 + u64::from(bytes[5]));
                format!("{sign}{hours:02}:{:02}:{:02}{}", bytes[6], bytes[7], fraction(8))
            }
            _ => format!("{} {:02}:{:02}:{:02}{}", date(), bytes[4], bytes[5], bytes[6], fraction(7)),
        }
        .into()
    }

    fn binary(self, row: &mut ParseBuf<'_>) -> Option<Value> {
        Some(match self.kind {
            NULL => Value::NULL,
            TINY => self.integer(row.checked_eat(1)?),
            SHORT | YEAR => self.integer(row.checked_eat(2)?),
            LONG | INT24 => self.integer(row.checked_eat(4)?),
            LONGLONG => self.integer(row.checked_eat(8)?),
            FLOAT => self.widened(f32::from_bits(row.checked_eat_u32_le()?)).into(),
            DOUBLE => f64::from_bits(row.checked_eat_u64_le()?).into(),
            DATE | TIME | DATETIME | TIMESTAMP => self.moment(row.checked_eat_lenenc_str()?),
            _ => self.text(row.checked_eat_lenenc_str()?, BINARY),
        })
    }
}

fn decode(packet: &[u8], layout: &[u8], form: i64) -> Option<Array> {
    let (mut row, columns) = (ParseBuf(packet), layout.as_chunks().0.iter().map(Column::from));
    if form == BINARY {
        // After one byte come the bits that say which values are null, of which the first two are not used.
        let nulls = &row.checked_eat(1 + (columns.len() + 2).div_ceil(8))?[1..];
        let is_null = |bit: usize| nulls[bit / 8] >> (bit % 8) & 1 != 0;
        return (2..)
            .zip(columns)
            .map(|(bit, it)| if is_null(bit) { Some(Value::NULL) } else { it.binary(&mut row) })
            .collect();
    }
    let value = |column: Column| match row.0.first()? {
        0xfb => row.checked_eat(1).map(|_| Value::NULL),
        _ => row.checked_eat_lenenc_str().map(|text| column.text(text, form)),
    };
    columns.map(value).collect()
}

#[builtins]
impl Statics {
    fn decode(cx: &mut Cx, _class: &Value, packet: Str, layout: Str, form: i64) -> Result<Array> {
        decode(&packet, &layout, form).ok_or_else(|| malformed().throw(cx))
    }

    fn describe(_class: &Value, packet: Str) -> Option<Array> {
        let (names, fixed) = definition(&packet)?;
        let ([catalog, database, table, real_table, name, real_name], it) = (names.map(Str::new), Column::from(fixed));
        let is_numeric = matches!(it.kind, 0..=NULL | LONGLONG | INT24 | YEAR | 246);
        Some(record! {
            "name" => name, "orgname" => real_name, "table" => table, "orgtable" => real_table, "def" => "",
            "db" => database, "catalog" => catalog, "max_length" => 0, "length" => it.length,
            "charsetnr" => i64::from(it.collation), "flags" => i64::from(it.flags | if is_numeric { NUMERIC } else { 0 }),
            "type" => i64::from(it.kind), "decimals" => i64::from(it.decimals),
        })
    }

    /// A collation's character set, its own name, and the most bytes that a character has.
    fn collation(_class: &Value, id: i64) -> Array {
        let it = collation(id as u16);
        list![it.charset, it.collation, i64::from(it.max_len)]
    }

    /// The number of a character set's usual collation.
    #[name("collationOf")]
    fn collation_of(_class: &Value, charset: Str) -> Option<i64> {
        match &*charset.lossy() {
            "utf8mb4" => Some(45),
            "utf8" | "utf8mb3" => Some(33),
            name => (1..=255).find(|&id| collation(id).is_default && collation(id).charset == name).map(i64::from),
        }
    }
}
