//! Layered streams: a device, then filters, then a buffer.
//!
//! Every operation takes a context `C`, so that a device or a filter may be written in a guest language.

mod device;
mod link;
mod socket;
mod stream;
pub mod tls;
mod trust;

pub use device::{Descriptor, Device, Memory};
pub use link::program_link;
pub use socket::Socket;
pub use stream::{Filter, Filters, Stream};

/// The system's words for an error, without its number.
pub fn describe(error: &std::io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().into()
}
