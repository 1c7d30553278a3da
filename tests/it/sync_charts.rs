//! `sync` edits a chart where its maintainer would, and a role's defaults.

use crate::support::{Workspace, edit};

const UPSTREAM: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-web
  namespace: shop
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1.4.0
        args:
        - --port=8080
        - --level=info
        env:
        - name: ZONE
          value: a
      - name: proxy
        image: example.com/proxy:2.0
      volumes:
      - name: cache
        emptyDir: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: shop-reader
rules:
- apiGroups: [\"\"]
  resources: [pods]
  verbs: [get]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-config
  namespace: shop
data:
  config.yaml: |
    skip: [a, b]
";

const HELPERS: &str = r#"{{- define "shop.fullname" -}}
{{ .Release.Name }}
{{- end }}
{{- define "shop.labels" -}}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}
{{- define "shop.selector" -}}
instance: {{ .Release.Name }}
{{- end }}
{{- define "shop.rules" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [get]
{{- end }}
"#;

const WEB: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "shop.fullname" . }}-web
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "shop.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "shop.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "shop.selector" . | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum }}
    spec:
      containers:
      - name: web
        image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
        args:
        - --port={{ .Values.port }}
        {{- range .Values.flags }}
        - {{ . }}
        {{- end }}
        env:
          {{- toYaml .Values.env | nindent 8 }}
        {{- with .Values.resources }}
        resources:
          {{- toYaml . | nindent 10 }}
        {{- end }}
      - name: proxy
        image: {{ .Values.registry }}/proxy:2.0
      volumes:
      {{- if .Values.cache }}
      - name: cache
        emptyDir: {}
      hostname: cached
      {{- end }}
"#;

const ROLE: &str = r#"{{- if .Values.rbac }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "shop.fullname" . }}-reader
  labels:
    {{- include "shop.labels" . | nindent 4 }}
rules:
{{ include "shop.rules" . }}
{{- end }}
"#;

const CONFIG: &str = r#"apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "shop.fullname" . }}-config
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "shop.labels" . | nindent 4 }}
data:
  config.yaml: |
    skip:
    - a # ours
    - b
"#;

const VALUES: &str = "\
image:
  repository: example.com/web
  # The default is the chart's version.
  tag: \"\"
registry: example.com
port: 8080
flags:
- --level=info
env:
- name: ZONE
  value: a
resources: {}
cache: true
rbac: true
";

const FILES: [(&str, &str); 6] = [
    (
        "Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\nappVersion: 1.4.0\n",
    ),
    ("values.yaml", VALUES),
    ("templates/_helpers.tpl", HELPERS),
    ("templates/web.yaml", WEB),
    ("templates/role.yaml", ROLE),
    ("templates/config.yaml", CONFIG),
];

const SYNC: &str = "sync new.yaml chart --base old.yaml --release-name shop --namespace shop";

fn before(new: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("old.yaml", UPSTREAM).write("new.yaml", new);
    FILES
        .iter()
        .for_each(|(name, text)| _ = workspace.write(&format!("chart/{name}"), text));
    workspace
}

