//! The first version that takes each part of CEL in a new rule. That is one after the version that brought a library:
//! a server takes only what the one before it can run, so that an upgrade can be rolled back.

use super::parser::Expr;
use super::schema::Type;

/// Older servers drop a schema's rules.
pub const FIRST_WITH_RULES: u8 = 25;
const OPTIONALS: u8 = 29;

pub struct Need {
    pub minor: u8,
    pub what: String,
}

/// For the expression itself, and not its operands.
pub fn need(expr: &Expr) -> Option<Need> {
    let named = |minor, name: &str| Need {
        minor,
        what: format!("{}()", name.trim_start_matches('.')),
    };
    let optional_syntax = || Need {
        minor: OPTIONALS,
        what: "the ? of optional values".into(),
    };
    match expr {
        Expr::Select {
            is_optional: true, ..
        } => Some(optional_syntax()),
        Expr::Call(name, _) if name == "?" || name == "[?]" => Some(optional_syntax()),
        Expr::Loop {
            name, variables, ..
        } if variables.len() == 2 => Some(Need {
            minor: 33,
            what: format!("{name}() with two variables"),
        }),
        Expr::Call(name, _) | Expr::Loop { name, .. } => {
            function(name).map(|minor| named(minor, name))
        }
        _ => None,
    }
}

/// Methods of a library's own types are left out, since the call that makes such a value decides.
fn function(name: &str) -> Option<u8> {
    Some(match name {
        "optional.of" | "optional.ofNonZeroValue" | "optional.none" | "optMap" | "optFlatMap" => {
            OPTIONALS
        }
        ".hasValue" | ".value" | ".or" | ".orValue" => OPTIONALS,
        "quantity" | "isQuantity" => 29,
        ".format" | "strings.quote" | "sets.contains" | "sets.equivalent" | "sets.intersects" => 30,
        "ip" | "isIP" | "ip.isCanonical" | "cidr" | "isCIDR" => 31,
        _ if name.starts_with("format.") => 32,
        ".first" | ".last" | ".unwrapOpt" | "optional.unwrap" => 33,
        "semver" | "isSemver" => 34,
        ".sort" | "sortBy" | ".distinct" | ".reverse" | ".slice" | ".flatten" | "lists.range" => 35,
        ".includes" => 38,
        _ => return None,
    })
}

pub fn need_of_operands(operator: &str, operands: &[Type<'_>]) -> Option<Need> {
    let ("<" | "<=" | ">" | ">=", [Type::Simple(a), Type::Simple(b)]) = (operator, operands) else {
        return None;
    };
    (a != b && ![*a, *b].contains(&"null")).then(|| Need {
        minor: 29,
        what: format!("{operator} between {a} and {b}"),
    })
}

/// For a field whose name is a reserved word.
pub fn need_of_keyword(field: &str) -> Need {
    Need {
        minor: 32,
        what: format!("{field} in place of __{field}__"),
    }
}
