//! The protocol's packets, and the order in which commands and their results may follow each other.

use creole_heap::Str;
use creole_php_database::{SqlError, Wire, charset::Charset};
use mysql_common::io::ParseBuf;

pub type Outcome<T> = Result<T, SqlError>;

/// A longer payload goes on in the next packet.
const LONGEST: usize = 0xff_ffff;
/// The most that a server may be set to send at once.
const LARGEST_PAYLOAD: usize = 1 << 30;

const QUIT: u8 = 1;
const PREPARE: u8 = 22;
const CLOSE_STATEMENT: u8 = 25;

const MORE_RESULTS: u16 = 8;
const NO_BACKSLASH_ESCAPES: u16 = 0x200;
const SESSION_CHANGED: u16 = 0x4000;

pub fn client_error(code: i64, message: impl Into<Str>) -> SqlError {
    SqlError::new("HY000", code, message)
}

pub fn malformed() -> SqlError {
    client_error(2027, "Malformed packet")
}

fn out_of_sync() -> SqlError {
    client_error(2014, "Commands out of sync; you can't run this command now")
}

/// What the server has yet to send.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Idle,
    Result,
    Rows,
    Upload,
}

#[derive(Default)]
pub struct Status {
    pub affected: u64,
    pub inserted: u64,
    pub flags: u16,
    pub warnings: u16,
    pub info: Str,
}

pub enum Reply {
    Done,
    Columns(Vec<Vec<u8>>),
    /// The name of a file that the server wants.
    Upload(Str),
}

/// What the program has let go of. It is done before the next command.
pub enum Chore {
    SkipRows { result: u64 },
    SkipResults { command: u64 },
    CloseStatement(u32),
}

#[derive(Default)]
pub struct Connection {
    /// None once it is closed or lost.
    pub wire: Option<Wire>,
    pub sequence: u8,
    pub phase: Phase,
    pub status: Status,
    pub charset: Str,
    pub nonce: Vec<u8>,
    pub capabilities: u32,
    /// How many commands there have been, and how many results.
    pub counts: (u64, u64),
    pub chores: Vec<Chore>,
}

impl Connection {
    fn on_wire<T>(&mut self, work: impl FnOnce(&mut Wire, &mut u8) -> std::io::Result<T>) -> Outcome<T> {
        let outcome = self.wire.as_mut().and_then(|wire| work(wire, &mut self.sequence).ok());
        outcome.ok_or_else(|| self.lose(client_error(2006, "MySQL server has gone away")))
    }

    /// Nothing more can be understood after this error.
    pub fn lose(&mut self, error: SqlError) -> SqlError {
        self.wire = None;
        self.close();
        error
    }

    pub fn write(&mut self, payload: &[u8]) -> Outcome<()> {
        self.on_wire(|wire, sequence| {
            let last = payload.len().is_multiple_of(LONGEST).then_some(&[][..]);
            payload.chunks(LONGEST).chain(last).try_for_each(|chunk| {
                let header = (chunk.len() as u32 | u32::from(*sequence) << 24).to_le_bytes();
                *sequence = sequence.wrapping_add(1);
                wire.send(&[&header, chunk].concat())
            })
        })
    }

    /// The next payload, unless it is an error.
    pub fn read(&mut self) -> Outcome<Vec<u8>> {
        let payload = self.on_wire(|wire, sequence| {
            let mut payload = Vec::new();
            while payload.len() <= LARGEST_PAYLOAD {
                let header = wire.header::<4>()?;
                let length = u32::from_le_bytes(header) as usize & LONGEST;
                *sequence = header[3].wrapping_add(1);
                wire.append(length, &mut payload)?;
                if length < LONGEST {
                    return Ok(payload);
                }
            }
            Err(std::io::ErrorKind::InvalidData.into())
        })?;
        let [0xff, low, high, rest @ ..] = &payload[..] else { return Ok(payload) };
        let marked = rest.strip_prefix(b"#").and_then(|rest| rest.split_at_checked(5));
        let (state, message) = marked.unwrap_or((b"HY000", rest));
        self.phase = Phase::Idle;
        self.status.flags &= !MORE_RESULTS;
        Err(SqlError::new(state, u16::from_le_bytes([*low, *high]).into(), message))
    }

    /// Takes in a packet that says that all is well.
    pub fn accept(&mut self, packet: &[u8]) -> Outcome<()> {
        self.parse_status(&mut ParseBuf(packet.get(1..).unwrap_or_default())).ok_or_else(|| self.lose(malformed()))
    }

    fn parse_status(&mut self, packet: &mut ParseBuf<'_>) -> Option<()> {
        self.status = Status {
            affected: packet.checked_eat_lenenc_int()?,
            inserted: packet.checked_eat_lenenc_int()?,
            flags: packet.checked_eat_u16_le()?,
            warnings: packet.checked_eat_u16_le()?,
            info: packet.checked_eat_lenenc_str().unwrap_or_default().into(),
        };
        let changes = packet.checked_eat_lenenc_str().filter(|_| self.status.flags & SESSION_CHANGED != 0);
        let mut changes = ParseBuf(changes.unwrap_or_default());
        // The server tells of `SET NAMES`, so escaping stays right after one that the program has sent itself.
        while let (Some(kind), Some(change)) = (changes.checked_eat_u8(), changes.checked_eat_lenenc_str()) {
            let mut change = ParseBuf(change);
            if kind == 0 && change.checked_eat_lenenc_str()? == b"character_set_client" {
                self.charset = change.checked_eat_lenenc_str()?.into();
            }
        }
        Some(())
    }

