//! TLS on socket streams, as a context's `ssl` options describe it.

use crate::address;
use creole_heap::{Array, Str, Value};
use creole_io::tls::{self, Connection, Offer, Trust};
use creole_io::{Socket, describe};
use creole_php_openssl::{certificate_object, common_name, credentials};
use creole_php_runtime::convert;
use creole_php_streams::context;
use creole_php_streams::handle::{Open, StreamArgument};
use creole_php_support::{FALSE, call_named, fail, resolved, value_error, warning};
use creole_vm::{Cx, Result, builtins};
use std::io;
use std::time::{Duration, Instant};

/// The bits of a `STREAM_CRYPTO_METHOD`.
pub const CLIENT: i64 = 1;
pub const TLS_1_2: i64 = 32;
pub const TLS_1_3: i64 = 64;
pub const ANY_TLS: i64 = TLS_1_2 | TLS_1_3;

/// The words of a warning, if it has failed.
type Outcome<T> = std::result::Result<T, String>;

struct Options(Value);

impl Options {
    fn of(open: &Open) -> Self {
        Self(open.context.borrow().clone())
    }

    fn get(&self, name: &str) -> Option<Value> {
        Some(context::option(&self.0, "ssl", name)).filter(|value| !value.is_null())
    }

    fn is_on(&self, cx: &mut Cx, name: &str, default: bool) -> Result<bool> {
        self.get(name).map_or(Ok(default), |value| convert::to_bool(cx, &value))
    }

    fn text(&self, cx: &mut Cx, name: &str) -> Result<Str> {
        self.get(name).map_or(Ok(Str::empty()), |value| convert::to_string(cx, &value))
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.as_int().filter(|&number| number != 0)
    }

    fn peer_name(&self, cx: &mut Cx, host: &str) -> Result<String> {
        let given = self.text(cx, "peer_name")?;
        Ok(if given.is_empty() { host.into() } else { given.lossy() }
            .trim_matches(['[', ']'])
            .trim_end_matches('.')
            .into())
    }

    fn offer(&self, cx: &mut Cx, method: i64) -> Result<Outcome<Offer>> {
        let allowed =
            self.number("min_proto_version").unwrap_or(0)..=self.number("max_proto_version").unwrap_or(TLS_1_3);
        let versions = [(TLS_1_2, tls::VERSION_1_2), (TLS_1_3, tls::VERSION_1_3)];
        let versions = versions.iter().filter(|(bit, _)| method & bit != 0 && allowed.contains(bit)).map(|it| it.1);
        let names = self.text(cx, "alpn_protocols")?;
        let protocols = names.split(|&byte| byte == b',').filter(|name| (1..256).contains(&name.len())).map(Vec::from);
        let (own, key, passphrase) =
            (self.text(cx, "local_cert")?, self.text(cx, "local_pk")?, self.text(cx, "passphrase")?);
        let identity = credentials::read_file(&own)
            .zip(credentials::read_file(if key.is_empty() { &own } else { &key }))
            .and_then(|(own, key)| credentials::identity(&own, &key, &passphrase));
        if identity.is_none() && !own.is_empty() {
            return Ok(Err(format!(
                "Unable to set local cert chain file `{own}'; Check that your cafile/capath settings include details of \
                 your certificate and its issuer"
            )));
        }
        Ok(Ok(Offer { versions: versions.collect(), protocols: protocols.collect(), identity }))
    }

    fn session(&self, cx: &mut Cx, host: &str, method: i64) -> Result<Outcome<Connection>> {
        let is_client = method & CLIENT != 0;
        let (file, folder) = (self.text(cx, "cafile")?, self.text(cx, "capath")?);
        let authorities =
            self.is_on(cx, "verify_peer", is_client)?.then(|| credentials::authorities(cx, file.clone(), folder));
        let (authorities, offer) = match (authorities, self.offer(cx, method)?) {
            (Some(None), _) => return Ok(Err(format!("failed loading cafile stream: `{file}'"))),
            (_, Err(why)) => return Ok(Err(why)),
            (authorities, Ok(offer)) => (authorities.flatten(), offer),
        };
        let session = if is_client {
            let trust = Trust {
                authorities,
                checks_name: self.is_on(cx, "verify_peer_name", true)?,
                allows_self_signed: self.is_on(cx, "allow_self_signed", false)?,
            };
            // An address is not sent to the server, so one stands for having no name.
            let name = Some(self.peer_name(cx, host)?).filter(|name| !name.is_empty()).unwrap_or("0.0.0.0".into());
            offer.connect(trust, &name, self.is_on(cx, "SNI_enabled", true)?)
        } else {
            offer.accept(authorities, true)
        };
        Ok(session.map_err(|error| protocol_failure(&error)))
    }

