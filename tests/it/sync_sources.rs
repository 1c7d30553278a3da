//! Where ours is a copy of upstream's chart or kustomize tree, `sync` merges the files themselves.

use crate::support::{Severity, Workspace, line_of};

const SYNC: &str = "sync new ours --base old --write";
const PAIR: &str = "version = 1\n[pairs.web]\nupstream = \"new\"\nours = \"ours\"\n";

const VALUES: &str = "log: info\n\n# Tracing is off by default.\ntracing: false\n\ntimeout: 30s\n";

const CONFIG: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  log: {{ .Values.log }}
  timeout: {{ .Values.timeout }}
  {{- if .Values.tracing }}
  sample: low
  {{- end }}
";

const ROLE: &str = "\
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reader
rules:
- apiGroups: [\"\"]
  resources: [pods]
  verbs: [get]
";

fn account(name: &str) -> String {
    format!("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n")
}

/// Three equal copies of a chart.
fn charts() -> Workspace {
    let workspace = Workspace::new();
    for side in ["old", "new", "ours"] {
        workspace
            .write(
                &format!("{side}/Chart.yaml"),
                "apiVersion: v2\nname: web\nversion: 1.0.0\n",
            )
            .write(&format!("{side}/values.yaml"), VALUES)
            .write(&format!("{side}/templates/config.yaml"), CONFIG);
    }
    workspace
}

/// Three equal copies of a tree whose top reads a base beside it.
fn trees() -> Workspace {
    let workspace = Workspace::new();
    for side in ["old", "new", "ours"] {
        workspace
            .write(
                &format!("{side}/default/kustomization.yaml"),
                "resources:\n- ../rbac\n",
            )
            .write(
                &format!("{side}/rbac/kustomization.yaml"),
                "resources:\n- role.yaml\n",
            )
            .write(&format!("{side}/rbac/role.yaml"), ROLE);
    }
    workspace
}

fn has(workspace: &Workspace, name: &str) -> bool {
    workspace.path().join(name).exists()
}

/// Both sides change a line that no render shows.
fn charts_in_conflict(workspace: &Workspace) {
    workspace
        .edit("new/templates/config.yaml", "sample: low", "sample: high")
        .edit("ours/templates/config.yaml", "sample: low", "sample: none");
}

#[test]
#[ignore = "extra: needs helm"]
fn files_come_and_go_and_the_patch_does_the_same_as_writing() {
    let workspace = charts();
    workspace
        .write("old/templates/legacy.yaml", ROLE)
        .write("ours/templates/legacy.yaml", ROLE)
        .write(
            "new/templates/extra/account.yaml",
            account("{{ .Release.Name }}"),
        )
        .edit("new/templates/config.yaml", "sample: low", "sample: high")
        .edit("ours/values.yaml", "log: info", "log: debug")
        .commit();

    let dry = workspace.kcheck("sync new ours --base old --format json");
    let json = dry.exits(0).json();
    assert!(!has(&workspace, "ours/templates/extra"));
    let entries = json["account"].as_array().unwrap();
    let of_template = entries
        .iter()
        .find(|it| it["object"]["name"] == "templates/config.yaml");
    assert_eq!(of_template.unwrap()["outcome"], "taken");

    workspace.kcheck(SYNC).exits(0);
    assert!(!has(&workspace, "ours/templates/legacy.yaml"));
    assert!(workspace.read("ours/values.yaml").contains("log: debug"));
    for name in ["templates/config.yaml", "templates/extra/account.yaml"] {
        assert_eq!(
            workspace.read(&format!("ours/{name}")),
            workspace.read(&format!("new/{name}"))
        );
    }
    workspace.kcheck(SYNC).exits(0).says("Nothing to change");

    workspace.write("sync.patch", json["patch"].as_str().unwrap());
    workspace.git("apply --reverse sync.patch");
    assert_eq!(workspace.git("status --short ours").trim(), "");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_conflict_in_a_template_is_at_our_line_and_take_settles_it() {
    let workspace = charts();
    charts_in_conflict(&workspace);

    workspace
        .report(SYNC)
        .finds(Severity::Error, "upstream-conflict")
        .is_at("ours/templates/config.yaml", line_of(CONFIG, "sample"));
    assert!(
        workspace
            .read("ours/templates/config.yaml")
            .contains("sample: none")
    );

    let take = "--take upstream --object templates/config.yaml --path line-9";
    workspace.kcheck(&format!("{SYNC} {take}")).exits(0);
    assert!(
        workspace
            .read("ours/templates/config.yaml")
            .contains("sample: high")
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_conflict_holds_the_kept_base_until_it_is_accepted() {
    let workspace = charts();
    workspace.write("kcheck.toml", PAIR).commit();
    workspace.kcheck("sync --write").exits(0);
    let first_base = workspace.read(".kcheck/web.base");

    charts_in_conflict(&workspace);
    workspace
        .kcheck("sync --write")
        .exits(1)
        .says("upstream-conflict");
    assert_eq!(workspace.read(".kcheck/web.base"), first_base);

    workspace
        .kcheck("accept --object templates/config.yaml --path line-9 --reason cost")
        .exits(0);
    workspace.kcheck("sync --write").exits(0);
    assert!(workspace.read(".kcheck/web.base").contains("sample: high"));
    assert!(
        workspace
            .read("ours/templates/config.yaml")
            .contains("sample: none")
    );
    workspace.report("check").never_finds("stale-ledger-entry");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_conflict_over_a_rendered_value_is_said_once() {
    let workspace = charts();
    workspace
        .edit("new/values.yaml", "30s", "60s")
        .edit("ours/values.yaml", "30s", "45s");

    let report = workspace.report(SYNC);
    report
        .finds(Severity::Error, "upstream-conflict")
        .says("data.timeout");
    assert_eq!(workspace.read("ours/templates/config.yaml"), CONFIG);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_file_that_would_not_build_is_left_out_and_can_be_turned_down() {
    let workspace = charts();
    for side in ["old", "new"] {
        workspace.write(
            &format!("{side}/templates/_names.tpl"),
            "{{ define \"name\" }}web{{ end }}\n",
        );
    }
    workspace
        .write(
            "new/templates/account.yaml",
            account("{{ include \"name\" . }}"),
        )
        .edit("new/values.yaml", "30s", "60s");

    let report = workspace.report(SYNC);
    assert!(
        report
            .errors()
            .iter()
            .any(|it| it.help.as_ref().unwrap().contains("no longer build"))
    );
    assert!(!has(&workspace, "ours/templates/account.yaml"));
    assert!(workspace.read("ours/values.yaml").contains("60s"));

    let take = "--take ours --object templates/account.yaml --path all-lines";
    workspace.kcheck(&format!("{SYNC} {take}")).exits(0);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_of_ours_is_not_lost_to_a_renamed_key() {
    let workspace = charts();
    workspace
        .edit("new/values.yaml", "log: info", "level: info")
        .edit("new/templates/config.yaml", ".Values.log", ".Values.level")
        .write("prod.yaml", "log: debug\n");

    let run = workspace.kcheck(&format!("{SYNC} --values prod.yaml"));
    run.exits(1).says("a difference of our own would be lost");
    assert_eq!(workspace.read("ours/templates/config.yaml"), CONFIG);
}

#[test]
#[ignore = "extra: needs helm"]
fn an_object_that_we_turned_down_or_do_not_track_stays_out() {
    for is_tracked in [true, false] {
        let workspace = charts();
        let track = if is_tracked {
            ""
        } else {
            "track = [\"ConfigMap\"]\n"
        };
        workspace
            .write("kcheck.toml", format!("{PAIR}base = \"old\"\n{track}"))
            .write("new/templates/account.yaml", account("robot"))
            .edit("new/templates/config.yaml", "sample: low", "sample: high");
        if is_tracked {
            workspace
                .kcheck("accept --object ServiceAccount --reason unused")
                .exits(0);
        }

        workspace.kcheck("sync --write").exits(0);
        assert!(!has(&workspace, "ours/templates/account.yaml"));
        assert!(
            workspace
                .read("ours/templates/config.yaml")
                .contains("sample: high")
        );
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_mapped_registry_is_no_conflict() {
    let workspace = charts();
    let map = "base = \"old\"\n[pairs.web.map]\nregistries = {\"quay.io\" = \"example.com\"}\n";
    workspace.write("kcheck.toml", format!("{PAIR}{map}"));
    for (side, image) in [
        ("old", "quay.io/a:1"),
        ("new", "quay.io/a:2"),
        ("ours", "example.com/a:1"),
    ] {
        workspace.write(
            &format!("{side}/values.yaml"),
            format!("{VALUES}image: {image}\n"),
        );
    }

    workspace.kcheck("sync --write").exits(0);
    assert!(
        workspace
            .read("ours/values.yaml")
            .contains("image: example.com/a:2")
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_file_of_upstreams_that_git_ignores_is_not_copied() {
    let workspace = charts();
    workspace
        .write(".gitignore", "values-local.yaml\n")
        .write("new/values-local.yaml", "log: hunter2\n")
        .commit();

    workspace.kcheck(SYNC).exits(0).never_says("hunter2");
    assert!(!has(&workspace, "ours/values-local.yaml"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_chart_of_another_layout_is_synced_under_each_values_file() {
    let workspace = charts();
    let metrics =
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: metrics}\ndata:\n  port: http\n";
    let web = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n---\n";
    workspace
        .write("old.yaml", format!("{web}{metrics}"))
        .write(
            "new.yaml",
            format!("{web}{}", metrics.replace("http", "https")),
        )
        .write(
            "ours/templates/config.yaml",
            format!("{web}{{{{- if .Values.tracing }}}}\n{metrics}{{{{- end }}}}\n"),
        )
        .write("ours/values-prod.yaml", "tracing: true\n");

    workspace
        .kcheck("sync new.yaml ours --base old.yaml --write")
        .exits(0)
        .says("1 taken");
    assert!(
        workspace
            .read("ours/templates/config.yaml")
            .contains("port: https")
    );
}

#[test]
#[ignore = "extra: needs kustomize"]
fn an_overlay_on_a_forked_tree_takes_a_new_folder() {
    let workspace = trees();
    let overlay = "namePrefix: shop-\nresources:\n- ../default\n";
    workspace
        .write("ours/shop/kustomization.yaml", overlay)
        .write(
            "new/default/kustomization.yaml",
            "resources:\n- ../rbac\n- ../accounts\n",
        )
        .write(
            "new/accounts/kustomization.yaml",
            "resources:\n- robot.yaml\n",
        )
        .write("new/accounts/robot.yaml", account("robot"))
        .commit();

    workspace
        .kcheck("sync new/default ours/shop --base old/default --write")
        .exits(0);
    assert_eq!(workspace.read("ours/accounts/robot.yaml"), account("robot"));
    assert_eq!(workspace.read("ours/shop/kustomization.yaml"), overlay);
    assert!(
        workspace
            .read("ours/default/kustomization.yaml")
            .contains("../accounts")
    );
}

#[test]
#[ignore = "extra: needs kustomize"]
fn an_object_that_we_turned_down_is_not_listed_in_a_kustomization() {
    let workspace = trees();
    let pair = "version = 1\n[pairs.web]\nupstream = \"new/default\"\nours = \"ours/default\"\nbase = \"old/default\"\n";
    workspace
        .write("kcheck.toml", pair)
        .write(
            "new/rbac/kustomization.yaml",
            "# Roles.\nresources:\n- role.yaml\n- robot.yaml\n",
        )
        .write("new/rbac/robot.yaml", account("robot"));
    workspace
        .kcheck("accept --object ServiceAccount --reason unused")
        .exits(0);

    workspace.kcheck("sync --write").exits(0);
    assert_eq!(
        workspace.read("ours/rbac/kustomization.yaml"),
        "# Roles.\nresources:\n- role.yaml\n"
    );
    assert!(!has(&workspace, "ours/rbac/robot.yaml"));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn the_base_under_an_overlay_is_not_edited() {
    let workspace = trees();
    workspace
        .write("shop/kustomization.yaml", "resources:\n- ../old/default\n")
        .edit("new/rbac/role.yaml", "[get]", "[get, list]");

    workspace
        .kcheck("sync new/default shop --base old/default --write")
        .exits(1);
    assert_eq!(workspace.read("old/rbac/role.yaml"), ROLE);
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_second_sync_does_not_repeat_a_rule() {
    let workspace = trees();
    let rule = |group: &str, resource: &str| {
        format!(
            "- apiGroups:\n  - {group}\n  resources:\n  - {resource}\n  verbs:\n  - get\n  - list\n"
        )
    };
    let head = &ROLE[..ROLE.find("- apiGroups").unwrap()];
    let nodes = rule("\"\"", "nodes");
    let namespaces = rule("\"\"", "namespaces");
    let widgets = rule("example.com", "widgets");
    workspace
        .write("old/rbac/role.yaml", format!("{head}{nodes}"))
        .write("new/rbac/role.yaml", format!("{head}{namespaces}{nodes}"))
        .write("ours/rbac/role.yaml", format!("{head}{widgets}{nodes}"));

    for _ in 0..2 {
        workspace
            .kcheck("sync new/default ours/default --base old/default --write")
            .exits(0);
        assert_eq!(
            workspace
                .read("ours/rbac/role.yaml")
                .matches("namespaces")
                .count(),
            1
        );
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_new_kustomization_comes_to_a_copy_of_the_whole_tree_only() {
    let with_new_folder = || {
        let workspace = trees();
        workspace
            .write("new/extra/kustomization.yaml", "resources:\n- a.yaml\n")
            .write("new/extra/a.yaml", account("extra"));
        workspace
    };
    let sync = "sync new/default ours/default --base old/default --write";

    let whole = with_new_folder();
    whole.kcheck(sync).exits(0);
    assert_eq!(whole.read("ours/extra/a.yaml"), account("extra"));

    let part = with_new_folder();
    part.write("old/samples/a.yaml", account("sample"))
        .write("new/samples/a.yaml", account("sample"));
    part.kcheck(sync).exits(0);
    assert!(!has(&part, "ours/extra"));
}

#[test]
#[ignore = "extra: needs helm"]
fn a_packaged_release_beside_the_chart_is_no_missed_change() {
    let workspace = charts();
    for side in ["old", "new", "ours"] {
        let reader = "{{- range .Files.Glob \"files/*\" }}{{ end }}\n";
        workspace.write(&format!("{side}/templates/files.yaml"), reader);
    }
    workspace.write("new/web-2.0.0.tgz", [0x1f, 0x8b, 0, 0xff]);

    workspace
        .kcheck("sync new ours --base old --write")
        .exits(0);
}

const JINJA: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ name }}
data:
  log: info
  mode: fast
  timeout: {{ timeout }}
";

const JINJA_BRANCH: &str = "{% if tracing %}\n  sample: {{ sample | quote }}\n{% endif %}\n";

/// Three copies of a folder of Jinja templates. Ours logs more.
fn template_folders() -> Workspace {
    let workspace = Workspace::new();
    for side in ["old", "new", "ours"] {
        workspace.write(&format!("{side}/config.yaml.j2"), JINJA);
    }
    workspace.edit("ours/config.yaml.j2", "log: info", "log: debug");
    workspace
}

#[test]
fn a_copy_of_templates_gets_upstreams_branches_and_files() {
    let workspace = template_folders();
    let labels = "app: {{ name }}\n";
    workspace
        .write("new/config.yaml.j2", format!("{JINJA}{JINJA_BRANCH}"))
        .write("new/account.yaml.j2", account("{{ name }}"))
        .write("new/parts/labels.j2", labels)
        .write("new/vars.yaml", "name: web\n");

    workspace.kcheck(SYNC).exits(0);

    let expected = JINJA.replace("info", "debug") + JINJA_BRANCH;
    assert_eq!(workspace.read("ours/config.yaml.j2"), expected);
    assert_eq!(
        workspace.read("ours/account.yaml.j2"),
        account("{{ name }}")
    );
    assert_eq!(workspace.read("ours/parts/labels.j2"), labels);
    assert!(!workspace.path().join("ours/vars.yaml").exists());
}

#[test]
fn a_template_that_comes_or_goes_is_read_back_as_taken() {
    let workspace = template_folders();
    workspace.write("new/account.yaml.j2", account("{{ name }}"));
    workspace
        .kcheck(SYNC)
        .exits(0)
        .says("1 taken")
        .says("0 kept");

    let backwards = "sync old ours --base new --write";
    workspace.kcheck(backwards).exits(0).says("1 taken");
    assert!(!workspace.path().join("ours/account.yaml.j2").exists());
}

#[test]
fn a_conflict_in_a_copy_of_templates_keeps_our_line_and_merges_the_rest() {
    let workspace = template_folders();
    let upstream = JINJA.replace("info", "{{ level }}") + JINJA_BRANCH;
    workspace.write("new/config.yaml.j2", upstream);

    workspace.kcheck(SYNC).exits(1).says("1 in conflict");

    let expected = JINJA.replace("info", "debug") + JINJA_BRANCH;
    assert_eq!(workspace.read("ours/config.yaml.j2"), expected);
}

#[test]
fn a_kept_base_holds_upstreams_templates() {
    let workspace = template_folders();
    workspace.write("kcheck.toml", PAIR);
    workspace.kcheck("sync web --base old --write").exits(0);

    workspace.write("new/config.yaml.j2", format!("{JINJA}{JINJA_BRANCH}"));
    workspace.kcheck("sync web --write").exits(0);

    let expected = JINJA.replace("info", "debug") + JINJA_BRANCH;
    assert_eq!(workspace.read("ours/config.yaml.j2"), expected);
}
