//! The pages that pools are carved from.
//!
//! Freeing a block records nothing about its page. Empty pages are found by walking the free lists, after a
//! collection and before the memory limit refuses anything.

use crate::alloc::{FreeBlock, GRAIN, allocate_large, cold, free_plain, state};
use crate::header::Header;
use crate::{HashMap, Tag};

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

/// One bit for each grain of a page, which is set where a free block starts.
type FreeMap = [u64; PAGE / GRAIN / 64];

/// Empties the free lists, and gives each page's free blocks. The pages are in the order of their addresses.
fn take_free_blocks(pages: &[Page]) -> Vec<FreeMap> {
    let start_of = |index: usize| pages[index].start.as_ptr() as usize;
    // A page need not be aligned, so an address is in the page that starts in its own stretch or in the one before.
    let starting: HashMap<_, _> = (0..pages.len()).map(|index| (start_of(index) / PAGE, index)).collect();
    let mut maps = vec![FreeMap::default(); pages.len()];
    let mut lists: Vec<_> = state().traced.iter().chain(&state().plain).map(|pool| pool.replace(null_mut())).collect();
    // Walking the lists side by side lets their cache misses overlap.
    while !lists.is_empty() {
        lists.retain_mut(|block| {
            let address @ 1.. = *block as usize else { return false };
            let own = starting.get(&(address / PAGE)).filter(|&&index| start_of(index) <= address);
            let index = *own.unwrap_or_else(|| &starting[&(address / PAGE - 1)]);
            let grain = (address - start_of(index)) / GRAIN;
            maps[index][grain / 64] |= 1 << (grain % 64);
            // SAFETY: the block is in a free list, and nothing allocates from a pool meanwhile.
            *block = unsafe { (**block).next };
            true
        });
    }
    maps
}

/// Gives back the pages that hold no live block, and says how many bytes are free in the others. Their free blocks
/// are then in the order of their addresses, so that what is allocated together lies together.
#[cold]
pub(crate) fn release_empty_pages() -> usize {
    let mut pages = cold(|cold| std::mem::take(&mut cold.pages));
    pages.sort_unstable_by_key(|page| page.start);
    let (maps, mut kept, mut idle) = (take_free_blocks(&pages), Vec::new(), 0);
    for (page, map) in pages.into_iter().zip(maps).rev() {
        let free: usize = map.iter().map(|word| word.count_ones() as usize).sum();
        if free == page.capacity() {
            // SAFETY: all its blocks were free, and no list leads to them any more.
            unsafe { free_plain(page.start, PAGE) };
            continue;
        }
        let pool = &(if page.is_traced { &state().traced } else { &state().plain })[page.block_size / GRAIN];
        for (index, mut word) in map.into_iter().enumerate().rev() {
            while let Some(bit) = word.checked_ilog2() {
                word ^= 1 << bit;
                // SAFETY: a free block of this page starts there, and no list leads to it.
                unsafe {
                    let block = page.start.add((index * 64 + bit as usize) * GRAIN).cast::<FreeBlock>().as_ptr();
                    (*block).next = pool.replace(block);
                }
            }
        }
        idle += PAGE - (page.capacity() - free) * page.block_size;
        kept.push(page);
    }
    cold(|cold| cold.pages = kept);
    idle
}
