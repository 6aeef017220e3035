//! The wrappers and filters that other extensions add.

use crate::open::Opened;
use creole_heap::{Str, Value};
use creole_io::Filter;
use creole_vm::{Cx, Result};
use std::cell::Cell;

/// What `stat` shows of something in an archive.
pub struct Facts {
    pub mode: i64,
    pub size: i64,
    pub modified: i64,
}

/// The names in a directory, or why it cannot be read.
pub type Names = std::result::Result<Vec<Str>, String>;

/// Takes a whole URL, a mode and a context.
pub type Fetch = fn(&mut Cx, &Str, &[u8], &Value) -> Result<Opened>;

/// Each function takes what follows `name://`.
pub struct Scheme {
    pub name: &'static str,
    pub label: &'static str,
    pub open: fn(&mut Cx, &Str, &[u8]) -> Result<Opened>,
    pub facts: fn(&mut Cx, &Str) -> Result<Option<Facts>>,
    pub names: fn(&mut Cx, &Str) -> Result<Names>,
    /// What a scheme of other machines has in place of `open`.
    pub fetch: Option<Fetch>,
}

impl Scheme {
    /// One that has neither directories nor `stat`.
    pub const fn of_streams(
        name: &'static str,
        label: &'static str,
        open: fn(&mut Cx, &Str, &[u8]) -> Result<Opened>,
    ) -> Self {
        Self { name, label, open, facts: |_, _| Ok(None), names: |_, _| Ok(Err("not implemented".into())), fetch: None }
    }

    pub const fn remote(name: &'static str, label: &'static str, fetch: Fetch) -> Self {
        Self { fetch: Some(fetch), ..Self::of_streams(name, label, |_, _, _| Ok(Err("not implemented".into()))) }
    }
}

pub type Created = Result<Option<Box<dyn Filter<Cx>>>>;

pub struct Family {
    /// What the names start with, up to a dot.
    pub prefix: &'static str,
    /// Takes the rest of the name, and the parameters.
    pub create: fn(&mut Cx, &str, &Value) -> Created,
}

pub struct Layers {
    pub schemes: &'static [Scheme],
    pub filters: &'static [Family],
}

#[derive(Default)]
struct Added(Cell<&'static [&'static Layers]>);

pub fn extend(cx: &mut Cx, layers: &'static [&'static Layers]) {
    cx.state::<Added>().0.set(layers);
}

pub fn schemes(cx: &mut Cx) -> impl Iterator<Item = &'static Scheme> + use<> {
    cx.state::<Added>().0.get().iter().flat_map(|layers| layers.schemes).chain([&crate::wildcards::SCHEME])
}

pub fn families(cx: &mut Cx) -> impl Iterator<Item = &'static Family> + use<> {
    cx.state::<Added>().0.get().iter().flat_map(|layers| layers.filters)
}
