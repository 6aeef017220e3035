//! Holds go-to-definition to the compilers. In each program, `probe(@, …)` prints its line and the value of the name
//! after `‸`, and the line of each definition holds its value in quotes.

use super::editor::{Editor, list};
use crate::{CREOLE, finish};
use std::process::Command;

fn agrees_with_the_compiler(name: &str, marked: &str) {
    let numbered = marked.lines().enumerate().map(|(index, line)| line.replace("(@", &format!("({index}")) + "\n");
    let marked: String = numbered.collect();
    let source = marked.replace('‸', "");
    let mut editor = Editor::with(&[(name, &source)]);
    let ended = finish(Command::new(CREOLE).arg(name).current_dir(&editor.folder));
    assert_eq!((ended.status, ended.output.lines().count()), (Some(0), marked.matches('‸').count()), "{ended:#?}");
    let mut disagreements = Vec::new();
    for (index, value) in ended.output.lines().map(|line| line.split_once(' ').unwrap()) {
        let (lines, index): (Vec<_>, usize) = (source.lines().collect(), index.parse().unwrap());
        let start: usize = lines[..index].iter().map(|line| line.len() + 1).sum();
        let found = editor.ask_at("definition", name, start + marked.lines().nth(index).unwrap().find('‸').unwrap());
        let found = list(&found).iter().map(|it| lines[it["range"]["start"]["line"].as_u64().unwrap() as usize]);
        // A value that no line holds is a builtin's.
        let reached = lines.iter().copied().filter(|line| line.contains(&format!("'{value}'")));
        let (found, reached): (Vec<_>, Vec<_>) = (found.collect(), reached.collect());
        disagreements
            .extend((found != reached).then(|| format!("{} reached {reached:?}, not {found:?}", lines[index])));
    }
    assert_eq!(disagreements, [""; 0]);
}

#[test]
fn names_in_a_php_file() {
    agrees_with_the_compiler("names.php", include_str!("programs/names.php.txt"));
}

#[test]
fn names_in_a_python_file() {
    agrees_with_the_compiler("names.py", include_str!("programs/names.py.txt"));
}
