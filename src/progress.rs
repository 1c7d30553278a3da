//! How far the run has come. The work counts, and the command line draws.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

static PLANNED: AtomicU64 = AtomicU64::new(0);
static DONE: AtomicU64 = AtomicU64::new(0);

/// Adds files, builds or objects that are still to do.
pub fn plan(steps: usize) {
    PLANNED.fetch_add(steps as u64, Relaxed);
}

pub fn step() {
    DONE.fetch_add(1, Relaxed);
}

/// Steps done, and steps planned.
pub fn read() -> (u64, u64) {
    (DONE.load(Relaxed), PLANNED.load(Relaxed))
}
