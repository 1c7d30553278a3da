//! Finds the base of a pair that has no file under its own name.
//!
//! A pair that was renamed has left its base under the old name, and takes it from there. A pair that never had one
//! starts from the release that upstream was at when ours last changed. Starting from today's upstream instead would
//! record each change since then as a choice of ours.

use foldhash::HashSet;

use crate::base::KeptBase;
use crate::engine::plan::Job;
use crate::failure::{Failure, Result};
use crate::model::Bundle;
use crate::paths;
use crate::read::Loaded;

/// The unowned base that is a release of this upstream, with its file's name. One of another project is left from a
/// pair that was removed.
pub fn under_former_name(
    job: &Job,
    upstream: &Bundle,
    ours: &Bundle,
) -> Result<Option<(String, Loaded)>> {
    let mut fitting = Vec::new();
    for file in &job.unowned_bases.files {
        let Some(kept) = KeptBase::read(&job.ours.view, file)? else {
            continue;
        };
        let base = kept.load([upstream, ours], &job.ours.settings)?;
        if has_most_of(upstream, &base.bundle) || has_most_of(ours, &base.bundle) {
            fitting.push((file.clone(), base));
        }
    }

    if let [(first, _), (second, _), ..] = &fitting[..] {
        let pair = job.name.as_deref().unwrap_or_default();
        let own_file = job.kept_base.as_deref().unwrap_or_default();
        return Err(Failure::new(format!(
            "the pair {pair} has no base, and either {first} or {second} may be it"
        ))
        .help(format!(
            "rename the right one to {own_file}, and delete those of pairs that are gone"
        )));
    }
    Ok(fitting.pop())
}

/// Whether `bundle` has at least half of the objects of `base`, by kind and name.
fn has_most_of(bundle: &Bundle, base: &Bundle) -> bool {
    let names: HashSet<_> = bundle
        .objects()
        .iter()
        .map(|object| (object.kind(), object.name()))
        .collect();
    let shared = base
        .objects()
        .iter()
        .filter(|object| names.contains(&(object.kind(), object.name())))
        .count();
    shared > 0 && 2 * shared >= base.objects().len()
}

/// Upstream at the last commit that changed ours, or at the first after it where upstream can be read. It comes with
/// its path as `git:REV:PATH`.
pub fn from_history(job: &Job, upstream: &str) -> Option<(String, Loaded)> {
    let repository = job.ours.view.repository().ok()?;
    let upstream_paths = [upstream.to_owned()];
    let is_inside_ours = job
        .ours
        .paths
        .iter()
        .any(|ours| paths::absolute(upstream).starts_with(paths::absolute(ours)));
    let left_out: &[String] = if is_inside_ours { &upstream_paths } else { &[] };

    let mut revisions = Vec::new();
    if let Some(last) = repository.last_change(&job.ours.paths, left_out) {
        let later = repository.changes_since(&last, &upstream_paths);
        // The report names HEAD where that is the same release.
        let is_head = repository.resolve(&last) == repository.resolve("HEAD");
        if !is_head {
            revisions.push(last);
        }
        revisions.extend(later);
    }
    revisions.push("HEAD".to_owned());

    for revision in revisions {
        let path = format!("git:{revision}:{upstream}");
        if job.ours.view.tracks(&path)
            && let Ok(release) = job.ours.beside(&path).load()
            && release.bundle.files > 0
            && release.unread().next().is_none()
        {
            return Some((path, release));
        }
    }
    None
}
