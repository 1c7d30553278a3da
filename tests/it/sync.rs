//! `kcheck sync` on templates, builds and real upgrades.

use crate::server::succeed;
use crate::support::Severity::{Error, Note};
use crate::support::{Workspace, edit, shared};

const BASE: &str = r#"apiVersion: v1
kind: PodTemplate
metadata:
  name: web
  namespace: shop
template:
  spec:
    containers:
    - name: app
      image: example.com/app:1
      args:
      - --a
      env:
      - name: A
        value: a
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
data:
  app.json: |
    {
      "host": "web",
      "size": 1
    }
"#;

const OURS: &str = r#"# Ours.
apiVersion: v1
kind: PodTemplate
metadata:
    name: web
    namespace: {{ namespace }}
template:
    spec:
        containers:
            - name: app
              image: {{ image }}

              args:
                  - "--a"  # Keep.
              env:
                  - name: A
                    value: a
                  {% if proxy %}
                  - name: PROXY
                    value: "{{ proxy }}"
                  {% endif %}
---
apiVersion: v1
kind: ConfigMap
metadata:
    name: web
    namespace: {{ namespace }}
data:
    app.json: |
        {
          "host" : "{{ host }}",
          "size" : 1
        }
"#;
const SYNC: &str = "sync new.yaml ours.yaml.j2 --base base.yaml";

fn upgrade(new: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", BASE)
        .write("new.yaml", new)
        .write("ours.yaml.j2", OURS);
    workspace
}

#[test]
fn only_the_lines_of_upstreams_change_are_touched() {
    let cases = [
        (
            ("- --a\n", "- --b={{.Name}}\n"),
            ("\"--a\"", "\"--b={{ '{{' }}.Name}}\""),
        ),
        (
            ("value: a\n", "value: a\n      tty: true\n"),
            ("endif %}\n", "endif %}\n              tty: true\n"),
        ),
        (
            ("value: a\n", "value: a\n      - name: B\n"),
            ("value: a\n", "value: a\n                  - name: B\n"),
        ),
        (
            ("\"size\": 1\n", "\"size\": 1,\n      \"new\": 2\n"),
            ("\"size\" : 1\n", "\"size\" : 1,\n          \"new\": 2\n"),
        ),
        (("app:1", "app:2"), ("# Ours.", "# Ours.")),
    ];
    for ((from, to), (own, merged)) in cases {
        let workspace = upgrade(&edit(BASE, from, to));
        workspace.kcheck(&format!("{SYNC} --write")).exits(0);
        assert_eq!(workspace.read("ours.yaml.j2"), edit(OURS, own, merged));
    }
}

#[test]
fn a_new_object_takes_our_indentation_and_namespace() {
    let workspace = upgrade(&format!(
        "{BASE}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: new, namespace: shop}}\n"
    ));
    workspace.kcheck(&format!("{SYNC} --write")).exits(0);
    let new = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n    name: new\n    namespace: {{ namespace }}\n";
    assert_eq!(workspace.read("ours.yaml.j2"), format!("{OURS}{new}"));
}

#[test]
fn an_expression_stays_and_a_new_lint_error_is_reported() {
    let workspace = upgrade(&edit(
        &edit(BASE, "      image: example.com/app:1\n", ""),
        "name: A\n",
        "name: A=\n",
    ));
    let report = workspace.report(SYNC);
    report
        .finds(Error, "invalid-value")
        .says("once the changes are made");
    assert_eq!(workspace.read("ours.yaml.j2"), OURS);
    let moved = upgrade(&edit(BASE, "example.com/app", "example.org/app"));
    moved.report(SYNC).finds(Note, "missed-upstream-change");
    moved.edit("ours.yaml.j2", "{{ image }}", "example.com/app:{{ tag }}");
    moved.kcheck(&format!("{SYNC} --write")).exits(0);
    assert_eq!(
        moved.read("ours.yaml.j2"),
        edit(OURS, "{{ image }}", "example.org/app:{{ tag }}")
    );
}

#[test]
fn an_anchor_that_others_share_is_left_to_the_user() {
    let base = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {a: x, b: x}\n";
    let ours = edit(base, "a: x, b: x", "a: &shared x, b: *shared");
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", base)
        .write("new.yaml", edit(base, "a: x", "a: z"))
        .write("ours.yaml", &ours);
    workspace
        .kcheck("sync new.yaml ours.yaml --base base.yaml --write")
        .exits(1)
        .says("by hand");
    assert_eq!(workspace.read("ours.yaml"), ours);
}

