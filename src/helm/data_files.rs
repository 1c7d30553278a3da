//! The files that a chart's templates read with `.Files`, such as `files/rbac.yaml`.
//!
//! What a template copies from such a file is edited in that file. It may be whole objects, or a part of the file's
//! data, as in `toYaml $role.rules` after `$role := .Files.Get "files/role.yaml" | fromYaml`.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock, OnceLock};

use globset::GlobBuilder;
use regex::Regex;

use super::actions::{actions, quoted_strings};
use super::files::{ChartFiles, is_template};
use crate::load::{self, documents};
use crate::model::{Document, Node, Object};
use crate::settings::Settings;
use crate::text::File;

/// The name of a template's variable.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\w+").expect("it is valid"));

/// The keys after a variable or a bracket: `.rules` in `$role.rules` and in `(… | fromYaml).rules`.
static KEYS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\$\w+|\))((?:\.\w+)+)").expect("it is valid"));

/// The text files of a chart that are no templates, and that the user can edit.
pub struct DataFiles(Vec<DataFile>);

/// A file is parsed only when an edit asks for it.
struct DataFile {
    /// From the chart's folder.
    path: PathBuf,
    file: Arc<File>,
    data: OnceLock<Option<Document>>,
    objects: OnceLock<Vec<Object>>,
}

impl DataFiles {
    pub fn new(files: &ChartFiles) -> Self {
        let mut data_files = Vec::new();

        for (path, chart_file) in &files.by_path {
            if !chart_file.is_packed
                && !is_template(path)
                && let Some(file) = &chart_file.file
            {
                data_files.push(DataFile {
                    path: path.clone(),
                    file: Arc::clone(file),
                    data: OnceLock::new(),
                    objects: OnceLock::new(),
                });
            }
        }
        Self(data_files)
    }

    /// The parts of files that an expression may have written. `template` is the text that defines its variables.
    pub fn outputs_of(&self, expression: &str, template: &str) -> Vec<Node<'_>> {
        let mut code = vec![expression];
        for variable in VARIABLE.find_iter(expression) {
            code.extend(assignments_to(variable.as_str(), template));
        }

        let mut outputs = Vec::new();
        for data_file in self.read_by(&code) {
            let Some(root) = data_file.root() else {
                continue;
            };

            for found in code.iter().flat_map(|code| KEYS.captures_iter(code)) {
                let mut keys = found[1].split('.').skip(1);
                outputs.extend(keys.try_fold(root, |node, key| node.find(key)));
            }

            // `get $role "rules"` and `index $role "rules"` have the key in quotes.
            outputs.extend(quoted_strings(expression).filter_map(|key| root.find(key)));
            outputs.push(root);
        }
        outputs
    }

    /// The root of the object with the kind and name of `built`, in the files that a template reads.
    pub fn object_like(&self, built: Node<'_>, template: &str) -> Option<Node<'_>> {
        let code: Vec<&str> = actions(template).collect();
        let kind = built.get("kind").text();
        let name = built.at("metadata.name").text();

        let mut objects = self.read_by(&code).into_iter().flat_map(DataFile::objects);
        let object = objects.find(|object| object.kind() == kind && object.name() == name)?;
        Some(object.root())
    }

    /// The files that these actions name, by their path or by a pattern.
    fn read_by(&self, code: &[&str]) -> Vec<&DataFile> {
        let reading = code.iter().filter(|action| action.contains(".Files"));
        let mut read = Vec::new();

        for pattern in reading.flat_map(|action| quoted_strings(action)) {
            // In Helm's patterns `**` crosses folders wherever it stands, as in `files/**.yaml`.
            let mut builder = GlobBuilder::new(pattern);
            builder.literal_separator(!pattern.contains("**"));
            let Ok(glob) = builder.build() else {
                continue;
            };

            let matcher = glob.compile_matcher();
            read.extend(self.0.iter().filter(|file| matcher.is_match(&file.path)));
        }
        read
    }
}

impl DataFile {
    /// `None` unless the file is one YAML document.
    fn root(&self) -> Option<Node<'_>> {
        let parse = || load::parse_data(&self.file).ok().flatten();
        Some(self.data.get_or_init(parse).as_ref()?.root())
    }

    fn objects(&self) -> &[Object] {
        let parse = || documents::objects_in(&self.file, &Settings::default());
        self.objects.get_or_init(parse)
    }
}

/// The code on the right of each `:=` or `=` that gives a variable its value.
fn assignments_to<'t>(variable: &str, template: &'t str) -> Vec<&'t str> {
    let mut assigned = Vec::new();

    for action in actions(template) {
        if let Some((left, right)) = action.split_once('=')
            && left.trim_matches(['-', ':', ' ']) == variable
        {
            assigned.push(right);
        }
    }
    assigned
}
