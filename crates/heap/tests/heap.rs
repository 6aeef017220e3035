//! The collector's effect on memory, and the array against a plain model.

use creole_heap::{Array, Heap, KeyRef, List, Signal, bytes_in_use};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The most that the heap holds while a million cycles are made, of which one in so many stays alive.
fn peak_with_one_survivor_in(stride: usize) -> usize {
    let (mut heap, mut survivors, mut peak) = (Heap::claim().unwrap(), Vec::new(), 0);
    for turn in 0..1_000_000 {
        let list = List::new();
        list.push(&mut heap, &list);
        survivors.extend((turn % stride == 0).then_some(list));
        if Signal::Collect.take() {
            peak = peak.max(bytes_in_use());
            heap.collect();
        }
    }
    assert!(survivors.iter().all(|list| list.items(&heap)[0].is(&list.into())));
    peak
}

#[test]
fn garbage_cycles_do_not_make_the_heap_grow() {
    assert!((1..5 << 20).contains(&peak_with_one_survivor_in(usize::MAX)));
}

#[test]
fn scattered_survivors_do_not_make_the_heap_double() {
    assert!((1..32 << 20).contains(&peak_with_one_survivor_in(100)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_array_keeps_its_order_and_its_cursor(steps in prop::collection::vec((0..4_u8, 0..24_i64), 0..200)) {
        let (mut array, mut keys, mut current) = (Array::new(), Vec::new(), None);
        for (action, key) in steps {
            match (action, array.position(key)) {
                (0, Some(position)) => {
                    array.set_cursor(position);
                    current = Some(key);
                }
                (1, Some(_)) if current != Some(key) => {
                    array.remove(key);
                    keys.retain(|&other| other != key);
                }
                (_, None) => {
                    array.insert(key, key);
                    keys.push(key);
                }
                _ => {}
            }
            prop_assert!(array.iter().map(|(key, _)| key).eq(keys.iter().map(|&key| KeyRef::Int(key))));
            if let Some(key) = current {
                prop_assert_eq!(array.at(array.cursor()).map(|(_, key, _)| key), Some(KeyRef::Int(key)));
            }
        }
    }
}
