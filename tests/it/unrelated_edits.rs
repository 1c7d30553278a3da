//! An unrelated edit never removes an error. Seeds are fixed, and a failure names its own.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::generate::SEEDS;
use crate::support::{Workspace, edit};

/// Each line that ends in a comment can be edited with no bearing on any fault. The comment is a harmless value.
const BUNDLE: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    team: shop # store
    stage: live
spec:
  replicas: 2 # 3
  minReadySeconds: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        zone: west # east
        app: web
    spec:
      hostname: web # site
      enableServiceLinks: true # false
      containers:
      - name: web
        image: web:1 # web:2
        imagePullPolicy: Always
        args: [serve] # [run]
        ports:
        - containerPort: 80
        volumeMounts:
        - name: cache
          readOnly: true # false
          mountPath: /cache
      volumes:
      - name: cache
        emptyDir: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: web
  annotations:
    owner: shop # store
webhooks:
- name: web.example.com
  admissionReviewVersions: [v1] # [v1, v1beta1]
  sideEffects: None
  failurePolicy: Fail # Ignore
  timeoutSeconds: 5
  clientConfig:
    service:
      name: web
      namespace: shop
      path: /check # /validate
    caBundle: ${CA}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: report
spec:
  backoffLimit: 2 # 4
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: report
        image: report:1
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: one
spec:
  colour: red # blue
  parts: [a] # [b]
  size: 1
  least: 0
";

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [size]
            x-kubernetes-validations: [{rule: self.least <= 5}]
            properties:
              colour: {type: string}
              parts: {type: array, items: {type: string}}
              size: {type: integer, maximum: 9}
              least: {type: integer}
";

/// Edits that are errors in lint.
const FAULTS: [(&str, &str); 13] = [
    ("stage: live", "stage: not live"),
    ("minReadySeconds: 1", "minReadySeconds: -1"),
    ("        app: web", "        app: other"),
    ("imagePullPolicy: Always", "imagePullPolicy: Often"),
    ("containerPort: 80", "containerPort: 70000"),
    (
        "      - name: cache\n        emptyDir",
        "      - name: scratch\n        emptyDir",
    ),
    ("          mountPath: /cache\n", ""),
    ("timeoutSeconds: 5", "timeoutSeconds: 50"),
    ("  sideEffects: None\n", ""),
    ("caBundle: ${CA}", "caBundle: Cg=="),
    ("restartPolicy: Never", "restartPolicy: Always"),
    ("size: 1", "size: 10"),
    ("least: 0", "least: 6"),
];

/// Edits that are errors only against the bundle as it was.
const REGRESSIONS: [(&str, &str); 3] = [
    ("    caBundle: ${CA}\n", ""),
    ("image: report:1", "image: report:2"),
    (
        "matchLabels:\n      app: web",
        "matchExpressions:\n    - {key: app, operator: Exists}",
    ),
];

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Plain,
    Template,
    Build,
}

fn edit_unrelated(text: &str, source: Source, rng: &mut Rng) -> String {
    let rewrite = |(index, line): (usize, &str)| {
        let parts = line.split_once(" # ").filter(|_| rng.u8(0..3) == 0);
        let Some(((key, was), harmless)) =
            parts.and_then(|(field, other)| field.split_once(": ").zip(Some(other)))
        else {
            return format!("{line}\n");
        };
        match rng.u8(0..if source == Source::Template { 9 } else { 5 }) {
            0 => format!("{key}: {harmless}\n"),
            1 => format!("{key}: ${{VALUE}}\n"),
            2 if source != Source::Template => format!("{key}: '{{{{ value }}}}'\n"),
            2 | 3 => format!("{key}: {{wrong: type}}\n"),
            4 => format!("{key}: 0.5\n"),
            5 | 6 => format!("{key}: {{{{ value }}}}\n"),
            7 => format!(
                "{{% if a{index} %}}\n{key}: {harmless}\n{{% else %}}\n{key}: {was}\n{{% endif %}}\n"
            ),
            _ => format!(
                "{{% if not tls %}}\n{key}: {harmless}\n{{% else %}}\n{key}: {was}\n{{% endif %}}\n"
            ),
        }
    };
    text.lines().enumerate().map(rewrite).collect()
}

fn write(workspace: &Workspace, folder: &str, source: Source, files: &[&str]) {
    let extension = if source == Source::Template {
        "yaml.j2"
    } else {
        "yaml"
    };
    let names: Vec<String> = (0..files.len())
        .map(|index| format!("{index}.{extension}"))
        .collect();
    names
        .iter()
        .zip(files)
        .for_each(|(name, text)| _ = workspace.write(&format!("{folder}/{name}"), text));
    if source == Source::Build {
        workspace.write(
            &format!("{folder}/kustomization.yaml"),
            format!("resources: [{}]\n", names.join(", ")),
        );
    }
}

fn errors_outlast_unrelated_edits(source: Source) {
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let is_compared = seed % 2 == 0;
        let (from, to) = if is_compared {
            rng.choice(REGRESSIONS)
        } else {
            rng.choice(FAULTS)
        }
        .unwrap();
        let (mut old, mut faulty) = (BUNDLE.to_owned(), edit(BUNDLE, from, to));
        if source == Source::Template && rng.bool() {
            let branched =
                |arm: &str| format!("{{% if tls %}}\n{arm}{{% else %}}\n{{% endif %}}\n");
            let line = "    caBundle: ${CA}\n";
            old = edit(&old, line, &branched(line));
            faulty = if from == line {
                edit(BUNDLE, line, &branched(""))
            } else {
                faulty.replace(line, &branched(line))
            };
        }
        let edited = edit_unrelated(&faulty, source, rng);
        let other = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: other\ndata:\n  mode: fast # slow\n";
        let workspace = Workspace::new();
        write(&workspace, "old", source, &[&old, CRD]);
        write(&workspace, "faulty", source, &[&faulty, CRD]);
        write(
            &workspace,
            "edited",
            source,
            &[&edited, CRD, &edit_unrelated(other, source, rng)],
        );
        let [before, after] = ["faulty", "edited"].map(|folder| {
            workspace.report(&format!(
                "{} {folder}",
                if is_compared { "compare old" } else { "lint" }
            ))
        });
        let [expected, found] = [&before, &after].map(|report| {
            report
                .errors()
                .iter()
                .map(|error| (error.rule.clone(), error.path.clone()))
                .collect::<BTreeSet<_>>()
        });
        assert!(!expected.is_empty(), "seed {seed}: {before}");
        assert!(
            expected.is_subset(&found),
            "seed {seed}: {expected:?}\n{edited}\n{after}"
        );
    }
}

#[test]
fn in_plain_files() {
    errors_outlast_unrelated_edits(Source::Plain);
}

#[test]
fn in_templates() {
    errors_outlast_unrelated_edits(Source::Template);
}

#[test]
#[ignore = "needs kustomize"]
fn in_builds() {
    errors_outlast_unrelated_edits(Source::Build);
}
