//! Games with any focus, beside a plain loop that never predicted.

#![allow(clippy::duplicate_mod)]

macro_rules! dimension {
    ($name:ident) => {
        #[path = "any"]
        mod $name {
            use memory_tests::$name as dim;

            mod focus;
        }
    };
}
dimension!(d2);
dimension!(d3);
