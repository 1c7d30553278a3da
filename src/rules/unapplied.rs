//! Nothing in the repository says how a folder that no deployer reads is applied. So a fault that comes only with
//! `kubectl apply -f` of that whole folder is a guess, and a note.

use super::duplicate_object::DUPLICATE_OBJECT;
use super::too_large_to_apply::TOO_LARGE_TO_APPLY;
use crate::finding::{Finding, Findings, Severity};
use crate::project::layout;
use crate::validate::MISSING_FIELD;

/// Makes notes of such warnings on an object that kcheck found by itself.
pub fn excuse_unapplied(findings: &mut Findings<'_>) {
    if findings.object.deployer.is_some() {
        return;
    }
    let is_built = findings.object.is_built();

    for finding in &mut findings.found {
        let depends_on_command = finding.rule == TOO_LARGE_TO_APPLY
            || finding.rule == MISSING_FIELD && finding.path.is_under("metadata.generateName")
            || finding.rule == DUPLICATE_OBJECT && !is_built && may_be_applied_apart(finding);

        if depends_on_command && finding.severity == Severity::Warning {
            finding.level(Severity::Note);
        }
    }
}

/// Whether the two definitions of an object are in two files, neither of which is a stray copy of the other.
fn may_be_applied_apart(duplicate: &Finding) -> bool {
    let own = &duplicate.place.file;

    duplicate.related.iter().all(|first| {
        let other = &first.place.file;
        own.name != other.name
            && own.text != other.text
            && !layout::is_named_as_copy(&own.name)
            && !layout::is_named_as_copy(&other.name)
    })
}
