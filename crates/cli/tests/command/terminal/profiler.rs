use super::{CTRL_C, Terminal};
use crate::{CREOLE, Ended, creole, finish, folder_with};
use std::process::Command;

/// Each part lasts for a time by the clock, so a loaded machine only makes it longer.
const PROGRAM: &str = r#"<?php
<?py
import time
def mix(a, b): return (a * 31 + b + a * b + a * 7) % 1000003
def nap(): time.sleep(0.2)
?>
function spin() {
    for ($end = microtime(true) + 0.5, $turns = 0; microtime(true) < $end || $turns < 200; $turns++) {
        for ($i = $sum = 0; $i < 2000; $i++) $sum = mix($sum, $i);
    }
}
function doze() { usleep(200000); }
set_time_limit(100);
spin(); nap(); doze();
echo implode(' ', $argv), "\n";
exit(5);
"#;

/// The milliseconds of a function's own, and its language.
fn row<'a>(report: &'a str, name: &str) -> (f64, &'a str) {
    let mut rows = report.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let row = rows.find(|row| row.get(4) == Some(&name)).unwrap_or_else(|| panic!("no {name} in {report}"));
    (row[1].parse().unwrap(), row[3])
}

#[test]
fn it_charges_functions_of_both_languages_and_changes_nothing() {
    let folder = folder_with("a.php", PROGRAM);
    for mode in ["off", "on", "eager"] {
        let words = ["profile", "-o", "out.svg", "a.php", "-o", "x"];
        let Ended { status, output, errors } =
            finish(Command::new(CREOLE).args(words).current_dir(&folder).env("CREOLE_JIT", mode));
        assert_eq!((status, output.as_str()), (Some(5), "a.php -o x\n"));
        assert!(
            matches!(row(&errors, "nap"), (190.0.., "Python")) && matches!(row(&errors, "doze"), (190.0.., "PHP")),
            "{errors}"
        );
        assert!(row(&errors, "mix").0 > 0.0 && row(&errors, "spin").1 == "PHP" && !errors.contains('\x1b'), "{errors}");
        let graph = std::fs::read_to_string(folder.join("out.svg")).unwrap();
        let graph = roxmltree::Document::parse(&graph).unwrap();
        let hue = |name| {
            let label =
                graph.descendants().find(|node| node.has_tag_name("text") && node.text() == Some(name)).unwrap();
            label.prev_sibling().unwrap().attribute("fill").unwrap().split(',').next()
        };
        assert!(hue("doze") == hue("spin") && hue("doze") != hue("nap"));
    }
}

#[test]
fn names_stay_text() {
    const NAME: &str = "</text><script>alert('&\"')</script>]]>";
    let source = format!(
        "import time\ndef f(): time.sleep(0.05)\nname = r'''{NAME}''' + '\\x1b\\0'\n\
         type(f)(f.__code__.replace(co_qualname=name, co_filename=name), globals())()\n"
    );
    let folder = folder_with("<a>&.py", &source);
    let ended = finish(Command::new(CREOLE).args(["profile", "<a>&.py"]).current_dir(&folder));
    assert!(ended.errors.contains(NAME) && !ended.errors.contains('\x1b'), "{ended:?}");
    let graph = std::fs::read_to_string(folder.join("profile.svg")).unwrap();
    let graph = roxmltree::Document::parse(&graph).unwrap();
    assert_eq!(graph.descendants().filter(|node| node.has_tag_name("script")).count(), 1);
    assert!(graph.descendants().any(|node| node.has_tag_name("text") && node.text().unwrap().starts_with(NAME)));
}

#[test]
fn ctrl_c_still_gives_a_report() {
    let programs = [("a.php", "<?php echo \"begun\\n\"; while (true);"), ("a.py", "print('begun')\nwhile True: pass")];
    for (file, source) in programs {
        let mut terminal = Terminal::start(&folder_with(file, source), &["profile", file]);
        terminal.until("begun");
        terminal.press(CTRL_C).until("Flame graph: profile.svg");
    }
}

#[test]
fn a_graph_that_cannot_be_written_is_refused_before_anything_runs() {
    let taken = "it is a folder, or the program itself";
    for (place, why) in [("missing/out.svg", "its folder does not exist"), ("a.php", taken), (".", taken)] {
        let refusal = format!("creole: cannot write the flame graph to '{place}': {why}\n");
        assert_eq!(creole("a.php", "ran", &["profile", "-o", place, "a.php"]), Ended::new(2, "", &refusal));
    }
}
