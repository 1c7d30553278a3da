//! What `kcheck sync` does with a block, an item or an object that upstream removed.

use crate::support::{Workspace, edit};

const SYNC: &str = "sync new.yaml ours.yaml.j2 --base base.yaml --write";
const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: app\n    image: app:1\n";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n";

/// Our file after a sync with this exit code, which a second one leaves alone.
#[track_caller]
fn synced(base: &str, new: &str, ours: &str, code: i32) -> String {
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", base)
        .write("new.yaml", new)
        .write("ours.yaml.j2", ours);
    workspace.kcheck(SYNC).exits(code);
    let once = workspace.read("ours.yaml.j2");
    workspace.kcheck(SYNC).exits(code);
    assert_eq!(workspace.read("ours.yaml.j2"), once);
    once
}

/// Like `synced`, for lines of a container that upstream has removed.
#[track_caller]
fn left_of(removed: &str, ours: &str, code: i32) -> String {
    let result = synced(
        &format!("{POD}{removed}"),
        POD,
        &format!("{POD}{ours}"),
        code,
    );
    result.strip_prefix(POD).unwrap().to_owned()
}

#[test]
fn a_block_or_an_item_goes_with_our_expressions() {
    for (removed, value) in [
        ("  - name: proxy\n    image: proxy:1\n", "proxy:1"),
        (
            "    livenessProbe:\n      tcpSocket:\n        port: 8080\n",
            "8080",
        ),
        ("    env:\n    - name: LEVEL\n      value: debug\n", "debug"),
    ] {
        assert_eq!(left_of(removed, &edit(removed, value, "{{ ours }}"), 0), "");
    }

    let new = format!("{POD}    args:\n    - --serve\n");
    assert_eq!(
        synced(
            &format!("{new}    - --level=1\n"),
            &new,
            &format!("{new}    - --level={{{{ n }}}}\n"),
            0
        ),
        new
    );
}

#[test]
fn a_block_that_we_changed_or_may_have_changed_is_left_to_a_person() {
    let probe = "    livenessProbe:\n      exec:\n        command: [check]\n";
    for (removed, ours) in [
        (probe, &format!("{probe}      timeoutSeconds: 5\n")[..]),
        (probe, "    livenessProbe: {{ probe }}\n"),
        ("    command: [serve]\n", "    command: [serve, fast]\n"),
        (
            "    env:\n    - {name: A, value: a}\n",
            "    env:\n    - {name: A, value: own}\n",
        ),
    ] {
        assert_eq!(left_of(removed, ours, 1), ours);
    }
}

#[test]
fn our_entries_outlive_the_last_of_upstreams() {
    for (head, theirs, own) in [
        ("    env:\n", "    - name: A\n", "    - name: OWN\n"),
        (
            "    env:\n",
            "    - name: A\n",
            "{% for it in more %}\n    - name: {{ it }}\n{% endfor %}\n",
        ),
        ("    args:\n", "    - --a=1\n", "    - --own\n"),
        (
            "    resources:\n",
            "      requests: {cpu: 1}\n",
            "      limits: {cpu: 2}\n",
        ),
        (
            "  nodeSelector:\n",
            "    disk: ssd\n",
            "    zone: {{ zone }}\n",
        ),
    ] {
        assert_eq!(
            left_of(
                &format!("{head}{theirs}"),
                &format!("{head}{theirs}{own}"),
                0
            ),
            format!("{head}{own}")
        );
    }
}

#[test]
fn our_flag_or_expression_is_not_taken_for_the_one_that_it_stood_beside() {
    let new = format!("{POD}    args:\n    - --serve\n");
    for own in ["    - --own\n", "    - {{ flag }}\n"] {
        let base = format!("{new}    - --old\n");
        assert_eq!(
            synced(&base, &new, &format!("{base}{own}"), 0),
            format!("{new}{own}")
        );
    }
}

#[test]
fn a_part_of_a_text_goes_with_our_expressions() {
    let json = "{\n  \"cache\": {\n    \"host\": \"redis\"\n  },\n  \"size\": 1\n}";
    let yaml = "peers:\n- host: redis\n- port: 1";
    let map = |text: &str| {
        format!(
            "{MAP}data:\n  config: |\n    {}\n",
            text.replace('\n', "\n    ")
        )
    };
    for (base, new) in [(json, "{\n  \"size\": 1\n}"), (yaml, "peers:\n- port: 1")] {
        assert_eq!(
            synced(
                &map(base),
                &map(new),
                &map(&edit(base, "redis", "{{ host }}")),
                0
            ),
            map(new)
        );
    }
}

#[test]
fn any_of_a_files_objects_go_in_one_run() {
    let objects = ["a", "b", "c", "d"].map(|name| edit(MAP, "web", name));
    let base = objects.join("---\n");
    for chosen in 1..15 {
        let kept: Vec<&str> = (0..4)
            .filter(|bit| chosen & (1 << bit) != 0)
            .map(|bit| &objects[bit][..])
            .collect();
        let new = kept.join("---\n");
        assert_eq!(synced(&base, &new, &base, 0), new);
    }
}

#[test]
fn escaped_braces_are_text_that_follows_upstream() {
    let map = |data: &str| format!("{MAP}data:\n{data}");
    let base = map(
        "  gone: \"{{ .Pod }}\"\n  line: \"{{ .Node }} is down\"\n  text: |\n    {{ .Job }} failed\n    twice\n",
    );
    let new = map("  line: \"{{ .Node }} is out\"\n  text: |\n    {{ .Job }} stopped\n    twice\n");
    for escape in ["{{ \"{{\" }}", "{% raw %}{{{% endraw %}"] {
        assert_eq!(
            synced(&base, &new, &base.replace("{{", escape), 0),
            new.replace("{{", "{{ '{{' }}")
        );
    }
}

#[test]
fn our_item_in_a_list_without_keys_is_no_edit_of_upstreams() {
    let lists = [
        ("    args:\n", "    - --@=1\n"),
        ("    envFrom:\n", "    - configMapRef:\n        name: @\n"),
        ("  tolerations:\n", "  - key: @\n    operator: Exists\n"),
    ];
    for (head, item) in lists {
        let pod = |names: &str| {
            let items: String = names
                .split(' ')
                .map(|name| item.replace('@', name))
                .collect();
            format!("{POD}{head}{items}")
        };
        for (new, merged) in [
            ("first", "first own"),
            ("first next", "first own next"),
            ("first old next", "first own old next"),
        ] {
            assert_eq!(
                synced(&pod("first old"), &pod(new), &pod("first own old"), 0),
                pod(merged)
            );
        }
    }
}
