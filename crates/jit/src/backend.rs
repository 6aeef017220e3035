//! Machine code from the SSA form, on this thread or in the background. Its memory is never writable and executable
//! at once.

use crate::ir::Graph;
use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use memmap2::{Mmap, MmapMut};
use std::cell::RefCell;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender, channel};

const MOST_OPTIMISED_WORDS: u32 = 4000;

pub type Product = Result<Mmap, String>;

thread_local! {
    /// Its buffers are large, so they serve one function after another.
    static CONTEXT: RefCell<Context> = Context::new().into();
}

fn host(level: &str) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [("opt_level", level), ("enable_verifier", verifies), ("unwind_info", "false")] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

pub fn compile(graph: &Graph) -> Product {
    CONTEXT.with_borrow_mut(|context| compile_in(context, graph))
}

fn compile_in(context: &mut Context, graph: &Graph) -> Product {
    static HOSTS: [OnceLock<Result<OwnedTargetIsa, String>>; 2] = [const { OnceLock::new() }; 2];
    // The builder has done the optimising that pays in any code. Cranelift's own pays only in small loops.
    let optimises = graph.has_loops && graph.words < MOST_OPTIMISED_WORDS;
    let isa =
        &**HOSTS[usize::from(optimises)].get_or_init(|| host(if optimises { "speed" } else { "none" })).as_ref()?;
    context.clear();
    crate::lower::lower(graph, isa, &mut context.func);
    let compiled = context.compile(isa, &mut Default::default());
    debug_assert!(compiled.is_ok(), "{compiled:?}\n{graph}");
    let compiled = compiled.map_err(|error| error.inner.to_string())?;
    if !compiled.buffer.relocs().is_empty() {
        return Err("this processor needs library calls".into());
    }
    let mut memory = MmapMut::map_anon(compiled.code_buffer().len()).map_err(|error| error.to_string())?;
    memory.copy_from_slice(compiled.code_buffer());
    memory.make_exec().map_err(|error| error.to_string())
}

/// A thread that compiles graphs in the order in which it is given them. It ends when this is dropped.
pub struct Background {
    pub graphs: Sender<Graph>,
    pub products: Receiver<Product>,
}

impl Background {
    pub fn start() -> Option<Self> {
        let ((graphs, waiting), (finished, products)) = (channel::<Graph>(), channel());
        let work = move || waiting.iter().try_for_each(|graph| finished.send(compile(&graph)));
        std::thread::Builder::new().name("compiler".into()).spawn(work).ok()?;
        Some(Self { graphs, products })
    }
}
