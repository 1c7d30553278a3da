//! Renders one chart many times, each time with some of its options set. Such a render is a *trial*.
//!
//! A trial must be cheap, so Helm runs once, for the newest Kubernetes version, and without the chart's CRDs or the
//! dependencies that are not at hand. The values that the chart leaves to its user are unknown in every trial.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::actions::{actions, chains, undefined_templates};
use super::chart::{DEFAULT_VALUES, SCHEMA};
use super::error::{Cause, HelmError};
use super::files::{ChartFile, is_crd, is_template};
use super::inputs::Inputs;
use super::options::ChartText;
use super::release::Release;
use super::{objects, output, stand_ins, unset_values};
use crate::cache::{self, Digest};
use crate::files::View;
use crate::load::Contents;
use crate::settings::Settings;
use crate::text::{File, Place};

/// A chart that is ready for trials.
pub struct Trials<'a> {
    inputs: Inputs<'a>,
    lacks_dependencies: bool,
}

/// Which of the chart's own checks on its values a trial has to pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guards {
    /// `fail` does nothing, so that one option which the chart refuses does not hide all the others.
    Off,
    /// `fail` stops the render.
    Templates,
    /// The values must fit `values.schema.json` as well.
    TemplatesAndSchema,
}

/// Why a trial gave no objects.
pub struct Refusal {
    pub kind: RefusalKind,
    /// The last part of Helm's message, which says what went wrong.
    pub reason: String,
    /// The lines that Helm names, from the template that it was rendering to the innermost helper. For broken YAML it
    /// is the start of the template.
    pub places: Vec<Place>,
    /// Whether the cause may be gone next time, as a full disk may.
    pub may_pass: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RefusalKind {
    /// A template's output is no YAML.
    BrokenYaml {
        /// Whether a value starts with a character that none can start with.
        has_stray_character: bool,
    },
    /// An expression fails whatever the values are that it gets, as when it reads `.Values` in the wrong scope.
    BrokenExpression,
    Schema,
    /// The chart wants more values, or others.
    Values,
    /// Helm did not judge the chart.
    NoVerdict,
}

impl<'a> Trials<'a> {
    /// `None` if the chart cannot be read, or is not one that is installed.
    pub fn new(release: &'a Release, view: &'a View, settings: &'a Settings) -> Option<Self> {
        let mut inputs = Inputs::read(release, view, settings).ok()?;
        if inputs.is_library() || inputs.is_starter() {
            return None;
        }

        let dependencies = release.chart.dependencies(view);
        let absent = inputs.files.drop_absent_dependencies(&dependencies);
        if !absent.is_empty() {
            define_absent_names(&mut inputs);
        }
        stand_ins::replace_private_files(&mut inputs);
        unset_values::fill(&mut inputs);

        inputs.files.by_path.retain(|path, _| !is_crd(path));
        inputs.files.differs_from_folder = true;
        inputs.is_trial = true;

        Some(Self {
            inputs,
            lacks_dependencies: !absent.is_empty(),
        })
    }

    /// The chart's own files, from which its options are read.
    pub fn text(&self) -> ChartText {
        let files = &self.inputs.files;
        let file_at = |name: &str| files.by_path.get(Path::new(name))?.file.clone();
        let templates = files.texts().filter(|it| it.0.starts_with("templates"));

        ChartText {
            templates: templates.map(|(_, file)| Arc::clone(file)).collect(),
            values: file_at(DEFAULT_VALUES),
            schema: file_at(SCHEMA),
        }
    }

    /// A digest of all that decides the trials and their places. `None` if they may render otherwise next time.
    pub fn digest(&self) -> Option<Digest> {
        let newest = self.inputs.settings.versions.last()?;
        let renders = output::repeatable_digest(&self.inputs, newest)?;
        let release = cache::digest([self.inputs.release.description()]);
        Some(cache::digest([
            &renders,
            &release,
            self.inputs.chart.digest(),
        ]))
    }

    /// All the chart's text files, as the user has them.
    pub fn files(&self) -> Vec<Arc<File>> {
        let texts = self.inputs.chart.files.texts();
        texts.map(|(_, file)| Arc::clone(file)).collect()
    }

    /// The values that the chart has with no option set.
    pub fn defaults(&self) -> Value {
        self.inputs.layers.merged()
    }

    /// Makes a template render nothing in all later trials.
    pub fn leave_out(&mut self, name: &str) {
        for entry in self.inputs.files.by_path.values_mut() {
            if entry.file.as_ref().is_some_and(|file| file.name == name) {
                entry.replace_text(String::new());
            }
        }
    }

