//! The command lines of `creole serve` and `php -S`.

use crate::command::{Command, Refusal};
use creole_server::{AccessLog, Config};
use std::path::Path;
use std::time::Duration;

pub const USAGE: &str = "\
Usage: creole serve [OPTION...] [DIR]

Serves the PHP and the static files in DIR, or in the current folder.

  --listen ADDRESS            HOST:PORT or unix:PATH (default 127.0.0.1:8000)
  --fastcgi [ADDRESS]         speak FastCGI in place of HTTP
  --workers N                 the most requests that run at once (default twice the cores, and at least 4)
  --router FILE               run this for every request; if it returns false, the request goes on as usual
  --mount /PREFIX=MODULE:APP  serve a WSGI application under a prefix; may be repeated
  -c PATH                     read this php.ini
  -d NAME[=VALUE]             set an ini setting
  --no-reload                 do not check whether files have changed
  --follow-links              follow symbolic links that lead out of DIR
  --status ADDRESS            serve /health and /metrics there
  --access-log FILE|off       where each request is logged (default standard error)
  --queue N                   the most requests that wait for a worker (default 1024)
  --timeout SECONDS           how long a request may wait, and its worker be silent (default 120)
  --idle-timeout SECONDS      how long a client may be silent (default 30)
";

fn misuse(complaint: String) -> Refusal {
    Refusal(format!("creole: {complaint} (see `creole serve --help`)"), 2)
}

/// An absolute path that keeps its links, since a deployment may switch them.
fn existing(path: &str, kind: &str, is_one: fn(&Path) -> bool) -> Result<String, Refusal> {
    let has_detour = Path::new(path).iter().any(|step| step == "..");
    let full = if has_detour { std::fs::canonicalize(path) } else { std::path::absolute(path) };
    let full = full.ok().filter(|it| is_one(it)).and_then(|it| Some(it.components().as_path().to_str()?.to_owned()));
    full.ok_or_else(|| Refusal(format!("creole: '{path}' is not a {kind}"), 1))
}

pub fn config(
    root: &str,
    router: Option<&String>,
    mut config: Config,
    settings: Vec<(String, String)>,
) -> Result<Command, Refusal> {
    config.root = existing(root, "folder", Path::is_dir)?.into();
    config.router = router.map(|file| existing(file, "file", Path::is_file)).transpose()?;
    config.settings.retain(|(name, _)| settings.iter().all(|(given, _)| given != name));
    config.settings.extend(settings);
    Ok(Command::Serve(Box::new(config)))
}

pub fn number(flag: &str, text: &str, least: usize) -> Result<usize, Refusal> {
    let number = text.parse().ok().filter(|number| (least..=1_000_000).contains(number));
    number.ok_or_else(|| misuse(format!("{flag} takes a number from {least} to 1000000, not '{text}'")))
}

fn mount(text: &str) -> Result<(String, String), Refusal> {
    let parts = text
        .split_once('=')
        .filter(|(prefix, name)| prefix.starts_with('/') && !name.is_empty() && !name.starts_with(':'));
    let (prefix, name) = parts.ok_or_else(|| misuse(format!("--mount takes /PREFIX=MODULE:APP, not '{text}'")))?;
    Ok((prefix.trim_end_matches('/').into(), name.into()))
}

fn is_address(word: &str) -> bool {
    word.starts_with("unix:") || word.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}

pub fn parse(words: &[String]) -> Result<Command, Refusal> {
    let (mut words, mut chosen, mut ini) =
        (words.iter().peekable(), Config::new(Default::default()), crate::php::Options::default());
    let (mut root, mut router) = (None, None);
    // A visitor must not see a program's paths and traces.
    chosen.settings.push(("display_errors".into(), "0".into()));
    while let Some(word) = words.next() {
        let (flag, attached) = match word.split_at_checked(2) {
            Some(("--", _)) => word.split_once('=').map_or((&word[..], None), |(flag, value)| (flag, Some(value))),
            Some((flag @ ("-c" | "-d"), value)) if !value.is_empty() => (flag, Some(value)),
            _ => (&word[..], None),
        };
        let has_address =
            attached.is_some() || words.peek().is_some_and(|next| !next.starts_with('-') && is_address(next));
        let mut value = || {
            attached.or_else(|| words.next().map(String::as_str)).ok_or_else(|| misuse(format!("{flag} needs a value")))
        };
        match flag {
            "--listen" => chosen.address = value()?.into(),
            "--fastcgi" if has_address => (chosen.speaks_fastcgi, chosen.address) = (true, value()?.into()),
            "--fastcgi" => chosen.speaks_fastcgi = true,
            "--workers" => chosen.workers = number(flag, value()?, 1)?,
            "--router" => router = Some(value()?.to_owned()),
            "--mount" => chosen.mounts.push(mount(value()?)?),
            "-c" => ini.ini = Some(value()?.into()),
            "-d" => ini.settings.push(crate::php::setting(value()?)),
            "--no-reload" => chosen.reloads = false,
            "--follow-links" => chosen.follows_links = true,
            "--status" => chosen.status_address = Some(value()?.into()),
            "--access-log" => {
                chosen.access_log =
                    Some(value()?).filter(|&it| it != "off").map_or(AccessLog::Off, |it| AccessLog::File(it.into()))
            }
            "--queue" => chosen.queue = number(flag, value()?, 0)?,
            "--timeout" => chosen.timeout = Duration::from_secs(number(flag, value()?, 1)? as u64),
            "--idle-timeout" => chosen.idle_timeout = Duration::from_secs(number(flag, value()?, 1)? as u64),
            "-h" | "--help" => return Ok(Command::Print(USAGE.into())),
            _ if flag.starts_with('-') => return Err(misuse(format!("unknown option {flag}"))),
            _ if root.is_some() => {
                return Err(misuse(format!("only one folder can be served, and '{word}' is a second")));
            }
            _ => root = Some(word.as_str()),
        }
    }
    config(root.unwrap_or("."), router.as_ref(), chosen, ini.all_settings()?)
}

/// The server of `php -S`, before its root, its router and its settings.
pub fn as_php(address: String, follows_links: bool) -> Result<Config, Refusal> {
    let mut config = Config { address, follows_links, ..Config::new(Default::default()) };
    if let Ok(count) = std::env::var("PHP_CLI_SERVER_WORKERS") {
        config.workers = number("PHP_CLI_SERVER_WORKERS", &count, 1)?;
    }
    Ok(config)
}
