//! What all the templates of a chart draw on: its named templates, its values and its `appVersion`.
//!
//! Given the code of an expression, this finds what it may have written. For
//! `include "web.labels" .` that is the body of the named template, and for `.Values.image` it is
//! that value in `values.yaml` and in each values file that overrides it (the layers). No template
//! is parsed before an edit asks for it.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;
use regex::Regex;

use super::actions::chains;
use super::chart::CHART;
use super::data_files::DataFiles;
use super::files::{ChartFiles, is_template};
use super::values::Layers;
use crate::load::documents;
use crate::model::{Document, Node};
use crate::template::{self, Dialect, Vars};
use crate::text::File;

/// How far named templates that include one another are followed.
pub const MAX_INCLUDE_DEPTH: usize = 6;

/// A call of a named template, with its name.
static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\b(?:include|template) +"([^"]+)""#).expect("it is valid"));

/// The parts of a chart that the tracers of all its templates share.
pub struct ChartSources {
    /// The chart's default values, and the values that override them.
    pub layers: Arc<Layers>,
    pub data_files: DataFiles,
    chart_yaml: Option<Document>,
    /// The template files that are not inside a package.
    editable_files: Vec<Arc<File>>,
    /// What those files `define`, by name.
    named_templates: OnceLock<HashMap<String, NamedTemplate>>,
    /// The variables that a template is expanded with: `.Values`.
    globals: OnceLock<Vars>,
}

/// One `{{ define "name" }}` block.
struct NamedTemplate {
    file: Arc<File>,
    body: Range<usize>,
    /// The body as YAML documents, for the `if` branches that the release's values may take.
    forms: OnceLock<Vec<Document>>,
}

/// Which branches of a template's `if` actions to expand.
#[derive(Clone, Copy)]
pub enum Branches {
    /// Those that the release's values may take.
    Taken,
    /// Every branch, whatever the values are.
    All,
}

impl ChartSources {
    pub fn new(files: &ChartFiles, layers: &Arc<Layers>) -> Self {
        let mut editable_files = Vec::new();
        for (path, chart_file) in &files.by_path {
            if !chart_file.is_packed
                && is_template(path)
                && let Some(file) = &chart_file.file
            {
                editable_files.push(Arc::clone(file));
            }
        }

        Self {
            layers: Arc::clone(layers),
            data_files: DataFiles::new(files),
            chart_yaml: files.document(Path::new(CHART)),
            editable_files,
            named_templates: OnceLock::new(),
            globals: OnceLock::new(),
        }
    }

    /// The `appVersion` in `Chart.yaml`.
    pub fn app_version(&self) -> Option<Node<'_>> {
        self.chart_yaml.as_ref()?.root().find("appVersion")
    }

    /// The YAML documents that a file may expand to, with a hole (a marker for an unknown value) in
    /// place of each expression. With a `template_name`, only that named template of the file is
    /// expanded.
    pub fn forms(
        &self,
        file: &Arc<File>,
        template_name: Option<&str>,
        branches: Branches,
    ) -> Vec<Document> {
        let no_globals = Vars::new();
        let globals = match branches {
            Branches::Taken => self.globals(),
            Branches::All => &no_globals,
        };

        match template::chart::expand(&file.text, template_name, globals) {
            Ok(expansion) => documents::of_expansion(file, Dialect::Go, expansion),
            Err(_) => Vec::new(),
        }
    }

    fn globals(&self) -> &Vars {
        self.globals
            .get_or_init(|| Vars::from_iter([("Values".to_owned(), self.layers.merged())]))
    }

    /// What an expression may have written: the named templates that it includes, then the values
    /// that it names.
    pub fn outputs_of(&self, expression: &str) -> Vec<Node<'_>> {
        let mut outputs = Vec::new();
        for (name, included) in self.included_by(expression) {
            let expand = || self.forms(&included.file, Some(name), Branches::Taken);
            let forms = included.forms.get_or_init(expand);
            outputs.extend(forms.iter().map(Document::root));
        }

        outputs.extend(self.values_named_by(expression));
        outputs
    }

    /// The values that template code names. For each, the layer that wins comes first.
    pub fn values_named_by(&self, code: &str) -> Vec<Node<'_>> {
        let mut values = Vec::new();
        for keys in chains(code) {
            if !keys.is_empty() {
                values.extend(self.layers.all_at(&keys));
            }
        }

        values
    }

    /// Template code, followed by the body of each named template that it includes, directly or not.
    pub fn with_included(&self, code: &str) -> String {
        let mut all_code = code.to_owned();
        let mut searched_up_to = 0;
        let mut seen_names = Vec::new();

        for _ in 0..MAX_INCLUDE_DEPTH {
            let newly_included = self.included_by(&all_code[searched_up_to..]);
            searched_up_to = all_code.len();

            for (name, included) in newly_included {
                if !seen_names.contains(&name) {
                    seen_names.push(name);
                    all_code += &included.file.text[included.body.clone()];
                }
            }
        }

        all_code
    }

    /// The named templates that this code includes directly, each with its name.
    fn included_by(&self, code: &str) -> Vec<(&String, &NamedTemplate)> {
        let by_name = self
            .named_templates
            .get_or_init(|| self.find_named_templates());

        INCLUDE
            .captures_iter(code)
            .filter_map(|call| by_name.get_key_value(&call[1]))
            .collect()
    }

    /// Collects the `define` blocks of the editable files. Of two with the same name, the later
    /// block wins.
    fn find_named_templates(&self) -> HashMap<String, NamedTemplate> {
        let mut by_name = HashMap::default();

        for file in &self.editable_files {
            if !file.text.contains("define") {
                continue;
            }

            for (name, body) in template::chart::named_templates(&file.text) {
                let named_template = NamedTemplate {
                    file: Arc::clone(file),
                    body,
                    forms: OnceLock::new(),
                };
                by_name.insert(name, named_template);
            }
        }

        by_name
    }
}
