//! What the variables of a FastCGI request ask for.

use crate::wire::{Handler, Variables};
use crate::{Config, log, route};
use hyper::StatusCode;
use std::path::Path;

pub struct Given<'a>(pub Vec<(&'a [u8], &'a [u8])>);

impl<'a> Given<'a> {
    fn get(&self, name: &str) -> Option<&'a [u8]> {
        self.0.iter().rfind(|(own, _)| *own == name.as_bytes()).map(|&(_, value)| value)
    }

    fn text(&self, name: &str) -> &'a str {
        self.get(name).and_then(|value| str::from_utf8(value).ok()).unwrap_or_default()
    }

    pub fn length(&self) -> Option<u64> {
        self.text("CONTENT_LENGTH").parse().ok()
    }

    pub fn settings(&self) -> Vec<(String, String)> {
        let lines = ["PHP_VALUE", "PHP_ADMIN_VALUE"].into_iter().flat_map(|name| self.text(name).lines());
        lines
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.trim().into(), value.trim().into()))
            .collect()
    }

    pub fn visit(&self) -> log::Visit<'a> {
        let shown = |name| self.get(name).unwrap_or(b"-");
        let line = ["REQUEST_METHOD", "REQUEST_URI", "SERVER_PROTOCOL"].map(shown);
        log::Visit {
            client: shown("REMOTE_ADDR"),
            line,
            referrer: shown("HTTP_REFERER"),
            agent: shown("HTTP_USER_AGENT"),
        }
    }

    /// What answers the request, and the variables to add.
    pub fn handler(&self, config: &Config) -> Result<(Handler, Variables), StatusCode> {
        let mut more = Variables::default();
        self.get("HTTP_PROXY").inspect(|_| more.add("HTTP_PROXY", ""));
        let sent = self.get("REQUEST_URI").and_then(|it| it.split(|&byte| byte == b'?').next());
        if let Some(path) = sent.filter(|_| !config.mounts.is_empty()).and_then(route::normalise)
            && let Some((prefix, application)) = route::mount(config, &path)
        {
            more.add("SCRIPT_NAME", prefix);
            more.add("PATH_INFO", &path[prefix.len()..]);
            return Ok((Handler::Application(application.clone()), more));
        }
        // A web server that does not split the path sends `PATH_INFO` as a part of both names.
        let whole = self.text("SCRIPT_FILENAME");
        let script = Path::new(whole).ancestors().find(|it| it.exists()).filter(|it| it.is_absolute() && it.is_file());
        let is_allowed = |file: &Path| {
            route::is_script(file)
                && !file.file_name().is_some_and(route::is_secret)
                && !file.iter().any(|step| step == "..")
        };
        let file = match script {
            Some(file) if is_allowed(file) => file.to_str(),
            _ if config.router.is_some() => None,
            Some(_) => return Err(StatusCode::FORBIDDEN),
            None => return Err(StatusCode::NOT_FOUND),
        };
        let (name, rest) =
            (self.text("SCRIPT_NAME"), file.and_then(|file| whole.strip_prefix(file)).unwrap_or_default());
        if let Some(file) = file.filter(|_| !rest.is_empty()) {
            more.add("SCRIPT_FILENAME", file);
            more.add("SCRIPT_NAME", name.strip_suffix(rest).unwrap_or(name));
            more.add("PATH_INFO", rest);
        }
        more.add("PHP_SELF", [name, if rest.is_empty() { self.text("PATH_INFO") } else { "" }].concat());
        Ok((Handler::Script(file.map(String::from)), more))
    }
}
