//! The cycle collector, by trial deletion.
//!
//! Subtracting the counts that blocks hold of each other leaves those held from outside: by registers, by Rust
//! code, by the worker. Whatever such blocks cannot reach is garbage. So the collector needs no list of roots.

use crate::alloc::{free_traced, schedule_collection, total_bytes};
use crate::array::ArrayBody;
use crate::cell::CellBody;
use crate::dict::DictBody;
use crate::free::{announce_death, drop_contents};
use crate::header::{Counted, Header};
use crate::list::{ListBody, TupleBody};
use crate::object::{FINALIZE, ObjectBody, WEAKLY_HELD};
use crate::pages::{release_empty_pages, traced_blocks};
use crate::table::Table;
use crate::{Heap, Object, Tag, Trace, Tracer, weak};
use std::ptr::NonNull;

/// A traced block that stays allocated for the whole collection.
#[derive(Clone, Copy)]
struct Block(NonNull<Header>);

impl Block {
    fn header<'a>(self) -> &'a Header {
        // SAFETY: blocks come from the walk of the pages, and none is freed before its last use.
        unsafe { self.0.as_ref() }
    }

    fn is_object_with(self, flag: u8) -> bool {
        self.header().kind == Tag::Object as u8 && self.header().has(flag)
    }

    fn is_cell(self) -> bool {
        self.header().kind == Tag::Var as u8
    }

    fn is_spilled(self, heap: &Heap) -> bool {
        // SAFETY: the header says which body the block has.
        self.header().kind == Tag::Object as u8
            && unsafe { self.0.cast::<ObjectBody>().as_ref() }.spill.get(heap).is_some()
    }

    fn each_child(self, heap: &Heap, mut visit: impl FnMut(Block)) {
        fn trace_table(table: &Table, tracer: &mut Tracer<'_>) {
            for entry in table.entries.iter() {
                entry.key.trace(tracer);
                entry.value.trace(tracer);
            }
        }
        let tracer = &mut Tracer { heap, visit: &mut |child| visit(Block(child)) };
        // SAFETY: the header says which body the block has.
        unsafe {
            match Tag::ALL[self.header().kind as usize] {
                Tag::Array => {
                    let array = self.0.cast::<ArrayBody>().as_ref();
                    array.items.trace(tracer);
                    array.hashed.iter().for_each(|hashed| trace_table(&hashed.table, tracer));
                }
                Tag::List => self.0.cast::<ListBody>().as_ref().items.trace(tracer),
                Tag::Tuple => (*TupleBody::items(self.0.cast().as_ptr())).trace(tracer),
                Tag::Dict => {
                    let contents = self.0.cast::<DictBody>().as_ref().contents.get(heap);
                    trace_table(&contents.table, tracer);
                    contents.unbound.trace(tracer);
                }
                Tag::Object => {
                    let object = self.0.cast::<ObjectBody>().as_ptr();
                    ((*object).shape.get().plan.payload.trace)(object.add(1).cast(), tracer);
                    (*ObjectBody::slots(object)).trace(tracer);
                    (*object).spill.trace(tracer);
                }
                _ => self.0.cast::<CellBody>().as_ref().value.trace(tracer),
            }
        }
    }
}

impl Block {
    /// The value that stands for it, unless it is a cell.
    fn value(self) -> Option<crate::Value> {
        let tag = Some(Tag::ALL[self.header().kind as usize]).filter(|&tag| tag < Tag::DictView)?;
        self.header().retain();
        // SAFETY: the header names the tag, and the value takes over the new count.
        Some(unsafe { crate::Value::from_parts(tag, self.0.as_ptr() as u64) })
    }
}

impl Heap {
    /// Every live container and object.
    pub fn containers(&mut self) -> Vec<crate::Value> {
        traced_blocks().into_iter().filter_map(|block| Block(block).value()).collect()
    }

    /// The namespaces that only linked code still holds, when nothing can run that code. Each comes with the number
    /// of its counts that are not uses; `namespace_of` gives the one that an object's code runs in.
    pub fn abandoned<'a>(
        &mut self,
        namespaces: &[(&'a crate::Dict, u32)],
        namespace_of: impl Fn(&Object) -> Option<crate::Dict>,
    ) -> Vec<&'a crate::Dict> {
        let block_of = |dict: &crate::Dict| Block(dict.0.0.cast());
        let mut idle_counts = crate::HashMap::default();
        for &(dict, counts) in namespaces {
            idle_counts.insert(block_of(dict).0, counts);
            // Sites keep the cells of its names for good.
            block_of(dict)
                .each_child(self, |child| idle_counts.extend(child.value().is_none().then_some((child.0, u32::MAX))));
        }
        let blocks: Vec<_> = traced_blocks().into_iter().map(Block).collect();
        let mut pending = self.held_from_outside(&blocks, |block| idle_counts.get(&block.0).copied().unwrap_or(0));
        while let Some(block) = pending.pop() {
            if !block.header().reachable.replace(true) {
                block.each_child(self, |child| pending.push(child));
                pending.extend(block.value().and_then(|value| namespace_of(value.as_object()?)).as_ref().map(block_of));
            }
        }
        let unreached =
            namespaces.iter().map(|&(dict, _)| dict).filter(|dict| !block_of(dict).header().reachable.get()).collect();
        blocks.iter().for_each(|block| block.header().reachable.set(false));
        unreached
    }

