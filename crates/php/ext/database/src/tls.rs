//! How much of a server's certificate is checked, and which certificate the client shows.

use crate::Options;
use creole_php_support::Path;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject};
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme};
use std::io::{Error, Result};
use std::sync::Arc;

/// Where systems keep the authorities that they trust.
const BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

pub struct Tls {
    checks_chain: bool,
    checks_name: bool,
    /// A file, and a folder of files. With neither, the system's authorities are trusted.
    authorities: [Path; 2],
    certificate: Path,
    key: Path,
}

fn certificates(path: impl AsRef<std::path::Path>) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(Error::other)
}

impl Tls {
    pub fn new(options: &Options<'_>) -> Self {
        let path = |name| Path(options.text(name));
        Self {
            checks_chain: options.number("checksChain") != 0,
            checks_name: options.number("checksName") != 0,
            authorities: [path("ca"), path("caPath")],
            certificate: path("certificate"),
            key: path("key"),
        }
    }

    fn trusted(&self) -> Result<RootCertStore> {
        let ([file, folder], mut store) = (&self.authorities, RootCertStore::empty());
        if !file.is_empty() {
            store.add_parsable_certificates(certificates(file)?);
        }
        if !folder.is_empty() {
            let files = std::fs::read_dir(folder)?.flatten();
            store.add_parsable_certificates(files.flat_map(|file| certificates(file.path()).unwrap_or_default()));
        }
        if file.is_empty() && folder.is_empty() {
            store.add_parsable_certificates(BUNDLES.iter().find_map(|it| certificates(it).ok()).unwrap_or_default());
        }
        Ok(store)
    }

    pub(crate) fn session(&self, host: &str) -> Result<ClientConnection> {
        #[expect(deprecated, reason = "it lacks only post-quantum key exchange, and the other provider is far larger")]
        let provider = Arc::new(ring::default_provider());
        let judge = Judge {
            trusted: self.checks_chain.then(|| self.trusted()).transpose()?,
            checks_name: self.checks_name,
            algorithms: provider.signature_verification_algorithms,
        };
        let config = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let config = config.map_err(Error::other)?.dangerous().with_custom_certificate_verifier(Arc::new(judge));
        let config = if self.certificate.is_empty() {
            config.with_no_client_auth()
        } else {
            let key = PrivateKeyDer::from_pem_file(if self.key.is_empty() { &self.certificate } else { &self.key });
            config
                .with_client_auth_cert(certificates(&self.certificate)?, key.map_err(Error::other)?)
                .map_err(Error::other)?
        };
        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).map_err(Error::other)?;
        ClientConnection::new(Arc::new(config), name).map_err(Error::other)
    }
}

#[derive(Debug)]
struct Judge {
    trusted: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verdict<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Judge {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        between: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _status: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        if let Some(trusted) = &self.trusted {
            let own = own.try_into()?;
            verify_server_cert_signed_by_trust_anchor(&own, trusted, between, now, self.algorithms.all)?;
            self.checks_name.then(|| verify_server_name(&own, name)).transpose()?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        self.signed(|| verify_tls12_signature(message, certificate, signature, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        self.signed(|| verify_tls13_signature(message, certificate, signature, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl Judge {
    /// A signature proves nothing unless its certificate is checked, and servers often have one too old to be parsed.
    fn signed(&self, check: impl FnOnce() -> Verdict<HandshakeSignatureValid>) -> Verdict<HandshakeSignatureValid> {
        if self.trusted.is_some() { check() } else { Ok(HandshakeSignatureValid::assertion()) }
    }
}
