//! What a server is started with, and its fixed limits.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

pub(crate) const LONGEST_HEAD: usize = 64 << 10;
pub(crate) const MOST_CONNECTIONS: usize = 4096;

#[derive(Clone, Deserialize, Serialize)]
pub enum AccessLog {
    Off,
    StandardError,
    File(PathBuf),
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Config {
    /// An absolute path, as is the router's.
    pub root: PathBuf,
    pub router: Option<String>,
    /// `HOST:PORT` or `unix:PATH`, as is the address of the status pages.
    pub address: String,
    pub status_address: Option<String>,
    pub speaks_fastcgi: bool,
    pub workers: usize,
    /// How many requests may wait for a worker.
    pub queue: usize,
    /// How long a request may wait for a worker, and a worker may then be silent.
    pub timeout: Duration,
    /// How long a client may be silent, or take nothing.
    pub idle_timeout: Duration,
    /// Each prefix, without a slash at its end, with its application.
    pub mounts: Vec<(String, String)>,
    /// PHP's ini settings, spelled as in `php.ini`. A later one wins.
    pub settings: Vec<(String, String)>,
    pub reloads: bool,
    /// Whether links that lead out of the root are followed.
    pub follows_links: bool,
    pub access_log: AccessLog,
}

impl Config {
    pub fn new(root: PathBuf) -> Self {
        let defaults =
            [("html_errors", "1"), ("implicit_flush", "0"), ("max_execution_time", "30"), ("log_errors", "1")];
        Self {
            root,
            router: None,
            address: "127.0.0.1:8000".into(),
            status_address: None,
            speaks_fastcgi: false,
            workers: std::thread::available_parallelism().map_or(4, |cores| (2 * cores.get()).max(4)),
            queue: 1024,
            timeout: Duration::from_secs(120),
            idle_timeout: Duration::from_secs(30),
            mounts: Vec::new(),
            settings: defaults.map(|(name, value)| (name.into(), value.into())).into(),
            reloads: true,
            follows_links: false,
            access_log: AccessLog::StandardError,
        }
    }

    /// A size among the settings and those that a request adds.
    pub(crate) fn quantity(&self, more: &[(String, String)], name: &str, default: i64) -> u64 {
        let chosen = self.settings.iter().chain(more).rfind(|(own, _)| own == name);
        chosen.map_or(default, |(_, value)| creole::web::quantity(value)).max(0) as u64
    }

    pub(crate) fn longest_body(&self, more: &[(String, String)]) -> u64 {
        Some(self.quantity(more, "post_max_size", 8 << 20)).filter(|&most| most > 0).unwrap_or(u64::MAX)
    }
}
