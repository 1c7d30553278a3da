//! A build that fails stops no cluster if no cluster gets it, as with an app that was retired and left in place.

use crate::engine::plan::Job;
use crate::finding::Finding;

/// Makes a warning of each such failure. A commit that breaks the build is refused all the same.
pub fn excuse_failures(job: &Job, findings: &mut [Finding]) {
    let is_dormant = job.ours.unit.as_ref().is_some_and(|unit| unit.is_dormant);
    if !is_dormant || !job.earlier.is_empty() {
        return;
    }

    for finding in findings.iter_mut().filter(|it| it.rule.is_failure) {
        finding.downgrade("though no cluster gets it");
    }
}
