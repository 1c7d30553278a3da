//! The findings for a build (a run of Helm or kustomize) that failed or was skipped. Both mark the
//! build's `Contents` as incomplete, so that an object which was not built is not taken for one
//! that does not exist.

use std::path::Path;
use std::sync::Arc;

use crate::failure::Failure;
use crate::files::View;
use crate::finding::{Finding, rule};
use crate::load::Contents;
use crate::model::Skipped;
use crate::text::{File, Place};

rule!(pub BUILD_FAILED = "build-failed", Error, is_failure: true);

rule!(pub BUILD_SKIPPED = "build-skipped", Warning);

/// Records that a build, or a part of it, was left out because it needs the network.
///
/// `root_file` is the `Chart.yaml` or the kustomization file. `what` names the part, such as
/// "the dependency redis".
pub fn skip(root_file: &Arc<File>, what: &str, contents: &mut Contents) {
    let message = format!("{what} needs the network, and was not checked");
    let mut finding = Finding::new(BUILD_SKIPPED, Place::new(root_file, 0..0), message);
    finding.help("run without --offline, or keep a copy of it in the repository");
    contents.findings.push(finding);

    contents.skipped.push(Skipped {
        file: root_file.name.clone(),
        reason: format!("{what} needs the network"),
    });
    contents.has_gaps = true;
    contents.files = contents.files.max(1);
}

/// The contents of a build that failed: no object, and a finding at `reported_at` that says why.
///
/// `find_culprit` gets the failure's message on one line, and returns the place that the message
/// blames.
pub fn failed(
    failure: Failure,
    reported_at: &Path,
    view: &View,
    find_culprit: impl FnOnce(&str) -> Option<Place>,
) -> Contents {
    let file = match view.text(reported_at) {
        Ok(file) => file,
        Err(_) => File::new(view.name(reported_at), String::new(), Default::default()),
    };

    let words: Vec<&str> = failure.message.split_whitespace().collect();
    let message = words.join(" ");
    let culprit = find_culprit(&message);

    let mut finding = Finding::new(BUILD_FAILED, Place::new(&file, 0..0), message);
    finding.help = failure.help;
    if let Some(place) = culprit {
        finding.related(place, "the build stopped in this file");
    }

    let mut contents = Contents {
        files: 1,
        has_gaps: true,
        findings: vec![finding],
        ..Contents::default()
    };
    contents.read_from(&[file]);
    contents
}
