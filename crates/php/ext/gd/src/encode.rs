//! Writing files. Each gives nothing if the format cannot hold the image.

use crate::image::{Image, MOST_COLORS, to_rgba};
use crate::quantize;

/// Red, green and blue for each pixel, and alpha if the depth is 4.
fn samples(image: &Image, depth: usize) -> Vec<u8> {
    let mut all = Vec::with_capacity(image.pixels.len() * depth);
    image.pixels.iter().for_each(|&pixel| all.extend_from_slice(&to_rgba(image.color(pixel))[..depth]));
    all
}

/// A palette that has an entry for every pixel, and their places in it.
fn indexed(image: &Image, palette: &[u32]) -> (Vec<[u8; 4]>, Vec<u8>) {
    let length = palette.len().max(image.pixels.iter().max().map_or(0, |&last| last as usize + 1));
    (
        (0..length as u32).map(|pixel| to_rgba(image.color(pixel))).collect(),
        image.pixels.iter().map(|&it| it as u8).collect(),
    )
}

fn triples(colors: &[[u8; 4]]) -> Vec<u8> {
    colors.iter().flat_map(|color| &color[..3]).copied().collect()
}

pub fn png(image: &Image, level: i64) -> Option<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width as u32, image.height as u32);
    encoder.set_deflate_compression(match level {
        0 => png::DeflateCompression::NoCompression,
        1.. => png::DeflateCompression::Level(level as u8),
        _ => png::DeflateCompression::Level(6),
    });
    let data = if let Some(palette) = &image.palette {
        let (colors, places) = indexed(image, palette);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_filter(png::Filter::NoFilter);
        encoder.set_palette(triples(&colors));
        if colors.iter().any(|color| color[3] != 255) {
            encoder.set_trns(Vec::from_iter(colors.iter().map(|color| color[3])));
        }
        places
    } else if image.saves_alpha {
        encoder.set_color(png::ColorType::Rgba);
        samples(image, 4)
    } else {
        encoder.set_color(png::ColorType::Rgb);
        if let Some([red, green, blue, _]) = image.transparent.map(to_rgba) {
            encoder.set_trns(vec![0, red, 0, green, 0, blue]);
        }
        samples(image, 3)
    };
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&data).and_then(|()| writer.finish())).ok()?;
    Some(file)
}

pub fn jpeg(image: &Image, quality: i64) -> Option<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, if quality < 0 { 75 } else { quality.max(1) as u8 });
    encoder.set_progressive(image.is_interlaced);
    encoder.set_density(jpeg_encoder::Density::Inch { x: 96, y: 96 });
    let (width, height) = (image.width.try_into().ok()?, image.height.try_into().ok()?);
    encoder.encode(&samples(image, 3), width, height, jpeg_encoder::ColorType::Rgb).ok()?;
    Some(file)
}

pub fn gif(image: &Image) -> Option<Vec<u8>> {
    let ((colors, places), transparent) = match &image.palette {
        Some(palette) => (indexed(image, palette), image.transparent.map(|place| place as u8)),
        None => {
            let reduced = quantize::reduce(image, MOST_COLORS, false);
            let places = image.pixels.iter().map(|&pixel| reduced.place_of(pixel)).collect();
            ((reduced.palette.iter().copied().map(to_rgba).collect(), places), reduced.transparent)
        }
    };
    let (width, height) = (image.width.try_into().ok()?, image.height.try_into().ok()?);
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &triples(&colors)).ok()?;
    encoder
        .write_frame(&gif::Frame { width, height, transparent, buffer: places.into(), ..Default::default() })
        .ok()?;
    encoder.into_inner().ok()
}

/// Always without loss.
pub fn webp(image: &Image) -> Option<Vec<u8>> {
    let (mut file, (width, height)) = (Vec::new(), (image.width as u32, image.height as u32));
    image_webp::WebPEncoder::new(&mut file)
        .encode(&samples(image, 4), width, height, image_webp::ColorType::Rgba8)
        .ok()?;
    Some(file)
}
