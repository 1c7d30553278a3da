//! Finds the private files of a kustomization, and makes a stand-in for each.
//!
//! A private file is one that is kept out of git, such as a `.env` with passwords. Its stand-in has the same shape and
//! other values. A second build with the stand-ins then shows which fields of the output must not be printed.
//!
//! A file that only supplies values, to a generator or a chart, is private if git tracks the kustomization that names
//! it and not the file. Any other untracked file may just be new, so it is private only if git ignores it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::entries::{GeneratorKind, path_without_key};
use super::kustomization::{Kustomization, Role};
use super::kustomization_file::KustomizationFile;
use crate::build::private_files::{is_left_out, values_stand_in};
use crate::files::View;
use crate::load::StandIns;
use crate::model::{Document, Node};
use crate::paths;
use crate::text::File;

/// For each private file of a build, a file of the same name with stand-ins for its values.
pub fn stand_in_files(
    kustomization: &Kustomization,
    view: &View,
    stand_ins: &mut StandIns,
) -> Vec<Arc<File>> {
    let mut untracked = Vec::new();
    for (path, role) in &kustomization.files {
        if view.is_file(path) && !view.is_tracked(path) {
            untracked.push((path, *role));
        }
    }
    if untracked.is_empty() {
        return Vec::new();
    }

    let value_files = ValueFiles::of(kustomization, view);
    let mut files = Vec::new();

    for (path, role) in untracked {
        let usage = value_files.usage_of(path);
        let is_private = match usage {
            Some(Usage { named_in, .. }) => {
                view.is_tracked(named_in) || is_left_out(view, path, named_in)
            }
            None => is_left_out(view, path, kustomization.root_file()),
        };
        if !is_private {
            continue;
        }

        let format = match usage {
            Some(usage) => Some(usage.format),
            None => Format::of_role(role),
        };
        if let Some(format) = format {
            files.extend(stand_in_file(path, format, view, stand_ins));
        }
    }
    files
}

/// The absolute paths of a build's private files.
pub fn private_paths(kustomization: &Kustomization, view: &View) -> Vec<PathBuf> {
    let files = stand_in_files(kustomization, view, &mut StandIns::default());
    files
        .iter()
        .map(|file| paths::absolute(&file.name))
        .collect()
}

/// What a file holds, which decides how much of it a stand-in must keep for the build to work.
#[derive(Clone, Copy)]
enum Format {
    /// `KEY=value` lines. The keys are kept.
    Env,
    /// A chart's values. The keys are kept.
    ChartValues,
    /// A patch. The fields that say which object it applies to are kept.
    Patch,
    /// Objects. All is kept but the values of Secrets.
    Resources,
    /// Anything else. Nothing is kept.
    Opaque,
}

impl Format {
    /// The format of a file that does more than supply values. `None` for a kustomization file, which gets no stand-in.
    fn of_role(role: Role) -> Option<Self> {
        match role {
            Role::Patch => Some(Self::Patch),
            Role::Resource => Some(Self::Resources),
            Role::Other => Some(Self::Opaque),
            Role::Kustomization => None,
        }
    }
}

/// How a build uses a file that only supplies values.
#[derive(Clone, Copy)]
struct Usage<'a> {
    format: Format,
    /// The kustomization file that names it.
    named_in: &'a Path,
}

/// The files of a build that only supply values: env files, the files of a Secret's generator, and charts' values.
struct ValueFiles<'a> {
    view: &'a View,
    /// For a file that is named twice, the last usage counts.
    by_real_path: HashMap<PathBuf, Usage<'a>>,
}

impl<'a> ValueFiles<'a> {
    fn of(kustomization: &'a Kustomization, view: &'a View) -> Self {
        let mut value_files = Self {
            view,
            by_real_path: HashMap::default(),
        };

        for path in kustomization.paths_of(Role::Kustomization) {
            if let Ok(text) = view.text(path)
                && let Some(file) = KustomizationFile::parse(&text)
            {
                value_files.add_all_in(&file, path);
            }
        }
        value_files
    }

