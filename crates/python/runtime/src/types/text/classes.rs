//! The methods that ask whether every unit is of a class.

use super::{Strand, unicode};
use creole_heap::Str;
use creole_vm::builtins;

#[inline]
fn consists_of(this: &Strand, ascii: impl Fn(&u8) -> bool, unicode: impl Fn(u32) -> bool) -> bool {
    !this.is_empty() && this.wide().map_or_else(|| this.iter().all(ascii), |text| text.code_points().all(unicode))
}

#[builtins]
impl Classes {
    fn isalpha(this: Strand) -> bool {
        consists_of(&this, u8::is_ascii_alphabetic, unicode::is_letter)
    }

    fn isalnum(this: Strand) -> bool {
        consists_of(&this, u8::is_ascii_alphanumeric, |code| unicode::is_letter(code) || unicode::is_numeric(code))
    }

    fn isdigit(this: Strand) -> bool {
        consists_of(&this, u8::is_ascii_digit, unicode::is_digit)
    }

    fn isspace(this: Strand) -> bool {
        consists_of(&this, |&byte| this.is_space(byte.into()), unicode::is_space)
    }

    fn isascii(this: Strand) -> bool {
        if this.is_text() { this.wide().is_none() } else { this.is_ascii() }
    }
}

#[builtins]
impl TextClasses {
    fn isdecimal(this: Strand) -> bool {
        consists_of(&this, u8::is_ascii_digit, unicode::is_decimal)
    }

    fn isnumeric(this: Strand) -> bool {
        consists_of(&this, u8::is_ascii_digit, unicode::is_numeric)
    }

    fn isprintable(this: Str) -> bool {
        this.code_points().all(unicode::is_printable)
    }

    fn isidentifier(this: Str) -> bool {
        let mut characters = this.to_str().unwrap_or_default().chars();
        characters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
            && characters.all(unicode_ident::is_xid_continue)
            && this.code_points().all(unicode::is_assigned)
    }
}
