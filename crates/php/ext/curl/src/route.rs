//! Where a request goes: its URL, its proxy, its addresses and its TLS.

use crate::constants::*;
use crate::errors::{NOT_BUILT_IN, Outcome, failure};
use crate::options::Options;
use creole_heap::Str;
use creole_io::tls::{self, Connection, Offer, Trust};
use creole_php_client::target::{Target, without_dots};
use creole_php_openssl::credentials;
use creole_php_streams::open::scheme_of;
use creole_php_support::{Path, element, ini};
use creole_vm::Cx;
use socket2::SockAddr;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};

/// A connection serves another request only if these are the same.
const IDENTIFYING: [i64; 16] = [
    CURLOPT_CAINFO,
    CURLOPT_CAINFO_BLOB,
    CURLOPT_CAPATH,
    CURLOPT_CONNECT_TO,
    CURLOPT_INTERFACE,
    CURLOPT_IPRESOLVE,
    CURLOPT_PINNEDPUBLICKEY,
    CURLOPT_RESOLVE,
    CURLOPT_SSLCERT,
    CURLOPT_SSLCERT_BLOB,
    CURLOPT_SSLKEY,
    CURLOPT_SSLKEY_BLOB,
    CURLOPT_SSLVERSION,
    CURLOPT_SSL_VERIFYHOST,
    CURLOPT_SSL_VERIFYPEER,
    CURLOPT_UNIX_SOCKET_PATH,
];

pub fn protocol_bit(scheme: &str) -> i64 {
    match scheme {
        "http" => CURLPROTO_HTTP,
        "https" => CURLPROTO_HTTPS,
        "file" => CURLPROTO_FILE,
        _ => 0,
    }
}

pub fn check_protocol(scheme: &str, allowed: i64) -> Outcome<()> {
    if protocol_bit(scheme) & allowed == 0 {
        let words = format!("Protocol \"{scheme}\" not supported or disabled in libcurl");
        return Err(failure(CURLE_UNSUPPORTED_PROTOCOL, words));
    }
    Ok(())
}

/// Gives the host its ASCII form, and refuses one that is no host.
pub fn checked(target: Option<Target>) -> Outcome<Target> {
    let with_host = |target: Target| {
        let host = if target.host.is_ascii() { target.host } else { idna::domain_to_ascii(&target.host).ok()? };
        let is_address =
            host.strip_prefix('[').and_then(|it| it.strip_suffix(']')).is_some_and(|it| it.parse::<IpAddr>().is_ok());
        let is_name = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte));
        (is_address || is_name).then_some(Target { host, ..target })
    };
    target.and_then(with_host).ok_or(failure(CURLE_URL_MALFORMAT, ""))
}

fn parse(url: &[u8], default_scheme: &[u8]) -> Outcome<Target> {
    let whole = if scheme_of(url).is_some() { url.into() } else { [default_scheme, b"://", url].concat() };
    checked(Target::parse(&whole).filter(|_| url.iter().all(|&byte| byte > b' ' && byte != 0x7F)))
}

pub fn first_target(options: &Options) -> Outcome<Target> {
    let url = options.words(CURLOPT_URL).ok_or(failure(CURLE_URL_MALFORMAT, "No URL set"))?;
    let mut target = parse(&url, &options.words(CURLOPT_DEFAULT_PROTOCOL).unwrap_or("http".into()))?;
    check_protocol(&target.scheme, options.number(CURLOPT_PROTOCOLS).unwrap_or(CURLPROTO_ALL) & !CURLPROTO_FILE)?;
    target.given_port = options.positive(CURLOPT_PORT).and_then(|port| port.try_into().ok()).or(target.given_port);
    if !options.is_on(CURLOPT_PATH_AS_IS) {
        target.path = without_dots(&target.path);
    }
    Ok(target)
}

pub fn login(options: &Options, user: i64) -> Option<[Vec<u8>; 2]> {
    let parts = [user, user + 1].map(|option| options.text(option));
    parts.iter().any(Option::is_some).then(|| parts.map(|part| part.unwrap_or_default().to_vec()))
}

