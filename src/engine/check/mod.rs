//! The checks of what a run has read.

mod all_jobs;
mod compare;
pub mod lint;
mod one_job;
pub mod overlay;
pub mod review;
pub mod since;

pub use one_job::check;
