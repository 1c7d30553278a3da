//! Decides which objects and list items of the two sides are one.

pub mod evidence;
pub mod items;
mod objects;
mod outcome;
mod release;
mod similarity;
pub mod stated;
pub mod successors;

pub use objects::pair;
