//! Expressions that run at admission: a webhook's match conditions, and a policy's rules.

use super::parser::{Unparsed, parse};
use super::schema::{BOOL, STRING, Type};
use super::typing::Typing;

pub const WEBHOOK_VARIABLES: &[&str] = &[
    "object",
    "oldObject",
    "request",
    "authorizer",
    "namespaceObject",
];
pub const POLICY_VARIABLES: &[&str] = &[
    "object",
    "oldObject",
    "request",
    "authorizer",
    "namespaceObject",
    "params",
    "variables",
];

/// Why the server would not compile a condition, if it surely would not.
pub fn condition_fault(expression: &str, variables: &[&'static str]) -> Option<String> {
    let parsed = parse(expression);
    let fault = match &*parsed {
        Err(Unparsed::Syntax(fault)) => fault.clone(),
        Err(Unparsed::TooDeep) => return None,
        Ok(program) => {
            let typed = |name| match name {
                "request" => Type::Simple("AdmissionRequest"),
                "object" | "oldObject" => Type::Dyn,
                _ => Type::Any,
            };
            let scope = variables.iter().map(|&name| (name, typed(name))).collect();
            Typing::with_scope(scope)
                .result(&program.expr, &BOOL)
                .err()?
        }
    };
    Some(format!("is not valid CEL: {fault}"))
}

/// The type of a field of `request`, or of one of its parts.
pub fn request_field(owner: &str, field: &str) -> Option<Type<'static>> {
    Some(match (owner, field) {
        ("AdmissionRequest", "kind" | "requestKind") => Type::Simple("GroupVersionKind"),
        ("AdmissionRequest", "resource" | "requestResource") => {
            Type::Simple("GroupVersionResource")
        }
        ("AdmissionRequest", "userInfo") => Type::Simple("UserInfo"),
        ("AdmissionRequest", "dryRun") => BOOL,
        ("AdmissionRequest", "options") | ("UserInfo", "extra") => Type::Any,
        ("UserInfo", "groups") => Type::List(STRING.into()),
        (
            "AdmissionRequest",
            "name" | "namespace" | "operation" | "subResource" | "requestSubResource",
        )
        | ("AdmissionRequest", "__namespace__")
        | ("GroupVersionKind", "group" | "version" | "kind")
        | ("GroupVersionResource", "group" | "version" | "resource")
        | ("UserInfo", "username" | "uid") => STRING,
        _ => return None,
    })
}
