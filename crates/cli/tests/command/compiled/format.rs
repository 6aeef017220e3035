//! The format is a promise: `samples` has files of each version, which are never made again.

use super::run;
use creole_bytecode::{Op, file};
use std::fs;
use std::path::{Path, PathBuf};

pub fn samples(version: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/command/compiled/samples/{version}"))
}

#[test]
fn the_samples_of_every_version_run() {
    for folder in (1..=file::VERSION).map(samples) {
        let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let outputs: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "out")).collect();
        assert!(!outputs.is_empty());
        for expected in outputs {
            let ended = run(&folder, &[expected.with_extension("cbc").to_str().unwrap()]);
            assert_eq!(
                (ended.status, ended.output),
                (Some(0), fs::read_to_string(&expected).unwrap()),
                "{expected:?}: {}",
                ended.errors
            );
        }
    }
}

/// The samples cannot use every op. Each line of `ops.txt` is one that files may name, and its number of parameters.
#[test]
fn the_ops_of_every_version_remain() {
    let mut worker = creole::Worker::new(&creole::Settings::default(), Box::new(std::io::sink())).unwrap();
    let mut ops: Vec<_> =
        worker.machine().extension_ops().map(|op| format!("{} {}", op.name, op.parameters.len())).collect();
    ops.sort();
    for version in 1..=file::VERSION {
        let listed = fs::read_to_string(samples(version).join("ops.txt")).unwrap();
        let missing: Vec<_> = listed.lines().filter(|op| !ops.iter().any(|own| own == op)).collect();
        assert!(missing.is_empty(), "{missing:?}");
        assert!(
            version < file::VERSION || listed.lines().eq(&ops),
            "a new op needs a new version:\n{}",
            ops.join("\n")
        );
    }
}

/// `UPDATE_SNAPSHOTS=1` rewrites the list.
#[test]
fn the_manual_lists_the_instructions() {
    const HEAD: &str = "| Code | Instruction | Operands | Meaning |\n|---|---|---|---|\n";
    let row = |&op: &Op| {
        let roles: Vec<_> = op.roles().iter().map(|role| format!("{role:?}")).collect();
        format!("| {} | `{op:?}` | {} | {} |\n", op as u8, roles.join(", "), op.meaning().trim())
    };
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/bytecode.md");
    let (page, rows) = (fs::read_to_string(path).unwrap(), Op::ALL.iter().map(row).collect::<String>());
    let (before, listed) = page.split_once(HEAD).unwrap();
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(path, [before, HEAD, &rows].concat()).unwrap();
    } else {
        assert_eq!(listed, rows);
    }
}
