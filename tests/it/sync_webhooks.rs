//! A webhook that upstream adds gets its CA as its siblings in ours have theirs, or is left to a person.

use crate::support::{Workspace, edit};

const CERTIFICATE: &str = "\
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: hooks, namespace: shop}
spec: {secretName: hooks, dnsNames: [hooks.shop.svc], issuerRef: {name: own}}
---
";
const CERT_MANAGER: &str = "  annotations:\n    cert-manager.io/inject-ca-from: shop/hooks\n";
const OPENSHIFT: &str = "  annotations:\n    service.beta.openshift.io/inject-cabundle: \"true\"\n";
const VALID: &str = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSG9NSUdiQWhRMkNqemlsODNrWE9oMFAxTDhXQUtMSVJ0LzZ6QUZCZ01yWlhBd0ZqRVVNQklHQTFVRUF3d0wKWlhoaGJYQnNaUzVqYjIwd0lCY05Nall4TWpNeE1UY3lNVEkyV2hnUE1qSXlOakV4TVRNeE56SXhNalphTUJZeApGREFTQmdOVkJBTU1DMlY0WVcxd2JHVXVZMjl0TUNvd0JRWURLMlZ3QXlFQUMvVTlKcVo0VkFWOFpySitoZ2EvCjhvbGQrUFpWSFZjSjI2R1AzdVlWeEc0d0JRWURLMlZ3QTBFQWZGaVBiV2tsblZmYkZrZnBrOGxlTDhTSkpYUG8KdzI1eXJLdTY4ci8rY3JKcGUvUEViSGtuNkZ1cFBUOUhZV3RBQWRXSjNNejB4Y3RyRXllRGx5dk9EUT09Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K";
pub const EXPIRED: &str = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSFRNSUdHQWdFQk1BVUdBeXRsY0RBV01SUXdFZ1lEVlFRRERBdGxlR0Z0Y0d4bExtTnZiVEFlRncweE1EQXgKTURFd01EQXdNREJhRncweE1UQXhNREV3TURBd01EQmFNQll4RkRBU0JnTlZCQU1NQzJWNFlXMXdiR1V1WTI5dApNQ293QlFZREsyVndBeUVBQy9VOUpxWjRWQVY4WnJKK2hnYS84b2xkK1BaVkhWY0oyNkdQM3VZVnhHNHdCUVlECksyVndBMEVBdnpjUG5rQVpOMTZVUWdGQUpMeGZMdExVanA5amdkQUIrZ2VjNEhxc0VCTTJ6NTlsaXNteEJWMmsKd1RWWmdGeVZjdVdnVnJjVUpCcFhFZGEyd1BHY0JRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=";

/// How the objects of one side get their CA.
#[derive(Clone, Copy)]
struct Ca<'a> {
    annotations: &'a str,
    bundle: &'a str,
}

const PLACEHOLDER: Ca = Ca {
    annotations: CERT_MANAGER,
    bundle: "Cg==",
};
const INJECTED: Ca = Ca {
    annotations: CERT_MANAGER,
    bundle: "",
};

fn bundle(bundle: &str) -> Ca<'_> {
    Ca {
        annotations: "",
        bundle,
    }
}

