//! `kcheck lsp`: what an editor shows as the user types.

use serde_json::{Value, json};

use crate::editor_client::{Editor, position};
use crate::server::succeed;
use crate::support::{Workspace, edit, line_of, repository};

const WEBHOOK: &str = "\
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: widgets}
webhooks:
- name: check.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    url: https://hooks.example.com
    caBundle: {{ cert }}
";
const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: web
    image: web:1
    env:
    - name: LEVEL
      valueFrom:
        configMapKeyRef: {name: settings, key: level}
";
const MAP: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  level: info\n";
const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n  - port: {{ .Values.service.port }}\n";
const PAIR: &str = "version = 1\n[pairs.web]\nupstream = \"upstream\"\nours = \"ours\"\n";
const NONE: [&str; 0] = [];

fn with_files(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::new();
    files
        .iter()
        .for_each(|(name, text)| _ = workspace.write(name, text));
    workspace.commit();
    workspace
}

fn with_chart() -> Workspace {
    with_files(&[
        (
            "web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        ),
        ("web/values.yaml", "# The defaults.\nservice:\n  port: 80\n"),
        ("web/templates/service.yaml", SERVICE),
        ("map.yaml", MAP),
    ])
}

#[test]
fn a_pasted_placeholder_is_flagged_at_its_line_and_the_fix_undoes_it() {
    let workspace = with_files(&[("webhook.yaml.j2", WEBHOOK)]);
    let mut editor = Editor::start(&workspace);
    assert_eq!(
        editor.open("webhook.yaml.j2").rules("webhook.yaml.j2"),
        NONE
    );
    let [found] = &editor
        .replace("webhook.yaml.j2", "{{ cert }}", "Cg==")
        .diagnostics("webhook.yaml.j2")[..]
    else {
        panic!()
    };
    assert_eq!(
        (&found["code"], &found["severity"]),
        (&json!("ca-bundle-lost"), &json!(1))
    );
    assert_eq!(
        found["range"],
        json!({"start": {"line": 9, "character": 14}, "end": {"line": 9, "character": 18}})
    );
    assert_eq!(
        found["relatedInformation"][0]["message"],
        "git:HEAD:webhook.yaml.j2:10: it was set here"
    );
    assert!(
        editor
            .hover("webhook.yaml.j2", "Cg==")
            .starts_with("# ca-bundle-lost")
    );

    assert_eq!(
        editor
            .apply("webhook.yaml.j2", "Cg==", "Fix")
            .rules("webhook.yaml.j2"),
        NONE
    );
    assert_eq!(
        (
            editor.text("webhook.yaml.j2"),
            &workspace.read("webhook.yaml.j2")[..]
        ),
        (WEBHOOK, WEBHOOK)
    );
}

#[test]
fn diagnostics_are_the_findings_of_check_after_any_edits() {
    let workspace = with_files(&[
        ("pod.yaml", POD),
        ("map.yaml", MAP),
        ("webhook.yaml.j2", WEBHOOK),
    ]);
    let (saved, names) = (
        with_files(&[
            ("pod.yaml", POD),
            ("map.yaml", MAP),
            ("webhook.yaml.j2", WEBHOOK),
        ]),
        ["map.yaml", "pod.yaml", "webhook.yaml.j2"],
    );
    let (mut editor, mut random, mut total) =
        (Editor::start(&workspace), fastrand::Rng::with_seed(17), 0);
    names.iter().for_each(|name| _ = editor.open(name));
    for _ in 0..25 {
        let name = names[random.usize(..names.len())];
        let text = editor.text(name).to_owned();
        let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
        let line = random.choice(&mut lines).unwrap();
        line.insert(
            random.usize(..line.len()),
            random.choice(*b"x: -\"{1").unwrap().into(),
        );
        editor
            .replace(name, &text, &lines.concat())
            .diagnostics(name);
        // The answer comes after all that the edit had published.
        editor.hover(name, "");
        saved.write(name, editor.text(name));
        let report = saved.report("check --since HEAD");
        for name in names {
            let own = report
                .findings
                .iter()
                .filter(|finding| finding.file == name);
            let mut expected: Vec<(Value, Value)> = own
                .map(|it| (json!(it.rule), json!(it.line.unwrap() - 1)))
                .collect();
            let found = editor
                .diagnostics(name)
                .into_iter()
                .filter(|it| !it["message"].to_string().contains("(at git:"));
            let mut found: Vec<(Value, Value)> = found
                .map(|it| (it["code"].clone(), it["range"]["start"]["line"].clone()))
                .collect();
            [&mut expected, &mut found]
                .into_iter()
                .for_each(|all| all.sort_by_key(|it| format!("{it:?}")));
            assert_eq!(found, expected, "{report}");
            total += found.len();
        }
        if random.bool() {
            saved.write(name, &text);
            editor.replace(name, &lines.concat(), &text);
        }
    }
    assert!(total > 20, "{total}");
}

#[test]
fn an_edit_brings_a_finding_to_another_file_and_mending_it_clears_that() {
    let workspace = with_files(&[("pod.yaml", POD), ("map.yaml", MAP)]);
    let mut editor = Editor::start(&workspace);
    let found = editor
        .open("map.yaml")
        .replace("map.yaml", "level:", "levle:")
        .await_rules("pod.yaml", &["missing-key"]);
    assert_eq!(
        found[0]["relatedInformation"][0]["location"]["uri"],
        editor.uri("map.yaml")
    );
    editor
        .replace("map.yaml", "levle:", "level:")
        .await_rules("pod.yaml", &[]);
    editor
        .replace("map.yaml", "level:", "levle:")
        .await_rules("pod.yaml", &["missing-key"]);
    editor.close("map.yaml").await_rules("pod.yaml", &[]);
}

#[test]
fn a_crd_in_a_buffer_judges_resources_elsewhere() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n\
        spec:\n  group: example.com\n  scope: Cluster\n  names: {kind: Widget, plural: widgets}\n  versions:\n  - name: v1\n    \
        served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n        \
        properties: {size: {type: integer, maximum: 9}}\n";
    let widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nsize: 5\n";
    let config = "version = 1\nlint = [\"app\"]\n";
    let workspace = with_files(&[
        ("crds/crd.yaml", crd),
        ("app/widget.yaml", widget),
        ("kcheck.toml", config),
    ]);
    let mut editor = Editor::start(&workspace);
    assert_eq!(editor.open("crds/crd.yaml").rules("crds/crd.yaml"), NONE);
    editor
        .replace("crds/crd.yaml", "maximum: 9", "maximum: 3")
        .await_rules("app/widget.yaml", &["invalid-value"]);
    editor
        .replace("crds/crd.yaml", "maximum: 3", "maximum: 7")
        .await_rules("app/widget.yaml", &[]);
}

