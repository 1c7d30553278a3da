//! Keeps a comparison from passing on files that it could not read.
//!
//! A dead link, an LFS pointer, a submodule that was not fetched and a folder outside a sparse checkout each stand for
//! content that exists elsewhere. A lint lists them as skipped. A comparison with upstream or with an earlier commit
//! would take their objects for added or removed, so it fails where one of them bears on the answer.

use super::sides::Sides;
use crate::engine::plan::Job;
use crate::failure::{Failure, Result};
use crate::files::{Cause, Gap};
use crate::model::{Object, Skipped};
use crate::paths;
use crate::project::may_hold_manifests;
use crate::read::Loaded;

/// Has each side of a comparison with upstream list what it left unread.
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

/// What the report must name, since an object that seems added or removed may be in it.
pub fn skipped(sides: &Sides) -> Vec<Skipped> {
    let Some(upstream) = &sides.upstream else {
        return Vec::new();
    };
    let mut skipped = Vec::new();
    for side in [upstream, &sides.ours].into_iter().chain(&sides.base) {
        skipped.extend(side.left_unread());
    }
    skipped
}

pub fn require_comparable(job: &Job, sides: &Sides) -> Result<()> {
    let is_excluded = |gap: &Gap| {
        let excludes = job.ours.settings.excludes.as_ref();
        excludes.is_some_and(|excludes| excludes.cover(&paths::absolute(&gap.path), true))
    };

    let against_commits = against_earlier_commits(job, sides);
    match against_upstream(sides)
        .into_iter()
        .chain(&against_commits)
        .find(|gap| !is_excluded(gap))
    {
        None => Ok(()),
        Some(gap) => Err(Failure::new(format!(
            "cannot compare {}: it is {}",
            gap.name,
            gap.cause.reason()
        ))
        .help(format!(
            "{}, or leave it out with exclude in kcheck.toml",
            gap.cause.remedy()
        ))),
    }
}

/// A dead link that is not named like a manifest may have led to a folder, but mostly it is a licence or build output.
fn missing(side: &Loaded) -> impl Iterator<Item = &Gap> {
    let is_stray_link = |gap: &Gap| gap.cause == Cause::DeadLink && !may_hold_manifests(&gap.path);
    side.gaps()
        .iter()
        .filter(move |gap| !gap.cause.is_hidden() && !is_stray_link(gap))
}

/// What upstream and its base both lack has never been followed.
fn against_upstream(sides: &Sides) -> Vec<&Gap> {
    let Some(upstream) = &sides.upstream else {
        return Vec::new();
    };
    let mut gaps: Vec<&Gap> = missing(upstream).collect();
    if let Some(base) = &sides.base {
        gaps.retain(|gap| !base.has_skipped(&gap.name));
        gaps.extend(missing(base).filter(|gap| !upstream.has_skipped(&gap.name)));
    }

    let is_lacked = |object: &Object| {
        let mut of_kind = sides.ours.bundle.of_kind(object.group(), object.kind());
        !of_kind.any(|own| own.name().ends_with(object.name()))
    };
    if missing(&sides.ours).next().is_some() && upstream.bundle.objects().iter().any(is_lacked) {
        gaps.extend(missing(&sides.ours));
    }
    gaps
}

fn against_earlier_commits(job: &Job, sides: &Sides) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for (manifests, earlier) in job.earlier.iter().zip(&sides.earlier) {
        let Ok(earlier) = earlier else { continue };
        let is_changed = |gap: &Gap| job.ours.view.differs_from(&manifests.view, &gap.path);
        let bears_on = |gap: &Gap, other: &Loaded| match gap.cause {
            Cause::Sparse => is_changed(gap),
            // The hook must not refuse a commit for moving a submodule that its author has no need of.
            Cause::Submodule if job.focus.is_none() => is_changed(gap),
            _ => other
                .bundle
                .objects()
                .iter()
                .any(|object| gap.holds(&object.document.provenance.file().name)),
        };

        gaps.extend(
            missing(&sides.ours)
                .filter(|gap| bears_on(gap, earlier))
                .cloned(),
        );
        // A commit that mends a link must not be stopped by it.
        gaps.extend(
            missing(earlier)
                .filter(|gap| gap.cause != Cause::DeadLink && bears_on(gap, &sides.ours))
                .cloned(),
        );

        // A build may draw on a submodule outside its own folder, and a path may lie within one.
        let Ok(repository) = manifests.view.repository() else {
            continue;
        };
        for gap in manifests
            .view
            .not_checked_out(&paths::from_here(&repository.top))
        {
            let submodule = paths::absolute(&gap.path);
            if is_changed(&gap)
                && job
                    .ours
                    .paths_read()
                    .iter()
                    .any(|path| path.starts_with(&submodule))
            {
                gaps.push(gap);
            }
        }
    }
    gaps
}
