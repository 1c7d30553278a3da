//! A marker that is planted as a Secret's value appears in no output, however the file around it is damaged.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;

use crate::support::{Run, Workspace};

const MARKER: &str = "zebracrossing";
const FORMATS: [&str; 9] = [
    "human", "short", "json", "sarif", "github", "gitlab", "junit", "markdown", "html",
];

/// `kcheck fix` edits its first line, so that its patch reaches into what stands above.
const OUTDATED: &str = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata:\n  name: web\nspec:\n  \
    minAvailable: 1\n  selector:\n    matchLabels:\n      app: web\n";
const HEAD: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\n";

/// `@` stands for the marker, and `~` for its base64.
fn plain_files() -> Vec<String> {
    let listed = "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: first\n";
    vec![
        format!("{HEAD}stringData:\n  user: admin\n  word: @\n"),
        format!("{HEAD}type: Opaque\ndata:\n  word: ~\n"),
        format!("{HEAD}data:\n  user: YWRtaW4=\n  word: \"@!\" # kcheck: ignore unknown-field by mistake\n"),
        format!("{HEAD}stringData:\n  file: |\n    first\n    word=@\n"),
        format!("{HEAD}stringData: {{user: admin, word: @}}\n"),
        "data:\n  word: ~\nkind: Secret\napiVersion: v1\nmetadata:\n  name: login\n".to_owned(),
        "{apiVersion: v1, kind: Secret, metadata: {name: login},\n  data: {word: ~}}\n".to_owned(),
        "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"Secret\",\n  \"metadata\": {\"name\": \"login\"},\n  \"data\": {\n    \"word\": \"~\"\n  }\n}\n".to_owned(),
        format!("{listed}- apiVersion: v1\n  kind: Secret\n  metadata:\n    name: login\n  data:\n    word: ~\n"),
        format!("{listed}  data:\n    word: &word @!\n- apiVersion: v1\n  kind: Secret\n  metadata:\n    name: login\n  data:\n    word: *word\n"),
    ]
}

fn templates() -> Vec<String> {
    vec![
        format!("{HEAD}stringData:\n  word: '{{{{ word | default(\"@\") }}}}'\n"),
        format!(
            "{HEAD}stringData:\n{{% if word %}}\n  word: {{{{ word }}}}\n{{% else %}}\n  word: @\n{{% endif %}}\n"
        ),
        format!("{{% set word = \"@\" %}}\n{HEAD}data:\n  word: {{{{ word }}}}!\n"),
        format!("{HEAD}data:\n  word: {{{{ .Values.word | default \"@\" | b64enc }}}}\n"),
        format!("{HEAD}stringData:\n  word: ${{WORD:=@}}\n"),
    ]
}

fn planted(text: &str, value: &str) -> String {
    text.replace('@', value)
        .replace('~', &STANDARD.encode(value))
}

/// One slip of the hand, anywhere but in the value itself.
fn damaged(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let index = rng.usize(..lines.len());
    let line = lines[index].clone();
    let at = rng.usize(..line.len());
    match rng.u8(..12) {
        0 => lines[index] = format!("{}{line}", [" ", "  ", "    ", "\t"][rng.usize(..4)]),
        1 => lines[index] = line.trim_start().to_owned(),
        2 => lines[index] = line.replacen("  ", "", 1),
        3 => {
            lines[index] = line.replacen(
                ": ",
                [":", " ", "=", ": [", ": \"", ": *", ": {"][rng.usize(..7)],
                1,
            )
        }
        4 => _ = lines.remove(index),
        5 => lines.insert(index, line),
        6 => lines.insert(index, "---".to_owned()),
        7 => lines.insert(
            index,
            ["<<<<<<< HEAD", "...", "{% if", "typo: 1"][rng.usize(..4)].to_owned(),
        ),
        8 if index > 0 => {
            lines.remove(index);
            lines[index - 1] += &line;
        }
        9 => _ = lines[index].remove(at),
        10 => lines[index].insert(at, ['x', '"', '{', ':', '#'][rng.usize(..5)]),
        _ => return text.replace('\n', "\r\n"),
    }
    lines.join("\n") + "\n"
}

/// What is left must still say that it is a Secret, or where its anchor goes: otherwise nobody could tell.
fn is_still_told(text: &str) -> bool {
    let has_word = |words: &[&str]| {
        text.split(['\n', '\r'])
            .any(|line| words.iter().all(|word| line.contains(word)))
    };
    (!text.contains("List") || has_word(&["kind", "Secret"]))
        && text.contains("&word ") == text.contains(" *word")
        && (!text.contains("ConfigMap") || !text.contains("@!") || text.contains(": &word @"))
        && (!text.contains("}}!") && !text.contains("set") && !text.contains("= \"@")
            || text.contains("{% set word = \"@\" %}") && text.contains("{{ word }}"))
}

