//! The crate as an embedder sees it, and the rules that its parts keep among themselves.

mod environments;
mod floors;
mod interface;
