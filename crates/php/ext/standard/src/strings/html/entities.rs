//! The named entities of each kind of document, and the characters that it allows.

use creole_heap::HashMap;
use std::sync::LazyLock;

const HTML_4_NAMES: &str = "\
    nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute micro \
    para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil \
    Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave \
    Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute ecirc euml \
    igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute \
    thorn yuml OElig oelig Scaron scaron Yuml fnof circ tilde Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa \
    Lambda Mu Nu Xi Omicron Pi Rho Sigma Tau Upsilon Phi Chi Psi Omega alpha beta gamma delta epsilon zeta eta theta \
    iota kappa lambda mu nu xi omicron pi rho sigmaf sigma tau upsilon phi chi psi omega thetasym upsih piv ensp emsp \
    thinsp zwnj zwj lrm rlm ndash mdash lsquo rsquo sbquo ldquo rdquo bdquo dagger Dagger bull hellip permil prime \
    Prime lsaquo rsaquo oline frasl euro image weierp real trade alefsym larr uarr rarr darr harr crarr lArr uArr rArr \
    dArr hArr forall part exist empty nabla isin notin ni prod sum minus lowast radic prop infin ang and or cap cup \
    int there4 sim cong asymp ne equiv le ge sub sup nsub sube supe oplus otimes perp sdot lceil rceil lfloor rfloor \
    loz spades clubs hearts diams quot amp lt gt";

#[derive(Clone, Copy, PartialEq)]
pub enum Document {
    Html4,
    Xml,
    Xhtml,
    Html5,
}

pub struct Entities {
    pub characters: HashMap<&'static str, &'static str>,
    pub names: HashMap<&'static str, &'static str>,
}

impl Entities {
    /// A later name for the same characters is the one that is written.
    fn new(pairs: impl Iterator<Item = (&'static str, &'static str)> + Clone) -> Self {
        Self {
            names: pairs.clone().map(|(name, characters)| (characters, name)).collect(),
            characters: pairs.collect(),
        }
    }
}

static HTML_5: LazyLock<Entities> = LazyLock::new(|| {
    let mut pairs: Vec<_> =
        entities::ENTITIES.iter().filter_map(|it| Some((it.entity[1..].strip_suffix(';')?, it.characters))).collect();
    pairs.sort_by_cached_key(|&(name, _)| {
        (HTML_4_NAMES.split(' ').any(|it| it == name), std::cmp::Reverse(name.len()), name)
    });
    Entities::new(pairs.into_iter())
});

static HTML_4: LazyLock<Entities> = LazyLock::new(|| {
    let names: creole_heap::HashSet<_> = HTML_4_NAMES.split(' ').collect();
    let shared = entities::ENTITIES
        .iter()
        .filter_map(|it| Some((*names.get(it.entity[1..].strip_suffix(';')?)?, it.characters)));
    Entities::new(shared.chain([("lang", "\u{2329}"), ("rang", "\u{232A}")]))
});

static XML: LazyLock<Entities> =
    LazyLock::new(|| Entities::new([("amp", "&"), ("lt", "<"), ("gt", ">"), ("quot", "\"")].into_iter()));

impl Document {
    pub fn of(flags: i64) -> Self {
        [Self::Html4, Self::Xml, Self::Xhtml, Self::Html5][(flags >> 4 & 3) as usize]
    }

    pub fn entities(self) -> &'static Entities {
        match self {
            Self::Html4 | Self::Xhtml => &HTML_4,
            Self::Html5 => &HTML_5,
            Self::Xml => &XML,
        }
    }

    pub fn characters(self, name: &str) -> Option<&'static str> {
        match name {
            "amp" | "lt" | "gt" | "quot" => XML.characters.get(name).copied(),
            "apos" => (self != Self::Html4).then_some("'"),
            _ => self.entities().characters.get(name).copied(),
        }
    }

    pub fn allows(self, code: u32) -> bool {
        match (self, code) {
            (_, 0x09 | 0x0A | 0x0D | 0x20..0x7F | 0xA0..0xD800) | (Self::Html5, 0x0C) => true,
            (Self::Html4, 0xE000..=0x10FFFF) | (Self::Xml | Self::Xhtml, 0x7F..0xA0) => true,
            (Self::Html5, 0xE000..=0x10FFFF) => code & 0xFFFF < 0xFFFE && !(0xFDD0..=0xFDEF).contains(&code),
            (_, 0xE000..=0x10FFFF) => !matches!(code, 0xFFFE | 0xFFFF),
            _ => false,
        }
    }
}
