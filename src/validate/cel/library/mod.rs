//! CEL's operators and functions, with the libraries that Kubernetes adds. Each module answers `LACKING` to a call
//! that is not its own.

mod lists;
mod network;
mod operators;
mod patterns;
mod strings;
mod time;
mod units;

use super::UNSUPPORTED;
use super::value::{Budget, Evaluated, LACKING, Stop, Value};
use crate::model::quantity;
pub use network::Url;
pub use time::timestamp;
pub use units::Semver;

type Library = fn(&str, &[Value], &mut Budget) -> Evaluated;

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    const LIBRARIES: [Library; 7] =
        [operators::call, strings::call, patterns::call, lists::call, time::call, network::call, units::call];
    let mut answers = LIBRARIES.iter().map(|library| library(name, arguments, budget));
    answers.find(|answer| !matches!(answer, Err(Stop::Unchecked(UNSUPPORTED)))).unwrap_or(Err(LACKING))
}

pub fn type_named(name: &str) -> Option<&'static str> {
    "bool int uint double string bytes list map type null_type optional_type dyn"
        .split(' ')
        .find(|known| *known == name)
}

/// Whether the server refuses this literal as a function's last argument when it compiles the rule.
pub fn is_bad_literal(function: &str, text: &str) -> bool {
    match function {
        "duration" => quantity::duration(text).is_none(),
        "timestamp" => timestamp(text).is_none(),
        ".matches" | ".find" | ".findAll" => patterns::is_surely_invalid(text),
        _ => false,
    }
}
