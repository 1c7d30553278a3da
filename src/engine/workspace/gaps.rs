//! Keeps a comparison from passing on files that it could not read.
//!
//! A dead link, an LFS pointer, a submodule that was not fetched and a folder outside a sparse checkout are *gaps*:
//! each is a placeholder for content that exists elsewhere. A lint lists them as skipped. A comparison with upstream or
//! with an earlier commit would take their objects for added or removed, so it fails where a gap could change the
//! answer.
//!
//! *Ours* is the user's copy of upstream, and the *base* is the release of upstream that ours last followed. Each is
//! one *side* of a job's comparison.

use super::sides::Sides;
use crate::engine::plan::Job;
use crate::failure::{Failure, Result};
use crate::files::{Cause, Gap, View};
use crate::model::{Bundle, Object, Skipped};
use crate::paths;
use crate::project::may_hold_manifests;
use crate::read::Loaded;

/// Makes upstream and the base each list what they left unread.
pub fn list_unread(sides: &mut Sides) {
    let Some(upstream) = &mut sides.upstream else {
        return;
    };
    upstream.list_unread();

    if let Some(base) = &mut sides.base {
        base.list_unread();
        upstream.doubt_replaced_files(base);
    }
}

/// What a comparison with upstream left unread. The report must name it, since an object that seems added or removed
/// may be in an unread file.
pub fn skipped(sides: &Sides) -> Vec<Skipped> {
    let Some(upstream) = &sides.upstream else {
        return Vec::new();
    };

    let mut skipped = Vec::new();
    skipped.extend(upstream.left_unread());
    skipped.extend(sides.ours.left_unread());
    if let Some(base) = &sides.base {
        skipped.extend(base.left_unread());
    }
    skipped
}

/// Fails on the first gap that bears on one of the job's comparisons, unless the config file excludes it.
pub fn require_comparable(job: &Job, sides: &Sides) -> Result<()> {
    let commit_gaps = against_earlier_commits(job, sides);
    let upstream_gaps = against_upstream(sides);

    for gap in upstream_gaps.into_iter().chain(&commit_gaps) {
        if !is_excluded(gap, job) {
            return Err(cannot_compare(gap));
        }
    }
    Ok(())
}

fn is_excluded(gap: &Gap, job: &Job) -> bool {
    match &job.ours.settings.excludes {
        Some(excludes) => {
            let may_be_folder = true;
            excludes.cover(&paths::absolute(&gap.path), may_be_folder)
        }
        None => false,
    }
}

fn cannot_compare(gap: &Gap) -> Failure {
    let reason = gap.cause.reason();
    let remedy = gap.cause.remedy();

    let message = format!("cannot compare {}: it is {reason}", gap.name);
    let help = format!("{remedy}, or leave it out with exclude in kcheck.toml");
    Failure::new(message).help(help)
}

/// The gaps of a side that may hold manifests, and that the user has not hidden on purpose.
fn missing(side: &Loaded) -> impl Iterator<Item = &Gap> {
    let gaps = side.gaps().iter();
    gaps.filter(|gap| !gap.cause.is_hidden() && !is_stray_link(gap))
}

/// A dead link that is not named like a manifest may have led to a folder, but mostly it is a licence or build output.
fn is_stray_link(gap: &Gap) -> bool {
    gap.cause == Cause::DeadLink && !may_hold_manifests(&gap.path)
}

/// The gaps that bear on the comparison with upstream.
fn against_upstream(sides: &Sides) -> Vec<&Gap> {
    let Some(upstream) = &sides.upstream else {
        return Vec::new();
    };
    let mut gaps: Vec<&Gap> = missing(upstream).collect();

    // A path that is missing from both upstream and its base has never been compared, so it hides no change.
    if let Some(base) = &sides.base {
        gaps.retain(|gap| !base.has_skipped(&gap.name));
        gaps.extend(missing(base).filter(|gap| !upstream.has_skipped(&gap.name)));
    }

    // A gap of ours matters only if it may hold one of upstream's objects.
    let ours = &sides.ours;
    let mut upstream_objects = upstream.bundle.objects().iter();
    if missing(ours).next().is_some()
        && upstream_objects.any(|object| !has_copy(&ours.bundle, object))
    {
        gaps.extend(missing(ours));
    }
    gaps
}

/// Whether ours has an object of this kind and name, with or without a prefix to the name.
fn has_copy(ours: &Bundle, object: &Object) -> bool {
    let mut of_kind = ours.of_kind(object.group(), object.kind());
    of_kind.any(|own| own.name().ends_with(object.name()))
}

/// The gaps that bear on the comparisons with earlier commits.
fn against_earlier_commits(job: &Job, sides: &Sides) -> Vec<Gap> {
    let new = &sides.ours;
    let mut gaps = Vec::new();

    for (manifests, old) in job.earlier.iter().zip(&sides.earlier) {
        let Ok(old) = old else {
            continue;
        };
        let commit = EarlierCommit {
            job,
            view: &manifests.view,
        };

        for gap in missing(new) {
            if commit.hides_change(gap, old) {
                gaps.push(gap.clone());
            }
        }

        for gap in missing(old) {
            // A commit that mends a link must not be stopped by it.
            if gap.cause != Cause::DeadLink && commit.hides_change(gap, new) {
                gaps.push(gap.clone());
            }
        }

        gaps.extend(commit.moved_submodules());
    }
    gaps
}

/// A commit that a job is compared with.
struct EarlierCommit<'a> {
    job: &'a Job,
    view: &'a View,
}

impl EarlierCommit<'_> {
    /// Whether a gap on one side of the comparison may hide a change.
    fn hides_change(&self, gap: &Gap, other_side: &Loaded) -> bool {
        match gap.cause {
            Cause::Sparse => self.is_changed(gap),
            // A job with a focus is run by the commit hook, which must not refuse a commit for moving a submodule that
            // its author has no need of.
            Cause::Submodule if self.job.focus.is_none() => self.is_changed(gap),
            _ => {
                let mut objects = other_side.bundle.objects().iter();
                objects.any(|object| gap.holds(&object.document.provenance.file().name))
            }
        }
    }

    /// Whether git has other content at the gap's path now than at this commit.
    fn is_changed(&self, gap: &Gap) -> bool {
        self.job.ours.view.differs_from(self.view, &gap.path)
    }

    /// The submodules that are not checked out at this commit, have moved since, and hold a path that the job reads.
    ///
    /// A bundle's own gaps do not list them all. A build may draw on a submodule outside its own folder, and the job's
    /// path may itself lie within one.
    fn moved_submodules(&self) -> Vec<Gap> {
        let Ok(repository) = self.view.repository() else {
            return Vec::new();
        };
        let top = paths::from_here(&repository.top);

        let mut moved = Vec::new();
        for gap in self.view.not_checked_out(&top) {
            if self.is_changed(&gap) && self.is_read_from(&gap) {
                moved.push(gap);
            }
        }
        moved
    }

    fn is_read_from(&self, submodule: &Gap) -> bool {
        let folder = paths::absolute(&submodule.path);
        let read = self.job.ours.paths_read();
        read.iter().any(|path| path.starts_with(&folder))
    }
}
