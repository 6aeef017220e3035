//! What HTML 4 says of its elements and attributes.

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|own| own.eq_ignore_ascii_case(name))
}

pub fn is_void(name: &str) -> bool {
    is_among(name, "br img input meta link hr area base basefont col embed frame isindex param")
}

/// Whether an element gets lines of its own when the output is formatted.
pub fn is_block(name: &str) -> bool {
    is_among(
        name,
        "address area base blockquote body caption center col colgroup dd dir div dl dt fieldset form frame frameset \
         h1 h2 h3 h4 h5 h6 head hr html isindex legend li link menu meta noframes noscript ol optgroup option p param \
         pre style table tbody td tfoot th thead title tr ul",
    )
}

pub fn belongs_in_head(name: &str) -> bool {
    is_among(name, "script style meta link title base")
}

/// Whether an element's text has no references.
pub fn is_raw(name: &str) -> bool {
    is_among(name, "script style xmp iframe noembed noframes plaintext")
}

pub fn is_flag(attribute: &str) -> bool {
    is_among(
        attribute,
        "checked compact declare defer disabled ismap multiple nohref noresize noshade nowrap readonly selected",
    )
}

/// Whether a start tag ends the element that is open.
pub fn ends(start: &str, open: &str) -> bool {
    let enders = match open {
        "p" => {
            "address blockquote body caption center col colgroup dd dir div dl dt fieldset form frameset h1 h2 h3 h4 \
             h5 h6 head hr li listing menu ol p pre table tbody td tfoot th title tr ul xmp"
        }
        "head" => {
            "a abbr acronym address b bdo big blockquote body br center cite code dd dfn dir div dl dt em fieldset \
             font form frameset h1 h2 h3 h4 h5 h6 hr i iframe img kbd li listing map menu ol p pre q s samp small span \
             strike strong sub sup table tt u ul var xmp"
        }
        "a" => "a fieldset table td th",
        "address" => "dd dl dt form li ul",
        "b" | "i" | "u" => "center p td th",
        "big" | "s" | "small" | "strike" | "tt" => "p",
        "font" => "center td th",
        "span" => "td th",
        "caption" => "col colgroup tbody tfoot thead tr",
        "colgroup" => "colgroup tbody tfoot thead tr",
        "dd" => "dt",
        "dt" => "dd dl",
        "dir" | "menu" => "dd dl dt form ul",
        "dl" => "form li",
        "form" | "ol" => "form",
        "ul" => "address form menu pre",
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "fieldset form li p table",
        "legend" => "fieldset",
        "li" => "li",
        "option" => "optgroup option",
        "pre" | "listing" | "xmp" => "dd dl dt fieldset form li table ul",
        "tbody" | "thead" => "tbody tfoot",
        "tfoot" => "tbody",
        "td" | "th" => "tbody td tfoot th tr",
        "tr" => "tbody tfoot tr",
        _ => return false,
    };
    is_among(start, enders)
}

/// An end tag closes open elements on its way only if none of them weighs more.
pub fn weight(name: &str) -> u8 {
    match name {
        "div" => 1,
        "td" | "th" => 2,
        "tr" => 3,
        "thead" | "tbody" | "tfoot" => 4,
        "table" => 5,
        "head" | "body" => 6,
        "html" => 7,
        _ => 0,
    }
}

/// Whether leaving out an element's end tag is worth a complaint.
pub fn needs_end_tag(name: &str) -> bool {
    is_among(name, "b big em font i s small strike strong sub sup tt u")
}
