//! The `#[builtins]` attribute and the `Trace` derive.

mod builtins;
mod trace;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Turns the functions of `impl Name { … }` into the table `Name::BUILTINS`, and declares `Name`.
///
/// A function's signature is its guest signature. A first parameter `cx: &mut Cx` is not the guest's, a trailing
/// `_` (or else a leading one) is dropped from every name, and the result is anything that converts to a `Value`, or a `Result` of it.
///
/// | Parameter | Takes |
/// |---|---|
/// | `x: T` | a required argument, converted by `FromArg` under the rules of the builtin's language |
/// | `x: Option<T>` | an optional one; null is `None` too, unless `T` is `Value` or `&Value` |
/// | `#[default(1)] x: T` | an optional one, with a default written in Rust |
/// | `#[named] x: …` | one that can only be passed by name |
/// | `x: Reference` | a variable, by reference |
/// | `x: &[Value]` | the remaining positional arguments |
/// | `x: Keywords` | the remaining named arguments |
///
/// On a function, `#[name("…")]` gives the guest's name (repeat it for aliases), and `#[intrinsic(Kind)]` says
/// which `Intrinsic` it agrees with. With `#[rest_by_reference]`, the remaining arguments are references.
/// `#[quick(f)]` gives the builtin a `Quick` form, which one that cannot change the worker has anyway.
#[proc_macro_attribute]
pub fn builtins(_: TokenStream, item: TokenStream) -> TokenStream {
    builtins::expand(parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Traces every field. Wrap a field in `Untraced` if its type holds no guest values.
#[proc_macro_derive(Trace)]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    trace::expand(&parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}
