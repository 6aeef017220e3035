//! Gives both languages a function and a class that are written in Rust.

use creole::{Class, Error, Extension, Limits, Settings, Worker};

struct Tally(Vec<f64>);

impl Tally {
    fn mean(&mut self) -> Result<f64, &'static str> {
        if self.0.is_empty() {
            Err("nothing has been added")
        } else {
            Ok(self.0.iter().sum::<f64>() / self.0.len() as f64)
        }
    }
}

pub fn run() -> Result<String, Error> {
    let tally = Class::new("Tally", &[], || Tally(Vec::new()))
        .method("add", &["value"], |this: &mut Tally, value: f64| this.0.push(value))
        .method("mean", &[], Tally::mean);
    let distance = |x: f64, y: Option<f64>| x.hypot(y.unwrap_or(0.0));
    let mut settings = Settings::default();
    settings.extensions.push(Extension::new("measures").function("distance", &["x", "y"], distance).class(tally));

    let mut worker = Worker::new(&settings, Box::new(std::io::stdout())).expect("the thread has no worker");
    let mut limits = Limits::default();
    limits.captures_output = true;
    let mut environment = worker.environment(&limits);
    environment
        .php("$tally = new Tally(); $tally->add(distance(3, 4)); $tally->add(1); echo $tally->mean(), PHP_EOL;")?;
    environment.python("from measures import Tally, distance\nprint(distance(y=12, x=5))")?;
    let failure = environment.python("Tally().mean()").unwrap_err();
    Ok(format!("{}{failure}\n", String::from_utf8_lossy(&environment.finish())))
}

fn main() -> Result<(), Error> {
    run().map(|report| print!("{report}"))
}
