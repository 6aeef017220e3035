//! PHP's own command line.

use crate::command::{Command, Refusal, read_program};
use creole::{Language, Program};
use std::collections::BTreeSet;
use std::io::Read;
use std::path::PathBuf;

pub const USAGE: &str = "\
Usage: php [OPTION...] [-f] FILE [ARGUMENT...]
       php [OPTION...] -r CODE [--] [ARGUMENT...]
       php [OPTION...] [-- ARGUMENT...]          the script is read from standard input
       php [OPTION...] -S HOST:PORT [-t DIR] [--follow-links] [ROUTER]

  -a               prompt for code, in PHP or Python
  -r CODE          run this code
  -S HOST:PORT     serve a web application
  -t DIR           the folder to serve
  -c PATH          read this php.ini, or the one in this folder
  -n               read no php.ini
  -d NAME[=VALUE]  set an ini setting
  -l               only check the files for errors
  -m               list the extensions
  -v               show the version
  --ini            show which ini files are read
  --ini=diff       show the settings that differ from their defaults
";

/// The defaults that PHP's command line replaces with its own.
const GENERAL_DEFAULTS: [&str; 3] = ["html_errors=1", "implicit_flush=0", "max_execution_time=30"];

/// Its arguments are the defaults. A later one replaces an earlier.
const SHOW_DIFFERENCES: &str = r#"
    foreach (array_slice($argv, 1) as $entry) $defaults[strtok($entry, '=')] = explode('=', $entry, 2)[1] ?? null;
    $quoted = fn (?string $value): string => $value === null ? '(none)' : "\"$value\"";
    echo "Non-default INI settings:\n";
    foreach (ini_get_all(details: false) as $name => $value) {
        if ($value !== $defaults[$name]) echo "$name: {$quoted($defaults[$name])} -> {$quoted($value)}\n";
    }"#;

#[derive(Default)]
pub struct Options {
    pub ini: Option<PathBuf>,
    address: Option<String>,
    root: Option<String>,
    follows_links: bool,
    skips_ini: bool,
    pub settings: Vec<(String, String)>,
    file: Option<String>,
    code: Option<String>,
    prompts: bool,
    only_checks: bool,
    shows_ini: bool,
    shows_differences: bool,
}

pub fn setting(text: &str) -> (String, String) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    (name.trim().into(), value.trim().into())
}

/// Whether a first argument is one of PHP's options, as it is when `PHP_BINARY` could not be made a link.
pub fn is_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|letters| letters.starts_with(|letter| "adflnr".contains(letter)))
}

/// A line of `php.ini` without its comment.
fn uncommented(line: &str) -> &str {
    let mut is_quoted = false;
    let end = line.find(|character| {
        is_quoted ^= character == '"';
        character == ';' && !is_quoted
    });
    &line[..end.unwrap_or(line.len())]
}

impl Options {
    fn ini_file(&self) -> Option<PathBuf> {
        let place =
            self.ini.clone().or_else(|| std::env::var_os("PHPRC").map(Into::into).filter(|_| !self.skips_ini))?;
        [place.join("php-cli.ini"), place.join("php.ini"), place]
            .into_iter()
            .find(|path| path.is_file())?
            .canonicalize()
            .ok()
    }

    /// The files in the folders of `PHP_INI_SCAN_DIR`, which are read after `php.ini`.
    fn scanned_files(&self) -> Vec<PathBuf> {
        let folders = std::env::var_os("PHP_INI_SCAN_DIR").filter(|_| !self.skips_ini).unwrap_or_default();
        let files_in = |folder: PathBuf| {
            let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            paths
                .filter(|path| path.extension().is_some_and(|it| it == "ini") && path.is_file())
                .collect::<BTreeSet<_>>()
        };
        std::env::split_paths(&folders).flat_map(files_in).collect()
    }

    fn describe_files(&self) -> String {
        let or_none = |text: Option<String>| text.filter(|text| !text.is_empty()).unwrap_or_else(|| "(none)".into());
        let loaded = or_none(self.ini_file().map(|path| format!("\"{}\"", path.display())));
        let folders = std::env::var("PHP_INI_SCAN_DIR").ok().filter(|folders| !self.skips_ini && !folders.is_empty());
        let folders = or_none(folders.map(|folders| format!("\"{folders}\"")));
        let (scanned, others) = (self.scanned_list(), "Additional .ini files parsed:");
        format!(
            "Configuration File (php.ini) Path: \"\"\nLoaded Configuration File:         {loaded}\n\
             Scan for additional .ini files in: {folders}\n{others}      {}\n",
            or_none(scanned)
        )
    }

    fn scanned_list(&self) -> Option<String> {
        let scanned: Vec<_> = self.scanned_files().iter().map(|path| path.display().to_string()).collect();
        (!scanned.is_empty()).then(|| scanned.join(",\n") + "\n")
    }

    pub fn all_settings(&self) -> Result<Vec<(String, String)>, Refusal> {
        let read = |path: PathBuf| {
            std::fs::read(&path).map_err(|error| Refusal(format!("Could not read {}: {error}", path.display()), 1))
        };
        let files = self.ini_file().into_iter().chain(self.scanned_files());
        let text = files.map(read).collect::<Result<Vec<_>, _>>()?.join(&b'\n');
        let text = String::from_utf8_lossy(&text);
        let lines = text.lines().map(uncommented).filter(|line| line.contains('='));
        let origin = self.ini_file().map(|path| ("cfg_file_path".into(), path.display().to_string()));
        let scanned = self.scanned_list().map(|list| ("cfg_scanned_files".into(), list));
        Ok(lines.map(setting).chain(origin).chain(scanned).chain(self.settings.iter().cloned()).collect())
    }