#[test]
fn positions_count_utf16_and_an_edit_keeps_crlf() {
    let text = edit(
        MAP,
        "data:\n  level: info",
        "data: {a: \"é😀\", port: 80, count: 1}",
    )
    .replace('\n', "\r\n");
    let workspace = Workspace::new();
    let mut editor = Editor::start(&workspace);
    let found = editor
        .open_with("new file.yaml", &text)
        .replace("new file.yaml", "80", "8080")
        .diagnostics("new file.yaml");
    assert_eq!(
        found[0]["range"],
        json!({"start": {"line": 4, "character": 23}, "end": {"line": 4, "character": 27}})
    );
    assert_eq!(
        found[1]["range"]["start"],
        position(editor.text("new file.yaml"), "1}")
    );

    editor
        .replace("new file.yaml", ", count: 1", "")
        .apply("new file.yaml", "8080", "Fix");
    assert_eq!(
        editor.text("new file.yaml"),
        edit(&text, "80, count: 1", "\"8080\"")
    );
}

#[test]
fn a_fix_mends_only_its_own_finding() {
    let workspace = with_files(&[("map.yaml", &format!("{MAP}  a: 1\n  b: 2\n"))]);
    let mut editor = Editor::start(&workspace);
    editor.open("map.yaml").apply("map.yaml", "b: 2", "Fix");
    assert_eq!(
        editor.text("map.yaml"),
        format!("{MAP}  a: 1\n  b: \"2\"\n")
    );
}

#[test]
fn a_suppression_is_offered_only_where_a_comment_changes_nothing() {
    let pod = edit(
        POD,
        "image: web:1",
        "imagePullPolicy:\n      Sometimes\n    image: web:1",
    );
    let json = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "dta": {}}"#;
    let workspace = with_files(&[("pod.yaml", &pod), ("map.yaml", MAP), ("map.json", json)]);
    let mut editor = Editor::start(&workspace);
    assert_eq!(
        editor
            .open("pod.yaml")
            .apply("pod.yaml", "Sometimes", "Suppress")
            .rules("pod.yaml"),
        NONE
    );
    let comment = "      # kcheck: ignore invalid-value TODO: say why it is fine\n";
    assert_eq!(
        editor.text("pod.yaml"),
        edit(
            &pod,
            "      Sometimes",
            &format!("{comment}      Sometimes")
        )
    );
    assert_eq!(editor.open("map.json").rules("map.json"), ["unknown-field"]);
    assert_eq!(editor.actions("map.json", "dta"), Vec::<Value>::new());
}

