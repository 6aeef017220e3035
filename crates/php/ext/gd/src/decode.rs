//! Reading files. Each format's size is checked against the memory limit before its pixels are decoded.

use crate::image::{CLEAR, Charge, Image, from_rgba};
use creole_vm::{Cx, Result};
use std::io::Cursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// Gives no image if the bytes are not one.
pub type Decode = fn(&mut Cx, &[u8]) -> Result<Option<Image>>;

/// Makes room for an image and for the bytes that it is decoded into, which have so many for each pixel.
fn through_samples(
    cx: &mut Cx,
    (width, height): (usize, usize),
    depth: usize,
    decode: impl FnOnce(&mut [u8]) -> bool,
) -> Result<Option<Image>> {
    let Some(mut image) = Image::new(cx, width, height, None)? else { return Ok(None) };
    let _charge = Charge::new(cx, width * height, depth)?;
    let mut samples = vec![0; width * height * depth];
    if !decode(&mut samples) {
        return Ok(None);
    }
    for (pixel, sample) in image.pixels.iter_mut().zip(samples.chunks_exact(depth)) {
        *pixel = from_rgba(match *sample {
            [red, green, blue, alpha] => [red, green, blue, alpha],
            [red, green, blue] => [red, green, blue, 255],
            [grey, alpha] => [grey, grey, grey, alpha],
            _ => [sample[0], sample[0], sample[0], 255],
        });
    }
    Ok(Some(image))
}

fn palette_of(triples: &[u8], alphas: &[u8]) -> Vec<u32> {
    let entries = triples.as_chunks().0.iter().take(256).zip(alphas.iter().chain(std::iter::repeat(&255)));
    entries.map(|(&[red, green, blue], &alpha)| from_rgba([red, green, blue, alpha])).collect()
}

pub fn png(cx: &mut Cx, bytes: &[u8]) -> Result<Option<Image>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let Ok(is_indexed) = decoder.read_header_info().map(|it| it.color_type == png::ColorType::Indexed) else {
        return Ok(None);
    };
    if !is_indexed {
        decoder.set_transformations(png::Transformations::normalize_to_color8());
    }
    let Ok(mut reader) = decoder.read_info() else { return Ok(None) };
    let info = reader.info();
    let (width, height, bits) = (info.width as usize, info.height as usize, info.bit_depth as usize);
    if !is_indexed {
        let depth = reader.output_color_type().0.samples();
        return through_samples(cx, (width, height), depth, |samples| reader.next_frame(samples).is_ok());
    }
    let palette = palette_of(info.palette.as_deref().unwrap_or_default(), info.trns.as_deref().unwrap_or_default());
    let transparent = palette.iter().position(|color| color >> 24 == CLEAR).map(|place| place as u32);
    let Some(mut image) = Image::new(cx, width, height, Some(palette))? else { return Ok(None) };
    let (stride, _charge) = ((width * bits).div_ceil(8), Charge::new(cx, width * height, 1)?);
    let mut packed = vec![0; stride * height];
    if reader.next_frame(&mut packed).is_err() {
        return Ok(None);
    }
    for (row, line) in image.pixels.chunks_mut(width).zip(packed.chunks(stride)) {
        let place = |x: usize| u32::from(line[x * bits / 8] << (x * bits % 8) >> (8 - bits));
        row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = place(x));
    }
    image.transparent = transparent;
    Ok(Some(image))
}

pub fn jpeg(cx: &mut Cx, bytes: &[u8]) -> Result<Option<Image>> {
    const LARGEST: usize = u16::MAX as usize;
    let options = DecoderOptions::default().set_max_width(LARGEST).set_max_height(LARGEST).set_strict_mode(false);
    let mut decoder =
        zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options.jpeg_set_out_colorspace(ColorSpace::RGB));
    let Some(size) = decoder.decode_headers().ok().and_then(|()| decoder.dimensions()) else { return Ok(None) };
    let depth = decoder.output_colorspace().map_or(3, |it| it.num_components()).max(1);
    through_samples(cx, size, depth, |samples| decoder.decode_into(samples).is_ok())
}

/// Of an animation, the first frame.
pub fn gif(cx: &mut Cx, bytes: &[u8]) -> Result<Option<Image>> {
    let Ok(mut decoder) = gif::DecodeOptions::new().read_info(bytes) else { return Ok(None) };
    let Ok(Some(frame)) = decoder.next_frame_info() else { return Ok(None) };
    let (width, height, transparent) = (usize::from(frame.width), usize::from(frame.height), frame.transparent);
    let Ok(mut palette) = decoder.palette().map(|triples| palette_of(triples, &[])) else { return Ok(None) };
    let transparent =
        transparent.and_then(|place| Some((*palette.get_mut(usize::from(place))? |= CLEAR << 24, place).1));
    let Some(mut image) = Image::new(cx, width, height, Some(palette))? else { return Ok(None) };
    let (_charge, mut places) = (Charge::new(cx, width * height, 1)?, vec![0; width * height]);
    if decoder.read_into_buffer(&mut places).is_err() {
        return Ok(None);
    }
    image.pixels.iter_mut().zip(places).for_each(|(pixel, place)| *pixel = place.into());
    image.transparent = transparent.map(u32::from);
    Ok(Some(image))
}

pub fn webp(cx: &mut Cx, bytes: &[u8]) -> Result<Option<Image>> {
    let Ok(mut decoder) = image_webp::WebPDecoder::new(Cursor::new(bytes)) else { return Ok(None) };
    let ((width, height), depth) = (decoder.dimensions(), if decoder.has_alpha() { 4 } else { 3 });
    let image =
        through_samples(cx, (width as usize, height as usize), depth, |samples| decoder.read_image(samples).is_ok())?;
    Ok(image.map(|mut image| (image.saves_alpha = true, image).1))
}
