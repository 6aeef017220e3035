//! The kinds of token, which programs know by number. A single character is its own kind.

use std::collections::HashMap;
use std::sync::LazyLock;

const FIRST: u16 = 260;

macro_rules! kinds {
    ($($name:ident $($spelling:literal)*,)*) => {
        #[expect(non_camel_case_types, reason = "they are spelled as programs spell them")]
        enum Position { $($name),* }

        $(#[allow(dead_code)] pub const $name: u16 = FIRST + Position::$name as u16;)*

        const KINDS: &[(&str, &[&str])] = &[$((stringify!($name), &[$($spelling),*])),*];
    };
}

// In the order of their numbers. A cast is spelled without its closing parenthesis.
kinds! {
    T_LNUMBER, T_DNUMBER, T_STRING, T_NAME_FULLY_QUALIFIED, T_NAME_RELATIVE, T_NAME_QUALIFIED, T_VARIABLE,
    T_INLINE_HTML, T_ENCAPSED_AND_WHITESPACE, T_CONSTANT_ENCAPSED_STRING, T_STRING_VARNAME, T_NUM_STRING,
    T_INCLUDE "include", T_INCLUDE_ONCE "include_once", T_EVAL "eval", T_REQUIRE "require",
    T_REQUIRE_ONCE "require_once", T_LOGICAL_OR "or", T_LOGICAL_XOR "xor", T_LOGICAL_AND "and", T_PRINT "print",
    T_YIELD "yield", T_YIELD_FROM, T_INSTANCEOF "instanceof", T_NEW "new", T_CLONE "clone", T_EXIT "exit" "die",
    T_IF "if", T_ELSEIF "elseif", T_ELSE "else", T_ENDIF "endif", T_ECHO "echo", T_DO "do", T_WHILE "while",
    T_ENDWHILE "endwhile", T_FOR "for", T_ENDFOR "endfor", T_FOREACH "foreach", T_ENDFOREACH "endforeach",
    T_DECLARE "declare", T_ENDDECLARE "enddeclare", T_AS "as", T_SWITCH "switch", T_ENDSWITCH "endswitch",
    T_CASE "case", T_DEFAULT "default", T_MATCH "match", T_BREAK "break", T_CONTINUE "continue", T_GOTO "goto",
    T_FUNCTION "function", T_FN "fn", T_CONST "const", T_RETURN "return", T_TRY "try", T_CATCH "catch",
    T_FINALLY "finally", T_THROW "throw", T_USE "use", T_INSTEADOF "insteadof", T_GLOBAL "global", T_STATIC "static",
    T_ABSTRACT "abstract", T_FINAL "final", T_PRIVATE "private", T_PROTECTED "protected", T_PUBLIC "public",
    T_PRIVATE_SET "private(set)", T_PROTECTED_SET "protected(set)", T_PUBLIC_SET "public(set)", T_READONLY "readonly",
    T_VAR "var", T_UNSET "unset", T_ISSET "isset", T_EMPTY "empty", T_HALT_COMPILER "__halt_compiler", T_CLASS "class",
    T_TRAIT "trait", T_INTERFACE "interface", T_ENUM "enum", T_EXTENDS "extends", T_IMPLEMENTS "implements",
    T_NAMESPACE "namespace", T_LIST "list", T_ARRAY "array", T_CALLABLE "callable", T_LINE "__line__",
    T_FILE "__file__", T_DIR "__dir__", T_CLASS_C "__class__", T_TRAIT_C "__trait__", T_METHOD_C "__method__",
    T_FUNC_C "__function__", T_PROPERTY_C "__property__", T_NS_C "__namespace__", T_ATTRIBUTE "#[", T_PLUS_EQUAL "+=",
    T_MINUS_EQUAL "-=", T_MUL_EQUAL "*=", T_DIV_EQUAL "/=", T_CONCAT_EQUAL ".=", T_MOD_EQUAL "%=", T_AND_EQUAL "&=",
    T_OR_EQUAL "|=", T_XOR_EQUAL "^=", T_SL_EQUAL "<<=", T_SR_EQUAL ">>=", T_COALESCE_EQUAL "??=", T_BOOLEAN_OR "||",
    T_BOOLEAN_AND "&&", T_IS_EQUAL "==", T_IS_NOT_EQUAL "!=" "<>", T_IS_IDENTICAL "===", T_IS_NOT_IDENTICAL "!==",
    T_IS_SMALLER_OR_EQUAL "<=", T_IS_GREATER_OR_EQUAL ">=", T_SPACESHIP "<=>", T_SL "<<", T_SR ">>", T_INC "++",
    T_DEC "--", T_INT_CAST "(int" "(integer", T_DOUBLE_CAST "(float" "(double" "(real",
    T_STRING_CAST "(string" "(binary", T_ARRAY_CAST "(array", T_OBJECT_CAST "(object", T_BOOL_CAST "(bool" "(boolean",
    T_UNSET_CAST "(unset", T_VOID_CAST "(void", T_OBJECT_OPERATOR "->", T_NULLSAFE_OBJECT_OPERATOR "?->",
    T_DOUBLE_ARROW "=>", T_COMMENT, T_DOC_COMMENT, T_OPEN_TAG, T_OPEN_TAG_WITH_ECHO, T_CLOSE_TAG, T_WHITESPACE,
    T_START_HEREDOC, T_END_HEREDOC, T_DOLLAR_OPEN_CURLY_BRACES, T_CURLY_OPEN, T_PAAMAYIM_NEKUDOTAYIM "::",
    T_NS_SEPARATOR "\\", T_ELLIPSIS "...", T_COALESCE "??", T_POW "**", T_POW_EQUAL "**=", T_PIPE "|>",
    T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG, T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG, T_BAD_CHARACTER,
}

pub fn name(kind: i64) -> Option<&'static str> {
    let (name, _) = KINDS.get(usize::try_from(kind.checked_sub(FIRST.into())?).ok()?)?;
    Some(if kind == T_PAAMAYIM_NEKUDOTAYIM.into() { "T_DOUBLE_COLON" } else { name })
}

pub fn named(name: &str) -> Option<u16> {
    let name = if name == "T_DOUBLE_COLON" { "T_PAAMAYIM_NEKUDOTAYIM" } else { name };
    (FIRST..).zip(KINDS).find(|(_, (known, _))| *known == name).map(|(kind, _)| kind)
}

/// The kind that is always spelled so, in any case.
pub fn spelled(text: &[u8]) -> Option<u16> {
    static SPELLINGS: LazyLock<HashMap<&[u8], u16>> = LazyLock::new(|| {
        (FIRST..).zip(KINDS).flat_map(|(kind, (_, spellings))| spellings.iter().map(move |it| (it.as_bytes(), kind))).collect()
    });
    let mut buffer = [0; 16];
    let lowered = buffer.get_mut(..text.len())?;
    lowered.copy_from_slice(text);
    lowered.make_ascii_lowercase();
    SPELLINGS.get(&*lowered).copied()
}

pub fn is_keyword(kind: u16) -> bool {
    (T_INCLUDE..=T_NS_C).contains(&kind) && !matches!(kind, T_YIELD_FROM | T_PRIVATE_SET | T_PROTECTED_SET | T_PUBLIC_SET)
}

pub fn is_ignorable(kind: u16) -> bool {
    matches!(kind, T_WHITESPACE | T_COMMENT | T_DOC_COMMENT | T_OPEN_TAG)
}
