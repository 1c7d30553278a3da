//! `kcheck.toml`, `kcheck init` and suppressions.

use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, read, repository};

const OLD_JOB: &str = "\
apiVersion: batch/v1beta1
kind: CronJob
metadata: {name: sweep}
spec:
  schedule: '@daily'
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: example.com/app:1}]}}}}
";

fn with_config(config: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("kcheck.toml", config)
        .write("deploy/job.yaml", OLD_JOB);
    workspace
}

#[test]
fn it_is_found_from_a_subfolder_and_flags_override_it() {
    let workspace = with_config("version = 1\nkube-version = '1.20'\nlint = ['deploy']\n");
    workspace.kcheck_in("deploy", "check").exits(0);
    workspace
        .kcheck_in("deploy", "check --kube-version 1.25")
        .exits(1)
        .says("[job.yaml:1:");
    workspace.kcheck("lint deploy --no-config").exits(1);
}

#[test]
fn a_fault_in_it_names_its_line_and_a_way_out() {
    for (config, said) in [
        (
            "version = 1\nexlude = []\n",
            "kcheck.toml:2: unknown key exlude\n  help: did you mean exclude?",
        ),
        (
            "version = 1\n[pairs.a]\nupstream = 'a'\nour = 'b'\n",
            "did you mean ours?",
        ),
        (
            "version = 1\n[rules]\napi-remove = 'off'\n",
            "did you mean api-removed?",
        ),
        (
            "version = 1\nkube-version = '2.0'\n",
            "kcheck.toml:2: kcheck knows",
        ),
        ("version = 2\nshiny = true\n", "has format version 2"),
        ("lint = []\n", "has no format version"),
    ] {
        with_config(config).kcheck("check").exits(2).says(said);
    }
}

#[test]
fn rule_levels_and_excludes_apply() {
    with_config("version = 1\n[rules]\napi-removed = 'warning'\n")
        .report("check")
        .finds(Warning, "api-removed");
    let workspace = with_config("version = 1\nexclude = ['job.yaml']\n");
    workspace.write(
        "deploy/ok.yaml",
        "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n",
    );
    workspace.kcheck("check").exits(0);
    workspace.kcheck("check deploy/job.yaml").exits(0);
}

#[test]
fn files_of_format_version_1_are_read_whole() {
    let config = read(repository().join("fixtures/formats/kcheck-v1.toml"));
    let schema =
        serde_json::from_str(&read(repository().join("schemas/config.schema.json"))).unwrap();
    jsonschema::validate(&schema, &toml::from_str(&config).unwrap()).unwrap();

    let workspace = Workspace::new();
    workspace
        .copy("fixtures/upstream", "upstream")
        .copy("fixtures/ours", "ours");
    let spec = "operator: {name: widgets}\ncomponents:\n- name: widgets\n  managedResources:\n  - {apiVersion: apps/v1, kind: Deployment, name: widgets}\n";
    workspace
        .write("spec.yaml", spec)
        .write("kcheck.toml", config);
    workspace.write(
        "drift.yaml",
        read(repository().join("fixtures/formats/kcheck-drift-v1.yaml")),
    );
    workspace.write(
        "baseline.yaml",
        read(repository().join("fixtures/formats/kcheck-baseline-v1.yaml")),
    );
    let report = workspace.report("compare widgets");
    report.has_no_errors().never_finds("stale-ledger-entry");
    assert!(!report.drift.is_empty());
}

#[test]
fn a_mapping_hides_what_differs_throughout() {
    let upstream = "\
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop}
spec:
  serviceAccountName: web
  containers: [{name: app, image: example.com/app:1, args: [--peer=web.shop.svc]}]
";
    let ours = upstream
        .replace("web", "eu-web")
        .replace("shop", "prod")
        .replace("example.com", "example.net/mirror");
    let map = "{ namespaces = { shop = 'prod' }, name-prefix = 'eu-', registries = { 'example.com' = 'example.net/mirror' } }";
    let workspace = with_config(&format!(
        "version = 1\n[pairs.web]\nupstream = 'a.yaml'\nours = 'b.yaml'\nmap = {map}\n"
    ));
    workspace
        .write("a.yaml", upstream)
        .write("b.yaml", ours)
        .report("check")
        .has_no_drift();
    workspace
        .edit("b.yaml", "app:1", "app:2")
        .report("compare a.yaml b.yaml")
        .drifts_only_at("image");
}