    fn program(&self, arguments: &[String]) -> Result<Program, Refusal> {
        let inline = |path: &str, source| Program::new(Language::Php, path, source);
        let program = match (&self.code, &self.file) {
            (Some(code), _) => inline("Command line code", format!("<?php {code}").into_bytes()),
            (_, Some(file)) => read_program(Some(Language::Php), file)?,
            _ => {
                let mut source = Vec::new();
                let read = std::io::stdin().read_to_end(&mut source);
                read.map_err(|error| Refusal(format!("Could not read standard input: {error}"), 1))?;
                inline("Standard input code", source)
            }
        };
        Ok(Program { arguments: arguments.to_vec(), settings: self.all_settings()?, ..program })
    }
}

fn code_to_run(code: &str) -> Command {
    Command::Run(Program::new(Language::Php, "Command line code", format!("<?php {code}").into_bytes()))
}

/// PHP prints these complaints on standard output.
fn misuse(complaint: &str) -> Command {
    code_to_run(&format!("echo '{complaint}', PHP_EOL; exit(1);"))
}

pub fn parse(mut words: &[String]) -> Result<Command, Refusal> {
    let mut options = Options::default();
    while let Some((word, rest)) = words.split_first().filter(|(word, _)| word.starts_with('-')) {
        words = rest;
        let word = match word.strip_prefix("-n").filter(|rest| !rest.is_empty()) {
            Some(rest) => (options.skips_ini = true, format!("-{rest}")).1,
            None => word.clone(),
        };
        let (flag, attached) = word.split_at_checked(2).filter(|_| !word.starts_with("--")).unwrap_or((&word, ""));
        let mut value = || match words.split_first() {
            _ if !attached.is_empty() => Ok(attached.to_string()),
            Some((value, rest)) => Ok((words = rest, value.clone()).1),
            None => Err(Refusal(format!("The option {flag} needs a value\n{}", USAGE.trim_end()), 1)),
        };
        match flag {
            "--" if options.prompts => break,
            "--" => return options.program(words).map(Command::Run),
            "-c" | "--php-ini" => options.ini = Some(value()?.into()),
            "-n" | "--no-php-ini" => options.skips_ini = true,
            "-d" | "--define" => options.settings.push(setting(&value()?)),
            "-f" | "--file" if options.file.is_some() => return Ok(misuse("You can use -f only once.")),
            "-r" | "--run" if options.code.is_some() => return Ok(misuse("You can use -r only once.")),
            "-f" | "--file" if options.code.is_some() => {
                return Ok(misuse("Either execute direct code, process stdin or use a file."));
            }
            "-f" | "--file" => options.file = Some(value()?),
            "-r" | "--run" => options.code = Some(value()?),
            "-a" | "--interactive" => options.prompts = true,
            "-l" | "--syntax-check" => options.only_checks = true,
            "--ini" => options.shows_ini = true,
            "--ini=diff" => options.shows_differences = true,
            _ if flag.starts_with("--ini=") => return Ok(misuse("Unknown argument for --ini")),
            "-S" | "--server" => options.address = Some(value()?),
            "-t" | "--docroot" => options.root = Some(value()?),
            "--follow-links" => options.follows_links = true,
            "-q" => {}
            "-h" | "--help" => return Ok(Command::Print(USAGE.into())),
            "-v" | "--version" => {
                let version = env!("CARGO_PKG_VERSION");
                return Ok(code_to_run(&format!("echo 'PHP ', PHP_VERSION, ' (cli) (Creole {version})', PHP_EOL;")));
            }
            "-m" | "--modules" => {
                return Ok(code_to_run(
                    r#"$names = get_loaded_extensions();
                    usort($names, 'strcasecmp');
                    echo "[PHP Modules]\n", implode("\n", $names), "\n\n[Zend Modules]\n\n";"#,
                ));
            }
            _ => return Err(Refusal(format!("Unknown option {word}\n{}", USAGE.trim_end()), 1)),
        }
    }
    if let Some(address) = options.address.take() {
        let config = crate::serve::as_php(address, options.follows_links)?;
        return crate::serve::config(
            options.root.as_deref().unwrap_or("."),
            words.first(),
            config,
            options.all_settings()?,
        );
    } else if options.prompts {
        let program = Program { settings: options.all_settings()?, ..crate::tools::empty_php_program() };
        return Ok(Command::Prompt(Program { arguments: words.to_vec(), ..program }, Language::Php));
    } else if options.shows_ini {
        return Ok(Command::Print(options.describe_files()));
    } else if options.shows_differences {
        options.code = Some(SHOW_DIFFERENCES.into());
        let defaults: Vec<_> = creole::php_ini_defaults().chain(GENERAL_DEFAULTS).map(String::from).collect();
        return options.program(&defaults).map(Command::Run);
    }
    if let (None, None, Some((file, rest))) = (&options.code, &options.file, words.split_first()) {
        (options.file, words) = (Some(file.clone()), rest);
    }
    if !options.only_checks {
        return options.program(words).map(Command::Run);
    }
    let others = words.iter().map(|file| read_program(Some(Language::Php), file));
    std::iter::once(options.program(&[])).chain(others).collect::<Result<_, _>>().map(Command::Check)
}
