//! Expressions that run at admission: a webhook's match conditions, and a policy's rules.

use super::parser::{Expr, Unparsed, parse};
use super::schema::{BOOL, STRING, Type};
use super::typing::Typing;

pub const WEBHOOK_VARIABLES: &[&str] = &["object", "oldObject", "request", "authorizer", "namespaceObject"];
pub const POLICY_VARIABLES: &[&str] =
    &["object", "oldObject", "request", "authorizer", "namespaceObject", "params", "variables"];

/// Why the server would not compile a condition, if it surely would not.
pub fn condition_fault(expression: &str, variables: &[&'static str]) -> Option<String> {
    let parsed = parse(expression);
    let fault = match &*parsed {
        Err(Unparsed::Syntax(fault)) => fault.clone(),
        Err(Unparsed::TooDeep) => return None,
        Ok(program) if is_object_field(&program.expr) => "its result must be bool, not dyn; add == true".to_owned(),
        Ok(program) => {
            let typed = |name| if name == "request" { Type::Simple("AdmissionRequest") } else { Type::Any };
            let scope = variables.iter().map(|&name| (name, typed(name).into())).collect();
            Typing::with_scope(scope).expect(&program.expr, &BOOL, "its result").err()?
        }
    };
    Some(format!("is not valid CEL: {fault}"))
}

fn is_object_field(expr: &Expr) -> bool {
    match expr {
        Expr::Name(name) => name == "object" || name == "oldObject",
        Expr::Select { target, .. } => is_object_field(target),
        Expr::Call(name, arguments) if name == "[]" || name == ".orValue" => {
            arguments.first().is_some_and(is_object_field)
        }
        _ => false,
    }
}

/// The type of a field of `request`, or of one of its parts.
pub fn request_field(owner: &str, field: &str) -> Option<Type<'static>> {
    Some(match (owner, field) {
        ("AdmissionRequest", "kind" | "requestKind") => Type::Simple("GroupVersionKind"),
        ("AdmissionRequest", "resource" | "requestResource") => Type::Simple("GroupVersionResource"),
        ("AdmissionRequest", "userInfo") => Type::Simple("UserInfo"),
        ("AdmissionRequest", "dryRun") => BOOL,
        ("AdmissionRequest", "options") | ("UserInfo", "extra") => Type::Any,
        ("UserInfo", "groups") => Type::List(STRING.into()),
        ("AdmissionRequest", "name" | "namespace" | "operation" | "subResource" | "requestSubResource")
        | ("AdmissionRequest", "__namespace__")
        | ("GroupVersionKind", "group" | "version" | "kind")
        | ("GroupVersionResource", "group" | "version" | "resource")
        | ("UserInfo", "username" | "uid") => STRING,
        _ => return None,
    })
}
