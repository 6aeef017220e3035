//! An image in memory. A colour is alpha, red, green and blue from the top byte down, and its alpha runs from 0 for
//! opaque to 127.

use creole_php_support::warning;
use creole_vm::{Cx, Result};

pub const CLEAR: u32 = 127;
pub const MOST_COLORS: usize = 256;

pub fn channels(color: u32) -> [u32; 4] {
    [color >> 16 & 255, color >> 8 & 255, color & 255, color >> 24 & CLEAR]
}

pub fn color_of([red, green, blue, alpha]: [u32; 4]) -> u32 {
    alpha << 24 | red << 16 | green << 8 | blue
}

/// From the channels of a file, whose alpha is 255 for opaque.
pub fn from_rgba([red, green, blue, alpha]: [u8; 4]) -> u32 {
    color_of([red, green, blue, 127 - alpha / 2].map(u32::from))
}

pub fn to_rgba(color: u32) -> [u8; 4] {
    let [red, green, blue, alpha] = channels(color).map(|it| it as u8);
    [red, green, blue, 255 - (alpha * 2 + alpha / 64)]
}

fn blend(under: u32, over: u32) -> u32 {
    let (below, above) = (channels(under), channels(over));
    match (below[3], above[3]) {
        (_, CLEAR) => under,
        (CLEAR, _) | (_, 0) => over,
        (lower, upper) => {
            let weights = [(CLEAR - lower) * upper / CLEAR, CLEAR - upper];
            let mix = |at: usize| (below[at] * weights[0] + above[at] * weights[1]) / (weights[0] + weights[1]);
            color_of([mix(0), mix(1), mix(2), lower * upper / CLEAR])
        }
    }
}

/// Memory that counts toward the limit for as long as it lives.
#[derive(Default)]
pub struct Charge(usize);

impl Charge {
    pub fn new(cx: &mut Cx, count: usize, size: usize) -> Result<Self> {
        cx.reserve(count, size)?;
        creole_heap::charge(count * size);
        Ok(Self(count * size))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        creole_heap::refund(self.0);
    }
}

#[derive(Default)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    /// Row by row: colours, or else places in the palette.
    pub pixels: Vec<u32>,
    pub palette: Option<Vec<u32>>,
    /// The pixel that stands for none.
    pub transparent: Option<u32>,
    pub blends: bool,
    pub saves_alpha: bool,
    pub is_interlaced: bool,
    _charge: Charge,
}

impl Image {
    pub fn new(cx: &mut Cx, width: usize, height: usize, palette: Option<Vec<u32>>) -> Result<Option<Self>> {
        let complaint = match width.checked_mul(height).filter(|&count| count <= i32::MAX as usize) {
            Some(0) => "One parameter to a memory allocation multiplication is negative or zero",
            None => "Product of memory allocation multiplication would exceed INT_MAX",
            Some(count) => {
                let _charge = Charge::new(cx, count, size_of::<u32>())?;
                let (pixels, blends) = (vec![0; count], palette.is_none());
                return Ok(Some(Self { width, height, pixels, palette, blends, _charge, ..Self::default() }));
            }
        };
        warning(cx, format!("{complaint}, failing operation gracefully\n")).map(|()| None)
    }

    pub fn index(&self, x: i64, y: i64) -> Option<usize> {
        ((x as usize) < self.width && (y as usize) < self.height).then(|| y as usize * self.width + x as usize)
    }

    /// What a pixel looks like.
    pub fn color(&self, pixel: u32) -> u32 {
        let color = self.palette.as_ref().map_or(pixel, |all| all.get(pixel as usize).copied().unwrap_or(0));
        if self.transparent == Some(pixel) { color | CLEAR << 24 } else { color }
    }

    pub fn paint(&mut self, index: usize, pixel: u32) {
        self.pixels[index] = match self.palette {
            Some(_) => pixel & 255,
            None if self.blends => blend(self.pixels[index], pixel),
            None => pixel,
        };
    }

    pub fn exact(&self, color: u32) -> Option<u32> {
        self.palette.as_ref().map_or(Some(color), |all| Some(all.iter().position(|&own| own == color)? as u32))
    }

    pub fn closest(&self, color: u32) -> Option<u32> {
        let distance =
            |own: u32| channels(own).iter().zip(channels(color)).map(|(a, b)| a.abs_diff(b).pow(2)).sum::<u32>();
        self.palette
            .as_ref()
            .map_or(Some(color), |all| (0..all.len() as u32).min_by_key(|&at| distance(all[at as usize])))
    }

    pub fn allocate(&mut self, color: u32) -> Option<u32> {
        let Some(all) = &mut self.palette else { return Some(color) };
        (all.len() < MOST_COLORS).then(|| (all.push(color), all.len() as u32 - 1).1)
    }

    /// The pixel for a colour, which the palette gains if it must and can.
    pub fn resolve(&mut self, color: u32) -> u32 {
        let exact = self.exact(color).filter(|&pixel| self.palette.is_none() || self.transparent != Some(pixel));
        exact.or_else(|| self.allocate(color)).or_else(|| self.closest(color)).unwrap_or(0)
    }

    pub fn drop_palette(&mut self) {
        if self.palette.is_some() {
            let colors: [u32; MOST_COLORS] = std::array::from_fn(|pixel| self.color(pixel as u32));
            self.pixels.iter_mut().for_each(|pixel| *pixel = colors[*pixel as usize & 255]);
            (self.transparent, self.palette, self.blends) = (self.transparent.map(|it| self.color(it)), None, false);
        }
    }
}

/// An image of another size with the same palette and transparent colour.
pub fn alike(cx: &mut Cx, model: &crate::Gd, width: usize, height: usize) -> Result<Option<Image>> {
    let (palette, transparent) = (model.borrow().palette.clone(), model.borrow().transparent);
    Ok(Image::new(cx, width, height, palette)?.map(|image| Image { transparent, ..image }))
}
