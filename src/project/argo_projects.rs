//! An Argo CD project decides what its Applications may do, and is often applied apart from them. So a change to its
//! file has to bring on the check of their units.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashMap;
use rayon::prelude::*;

use super::source::Source;
use super::unit::Unit;
use crate::files::{self, View};
use crate::model::Object;
use crate::paths;

/// Adds to each unit's `shaped_by` the files of the projects that its Applications name. `written` are the objects of
/// Flux and Argo CD in the repository's files.
pub fn tie_to_units(units: &mut [Unit], written: &[Object], view: &View) {
    let by_application_file = project_files(written);
    if by_application_file.is_empty() {
        return;
    }

    units.par_iter_mut().for_each(|unit| {
        let mut projects = BTreeSet::new();
        for source in unit.sources.iter().chain(&unit.shaped_by) {
            for path in source.reads(view) {
                let named = by_application_file.get(&paths::absolute(path));
                projects.extend(named.into_iter().flatten().cloned());
            }
        }
        unit.shaped_by
            .extend(projects.into_iter().map(Source::File));
    });
}

/// By the absolute path of each file with Applications, the files that define their projects.
fn project_files(written: &[Object]) -> HashMap<PathBuf, Vec<PathBuf>> {
    let file_of = |object: &Object| files::path_of(&object.document.provenance.file().name);

    let mut by_name = HashMap::<&str, Vec<PathBuf>>::default();
    for object in written {
        if object.is("argoproj.io", "AppProject") {
            let files = by_name.entry(object.name()).or_default();
            files.push(file_of(object));
        }
    }

    let mut by_file = HashMap::<PathBuf, Vec<PathBuf>>::default();
    for object in written {
        let project = match object.kind() {
            "Application" => object.at("spec.project"),
            "ApplicationSet" => object.at("spec.template.spec.project"),
            _ => continue,
        };
        if let Some(files) = by_name.get(project.text()) {
            let own = by_file.entry(paths::absolute(file_of(object))).or_default();
            own.extend_from_slice(files);
        }
    }
    by_file
}
