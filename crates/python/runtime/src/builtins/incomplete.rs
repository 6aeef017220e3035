//! Whether what has been typed at a prompt waits for more lines.

use creole_bytecode::Diagnostic;

fn is_code(line: &&str) -> bool {
    line.trim_start().chars().next().is_some_and(|first| first != '#')
}

/// Whether the text starts a statement that only an empty line ends.
fn is_compound(text: &str) -> bool {
    let line = text.lines().find(is_code).unwrap_or_default().trim_end();
    match line.split(|it: char| !it.is_alphanumeric() && it != '_').next() {
        Some("if" | "while" | "for" | "try" | "with" | "def" | "class" | "async") => true,
        Some("match") => line.ends_with(':'),
        _ => line.starts_with('@'),
    }
}

/// Takes what the compiler had against the text, if anything.
pub fn is_incomplete(text: &str, problem: Option<&Diagnostic>) -> bool {
    let Some(Diagnostic { message, span, .. }) = problem else { return !text.ends_with('\n') && is_compound(text) };
    let is_open = ["was never closed", "unterminated triple-quoted"].iter().any(|words| message.contains(words));
    let is_at_end = !text.get(span.end as usize..).unwrap_or_default().lines().any(|line| is_code(&line));
    let last = text.lines().rfind(is_code).unwrap_or_default();
    let lacks_block = (message.contains("expected an indented block") && last.contains(':'))
        || text.lines().any(|line| line.trim_start().starts_with("try:"));
    let is_unfinished = (is_at_end && lacks_block) || last.trim_start().starts_with('@') || last.ends_with('\\');
    is_open || (is_unfinished && !text.ends_with("\n\n"))
}