    /// The containers and objects that a value holds, itself or through cells.
    pub fn referents(&self, value: &crate::Value) -> Vec<crate::Value> {
        let (mut pending, mut found) =
            (Vec::from_iter(value.block().filter(|_| value.tag() > Tag::Bytes).map(Block)), Vec::new());
        while let Some(block) = pending.pop() {
            block
                .each_child(self, |child| child.value().map_or_else(|| pending.push(child), |value| found.push(value)));
        }
        found
    }
}

/// What a collection found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Census {
    /// The objects and containers, as programs count them: cells and dicts of attributes are parts of those.
    pub freed: usize,
    /// Garbage that was queued for finalizers. The next collection frees what they leave dead.
    pub finalizing: usize,
}

impl Heap {
    fn mark(&self, mut pending: Vec<Block>) {
        pending.iter().for_each(|root| root.header().reachable.set(true));
        while let Some(block) = pending.pop() {
            block.each_child(self, |child| {
                if !child.header().reachable.replace(true) {
                    pending.push(child);
                }
            });
        }
    }

    /// The blocks that are held from outside. Panics if blocks hold more counts of one than it has.
    fn roots(&self, blocks: &[Block]) -> Vec<Block> {
        self.held_from_outside(blocks, |_| 0)
    }

    #[inline]
    fn held_from_outside(&self, blocks: &[Block], ignored: impl Fn(&Block) -> u32) -> Vec<Block> {
        for block in blocks {
            block.each_child(self, |child| {
                child.header().count.update(|count| count.checked_sub(1).expect("a count is too low"));
            });
        }
        let roots = blocks.iter().copied().filter(|block| block.header().count.get() > ignored(block)).collect();
        blocks.iter().for_each(|block| block.each_child(self, |child| child.header().retain()));
        roots
    }

    /// Checks every count against the references to its block.
    pub fn verify(&mut self) {
        let blocks: Vec<_> = traced_blocks().into_iter().map(Block).collect();
        assert!(blocks.iter().all(|block| block.header().count.get() > 0), "a dead block was not freed");
        self.roots(&blocks);
    }

    /// Frees the cycles that nothing outside them holds.
    pub fn collect(&mut self) -> Census {
        let mut garbage: Vec<_> = traced_blocks().into_iter().map(Block).collect();
        self.mark(self.roots(&garbage));
        let unreached = |flag| garbage.iter().filter(move |b| !b.header().reachable.get() && b.is_object_with(flag));

        let severed: Vec<_> =
            unreached(WEAKLY_HELD).filter_map(|block| weak::sever(block.0.as_ptr() as usize)).collect();
        severed.iter().for_each(weak::notify);
        let finalizing: Vec<_> = unreached(FINALIZE).copied().collect();
        for block in &finalizing {
            // SAFETY: the block is an object that only garbage refers to.
            unsafe { announce_death(block.0) };
        }
        let finalizing_count = finalizing.len();
        self.mark(finalizing);

        garbage.retain(|block| !block.header().reachable.replace(false));
        let parts = garbage.iter().filter(|block| block.is_cell() || block.is_spilled(self)).count();
        // A reported seal, or a last value, would carry garbage out of the collection.
        for cell in garbage.iter().filter(|block| block.is_cell()) {
            if cell.header().has(crate::cell::WEAKLY_HELD) {
                crate::WeakCell::sever(cell.0.as_ptr() as usize, crate::Value::UNSET);
            }
            cell.header().set(crate::cell::SEAL | crate::cell::WEAKLY_HELD, false);
        }

        // The extra count keeps each block allocated while the others drop their references to it.
        garbage.iter().for_each(|block| block.header().retain());
        // SAFETY: only garbage refers to garbage, and all of it is emptied before any is freed.
        unsafe {
            garbage.iter().for_each(|block| drop_contents(block.0));
            garbage.iter().for_each(|block| free_traced(block.0));
        }
        let idle = release_empty_pages();
        schedule_collection(total_bytes() - idle);
        Census { freed: garbage.len() - parts, finalizing: finalizing_count }
    }
}

/// The live objects whose finalizers have not run, in the order of their numbers.
pub fn awaiting_finalizers(_: &mut Heap) -> Vec<Object> {
    let waiting = traced_blocks().into_iter().map(Block).filter(|block| block.is_object_with(FINALIZE));
    let mut objects: Vec<_> = waiting.inspect(|b| b.header().retain()).map(|b| Object(Counted(b.0.cast()))).collect();
    objects.sort_by_key(Object::number);
    objects
}