    fn add_all_in(&mut self, file: &KustomizationFile, named_in: &'a Path) {
        for generator in file.generators() {
            self.add(generator.envs, Format::Env, named_in);
            self.add(generator.env, Format::Env, named_in);
        }
        for generator in file.generators_of(GeneratorKind::Secret) {
            self.add(generator.files, Format::Opaque, named_in);
        }
        for chart in file.helm_charts() {
            self.add(chart.values_file, Format::ChartValues, named_in);
            self.add(chart.additional_values_files, Format::ChartValues, named_in);
        }
    }

    /// Adds the files in a field that has one path, or a list of them.
    fn add(&mut self, field: Node<'_>, format: Format, named_in: &'a Path) {
        for item in field.strings().chain(field.str()) {
            let path = named_in.with_file_name(path_without_key(item));
            let usage = Usage { format, named_in };
            self.by_real_path.insert(self.view.real(&path), usage);
        }
    }

    fn usage_of(&self, path: &Path) -> Option<Usage<'a>> {
        self.by_real_path.get(&self.view.real(path)).copied()
    }
}

/// The stand-in for a private file. `None` for a file of resources that has no Secret to hide.
fn stand_in_file(
    path: &Path,
    format: Format,
    view: &View,
    stand_ins: &mut StandIns,
) -> Option<Arc<File>> {
    let name = paths::display_name(path);
    let file = match view.text(path) {
        Ok(file) => file,
        Err(_) => File::new(&name, String::new(), Default::default()),
    };

    let text = match format {
        Format::Env => env_stand_in(&file.text, stand_ins),
        Format::ChartValues => values_stand_in(&file, stand_ins, &keeps_no_value),
        Format::Patch => values_stand_in(&file, stand_ins, &|field, _| locates_patch(field)),
        Format::Resources => secrets_stand_in(&file, stand_ins)?,
        Format::Opaque => {
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            stand_ins.text(&file_name, &file.text)
        }
    };
    Some(File::new(name, text, Default::default()))
}

/// An env file with the same keys, and stand-ins for their values.
fn env_stand_in(text: &str, stand_ins: &mut StandIns) -> String {
    let mut lines = String::new();

    for line in text.lines().map(str::trim) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }

        match line.split_once('=') {
            Some((key, "")) => lines += &format!("{key}=\n"),
            Some((key, value)) if !value.trim_matches('=').is_empty() => {
                let stand_in = stand_ins.text(key, value);
                lines += &format!("{key}={stand_in}\n");
            }
            // This may be the rest of a value of several lines, which kustomize takes for a key. So it is recorded as
            // private, and left out.
            _ => {
                stand_ins.text("", line.trim_end_matches('='));
            }
        }
    }
    lines
}

/// Whether the field with this dotted name says what a patch applies to, and not what it sets.
fn locates_patch(field: &str) -> bool {
    const KEYS: [&str; 9] = [
        "apiVersion",
        "kind",
        "name",
        "namespace",
        "mountPath",
        "op",
        "path",
        "from",
        "$patch",
    ];

    let key = field.rsplit('.').next().unwrap_or(field);
    KEYS.contains(&key)
}

/// A file of resources with stand-ins for its Secrets' values. `None` if it has no Secret.
fn secrets_stand_in(file: &Arc<File>, stand_ins: &mut StandIns) -> Option<String> {
    let documents = Document::all_in(file).ok()?;
    if !documents.iter().map(Document::root).any(is_secret) {
        return None;
    }

    let mut texts = Vec::new();
    for root in documents.iter().map(Document::root) {
        if !root.exists() {
            continue;
        }

        let mut object = root.to_plain_json();
        for section in ["data", "stringData"] {
            if is_secret(root)
                && let Some(values) = object.get_mut(section)
            {
                let name = root.at("metadata.name").text();
                stand_ins.replace(name, values, &keeps_no_value);
            }
        }
        texts.push(format!("{object}\n"));
    }
    Some(texts.join("---\n"))
}

/// A filter for stand-ins that lets no value keep its real text.
fn keeps_no_value(_field: &str, _text: &str) -> bool {
    false
}

fn is_secret(object: Node<'_>) -> bool {
    object.get("kind").is("Secret")
}