#[test]
fn in_a_pair_upstreams_value_is_shown_and_can_be_taken() {
    let ours = format!(
        "{}  mode: fast # ours\n  extra: x\n  owner: {{{{ team }}}}\n",
        edit(MAP, "info", "debug")
    );
    let upstream = format!("{MAP}  mode: safe\n  owner: acme\n");
    let workspace = with_files(&[
        ("kcheck.toml", PAIR),
        ("upstream/map.yaml", &upstream),
        ("ours/map.yaml.j2", &ours),
    ]);
    let (mut editor, name) = (Editor::start(&workspace), "ours/map.yaml.j2");
    assert_eq!(
        editor.open(name).hover(name, "fast"),
        "Upstream has `safe` at `upstream/map.yaml:7`."
    );
    assert_eq!(
        editor.hover(name, "team"),
        "Upstream has `acme` at `upstream/map.yaml:8`."
    );
    assert_eq!(
        editor.hover(name, "extra"),
        "Upstream does not have this field."
    );
    editor.apply(name, "fast", "Take upstream's value").apply(
        name,
        "extra",
        "Take upstream's value",
    );
    assert_eq!(
        editor.text(name),
        edit(&edit(&ours, "fast", "safe"), "  extra: x\n", "")
    );
}

#[test]
fn a_secrets_value_is_never_shown() {
    let secret = |value| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData:\n  key: {value}\n"
        )
    };
    let config = edit(PAIR, "[pairs", "vars = { given = \"swordfish\" }\n[pairs");
    let (upstream, ours) = (secret("hunter22"), secret("{{ given }}"));
    let workspace = with_files(&[
        ("kcheck.toml", &config),
        ("upstream/a.yaml", &upstream),
        ("ours/a.yaml.j2", &ours),
    ]);
    let shown = Editor::start(&workspace)
        .open("ours/a.yaml.j2")
        .hover("ours/a.yaml.j2", "given");
    assert_eq!(
        shown,
        "It gives `(hidden)`.\n\nUpstream has `(hidden)` at `upstream/a.yaml:5`."
    );
}

#[test]
fn an_expression_shows_its_value_where_that_is_known() {
    let template = edit(MAP, "info", "{{ level | upper }}-{{ other }}");
    let workspace = with_files(&[
        ("kcheck.toml", "version = 1\nvars = { level = \"info\" }\n"),
        ("map.yaml.j2", &template),
    ]);
    let mut editor = Editor::start(&workspace);
    assert_eq!(
        editor.open("map.yaml.j2").hover("map.yaml.j2", "upper"),
        "It gives `INFO`."
    );
    assert_eq!(editor.hover("map.yaml.j2", "other"), "");
}

#[test]
fn a_name_leads_to_its_object() {
    let workspace = with_files(&[("pod.yaml", POD), ("map.yaml", MAP)]);
    let mut editor = Editor::start(&workspace);
    assert_eq!(
        editor.open("pod.yaml").definitions("pod.yaml", "settings"),
        ["map.yaml:4"]
    );
    assert_eq!(editor.definitions("pod.yaml", "web:1"), NONE);
}

#[test]
fn the_config_and_the_ledger_are_checked_and_obeyed_as_they_are_typed() {
    let ledger =
        "version: 1\naccepted:\n- {object: ConfigMap settings, path: data.level, reason: ours}\n";
    let workspace = with_files(&[
        ("kcheck.toml", PAIR),
        ("kcheck-drift.yaml", ledger),
        ("upstream/map.yaml", MAP),
        ("ours/map.yaml", &edit(MAP, "info", "debug")),
    ]);
    let mut editor = Editor::start(&workspace);
    assert_eq!(
        editor.open("kcheck-drift.yaml").rules("kcheck-drift.yaml"),
        NONE
    );
    editor
        .replace("kcheck-drift.yaml", "data.level", "data.other")
        .await_rules("ours/map.yaml", &["unaccepted-drift"]);
    assert_eq!(editor.rules("kcheck-drift.yaml").len(), 1);

    let found = editor
        .open("kcheck.toml")
        .replace("kcheck.toml", "ours =", "our =")
        .diagnostics("kcheck.toml");
    assert_eq!(
        found[0]["message"],
        "kcheck.toml:4: unknown key our\nhelp: did you mean ours?"
    );
    assert_eq!(found[0]["range"]["start"]["line"], 3);
    editor.replace(
        "kcheck.toml",
        "our = \"ours\"",
        "ours = \"ours\"\n[rules]\nunaccepted-drift = \"warning\"",
    );
    assert_eq!(editor.rules("kcheck.toml"), NONE);
    assert_eq!(
        editor.await_rules("ours/map.yaml", &["unaccepted-drift"])[0]["severity"],
        2
    );
}