    pub fn render(&self, values: &Value, guards: Guards) -> Result<Contents, Refusal> {
        let mut inputs = self.inputs.clone();
        if guards != Guards::TemplatesAndSchema {
            stand_ins::drop_schemas(&mut inputs.files);
        }
        if guards == Guards::Off {
            disarm_fail(&mut inputs);
        }

        let name = format!("{}.options.json", inputs.chart_yaml.name);
        let file = File::new(name, values.to_string(), Default::default());
        inputs.values_files.push(file);

        objects::render(&inputs).map_err(|error| self.refusal(&error))
    }

    fn refusal(&self, error: &HelmError) -> Refusal {
        let places = self.places_in(&error.failure.message);

        let kind = match error.cause {
            Cause::NoVerdict => RefusalKind::NoVerdict,
            Cause::SchemaViolation => RefusalKind::Schema,
            Cause::StoppedByTemplate => RefusalKind::Values,
            Cause::BrokenYaml {
                has_stray_character,
            } => RefusalKind::BrokenYaml {
                has_stray_character,
            },
            Cause::MissingHelper if self.lacks_dependencies => RefusalKind::Values,
            Cause::MissingHelper | Cause::WrongCall | Cause::OutOfScope => {
                RefusalKind::BrokenExpression
            }
            // The text that `tpl` runs is a value, which the user replaces.
            Cause::FailedInTpl | Cause::ChartRefused => RefusalKind::Values,
        };

        Refusal {
            kind,
            reason: error.reason(),
            places,
            may_pass: !error.is_kept,
        }
    }

    /// The lines of the chart's own templates that a message names, as in `web/templates/service.yaml:12:4`.
    fn places_in(&self, message: &str) -> Vec<Place> {
        let mut places = Vec::new();

        for word in message.split([' ', '\n', '(', ')']) {
            let mut parts = word.split(':');
            let path = parts.next().unwrap_or_default();
            if !path.contains("/templates/") || path.contains(['"', '\\']) {
                continue;
            }

            let entry = self.inputs.files.named_in_source_comment(path);
            let Some(file) = entry
                .filter(|it| !it.is_packed)
                .and_then(|it| it.file.as_ref())
            else {
                continue;
            };
            let range = match parts.next().map(str::parse) {
                Some(Ok(line)) => file.line_range(line),
                _ => 0..0,
            };
            places.push(Place::new(file, range));
        }
        places
    }
}

impl Refusal {
    /// The keys of each value that the failing line names.
    pub fn named_values(&self) -> Vec<Vec<&str>> {
        match self.places.last() {
            Some(place) => chains(&place.file.text[place.range()]).collect(),
            None => Vec::new(),
        }
    }
}

/// Defines the helpers of absent dependencies that print a name, such as `redis.fullname`. One call of such a helper would
/// otherwise stop every trial. What any other helper prints cannot be guessed.
fn define_absent_names(inputs: &mut Inputs<'_>) {
    let texts = inputs.files.texts().map(|(_, file)| file.text.as_str());

    let mut text = String::new();
    for helper in undefined_templates(texts) {
        if helper.to_lowercase().ends_with("name") {
            text += &format!("{{{{ define \"{helper}\" }}}}dependency{{{{ end }}}}\n");
        }
    }

    let helpers = ChartFile {
        bytes: text.into(),
        file: None,
        is_packed: false,
    };
    let path = Path::new("templates/_absent-dependencies.tpl");
    inputs.files.by_path.insert(path.to_owned(), helpers);
}

/// Replaces each call of `fail` by one of `and ""`, which takes the same argument and prints nothing.
fn disarm_fail(inputs: &mut Inputs<'_>) {
    for (path, entry) in &mut inputs.files.by_path {
        let Some(file) = &entry.file else {
            continue;
        };
        if !is_template(path) || !file.text.contains("fail") {
            continue;
        }

        let mut text = file.text.to_string();
        for action in actions(&file.text).filter(|action| action.contains("fail")) {
            text = text.replace(action, &without_fail(action));
        }

        entry.replace_text(text);
    }
}

fn without_fail(action: &str) -> String {
    let is_separator = |letter: char| letter.is_whitespace() || "(){}|".contains(letter);
    let mut rewritten = String::new();
    let mut is_in_string = false;

    for piece in action.split_inclusive(is_separator) {
        if !is_in_string && piece.trim_end_matches(is_separator) == "fail" {
            rewritten += &piece.replace("fail", "and \"\" ");
        } else {
            rewritten += piece;
        }

        let quotes = piece.matches(['"', '`']).count() - piece.matches("\\\"").count();
        is_in_string ^= quotes % 2 == 1;
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_of_fail_is_disarmed() {
        assert_eq!(
            without_fail(r#"- fail "it would fail now" "#),
            r#"- and ""  "it would fail now" "#
        );
        assert_eq!(without_fail(" $text | fail"), r#" $text | and "" "#);
        assert_eq!(without_fail(" .Values.fail "), " .Values.fail ");
    }
}
