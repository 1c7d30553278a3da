//! Nothing in the repository says how a folder that no deployer reads is applied. So a fault there is a note if it comes
//! only with `kubectl apply -f` of the whole folder, or if the repository's deployers would mend it on the way.

use super::duplicate_object::DUPLICATE_OBJECT;
use super::too_large_to_apply::TOO_LARGE_TO_APPLY;
use super::{Inputs, loose_patch, placeholders};
use crate::finding::{Finding, Findings, Severity};
use crate::model::variable::UNLESS_REPLACED;
use crate::project::layout;
use crate::validate::MISSING_FIELD;
use crate::validate::cel::FAILED_RULE;

/// Makes notes of such findings on an object that kcheck found by itself.
pub fn excuse_unapplied(findings: &mut Findings<'_>, inputs: &Inputs<'_>) {
    let object = findings.object;
    if object.is_deployed() {
        return;
    }

    placeholders::excuse(findings);

    let finishing = inputs.settings.finishing;
    let file_name = &object.document.provenance.file().name;
    let is_filled = finishing.fills_variables || layout::is_named_for_substitution(file_name);
    for finding in &mut findings.found {
        let is_excused = object.deployer.is_none()
            && depends_on_command(finding, object.is_built())
            || is_filled && finding.notes.iter().any(|it| it == UNLESS_REPLACED);

        if is_excused && finding.severity == Severity::Warning {
            finding.level(Severity::Note);
        }
    }

    // A chart is installed by Helm, which gets none of those patches.
    if finishing.adds_fields && object.document.provenance.chart().is_none() {
        excuse_lacking_fields(findings, inputs);
    }
}

fn depends_on_command(finding: &Finding, is_built: bool) -> bool {
    finding.rule == TOO_LARGE_TO_APPLY
        || finding.rule == MISSING_FIELD && finding.path.is_under("metadata.generateName")
        || finding.rule == DUPLICATE_OBJECT && !is_built && may_be_applied_apart(finding)
}

fn excuse_lacking_fields(findings: &mut Findings<'_>, inputs: &Inputs<'_>) {
    let may_be_lack = |finding: &Finding| {
        finding.severity == Severity::Error && [MISSING_FIELD, FAILED_RULE].contains(&finding.rule)
    };
    if !findings.found.iter().any(may_be_lack) {
        return;
    }

    let lasting = loose_patch::errors_whatever_is_added(findings.object, inputs);
    for finding in findings.found.iter_mut().filter(|it| may_be_lack(it)) {
        if !lasting
            .iter()
            .any(|it| it.rule == finding.rule && it.node == finding.node)
        {
            finding
                .level(Severity::Note)
                .note("nothing applies it, and a deployer's patches may complete it");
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
