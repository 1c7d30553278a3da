//! The templates of Terraform's `templatefile`.

use crate::support::Severity::Error;
use crate::support::{Workspace, edit, line_of};

const POD: &str = r#"apiVersion: v1
kind: Pod
metadata:
  name: ${name}
  labels:
    ${indent(4, yamlencode(merge(labels, {
      app = "a-${name}}"
    })))}
spec:
  %{~ if restarts && mode != "job" ~}
  restartPolicy: Always
  %{~ else ~}
  restartPolicy: Never
  %{~ endif ~}
  containers:
  - name: app
    image: example.com/app:1
    imagePullPolicy: ${pinned ? "IfNotPresent" : "Always"}
    args:
    - --home=$${HOME} %%{ if }
%{ for index, zone in zones ~}
    - --zone-${index}=${upper(zone.name)}
%{ endfor ~}
"#;

const VARS: &str =
    "{name: web, restarts: true, mode: job, pinned: true, zones: [{name: a}, {name: b}], HOME: x}";

fn with_file(name: &str, text: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write(name, text);
    workspace
}

#[test]
fn directives_make_a_template_under_any_name() {
    for name in ["pod.tftpl", "pod.yaml.tpl", "pod.yaml"] {
        let report = with_file(name, POD).report("lint .");
        assert!(report.findings.is_empty(), "{report}");
        assert_eq!(report.summary["objects"], 1, "{report}");
    }
}

#[test]
fn each_branch_is_checked() {
    for (from, to) in [("Never", "Seldom"), ("\"Always\"", "\"Seldom\"")] {
        let template = edit(POD, from, to);
        let report = with_file("pod.tftpl", &template).report("lint .");
        let finding = report.finds(Error, "invalid-value");
        finding.is_at("pod.tftpl", line_of(&template, "Seldom"));
    }
}

#[test]
fn variables_fill_the_holes_and_leave_the_escapes() {
    let workspace = with_file("pod.tftpl", POD);
    workspace.write("vars.yaml", VARS);

    let shown = workspace
        .kcheck("show pod.tftpl --vars vars.yaml --format json")
        .json();
    assert_eq!(shown["objects"].as_array().unwrap().len(), 1, "{shown}");

    let spec = &shown["objects"][0]["value"]["spec"];
    assert_eq!(spec["restartPolicy"], "Never");
    assert_eq!(spec["containers"][0]["imagePullPolicy"], "IfNotPresent");
    let args = ["--home=${HOME} %{ if }", "--zone-0=A", "--zone-1=B"];
    assert_eq!(spec["containers"][0]["args"], serde_json::json!(args));
}

#[test]
fn a_workload_with_no_image_at_all_is_taken_for_a_patch() {
    let patch = "\
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers:
      - name: agent
        args: [${flag}]
";
    let workspace = with_file("agent.yaml.tpl", patch);
    workspace.report("check").has_no_errors();

    workspace.write(
        "agent.yaml.tpl",
        format!("{patch}      - {{name: b, image: b}}\n"),
    );
    workspace.report("check").finds(Error, "missing-field");
}

#[test]
fn a_directive_that_is_never_closed_is_an_error() {
    let template = edit(POD, "%{ endfor ~}\n", "");
    let report = with_file("pod.tftpl", &template).report("lint .");
    let finding = report.finds(Error, "syntax-error");
    finding.is_at("pod.tftpl", line_of(&template, "%{ for"));
}

#[test]
fn the_same_signs_are_data_in_other_files() {
    let settings = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: NAME\ndata:\n  main.tftpl: |\n    %{ if debug }\n";

    for (file, name) in [
        ("plain.yaml", "a"),
        ("go.yaml.tpl", "{{ .name }}"),
        ("jinja.yaml.j2", "a"),
    ] {
        let workspace = with_file(file, &edit(settings, "NAME", name));
        workspace.kcheck("show .").exits(0).says("%{ if debug }");
    }

    let envsubst = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${team:-shop}\n";
    with_file("team.yaml.tpl", envsubst)
        .kcheck("show . --var team=")
        .says("name: shop");
}

#[test]
fn a_directive_does_not_end_a_secrets_values() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n%{ if b ~}\n  password: hunter2!\n%{ endif ~}\n";
    with_file("secret.tftpl", secret)
        .kcheck("lint .")
        .exits(1)
        .never_says("hunter2");
}

#[test]
fn sync_keeps_the_tags_and_escapes_what_it_brings_in() {
    let upstream = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  level: info\n  home: /srv\n";
    let ours = edit(
        upstream,
        "  level: info\n",
        "  level: ${level}\n%{ if debug ~}\n  trace: all\n%{ endif ~}\n",
    );

    let workspace = with_file("ours.tftpl", &ours);
    workspace.write("old.yaml", upstream);
    workspace.write("new.yaml", edit(upstream, "/srv", "/srv/${USER}"));

    workspace
        .report("compare old.yaml ours.tftpl")
        .has_no_errors();
    workspace
        .kcheck("sync new.yaml ours.tftpl --base old.yaml --write")
        .exits(0);

    let synced = workspace.read("ours.tftpl").replace('"', "");
    assert_eq!(synced, edit(&ours, "/srv", "/srv/$${USER}"));
}
