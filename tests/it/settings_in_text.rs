//! Faults inside the text of arguments, variables and ConfigMaps.

use crate::support::Severity::Warning;
use crate::support::{Workspace, edit, lint};

fn config_map(key: &str, text: &str) -> String {
    let block = text.replace('\n', "\n    ");
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: web, namespace: shop}}\ndata:\n  {key}: |\n    {block}\n"
    )
}

/// A pod whose container has these fields too.
fn pod(fields: &str) -> String {
    format!(
        "apiVersion: v1
kind: Pod
metadata: {{name: web, namespace: shop}}
spec:
  containers: [{{name: web, image: web, {fields}}}]
"
    )
}

#[test]
fn a_broken_file_in_a_config_map_is_reported_at_its_line() {
    for (key, text, line, words) in [
        ("a.yaml", "a: ${A}\nb: c: d", 7, "not valid YAML"),
        ("a.yml", "a: 1\nb: 2\na: 3", 8, "key twice"),
        ("a.json", "{\n\"a\": 1\n\"b\": 2}", 8, "not valid JSON"),
        ("a.json", "{\"a\": 1,\n\"a\": 2}", 7, "key twice"),
    ] {
        let workspace = Workspace::new();
        workspace.write("map.yaml", config_map(key, text));

        let report = workspace.report("lint map.yaml");
        report
            .finds(Warning, "embedded-syntax")
            .says(words)
            .is_at("map.yaml", Some(line));
    }
}

#[test]
fn placeholders_and_other_dialects_are_no_broken_file() {
    for (key, text) in [
        ("a.yaml", "a: [${A}, ${B}]\n${C}: 1\n${D}: 2"),
        ("a.yaml", "a: 1\n${MORE}\nb: 2"),
        ("a.yaml", "a: !include b.yaml\n---\n? [a, b]\n: c"),
        ("a.yaml", "on: 1\nyes: 2"),
        ("a.json", "{\"mtu\": __MTU__, \"port\": $PORT}"),
        ("a.json", "{\n// why\n\"a\": 1}"),
        ("a.yaml", "a: {user}-home"),
        ("a.json", "[\n  1,\n  ...\n]"),
        ("a.json", "changeme"),
        ("a.txt", "a: b: c"),
    ] {
        lint(&config_map(key, text), "").never_finds("embedded-syntax");
    }
}

