//! Copying a part of one image into another, at the same size or not.

use crate::image::{self, CLEAR, Image, channels, color_of};
use crate::{Gd, extent};
use creole_vm::{Cx, Result, builtins};
use std::ops::Range;

/// Where a copy lies along one axis: its start and length in the target, and those in the source.
#[derive(Clone, Copy)]
pub struct Axis {
    to: i64,
    length: i64,
    from: i64,
    source_length: i64,
}

impl Axis {
    /// As in PHP, only the low 32 bits of each count.
    pub fn new(to: i64, length: i64, from: i64, source_length: i64) -> Self {
        let [to, length, from, source_length] = [to, length, from, source_length].map(|it| i64::from(it as i32));
        Self { to, length, from, source_length }
    }

    fn targets(self, size: usize) -> Range<i64> {
        self.to.max(0)..(self.to + self.length).min(size as i64)
    }

    fn nearest(self, target: i64) -> i64 {
        self.from + ((target - self.to + 1) * self.source_length + self.length - 1) / self.length - 1
    }

    /// The source's places under a target's, each with the share of it that it covers. What is outside is left out.
    fn shares(self, target: i64, size: usize) -> impl Iterator<Item = (usize, f32)> {
        let scale = self.source_length as f64 / self.length as f64;
        let [start, end] = [0, 1].map(|step| self.from as f64 + (target - self.to + step) as f64 * scale);
        let share = move |at: usize| (at, ((end.min(at as f64 + 1.0) - start.max(at as f64)) / scale) as f32);
        (start as usize..size.min(end.ceil() as usize)).map(share)
    }
}

/// Gives each pixel of the target the nearest one of the source, through `mix`, which gets the old and the new colour.
pub fn copy_nearest(target: &mut Image, source: &Image, [across, down]: [Axis; 2], mix: impl Fn(u32, u32) -> u32) {
    let mut last = None;
    for y in down.targets(target.height) {
        for x in across.targets(target.width) {
            let pixel = source.index(across.nearest(x), down.nearest(y)).map(|index| source.pixels[index]);
            let Some(pixel) = pixel.filter(|&pixel| source.transparent != Some(pixel)) else { continue };
            let index = y as usize * target.width + x as usize;
            let color = mix(target.color(target.pixels[index]), source.color(pixel));
            // Searching a palette is slow, and neighbours are often alike.
            let known = last.filter(|&(own, _)| own == color).unwrap_or_else(|| (color, target.resolve(color)));
            last = Some(known);
            target.paint(index, known.1);
        }
    }
}

/// Gives each pixel of the target the mean of the area that it covers. What is outside the source is black.
pub fn resample(target: &mut Image, source: &Image, [across, down]: [Axis; 2]) {
    if target.palette.is_some() || across.source_length <= 0 || down.source_length <= 0 {
        return copy_nearest(target, source, [across, down], |_, new| new);
    }
    for y in down.targets(target.height) {
        let rows = Vec::from_iter(down.shares(y, source.height));
        for x in across.targets(target.width) {
            // A colour counts by its opacity.
            let (mut sums, mut clearness) = ([0.0f32; 3], 0.0);
            for (column, width) in across.shares(x, source.width) {
                for &(row, height) in &rows {
                    let [red, green, blue, alpha] = channels(source.color(source.pixels[row * source.width + column]));
                    let (area, opacity) = (width * height, (CLEAR - alpha) as f32);
                    sums[0] += red as f32 * opacity * area;
                    sums[1] += green as f32 * opacity * area;
                    sums[2] += blue as f32 * opacity * area;
                    clearness += alpha as f32 * area;
                }
            }
            let opacity = (CLEAR as f32 - clearness).max(1e-3);
            let [red, green, blue] = sums.map(|sum| ((sum / opacity + 0.5) as u32).min(255));
            let alpha = ((clearness + 0.5) as u32).min(CLEAR);
            target.paint(y as usize * target.width + x as usize, color_of([red, green, blue, alpha]));
        }
    }
}

/// An image may be copied into itself, and is then read from a duplicate.
fn with_both(cx: &mut Cx, target: &Gd, source: &Gd, work: impl FnOnce(&mut Image, &Image)) -> Result<bool> {
    if !target.value().is(&source.value()) {
        return Ok((work(&mut target.borrow_mut(), &source.borrow()), true).1);
    }
    let (width, height) = (source.borrow().width, source.borrow().height);
    let Some(mut duplicate) = image::alike(cx, source, width, height)? else { return Ok(false) };
    duplicate.pixels.clone_from(&source.borrow().pixels);
    work(&mut target.borrow_mut(), &duplicate);
    Ok(true)
}

#[builtins]
impl Functions {
    fn imagecopy(
        cx: &mut Cx,
        dst_image: Gd,
        src_image: Gd,
        dst_x: i64,
        dst_y: i64,
        src_x: i64,
        src_y: i64,
        src_width: i64,
        src_height: i64,
    ) -> Result<bool> {
        let axes = [Axis::new(dst_x, src_width, src_x, src_width), Axis::new(dst_y, src_height, src_y, src_height)];
        with_both(cx, &dst_image, &src_image, |target, source| copy_nearest(target, source, axes, |_, new| new))
    }

    fn imagecopymerge(
        cx: &mut Cx,
        dst_image: Gd,
        src_image: Gd,
        dst_x: i64,
        dst_y: i64,
        src_x: i64,
        src_y: i64,
        src_width: i64,
        src_height: i64,
        pct: i64,
    ) -> Result<bool> {
        let axes = [Axis::new(dst_x, src_width, src_x, src_width), Axis::new(dst_y, src_height, src_y, src_height)];
        let share = pct.clamp(0, 100) as u32;
        let mix = |old, new| {
            let part = |at: usize| (channels(new)[at] * share + channels(old)[at] * (100 - share)) / 100;
            color_of([part(0), part(1), part(2), 0])
        };
        with_both(cx, &dst_image, &src_image, |target, source| copy_nearest(target, source, axes, mix))
    }

    fn imagecopyresized(
        cx: &mut Cx,
        dst_image: Gd,
        src_image: Gd,
        dst_x: i64,
        dst_y: i64,
        src_x: i64,
        src_y: i64,
        dst_width: i64,
        dst_height: i64,
        src_width: i64,
        src_height: i64,
    ) -> Result<bool> {
        (6..)
            .zip([dst_width, dst_height, src_width, src_height])
            .try_for_each(|(index, it)| extent(cx, index, it).map(drop))?;
        let axes = [Axis::new(dst_x, dst_width, src_x, src_width), Axis::new(dst_y, dst_height, src_y, src_height)];
        with_both(cx, &dst_image, &src_image, |target, source| copy_nearest(target, source, axes, |_, new| new))
    }

    fn imagecopyresampled(
        cx: &mut Cx,
        dst_image: Gd,
        src_image: Gd,
        dst_x: i64,
        dst_y: i64,
        src_x: i64,
        src_y: i64,
        dst_width: i64,
        dst_height: i64,
        src_width: i64,
        src_height: i64,
    ) -> Result<bool> {
        let axes = [Axis::new(dst_x, dst_width, src_x, src_width), Axis::new(dst_y, dst_height, src_y, src_height)];
        with_both(cx, &dst_image, &src_image, |target, source| resample(target, source, axes))
    }
}
