//! The files that TLS streams and curl prove and check identities with.

use crate::key::Key;
use crate::pem;
use creole_heap::Str;
use creole_io::tls::Authorities;
use creole_php_support::{Path, element, ini};
use creole_vm::Cx;
use std::sync::Arc;

/// Only a regular file is read, since a device may never end.
pub fn read_file(path: &Str) -> Option<Vec<u8>> {
    let path = Path(path.strip_prefix(b"file://").unwrap_or(path).into());
    std::fs::metadata(&path).ok().filter(|facts| facts.is_file()).and_then(|_| std::fs::read(&path).ok())
}

/// Those in a file and a folder, else those that the settings or the environment name, else the system's.
pub fn authorities(cx: &mut Cx, file: Str, folder: Str) -> Option<Arc<Authorities>> {
    let variables = creole_php_standard::environment(cx).clone();
    let variable = |name| element(cx, &variables, name).and_then(|it| it.as_str().cloned()).unwrap_or_default();
    let inherited = ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(variable);
    let choices = [[file, folder], ["openssl.cafile", "openssl.capath"].map(|name| ini::text(cx, name)), inherited];
    let Some([file, folder]) = choices.into_iter().find(|pair| pair.iter().any(|path| !path.is_empty())) else {
        return Some(Authorities::system());
    };
    let (pem, folder) = (if file.is_empty() { Vec::new() } else { read_file(&file)? }, Path(folder));
    Authorities::read(&pem, (!folder.is_empty()).then(|| folder.as_ref()))
}

/// Certificates and their key as one PEM text that needs no passphrase, unless they do not belong together.
pub fn identity(certificates: &[u8], key: &[u8], passphrase: &[u8]) -> Option<Vec<u8>> {
    let blocks = pem::blocks(certificates).into_iter().filter(|(label, _)| label == "CERTIFICATE");
    let chain: String = blocks.map(|(label, der)| pem::encode(&label, &der)).collect();
    let unlocked = Key::read_private(key, passphrase).and_then(|key| key.write_private(b""));
    let text = [chain.as_bytes(), unlocked.as_ref().map_or(key, String::as_bytes)].concat();
    creole_io::tls::check_identity(&text).ok().map(|()| text)
}

/// The public key in a file of PEM or DER, as DER.
pub fn read_public_key(path: &Str) -> Option<Vec<u8>> {
    let bytes = read_file(path)?;
    Some(pem::blocks(&bytes).into_iter().find(|(label, _)| label == "PUBLIC KEY").map_or(bytes, |(_, der)| der))
}
