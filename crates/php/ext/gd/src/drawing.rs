//! Pixels, lines, rectangles and flooding.

use crate::Gd;
use crate::image::{Charge, Image};
use creole_vm::{Cx, Result, builtins};
use std::ops::RangeInclusive;

/// What lies between two coordinates and within an image.
fn between(one: i64, other: i64, length: usize) -> RangeInclusive<i64> {
    one.min(other).max(0)..=one.max(other).min(length as i64 - 1)
}

fn plot(image: &mut Image, x: i64, y: i64, color: i64) {
    if let Some(index) = image.index(x, y).filter(|_| color >= 0) {
        image.paint(index, color as u32);
    }
}

fn fill_rectangle(image: &mut Image, [x1, y1, x2, y2]: [i64; 4], color: i64) {
    for y in between(y1, y2, image.height) {
        between(x1, x2, image.width).for_each(|x| plot(image, x, y, color));
    }
}

#[builtins]
impl Functions {
    fn imagesetpixel(image: Gd, x: i64, y: i64, color: i64) -> bool {
        plot(&mut image.borrow_mut(), x, y, color);
        true
    }

    fn imagefilledrectangle(image: Gd, x1: i64, y1: i64, x2: i64, y2: i64, color: i64) -> bool {
        fill_rectangle(&mut image.borrow_mut(), [x1, y1, x2, y2], color);
        true
    }

    fn imagerectangle(image: Gd, x1: i64, y1: i64, x2: i64, y2: i64, color: i64) -> bool {
        let (top, bottom) = (y1.min(y2), y1.max(y2));
        let [below, above, has_middle] = [top.saturating_add(1), bottom.saturating_sub(1), bottom.saturating_sub(top)];
        let sides = [
            ([x1, top, x2, top], true),
            ([x1, bottom, x2, bottom], top != bottom),
            ([x1, below, x1, above], has_middle > 1),
            ([x2, below, x2, above], has_middle > 1 && x1 != x2),
        ];
        sides.into_iter().filter(|it| it.1).for_each(|(side, _)| fill_rectangle(&mut image.borrow_mut(), side, color));
        true
    }

    fn imageline(image: Gd, x1: i64, y1: i64, x2: i64, y2: i64, color: i64) -> bool {
        let image = &mut *image.borrow_mut();
        // The other coordinate at a step along the longer side.
        let across = |at: i64, [from, to, start, end]: [i64; 4]| {
            let share = if from == to { 0.0 } else { (at as f64 - from as f64) / (to as f64 - from as f64) };
            (start as f64 + share * (end as f64 - start as f64)).round() as i64
        };
        if x1.abs_diff(x2) >= y1.abs_diff(y2) {
            between(x1, x2, image.width).for_each(|x| plot(image, x, across(x, [x1, x2, y1, y2]), color));
        } else {
            between(y1, y2, image.height).for_each(|y| plot(image, across(y, [y1, y2, x1, x2]), y, color));
        }
        true
    }

    fn imagefill(cx: &mut Cx, image: Gd, x: i64, y: i64, color: i64) -> Result<bool> {
        let (Some(start), width) = (image.borrow().index(x, y), image.borrow().width) else { return Ok(true) };
        let colors = image.borrow().palette.as_ref().map_or(1 << 31, |all| all.len().max(1) as i64);
        let (old, mut seeds, mut room) = (image.borrow().pixels[start], vec![start], Vec::new());
        while let Some(seed) = seeds.pop().filter(|_| (0..colors).contains(&color) && i64::from(old) != color) {
            // A maze can leave a seed for every few pixels.
            const BATCH: usize = 1 << 16;
            if seeds.len() > (room.len() + 1) * BATCH {
                room.push(Charge::new(cx, BATCH, size_of::<usize>())?);
            }
            let (pixels, row) = (&mut image.borrow_mut().pixels, seed - seed % width);
            if pixels[seed] != old {
                continue;
            }
            let left = seed - pixels[row..seed].iter().rev().take_while(|&&it| it == old).count();
            let right = seed + pixels[seed..row + width].iter().take_while(|&&it| it == old).count();
            pixels[left..right].fill(color as u32);
            for first in
                [left.checked_sub(width), Some(left + width).filter(|&it| it < pixels.len())].into_iter().flatten()
            {
                let starts_run = |&at: &usize| pixels[at] == old && (at == first || pixels[at - 1] != old);
                seeds.extend((first..first + right - left).filter(starts_run));
            }
        }
        Ok(true)
    }
}
