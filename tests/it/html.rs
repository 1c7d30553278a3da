//! `--format html`. What the page does once it is loaded is tested by `tests/browser/`.

use std::process::Command;

use crate::support::{Run, Workspace, kcheck, repository, shared};

fn page(upstream: &str, ours: &str) -> Run {
    Workspace::new()
        .write("old.yaml", upstream)
        .write("new.yaml", ours)
        .kcheck("compare old.yaml new.yaml --format html")
}

fn config_map(value: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: settings}}\ndata:\n  key: {value}\n"
    )
}

#[test]
fn the_demo_is_the_same_each_time() {
    let [first, second] =
        [(); 2].map(|()| kcheck("compare fixtures/upstream fixtures/ours --format html"));
    first
        .exits(1)
        .says("default-src 'none'")
        .says("<mark>Cg==</mark>")
        .never_says("\u{FDD0}");
    assert_eq!(first.stdout, second.stdout);
}

#[test]
fn values_show_what_changed() {
    let numbered = |word: &str, lines: usize| {
        (0..lines)
            .map(|line| format!("{word} {line}\\n"))
            .collect::<String>()
    };
    let quoted = |text: String| format!("\"{text}\"");
    for (old, new, expected) in [
        (
            "app:v1".to_owned(),
            "app:v2".to_owned(),
            "app:<del>v1</del></td> <td class=new>app:<ins>v2</ins>",
        ),
        (
            "a".to_owned(),
            "b".to_owned(),
            "Ours <span class=place>new.yaml:5",
        ),
        (
            quoted(numbered("line", 30) + "a"),
            quoted(numbered("line", 30) + "b"),
            "24 equal lines",
        ),
        (
            quoted(numbered("old", 3000)),
            quoted(numbered("new", 3000)),
            "Large value (300",
        ),
        (
            "a".to_owned(),
            r#""</script>\e\u202E'""#.to_owned(),
            "&lt;/script&gt;",
        ),
    ] {
        let run = page(&config_map(&old), &config_map(&new));
        run.exits(0)
            .says(expected)
            .never_says("\u{1B}")
            .never_says("\u{202E}");
        assert_eq!(run.stdout.matches("</script>").count(), 1);
    }
}

#[test]
fn secrets_stay_out_of_values_and_snippets() {
    let secret = |value| {
        format!(
            "{{apiVersion: v1, kind: Secret, typo: 1, metadata: {{name: a}}, stringData: {{b: {value}}}}}"
        )
    };
    page(&secret("swordfish1"), &secret("swordfish2"))
        .says("stringData.b")
        .says("may hold a secret")
        .never_says("swordfish");
}

#[test]
fn a_regression_is_marked() {
    let frozen = |value| config_map(value) + "immutable: true\n";
    page(&frozen("a"), &frozen("b")).says(" class=difference data-severity=error>");
}

#[test]
fn accepted_drift_is_marked() {
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", config_map("a"))
        .write("new.yaml", config_map("b"));
    workspace
        .kcheck("accept old.yaml new.yaml --reason ours")
        .exits(0);
    workspace
        .kcheck("compare old.yaml new.yaml --format html")
        .says("data-severity=accepted");
}

#[test]
fn components_are_listed() {
    let workspace = Workspace::new();
    workspace
        .write("app.yaml", config_map("a"))
        .kcheck("spec init app.yaml -o spec.yaml")
        .exits(0);
    workspace
        .kcheck("spec check spec.yaml app.yaml --format html")
        .says("<h2>Components</h2>")
        .says("1 matches");
}

#[test]
fn equal_sides_leave_nothing_to_review() {
    page(&config_map("a"), &config_map("a"))
        .exits(0)
        .says("Nothing to review.");
}

fn sync_page([base, upstream, ours]: [String; 3]) -> Run {
    Workspace::new()
        .write("base.yaml", base)
        .write("upstream.yaml", upstream)
        .write("ours.yaml", ours)
        .kcheck("sync upstream.yaml ours.yaml --base base.yaml --format html")
}

