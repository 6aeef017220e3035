//! What happens when a count reaches zero. No guest code runs here, and the recursion is bounded.

use crate::alloc::{cold, free_traced, state};
use crate::array::ArrayBody;
use crate::cell::CellBody;
use crate::dict::DictBody;
use crate::header::{Counted, Header};
use crate::list::{ListBody, TupleBody};
use crate::object::{FINALIZE, ObjectBody, WEAKLY_HELD};
use crate::{Object, Signal, Tag};
use std::ptr::NonNull;

/// Blocks that are nested deeper are freed after the outermost one.
const MAX_DEPTH: u32 = 128;

/// Something for the guest to run because an object has died.
pub enum Death {
    /// The object wants its finalizer. It is freed when this handle is dropped.
    Finalize(Object),
    /// The target of this listener's weak reference is gone.
    Notify(Object),
    /// The seal at this address is broken or gone, and this is what it held.
    Seal(usize, crate::Value),
}

/// The deaths since the last call, oldest first.
pub fn take_deaths() -> Vec<Death> {
    cold(|cold| std::mem::take(&mut cold.deaths))
}

pub(crate) fn report(death: Death) {
    cold(|cold| cold.deaths.push(death));
    Signal::Deaths.raise();
}

/// Frees a block, or queues it for its finalizer.
///
/// # Safety
/// The block's count has just reached zero.
#[inline(never)]
pub unsafe extern "C" fn free_block(block: *mut u8) {
    // SAFETY: nothing else refers to the block, and its header says what it is.
    unsafe {
        let block = NonNull::new_unchecked(block.cast::<Header>());
        let header = block.as_ref();
        if header.kind == Tag::Str as u8 {
            return crate::string::free(block.cast());
        }
        if header.kind == Tag::Object as u8 && header.flags.get() != 0 && announce_death(block) {
            return;
        }
        let state = state();
        let depth = state.free_depth.get();
        if depth == MAX_DEPTH {
            return postpone(block);
        }
        state.free_depth.set(depth + 1);
        drop_contents(block);
        free_traced(block);
        if state.has_postponed.get() && depth == 0 {
            free_postponed();
        }
        state.free_depth.set(depth);
    }
}

/// Clears weak references to an object, and queues it if it has a finalizer; says whether it did queue it.
///
/// # Safety
/// The block is an object that no live value refers to.
#[cold]
pub(crate) unsafe fn announce_death(block: NonNull<Header>) -> bool {
    // SAFETY: the block has not been freed yet.
    let header = unsafe { block.as_ref() };
    let finalized = header.has(FINALIZE);
    if finalized {
        header.retain();
        report(Death::Finalize(Object(Counted(block.cast()))));
    }
    if header.has(WEAKLY_HELD) {
        crate::weak::clear(block.as_ptr() as usize);
    }
    header.flags.set(0);
    finalized
}

#[cold]
fn postpone(block: NonNull<Header>) {
    cold(|cold| cold.postponed.push(block));
    state().has_postponed.set(true);
}

#[cold]
fn free_postponed() {
    while let Some(block) = cold(|cold| cold.postponed.pop()) {
        // SAFETY: only blocks that nothing refers to are postponed, once each.
        unsafe {
            drop_contents(block);
            free_traced(block);
        }
    }
    state().has_postponed.set(false);
}

/// # Safety
/// The block is traced and dead, and its contents are not used afterwards.
#[inline(always)]
pub(crate) unsafe fn drop_contents(block: NonNull<Header>) {
    // SAFETY: the header says which body the block has.
    unsafe {
        if block.as_ref().kind != Tag::Object as u8 {
            return drop_container(block);
        }
        let object = block.cast::<ObjectBody>().as_ptr();
        if let Some(drop_payload) = (*object).shape.get().plan.payload.drop {
            drop_payload(object.add(1).cast());
        }
        ObjectBody::slots(object).drop_in_place();
        (&raw mut (*object).spill).drop_in_place();
        crate::return_number((*object).number);
    }
}

/// # Safety
/// As for [`drop_contents`].
#[inline(never)]
unsafe fn drop_container(block: NonNull<Header>) {
    // SAFETY: the header says which body the block has.
    unsafe {
        match Tag::ALL[block.as_ref().kind as usize] {
            Tag::Array => block.cast::<ArrayBody>().drop_in_place(),
            Tag::List => block.cast::<ListBody>().drop_in_place(),
            Tag::Tuple => TupleBody::items(block.cast().as_ptr()).drop_in_place(),
            Tag::Dict => block.cast::<DictBody>().drop_in_place(),
            _ if block.as_ref().has(crate::cell::SEAL) => {
                report(Death::Seal(block.as_ptr() as usize, block.cast::<CellBody>().as_ref().value.0.get().read()));
            }
            _ if block.as_ref().has(crate::cell::WEAKLY_HELD) => {
                crate::WeakCell::sever(block.as_ptr() as usize, block.cast::<CellBody>().as_ref().value.0.get().read());
            }
            _ => block.cast::<CellBody>().drop_in_place(),
        }
    }
}
