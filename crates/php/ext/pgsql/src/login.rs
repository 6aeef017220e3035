//! Opening a connection, and proving who the user is.

use crate::connection::{Connection, Outcome, client_error, fields, terminated};
use creole_heap::{Str, Value};
use creole_php_database::{Options, Tls, Wire};
use postgres_protocol::authentication::{md5_hash, sasl};
use std::io;

const PROTOCOL: u32 = 3 << 16;
const TLS_REQUEST: u32 = 80_877_103;

const ACCEPTED: u32 = 0;
const CLEAR_TEXT: u32 = 3;
const MD5: u32 = 5;
const SASL: u32 = 10;
const SASL_CONTINUE: u32 = 11;
const SASL_FINAL: u32 = 12;

fn reach(options: &Options<'_>) -> io::Result<Wire> {
    let (socket, host, mode) = (options.text("socket"), options.text("host"), options.text("sslmode"));
    let mut wire = match socket.is_empty() {
        true => Wire::remote(&options.text("address").lossy(), options.number("port"), options.seconds("timeout"))?,
        false => Wire::local(&socket)?,
    };
    wire.set_patience(options.seconds("timeout"))?;
    if !wire.is_local && mode != "disable" && mode != "allow" {
        wire.send(&[8u32.to_be_bytes(), TLS_REQUEST.to_be_bytes()].concat())?;
        if wire.header()? == *b"S" {
            wire.secure(&host.lossy(), &Tls::new(options))?;
        } else if mode != "prefer" {
            return Err(io::Error::other("server does not support SSL, but SSL was required"));
        }
    }
    Ok(wire)
}

impl Connection {
    pub fn open(&mut self, options: &Options<'_>) -> Outcome<()> {
        let failed = |error| client_error(creole_io::describe(&error));
        self.wire = Some(reach(options).map_err(failed)?);
        let settings = ["user", "database", "options", "application_name", "client_encoding"].into_iter();
        let settings = settings.map(|name| (name, options.text(name))).filter(|(_, value)| !value.is_empty());
        let settings = settings.flat_map(|(name, value)| [terminated(name.as_bytes()), terminated(&value)].concat());
        self.put(&[], &[&PROTOCOL.to_be_bytes(), &settings.collect::<Vec<_>>(), &[0]])?;
        let (password, mut scram) = (options.text("password"), None);
        loop {
            self.flush()?;
            let (kind, body) = self.read()?;
            let (request, data) = match (kind, body.split_first_chunk()) {
                (b'R', Some((request, data))) => (u32::from_be_bytes(*request), data),
                (b'Z', _) if scram.is_none() => break,
                (b'E', _) => {
                    let fields = fields(&body);
                    let field =
                        |name| fields.get(&Str::from(name)).and_then(Value::as_str).cloned().unwrap_or_default();
                    return Err(client_error([&field("S")[..], b":  ", &field("M")].concat()));
                }
                _ => continue,
            };
            match (request, &mut scram, data.first_chunk()) {
                // A server that has begun SCRAM must finish it, and so prove that it knows the password.
                (ACCEPTED, None, _) => {}
                (CLEAR_TEXT | MD5 | SASL, ..) if password.is_empty() => {
                    return Err(client_error("fe_sendauth: no password supplied"));
                }
                (CLEAR_TEXT, ..) => self.put(b"p", &[&terminated(&password)])?,
                (MD5, _, Some(salt)) => {
                    self.put(b"p", &[md5_hash(&options.text("user"), &password, *salt).as_bytes(), &[0]])?
                }
                (SASL, ..) => {
                    let first =
                        scram.insert(sasl::ScramSha256::new(&password, sasl::ChannelBinding::unsupported())).message();
                    self.put(
                        b"p",
                        &[sasl::SCRAM_SHA_256.as_bytes(), &[0], &(first.len() as u32).to_be_bytes(), first],
                    )?;
                }
                (SASL_CONTINUE, Some(scram), _) => {
                    scram.update(data).map_err(failed)?;
                    self.put(b"p", &[scram.message()])?;
                }
                (SASL_FINAL, Some(begun), _) => {
                    begun.finish(data).map_err(failed)?;
                    scram = None;
                }
                _ => return Err(client_error(format!("authentication method {request} not supported"))),
            }
        }
        self.wire.as_ref().map_or(Ok(()), |wire| wire.set_patience(None)).map_err(failed)
    }
}
