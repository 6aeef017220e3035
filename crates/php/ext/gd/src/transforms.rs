//! Cropping, scaling, flipping and rotating.

use crate::copying::{self, Axis};
use crate::image::{self, CLEAR, Image, channels, color_of};
use crate::{Gd, extent, object};
use creole_heap::{Array, Value};
use creole_php_runtime::{convert, throw};
use creole_php_support::{FALSE, element, value_error};
use creole_vm::{Cx, Result, builtins};

pub const HORIZONTAL: i64 = 1;
pub const VERTICAL: i64 = 2;
pub const NEAREST: i64 = 16;

fn size(image: &Gd) -> (usize, usize) {
    (image.borrow().width, image.borrow().height)
}

/// Gives every pixel what a function of its place says.
fn compute(image: &mut Image, pixel: impl Fn(i64, i64) -> u32) {
    for (y, row) in (0..).zip(image.pixels.chunks_mut(image.width)) {
        (0..).zip(row).for_each(|(x, own)| *own = pixel(x, y));
    }
}

/// The colour between four pixels, whose centres are at whole coordinates.
fn interpolate(source: &Image, x: f64, y: f64, background: u32) -> u32 {
    let (left, top, mut sums) = (x.floor(), y.floor(), [0.0; 4]);
    for (column, row) in [(left, top), (left + 1.0, top), (left, top + 1.0), (left + 1.0, top + 1.0)] {
        let color = source.index(column as i64, row as i64).map_or(background, |at| source.color(source.pixels[at]));
        let [red, green, blue, alpha] = channels(color);
        let weight = (1.0 - (x - column).abs()) * (1.0 - (y - row).abs()) * f64::from(CLEAR - alpha);
        sums.iter_mut().zip([red, green, blue, 1]).for_each(|(sum, part)| *sum += f64::from(part) * weight);
    }
    let part = |at: usize| (sums[at] / sums[3]).round() as u32;
    if sums[3] < 0.5 {
        background | CLEAR << 24
    } else {
        color_of([part(0), part(1), part(2), CLEAR - sums[3].round() as u32])
    }
}

#[builtins]
impl Functions {
    fn imagecrop(cx: &mut Cx, image: Gd, rectangle: Array) -> Result<Value> {
        let mut number = |key: &str, article: &str| match element(cx, &rectangle, key) {
            Some(number) => convert::to_int(cx, &number).map(|it| i64::from(it as i32)),
            None => Err(value_error(cx, 1, &format!("must have {article} \"{key}\" key"))),
        };
        let [left, top, width, height] =
            [number("x", "an")?, number("y", "a")?, number("width", "a")?, number("height", "a")?];
        let Some(mut part) = image::alike(cx, &image, width.max(0) as usize, height.max(0) as usize)? else {
            return Ok(FALSE);
        };
        let source = image.borrow();
        compute(&mut part, |x, y| source.index(left + x, top + y).map_or(0, |at| source.pixels[at]));
        Ok(object(cx, Some(part)))
    }

    fn imagescale(
        cx: &mut Cx,
        image: Gd,
        width: i64,
        #[default(-1)] height: i64,
        #[default(3)] mode: i64,
    ) -> Result<Value> {
        let (old_width, old_height) = (size(&image).0 as i64, size(&image).1 as i64);
        let (width, height) = match (width, height) {
            (..0, ..0) => {
                throw!(cx, "ValueError", "Argument #2 ($width) and argument #3 ($height) cannot be both negative")
            }
            (..0, _) => (height.saturating_mul(old_width) / old_height, height),
            (_, ..0) => (width, width.saturating_mul(old_height) / old_width),
            both => both,
        };
        let (columns, rows) = (extent(cx, 1, width)?, extent(cx, 2, height)?);
        let Some(mut scaled) = Image::new(cx, columns, rows, None)? else { return Ok(FALSE) };
        let source = image.borrow();
        if mode == NEAREST {
            let at = |x, y| (y * old_height / height * old_width + x * old_width / width) as usize;
            compute(&mut scaled, |x, y| source.color(source.pixels[at(x, y)]));
        } else if width > old_width && height > old_height {
            let place = |at: i64, old: i64, new: i64| {
                ((at as f64 + 0.5) * old as f64 / new as f64 - 0.5).clamp(0.0, old as f64 - 1.0)
            };
            compute(&mut scaled, |x, y| {
                interpolate(&source, place(x, old_width, width), place(y, old_height, height), 0)
            });
        } else {
            scaled.blends = false;
            copying::resample(
                &mut scaled,
                &source,
                [Axis::new(0, width, 0, old_width), Axis::new(0, height, 0, old_height)],
            );
            scaled.blends = true;
        }
        Ok(object(cx, Some(scaled)))
    }

    fn imageflip(cx: &mut Cx, image: Gd, mode: i64) -> Result<bool> {
        if !(HORIZONTAL..=HORIZONTAL | VERTICAL).contains(&mode) {
            return Err(value_error(cx, 1, "must be one of IMG_FLIP_VERTICAL, IMG_FLIP_HORIZONTAL, or IMG_FLIP_BOTH"));
        }
        let Image { pixels, width, .. } = &mut *image.borrow_mut();
        if mode & VERTICAL != 0 {
            pixels.reverse();
        }
        if mode != HORIZONTAL | VERTICAL {
            pixels.chunks_mut(*width).for_each(<[u32]>::reverse);
        }
        Ok(true)
    }

    /// The angle is anticlockwise.
    fn imagerotate(cx: &mut Cx, image: Gd, angle: f64, background_color: i64) -> Result<Value> {
        let most = f64::from(i32::MAX / 100);
        if !(-most..=most).contains(&angle) {
            return Err(value_error(cx, 1, &format!("must be between -{most} and {most}")));
        } else if background_color < 0 {
            return Ok(FALSE);
        }
        let (is_square, (sine, cosine)) = (angle % 90.0 == 0.0, angle.to_radians().sin_cos());
        let [sine, cosine] = [sine, cosine].map(|it| if is_square { it.round() } else { it });
        let (width, height) = (size(&image).0 as f64, size(&image).1 as f64);
        let [columns, rows] =
            [(width, height), (height, width)].map(|(a, b)| (a * cosine.abs() + b * sine.abs()).ceil());
        let Some(mut turned) = Image::new(cx, columns as usize, rows as usize, None)? else { return Ok(FALSE) };
        let source = image.borrow();
        let background = source.color(background_color as u32);
        compute(&mut turned, |x, y| {
            let (x, y) = (x as f64 - (columns - 1.0) / 2.0, y as f64 - (rows - 1.0) / 2.0);
            let (x, y) = (x * cosine - y * sine + (width - 1.0) / 2.0, x * sine + y * cosine + (height - 1.0) / 2.0);
            match source.index(x as i64, y as i64).filter(|_| is_square) {
                Some(at) if source.palette.is_none() => source.pixels[at],
                Some(at) => source.color(source.pixels[at]),
                None => interpolate(&source, x, y, background),
            }
        });
        turned.transparent =
            source.transparent.filter(|_| is_square).map(|it| source.palette.as_ref().map_or(it, |_| source.color(it)));
        Ok(object(cx, Some(turned)))
    }
}
