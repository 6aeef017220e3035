//! Which certificates of servers pass. A program may check the chain, the name, both or neither.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

#[expect(deprecated, reason = "it lacks only post-quantum key exchange, and the other provider is a far larger build")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

/// The certificates that a chain may end in.
#[derive(Debug)]
pub struct Authorities {
    certificates: Vec<CertificateDer<'static>>,
    pub(crate) store: Arc<RootCertStore>,
}

impl Authorities {
    pub fn new(certificates: impl IntoIterator<Item = CertificateDer<'static>>) -> Arc<Self> {
        let (certificates, mut store) = (Vec::from_iter(certificates), RootCertStore::empty());
        store.add_parsable_certificates(certificates.iter().cloned());
        Arc::new(Self { certificates, store: Arc::new(store) })
    }

    /// Those in some PEM text and in the files of a folder, unless there are none.
    pub fn read(pem: &[u8], folder: Option<&Path>) -> Option<Arc<Self>> {
        let in_text = |pem: &[u8]| CertificateDer::pem_slice_iter(pem).flatten().collect::<Vec<_>>();
        let files = folder.into_iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let in_folder = files.filter(|path| path.is_file()).flat_map(std::fs::read).flat_map(|pem| in_text(&pem));
        Some(Self::new(in_text(pem).into_iter().chain(in_folder))).filter(|all| !all.certificates.is_empty())
    }

    /// The file that holds the system's own.
    pub fn system_file() -> &'static str {
        const BUNDLES: [&str; 3] =
            ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];
        BUNDLES.into_iter().find(|path| Path::new(path).exists()).unwrap_or(BUNDLES[2])
    }

    /// The system's own, which are read once.
    pub fn system() -> Arc<Self> {
        static SYSTEM: LazyLock<Arc<Authorities>> = LazyLock::new(|| {
            let pem = std::fs::read(Authorities::system_file()).unwrap_or_default();
            Authorities::read(&pem, None).unwrap_or_else(|| Authorities::new([]))
        });
        SYSTEM.clone()
    }
}

#[derive(Debug, Default)]
pub struct Trust {
    /// Without them, any chain passes.
    pub authorities: Option<Arc<Authorities>>,
    pub checks_name: bool,
    pub allows_self_signed: bool,
}

fn algorithms() -> WebPkiSupportedAlgorithms {
    provider().signature_verification_algorithms
}

fn check_chain(
    own: &CertificateDer<'_>,
    between: &[CertificateDer<'_>],
    trusted: &Authorities,
    now: UnixTime,
) -> Result<(), Error> {
    let parsed = ParsedCertificate::try_from(own)?;
    match verify_server_cert_signed_by_trust_anchor(&parsed, &trusted.store, between, now, algorithms().all) {
        // A self-signed certificate is usually marked as an authority, and passes if it is itself trusted.
        Err(error) if is_authority(&error) && trusted.certificates.contains(own) => Ok(()),
        outcome => outcome,
    }
}

fn is_self_issued(own: &CertificateDer<'_>) -> bool {
    webpki::EndEntityCert::try_from(own).is_ok_and(|parsed| parsed.issuer() == parsed.subject())
}

/// Whether a certificate was refused for being an authority's own. Its dates have passed by then.
fn is_authority(error: &Error) -> bool {
    matches!(error, Error::InvalidCertificate(CertificateError::Other(other)) if matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)))
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        between: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _status: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match &self.authorities {
            Some(_) if self.allows_self_signed && is_self_issued(own) => {
                check_chain(own, &[], &Authorities::new([own.clone().into_owned()]), now)?
            }
            Some(trusted) => check_chain(own, between, trusted, now)?,
            None => {}
        }
        if self.checks_name {
            verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, own, signature, &algorithms())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, own, signature, &algorithms())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        algorithms().supported_schemes()
    }
}