#[test]
fn changes_on_disk_are_picked_up_unasked() {
    let workspace = with_files(&[("pod.yaml", POD), ("map.yaml", MAP)]);
    let mut editor = Editor::start(&workspace);
    assert_eq!(editor.open("pod.yaml").rules("pod.yaml"), NONE);
    workspace.edit("map.yaml", "level:", "severity:");
    editor.await_rules("pod.yaml", &["missing-key"]);
    workspace.write(
        "kcheck.toml",
        "version = 1\n[rules]\nmissing-key = \"off\"\n",
    );
    editor.await_rules("pod.yaml", &[]);
}

#[test]
fn a_commit_moves_what_a_regression_is_held_against() {
    let workspace = with_files(&[("webhook.yaml.j2", WEBHOOK)]);
    workspace.edit("webhook.yaml.j2", "{{ cert }}", "Cg==");
    let mut editor = Editor::start(&workspace);
    assert_eq!(
        editor.open("webhook.yaml.j2").rules("webhook.yaml.j2"),
        ["ca-bundle-lost"]
    );
    workspace.commit();
    editor.await_rules("webhook.yaml.j2", &["invalid-ca-bundle"]);
}

#[test]
fn it_outlives_half_typed_text_and_requests_that_make_no_sense() {
    let workspace = with_files(&[("webhook.yaml.j2", WEBHOOK)]);
    let (mut editor, name) = (Editor::start(&workspace), "webhook.yaml.j2");
    assert_eq!(
        editor
            .open(name)
            .replace(name, "cert }}", "cert")
            .rules(name),
        ["syntax-error"]
    );
    assert!(editor.hover(name, "cert").starts_with("# syntax-error"));
    editor.tell("textDocument/didChange", json!({"textDocument": 3}));
    assert_eq!(
        editor.respond_to("textDocument/rename", json!({}))["error"]["code"],
        -32601
    );
    assert_eq!(
        editor.respond_to(
            "textDocument/hover",
            json!({"textDocument": {"uri": editor.uri(name)}})
        )["error"]["code"],
        -32803
    );
    assert_eq!(editor.replace(name, "cert", "cert }}").rules(name), NONE);
    editor.ask("shutdown", Value::Null);
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(Editor::start(&workspace).exit(), Some(1));
}

#[test]
fn without_helm_a_chart_says_so_and_its_values_still_have_definitions() {
    let (workspace, name) = (with_chart(), "web/templates/service.yaml");
    let mut editor = Editor::start_with(&workspace, |command| _ = command.env("PATH", ""));
    let found = editor
        .open(name)
        .await_rules("web/Chart.yaml", &["build-failed"]);
    assert!(
        found[0]["message"]
            .as_str()
            .unwrap()
            .contains("helm is not installed"),
        "{found:?}"
    );
    assert_eq!(editor.definitions(name, "port }}"), ["web/values.yaml:3"]);
    assert_eq!(
        editor.definitions(name, "service.port"),
        ["web/values.yaml:2"]
    );
    assert_eq!(
        editor.hover(name, "port }}"),
        "It is `80` at `web/values.yaml:3`."
    );
}

