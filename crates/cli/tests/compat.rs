//! Command lines that were written against a release, and must work for good.

// Later lints and deprecations are no reason to edit them.
#[allow(deprecated, clippy::all)]
#[path = "../../../tests/compat/v0_1/commands/mod.rs"]
mod v0_1;
#[allow(deprecated, clippy::all)]
#[path = "../../../tests/compat/v0_2/commands/mod.rs"]
mod v0_2;
