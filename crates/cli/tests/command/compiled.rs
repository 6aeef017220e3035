//! Compiled files.
