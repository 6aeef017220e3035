use crate::{CREOLE, finish, folder_with};
use std::process::Command;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/release");

#[test]
#[ignore = "needs Python"]
fn the_archive_has_the_binary_its_manual_and_every_licence() {
    let folder = folder_with("empty", "");
    let made = finish(Command::new(SCRIPT).args(["--binary", CREOLE, "--output"]).arg(&folder));
    assert_eq!(made.status, Some(0), "{made:?}");
    let listing = finish(Command::new("tar").args(["tzf", made.output.trim()])).output;
    let parts = "/creole\n /README.md /LICENSE\n /docs/terminal.md /completions/_creole /licences/crates/rustyline- \
                 /licences/c/PCRE2/LICENSE /licences/c/SQLite/LICENSE /licences/python/PSF-LICENSE";
    parts.split(' ').for_each(|part| assert!(listing.contains(part), "{part}"));
    std::fs::remove_dir_all(folder).unwrap();
}

const JUDGE: &str = r#"
import runpy, sys, zipfile
from pathlib import Path
release = runpy.run_path(sys.argv[1])
def judge(check, subject):
    try:
        print(*release[check](subject))
    except release["Refusal"] as refusal:
        print(refusal)
for licence in ["MIT OR GPL-3.0", "(MIT OR Zlib) AND MPL-2.0", None, "Zlib"]:
    judge("texts_of_crate", dict(name="c", license=licence, authors=[], manifest_path="empty"))
for name, text in [("LICENSE", "GNU Lesser General Public License"), ("METADATA", "")]:
    with zipfile.ZipFile("w.whl", "w") as wheel:
        wheel.writestr(f"w.dist-info/{name}", text)
    judge("texts_of_wheel", Path("w.whl"))
"#;

#[test]
#[ignore = "needs Python"]
fn copyleft_and_missing_licences_are_refused() {
    let ended = finish(Command::new("python3").args(["-c", JUDGE, SCRIPT]).current_dir(folder_with("empty", "")));
    let verdicts = [
        "LICENSE",
        "the crate c has no permissive licence: (MIT OR Zlib) AND MPL-2.0",
        "the crate c has no permissive licence: it states none",
        "the crate c has no licence text",
        "the wheel w.whl is under a copyleft licence: LICENSE",
        "the wheel w.whl has no licence text",
    ];
    assert_eq!(ended.output.lines().collect::<Vec<_>>(), verdicts, "{ended:?}");
}
