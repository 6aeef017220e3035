//! The tools that choose from pools.

use creole_heap::{Locked, Native, Trace, Tuple, Untraced, Value};
use creole_python_runtime::types::tuple;
use creole_python_runtime::{TypeDef, bail};
use creole_vm::{Cx, Result, builtins};

tool!(PRODUCT, Choices, "product", ProductMethods);
tool!(PERMUTATIONS, Choices, "permutations", PermutationMethods);
tool!(COMBINATIONS, Choices, "combinations", CombinationMethods);
tool!(MULTISETS, Choices, "combinations_with_replacement", MultisetMethods);

/// Moves the indexes on to the next choice of that width, unless this was the last.
type Advance = fn(indexes: &mut [usize], pools: &[Tuple], width: usize) -> Option<()>;

#[derive(Trace)]
struct Choices {
    /// The places of a choice take these in turn.
    pools: Vec<Tuple>,
    width: usize,
    /// `None` at the end.
    indexes: Locked<Option<Vec<usize>>>,
    advance: Untraced<Advance>,
}

impl Choices {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let state = self.indexes.get_mut(cx);
        let Some(indexes) = state else { return Ok(None) };
        let choice = Tuple::new((0..self.width).map(|place| &self.pools[place % self.pools.len()][indexes[place]]));
        if (self.advance)(indexes, &self.pools, self.width).is_none() {
            *state = None;
        }
        Ok(Some(choice.into()))
    }

    fn new(pools: Vec<Tuple>, width: usize, first: Option<Vec<usize>>, advance: Advance) -> Self {
        Self { pools, width, indexes: Locked::new(first), advance: Untraced(advance) }
    }
}

fn next_product(indexes: &mut [usize], pools: &[Tuple], width: usize) -> Option<()> {
    let place = (0..width).rfind(|&place| indexes[place] + 1 < pools[place % pools.len()].len())?;
    indexes[place] += 1;
    indexes[place + 1..].fill(0);
    Some(())
}

fn next_combination(indexes: &mut [usize], pools: &[Tuple], width: usize) -> Option<()> {
    let place = (0..width).rfind(|&place| indexes[place] + width - place < pools[0].len())?;
    (indexes[place] + 1..).zip(&mut indexes[place..]).for_each(|(new, index)| *index = new);
    Some(())
}

fn next_multiset(indexes: &mut [usize], pools: &[Tuple], width: usize) -> Option<()> {
    let place = (0..width).rfind(|&place| indexes[place] + 1 < pools[0].len())?;
    let new = indexes[place] + 1;
    indexes[place..].fill(new);
    Some(())
}

/// The indexes beyond the width are in ascending order. Reversing them skips every arrangement with the same start.
fn next_permutation(indexes: &mut [usize], _: &[Tuple], width: usize) -> Option<()> {
    indexes[width..].reverse();
    let pivot = indexes.windows(2).rposition(|pair| pair[0] < pair[1])?;
    let successor = indexes.iter().rposition(|&index| index > indexes[pivot])?;
    indexes.swap(pivot, successor);
    indexes[pivot + 1..].reverse();
    Some(())
}

fn width(cx: &mut Cx, r: i64) -> Result<usize> {
    let Ok(width) = usize::try_from(r) else { bail!(cx, VALUE_ERROR, "r must be non-negative") };
    cx.reserve(width, size_of::<Value>()).map(|()| width)
}

fn without_repeats(
    cx: &mut Cx,
    (kind, class): (&'static TypeDef, &Value),
    iterable: &Value,
    r: Option<i64>,
    advance: Advance,
) -> Result<Native<Choices>> {
    let pool = tuple::from_iterable(cx, iterable)?;
    let width = r.map_or(Ok(pool.len()), |r| width(cx, r))?;
    let first = (width <= pool.len()).then(|| (0..pool.len()).collect());
    kind.make_as(cx, class, Choices::new(vec![pool], width, first, advance))
}

fn with_repeats(pools: Vec<Tuple>, width: usize, advance: Advance) -> Choices {
    let first = (width == 0 || pools.iter().all(|pool| !pool.is_empty())).then(|| vec![0; width]);
    Choices::new(pools, width, first, advance)
}

#[builtins]
impl ProductMethods {
    fn __new__(cx: &mut Cx, class: &Value, #[named] repeat: Option<i64>, iterables: &[Value]) -> Result<Value> {
        let repeat @ 0.. = repeat.unwrap_or(1) else { bail!(cx, VALUE_ERROR, "repeat argument cannot be negative") };
        let width = width(cx, repeat.saturating_mul(iterables.len() as i64))?;
        let pools = iterables.iter().map(|iterable| tuple::from_iterable(cx, iterable)).collect::<Result<_>>()?;
        PRODUCT.make_as(cx, class, with_repeats(pools, width, next_product)).map(Value::from)
    }
}

#[builtins]
impl PermutationMethods {
    fn __new__(cx: &mut Cx, class: &Value, iterable: &Value, r: Option<i64>) -> Result<Native<Choices>> {
        without_repeats(cx, (&PERMUTATIONS, class), iterable, r, next_permutation)
    }
}

#[builtins]
impl CombinationMethods {
    fn __new__(cx: &mut Cx, class: &Value, iterable: &Value, r: i64) -> Result<Native<Choices>> {
        without_repeats(cx, (&COMBINATIONS, class), iterable, Some(r), |indexes, pools, width| {
            next_combination(&mut indexes[..width], pools, width)
        })
    }
}

#[builtins]
impl MultisetMethods {
    fn __new__(cx: &mut Cx, class: &Value, iterable: &Value, r: i64) -> Result<Native<Choices>> {
        let choices = with_repeats(vec![tuple::from_iterable(cx, iterable)?], width(cx, r)?, next_multiset);
        MULTISETS.make_as(cx, class, choices)
    }
}
