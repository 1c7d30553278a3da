//! Accounts for the manifests that lie beside a kustomization which does not list them, and warns when a change adds
//! one. Such a file is never deployed with the others, and nothing else says so.

use std::collections::BTreeMap;
use std::path::Path;

use crate::engine::plan::Job;
use crate::engine::workspace::Sides;
use crate::files::{self, View};
use crate::finding::{Finding, Needs, Unchecked, rule};
use crate::kustomize::{KustomizationFile, kustomization};
use crate::model::{Object, Standing};
use crate::outcome::Outcome;
use crate::paths;
use crate::text::{File, Place};

rule!(UNLISTED_FILE = "unlisted-file", Warning, needs: Needs::Before);

const UNLISTED: Unchecked = Unchecked {
    noun: "file",
    why: "that no kustomization lists, beyond what a server would refuse",
};

pub fn check(job: &Job, sides: &Sides, outcome: &mut Outcome) {
    // For each file, its first object and the folder of its kustomization.
    let mut unlisted = BTreeMap::new();
    for apart in &sides.ours.apart {
        let object = &apart.family[0];
        let name = &object.document.provenance.file().name;
        let is_in_focus = job.focus.as_ref().is_none_or(|it| it.touches_name(name));

        if is_in_focus && let Standing::Unlisted(folder) = &apart.standing {
            unlisted.entry(name).or_insert((object, folder));
        }
    }

    for (name, (object, folder)) in unlisted {
        *outcome.unchecked.entry(UNLISTED).or_default() += 1;

        let path = paths::from_here(&files::path_of(name));
        if is_new(&path, object, job, sides) {
            let finding = forgotten(&path, object, folder, &job.ours.view);
            outcome.findings.extend(finding);
        }
    }
}

/// Whether no earlier commit had the file, under this name or another.
fn is_new(path: &Path, object: &Object, job: &Job, sides: &Sides) -> bool {
    if job.earlier.is_empty() || job.earlier.iter().any(|old| old.view.is_file(path)) {
        return false;
    }

    for earlier in sides.readable_earlier() {
        for old in earlier.objects_apart() {
            let old_path = files::path_of(&old.document.provenance.file().name);
            if old.identity == object.identity && !job.ours.view.is_file(&old_path) {
                return false;
            }
        }
    }
    true
}

/// The finding for a new file, if the kustomization in `folder` would be expected to list it.
fn forgotten(path: &Path, object: &Object, folder: &Path, view: &View) -> Option<Finding> {
    let list = view.text(&kustomization::file_in(view, folder)?).ok()?;
    let entry = paths::relative(&paths::absolute(folder), &paths::absolute(path));

    let parsed = KustomizationFile::parse(&list)?;
    if is_commented_out(&entry, &list) || !belongs_in(&entry, &parsed) {
        return None;
    }

    let message = "its kustomization does not list this new file, so it is not deployed";
    let mut finding = Finding::new(UNLISTED_FILE, object.place(), message);
    finding.related(Place::new(&list, 0..0), "this is the kustomization");
    finding.help(format!(
        "list {} there, or name it in a comment there if it is left out on purpose",
        paths::with_slashes(&entry)
    ));
    Some(finding)
}

fn is_commented_out(entry: &Path, list: &File) -> bool {
    for line in list.text.lines() {
        let Some((_, comment)) = line.split_once('#') else {
            continue;
        };

        for word in comment.split([' ', '\t', '#', '"', '\'', '`', ',', '[', ']', '(', ')', '=']) {
            let word = word.trim_end_matches(['.', ':']);
            if paths::tidy(Path::new(word)) == entry {
                return true;
            }
        }
    }
    false
}

/// Whether a path from the kustomization's folder is like those that it lists: in that folder, in a folder with a listed
/// file, or with a listed file's name, as `shop/ks.yaml` is like `blog/ks.yaml`. A file in `examples/` is not.
fn belongs_in(entry: &Path, kustomization: &KustomizationFile) -> bool {
    if entry.components().count() == 1 {
        return true;
    }

    kustomization.resources().any(|resource| {
        let listed = paths::tidy(Path::new(resource));
        let is_as_deep = listed.components().count() == entry.components().count();
        listed.parent() == entry.parent() || (is_as_deep && listed.file_name() == entry.file_name())
    })
}
