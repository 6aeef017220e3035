//! Connects PHP's runtime and libraries, and runs a PHP program.

use crate::Program;
use creole_php_runtime::{DEFAULT_MEMORY_LIMIT, Host, Source, errors, include, program, settings};
use creole_vm::{Cx, Result};

/// What PHP calls code that `-r` gave.
const COMMAND_LINE: &str = "Command line code";

/// The kind of inclusion that fails if the file is missing.
pub const REQUIRE: usize = 2;

pub fn install(cx: &mut Cx, interface: &'static str, extensions: &[&'static creole_php_runtime::Library]) {
    static LAYERS: &[&creole_php_streams::layers::Layers] = &[
        &creole_php_zlib::LAYERS,
        &creole_php_iconv::LAYERS,
        &creole_php_phar::LAYERS,
        &creole_php_zip::LAYERS,
        &creole_php_client::LAYERS,
    ];
    creole_php_streams::layers::extend(cx, LAYERS);
    creole_php_support::ini::add_checks(
        cx,
        &[
            creole_php_date::check_setting,
            creole_php_iconv::check_setting,
            creole_php_mbstring::check_setting,
            creole_php_session::check_setting,
        ],
    );
    let libraries = [
        &creole_php_standard::LIBRARY,
        &creole_php_streams::LIBRARY,
        &creole_php_http::LIBRARY,
        &creole_php_image::LIBRARY,
        &creole_php_network::LIBRARY,
        &creole_php_client::LIBRARY,
        &creole_php_curl::LIBRARY,
        &creole_php_fileinfo::LIBRARY,
        &creole_php_gd::LIBRARY,
        &creole_php_openssl::LIBRARY,
        &creole_php_sockets::LIBRARY,
        &creole_php_sodium::LIBRARY,
        &creole_php_ctype::LIBRARY,
        &creole_php_core::LIBRARY,
        &creole_php_reflection::LIBRARY,
        &creole_php_date::LIBRARY,
        &creole_php_spl::LIBRARY,
        &creole_php_fiber::LIBRARY,
        &creole_php_tokenizer::LIBRARY,
        &creole_php_hash::LIBRARY,
        &creole_php_mbstring::LIBRARY,
        &creole_php_iconv::LIBRARY,
        &creole_php_filter::LIBRARY,
        &creole_php_bcmath::LIBRARY,
        &creole_php_zlib::LIBRARY,
        &creole_php_intl::LIBRARY,
        &creole_php_posix::LIBRARY,
        if interface == "cli" { &creole_php_pcntl::LIBRARY } else { &creole_php_http::SERVER },
        &creole_php_session::LIBRARY,
        &creole_php_uri::LIBRARY,
        &creole_php_zip::LIBRARY,
        &creole_php_database::LIBRARY,
        &creole_php_pdo::LIBRARY,
        &creole_php_sqlite::SQLITE3,
        &creole_php_sqlite::PDO,
        &creole_php_mysql::DRIVER,
        &creole_php_mysql::MYSQLI,
        &creole_php_mysql::PDO,
        &creole_php_pgsql::PDO,
        &creole_php_phar::LIBRARY,
        &creole_php_libxml::LIBRARY,
        &creole_php_dom::LIBRARY,
        &creole_php_simplexml::DOM_LIBRARY,
        &creole_php_simplexml::LIBRARY,
        &creole_php_xml::PARSER,
        &creole_php_xml::READER,
        &creole_php_xml::WRITER,
        &creole_php_json::LIBRARY,
        &creole_php_pcre::LIBRARY,
        &creole_php_random::LIBRARY,
        &creole_compose::LIBRARY,
        &creole_compose::PROTOCOL,
        &creole_sharing::LIBRARY,
        &creole_sharing::APCU,
    ];
    creole_php_runtime::install(
        cx,
        Host {
            compile: crate::cache::compile_php,
            libraries: [&libraries, extensions].concat(),
            foreign_name: creole_compose::python_name,
            foreign_hint: creole_compose::python_hint,
            foreign_stream: creole_compose::stream_for,
            interface,
        },
    );
}

