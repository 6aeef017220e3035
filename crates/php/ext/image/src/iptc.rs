//! The IPTC records that a JPEG carries for news agencies.

use creole_heap::{Array, Str, Value};
use creole_php_support::{FALSE, OrFalse, Path, TRUE, list};
use creole_vm::{Cx, Result, builtins};

const TAG: u8 = 0x1C;
const PHOTOSHOP: u8 = 0xED;

/// The key, such as `2#005`, and the data of the record that the bytes start with.
fn take_record<'a>(rest: &mut &'a [u8]) -> Option<(Str, &'a [u8])> {
    let &[TAG, group, number, high, low] = rest.split_off(..5)? else { return None };
    let length = match high {
        0x80.. => u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?) as usize,
        _ => u16::from_be_bytes([high, low]).into(),
    };
    Some((format!("{group}#{number:03}").into(), rest.split_off(..length)?))
}

/// The picture with the records after its first application segment, in place of any that it had.
fn embed(records: &[u8], picture: &[u8]) -> Option<Vec<u8>> {
    let padded = u16::try_from(records.len().next_multiple_of(2)).ok()?;
    let lengths = [padded.checked_add(28)?, padded].map(u16::to_be_bytes);
    let mut own =
        [&[0xFF, PHOTOSHOP][..], &lengths[0], b"Photoshop 3.0\08BIM\x04\x04\0\0\0\0", &lengths[1], records].concat();
    own.resize(30 + usize::from(padded), 0);
    let (mut rest, mut output) = (picture.strip_prefix(b"\xFF\xD8")?, b"\xFF\xD8".to_vec());
    for (marker, data) in crate::segments(picture) {
        let whole = rest.split_off(..data.len() + 4)?;
        output.extend(if marker == PHOTOSHOP { &[] } else { whole });
        if matches!(marker, 0xE0 | 0xE1) {
            output.append(&mut own);
        }
    }
    Some([&output, &own, rest].concat())
}

#[builtins]
impl Functions {
    fn iptcparse(iptc_block: Str) -> Value {
        let start = iptc_block.windows(2).position(|pair| matches!(pair, [TAG, 1 | 2])).unwrap_or(iptc_block.len());
        let (mut rest, mut records) = (&iptc_block[start..], Array::new());
        while let Some((key, data)) = take_record(&mut rest) {
            match records.get_mut(&key).and_then(Value::as_array_mut) {
                Some(earlier) => _ = earlier.push(Str::new(data)),
                None => records.insert(&key, list![Str::new(data)]),
            }
        }
        Some(records).filter(|records| !records.is_empty()).or_false()
    }

    fn iptcembed(cx: &mut Cx, iptc_data: Str, filename: Path, #[default(0)] spool: i64) -> Result<Value> {
        let picture = creole_php_streams::contents(cx, &filename, false, &Value::NULL)?;
        let Some(changed) = picture.and_then(|picture| embed(&iptc_data, &picture)) else { return Ok(FALSE) };
        if spool > 0 {
            cx.print(&changed)?;
        }
        Ok(if spool < 2 { Str::from(changed).into() } else { TRUE })
    }
}
