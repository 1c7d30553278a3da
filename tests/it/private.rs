//! What a file that git does not track gives reaches no report and no committed file, and messages stay readable.

use crate::support::Severity::Error;
use crate::support::{Workspace, edit};

const FORMATS: [&str; 9] = [
    "human", "short", "json", "sarif", "github", "gitlab", "junit", "markdown", "html",
];
const BASE: &str = ".kcheck/app.base";
const PAIR: &str = "[pairs.app]\nupstream = 'upstream'\nours = 'ours'\n";
const CHART: &str = "apiVersion: v2\nname: app\nversion: 1.0.0\n";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\nstringData:\n";

fn config_map(data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n{data}")
}

fn pair(top: &str, of_pair: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write(
            "kcheck.toml",
            format!("version = 1\n{top}\n{PAIR}{of_pair}\n"),
        )
        .write(".gitignore", "local.*\n");
    workspace
}

/// All that kcheck says and writes about a pair, from a start with no ledger or baseline.
fn everything_said(workspace: &Workspace) -> String {
    let mut said = String::new();
    let reports = FORMATS.iter().flat_map(|it| {
        [
            format!("check --format {it}"),
            format!("compare app --format {it}"),
        ]
    });
    let others = [
        "sync",
        "show ours",
        "check --write-baseline baseline.yaml",
        "accept --reason ours",
    ];
    for command in reports.chain(others.map(str::to_owned)) {
        let run = workspace.kcheck(&command);
        assert!(run.code < 2, "{command}: {run}");
        said += &format!("{}{}", run.stdout, run.stderr);
    }
    for file in ["baseline.yaml", "kcheck-drift.yaml"] {
        said += &workspace.read(file);
        std::fs::remove_file(workspace.path().join(file)).unwrap();
    }
    said
}

#[test]
fn nothing_that_is_said_depends_on_a_private_variable() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ tenant }}-web\nspec:\n  restartPolicy: {{ policy }}\n  \
        containers:\n  - name: web\n    image: {{ registry }}/web:1\n    args: ['--pin={{ pin | upper }}']\n    \
        ports: [{containerPort: {{ port }} }]\n";
    let upstream = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: shop-web\nspec:\n  \
        containers:\n  - name: web\n    image: example.com/web:2\n";
    let workspace = pair("vars-files = ['local.yaml']", "");
    workspace
        .write("ours/pod.yaml.j2", pod)
        .write("upstream/pod.yaml", upstream);
    workspace.write(
        "ours/settings.yaml",
        config_map("  url: db://web:${pin}@db\n"),
    );
    workspace
        .write("upstream/settings.yaml", config_map("  url: db://db\n"))
        .commit();

    workspace.write(
        "local.yaml",
        "{tenant: acme, policy: Seldom, registry: one.test, pin: qx7, port: 70001}",
    );
    let first = everything_said(&workspace);
    workspace.write(
        "local.yaml",
        "{tenant: zenith, policy: Rarely, registry: two.test, pin: wk9, port: 80002}",
    );
    assert_eq!(first, everything_said(&workspace));

    assert!(
        first.contains("db://web:(hidden)@db") && first.contains("(hidden)/web:1"),
        "{first}"
    );
    workspace
        .kcheck("lint ours")
        .exits(1)
        .says("restartPolicy (hidden) must be")
        .says("containerPort (hidden) must be");
}

#[test]
fn a_tracked_file_or_a_run_outside_a_repository_hides_nothing() {
    let workspace = pair("vars-files = ['vars.yaml']", "");
    workspace
        .write(
            "ours/settings.yaml.j2",
            config_map("  level: {{ level }}\n"),
        )
        .write("vars.yaml", "level: verbose");
    workspace.write("upstream/settings.yaml", config_map("  level: quiet\n"));
    workspace.kcheck("compare app").says("verbose");

    workspace.commit().write(
        "ours/new.yaml",
        edit(&config_map("  size: [large]\n"), "settings", "new"),
    );
    workspace.kcheck("compare app").says("verbose");
    workspace
        .kcheck("lint ours")
        .says("size: [large]")
        .never_says("hidden");

    workspace.git("rm -q --cached vars.yaml");
    workspace.kcheck("compare app").never_says("verbose");
}

