//! CEL, the language of `x-kubernetes-validations`: whether a CRD's rules compile, and whether a resource meets them.
//! It is the language of admission policies too, which `policy.rs` runs.

mod admission;
mod admitted;
mod compile;
mod constants;
mod cost;
mod data;
mod defaults;
mod eval;
mod lexer;
mod library;
mod parser;
mod policy;
mod resource;
mod schema;
mod signatures;
mod trail;
mod typing;
mod value;
mod versions;

use crate::finding::Unchecked;
pub use admission::{POLICY_VARIABLES, WEBHOOK_VARIABLES, condition_fault};
pub use admitted::{Admitted, Home, Label, is_stored_only_if_written};
pub use compile::check_rules;
pub use policy::{Failure, Request, run_policy};
pub use resource::{
    FAILED_RULE, FAILED_TRANSITION_RULE, check_resource, check_transition,
    fails_whatever_the_status,
};

const RULES_KEY: &str = "x-kubernetes-validations";

const UNSUPPORTED: Unchecked = Unchecked {
    noun: "CEL rule",
    why: "using a function that kcheck lacks",
};
const HOLE: Unchecked = Unchecked {
    noun: "CEL rule",
    why: "reading a value that kcheck cannot know",
};
const ONLY_IN_CLUSTER: Unchecked = Unchecked {
    noun: "CEL rule",
    why: "reading what only the cluster knows",
};
const TOO_COSTLY: Unchecked = Unchecked {
    noun: "CEL rule",
    why: "past kcheck's bound on work",
};
