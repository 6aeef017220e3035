//! Where the body of a response ends, and its chunked coding.

use crate::head;

pub enum Framing {
    UntilClose,
    /// With the number of bytes that are left.
    Length(u64),
    Chunked(Chunks),
}

#[derive(Default)]
pub struct Chunks {
    place: Place,
    line: Vec<u8>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Place {
    #[default]
    Size,
    Data(u64),
    AfterData,
    /// With the length of the trailers so far.
    Trailers(usize),
    End,
}

pub struct Malformed;

fn take<'a>(input: &mut &'a [u8], left: &mut u64) -> &'a [u8] {
    let piece = input.split_off(..(*left).min(input.len() as u64) as usize).unwrap_or_default();
    *left -= piece.len() as u64;
    piece
}

impl Chunks {
    fn decode(&mut self, input: &mut &[u8], output: &mut Vec<u8>) -> Result<(), Malformed> {
        while !input.is_empty() && self.place != Place::End {
            if let Place::Data(mut left) = self.place {
                output.extend(take(input, &mut left));
                self.place = if left == 0 { Place::AfterData } else { Place::Data(left) };
                continue;
            }
            let length = memchr::memchr(b'\n', input).map_or(input.len(), |at| at + 1);
            self.line.extend(input.split_off(..length).unwrap_or_default());
            if self.line.len() > head::LONGEST {
                return Err(Malformed);
            } else if self.line.ends_with(b"\n") {
                self.place = self.after_line().ok_or(Malformed)?;
                self.line.clear();
            }
        }
        Ok(())
    }

    fn after_line(&self) -> Option<Place> {
        match (self.place, self.line.trim_ascii()) {
            (Place::Size, line) => {
                let digits = &line[..line.iter().take_while(|byte| byte.is_ascii_hexdigit()).count()];
                let size = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
                Some(if size == 0 { Place::Trailers(0) } else { Place::Data(size) })
            }
            (Place::AfterData, []) => Some(Place::Size),
            (Place::Trailers(_), []) => Some(Place::End),
            (Place::Trailers(length), line) => (length < head::LONGEST).then(|| Place::Trailers(length + line.len())),
            _ => None,
        }
    }
}

impl Framing {
    /// Moves what belongs to the body, and leaves in `input` what follows it.
    pub fn decode(&mut self, input: &mut &[u8], output: &mut Vec<u8>) -> Result<(), Malformed> {
        match self {
            Self::UntilClose => output.extend(std::mem::take(input)),
            Self::Length(left) => output.extend(take(input, left)),
            Self::Chunked(chunks) => return chunks.decode(input, output),
        }
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        matches!(self, Self::Length(0) | Self::Chunked(Chunks { place: Place::End, .. }))
    }
}
