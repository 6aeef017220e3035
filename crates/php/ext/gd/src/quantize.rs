//! Choosing a palette for an image of true colours, by median cut.

use crate::image::{CLEAR, Image, channels, color_of};
use creole_heap::HashMap;

/// Colours that agree in these bits are counted together, once there are too many to keep apart.
const COARSE: u32 = 0x78F8_FCF8;

pub struct Reduced {
    pub palette: Vec<u32>,
    pub transparent: Option<u8>,
    /// The pixel that becomes the transparent one.
    hidden: Option<u32>,
    mask: u32,
    places: HashMap<u32, u8>,
}

impl Reduced {
    pub fn place_of(&self, pixel: u32) -> u8 {
        let own = self.transparent.filter(|_| self.hidden == Some(pixel));
        own.or_else(|| self.places.get(&(pixel & self.mask)).copied()).unwrap_or(0)
    }
}

/// A group of like colours: its key, its number of pixels and the sums of their channels.
type Tally = (u32, (u64, [u64; 4]));

/// The channel in which some colours differ most, and by how much.
fn widest(group: &[Tally]) -> (u32, usize) {
    let spread = |at: usize| {
        let values = group.iter().map(|it| channels(it.0)[at]);
        (values.clone().max().unwrap_or(0) - values.min().unwrap_or(0), at)
    };
    (0..4).map(spread).max().unwrap_or_default()
}

fn mean(group: &[Tally]) -> u32 {
    let count = group.iter().map(|it| it.1.0).sum::<u64>().max(1);
    color_of(std::array::from_fn(|at| ((group.iter().map(|it| it.1.1[at]).sum::<u64>() + count / 2) / count) as u32))
}

pub fn reduce(image: &Image, most: usize, keeps_alpha: bool) -> Reduced {
    let (hidden, kept) = (image.transparent, if keeps_alpha { u32::MAX } else { 0xFF_FFFF });
    let most = (most - usize::from(hidden.is_some())).max(1);
    let visible = || image.pixels.iter().filter(|&&pixel| Some(pixel) != hidden).map(|pixel| pixel & kept);
    let mut distinct = creole_heap::HashSet::default();
    let mask =
        if visible().all(|color| (distinct.insert(color), distinct.len() <= most).1) { kept } else { kept & COARSE };
    let mut tallies = HashMap::<u32, (u64, [u64; 4])>::default();
    for color in visible() {
        let (count, sums) = tallies.entry(color & mask).or_default();
        *count += 1;
        sums.iter_mut().zip(channels(color)).for_each(|(sum, part)| *sum += u64::from(part));
    }
    let mut all = Vec::from_iter(tallies);
    all.sort_unstable();
    let mut groups = vec![(widest(&all), all)];
    while let Some(((1.., channel), group)) =
        (groups.len() < most).then(|| groups.iter_mut().max_by_key(|it| it.0)).flatten()
    {
        group.sort_by_key(|it| channels(it.0)[*channel]);
        let (half, mut seen) = (group.iter().map(|it| it.1.0).sum::<u64>() / 2, 0);
        let middle = group.iter().take_while(|it| (seen += it.1.0, seen <= half).1).count().clamp(1, group.len() - 1);
        let halves = [group.split_off(middle), std::mem::take(group)];
        groups.retain(|it| !it.1.is_empty());
        groups.extend(halves.map(|half| (widest(&half), half)));
    }
    let places = groups.iter().enumerate().flat_map(|(place, group)| group.1.iter().map(move |it| (it.0, place as u8)));
    let palette = Vec::from_iter(groups.iter().map(|it| mean(&it.1)).chain(hidden.map(|color| color | CLEAR << 24)));
    Reduced { transparent: hidden.map(|_| groups.len() as u8), palette, hidden, mask, places: places.collect() }
}
