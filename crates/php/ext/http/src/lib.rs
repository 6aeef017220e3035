//! The response's headers, and the standard functions that ask about a request.

mod cookies;
mod headers;

use creole_heap::{Array, Str};
use creole_php_runtime::{Library, throw};
use creole_php_support::Path;
use creole_vm::{Cx, Result, builtins};

pub use headers::{content_type, send_headers, watch_output};

pub static LIBRARY: Library = Library {
    functions: &[Functions::BUILTINS, cookies::Functions::BUILTINS, headers::Functions::BUILTINS],
    constant,
    classes: &["<?php class RequestParseBodyException extends Exception {}"],
    ..Library::EMPTY
};

creole_php_support::constants! {
    CONNECTION_NORMAL = 0, CONNECTION_ABORTED = 1, CONNECTION_TIMEOUT = 2,
    UPLOAD_ERR_OK = 0, UPLOAD_ERR_INI_SIZE = 1, UPLOAD_ERR_FORM_SIZE = 2, UPLOAD_ERR_PARTIAL = 3, UPLOAD_ERR_NO_FILE = 4,
    UPLOAD_ERR_NO_TMP_DIR = 6, UPLOAD_ERR_CANT_WRITE = 7, UPLOAD_ERR_EXTENSION = 8,
}

// A command has no client, no body and no uploads.
#[builtins]
impl Functions {
    #[name("connection_status")]
    #[name("connection_aborted")]
    fn connection_status() -> i64 {
        0
    }

    fn is_uploaded_file(_filename: Path) -> bool {
        false
    }

    fn move_uploaded_file(_from: Str, _to: Path) -> bool {
        false
    }

    fn request_parse_body(cx: &mut Cx, _options: Option<Array>) -> Result<()> {
        throw!(cx, "RequestParseBodyException", "Request does not provide a content type")
    }
}
