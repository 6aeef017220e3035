//! Running other programs.

use crate::handle::{Open, StreamArgument};
use crate::{open, transfer};
use command_fds::{CommandFdExt, FdMapping};
use creole_heap::{Array, KeyRef, Str, Value};
use creole_io::{Descriptor, Device, describe};
use creole_php_runtime::resource::{self, Handle};
use creole_php_runtime::{arrays, convert, throw};
use creole_php_support::text::Scanner;
use creole_php_support::{FALSE, OrFalse, Path, Texts, assign, fail, record, resolved, value_error};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;

fn shell(line: &[u8]) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg0("sh").arg("-c").arg(OsStr::from_bytes(line));
    command
}

fn start(cx: &mut Cx, mut command: Command, variables: Option<Array>) -> Result<io::Result<Child>> {
    creole_php_runtime::sources::note_change(cx, None);
    command.env_clear();
    for (name, value) in variables.unwrap_or_else(|| creole_php_standard::environment(cx).clone()).iter() {
        command.env(
            OsStr::from_bytes(&convert::to_string(cx, &name.into())?),
            OsStr::from_bytes(&convert::to_string(cx, value)?),
        );
    }
    // The child writes to the same output.
    drop(cx.output.flush());
    Ok(command.spawn())
}

fn wait(child: &mut Child) -> i64 {
    child.wait().map_or(-1, |status| status.code().unwrap_or(status.into_raw()).into())
}

/// One end of a pipe to a command.
struct Piped {
    pipe: Option<Descriptor>,
    child: Child,
}

impl Device<Cx> for Piped {
    fn read(&mut self, cx: &mut Cx, into: &mut Vec<u8>, most: usize) -> io::Result<bool> {
        self.pipe.as_mut().map_or(Ok(true), |pipe| pipe.read(cx, into, most))
    }

    fn write(&mut self, cx: &mut Cx, bytes: &[u8]) -> io::Result<usize> {
        self.pipe.as_mut().map_or(Ok(0), |pipe| pipe.write(cx, bytes))
    }

    fn close(&mut self, cx: &mut Cx) -> io::Result<()> {
        drop(cx.output.flush());
        self.pipe = None;
        self.child.wait().map(drop)
    }

    fn file(&self) -> Option<&std::fs::File> {
        Device::<Cx>::file(self.pipe.as_ref()?)
    }
}

fn piped(cx: &mut Cx, line: &Path, mode: &[u8]) -> Result<Option<Open>> {
    let mut command = shell(line);
    if mode[0] == b'r' {
        command.stdout(Stdio::piped())
    } else {
        command.stdin(Stdio::piped())
    };
    let Ok(mut child) = start(cx, command, None)? else {
        return fail(cx, format!("Unable to fork [{}]", line.0)).map(|_| None);
    };
    let pipe = child.stdout.take().map(Descriptor::new).or(child.stdin.take().map(Descriptor::new));
    Ok(Some(Open::new(Piped { pipe, child }, "STDIO", mode)))
}

/// Runs a command with some input, and gives its exit code.
pub fn feed_command(cx: &mut Cx, line: &Path, input: &[u8]) -> Result<Option<i64>> {
    let Some(open) = piped(cx, line, b"w")? else { return Ok(None) };
    open.attempt(cx, |stream, cx| stream.write(cx, input))?;
    open.close(cx).and_then(|()| exit_code(cx, &open)).map(Some)
}

fn exit_code(cx: &mut Cx, open: &Open) -> Result<i64> {
    Ok(open.stream(cx)?.device_as::<Piped>().map_or(0, |piped| wait(&mut piped.child)))
}

/// Runs a command while something reads its output.
fn run<T>(
    cx: &mut Cx,
    line: &Path,
    code: Option<Reference>,
    read: impl FnOnce(&mut Cx, &Open) -> Result<T>,
) -> Result<Option<T>> {
    if line.is_empty() {
        return Err(value_error(cx, 0, "must not be empty"));
    }
    let open = piped(cx, line, b"r")?;
    open::using(cx, open, |cx, open| {
        read(cx, open).and_then(|result| exit_code(cx, open).map(|it| assign(cx, code.as_ref(), it)).map(|()| result))
    })
}

/// Goes through the lines, and gives the last without the white space at its end.
fn lines(cx: &mut Cx, open: &Open, mut each: impl FnMut(&mut Cx, &[u8]) -> Result<()>) -> Result<Str> {
    let mut last = Str::empty();
    while let Some(line) = open.line(cx, usize::MAX)? {
        each(cx, &line)?;
        last = line;
    }
    Ok(last.trim_ascii_end().into())
}

struct Process {
    child: RefCell<Child>,
    command: Str,
    pipes: Array,
}

