//! Packages that need CPython.