#[test]
fn utf16_stays_utf16_and_a_secret_stays_out_of_the_patch() {
    let base =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData:\n  key: made-up-first\n";
    let utf16 = |text: &str| {
        std::iter::once(0xFEFF)
            .chain(text.encode_utf16())
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let (workspace, new) = (Workspace::new(), edit(base, "first", "second"));
    workspace
        .write("base.yaml", base)
        .write("new.yaml", &new)
        .write("ours.yaml", base);
    workspace
        .kcheck("sync new.yaml ours.yaml --base base.yaml")
        .exits(0)
        .says("only --write")
        .never_says("made-up");
    workspace
        .write("ours.yaml", utf16(base))
        .kcheck("sync new.yaml ours.yaml --base base.yaml --write")
        .exits(0);
    assert_eq!(
        std::fs::read(workspace.path().join("ours.yaml")).unwrap(),
        utf16(&new)
    );
}

#[test]
fn a_pair_brings_its_mapping_and_its_ledger() {
    let workspace = Workspace::new();
    let config = "version = 1\n[pairs.web]\nupstream = 'new.yaml'\nours = 'ours.yaml'\nbase = 'base.yaml'\nmap.registries = {'example.com' = 'example.net'}\n";
    workspace
        .write("kcheck.toml", config)
        .write("base.yaml", BASE)
        .write("ours.yaml", BASE.replace("example.com", "example.net"));
    workspace.write(
        "new.yaml",
        BASE.replace("app:1", "app:2").replace("--a", "--b"),
    );
    workspace
        .kcheck("accept --reason old --path *.args")
        .exits(0);
    workspace.kcheck("sync web --write").exits(0);
    assert_eq!(
        workspace.read("ours.yaml"),
        BASE.replace("example.com/app:1", "example.net/app:2")
    );
}

#[test]
#[ignore = "extra: needs kustomize and helm"]
fn a_build_is_edited_in_the_file_that_gives_each_value() {
    let new = BASE.replace("app:1", "app:2").replace("--a", "--b");
    let workspace = upgrade(&new);
    workspace
        .write("ours/all.yaml", BASE.replace("app:1", "app"))
        .write(
            "ours/kustomization.yaml",
            "resources: [all.yaml]\nimages: [{name: example.com/app, newTag: '1'}]\n",
        );
    workspace
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write("chart/values.yaml", "tag: 1\n");
    workspace.write(
        "chart/templates/all.yaml",
        BASE.replace("app:1", "app:{{ .Values.tag }}"),
    );
    for (folder, file, setting) in [
        ("ours", "all.yaml", "kustomization.yaml"),
        ("chart", "templates/all.yaml", "values.yaml"),
    ] {
        let read = || [file, setting].map(|name| workspace.read(&format!("{folder}/{name}")));
        let before = read();
        workspace
            .kcheck(&format!("sync new.yaml {folder} --base base.yaml --write"))
            .exits(0);
        assert_eq!(
            read(),
            [edit(&before[0], "--a", "--b"), edit(&before[1], "1", "2")]
        );
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_secret_in_a_build_stays_out_of_the_patch() {
    let base = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\n";
    let workspace = Workspace::new();
    workspace
        .write("base.yaml", base)
        .write("new.yaml", format!("{base}stringData: {{key: made-up}}\n"));
    workspace
        .write("ours/secret.yaml", base)
        .write("ours/kustomization.yaml", "resources: [secret.yaml]\n");
    workspace
        .kcheck("sync new.yaml ours --base base.yaml")
        .exits(0)
        .says("only --write")
        .never_says("made-up");
}

#[test]
#[ignore = "extra: needs the reference data, git and Jinja2"]
fn reference_data_of_a_real_upgrade_leaves_one_conflict_and_templates_that_render() {
    let (workspace, case) = (Workspace::new(), shared().join("cases/real/kserve-upgrade"));
    workspace.copy(case.join("ours-0.13").to_str().unwrap(), "ours");
    let sides = format!(
        "{0}/upstream-0.14.1 ours --base {0}/upstream-0.13",
        case.display()
    );
    let certificates = || {
        ["crd", "webhook"].map(|name| {
            workspace
                .read(&format!("ours/{name}_manifests.yaml.j2"))
                .matches("{{ cert }}")
                .count()
        })
    };
    let before = certificates();
    workspace
        .write(
            "upgrade.patch",
            &workspace.kcheck(&format!("sync {sides}")).exits(1).stdout,
        )
        .git("apply upgrade.patch");
    // The release adds one webhook.
    assert_eq!(certificates(), [before[0], before[1] + 1]);
    let report = workspace.report(&format!("compare {sides}"));
    assert_eq!(
        report.finds(Error, "upstream-conflict").path.as_deref(),
        Some("data._example")
    );
    assert_eq!(report.errors().len(), 1);

    let render = "import glob, jinja2, yaml\n\
        class Word(jinja2.ChainableUndefined): __str__ = lambda self: 'word'\n\
        texts = [jinja2.Template(open(f).read(), undefined=Word).render() for f in glob.glob('ours/*.yaml.j2')]\n\
        print(sum(bool(d) for t in texts for d in yaml.safe_load_all(t)))";
    let objects = succeed(workspace.command("python3").args(["-c", render]));
    assert_eq!(objects.trim(), report.summary["objects"].to_string());
}
