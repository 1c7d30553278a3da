//! `--format json` against `schemas/report.schema.json`.

use jsonschema::Validator;
use serde_json::{Value, json};

use crate::manifests::{DEPLOYMENT, config_map};
use crate::support::{Workspace, kcheck, read, repository};

const DEMO: &str = "compare fixtures/upstream fixtures/ours --format json";

fn validator() -> Validator {
    let schema: Value =
        serde_json::from_str(&read(repository().join("schemas/report.schema.json"))).unwrap();
    jsonschema::validator_for(&schema).expect("a valid JSON Schema")
}

#[test]
fn reports_fit_the_schema() {
    let workspace = Workspace::new();
    workspace
        .write("clean.yaml", DEPLOYMENT)
        .write("mixed/broken.yaml", config_map("broken", "{colour: [blue}"))
        .write(
            "mixed/twice.yaml",
            config_map("twice", "{size: small, size: large}"),
        )
        .write("mixed/values.yaml", "replicas: 2\n");
    let validator = validator();
    for run in [
        kcheck(DEMO),
        kcheck("lint fixtures/upstream --format json"),
        workspace.kcheck("lint clean.yaml --format json"),
        workspace.kcheck("lint mixed --format json"),
        workspace.kcheck("compare clean.yaml mixed --format json"),
    ] {
        let report = run.json();
        let faults: Vec<String> = validator
            .iter_errors(&report)
            .map(|error| error.to_string())
            .collect();
        assert!(faults.is_empty(), "{faults:#?} in {run}");
    }
}

#[test]
fn the_schema_rejects_a_damaged_report() {
    let (validator, report) = (validator(), kcheck(DEMO).json());
    for (pointer, value) in [
        ("/version", json!(2)),
        ("/findings/0/severity", json!("fatal")),
        ("/findings/0/line", json!("13")),
        ("/drift/0/change", json!("moved")),
        ("/summary", json!({})),
    ] {
        let mut damaged = report.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        assert!(
            !validator.is_valid(&damaged),
            "the schema lets {pointer} be anything"
        );
    }
}

#[test]
fn the_summary_counts_the_entries() {
    let report = kcheck(DEMO).report();
    assert_eq!(report.summary["errors"], report.errors().len());
    assert_eq!(report.summary["drift"], report.drift.len());
}

#[test]
fn output_is_the_same_on_every_run() {
    let first = kcheck(DEMO).stdout;
    for _ in 0..5 {
        assert_eq!(kcheck(DEMO).stdout, first);
    }
}
