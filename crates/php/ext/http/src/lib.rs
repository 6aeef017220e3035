//! A request as PHP's variables, and the headers of the response.

mod cookies;
mod form;
mod headers;
mod multipart;
mod request;
mod response;

use creole_php_runtime::Library;

pub use headers::{
    add as add_header, content_type, lines as header_lines, remove_starting, send_headers, sent_at, watch_output,
};
pub use request::{Refusal, Request, receive, variable};
pub use response::{Client, Head, connect, finish, has_sent};

pub static LIBRARY: Library = Library {
    functions: &[
        cookies::Functions::BUILTINS,
        form::Functions::BUILTINS,
        headers::Functions::BUILTINS,
        response::Functions::BUILTINS,
    ],
    constant,
    classes: &["<?php class RequestParseBodyException extends Exception {}"],
    ..Library::EMPTY
};

/// The functions that only a server has.
pub static SERVER: Library = Library { functions: &[request::Functions::BUILTINS], ..Library::EMPTY };

creole_php_support::constants! {
    CONNECTION_NORMAL = 0, CONNECTION_ABORTED = 1, CONNECTION_TIMEOUT = 2,
    UPLOAD_ERR_OK = 0, UPLOAD_ERR_INI_SIZE = form::PAST_SETTING, UPLOAD_ERR_FORM_SIZE = form::PAST_FIELD,
    UPLOAD_ERR_PARTIAL = form::PARTIAL, UPLOAD_ERR_NO_FILE = form::NO_FILE, UPLOAD_ERR_NO_TMP_DIR = form::NO_FOLDER,
    UPLOAD_ERR_CANT_WRITE = form::UNWRITTEN, UPLOAD_ERR_EXTENSION = 8,
}