impl Ca<'_> {
    fn client(self, indent: usize) -> String {
        let service = format!("{:indent$}service: {{name: hooks, namespace: shop}}\n", "");
        if self.bundle.is_empty() {
            service
        } else {
            format!("{service}{:indent$}caBundle: {}\n", "", self.bundle)
        }
    }

    fn head(self, api: &str, kind: &str, name: &str) -> String {
        format!(
            "apiVersion: {api}.k8s.io/v1\nkind: {kind}\nmetadata:\n  name: {name}\n{}",
            self.annotations
        )
    }

    fn webhook(self, name: &str) -> String {
        let client = self.client(4);
        format!(
            "- name: {name}.example.com\n  admissionReviewVersions: [v1]\n  sideEffects: None\n  clientConfig:\n{client}"
        )
    }

    fn configuration(self, kind: &str, name: &str) -> String {
        let head = self.head(
            "admissionregistration",
            &format!("{kind}WebhookConfiguration"),
            name,
        );
        format!("{head}webhooks:\n{}", self.webhook(name))
    }

    fn first(self) -> String {
        self.configuration("Validating", "carts")
    }

    fn crd(self) -> String {
        self.head(
            "apiextensions",
            "CustomResourceDefinition",
            "carts.example.com",
        ) + "spec:\n  group: example.com\n  names: {kind: Cart, plural: carts}\n  scope: Namespaced\n  versions:\n  \
               - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}\n"
    }

    fn conversion(self) -> String {
        let head = "  conversion:\n    strategy: Webhook\n    webhook:\n      conversionReviewVersions: [v1]\n";
        format!("{head}      clientConfig:\n{}", self.client(8))
    }

    fn api_service(self) -> String {
        self.head("apiregistration", "APIService", "v1.stock.example.com")
            + "spec:\n  group: stock.example.com\n  version: v1\n  groupPriorityMinimum: 1\n  versionPriority: 1\n"
            + &self.client(2)
    }

    /// A release, and the next with a new webhook, for each place in which one can come.
    fn upgrades(self) -> [[String; 2]; 4] {
        let first = self.first();
        let with_crd = format!("{first}---\n{}", self.crd());
        [
            [first.clone(), first.clone() + &self.webhook("orders")],
            [
                first.clone(),
                format!("{first}---\n{}", self.configuration("Mutating", "orders")),
            ],
            [first.clone(), format!("{first}---\n{}", self.api_service())],
            [with_crd.clone(), with_crd + &self.conversion()],
        ]
    }
}

fn releases(old: &str, new: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("old.yaml", format!("{CERTIFICATE}{old}"))
        .write("new.yaml", format!("{CERTIFICATE}{new}"));
    workspace
}

/// Asserts that each kind of new webhook comes out as ours would have written it, and stays so.
#[track_caller]
fn follows_siblings(file: &str, ours: Ca, flags: &str) {
    let folder = file.split('/').next().unwrap();
    for upstream in [PLACEHOLDER, INJECTED] {
        for ([old, new], [before, after]) in upstream.upgrades().into_iter().zip(ours.upgrades()) {
            let workspace = releases(&old, &new);
            workspace.write(
                "chart/Chart.yaml",
                "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
            );
            workspace.write("chart/values.yaml", format!("ca: {VALID}\n"));
            workspace
                .write(file, &before)
                .write("expected.yaml.j2", &after);

            let sync = format!("sync new.yaml {folder} --base old.yaml --write {flags}");
            workspace.kcheck(&sync).exits(0);
            let written = all_beside(&workspace, file);
            for text in [
                ours.bundle,
                ours.annotations.trim_start(),
                "Cg==",
                "cert-manager",
            ] {
                if !text.is_empty() {
                    assert_eq!(
                        written.matches(text).count(),
                        after.matches(text).count(),
                        "{text} in\n{written}"
                    );
                }
            }

            workspace.kcheck(&sync).exits(0);
            assert_eq!(all_beside(&workspace, file), written);
            workspace
                .report(&format!(
                    "compare new.yaml {folder} --base old.yaml {flags}"
                ))
                .never_finds("missed-upstream-change");
        }
    }
}

fn all_beside(workspace: &Workspace, file: &str) -> String {
    let folder = std::fs::read_dir(workspace.path().join(file).parent().unwrap()).unwrap();
    let mut texts: Vec<String> = folder
        .map(|entry| crate::support::read(entry.unwrap().path()))
        .collect();
    texts.sort();
    texts.concat()
}

#[test]
fn it_takes_the_expression_of_its_siblings() {
    follows_siblings("ours/all.yaml.j2", bundle("{{ ca | b64encode }}"), "");
    follows_siblings("ours/all.yaml.tmpl", bundle("{{ .Tls.CA }}"), "");
    follows_siblings(
        "ours/all.yaml",
        bundle("${CA}"),
        &format!("--var CA={VALID}"),
    );
}

#[test]
fn it_takes_the_expression_and_not_the_value_that_fills_it() {
    follows_siblings(
        "ours/all.yaml.j2",
        bundle("{{ ca }}"),
        &format!("--var ca={VALID}"),
    );
}

