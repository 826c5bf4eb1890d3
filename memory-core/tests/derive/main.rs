//! `#[derive(Memory)]`, with no engine.

mod game;
mod laws;
mod nesting;
mod secrets;
mod shapes;
mod ticks;

#[test]
fn mistakes_do_not_compile_and_say_what_to_do() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
