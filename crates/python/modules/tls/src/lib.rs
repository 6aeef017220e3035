//! `_tls`: sessions of `rustls` that read and write bytes in memory. The library's `_ssl` gives them CPython's form.

use std::cell::RefCell;
use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;

use creole_heap::{List, Native, Trace, Tuple, Untraced, Value};
use creole_io::tls::{self, Authorities, Connection, Error, Offer, Trust, general};
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::{ModuleDef, TypeDef, errors};
use creole_vm::{Bytes, Cx, Raised, Result, builtins};

pub static MODULES: &[&ModuleDef] =
    &[&ModuleDef { functions: &[Functions::BUILTINS], types: &[&FAILURE, &SESSION], ..ModuleDef::new("_tls") }];

/// Its arguments are the kind of error as `rustls` names it, and a message.
static FAILURE: TypeDef = TypeDef { module: "_tls", bases: &[&errors::EXCEPTION], ..TypeDef::new("Failure") };

#[derive(Trace)]
struct Session(Untraced<RefCell<Connection>>);

static SESSION: TypeDef = TypeDef {
    module: "_tls",
    methods: &[Methods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Session>("Session")
};

type This = Native<Session>;

fn fail(cx: &mut Cx, error: impl std::error::Error) -> Raised {
    errors::raise_made(cx, &FAILURE, &[format!("{error:?}").into(), error.to_string().into()])
}

fn each_bytes(items: &[Value]) -> impl Iterator<Item = Vec<u8>> {
    items.iter().filter_map(Value::as_bytes).map(|bytes| bytes.to_vec())
}

fn authorities(trusted: Option<Tuple>) -> Option<Arc<Authorities>> {
    trusted.map(|all| Authorities::new(each_bytes(&all).map(Into::into)))
}

fn offer(versions: &[Value], protocols: &[Value], own: Option<Bytes>) -> Offer {
    Offer {
        versions: versions.iter().filter_map(|number| number.as_int()?.try_into().ok()).collect(),
        protocols: each_bytes(protocols).collect(),
        identity: own.map(|pem| pem.0.to_vec()),
    }
}

fn start(cx: &mut Cx, made: std::result::Result<Connection, Error>) -> Result<This> {
    let connection = made.map_err(|error| fail(cx, error))?;
    Ok(SESSION.make(cx, Session(Untraced(connection.into()))))
}

#[builtins]
impl Functions {
    /// Fails unless the text has a certificate and its key.
    fn check_identity(cx: &mut Cx, pem: Bytes) -> Result<()> {
        tls::check_identity(&pem.0).map_err(|error| fail(cx, error))
    }

    /// Without `trusted`, any certificate passes.
    fn connect(
        cx: &mut Cx,
        allowed: Tuple,
        protocols: Tuple,
        own: Option<Bytes>,
        trusted: Option<Tuple>,
        host: Option<creole_heap::Str>,
        checks_host: Option<bool>,
    ) -> Result<This> {
        let checks_name = trusted.is_some() && checks_host == Some(true);
        let trust = Trust { authorities: authorities(trusted), checks_name, allows_self_signed: false };
        // An address is not sent to the server, so one stands for having no name.
        let host = host.map_or("0.0.0.0".into(), |host| host.to_string());
        start(cx, offer(&allowed, &protocols, own).connect(trust, &host, true))
    }

    /// Without `trusted`, the client is not asked for a certificate.
    fn accept(
        cx: &mut Cx,
        allowed: Tuple,
        protocols: Tuple,
        own: Bytes,
        trusted: Option<Tuple>,
        is_required: Option<bool>,
    ) -> Result<This> {
        start(cx, offer(&allowed, &protocols, Some(own)).accept(authorities(trusted), is_required == Some(true)))
    }
}

#[builtins]
impl Methods {
    /// Takes bytes from the peer, and says how much can now be read.
    fn receive(cx: &mut Cx, this: This, data: Readable) -> Result<usize> {
        let (mut rest, mut connection) = (&*data, this.0.borrow_mut());
        let outcome = loop {
            match connection
                .read_tls(&mut rest)
                .map_err(general)
                .and_then(|taken| Ok((taken, connection.process_new_packets()?)))
            {
                Ok((1.., _)) if !rest.is_empty() => {}
                outcome => break outcome.map(|(_, state)| state.plaintext_bytes_to_read()),
            }
        };
        drop(connection);
        outcome.map_err(|error| fail(cx, error))
    }

    /// Gives the bytes that are waiting to go to the peer.
    fn outgoing(this: This) -> Value {
        let mut bytes = Vec::new();
        while this.0.borrow_mut().write_tls(&mut bytes).is_ok_and(|count| count > 0) {}
        Value::bytes(bytes)
    }

    /// Gives `None` if more must be received first, and nothing once the peer has closed the session.
    fn read(cx: &mut Cx, this: This, limit: i64) -> Result<Option<Value>> {
        const LARGEST_RECORD: i64 = 1 << 14;
        let mut bytes = vec![0; limit.clamp(0, LARGEST_RECORD) as usize];
        let outcome = this.0.borrow_mut().reader().read(&mut bytes);
        match outcome {
            Ok(count) => Ok(Some(Value::bytes(&bytes[..count]))),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(error) => Err(fail(cx, error)),
        }
    }

    fn write(cx: &mut Cx, this: This, data: Readable) -> Result<usize> {
        let outcome = this.0.borrow_mut().writer().write(&data);
        outcome.map_err(|error| fail(cx, error))
    }

    fn close(this: This) {
        this.0.borrow_mut().send_close_notify();
    }

    fn is_handshaking(this: This) -> bool {
        this.0.borrow().is_handshaking()
    }

    fn peer_chain(this: This) -> List {
        this.0
            .borrow()
            .peer_certificates()
            .unwrap_or_default()
            .iter()
            .map(|certificate| Value::bytes(&certificate[..]))
            .collect()
    }

    fn version(this: This) -> Option<u32> {
        this.0.borrow().protocol_version().map(|version| u16::from(version).into())
    }

    fn cipher(this: This) -> Option<&'static str> {
        this.0.borrow().negotiated_cipher_suite()?.suite().as_str()
    }

    fn protocol(this: This) -> Option<String> {
        this.0.borrow().alpn_protocol().map(|name| String::from_utf8_lossy(name).into())
    }
}
