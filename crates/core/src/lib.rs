//! Traits, plain types and validation shared by every macroblock backend.