#[track_caller]
fn assert_hidden(run: &Run, input: &str) {
    let said = format!("{}{}", run.stdout, run.stderr);
    let leaks = [&MARKER[..7], &STANDARD.encode(MARKER)[..9]]
        .into_iter()
        .any(|marker| said.contains(marker));
    assert!(
        !leaks && run.code <= 2 && !said.contains("Usage:"),
        "for this input:\n{input}\n{run}"
    );
}

/// `KCHECK_ROUNDS` makes it search for longer.
fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("KCHECK_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

fn holds_for(sources: &[String], name: &str, usual_rounds: u64) {
    for seed in rounds(usual_rounds) {
        let mut rng = Rng::with_seed(seed);
        let source = &sources[seed as usize % sources.len()];
        let broken = std::iter::repeat_with(|| damaged(source, &mut rng))
            .find(|text| is_still_told(text))
            .unwrap();
        let text = format!("{}---\n{OUTDATED}", planted(&broken, MARKER));
        let workspace = Workspace::new();
        workspace.write(&format!("ours/{name}"), &text);
        workspace.write(
            &format!("sound/{name}"),
            format!("{}---\n{OUTDATED}", planted(source, MARKER)),
        );
        workspace.write(
            &format!("other/{name}"),
            format!("{HEAD}stringData:\n  word: pasted\n---\n{OUTDATED}"),
        );
        let format = FORMATS[rng.usize(..FORMATS.len())];
        let (left, right) =
            [("ours", "other"), ("other", "ours"), ("sound", "ours")][rng.usize(..3)];
        for command in [
            format!("compare {left} {right} --format {format}"),
            "compare other ours --all".to_owned(),
            // An anchor that is copied without its alias becomes the other object's own value.
            format!(
                "sync {} sound --base other",
                if source.contains('&') {
                    "other"
                } else {
                    "ours"
                }
            ),
            "fix ours".to_owned(),
            "show ours".to_owned(),
        ] {
            assert_hidden(&workspace.kcheck(&command), &text);
        }
        assert_hidden(
            &workspace.kcheck("accept other ours --reason ours --ledger ledger.yaml"),
            &text,
        );
        let ledger =
            std::fs::read_to_string(workspace.path().join("ledger.yaml")).unwrap_or_default();
        assert!(
            !ledger.contains(MARKER) && !ledger.contains(&STANDARD.encode(MARKER)),
            "{text}\n{ledger}"
        );
    }
}

#[test]
fn no_damage_to_a_plain_file_shows_a_value() {
    holds_for(&plain_files(), "login.yaml", 30);
}

#[test]
fn no_damage_to_a_template_shows_a_value() {
    holds_for(&templates(), "login.yaml.j2", 15);
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn no_damage_to_a_build_shows_a_value() {
    let secret = format!("{HEAD}stringData:\n  user: admin\n");
    let chart = ("Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    let patched = "resources: [login.yaml]\npatches:\n- target:\n    kind: Secret\n";
    let (inline, from_file) = (
        format!(
            "{patched}  patch: |\n    - op: add\n      path: /stringData/word\n      value: @\n"
        ),
        format!("{patched}  path: patch.yaml\n"),
    );
    let (whole, templated) = (
        format!("{secret}  word: @\n"),
        format!("{secret}  word: {{{{ .Values.login.word | quote }}}}\n"),
    );
    let defaulted = format!("{secret}  word: {{{{ .Values.word | default \"@\" }}}}\n");
    let builds: [&[(&str, &str)]; 7] = [
        &[
            ("login.yaml", &whole),
            ("kustomization.yaml", "resources: [login.yaml]\n"),
        ],
        &[(
            "kustomization.yaml",
            "secretGenerator:\n- name: login\n  literals:\n  - word=@\n",
        )],
        &[
            ("login.env", "user=admin\nword=@\n"),
            (
                "kustomization.yaml",
                "secretGenerator:\n- {name: login, envs: [login.env]}\n",
            ),
        ],
        &[("kustomization.yaml", &inline), ("login.yaml", &secret)],
        &[
            (
                "patch.yaml",
                "- op: add\n  path: /stringData/word\n  value: @\n",
            ),
            ("kustomization.yaml", &from_file),
            ("login.yaml", &secret),
        ],
        &[
            ("values.yaml", "login:\n  word: @\n"),
            ("templates/login.yaml", &templated),
            chart,
        ],
        &[("templates/login.yaml", &defaulted), chart],
    ];
    for seed in rounds(42) {
        let mut rng = Rng::with_seed(seed);
        let files = builds[seed as usize % builds.len()];
        let victim = if rng.bool() {
            0
        } else {
            rng.usize(..files.len())
        };
        let (workspace, mut input) = (Workspace::new(), String::new());
        for (index, (name, text)) in files.iter().enumerate() {
            let text = planted(
                &if index == victim {
                    damaged(text, &mut rng)
                } else {
                    (*text).to_owned()
                },
                MARKER,
            );
            workspace.write(&format!("ours/{name}"), &text);
            input += &format!("# {name}\n{text}");
        }
        workspace.write("other.yaml", &secret);
        let format = FORMATS[rng.usize(..FORMATS.len())];
        for command in [
            "lint ours",
            "show ours",
            &format!("compare other.yaml ours --format {format}"),
        ] {
            assert_hidden(&workspace.kcheck(command), &input);
        }
    }
}

#[test]
fn what_is_no_secret_keeps_its_excerpt_and_its_patch() {
    let workspace = Workspace::new();
    let settings =
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  port: 8080\n";
    let route = "apiVersion: example.com/v1\nkind: Route\nmetadata:\n  name: web\nspec:\n  tls:\n    kind: Secret\n    name: login\n  mode: strict\n";
    let secret = planted(&plain_files()[0], MARKER).replace("name: login", "name: Login");
    workspace.write(
        "all.yaml",
        [&secret, settings, route, OUTDATED].join("---\n"),
    );
    workspace
        .kcheck("lint all.yaml")
        .says("│   port: 8080")
        .says("│   name: Login")
        .never_says("hidden");
    workspace
        .kcheck("fix all.yaml")
        .says("+  port: \"8080\"")
        .says("   mode: strict");
    workspace
        .kcheck("show all.yaml")
        .says("mode: strict")
        .says("word: (hidden)")
        .never_says(MARKER);
}

#[test]
fn a_value_that_a_slip_made_a_key_is_hidden() {
    let workspace = Workspace::new();
    workspace.write("old.yaml", HEAD);
    for slip in [
        "{@}",
        "{word=@}",
        "{word:@, word:@}",
        "{word: {@: a}}",
        "{word: first,@}",
        "\n  word: a{%@%}",
    ] {
        let text = planted(&format!("{HEAD}stringData: {slip}\n"), MARKER);
        workspace.write("new.yaml", &text);
        for command in [
            "compare old.yaml new.yaml",
            "compare new.yaml old.yaml --format json",
            "show new.yaml",
        ] {
            assert_hidden(&workspace.kcheck(command), &text);
        }
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn an_env_file_that_kustomize_misreads_is_hidden() {
    let workspace = Workspace::new();
    let generator = "secretGenerator:\n- {name: login, envs: [login.txt], options: {disableNameSuffixHash: true}}\n";
    workspace.write("app/kustomization.yaml", generator);
    for (before, after) in [
        ("", &b""[..]),
        ("word: ", b""),
        ("word=first\n", b"=="),
        ("word=", b"\xFF"),
    ] {
        workspace.write(
            "app/login.txt",
            [before.as_bytes(), MARKER.as_bytes(), after, b"\n"].concat(),
        );
        ["lint app", "show app"]
            .into_iter()
            .for_each(|command| assert_hidden(&workspace.kcheck(command), before));
    }
}

#[test]
fn a_default_is_cut_from_the_expression_that_a_message_names() {
    let workspace = Workspace::new();
    workspace.write("old/login.yaml.j2", planted(&templates()[0], MARKER));
    workspace.write(
        "new/login.yaml.j2",
        format!("{HEAD}stringData:\n  word: pasted\n"),
    );
    workspace
        .kcheck("compare old new")
        .exits(1)
        .says("{{ word | default(\"(hidden)\") }} was replaced");
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_programs_message_keeps_what_is_no_secret() {
    let workspace = Workspace::new();
    workspace.write("app/login.yaml", planted(&plain_files()[0], MARKER));
    workspace.write(
        "app/kustomization.yaml",
        "resources: [login.yaml, admin.yaml]\n",
    );
    workspace
        .kcheck("lint app")
        .says("admin.yaml: no such file")
        .never_says("hidden");
    workspace.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    );
    workspace.write(
        "chart/values.yaml",
        format!("level: error\nold: {MARKER}\n"),
    );
    let failing =
        "stringData:\n  word: {{ fail (printf \"choose another than %s\" .Values.old) }}\n";
    workspace.write("chart/templates/login.yaml", format!("{HEAD}{failing}"));
    workspace
        .kcheck("lint chart")
        .says("execution error at")
        .says("choose another than (hidden)");
}

#[test]
fn a_value_that_a_secret_anchors_stays_hidden_where_an_alias_repeats_it() {
    for value in [MARKER, "k9z"] {
        let list = format!(
            "apiVersion: v1\nkind: List\nitems:\n\
             - {{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {{word: &word {value}}}}}\n\
             - {{apiVersion: v1, kind: ConfigMap, metadata: {{name: b}}, data: {{copy: *word}}}}\n"
        );
        let workspace = Workspace::new();
        workspace
            .write("old.yaml", list.replace("*word", "plain"))
            .write("new.yaml", list);
        workspace
            .kcheck("compare old.yaml new.yaml")
            .says("data.copy")
            .never_says(value);
    }
}
