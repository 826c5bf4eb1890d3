//! Prints the heap figures of one scene, for the `compare` benchmark. With `soak` for a scene, it
//! prints the live heap over 100,000 takes.
//!
//! It is a process of its own, so that counting allocations slows nothing that is timed.

#![forbid(unsafe_code)]

use std::alloc::System;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memory_benches::{d2, d3};
use tracking_allocator::{AllocationGroupId, AllocationRegistry, AllocationTracker, Allocator};

#[global_allocator]
static ALLOCATOR: Allocator<System> = Allocator::system();

static LIVE: AtomicUsize = AtomicUsize::new(0);
static LARGEST: AtomicUsize = AtomicUsize::new(0);

struct Counter;

impl AllocationTracker for Counter {
    fn allocated(&self, _: usize, size: usize, _: usize, _: AllocationGroupId) {
        LIVE.fetch_add(size, Relaxed);
        LARGEST.fetch_max(size, Relaxed);
    }

    fn deallocated(
        &self,
        _: usize,
        size: usize,
        _: usize,
        _: AllocationGroupId,
        _: AllocationGroupId,
    ) {
        LIVE.fetch_sub(size, Relaxed);
    }
}

fn main() {
    let name = std::env::args().nth(1).expect("a scene, such as 3d/sleepy");
    AllocationRegistry::set_global_tracker(Counter).expect("set once");
    AllocationRegistry::enable_tracking();
    if name == "soak" {
        // Without sleepers each tick is written whole, and with them as its changes.
        for sleepers in [0, 400] {
            d3::measure::soak(sleepers, &|takes| {
                let live = LIVE.load(Relaxed);
                println!("{sleepers} sleepers, {takes} takes: {live} bytes live");
            });
        }
        return;
    }
    let (live, largest) = (|| LIVE.load(Relaxed), || LARGEST.swap(0, Relaxed));
    let heap = match name.split_once('/') {
        Some(("2d", scene)) => d2::measure::heap(scene, &live, &largest),
        Some(("3d", scene)) => d3::measure::heap(scene, &live, &largest),
        _ => panic!("`{name}` is not a scene such as 3d/sleepy"),
    };
    bincode::serialize_into(std::io::stdout(), &heap).expect("stdout is open");
}
