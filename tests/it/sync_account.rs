//! What `kcheck sync` says of each of upstream's changes, and the edits that it must not make.

use crate::support::Severity::{Error, Note};
use crate::support::{Workspace, edit};

const SYNC: &str = "sync new.yaml ours.yaml.j2 --base base.yaml";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  a: one\n  b: two\n  c: three\n";
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: app\n    image: app:1\n    args:\n    - --a=1\n";
const ROLE: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: backup\nrules:\n\
    - apiGroups: ['']\n  resources: [pods, services, configmaps]\n  verbs: [get, list, watch]\n";

fn sides(base: &str, new: &str, ours: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", base)
        .write("new.yaml", new)
        .write("ours.yaml.j2", ours);
    workspace
}

/// The exit code, and each entry as `path outcome line`.
fn account(workspace: &Workspace, flags: &str) -> (i32, Vec<String>) {
    let run = workspace.kcheck(&format!("{SYNC} {flags} --format json"));
    let entry = |it: &serde_json::Value| {
        format!("{} {} {}", it["path"], it["outcome"], it["line"]).replace('"', "")
    };
    (
        run.code,
        run.json()["account"]
            .as_array()
            .unwrap()
            .iter()
            .map(entry)
            .collect(),
    )
}

#[track_caller]
fn becomes(base: &str, new: &str, ours: &str, flags: &str, code: i32) -> String {
    let workspace = sides(base, new, ours);
    workspace
        .kcheck(&format!("{SYNC} --write {flags}"))
        .exits(code);
    workspace.read("ours.yaml.j2")
}

