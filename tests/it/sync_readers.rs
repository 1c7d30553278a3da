//! Every render of an edited file must change only as planned, and the API server must still take it.

use serde_json::json;

use crate::server::succeed;
use crate::support::{Workspace, edit};

const SYNC: &str = "sync new.yaml ours --base old.yaml --write";
const CHART: &str = "apiVersion: v2\nname: ours\nversion: 1.0.0\n";

const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
      - name: api
        image: example.com/api:1
        args:
        - --listen=:80
        - --verbose=0
";

fn settings(name: &str, timeout: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  timeout: {timeout}\n"
    )
}

/// A chart whose two ConfigMaps share a value. Only the values for production switch the second on.
fn chart_with_an_environment() -> Workspace {
    let workspace = Workspace::new();
    let worker = format!(
        "{{{{- if .Values.worker }}}}\n{}{{{{- end }}}}\n",
        settings("worker", "{{ .Values.timeout }}")
    );

    workspace
        .write("ours/Chart.yaml", CHART)
        .write("ours/values.yaml", "worker: false\ntimeout: 5s\n")
        .write("ours/values-production.yaml", "worker: true\n")
        .write(
            "ours/templates/api.yaml",
            settings("api", "{{ .Values.timeout }}"),
        )
        .write("ours/templates/worker.yaml", worker)
        .write(
            "old.yaml",
            settings("api", "5s") + &settings("worker", "5s"),
        );
    workspace
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_stays_where_another_environment_must_keep_it() {
    let workspace = chart_with_an_environment();
    workspace.write(
        "new.yaml",
        settings("api", "9s") + &settings("worker", "5s"),
    );

    workspace.kcheck(SYNC);

    let arguments =
        "template ours -f ours/values-production.yaml --show-only templates/worker.yaml";
    let worker = succeed(workspace.command("helm").args(arguments.split(' ')));
    assert!(worker.contains("timeout: 5s"), "{worker}");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_changes_where_upstream_changed_all_its_uses() {
    let workspace = chart_with_an_environment();
    workspace.write(
        "new.yaml",
        settings("api", "9s") + &settings("worker", "9s"),
    );

    workspace.kcheck(SYNC).exits(0);

    assert_eq!(
        workspace.read("ours/values.yaml"),
        "worker: false\ntimeout: 9s\n"
    );
}

/// Our copy of the Deployment, for which upstream has a new first flag and a new image.
fn base_with_a_new_first_flag() -> Workspace {
    let workspace = Workspace::new();
    let new = edit(
        DEPLOYMENT,
        "        - --listen",
        "        - --metrics\n        - --listen",
    );

    workspace
        .write("old.yaml", DEPLOYMENT)
        .write("new.yaml", edit(&new, "api:1", "api:2"))
        .write("ours/kustomization.yaml", "resources: [api.yaml]\n")
        .write("ours/api.yaml", DEPLOYMENT);
    workspace
}

fn patch_of_flag(operation: &str, position: &str) -> String {
    let path = format!("/spec/template/spec/containers/0/args/{position}");
    let patch = json!([{"op": operation, "path": path, "value": "--verbose=9"}]);

    json!([{"target": {"kind": "Deployment"}, "patch": patch.to_string()}]).to_string()
}

#[test]
#[ignore = "extra: needs kustomize"]
fn an_item_is_not_moved_from_under_the_index_of_an_overlay() {
    let workspace = base_with_a_new_first_flag();
    let overlay = format!(
        "resources: [../ours]\npatches: {}\n",
        patch_of_flag("replace", "1")
    );
    workspace.write("debug/kustomization.yaml", overlay);

    workspace
        .kcheck(SYNC)
        .exits(1)
        .says("another build reads that file");

    assert_eq!(
        workspace.read("ours/api.yaml"),
        edit(DEPLOYMENT, "api:1", "api:2")
    );
}

#[test]
#[ignore = "extra: needs kustomize"]
fn an_overlay_that_appends_an_item_holds_nothing_back() {
    let workspace = base_with_a_new_first_flag();
    let overlay = format!(
        "resources: [../ours]\npatches: {}\n",
        patch_of_flag("add", "-")
    );
    workspace.write("debug/kustomization.yaml", overlay);

    workspace.kcheck(SYNC).exits(0).never_says("not checked");

    assert_eq!(workspace.read("ours/api.yaml"), workspace.read("new.yaml"));
}

#[test]
#[ignore = "extra: needs kustomize"]
fn the_patches_of_flux_read_our_own_kustomization_too() {
    let workspace = base_with_a_new_first_flag();
    let flux = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: api, namespace: flux-system}}\n\
         spec:\n  interval: 1m\n  prune: true\n  path: ./ours\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  \
         patches: {}\n",
        patch_of_flag("replace", "1")
    );
    workspace.write("clusters/one/api.yaml", flux).commit();

    workspace
        .kcheck(SYNC)
        .exits(1)
        .says("another build reads that file");

    assert!(!workspace.read("ours/api.yaml").contains("--metrics"));
}

