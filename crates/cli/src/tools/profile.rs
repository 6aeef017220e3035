//! `creole profile`.

mod flame_graph;

use crate::command::{self, Command, Refusal};
use creole::{Language, Profile, ProfiledFunction};
use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  creole profile app.php --verbose
  creole profile -o tests.svg python -m pytest";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "creole profile [OPTIONS] FILE [ARGUMENT...]")]
pub struct Arguments {
    /// Where to write the flame graph
    #[arg(short, long, value_name = "SVG", default_value = "profile.svg")]
    output: PathBuf,
    /// How many functions to list
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
    /// The program and its arguments, as they would follow `creole`
    #[arg(required = true, trailing_var_arg = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    words: Vec<String>,
}

/// A name from a program, without what would steer a terminal or cannot stand in XML.
fn plain(name: &str) -> String {
    let is_unsafe = |it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}');
    name.chars().map(|it| if is_unsafe(it) { it.escape_default().to_string() } else { it.into() }).collect()
}

fn language_name(language: Language) -> &'static str {
    if language == Language::Php { "PHP" } else { "Python" }
}

/// Makes names and paths plain, and paths relative to a folder where they can be.
fn tidy(function: &mut ProfiledFunction, folder: &Path) {
    let path =
        Path::new(&function.path).strip_prefix(folder).map_or(function.path.clone(), |it| it.display().to_string());
    // The name of a PHP closure has its path in it.
    function.name = plain(&function.name.replace(&format!(":{}:", function.path), &format!(":{path}:")));
    function.path = plain(&path);
}

fn total_time(profile: &Profile) -> Duration {
    profile.calls.iter().map(|call| call.own_time).sum()
}

/// For each function, its own time and that with its callees, in which recursion counts once.
fn times(profile: &Profile) -> Vec<(Duration, Duration)> {
    let (mut times, mut last_counted) =
        (vec![Default::default(); profile.functions.len()], vec![None; profile.functions.len()]);
    for (index, call) in profile.calls.iter().enumerate().filter(|(_, call)| !call.own_time.is_zero()) {
        let (own, _): &mut (Duration, Duration) = &mut times[call.function];
        *own += call.own_time;
        for outer in std::iter::successors(Some(call), |call| Some(&profile.calls[call.caller?])) {
            if last_counted[outer.function].replace(index) != Some(index) {
                times[outer.function].1 += call.own_time;
            }
        }
    }
    times
}

fn table(profile: &Profile, top: usize) -> Result<String, std::fmt::Error> {
    let (total, mut text) = (total_time(profile), String::new());
    if total.is_zero() {
        return Ok("\nThe program ended before the first sample.\n".into());
    }
    let mut rows: Vec<_> = profile.functions.iter().zip(times(profile)).collect();
    rows.sort_by_key(|&(_, times)| std::cmp::Reverse(times));
    let share = |time: Duration| 100.0 * time.div_duration_f64(total);
    let [php, python] = [Language::Php, Language::Python]
        .map(|language| share(rows.iter().filter(|(it, _)| it.language == language).map(|(_, (own, _))| *own).sum()));
    let (samples, seconds) = (profile.samples, total.as_secs_f64());
    let plural = if samples == 1 { "" } else { "s" };
    writeln!(text, "\n{samples} sample{plural} in {seconds:.3} s: {php:.1}% PHP, {python:.1}% Python\n")?;
    rows.truncate(top);
    let width = rows.iter().map(|(it, _)| it.name.chars().count()).max().unwrap_or(0).clamp("Function".len(), 40);
    writeln!(text, "  Self  Self ms   Total  Language  {:width$}  Place", "Function")?;
    for (ProfiledFunction { name, language, path, line }, (own, all)) in rows {
        let (style, milliseconds) = (crate::colour::of(*language, &io::stderr()), own.as_secs_f64() * 1e3);
        let (own, all, language) = (share(own), share(all), language_name(*language));
        writeln!(
            text,
            "{own:5.1}% {milliseconds:8.1}  {all:5.1}%  {style}{language:8}{style:#}  {name:width$}  {path}:{line}"
        )?;
    }
    Ok(text)
}

pub fn perform(Arguments { output, top, words }: Arguments) -> Result<i32, Refusal> {
    let Command::Run(mut program) = command::parse(&[&["creole".into()], &words[..]].concat())? else {
        return Err(Refusal("creole: only a program can be profiled (see `creole profile --help`)".into(), 2));
    };
    program.python.handles_interrupts = true;
    // The program may change the working folder.
    let folder = std::env::current_dir().unwrap_or_default();
    let (graph, shown) = (folder.join(&output), output.display().to_string());
    let is_program =
        graph.canonicalize().is_ok_and(|graph| Path::new(&program.path).canonicalize().ok() == Some(graph));
    if is_program || graph.is_dir() || !graph.parent().is_some_and(Path::is_dir) {
        let why = if graph.exists() { "it is a folder, or the program itself" } else { "its folder does not exist" };
        return Err(Refusal(format!("creole: cannot write the flame graph to '{shown}': {why}"), 2));
    }
    let title = plain(&words.join(" "));
    let report = move |mut profile: Profile| {
        profile.functions.iter_mut().for_each(|function| tidy(function, &folder));
        let is_written = profile.samples > 0 || !graph.exists();
        let ending = match is_written.then(|| std::fs::write(graph, flame_graph::draw(&profile, &title))) {
            None => format!("{shown} is left as it was."),
            Some(Ok(())) => format!("Flame graph: {shown}"),
            Some(Err(error)) => format!("creole: cannot write the flame graph to '{shown}': {error}"),
        };
        drop(writeln!(io::stderr(), "{}\n{ending}", table(&profile, top).unwrap_or_default()));
    };
    let outcome = crate::worker(Box::new(io::stdout()))?.profile(&program, report);
    outcome.map_err(|error| Refusal(format!("creole: cannot start the sampler: {error}"), 2))
}