    fn has_fingerprint(&self, cx: &mut Cx, own: Option<&Str>) -> Result<bool> {
        let Some(wanted) = self.get("peer_fingerprint") else { return Ok(true) };
        let pairs: Vec<(Value, Value)> = match (wanted.as_str(), wanted.as_array()) {
            (Some(digits), _) => vec![(if digits.len() == 32 { "md5" } else { "sha1" }.into(), wanted.clone())],
            (_, Some(all)) => all.iter().map(|(name, digits)| (name.into(), resolved(cx, digits))).collect(),
            _ => warning(cx, "Expected peer fingerprint must be a string or an array").map(|()| Vec::new())?,
        };
        let mut agrees = !pairs.is_empty() && own.is_some();
        for (name, digits) in pairs {
            let actual = call_named(cx, "openssl_digest", &[own.cloned().unwrap_or_default().into(), name])?;
            agrees &= actual.as_str().zip(digits.as_str()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
        }
        Ok(agrees)
    }

    /// Shows the program what the peer has presented, and checks what the session could not.
    fn inspect(&self, cx: &mut Cx, chain: &[Str], host: &str, is_client: bool) -> Result<Outcome<()>> {
        if let Some(own) = chain.first() {
            if self.is_on(cx, "capture_peer_cert", false)? {
                context::set_option(&self.0, "ssl", "peer_certificate", certificate_object(cx, own));
            }
            if self.is_on(cx, "capture_peer_cert_chain", false)? {
                let all: Array = chain.iter().map(|der| certificate_object(cx, der)).collect();
                context::set_option(&self.0, "ssl", "peer_certificate_chain", all.into());
            }
        }
        let (name, own) =
            (self.peer_name(cx, host)?, chain.first().and_then(|own| common_name(own)).unwrap_or_default());
        let checks_client = !is_client && !name.is_empty() && self.is_on(cx, "verify_peer_name", false)?;
        Ok(if !self.has_fingerprint(cx, chain.first())? {
            Err("peer_fingerprint match failure".into())
        } else if checks_client && !own.eq_ignore_ascii_case(&name) {
            Err(format!("Peer certificate CN=`{own}' did not match expected CN=`{name}'"))
        } else {
            Ok(())
        })
    }
}

fn protocol_failure(error: &tls::Error) -> String {
    let reason = match error {
        tls::Error::InvalidCertificate(_) => "error:0A000086:SSL routines::certificate verify failed".into(),
        other => format!("error:0A000000:SSL routines::{other}"),
    };
    format!("SSL operation failed with code 1. OpenSSL Error messages:\n{reason}")
}

fn handshake_failure(error: &io::Error, name: &str) -> String {
    match tls::cause(error) {
        Some(error) if tls::is_wrong_name(error) => {
            format!("Peer certificate subjectAltName did not match expected name `{name}'")
        }
        Some(error) => protocol_failure(error),
        None if error.kind() == io::ErrorKind::TimedOut => "SSL: Handshake timed out".into(),
        None => format!("SSL: {}", describe(error)),
    }
}

fn with_socket<T>(cx: &mut Cx, open: &Open, work: impl FnOnce(&mut Socket) -> T) -> Result<Option<T>> {
    Ok(open.stream(cx)?.device_as().map(work))
}

/// Starts or continues a handshake, and says whether it is done. It waits only if it has a way to give up.
fn negotiate(
    cx: &mut Cx,
    open: &Open,
    host: &str,
    method: i64,
    wait: Option<Option<Duration>>,
) -> Result<Outcome<bool>> {
    let options = Options::of(open);
    if with_socket(cx, open, |socket| socket.session().is_none())? == Some(true) {
        match options.session(cx, host, method)? {
            Ok(session) => _ = with_socket(cx, open, |socket| socket.start_session(session))?,
            Err(why) => return Ok(Err(why)),
        }
    }
    drop(cx.output.flush());
    let progress = with_socket(cx, open, |socket| {
        let is_done = match wait {
            Some(wait) => socket.finish_handshake(wait.and_then(|it| Instant::now().checked_add(it))).map(|()| true)?,
            None => socket.continue_handshake()?,
        };
        let chain = socket.session().and_then(|session| session.peer_certificates()).unwrap_or_default();
        Ok(is_done.then(|| Vec::from_iter(chain.iter().map(|der| Str::new(der)))))
    })?;
    let outcome = match progress.unwrap_or(Err(io::ErrorKind::Unsupported.into())) {
        Ok(Some(chain)) => options.inspect(cx, &chain, host, method & CLIENT != 0).map(|it| it.map(|()| true)),
        Ok(None) => Ok(Ok(false)),
        Err(error) => options.peer_name(cx, host).map(|name| Err(handshake_failure(&error, &name))),
    };
    if !matches!(outcome, Ok(Ok(_))) {
        with_socket(cx, open, Socket::end_session)?;
    }
    outcome
}

/// Does a whole handshake on a new stream, or warns.
pub fn secure(cx: &mut Cx, open: &Open, host: &str, method: i64, patience: Option<Duration>) -> Result<bool> {
    let chosen = Options::of(open).number("crypto_method").filter(|_| method & ANY_TLS == ANY_TLS);
    let method = chosen.map_or(method, |chosen| chosen & !CLIENT | method & CLIENT);
    negotiate(cx, open, host, method, Some(patience))?
        .or_else(|why| warning(cx, why).and_then(|()| warning(cx, "Failed to enable crypto")).map(|()| false))
}

#[builtins]
impl Functions {
    fn stream_socket_enable_crypto(
        cx: &mut Cx,
        stream: StreamArgument,
        enable: bool,
        crypto_method: Option<i64>,
        _session_stream: Option<&Value>,
    ) -> Result<Value> {
        let Some(wait) = with_socket(cx, &stream, |socket| socket.blocks().then_some(socket.patience))? else {
            return fail(cx, "This stream does not support SSL/crypto");
        };
        if !enable {
            let had_session = |socket: &mut Socket| (socket.session().is_some(), socket.end_session()).0;
            return Ok(with_socket(cx, &stream, had_session)?.map_or(FALSE, Value::from));
        }
        let Some(method) = crypto_method.or(Options::of(&stream).number("crypto_method")) else {
            return Err(value_error(cx, 2, "must be specified when enabling encryption"));
        };
        let host = stream.uri.as_ref().map(|uri| address::host(uri)).unwrap_or_default();
        match negotiate(cx, &stream, &host, method, wait)? {
            Ok(is_done) => Ok(if is_done { true.into() } else { 0.into() }),
            Err(why) => fail(cx, why),
        }
    }
}
