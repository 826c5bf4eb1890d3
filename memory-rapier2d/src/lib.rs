//! Exact, fast rollback for Rapier 2D.
