//! Layered streams: a device, then filters, then a buffer.
//!
//! Every operation takes a context `C`, so that a device or a filter may be written in a guest language.

mod body;
mod device;
mod link;
mod real_paths;
mod socket;
mod stamp;
mod stream;
pub mod tls;
mod trust;

pub use body::{Body, BodyReader};
pub use device::{Descriptor, Device, Memory};
pub use link::{cache_folder, program_link};
pub use real_paths::RealPaths;
pub use socket::Socket;
pub use stamp::Stamp;
pub use stream::{Filter, Filters, Stream};

/// The system's words for an error, without its number.
pub fn describe(error: &std::io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().into()
}

/// Text for a log: its later lines are indented, and its other control characters are spelled out.
pub fn inert(text: &[u8]) -> Vec<u8> {
    let mut safe = Vec::with_capacity(text.len());
    for &byte in text {
        match byte {
            b'\n' => safe.extend(b"\n\t"),
            _ if byte.is_ascii_control() && byte != b'\t' => safe.extend(byte.escape_ascii()),
            _ => safe.push(byte),
        }
    }
    safe
}
