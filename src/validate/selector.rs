//! Label selectors.

use super::check::Check;
use super::{format, metadata};
use crate::model::Node;
use crate::validate::fields::{require_format, require_one_of};

pub fn check(selector: Node<'_>, check: &mut Check<'_, '_>) {
    metadata::check_labels(selector.get("matchLabels"), check);
    for requirement in selector.get("matchExpressions").items() {
        let (key, operator, values) = (
            requirement.get("key"),
            requirement.get("operator"),
            requirement.get("values"),
        );
        require_format(key, format::qualified_name, check);
        require_one_of(operator, &["In", "NotIn", "Exists", "DoesNotExist"], check);
        match operator.str() {
            Some(name @ ("In" | "NotIn")) => {
                _ = check.require_when(values, &format!("when operator is {name}"))
            }
            Some(name @ ("Exists" | "DoesNotExist")) if values.len() > 0 => {
                check.forbid(values, &format!("when operator is {name}"));
            }
            _ => {}
        }
        if check.since(27) {
            values
                .items()
                .for_each(|value| check.format(value, format::label_value));
        }
    }
}
