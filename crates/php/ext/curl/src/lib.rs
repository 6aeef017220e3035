//! PHP's `curl` extension, for HTTP/1.1 and files. No transfer ever waits, so a multi handle runs many at once.

mod constants;
mod cookies;
mod digest;
mod easy;
mod errors;
mod form;
mod info;
mod link;
mod multi;
mod options;
mod program;
mod request;
mod response;
mod route;
mod share;
mod transfer;
mod upload;

use constants::*;
use creole_heap::Array;
use creole_php_runtime::{Library, NativeClass};
use creole_php_support::{list, opaque, record};
use creole_vm::builtins;

pub static LIBRARY: Library = Library {
    name: "curl",
    functions: &[
        Functions::BUILTINS,
        easy::Functions::BUILTINS,
        errors::Functions::BUILTINS,
        form::Functions::BUILTINS,
        info::Functions::BUILTINS,
        multi::Functions::BUILTINS,
        options::Functions::BUILTINS,
        share::Functions::BUILTINS,
    ],
    constant,
    deprecated_constants: &[(
        "CURLOPT_BINARYTRANSFER",
        || options::BINARY_TRANSFER.into(),
        "8.4, as it had no effect since 5.1.2",
    )],
    classes: &[include_str!("classes.php")],
    native_classes: &[
        NativeClass { methods: easy::Methods::BUILTINS, ..opaque::class::<easy::Easy>() },
        opaque::class::<multi::Multi>(),
        opaque::class::<share::Share>(),
    ],
};

const FEATURES: [(&str, i64, bool); 13] = [
    ("AsynchDNS", CURL_VERSION_ASYNCHDNS, false),
    ("IDN", CURL_VERSION_IDN, true),
    ("IPv6", CURL_VERSION_IPV6, true),
    ("Largefile", CURL_VERSION_LARGEFILE, true),
    ("libz", CURL_VERSION_LIBZ, true),
    ("NTLM", CURL_VERSION_NTLM, false),
    ("SSL", CURL_VERSION_SSL, true),
    ("HTTP2", CURL_VERSION_HTTP2, false),
    ("UNIX_SOCKETS", CURL_VERSION_UNIX_SOCKETS, true),
    ("HTTPS_PROXY", CURL_VERSION_HTTPS_PROXY, false),
    ("BROTLI", CURL_VERSION_BROTLI, false),
    ("HTTP3", CURL_VERSION_HTTP3, false),
    ("ZSTD", CURL_VERSION_ZSTD, false),
];

#[builtins]
impl Functions {
    /// The version is that of the libcurl whose behaviour is followed, which programs test for.
    fn curl_version() -> Array {
        let mut features = Array::new();
        FEATURES.into_iter().for_each(|(name, _, is_there)| features.put(name, is_there));
        record! {
            "version_number" => 0x07_58_01, "age" => 10,
            "features" => FEATURES.iter().filter(|it| it.2).map(|it| it.1).sum::<i64>(), "feature_list" => features,
            "ssl_version_number" => 0, "version" => "7.88.1",
            "host" => format!("{}-pc-{}", std::env::consts::ARCH, std::env::consts::OS), "ssl_version" => "rustls/0.23",
            "libz_version" => "1.3.1", "protocols" => list!["file", "http", "https"], "ares" => "", "ares_num" => 0,
            "libidn" => "", "iconv_ver_num" => 0, "libssh_version" => "", "brotli_ver_num" => 0, "brotli_version" => "",
        }
    }
}
