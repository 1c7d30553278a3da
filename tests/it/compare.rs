//! What is drift and what is only another spelling.

use crate::manifests::{
    DEPLOYMENT, config_map, documents, object, secret, with_container_field, with_pod_field,
};
use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, compare, edit, line_of};

/// Asserts, in both directions, that `same` is no drift from `original` and that `different` is.
#[track_caller]
fn tells_apart(build: impl Fn(&str) -> String, original: &str, same: &str, different: &str) {
    let (original, same, different) = (build(original), build(same), build(different));
    compare(&original, &same).has_no_errors().has_no_drift();
    compare(&same, &original).has_no_errors().has_no_drift();
    drifts(&original, &different);
    drifts(&different, &original);
}

#[track_caller]
fn drifts(upstream: &str, ours: &str) {
    assert!(
        !compare(upstream, ours).drift.is_empty(),
        "expected drift from\n{upstream}\nto\n{ours}"
    );
}

fn settings(data: &str) -> String {
    config_map("settings", data)
}

#[test]
fn key_order_is_not_drift() {
    tells_apart(
        settings,
        "{a: one, b: two}",
        "{b: two, a: one}",
        "{b: one, a: two}",
    );
}

#[test]
fn document_order_and_file_names_are_not_drift() {
    let (first, second) = (
        config_map("first", "{a: one}"),
        config_map("second", "{a: two}"),
    );
    let workspace = Workspace::new();
    workspace
        .write("all.yaml", documents(&[&second, &first]))
        .write("ours/a.yaml", first)
        .write("ours/b.yaml", second);
    workspace.report("compare all.yaml ours").has_no_drift();
    workspace
        .report("compare all.yaml ours/a.yaml")
        .drifts_only_at("");
}

#[test]
fn keyed_list_order_is_not_drift() {
    tells_apart(
        with_container_field,
        "env: [{name: A, value: one}, {name: B, value: two}]",
        "env: [{name: B, value: two}, {name: A, value: one}]",
        "env: [{name: B, value: one}, {name: A, value: two}]",
    );
}

#[test]
fn order_counts_where_it_changes_what_runs() {
    for (field, first, second) in [
        ("args", "serve", "--quiet"),
        ("command", "sh", "run.sh"),
        ("env", "{name: A, value: one}", "{name: B, value: $(A)}"),
    ] {
        let ordered = |a, b| with_container_field(&format!("{field}: [{a}, {b}]"));
        drifts(&ordered(first, second), &ordered(second, first));
    }
    let init = |a, b| {
        with_pod_field(&format!(
            "initContainers: [{{name: {a}, image: i}}, {{name: {b}, image: i}}]"
        ))
    };
    drifts(&init("fetch", "unpack"), &init("unpack", "fetch"));
}

#[test]
fn quoting_and_layout_are_not_drift() {
    tells_apart(
        settings,
        "{a: one two}",
        "\n  # Folded.\n  'a': >-\n    one\n    two",
        "\n  a: >\n    one\n    two",
    );
}

#[test]
fn a_default_spelled_out_is_not_drift() {
    tells_apart(
        with_pod_field,
        "",
        "dnsPolicy: ClusterFirst",
        "dnsPolicy: Default",
    );
    tells_apart(
        with_container_field,
        "",
        "imagePullPolicy: IfNotPresent",
        "imagePullPolicy: Always",
    );
    let port = |protocol: &str| {
        with_container_field(&format!("ports: [{{containerPort: 53, {protocol}}}]"))
    };
    tells_apart(port, "", "protocol: TCP", "protocol: UDP");
}

#[test]
fn equal_quantities_are_not_drift() {
    let limits =
        |limits: &str| with_container_field(&format!("resources: {{limits: {{{limits}}}}}"));
    tells_apart(limits, "cpu: 500m", "cpu: 0.5", "cpu: 5");
    tells_apart(limits, "memory: 1Gi", "memory: 1024Mi", "memory: 1G");
    drifts(&settings("{memory: 1Gi}"), &settings("{memory: 1024Mi}"));
}

