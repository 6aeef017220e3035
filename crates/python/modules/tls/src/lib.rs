//! `_tls`: sessions of `rustls` that read and write bytes in memory. The library's `_ssl` gives them CPython's form.

mod trust;

use std::cell::RefCell;
use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;

use creole_heap::{List, Native, Trace, Tuple, Untraced, Value};
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::{ModuleDef, TypeDef, errors};
use creole_vm::{Bytes, Cx, Raised, Result, builtins};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::{NoClientAuth, WebPkiClientVerifier};
use rustls::{
    ClientConfig, ClientConnection, Connection, Error, ServerConfig, ServerConnection, SupportedProtocolVersion,
};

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

fn general(error: impl ToString) -> Error {
    Error::General(error.to_string())
}

fn each_bytes(items: &[Value]) -> impl Iterator<Item = Vec<u8>> {
    items.iter().filter_map(Value::as_bytes).map(|bytes| bytes.to_vec())
}

/// The certificates and the key in some PEM text.
fn identity(pem: &[u8]) -> std::result::Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), Error> {
    let chain = CertificateDer::pem_slice_iter(pem).collect::<std::result::Result<_, _>>().map_err(general)?;
    Ok((chain, PrivateKeyDer::from_pem_slice(pem).map_err(general)?))
}

fn versions(numbers: &[Value]) -> Vec<&'static SupportedProtocolVersion> {
    let is_wanted = |it: &&SupportedProtocolVersion| {
        numbers.iter().any(|number| number.as_int() == Some(u16::from(it.version).into()))
    };
    rustls::ALL_VERSIONS.iter().copied().filter(is_wanted).collect()
}

fn start(cx: &mut Cx, make: impl FnOnce() -> std::result::Result<Connection, Error>) -> Result<This> {
    let mut connection = make().map_err(|error| fail(cx, error))?;
    connection.set_buffer_limit(None);
    Ok(SESSION.make(cx, Session(Untraced(connection.into()))))
}

#[builtins]
impl Functions {
    /// Fails unless the text has a certificate and its key.
    fn check_identity(cx: &mut Cx, pem: Bytes) -> Result<()> {
        let checked = identity(&pem.0)
            .and_then(|(chain, key)| rustls::sign::CertifiedKey::from_der(chain, key, &trust::provider()));
        checked.map(drop).map_err(|error| fail(cx, error))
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
        start(cx, || {
            let judge = trust::Judge::new(
                trusted.map(|all| each_bytes(&all).map(Into::into).collect()),
                checks_host == Some(true),
            );
            let builder =
                ClientConfig::builder_with_provider(trust::provider()).with_protocol_versions(&versions(&allowed))?;
            let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(judge));
            let mut config = match own.map(|pem| identity(&pem.0)).transpose()? {
                Some((chain, key)) => builder.with_client_auth_cert(chain, key)?,
                None => builder.with_no_client_auth(),
            };
            config.alpn_protocols = each_bytes(&protocols).collect();
            // An address is not sent to the server, so one stands for having no name.
            let name = ServerName::try_from(host.map_or("0.0.0.0".into(), |host| host.to_string())).map_err(general)?;
            ClientConnection::new(Arc::new(config), name).map(Into::into)
        })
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
        start(cx, || {
            let roots = trusted.map(|all| Arc::new(trust::roots(each_bytes(&all).map(Into::into))));
            let verifier =
                match roots.map(|roots| WebPkiClientVerifier::builder_with_provider(roots, trust::provider())) {
                    Some(builder) if is_required == Some(true) => builder.build().map_err(general)?,
                    Some(builder) => builder.allow_unauthenticated().build().map_err(general)?,
                    None => Arc::new(NoClientAuth),
                };
            let (builder, (chain, key)) = (ServerConfig::builder_with_provider(trust::provider()), identity(&own.0)?);
            let mut config = builder
                .with_protocol_versions(&versions(&allowed))?
                .with_client_cert_verifier(verifier)
                .with_single_cert(chain, key)?;
            // Nothing remembers a session, so it could not be resumed.
            (config.alpn_protocols, config.send_tls13_tickets) = (each_bytes(&protocols).collect(), 0);
            ServerConnection::new(Arc::new(config)).map(Into::into)
        })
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
