//! Which Kubernetes versions serve which APIs.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::manifests::{DEPLOYMENT, crd, crd_version, documents, object};
use crate::support::Severity::{Error, Warning};
use crate::support::{Report, Workspace, edit, lint, read, repository, shared};

fn flow_schema(version: &str, kube_version: &str) -> Report {
    let api_version = format!("flowcontrol.apiserver.k8s.io/{version}");
    let manifest = object(
        &api_version,
        "FlowSchema",
        "widgets",
        "spec: {priorityLevelConfiguration: {name: low}}",
    );
    lint(&manifest, &format!("--kube-version {kube_version}"))
}

#[test]
fn an_api_passes_through_each_stage() {
    flow_schema("v1beta1", "1.19").finds(Error, "api-not-yet-served");
    assert!(flow_schema("v1beta1", "1.22").findings.is_empty());
    flow_schema("v1beta1", "1.23")
        .has_no_errors()
        .finds(Warning, "api-deprecated");
    flow_schema("v1beta1", "1.25").has_no_errors();
    flow_schema("v1beta1", "1.26")
        .finds(Error, "api-removed")
        .is_at("example.yaml", Some(1));
}

#[test]
fn an_alpha_api_is_off_by_default() {
    flow_schema("v1alpha1", "1.19")
        .has_no_errors()
        .finds(Warning, "api-off-by-default");
}

#[test]
fn a_range_must_hold_throughout_and_the_advice_does() {
    flow_schema("v1alpha1", "1.20..1.21")
        .finds(Error, "api-removed")
        .says("v1beta1");
    flow_schema("v1", "1.28..1.30")
        .finds(Error, "api-not-yet-served")
        .says("v1beta3");
    flow_schema("v1beta1", "1.20..1.21").has_no_errors();
}

#[test]
fn the_default_target_is_the_newest_version() {
    let budget = object(
        "policy/v1beta1",
        "PodDisruptionBudget",
        "widgets",
        "spec: {minAvailable: 1}",
    );
    lint(&budget, "")
        .finds(Error, "api-removed")
        .says("policy/v1");
}

#[test]
fn a_kind_that_moved_names_its_new_group() {
    lint(&edit(DEPLOYMENT, "apps/v1", "extensions/v1beta1"), "")
        .finds(Error, "api-removed")
        .says("apps/v1");
}

#[test]
fn a_mistaken_type_gets_a_suggestion() {
    lint(&edit(DEPLOYMENT, "Deployment", "Deploymnet"), "")
        .finds(Error, "unknown-api")
        .says("Deployment");
    for api_version in ["v1", "batch/v1", "apps/v2"] {
        lint(&edit(DEPLOYMENT, "apps/v1", api_version), "")
            .finds(Error, "unknown-api")
            .says("apps/v1");
    }
}

#[test]
fn a_custom_kind_may_share_a_built_in_name() {
    lint(
        &object("serving.example.com/v1", "Service", "widgets", ""),
        "",
    )
    .has_no_errors();
}

#[test]
fn a_custom_resource_is_held_to_its_crd() {
    let version = |name, serving| {
        edit(
            &crd_version(name, "{type: object}"),
            "served: true",
            serving,
        )
    };
    let definition = crd(&[
        &version("v1alpha1", "served: false"),
        &version("v1beta1", "served: true, deprecated: true"),
        &version("v1", "served: true"),
    ]);
    let widget = |version| object(&format!("example.com/{version}"), "Widget", "small", "");
    let with_crd = |version| lint(&documents(&[&definition, &widget(version)]), "");
    with_crd("v1alpha1").finds(Error, "custom-version-not-served");
    with_crd("v2").finds(Error, "custom-version-not-served");
    with_crd("v1beta1")
        .has_no_errors()
        .finds(Warning, "api-deprecated");
    with_crd("v1").has_no_errors().never_finds("api-deprecated");

    let workspace = Workspace::new();
    workspace
        .write("crd.yaml", &definition)
        .write("widget.yaml", widget("v2"));
    workspace.report("lint widget.yaml").has_no_errors();
    workspace
        .report("lint widget.yaml --crds crd.yaml")
        .finds(Error, "custom-version-not-served");
}

/// What a real server's discovery lists, each as `apiVersion/Kind`.
#[derive(Deserialize)]
struct Discovery {
    default: BTreeSet<String>,
    only_with_api_all: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Served {
    ByDefault,
    WhenEnabled,
    No,
}

impl Discovery {
    fn serves(&self, api: &str) -> Served {
        match (
            self.default.contains(api),
            self.only_with_api_all.contains(api),
        ) {
            (true, _) => Served::ByDefault,
            (_, true) => Served::WhenEnabled,
            _ => Served::No,
        }
    }
}

/// Every API in kcheck's table, and whether it needs a feature gate.
fn catalog() -> BTreeMap<String, bool> {
    let table = read(repository().join("schemas/kubernetes/apis.txt"));
    let rows = table
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split(' ').collect::<Vec<_>>());
    rows.map(|words| {
        (
            format!("{}/{}", words[1], words[0]),
            words.last() == Some(&"gated"),
        )
    })
    .collect()
}

/// kcheck's verdict on each API, from one run with a file for each.
fn verdicts(apis: &BTreeSet<&String>, kube_version: &str) -> Vec<Served> {
    let workspace = Workspace::new();
    let file = |index| format!("apis/{index}.yaml");
    for (index, api) in apis.iter().enumerate() {
        let (api_version, kind) = api.rsplit_once('/').unwrap();
        workspace.write(
            &file(index),
            object(api_version, kind, &format!("object-{index}"), ""),
        );
    }
    let report = workspace.report(&format!("lint apis --kube-version {kube_version}"));
    assert_eq!(report.summary["objects"], apis.len());
    let verdict = |index| {
        let finds = |rule| {
            report
                .of_rule(rule)
                .iter()
                .any(|finding| finding.file == file(index))
        };
        if ["api-removed", "api-not-yet-served", "unknown-api"]
            .into_iter()
            .any(finds)
        {
            Served::No
        } else if finds("api-off-by-default") {
            Served::WhenEnabled
        } else {
            Served::ByDefault
        }
    };
    (0..apis.len()).map(verdict).collect()
}

#[test]
#[ignore = "extra: needs the reference data"]
fn reference_data_of_what_real_servers_serve_agrees() {
    let servers: BTreeMap<String, Discovery> =
        serde_json::from_str(&read(shared().join("verdicts/served.json"))).unwrap();
    assert!(!servers.is_empty());
    let catalog = catalog();
    let recorded = servers
        .values()
        .flat_map(|server| server.default.iter().chain(&server.only_with_api_all));
    let apis: BTreeSet<&String> = recorded.chain(catalog.keys()).collect();
    let mut disagreements = Vec::new();
    for (version, server) in &servers {
        for (api, verdict) in apis.iter().zip(verdicts(&apis, version)) {
            let served = server.serves(api);
            let is_exempt = match (verdict, served) {
                // The servers were recorded with their feature gates unchanged.
                (Served::WhenEnabled, Served::No) => catalog.get(*api) == Some(&true),
                // 1.17 still had a switch to bring back APIs that 1.16 removed.
                (Served::No, Served::WhenEnabled) => {
                    version == "1.17" && api.starts_with("apps/v1beta")
                }
                _ => false,
            };
            if verdict != served && !is_exempt {
                disagreements.push(format!(
                    "{version} {api}: kcheck says {verdict:?}, the server {served:?}"
                ));
            }
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