#[test]
fn json_in_an_argument_must_be_closed_in_a_custom_resource_too() {
    let broken = pod(r#"args: ['--urls={"/": {"verb": "get"}']"#);
    lint(&broken, "").finds(Warning, "embedded-syntax");

    let custom = edit(&broken, "v1\nkind: Pod", "example.com/v1\nkind: Widget");
    lint(&custom, "").finds(Warning, "embedded-syntax");

    lint(&edit(&broken, "}'", "}}'"), "").never_finds("embedded-syntax");
}

#[test]
fn a_variable_that_nothing_expands_is_reported() {
    let with_env = |fields: &str| pod(&format!("{fields}, env: [{{name: PORT, value: '80'}}]"));

    for fields in [
        "args: [--port=$PORT]",
        "args: ['--port=${PORT}']",
        "livenessProbe: {exec: {command: [ping, $PORT]}}",
    ] {
        lint(&with_env(fields), "").finds(Warning, "unexpanded-variable");
    }
    for fields in [
        "args: [--port=$(PORT)]",
        "args: [--pattern=$OTHER]",
        "command: [/bin/sh, -c, $PORT]",
    ] {
        lint(&with_env(fields), "").never_finds("unexpanded-variable");
    }
}

#[test]
fn an_address_needs_a_port_of_its_service() {
    const SERVICE: &str = "---
apiVersion: v1
kind: Service
metadata: {name: search, namespace: shop}
spec: {ports: [{port: 9200, targetPort: 9090}]}
";
    let using = |address: &str| pod(&format!("env: [{{name: URL, value: '{address}'}}]")) + SERVICE;

    for address in [
        "http://search.shop.svc.cluster.local:9090",
        "search.shop:9090",
        "tcp://user@search:9090/index",
        "http://search.shop.svc/index",
    ] {
        lint(&using(address), "")
            .finds(Warning, "missing-port")
            .says("names port");
    }
    for address in [
        "http://search.shop.svc:9200",
        "search.other.svc:9090",
        "search-0.search.shop.svc:9090",
        "search:7",
        "example.com/search:9090",
    ] {
        lint(&using(address), "").never_finds("missing-port");
    }

    let headless = edit(&using("search:9090"), "{ports", "{clusterIP: None, ports");
    lint(&headless, "").never_finds("missing-port");
}

#[test]
fn an_unmounted_volume_counts_only_if_its_file_is_read() {
    let using = |fields: &str| {
        let volumes =
            "  volumes: [{name: config, configMap: {name: web}}, {name: work, emptyDir: {}}]";
        format!(
            "{}{volumes}\n---\n{}",
            pod(fields),
            config_map("web.conf", "a")
        )
    };

    lint(&using("args: [/etc/web.conf]"), "").finds(Warning, "unmounted-volume");
    for fields in [
        "args: [/etc/other.conf]",
        "args: [/etc/web.conf], volumeMounts: [{name: work, mountPath: /etc}]",
    ] {
        lint(&using(fields), "").never_finds("unmounted-volume");
    }
}

#[test]
fn the_port_of_a_pod_monitor_is_no_number() {
    let monitor = "apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: web}
spec: {selector: {}, podMetricsEndpoints: [{port: '2020'}]}
";
    lint(monitor, "").finds(Warning, "missing-port");
    lint(&edit(monitor, "'2020'", "stats"), "").never_finds("missing-port");
}

#[test]
#[ignore = "needs kustomize"]
fn a_patch_replaces_the_containers_of_a_custom_resource() {
    let widget = edit(
        &pod("args: [a]"),
        "v1\nkind: Pod",
        "example.com/v1\nkind: Widget",
    );
    let kustomization = "resources: [widget.yaml]\npatches: [{path: patch.yaml}]\n";

    // The second build fails, so only its files tell.
    for more in ["", "components: [absent]\n"] {
        let workspace = Workspace::new();
        workspace
            .write("kustomization.yaml", format!("{kustomization}{more}"))
            .write("widget.yaml", &widget)
            .write(
                "patch.yaml",
                edit(&widget, "image: web, args: [a]", "args: [b]"),
            );

        let report = workspace.report("check");
        report
            .finds(Warning, "ineffective-edit")
            .says("loses its image")
            .is_at("patch.yaml", Some(5));

        workspace.edit("patch.yaml", "args", "image: web, args");
        workspace.report("check").never_finds("ineffective-edit");
    }
}

#[test]
fn an_env_value_that_refers_to_other_entries_needs_them_all() {
    let using = |value: &str| {
        pod(&format!(
            "env: [{{name: HOST, value: a}}, {{name: URL, value: '{value}'}}]"
        ))
    };

    for value in ["$(HOTS)", "$(HOST):$(NUMBER)"] {
        lint(&using(value), "").finds(Warning, "unexpanded-variable");
    }
    for value in ["$(HOST)", "$(FROM_AN_OVERLAY)"] {
        lint(&using(value), "").never_finds("unexpanded-variable");
    }
}

#[test]
#[ignore = "needs kustomize"]
fn a_generated_config_map_is_reported_in_the_file_that_it_reads() {
    let workspace = Workspace::new();
    workspace
        .write(
            "kustomization.yaml",
            "configMapGenerator: [{name: web, files: [app.json]}]\n",
        )
        .write("app.json", "{\n  \"a\": 1\n  \"b\": 2\n}\n");

    let report = workspace.report("check app.json");
    report
        .finds(Warning, "embedded-syntax")
        .is_at("app.json", Some(3));
}
