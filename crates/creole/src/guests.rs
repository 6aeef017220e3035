//! The threads that `Creole\Environment` and `Creole\Thread` run on. A worker cannot be freed, so idle ones are kept.

use crate::{Language, Program, Settings, Worker, php};
use creole_php_runtime::PHP;
use creole_sharing::guest::{Lodging, Post};
use creole_vm::{Cx, Output};
use std::cell::OnceCell;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};

const MOST_THREADS: usize = 256;
const STACK_SIZE: usize = 64 << 20;

/// What a worker cannot change once it has run: its process, its `PHP_SAPI` and its `disable_functions`.
type Kind = (u32, &'static str, Option<String>);

static THREADS: AtomicUsize = AtomicUsize::new(0);
static IDLE: Mutex<Vec<(Kind, Sender<Post>)>> = Mutex::new(Vec::new());

fn idle() -> MutexGuard<'static, Vec<(Kind, Sender<Post>)>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Inherited(OnceCell<Settings>);

pub fn install(cx: &mut Cx, settings: &Settings) {
    cx.state::<Inherited>().0.get_or_init(|| Settings { stack_size: STACK_SIZE, ..settings.clone() });
    cx.state::<Lodging>().0.set(Some(lodge));
}

fn host(cx: &mut Cx, post: &Post) {
    cx.is_reused = true;
    cx.begin_environment(&PHP);
    let program = Program::new(Language::Php, "", Vec::new());
    php::prepare(cx, &program);
    crate::python::prepare(cx, &program);
    let path = cx.state::<creole_python_runtime::State>().path.items_mut(cx);
    path.clear();
    path.extend(post.python_path.iter().map(|folder| folder.as_str().into()));
    php::apply_settings(cx, &post.settings);
    post.attend(cx);
    php::wind_up(cx, None);
    drop(cx.output.finish());
    Post::leave(cx);
    cx.end_environment();
    cx.output = Output::new(Box::new(io::sink()));
}

fn lodge(cx: &mut Cx, post: Post) -> io::Result<()> {
    let settings = cx.state::<Inherited>().0.get().cloned().ok_or(io::ErrorKind::Unsupported)?;
    let disabled = post.settings.iter().rfind(|(name, _)| name == "disable_functions").map(|(_, list)| list.clone());
    let kind = (std::process::id(), settings.interface, disabled);
    let waiting = idle().extract_if(.., |(own, _)| *own == kind).next();
    if let Some((_, door)) = waiting {
        return door.send(post).map_err(|_| io::ErrorKind::BrokenPipe.into());
    }
    let counted =
        THREADS.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |count| (count < MOST_THREADS).then_some(count + 1));
    counted.map_err(|_| io::Error::other(format!("{MOST_THREADS} are in use")))?;
    let work = move || {
        let (worker, (door, later)) = (Worker::new(&settings, Box::new(io::sink())), channel());
        if let Some(mut worker) = worker {
            for post in std::iter::once(post).chain(&later) {
                host(&mut worker.cx, &post);
                if worker.cx.has_cut_short() {
                    break;
                }
                idle().push((kind.clone(), door.clone()));
            }
        }
        THREADS.fetch_sub(1, Ordering::SeqCst);
    };
    let spawned = std::thread::Builder::new().name("guest".into()).stack_size(STACK_SIZE + (1 << 20)).spawn(work);
    spawned.map(drop).inspect_err(|_| _ = THREADS.fetch_sub(1, Ordering::SeqCst))
}
