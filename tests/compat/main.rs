//! Programs that were written against a release, and must compile and pass for good.

// Later lints and deprecations are no reason to edit them.
#[allow(deprecated, clippy::all)]
mod v0_1;
#[allow(deprecated, clippy::all)]
mod v0_2;