#[cfg(unix)]
#[test]
fn a_build_that_hangs_does_not_hold_up_typing_elsewhere() {
    use std::os::unix::fs::PermissionsExt;

    let (workspace, tools) = (with_chart(), Workspace::new());
    tools.write(
        "helm",
        format!(
            "#!/bin/sh\nwhile [ ! -e {:?}/go ]; do sleep 0.05; done\nexit 1\n",
            tools.path()
        ),
    );
    std::fs::set_permissions(
        tools.path().join("helm"),
        std::fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    let path = format!(
        "{}:{}",
        tools.path().display(),
        std::env::var("PATH").unwrap()
    );
    let mut editor = Editor::start_with(&workspace, |command| {
        _ = command.env("PATH", path).arg("--timeout=600")
    });
    editor
        .open("web/values.yaml")
        .open("map.yaml")
        .diagnostics("map.yaml");
    assert_eq!(
        editor
            .replace("map.yaml", "\ndata:", "\ndta:")
            .rules("map.yaml"),
        ["unknown-field"]
    );
    tools.write("go", "");
    editor.await_rules("web/Chart.yaml", &["build-failed"]);
}

#[test]
#[ignore = "extra: needs helm"]
fn values_and_templates_are_rendered_as_they_are_typed() {
    let (workspace, values) = (with_chart(), "web/values.yaml");
    let mut editor = Editor::start(&workspace);
    assert_eq!(editor.open(values).rules(values), NONE);
    for (from, to) in [("80", "800"), ("800", "8000"), ("8000", "80000")] {
        editor.replace(values, from, to);
    }
    let found = editor.diagnostics(values);
    assert_eq!(
        found[0]["range"]["start"],
        position(editor.text(values), "80000")
    );
    assert!(
        found[0]["message"].as_str().unwrap().contains("80000"),
        "{found:?}"
    );
    assert_eq!(editor.replace(values, "80000", "81").rules(values), NONE);
    let name = "web/templates/service.yaml";
    assert_eq!(
        editor
            .open(name)
            .replace(name, "spec:", "spec:\n  tpye: NodePort")
            .rules(name),
        ["unknown-field"]
    );
    let found = editor.replace(name, "port }}", "port }").diagnostics(name);
    assert_eq!(
        (&found[0]["code"], &found[0]["range"]["start"]),
        (
            &json!("build-failed"),
            &position(editor.text(name), "  - port")
        )
    );
    editor.replace(name, "port }", "port }}");
    assert_eq!(
        editor.replace(values, "81", "[81").rules(values),
        ["build-failed"]
    );
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_patch_is_built_as_it_is_typed() {
    let patch = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  dnsPolicy: Default\n";
    let workspace = with_files(&[
        ("base/pod.yaml", POD),
        ("base/map.yaml", MAP),
        (
            "base/kustomization.yaml",
            "resources: [pod.yaml, map.yaml]\n",
        ),
        (
            "prod/kustomization.yaml",
            "namePrefix: eu-\nresources: [../base]\npatches: [{path: patch.yaml}]\n",
        ),
        ("prod/patch.yaml", patch),
    ]);
    let (mut editor, name) = (Editor::start(&workspace), "prod/patch.yaml");
    let found = editor
        .open(name)
        .replace(name, "Default", "Defualt")
        .diagnostics(name);
    let invalid = found
        .iter()
        .find(|it| it["code"] == "invalid-value")
        .unwrap();
    assert_eq!(
        invalid["range"]["start"]["line"],
        line_of(patch, "dnsPolicy").unwrap() - 1
    );
    assert_eq!(
        editor
            .open("base/pod.yaml")
            .definitions("base/pod.yaml", "settings"),
        ["base/map.yaml:4"]
    );
    assert_eq!(
        editor
            .replace("base/pod.yaml", "web:1", "[web:1")
            .rules("base/pod.yaml"),
        ["build-failed"]
    );
    editor.replace("base/pod.yaml", "[web:1", "web:1");
    editor.open("prod/kustomization.yaml").replace(
        "prod/kustomization.yaml",
        "patches: [{path: patch.yaml}]\n",
        "",
    );
    editor.await_rules(name, &[]);
}

#[cfg(unix)]
#[test]
#[ignore = "extra: needs nvim"]
fn neovim_shows_the_paste_and_applies_the_fix() {
    let workspace = with_files(&[("webhook.yaml.j2", WEBHOOK)]);
    let manual = crate::support::read(repository().join("docs/editors.md"));
    let set_up = manual
        .split("```lua\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let (home, folder) = (
        Workspace::new(),
        std::path::Path::new(env!("CARGO_BIN_EXE_kcheck"))
            .parent()
            .unwrap(),
    );
    home.write("init.lua", set_up);
    let mut nvim = workspace.command("nvim");
    nvim.env(
        "PATH",
        format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()),
    )
    .env("XDG_STATE_HOME", home.path());
    nvim.args(["--headless", "-n", "-i", "NONE", "-u"])
        .arg(home.path().join("init.lua"));
    let said = succeed(
        nvim.arg("-l")
            .arg(repository().join("tests/editor/paste.lua"))
            .arg("webhook.yaml.j2"),
    );
    assert_eq!(
        said.trim(),
        "ca-bundle-lost at line 10, then none, with caBundle: {{ cert }}"
    );
}
