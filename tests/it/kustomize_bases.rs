//! Kustomizations with remote bases and files, which are fetched once and then built from the store.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::support::Severity::Error;
use crate::support::{Report, Workspace};

const SERVICE: &str = "\
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
";

/// A git repository with these files at the tag v1.
fn upstream(files: &[(&str, &str)]) -> Workspace {
    let upstream = Workspace::new();
    for (name, text) in files {
        upstream.write(name, text);
    }
    upstream.commit().git("tag v1");
    upstream
}

fn address(upstream: &Workspace, folder: &str) -> String {
    format!("file://{}//{folder}?ref=v1", upstream.path().display())
}

/// Serves one text on loopback until the tests end, and returns its address.
fn serve(text: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();

    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request = BufReader::new(&stream).lines().map_while(Result::ok);
            request.take_while(|line| !line.is_empty()).for_each(drop);

            let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}", text.len());
            let _ = write!(stream, "{head}\r\nConnection: close\r\n\r\n{text}");
        }
    });

    // The store outlasts a test, and a port may be used again.
    format!("http://{host}/{}.yaml", fastrand::u64(..))
}

/// A repository with this kustomization in `app/`, after a fetch.
fn fetched(kustomization: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("app/kustomization.yaml", kustomization)
        .commit();
    workspace.kcheck("fetch").exits(0);
    workspace
}

fn check(workspace: &Workspace) -> Report {
    workspace.report("check --offline")
}

#[test]
#[ignore = "extra: needs kustomize and curl"]
fn what_a_base_names_is_fetched_too_and_built_without_its_repository() {
    let account = serve("{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}");
    let inner = upstream(&[
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("base/web.yaml", SERVICE),
    ]);
    let common = format!("resources: ['{}', '{account}']", address(&inner, "base"));
    let outer = upstream(&[
        ("common/kustomization.yaml", &common),
        ("prod/kustomization.yaml", "resources: [../common]"),
        (
            "prefix/kustomization.yaml",
            "kind: Component\nnamePrefix: shop-\n",
        ),
    ]);

    let workspace = fetched(&format!(
        "resources: ['{}']\ncomponents: ['{}']\n",
        address(&outer, "prod"),
        address(&outer, "prefix"),
    ));
    drop((inner, outer));

    let report = check(&workspace);
    report.has_no_errors().never_finds("build-skipped");
    assert_eq!(report.summary["objects"], 2);

    workspace
        .kcheck("show app --offline")
        .exits(0)
        .says("shop-web");
    assert_eq!(workspace.git("status --porcelain --ignored"), "");
}

#[test]
#[ignore = "extra: needs kustomize and curl"]
fn a_remote_patch_is_applied_offline() {
    let patch =
        serve("{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort}}");
    let workspace = fetched(&format!(
        "resources: [web.yaml]\npatches: [{{path: '{patch}'}}]\n"
    ));
    workspace.write("app/web.yaml", SERVICE);

    workspace
        .kcheck("show app --offline")
        .exits(0)
        .says("NodePort");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_fault_is_at_the_patch_that_brings_it_in_or_else_at_the_base() {
    let good = upstream(&[
        ("a/kustomization.yaml", "resources: [web.yaml]"),
        ("a/web.yaml", SERVICE),
    ]);
    let faulty = SERVICE.replace("web", "queue").replace("80", "80000");
    let bad = upstream(&[
        ("a/kustomization.yaml", "resources: [queue.yaml]"),
        ("a/queue.yaml", &faulty),
    ]);

    let resources = format!(
        "resources:\n- {}\n- {}\n",
        address(&good, "a"),
        address(&bad, "a")
    );
    let workspace = fetched(&format!("{resources}patches: [{{path: patch.yaml}}]\n"));
    workspace.write("app/patch.yaml", format!("{SERVICE}  type: Public\n"));

    let report = check(&workspace);
    let mut places: Vec<_> = report
        .errors()
        .iter()
        .map(|it| (it.file.as_str(), it.line))
        .collect();
    places.sort();
    assert_eq!(
        places,
        [
            ("app/kustomization.yaml", Some(3)),
            ("app/patch.yaml", Some(6))
        ]
    );
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_stored_base_reads_nothing_outside_its_repository() {
    let outside = Workspace::new();
    outside
        .write("kustomization.yaml", "resources: [web.yaml]")
        .write("web.yaml", SERVICE);
    let folder = outside.path().display();
    let way_out = format!("{}{folder}", "../".repeat(30));

    for kustomization in [
        format!("resources: ['{way_out}']"),
        format!("Resources: ['{way_out}']"),
        format!("transformers: ['{way_out}']"),
        format!("resources: ['{folder}/web.yaml']"),
        format!("configMapGenerator: [{{name: a, files: ['{folder}/web.yaml']}}]"),
        format!("{{helmCharts: [{{name: a}}], helmGlobals: {{chartHome: '{folder}'}}}}"),
    ] {
        let base = upstream(&[("a/kustomization.yaml", &kustomization)]);
        let workspace = fetched(&format!("resources: ['{}']", address(&base, "a")));

        for flags in ["", "--kustomize-arg=--load-restrictor=LoadRestrictionsNone"] {
            let report = workspace.report(&format!("check --offline {flags}"));
            report.finds(Error, "build-failed");
            assert_eq!(report.summary["objects"], 0, "{kustomization}");
        }
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_warning_is_shown_only_for_the_users_own_object() {
    let endpoints = "{apiVersion: v1, kind: Endpoints, metadata: {name: queue}}";
    let base = upstream(&[
        ("a/kustomization.yaml", "resources: [old.yaml]"),
        ("a/old.yaml", endpoints),
    ]);

    let workspace = fetched(&format!("resources: ['{}', own.yaml]", address(&base, "a")));
    workspace.write("app/own.yaml", endpoints.replace("queue", "queue-admin"));

    let report = workspace.report("check --offline --kube-version 1.34");
    let files: Vec<&str> = report.findings.iter().map(|it| it.file.as_str()).collect();
    assert_eq!(files, ["app/own.yaml"]);
}
