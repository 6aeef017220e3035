//! How a transfer fails.

use creole_vm::{Raised, builtins};

pub const NOT_BUILT_IN: i64 = 4;
pub const CANNOT_REWIND: i64 = 65;
pub const RECURSIVE_CALL: i64 = 93;

pub enum Stop {
    /// With a `CURLE_` code, and any words beyond its usual ones.
    Failed(i64, String),
    Raised(Raised),
}

impl From<Raised> for Stop {
    fn from(raised: Raised) -> Self {
        Self::Raised(raised)
    }
}

pub type Outcome<T> = Result<T, Stop>;

pub fn failure(code: i64, words: impl Into<String>) -> Stop {
    Stop::Failed(code, words.into())
}

pub fn usual_words(code: i64) -> &'static str {
    match code {
        0 => "No error",
        1 => "Unsupported protocol",
        2 => "Failed initialization",
        3 => "URL using bad/illegal format or missing URL",
        NOT_BUILT_IN => {
            "A requested feature, protocol or option was not found built-in in this libcurl due to a build-time decision."
        }
        5 => "Couldn't resolve proxy name",
        6 => "Couldn't resolve host name",
        7 => "Couldn't connect to server",
        8 => "Weird server reply",
        18 => "Transferred a partial file",
        22 => "HTTP response code said error",
        23 => "Failed writing received data to disk/application",
        26 => "Failed to open/read local data from file/application",
        27 => "Out of memory",
        28 => "Timeout was reached",
        33 => "Requested range was not delivered by the server",
        35 => "SSL connect error",
        37 => "Couldn't read a file:// file",
        42 => "Operation was aborted by an application callback",
        43 => "A libcurl function was given a bad argument",
        45 => "Failed binding local connection end",
        47 => "Number of redirects hit maximum amount",
        48 => "An unknown option was passed in to libcurl",
        49 => "Malformed option provided in a setopt",
        52 => "Server returned nothing (no headers, no data)",
        55 => "Failed sending data to the peer",
        56 => "Failure when receiving data from the peer",
        58 => "Problem with the local SSL certificate",
        60 => "SSL peer certificate or SSH remote key was not OK",
        61 => "Unrecognized or bad HTTP Content or Transfer-Encoding",
        63 => "Maximum file size exceeded",
        CANNOT_REWIND => "Send failed since rewinding of the data stream failed",
        77 => "Problem with the SSL CA cert (path? access rights?)",
        90 => "SSL public key does not match pinned public key",
        RECURSIVE_CALL => "API function called from within callback",
        _ => "Unknown error",
    }
}

#[builtins]
impl Functions {
    fn curl_strerror(error_code: i64) -> &'static str {
        usual_words(error_code)
    }

    fn curl_multi_strerror(error_code: i64) -> &'static str {
        match error_code {
            -1 => "Please call curl_multi_perform() soon",
            0 => "No error",
            1 => "Invalid multi handle",
            2 => "Invalid easy handle",
            3 => "Out of memory",
            4 => "Internal error",
            5 => "Invalid socket argument",
            6 => "Unknown option",
            7 => "The easy handle is already added to a multi handle",
            8 => usual_words(RECURSIVE_CALL),
            _ => "Unknown error",
        }
    }

    fn curl_share_strerror(error_code: i64) -> &'static str {
        let all =
            ["No error", "Unknown share option", "Share currently in use", "Invalid share handle", "Out of memory"];
        all.get(error_code as usize).copied().unwrap_or("CURLSHcode unknown")
    }
}
