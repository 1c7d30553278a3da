//! The cluster generator: parameters for each cluster that Argo CD knows and that a selector picks.
//!
//! Most clusters are registered by hand, and no file shows them. So a selector that picks no cluster Secret of the
//! repository is taken to pick one cluster, of which no more is known than the selector says.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::parameters::Parameters;
use crate::model::{Node, selector};
use crate::project::gitops::argo::checkout::Checkout;
use crate::project::gitops::argo::cluster_secrets::{self, ClusterSecret, LOCAL_NAME};
use crate::project::gitops::argo::derived;
use crate::project::gitops::deployed::file_of;
use crate::template::{hole, normalize_name};

/// Nested parameters, before the generator's `values`. The Secrets' files are added to `looked_at`.
pub fn generate(
    selector: &Value,
    checkout: Checkout<'_>,
    looked_at: &mut Vec<PathBuf>,
) -> Vec<Parameters> {
    let Some(selector) = derived::document_of(selector) else {
        return vec![unknown_cluster("some clusters", json!({}))];
    };
    let selector = selector.root();

    let mut picked: Vec<ClusterSecret<'_>> = Vec::new();
    for secret in cluster_secrets::all_in(checkout) {
        looked_at.push(file_of(secret.0));

        let labels = secret.0.at("metadata.labels");
        let is_repeated = picked
            .iter()
            .any(|earlier| earlier.0.name() == secret.0.name());
        if !is_repeated && selector::selector_matches(selector, labels) == Some(true) {
            picked.push(secret);
        }
    }
    let mut clusters: Vec<Parameters> = picked.iter().copied().map(declared_cluster).collect();

    // Argo CD's own cluster needs no Secret, and so has no labels for a selector to pick.
    let requirements = requirements_of(selector);
    if requirements.is_empty() && !picked.iter().any(|secret| secret.is_local()) {
        clusters.push(unknown_cluster(LOCAL_NAME, json!({})));
    }

    if clusters.is_empty() {
        let description = format!("clusters with {}", requirements.join(", "));
        let labels = selector.get("matchLabels").to_plain_json();
        clusters.push(unknown_cluster(&description, labels));
    }
    clusters
}

fn declared_cluster(secret: ClusterSecret<'_>) -> Parameters {
    let unknown = || hole::marker(secret.0.name());
    let name = secret.value("name");

    let mut metadata = Parameters::new();
    for key in ["labels", "annotations"] {
        let entries = secret.0.at("metadata").get(key);
        if entries.len() > 0 {
            metadata.insert(key.to_owned(), entries.to_plain_json());
        }
    }

    let normalized = name.as_deref().map_or_else(unknown, normalize_name);
    parameters([
        ("name", name.unwrap_or_else(unknown).into()),
        ("nameNormalized", normalized.into()),
        (
            "server",
            secret.value("server").unwrap_or_else(unknown).into(),
        ),
        (
            "project",
            secret.value("project").unwrap_or_else(unknown).into(),
        ),
        ("metadata", metadata.into()),
    ])
}

/// A cluster whose name and address are a hole that says `description`. It has the `labels`, and may have any others.
pub fn unknown_cluster(description: &str, labels: Value) -> Parameters {
    let unknown = Value::from(hole::marker(description));
    let any_other = json!({hole::marker(""): ""});

    let mut all_labels = any_other.clone();
    if labels.is_object() {
        derived::merge_patch(&mut all_labels, labels);
    }

    parameters([
        ("name", unknown.clone()),
        ("nameNormalized", unknown.clone()),
        ("server", unknown),
        ("project", hole::marker("project").into()),
        (
            "metadata",
            json!({"labels": all_labels, "annotations": any_other}),
        ),
    ])
}

fn parameters(entries: [(&str, Value); 5]) -> Parameters {
    let entries = entries.into_iter();
    entries
        .map(|(key, value)| (key.to_owned(), value))
        .collect()
}

/// What a selector asks for, in one order, so that equal selectors describe one cluster.
fn requirements_of(selector: Node<'_>) -> Vec<String> {
    let mut requirements = Vec::new();
    for (label, value) in selector.get("matchLabels").entries() {
        requirements.push(format!("{label}={}", value.text()));
    }

    for expression in selector.get("matchExpressions").items() {
        let label = expression.get("key").text();
        let mut values: Vec<&str> = expression.get("values").items().map(Node::text).collect();
        values.sort_unstable();

        requirements.push(match (expression.get("operator").text(), &values[..]) {
            ("In", [value]) => format!("{label}={value}"),
            (operator, []) => format!("{label} {operator}"),
            (operator, _) => format!("{label} {operator} ({})", values.join(",")),
        });
    }

    requirements.sort();
    requirements
}
