//! Tells a fault of a chart's template from one of a *sample*, the value that kcheck made up for an option.
//!
//! An empty field only wants more values, and an object that the chart does not make may be the user's to bring.
//! Neither is a fault.

use std::path::PathBuf;

use serde_json::Value;

use super::folded::FOLDED_LIST_ITEM;
use crate::files;
use crate::finding::{Finding, Rule, Severity, rule};
use crate::helm::options::Setting;
use crate::helm::{Refusal, RefusalKind};
use crate::load::DUPLICATE_KEY;
use crate::model::{Bundle, Node};
use crate::rules::{DANGLING_REFERENCE, MISSING_PORT, SELECTOR_MATCHES_NOTHING};
use crate::validate::{DUPLICATE_ENTRY, INVALID_VALUE, UNKNOWN_FIELD, WRONG_TYPE};

rule!(OPTION_BREAKS_RENDER = "option-breaks-render", Error);

/// The rules about one field.
const FIELD_RULES: [&Rule; 6] = [
    DUPLICATE_KEY,
    UNKNOWN_FIELD,
    WRONG_TYPE,
    INVALID_VALUE,
    DUPLICATE_ENTRY,
    FOLDED_LIST_ITEM,
];

/// The rules about what one object says of another.
const LINK_RULES: [&Rule; 3] = [DANGLING_REFERENCE, MISSING_PORT, SELECTOR_MATCHES_NOTHING];

/// A shorter sample may be part of a longer text by chance.
const DISTINCTIVE: usize = 4;

/// What identifies a fault in two renders, whose objects may have other names and whose templates other lines.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    rule: &'static Rule,
    template: PathBuf,
    /// The kind and the fields, or for a failed expression Helm's reason.
    detail: Vec<String>,
}

/// A finding of a trial.
#[derive(Clone)]
pub struct Fault {
    pub key: Key,
    pub finding: Finding,
    /// The name of the template that was being rendered.
    pub template: String,
    pub subject: Subject,
}

/// What a fault is about.
#[derive(Clone)]
pub enum Subject {
    BrokenYaml {
        has_stray_character: bool,
    },
    BrokenExpression,
    Field {
        name: String,
        value: Value,
        /// Whether the key before it has no value, as when the field was meant to be indented below that key.
        follows_empty_key: bool,
    },
}

impl Fault {
    /// `None` if the chart only wants other values.
    pub fn of_refusal(refusal: &Refusal) -> Option<Self> {
        let outermost = refusal.places.first()?;
        let innermost = refusal.places.last()?;

        let (subject, message, help, detail) = match refusal.kind {
            RefusalKind::BrokenYaml {
                has_stray_character,
            } => (
                Subject::BrokenYaml {
                    has_stray_character,
                },
                format!("the template's output is not YAML: {}", refusal.reason),
                "check the indentation and the trim markers; `helm template --debug` shows the output",
                Vec::new(),
            ),
            RefusalKind::BrokenExpression => (
                Subject::BrokenExpression,
                format!("Helm cannot render this line: {}", refusal.reason),
                "mend the expression; inside `with` and `range`, the top scope is `$`",
                vec![refusal.reason.clone()],
            ),
            RefusalKind::Schema | RefusalKind::Values | RefusalKind::NoVerdict => return None,
        };

        let mut finding = Finding::new(OPTION_BREAKS_RENDER, innermost.clone(), message);
        finding.help(help);
        if outermost.file.name != innermost.file.name {
            finding.related(outermost.clone(), "it is called from here");
        }

        Some(Self {
            key: Key {
                rule: OPTION_BREAKS_RENDER,
                template: files::path_of(&innermost.file.name),
                detail,
            },
            finding,
            template: outermost.file.name.clone(),
            subject,
        })
    }

