//! Scenes for the tests, examples and benchmarks.
