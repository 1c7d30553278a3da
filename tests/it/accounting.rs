//! Every file, release and build ends as checked, or as listed with the reason why not.

use serde_json::json;

use crate::support::{Report, Severity, Workspace, edit};

const CHART: &str = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
const SETTINGS: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: b}\n";
const REMOTE: &str = "https://example.invalid/base.git";

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: web:1
        resources: {limits: {memory: 128Mi}}
";

fn skipped_files(report: &Report) -> Vec<&str> {
    let entries = report.summary["skipped"].as_array().unwrap();
    entries
        .iter()
        .map(|entry| entry["file"].as_str().unwrap())
        .collect()
}

/// The rule and the file of each finding, but for those that say a build was skipped.
fn faults(report: &Report) -> Vec<(&str, &str)> {
    let findings = report.findings.iter();
    findings
        .filter(|finding| finding.rule != "build-skipped")
        .map(|finding| (finding.rule.as_str(), finding.file.as_str()))
        .collect()
}

/// Checks offline a kustomization with a remote base, `web.yaml` and these other lines.
fn check_unbuilt(web: &str, more: &str) -> Report {
    let kustomization = format!("resources: [{REMOTE}, web.yaml]\n{more}");
    Workspace::new()
        .write("app/kustomization.yaml", kustomization)
        .write("app/web.yaml", web)
        .report("check --offline")
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn the_last_line_says_how_much_was_rendered() {
    let workspace = Workspace::new();
    workspace
        .write("chart/Chart.yaml", CHART)
        .write("chart/templates/settings.yaml", SETTINGS)
        .write("library/Chart.yaml", format!("{CHART}type: library\n"))
        .write("good/kustomization.yaml", "resources: [web.yaml]")
        .write("good/web.yaml", WEB)
        .write("broken/kustomization.yaml", "resources: [absent.yaml]")
        .write(
            "remote/kustomization.yaml",
            format!("resources: [{REMOTE}]"),
        );

    workspace.kcheck("check --offline").exits(2).says(
        "Rendered 1 of 1 release and 1 of 3 builds. \
         Not rendered: 1 build with a remote source, 1 build that failed.\n",
    );

    let report = workspace.report("check --offline");
    assert_eq!(
        report.summary["releases"],
        json!({"rendered": 1, "total": 1})
    );
    assert_eq!(report.summary["builds"], json!({"rendered": 1, "total": 3}));
    assert_eq!(
        report.summary["unchecked"][1],
        json!({"what": "build", "why": "that failed", "count": 1})
    );
    assert_eq!(
        skipped_files(&report),
        [
            "broken/kustomization.yaml",
            "library/Chart.yaml",
            "remote/kustomization.yaml"
        ]
    );
}

#[test]
fn a_run_with_no_build_says_nothing_of_rendering() {
    let workspace = Workspace::new();
    workspace.write("web.yaml", WEB);
    workspace.kcheck("check").exits(0).never_says("endered");
}

#[test]
fn the_hook_counts_only_the_builds_that_read_the_commit() {
    let workspace = Workspace::new();
    for app in ["a", "b"] {
        let kustomization = format!("resources: [{REMOTE}, web.yaml]");
        workspace
            .write(&format!("{app}/kustomization.yaml"), kustomization)
            .write(&format!("{app}/web.yaml"), WEB);
    }
    workspace.commit().edit("a/web.yaml", "web:1", "web:2");
    workspace.git("add -A");

    let report = workspace.report("check --staged --offline");
    assert_eq!(report.code, 0, "{report}");
    assert_eq!(report.summary["builds"], json!({"rendered": 0, "total": 1}));
    assert_eq!(skipped_files(&report), ["a/kustomization.yaml"]);

    workspace
        .kcheck("check --staged --offline --quiet")
        .exits(0)
        .says("kcheck: Not rendered: 1 build with a remote source.");
}

#[test]
fn the_hook_counts_a_changed_file_that_gave_no_object() {
    let workspace = Workspace::new();
    workspace
        .write("web.yaml", WEB)
        .write("prod/values.yaml", "replicas: 1\n")
        .write("library/Chart.yaml", format!("{CHART}type: library\n"))
        .write("library/templates/_names.tpl", "{{/* a */}}\n")
        .commit()
        .edit("prod/values.yaml", "1", "2")
        .edit("library/templates/_names.tpl", "a", "b")
        .edit("web.yaml", "web:1", "web:2");
    workspace.git("add -A");

    workspace
        .kcheck("check --staged")
        .exits(0)
        .says("Skipped prod/values.yaml")
        .says("Skipped library/Chart.yaml: a library chart")
        .says("Not checked: 2 files that gave no object.");
}

#[test]
fn a_skipped_build_has_its_local_files_checked() {
    let misspelt = check_unbuilt(&edit(WEB, "resources:", "resourses:"), "");
    misspelt
        .finds(Severity::Warning, "unknown-field")
        .is_at("app/web.yaml", Some(12));

    let invalid = edit(WEB, "name: app", "name: My_App");
    let for_another = "patches: [{target: {kind: Deployment, name: db}, patch: '[{op: remove, path: /spec/replicas}]'}]";
    for more in ["", for_another] {
        let report = check_unbuilt(&invalid, more);
        assert_eq!(faults(&report), [("invalid-value", "app/web.yaml")]);
    }
}

#[test]
fn what_a_skipped_build_would_mend_is_no_fault() {
    let no_labels = edit(WEB, "    metadata: {labels: {app: web}}\n", "");
    let no_labels = edit(&no_labels, "  selector: {matchLabels: {app: web}}\n", "");
    let any_patch =
        "patches: [{target: {kind: Deployment}, patch: '[{op: remove, path: /spec/draft}]'}]";
    let replacement =
        "replacements: [{targets: [{select: {name: web}, fieldPaths: [spec.replicas]}]}]";

    for (web, more) in [
        (no_labels, "commonLabels: {app: web}"),
        (
            "{apiVersion: v1, kind: Namespace, metadata: {name: _}}".to_owned(),
            "namespace: shop",
        ),
        (
            edit(WEB, "{name: web}", "{name: web, namespace: FILL_IN}"),
            "namespace: shop",
        ),
        (edit(WEB, "        image: web:1\n", ""), any_patch),
        (format!("{WEB}  draft: true\n"), any_patch),
        (format!("{WEB}  replicas: FILL_IN\n"), replacement),
    ] {
        assert_ne!(faults(&check_unbuilt(&web, "")), [], "{web}");
        assert_eq!(faults(&check_unbuilt(&web, more)), [], "{web}{more}");
    }
}

#[test]
fn a_patch_of_a_skipped_build_is_checked_for_names_and_types() {
    let check = |entry: &str, spec: &str| {
        let patch =
            format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: a}}\nspec: {spec}\n");
        Workspace::new()
            .write(
                "app/kustomization.yaml",
                format!("resources: [{REMOTE}]\npatches: [{entry}]"),
            )
            .write("app/size.yaml", patch)
            .report("check --offline")
    };

    assert_eq!(
        faults(&check(
            "{path: size.yaml}",
            "{replicas: 2, strategy: {$patch: replace}}"
        )),
        []
    );
    assert_eq!(
        faults(&check("{path: size.yaml}", "{replica: 2}")),
        [("unknown-field", "app/size.yaml")]
    );

    // kustomize ignores the kind of a patch that has a target.
    let for_other_kind = "{path: size.yaml, target: {kind: StatefulSet}}";
    assert_eq!(faults(&check(for_other_kind, "{serviceName: a}")), []);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_failed_build_is_reported_at_the_line_that_its_program_names() {
    let workspace = Workspace::new();
    workspace
        .write("chart/Chart.yaml", CHART)
        .write(
            "chart/templates/a.yaml",
            edit(SETTINGS, "{a: b}", "{{ include \"absent\" . }}"),
        )
        .write(
            "chart/templates/b.yaml",
            edit(SETTINGS, "\ndata:", "\ndta:"),
        )
        .write(
            "base/kustomization.yaml",
            "resources:\n- web.yaml\n- absent.yaml\n",
        )
        .write("base/web.yaml", WEB)
        .write("prod/kustomization.yaml", "resources: [../base]\n")
        .write(
            "typo/kustomization.yaml",
            "namespace: shop\nresourses: []\n",
        );

    let report = workspace.report("check");
    let failures = report.of_rule("build-failed");
    failures[0].is_at("base/kustomization.yaml", Some(3));
    failures[1].is_at("chart/templates/a.yaml", Some(4));
    failures[2].is_at("typo/kustomization.yaml", Some(2));
    report
        .finds(Severity::Warning, "unknown-field")
        .is_at("chart/templates/b.yaml", Some(4));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_baseline_holds_one_failed_release_and_not_another_that_stops_at_the_same_line() {
    let template = edit(SETTINGS, "{a: b}", "{{ include \"absent\" . }}");
    let workspace = Workspace::new();
    workspace
        .write("chart/Chart.yaml", CHART)
        .write("chart/templates/a.yaml", template)
        .write("chart/values-old.yaml", "{}");

    workspace.kcheck("check --write-baseline old.yaml").exits(0);
    assert!(workspace.read("old.yaml").contains("chart/values-old.yaml"));
    workspace
        .kcheck("check --baseline old.yaml")
        .exits(0)
        .says("Not rendered: 2 releases that failed.");

    workspace.write("chart/values-prod.yaml", "{}");
    workspace.kcheck("check --baseline old.yaml").exits(2);
}

#[test]
#[cfg(unix)]
#[ignore = "extra: needs kustomize"]
fn a_base_that_is_out_of_reach_passes_the_hook_and_no_gate() {
    let workspace = Workspace::new();
    workspace.write("web.yaml", WEB).commit();
    workspace.write(
        "app/kustomization.yaml",
        "resources: ['git@example.invalid:a/b.git']",
    );
    workspace.git("add -A");

    // This stands in for ssh, so nothing is contacted.
    let exit_code = |arguments: &str, ssh_says: &str| {
        let mut command = workspace.command(env!("CARGO_BIN_EXE_kcheck"));
        command.env("GIT_SSH_COMMAND", format!("echo '{ssh_says}' >&2; false"));
        let output = command.args(arguments.split(' ')).output().unwrap();
        output.status.code().unwrap()
    };

    assert_eq!(exit_code("check --staged", "Network is unreachable"), 0);
    assert_eq!(exit_code("check --staged", "Repository not found"), 2);
    assert_eq!(exit_code("check", "Network is unreachable"), 2);
    assert_eq!(
        exit_code("check --write-baseline old.yaml", "Network is unreachable"),
        2
    );
}

#[test]
fn a_file_past_a_limit_fails_alone() {
    let workspace = Workspace::new();
    workspace
        .write("deep.yaml", format!("a: {}", "[".repeat(600)))
        .write("web.yaml", edit(WEB, "name: app", "name: My_App"));

    let report = workspace.report("check");
    assert_eq!(report.code, 2);
    assert_eq!(
        faults(&report),
        [("past-limit", "deep.yaml"), ("invalid-value", "web.yaml")]
    );
    workspace.kcheck("check web.yaml").exits(1);
    workspace.kcheck("check --write-baseline old.yaml").exits(2);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_chart_and_a_kustomization_in_one_folder_are_two_units() {
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n\
                 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n";
    let workspace = Workspace::new();
    workspace
        .write("web/Chart.yaml", CHART)
        .write("web/templates/claim.yaml", claim)
        .write("web/templates/settings.yaml", SETTINGS)
        .write("web/kustomization.yaml", "resources: [web.yaml]")
        .write("web/web.yaml", WEB)
        .commit()
        .edit("web/templates/settings.yaml", "\ndata:", "\ndta:");

    let report = workspace.report("check --since HEAD");
    assert_eq!(
        faults(&report),
        [("unknown-field", "web/templates/settings.yaml")]
    );
    assert!(skipped_files(&workspace.report("lint web")).contains(&"web/Chart.yaml"));
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_chart_at_the_top_owns_only_what_it_uses() {
    let misspelt = edit(SETTINGS, "\ndata:", "\ndta:");
    let reader = edit(
        SETTINGS,
        "{a: b}",
        "{a: {{ .Files.Get \"files/a.yaml\" | quote }} }",
    );
    let workspace = Workspace::new();
    workspace
        .write("Chart.yaml", CHART)
        .write("values.yaml", "{}")
        .write("templates/settings.yaml", reader)
        .write("files/a.yaml", &misspelt)
        .write("deploy/a.yaml", &misspelt)
        .write("overlay/kustomization.yaml", "resources: [a.yaml]")
        .write("overlay/a.yaml", &misspelt);

    let report = workspace.report("check");
    assert_eq!(
        faults(&report),
        [
            ("unknown-field", "deploy/a.yaml"),
            ("unknown-field", "overlay/a.yaml")
        ]
    );
    assert_eq!(skipped_files(&report), [""; 0]);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_file_that_its_kustomization_does_not_list_is_checked_by_itself() {
    let old_patch =
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 2}\n";
    let workspace = Workspace::new();
    workspace
        .write("app/kustomization.yaml", "resources: [web.yaml]")
        .write("app/web.yaml", WEB)
        .write("app/copy.yaml", edit(WEB, "128Mi", "'${MEMORY}'"))
        .write("app/size.yaml", old_patch)
        .write("app/by-hand.yaml", edit(WEB, "name: app", "name: My_App"));

    let report = workspace.report("check");
    assert_eq!(report.code, 0);
    assert_eq!(faults(&report), [("invalid-value", "app/by-hand.yaml")]);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_new_manifest_that_its_kustomization_does_not_list_is_a_warning() {
    let workspace = Workspace::new();
    workspace
        .write(
            "app/kustomization.yaml",
            "resources:\n- web.yaml\n# - ./old-flags.yaml\n",
        )
        .write("app/web.yaml", WEB)
        .write("app/parked.yaml", edit(SETTINGS, "settings", "parked"))
        .commit()
        .write("app/flags.yaml", SETTINGS)
        .write("app/old-flags.yaml", SETTINGS)
        .write("app/examples/flags.yaml", SETTINGS);
    workspace.git("mv app/parked.yaml app/renamed.yaml");
    workspace.git("add -A");

    let report = workspace.report("check --staged");
    assert_eq!(faults(&report), [("unlisted-file", "app/flags.yaml")]);
    assert_eq!(faults(&workspace.report("check")), []);
}

#[test]
fn only_what_could_be_a_manifest_is_listed_and_manifests_come_first() {
    let workspace = Workspace::new();
    workspace
        .write("web.yaml", WEB)
        .write(".editorconfig", "root = true\n")
        .write("README.md", "# Web\n")
        .write("a.json", "{\"name\": \"web\"}")
        .write("manifest", SETTINGS)
        .write("web.yaml.off", WEB);

    workspace.kcheck("check").exits(0).says(
        "Skipped manifest: not named as YAML, JSON or a template\n\
         Skipped web.yaml.off: not named as YAML, JSON or a template\n\
         Skipped a.json: no apiVersion and kind\n0 errors",
    );
    assert_eq!(skipped_files(&workspace.report("check")).len(), 3);
}

/// Two clusters, each of which has Flux apply `apps`, a folder with a release of a remote chart.
fn two_clusters() -> Workspace {
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
                  metadata: {name: flux-system, namespace: flux-system}\n\
                  spec: {interval: 1m, url: 'https://example.invalid/shop/deploy.git', ref: {branch: main}}\n";
    let apps = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
                metadata: {name: apps, namespace: flux-system}\n\
                spec: {interval: 1m, prune: true, path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}\n";
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
                   metadata: {name: redis, namespace: shop}\n\
                   spec: {interval: 1m, chart: {spec: {chart: redis, sourceRef: {kind: HelmRepository, name: charts}}}}\n";

    let workspace = Workspace::new();
    for cluster in ["dev", "prod"] {
        let path = format!("clusters/{cluster}/sync.yaml");
        workspace.write(&path, format!("{source}---\n{apps}"));
    }
    workspace.write("apps/redis.yaml", release).commit();
    workspace.git("remote add origin https://example.invalid/shop/deploy.git");
    workspace
}

#[test]
fn a_release_that_two_clusters_get_counts_once() {
    let report = two_clusters().report("check");
    assert_eq!(
        report.summary["releases"],
        json!({"rendered": 0, "total": 1})
    );
    assert_eq!(skipped_files(&report), ["apps/redis.yaml"]);
}

#[test]
fn a_folder_that_flux_refuses_is_not_rendered_and_a_baseline_holds_it() {
    let workspace = two_clusters();
    workspace.write("apps/values.yaml", "replicas: 1\n");

    let report = workspace.report("check");
    assert_eq!(report.code, 2, "{report}");
    assert_eq!(report.summary["builds"], json!({"rendered": 0, "total": 2}));
    workspace.kcheck("check --write-baseline old.yaml").exits(0);
}
