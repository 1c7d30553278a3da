//! Kustomizations with remote charts, which are built from a folder of packages.

use crate::support::Severity::{Error, Warning};
use crate::support::{Report, Workspace};

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-web
  annotations:
    session: {{ randAlpha 12 }}
spec:
  restartPolicy: {{ .Values.restart }}
  containers:
  - name: main
    image: web:{{ .Chart.Version }}
    ports:
    - containerPort: {{ .Values.port }}
";

const SCHEMA: &str = r#"{"properties": {"port": {"type": "integer"}}}"#;

const CHART: &str = "\
helmCharts:
- name: web
  repo: https://charts.example.invalid
  version: 1.0.0
  releaseName: front
";

/// A repository, and outside it a folder with the packages web 1.0.0 and 2.0.0.
struct Site {
    repository: Workspace,
    packages: Workspace,
}

impl Site {
    fn new(template: &str) -> Self {
        let packages = Workspace::new();
        packages
            .write(
                "web/Chart.yaml",
                "{apiVersion: v2, name: web, version: 0.0.0}",
            )
            .write("web/values.yaml", "port: 80\nrestart: Always\n")
            .write("web/values.schema.json", SCHEMA)
            .write("web/templates/pod.yaml", template);

        let site = Self {
            repository: Workspace::new(),
            packages,
        };
        site.package("1.0.0");
        site.package("2.0.0");
        site
    }

    fn package(&self, version: &str) {
        let mut helm = self.packages.command("helm");
        helm.args(["package", "web", "--version", version]);
        assert!(helm.output().unwrap().status.success());
    }

    fn with_charts(&self, arguments: &str) -> String {
        format!(
            "{arguments} --offline --charts {}",
            self.packages.path().display()
        )
    }

    /// Commits a kustomization and checks it, which must leave the work tree as it is.
    #[track_caller]
    fn check(&self, kustomization: &str) -> Report {
        self.repository
            .write("app/kustomization.yaml", kustomization)
            .commit();
        let report = self.repository.report(&self.with_charts("check"));

        assert_eq!(self.repository.git("status --porcelain --ignored"), "");
        report
    }
}

#[test]
fn a_build_whose_chart_is_not_at_hand_is_skipped_and_its_files_are_checked() {
    let workspace = Workspace::new();
    workspace
        .write(
            "app/kustomization.yaml",
            format!("{CHART}resources: [own.yaml]\n"),
        )
        .write(
            "app/own.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {}}",
        );

    for flags in ["", "--offline", "--kustomize-arg=--enable-helm"] {
        let report = workspace.report(&format!("check {flags}"));
        report.never_finds("build-skipped").has_no_errors();
        report
            .finds(Warning, "unknown-field")
            .is_at("app/own.yaml", Some(1));

        let skipped = report.summary["skipped"].to_string();
        for words in ["app/kustomization.yaml", "web 1.0.0", "kcheck fetch"] {
            assert!(skipped.contains(words), "{skipped}");
        }
    }
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_bad_value_is_reported_in_the_layer_that_wins() {
    let site = Site::new(POD);
    site.repository
        .write("app/values.yaml", "\nport: 70000\n")
        .write("app/more.yaml", "\n\nport: 70002\n");

    let file = format!("{CHART}  valuesFile: values.yaml\n");
    let inline = format!("{file}  valuesInline:\n    port: 70001\n");
    let merged = format!("{inline}  valuesMerge: merge\n");
    let additional = format!("{inline}  additionalValuesFiles: [more.yaml]\nnamePrefix: prod-\n");

    for (kustomization, file, line) in [
        (file, "app/values.yaml", 2),
        (inline, "app/kustomization.yaml", 8),
        (merged, "app/values.yaml", 2),
        (additional, "app/more.yaml", 3),
    ] {
        let report = site.check(&kustomization);
        report.finds(Error, "invalid-value").is_at(file, Some(line));
    }
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn an_unread_key_and_a_breach_are_at_their_lines_and_the_rest_is_checked() {
    let site = Site::new(POD);
    let report = site.check(&format!(
        "{CHART}  valuesInline:\n    restrat: Never\n    port: http\n"
    ));

    let file = "app/kustomization.yaml";
    report.finds(Warning, "unread-value").is_at(file, Some(7));
    report.finds(Error, "values-schema").is_at(file, Some(8));
    report.never_finds("build-failed");
    assert_eq!(report.summary["objects"], 1);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_fault_is_at_the_patch_that_brings_it_in_or_else_at_the_chart() {
    let site = Site::new(POD);
    site.repository.write(
        "app/patch.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: front-web}\nspec:\n  restartPolicy: Often\n",
    );
    let report = site.check(&format!("{CHART}patches: [{{path: patch.yaml}}]\n"));
    report
        .finds(Error, "invalid-value")
        .is_at("app/patch.yaml", Some(5));

    let site = Site::new(&format!("{POD}  dnsPolicy: Rarely\n"));
    let report = site.check(CHART);
    report
        .finds(Error, "invalid-value")
        .is_at("app/kustomization.yaml", Some(4));
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn the_older_list_and_the_plugin_are_built_too() {
    let site = Site::new(POD);
    site.repository.write("app/values.yaml", "port: 70000\n");
    let older = "\
helmChartInflationGenerator:
- {chartName: web, chartRepoUrl: 'https://example.invalid', chartVersion: 1.0.0, values: values.yaml}
";
    site.check(older)
        .finds(Error, "invalid-value")
        .is_at("app/values.yaml", Some(1));

    let plugin = "\
{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: web},
 name: web, repo: 'oci://example.invalid/charts', version: 2.0.0, valuesFile: values.yaml}
";
    site.repository.write("app/chart.yaml", plugin);
    let report = site.check("generators: [chart.yaml]\n");
    report
        .finds(Error, "invalid-value")
        .is_at("app/values.yaml", Some(1));
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn two_versions_of_a_chart_stay_apart_and_random_values_are_holes() {
    let site = Site::new(POD);
    let second =
        "- {name: web, repo: 'https://example.invalid', version: 2.0.0, releaseName: back}\n";
    site.check(&format!("{CHART}{second}")).has_no_errors();

    let shown = site.repository.kcheck(&site.with_charts("show app"));
    shown.exits(0).says("web:1.0.0").says("web:2.0.0");
    assert_eq!(shown.stdout.matches("{{ … }}").count(), 2);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_bump_is_blamed_for_a_key_that_loses_its_effect() {
    let site = Site::new(POD);
    site.packages.write("web/values.yaml", "port: 80\n").edit(
        "web/templates/pod.yaml",
        "{{ .Values.restart }}",
        "Always",
    );
    site.package("3.0.0");

    site.repository.write("app/values.yaml", "restart: Never\n");
    site.check(&format!("{CHART}  valuesFile: values.yaml\n"))
        .never_finds("unread-value");
    site.repository
        .edit("app/kustomization.yaml", "1.0.0", "3.0.0");

    let run = site
        .repository
        .kcheck(&site.with_charts("check --since HEAD"));
    run.says("warning[unread-value]").says("the bump of web");
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn an_absolute_chart_home_is_left_empty() {
    let site = Site::new(POD);
    let home = site.repository.path().join("app/pulled");

    let report = site.check(&format!(
        "{CHART}helmGlobals:\n  chartHome: {}\n",
        home.display()
    ));
    report.has_no_errors();
    assert_eq!(report.summary["objects"], 1);
    assert!(!home.exists());
}
