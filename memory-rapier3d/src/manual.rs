//! Further pages of the manual.
