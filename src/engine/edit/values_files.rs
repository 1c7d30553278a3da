//! Merges by meaning under each values file of our chart, where that chart is no copy of upstream's.
//!
//! An object or a block that our defaults switch off looks dropped. A file such as `values-prod.yaml` may switch it on,
//! and upstream's changes to it are then wanted as much as any other.

use std::path::Path;

use foldhash::HashSet;

use super::pair::{Merge, Merged};
use crate::edit::Revision;
use crate::engine::plan::Job;
use crate::failure::Result;
use crate::finding::Finding;
use crate::model::Skipped;
use crate::outcome::AccountEntry;
use crate::project::{Build, layout};

/// Makes the changes that `merged` found no place for, and puts what became of them in its account.
pub fn merge_switched_off(
    merge: &Merge<'_>,
    revision: &mut Revision,
    merged: &mut Merged,
) -> Result<()> {
    if merged.absent.is_empty() {
        return Ok(());
    }

    for values in values_files(merge.job) {
        let mut job = merge.job.clone();
        job.ours.settings.values = vec![values.clone()];

        let ours = job.ours.load()?;
        if let Some(failure) = ours.unread().next() {
            merged.outcome.skipped.push(Skipped {
                file: values,
                reason: format!("nothing was synced with these values: {}", failure.message),
            });
            continue;
        }

        let with_values = Merge {
            job: &job,
            ours: &ours,
            ..*merge
        };
        let result = with_values.run_for(Some(&merged.absent), revision)?;
        adopt(result, merged);

        if merged.absent.is_empty() {
            break;
        }
    }
    Ok(())
}

/// The values files in our chart's folder. There are none if the user has said which values count.
fn values_files(job: &Job) -> Vec<String> {
    let view = &job.ours.view;
    let [folder] = &job.ours.paths[..] else {
        return Vec::new();
    };
    let folder = Path::new(folder);

    let is_chart = matches!(Build::in_folder(view, folder), Some(Build::Chart(_)));
    if !is_chart || !job.ours.settings.values.is_empty() {
        return Vec::new();
    }

    let listing = view.list(folder, job.ours.settings.excludes.as_ref());
    let mut files = listing.unwrap_or_default().files;
    files.retain(|file| layout::is_environment_values_file(folder, file));
    files.iter().map(|file| view.name(file)).collect()
}

/// Takes over the entries and findings of the changes for which other values have a place.
fn adopt(result: Merged, merged: &mut Merged) {
    let placed: HashSet<usize> = merged.absent.difference(&result.absent).copied().collect();
    let entries = result.outcome.account.unwrap_or_default();
    let account = merged.outcome.account.get_or_insert_default();

    for &number in &placed {
        let findings = &mut merged.outcome.findings;
        findings.retain(|finding| !is_task_of(&account[number], finding));

        let entry = &entries[number];
        let left = result.outcome.findings.iter();
        findings.extend(left.filter(|it| is_task_of(entry, it)).cloned());

        account[number] = entry.clone();
        merged.first_places[number] = result.first_places[number].clone();
    }

    merged.absent.retain(|number| !placed.contains(number));
    merged.changes += result.changes;
    merged.has_selected |= result.has_selected;
    merged.first_findings.extend(result.first_findings);
    merged.outcome.skipped.extend(result.outcome.skipped);
}

fn is_task_of(entry: &AccountEntry, finding: &Finding) -> bool {
    let mut tasks = entry.tasks.iter();
    tasks.any(|task| task.path == finding.path && task.place.order() == finding.place.order())
}
