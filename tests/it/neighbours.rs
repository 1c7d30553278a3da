//! A hole, a variable, a wrong type, a loop or a branch excuses itself, and nothing beside it.

use crate::support::Severity::{Error, Warning};
use crate::support::{Report, Workspace, compare, edit, lint};

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: web\n  labels:\n    tier: front\nspec:\n  containers:\n  - name: web\n    image: web\n    env:\n    - {name: MODE, value: fast}\n";
const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n";
const API: &str = "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v1.example.com}\nspec:\n  group: example.com\n  version: v1\n  groupPriorityMinimum: 1\n  service: {name: web, namespace: shop}\n";

fn template(text: &str) -> Report {
    Workspace::new()
        .write("example.yaml.j2", text)
        .report("lint example.yaml.j2 --partial")
}

#[test]
fn a_hole_or_a_variable_excuses_only_what_a_value_would_mend() {
    let long = format!("tier: {}@", "a".repeat(64));
    let cases = [
        ("name: web\n  labels", "name: Web_@\n  labels", true),
        ("name: web\n  labels", "name: a@.b-@\n  labels", false),
        ("tier: front", "tier: 'up @!'", true),
        ("tier: front", &long, true),
        ("tier: front", "a@/tier: front", false),
        ("tier: front", "a b@: front", true),
        ("image: web", "image: web\n    command: ls @", true),
        ("image: web", "image: web\n    command: @", false),
        (
            "image: web",
            "image: web\n    imagePullPolicy: Sometimes@",
            true,
        ),
        ("image: web", "image: web\n    imagePullPolicy: If@", false),
        ("spec:", "spec:\n  activeDeadlineSeconds: @s", true),
        ("spec:", "spec:\n  activeDeadlineSeconds: @0", false),
        (
            "image: web",
            "image: web\n    resources:\n      limits:\n        memory: @GB",
            true,
        ),
        (
            "image: web",
            "image: web\n    resources:\n      limits:\n        memory: @Gi",
            false,
        ),
        (
            "image: web",
            "image: web\n    volumeMounts:\n    - {mountPath: /a, name: a}\n  volumes:\n  - name: b-@\n  initContainers:\n  - name: init\n    image: web",
            true,
        ),
        (
            "image: web",
            "image: web\n    volumeMounts:\n    - {mountPath: /a, name: a}\n  volumes: @\n  initContainers:\n  - name: init\n    image: web",
            false,
        ),
    ];
    for (from, to, is_sure) in cases {
        let text = edit(POD, from, to);
        for report in [
            lint(&text.replace('@', "${X}"), ""),
            template(&text.replace('@', "{{ x }}")),
        ] {
            assert_eq!(
                report.errors().len(),
                usize::from(is_sure),
                "{to}: {report}"
            );
        }
    }
}

#[test]
fn quotes_outlast_a_template_and_not_kustomize() {
    let quoted = |value: &str| edit(POD, "spec:", &format!("spec:\n  priority: \"{value}\""));
    template(&quoted("{{ x }}")).finds(Error, "wrong-type");
    lint(&quoted("${X}"), "").finds(Warning, "wrong-type");
}

#[test]
fn a_wrong_type_is_said_once_and_hides_nothing() {
    let text = edit(
        &edit(POD, "image: web", "image: [web]"),
        "tier: front",
        "tier: front end",
    );
    let report = lint(&text, "");
    report.finds(Error, "wrong-type");
    report.finds(Error, "invalid-value");
    assert_eq!(report.errors().len(), 2, "{report}");
}

#[test]
fn a_custom_resource_is_judged_around_its_holes() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\nspec:\n  group: example.com\n  scope: Cluster\n  names: {kind: Widget, plural: widgets}\n  versions:\n  - name: v1\n    served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n        properties:\n          size: {type: integer}\n          code: {type: string, maxLength: 3}\n          mode: {type: string, enum: [fast, slow]}\n---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: one}\n";
    for (fields, errors) in [
        ("size: @k\ncode: long@\nmode: quick@\n", 3),
        ("size: @\ncode: ab@\nmode: f@\n", 0),
    ] {
        let text = format!("{crd}{fields}");
        for report in [
            lint(&text.replace('@', "${X}"), ""),
            template(&text.replace('@', "{{ x }}")),
        ] {
            assert_eq!(report.errors().len(), errors, "{report}");
        }
    }
}

