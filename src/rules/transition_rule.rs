//! A change to a custom resource must meet its CRD's rules on `oldSelf`.

use super::{Inputs, Update, admission_policy};
use crate::finding::{Drift, Finding, Findings};
use crate::validate::cel;
use crate::validate::cel::FAILED_TRANSITION_RULE;

check!(Write, check);

fn check(update: &Update<'_>, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    // Between versions, the old value is whatever the conversion makes of it.
    let is_comparable =
        update.is_in_place() && update.old.identity.version() == update.new.identity.version();
    if let Some(schema) = inputs.crds.schema_of(update.new).filter(|_| is_comparable) {
        cel::check_transition(update.old, update.new, schema, findings);
    }
}

/// Lint runs rules with `optionalOldSelf`, and admission policies, as for a new resource, which an updated one is not.
pub fn drop_creation_findings(findings: &mut Vec<Finding>, drift: &[Drift]) {
    let is_created = |drift: &&Drift| drift.path.is_root() || drift.path.is_under("metadata.name");
    let created: foldhash::HashSet<_> = drift
        .iter()
        .filter(is_created)
        .map(|drift| &drift.object)
        .collect();
    findings.retain(|f| {
        f.rule != FAILED_TRANSITION_RULE && !admission_policy::is_only_on_create(f)
            || f.object
                .as_ref()
                .is_some_and(|object| created.contains(object))
    });
}
