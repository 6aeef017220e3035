//! PHP's `gd` extension: loading, transforming and saving images, and the simplest drawing.

mod colors;
mod copying;
mod decode;
mod drawing;
mod encode;
mod files;
mod image;
mod quantize;
mod transforms;

use creole_heap::{Array, Trace, Untraced, Value};
use creole_php_runtime::Library;
use creole_php_support::opaque::{self, Handle, Opaque};
use creole_php_support::{OrFalse, deprecated_function, record, value_error};
use creole_vm::{Cx, Result, builtins};
use image::Image;
use std::cell::RefCell;

pub static LIBRARY: Library = Library {
    name: "gd",
    functions: &[
        Functions::BUILTINS,
        colors::Functions::BUILTINS,
        copying::Functions::BUILTINS,
        drawing::Functions::BUILTINS,
        files::Functions::BUILTINS,
        transforms::Functions::BUILTINS,
    ],
    constant,
    classes: &[include_str!("classes.php")],
    native_classes: &[opaque::class::<Held>()],
    ..Library::EMPTY
};

const GIF: i64 = 1;
const JPEG: i64 = 2;
const PNG: i64 = 4;
const WEBP: i64 = 32;

creole_php_support::constants! {
    IMG_GIF = GIF, IMG_JPG = JPEG, IMG_JPEG = JPEG, IMG_PNG = PNG, IMG_WBMP = 8, IMG_XPM = 16, IMG_WEBP = WEBP, IMG_BMP = 64,
    IMG_TGA = 128, IMG_AVIF = 256, IMG_WEBP_LOSSLESS = 101,
    IMG_FLIP_HORIZONTAL = transforms::HORIZONTAL, IMG_FLIP_VERTICAL = transforms::VERTICAL, IMG_FLIP_BOTH = 3,
    IMG_BILINEAR_FIXED = 3, IMG_BICUBIC = 4, IMG_BICUBIC_FIXED = 5, IMG_BOX = 7, IMG_NEAREST_NEIGHBOUR = transforms::NEAREST,
    IMG_TRIANGLE = 20,
    PNG_NO_FILTER = 0, PNG_FILTER_NONE = 8, PNG_FILTER_SUB = 16, PNG_FILTER_UP = 32, PNG_FILTER_AVG = 64,
    PNG_FILTER_PAETH = 128, PNG_ALL_FILTERS = 248,
    GD_BUNDLED = 1, GD_VERSION = "2.0.35", GD_MAJOR_VERSION = 2, GD_MINOR_VERSION = 0, GD_RELEASE_VERSION = 35,
    GD_EXTRA_VERSION = "",
}

/// No borrow of it lasts while the program's code runs.
#[derive(Default, Trace)]
struct Held {
    image: Untraced<RefCell<Image>>,
}

impl Opaque for Held {
    const CLASS: &'static str = "GdImage";
}

impl std::ops::Deref for Held {
    type Target = RefCell<Image>;

    fn deref(&self) -> &RefCell<Image> {
        &self.image
    }
}

type Gd = Handle<Held>;

fn object(cx: &mut Cx, image: Option<Image>) -> Value {
    image.map(|image| Handle::new(cx, Held { image: Untraced(image.into()) })).or_false()
}

/// An argument that is a width or a height.
fn extent(cx: &mut Cx, index: usize, number: i64) -> Result<usize> {
    match number {
        ..=0 => Err(value_error(cx, index, "must be greater than 0")),
        0x7FFF_FFFF.. => Err(value_error(cx, index, &format!("must be less than {}", i32::MAX))),
        _ => Ok(number as usize),
    }
}

fn create(cx: &mut Cx, width: i64, height: i64, palette: Option<Vec<u32>>) -> Result<Value> {
    let (width, height) = (extent(cx, 0, width)?, extent(cx, 1, height)?);
    Image::new(cx, width, height, palette).map(|image| object(cx, image))
}

#[builtins]
impl Functions {
    fn gd_info() -> Array {
        record! {
            "GD Version" => "bundled (2.1.0 compatible)", "FreeType Support" => false, "GIF Read Support" => true,
            "GIF Create Support" => true, "JPEG Support" => true, "PNG Support" => true, "WBMP Support" => false,
            "XPM Support" => false, "XBM Support" => false, "WebP Support" => true, "BMP Support" => false,
            "AVIF Support" => false, "TGA Read Support" => false, "JIS-mapped Japanese Font Support" => false,
        }
    }

    fn imagetypes() -> i64 {
        GIF | JPEG | PNG | WEBP
    }

    fn imagecreate(cx: &mut Cx, width: i64, height: i64) -> Result<Value> {
        create(cx, width, height, Some(Vec::new()))
    }

    fn imagecreatetruecolor(cx: &mut Cx, width: i64, height: i64) -> Result<Value> {
        create(cx, width, height, None)
    }

    fn imagedestroy(cx: &mut Cx, _image: Gd) -> Result<bool> {
        deprecated_function(cx, "8.5, as it has no effect since PHP 8.0").map(|()| true)
    }

    fn imagesx(image: Gd) -> usize {
        image.borrow().width
    }

    fn imagesy(image: Gd) -> usize {
        image.borrow().height
    }

    fn imageistruecolor(image: Gd) -> bool {
        image.borrow().palette.is_none()
    }

    fn imagealphablending(image: Gd, enable: bool) -> bool {
        image.borrow_mut().blends = enable;
        true
    }

    fn imagesavealpha(image: Gd, enable: bool) -> bool {
        image.borrow_mut().saves_alpha = enable;
        true
    }

    fn imageinterlace(image: Gd, enable: Option<bool>) -> bool {
        let mut image = image.borrow_mut();
        image.is_interlaced = enable.unwrap_or(image.is_interlaced);
        image.is_interlaced
    }
}