#[test]
fn equal_durations_are_not_drift() {
    let certificate = |duration: &str| {
        let spec = format!(
            "spec: {{secretName: tls, commonName: a, issuerRef: {{name: ca}}, duration: {duration}}}"
        );
        object("cert-manager.io/v1", "Certificate", "serving", &spec)
    };
    tells_apart(certificate, "24h", "1440m0s", "24h1m");
}

#[test]
fn data_against_string_data_is_not_drift() {
    tells_apart(
        secret,
        "data: {token: b25l}",
        "stringData: {token: one}",
        "stringData: {token: b25l}",
    );
}

#[test]
fn fields_that_the_server_owns_are_not_drift() {
    let namespace = |fields: &str| object("v1", "Namespace", "shop", fields);
    let exported = "  resourceVersion: '7'\n  creationTimestamp: '2024-01-01T00:00:00Z'\nstatus: {phase: Active}";
    tells_apart(namespace, "", exported, "  labels: {status: Active}");
}

#[test]
fn regrouped_rbac_rules_are_not_drift() {
    let role = |rules: &str| {
        object(
            "rbac.authorization.k8s.io/v1",
            "Role",
            "reader",
            &format!("rules: [{rules}]"),
        )
    };
    tells_apart(
        role,
        "{apiGroups: [''], resources: [pods, services], verbs: [get, list]}",
        "{apiGroups: [''], resources: [services], verbs: [list, get]}, \
         {apiGroups: [''], resources: [pods], verbs: [get, list]}",
        "{apiGroups: [''], resources: [services], verbs: [list]}, \
         {apiGroups: [''], resources: [pods], verbs: [get, list]}",
    );
}

#[test]
fn reformatted_json_or_yaml_in_a_string_is_not_drift() {
    let json = |text: &str| settings(&format!("{{config.json: '{text}'}}"));
    tells_apart(
        json,
        r#"{"a":1,"b":[2,3]}"#,
        r#"{ "b": [2, 3], "a": 1 }"#,
        r#"{"a":1,"b":[3,2]}"#,
    );
    let yaml = |text: &str| settings(&format!("{{config.yaml: {text:?}}}"));
    tells_apart(yaml, "a: 1\nb: [2]\n", "b:\n- 2\na: 1\n", "a: 1\nb: [3]\n");
}

#[test]
fn a_kustomize_hash_suffix_is_not_drift() {
    let generated = |name: &str| {
        let user = with_container_field(&format!("envFrom: [{{configMapRef: {{name: {name}}}}}]"));
        documents(&[
            &edit(&user, "  namespace: shop\n", ""),
            &config_map(name, "{a: one}"),
        ])
    };
    tells_apart(
        generated,
        "settings-5f7g9h2k4m",
        "settings-8b6c2d4t7f",
        "settings-production",
    );
}

#[test]
fn a_change_has_its_keyed_path_and_both_places() {
    let ours = format!(
        "# Pinned.\n{}",
        edit(DEPLOYMENT, "widgets:1.4", "widgets:1.5")
    );
    let report = compare(DEPLOYMENT, &ours);
    let drift = report.drifts_only_at("spec.template.spec.containers[name=manager].image");
    assert_eq!(
        (drift.change.as_str(), drift.object.kind.as_str()),
        ("changed", "Deployment")
    );
    for (side, file, text, image) in [
        (&drift.upstream, "upstream.yaml", DEPLOYMENT, "widgets:1.4"),
        (&drift.ours, "ours.yaml", &ours, "widgets:1.5"),
    ] {
        let side = side.as_ref().unwrap();
        assert_eq!(
            (side.value.as_str(), side.file.as_str(), side.line),
            (Some(image), file, line_of(text, image))
        );
    }
}

