//! CEL, the language of `x-kubernetes-validations`: whether a CRD's rules compile, and whether a resource meets them.

mod admission;
mod compile;
mod constants;
mod cost;
mod data;
mod defaults;
mod eval;
mod lexer;
mod library;
mod parser;
mod resource;
mod schema;
mod signatures;
mod typing;
mod value;
mod versions;

use crate::finding::Unchecked;
pub use admission::{POLICY_VARIABLES, WEBHOOK_VARIABLES, condition_fault};
pub use compile::check_rules;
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
const TOO_COSTLY: Unchecked = Unchecked {
    noun: "CEL rule",
    why: "past kcheck's bound on work",
};
