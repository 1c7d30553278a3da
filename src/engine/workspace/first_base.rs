//! Finds the base of a pair that has no kept base under its own name. A pair is an upstream and ours, the user's copy
//! of it. Its base is the release of upstream that ours last followed, which kcheck keeps in a file.
//!
//! A pair that was renamed has left its base under the old name, and takes it from there. A pair that never had a base
//! starts from the release that upstream was at when ours last changed. Starting from today's upstream instead would
//! record each change since then as the user's own choice.

use foldhash::HashSet;

use crate::base::KeptBase;
use crate::engine::plan::{Job, is_under};
use crate::failure::{Failure, Result};
use crate::model::Bundle;
use crate::read::Loaded;

/// A base, and the path that it was read from.
pub struct FoundBase {
    pub path: String,
    pub base: Loaded,
}

/// The kept base that belongs to no pair and is a release of this upstream. It fails if there are several.
///
/// A base that shares few objects with either side is of another project, and is left from a pair that was removed.
pub fn under_former_name(job: &Job, upstream: &Bundle, ours: &Bundle) -> Result<Option<FoundBase>> {
    let mut fitting = Vec::new();
    for file in &job.unowned_bases.files {
        let Some(kept) = KeptBase::read(&job.ours.view, file)? else {
            continue;
        };

        let base = kept.load([upstream, ours], &job.ours.settings)?;
        if has_most_of(upstream, &base.bundle) || has_most_of(ours, &base.bundle) {
            let path = file.clone();
            fitting.push(FoundBase { path, base });
        }
    }

    if let [first, second, ..] = &fitting[..] {
        return Err(ambiguous_base(job, &first.path, &second.path));
    }
    Ok(fitting.pop())
}

fn ambiguous_base(job: &Job, first: &str, second: &str) -> Failure {
    let pair = job.name.as_deref().unwrap_or_default();
    let own_file = job.kept_base.as_deref().unwrap_or_default();

    let message = format!("the pair {pair} has no base, and either {first} or {second} may be it");
    let help =
        format!("rename the right one to {own_file}, and delete those of pairs that are gone");
    Failure::new(message).help(help)
}

/// Whether `bundle` has at least half of the objects of `base`, by kind and name.
fn has_most_of(bundle: &Bundle, base: &Bundle) -> bool {
    let mut names = HashSet::default();
    for object in bundle.objects() {
        names.insert((object.kind(), object.name()));
    }

    let mut shared = 0;
    for object in base.objects() {
        if names.contains(&(object.kind(), object.name())) {
            shared += 1;
        }
    }
    shared > 0 && 2 * shared >= base.objects().len()
}

/// Upstream at the last commit that changed ours, or at the first after it where upstream can be read. The path that
/// comes with it is written as `git:REV:PATH`.
pub fn from_history(job: &Job, upstream: &str) -> Option<FoundBase> {
    for revision in candidate_revisions(job, upstream)? {
        let path = format!("git:{revision}:{upstream}");

        if job.ours.view.tracks(&path)
            && let Ok(base) = job.ours.at_path(&path).load()
            && base.bundle.files > 0
            && base.unread().next().is_none()
        {
            return Some(FoundBase { path, base });
        }
    }
    None
}

/// The last commit that changed ours, then each later one that changed upstream, then HEAD. `None` outside git.
fn candidate_revisions(job: &Job, upstream: &str) -> Option<Vec<String>> {
    let repository = job.ours.view.repository().ok()?;
    let upstream_paths = [upstream.to_owned()];

    // A change to a copy of upstream inside our folder is no change of ours.
    let is_inside_ours = job.ours.paths.iter().any(|ours| is_under(upstream, ours));
    let left_out: &[String] = if is_inside_ours { &upstream_paths } else { &[] };

    let mut revisions = Vec::new();
    if let Some(last) = repository.last_change(&job.ours.paths, left_out) {
        let later = repository.changes_since(&last, &upstream_paths);

        // Where that commit is HEAD, the report should call it `HEAD`.
        let is_head = repository.resolve(&last) == repository.resolve("HEAD");
        if !is_head {
            revisions.push(last);
        }
        revisions.extend(later);
    }

    revisions.push("HEAD".to_owned());
    Some(revisions)
}
