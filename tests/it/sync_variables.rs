//! `sync` where a scalar is partly an expression, and where a variable has more than one use.

use crate::support::{Workspace, edit};

const SYNC: &str = "sync new.yaml role/templates --base old.yaml --write";
const SYNC_WITH_VARS: &str = "sync new.yaml role/templates --base old.yaml --write --vars vars.yml";
const OURS: &str = "role/templates/all.yaml.j2";
const DEFAULTS: &str = "role/defaults/main.yml";

/// Each place for variables, with the command that reads it. No render shows the values of a role's defaults.
const VARIABLE_FILES: [(&str, &str); 2] = [("vars.yml", SYNC_WITH_VARS), (DEFAULTS, SYNC)];

fn pod(name: &str, image: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: {name}\nspec:\n  containers:\n  - name: {name}\n    image: \"{image}\"\n"
    )
}

fn account(name: &str, namespace: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n  namespace: {namespace}\n"
    )
}

fn claim(name: &str, namespace: &str) -> String {
    let spec = "spec:\n  accessModes: [ReadWriteOnce]\n  resources: {requests: {storage: 1Gi}}\n";
    edit(
        &account(name, namespace),
        "ServiceAccount",
        "PersistentVolumeClaim",
    ) + spec
}

fn upgrade(old: &str, new: &str, ours: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", old)
        .write("new.yaml", new)
        .write(OURS, ours);
    workspace
}

fn image_upgrade(old: &str, new: &str, ours: &str) -> Workspace {
    upgrade(&pod("web", old), &pod("web", new), &pod("web", ours))
}

#[test]
fn literal_words_follow_by_their_position() {
    for (command, variables) in [(SYNC, ""), (SYNC_WITH_VARS, "proxy: ''\n")] {
        let workspace = image_upgrade(
            "a.io/web/web:1",
            "b.io/web-team/web:2",
            "{{ proxy }}a.io/web/web:1",
        );
        workspace.write("vars.yml", variables);

        workspace.kcheck(command).exits(0).says("1 taken");
        assert_eq!(
            workspace.read(OURS),
            pod("web", "{{ proxy }}b.io/web-team/web:2")
        );
        workspace.kcheck(command).exits(0).says("Nothing to change");
    }
}

#[test]
fn the_literal_end_of_a_word_follows() {
    let workspace = image_upgrade("web:1-jammy", "web:1-noble", "web:{{ tag }}-jammy");

    workspace.kcheck(SYNC).exits(0).says("1 taken");
    assert_eq!(workspace.read(OURS), pod("web", "web:{{ tag }}-noble"));
}

#[test]
fn literal_words_follow_and_the_expression_s_part_is_a_note() {
    let workspace = image_upgrade("a.io/x/web:1", "b.io/x/web:2", "{{ registry }}/x/web:1");
    workspace
        .kcheck("compare new.yaml role/templates --base old.yaml")
        .exits(1);

    for _ in 0..2 {
        workspace
            .kcheck(SYNC)
            .exits(0)
            .says("note[missed-upstream-change]");
        assert_eq!(workspace.read(OURS), pod("web", "{{ registry }}/x/web:2"));
    }
}

#[test]
fn literal_words_that_cannot_follow_fail_the_run() {
    for (ours, outcome) in [
        ("a.io/web:1.{{ minor }}", "1 to make by hand"),
        ("{{ registry }}/web:0.9", "1 in conflict"),
        ("{{ registry }}/our-web:1.4", "1 in conflict"),
    ] {
        let workspace = image_upgrade("a.io/web:1.4", "a.io/web:2.0", ours);

        workspace.kcheck(SYNC).exits(1).says(outcome);
        assert_eq!(workspace.read(OURS), pod("web", ours));
    }
}

#[test]
fn a_change_that_leaves_our_literal_words_right_is_a_note() {
    for ours in ["mirror.io/web:{{ tag }}", "{{ registry }}/our-web:2"] {
        image_upgrade("a.io/web:1", "b.io/web:2", ours)
            .kcheck(SYNC)
            .exits(0)
            .says("note[missed-upstream-change]");
    }
}

#[test]
fn a_variable_never_moves_or_renames_an_object_of_ours_alone() {
    for own in [claim("data", "{{ ns }}"), claim("{{ ns }}-data", "storage")] {
        for (file, command) in VARIABLE_FILES {
            let ours = account("web", "{{ ns }}") + &own;
            let workspace = upgrade(&account("web", "shop"), &account("web", "store"), &ours);
            workspace.write(file, "ns: shop\n");

            workspace
                .kcheck(command)
                .exits(1)
                .says("1 to make by hand")
                .says("an object that upstream does not have");
            assert_eq!(workspace.read(file), "ns: shop\n");
        }
    }
}

#[test]
fn each_object_of_ours_alone_that_follows_a_variable_is_named() {
    for (file, command) in VARIABLE_FILES {
        let ours = pod("web", "web:{{ tag }}")
            + &pod("backup", "backup:{{ tag }}")
            + &pod("cache", "cache:v1");
        let workspace = upgrade(&pod("web", "web:v1"), &pod("web", "web:v2"), &ours);
        workspace.write(file, "tag: v1\n");

        workspace
            .kcheck(command)
            .exits(0)
            .says("note[own-object-changed]")
            .says("Pod backup")
            .never_says("Pod cache");
        assert_eq!(workspace.read(file), "tag: v2\n");
    }
}

#[test]
fn a_use_that_upstream_left_alone_is_given_as_the_reason() {
    for other in ["db:{{ tag }}", "db:{{ tag | replace('v', 'r') }}"] {
        let image = if other.contains("replace") {
            "db:r1"
        } else {
            "db:v1"
        };
        let workspace = upgrade(
            &(pod("web", "web:v1") + &pod("db", image)),
            &(pod("web", "web:v2") + &pod("db", image)),
            &(pod("web", "web:{{ tag }}") + &pod("db", other)),
        );
        workspace.write("vars.yml", "tag: v1\n");

        workspace
            .kcheck(SYNC_WITH_VARS)
            .exits(1)
            .says("has another use, which upstream left alone");
        assert_eq!(workspace.read("vars.yml"), "tag: v1\n");
    }
}
