//! What kcheck has worked out about a chart is kept for the next run, and never changes a report.

use std::fs;

use crate::cache_project::Project;
use crate::manifests;

const WIDGET: &str = "{{- if .Values.widget.enabled }}
apiVersion: example.com/v1
kind: Widget
metadata: {name: web}
spec: {size: 1}
{{- end }}
";

const VALUES: &str = "port: 80\nwidget: {enabled: false}\n";

/// A CRD whose resources have one field.
fn crd(field: &str) -> String {
    let spec = format!("{{type: object, properties: {{{field}: {{type: integer}}}}}}");
    manifests::crd(&[&manifests::crd_version("v1", &spec)])
}

/// A helper that is long enough for kcheck to keep which values the chart reads.
fn long_helper(value: &str) -> String {
    let padding = "Words that Helm skips. ".repeat(1000);
    format!(
        "{{{{/* {padding} */}}}}{{{{ define \"tier\" }}}}{{{{ .Values.{value} }}}}{{{{ end }}}}\n"
    )
}

/// A chart with a fault behind an option.
fn project_with_option() -> Project {
    let project = Project::new();
    project
        .repository
        .write("chart/values.yaml", VALUES)
        .write("chart/templates/widget.yaml", WIDGET)
        .write("chart/crds/widget.yaml", crd("sizx"))
        .commit();
    project
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_second_run_does_not_search_a_charts_options_again() {
    let project = project_with_option();
    let first = project.report("check");
    assert!(first.contains("with widget.enabled=true"), "{first}");

    // Without Helm's outputs, a new search would show as more renders.
    for entry in project.entries() {
        let bytes = fs::read(&entry).unwrap();
        if !String::from_utf8_lossy(&bytes).contains("rendered_branches") {
            fs::remove_file(entry).unwrap();
        }
    }

    assert_eq!(project.builds("check"), "helm kustomize");
    assert_eq!(project.report("check"), first);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_search_that_the_machine_cut_short_is_not_kept() {
    let project = project_with_option();
    let working = project.home.read("bin/helm");
    let full_disk = "case \"$*\" in *options.json*) [ -e \"$XDG_CACHE_HOME/../full\" ] && \
                     echo 'Error: no space left on device' >&2 && exit 1;; esac\nexec ";
    let (start, end) = working.rsplit_once("exec ").unwrap();
    project
        .home
        .write("bin/helm", format!("{start}{full_disk}{end}"))
        .write("full", "");
    assert!(!project.report("check").contains("widget.enabled=true"));

    fs::remove_file(project.home.path().join("full")).unwrap();
    assert!(project.report("check").contains("widget.enabled=true"));
}

/// Each file has few texts, so that earlier states come back with one thing different.
#[test]
#[ignore = "extra: needs kustomize and helm"]
fn random_edits_give_the_same_findings_with_and_without_the_cache() {
    let [with_size, without_size] = ["size", "sizx"].map(crd);
    let [reads_tier, reads_other] = ["tier", "tiex"].map(long_helper);
    let moved = format!("# A line that moves the rest.\n{WIDGET}");
    let suppressed = WIDGET.replace("spec:", "# kcheck: ignore unknown-field on purpose\nspec:");
    let broken = WIDGET.replace("{size: 1}", "{size: {{ .Values.port.number }}}");
    let with_tier = format!("{VALUES}tier: gold\n");
    const ABSENT: &str = "";
    let texts = [
        (
            "chart/templates/widget.yaml",
            vec![WIDGET, &moved, &suppressed, &broken],
        ),
        ("chart/templates/_tier.tpl", vec![&reads_tier, &reads_other]),
        ("chart/values.yaml", vec![VALUES, &with_tier]),
        (
            "chart/values-prod.yaml",
            vec!["prot: 81\n", "\nprot: 81\n", "port: 81\n", "tier: a\n"],
        ),
        ("chart/crds/widget.yaml", vec![&without_size, ABSENT]),
        ("definitions/widget.yaml", vec![&with_size, &without_size]),
    ];
    let commands = [
        "check",
        "check --crds definitions",
        "check --crds definitions --since HEAD",
        "check --crds definitions --kube-version 1.30",
    ];

    let project = project_with_option();
    let repository = &project.repository;
    repository
        .write("definitions/widget.yaml", &with_size)
        .write("chart/templates/_tier.tpl", &reads_tier);

    let mut random = fastrand::Rng::with_seed(28);
    let mut reports = std::collections::HashSet::new();
    for step in 0..30 {
        let (name, choices) = &texts[random.usize(..texts.len())];
        match choices[random.usize(..choices.len())] {
            ABSENT => _ = fs::remove_file(repository.path().join(name)),
            text => _ = repository.write(name, text),
        }

        let arguments = commands[random.usize(..commands.len())];
        let expected = project.report(&format!("{arguments} --no-cache"));
        for run in ["first", "second"] {
            let report = project.report(arguments);
            assert_eq!(report, expected, "step {step}, {run} run: {arguments}");
        }
        reports.insert(expected);
    }

    let says = |text: &str| reports.iter().any(|report| report.contains(text));
    assert!(says("with widget.enabled=true") && says("no template reads prot"));
    assert!(reports.len() > 8, "{} reports", reports.len());
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn values_from_a_flag_and_from_the_chart_are_judged_apart() {
    let project = Project::new();
    project
        .repository
        .write("chart/templates/_tier.tpl", long_helper("tier"))
        .write("chart/values-prod.yaml", "one: 1\ntwo: 2\nthree: 3\n")
        .commit();

    for arguments in ["check --values chart/values-prod.yaml", "check"] {
        let expected = project.report(&format!("{arguments} --no-cache"));
        assert_eq!(project.report(arguments), expected, "{arguments}");
    }
}
