//! Finds the references in our kustomize overlays that upstream has made stale, and the edits that mend them.
//!
//! A patch names its target, such as a Deployment or one of its containers. When upstream renames that, the reference
//! is *stale*: the patch no longer does what it did. `sync::overlay` finds such references in one kustomization. This
//! file runs that search on every kustomization of a job (one set of the user's manifests), in two cases:
//!
//! - Our overlay builds on upstream's own files, which have a new release: `with_stale_references` and `check`.
//! - Our overlay builds on our copy of upstream, in which `kcheck sync` is about to rename something:
//!   `patch_edits_for_renames`.

use std::path::Path;

use crate::diff::{self, Comparison, Difference, History};
use crate::edit::{self, Editor, Refusal, Revision, Splice, Variables};
use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::finding::Finding;
use crate::kustomize::Kustomization;
use crate::model::{Crds, Document, Step};
use crate::paths;
use crate::project::{Build, Source};
use crate::read::Loaded;
use crate::sync::overlay::{Overlay, Resources, StaleReference};
use crate::sync::{Pass, Unmerged};

/// Reports each stale reference, in place of lint's warning that its patch does nothing.
pub fn check(job: &Job, sides: &Sides, findings: &mut Vec<Finding>) {
    with_stale_references(job, sides, &Revision::default(), |stale| {
        findings.retain(|finding| !stale.iter().any(|reference| reference.explains(finding)));
        findings.extend(stale.iter().map(StaleReference::finding));
    });
}

/// Calls `use_stale` with the references that are stale for upstream's release as it lies in our build, with the edits
/// of `revision` laid over our files. It is a callback because the references borrow from what is read here.
///
/// `None` where there is no overlay, or no upgrade to follow.
pub fn with_stale_references<T>(
    job: &Job,
    sides: &Sides,
    revision: &Revision,
    use_stale: impl FnOnce(&[StaleReference<'_>]) -> T,
) -> Option<T> {
    let base = sides.base.as_ref()?;
    let upstream = sides.upstream.as_ref()?;
    if kustomizations(job).is_empty() {
        return None;
    }

    // An object that could not be read would be taken for a deleted object.
    if base.unread().next().is_some() || upstream.unread().next().is_some() {
        return None;
    }

    let crds = Crds::new(&[&upstream.bundle]);
    let context = diff::Context::new(&base.bundle, &upstream.bundle, &crds, &job.ours.settings);
    let base_to_upstream = History::base_to_upstream(&base.bundle, &upstream.bundle, &context);

    let builds = read_builds(job, &sides.ours, revision, revision);
    Some(use_stale(&stale_references(&builds, &base_to_upstream)))
}

/// Where a pass of a sync renames something in our own copy of upstream, the edits to our patches that must go with it.
/// Each has the number of the edit that renames, so that the two are made or left out together.
pub fn patch_edits_for_renames(
    job: &Job,
    ours: &Loaded,
    base_to_upstream: &Comparison<'_>,
    revision: &Revision,
    pass: &Pass<'_>,
) -> Vec<Splice> {
    let renames = renames_in(pass);
    if renames.is_empty() {
        return Vec::new();
    }

    // Splices that overlap are reported later, and no text can be made of them here.
    let has_unseen_branches = false;
    if !edit::errors_in_text(&pass.splices, has_unseen_branches).is_empty() {
        return Vec::new();
    }

    let renamed = revision.with(&pass.splices);
    let builds = read_builds(job, ours, revision, &renamed);
    let stale = stale_references(&builds, base_to_upstream);
    splices(job, &stale, |_, reference| {
        renaming_edit(&renames, reference)
    })
}

/// The splices (replacements of text) that mend those stale references which are in our own files and have a
/// replacement.
///
/// `edit_number` gets a reference and its position in `stale`. It returns the number of the edit that the splice is
/// part of, or `None` to leave that reference alone.
pub fn splices(
    job: &Job,
    stale: &[StaleReference<'_>],
    edit_number: impl Fn(usize, &StaleReference<'_>) -> Option<usize>,
) -> Vec<Splice> {
    let variables = Variables::default();
    let mut editor = Editor::new(&variables);

    for (index, reference) in stale.iter().enumerate() {
        if job.owns(&reference.node.place().file.name)
            && let Some(number) = edit_number(index, reference)
            && let Some(replacement) = reference.replacement.as_deref()
        {
            // A reference whose edit is refused stays stale, which is reported.
            let _: Result<(), Refusal> = editor.numbered(number, |editor| {
                editor.set(reference.node, &replacement.into())
            });
        }
    }
    editor.finish()
}

/// One of our kustomizations: its patches, and the resources that they are applied to.
struct OverlayBuild<'a> {
    overlay: Overlay,
    resources: Resources<'a>,
}

/// Reads the job's kustomizations. The patches and the resources are each read with their own edits laid over them.
fn read_builds<'a>(
    job: &Job,
    ours: &'a Loaded,
    patch_edits: &Revision,
    resource_edits: &Revision,
) -> Vec<OverlayBuild<'a>> {
    let patch_view = patch_edits.laid_over(&job.ours.view);
    let resource_view = resource_edits.laid_over(&job.ours.view);
    let is_upstreams = |file: &Path| is_upstream_file(job, file);

    let mut builds = Vec::new();
    for kustomization in kustomizations(job) {
        builds.push(OverlayBuild {
            overlay: Overlay::read(&kustomization, &patch_view, is_upstreams),
            resources: Resources::read(&kustomization, &resource_view, &ours.bundle),
        });
    }
    builds
}

fn kustomizations(job: &Job) -> Vec<Kustomization> {
    let mut found = Vec::new();
    for (_, sources) in job.ours.sources().unwrap_or_default() {
        for source in sources {
            if let Source::Build(Build::Kustomization(kustomization)) = source.unplaced() {
                found.push(kustomization.clone());
            }
        }
    }
    found
}

fn is_upstream_file(job: &Job, file: &Path) -> bool {
    let Some(upstream) = &job.upstream else {
        return false;
    };
    paths::absolute(file).starts_with(paths::absolute(upstream))
        && !job.owns(&file.to_string_lossy())
}

fn stale_references<'a>(
    builds: &'a [OverlayBuild<'a>],
    base_to_upstream: &Comparison<'a>,
) -> Vec<StaleReference<'a>> {
    let mut stale = Vec::new();
    for build in builds {
        stale.extend(build.overlay.stale(base_to_upstream, &build.resources));
    }
    stale
}