#[test]
fn an_immutable_field_is_judged_around_its_holes() {
    let class = |parameters: &str| {
        format!(
            "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {{name: a}}\nprovisioner: a\nparameters:\n  a: b\n  {parameters}\n"
        )
    };
    compare(&class(""), &class("zone: {{ z }}")).finds(Error, "immutable-field");
    compare(&class("zone: {{ z }}"), &class("zone: {{ z }}-b")).finds(Error, "immutable-field");
    compare(&class("zone: ${A}-x-${B}"), &class("zone: ${A}-y-${B}"))
        .finds(Error, "immutable-field");
    compare(&class("zone: west"), &class("zone: ${ZONE}")).finds(Warning, "immutable-field");
    compare(&class("zone: west"), &class("zone: {{ z }}")).never_finds("immutable-field");
    compare(&class(""), &class("{% if z %}zone: west{% endif %}"))
        .finds(Warning, "immutable-field");
}

#[test]
fn a_regression_in_one_form_is_said_once_whatever_else_changed() {
    let old = format!(
        "{API}{{% if a %}}\n  versionPriority: 1\n{{% else %}}\n  versionPriority: 2\n  caBundle: {{{{ ca }}}}\n{{% endif %}}\n"
    );
    let lost = edit(
        &edit(&old, "  caBundle: {{ ca }}\n", ""),
        "versionPriority: 1",
        "versionPriority: 3",
    );
    compare(&old, &lost).finds(Error, "ca-bundle-lost");
    compare(
        &old,
        &format!("{lost}{{% if b %}}\n  insecureSkipTLSVerify: false\n{{% endif %}}\n"),
    )
    .finds(Error, "ca-bundle-lost");
    compare(
        &old,
        &edit(&old, "versionPriority: 1", "versionPriority: 3"),
    )
    .has_no_errors();
}

#[test]
fn a_changed_condition_is_drift_and_a_respelt_one_is_not() {
    let either = |test: &str, a, b| {
        format!("{MAP}{{% if {test} %}}\n  mode: {a}\n{{% else %}}\n  mode: {b}\n{{% endif %}}\n")
    };
    let old = either("env == 'prod'", "fast", "slow");
    for test in ["env != 'prod'", "env == 'test'", "env == 'prod' and big"] {
        assert!(
            !compare(&old, &either(test, "fast", "slow"))
                .has_no_errors()
                .drift
                .is_empty(),
            "{test}"
        );
    }
    compare(&old, &either("env != \"prod\"", "slow", "fast")).has_no_drift();
    compare(&either("a and b", "x", "z"), &either("b and a", "x", "z")).has_no_drift();
    let gated = |test: &str| format!("{{% if {test} %}}\n{MAP}  mode: fast\n{{% endif %}}\n");
    compare(&gated("wanted"), &gated("not wanted")).drifts_only_at("(template)");
    let go = |test: &str| {
        format!(
            "{MAP}{{{{- if {test} }}}}\n  mode: a\n{{{{- else }}}}\n  mode: b\n{{{{- end }}}}\n"
        )
    };
    assert!(
        !compare(&go(".Values.on"), &go("not .Values.on"))
            .drift
            .is_empty()
    );
    let included =
        |name: &str| format!("{MAP}  mode: a\n{{{{ toYaml .Values.{name} | indent 2 }}}}\n");
    compare(&included("one"), &included("two")).drifts_only_at("(template)");
}

#[test]
fn a_changed_expression_is_drift_wherever_it_stands() {
    let differs = |before: &str, after: &str| {
        let workspace = Workspace::new();
        workspace
            .write("a.yaml.j2", format!("{MAP}{before}\n"))
            .write("b.yaml.j2", format!("{MAP}{after}\n"));
        !workspace
            .report("compare a.yaml.j2 b.yaml.j2")
            .drift
            .is_empty()
    };
    let (inline, looped) = (
        "  a: {{ 'x' if c else 'z' }}",
        "{% for k in one %}\n  {{ k }}: x\n{% endfor %}",
    );
    let chain = |a, b| {
        format!("  a: b\n{{% if {a} %}}\n  {a}: x\n{{% elif {b} %}}\n  {b}: x\n{{% endif %}}")
    };
    let changes = [
        (inline, "  a: {{ 'x' if not c else 'z' }}"),
        (inline, "  a: {{ 'x' if d else 'z' }}"),
        (looped, &edit(looped, "one", "two")),
        (looped, &edit(looped, "{{ k }}", "our-{{ k }}")),
        ("  {{ one }}: x", "  {{ two }}: x"),
        (&chain("one", "two"), &chain("two", "one")),
    ];
    for (before, after) in changes {
        assert!(differs(before, after) && !differs(after, after), "{after}");
    }
    assert!(!differs(inline, "  a: {{ 'z' if not c else 'x' }}"));
}