impl Handle for Process {
    fn kind(&self) -> &'static str {
        "process"
    }

    fn close(&self, cx: &mut Cx) -> Result<()> {
        self.pipes.values().filter_map(resource::of).try_for_each(|pipe| pipe.close(cx))
    }
}

/// What the child gets for one descriptor, and any end of a pipe that stays here.
fn connect(
    cx: &mut Cx,
    specification: &Value,
    earlier: &BTreeMap<i32, OwnedFd>,
) -> Result<io::Result<(OwnedFd, Option<Open>)>> {
    let duplicate = |cx: &mut Cx, open: &Open| {
        Ok(open
            .stream(cx)?
            .device
            .file()
            .ok_or(io::ErrorKind::Unsupported.into())
            .and_then(|file| Ok((file.try_clone()?.into(), None))))
    };
    if resource::of(specification).is_some() {
        return StreamArgument::from_arg(cx, specification, 1).and_then(|open| duplicate(cx, &open));
    }
    let words = arrays::as_array(cx, specification)?
        .ok_or_else(|| value_error(cx, 1, "must only contain arrays and streams"))?;
    let words = words.values().map(|word| convert::to_string(cx, word)).collect::<Result<Vec<_>>>()?;
    let file = |cx: &mut Cx, path: &[u8], mode: &[u8]| {
        open::open(cx, &Path(path.into()), mode, false, &Value::NULL)?
            .map_or(Ok(Err(io::ErrorKind::NotFound.into())), |open| duplicate(cx, &open))
    };
    Ok(match words.iter().map(|word| &word[..]).collect::<Vec<_>>()[..] {
        [b"pipe", mode, ..] => io::pipe().map(|(reader, writer)| match mode.starts_with(b"w") {
            true => (writer.into(), Some(Open::new(Descriptor::new(reader), "STDIO", b"r"))),
            false => (reader.into(), Some(Open::new(Descriptor::new(writer), "STDIO", b"w"))),
        }),
        [b"socket", ..] => std::os::unix::net::UnixStream::pair()
            .map(|(own, other)| (other.into(), Some(Open::new(Descriptor::new(own), "generic_socket", b"r+")))),
        [b"file", path, mode, ..] => file(cx, path, mode)?,
        [b"null", ..] => file(cx, b"/dev/null", b"r+")?,
        [b"redirect", digits, ..] => {
            let number = Scanner::new(digits).number().and_then(|number| i32::try_from(number).ok()).unwrap_or(-1);
            match earlier.get(&number) {
                Some(target) => target.try_clone(),
                None if (1..=2).contains(&number) => open::standard_descriptor(number as usize),
                None => Err(io::Error::other(format!("Redirection target {} not found", words[1]))),
            }
            .map(|copy| (copy, None))
        }
        [] => throw!(cx, "ValueError", "Missing handle qualifier"),
        [b"pipe" | b"file" | b"redirect", ..] => throw!(cx, "ValueError", "Missing mode parameter for '{}'", words[0]),
        _ => Err(io::Error::other(format!("{} is not a valid descriptor spec/mode", words[0]))),
    })
}

fn process(cx: &mut Cx, value: &Value) -> Result<Rc<Process>> {
    resource::argument(cx, value, 0, "process")
}

#[builtins]
impl Functions {
    fn shell_exec(cx: &mut Cx, command: Path) -> Result<Value> {
        Ok(run(cx, &command, None, |cx, open| open.read_all(cx, usize::MAX))?
            .map(|output| Some(output).filter(|it| !it.is_empty()))
            .or_false())
    }

    fn exec(cx: &mut Cx, command: Path, output: Option<Reference>, result_code: Option<Reference>) -> Result<Value> {
        let mut all = output.as_ref().and_then(|output| output.0.get(cx).as_array().cloned()).unwrap_or_default();
        let last = run(cx, &command, result_code, |cx, open| {
            lines(cx, open, |_, line| Ok(_ = all.push(Str::new(line.trim_ascii_end()))))
        })?;
        assign(cx, output.as_ref(), all);
        Ok(last.or_false())
    }

    fn system(cx: &mut Cx, command: Path, result_code: Option<Reference>) -> Result<Value> {
        run(cx, &command, result_code, |cx, open| {
            lines(cx, open, |cx, line| cx.print(line).map(|()| drop(cx.output.flush())))
        })
        .map(OrFalse::or_false)
    }

    fn passthru(cx: &mut Cx, command: Path, result_code: Option<Reference>) -> Result<Value> {
        Ok(run(cx, &command, result_code, transfer::print_rest)?.map(drop).or_false())
    }

    fn popen(cx: &mut Cx, command: Path, mode: Str) -> Result<Value> {
        if !matches!(*mode, [b'r' | b'w'] | [b'r' | b'w', b'b' | b'e']) {
            return Err(value_error(cx, 1, "must be one of \"r\", \"rb\", \"w\", or \"wb\""));
        }
        Ok(piped(cx, &command, &mode)?.map(|open| open.into_resource(cx)).or_false())
    }

