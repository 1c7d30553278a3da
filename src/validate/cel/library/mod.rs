//! CEL's operators and functions, with the libraries that Kubernetes adds. Each module answers `LACKING` to a call
//! that is not its own.

mod conversions;
mod formatting;
mod lists;
mod messages;
mod network;
mod operators;
mod optionals;
mod patterns;
mod strings;
mod time;
mod units;

use super::schema::Type;
use super::value::{Budget, Evaluated, LACKING, Stop, Value, error};
use super::{UNSUPPORTED, signatures};
pub use formatting::clauses;
pub use lists::sort_by_keys;
pub use network::Url;
pub use strings::FORMATS;
pub use time::{schema_duration, timestamp};
pub use units::Semver;

type Library = fn(&str, &[Value], &mut Budget) -> Evaluated;

pub fn call(name: &str, arguments: &[Value], budget: &mut Budget) -> Evaluated {
    const LIBRARIES: [Library; 10] = [
        operators::call,
        conversions::call,
        optionals::call,
        strings::call,
        patterns::call,
        lists::call,
        time::call,
        network::call,
        units::call,
        messages::call,
    ];
    let mut answers = LIBRARIES
        .iter()
        .map(|library| library(name, arguments, budget));
    let answer = answers.find(|answer| !matches!(answer, Err(Stop::Unchecked(UNSUPPORTED))));
    answer.unwrap_or_else(|| Err(mismatch(name, arguments).unwrap_or(LACKING)))
}

/// The error when a dynamic value turns out to have a type that the function does not take.
fn mismatch(name: &str, arguments: &[Value]) -> Option<Stop> {
    let types: Vec<_> = arguments.iter().map(Type::of_value).collect();
    signatures::result(signatures::overloads(name)?, &types)
        .is_none()
        .then(|| {
            let names: Vec<_> = types.iter().map(Type::name).collect();
            error(format!(
                "{} does not apply to ({})",
                name.trim_start_matches('.'),
                names.join(", ")
            ))
        })
}

pub fn type_named(name: &str) -> Option<&'static str> {
    "bool int uint double string bytes list map type null_type optional_type google.protobuf.Duration \
     google.protobuf.Timestamp net.IP net.CIDR"
        .split(' ')
        .find(|known| *known == name)
}