fn proxy(cx: &mut Cx, options: &Options, target: &Target) -> Outcome<Option<Target>> {
    let variables = creole_php_standard::environment(cx).clone();
    let inherited = |names: &[&str]| names.iter().find_map(|name| element(cx, &variables, name)?.as_str().cloned());
    // `HTTP_PROXY` is not read, since a request's `Proxy` header can set it.
    let own: &[&str] = if target.is_secure() { &["https_proxy", "HTTPS_PROXY"] } else { &["http_proxy"] };
    let url = options.text(CURLOPT_PROXY).or_else(|| inherited(own)).or_else(|| inherited(&["all_proxy", "ALL_PROXY"]));
    let exempt = options.text(CURLOPT_NOPROXY).or_else(|| inherited(&["no_proxy", "NO_PROXY"])).unwrap_or_default();
    let host = format!(".{}", target.host.trim_matches(['[', ']']).to_ascii_lowercase());
    let covers =
        |name: &str| name == "*" || (!name.is_empty() && host.ends_with(&format!(".{}", name.trim_matches('.'))));
    let is_exempt = exempt.lossy().to_ascii_lowercase().split([',', ' ']).any(covers);
    let Some(url) = url.filter(|it| !it.is_empty() && !is_exempt && options.words(CURLOPT_UNIX_SOCKET_PATH).is_none())
    else {
        return Ok(None);
    };
    let proxy = parse(&url, b"http")
        .map_err(|_| failure(CURLE_COULDNT_RESOLVE_PROXY, format!("Unsupported proxy syntax in '{url}'")))?;
    if proxy.scheme != "http" || options.number(CURLOPT_PROXYTYPE).is_some_and(|kind| kind > CURLPROXY_HTTP_1_0) {
        return Err(failure(
            NOT_BUILT_IN,
            format!("Unsupported proxy '{}': only HTTP proxies are built in", proxy.host),
        ));
    }
    let port = proxy.given_port.or(options.positive(CURLOPT_PROXYPORT).and_then(|port| port.try_into().ok()));
    Ok(Some(Target {
        given_port: port.or(Some(1080)),
        login: login(options, CURLOPT_PROXYUSERNAME).or(proxy.login),
        ..proxy
    }))
}

pub struct Route {
    pub target: Target,
    pub proxy: Option<Target>,
    pub is_tunnelled: bool,
}

impl Route {
    pub fn to(cx: &mut Cx, options: &Options, target: &Target) -> Outcome<Self> {
        let proxy = proxy(cx, options, target)?;
        let is_tunnelled = proxy.is_some() && (target.is_secure() || options.is_on(CURLOPT_HTTPPROXYTUNNEL));
        Ok(Self { target: target.clone(), proxy, is_tunnelled })
    }

    /// What tells its connections from others.
    pub fn key(&self, options: &Options) -> String {
        let settings = IDENTIFYING.map(|it| (options.number(it), options.text(it), Vec::from_iter(options.list(it))));
        let proxy = self.proxy.as_ref().map(|it| (it.address(), &it.login));
        format!("{} {} {proxy:?} {} {settings:?}", self.target.scheme, self.target.address(), self.is_tunnelled)
    }

    /// The host and the port to connect to.
    pub fn first_hop(&self, options: &Options) -> (String, u16) {
        let Self { target, proxy, .. } = self;
        let diverted = options.list(CURLOPT_CONNECT_TO).filter(|_| proxy.is_none()).find_map(|rule| {
            let rule = rule.lossy();
            let rest = rule.strip_prefix(&target.host).unwrap_or(&rule).strip_prefix(':')?;
            let rest = rest.strip_prefix(&target.port().to_string()).unwrap_or(rest).strip_prefix(':')?;
            let (host, port) = rest.rsplit_once(':')?;
            Some((if host.is_empty() { &target.host } else { host }.into(), port.parse().unwrap_or(target.port())))
        });
        let next = proxy.as_ref().unwrap_or(target);
        diverted.unwrap_or((next.host.clone(), next.port()))
    }

