//! Colours and palettes.

use crate::image::{CLEAR, Image, MOST_COLORS, channels, color_of};
use crate::{Gd, quantize};
use creole_heap::{Array, Value};
use creole_php_support::{FALSE, OrFalse, notice, record, value_error};
use creole_vm::{Cx, Result, builtins};

/// Red, green, blue and alpha, from the argument with this index on.
fn checked(cx: &mut Cx, parts: [i64; 4], first: usize) -> Result<u32> {
    for (index, (part, most)) in (first..).zip(parts.into_iter().zip([255, 255, 255, 127])) {
        if !(0..=most).contains(&part) {
            return Err(value_error(cx, index, &format!("must be between 0 and {most} (inclusive)")));
        }
    }
    Ok(color_of(parts.map(|part| part as u32)))
}

fn look_up(cx: &mut Cx, image: &Gd, parts: [i64; 4], how: fn(&mut Image, u32) -> Option<u32>) -> Result<i64> {
    checked(cx, parts, 1).map(|color| how(&mut image.borrow_mut(), color).map_or(-1, i64::from))
}

#[builtins]
impl Functions {
    fn imagecolorallocate(cx: &mut Cx, image: Gd, red: i64, green: i64, blue: i64) -> Result<Value> {
        Self::imagecolorallocatealpha(cx, image, red, green, blue, 0)
    }

    fn imagecolorallocatealpha(cx: &mut Cx, image: Gd, red: i64, green: i64, blue: i64, alpha: i64) -> Result<Value> {
        checked(cx, [red, green, blue, alpha], 1).map(|color| image.borrow_mut().allocate(color).or_false())
    }

    fn imagecolorexact(cx: &mut Cx, image: Gd, red: i64, green: i64, blue: i64) -> Result<i64> {
        Self::imagecolorexactalpha(cx, image, red, green, blue, 0)
    }

    fn imagecolorexactalpha(cx: &mut Cx, image: Gd, red: i64, green: i64, blue: i64, alpha: i64) -> Result<i64> {
        look_up(cx, &image, [red, green, blue, alpha], |image, color| image.exact(color))
    }

    fn imagecolorclosest(cx: &mut Cx, image: Gd, red: i64, green: i64, blue: i64) -> Result<i64> {
        Self::imagecolorclosestalpha(cx, image, red, green, blue, 0)
    }

    fn imagecolorclosestalpha(cx: &mut Cx, image: Gd, red: i64, green: i64, blue: i64, alpha: i64) -> Result<i64> {
        look_up(cx, &image, [red, green, blue, alpha], |image, color| image.closest(color))
    }

    fn imagecolorresolve(cx: &mut Cx, image: Gd, red: i64, green: i64, blue: i64) -> Result<i64> {
        Self::imagecolorresolvealpha(cx, image, red, green, blue, 0)
    }

    fn imagecolorresolvealpha(cx: &mut Cx, image: Gd, red: i64, green: i64, blue: i64, alpha: i64) -> Result<i64> {
        look_up(cx, &image, [red, green, blue, alpha], |image, color| Some(image.resolve(color)))
    }

    fn imagecolorset(
        cx: &mut Cx,
        image: Gd,
        color: i64,
        red: i64,
        green: i64,
        blue: i64,
        #[default(0)] alpha: i64,
    ) -> Result<Value> {
        let new = checked(cx, [red, green, blue, alpha], 2)?;
        Ok(image
            .borrow_mut()
            .palette
            .as_mut()
            .and_then(|all| all.get_mut(color as usize))
            .map(|own| *own = new)
            .or_false())
    }

    fn imagecolorat(cx: &mut Cx, image: Gd, x: i64, y: i64) -> Result<Value> {
        let pixel = image.borrow().index(x, y).map(|index| image.borrow().pixels[index]);
        pixel.map_or_else(|| notice(cx, format!("{x},{y} is out of bounds")).map(|()| FALSE), |pixel| Ok(pixel.into()))
    }

    fn imagecolorsforindex(cx: &mut Cx, image: Gd, color: i64) -> Result<Array> {
        let found =
            image.borrow().palette.as_ref().map_or(color.try_into().ok(), |all| all.get(color as usize).copied());
        let [red, green, blue, alpha] = channels(found.ok_or_else(|| value_error(cx, 1, "is out of range"))?);
        Ok(record! {"red" => red, "green" => green, "blue" => blue, "alpha" => alpha})
    }

    fn imagecolorstotal(image: Gd) -> usize {
        image.borrow().palette.as_ref().map_or(0, Vec::len)
    }

    fn imagecolortransparent(image: Gd, color: Option<i64>) -> i64 {
        let Image { palette, transparent, .. } = &mut *image.borrow_mut();
        match (color, palette) {
            (Some(-1), _) => *transparent = None,
            (Some(color @ 0..), None) => *transparent = Some(color as u32),
            (Some(color), Some(all)) if (color as usize) < all.len() => {
                transparent.and_then(|old| all.get_mut(old as usize)).into_iter().for_each(|old| *old &= 0xFF_FFFF);
                all[color as usize] |= CLEAR << 24;
                *transparent = Some(color as u32);
            }
            _ => {}
        }
        transparent.map_or(-1, i64::from)
    }

    fn imagepalettetotruecolor(image: Gd) -> bool {
        image.borrow_mut().drop_palette();
        true
    }

    fn imagetruecolortopalette(cx: &mut Cx, image: Gd, _dither: bool, num_colors: i64) -> Result<bool> {
        if !(1..i32::MAX.into()).contains(&num_colors) {
            return Err(value_error(cx, 2, &format!("must be greater than 0 and less than {}", i32::MAX)));
        }
        let image = &mut *image.borrow_mut();
        if image.palette.is_none() {
            let reduced = quantize::reduce(image, MOST_COLORS.min(num_colors as usize), true);
            image.pixels.iter_mut().for_each(|pixel| *pixel = reduced.place_of(*pixel).into());
            (image.transparent, image.palette) = (reduced.transparent.map(u32::from), Some(reduced.palette));
        }
        Ok(true)
    }
}
