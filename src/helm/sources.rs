//! What all the templates of a chart draw on: its named templates, its values and its `appVersion`.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;
use regex::Regex;

use super::files::{ChartFiles, is_template};
use super::values::{Layers, chains};
use crate::helm::CHART;
use crate::load::documents;
use crate::model::{Document, Node};
use crate::template::{self, Dialect, Vars};
use crate::text::File;

/// How far named templates that include one another are followed.
pub const MOST_INCLUDES: usize = 6;

/// Nothing here is parsed before an edit asks for it.
pub struct ChartSources {
    pub layers: Arc<Layers>,
    description: Option<Document>,
    /// The templates that the user can edit.
    files: Vec<Arc<File>>,
    named: OnceLock<HashMap<String, NamedTemplate>>,
    globals: OnceLock<Vars>,
}

struct NamedTemplate {
    file: Arc<File>,
    body: Range<usize>,
    forms: OnceLock<Vec<Document>>,
}

impl ChartSources {
    pub fn new(files: &ChartFiles, layers: &Arc<Layers>) -> Self {
        let editable = files
            .parts
            .iter()
            .filter(|(path, part)| !part.is_packed && is_template(path));
        Self {
            layers: Arc::clone(layers),
            description: files.data(Path::new(CHART)),
            files: editable.filter_map(|(_, part)| part.file.clone()).collect(),
            named: OnceLock::new(),
            globals: OnceLock::new(),
        }
    }

    pub fn app_version(&self) -> Option<Node<'_>> {
        self.description.as_ref()?.root().find("appVersion")
    }

    /// The documents of a file or of a named template in it. A subchart's values are not known, so it has every branch.
    pub fn forms(
        &self,
        file: &Arc<File>,
        named: Option<&str>,
        knows_values: bool,
    ) -> Vec<Document> {
        let none = Vars::new();
        let known = || {
            self.globals
                .get_or_init(|| Vars::from_iter([("Values".to_owned(), self.layers.merged())]))
        };
        let expansion = template::chart::expand(
            &file.text,
            named,
            if knows_values { known() } else { &none },
        );
        expansion
            .map(|it| documents::of_expansion(file, Dialect::Go, it))
            .unwrap_or_default()
    }

    fn included_by<'s>(
        &'s self,
        code: &str,
    ) -> impl Iterator<Item = (&'s String, &'s NamedTemplate)> {
        static CALL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"\b(?:include|template) +"([^"]+)""#).expect("it is valid")
        });
        let named = self.named.get_or_init(|| {
            let of_file = |file: &Arc<File>| {
                let found = template::chart::named_templates(&file.text).into_iter();
                let entry = |(name, body)| {
                    (
                        name,
                        NamedTemplate {
                            file: Arc::clone(file),
                            body,
                            forms: OnceLock::new(),
                        },
                    )
                };
                found.map(entry).collect::<Vec<_>>()
            };
            self.files
                .iter()
                .filter(|file| file.text.contains("define"))
                .flat_map(of_file)
                .collect()
        });
        CALL.captures_iter(code)
            .filter_map(|found| named.get_key_value(&found[1]))
    }

    /// What an expression may have written: the named templates that it includes, then the values that it names.
    pub fn outputs_of(&self, expression: &str) -> Vec<Node<'_>> {
        let forms = self.included_by(expression).flat_map(|(name, it)| {
            it.forms
                .get_or_init(|| self.forms(&it.file, Some(name), true))
        });
        forms
            .map(Document::root)
            .chain(self.values_named_by(expression))
            .collect()
    }

    /// Of each chain of keys, the layer that wins comes first.
    pub fn values_named_by(&self, code: &str) -> Vec<Node<'_>> {
        let named = chains(code).filter(|keys| !keys.is_empty());
        named
            .flat_map(|keys| self.layers.all_at(&keys).collect::<Vec<_>>())
            .collect()
    }

    /// Template code, followed by the text of all that it includes.
    pub fn with_included(&self, code: &str) -> String {
        let (mut all, mut start, mut seen) = (code.to_owned(), 0, Vec::new());
        for _ in 0..MOST_INCLUDES {
            let found: Vec<_> = self.included_by(&all[start..]).collect();
            start = all.len();
            for (name, it) in found {
                if !seen.contains(&name) {
                    seen.push(name);
                    all += &it.file.text[it.body.clone()];
                }
            }
        }
        all
    }
}