/// Upstream makes one change, and that must be one change of one file.
#[track_caller]
fn goes_to(upstream: (&str, &str), file: &str, ours: (&str, &str)) {
    let workspace = before(&edit(UPSTREAM, upstream.0, upstream.1));
    workspace.kcheck(&format!("{SYNC} --write")).exits(0);
    for (name, text) in FILES {
        let expected = if name == file {
            edit(text, ours.0, ours.1)
        } else {
            text.to_owned()
        };
        assert_eq!(workspace.read(&format!("chart/{name}")), expected);
    }
    workspace.kcheck(SYNC).exits(0).never_says("Would make");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_changed_word_goes_to_whatever_gives_it() {
    goes_to(("web:1.4.0", "web:1.5.0"), "Chart.yaml", ("1.4.0", "1.5.0"));
    goes_to(
        ("example.com/web", "example.org/shop/web"),
        "values.yaml",
        ("example.com/web", "example.org/shop/web"),
    );
    goes_to(
        ("--port=8080", "--port=9090"),
        "values.yaml",
        ("8080", "9090"),
    );
    goes_to(
        ("--level=info", "--level=warn"),
        "values.yaml",
        ("info", "warn"),
    );
    goes_to(
        ("proxy:2.0", "proxy:2.1"),
        "templates/web.yaml",
        ("proxy:2.0", "proxy:2.1"),
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_collection_that_values_give_changes_there() {
    let variable = "          value: a\n        - name: MODE\n          value: b\n";
    goes_to(
        ("          value: a\n", variable),
        "values.yaml",
        ("value: a\n", "value: a\n- name: MODE\n  value: b\n"),
    );
    goes_to(
        ("        - --level=info\n", ""),
        "values.yaml",
        ("flags:\n- --level=info", "flags: []"),
    );
    let limits = "        resources: {limits: {cpu: 1}}\n        env:";
    goes_to(
        ("        env:", limits),
        "values.yaml",
        ("resources: {}", "resources:\n  limits:\n    cpu: 1"),
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_port_and_its_flag_follow_their_one_value() {
    let with_port = |text: &str, port: &str| {
        edit(
            text,
            "        env:",
            &format!(
                "        ports:\n        - {{name: http, containerPort: {port}}}\n        env:"
            ),
        )
    };
    let workspace = before(&with_port(UPSTREAM, "8080").replace("8080", "9090"));
    workspace.write("old.yaml", with_port(UPSTREAM, "8080"));
    workspace.write(
        "chart/templates/web.yaml",
        with_port(WEB, "{{ .Values.port }} "),
    );
    workspace
        .kcheck(&format!("{SYNC} --write"))
        .exits(0)
        .says("2 taken");
    assert_eq!(
        workspace.read("chart/values.yaml"),
        edit(VALUES, "8080", "9090")
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_grant_goes_to_the_named_template() {
    goes_to(
        ("[get]", "[get, list]"),
        "templates/_helpers.tpl",
        ("[get]", "[get, list]"),
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn one_object_s_label_stays_out_of_the_helper_that_all_use() {
    let labelled = "  name: shop-reader\n  labels: {tier: core}";
    goes_to(
        ("  name: shop-reader", labelled),
        "templates/role.yaml",
        ("rules:", "    tier: core\nrules:"),
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn an_item_goes_before_a_switch_that_runs_past_its_list() {
    let volume = "emptyDir: {}\n      - name: config\n        configMap: {name: shop-config}";
    let ours = "volumes:\n      - name: config\n        configMap:\n          name: {{ include \"shop.fullname\" . }}-config";
    goes_to(
        ("emptyDir: {}", volume),
        "templates/web.yaml",
        ("volumes:", ours),
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn data_in_a_string_keeps_our_layout_and_may_move_a_checksum() {
    goes_to(
        ("[a, b]", "[a, b, c]"),
        "templates/config.yaml",
        ("- b\n", "- b\n    - c\n"),
    );
}

#[test]
#[ignore = "extra: needs helm"]
fn a_value_stays_where_upstream_keeps_another_use_of_it() {
    let workspace =
        before(&edit(UPSTREAM, "web:1.4.0", "web:1.5.0").replace("proxy:2.0", "proxy:1.4.0"));
    workspace.edit("old.yaml", "proxy:2.0", "proxy:1.4.0");
    workspace.edit(
        "chart/templates/web.yaml",
        "proxy:2.0",
        "proxy:{{ .Chart.AppVersion }}",
    );
    workspace
        .kcheck(&format!("{SYNC} --write"))
        .exits(1)
        .says("1 to make by hand");
    assert_eq!(workspace.read("chart/Chart.yaml"), FILES[0].1);
}

#[test]
#[ignore = "extra: needs helm"]
fn a_new_object_is_a_template_with_the_chart_s_name_labels_selector_and_switch() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: shop-metrics, namespace: shop}\n\
                   spec: {selector: {app: web}, ports: [{port: 90}]}\n";
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: shop-writer}\nrules: []\n";
    let workspace = before(&format!("{UPSTREAM}---\n{service}---\n{role}"));
    workspace
        .kcheck(SYNC)
        .exits(0)
        .says("--- /dev/null\n+++ b/chart/templates/metrics-service.yaml");
    workspace.kcheck(&format!("{SYNC} --write")).exits(0);
    let expected = r#"apiVersion: v1
kind: Service
metadata:
  name: {{ include "shop.fullname" . }}-metrics
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "shop.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "shop.selector" . | nindent 4 }}
  ports:
  - port: 90
"#;
    assert_eq!(
        workspace.read("chart/templates/metrics-service.yaml"),
        expected
    );
    assert!(
        workspace
            .read("chart/templates/writer-clusterrole.yaml")
            .starts_with("{{- if .Values.rbac }}\n")
    );
    workspace.kcheck(SYNC).exits(0).never_says("Would make");
}

#[test]
#[ignore = "extra: needs helm"]
fn a_new_crd_goes_where_its_kin_are() {
    let crd = |plural: &str, kind: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: {plural}.example.com\n\
             spec:\n  group: example.com\n  scope: Cluster\n  names:\n    kind: {kind}\n    plural: {plural}\n  versions:\n  \
             - name: v1\n    served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n"
        )
    };
    let (carts, orders) = (crd("carts", "Cart"), crd("orders", "Order"));
    let workspace = before(&format!("{UPSTREAM}---\n{carts}---\n{orders}"));
    workspace
        .write("old.yaml", format!("{UPSTREAM}---\n{carts}"))
        .write("chart/crds/example.com_carts.yaml", carts);
    workspace.kcheck(&format!("{SYNC} --write")).exits(0);
    assert_eq!(workspace.read("chart/crds/example.com_orders.yaml"), orders);
}

fn role() -> Workspace {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\nspec:\n  containers:\n  - name: web\n    image: a.io/web:v1.4.0\n";
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", pod)
        .write("new.yaml", edit(pod, "1.4.0", "1.5.0"));
    workspace.write(
        "role/templates/pod.yaml.j2",
        edit(pod, "v1.4.0", "{{ web_tag }}"),
    );
    workspace
}

#[test]
fn a_role_s_default_follows_upstream_through_another_variable() {
    let (workspace, defaults) = (
        role(),
        "web_version: 1.4.0 # ours\nweb_tag: \"v{{ web_version }}\"\nother: 1.4.0\n",
    );
    workspace.write("role/defaults/main.yml", defaults);
    workspace
        .kcheck("sync new.yaml role/templates --base old.yaml --write")
        .exits(0)
        .says("1 taken");
    assert_eq!(
        workspace.read("role/defaults/main.yml"),
        edit(defaults, "1.4.0 #", "1.5.0 #")
    );
}

#[test]
fn a_vars_file_follows_upstream_unless_we_pinned_another_value() {
    for (tag, code, after) in [("v1.4.0", 0, "v1.5.0"), ("v1.3.0", 1, "v1.3.0")] {
        let workspace = role();
        workspace.write("site.yml", format!("web_tag: {tag}\n"));
        workspace
            .kcheck("sync new.yaml role/templates --base old.yaml --vars site.yml --write")
            .exits(code);
        assert_eq!(workspace.read("site.yml"), format!("web_tag: {after}\n"));
    }
}
