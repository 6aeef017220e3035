//! A compiled file holds no path. It is compiled at a made-up one, which loading replaces with the real one.

use crate::{Constant, Unit};
use memchr::memmem;
use twox_hash::XxHash3_128;

const FILE: &str = "/file";
/// That of a slash and a hash in hexadecimal.
const FOLDER_LENGTH: usize = 33;

/// A path whose folder is the hash of the source, so that the source itself cannot mention it.
pub(crate) struct Placeholder(pub String);

fn holds(constant: &Constant, text: &[u8]) -> bool {
    matches!(constant, Constant::Str(own) if memmem::find(own, text).is_some())
}

impl Placeholder {
    pub fn for_source(source: &[u8]) -> Self {
        Self(format!("/{:032x}{FILE}", XxHash3_128::oneshot(source)))
    }

    pub fn named(path: String) -> Option<Self> {
        (path.strip_suffix(FILE)?.len() == FOLDER_LENGTH).then_some(Self(path))
    }

    fn folder(&self) -> &str {
        &self.0[..FOLDER_LENGTH]
    }

    /// The functions with a constant that mentions it. No compiler puts one inside another constant.
    pub fn mentions(&self, unit: &Unit) -> Vec<u32> {
        let mentions = |proto: &crate::Proto| proto.constants.iter().any(|it| holds(it, self.folder().as_bytes()));
        (0..).zip(&unit.functions).filter(|(_, proto)| mentions(proto)).map(|(index, _)| index).collect()
    }

    /// Puts the unit's path in its place: in functions' names, in remarks, and in the constants of these functions.
    pub fn replace(&self, unit: &mut Unit, functions: &[u32]) -> Option<()> {
        let folder = unit.path.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder });
        let replace = |text: &str| text.replace(&self.0, &unit.path).replace(self.folder(), folder);
        let names = unit.functions.iter_mut().flat_map(|proto| [&mut proto.name, &mut proto.qualified_name]);
        let texts = names.chain(unit.remarks.iter_mut().map(|remark| &mut remark.message));
        let finder = memmem::Finder::new(self.folder());
        for text in texts.filter(|text| text.len() >= FOLDER_LENGTH && finder.find(text.as_bytes()).is_some()) {
            *text = replace(text);
        }
        for &index in functions {
            for constant in unit.functions.get_mut(index as usize)?.constants.iter_mut() {
                if let (true, Constant::Str(text)) = (holds(constant, self.folder().as_bytes()), constant) {
                    *text = replace(str::from_utf8(text).ok()?).into();
                }
            }
        }
        Some(())
    }
}
