//! Starting TLS sessions, which read and write bytes in memory.

use crate::trust::provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::{NoClientAuth, WebPkiClientVerifier};
use rustls::{ClientConfig, ClientConnection, ServerConfig, ServerConnection, SupportedProtocolVersion};
use std::sync::Arc;

pub use crate::trust::{Authorities, Trust};
pub use rustls::{CertificateError, Connection, Error};

pub const VERSION_1_2: u16 = 0x0303;
pub const VERSION_1_3: u16 = 0x0304;

pub fn general(error: impl ToString) -> Error {
    Error::General(error.to_string())
}

fn identity(pem: &[u8]) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), Error> {
    let chain = CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().map_err(general)?;
    Ok((chain, PrivateKeyDer::from_pem_slice(pem).map_err(general)?))
}

/// Fails unless some PEM text has a certificate and its key.
pub fn check_identity(pem: &[u8]) -> Result<(), Error> {
    let (chain, key) = identity(pem)?;
    rustls::sign::CertifiedKey::from_der(chain, key, &provider()).map(drop)
}

/// What one side brings to a session.
pub struct Offer {
    pub versions: Vec<u16>,
    /// The names for ALPN.
    pub protocols: Vec<Vec<u8>>,
    /// Its certificates and its key, as PEM text.
    pub identity: Option<Vec<u8>>,
}

fn unlimited(session: impl Into<Connection>) -> Connection {
    let mut session = session.into();
    session.set_buffer_limit(None);
    session
}

impl Offer {
    fn versions(&self) -> Vec<&'static SupportedProtocolVersion> {
        rustls::ALL_VERSIONS.iter().copied().filter(|it| self.versions.contains(&it.version.into())).collect()
    }

    pub fn connect(self, trust: Trust, host: &str, tells_host: bool) -> Result<Connection, Error> {
        let builder = ClientConfig::builder_with_provider(provider()).with_protocol_versions(&self.versions())?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(trust));
        let mut config = match self.identity.as_deref().map(identity).transpose()? {
            Some((chain, key)) => builder.with_client_auth_cert(chain, key)?,
            None => builder.with_no_client_auth(),
        };
        (config.alpn_protocols, config.enable_sni) = (self.protocols, tells_host);
        let name = ServerName::try_from(host.to_owned()).map_err(general)?;
        ClientConnection::new(Arc::new(config), name).map(unlimited)
    }

    /// Without `trusted`, the client is not asked for a certificate.
    pub fn accept(self, trusted: Option<Arc<Authorities>>, is_required: bool) -> Result<Connection, Error> {
        let verifier = match trusted.map(|it| WebPkiClientVerifier::builder_with_provider(it.store.clone(), provider()))
        {
            Some(builder) if is_required => builder.build().map_err(general)?,
            Some(builder) => builder.allow_unauthenticated().build().map_err(general)?,
            None => Arc::new(NoClientAuth),
        };
        let (chain, key) = identity(self.identity.as_deref().unwrap_or_default())?;
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&self.versions())?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)?;
        // Nothing remembers a session, so it could not be resumed.
        (config.alpn_protocols, config.send_tls13_tickets) = (self.protocols, 0);
        ServerConnection::new(Arc::new(config)).map(unlimited)
    }
}

pub fn version_name(session: &Connection) -> Option<&'static str> {
    session.protocol_version().map(|version| if u16::from(version) == VERSION_1_3 { "TLSv1.3" } else { "TLSv1.2" })
}

/// The cipher suite, as OpenSSL names it.
pub fn cipher_name(session: &Connection) -> Option<String> {
    let name = session.negotiated_cipher_suite()?.suite().as_str()?;
    Some(match name.strip_prefix("TLS13") {
        Some(rest) => format!("TLS{rest}"),
        None => [("TLS_", ""), ("WITH_", ""), ("AES_", "AES"), ("1305_SHA256", "1305"), ("_", "-")]
            .into_iter()
            .fold(name.into(), |name: String, (long, short)| name.replace(long, short)),
    })
}

/// The failure of TLS that a socket has met, if it was one.
pub fn cause(error: &std::io::Error) -> Option<&Error> {
    error.get_ref()?.downcast_ref()
}

pub fn is_wrong_name(error: &Error) -> bool {
    use CertificateError::{NotValidForName, NotValidForNameContext};
    matches!(error, Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }))
}