#[test]
fn a_variable_that_a_secret_uses_is_hidden_in_every_file() {
    let workspace = Workspace::new();
    let secret = edit(SECRET, "login\n", "login\n  namespace: {{ space }}\n");
    workspace.write(
        "app/login.yaml.j2",
        format!("{secret}  url: {{{{ db.word }}}}@db.{{{{ space }}}}\n"),
    );
    let data = "  copy: x-{{ db.word | upper }}\n  host: {{ db.host }}\n  space: in-{{ space }}\n";
    workspace.write("app/settings.yaml.j2", config_map(data));

    let run =
        workspace.kcheck("show app --var db.word=made-up --var db.host=primary --var space=shop");
    run.exits(0)
        .never_says("MADE-UP")
        .says("host: primary")
        .says("space: in-shop");
}

#[test]
fn the_base_is_read_with_private_variables_hidden() {
    let workspace = pair("vars-files = ['local.yaml']", "");
    workspace
        .write("local.yaml", "word: made-up")
        .write("ours/settings.yaml", config_map("  url: ours\n"));
    workspace
        .write(
            "upstream/settings.yaml.j2",
            config_map("  url: {{ word | upper }}-first\n"),
        )
        .commit();
    workspace.kcheck("sync --write").exits(0);

    workspace.edit("upstream/settings.yaml.j2", "first", "second");
    for format in FORMATS {
        workspace
            .kcheck(&format!("sync --format {format}"))
            .exits(1)
            .never_says("MADE-UP");
    }
    workspace.kcheck("sync --take upstream --write");
    assert!(!workspace.read("ours/settings.yaml").contains("MADE-UP"));
}

#[test]
#[ignore = "extra: needs helm"]
fn the_base_of_a_chart_is_the_same_for_any_private_values_and_still_sees_a_change() {
    let data = "  sum: {{ .Values.word | sha256sum }}\n  url: db://{{ .Values.word | urlquery }}@first\n  \
        pin: {{ .Values.pin | quote }}\n  level: quiet\n{{- if eq .Values.mode \"ha\" }}\n  peers: {{ .Release.Name }}\n{{- end }}\n";
    let template = format!(
        "{}---\n{SECRET}  word: {{{{ .Values.word | quote }}}}\n",
        config_map(data)
    );
    let schema = r#"{"properties": {"word": {"pattern": "/"}}}"#;
    let workspace = pair("", "values = ['local.yaml']");
    for side in ["upstream", "ours"] {
        workspace
            .write(&format!("{side}/Chart.yaml"), CHART)
            .write(&format!("{side}/templates/all.yaml"), &template);
        workspace.write(&format!("{side}/values.schema.json"), schema);
    }
    workspace
        .write("local.yaml", "{word: made/up, pin: 12, mode: ha}")
        .commit()
        .kcheck("sync --write")
        .exits(0);
    let base = workspace.read(BASE);
    assert!(
        base.contains("peers: release-name") && !base.contains("made"),
        "{base}"
    );

    workspace.write("local.yaml", "{word: quiet/other, pin: 3456, mode: ha}");
    workspace
        .kcheck("sync --write")
        .exits(0)
        .says("Upstream made 0 changes");
    assert_eq!(workspace.read(BASE), base);

    workspace
        .edit("upstream/templates/all.yaml", "@first", "@second")
        .edit("upstream/templates/all.yaml", "quiet", "loud");
    workspace
        .kcheck("sync --write")
        .says("Upstream made 2 changes")
        .never_says("other");
    let ours = workspace.read("ours/templates/all.yaml");
    assert!(
        ours.contains("level: loud") && !ours.contains("other"),
        "{ours}"
    );
}

