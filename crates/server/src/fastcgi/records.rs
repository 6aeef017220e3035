//! FastCGI's records.

use std::io;
use tokio::io::{AsyncRead, AsyncReadExt};

pub const BEGIN_REQUEST: u8 = 1;
pub const ABORT_REQUEST: u8 = 2;
pub const END_REQUEST: u8 = 3;
pub const PARAMS: u8 = 4;
pub const STDIN: u8 = 5;
pub const STDOUT: u8 = 6;
pub const GET_VALUES: u8 = 9;
pub const GET_VALUES_RESULT: u8 = 10;
pub const UNKNOWN_TYPE: u8 = 11;

const VERSION: u8 = 1;

#[derive(Debug, PartialEq)]
pub struct Record {
    pub kind: u8,
    pub request: u16,
    pub content: Vec<u8>,
}

pub async fn read(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Record> {
    let mut header = [0; 8];
    from.read_exact(&mut header).await?;
    let [VERSION, kind, id_high, id_low, high, low, padding, _] = header else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let length = usize::from(u16::from_be_bytes([high, low]));
    let mut content = vec![0; length + usize::from(padding)];
    from.read_exact(&mut content).await?;
    content.truncate(length);
    Ok(Record { kind, request: u16::from_be_bytes([id_high, id_low]), content })
}

/// Appends as many records as the content needs, and one if it is empty.
pub fn write(into: &mut Vec<u8>, kind: u8, request: u16, content: &[u8]) {
    for piece in content.chunks(u16::MAX.into()).chain(content.is_empty().then_some(content)) {
        into.extend(
            [[VERSION, kind], request.to_be_bytes(), (piece.len() as u16).to_be_bytes(), [0, 0]].as_flattened(),
        );
        into.extend(piece);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::Variables;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn all(mut bytes: &[u8]) -> Vec<Record> {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        std::iter::from_fn(|| runtime.block_on(read(&mut bytes)).ok()).collect()
    }

    fn text() -> impl Strategy<Value = Vec<u8>> {
        (any::<u8>(), prop_oneof![0..3usize, 126..130usize, 65_530..65_540usize])
            .prop_map(|(byte, length)| vec![byte; length])
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn variables_come_back_however_records_cut_them(pairs in vec((text(), text()), 0..4), request in any::<u16>()) {
            let (mut variables, mut bytes) = (Variables::default(), Vec::new());
            pairs.iter().for_each(|(name, value)| variables.add(name, value));
            write(&mut bytes, PARAMS, request, &variables.0);
            let records = all(&bytes);
            prop_assert!(records.iter().all(|it| (it.kind, it.request) == (PARAMS, request)));
            let joined: Vec<_> = records.into_iter().flat_map(|it| it.content).collect();
            let expected: Vec<_> = pairs.iter().map(|(name, value)| (&name[..], &value[..])).collect();
            prop_assert_eq!(Variables::pairs(&joined), Some(expected));
        }

        #[test]
        fn noise_never_gives_more_than_it_holds(bytes in vec(prop_oneof![0..3u8, any::<u8>()], 0..200)) {
            prop_assert!(all(&bytes).iter().map(|it| 8 + it.content.len()).sum::<usize>() <= bytes.len());
            let pairs = Variables::pairs(&bytes).unwrap_or_default();
            prop_assert!(pairs.iter().map(|(name, value)| 2 + name.len() + value.len()).sum::<usize>() <= bytes.len());
        }
    }
}
