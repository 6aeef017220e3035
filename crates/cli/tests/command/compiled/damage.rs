//! No file crashes Creole. `SEEDS=1000..9000` tries more mutations, and `CREOLE` names another binary.

use super::format::samples;
use super::{run, tree};
use crate::CREOLE;
use creole_bytecode::file::{self, Unreadable};
use creole_bytecode::{Instruction, Role, Unit};
use fastrand::Rng;
use std::fs;
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

fn sample_files() -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = fs::read_dir(samples(file::VERSION)).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().filter(|path| file::is_compiled(path)).map(|path| fs::read(path).unwrap()).collect()
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    let range = |text: String| text.split_once("..").map(|(start, end)| start.parse().unwrap()..end.parse().unwrap());
    std::env::var("SEEDS").ok().and_then(range).unwrap_or(usual)
}

#[test]
fn any_cut_and_any_flipped_bit_is_noticed() {
    let whole = sample_files().into_iter().min_by_key(Vec::len).unwrap();
    for at in 0..whole.len() {
        assert_eq!(file::verified("a.cbc", &whole[..at]).err(), Some(Unreadable::Truncated));
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(file::verified("a.cbc", &flipped).is_err(), "at {at}");
    }
}

#[test]
fn a_bad_file_gets_one_line_and_a_failing_status() {
    let folder = tree(&[("part.php", "<?php echo 1;"), ("word.py", "WORD = 1")]);
    run(&folder, &["compile", "src", "-o", "."]);
    type Damage = fn(&mut Vec<u8>);
    let damages: [(Damage, &str); 4] = [
        (|bytes| bytes.truncate(50), "is truncated"),
        (|bytes| bytes[50] ^= 1, "is damaged"),
        (|bytes| bytes[8] = 200, "needs a newer Creole"),
        (|bytes| *bytes = b"<?php echo 1;".into(), "not a compiled file"),
    ];
    let wholes = ["part.cbc", "word.cbc"].map(|name| (folder.join(name), fs::read(folder.join(name)).unwrap()));
    for (damage, words) in damages {
        for (path, mut bytes) in wholes.clone() {
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        for command in [
            &["part.cbc"][..],
            &["disasm", "word.cbc"],
            &["php", "-r", "include 'part.php';"],
            &["python", "-c", "import word"],
        ] {
            let ended = run(&folder, command);
            let text = ended.output.clone() + &ended.errors;
            let lines: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.starts_with([' ', 'T'])).collect();
            assert!(ended.status != Some(0) && lines.len() == 1 && lines[0].contains(words), "{ended:?}");
        }
    }
}

/// Changes a few bytes, and makes the checksum right again.
fn with_other_bytes(whole: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut segments = file::unseal(whole).unwrap().0.to_vec();
    for _ in 0..random.usize(1..3) {
        let at = random.usize(..segments.len());
        segments[at] = [random.u8(..), random.u8(..4), segments[at].wrapping_add(1), segments[at].wrapping_sub(1)]
            [random.usize(..4)];
    }
    file::seal(&segments)
}

fn change_instruction(unit: &mut Unit, random: &mut Rng) -> Option<()> {
    let index = random.usize(..unit.functions.len());
    let (proto, extensions) = (&mut unit.functions[index], unit.extensions.len() as u32);
    let code = proto.code.clone();
    let all: Vec<_> = Instruction::all(&code).collect();
    let (it, other) = (random.choice(&all)?, random.choice(&all)?);
    let operands: Vec<_> = it.operands().enumerate().collect();
    match (random.u8(..6), random.choice(operands)) {
        (0, _) | (_, None) => proto.code[it.pc] ^= 1 << random.u32(8..32),
        (1, _) => proto.code[it.pc] = code[it.pc] & !0xFF | other.op as u32,
        (_, Some((at, (role, word)))) => {
            proto.code[it.pc + 1 + at] = match role {
                Role::Target => (other.pc as u32).wrapping_sub(it.pc as u32),
                Role::Extension => random.u32(..extensions),
                Role::Int | Role::Site | Role::Function | Role::Rest => random.u32(..8),
                _ if word.constant().is_some() => word.0 ^ random.u32(..4),
                _ => (2 * random.u32(..proto.registers)) | random.u32(..2) << 16,
            };
        }
    }
    Some(())
}

/// Changes a few instructions, in ways that the verifier cannot always tell from a compiler's work.
fn with_other_instructions(whole: &[u8], random: &mut Rng) -> Vec<u8> {
    let written = file::write("unit", b"", true, |path| {
        let mut unit = file::CompiledFile::open(whole)?.unit(path)?;
        (0..random.usize(1..3)).for_each(|_| _ = change_instruction(&mut unit, random));
        Ok::<_, Unreadable>(unit)
    });
    written.unwrap()
}

/// The first mutation from a seed that the verifier lets through. Listing it must work too.
fn mutant(files: &[Vec<u8>], seed: u64) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    let mutate = if seed.is_multiple_of(3) { with_other_bytes } else { with_other_instructions };
    let mutants = std::iter::repeat_with(|| mutate(random.choice(files).unwrap(), &mut random));
    mutants
        .take(100_000)
        .find(|bytes| file::verified("a.cbc", bytes).is_ok_and(|unit| !unit.to_string().is_empty()))
        .unwrap()
}

#[test]
fn mutations_behind_a_right_checksum_are_refused_or_run_safely() {
    let (files, folder, mut crashes) = (sample_files(), tree(&[]), Vec::new());
    for seed in seeds(0..40) {
        let (path, errors) = (folder.join(format!("{seed}.cbc")), folder.join("errors"));
        fs::write(&path, mutant(&files, seed)).unwrap();
        // A mutant may loop for ever, and allocate as it does.
        let mut command = Command::new("sh");
        command
            .args(["-c", "ulimit -d 4000000; exec \"$0\" \"$1\""])
            .arg(std::env::var("CREOLE").unwrap_or(CREOLE.into()))
            .arg(&path);
        command.env("CREOLE_JIT", ["off", "stress"][seed as usize % 2]).current_dir(&folder);
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(&errors).unwrap())
            .spawn()
            .unwrap();
        let started = Instant::now();
        while child.try_wait().unwrap().is_none() && started.elapsed() < Duration::from_secs(1) {
            std::thread::sleep(Duration::from_millis(2));
        }
        child.kill().unwrap();
        let (status, errors) =
            (child.wait().unwrap(), String::from_utf8_lossy(&fs::read(errors).unwrap()).into_owned());
        match errors.split_once("panicked at") {
            None if status.signal().is_none_or(|signal| signal == 9) => fs::remove_file(path).unwrap(),
            panic => crashes.push(format!("{seed}: {status} {:.200}", panic.unwrap_or_default().1.replace('\n', " "))),
        }
    }
    assert!(crashes.is_empty(), "{}", crashes.join("\n"));
}
