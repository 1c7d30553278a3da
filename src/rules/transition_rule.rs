//! A change to a custom resource must meet its CRD's rules on `oldSelf`.

use super::{Inputs, Update};
use crate::diff::Comparison;
use crate::finding::{Finding, Findings};
use crate::validate::cel;

pub fn check(update: &Update<'_>, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    // Between versions, the old value is whatever the conversion makes of it.
    let is_comparable = update.pair.is_update() && update.before.identity.version() == update.after.identity.version();
    if let Some(schema) = inputs.crds.schema_of(update.after).filter(|_| is_comparable) {
        cel::check_transition(update.before, update.after, schema, findings);
    }
}

/// Lint runs rules with `optionalOldSelf` as for a new resource, which an updated one is not.
pub fn drop_creation_findings(findings: &mut Vec<Finding>, comparison: &Comparison<'_>) {
    let is_transition = |finding: &Finding| finding.rule == "failed-transition-rule";
    if findings.iter().any(is_transition) {
        let updates = comparison.pairs.iter().filter(|pair| pair.is_update());
        let updated: foldhash::HashSet<_> = updates.map(|pair| pair.forms().1.identity.key()).collect();
        findings
            .retain(|f| !is_transition(f) || !f.object.as_ref().is_some_and(|object| updated.contains(&object.key())));
    }
}
