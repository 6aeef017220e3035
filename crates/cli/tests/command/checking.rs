//! `creole check` and `creole stats`.
