//! One entry of a helmfile's `releases`, completed from the templates that it inherits and with its expressions filled in.

use serde_json::{Value as Json, json};

use super::obstruction::{Obstruction, Result};
use super::reader::Reader;
use super::state::{State, UNDECIDED};
use super::value::{Lists, Value};
use crate::template::hole;

/// The fields that may be templates, and that other templates can read through `.Release`.
const NAMING_FIELDS: [&str; 5] = ["name", "namespace", "chart", "version", "labels"];

/// One such field may use another. helmfile gives up after this many rounds.
const MOST_ROUNDS: usize = 6;

/// Bounds the work for templates that inherit from one another in a circle.
const MOST_INHERITED: usize = 100;

pub struct HelmfileRelease<'a> {
    pub state: &'a State,
    pub fields: Value,
    /// The `.` of its templates.
    pub template_data: Json,
    /// Set if the fields are incomplete.
    obstruction: Option<Obstruction>,
}

impl<'a> HelmfileRelease<'a> {
    pub fn new(entry: &Value, state: &'a State, reader: &Reader<'_>) -> Self {
        let mut release = Self {
            state,
            fields: entry.clone(),
            template_data: state.environment.template_data(),
            obstruction: None,
        };

        let defaults = state.fields.items_at("defaultInherit");
        let mut budget = MOST_INHERITED;
        match with_inherited(entry, defaults, state, &mut budget) {
            Ok(fields) => release.fields = fields,
            Err(obstruction) => release.obstruction = Some(obstruction),
        }

        release.take_from_state();
        release.fill_naming_fields(reader);
        release
    }

    pub fn name(&self) -> &str {
        self.fields.text_at("name").trim()
    }

    pub fn namespace(&self) -> &str {
        self.fields.text_at("namespace").trim()
    }

    fn take_from_state(&mut self) {
        let state = &self.state.fields;
        for key in ["namespace", "chart", "kubeContext"] {
            if let Some(overriding) = state.get(key) {
                self.fields.set(key, overriding.clone());
            }
        }

        if let Some(common) = state.get("commonLabels") {
            let mut labels = self.fields.get("labels").unwrap_or(common).clone();
            labels.merge(common.clone(), Lists::Replace);
            self.fields.set("labels", labels);
        }
    }

    fn fill_naming_fields(&mut self, reader: &Reader<'_>) {
        let written = self.fields.clone();

        for _ in 0..MOST_ROUNDS {
            let described = self.describe();
            if self.template_data["Release"] == described {
                return;
            }
            self.template_data["Release"] = described;
            self.template_data["Namespace"] = self.state.fields.text_at("namespace").into();

            for key in NAMING_FIELDS {
                if let Some(value) = written.get(key) {
                    self.fields.set(key, self.filled(value, reader));
                }
            }
        }
    }

    /// What templates see as `.Release`.
    fn describe(&self) -> Json {
        json!({
            "Name": self.name(),
            "Namespace": self.namespace(),
            "Chart": self.fields.text_at("chart"),
            "ChartVersion": self.fields.text_at("version"),
            "KubeContext": self.kube_context(),
            "Labels": self.fields.get("labels").map_or(json!({}), Value::to_json),
        })
    }

    /// The cluster that the release names for itself, or else its helmfile's default.
    pub fn kube_context(&self) -> &str {
        match (
            self.fields.get("kubeContext"),
            self.state.fields.get("helmDefaults"),
        ) {
            (Some(own), _) => own.text(),
            (None, Some(defaults)) => defaults.text_at("kubeContext"),
            (None, None) => "",
        }
    }

    /// A copy in which each string is rendered as a template.
    pub fn filled(&self, value: &Value, reader: &Reader<'_>) -> Value {
        let mut filled = value.clone();
        filled.for_each_scalar(&mut |scalar| {
            if scalar.text().contains("{{") {
                let text =
                    reader.render_field(scalar.text(), &self.state.folder, &self.template_data);
                *scalar = Value::string(text, &scalar.place);
            }
        });
        filled
    }