#[test]
fn a_whole_object_is_one_entry() {
    let both = documents(&[DEPLOYMENT, &settings("{a: one, b: two}")]);
    assert_eq!(
        compare(DEPLOYMENT, &both).drifts_only_at("").change,
        "added"
    );
    assert_eq!(
        compare(&both, DEPLOYMENT).drifts_only_at("").change,
        "removed"
    );
}

#[test]
fn a_rename_is_one_change() {
    let renamed = edit(DEPLOYMENT, "name: widgets", "name: widgets-controller");
    assert_eq!(
        compare(DEPLOYMENT, &renamed)
            .drifts_only_at("metadata.name")
            .change,
        "changed"
    );
}

#[test]
fn a_new_api_version_is_a_change_to_the_same_object() {
    let budget = |version| {
        object(
            version,
            "PodDisruptionBudget",
            "widgets",
            "spec: {minAvailable: 1}",
        )
    };
    compare(&budget("policy/v1beta1"), &budget("policy/v1")).drifts_only_at("apiVersion");
}

#[test]
fn changing_an_immutable_field_is_an_error() {
    let binding = |role| {
        format!("roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {role}}}")
    };
    for (api_version, kind, before, after) in [
        (
            "rbac.authorization.k8s.io/v1",
            "RoleBinding",
            binding("view").as_str(),
            binding("edit").as_str(),
        ),
        (
            "v1",
            "Service",
            "spec: {clusterIP: None, ports: [{port: 80}]}",
            "spec: {clusterIP: 10.96.0.9, ports: [{port: 80}]}",
        ),
        (
            "v1",
            "ConfigMap",
            "immutable: true\ndata: {a: one}",
            "immutable: true\ndata: {a: two}",
        ),
    ] {
        let widgets = |fields| object(api_version, kind, "widgets", fields);
        compare(&widgets(before), &widgets(after)).finds(Error, "immutable-field");
    }
}

#[test]
fn a_service_may_pin_the_address_that_it_was_given() {
    let service = |address: &str| {
        let spec = format!("spec: {{{address}ports: [{{port: 80}}]}}");
        object("v1", "Service", "widgets", &spec)
    };
    let unpinned = service("");

    compare(&unpinned, &service("clusterIP: 10.96.0.9, ")).finds(Warning, "immutable-field");
    compare(&unpinned, &service("clusterIP: None, ")).finds(Error, "immutable-field");
}

#[test]
fn secret_values_never_print() {
    let values = ["hunter-one", "hunter-two", "aHVudGVyLXR3bw=="];
    let workspace = Workspace::new();
    workspace
        .write("none.yaml", DEPLOYMENT)
        .write("empty.yaml", secret(""))
        .write("plain.yaml", secret("stringData: {token: hunter-one}"))
        .write("encoded.yaml", secret("data: {token: aHVudGVyLXR3bw==}"))
        .write(
            "retyped.yaml",
            secret("type: example.com/token\nstringData: {token: hunter-two}"),
        )
        .write(
            "duplicate.yaml",
            secret("stringData: {token: hunter-one, token: hunter-two}"),
        )
        .write(
            "broken.yaml",
            secret("stringData:\n  token: hunter-one\n  other: hunter-two: x"),
        )
        .write(
            "template.yaml.j2",
            secret("stringData:\n  token: {{ token }}"),
        );
    for command in [
        "compare plain.yaml encoded.yaml",
        "compare none.yaml plain.yaml",
        "compare encoded.yaml none.yaml",
        "compare empty.yaml plain.yaml",
        "compare plain.yaml retyped.yaml",
        "compare template.yaml.j2 plain.yaml",
        "lint duplicate.yaml",
        "lint broken.yaml",
        "show plain.yaml",
        "show encoded.yaml",
    ] {
        for format in ["human", "json"] {
            let run = workspace.kcheck(&format!("{command} --format {format}"));
            assert!(run.code < 2, "{run}");
            for value in values {
                run.never_says(value);
            }
        }
    }
    workspace
        .report("compare plain.yaml encoded.yaml")
        .drifts_only_at("token");
}