    pub fn addresses(&self, options: &Options) -> Outcome<Vec<SockAddr>> {
        if let Some(path) = options.words(CURLOPT_UNIX_SOCKET_PATH) {
            return Ok(Vec::from_iter(SockAddr::unix(Path(path))));
        }
        let (host, port) = self.first_hop(options);
        let given = options.list(CURLOPT_RESOLVE).filter_map(|rule| {
            let rule = rule.lossy().to_ascii_lowercase();
            let start = |name: &str| rule.trim_start_matches('+').strip_prefix(&format!("{name}:{port}:"));
            let all = start(&host.to_ascii_lowercase()).or(start("*"))?.split(',');
            Some(Vec::from_iter(
                all.flat_map(|it| it.trim_matches(['[', ']']).parse()).map(|it| SocketAddr::new(it, port)),
            ))
        });
        let look_up = || (host.trim_matches(['[', ']']), port).to_socket_addrs().into_iter().flatten().collect();
        let mut all = given.last().unwrap_or_else(look_up);
        all.retain(|it| {
            options.number(CURLOPT_IPRESOLVE) != Some(if it.is_ipv4() { CURL_IPRESOLVE_V6 } else { CURL_IPRESOLVE_V4 })
        });
        match self.proxy {
            _ if !all.is_empty() => Ok(all.into_iter().map(SockAddr::from).collect()),
            Some(_) => Err(failure(CURLE_COULDNT_RESOLVE_PROXY, format!("Could not resolve proxy: {host}"))),
            None => Err(failure(CURLE_COULDNT_RESOLVE_HOST, format!("Could not resolve host: {host}"))),
        }
    }

    pub fn session(&self, cx: &mut Cx, options: &Options) -> Outcome<Connection> {
        let file = options.words(CURLOPT_CAINFO).unwrap_or_else(|| ini::text(cx, "curl.cainfo"));
        let unreadable = || failure(CURLE_SSL_CACERT_BADFILE, format!("error setting certificate file: {file}"));
        let authorities = (!options.is_off(CURLOPT_SSL_VERIFYPEER)).then(|| match options.words(CURLOPT_CAINFO_BLOB) {
            Some(pem) => tls::Authorities::read(&pem, None),
            None => credentials::authorities(cx, file.clone(), options.text(CURLOPT_CAPATH).unwrap_or_default()),
        });
        let authorities = authorities.map(|it| it.ok_or_else(unreadable)).transpose()?;
        let pem = |blob, path| {
            options
                .words(blob)
                .or_else(|| Some(credentials::read_file(&options.words(path)?).map(Str::from).unwrap_or_default()))
        };
        let identity = pem(CURLOPT_SSLCERT_BLOB, CURLOPT_SSLCERT).map(|own| {
            let key = pem(CURLOPT_SSLKEY_BLOB, CURLOPT_SSLKEY).unwrap_or(own.clone());
            credentials::identity(&own, &key, &options.text(CURLOPT_KEYPASSWD).unwrap_or_default())
                .ok_or(failure(CURLE_SSL_CERTPROBLEM, "could not load PEM client certificate"))
        });
        let wanted = options.number(CURLOPT_SSLVERSION).unwrap_or(0);
        let allowed = wanted & 0xFFFF..=Some(wanted >> 16).filter(|&most| most > 1).unwrap_or(CURL_SSLVERSION_TLSv1_3);
        let versions = [(CURL_SSLVERSION_TLSv1_2, tls::VERSION_1_2), (CURL_SSLVERSION_TLSv1_3, tls::VERSION_1_3)];
        let offer = Offer {
            versions: versions.iter().filter(|it| allowed.contains(&it.0)).map(|it| it.1).collect(),
            protocols: Vec::from_iter((!options.is_off(CURLOPT_SSL_ENABLE_ALPN)).then(|| b"http/1.1".into())),
            identity: identity.transpose()?,
        };
        let trust =
            Trust { authorities, checks_name: !options.is_off(CURLOPT_SSL_VERIFYHOST), allows_self_signed: false };
        let session = offer.connect(trust, self.target.host.trim_matches(['[', ']']).trim_end_matches('.'), true);
        session.map_err(|error| failure(CURLE_SSL_CONNECT_ERROR, error.to_string()))
    }
}
