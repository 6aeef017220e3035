//! A thin, safe layer over PCRE2, with the limits, marks and options that the `pcre2` crate leaves out.

use pcre2_sys::*;
use std::ffi::CStr;
use std::ptr::{NonNull, null_mut};

pub use pcre2_sys::{
    PCRE2_ALT_CIRCUMFLEX as CIRCUMFLEX_AT_END, PCRE2_ANCHORED as ANCHORED, PCRE2_CASELESS as CASELESS,
    PCRE2_DOLLAR_ENDONLY as DOLLAR_END_ONLY, PCRE2_DOTALL as DOT_ALL, PCRE2_DUPNAMES as DUPLICATE_NAMES,
    PCRE2_EXTENDED as EXTENDED, PCRE2_MULTILINE as MULTILINE, PCRE2_NO_AUTO_CAPTURE as NO_AUTO_CAPTURE,
    PCRE2_NO_AUTO_POSSESS as NO_AUTO_POSSESS, PCRE2_NO_START_OPTIMIZE as NO_START_OPTIMIZE,
    PCRE2_UCP as UNICODE_PROPERTIES, PCRE2_UNGREEDY as UNGREEDY, PCRE2_UTF as UTF,
};

pub const VERSION: (u32, u32) = (PCRE2_MAJOR, PCRE2_MINOR);
const UNSET: usize = usize::MAX;
const JIT_STACK: (usize, usize) = (32 << 10, 192 << 10);

pub struct Regex {
    code: NonNull<pcre2_code_8>,
    is_utf: bool,
    is_machine_code: bool,
    /// With the whole match.
    pub groups: usize,
}

impl Regex {
    /// Fails with a message and an offset in the pattern.
    pub fn new(pattern: &[u8], options: u32, uses_jit: bool) -> Result<Self, (String, usize)> {
        let (mut error, mut offset) = (0, 0);
        // `\C` could leave a match inside a character, where the next one must not start.
        let options = options & !PCRE2_NO_UTF_CHECK | if options & UTF != 0 { PCRE2_NEVER_BACKSLASH_C } else { 0 };
        // SAFETY: the pattern has this length, PCRE2 checks its encoding, and a null context means the defaults.
        let code =
            unsafe { pcre2_compile_8(pattern.as_ptr(), pattern.len(), options, &mut error, &mut offset, null_mut()) };
        let code = NonNull::new(code).ok_or_else(|| (message(error), offset))?;
        // SAFETY: the code was just compiled.
        let is_machine_code = uses_jit && unsafe { pcre2_jit_compile_8(code.as_ptr(), PCRE2_JIT_COMPLETE) } == 0;
        let mut regex = Self { code, is_utf: false, is_machine_code, groups: 0 };
        regex.is_utf = regex.number(PCRE2_INFO_ALLOPTIONS) & UTF != 0;
        regex.is_machine_code &= regex.size(PCRE2_INFO_JITSIZE) > 0;
        regex.groups = regex.number(PCRE2_INFO_CAPTURECOUNT) as usize + 1;
        Ok(regex)
    }

    fn number(&self, what: u32) -> u32 {
        let mut number = 0_u32;
        // SAFETY: each caller asks for a fact that is a `uint32_t`.
        unsafe { pcre2_pattern_info_8(self.code.as_ptr(), what, (&raw mut number).cast()) };
        number
    }

    fn size(&self, what: u32) -> usize {
        let mut size = 0_usize;
        // SAFETY: each caller asks for a fact that is a `size_t`.
        unsafe { pcre2_pattern_info_8(self.code.as_ptr(), what, (&raw mut size).cast()) };
        size
    }

    pub fn is_utf(&self) -> bool {
        self.is_utf
    }

    pub fn is_machine_code(&self) -> bool {
        self.is_machine_code
    }

    /// Each named group's number and name.
    pub fn names(&self) -> Vec<(usize, &[u8])> {
        let (count, width) =
            (self.number(PCRE2_INFO_NAMECOUNT) as usize, self.number(PCRE2_INFO_NAMEENTRYSIZE) as usize);
        let mut table = std::ptr::null::<u8>();
        if count == 0 {
            return Vec::new();
        }
        // SAFETY: the fact is a pointer to `count` entries of `width` bytes, which live as long as the code.
        let table = unsafe {
            pcre2_pattern_info_8(self.code.as_ptr(), PCRE2_INFO_NAMETABLE, (&raw mut table).cast());
            std::slice::from_raw_parts(table, count * width)
        };
        let name = |entry| CStr::from_bytes_until_nul(entry).map_or(entry, CStr::to_bytes);
        table
            .chunks(width)
            .map(|entry| (usize::from(u16::from_be_bytes([entry[0], entry[1]])), name(&entry[2..])))
            .collect()
    }
}

impl Drop for Regex {
    fn drop(&mut self) {
        // SAFETY: the code is ours alone.
        unsafe { pcre2_code_free_8(self.code.as_ptr()) }
    }
}

fn message(error: i32) -> String {
    let mut buffer = [0; 256];
    // SAFETY: the buffer has this length.
    let length = unsafe { pcre2_get_error_message_8(error, buffer.as_mut_ptr(), buffer.len()) };
    String::from_utf8_lossy(&buffer[..length.max(0) as usize]).into()
}

/// Why a search gave up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Internal = 1,
    BacktrackLimit,
    RecursionLimit,
    BadUtf8,
    BadOffset,
    JitStackLimit,
}

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Bytes(&'a [u8]),
    /// Needs no check of its encoding.
    Text(&'a str),
}

/// The limits of a search, and room for its result.
pub struct Searcher {
    context: NonNull<pcre2_match_context_8>,
    stack: *mut pcre2_jit_stack_8,
    data: NonNull<pcre2_match_data_8>,
    capacity: usize,
}

/// The groups of a match, up to the last one that took part.
pub struct Found<'a> {
    offsets: &'a [[usize; 2]],
    pub mark: Option<&'a [u8]>,
}

