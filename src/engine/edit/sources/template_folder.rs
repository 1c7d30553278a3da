//! Recognizes a folder whose manifests are mostly templates, such as the `templates` of an Ansible role.

use std::path::{Path, PathBuf};

use crate::files::View;
use crate::load::resemblance;
use crate::project::{layout, marks_build};
use crate::template::{has_tags_outside_strings, has_template_extension};

pub struct TemplateFolder {
    /// Its manifests, and all its templates, since one may include another that is no manifest.
    pub paths: Vec<PathBuf>,
    /// A template that is a manifest.
    pub first_template: PathBuf,
}

impl TemplateFolder {
    /// `None` if most of the manifests are plain, or if there is a chart or a kustomization below the folder.
    pub fn find(view: &View, folder: &Path) -> Option<Self> {
        if !view.is_folder(folder) {
            return None;
        }

        let mut candidates = view.all_below(folder).ok()?;
        candidates.retain(|path| layout::may_hold_manifests(path) && !is_hidden(path, folder));
        if candidates.iter().any(|path| marks_build(path)) {
            return None;
        }
        candidates.sort();
        view.prepare(candidates.iter().map(PathBuf::as_path));

        let mut paths = Vec::new();
        let mut templated = Vec::new();
        let mut manifest_count = 0;
        for path in candidates {
            let Ok(file) = view.text(&path) else {
                continue;
            };
            let is_manifest = resemblance::is_manifest(&file.text);
            let is_template =
                has_template_extension(&file.name) || has_tags_outside_strings(&file.text);

            manifest_count += usize::from(is_manifest);
            if is_manifest && is_template {
                templated.push(path.clone());
            }
            if is_manifest || is_template {
                paths.push(path);
            }
        }

        if 2 * templated.len() <= manifest_count {
            return None;
        }
        Some(Self {
            paths,
            first_template: templated.swap_remove(0),
        })
    }
}

fn is_hidden(path: &Path, folder: &Path) -> bool {
    let mut names = path.strip_prefix(folder).unwrap_or(path).iter();
    names.any(|name| name != "." && name.as_encoded_bytes().starts_with(b"."))
}
