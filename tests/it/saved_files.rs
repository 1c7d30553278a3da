//! Files as people save them: each gives the clean result, or a message that names the cause.

use crate::manifests::{DEPLOYMENT, config_map, object};
use crate::support::Workspace;

const HELM_STATUS: &str = "Release \"a\" does not exist. Installing it now.\nNAME: a\nLAST DEPLOYED: Mon Jan  1 10:00:00 2024\n\
    USER-SUPPLIED VALUES:\n{}\n\nCOMPUTED VALUES:\nreplicas: 1\n\nHOOKS:\n";
const JSON: &str = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "Bad"}}"#;

fn faulty() -> String {
    config_map("Bad", "{a: b}")
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Beside a good file, so that a skipped one would pass.
fn folder_with(name: &str, contents: impl AsRef<[u8]>) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("good.yaml", DEPLOYMENT)
        .write(name, contents);
    workspace
}

#[test]
fn the_one_fault_is_found_in_every_form() {
    let (bad, good) = (faulty(), config_map("good", "{}"));
    let texts = [
        format!("\u{feff}{bad}"),
        bad.replace('\n', "\r\n"),
        bad.replace('\n', "\r"),
        bad.trim_end().to_owned(),
        bad.lines().map(|line| format!("  {line}\n")).collect(),
        format!("--- # first\n# nothing\n---\n\n---\n{good}...\n---\n\u{feff}{bad}...\n"),
        format!(
            "{HELM_STATUS}---\n{good}MANIFEST:\n---\n{bad}\nNOTES:\n1. Run: a: b\n---\nThanks {{{{ you\n"
        ),
        format!(
            "apiVersion: v1\nitems:\n- {JSON}\nkind: List\nmetadata:\n  resourceVersion: \"\"\n"
        ),
        format!("{}{JSON}", JSON.replace("Bad", "good")),
        format!("{}\n{JSON}\n", JSON.replace("Bad", "good")),
        config_map(
            "Bad",
            "{a: 'ENC[AES256_GCM,data:a]'}\nsops: {mac: 'ENC[AES256_GCM,data:b]'}",
        ),
    ];
    for contents in texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16(&format!("\u{feff}{bad}"))])
    {
        let report = folder_with("a.yaml", &contents).report("lint");
        let rules: Vec<_> = report
            .findings
            .iter()
            .map(|finding| finding.rule.as_str())
            .collect();
        assert_eq!(
            rules,
            ["invalid-value"],
            "{}\n{report}",
            String::from_utf8_lossy(&contents)
        );
    }
}

#[cfg(unix)]
#[test]
fn odd_file_names_are_read() {
    for name in [
        "A.YML",
        "a b.yaml",
        "a\nb.yaml",
        "-a.yaml",
        "a:b.yaml",
        ".yaml",
    ] {
        folder_with(name, faulty())
            .kcheck("lint")
            .exits(1)
            .says("invalid-value");
    }
}

#[test]
fn a_damaged_manifest_is_never_skipped() {
    let (bad, widget) = (faulty(), object("example.com/v1", "Widget", "a", ""));
    let broken = format!("{bad}x: [\n");
    for (text, cause) in [
        (bad.replace("  name", "\tname"), "a tab"),
        (
            bad.replace("  name", "\u{a0}\u{a0}name"),
            "non-breaking space",
        ),
        (
            format!("<<<<<<< HEAD\n{bad}=======\n>>>>>>> b\n"),
            "merge conflict",
        ),
        (
            format!(
                "{bad}<<<<<<< HEAD\n{{% if a %}}\n=======\n{{% if b %}}\n>>>>>>> b\n{{% endif %}}\n"
            ),
            "merge conflict",
        ),
        (format!("```yaml\n{bad}```\n"), "code fence"),
        (
            bad.lines()
                .map(|line| format!("\x1b[36m{line}\n"))
                .collect(),
            "colour codes",
        ),
        (
            format!("{bad}---\n{widget}").replace('\n', "\r"),
            "lone carriage return",
        ),
        (broken.replace('\n', "\r"), "unclosed bracket"),
        (format!("a: b\n---\n{broken}"), "unclosed bracket"),
        (
            format!("apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n---\n{broken}"),
            "unclosed bracket",
        ),
        (format!("  a: b\n{broken}"), "lost-document"),
        (bad.replace('\n', "\n  "), "indentation"),
        (JSON[..40].to_owned(), "unclosed"),
        (format!("// note\n{JSON}"), "syntax-error"),
        (JSON.replace('"', "").replace("}}", "}"), "unclosed bracket"),
        (
            bad.replace("apiVersion", "ApiVersion")
                .replace("kind", "Kind"),
            "rename Kind to kind",
        ),
        (
            widget.replace("apiVersion", "apiversion"),
            "rename apiversion to apiVersion",
        ),
        (widget.replace("kind: Widget\n", ""), "has no kind"),
        (widget.replace("metadata", "metdata"), "metadata"),
        (
            format!("apiVersion: v1\nkind: List\nitems: {JSON}\n"),
            "List cannot be read",
        ),
        (
            format!("apiVersion: v1\nkind: List\nitem: [{JSON}]\n"),
            "List cannot be read",
        ),
    ] {
        folder_with("a.yaml", text)
            .kcheck("lint --format json")
            .exits(1)
            .says(cause);
    }
    folder_with("a.yaml", utf16(&bad))
        .kcheck("lint")
        .exits(1)
        .says("byte order mark");
}

