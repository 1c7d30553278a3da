//! Keeps our kustomize patches on what upstream has renamed, and reports those that have lost their target.

use std::path::Path;

use crate::diff::{self, Comparison, History};
use crate::edit::{Editor, Refusal, Revision, Splice, Variables};
use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::finding::Finding;
use crate::kustomize::Kustomization;
use crate::model::{Crds, Step};
use crate::paths;
use crate::project::{Build, Source};
use crate::read::Loaded;
use crate::sync::overlay::{Overlay, Resources, StaleReference};
use crate::sync::{Pass, Unmerged};

fn kustomizations(job: &Job) -> Vec<Kustomization> {
    let sources = job
        .ours
        .sources()
        .unwrap_or_default()
        .into_iter()
        .flat_map(|(_, sources)| sources);
    let kustomization = |source: Source| match source.bare() {
        Source::Build(Build::Kustomization(kustomization)) => Some(kustomization.clone()),
        _ => None,
    };
    sources.filter_map(kustomization).collect()
}

/// Reads the patches at the first revision, and what they are applied to at the second.
fn survey<T>(
    job: &Job,
    ours: &Loaded,
    theirs: &Comparison<'_>,
    revisions: [&Revision; 2],
    then: impl FnOnce(&[StaleReference<'_>]) -> T,
) -> T {
    let [before, after] = revisions.map(|revision| job.ours.view.with_edits(revision.texts()));
    let is_upstreams = |file: &Path| {
        let is_under = |folder: &String| paths::absolute(file).starts_with(paths::absolute(folder));
        job.upstream.iter().any(is_under) && !job.owns(&file.to_string_lossy())
    };
    let read = |it: &Kustomization| {
        (
            Overlay::read(it, &before, is_upstreams),
            Resources::read(it, &after, &ours.bundle),
        )
    };
    let builds: Vec<_> = kustomizations(job).iter().map(read).collect();
    then(
        &builds
            .iter()
            .flat_map(|(overlay, resources)| overlay.stale(theirs, resources))
            .collect::<Vec<_>>(),
    )
}

/// Gives `then` what is stale in our patches, for the release as it lies in our build.
/// `None` where there is no overlay, or no upgrade to follow.
pub fn survey_release<T>(
    job: &Job,
    sides: &Sides,
    revision: &Revision,
    then: impl FnOnce(&[StaleReference<'_>]) -> T,
) -> Option<T> {
    let (base, upstream) = sides.base.as_ref().zip(sides.upstream.as_ref())?;
    if kustomizations(job).is_empty()
        || [base, upstream]
            .iter()
            .any(|side| side.unread().next().is_some())
    {
        return None;
    }
    let crds = Crds::new(&[&upstream.bundle]);
    let context = diff::Context::new(&base.bundle, &upstream.bundle, &crds, &job.ours.settings);
    let theirs = History::of_upstream(&base.bundle, &upstream.bundle, &context);
    Some(survey(job, &sides.ours, &theirs, [revision; 2], then))
}

/// Each cure that is ours to make, under the number that it is given.
pub fn splices(
    job: &Job,
    stale: &[StaleReference<'_>],
    number: impl Fn(usize, &StaleReference<'_>) -> Option<usize>,
) -> Vec<Splice> {
    let variables = Variables::default();
    let mut editor = Editor::new(&variables);
    for (index, stale) in stale
        .iter()
        .enumerate()
        .filter(|(_, it)| job.owns(&it.node.place().file.name))
    {
        if let Some((replacement, edit)) = stale.replacement.as_deref().zip(number(index, stale)) {
            // One that is refused stays stale, which is reported.
            let _: Result<(), Refusal> =
                editor.numbered(edit, |editor| editor.set(stale.node, &replacement.into()));
        }
    }
    editor.finish()
}

/// Reports what is stale, in place of lint's warning that it does nothing.
pub fn check(job: &Job, sides: &Sides, findings: &mut Vec<Finding>) {
    survey_release(job, sides, &Revision::default(), |stale| {
        findings.retain(|finding| !stale.iter().any(|it| it.explains(finding)));
        findings.extend(stale.iter().map(StaleReference::finding));
    });
}

/// Where a pass renames something in our own copy of upstream, the edits of our patches that are part of that.
pub fn companions(
    job: &Job,
    ours: &Loaded,
    theirs: &Comparison<'_>,
    revision: &Revision,
    pass: &Pass<'_>,
) -> Vec<Splice> {
    let renaming = |(due, edit)| {
        let Unmerged::Field(pending) = due else {
            return None;
        };
        let may_be_named = match &pending.difference.path.0[..] {
            [.., Step::Key(list), Step::Item(_)] => list.ends_with("ontainers"),
            [.., Step::Key(list), Step::Item(_), Step::Key(key)] => {
                list.ends_with("ontainers") && matches!(&key[..], "name" | "image")
            }
            _ => {
                pending.difference.is_of_identity()
                    || pending.difference.path.is_under("apiVersion")
            }
        };
        let is_built = due.object().document.provenance.build().is_some();
        (may_be_named && is_built).then_some((pending.change.old.document(), edit))
    };
    let renames: Vec<_> = pass.edits().filter_map(renaming).collect();
    if renames.is_empty() {
        return Vec::new();
    }
    let edit_of = |_, stale: &StaleReference<'_>| {
        renames
            .iter()
            .find(|(base, _)| std::ptr::eq(*base, &*stale.was.document))
            .map(|(_, edit)| *edit)
    };
    // Splices that overlap are found later, and no text can be made of them.
    if !crate::edit::errors_in_text(&pass.splices, false).is_empty() {
        return Vec::new();
    }
    survey(
        job,
        ours,
        theirs,
        [revision, &revision.with(&pass.splices)],
        |stale| splices(job, stale, edit_of),
    )
}
