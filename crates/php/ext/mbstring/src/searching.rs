//! Finding text within text.

use crate::case::{self, Case};
use crate::text::{Encoding, characters, count};
use creole_heap::{Str, Value};
use creole_php_support::{FALSE, OrFalse, text, value_error};
use creole_vm::{Cx, Result, builtins};

#[derive(Clone, Copy)]
struct Search {
    is_backward: bool,
    folds: bool,
}

const FIRST: Search = Search { is_backward: false, folds: false };
const LAST: Search = Search { is_backward: true, folds: false };
const FIRST_FOLDED: Search = Search { is_backward: false, folds: true };
const LAST_FOLDED: Search = Search { is_backward: true, folds: true };

impl Search {
    fn position(
        self,
        cx: &mut Cx,
        haystack: &Str,
        needle: &Str,
        offset: i64,
        encoding: Encoding,
    ) -> Result<Option<usize>> {
        let [haystack, needle] = [haystack, needle]
            .map(|string| encoding.read(string))
            .map(|text| if self.folds { case::change(&text, Case::Fold, true, encoding) } else { text });
        let (total, distance) = (haystack.char_count(), offset.unsigned_abs() as usize);
        if distance > total {
            return Err(value_error(cx, 2, "must be contained in argument #1 ($haystack)"));
        }
        let start = if offset < 0 { total - distance } else { distance };
        let (start, end) =
            if self.is_backward && offset < 0 { (0, total.min(start + needle.char_count())) } else { (start, total) };
        let window = &haystack[haystack.char_offset(start)..haystack.char_offset(end)];
        let found = if self.is_backward { memchr::memmem::rfind(window, &needle) } else { text::find(window, &needle) };
        Ok(found.map(|at| start + count(&window[..at])))
    }

    fn part(self, cx: &mut Cx, haystack: &Str, needle: &Str, before: bool, encoding: Encoding) -> Result<Value> {
        let Some(at) = self.position(cx, haystack, needle, 0, encoding)? else { return Ok(FALSE) };
        let text = encoding.read(haystack);
        encoding.write(cx, characters(&text, if before { 0..at } else { at..text.char_count() })).map(Value::from)
    }
}

macro_rules! searches {
    ($($position:ident, $part:ident => $search:ident;)*) => {
        #[builtins]
        impl Functions {
            $(
                fn $position(cx: &mut Cx, haystack: Str, needle: Str, #[default(0)] offset: i64, encoding: Encoding) -> Result<Value> {
                    $search.position(cx, &haystack, &needle, offset, encoding).map(OrFalse::or_false)
                }

                fn $part(cx: &mut Cx, haystack: Str, needle: Str, #[default(false)] before_needle: bool, encoding: Encoding) -> Result<Value> {
                    $search.part(cx, &haystack, &needle, before_needle, encoding)
                }
            )*

            fn mb_substr_count(cx: &mut Cx, haystack: Str, needle: Str, encoding: Encoding) -> Result<usize> {
                match encoding.read(&needle) {
                    needle if needle.is_empty() => Err(value_error(cx, 1, "must not be empty")),
                    needle => encoding.read_within_limit(cx, &haystack).map(|all| text::occurrences(&all, &needle).count()),
                }
            }
        }
    };
}

searches! {
    mb_strpos, mb_strstr => FIRST;
    mb_strrpos, mb_strrchr => LAST;
    mb_stripos, mb_stristr => FIRST_FOLDED;
    mb_strripos, mb_strrichr => LAST_FOLDED;
}
