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

/// How a template language spells its statements.
struct Language {
    file: &'static str,
    tags: [(&'static str, &'static str); 9],
}

const LANGUAGES: [Language; 2] = [
    Language {
        file: "ours.yaml.j2",
        tags: [
            ("<if>", "{% if extra %}"),
            ("<else>", "{% else %}"),
            ("<endif>", "{% endif %}"),
            ("<for>", "{% for k, v in more.items() %}"),
            ("<endfor>", "{% endfor %}"),
            ("<k>", "{{ k }}"),
            ("<v>", "{{ v }}"),
            ("<lines>", "{{ more | to_nice_yaml | indent(2) }}"),
            ("<comment>", "{# one\ntwo: lines #}"),
        ],
    },
    Language {
        file: "ours.yaml.gotmpl",
        tags: [
            ("<if>", "{{- if .extra }}"),
            ("<else>", "{{- else }}"),
            ("<endif>", "{{- end }}"),
            ("<for>", "{{- range $k, $v := .more }}"),
            ("<endfor>", "{{- end }}"),
            ("<k>", "{{ $k }}"),
            ("<v>", "{{ $v }}"),
            ("<lines>", "{{- toYaml .more | nindent 2 }}"),
            ("<comment>", "{{- /* one\ntwo: lines */}}"),
        ],
    },
];

const NO_VARIABLES: &str = "";
const ALL_OFF: &str = "--vars off.yaml";
const ALL_ON: &str = "--vars on.yaml";

/// Checks that a sync with these flags, and then a second, makes `merged` of `ours` in each language.
#[track_caller]
fn assert_merges(base: &str, new: &str, ours: &str, flags: &str, merged: &str, code: i32) {
    for language in LANGUAGES {
        let spelled = |text: &str| {
            let mut text = text.to_owned();
            for (tag, spelling) in language.tags {
                text = text.replace(tag, spelling);
            }
            text
        };

        let workspace = Workspace::new();
        workspace
            .write("base.yaml", base)
            .write("new.yaml", new)
            .write("off.yaml", "extra: false\nmore: {}\n")
            .write("on.yaml", "extra: true\nmore: {team: ops}\n")
            .write(language.file, spelled(ours));

        let file = language.file;
        for _ in 0..2 {
            let run = workspace.kcheck(&format!(
                "sync new.yaml {file} --base base.yaml --write {flags}"
            ));
            let story = format!("{flags}\n{}\n{run}", spelled(ours));

            assert_eq!(workspace.read(file), spelled(merged), "{story}");
            assert_eq!(run.code, code, "{story}");
            assert_eq!(
                run.to_string().contains("upstream-conflict"),
                code == 1,
                "{story}"
            );
        }
    }
}

#[test]
fn what_a_branch_or_a_loop_adds_to_a_removed_object_is_a_conflict() {
    let data = format!("{MAP}data:\n  a: x\n");
    let text = format!("{MAP}data:\n  text: |\n    one\n    two\n");
    let args = format!("{POD}    args:\n    - --a=1\n");
    let kept = edit(MAP, "web", "kept");

    for (object, own) in [
        (&data, "<if>\n  mine: own\n<endif>\n"),
        (&data, "<if>\n  mine: own\n<else>\n  other: own\n<endif>\n"),
        (&data, "<for>\n  <k>: <v>\n<endfor>\n"),
        (&data, "<if>\n  <lines>\n<endif>\n"),
        (&text, "<if>\n    three\n<endif>\n"),
        (&text, "<for>\n    <v>\n<endfor>\n"),
        (&args, "<for>\n    - --a=<v>\n<endfor>\n"),
        (&args, "<if>\n  - name: own\n    image: app:1\n<endif>\n"),
    ] {
        let base = format!("{kept}---\n{object}");
        let ours = format!("{base}{own}");

        for flags in [NO_VARIABLES, ALL_OFF, ALL_ON] {
            assert_merges(&base, &kept, &ours, flags, &ours, 1);
        }
        assert_merges(&base, &kept, &ours, "--take upstream", &kept, 0);
    }
}

