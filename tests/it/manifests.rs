//! Small valid objects for tests to start from.

pub const DEPLOYMENT: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: widgets
  namespace: shop
spec:
  selector: {matchLabels: {app: widgets}}
  template:
    metadata: {labels: {app: widgets}}
    spec:
      containers:
        - name: manager
          image: widgets:1.4
";

/// Any object. `fields` is the YAML that follows its metadata.
pub fn object(api_version: &str, kind: &str, name: &str, fields: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n{fields}\n")
}

pub fn config_map(name: &str, data: &str) -> String {
    object("v1", "ConfigMap", name, &format!("data: {data}"))
}

pub fn secret(fields: &str) -> String {
    object("v1", "Secret", "api", fields)
}

/// [`DEPLOYMENT`] with one more line in its container.
pub fn with_container_field(field: &str) -> String {
    format!("{DEPLOYMENT}          {field}\n")
}

/// [`DEPLOYMENT`] with one more line in its pod spec.
pub fn with_pod_field(field: &str) -> String {
    format!("{DEPLOYMENT}      {field}\n")
}

pub fn documents(objects: &[&str]) -> String {
    objects.join("---\n")
}

/// A CRD for `Widget`, with entries from [`crd_version`].
pub fn crd(versions: &[&str]) -> String {
    let versions: String = versions
        .iter()
        .map(|version| format!("\n    - {version}"))
        .collect();
    let names = "names: {kind: Widget, plural: widgets}";
    let spec = format!(
        "spec:\n  group: example.com\n  {names}\n  scope: Namespaced\n  versions:{versions}"
    );
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "widgets.example.com",
        &spec,
    )
}

/// A served version whose `spec` has this flow-style schema. `v1` is the storage version.
pub fn crd_version(name: &str, spec: &str) -> String {
    let schema = format!("{{openAPIV3Schema: {{type: object, properties: {{spec: {spec}}}}}}}");
    format!(
        "{{name: {name}, served: true, storage: {}, schema: {schema}}}",
        name == "v1"
    )
}