#[test]
fn an_edit_is_not_made_if_the_server_would_refuse_it_beside_ours() {
    let variable =
        |source: &str| format!("{DEPLOYMENT}        env:\n        - name: NODE\n{source}");
    let ours = variable("          value: ours\n");
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", variable(""))
        .write(
            "new.yaml",
            variable("          valueFrom: {fieldRef: {fieldPath: spec.nodeName}}\n"),
        )
        .write("ours/api.yaml", &ours);

    workspace
        .kcheck(SYNC)
        .exits(1)
        .says("the API server would refuse");

    assert_eq!(workspace.read("ours/api.yaml"), ours);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_change_in_a_branch_that_is_off_is_not_passed_over() {
    let workspace = Workspace::new();
    let worker = |timeout| {
        format!(
            "{{{{- if .Values.worker }}}}\n{}{{{{- end }}}}\n",
            settings("worker", timeout)
        )
    };

    for (chart, timeout) in [("old", "5s"), ("ours", "5s"), ("new", "9s")] {
        workspace
            .write(&format!("{chart}/Chart.yaml"), CHART)
            .write(&format!("{chart}/values.yaml"), "worker: false\n")
            .write(
                &format!("{chart}/templates/api.yaml"),
                settings("api", timeout),
            )
            .write(&format!("{chart}/templates/worker.yaml"), worker(timeout));
    }
    let sync = "sync new ours --base old --write";

    workspace.kcheck(sync).exits(0);
    assert_eq!(
        workspace.read("ours/templates/api.yaml"),
        settings("api", "9s")
    );

    assert_eq!(workspace.read("ours/templates/worker.yaml"), worker("9s"));
}

#[test]
fn an_old_error_is_not_new_because_its_item_has_moved() {
    let role = |rules: &str| {
        format!(
            "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {{name: api}}\nrules:\n{rules}"
        )
    };
    let theirs = "- {apiGroups: [''], resources: [pods], verbs: [get]}\n";
    let kept = "- {apiGroups: [''], resources: [services], verbs: [list]}\n";
    let invalid = "- {nonResourceURLs: [/metrics], verbs: [get]}\n";

    let workspace = Workspace::new();
    workspace
        .write("old.yaml", role(&[theirs, kept].concat()))
        .write("new.yaml", role(kept))
        .write("ours/role.yaml", role(&[theirs, kept, invalid].concat()));

    workspace.kcheck(SYNC).exits(0);

    assert_eq!(
        workspace.read("ours/role.yaml"),
        role(&[kept, invalid].concat())
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_follows_in_an_object_that_only_another_environment_has() {
    let workspace = chart_with_an_environment();
    workspace
        .edit(
            "ours/templates/worker.yaml",
            "timeout: {{",
            "timeout: idle={{",
        )
        .write("old.yaml", settings("api", "5s"))
        .write("new.yaml", settings("api", "9s"));

    workspace.kcheck(SYNC).exits(0);

    assert_eq!(
        workspace.read("ours/values.yaml"),
        "worker: false\ntimeout: 9s\n"
    );
}
