//! Seeded random mixed programs must do the same in every mode. `SEEDS=from..to` tries others.

use crate::grammar::{self, FUNCTION, MAIN, PRELUDE};
use crate::{run, text};

const FUNCTIONS: usize = 4;

struct Writer {
    random: u64,
    is_python: bool,
    /// The function that is being written. It calls only earlier ones, so every program ends.
    function: usize,
}

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.random >> 33) as usize % bound
    }

    fn symbol(&mut self, symbol: char, depth: usize) -> String {
        match symbol {
            '#' => self.below(self.function).to_string(),
            '=' => self.function.to_string(),
            '^' => depth.to_string(),
            'B' => (0..1 + self.below(4)).map(|_| self.symbol('X', depth)).collect::<Vec<_>>().join("\n"),
            _ => {
                let (forms, simple) = grammar::forms(symbol);
                let (php, python) = forms[self.below(if depth < 3 { forms.len() } else { simple })];
                match if self.is_python { python } else { php } {
                    form if form.contains("`#") && self.function == 0 => self.symbol(symbol, depth),
                    form => self.expand(form, depth + 1),
                }
            }
        }
    }

    /// Replaces each symbol after a backtick, and indents it as its line is.
    fn expand(&mut self, form: &str, depth: usize) -> String {
        let lines = form.lines().map(|line| {
            let (indent, mut parts) = (&line[..line.len() - line.trim_start().len()], line.split('`'));
            let start = parts.next().unwrap().to_owned();
            parts.fold(start, |text, part| {
                let symbol = self.symbol(part.chars().next().unwrap(), depth);
                text + &symbol.replace('\n', &format!("\n{indent}")) + &part[1..]
            })
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn program(seed: u64) -> String {
    let mut writer = Writer { random: seed.wrapping_mul(0x9E37_79B9_7F4A_7C15), is_python: false, function: 0 };
    let functions = (0..FUNCTIONS).map(|function| {
        (writer.function, writer.is_python) = (function, writer.below(2) == 0);
        writer.expand(if writer.is_python { FUNCTION.1 } else { FUNCTION.0 }, 0) + "\n"
    });
    [PRELUDE, &functions.collect::<String>(), MAIN].concat()
}

#[test]
fn every_mode_gives_what_the_interpreter_does() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..6".into());
    let (first, last) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..last.parse().unwrap() {
        let script = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random_{seed}.php"));
        std::fs::write(&script, program(seed)).unwrap();
        let expected = run(&script, "off", "0");
        assert!(text(&expected.stdout).ends_with("alive: 0\n"), "{script:?} failed: {}", text(&expected.stderr));
        for mode in ["on", "eager", "stress"] {
            let result = run(&script, mode, "0");
            assert!(result == expected, "{script:?} differs when {mode}: {} {}", result.status, text(&result.stderr));
        }
        std::fs::remove_file(script).unwrap();
    }
}
