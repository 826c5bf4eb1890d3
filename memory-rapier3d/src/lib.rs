//! Exact, fast rollback for Rapier 3D.
