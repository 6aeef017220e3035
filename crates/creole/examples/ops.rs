//! Registers extension ops. One is an instruction of its own; another overrides `echo` for one unit alone.

use creole::{Error, Extension, Language, Limits, Overridable, Program, Settings, Worker};

pub fn run() -> Result<String, Error> {
    let mut settings = Settings::default();
    let ops = Extension::new("ops")
        .op("ones", |number: i64| i64::from(number.count_ones()))
        .op("shout", |text: String| text.to_uppercase());
    settings.extensions.push(ops);

    let mut worker = Worker::new(&settings, Box::new(std::io::stdout())).expect("the thread has no worker");
    let mut limits = Limits::default();
    limits.captures_output = true;
    let mut environment = worker.environment(&limits);
    environment.python("print(__creole_op__('ones', 0b1011), 'bits')")?;

    let source = b"<?php function warn($text) { echo \"$text!\\n\"; }";
    let module = environment.load(&Program::new(Language::Php, "warnings.php", source.into()))?;
    environment.run(&module.overriding(Overridable::Echo, "shout"))?;
    environment.php("warn('mind the gap'); echo \"thank you\\n\";")?;
    Ok(String::from_utf8_lossy(&environment.finish()).into())
}

fn main() -> Result<(), Error> {
    run().map(|report| print!("{report}"))
}
