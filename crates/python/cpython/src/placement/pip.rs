//! In a virtual environment of Creole's, pip runs on the CPython that will load the extensions, and so takes its wheels.

use super::moving::look_for;
use crate::discovery;
use creole_python_runtime::State;
use creole_vm::Cx;
use std::os::unix::process::CommandExt;
use std::path::Path;

/// The oldest that the embedded pip runs on.
const OLDEST: [u32; 2] = [3, 10];

/// Takes the environment's root, and then pip's arguments. Commands that pip installs still start Creole.
const LAUNCHER: &str = r#"
import os, sys
root = sys.prefix = sys.exec_prefix = sys.argv.pop(1)
own = root + "/lib/python%d.%d" % sys.version_info[:2]
if not os.path.lexists(own) and os.access(root + "/lib", os.W_OK):
    os.symlink("python3.14", own)
import site
site.addsitedir(own + "/site-packages" if os.path.isdir(own) else root + "/lib/python3.14/site-packages")
from pip._vendor.distlib.scripts import ScriptMaker
ScriptMaker.executable = root + "/bin/python"
import runpy
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"#;

/// Replaces the process, if its program is pip and there is such a CPython.
pub fn hand_over(cx: &mut Cx) {
    let state = cx.state::<State>();
    let arguments: Vec<_> =
        state.arguments.items(cx).iter().filter_map(|word| Some(word.as_str()?.to_string())).collect();
    let is_pip = |name: &String| {
        name == "-m" || Path::new(name).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"pip"))
    };
    let is_ours = |root: &String| discovery::is_creole(&Path::new(root).join("bin/python"));
    let environment = state.settings.borrow().environment.clone();
    let Some(root) = environment.filter(|root| !cx.is_reused && arguments.first().is_some_and(is_pip) && is_ours(root))
    else {
        return;
    };
    if let Some(found) = look_for(cx, discovery::find).ok().filter(|found| found.is_at_least(OLDEST)) {
        drop(cx.output.flush());
        // If it cannot be started, pip goes on here.
        drop(
            std::process::Command::new(found.executable)
                .args(["-I", "-S", "-c", LAUNCHER, &root])
                .args(&arguments[1..])
                .exec(),
        );
    }
}
