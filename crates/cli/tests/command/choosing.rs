//! How the command picks a language, and what else it can be asked.

use crate::{CREOLE, Ended, creole, finish, folder_with};
use std::process::Command;

const PHP: &str = "<?php echo 'php ', implode(' ', $argv), \"\\n\"; exit(3);";
const PYTHON: &str = "import sys\nprint('python', *sys.argv)\nsys.exit(4)\n";

#[test]
fn the_extension_picks_the_language() {
    assert_eq!(creole("a.php", PHP, &["a.php", "-x", "y"]), Ended::new(3, "php a.php -x y\n", ""));
    assert_eq!(creole("a.py", PYTHON, &["a.py", "-x", "y"]), Ended::new(4, "python a.py -x y\n", ""));
}

#[test]
fn the_shebang_picks_the_language_of_any_other_file() {
    for shebang in ["#!/usr/bin/env php\n", "#!/usr/bin/php8.5\n", "#!/usr/bin/env -S creole php\n"] {
        assert_eq!(creole("tool", &[shebang, PHP].concat(), &["tool"]), Ended::new(3, "php tool\n", ""));
    }
    for shebang in ["#!/usr/bin/env python3\n", "#!/usr/bin/python3.14 -u\r\n", "#!/opt/php/bin/python\n"] {
        assert_eq!(creole("tool", &[shebang, PYTHON].concat(), &["tool"]), Ended::new(4, "python tool\n", ""));
    }
}

#[test]
fn a_file_of_no_known_language_is_refused() {
    let refusal = "creole: cannot tell the language of 'tool'; use `creole php` or `creole python`\n";
    assert_eq!(creole("tool", PYTHON, &["tool"]), Ended::new(2, "", refusal));
}

#[test]
fn naming_the_language_outweighs_the_extension() {
    assert_eq!(creole("a.py", PHP, &["php", "a.py", "x"]), Ended::new(3, "php a.py x\n", ""));
    assert_eq!(creole("a.php", PYTHON, &["python", "a.php", "x"]), Ended::new(4, "python a.php x\n", ""));
}

#[test]
fn a_link_is_the_language_that_it_is_named_for() {
    for (link, source, status, name) in
        [("php", PHP, 3, "php"), ("python", PYTHON, 4, "python"), ("python3", PYTHON, 4, "python")]
    {
        let folder = folder_with("tool", source);
        std::os::unix::fs::symlink(CREOLE, folder.join(link)).unwrap();
        let ended = finish(Command::new(folder.join(link)).args(["tool", "x"]).current_dir(&folder));
        assert_eq!(ended, Ended::new(status, &format!("{name} tool x\n"), ""));
    }
}

#[test]
fn php_binary_starts_php_even_with_no_argument() {
    let folder = folder_with("a.php", r#"<?php passthru("echo '<?php echo 6 * 7;' | " . escapeshellarg(PHP_BINARY));"#);
    let ended = finish(Command::new(CREOLE).arg("a.php").env("XDG_CACHE_HOME", &folder).current_dir(&folder));
    assert_eq!(ended, Ended::new(0, "42", ""));
}

#[test]
fn disasm_lists_both_languages_and_runs_nothing() {
    let source = "<?php\necho 6 * 7 . 'th';\nfunction twice($n) { return $n * 2; }\n<?py\ndef less(n): return n - 1\n?>\nexit(3);";
    let Ended { status, output, errors } = creole("a.php", source, &["disasm", "a.php"]);
    assert_eq!((status, errors.as_str()), (Some(0), ""));
    assert!(["twice", "MulInt", "less", "SubInt"].iter().all(|part| output.contains(part)), "{output}");
}

#[test]
fn php_reads_further_ini_files_and_runs_what_they_name() {
    let folder = folder_with("a.php", "<?php echo ini_get('user_agent');");
    std::fs::write(
        folder.join("more.ini"),
        "user_agent = \"by ${AUTHOR}\"\nauto_prepend_file = edge\nauto_append_file = edge",
    )
    .unwrap();
    std::fs::write(folder.join("edge"), "|").unwrap();
    let variables = [("PHP_INI_SCAN_DIR", "."), ("AUTHOR", "us")];
    let run = |words: &[&str]| finish(Command::new(CREOLE).args(words).envs(variables).current_dir(&folder));
    assert_eq!(run(&["php", "a.php"]), Ended::new(0, "|by us|", ""));
    assert_eq!(run(&["php", "-nr", "echo ini_get('user_agent'), $argv[0];"]), Ended::new(0, "Standard input code", ""));
}
