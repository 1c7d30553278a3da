//! What the config file can say of a pair: its files of variables, its matches, and what it tracks.

use crate::support::Severity::Error;
use crate::support::{Workspace, read, repository};

fn map(name: &str, data: &str) -> String {
    format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {data}\n")
}

fn with_pair(top: &str, pair: &str) -> Workspace {
    let config =
        format!("version = 1\n{top}\n[pairs.app]\nupstream = 'new.yaml'\nours = 'ours'\n{pair}\n");
    let workspace = Workspace::new();
    workspace.write("kcheck.toml", config);
    workspace
}

#[test]
fn the_schema_has_the_keys() {
    let top = "offline = true\ndiscover = false\nvars-files = ['a.yaml']";
    let pair =
        "vars-files = ['a.yaml']\ntrack = ['!Role']\nmatches = { 'Role a/b' = 'ClusterRole/c:d' }";
    let schema =
        serde_json::from_str(&read(repository().join("schemas/config.schema.json"))).unwrap();
    let workspace = with_pair(top, pair);
    jsonschema::validate(
        &schema,
        &toml::from_str(&workspace.read("kcheck.toml")).unwrap(),
    )
    .unwrap();
    workspace
        .write("a.yaml", "")
        .write("new.yaml", map("a", "a: b"))
        .kcheck("lint new.yaml")
        .exits(0);
}

#[test]
fn files_of_variables_apply_in_order_and_a_change_to_one_is_checked() {
    let workspace = with_pair(
        "vars-files = ['top.yaml']\nvars = { b = 'top-vars', c = 'top-vars' }",
        "vars-files = ['pair.yaml']\nvars = { d = 'pair-vars' }",
    );
    workspace
        .write("top.yaml", "{a: top-file, b: top-file}")
        .write("pair.yaml", "{c: pair-file, d: pair-file, e: x}");
    workspace.write(
        "new.yaml",
        map("a", "all: top-file top-vars pair-file pair-vars flag"),
    );
    workspace.write(
        "ours/a.yaml.j2",
        map("a", "all: {{ a }} {{ b }} {{ c }} {{ d }} {{ e }}"),
    );
    workspace
        .kcheck_in("ours", "compare app --var e=flag --fail-on drift")
        .exits(0);
    workspace
        .report("check pair.yaml")
        .drifts_only_at("data.all");

    workspace
        .commit()
        .write("top.yaml", "a: other")
        .git("add top.yaml");
    workspace
        .write("top.yaml", "a: top-file")
        .report("check --staged --var e=flag")
        .drifts_only_at("data.all");
    with_pair("vars-files = ['absent.yaml']", "")
        .kcheck("check")
        .exits(2)
        .says("cannot read absent.yaml");
}

#[test]
fn sync_changes_a_value_in_the_pairs_file_of_variables() {
    let workspace = with_pair("", "vars-files = ['vars.yaml']");
    workspace
        .write("vars.yaml", "mode: fast\n")
        .write("ours/a.yaml.j2", map("a", "mode: {{ mode }}"));
    workspace
        .write("new.yaml", map("a", "mode: fast"))
        .kcheck("sync app --write")
        .exits(0);
    workspace
        .write("new.yaml", map("a", "mode: safe"))
        .kcheck("sync app --write")
        .exits(0);
    assert_eq!(workspace.read("vars.yaml"), "mode: safe\n");
}

#[test]
fn a_stated_match_wins_over_names_and_takes_the_changes() {
    let workspace = with_pair(
        "",
        "base = 'old.yaml'\nmatches = { 'ConfigMap/a' = 'ConfigMap/b', 'Role/x' = 'Role/y' }",
    );
    workspace
        .write("old.yaml", map("a", "mode: fast"))
        .write("new.yaml", map("a", "mode: safe"));
    workspace.write(
        "ours/all.yaml",
        map("a", "mode: fast") + &map("b", "mode: fast"),
    );
    workspace
        .kcheck("sync app --write")
        .exits(0)
        .says("upstream has no Role/x");
    assert_eq!(
        workspace.read("ours/all.yaml"),
        map("a", "mode: fast") + &map("b", "mode: safe")
    );
    assert_eq!(
        workspace.report("compare app").drifts_only_at("").change,
        "added"
    );

    for (matches, said) in [
        ("a = 'Role/b'", "kcheck.toml:6: a must name one object"),
        ("'Role/a' = 'Role/*'", "must name one object"),
        (
            "'Role/a' = 'Role/c', 'Role/b' = 'Role/c'",
            "matches two objects with Role/c",
        ),
    ] {
        with_pair("", &format!("matches = {{ {matches} }}"))
            .kcheck("check")
            .exits(2)
            .says(said);
    }
}

#[test]
fn untracked_objects_are_counted_and_neither_drift_nor_missed() {
    for track in [
        "['ConfigMap/kept*']",
        "['!ConfigMap/demo-*']",
        "['ConfigMap', '!demo-*']",
    ] {
        let workspace = with_pair("", &format!("base = 'old.yaml'\ntrack = {track}"));
        let old =
            map("kept", "a: old") + &map("demo-copied", "b: old") + &map("demo-gone", "c: gone");
        workspace
            .write("old.yaml", &old)
            .write("ours/all.yaml", &old);
        workspace.write(
            "new.yaml",
            map("kept", "a: new") + &map("demo-copied", "b: new") + &map("demo-new", "d: e"),
        );
        let report = workspace.report("compare app");
        assert_eq!(
            report
                .finds(Error, "missed-upstream-change")
                .path
                .as_deref(),
            Some("data.a")
        );
        assert!(
            report
                .drift
                .iter()
                .all(|it| matches!(it.object.name.as_deref(), Some("kept" | "demo-gone")))
        );
        workspace
            .kcheck("sync app --write")
            .exits(0)
            .says("2 upstream objects that the pair does not track");
        assert_eq!(
            workspace.read("ours/all.yaml"),
            old.replace("a: old", "a: new")
        );
        workspace
            .kcheck("check")
            .exits(0)
            .says("2 upstream objects that the pair does not track");
    }
    let workspace = with_pair("", "track = ['Deploymnet']");
    workspace
        .write("new.yaml", map("a", "a: b"))
        .write("ours/a.yaml", map("a", "a: b"));
    workspace
        .kcheck("check")
        .exits(2)
        .says("tracks none of upstream's objects");
}