    /// The next packet of a series that a short one ends.
    fn item(&mut self) -> Outcome<Option<Vec<u8>>> {
        let packet = self.read()?;
        let [0xfe, a, b, c, d] = packet[..] else { return Ok(Some(packet)) };
        (self.status.warnings, self.status.flags) = (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d]));
        Ok(None)
    }

    fn definitions(&mut self, count: u64) -> Outcome<Vec<Vec<u8>>> {
        let mut all = Vec::new();
        while count > 0
            && let Some(definition) = self.item()?
        {
            all.push(definition);
            if all.len() as u64 > count {
                break;
            }
        }
        if all.len() as u64 == count { Ok(all) } else { Err(self.lose(malformed())) }
    }

    pub fn has_more(&self) -> bool {
        self.status.flags & MORE_RESULTS != 0
    }

    /// Reads and drops the results that nobody wants, and their errors.
    pub fn skip_unwanted(&mut self) {
        for chore in std::mem::take(&mut self.chores) {
            match chore {
                Chore::SkipRows { result } if result == self.counts.1 => while let Ok(Some(_)) = self.row() {},
                Chore::SkipResults { command } if command == self.counts.0 => {
                    while self.phase != Phase::Idle || self.has_more() {
                        _ = match self.phase {
                            Phase::Rows => self.row().map(drop),
                            Phase::Upload => self.upload(&[]),
                            _ => self.reply().map(drop),
                        };
                    }
                }
                Chore::CloseStatement(_) => self.chores.push(chore),
                _ => {}
            }
        }
    }

    /// Sends a command. Whether a reply is then read is the caller's affair.
    pub fn command(&mut self, kind: u8, payload: &[u8]) -> Outcome<()> {
        self.skip_unwanted();
        if self.phase != Phase::Idle || self.has_more() {
            return Err(out_of_sync());
        }
        for chore in std::mem::take(&mut self.chores) {
            if let Chore::CloseStatement(id) = chore {
                self.sequence = 0;
                self.write(&[&[CLOSE_STATEMENT], &id.to_le_bytes()[..]].concat())?;
            }
        }
        (self.sequence, self.counts.0) = (0, self.counts.0 + 1);
        self.write(&[&[kind], payload].concat())
    }

    pub fn reply(&mut self) -> Outcome<Reply> {
        self.skip_unwanted();
        if self.phase != Phase::Result && !(self.phase == Phase::Idle && self.has_more()) {
            return Err(out_of_sync());
        }
        let packet = self.read()?;
        (self.phase, self.counts.1) = (Phase::Idle, self.counts.1 + 1);
        match &packet[..] {
            [0, ..] => self.accept(&packet).map(|()| Reply::Done),
            [0xfe, _, _, _, _] => Ok(Reply::Done),
            [0xfb, name @ ..] => {
                self.phase = Phase::Upload;
                Ok(Reply::Upload(name.into()))
            }
            count => {
                let count = ParseBuf(count).checked_eat_lenenc_int().filter(|count| (1..=0xffff).contains(count));
                let count = count.ok_or_else(|| self.lose(malformed()))?;
                self.status = Status { flags: self.status.flags, ..Status::default() };
                let columns = self.definitions(count)?;
                self.phase = Phase::Rows;
                Ok(Reply::Columns(columns))
            }
        }
    }

    pub fn row(&mut self) -> Outcome<Option<Vec<u8>>> {
        if self.phase != Phase::Rows {
            return Err(out_of_sync());
        }
        self.item().inspect(|row| self.phase = if row.is_some() { Phase::Rows } else { Phase::Idle })
    }

    /// An empty piece ends the file.
    pub fn upload(&mut self, piece: &[u8]) -> Outcome<()> {
        if self.phase != Phase::Upload {
            return Err(out_of_sync());
        }
        self.phase = if piece.is_empty() { Phase::Result } else { Phase::Upload };
        self.write(piece)
    }

    /// The statement's number, how many parameters it has, and its columns.
    pub fn prepare(&mut self, sql: &[u8]) -> Outcome<(u32, u16, Vec<Vec<u8>>)> {
        self.command(PREPARE, sql)?;
        let [0, a, b, c, d, e, f, g, h, _, i, j, ..] = self.read()?[..] else { return Err(self.lose(malformed())) };
        let [columns, parameters, warnings] = [[e, f], [g, h], [i, j]].map(u16::from_le_bytes);
        self.definitions(parameters.into())?;
        let columns = self.definitions(columns.into())?;
        self.status.warnings = warnings;
        Ok((u32::from_le_bytes([a, b, c, d]), parameters, columns))
    }

    pub fn has_backslashes(&self) -> bool {
        self.status.flags & NO_BACKSLASH_ESCAPES == 0
    }

    pub fn escape(&self, text: &[u8]) -> Vec<u8> {
        let (charset, has_backslashes) = (Charset::named(&self.charset), self.has_backslashes());
        charset.escape(text, |byte| match byte {
            _ if !has_backslashes => (byte == b'\'').then_some(*b"''"),
            0 => Some(*b"\\0"),
            b'\n' => Some(*b"\\n"),
            b'\r' => Some(*b"\\r"),
            0x1a => Some(*b"\\Z"),
            // Half a character must not join with the backslash that may come next.
            _ => (matches!(byte, b'\\' | b'\'' | b'"') || charset.leads(byte)).then_some([b'\\', byte]),
        })
    }

    /// The server rolls back what has not been committed.
    pub fn close(&mut self) {
        if let Some(mut wire) = self.wire.take().filter(|_| self.phase == Phase::Idle) {
            _ = wire.send(&[1, 0, 0, 0, QUIT]);
        }
        self.phase = Phase::Idle;
        self.status.flags &= NO_BACKSLASH_ESCAPES;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}
