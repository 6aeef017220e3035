//! Copying this process, and replacing its program.

use std::ffi::{CString, OsString};
use std::os::unix::ffi::OsStringExt;

use creole_heap::{Locked, Value};
use creole_python_runtime::lifecycle::IsEnding;
use creole_python_runtime::types::os_error::{self, attempt};
use creole_python_runtime::{attribute, bail, errors, iteration, mapping, protocol, report};
use creole_vm::{Cx, FromArg, Result, builtins};

use crate::{Path, checked, scheduler};

/// What runs before a fork, then in the child, and then in the parent.
#[derive(Default)]
struct Hooks(Locked<[Vec<Value>; 3]>);

fn run_hooks<'a>(cx: &mut Cx, mut hooks: impl Iterator<Item = &'a Value>) -> Result<()> {
    hooks.try_for_each(|hook| {
        protocol::call(cx, hook, &[])
            .map(drop)
            .or_else(|raised| report::unraisable(cx, raised, "in atfork callback", hook))
    })
}

fn pointers(texts: &[CString]) -> Vec<*const std::ffi::c_char> {
    texts.iter().map(|text| text.as_ptr()).chain([std::ptr::null()]).collect()
}

#[builtins]
impl Functions {
    fn register_at_fork(
        cx: &mut Cx,
        #[named] before: Option<Value>,
        #[named] after_in_child: Option<Value>,
        #[named] after_in_parent: Option<Value>,
    ) -> Result<()> {
        let given = [before, after_in_child, after_in_parent];
        if given.iter().all(Option::is_none) {
            bail!(cx, TYPE_ERROR, "At least one argument is required.");
        } else if !given.iter().flatten().all(|hook| protocol::is_callable(cx, hook)) {
            bail!(cx, TYPE_ERROR, "a hook for fork must be callable");
        }
        cx.state::<Hooks>().0.get_mut(cx).iter_mut().zip(given).for_each(|(hooks, hook)| hooks.extend(hook));
        Ok(())
    }

    fn fork(cx: &mut Cx) -> Result<i32> {
        if cx.state::<IsEnding>().0.get() {
            bail!(cx, PYTHON_FINALIZATION_ERROR, "can't fork at interpreter shutdown");
        }
        let [before, in_child, in_parent] = cx.state::<Hooks>().0.cloned(cx);
        run_hooks(cx, before.iter().rev())?;
        drop(cx.output.flush());
        let child = scheduler::without_ticker(cx, |cx| {
            // SAFETY: the child has only this thread, which owns every guest value. The helper threads share only
            // channels with it, and the child does without their answers.
            checked(unsafe { libc::fork() }).inspect(|&child| _ = (child == 0).then(|| scheduler::forget_others(cx)))
        })?;
        if let Ok(0) = child {
            return run_hooks(cx, in_child.iter()).map(|()| 0);
        }
        run_hooks(cx, in_parent.iter())?;
        if scheduler::count(cx) > 0 {
            let message = format!(
                "This process (pid={}) is multi-threaded, use of fork() may lead to deadlocks in the child.",
                std::process::id()
            );
            errors::unless(cx, &errors::DEPRECATION_WARNING, |cx| {
                errors::warn(cx, &errors::DEPRECATION_WARNING, &message)
            })?;
        }
        child.map_err(|error| os_error::raise(cx, &error, None))
    }

    #[name("execv")]
    #[name("execve")]
    fn execute(cx: &mut Cx, path: Path, argv: &Value, env: Option<&Value>) -> Result<()> {
        let text = |cx: &mut Cx, value: &Value| Path::from_arg(cx, value, 0).map(|it| it.bytes);
        let words = iteration::collect(cx, argv)?.iter().map(|word| text(cx, word)).collect::<Result<Vec<_>>>()?;
        if words.first().is_none_or(|name| name.is_empty()) {
            bail!(cx, VALUE_ERROR, "execv() arg 2 must not be empty");
        }
        let variables: Vec<[Vec<u8>; 2]> = match env {
            None => crate::spawn::environment(cx)
                .into_iter()
                .map(|(name, value)| [name, value].map(OsString::into_vec))
                .collect(),
            Some(given) => {
                let pairs = mapping::pairs(cx, given)?.ok_or_else(|| attribute::missing(cx, given, &"keys".into()))?;
                pairs
                    .iter()
                    .map(|(name, value)| Ok([text(cx, name)?.into(), text(cx, value)?.into()]))
                    .collect::<Result<_>>()?
            }
        };
        let variables: Vec<_> = variables.iter().filter_map(|pair| CString::new(pair.join(&b'=')).ok()).collect();
        let (words, variables) = (pointers(&words), pointers(&variables));
        drop(cx.output.flush());
        attempt(cx, Some(&path.given), || {
            // SAFETY: both lists end in a null pointer, and the texts that they point to are still alive.
            checked(unsafe { libc::execve(path.bytes.as_ptr(), words.as_ptr(), variables.as_ptr()) })
        })
        .map(drop)
    }
}