/// An edit that changes something by which a patch may name its target.
struct Rename<'a> {
    /// The edited object's document in the base, the release of upstream that our copy last followed.
    base_document: &'a Document,
    edit_number: usize,
}

/// The renames that a pass makes in objects which come from a build.
fn renames_in<'a>(pass: &Pass<'a>) -> Vec<Rename<'a>> {
    let mut renames = Vec::new();
    for (unmerged, edit_number) in pass.edits() {
        if let Unmerged::Field(field) = unmerged
            && may_be_named_by_patch(&field.upstream_to_ours)
            && unmerged.object().is_built()
        {
            renames.push(Rename {
                base_document: field.base_to_upstream.old.document(),
                edit_number,
            });
        }
    }
    renames
}

/// Whether a difference is in a whole container, in its name or image, or in the object's own identity.
fn may_be_named_by_patch(difference: &Difference<'_>) -> bool {
    match &difference.path.0[..] {
        [.., Step::Key(list), Step::Item(_)] => is_container_list(list),
        [.., Step::Key(list), Step::Item(_), Step::Key(key)] => {
            is_container_list(list) && matches!(&key[..], "name" | "image")
        }
        _ => difference.is_of_identity() || difference.path.is_under("apiVersion"),
    }
}

/// True for `containers`, `initContainers` and `ephemeralContainers`.
fn is_container_list(key: &str) -> bool {
    key.ends_with("ontainers")
}

/// The number of the first edit that renames something in the object which a stale reference named.
fn renaming_edit(renames: &[Rename<'_>], reference: &StaleReference<'_>) -> Option<usize> {
    let target: &Document = &reference.base.document;
    let mut renames = renames.iter();
    let rename = renames.find(|rename| std::ptr::eq(rename.base_document, target))?;
    Some(rename.edit_number)
}
