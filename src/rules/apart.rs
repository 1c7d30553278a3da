//! Keeps, of the findings on an object that is checked by itself, those that hold whatever a build does to it.
//!
//! Such an object has no others beside it, so only the API server's verdict counts. That is a warning, since kcheck has
//! not seen what reaches the cluster.

use super::api_lifecycle::API_REMOVED;
use super::unknown_api::UNKNOWN_API;
use crate::finding::{Finding, Rule};
use crate::model::{Apart, Node, Object, Standing};
use crate::validate::{DUPLICATE_ENTRY, INVALID_VALUE, MISSING_FIELD, UNKNOWN_FIELD, WRONG_TYPE};

/// The faults that no other field can mend.
const OF_ONE_FIELD: [&Rule; 2] = [UNKNOWN_FIELD, WRONG_TYPE];

/// The faults that need the whole object.
const OF_WHOLE_OBJECT: [&Rule; 5] = [
    MISSING_FIELD,
    INVALID_VALUE,
    DUPLICATE_ENTRY,
    API_REMOVED,
    UNKNOWN_API,
];

/// Drops the findings that may not hold, and makes the others warnings.
pub fn narrow(apart: &Apart, findings: &mut Vec<Finding>) {
    let doubt = match &apart.standing {
        Standing::Unlisted(_) => {
            // A file that lacks a required field is more likely a patch that is switched off.
            let is_patch = findings.iter().any(|finding| finding.rule == MISSING_FIELD)
                || has_directive(&apart.family[0]);
            findings.retain(|it| is_of_one_field(it) || (!is_patch && is_of_whole_object(it)));
            "if this file is applied"
        }
        Standing::Whole(fields_set) => {
            findings.retain(|it| {
                is_of_one_field(it) || (is_of_whole_object(it) && !is_within(it, fields_set))
            });
            "unless the build changes that"
        }
        Standing::Part(fields_changed) => {
            findings.retain(|finding| !is_for_helm_to_settle(finding, apart));
            findings.retain(|finding| {
                let field = finding.path.keys().last().unwrap_or_default();
                is_of_one_field(finding) && fields_changed.iter().all(|other| other != field)
            });
            "unless the build changes that"
        }
    };

    for finding in findings {
        finding.downgrade(doubt);
        // `fix` edits only the objects of a bundle.
        finding.remedy = None;
    }
}

/// Whether a fault in an unrendered chart's template rests on what only Helm knows: which branches the cluster's version
/// takes, and that a `---` ends a document even with the next one's first key right after it.
fn is_for_helm_to_settle(finding: &Finding, apart: &Apart) -> bool {
    let depends_on_cluster = |form: &Object| {
        form.at("apiVersion").is_chosen_by_capability()
            || form
                .node_at(&finding.path)
                .is_some_and(Node::is_chosen_by_capability)
    };

    apart.family.iter().any(depends_on_cluster)
        || finding.path.keys().any(|key| key.starts_with("---"))
}

fn is_of_one_field(finding: &Finding) -> bool {
    OF_ONE_FIELD.contains(&finding.rule) && !finding.path.keys().any(is_directive)
}

fn is_of_whole_object(finding: &Finding) -> bool {
    OF_WHOLE_OBJECT.contains(&finding.rule)
}

/// Whether a finding is at or below one of these fields. Each is one key at any depth, or a path from the root.
fn is_within(finding: &Finding, fields: &[&str]) -> bool {
    let path = &finding.path;
    fields
        .iter()
        .any(|field| path.is_under(field) || path.keys().any(|key| key == *field))
}

fn has_directive(object: &Object) -> bool {
    let mut nodes = object.root().descendants();
    nodes.any(|node| node.is_key() && is_directive(node.text()))
}

/// Whether a key is an instruction of a strategic merge patch, such as `$patch`.
fn is_directive(key: &str) -> bool {
    key.starts_with('$')
}
