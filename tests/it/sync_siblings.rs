//! `sync` writes what is new upstream as ours writes its siblings, and where ours keeps them.

use crate::support::{Workspace, edit};

const SYNC: &str = "sync new.yaml ours.yaml.j2 --base old.yaml --write";

fn workload(name: &str, labels: &str, image: &str) -> String {
    format!(
        "---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
  labels:
    {labels}
spec:
  selector:
    matchLabels:
      app: {name}
  template:
    metadata:
      labels:
        app: {name}
    spec:
      containers:
      - name: {name}
        image: {image}
"
    )
}

#[track_caller]
fn synced(old: &str, new: &str, ours: &str, flags: &str) -> String {
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", old)
        .write("new.yaml", new)
        .write("ours.yaml.j2", ours);

    let command = format!("{SYNC} {flags}");
    workspace.kcheck(command.trim()).exits(0);
    let once = workspace.read("ours.yaml.j2");

    workspace.kcheck(command.trim()).exits(0);
    assert_eq!(workspace.read("ours.yaml.j2"), once);
    once
}

/// Upstream has `example.com/shop/web:1`, and adds a workload with the `new` image.
#[track_caller]
fn image_becomes(our_web: &str, new: &str, expected: &str, flags: &str) {
    let old = workload("web", "a: b", "example.com/shop/web:1");
    let new = old.clone() + &workload("worker", "a: b", new);
    let ours = workload("web", "a: b", our_web);

    let expected = ours.clone() + &workload("worker", "a: b", expected);
    assert_eq!(synced(&old, &new, &ours, flags), expected);
}

#[test]
fn a_new_workload_gets_the_variable_of_the_same_image() {
    for flags in ["", "--var image=mirror.example.org/web:1"] {
        image_becomes(
            "{{ image }}",
            "example.com/shop/web:1",
            "{{ image }}",
            flags,
        );
    }
}

#[test]
fn another_image_gets_the_parts_that_carry_over() {
    let worker = "example.com/shop/worker:1";
    let shared = "{{ registry }}/web:{{ version }}";

    image_becomes(shared, worker, "{{ registry }}/worker:{{ version }}", "");
    image_becomes(
        shared,
        "example.com/shop/worker:7",
        "{{ registry }}/worker:7",
        "",
    );
    image_becomes(shared, "example.org/proxy:1", "example.org/proxy:1", "");
    image_becomes(
        "{{ registry }}/web:{{ web_tag }}",
        worker,
        "{{ registry }}/worker:1",
        "",
    );
    image_becomes("{{ image }}", worker, worker, "");
}

#[test]
fn a_new_container_gets_the_variable_too() {
    let old = workload("web", "a: b", "example.com/web:1");
    let ours = workload("web", "a: b", "{{ image }}");
    let with_sidecar =
        |text: &str, image| format!("{text}      - name: reload\n        image: {image}\n");

    let new = with_sidecar(&old, "example.com/web:1");
    assert_eq!(
        synced(&old, &new, &ours, ""),
        with_sidecar(&ours, "{{ image }}")
    );
}

#[test]
fn a_new_workload_does_not_get_its_siblings_old_tag() {
    let release = |image| workload("web", "a: b", image) + &workload("worker", "a: b", image);
    let old = workload("web", "a: b", "example.com/web:1");
    let ours = workload("web", "a: b", "{{ repository }}:1");

    assert_eq!(
        synced(&old, &release("example.com/web:2"), &ours, ""),
        release("{{ repository }}:2")
    );
}

#[test]
fn an_edited_object_spells_out_the_defaults_that_upstream_does() {
    let with_replicas =
        |image| workload("web", "a: b", image).replacen("spec:\n", "spec:\n  replicas: 1\n", 1);
    let without = |image| workload("web", "a: b", image);
    let follows = |old: &str, new: &str| assert_eq!(synced(old, new, old, ""), new);

    follows(&with_replicas("web:1"), &without("web:2"));
    follows(&without("web:1"), &with_replicas("web:2"));

    // A default that only we spell out is our own.
    let ours = synced(
        &without("web:1"),
        &without("web:2"),
        &with_replicas("web:1"),
        "",
    );
    assert_eq!(ours, with_replicas("web:2"));
}

fn workloads(names: &[&str], labels: &str) -> String {
    let each = names
        .iter()
        .map(|name| workload(name, labels, &format!("{name}:1")));
    each.collect()
}

#[test]
fn a_new_object_gets_the_labels_of_all_its_siblings() {
    let our_labels = "part-of: {{ app }}\n    team: blue";
    let old = workloads(&["web", "api"], "part-of: shop");
    let new = workloads(&["web", "api", "worker"], "part-of: shop");

    assert_eq!(
        synced(&old, &new, &workloads(&["web", "api"], our_labels), ""),
        workloads(&["web", "api", "worker"], our_labels)
    );
}