#[test]
fn other_files_are_skipped_with_a_reason() {
    for (text, reason) in [
        ("# nothing\n".to_owned(), "empty"),
        (
            "$ANSIBLE_VAULT;1.1;AES256\n6162\n".to_owned(),
            "Ansible Vault",
        ),
        (
            "target:\n  apiVersion: v1\n  kind: Pod\n  x: [\n".to_owned(),
            "no manifest",
        ),
        (
            "kind: role\nversion: v7\nmetadata: {name: a}\n".to_owned(),
            "no apiVersion and kind",
        ),
    ] {
        folder_with("a.yaml", text)
            .kcheck("lint --format json")
            .exits(0)
            .says(reason);
    }
}

#[test]
fn kchecks_own_files_are_read_in_every_form() {
    let workspace = folder_with("kcheck.toml", "version = 1\nlint = ['good.yaml']\n");
    workspace
        .write("ours.yaml", DEPLOYMENT.replace("1.4", "1.5"))
        .write("bad.yaml", faulty());
    for (name, writer, reader) in [
        ("kcheck.toml", "check", "check"),
        (
            "spec.md",
            "spec init good.yaml -o spec.md",
            "spec check spec.md good.yaml",
        ),
        (
            "spec.yaml",
            "spec init good.yaml -o spec.yaml",
            "spec check spec.yaml good.yaml",
        ),
        (
            "kcheck-drift.yaml",
            "accept good.yaml ours.yaml --reason newer",
            "compare good.yaml ours.yaml",
        ),
        (
            "known.yaml",
            "lint bad.yaml --write-baseline known.yaml",
            "lint bad.yaml --baseline known.yaml",
        ),
    ] {
        workspace.kcheck(writer).exits(0);
        let text = workspace.read(name);
        workspace
            .write(name, format!("<<<<<<< HEAD\n{text}"))
            .kcheck(reader)
            .exits(2)
            .says("merge conflict");
        workspace
            .write(name, text.replace('\n', "\r"))
            .kcheck(reader)
            .exits(0);
        workspace
            .write(
                name,
                utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n"))),
            )
            .kcheck(reader)
            .exits(0);
    }
}

#[test]
fn a_bare_list_of_objects_is_a_warning_and_other_lists_are_skipped() {
    let object = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}"#;
    for list in [
        format!("[{object}]"),
        format!("- {object}\n"),
        format!("items: [{object}]\n"),
    ] {
        crate::support::lint(&list, "").finds(crate::support::Severity::Warning, "missing-type");
    }
    let workspace = Workspace::new();
    workspace.write("a.json", object).write(
        "owners.json",
        r#"[{"apiVersion": "v1", "kind": "Pod", "name": "a"}]"#,
    );
    workspace.kcheck("lint . --fail-on warning").exits(0);
}

#[test]
fn a_file_that_sops_encrypted_whole_is_skipped_as_such() {
    let workspace = Workspace::new();
    workspace.write(
        "a.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
    );
    workspace.write(
        "b.yaml",
        "apiVersion: ENC[AES256_GCM,data:YQ==]\nkind: ENC[AES256_GCM,data:Yg==]\nsops:\n  mac: ENC[x]\n",
    );
    workspace
        .kcheck("show .")
        .says("Skipped b.yaml: encrypted with SOPS");
}