#[test]
fn each_change_has_one_entry_at_the_line_that_the_file_then_has() {
    let new = MAP
        .replace("  a: one", "  z: new\n  a: 1st")
        .replace("two", "2nd")
        .replace("three", "3rd");
    let workspace = sides(
        MAP,
        &new,
        &MAP.replace("one", "1st")
            .replace("two", "{{ b }}")
            .replace("three", "own"),
    );
    let lines = |a, b, c| {
        [
            format!("data.a already {a}"),
            format!("data.b ours {b}"),
            format!("data.c conflict {c}"),
        ]
    };
    assert_eq!(
        account(&workspace, ""),
        (
            1,
            [&lines(6, 7, 8)[..], &["data.z taken 5".into()]].concat()
        )
    );
    workspace
        .report(SYNC)
        .finds(Note, "missed-upstream-change")
        .says(r#"from "two" to "2nd""#);
    workspace
        .kcheck(SYNC)
        .says("1 taken, 1 already ours, 1 kept as we chose, 1 in conflict")
        .says("[ ] ours.yaml.j2:8")
        .says("c: 3rd");
    assert_eq!(
        account(&workspace, "--write"),
        (
            1,
            [&lines(7, 8, 9)[..], &["data.z taken 6".into()]].concat()
        )
    );
}

#[test]
fn only_a_ledger_entry_with_upstreams_value_makes_a_change_ours() {
    let workspace = sides(MAP, &edit(MAP, "one", "1st"), &edit(MAP, "one", "own"));
    workspace.write(
        "kcheck-drift.yaml",
        "version: 1\naccepted:\n- {object: '*', path: 'data.*', reason: ours}\n",
    );
    assert_eq!(
        account(&workspace, ""),
        (0, vec!["data.a conflict 6".to_owned()])
    );
    workspace.kcheck(SYNC).says("(waived)");
    workspace
        .write("kcheck-drift.yaml", "version: 1\n")
        .kcheck("accept new.yaml ours.yaml.j2 --reason ours")
        .exits(0);
    assert_eq!(
        account(&workspace, ""),
        (0, vec!["data.a ours 6".to_owned()])
    );
}

#[test]
fn a_suppressed_change_is_left_alone() {
    let ours = edit(
        MAP,
        "one",
        "one # kcheck: ignore missed-upstream-change not yet",
    );
    assert_eq!(becomes(MAP, &edit(MAP, "one", "1st"), &ours, "", 0), ours);
}

#[test]
fn take_settles_the_conflicts_that_it_names_and_only_their_lines() {
    let (new, ours) = (
        MAP.replace("one", "1st").replace("two", "2nd"),
        MAP.replace("one", "x").replace("two", "y"),
    );
    assert_eq!(
        becomes(MAP, &new, &ours, "--take upstream --path data.b", 1),
        edit(&ours, ": y", ": 2nd")
    );
    assert_eq!(becomes(MAP, &new, &ours, "--take ours", 0), ours);
    assert_eq!(
        becomes(MAP, &new, &ours, "--take ours --object Secret", 2),
        ours
    );

    let text = |lines: &str| format!("{MAP}  text: |\n    {}\n", lines.replace(' ', "\n    "));
    let (base, new, ours) = (
        text("a b c d e"),
        text("A b c d E"),
        text("own b mine c d e"),
    );
    assert_eq!(
        becomes(&base, &new, &ours, "--take upstream", 0),
        text("A b mine c d E")
    );
    assert_eq!(
        becomes(&base, &new, &ours, "--take ours", 0),
        text("own b mine c d E")
    );
}

#[test]
fn a_new_flag_goes_beside_a_loop_or_an_expression() {
    let new = format!("{POD}    - --b\n");
    for own in [
        "{% for it in more %}\n    - {{ it }}\n{% endfor %}\n",
        "    - {{ flag }}\n",
        "    - --own\n",
    ] {
        assert_eq!(
            becomes(POD, &new, &format!("{POD}{own}"), "", 0),
            format!("{new}{own}")
        );
    }
}

#[test]
fn a_variable_that_was_filled_stays_a_variable() {
    let new = edit(POD, "app:1", "app:2");
    let ours = edit(POD, "app:1", "app:{{ tag }}");
    assert_eq!(becomes(POD, &new, &ours, "--var tag=1", 1), ours);
    let ours = edit(POD, "app:1", "app:${tag}");
    assert_eq!(becomes(POD, &new, &ours, "--var tag=1", 1), ours);
}

#[test]
fn a_branch_that_a_variable_turns_off_is_still_read_back() {
    let ours = format!("{MAP}{{% if on %}}\n  d: own\n{{% endif %}}\n");
    assert_eq!(
        becomes(
            MAP,
            &format!("{MAP}  d: four\n"),
            &ours,
            "--var on=false",
            1
        ),
        ours
    );

    let base = format!("{POD}    resources:\n      requests: {{cpu: 1}}\n");
    let switch = "{% if on %}\n      limits: {cpu: 2}\n{% endif %}\n";
    assert_eq!(
        becomes(&base, POD, &format!("{base}{switch}"), "--var on=false", 0),
        format!("{POD}    resources:\n{switch}")
    );
}

#[test]
fn one_edit_that_fails_is_left_out_alone() {
    let base = edit(MAP, "two", "one");
    let ours = edit(&base, "a: one\n  b: one", "a: &same one\n  b: *same");
    assert_eq!(
        becomes(
            &base,
            &base.replace("a: one", "a: 1st").replace("three", "3rd"),
            &ours,
            "",
            1
        ),
        edit(&ours, "three", "3rd")
    );
    assert_eq!(
        becomes(&base, &base.replace("one", "1st"), &ours, "", 0),
        edit(&ours, "one", "1st")
    );
}

#[test]
fn strings_that_other_readers_would_type_are_quoted() {
    for text in [
        "2025-01-15",
        "2025-1-5 10:00:00",
        "12:30:45",
        "1_000",
        "0x1F",
    ] {
        let new = edit(MAP, "one", &format!("'{text}'"));
        assert_eq!(becomes(MAP, &new, MAP, "", 0), new.replace('\'', "\""));
    }
}

#[test]
fn an_encrypted_file_is_never_edited() {
    let ours = format!("{MAP}sops:\n  mac: ENC[AES256_GCM,data:AA==]\n");
    let workspace = sides(
        MAP,
        &format!("{}---\n{POD}", edit(MAP, "one", "1st")),
        &ours,
    );
    workspace
        .kcheck(&format!("{SYNC} --write"))
        .exits(1)
        .says("SOPS");
    assert_eq!(workspace.read("ours.yaml.j2"), ours);
}

#[test]
fn upstream_that_was_not_read_in_full_removes_nothing() {
    for (name, download) in [
        ("pod", ""),
        ("pod", "message: not found\n"),
        ("moved", "404: Not Found"),
        ("moved", "<html>"),
    ] {
        let workspace = Workspace::new();
        workspace
            .write("old/map.yaml", MAP)
            .write("old/pod.yaml", POD)
            .write("ours.yaml", POD);
        workspace
            .write("new/map.yaml", MAP)
            .write(&format!("new/{name}.yaml"), download);
        workspace
            .kcheck("sync new ours.yaml --base old --write")
            .exits(1)
            .says(&format!("new/{name}.yaml"));
        assert_eq!(workspace.read("ours.yaml"), POD);
    }
}

#[test]
fn a_role_that_only_looks_like_upstreams_is_reported_and_not_edited() {
    let new = edit(ROLE, "configmaps", "configmaps, secrets");
    let workspace = sides(ROLE, &new, &edit(ROLE, "backup", "viewer"));
    workspace
        .report(&format!("{SYNC} --write"))
        .finds(Error, "missed-upstream-change")
        .says("looks like");
    assert_eq!(
        workspace.read("ours.yaml.j2"),
        edit(ROLE, "backup", "viewer")
    );
    assert!(becomes(ROLE, &new, &edit(ROLE, "backup", "eu-backup"), "", 0).contains("secrets"));
}

#[test]
fn our_own_verb_does_not_reach_upstreams_new_resource() {
    let named = "- apiGroups: ['']\n  resources: [secrets]\n  resourceNames: ['{{ name }}']\n  verbs: [get]\n";
    let ours = edit(ROLE, "watch", "watch, delete") + named;
    let synced = becomes(
        ROLE,
        &edit(ROLE, "configmaps", "configmaps, nodes"),
        &ours,
        "",
        0,
    );
    assert!(
        synced.starts_with(&ours) && synced.contains("nodes"),
        "{synced}"
    );
}

#[test]
fn two_runs_at_once_lose_nothing() {
    for _ in 0..20 {
        let workspace = sides(MAP, &edit(MAP, "one", "1st"), MAP);
        workspace.write("other.yaml", edit(MAP, "two", "2nd"));
        let run = |new: &str| {
            workspace
                .kcheck(&format!("sync {new} ours.yaml.j2 --base base.yaml --write"))
                .code
        };
        let codes = std::thread::scope(|scope| {
            ["new.yaml", "other.yaml"]
                .map(|new| scope.spawn(|| run(new)))
                .map(|it| it.join().unwrap())
        });
        assert_eq!(
            codes.map(|code| code == 0),
            ["1st", "2nd"].map(|word| workspace.read("ours.yaml.j2").contains(word))
        );
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_file_that_another_build_reads_is_edited_only_if_that_changes_as_planned() {
    let workspace = sides(
        POD,
        &edit(POD, "app:1", "app:2").replace("--a=1", "--a=2"),
        "",
    );
    let patch = "- {op: replace, path: /spec/containers/0/image, value: 'app:1'}\n";
    let component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: image.yaml, target: {kind: Pod}}]\n";
    workspace
        .write("web/pin/kustomization.yaml", component)
        .write("web/pin/image.yaml", patch);
    workspace
        .write(
            "web/kustomization.yaml",
            "resources: [pod.yaml]\ncomponents: [pin]\n",
        )
        .write("web/pod.yaml", POD);
    workspace.write(
        "prod/kustomization.yaml",
        "resources: [../web]\nnamePrefix: prod-\n",
    );
    workspace
        .write(
            "other/kustomization.yaml",
            "resources: [pod.yaml]\ncomponents: [../web/pin]\n",
        )
        .write("other/pod.yaml", POD);
    workspace
        .kcheck("sync new.yaml web --base base.yaml --write")
        .exits(1)
        .says("another build");
    assert_eq!(
        (
            workspace.read("web/pin/image.yaml"),
            workspace.read("web/pod.yaml")
        ),
        (patch.into(), edit(POD, "a=1", "a=2"))
    );
}

#[test]
#[ignore = "extra: needs kustomize"]
fn fix_moves_the_patches_of_every_overlay_with_their_object() {
    let budget = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\n";
    let workspace = Workspace::new();
    workspace.write("base/kustomization.yaml", "resources: [all.yaml]\n");
    workspace.write(
        "base/all.yaml",
        format!("{budget}spec: {{minAvailable: 1, selector: {{matchLabels: {{app: web}}}}}}\n"),
    );
    workspace.write(
        "dev/kustomization.yaml",
        "resources: [../base]\npatches: [{path: few.yaml}]\n",
    );
    workspace.write(
        "dev/few.yaml",
        format!("{budget}spec: {{minAvailable: 0}}\n"),
    );
    let target = "target: {group: policy, version: v1beta1, kind: PodDisruptionBudget}";
    let patch = "patch: '- {op: replace, path: /spec/minAvailable, value: 3}'";
    workspace.write(
        "prod/kustomization.yaml",
        format!("resources: [../base]\npatches:\n- {target}\n  {patch}\n"),
    );
    workspace.kcheck("fix --kube-version 1.34 --write").exits(0);
    workspace
        .kcheck("show dev prod")
        .says("minAvailable: 0")
        .says("minAvailable: 3")
        .never_says("v1beta1");
}
