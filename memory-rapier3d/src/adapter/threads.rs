//! The threads on which a large world that is awake is held and taken.

use crate::rapier::prelude::PhysicsPipeline;

/// A thread is worth waking for this many bodies, colliders and contact pairs.
#[cfg(feature = "parallel")]
const RECORDS_A_THREAD: usize = 1500;

#[cfg(feature = "parallel")]
pub type Pool = std::sync::Arc<rayon::ThreadPool>;
#[cfg(not(feature = "parallel"))]
pub type Pool = ();

/// Stands in where Rapier was built without a thread pool. Rapier's own methods come first when
/// they exist, whichever crate turned its `parallel` feature on.
#[allow(dead_code)]
pub trait NoThreadPool {
    fn thread_pool(&self) -> Option<Pool> {
        None
    }
    fn set_thread_pool(&mut self, _: Option<Pool>) {}
}

impl NoThreadPool for PhysicsPipeline {}

/// Those of the pool that a world steps on, as far as it has work for them.
pub struct Threads {
    #[cfg(feature = "parallel")]
    pool: Option<Pool>,
    pub count: usize,
}

#[cfg(feature = "parallel")]
impl Threads {
    pub fn of(pipeline: &PhysicsPipeline, records: usize) -> Self {
        if records < 2 * RECORDS_A_THREAD {
            return Self {
                pool: None,
                count: 1,
            };
        }
        let pool = pipeline.thread_pool();
        let all = (pool.as_ref()).map_or_else(rayon::current_num_threads, |pool| {
            pool.current_num_threads()
        });
        let count = all.min(records / RECORDS_A_THREAD);
        Self { pool, count }
    }

    /// Does `work` on each of `parts`, with its number. The calling thread does the first.
    pub fn each<'a, T: Send>(&self, parts: &'a mut [T], work: &'a (impl Fn(usize, &mut T) + Sync)) {
        let mut parts = parts.iter_mut().enumerate();
        if self.count == 1 {
            return parts.for_each(|(number, part)| work(number, part));
        }
        let first = parts.next();
        let spread = |scope: &rayon::Scope<'a>| {
            parts.for_each(|(number, part)| scope.spawn(move |_| work(number, part)));
            first
                .into_iter()
                .for_each(|(number, part)| work(number, part));
        };
        match &self.pool {
            Some(pool) => pool.in_place_scope(spread),
            None => rayon::in_place_scope(spread),
        }
    }
}

#[cfg(not(feature = "parallel"))]
impl Threads {
    pub fn of(_: &PhysicsPipeline, _: usize) -> Self {
        Self { count: 1 }
    }

    pub fn each<T>(&self, parts: &mut [T], work: &impl Fn(usize, &mut T)) {
        (parts.iter_mut().enumerate()).for_each(|(number, part)| work(number, part));
    }
}
