//! The syntax tree of a Go template, for those who follow a chart's templates themselves.

pub use super::go::parse;
pub use super::go::pipeline::{Command, Operand, parse as parse_pipeline};
pub use super::tree::{Arm, Node, Tag};
