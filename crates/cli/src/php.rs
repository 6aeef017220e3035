//! PHP's own command line.

use crate::command::{Command, Refusal, read_program};
use creole::{Language, Program};
use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

const USAGE: &str = "\
Usage: php [OPTION...] [-f] FILE [ARGUMENT...]
       php [OPTION...] -r CODE [--] [ARGUMENT...]
       php [OPTION...] [-- ARGUMENT...]          the script is read from standard input

  -c PATH          read this php.ini, or the one in this folder
  -n               read no php.ini
  -d NAME[=VALUE]  set an ini setting
  -l               only check the files for errors
  -m               list the extensions
  -v               show the version
  --ini            show which php.ini is read
";

#[derive(Default)]
struct Options {
    ini: Option<PathBuf>,
    skips_ini: bool,
    settings: Vec<(String, String)>,
    file: Option<String>,
    code: Option<String>,
    only_checks: bool,
    shows_ini: bool,
}

fn setting(text: &str) -> (String, String) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    (name.trim().into(), value.trim().into())
}

/// Whether a first argument is one of PHP's options, as it is when `PHP_BINARY` could not be made a link.
pub fn is_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|letters| letters.starts_with(|letter| "dflnr".contains(letter)))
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

    fn all_settings(&self) -> Result<Vec<(String, String)>, Refusal> {
        let read = |path: PathBuf| {
            std::fs::read(&path).map_err(|error| Refusal(format!("Could not read {}: {error}", path.display()), 1))
        };
        let files = self.ini_file().into_iter().chain(self.scanned_files());
        let text = files.map(read).collect::<Result<Vec<_>, _>>()?.join(&b'\n');
        let text = String::from_utf8_lossy(&text);
        let lines = text.lines().map(uncommented).filter(|line| line.contains('='));
        let origin = self.ini_file().map(|path| ("cfg_file_path".into(), path.display().to_string()));
        let scanned: Vec<_> = self.scanned_files().iter().map(|path| path.display().to_string()).collect();
        let scanned = (!scanned.is_empty()).then(|| ("cfg_scanned_files".into(), scanned.join(",\n") + "\n"));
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
            "--" => return options.program(words).map(Command::Run),
            "-c" | "--php-ini" => options.ini = Some(value()?.into()),
            "-n" | "--no-php-ini" => options.skips_ini = true,
            "-d" | "--define" => options.settings.push(setting(&value()?)),
            "-f" | "--file" => options.file = Some(value()?),
            "-r" | "--run" => options.code = Some(value()?),
            "-l" | "--syntax-check" => options.only_checks = true,
            "--ini" => options.shows_ini = true,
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
    if options.shows_ini {
        let file = options.ini_file();
        let file = file.as_deref().unwrap_or(Path::new("(none)"));
        return Ok(Command::Print(format!("Loaded Configuration File:         {}\n", file.display())));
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