impl Found<'_> {
    pub fn count(&self) -> usize {
        self.offsets.len()
    }

    #[inline]
    pub fn group(&self, number: usize) -> Option<std::ops::Range<usize>> {
        self.offsets.get(number).filter(|[start, _]| *start != UNSET).map(|&[start, end]| start..end)
    }
}

fn match_data(capacity: usize) -> NonNull<pcre2_match_data_8> {
    // SAFETY: a null context means the default allocator.
    NonNull::new(unsafe { pcre2_match_data_create_8(capacity as u32, null_mut()) })
        .expect("there is memory for a match")
}

impl Default for Searcher {
    fn default() -> Self {
        Self::with_stack(JIT_STACK.1)
    }
}

impl Searcher {
    /// A searcher whose machine code may use that many bytes of stack.
    pub fn with_stack(most: usize) -> Self {
        // SAFETY: null contexts mean the default allocator, and a null stack the machine's own.
        unsafe {
            let context =
                NonNull::new(pcre2_match_context_create_8(null_mut())).expect("there is memory for a context");
            let stack = pcre2_jit_stack_create_8(JIT_STACK.0, most, null_mut());
            pcre2_jit_stack_assign_8(context.as_ptr(), None, stack.cast());
            Self { context, stack, data: match_data(32), capacity: 32 }
        }
    }

    pub fn set_limits(&mut self, backtracks: u32, depth: u32) {
        // SAFETY: the context is alive.
        unsafe {
            pcre2_set_match_limit_8(self.context.as_ptr(), backtracks);
            pcre2_set_depth_limit_8(self.context.as_ptr(), depth);
        }
    }

    /// The first match from an offset. With `must_advance`, only one that starts there and is not empty.
    #[inline]
    pub fn find<'a>(
        &'a mut self,
        regex: &'a Regex,
        subject: Subject<'_>,
        start: usize,
        must_advance: bool,
    ) -> Result<Option<Found<'a>>, Failure> {
        self.search(regex, subject, start, if must_advance { PCRE2_NOTEMPTY_ATSTART | ANCHORED } else { 0 })
    }

    /// The first match from an offset. With `skips_empty`, an empty one at that offset does not count.
    #[inline]
    pub fn find_onward<'a>(
        &'a mut self,
        regex: &'a Regex,
        subject: Subject<'_>,
        start: usize,
        skips_empty: bool,
    ) -> Result<Option<Found<'a>>, Failure> {
        self.search(regex, subject, start, if skips_empty { PCRE2_NOTEMPTY_ATSTART } else { 0 })
    }

    #[inline]
    fn search<'a>(
        &'a mut self,
        regex: &'a Regex,
        subject: Subject<'_>,
        start: usize,
        options: u32,
    ) -> Result<Option<Found<'a>>, Failure> {
        let (bytes, is_checked) = match subject {
            Subject::Text(text) => (text.as_bytes(), text.is_char_boundary(start) || !regex.is_utf),
            Subject::Bytes(bytes) => (bytes, !regex.is_utf),
        };
        if start > bytes.len() {
            return Err(Failure::Internal);
        } else if regex.groups > self.capacity {
            // SAFETY: no `Found` borrows the old data any more.
            unsafe { pcre2_match_data_free_8(std::mem::replace(&mut self.data, match_data(regex.groups)).as_ptr()) };
            self.capacity = regex.groups;
        }
        let options = options | if is_checked { PCRE2_NO_UTF_CHECK } else { 0 };
        // Machine code cannot be anchored after it is compiled.
        let search = if regex.is_machine_code && is_checked && options & ANCHORED == 0 {
            pcre2_jit_match_8
        } else {
            pcre2_match_8
        };
        let data = self.data.as_ptr();
        // SAFETY: the start is within the subject, and the check of its encoding is skipped only where it is valid.
        let count = unsafe {
            search(regex.code.as_ptr(), bytes.as_ptr(), bytes.len(), start, options, data, self.context.as_ptr())
        };
        match count {
            PCRE2_ERROR_NOMATCH => Ok(None),
            PCRE2_ERROR_MATCHLIMIT => Err(Failure::BacktrackLimit),
            PCRE2_ERROR_DEPTHLIMIT => Err(Failure::RecursionLimit),
            PCRE2_ERROR_BADUTFOFFSET => Err(Failure::BadOffset),
            PCRE2_ERROR_JIT_STACKLIMIT => Err(Failure::JitStackLimit),
            PCRE2_ERROR_UTF8_ERR21..=PCRE2_ERROR_UTF8_ERR1 => Err(Failure::BadUtf8),
            ..=0 => Err(Failure::Internal),
            // SAFETY: the data holds `count` pairs until the next search, and a mark is a C string within the code.
            _ => Ok(Some(unsafe {
                let offsets = std::slice::from_raw_parts(pcre2_get_ovector_pointer_8(data).cast(), count as usize);
                let mark = pcre2_get_mark_8(data);
                Found { offsets, mark: (!mark.is_null()).then(|| CStr::from_ptr(mark.cast()).to_bytes()) }
            })),
        }
    }
}

impl Drop for Searcher {
    fn drop(&mut self) {
        // SAFETY: all three are ours alone.
        unsafe {
            pcre2_match_data_free_8(self.data.as_ptr());
            pcre2_match_context_free_8(self.context.as_ptr());
            pcre2_jit_stack_free_8(self.stack);
        }
    }
}