#[test]
#[ignore = "extra: needs kustomize"]
fn nothing_depends_on_an_ignored_env_file_or_patch() {
    let kustomization = "resources: [pod.yaml]\npatches: [{path: local.yaml}]\n\
        secretGenerator: [{name: login, envs: [local.env]}]\nconfigMapGenerator: [{name: settings, envs: [local.env]}]\n";
    let pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: web\n    \
        image: example.com/web:1\n    envFrom: [{secretRef: {name: login}}]\n";
    let workspace = pair("", "");
    workspace
        .write("upstream/kustomization.yaml", kustomization)
        .write("upstream/pod.yaml", pod);
    workspace
        .write("ours/pod.yaml", pod)
        .write("ours/settings.yaml", config_map("  WORD: ours\n"))
        .commit();
    let with_value = |value: &str| {
        let patch = format!(
            "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  hostname: {value}\n"
        );
        workspace
            .write("upstream/local.env", format!("WORD={value}\n"))
            .write("upstream/local.yaml", patch);
        workspace.kcheck("sync --write").exits(0);
        (workspace.read(BASE), everything_said(&workspace))
    };
    assert_eq!(with_value("made-up"), with_value("another"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_message_keeps_a_secrets_name_and_helms_own_words() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: web\n    \
        image: example.com/web:1\n    envFrom:\n    - secretRef:\n        name: {{ .Values.auth.secretName }}\n";
    let workspace = Workspace::new();
    workspace
        .write("app/Chart.yaml", CHART)
        .write("app/templates/pod.yaml", pod);
    workspace.write(
        "app/values.yaml",
        "auth:\n  secretName: shop-access\n  password: pointer-evaluating\n",
    );
    workspace.write(
        "app/templates/login.yaml",
        format!("{SECRET}  word: {{{{ .Values.auth.password }}}}\n"),
    );
    workspace
        .kcheck("lint app --format short")
        .says("shop-access")
        .never_says("hidden");

    workspace.edit(
        "app/templates/login.yaml",
        ".auth.password",
        ".absent.password",
    );
    workspace
        .kcheck("lint app --format short")
        .says("nil pointer evaluating interface")
        .never_says("hidden");

    workspace.edit(
        "app/templates/login.yaml",
        ".Values.absent.password",
        "fail (print \"x\" .Values.auth.password)",
    );
    workspace
        .kcheck("lint app --format short")
        .says("): (hidden)")
        .never_says("evaluating");
}

#[test]
fn advice_keeps_its_commands() {
    let workspace = pair("", "");
    workspace.write(
        "upstream/login.yaml",
        format!("{SECRET}  word: made-up-first\n"),
    );
    workspace
        .write(
            "ours/login.yaml",
            format!("{SECRET}  word: kcheck-sync-take\n"),
        )
        .kcheck("sync --write")
        .exits(0);
    workspace.edit("upstream/login.yaml", "first", "second");
    workspace
        .kcheck("sync")
        .exits(1)
        .says("`kcheck sync --take")
        .never_says("made-up")
        .never_says("sync-take");
}

#[test]
fn the_bases_of_two_branches_merge() {
    let named = |name: &str| edit(&config_map("  level: quiet\n"), "settings", name);
    let workspace = pair("", "");
    for name in ["a", "m", "z"] {
        workspace
            .write(&format!("upstream/{name}.yaml"), named(name))
            .write(&format!("ours/{name}.yaml"), named(name));
    }
    workspace.commit().kcheck("sync --write").exits(0);
    workspace.commit().git("branch other");

    workspace
        .write("upstream/a.yaml", ["a", "b", "c"].map(named).join("---\n"))
        .kcheck("sync --write")
        .exits(0);
    workspace.commit().git("checkout -q other");
    workspace
        .write("upstream/z.yaml", ["z", "zz"].map(named).join("---\n"))
        .kcheck("sync --write")
        .exits(0);
    workspace.commit().git("merge -q --no-edit -");
    workspace
        .kcheck("sync")
        .exits(0)
        .says("Upstream made 0 changes")
        .says("this release already");

    workspace
        .edit("upstream/m.yaml", "quiet", "loud")
        .report("check")
        .finds(Error, "missed-upstream-change");
}

#[test]
fn a_base_that_counts_its_documents_may_have_more_but_not_fewer() {
    let workspace = pair("", "");
    let settings = config_map("  level: quiet\n");
    workspace
        .write("upstream/settings.yaml", &settings)
        .write("ours/settings.yaml", &settings);
    for (count, code) in [(0, 0), (1, 0), (2, 2)] {
        workspace.write(
            BASE,
            format!("version: 1\nsalt: abc\ndocuments: {count}\n---\n{settings}"),
        );
        workspace.kcheck("check").exits(code);
    }
}

#[test]
fn sync_writes_no_private_value_into_our_files() {
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: reader\nrules:\n\
        - {apiGroups: [apps], resources: [deployments], verbs: [get]}\n";
    let text = config_map("  text: |\n    first: 1\n    second: 2\n    third: 3\n");
    let workspace = pair("vars-files = ['local.yaml']", "");
    workspace
        .write("local.yaml", "word: made-up")
        .write("upstream/all.yaml.j2", format!("{text}---\n{role}"));
    workspace.write(
        "ours/all.yaml",
        format!("{}---\n{role}", edit(&text, "first: 1", "first: 0")),
    );
    workspace.commit().kcheck("sync --write").exits(0);

    let grown =
        format!("{role}- {{apiGroups: ['{{{{ word }}}}'], resources: [things], verbs: [get]}}\n");
    workspace.write(
        "upstream/all.yaml.j2",
        format!(
            "{}---\n{grown}",
            edit(&text, "third: 3", "third: {{ word }}")
        ),
    );
    workspace
        .kcheck("sync --take upstream --write")
        .exits(1)
        .says("must not be committed")
        .never_says("made-up");
    assert!(
        !workspace.read("ours/all.yaml").contains("made-up"),
        "{}",
        workspace.read("ours/all.yaml")
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_new_tag_beside_a_private_registry_is_taken() {
    let pod = "apiVersion: v1\nkind: PodTemplate\nmetadata:\n  name: web\ntemplate:\n  spec:\n    containers:\n    \
        - name: web\n      image: {{ .Values.registry }}/web:{{ .Values.tag }}\n";
    let workspace = pair("", "values = ['local.yaml']");
    for side in ["upstream", "ours"] {
        workspace
            .write(&format!("{side}/Chart.yaml"), CHART)
            .write(&format!("{side}/templates/pod.yaml"), pod);
        workspace.write(
            &format!("{side}/values.yaml"),
            "registry: example.com\ntag: v1\n",
        );
    }
    workspace
        .write("local.yaml", "registry: made-up.test")
        .commit()
        .kcheck("sync --write")
        .exits(0);

    workspace
        .edit("upstream/values.yaml", "v1", "v2")
        .kcheck("sync --write")
        .exits(0)
        .never_says("made-up");
    assert_eq!(
        workspace.read("ours/values.yaml"),
        "registry: example.com\ntag: v2\n"
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_private_file_that_asks_for_an_api_stays_private() {
    let template = "{{- if not (.Capabilities.APIVersions.Has \"batch/v1beta1\") }}\n\
        apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  token: {{ .Values.token }}\n{{- end }}\n";
    let values = "token: walnut-harbour-52\n\
        snippet: '{{ .Capabilities.APIVersions.Has \"batch/v1beta1\" }}'\n";

    let workspace = Workspace::new();
    workspace
        .write(".gitignore", "values.yaml\n")
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/templates/web.yaml", template)
        .write("chart/values.yaml", values)
        .write(
            "plain.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {token: other}\n",
        )
        .commit();

    workspace
        .kcheck("compare plain.yaml chart --all --kube-version 1.34")
        .says("data.token")
        .never_says("walnut");
}
