//! Kustomizations and charts, through the real programs.

use std::os::unix::fs::PermissionsExt;

use crate::support::Severity::Error;
use crate::support::Workspace;

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: app
      image: example.com/app:1
      ports: [{containerPort: 80}]
";

fn overlay(rest: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("base/pod.yaml", POD)
        .write("base/kustomization.yaml", "resources: [pod.yaml]\n");
    workspace.write(
        "prod/kustomization.yaml",
        format!("namePrefix: prod-\nresources: [../base]\n{rest}"),
    );
    workspace
}

fn chart(template: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/values.yaml", "port: 80\n");
    workspace.write("chart/templates/all.yaml", template);
    workspace
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_finding_points_at_the_base_patch_or_setting_to_edit() {
    let json_patch = "patches:\n- target: {kind: Pod}\n  patch: |\n    - op: add\n      path: /spec/restartPolicy\n      value: Often\n";
    let inline = "patches:\n- patch: |\n    apiVersion: v1\n    kind: Pod\n    metadata: {name: web}\n    spec: {dnsPolicy: Odd}\n";
    for (rest, line, origin) in [
        (json_patch, 8, "exact"),
        (inline, 8, "exact"),
        ("namespace: Prod\n", 3, "nearest"),
    ] {
        let report = overlay(rest).report("lint .");
        assert_eq!(
            report
                .finds(Error, "invalid-value")
                .is_at("prod/kustomization.yaml", Some(line))
                .origin,
            origin
        );
    }
    let workspace = overlay("");
    workspace
        .edit("base/pod.yaml", "80", "99999")
        .report("check base/pod.yaml")
        .finds(Error, "invalid-value")
        .is_at("base/pod.yaml", Some(8));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_finding_points_at_the_patch_that_is_for_its_object() {
    let patch = |name| {
        format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec: {{dnsPolicy: Odd}}\n")
    };
    let named = "patches:\n- path: web.yaml\n- path: web-all.yaml\n";
    let targeted = "patches:\n- {path: web.yaml, target: {name: web-.*}}\n- {path: web-all.yaml, target: {name: web}}\n";
    for (patches, blamed) in [(named, ["web", "web-all"]), (targeted, ["web-all", "web"])] {
        let workspace = overlay(patches);
        workspace.write(
            "base/pod.yaml",
            format!("{POD}---\n{}", POD.replace("web", "web-all")),
        );
        workspace
            .write("prod/web.yaml", patch("web"))
            .write("prod/web-all.yaml", patch("web-all"));
        let report = workspace.report("lint prod");
        for (name, file) in ["prod-web", "prod-web-all"].into_iter().zip(blamed) {
            let mut errors = report.errors().into_iter();
            let error =
                errors.find(|error| error.object.as_ref().unwrap().name.as_deref() == Some(name));
            error.unwrap().is_at(&format!("prod/{file}.yaml"), Some(4));
        }
    }
}

#[test]
#[ignore = "extra: needs kustomize and git"]
fn an_overlay_is_built_with_its_base_at_a_commit() {
    let workspace =
        overlay("secretGenerator:\n- {name: login, literals: [password=made-up-first]}\n");
    workspace
        .commit()
        .edit("base/pod.yaml", "app:1", "app:2")
        .edit(
            "prod/kustomization.yaml",
            "password=made-up-first",
            "pass word=made-up",
        );
    workspace
        .kcheck("compare git:HEAD:prod prod --all")
        .says("example.com/app:1 → example.com/app:2")
        .never_says("made-up");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_finding_points_at_the_value_and_at_the_template_that_writes_it() {
    let workspace = chart(
        &POD.replace("80}", "{{ .Values.port }} }")
            .replace("web}", "{{ .Release.Name }} }"),
    );
    workspace
        .write("a,b.yaml", "port: 99999\n")
        .kcheck("lint .")
        .exits(0);
    let report = workspace.report("lint chart --values a,b.yaml");
    let template = &report
        .finds(Error, "invalid-value")
        .is_at("a,b.yaml", Some(1))
        .related[0];
    assert_eq!(
        (template["file"].as_str(), template["line"].as_u64()),
        (Some("chart/templates/all.yaml"), Some(8))
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_chart_sees_only_the_apis_of_each_version() {
    let pick = "{{ if .Capabilities.APIVersions.Has \"policy/v1\" }}policy/v1{{ else }}policy/v1beta1{{ end }}";
    let workspace = chart(&format!(
        "apiVersion: {pick}\nkind: PodDisruptionBudget\nmetadata: {{name: web}}\nspec: {{minAvailable: 1}}\n"
    ));
    workspace
        .kcheck("lint chart --kube-version 1.19..1.26")
        .exits(0);
}

#[test]
#[ignore = "extra: needs helm"]
fn what_changes_at_each_render_is_no_drift() {
    let data = "  id: {{ uuidv4 }}\n  at: {{ now | date \"150405\" | quote }}\n  port: '{{ .Values.port }}'\n";
    let workspace = chart(&format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web-{{{{ randAlpha 5 | lower }}}}\ndata:\n{data}"
    ));
    workspace.write(
        "plain.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web-abcde}\ndata: {id: a, at: b, port: '81'}\n",
    );
    workspace.report("compare chart chart").has_no_drift();
    workspace
        .report("compare chart plain.yaml")
        .drifts_only_at("data.port");
}

#[test]
fn a_program_that_is_missing_fails_or_hangs_is_exit_2() {
    for (script, said) in [
        (None, "kustomize is not installed"),
        (Some("echo no good >&2; exit 1"), "no good"),
        (Some("while :; do :; done"), "did not finish"),
    ] {
        let workspace = overlay("");
        if let Some(script) = script {
            workspace.write("bin/kustomize", format!("#!/bin/sh\n{script}\n"));
            std::fs::set_permissions(
                workspace.path().join("bin/kustomize"),
                PermissionsExt::from_mode(0o755),
            )
            .unwrap();
        }
        let timeout = if said == "did not finish" { "0" } else { "60" };
        let mut command = workspace.command(env!("CARGO_BIN_EXE_kcheck"));
        let output = command
            .args(["lint", "prod", "--format", "json", "--timeout", timeout])
            .env("PATH", workspace.path().join("bin"))
            .output()
            .unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(
            output.status.code() == Some(2) && stdout.contains(said) && stderr.contains(said),
            "{stdout}{stderr}"
        );
    }
}

#[test]
fn a_missing_helm_fails_a_chart_even_if_its_dependency_is_skipped() {
    let workspace = Workspace::new();
    let dependency =
        "dependencies: [{name: x, version: 1.0.0, repository: 'https://charts.example.com'}]";
    workspace.write(
        "Chart.yaml",
        format!("apiVersion: v2\nname: a\nversion: 1.0.0\n{dependency}\n"),
    );
    let run = workspace
        .command(env!("CARGO_BIN_EXE_kcheck"))
        .args(["lint", "--offline"])
        .env("PATH", "")
        .output()
        .unwrap();
    assert_eq!(run.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&run.stdout).contains("helm is not installed"));
}

#[test]
#[ignore = "needs kustomize"]
fn a_failure_in_a_base_is_told_by_its_cause_alone() {
    let workspace = overlay("commonLabels: {team: shop}\n");
    workspace.write(
        "base/kustomization.yaml",
        "resources:\n- pod.yaml\n- notes.yaml\n",
    );

    for (notes, cause) in [
        ("text\n", "missing Resource metadata"),
        (POD, "already registered id"),
    ] {
        workspace.write("base/notes.yaml", notes);
        let run = workspace.kcheck("check --format short");
        run.exits(2)
            .says("base/kustomization.yaml:3:3: error[build-failed]")
            .says("could not build prod: in base: ")
            .says(cause)
            .never_says("deprecated")
            .never_says("directory");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_patch_without_a_target_and_a_repeated_key_are_reported_at_their_lines() {
    let workspace = overlay("patches: [{path: patch.yaml}]\n");
    workspace.write(
        "prod/patch.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: api.v2\n",
    );
    let report = workspace.report("check");
    report
        .finds(Error, "build-failed")
        .is_at("prod/patch.yaml", Some(4));

    let workspace = overlay("");
    workspace.write(
        "base/pod.yaml",
        format!("{POD}      image: example.com/app:2\n"),
    );
    let report = workspace.report("check");
    report
        .finds(Error, "build-failed")
        .is_at("base/pod.yaml", Some(9));
}

#[test]
#[ignore = "needs kustomize"]
fn a_missing_file_that_git_ignores_does_not_fail_the_check() {
    let workspace = overlay("secretGenerator:\n- name: web\n  files: [key=tls.pem]\n");
    workspace.commit();
    let report = workspace.report("check");
    report
        .finds(Error, "build-failed")
        .is_at("prod/kustomization.yaml", Some(5));

    workspace.write(".gitignore", "*.pem\n");
    workspace
        .kcheck("check")
        .exits(0)
        .says("git ignores that file")
        .says("Rendered 0 of 1");
    workspace.kcheck("lint prod").exits(2);

    workspace.write("base/kustomization.yaml", "resources: [absent.yaml]\n");
    workspace.kcheck("check").exits(2);
}
