//! What a user says once about a difference from upstream is not asked again, and settles nothing else.

use crate::support::Workspace;

const LEDGER: &str = "kcheck-drift.yaml";

fn pod(name: &str, image: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec:\n  containers:\n  - name: app\n    image: {image}\n"
    )
}

fn config_map(data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: web}}\ndata:\n{data}")
}

/// A ConfigMap whose key `app` holds this text.
fn holding(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(|line| format!("    {line}\n")).collect();
    config_map(&format!("  app: |\n{}", lines.concat()))
}

/// The releases are `1.yaml`, `2.yaml` and so on.
fn releases(texts: &[String], our_name: &str, ours: &str) -> Workspace {
    let workspace = Workspace::new();
    for (index, text) in texts.iter().enumerate() {
        workspace.write(&format!("{}.yaml", index + 1), text);
    }
    workspace.write(our_name, ours);
    workspace
}

#[test]
fn a_mirror_takes_each_new_tag_and_its_entry_lasts() {
    let upstream = ["1", "2"].map(|tag| pod("web", &format!("a.io/web:{tag}")));
    let workspace = releases(&upstream, "ours.yaml", &pod("web", "mirror.io/web:1"));

    workspace
        .kcheck("accept 1.yaml ours.yaml --reason mirrored")
        .says(r#"Accepted Pod web: changed spec.containers[name=app].image "a.io/web:1" → "mirror.io/web:1""#);
    workspace.kcheck("compare 2.yaml ours.yaml").exits(1);
    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write")
        .exits(0);

    assert_eq!(workspace.read("ours.yaml"), pod("web", "mirror.io/web:2"));
    workspace.kcheck("compare 2.yaml ours.yaml").exits(0);
    workspace
        .edit("ours.yaml", "mirror.io", "other.io")
        .kcheck("compare 2.yaml ours.yaml")
        .exits(1);
}

#[test]
fn a_pinned_tag_or_another_image_is_no_mirror() {
    let upstream = ["1", "2"].map(|tag| pod("web", &format!("a.io/web:{tag}")));

    for image in ["mirror.io/web:0", "mirror.io/web-fips:1"] {
        let workspace = releases(&upstream, "ours.yaml", &pod("web", image));
        workspace
            .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write")
            .exits(1)
            .says("--always");
        assert_eq!(workspace.read("ours.yaml"), pod("web", image));
    }
}

#[test]
fn an_image_that_we_build_is_said_once_and_other_images_still_follow() {
    let release =
        |tag| pod("web", &format!("a.io/web:{tag}")) + &pod("db", &format!("a.io/db:{tag}"));
    let ours = pod("web", "us.io/web:1-ours") + &pod("db", "a.io/db:1");
    let workspace = releases(&[1, 2].map(release), "ours.yaml", &ours);

    workspace
        .kcheck("accept 1.yaml ours.yaml --always --reason built")
        .exits(2);
    workspace
        .kcheck("accept 1.yaml ours.yaml --always --path *.image --reason built")
        .exits(0);
    assert!(workspace.read(LEDGER).contains("version: 3"));

    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write")
        .exits(0)
        .says("1 kept as we chose");
    assert_eq!(workspace.read("ours.yaml"), ours.replace("db:1", "db:2"));
    workspace
        .edit("ours.yaml", "1-ours", "2-ours")
        .kcheck("compare 2.yaml ours.yaml")
        .exits(0);

    workspace.edit(LEDGER, "version: 3", "version: 2");
    workspace
        .kcheck("compare 2.yaml ours.yaml")
        .exits(2)
        .says("always needs format version 3");
}

#[test]
fn a_dropped_key_stays_dropped_in_a_version_2_ledger() {
    let upstream = ["a", "b"].map(|text| config_map(&format!("  help: {text}\n  log: {text}\n")));
    let workspace = releases(&upstream, "ours.yaml", &config_map("  log: a\n"));

    workspace
        .kcheck("accept 1.yaml ours.yaml --reason unused")
        .exits(0);
    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write")
        .exits(0)
        .says("1 kept as we chose");

    assert_eq!(workspace.read("ours.yaml"), config_map("  log: b\n"));
    assert!(workspace.read(LEDGER).contains("version: 2"));
    workspace.kcheck("compare 2.yaml ours.yaml").exits(0);
}

#[test]
fn a_component_is_turned_down_with_its_later_objects() {
    let role = "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: cache-reader}\n\
        rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]\n";
    let ours = pod("web", "web:1");
    let account = "---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n";
    let second = ours.clone() + &pod("cache", "cache:1") + role + account;
    let workspace = releases(&[ours.clone(), second], "ours.yaml", &ours);

    workspace
        .kcheck("accept 1.yaml ours.yaml --always --object cache* --reason unused")
        .says("0 objects today");
    workspace
        .kcheck("compare 1.yaml ours.yaml")
        .exits(0)
        .never_says("stale");
    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write")
        .exits(0);

    assert_eq!(workspace.read("ours.yaml"), ours + account);
    workspace
        .kcheck("compare 2.yaml ours.yaml --base 1.yaml")
        .exits(0);
}

#[test]
fn the_advice_on_a_conflict_settles_it_alone() {
    let release = |value| config_map(&format!("  log: {value}\n  log.db: {value}\n"));
    let workspace = releases(&["a", "b"].map(release), "ours.yaml", &release("ours"));

    let report = workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --format json")
        .json();
    let help = report["findings"][0]["help"].as_str().unwrap();
    let arguments = "2.yaml ours.yaml --base 1.yaml --object 'ConfigMap web' --path data.log";
    assert!(
        help.contains(&format!("`kcheck accept {arguments} --reason WHY`")),
        "{help}"
    );

    workspace
        .kcheck("accept 2.yaml ours.yaml --base 1.yaml --object web --path data.log --reason ours")
        .says("1 difference added");
    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml")
        .exits(1)
        .says("1 in conflict");
}

#[test]
fn json_merges_by_its_keys_around_expressions_and_branches() {
    let old = holding("{\n\"host\": \"a\",\n\"local\": \"l\",\n\"ttl\": 1,\n\"old\": true\n}");
    let new = holding("{\n\"host\": \"a\",\n\"local\": \"l\",\n\"path\": \"/p\",\n\"ttl\": 2\n}");
    let branch = "{% if local %}\n  \"local\": \"{{ local }}\",\n{% endif %}";
    let ours = holding(&format!(
        "{{\n  \"old\": true,\n  \"ttl\": 1,\n{branch}\n  \"host\": \"{{{{ host }}}}\"\n}}"
    ));
    let ours = ours.replace("    {%", "{%");
    let workspace = releases(&[old, new], "ours.yaml.j2", &ours);

    workspace
        .kcheck("sync 2.yaml ours.yaml.j2 --base 1.yaml --write")
        .exits(0);
    let expected = ours.replace(
        "\"old\": true,\n      \"ttl\": 1,",
        "\"ttl\": 2,\n      \"path\": \"/p\",",
    );
    assert_eq!(workspace.read("ours.yaml.j2"), expected);
}

#[test]
fn a_setting_in_conflict_holds_back_no_other() {
    let text = |level, port| format!("log: {{level: {level}}}\njobs:\n- name: a\n  port: {port}");
    let upstream = [text("info", 1), text("warn", 2)].map(|text| holding(&text));
    let ours = holding("jobs:\n- name: own\n- port: 1  # theirs\n  name: a\nlog: {level: debug}");
    let workspace = releases(&upstream, "ours.yaml", &ours);

    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write")
        .exits(1)
        .says("log.level");
    assert_eq!(
        workspace.read("ours.yaml"),
        ours.replace("port: 1", "port: 2")
    );

    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write --take upstream")
        .exits(0);
    assert_eq!(
        workspace.read("ours.yaml"),
        ours.replace("port: 1", "port: 2").replace("debug", "warn")
    );
}

#[test]
fn json_in_a_quoted_string_merges_by_its_keys() {
    let quoted = |json| config_map(&format!("  app: '{json}'\n"));
    let upstream = [r#"{"a": 1, "b": 1}"#, r#"{"a": 2, "b": 1, "c": "x"}"#].map(quoted);
    let workspace = releases(&upstream, "ours.yaml", &quoted(r#"{"a": 1, "b": 5}"#));

    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write")
        .exits(0);
    assert_eq!(
        workspace.read("ours.yaml"),
        quoted(r#"{"a": 2, "b": 5, "c": "x"}"#)
    );
}

#[test]
fn an_image_inside_a_string_follows_in_its_variable_unless_we_build_it() {
    let text = |image: &str, size| {
        holding(&format!(
            "{{\n  \"image\": \"{image}\",\n  \"size\": {size}\n}}"
        ))
    };
    let upstream = [text("a.io/web:1", 1), text("a.io/web:2", 2)];
    let sync = "sync 2.yaml ours.yaml.j2 --base 1.yaml --vars vars.yaml --write";

    for (before, after) in [
        ("a.io/web:1", "a.io/web:2"),
        ("m.io/web:1", "m.io/web:2"),
        ("m.io/own:7", "m.io/own:7"),
    ] {
        let workspace = releases(&upstream, "ours.yaml.j2", &text("{{ image }}", 1));
        workspace.write("vars.yaml", format!("image: {before}\n"));
        if before == after {
            workspace.kcheck("accept 1.yaml ours.yaml.j2 --vars vars.yaml --always --path *.image --reason built").exits(0);
        }

        workspace.kcheck(sync).exits(0);
        assert_eq!(workspace.read("ours.yaml.j2"), text("{{ image }}", 2));
        assert_eq!(workspace.read("vars.yaml"), format!("image: {after}\n"));
    }
}

#[test]
fn an_accepted_setting_outlasts_changes_to_the_others() {
    let text = |level, size| holding(&format!("level: {level}\nsize: {size}"));
    let upstream = [text("info", 1), text("info", 2), text("warn", 2)];
    let workspace = releases(&upstream, "ours.yaml", &text("debug", 1));

    workspace
        .kcheck("accept 1.yaml ours.yaml --reason detail")
        .says("changed level in data.app");
    workspace
        .kcheck("sync 2.yaml ours.yaml --base 1.yaml --write")
        .exits(0);
    assert_eq!(workspace.read("ours.yaml"), text("debug", 2));

    workspace.kcheck("compare 2.yaml ours.yaml").exits(0);
    workspace.kcheck("compare 3.yaml ours.yaml").exits(1);
}
