//! The user's manifests as they would be with the edits so far. Nothing is written: the edited texts are laid over the
//! files, and read again.
//!
//! A job is one set of manifests that a command works on, and a splice replaces one range of a file.

use std::path::PathBuf;

use crate::edit::{self, Revision, Splice, VerifyError};
use crate::engine::plan::Job;
use crate::engine::workspace::Definitions;
use crate::failure::Result;
use crate::load::vars;
use crate::paths;
use crate::read::{Loaded, Manifests};

pub struct Draft<'a> {
    unedited: &'a Loaded,
    /// `None` while no file that the job reads has been edited.
    pub edited: Option<Loaded>,
    /// The edits of this job and of those before it.
    pub revision: Revision,
}

impl<'a> Draft<'a> {
    /// The first draft of a job. `revision` has the edits of earlier jobs, which may be in files that this job reads.
    pub fn first(
        job: &Job,
        unedited: &'a Loaded,
        revision: Revision,
        definitions: &Definitions,
    ) -> Result<Self> {
        let mut edited = None;

        if changes_what_is_read(&revision, job) {
            edited = Some(read(job, &revision, definitions)?);
        }
        Ok(Self {
            unedited,
            edited,
            revision,
        })
    }

    pub fn ours(&self) -> &Loaded {
        self.edited.as_ref().unwrap_or(self.unedited)
    }

    /// This draft with more splices, unless they damage a file's text or keep part of it from being read.
    pub fn with(
        &self,
        splices: &[Splice],
        job: &Job,
        definitions: &Definitions,
    ) -> std::result::Result<Self, Vec<VerifyError>> {
        let old = self.ours();
        let is_built = old
            .bundle
            .objects()
            .iter()
            .any(|object| object.document.provenance.build().is_some());
        let has_unseen_branches = is_built || !job.ours.settings.vars.is_empty();
        edit::require_none(edit::errors_in_text(splices, has_unseen_branches))?;

        let revision = self.revision.with(splices);
        let Ok(new) = read(job, &revision, definitions) else {
            return Err(vec![VerifyError::unexplained()]);
        };

        if new.findings.len() > old.findings.len() {
            return Err(damage_of_new_findings(splices, old, &new));
        }
        Ok(Self {
            unedited: self.unedited,
            edited: Some(new),
            revision,
        })
    }
}

fn changes_what_is_read(revision: &Revision, job: &Job) -> bool {
    if revision.is_empty() {
        return false;
    }

    let gets_file = |path: &String| revision.adds_file_below(&paths::absolute(path));
    let is_edited = |path: &PathBuf| revision.touches(path);
    job.ours.paths.iter().any(gets_file) || job.ours.paths_read().iter().any(is_edited)
}

fn read(job: &Job, revision: &Revision, definitions: &Definitions) -> Result<Loaded> {
    let view = revision.laid_over(&job.ours.view);
    let mut ours = Manifests {
        view,
        ..job.ours.clone()
    };

    for name in &job.ours.settings.vars_files {
        if let Some((old, new)) = revision.of(name) {
            vars::follow_edit(&mut ours.settings.vars, old, new)?;
        }
    }

    let mut loaded = ours.load()?;
    loaded.adopt_custom_resources(&[&definitions.named, &definitions.in_tree]);
    Ok(loaded)
}

/// Blames the splices at which reading now finds a fault, such as a syntax error or a build that fails.
fn damage_of_new_findings(splices: &[Splice], old: &Loaded, new: &Loaded) -> Vec<VerifyError> {
    let mut places = Vec::new();
    for finding in &new.findings {
        if old
            .findings
            .iter()
            .all(|known| known.message != finding.message)
        {
            places.push(&finding.place);
        }
    }

    let errors = edit::errors_at(splices, places.into_iter());
    if errors.is_empty() {
        vec![VerifyError::unexplained()]
    } else {
        errors
    }
}
