//! The review that `compare` and `sync` open with.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Workspace, edit, kcheck, read, repository, shared};

const RBAC: &str = "apiVersion: rbac.authorization.k8s.io/v1";

fn deployment(name: &str, container: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec:\n  selector: {{matchLabels: {{app: a}}}}\n  \
         template:\n    metadata: {{labels: {{app: a, tier: b}}}}\n    spec:\n      containers: [{{name: main, {container}}}]\n---\n"
    )
}

fn config_map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {data}\n---\n")
}

fn role(rules: &str) -> String {
    format!("{RBAC}\nkind: ClusterRole\nmetadata: {{name: manager}}\nrules: [{rules}]\n---\n")
}

fn binding(role: &str, subjects: &str) -> String {
    format!(
        "{RBAC}\nkind: ClusterRoleBinding\nmetadata: {{name: holders}}\nsubjects: [{subjects}]\n\
         roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {role}}}\n---\n"
    )
}

fn sides(old: &str, new: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("old.yaml", old).write("new.yaml", new);
    workspace
}

fn lines_of(report: &Value) -> Vec<String> {
    let lines = report["review"][0]["lines"]
        .as_array()
        .expect("a review")
        .iter();
    lines
        .map(|it| {
            format!(
                "{}{}",
                if it["risky"] == true { "! " } else { "" },
                it["text"].as_str().unwrap()
            )
        })
        .collect()
}

/// Every difference must be behind a line, and no line may name another.
#[track_caller]
fn assert_covers_the_drift(report: &Value) {
    let all = |value: &Value| value.as_array().unwrap().clone();
    let drift: BTreeSet<_> = all(&report["drift"])
        .iter()
        .map(|it| format!("{} {}", it["object"], it["path"]))
        .collect();
    let named = all(&report["review"][0]["lines"])
        .into_iter()
        .flat_map(|line| all(&line["differences"]));
    let named = named.flat_map(|it| {
        all(&it["paths"])
            .into_iter()
            .map(move |path| format!("{} {path}", it["object"]))
    });
    assert_eq!(named.collect::<BTreeSet<_>>(), drift);
}

#[track_caller]
fn review(old: &str, new: &str) -> Vec<String> {
    let report = sides(old, new)
        .kcheck("compare old.yaml new.yaml --format json")
        .json();
    assert_covers_the_drift(&report);
    lines_of(&report)
}

