//! Reads helmfiles, and follows their releases to the charts, kustomizations and folders of this repository.
//!
//! helmfile itself is never run, since it would run the hooks and commands that a helmfile names. Whatever comes from a
//! command, the machine's environment or a secret store is a hole.
//!
//! 1. `environments.rs` finds the helmfiles that no other uses, and makes a unit of each of their environments.
//!    `installation.rs` gathers the sources of one environment, through all the helmfiles that it includes.
//! 2. `state.rs` loads one helmfile for one environment, with its parts and bases. helmfile calls the result a *state*.
//!    `state_values.rs` works out the values that its templates see.
//! 3. `release.rs` completes each release from the templates that it inherits, and fills in its expressions.
//! 4. `chart.rs` finds what a release installs, and `chart_values.rs` the values that it gives the chart.
//!    `values_document.rs` hands those to Helm with their lines.
//!
//! They all read through `reader.rs`, which renders templates and notes each path that it is asked for. `value.rs` has
//! the tree that they pass around, in which each value keeps its line, and `obstruction.rs` says why a step gave up.

mod chart;
mod chart_values;
mod environments;
mod installation;
mod obstruction;
mod reader;
mod release;
mod state;
mod state_values;
mod value;
mod values_document;

pub use environments::{is_named_as_helmfile, may_be_helmfile, take_environments};
