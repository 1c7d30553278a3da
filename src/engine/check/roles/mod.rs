//! Checks the variables of the Ansible roles that template manifests.
//!
//! `unread_defaults` finds a default that nothing reads, and `loop_variable` a template that reads the `item` of a loop
//! that its task does not have.

mod loop_variable;
mod role;
mod unread_defaults;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use self::role::Role;
use crate::engine::plan::Job;
use crate::files::path_of;
use crate::finding::{Finding, Severity};
use crate::paths;
use crate::project::{PathSet, Source, layout};
use crate::read::Manifests;
use crate::text::File;
use crate::text::atomic::repository_of;

/// Adds the findings that the job's files in focus, or its change, are to blame for.
pub fn check(job: &Job, findings: &mut Vec<Finding>) {
    let focus = job.focus.as_deref();
    let found = find(&job.ours, focus);
    if found.is_empty() {
        return;
    }

    let mut old = Vec::new();
    if let Some(earlier) = job.earlier.first() {
        old = find(earlier, focus);
    }

    for mut finding in found {
        let name = &finding.place.file.name;
        let was_there = old.iter().any(|it| {
            it.message == finding.message && path_of(&it.place.file.name) == path_of(name)
        });

        let is_new = !job.earlier.is_empty() && !was_there;
        if !is_new && focus.is_some_and(|files| !files.touches_name(name)) {
            continue;
        }
        if was_there && job.excuses_old_findings {
            finding.predates_change = true;
            finding.level(Severity::Note).note("as before this change");
        }
        findings.push(finding);
    }
}

fn find(manifests: &Manifests, focus: Option<&PathSet>) -> Vec<Finding> {
    let roles = roles_in(manifests, focus);
    let Some(tree) = manifests.paths.first().filter(|_| !roles.is_empty()) else {
        return Vec::new();
    };

    // A playbook anywhere in the repository may read a role's defaults.
    let tree = paths::absolute(tree);
    let top = paths::from_here(repository_of(&tree).unwrap_or(&tree));
    let mut findings = unread_defaults::find(&roles, &top, &manifests.view);

    for role in &roles {
        findings.extend(loop_variable::find(role, &manifests.view));
    }
    findings
}

/// The roles among a unit's sources that have a file in focus.
fn roles_in<'a>(manifests: &'a Manifests, focus: Option<&PathSet>) -> Vec<Role<'a>> {
    let view = &manifests.view;
    let mut templates: BTreeMap<&Path, Vec<Arc<File>>> = BTreeMap::new();

    for source in manifests.unit.iter().flat_map(|unit| &unit.sources) {
        if let Source::File(path) = source
            && let Some(folder) = layout::ansible_role_folder(path)
            && focus.is_none_or(|files| files.touches(&paths::absolute(folder)))
            && view.is_folder(&folder.join("tasks"))
            && let Ok(file) = view.text(path)
            && file.text.contains("apiVersion:")
        {
            templates.entry(folder).or_default().push(file);
        }
    }

    let by_folder = templates.into_iter();
    by_folder
        .map(|(folder, templates)| Role { folder, templates })
        .collect()
}
