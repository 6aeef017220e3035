//! The protocol's messages. Every exchange is read to its end, so a connection is always ready for the next.
//!
//! The messages are made here, since the protocol crate's take only UTF-8, which a client's encoding need not be.

use crate::rows;
use creole_heap::{Array, HashMap, Str, Value};
use creole_php_database::{SqlError, Wire};
use creole_php_support::list;
use std::collections::VecDeque;

pub type Outcome<T> = Result<T, SqlError>;

/// The code that programs see for every failure.
pub const FATAL: i64 = 7;
const LARGEST_MESSAGE: usize = 1 << 30;

pub fn client_error(message: impl Into<Str>) -> SqlError {
    SqlError::new("HY000", FATAL, message)
}

/// Up to its first zero, and with one.
pub fn terminated(text: &[u8]) -> Vec<u8> {
    [text.split(|&byte| byte == 0).next().unwrap_or_default(), &[0]].concat()
}

/// The fields of an error or a notice, by their letters.
pub fn fields(body: &[u8]) -> Array {
    let mut all = Array::new();
    for (&letter, text) in body.split(|&byte| byte == 0).filter_map(<[u8]>::split_first) {
        all.insert(&Str::byte(letter), Str::new(text));
    }
    all
}

/// What the last statement of an exchange gave.
#[derive(Default)]
pub struct Answer {
    pub columns: Option<Array>,
    pub rows: Array,
    pub tag: Str,
    pub error: Option<Array>,
    pub notices: Array,
    pub is_parsed: bool,
}

#[derive(Default)]
pub struct Connection {
    /// None once it is closed or lost.
    pub wire: Option<Wire>,
    pub output: Vec<u8>,
    pub process: i32,
    pub is_in_transaction: bool,
    pub settings: HashMap<Vec<u8>, Str>,
    pub notifications: VecDeque<Array>,
    /// The statements that the program has let go of.
    pub unwanted: Vec<Str>,
}

impl Connection {
    pub fn lose(&mut self) -> SqlError {
        self.is_in_transaction = false;
        client_error(match self.wire.take() {
            None => "no connection to the server",
            Some(_) => {
                "server closed the connection unexpectedly\n\tThis probably means the server terminated abnormally\n\t\
                 before or while processing the request."
            }
        })
    }

    /// Only the first messages of a connection have no kind.
    pub fn put(&mut self, kind: &[u8], parts: &[&[u8]]) -> Outcome<()> {
        let length = parts.iter().map(|part| part.len()).sum::<usize>() + 4;
        if length > LARGEST_MESSAGE {
            self.output.clear();
            return Err(client_error("the message is too large"));
        }
        [kind, &(length as u32).to_be_bytes()].iter().chain(parts).for_each(|part| self.output.extend_from_slice(part));
        Ok(())
    }

    pub fn flush(&mut self) -> Outcome<()> {
        let output = std::mem::take(&mut self.output);
        self.wire.as_mut().and_then(|wire| wire.send(&output).ok()).ok_or_else(|| self.lose())
    }

    /// The next message. Those that may come at any time are noted too.
    pub fn read(&mut self) -> Outcome<(u8, Vec<u8>)> {
        let message = self.wire.as_mut().and_then(|wire| {
            let ([kind, length @ ..], mut body) = (wire.header::<5>().ok()?, Vec::new());
            let length = (u32::from_be_bytes(length) as usize).checked_sub(4).filter(|&it| it <= LARGEST_MESSAGE)?;
            wire.append(length, &mut body).ok().map(|()| (kind, body))
        });
        let (kind, body) = message.ok_or_else(|| self.lose())?;
        let pair = |text: &[u8]| {
            let mut parts = text.split(|&byte| byte == 0).map(Str::new);
            (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
        };
        match (kind, body.split_first_chunk()) {
            (b'S', _) => {
                let (name, value) = pair(&body);
                self.settings.insert(name.to_vec(), value);
            }
            (b'A', Some((sender, rest))) => {
                let (channel, payload) = pair(rest);
                self.notifications.push_back(list![channel, i32::from_be_bytes(*sender), payload]);
            }
            (b'K', Some((process, _))) => self.process = i32::from_be_bytes(*process),
            (b'Z', _) => self.is_in_transaction = body != b"I",
            _ => {}
        }
        Ok((kind, body))
    }

    pub fn close_unwanted(&mut self) -> Outcome<()> {
        std::mem::take(&mut self.unwanted).iter().try_for_each(|name| self.put(b"C", &[b"S", &terminated(name)]))
    }

    /// The values are strings or nulls, and `is_binary` has a 1 for each that is not text.
    pub fn put_execution(&mut self, name: &[u8], values: &Array, is_binary: &[u8]) -> Outcome<()> {
        let Ok(count) = u16::try_from(values.len()).map(u16::to_be_bytes) else {
            self.output.clear();
            return Err(client_error("number of parameters must be between 0 and 65535"));
        };
        let formats: Vec<_> =
            (0..values.len()).flat_map(|at| [0, u8::from(is_binary.get(at) == Some(&b'1'))]).collect();
        let mut data = Vec::new();
        for value in values.values().map(Value::as_str) {
            data.extend(value.map_or(-1, |text| text.len() as i32).to_be_bytes());
            data.extend_from_slice(value.map_or(&[], |text| text));
        }
        self.put(b"B", &[&[0], &terminated(name), &count, &formats, &count, &data, &[0, 0]])?;
        self.put(b"D", &[b"P\0"])?;
        self.put(b"E", &[&[0; 5]])?;
        self.put(b"S", &[])
    }

    /// Sends what has been put, and reads until the server is ready again. `has_room` may end that.
    pub fn exchange(
        &mut self,
        is_extended: bool,
        input: Option<&[u8]>,
        has_room: &mut dyn FnMut(usize) -> bool,
    ) -> Outcome<Answer> {
        self.flush()?;
        let (mut answer, mut is_complete) = (Answer::default(), false);
        loop {
            let (kind, body) = match self.read() {
                // The server has said why it hangs up.
                Err(_) if answer.error.is_some() => return Ok(answer),
                message => message?,
            };
            if is_complete && b"TCHG".contains(&kind) {
                (answer.columns, answer.rows, is_complete) = (None, Array::new(), false);
            }
            match kind {
                b'Z' => return Ok(answer),
                b'1' => answer.is_parsed = true,
                b'T' => answer.columns = Some(rows::columns(&body).ok_or_else(|| self.lose())?),
                b'D' | b'd' if !has_room(body.len()) => return Err(self.lose()),
                b'D' | b'd' => _ = answer.rows.push(Str::from(body)),
                b'C' => (answer.tag, is_complete) = (body.strip_suffix(&[0]).unwrap_or(&body).into(), true),
                b'E' => answer.error = Some(fields(&body)),
                b'N' => _ = answer.notices.push(fields(&body)),
                b'G' => {
                    input.unwrap_or_default().chunks(1 << 16).try_for_each(|piece| self.put(b"d", &[piece]))?;
                    if input.is_some() { self.put(b"c", &[]) } else { self.put(b"f", &[b"no data was given\0"]) }?;
                    // The server has passed over the first `Sync` while it waited for data.
                    is_extended.then(|| self.put(b"S", &[])).transpose()?;
                    self.flush()?;
                }
                _ => {}
            }
        }
    }

    /// The server rolls back what has not been committed.
    pub fn close(&mut self) {
        _ = self.wire.take().map(|mut wire| wire.send(b"X\0\0\0\x04"));
        self.is_in_transaction = false;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}
