//! The pages that pools are carved from.
//!
//! Freeing a block records nothing about its page. Empty pages are found by walking the free lists, after a
//! collection and before the memory limit refuses anything.

use crate::Tag;
use crate::alloc::{FreeBlock, GRAIN, allocate_large, cold, free_plain, state};
use crate::header::Header;
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};

const PAGE: usize = 16 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Page {
    start: NonNull<u8>,
    block_size: usize,
    is_traced: bool,
}

impl Page {
    fn capacity(self) -> usize {
        PAGE / self.block_size
    }

    fn blocks(self) -> impl DoubleEndedIterator<Item = NonNull<u8>> {
        // SAFETY: the blocks lie inside the page.
        (0..self.capacity()).map(move |index| unsafe { self.start.add(index * self.block_size) })
    }
}

/// A free list of a new page's blocks.
#[cold]
pub(crate) fn new_page(grains: usize, is_traced: bool) -> *mut FreeBlock {
    let page = Page { start: allocate_large(PAGE), block_size: grains * GRAIN, is_traced };
    cold(|cold| cold.pages.push(page));
    page.blocks().rev().fold(null_mut(), |next, block| {
        // SAFETY: nothing uses the new block, and every block has room for a `FreeBlock`.
        unsafe { block.cast().write(FreeBlock { header: 0, next }) };
        block.as_ptr().cast()
    })
}

/// Every live block that can be part of a cycle.
pub(crate) fn traced_blocks() -> Vec<NonNull<Header>> {
    cold(|cold| {
        let pooled = cold.pages.iter().filter(|page| page.is_traced).flat_map(|page| page.blocks()).map(NonNull::cast);
        // SAFETY: listed pages are allocated, and their free blocks have a header too, which is zero.
        let live = pooled.filter(|block: &NonNull<Header>| unsafe { block.as_ref() }.kind != Tag::Unset as u8);
        live.chain(cold.large_traced.keys().copied()).collect()
    })
}

/// Goes through every free list, and unlinks the blocks for whose addresses `keeps` says false.
fn retain_free_blocks(mut keeps: impl FnMut(usize) -> bool) {
    for mut link in state().traced.iter().chain(&state().plain).map(Cell::as_ptr) {
        // SAFETY: a link is a pool's head or a free block's `next`, and nothing allocates from a pool meanwhile.
        unsafe {
            while let Some(block) = (*link).as_mut() {
                if keeps(*link as usize) {
                    link = &raw mut block.next;
                } else {
                    *link = block.next;
                }
            }
        }
    }
}

/// Gives back the pages that hold no live block, and says how many bytes are free in the others.
#[cold]
pub(crate) fn release_empty_pages() -> usize {
    let pages = cold(|cold| std::mem::take(&mut cold.pages));
    let mut by_address: Vec<_> = pages.iter().map(|page| page.start.as_ptr() as usize).zip(0..).collect();
    by_address.sort_unstable();
    // Neighbours in a free list mostly share their page.
    let mut last = (0, 0);
    let mut page_of = |address: usize| {
        if !(last.0..last.0 + PAGE).contains(&address) {
            last = by_address[by_address.partition_point(|&(start, _)| start <= address) - 1];
        }
        last.1
    };
    let mut used: Vec<_> = pages.iter().map(|page| page.capacity()).collect();
    retain_free_blocks(|address| {
        used[page_of(address)] -= 1;
        true
    });
    if used.contains(&0) {
        retain_free_blocks(|address| used[page_of(address)] > 0);
    }
    let (mut kept, mut idle) = (Vec::new(), 0);
    for (page, used) in pages.into_iter().zip(used) {
        if used == 0 {
            // SAFETY: all its blocks were free, and no list leads to them any more.
            unsafe { free_plain(page.start, PAGE) };
        } else {
            idle += PAGE - used * page.block_size;
            kept.push(page);
        }
    }
    cold(|cold| cold.pages = kept);
    idle
}