#[test]
fn what_a_string_means_is_more_than_its_tree() {
    let holding = |text: &str| format!("{MAP}  config: |\n    {}\n", text.replace('\n', "\n    "));
    let changes = [
        ("a: !file x\nb: c", "a: !env x\nb: c"),
        ("a: !merge [x]\nb: c", "a: [x]\nb: c"),
        ("version: 1.10\nb: c", "version: 1.1\nb: c"),
        ("echo a: b\necho c: d", "echo c: d\necho a: b"),
    ];
    for (before, after) in changes {
        compare(&holding(before), &holding(after)).drifts_only_at("config");
    }
    compare(
        &holding("a: !file x\nb: c"),
        &holding("b: 'c'\na:   !file x"),
    )
    .has_no_drift();
}

#[test]
fn a_loop_beside_upstreams_entries_supplies_no_new_one() {
    let three_way = |upstream: &str, ours: &str| {
        let workspace = Workspace::new();
        for (name, text) in [
            ("base.yaml", POD),
            ("new.yaml", upstream),
            ("ours.yaml.j2", ours),
        ] {
            // A Pod could not be changed at all.
            workspace.write(
                name,
                edit(text, "v1\nkind: Pod", "example.com/v1\nkind: Worker"),
            );
        }
        workspace.report("compare new.yaml ours.yaml.j2 --base base.yaml")
    };
    let variable = format!("{POD}    - {{name: CACHE, value: big}}\n");
    let looped = |prefix| {
        format!(
            "{POD}{{% for k in extra %}}\n    - name: {prefix}{{{{ k }}}}\n      value: big\n{{% endfor %}}\n"
        )
    };
    three_way(&variable, &looped(""))
        .finds(Error, "missed-upstream-change")
        .says("CACHE");
    three_way(&variable, &looped("OUR_")).finds(Error, "missed-upstream-change");
    three_way(POD, &looped("")).never_finds("missed-upstream-change");
    let label = edit(POD, "tier: front", "tier: front\n    team: shop");
    let looped = |prefix| {
        edit(
            POD,
            "tier: front",
            &format!(
                "tier: front\n{{% for k in extra %}}\n    {prefix}{{{{ k }}}}: shop\n{{% endfor %}}"
            ),
        )
    };
    three_way(&label, &looped(""))
        .finds(Error, "missed-upstream-change")
        .says("team");
    three_way(&label, &looped("our-")).finds(Error, "missed-upstream-change");
}

#[test]
fn only_an_annotation_that_its_injector_reads_excuses_a_placeholder() {
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: closed, namespace: shop}\n";
    let cases = [
        (
            "service.alpha.openshift.io/inject-cabundle: 'true'",
            Warning,
        ),
        ("cert-manager.io/inject-apiserver-ca: 'True'", Error),
        ("cert-manager.io/inject-ca-from: /ca", Error),
        ("cert-manager.io/inject-ca-from-secret: ca", Error),
        ("cert-manager.io/inject-ca-from-secret: shop/closed", Error),
        (
            "cert-manager.io/inject-ca-from-secret: shop/elsewhere",
            Warning,
        ),
        ("cert-manager.io/inject-ca-from-secret: '${CA}'", Warning),
    ];
    for (annotation, severity) in cases {
        let api = edit(
            API,
            "v1.example.com}",
            &format!("v1.example.com, annotations: {{{annotation}}}}}"),
        );
        lint(
            &format!("{api}  versionPriority: 1\n  caBundle: Cg==\n{secret}"),
            "--partial",
        )
        .finds(severity, "invalid-ca-bundle");
    }
}