/// Compiles a program without running it, and words its first error as PHP does.
pub fn check(program: &Program) -> std::result::Result<(), String> {
    let source = Source::file(&program.path, &program.source);
    creole_compose::compile_php(source).map(drop).map_err(|error| {
        let label = if error.stage == creole_bytecode::Stage::Meaning { "Fatal" } else { "Parse" };
        let line = creole_bytecode::Lines::new(source.text).line(error.span.start);
        format!("{label} error: {} in {} on line {line}", error.message, program.path)
    })
}

/// Sets `$argv` and the superglobals, whichever language the program is in.
pub fn prepare(cx: &mut Cx, program: &Program) {
    let name = if program.path == COMMAND_LINE { "Standard input code" } else { &program.path };
    let words: Vec<_> = std::iter::once(name).chain(program.arguments.iter().map(String::as_str)).collect();
    program::prepare_globals(cx, &words);
}

pub fn status_of(cx: &mut Cx, outcome: Result<()>) -> Option<i32> {
    if let Ok(exception) = cx.catch(outcome.err()?) {
        let is_exit = creole_python_runtime::errors::SYSTEM_EXIT.is_instance(cx, &exception);
        if is_exit {
            return Some(creole_python_runtime::report::uncaught(cx, &exception));
        }
        let _exit = errors::uncaught(cx, &exception);
    }
    cx.take_exit_status()
}

/// Runs a program between the files that the settings put before and after it.
pub fn between_companions(cx: &mut Cx, run: impl FnOnce(&mut Cx) -> Result<creole_heap::Value>) -> Result<()> {
    let companion = |cx: &mut Cx, setting: &str| match settings::of(cx)
        .startup
        .iter()
        .rfind(|(name, _)| name == setting)
        .cloned()
    {
        Some((_, path)) if !path.is_empty() => include::include(cx, REQUIRE, &path, None).map(drop),
        _ => Ok(()),
    };
    companion(cx, "auto_prepend_file")?;
    run(cx)?;
    companion(cx, "auto_append_file")
}

pub fn apply_settings(cx: &mut Cx, given: &[(String, String)]) {
    cx.set_limit(Some(DEFAULT_MEMORY_LIMIT));
    settings::start(cx, given);
}

type Ending = fn(&mut Cx) -> Result<()>;

fn end_with(cx: &mut Cx, status: Option<i32>, endings: &[Ending]) -> i32 {
    let end = |status, end: &Ending| {
        let outcome = end(cx);
        status_of(cx, outcome).or(status)
    };
    endings.iter().fold(status, end).unwrap_or(0)
}

/// Ends a program as PHP does, and leaves Python's modules as they are.
pub fn wind_up(cx: &mut Cx, status: Option<i32>) -> i32 {
    let endings = [
        program::run_shutdown_functions,
        program::destroy_objects,
        creole_php_standard::finish_output,
        creole_php_http::send_headers,
        creole_php_session::finish,
        creole_php_streams::close_all,
    ];
    end_with(cx, status, &endings)
}

pub fn run(cx: &mut Cx, program: &Program) -> i32 {
    apply_settings(cx, &program.settings);
    let outcome = creole_php_support::ini::check_startup(cx);
    if let Some(status) = status_of(cx, outcome) {
        return status;
    }
    creole_php_http::watch_output(cx);
    creole_php_runtime::session(cx).included.insert(program.own_path());
    // What start-up has freed must not show in `memory_get_usage`. A heap that has grown takes too long to search.
    if creole_heap::bytes_in_use() < 1 << 20 {
        program::release_idle_memory(cx);
    }
    let path = program.full_path();
    let run = |cx: &mut Cx| include::run(cx, Source::file(&path, &program.source), None);
    let outcome = creole_php_session::begin(cx)
        .and_then(|()| if program.path == COMMAND_LINE { run(cx).map(drop) } else { between_companions(cx, run) });
    let outcome = outcome.and_then(|()| crate::prompt::attend(cx).unwrap_or(Ok(())));
    let status = status_of(cx, outcome);
    let status =
        Some(end_with(cx, status, &[program::run_shutdown_functions, creole_python_runtime::lifecycle::shut_down]));
    wind_up(cx, status)
}

pub fn finish_output(cx: &mut Cx) -> Result<()> {
    creole_php_standard::finish_output(cx)?;
    creole_php_http::send_headers(cx)?;
    creole_php_session::finish(cx)?;
    creole_php_streams::close_all(cx)
}