#[test]
fn it_takes_the_certificate_or_the_injector_of_its_siblings() {
    follows_siblings("ours/all.yaml", bundle(VALID), "");
    follows_siblings(
        "ours/all.yaml",
        Ca {
            annotations: OPENSHIFT,
            bundle: "",
        },
        "",
    );
}

#[test]
#[ignore = "needs helm"]
fn it_takes_the_expression_of_a_chart() {
    follows_siblings(
        "chart/templates/all.yaml",
        bundle("{{ .Values.ca | quote }}"),
        "",
    );
}

#[test]
fn an_untouched_copy_follows_upstream_to_another_kind_of_ca() {
    for (before, after) in [
        (bundle(EXPIRED), bundle(VALID)),
        (bundle(EXPIRED), INJECTED),
        (INJECTED, bundle(VALID)),
    ] {
        for ([old, _], [_, new]) in before.upgrades().into_iter().zip(after.upgrades()) {
            let workspace = releases(&old, &new);
            workspace.write("ours.yaml", workspace.read("old.yaml"));
            workspace
                .kcheck("sync new.yaml ours.yaml --base old.yaml --write")
                .exits(0);
            workspace
                .report("compare new.yaml ours.yaml")
                .has_no_drift();
        }
    }
}

/// Asserts that every sync fails, and that none writes the webhook.
#[track_caller]
fn is_left_to_a_person(old: &str, new: &str, ours: &str, why: &str) {
    let workspace = releases(old, new);
    workspace.write("ours.yaml.j2", ours);
    workspace
        .kcheck("sync new.yaml ours.yaml.j2 --base old.yaml --write --format json")
        .exits(1)
        .says(why);
    assert_eq!(workspace.read("ours.yaml.j2"), ours);
}

#[test]
fn one_to_another_server_is_not_written_without_a_ca() {
    for upstream in [PLACEHOLDER, INJECTED, bundle("")] {
        let other = edit(&upstream.webhook("orders"), "name: hooks", "name: orders");
        let ours = bundle("{{ ca }}").first();
        is_left_to_a_person(
            &upstream.first(),
            &(upstream.first() + &other),
            &ours,
            "would give the new webhook its CA",
        );
    }
}

#[test]
fn siblings_that_differ_or_switch_their_ca_are_no_model() {
    let old = PLACEHOLDER.first() + &PLACEHOLDER.webhook("stock");
    let new = old.clone() + &PLACEHOLDER.webhook("orders");
    let unlike = bundle("{{ a }}").first() + &bundle("{{ b }}").webhook("stock");
    is_left_to_a_person(&old, &new, &unlike, "in different ways");

    let [old, new] = &PLACEHOLDER.upgrades()[0];
    let switched = bundle("").first() + "{% if own %}\n    caBundle: {{ ca }}\n{% endif %}\n";
    is_left_to_a_person(old, new, &switched, "cannot be copied");
}

#[test]
fn an_expired_certificate_is_no_loss() {
    let dropped = bundle("").first();
    crate::support::compare(&bundle(EXPIRED).first(), &dropped).never_finds("ca-bundle-lost");
    assert_eq!(
        crate::support::compare(&bundle(VALID).first(), &dropped)
            .of_rule("ca-bundle-lost")
            .len(),
        1
    );
}

#[test]
#[ignore = "needs helm"]
fn a_new_object_moves_no_value_of_a_chart() {
    let map = |name: &str, version: &str| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  labels:\n    {version}\n"
        )
    };
    let workspace = Workspace::new();
    let old = map("first", "version: edge");
    workspace.write("old.yaml", &old).write(
        "new.yaml",
        format!("{old}---\n{}", map("second", "version: edge")),
    );
    workspace.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    );
    workspace.write("chart/values.yaml", "version: stable\n");
    workspace.write(
        "chart/templates/_labels.tpl",
        "{{- define \"labels\" -}}\nversion: {{ .Values.version }}\n{{- end }}\n",
    );
    workspace.write(
        "chart/templates/first.yaml",
        map("first", "{{- include \"labels\" . | nindent 4 }}"),
    );

    workspace
        .kcheck("sync new.yaml chart --base old.yaml --write")
        .exits(0);
    assert_eq!(workspace.read("chart/values.yaml"), "version: stable\n");
    workspace
        .kcheck("show chart")
        .says("name: second")
        .never_says("edge");
}
