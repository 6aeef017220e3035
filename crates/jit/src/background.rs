//! A thread that compiles large graphs, in the order in which it is given them. It ends when its handle is dropped.

use crate::ir::Graph;
use crate::x64::{self, Assembly, Departures};
use std::sync::mpsc::{Receiver, Sender, channel};

pub type Product = Option<(Assembly, Departures)>;

pub struct Background {
    pub graphs: Sender<Graph>,
    pub products: Receiver<Product>,
}

impl Background {
    pub fn start() -> Option<Self> {
        let ((graphs, waiting), (finished, products)) = (channel::<Graph>(), channel());
        let work = move || waiting.iter().try_for_each(|graph| finished.send(x64::compile(&graph)));
        std::thread::Builder::new().name("compiler".into()).spawn(work).ok()?;
        Some(Self { graphs, products })
    }
}
