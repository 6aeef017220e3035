//! What `curl_getinfo` tells of a transfer.

use crate::constants::*;
use crate::easy::Easy;
use creole_heap::{Array, Str, Value};
use creole_io::tls::Authorities;
use creole_php_support::opaque::Handle;
use creole_php_support::{FALSE, OrFalse};
use creole_vm::{Cx, builtins};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

/// When a transfer started.
#[derive(Clone, Copy)]
pub struct Start(Instant);

impl Default for Start {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Start {
    pub fn elapsed(self) -> Duration {
        self.0.elapsed()
    }
}

/// Each duration is from the start.
#[derive(Default)]
pub struct Info {
    pub started: Start,
    pub looked_up: Duration,
    pub connected: Duration,
    pub secured: Duration,
    pub asked: Duration,
    pub answered: Duration,
    pub redirected: Duration,
    pub total: Duration,
    pub url: Option<Str>,
    pub scheme: String,
    pub method: Option<Str>,
    pub request_head: Option<Str>,
    pub request_size: usize,
    pub header_size: usize,
    pub status: i64,
    pub tunnel_status: i64,
    pub version: i64,
    pub content_type: Option<Str>,
    pub modified: Option<i64>,
    pub retry_after: i64,
    pub redirects: i64,
    pub redirect_url: Option<Str>,
    pub uploaded: u64,
    pub downloaded: u64,
    pub upload_size: Option<u64>,
    pub download_size: Option<u64>,
    pub connections: i64,
    pub peer: Option<SocketAddr>,
    pub own: Option<SocketAddr>,
    pub system_error: i64,
    pub is_unverified: bool,
}

const LISTED: [(&str, i64); 40] = [
    ("url", CURLINFO_EFFECTIVE_URL),
    ("content_type", CURLINFO_CONTENT_TYPE),
    ("http_code", CURLINFO_HTTP_CODE),
    ("header_size", CURLINFO_HEADER_SIZE),
    ("request_size", CURLINFO_REQUEST_SIZE),
    ("filetime", CURLINFO_FILETIME),
    ("ssl_verify_result", CURLINFO_SSL_VERIFYRESULT),
    ("redirect_count", CURLINFO_REDIRECT_COUNT),
    ("total_time", CURLINFO_TOTAL_TIME),
    ("namelookup_time", CURLINFO_NAMELOOKUP_TIME),
    ("connect_time", CURLINFO_CONNECT_TIME),
    ("pretransfer_time", CURLINFO_PRETRANSFER_TIME),
    ("size_upload", CURLINFO_SIZE_UPLOAD),
    ("size_download", CURLINFO_SIZE_DOWNLOAD),
    ("speed_download", CURLINFO_SPEED_DOWNLOAD),
    ("speed_upload", CURLINFO_SPEED_UPLOAD),
    ("download_content_length", CURLINFO_CONTENT_LENGTH_DOWNLOAD),
    ("upload_content_length", CURLINFO_CONTENT_LENGTH_UPLOAD),
    ("starttransfer_time", CURLINFO_STARTTRANSFER_TIME),
    ("redirect_time", CURLINFO_REDIRECT_TIME),
    ("redirect_url", CURLINFO_REDIRECT_URL),
    ("primary_ip", CURLINFO_PRIMARY_IP),
    ("certinfo", CURLINFO_CERTINFO),
    ("primary_port", CURLINFO_PRIMARY_PORT),
    ("local_ip", CURLINFO_LOCAL_IP),
    ("local_port", CURLINFO_LOCAL_PORT),
    ("http_version", CURLINFO_HTTP_VERSION),
    ("protocol", CURLINFO_PROTOCOL),
    ("ssl_verifyresult", CURLINFO_PROXY_SSL_VERIFYRESULT),
    ("scheme", CURLINFO_SCHEME),
    ("appconnect_time_us", CURLINFO_APPCONNECT_TIME_T),
    ("connect_time_us", CURLINFO_CONNECT_TIME_T),
    ("namelookup_time_us", CURLINFO_NAMELOOKUP_TIME_T),
    ("pretransfer_time_us", CURLINFO_PRETRANSFER_TIME_T),
    ("redirect_time_us", CURLINFO_REDIRECT_TIME_T),
    ("starttransfer_time_us", CURLINFO_STARTTRANSFER_TIME_T),
    ("total_time_us", CURLINFO_TOTAL_TIME_T),
    ("effective_method", CURLINFO_EFFECTIVE_METHOD),
    ("capath", CURLINFO_CAPATH),
    ("cainfo", CURLINFO_CAINFO),
];

fn fact(cx: &Cx, easy: &Easy, key: i64) -> Value {
    /// The bits that tell a key's type, and the type of those that give whole numbers in place of floats.
    const TYPE: i64 = 0xF0_0000;
    const WHOLE: i64 = 0x60_0000;
    let (state, options) = (easy.state.borrow(), easy.options(cx));
    let (info, is_whole) = (&state.info, key & TYPE == WHOLE);
    let time = |it: Duration| if is_whole { Value::int(it.as_micros() as i64) } else { it.as_secs_f64().into() };
    let amount = |it: i64| if is_whole { Value::int(it) } else { (it as f64).into() };
    let speed = |bytes: u64| amount((bytes as f64 / info.total.as_secs_f64().max(1e-6)) as i64);
    let size = |it: Option<u64>| amount(it.map_or(-1, |it| it as i64));
    let address = |it: Option<SocketAddr>| it.map(|it| it.ip().to_string()).unwrap_or_default().into();
    let port = |it: Option<SocketAddr>| it.map_or(0, |it| i64::from(it.port())).into();
    match key {
        CURLINFO_EFFECTIVE_URL => info.url.clone().or(options.text(CURLOPT_URL)).unwrap_or_default().into(),
        CURLINFO_EFFECTIVE_METHOD => info.method.clone().unwrap_or("GET".into()).into(),
        CURLINFO_HEADER_OUT => info.request_head.clone().filter(|_| options.is_on(key)).or_false(),
        CURLINFO_PRIVATE => options.0.get(CURLOPT_PRIVATE).or_false(),
        CURLINFO_REFERER => options.text(CURLOPT_REFERER).or_false(),
        CURLINFO_CAINFO => Authorities::system_file().into(),
        CURLINFO_CAPATH => "/etc/ssl/certs".into(),
        CURLINFO_CONTENT_TYPE => info.content_type.clone().or_false(),
        CURLINFO_REDIRECT_URL => info.redirect_url.clone().or_false(),
        CURLINFO_SCHEME => Some(info.scheme.to_ascii_uppercase()).filter(|it| !it.is_empty()).or_false(),
        CURLINFO_PROTOCOL => crate::route::protocol_bit(&info.scheme).into(),
        CURLINFO_HTTP_CODE => info.status.into(),
        CURLINFO_HTTP_CONNECTCODE => info.tunnel_status.into(),
        CURLINFO_HTTP_VERSION => info.version.into(),
        CURLINFO_HEADER_SIZE => info.header_size.into(),
        CURLINFO_REQUEST_SIZE => info.request_size.into(),
        CURLINFO_FILETIME | CURLINFO_FILETIME_T => info.modified.unwrap_or(-1).into(),
        CURLINFO_RETRY_AFTER => info.retry_after.into(),
        CURLINFO_REDIRECT_COUNT => info.redirects.into(),
        CURLINFO_NUM_CONNECTS => info.connections.into(),
        CURLINFO_OS_ERRNO => info.system_error.into(),
        CURLINFO_SSL_VERIFYRESULT => i64::from(info.is_unverified).into(),
        CURLINFO_CONDITION_UNMET => i64::from(info.status == 304).into(),
        CURLINFO_PROXY_SSL_VERIFYRESULT | CURLINFO_PROXY_ERROR => 0.into(),
        CURLINFO_PRIMARY_IP => address(info.peer),
        CURLINFO_LOCAL_IP => address(info.own),
        CURLINFO_PRIMARY_PORT => port(info.peer),
        CURLINFO_LOCAL_PORT => port(info.own),
        CURLINFO_CERTINFO | CURLINFO_SSL_ENGINES => Array::new().into(),
        CURLINFO_COOKIELIST => Array::from_iter(easy.jar(cx).borrow().lines()).into(),
        CURLINFO_TOTAL_TIME | CURLINFO_TOTAL_TIME_T => time(info.total),
        CURLINFO_NAMELOOKUP_TIME | CURLINFO_NAMELOOKUP_TIME_T => time(info.looked_up),
        CURLINFO_CONNECT_TIME | CURLINFO_CONNECT_TIME_T => time(info.connected),
        CURLINFO_APPCONNECT_TIME | CURLINFO_APPCONNECT_TIME_T => time(info.secured),
        CURLINFO_PRETRANSFER_TIME | CURLINFO_PRETRANSFER_TIME_T => time(info.asked),
        CURLINFO_STARTTRANSFER_TIME | CURLINFO_STARTTRANSFER_TIME_T => time(info.answered),
        CURLINFO_REDIRECT_TIME | CURLINFO_REDIRECT_TIME_T => time(info.redirected),
        CURLINFO_SIZE_UPLOAD | CURLINFO_SIZE_UPLOAD_T => size(Some(info.uploaded)),
        CURLINFO_SIZE_DOWNLOAD | CURLINFO_SIZE_DOWNLOAD_T => size(Some(info.downloaded)),
        CURLINFO_SPEED_UPLOAD | CURLINFO_SPEED_UPLOAD_T => speed(info.uploaded),
        CURLINFO_SPEED_DOWNLOAD | CURLINFO_SPEED_DOWNLOAD_T => speed(info.downloaded),
        CURLINFO_CONTENT_LENGTH_UPLOAD | CURLINFO_CONTENT_LENGTH_UPLOAD_T => size(info.upload_size),
        CURLINFO_CONTENT_LENGTH_DOWNLOAD | CURLINFO_CONTENT_LENGTH_DOWNLOAD_T => size(info.download_size),
        _ => FALSE,
    }
}

#[builtins]
impl Functions {
    fn curl_getinfo(cx: &mut Cx, handle: Handle<Easy>, option: Option<i64>) -> Value {
        if let Some(key) = option {
            return fact(cx, &handle, key);
        }
        let mut all = Array::new();
        for (name, key) in LISTED.into_iter().chain([("request_header", CURLINFO_HEADER_OUT)]) {
            match fact(cx, &handle, key) {
                value if !value.is(&FALSE) => all.put(name, value),
                _ if key == CURLINFO_HEADER_OUT => {}
                _ => all.put(name, (key != CURLINFO_CONTENT_TYPE).then_some("")),
            }
        }
        all.into()
    }
}