    /// `None` if the finding is of no kind that a template alone can be blamed for.
    pub fn of_finding(mut finding: Finding, bundle: &Bundle) -> Option<Self> {
        let rule = finding.rule;
        let is_judged = FIELD_RULES.contains(&rule) || LINK_RULES.contains(&rule);
        if !is_judged || finding.severity == Severity::Note || finding.foreign_source.is_some() {
            return None;
        }

        let identity = finding.object.clone()?;
        let mut objects = bundle.matching(identity.key());
        let (object, node) = objects.find_map(|it| Some((it, it.node_at(&finding.path)?)))?;
        let is_about_value = ![DUPLICATE_KEY, UNKNOWN_FIELD].contains(&rule);
        if is_about_value && (node.is_empty() || !node.is_fully_known()) {
            return None;
        }

        // The tracer knows only the defaults, which a setting may have replaced.
        if let Some(in_template) = finding.written_at.take() {
            let related = &mut finding.related;
            related.retain(|related| related.place.order() != in_template.order());
            finding.place = in_template;
        }
        finding.remedy = None;

        let template = object.document.provenance.file().name.clone();
        let mut detail = vec![identity.kind.clone()];
        detail.extend(finding.path.keys().map(str::to_owned));

        Some(Self {
            key: Key {
                rule,
                template: files::path_of(&template),
                detail,
            },
            subject: Subject::Field {
                name: finding.path.keys().last().unwrap_or_default().to_owned(),
                value: node.to_plain_json(),
                follows_empty_key: follows_empty_key(node),
            },
            finding,
            template,
        })
    }

    /// Whether it is about what one object says of another.
    pub fn is_of_link(&self) -> bool {
        LINK_RULES.contains(&self.key.rule)
    }

    /// Whether what is wrong is the text or the shape of one of these settings' samples.
    pub fn is_of_sample(&self, settings: &[&Setting], defaults: &Value) -> bool {
        let Subject::Field {
            name,
            value,
            follows_empty_key,
        } = &self.subject
        else {
            return false;
        };

        let samples = settings.iter().filter(|it| !is_switch(it, defaults));
        let mut samples = samples.map(|setting| &setting.value);

        let rule = self.key.rule;
        if rule == FOLDED_LIST_ITEM {
            false
        } else if rule == UNKNOWN_FIELD {
            !follows_empty_key && samples.any(|sample| has_key(sample, name))
        } else if rule == DUPLICATE_KEY {
            samples.any(|sample| has_key(sample, name))
        } else {
            samples.any(|sample| shows_sample(value, sample))
        }
    }

    /// Whether the least settings that show the fault leave the rest to the user.
    pub fn is_left_to_user(&self, settings: &[&Setting], defaults: &Value) -> bool {
        let rule = self.key.rule;

        // Whoever turns a part of a chart off brings what it made.
        if self.is_of_link() {
            return settings.iter().any(|setting| setting.value == false);
        }

        // `printf` writes `%!s(<nil>)` for a key that a sample lacks, and no YAML value starts so.
        if let Subject::BrokenYaml {
            has_stray_character,
        } = self.subject
            && has_stray_character
        {
            return !settings.iter().all(|it| is_switch(it, defaults));
        }

        // The server refuses some fields beside some others, and a chart need not check that for its user.
        let is_about_combination = [INVALID_VALUE, DUPLICATE_ENTRY].contains(&rule);
        is_about_combination && !settings.iter().all(|it| is_switch(it, defaults))
    }
}

/// Whether a setting is a boolean, and the chart's defaults say that it is one.
pub fn is_switch(setting: &Setting, defaults: &Value) -> bool {
    setting.value.is_boolean() && default_of(setting, defaults).is_boolean()
}

/// The chart's default for a setting's key. It is null if there is none.
pub fn default_of<'v>(setting: &Setting, defaults: &'v Value) -> &'v Value {
    let mut value = defaults;
    for key in &setting.path {
        value = &value[key];
    }
    value
}

fn follows_empty_key(node: Node<'_>) -> bool {
    let Some(mapping) = node.parent() else {
        return false;
    };
    let before = mapping.entries().take_while(|(key, _)| *key != node.name());
    before.last().is_some_and(|(_, value)| !value.exists())
}

fn has_key(sample: &Value, key: &str) -> bool {
    match sample {
        Value::Object(map) => map.contains_key(key) || map.values().any(|it| has_key(it, key)),
        Value::Array(items) => items.iter().any(|item| has_key(item, key)),
        _ => false,
    }
}

/// Whether a scalar of the sample is anywhere in a rendered value.
fn shows_sample(rendered: &Value, sample: &Value) -> bool {
    let sample_texts = scalars(sample);

    scalars(rendered).iter().any(|text| {
        let is_part = |it: &String| it.len() >= DISTINCTIVE && text.contains(it);
        sample_texts.iter().any(|it| it == text || is_part(it))
    })
}

fn scalars(value: &Value) -> Vec<String> {
    match value {
        Value::Object(map) => map.values().flat_map(scalars).collect(),
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::String(text) => vec![text.clone()],
        Value::Null => Vec::new(),
        other => vec![other.to_string()],
    }
}