#[test]
fn images_of_one_release_share_a_line() {
    let bundle = |tag: &str, proxy: &str, digit: &str| {
        deployment("a", &format!("image: 'example.com:5000/a:{tag}'"))
            + &deployment(
                "b",
                &format!("image: '{proxy}', env: [{{name: HELPER, value: 'example.com/b:{tag}'}}]"),
            )
            + &deployment(
                "c",
                &format!("image: 'example.com/c@sha256:{}'", digit.repeat(64)),
            )
            + &config_map(
                "d",
                &format!(r#"{{agent: "image: example.com/d:{tag}\nsize: 1\n"}}"#),
            )
    };
    assert_eq!(
        review(
            &bundle("v1", "old.io/proxy:1", "a"),
            &bundle("v2", "new.io/proxy:2", "b")
        ),
        [
            "old.io/proxy:1 → new.io/proxy:2",
            "v1 → v2: example.com/d, example.com:5000/a, example.com/b",
            "a new digest: example.com/c"
        ]
    );
}

#[test]
fn wildcards_and_secrets_come_first_and_no_grant_is_json() {
    let old = role("{apiGroups: [''], resources: [pods], verbs: [get, delete]}");
    let new = role(
        "{apiGroups: [''], resources: [pods], verbs: [get]}, {apiGroups: [apps], resources: [deployments/scale], verbs: [patch]}, \
         {apiGroups: [''], resources: [secrets], verbs: [get, list, watch]}, {apiGroups: [batch], resources: [jobs], verbs: ['*']}",
    );
    assert_eq!(
        review(&old, &new),
        [
            "! ClusterRole manager gained any verb on jobs.batch",
            "! ClusterRole manager gained read on secrets",
            "ClusterRole manager gained patch on deployments.apps/scale",
            "ClusterRole manager lost delete on pods",
        ]
    );
    let workspace = sides(&old, &new);
    for sides in ["old.yaml new.yaml", "new.yaml old.yaml --base old.yaml"] {
        for format in ["human", "markdown"] {
            workspace
                .kcheck(&format!("compare {sides} --format {format}"))
                .says("secrets")
                .never_says("\"verbs\"");
        }
    }
}

#[test]
fn bindings_say_who_holds_a_role() {
    let (robot, people) = (
        "{kind: ServiceAccount, namespace: ops, name: robot}",
        "{kind: Group, name: people}",
    );
    let (other, reader) = (
        config_map("a", "{}"),
        role("{apiGroups: [''], resources: [pods], verbs: [get]}"),
    );
    assert_eq!(
        review(
            &other,
            &(other.clone() + &reader + &binding("manager", robot))
        ),
        ["ClusterRole manager added for ServiceAccount ops/robot, with get on pods"]
    );
    assert_eq!(
        review(
            &binding("cluster-admin", robot),
            &binding("cluster-admin", &format!("{robot}, {people}"))
        ),
        ["! Group people gained ClusterRole cluster-admin"]
    );
    assert_eq!(
        review(&binding("view", robot), &binding("edit", robot)),
        [
            "! ServiceAccount ops/robot gained ClusterRole edit",
            "ServiceAccount ops/robot lost ClusterRole view",
            "! ClusterRoleBinding holders must be deleted and created again, to change roleRef.name",
        ]
    );
}

#[test]
fn a_pod_that_gains_power_over_its_node_is_marked() {
    let old = deployment(
        "a",
        "image: a, securityContext: {runAsNonRoot: true, capabilities: {add: [CHOWN]}}",
    );
    let new = deployment(
        "a",
        "image: a, securityContext: {privileged: true, capabilities: {add: [CHOWN, SYS_ADMIN]}}",
    );
    assert_eq!(
        review(&old, &new),
        [
            "! Deployment a gained capability SYS_ADMIN, privileged",
            "Deployment a lost runAsNonRoot"
        ]
    );
}

#[test]
fn webhooks_say_what_they_intercept() {
    let webhook = |name: &str, resource: &str, policy: &str| {
        format!(
            "- {{name: {name}.example.com, failurePolicy: {policy}, clientConfig: {{url: 'https://example.com'}}, \
             rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [{resource}]}}]}}\n"
        )
    };
    let start = "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\nmetadata: {name: a}\nwebhooks:\n";
    assert_eq!(
        review(
            &format!("{start}{}", webhook("one", "services", "Fail")),
            &format!(
                "{start}{}{}",
                webhook("one", "endpoints", "Ignore"),
                webhook("two", "pods", "Fail")
            )
        ),
        [
            "! Mutating webhook two.example.com added, to intercept CREATE of pods; these fail while it is down",
            "Mutating webhook one.example.com changed to let requests pass while it is down",
            "Mutating webhook one.example.com changed from intercepting CREATE of services to CREATE of endpoints",
        ]
    );
}

#[test]
fn crds_say_their_versions_and_fields() {
    let version = |name: &str, storage: bool, spec: &str| {
        format!(
            "  - {{name: {name}, served: true, storage: {storage}, \
             schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, {spec}}}}}}}}}}}\n"
        )
    };
    let start = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n\
        spec:\n  group: example.com\n  scope: Namespaced\n  names: {kind: Widget, plural: widgets}\n  versions:\n";
    let old = version(
        "v1",
        true,
        "properties: {size: {type: integer}, colour: {type: string}}",
    );
    // A field may have a keyword's name.
    let spec = "required: [size], properties: {size: {type: integer, description: Big.}, properties: {type: string}}";
    assert_eq!(
        review(
            &format!("{start}{old}"),
            &format!(
                "{start}{}{}",
                version("v1", false, spec),
                version("v2", true, spec)
            )
        ),
        [
            "! CRD Widget gained version v2; moved storage from v1 to v2",
            "! CRD Widget lost spec.colour",
            "! CRD Widget began to require spec.size",
            "CRD Widget gained spec.properties",
            "1 other schema change, in description (1)",
        ]
    );
}

#[test]
fn flags_and_variables_are_named() {
    let old = deployment(
        "a",
        "image: a, args: [--port, '80', --old, --level=1], env: [{name: MODE, value: slow}]",
    );
    let new = deployment(
        "a",
        "image: a, args: [--port, '81', --level=1, --new], \
         env: [{name: MODE, value: fast}, {name: KEY, valueFrom: {secretKeyRef: {name: api, key: token}}}]",
    );
    assert_eq!(
        review(&old, &new),
        [
            "Deployment a (main) gained --new; lost --old; changed --port 80 → --port 81",
            "Deployment a (main) gained KEY from secretKeyRef api/token; changed MODE=slow → MODE=fast",
        ]
    );
}

#[test]
fn objects_come_go_and_are_recreated() {
    let (old, space) = (
        deployment("a", "image: a"),
        "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n",
    );
    let new =
        edit(&old, "matchLabels: {app: a}", "matchLabels: {tier: b}") + &config_map("fresh", "{}");
    assert_eq!(
        review(&(old + space), &new),
        [
            "! Deployment a must be deleted and created again, to change spec.selector",
            "! removed, with the data that they hold: Namespace shop",
            "added: ConfigMap fresh",
            "Deployment a changed in selector",
        ]
    );
}

#[test]
fn a_text_shows_its_changed_lines_in_every_format() {
    let text = |line: &str| config_map("a", &format!(r#"{{run.sh: "set -e\n{line}\nexit\n"}}"#));
    let workspace = sides(&text("sleep 1"), &text("echo <b>"));
    for (format, shown) in [
        (
            "human",
            "· ConfigMap a changed run.sh\n        - sleep 1\n        + echo <b>\n",
        ),
        (
            "markdown",
            "- `ConfigMap a` changed `run.sh`\n  - `- sleep 1`\n  - `+ echo <b>`\n",
        ),
        (
            "html",
            "<span class=removed>- sleep 1</span><span class=added>+ echo &lt;b&gt;</span>",
        ),
        ("json", r#""text": "echo <b>""#),
    ] {
        workspace
            .kcheck(&format!("compare old.yaml new.yaml --format {format}"))
            .says(shown);
    }
}

#[test]
fn no_value_of_a_secret_gets_in() {
    let bundle = |word: &str| {
        format!(
            "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  metadata: {{name: a}}\n  stringData:\n    \
             image: a/{word}:1\n    text: \"a\\n{word}\\n\"\n    lent: &lent {word}-lent\n\
             - apiVersion: v1\n  kind: Pod\n  metadata: {{name: b}}\n  \
             spec: {{containers: [{{name: c, image: *lent, args: [*lent], env: [{{name: A, value: *lent}}]}}]}}\n"
        )
    };
    let workspace = sides(&bundle("swordfish1"), &bundle("swordfish2"));
    workspace.write("none.yaml", config_map("a", "{}"));
    for format in ["human", "json", "markdown", "html"] {
        for old in ["old.yaml", "none.yaml"] {
            workspace
                .kcheck(&format!("compare {old} new.yaml --format {format}"))
                .says("Secret a")
                .never_says("swordfish");
        }
    }
}

#[test]
fn a_new_role_does_not_quote_a_secret_s_anchor() {
    let new = format!(
        "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  metadata: {{name: a}}\n  stringData:\n    \
         user: &user swordfish\n- {RBAC}\n  kind: ClusterRole\n  metadata: {{name: b}}\n  \
         rules: [{{apiGroups: [''], resources: [users], resourceNames: [*user], verbs: [get]}}]\n"
    );
    sides(&config_map("a", "{}"), &new)
        .kcheck("compare old.yaml new.yaml")
        .says("added: ClusterRole b")
        .never_says("swordfish");
}

#[test]
fn markdown_says_a_missed_change_from_old_to_new_only() {
    let run = upgrade().kcheck("compare new.yaml ours.yaml --base old.yaml --format markdown");
    run.says("- `v1` → `v2`: `a`").never_says("a:v2 → a:v1");
}

fn upgrade() -> Workspace {
    let release = |tag: &str| {
        deployment("a", &format!("image: 'a:{tag}'"))
            + &config_map("extra", &format!("{{tag: {tag}}}"))
    };
    let workspace = sides(&release("v1"), &release("v2"));
    workspace.write(
        "ours.yaml",
        deployment("a", "image: 'a:v1', args: [--ours]"),
    );
    workspace
}

#[test]
fn with_a_base_it_is_upstream_s_changes_to_what_we_have() {
    let schema =
        serde_json::from_str(&read(repository().join("schemas/report.schema.json"))).unwrap();
    for command in ["compare", "sync"] {
        let run = |format| {
            upgrade().kcheck(&format!(
                "{command} new.yaml ours.yaml --base old.yaml --format {format}"
            ))
        };
        let report = run("json").json();
        jsonschema::validate(&schema, &report).unwrap();
        assert_eq!(lines_of(&report), ["v1 → v2: a"]);
        let opening = "Review: old.yaml → new.yaml\n  Images\n    · v1 → v2: a\n  Left out: 1 object that ours does not have.\n";
        assert!(run("human").stdout.starts_with(opening), "{}", run("human"));
        run("html")
            .says("<a href=#line-0>")
            .says("<a id=line-0>")
            .says("<th scope=col>Base <th scope=col>Upstream <span class=place>new.yaml:9");
    }
}

#[test]
fn git_applies_the_patch_after_the_review() {
    let workspace = upgrade();
    workspace
        .write(
            "patch",
            workspace
                .kcheck("sync new.yaml ours.yaml --base old.yaml")
                .stdout,
        )
        .git("apply patch");
    assert!(workspace.read("ours.yaml").contains("a:v2"));
}

#[test]
fn it_is_silent_on_what_is_accepted_and_where_it_is_not_asked_for() {
    let workspace = sides(
        &config_map("a", "{size: small}"),
        &config_map("a", "{size: large}"),
    );
    workspace
        .kcheck("compare old.yaml new.yaml")
        .says("ConfigMap a changed size from small to large");
    workspace
        .kcheck("compare old.yaml new.yaml --quiet --fail-on drift")
        .exits(1)
        .never_says("Review");
    workspace
        .kcheck("accept old.yaml new.yaml --reason ours")
        .exits(0);
    workspace
        .kcheck("compare old.yaml new.yaml")
        .exits(0)
        .never_says("Review");
    assert!(
        kcheck("lint fixtures/upstream --format json")
            .json()
            .get("review")
            .is_none()
    );
}

#[test]
fn a_long_topic_is_folded() {
    let bundle = |step: usize| {
        (0..12)
            .map(|n| deployment(&format!("a{n}"), &format!("image: 'a:{}'", n + step)))
            .collect::<String>()
    };
    let workspace = sides(&bundle(0), &bundle(1));
    workspace
        .kcheck("compare old.yaml new.yaml")
        .says("and 4 more (--all lists them)")
        .never_says("9 → 10: a");
    workspace
        .kcheck("compare old.yaml new.yaml --all")
        .says("9 → 10: a");
}

#[test]
#[ignore = "extra: needs the reference data"]
fn reference_data_of_a_real_upgrade_fits_a_screen_and_loses_nothing() {
    let folder = shared().join("cases/real/kserve-upgrade");
    let report = kcheck(&format!(
        "compare {0}/upstream-0.13 {0}/upstream-0.14.1 --format json",
        folder.display()
    ))
    .json();
    assert_covers_the_drift(&report);
    assert!(
        (15..=25).contains(&lines_of(&report).len()),
        "{:#?}",
        lines_of(&report)
    );
}
