//! The findings for a build (a run of Helm or kustomize) that failed or was skipped. Both mark the
//! build's `Contents` as incomplete, so that an object which was not built is not taken for one
//! that does not exist.

use std::path::Path;
use std::sync::Arc;

use crate::failure::Failure;
use crate::files::View;
use crate::finding::{FailedBuild, FailureCause, Finding, rule};
use crate::load::Contents;
use crate::model::{Obstacle, Renderable, Unrendered};
use crate::text::{File, Place};

rule!(pub BUILD_FAILED = "build-failed", Error, is_failure: true);

rule!(pub BUILD_SKIPPED = "build-skipped", Warning);

/// Why a build has no output.
#[derive(Clone)]
pub struct BuildError {
    /// What the user is told.
    pub failure: Failure,
    pub cause: FailureCause,
}

impl From<Failure> for BuildError {
    /// A file of the build could not be read, so its program was not even run.
    fn from(failure: Failure) -> Self {
        Self {
            failure,
            cause: FailureCause::Files,
        }
    }
}

/// A release or a kustomization, as the report names it.
pub struct Subject {
    pub what: Renderable,
    /// Such as "chart web" or "kustomization apps/prod".
    pub name: String,
    /// The file that stands for it.
    pub root_file: Arc<File>,
    /// The namespace that it deploys to, if that is known.
    pub namespace: Option<String>,
}

impl Subject {
    /// The file at `path`, or an empty one of that name if it cannot be read.
    pub fn file_at(path: &Path, view: &View) -> Arc<File> {
        match view.text(path) {
            Ok(file) => file,
            Err(_) => File::new(view.name(path), String::new(), Default::default()),
        }
    }

    /// Records that some or all of its objects were not seen.
    pub fn record_unrendered(&self, obstacle: Obstacle, reason: &str, contents: &mut Contents) {
        contents.unrendered.push(Unrendered {
            what: self.what,
            name: self.name.clone(),
            file: self.root_file.name.clone(),
            namespace: self.namespace.clone(),
            obstacle,
            reason: reason.to_owned(),
        });
        contents.has_gaps = true;
        contents.files = contents.files.max(1);
    }

    /// Records that it, or a part of it, was left out because it needs the network.
    ///
    /// `remote` names what is not at hand, such as "the dependency redis", and `written_in` is the file that asks for it.
    /// `contents` has what was rendered without it.
    pub fn skip(
        &self,
        remote: &str,
        written_in: &Arc<File>,
        obstacle: Obstacle,
        contents: &mut Contents,
    ) {
        let part = match self.what {
            _ if contents.files > 0 => remote.to_owned(),
            Renderable::Release => format!("the chart, for {remote},"),
            _ => format!("the build, for {remote},"),
        };

        let message = format!("{part} needs the network, and was not checked");
        let mut finding = Finding::new(BUILD_SKIPPED, Place::new(written_in, 0..0), message);
        finding.help("run `kcheck fetch`, or keep a copy of it in the repository");
        contents.findings.push(finding);

        self.record_unrendered(obstacle, &format!("{remote} needs the network"), contents);
    }

    /// The contents of a build that failed: no object, and a finding that says why.
    ///
    /// `find_culprit` gets the failure's message on one line, and returns the place that the message blames. The
    /// finding is there, or else at the root file.
    pub fn failed(
        &self,
        error: BuildError,
        find_culprit: impl FnOnce(&str) -> Option<Place>,
    ) -> Contents {
        let words: Vec<&str> = error.failure.message.split_whitespace().collect();
        let message = words.join(" ");

        let root = Place::new(&self.root_file, 0..0);
        let place = find_culprit(&message).unwrap_or_else(|| root.clone());
        let files = [Arc::clone(&self.root_file), Arc::clone(&place.file)];

        let mut finding = Finding::new(BUILD_FAILED, place, message);
        finding.help = error.failure.help;
        if finding.place.file.name != root.file.name {
            finding.related(root.clone(), "this is the build that failed");
        }
        finding.failed_build = Some(Arc::new(FailedBuild {
            root,
            cause: error.cause,
        }));

        let mut contents = Contents::default();
        contents.findings.push(finding);
        contents.note_comments(files.iter());

        let (obstacle, reason) = match error.cause {
            FailureCause::Network => (Obstacle::RemoteSource, "a remote part is out of reach"),
            FailureCause::Files | FailureCause::Machine => (Obstacle::Failed, "it did not build"),
        };
        self.record_unrendered(obstacle, reason, &mut contents);
        contents
    }
}
