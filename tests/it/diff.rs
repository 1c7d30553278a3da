//! `kcheck diff`, and the review that `check --since` gives a pull request.

use serde_json::Value;

use crate::support::{Workspace, line_of};

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app.kubernetes.io/version: '1.0'}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: example.com/web:1.0
";

const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: mail}\n";

fn plain() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("web.yaml", WEB).commit();
    workspace
}

fn overlays() -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("base/web.yaml", WEB)
        .write("base/kustomization.yaml", "resources: [web.yaml]\n");
    for name in ["dev", "prod", "test"] {
        workspace.write(
            &format!("{name}/kustomization.yaml"),
            "resources: [../base]\n",
        );
    }
    workspace.commit();
    workspace
}

/// The unit, the change and the path of each difference.
fn differences(workspace: &Workspace, arguments: &str) -> Vec<String> {
    let report = workspace
        .kcheck(&format!("{arguments} --format json"))
        .json();
    let words = |entry: &Value| {
        let parts = ["unit", "change", "path"].map(|key| entry[key].as_str().unwrap());
        parts.join(" ").trim_end().to_owned()
    };
    report["drift"]
        .as_array()
        .unwrap()
        .iter()
        .map(words)
        .collect()
}

#[test]
fn a_change_of_layout_alters_nothing_and_only_exit_code_fails() {
    let workspace = plain();
    workspace.edit("web.yaml", "replicas: 1", "replicas:   1 # one");
    workspace
        .kcheck("diff --exit-code")
        .exits(0)
        .says("alters no rendered object");

    workspace.edit("web.yaml", "1 # one", "2");
    workspace
        .kcheck("diff")
        .exits(0)
        .says("web.yaml:7")
        .never_says("Restarts");
    workspace.kcheck("diff --exit-code").exits(1);
}

#[test]
fn revisions_are_taken_as_git_takes_them() {
    let workspace = plain();
    workspace.git("branch start");
    workspace.git("checkout -q -b feature");
    workspace
        .edit("web.yaml", "replicas: 1", "replicas: 2")
        .commit();
    workspace.git("checkout -q start");
    workspace.write("account.yaml", ACCOUNT).commit();

    let replicas = ". changed spec.replicas";
    assert_eq!(differences(&workspace, "diff start...feature"), [replicas]);
    assert_eq!(
        differences(&workspace, "diff start..feature"),
        [replicas, ". removed"]
    );
    assert_eq!(differences(&workspace, "diff HEAD^"), [". added"]);

    workspace.edit("web.yaml", "replicas: 1", "replicas: 3");
    assert!(differences(&workspace, "diff --staged").is_empty());
    workspace.git("add -A");
    assert_eq!(differences(&workspace, "diff --staged"), [replicas]);
    workspace.kcheck("diff nowhere").exits(2);
}

#[test]
fn version_labels_are_folded_and_restarts_are_named() {
    let workspace = plain();
    workspace.write("web.yaml", WEB.replace("1.0", "1.1"));

    workspace
        .kcheck("diff")
        .says("The pods of Deployment web")
        .says("Folded: 1 difference")
        .never_says("app.kubernetes.io/version");
    workspace
        .kcheck("diff --all")
        .says("app.kubernetes.io/version");
}

#[test]
fn an_object_whose_version_label_alone_differs_is_not_counted_as_changed() {
    let workspace = plain();
    workspace.edit("web.yaml", "'1.0'", "'1.1'");

    let run = workspace.kcheck("diff --exit-code");
    run.exits(1)
        .says("Only version labels and checksums differ.");
}

#[test]
fn a_secrets_value_is_in_no_format() {
    let workspace = Workspace::new();
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: first-word}\n";
    workspace.write("db.yaml", secret).commit();
    workspace.edit("db.yaml", "first-word", "second-word");

    for format in ["human", "json", "markdown", "html"] {
        let run = workspace.kcheck(&format!("diff --format {format}"));
        run.says("Secret")
            .never_says("first-word")
            .never_says("second-word");
    }
}

#[test]
fn the_gate_gives_reviewers_the_review_and_fails_for_none_of_it() {
    let workspace = plain();
    workspace.edit("web.yaml", "web:1.0", "web:1.1");

    let gate = "check --since HEAD --fail-on drift --format";
    workspace
        .kcheck(&format!("{gate} markdown"))
        .exits(0)
        .says("**Images**");
    workspace
        .kcheck(&format!("{gate} html"))
        .exits(0)
        .says("Images");
    assert!(workspace.report("check --since HEAD").drift.is_empty());
}

#[test]
#[ignore = "extra: needs kustomize"]
fn what_all_units_get_is_said_once_after_what_one_gets() {
    let workspace = overlays();
    workspace.edit("base/web.yaml", "web:1.0", "web:1.1").write(
        "prod/kustomization.yaml",
        "resources: [../base]\nreplicas: [{name: web, count: 5}]\n",
    );

    let text = workspace.kcheck("diff").stdout;
    let alone = line_of(&text, "In prod alone").unwrap();
    assert!(
        alone < line_of(&text, "In 3 units: dev, prod, test").unwrap(),
        "{text}"
    );
    assert_eq!(text.matches("base/web.yaml:14").count(), 1, "{text}");

    assert_eq!(differences(&workspace, "diff").len(), 4);
    assert_eq!(differences(&workspace, "compare git:HEAD:. .").len(), 4);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_unit_that_goes_is_removed_and_one_that_breaks_is_not() {
    let workspace = overlays();
    workspace.git("rm -rq test");
    assert_eq!(differences(&workspace, "diff"), ["test removed"]);

    workspace.commit();
    workspace.edit("prod/kustomization.yaml", "base", "base, gone.yaml");
    assert!(differences(&workspace, "diff").is_empty());
    workspace
        .kcheck("diff")
        .exits(0)
        .says("but not all was")
        .says("gone.yaml");
    workspace.kcheck("diff --exit-code").exits(2);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_difference_is_at_the_value_that_causes_it() {
    let workspace = Workspace::new();
    let template = WEB.replace("replicas: 1", "replicas: {{ .Values.count }}");
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/values.yaml", "# How many.\ncount: 1\n")
        .write("web/templates/web.yaml", template)
        .commit();

    workspace.edit("web/values.yaml", "1", "4");
    workspace.kcheck("diff").says("web/values.yaml:2");
}

#[test]
fn a_broken_file_hides_only_what_a_change_to_it_may_have_done() {
    let workspace = plain();
    workspace
        .write("draft.yaml", format!("{ACCOUNT}  - [\n"))
        .commit();

    workspace.git("rm -q web.yaml");
    assert_eq!(differences(&workspace, "diff"), [". removed"]);
    workspace.kcheck("diff").never_says("draft.yaml");

    workspace.git("checkout -q HEAD web.yaml");
    workspace.edit("web.yaml", "replicas: 1", "replicas: [1");
    assert!(differences(&workspace, "diff").is_empty());
    workspace.kcheck("diff").says("but not all was");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_hook_with_a_new_image_is_no_risk() {
    let workspace = Workspace::new();
    let job = "\
apiVersion: batch/v1
kind: Job
metadata: {name: setup, annotations: {helm.sh/hook: post-install}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1.0'}]}}}
";
    workspace
        .write(
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("web/templates/job.yaml", job)
        .commit();

    workspace.edit("web/templates/job.yaml", "1.0", "1.1");
    workspace
        .kcheck("diff")
        .says("1.0 → 1.1")
        .never_says("must be deleted");
}
