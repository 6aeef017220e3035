//! The body of a request.

use crate::constants::*;
use crate::errors::{CANNOT_REWIND, Outcome, failure};
use crate::form;
use crate::options::{METHOD, Options};
use crate::program::Program;
use creole_heap::Str;
use creole_php_runtime::convert;
use creole_php_support::call_named;
use creole_php_support::text::hex;
use creole_vm::Cx;
use std::fs::File;
use std::os::unix::fs::FileExt;

const PIECE: u64 = 64 << 10;

pub enum Piece {
    Bytes(Str),
    /// With its length.
    File(File, u64),
}

impl Piece {
    fn len(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(_, length) => *length,
        }
    }
}

pub struct Upload {
    /// Without them, the bytes come from the program's callback or stream.
    pieces: Option<Vec<Piece>>,
    /// The number of the next piece, and the place in it.
    place: (usize, u64),
    pub size: Option<u64>,
    pub done: u64,
    pub boundary: Option<String>,
    pub is_chunked: bool,
    pub is_finished: bool,
}

impl Upload {
    pub fn of(cx: &mut Cx, options: &Options) -> Outcome<Option<Self>> {
        let method = options.number(METHOD).filter(|_| !options.is_on(CURLOPT_NOBODY));
        let mut boundary = None;
        let pieces = match (method, options.get(CURLOPT_POSTFIELDS)) {
            (Some(CURLOPT_POST), Some(fields)) if let Some(parts) = fields.as_array() => {
                let random = call_named(cx, "random_bytes", &[8.into()]).and_then(|it| convert::to_string(cx, &it))?;
                Some(form::pieces(cx, parts, boundary.insert(format!("{:-<24}{}", "", hex(&random))))?)
            }
            (Some(CURLOPT_POST), Some(text)) => Some(Vec::from_iter(text.as_str().cloned().map(Piece::Bytes))),
            (Some(CURLOPT_POST | CURLOPT_UPLOAD), _) => {
                options.get(CURLOPT_READFUNCTION).or(options.get(CURLOPT_INFILE)).is_none().then(Vec::new)
            }
            _ => return Ok(None),
        };
        let told = options.number(CURLOPT_INFILESIZE).and_then(|size| size.try_into().ok());
        let size = pieces.as_ref().map(|all| all.iter().map(Piece::len).sum()).or(told);
        Ok(Some(Self { pieces, place: (0, 0), size, done: 0, boundary, is_chunked: false, is_finished: false }))
    }

    pub fn rewind(&mut self) -> Outcome<()> {
        if self.pieces.is_none() && self.done > 0 {
            return Err(failure(CANNOT_REWIND, "necessary data rewind wasn't possible"));
        }
        (self.place, self.done, self.is_finished) = ((0, 0), 0, false);
        Ok(())
    }

    fn read_pieces(pieces: &[Piece], (number, at): &mut (usize, u64)) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(piece) = pieces.get(*number).filter(|_| bytes.len() < PIECE as usize) {
            let (start, count) = (bytes.len(), (piece.len() - *at).min(PIECE) as usize);
            match piece {
                Piece::Bytes(all) => bytes.extend(&all[*at as usize..][..count]),
                Piece::File(file, _) => {
                    bytes.resize(start + count, 0);
                    file.read_exact_at(&mut bytes[start..], *at).map_err(|_| failure(CURLE_READ_ERROR, ""))?;
                }
            }
            *at += count as u64;
            if *at == piece.len() {
                (*number, *at) = (*number + 1, 0);
            }
        }
        Ok(bytes)
    }

    /// The next bytes to send, unless the program has paused.
    pub fn next(&mut self, cx: &mut Cx, program: &Program<'_>) -> Outcome<Option<Vec<u8>>> {
        let wanted =
            self.size.filter(|_| !self.is_chunked).map_or(PIECE, |size| size.saturating_sub(self.done).min(PIECE));
        let bytes = match &self.pieces {
            Some(pieces) => Self::read_pieces(pieces, &mut self.place)?,
            None if wanted == 0 => Vec::new(),
            None if let Some(bytes) = program.read(cx, wanted as usize)? => bytes,
            None => return Ok(None),
        };
        self.done += bytes.len() as u64;
        self.is_finished = bytes.is_empty() || (!self.is_chunked && self.size == Some(self.done));
        if bytes.is_empty() && !self.is_chunked && self.size.is_some_and(|size| self.done < size) {
            return Err(failure(CURLE_READ_ERROR, "client read function EOF fail"));
        }
        Ok(Some(if self.is_chunked {
            [format!("{:x}\r\n", bytes.len()).as_bytes(), &bytes, b"\r\n"].concat()
        } else {
            bytes
        }))
    }
}
