//! HTTP/1.1 as a client sees it, and the `http://` and `https://` stream wrappers. `curl` shares the first.

pub mod body;
pub mod head;
mod request;
pub mod target;
mod wrapper;

use creole_php_runtime::Library;
use creole_php_streams::layers::{Layers, Scheme};

pub static LIBRARY: Library = Library { functions: &[wrapper::Functions::BUILTINS], ..Library::EMPTY };

pub static LAYERS: Layers = Layers {
    schemes: &[Scheme::remote("http", "http", wrapper::fetch), Scheme::remote("https", "http", wrapper::fetch)],
    filters: &[],
};