    /// Whether helmfile installs it. A release that may not be known in full is an obstruction.
    pub fn is_installed(&self, reader: &Reader<'_>) -> Result<bool> {
        let is_undecided = self.fields.get(UNDECIDED).is_some();
        if is_undecided || self.fields.is_open() || !self.fields.is_map() {
            return Err(Obstruction::unknown("what the helmfile says of it"));
        }
        if let Some(obstruction) = &self.obstruction {
            return Err(obstruction.clone());
        }

        let installed = match self.fields.get("installedTemplate") {
            Some(template) => self.filled(template, reader).text().trim().to_lowercase(),
            None => self.fields.text_at("installed").to_lowercase(),
        };
        if matches!(installed.as_str(), "false" | "no" | "off" | "n") {
            return Ok(false);
        }

        let is_enabled = self.meets_condition()?;
        if is_enabled && hole::has_holes(&installed) {
            return Err(Obstruction::unknown("whether it is installed"));
        }
        Ok(is_enabled)
    }

    /// `condition: web.enabled` names a value of the environment.
    fn meets_condition(&self) -> Result<bool> {
        let condition = self.fields.text_at("condition");
        if condition.is_empty() {
            return Ok(true);
        }

        let unknown = || Obstruction::unknown("its condition");
        let (group, key) = condition.rsplit_once('.').unwrap_or(("", condition));
        let mut values = &self.template_data["Values"];
        for name in group.split('.').filter(|name| !name.is_empty()) {
            values = &values[name];
        }
        if !values.is_object() || hole::has_holes(condition) {
            return Err(unknown());
        }

        match &values[key] {
            Json::String(text) if hole::has_holes(text) => Err(unknown()),
            enabled => Ok(*enabled == true),
        }
    }

    /// Whether any of these selectors, such as `tier=web,name!=old`, picks the release. With none, every release counts.
    pub fn is_selected(&self, selectors: &[Value]) -> bool {
        let meets = |term: &str| match term.split_once("!=") {
            Some((key, unwanted)) => self.label(key) != unwanted,
            None => term
                .split_once('=')
                .is_some_and(|(key, wanted)| self.label(key) == wanted),
        };

        let mut alternatives = selectors.iter();
        selectors.is_empty() || alternatives.any(|selector| selector.text().split(',').all(meets))
    }

    fn label(&self, key: &str) -> &str {
        match key {
            "name" | "namespace" => self.fields.text_at(key),
            "chart" => self
                .fields
                .text_at(key)
                .rsplit('/')
                .next()
                .unwrap_or_default(),
            _ => self
                .fields
                .get("labels")
                .map_or("", |labels| labels.text_at(key)),
        }
    }
}

/// A release or a template, with the fields of the templates that it inherits. `defaults` name those that come first.
fn with_inherited(
    own: &Value,
    defaults: &[Value],
    state: &State,
    budget: &mut usize,
) -> Result<Value> {
    let listed = own.items_at("inherit");
    if listed.is_empty() && defaults.is_empty() {
        return Ok(own.clone());
    }

    let mut inherited = Vec::new();
    for name in defaults.iter().map(Value::text) {
        if listed.iter().all(|entry| entry.text_at("template") != name) {
            inherited.push((name, &[][..]));
        }
    }
    for entry in listed {
        inherited.push((entry.text_at("template"), entry.items_at("except")));
    }

    let mut merged = Value::empty_map(&own.place);
    for (name, exceptions) in inherited {
        let template = state.fields.get("templates").and_then(|all| all.get(name));
        let Some(template) = template.filter(|_| *budget > 0) else {
            return Err(Obstruction::failed(
                "a template that it inherits is missing or circular",
            ));
        };
        *budget -= 1;

        let mut fields = with_inherited(template, &[], state, budget)?;
        for exception in exceptions {
            fields.remove(exception.text());
        }
        merged.merge(fields, Lists::Append);
    }

    merged.merge(own.clone(), Lists::Append);
    merged.remove("inherit");
    Ok(merged)
}