    fn pclose(cx: &mut Cx, handle: &Value) -> Result<i64> {
        let open = StreamArgument::from_arg(cx, handle, 0)?;
        transfer::Functions::fclose(cx, handle).and_then(|_| exit_code(cx, &open))
    }

    fn proc_open(
        cx: &mut Cx,
        command: Texts,
        descriptor_spec: Array,
        pipes: Reference,
        cwd: Option<Path>,
        env_vars: Option<Array>,
        _options: Option<Array>,
    ) -> Result<Value> {
        let words = command.values().map(|word| convert::to_string(cx, &word)).collect::<Result<Vec<_>>>()?;
        let mut program = match (&command, words.first(), words.iter().position(|word| word.contains(&0))) {
            (Texts::One(line), ..) => shell(line),
            (_, None, _) => return Err(value_error(cx, 0, "must not be empty")),
            (.., Some(index)) => throw!(cx, "ValueError", "Command array element {} contains a null byte", index + 1),
            (_, Some(name), _) if name.is_empty() => {
                throw!(cx, "ValueError", "First element must contain a non-empty program name")
            }
            (_, Some(name), _) => Command::new(OsStr::from_bytes(name)),
        };
        program.args(words[1..].iter().map(|word| OsStr::from_bytes(word)));
        cwd.map(|folder| program.current_dir(folder));
        let (mut given, mut ends) = (BTreeMap::new(), Array::new());
        for (key, specification) in descriptor_spec.iter() {
            let KeyRef::Int(number) = key else {
                return Err(value_error(cx, 1, "must be an integer indexed array only"));
            };
            match connect(cx, &resolved(cx, specification), &given)? {
                _ if !(0..i32::MAX.into()).contains(&number) => {
                    return fail(cx, format!("Unable to use descriptor {number}"));
                }
                Ok((other, own)) => {
                    given.insert(number as i32, other);
                    own.into_iter().for_each(|own| ends.insert(number, own.into_resource(cx)));
                }
                Err(error) => return fail(cx, describe(&error)),
            }
        }
        let [input, output, errors] =
            [0, 1, 2].map(|number| given.remove(&number).map_or_else(Stdio::inherit, Stdio::from));
        if !given.is_empty() {
            let others = given.into_iter().map(|(child_fd, parent_fd)| FdMapping { parent_fd, child_fd });
            program.fd_mappings(others.collect()).expect("the numbers are distinct");
        }
        program.stdin(input).stdout(output).stderr(errors);
        match start(cx, program, env_vars)? {
            Ok(child) => {
                assign(cx, Some(&pipes), &ends);
                Ok(resource::new(cx, Rc::new(Process { child: child.into(), command: words[0].clone(), pipes: ends })))
            }
            Err(error) => fail(cx, format!("posix_spawn() failed: {}", describe(&error))),
        }
    }

    fn proc_close(cx: &mut Cx, process: &Value) -> Result<i64> {
        let running = self::process(cx, process)?;
        resource::of(process).map(|resource| resource.close(cx)).transpose()?;
        drop(cx.output.flush());
        Ok(wait(&mut running.child.borrow_mut()))
    }

    fn proc_terminate(cx: &mut Cx, process: &Value, #[default(15)] signal: i64) -> Result<bool> {
        let running = self::process(cx, process)?;
        let (mut child, signal) = (running.child.borrow_mut(), rustix::process::Signal::from_named_raw(signal as i32));
        // Once a child has been waited for, its number may be another's.
        Ok(matches!(child.try_wait(), Ok(None))
            && signal.is_some_and(|signal| {
                rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal).is_ok()
            }))
    }

    fn proc_get_status(cx: &mut Cx, process: &Value) -> Result<Value> {
        let running = self::process(cx, process)?;
        let mut child = running.child.borrow_mut();
        let Ok(status) = child.try_wait() else { return Ok(FALSE) };
        let (code, signal) = (status.and_then(|it| it.code()), status.and_then(|it| it.signal()));
        Ok(record! {
            "command" => &running.command, "pid" => child.id(), "cached" => code.is_some(), "running" => status.is_none(),
            "signaled" => signal.is_some(), "stopped" => false, "exitcode" => code.unwrap_or(-1), "termsig" => signal.unwrap_or(0), "stopsig" => 0,
        }.into())
    }

    fn proc_nice(cx: &mut Cx, priority: i64) -> Result<Value> {
        rustix::process::nice(priority as i32).map_or_else(
            |_| fail(cx, "Only a super user may attempt to increase the priority of a process"),
            |_| Ok(true.into()),
        )
    }
}