#[test]
fn a_removed_object_goes_with_what_only_stands_for_upstreams_text() {
    let kept = edit(MAP, "web", "kept");
    let object = format!("{MAP}data:\n  a: x\n  b: z\n");
    let base = format!("{kept}---\n{object}");

    for copy in [
        format!("{MAP}data:\n  a: x\n<if>\n<comment>\n  b: <v>\n<endif>\n"),
        format!("{MAP}data:\n  a: x\n<if>\n  # Optional.\n  b: \"z\"\n<endif>\n"),
        format!("{MAP}data:\n<if>\n  a: x\n  b: z\n<else>\n  a: x\n<endif>\n"),
        format!("{MAP}data:\n<for>\n  <k>: <v>\n<endfor>\n"),
        format!("{MAP}data:\n  <lines>\n"),
    ] {
        assert_merges(
            &base,
            &kept,
            &format!("{kept}---\n{copy}"),
            NO_VARIABLES,
            &kept,
            0,
        );
    }

    let own = edit(MAP, "web", "own");
    let arms = "<if>\n  b: z\n<else>\n  b: \"z\"\n<endif>\n";
    let switched = format!("{}---\n{own}", edit(&base, "  b: z\n", arms));
    let merged = format!("{kept}---\n{own}");
    for flags in [NO_VARIABLES, ALL_OFF, ALL_ON] {
        assert_merges(&base, &kept, &switched, flags, &merged, 0);
    }
}

#[test]
fn what_a_branch_adds_to_a_removed_block_or_item_is_a_conflict() {
    let probe = "    livenessProbe:\n      tcpSocket: {port: 80}\n";
    let proxy = "  - name: proxy\n    image: proxy:1\n    args:\n    - --a\n";

    for (removed, own) in [
        (probe, "<if>\n      timeoutSeconds: 9\n<endif>\n"),
        (proxy, "<if>\n    workingDir: /own\n<endif>\n"),
        (proxy, "<for>\n    - <v>\n<endfor>\n"),
    ] {
        let base = format!("{POD}{removed}");
        let ours = format!("{base}{own}");

        for flags in [NO_VARIABLES, ALL_OFF, ALL_ON] {
            assert_merges(&base, POD, &ours, flags, &ours, 1);
            assert_merges(
                &base,
                POD,
                &ours,
                &format!("{flags} --take upstream"),
                POD,
                0,
            );
        }
    }
}

#[test]
fn a_removed_block_or_item_goes_with_a_switch_on_upstreams_lines() {
    for (head, last) in [
        (
            "    livenessProbe:\n      tcpSocket: {port: 80}\n",
            "      timeoutSeconds: 9\n",
        ),
        (
            "  - name: proxy\n    image: proxy:1\n",
            "    workingDir: /srv\n",
        ),
    ] {
        let base = format!("{POD}{head}{last}");
        let ours = format!("{POD}{head}<if>\n{last}<endif>\n");

        for flags in [NO_VARIABLES, ALL_ON] {
            assert_merges(&base, POD, &ours, flags, POD, 0);
        }
    }
}

#[test]
fn our_entries_in_a_branch_outlive_the_last_of_upstreams() {
    let own = "<if>\n    - name: OWN\n<endif>\n";
    let base = format!("{POD}    env:\n    - name: A\n");
    let merged = format!("{POD}    env:\n{own}");

    for flags in [NO_VARIABLES, ALL_OFF, ALL_ON] {
        assert_merges(&base, POD, &format!("{base}{own}"), flags, &merged, 0);
    }
}

#[test]
fn a_key_that_is_new_or_takes_a_removed_ones_place_goes_beside_our_extra_keys() {
    let base = format!("{MAP}data:\n  a: x\n");

    for extra in ["<for>\n  <k>: <v>\n<endfor>\n", "  <lines>\n"] {
        for keys in ["  a: x\n  b: z\n", "  b: z\n  a: x\n", "  b: z\n"] {
            let new = format!("{MAP}data:\n{keys}");
            assert_merges(
                &base,
                &new,
                &format!("{base}{extra}"),
                NO_VARIABLES,
                &format!("{new}{extra}"),
                0,
            );
        }

        // Here the loop stands for upstream's own keys.
        let ours = format!("{MAP}data:\n{extra}");
        assert_merges(
            &base,
            &format!("{base}  b: z\n"),
            &ours,
            NO_VARIABLES,
            &ours,
            0,
        );
    }

    let extra = "<for>\n  <k>: <v>\n<endfor>\n";
    let ours = format!("{MAP}data:\n{extra}");
    assert_merges(
        MAP,
        &base,
        &ours,
        NO_VARIABLES,
        &format!("{base}{extra}"),
        0,
    );
}

#[test]
fn of_a_key_that_is_written_twice_the_last_value_is_followed() {
    let map = |data: &str| format!("{MAP}data:\n{data}");
    let once = map("  a: first\n");
    let twice = map("  a: first\n  a: last\n");

    assert_eq!(synced(&once, &twice, &once, 0), map("  a: last\n"));
    assert_eq!(
        synced(&twice, &once, &twice, 0),
        map("  a: first\n  a: first\n")
    );

    // Removing our last value would bring the first into effect.
    let without = map("  b: other\n");
    let with = format!("{twice}  b: other\n");
    assert_eq!(synced(&with, &without, &with, 1), with);
}