#[test]
fn a_sync_has_its_totals_its_checklist_and_three_texts() {
    sync_page(["one", "two", "three"].map(config_map))
        .exits(1)
        .says("Upstream made 1 change: 0 taken, 0 already ours, 0 kept as we chose, 1 in conflict")
        .says("<input type=checkbox> <span class=place>ours.yaml:5")
        .says("<pre>key: two</pre>")
        .says("<code>kcheck sync --take upstream ")
        .says("<td class=base>one</td> <td class=upstream><ins>two</ins></td> <td class=ours><ins>three</ins>")
        .never_says("base.yaml:5");
}

#[test]
fn a_conflict_in_a_long_text_lines_its_sides_up() {
    let text = |last| config_map(&format!("\"{}{last}\\n\"", "same\\n".repeat(20)));
    sync_page(["one", "two", "three"].map(text))
        .says("<td colspan=3>14 equal lines")
        .says("<td class=base>one&#10;</td> <td class=upstream><ins>two</ins>");
}

#[test]
fn a_conflict_shows_no_value_of_a_secret() {
    let secret = |value| {
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData:\n  b: {value}\n")
    };
    let changed = ["swordfish1", "swordfish2", "swordfish3"].map(secret);
    let mut removed = changed.clone();
    removed[1] = config_map("a");

    for sides in [changed, removed] {
        sync_page(sides)
            .says("<th scope=col>Base <th scope=col>Upstream")
            .says("upstream-conflict")
            .never_says("swordfish");
    }
}

#[test]
fn a_ca_bundle_is_told_with_the_webhooks() {
    let crd = "apiextensions.k8s.io/v1, kind: CustomResourceDefinition";
    let conversion = "spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {CA}}}}";
    for (kind, body) in [
        (
            "admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration",
            "webhooks: [{name: a.b.c, clientConfig: {url: 'https://a', CA}}]",
        ),
        (crd, conversion),
        (
            "apiregistration.k8s.io/v1, kind: APIService",
            "spec: {group: a, CA}",
        ),
    ] {
        let object = |field| {
            format!(
                "{{apiVersion: {kind}, metadata: {{name: a}}, {}}}",
                body.replace("CA", field)
            )
        };
        for (new, expected) in [
            ("caBundle: Cg==", "from a variable to a placeholder"),
            ("", "<code>caBundle</code>"),
        ] {
            page(&object("caBundle: '${CERT}'"), &object(new))
                .says("<h3>Webhooks</h3>")
                .says(expected)
                .never_says("<h3>Other</h3>");
        }
    }
}

#[test]
fn a_change_is_shown_before_and_after() {
    let workspace = Workspace::new();
    workspace.write("app.yaml", config_map("a")).commit();
    workspace
        .kcheck("diff --format html")
        .says("This change alters no rendered object.");

    workspace.write("app.yaml", config_map("b"));
    for command in ["diff", "check --since HEAD"] {
        workspace
            .kcheck(&format!("{command} --format html"))
            .exits(0)
            .says("<th scope=col>Before")
            .says("After <span class=place>app.yaml:5")
            .says("<a id=line-0>")
            .never_says("<th scope=col>Upstream");
    }
}

/// `sides` are upstream's and ours.
fn try_in_browser(sides: [std::path::PathBuf; 2]) {
    let mut python = Command::new("python3");
    python
        .current_dir(repository())
        .args(["tests/browser/html_report.py", env!("CARGO_BIN_EXE_kcheck")]);
    crate::server::succeed(python.args(sides));
}

#[test]
#[ignore = "extra: needs chromium, kustomize, and Python with playwright"]
fn the_page_works_in_a_browser() {
    try_in_browser(["fixtures/upstream", "fixtures/ours"].map(Into::into));
}

#[test]
#[ignore = "extra: needs chromium, kustomize, Python with playwright, and the reference data"]
fn reference_data_of_a_large_upgrade_works_in_a_browser() {
    try_in_browser(
        ["old", "new"]
            .map(|side| shared().join(format!("cases/real/kubeflow-large/{side}/all.yaml"))),
    );
}