#[test]
fn a_label_of_one_sibling_does_not_spread() {
    let old = workloads(&["web", "api"], "a: b");
    let new = workloads(&["web", "api", "worker"], "a: b");
    let labelled = |text: &str| text.replacen("a: b", "a: b\n    team: blue", 1);

    assert_eq!(synced(&old, &new, &labelled(&old), ""), labelled(&new));
}

#[test]
fn a_label_that_upstream_drops_does_not_spread() {
    let old = workloads(&["web", "api"], "a: b\n    stage: beta");
    let new = workloads(&["web", "api", "worker"], "a: b");

    assert_eq!(synced(&old, &new, &old, ""), new);
}

fn config(namespace: &str, lines: &str) -> String {
    let head = format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n  namespace: {namespace}\n"
    );
    format!("{head}data:\n  text: |\n{lines}")
}

#[test]
fn a_templated_text_takes_new_indentation_and_our_namespace() {
    let old = "    run $(it) in shop\n    one:\n    two\n    [end\n";
    let new = "    run $(it) in shop\n    one:\n      two\n    namespace: shop\n    [end\n";
    let ours = |lines: &str| config("shop", lines).replace("shop", "{{ ns }}");

    assert_eq!(
        synced(&config("shop", old), &config("shop", new), &ours(old), ""),
        ours(new)
    );
}

#[test]
fn a_blank_line_that_we_dropped_is_no_conflict() {
    let old = config("shop", "    #!/bin/sh\n    cd /data\n\n    make old\n");
    let new = config("shop", "    #!/bin/sh\n    make -C /data new\n");

    assert_eq!(synced(&old, &new, &edit(&old, "\n\n", "\n"), ""), new);
}

const ROLE: &str = "apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: web
rules:
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get]
";

#[test]
#[ignore = "extra: needs helm"]
fn rules_go_into_the_file_that_a_template_reads() {
    let head = &ROLE[..ROLE.find("\n- ").unwrap()];
    let read = r#".Files.Get "files/role.yaml" | fromYaml"#;
    let templates = [
        format!("{{{{- $role := {read} }}}}\n{head}\n{{{{ toYaml $role.rules }}}}\n"),
        format!("{head}\n  {{{{- toYaml ({read}).rules | nindent 2 }}}}\n"),
        "{{ .Files.Get \"files/role.yaml\" }}\n".to_owned(),
        "{{- range $path, $_ := .Files.Glob \"files/*\" }}\n---\n{{ $.Files.Get $path }}\n{{- end }}\n".to_owned(),
    ];
    let new = edit(ROLE, "[get]", "[get, list]");

    for template in templates {
        let workspace = Workspace::new();
        workspace
            .write("old.yaml", ROLE)
            .write("new.yaml", &new)
            .write(
                "chart/Chart.yaml",
                "apiVersion: v2\nname: web\nversion: 1.0.0\n",
            )
            .write("chart/files/role.yaml", ROLE)
            .write("chart/templates/role.yaml", &template);

        workspace
            .kcheck("sync new.yaml chart --base old.yaml --write")
            .exits(0);
        assert_eq!(workspace.read("chart/files/role.yaml"), new);
        assert_eq!(workspace.read("chart/templates/role.yaml"), template);
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_charts_new_workload_gets_the_image_of_its_values() {
    let image = "{{ .Values.repository }}:{{ .Values.tag }}";
    let old = workload("web", "a: b", "example.com/web:1");
    let new = workload("web", "a: b", "example.com/web:2")
        + &workload("worker", "a: b", "example.com/web:2");

    let workspace = Workspace::new();
    workspace
        .write("old.yaml", old)
        .write("new.yaml", new)
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        )
        .write(
            "chart/values.yaml",
            "repository: example.com/web\ntag: \"1\"\n",
        )
        .write("chart/templates/web.yaml", workload("web", "a: b", image));
    workspace
        .kcheck("sync new.yaml chart --base old.yaml --write")
        .exits(0);

    let written = workspace.read("chart/templates/worker-deployment.yaml");
    assert_eq!(format!("---\n{written}"), workload("worker", "a: b", image));
    assert!(workspace.read("chart/values.yaml").contains("tag: \"2\""));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn an_overlay_with_a_prefix_follows_a_new_name_and_its_references() {
    let release = |name: &str| {
        let account =
            format!("---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n");
        format!(
            "{}      serviceAccountName: {name}\n{account}",
            workload("web", "a: b", "web:1")
        )
    };

    let workspace = Workspace::new();
    workspace
        .write("old.yaml", release("web"))
        .write("vendor/web.yaml", release("web-runner"))
        .write("vendor/kustomization.yaml", "resources: [web.yaml]\n")
        .write(
            "ours/kustomization.yaml",
            "resources: [../vendor]\nnamePrefix: eu-\nnameSuffix: -blue\n",
        );

    workspace
        .kcheck("sync vendor ours --base old.yaml --write")
        .exits(0)
        .says("0 in conflict");
}