#[test]
fn init_finds_the_pair_and_never_overwrites() {
    let workspace = Workspace::new();
    workspace
        .copy("fixtures/upstream", "vendor")
        .copy("fixtures/ours", "templates")
        .write("jobs/job.yaml", OLD_JOB);
    workspace
        .write(".github/workflows/ci.yml", "on: push\n")
        .kcheck("init")
        .exits(0);
    let config = workspace.read("kcheck.toml");
    assert!(
        config.contains("discover = true")
            && config.contains("upstream = \"vendor\"\nours = \"templates\""),
        "{config}"
    );
    assert_eq!(workspace.report("check").errors().len(), 2);
    workspace.kcheck("init").exits(2).says("already exists");
}

#[test]
fn a_comment_suppresses_one_rule_at_one_place() {
    let workspace = Workspace::new();
    let comment = "# kcheck: ignore api-removed only for the old cluster\n";
    workspace.write(
        "job.yaml",
        format!(
            "{comment}{OLD_JOB}---\n{}",
            OLD_JOB.replace("sweep", "other")
        ),
    );
    let report = workspace.report("lint job.yaml");
    report
        .never_finds("unused-suppression")
        .finds(Error, "api-removed")
        .is_at("job.yaml", Some(9));
    assert_eq!(report.errors().len(), 1);
    workspace
        .report("lint job.yaml --kube-version 1.20")
        .finds(Warning, "unused-suppression")
        .is_at("job.yaml", Some(1));
}

#[test]
fn a_named_file_is_checked_with_its_folder_as_context() {
    let workspace = Workspace::new();
    workspace
        .copy("fixtures/upstream", "deploy")
        .write("deploy/job.yaml", OLD_JOB)
        .write("values.yaml", "a: 1\n");
    workspace
        .report("check deploy/crd.yaml")
        .has_no_errors()
        .finds(Warning, "invalid-ca-bundle");
    workspace
        .report("check deploy/job.yaml")
        .finds(Error, "api-removed");
    workspace.kcheck("check values.yaml").exits(0);
}

#[test]
fn settings_are_read_as_people_type_them() {
    let deprecated = "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: PriorityLevelConfiguration\n\
        metadata: {name: exempt}\nspec: {type: Exempt}\n";
    let workspace = Workspace::new();
    workspace
        .write("deploy/a.yaml", deprecated)
        .write("old/b.yaml", "kind: [\napiVersion: v1");
    let run = |settings: &str| {
        workspace.write(
            "kcheck.toml",
            format!("version = \"1\"\nexclude = \"old\"\nkube-version = 1.30\n{settings}\n"),
        );
        workspace.kcheck("check")
    };
    run("lint = \"deploy\"\npartial = \"true\"\ndiscover = \"no\"\ntimeout = \"2m\"")
        .exits(0)
        .says("api-deprecated");
    for fail_on in ["\"warning\"", "[\"Warning\"]", "\"drift, warn\""] {
        run(&format!("fail-on = {fail_on}")).exits(1);
    }
    run("fail-on = \"warning\"\nrules.api-deprecated = false").exits(0);
    run("fail-on = \"\"")
        .exits(2)
        .says("kcheck.toml:4: the text is empty");
    run("fail-on = \"wraning\"")
        .exits(2)
        .says("kcheck.toml:4: unknown value wraning")
        .says("did you mean warning?");
    run("timeout = \"soon\"")
        .exits(2)
        .says("kcheck.toml:4: expected a number of seconds");
    run("[rules]\napi-depracated = \"off\"")
        .exits(2)
        .says("kcheck.toml:5: there is no rule api-depracated");
}

#[test]
fn discovery_leaves_out_a_pairs_upstream_and_kchecks_own_files() {
    let workspace = Workspace::new();
    workspace
        .copy("examples/widgets/upstream", "upstream")
        .copy("examples/widgets/deploy", "deploy");
    for command in ["init", "sync --write", "accept --reason zones"] {
        workspace.kcheck(command).exits(0);
    }
    workspace.kcheck("check").exits(0).never_says("Skipped");
    workspace.edit("kcheck.toml", "discover = true", "lint = \"upstream\"");
    workspace
        .kcheck("check")
        .exits(1)
        .says("upstream/widgets.yaml");
}
