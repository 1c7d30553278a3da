//! Makes an ApplicationSet's Applications, by filling its template with each set of parameters.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::generators::Generators;
use super::parameters::{Language, Parameters};
use crate::model::{Node, Object, Obstacle};
use crate::project::gitops::argo::checkout::Checkout;
use crate::project::gitops::argo::data_file;
use crate::project::gitops::argo::derived::{self, Origins, OwnedNode};
use crate::project::gitops::argo::not_followed::{Followed, NotFollowed};
use crate::template::hole;

/// With this, deleting an Application deletes what it deployed.
const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// What a set comes to.
#[derive(Default)]
pub struct Expansion {
    /// Each has the set's own deployer, and nodes that are reported at the set's lines.
    pub applications: Vec<Object>,
    /// Why there may be more Applications.
    pub not_followed: Vec<NotFollowed>,
    /// The files that the generators read.
    pub looked_at: Vec<PathBuf>,
}

pub fn expand(set: &Object, checkout: Checkout<'_>) -> Expansion {
    let mut expansion = Expansion::default();
    let entries = set.at("spec.generators");
    if entries.is_open() {
        expansion.add_obstacle(NotFollowed::unknown("the list of generators"));
    }
    if !set.at("spec.template").is_map() {
        return expansion;
    }

    let is_go = set.at("spec.goTemplate").is_true();
    let language = if is_go { Language::Go } else { Language::Plain };
    let mut generators = Generators {
        checkout,
        language,
        looked_at: Vec::new(),
    };

    for entry in entries.items() {
        let template = Template::of(set, entry, language);
        let all_parameters = generators
            .run(&entry.to_plain_json())
            .unwrap_or_else(|why| {
                expansion.add_obstacle(why);
                Vec::new()
            });

        for parameters in all_parameters {
            match template.application(&parameters) {
                Ok(application) => expansion.applications.push(application),
                Err(why) => expansion.add_obstacle(why),
            }
        }
    }

    expansion.looked_at = generators.looked_at;
    expansion.looked_at.sort();
    expansion.looked_at.dedup();
    expansion
}

impl Expansion {
    fn add_obstacle(&mut self, why: NotFollowed) {
        if self
            .not_followed
            .iter()
            .all(|earlier| earlier.reason != why.reason)
        {
            self.not_followed.push(why);
        }
    }
}

/// The template for the Applications of one generator.
struct Template<'a> {
    set: &'a Object,
    /// The entry of the set's `generators`.
    entry: Node<'a>,
    language: Language,
    /// The set's template, with the generator's own laid over it.
    merged: Value,
    of_generator: Option<OwnedNode>,
}

impl<'a> Template<'a> {
    fn of(set: &'a Object, entry: Node<'a>, language: Language) -> Self {
        let own = entry
            .entries()
            .find_map(|(_, generator)| generator.find("template"));

        let mut merged = set.at("spec.template").to_plain_json();
        if let Some(own) = own {
            lay_over(&mut merged, own);
        }

        Self {
            set,
            entry,
            language,
            merged,
            of_generator: own.map(|own| OwnedNode::new(&set.document, own)),
        }
    }

    fn application(&self, parameters: &Parameters) -> Followed<Object> {
        let set = self.set;
        let too_large = || NotFollowed::new(Obstacle::Failed, "an Application is too large");

        let mut value = json!({"apiVersion": set.identity.api_version, "kind": "Application"});
        for key in ["metadata", "spec"] {
            if self.merged[key].is_object() {
                value[key] = self.language.fill(&self.merged[key], parameters)?;
            }
        }

        let preserves = set
            .at("spec.syncPolicy.preserveResourcesOnDeletion")
            .is_true();
        if !preserves && value["metadata"]["finalizers"].get(0).is_none() {
            value["metadata"]["finalizers"] = json!([FINALIZER]);
        }

        let mut overrides = Vec::from_iter(self.of_generator.clone());
        if let Some(patch) = self.patch(parameters)? {
            let written = OwnedNode::new(&set.document, set.at("spec.templatePatch"));
            overrides.push(derived::derive(&patch, written, Vec::new()).ok_or_else(too_large)?);

            // A patch cannot move an Application to another project.
            let project = json!({"spec": {"project": value["spec"]["project"]}});
            derived::merge_patch(&mut value, patch);
            derived::merge_patch(&mut value, project);
        }
        derived::merge_patch(
            &mut value,
            json!({"metadata": {"namespace": set.namespace()}}),
        );

        let origins = Origins {
            base: OwnedNode::new(&set.document, set.at("spec.template")),
            overrides,
            parameters: Some(OwnedNode::new(&set.document, self.entry)),
        };
        let root = origins.derive(&value).ok_or_else(too_large)?;

        let mut application = Object::new(root.document, root.id, set.variants, None);
        application.deployer = set.deployer.clone();
        Ok(application)
    }

    /// The set's `templatePatch`, filled. Unlike the template it is one text, so its tags can add and drop fields.
    fn patch(&self, parameters: &Parameters) -> Followed<Option<Value>> {
        let written = self.set.at("spec.templatePatch").text();
        let text = self.language.fill_text(written, parameters)?;

        match data_file::values_in(&text).as_deref() {
            Ok([]) => Ok(None),
            Ok([patch, ..]) if patch.is_object() && !patch["spec"].is_string() => {
                Ok(Some(patch.clone()))
            }
            _ if hole::has_holes(&text) => Err(NotFollowed::unknown("its templatePatch")),
            _ => Err(NotFollowed::new(
                Obstacle::Failed,
                "its templatePatch does not give a YAML mapping",
            )),
        }
    }
}

/// Lays a generator's template over the set's. A field that is empty there leaves the set's as it is.
fn lay_over(template: &mut Value, own: Node<'_>) {
    if own.is_empty() || own.bool() == Some(false) {
        return;
    }

    match template {
        Value::Object(fields) if own.is_map() => {
            for (key, value) in own.entries() {
                match fields.get_mut(key) {
                    Some(field) => lay_over(field, value),
                    None => {
                        fields.insert(key.to_owned(), value.to_plain_json());
                    }
                }
            }
        }
        _ => *template = own.to_plain_json(),
    }
}
