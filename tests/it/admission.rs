//! The server's warnings, Pod Security, and containers that the kubelet refuses.
//!
//! The first line of each object in `fixtures/admission` says what to expect of it.

use std::collections::BTreeSet;

use crate::support::{Report, Severity, Workspace, edit, lint, read, repository};

const WARNING_RULES: [&str; 5] = [
    "deprecated-setting",
    "fractional-bytes",
    "ignored-setting",
    "overlapping-entry",
    "suspect-value",
];
const VIOLATION: &str = "pod-security-violation";

fn fixture(name: &str) -> String {
    read(repository().join("fixtures/admission").join(name))
}

/// Each object's name and first line.
fn expectations(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("---\n").map(|object| {
        let name = object
            .split_once("metadata: {name: ")
            .unwrap()
            .1
            .split([',', '}'])
            .next()
            .unwrap();
        (
            name,
            object.lines().next().unwrap().strip_prefix("# ").unwrap(),
        )
    })
}

/// Whether a claim such as `x from 1.8 before 1.25` holds in this version.
fn holds(claim: &str, minor: u8) -> bool {
    let bound = |word| {
        claim
            .split_once(word)
            .map(|(_, rest)| rest.split(' ').next().unwrap().parse::<u8>().unwrap())
    };
    bound(" from 1.").is_none_or(|first| minor >= first)
        && bound(" before 1.").is_none_or(|end| minor < end)
}

fn found<'a>(report: &'a Report, rules: &[&str]) -> BTreeSet<(&'a str, &'a str)> {
    let findings = report
        .findings
        .iter()
        .filter(|finding| rules.contains(&&*finding.rule));
    findings
        .map(|finding| {
            (
                finding.object.as_ref().unwrap().name.as_deref().unwrap(),
                &*finding.rule,
            )
        })
        .collect()
}

fn namespace(labels: &str) -> String {
    let labels = labels.replace('@', "pod-security.kubernetes.io/");
    format!(
        "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  labels: {{ {labels} }}\n---\n"
    )
}

fn pod(spec: &str, container: &str) -> String {
    let head = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}";
    format!(
        "{head}\nspec:\n  {spec}\n  containers:\n    - name: app\n      image: app\n      {container}\n"
    )
}

fn lint_template(text: &str) -> Report {
    Workspace::new()
        .write("app.yaml.j2", text)
        .report("lint app.yaml.j2 --partial")
}

#[test]
fn each_warning_starts_with_its_version() {
    let text = fixture("warned.yaml");
    lint(&text, "--partial --kube-version 1.34").has_no_errors();
    for minor in 21..=37 {
        let due = expectations(&text).filter(|(_, claim)| *claim != "quiet" && holds(claim, minor));
        let expected = due
            .map(|(name, claim)| (name, claim.split(' ').next().unwrap()))
            .collect();
        let report = lint(&text, &format!("--partial --kube-version 1.{minor}"));
        let found = found(&report, &WARNING_RULES);
        assert_eq!(
            found.symmetric_difference(&expected).collect::<Vec<_>>(),
            Vec::<&(_, _)>::new(),
            "1.{minor}"
        );
    }
}

#[test]
fn a_seccomp_annotation_is_deprecated_and_then_ignored() {
    let annotated =
        "name: web, annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}";
    let text = edit(&pod("", ""), "name: web", annotated);
    lint(&text, "--kube-version 1.26").finds(Severity::Warning, "deprecated-setting");
    lint(&text, "--kube-version 1.26..1.27").finds(Severity::Warning, "ignored-setting");
}

#[test]
fn a_refused_value_gets_no_warning() {
    let sources = "[{secret: {name: a, items: [{key: a, path: x}, {key: b, path: x}]}}]";
    let report = lint(
        &pod(
            &format!("volumes: [{{name: a, projected: {{sources: {sources}}}}}]"),
            "",
        ),
        "--partial",
    );
    assert_eq!(report.never_finds("overlapping-entry").errors().len(), 1);
}

#[test]
fn a_repeat_is_found_far_down_a_list() {
    let ports: Vec<_> = (1..40)
        .chain([30])
        .map(|port| format!("{{containerPort: {port}}}"))
        .collect();
    let report = lint(&pod("", &format!("ports: [{}]", ports.join(", "))), "");
    report
        .finds(Severity::Warning, "overlapping-entry")
        .says("30/TCP");
}

#[test]
fn what_a_controller_dictates_is_a_note() {
    let text = edit(
        &edit(
            &fixture("warned.yaml"),
            "[cleanup]",
            "[cleanup.example.org]",
        ),
        "class: edge",
        "class: gce",
    );
    let report = lint(&text, "--partial");
    let notes = report
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Note);
    let kinds: BTreeSet<_> = notes
        .map(|note| &*note.object.as_ref().unwrap().kind)
        .collect();
    let expected = ["CustomResourceDefinition", "Ingress", "Printer"];
    assert_eq!(kinds, BTreeSet::from(expected));
}

#[test]
fn a_tls_secret_needs_the_key_of_its_certificate() {
    let certificate = fixture("certificate.pem");
    let secret = |key: &str| {
        let head = "apiVersion: v1\nkind: Secret\nmetadata: {name: tls}\ntype: kubernetes.io/tls";
        lint(
            &format!("{head}\nstringData: {{tls.crt: {certificate:?}, tls.key: {key:?}}}\n"),
            "",
        )
    };
    // The certificate holds the public key, and so stands in for a private key that does.
    secret(&certificate.replace("CERTIFICATE", "PRIVATE KEY")).never_finds("suspect-value");
    secret("${KEY}").never_finds("suspect-value");
    secret("hunter2")
        .finds(Severity::Warning, "suspect-value")
        .says("no PEM private key");
    let stranger = format!(
        "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n",
        "PRIVATE KEY",
        "AAAA".repeat(46)
    );
    secret(&stranger)
        .finds(Severity::Warning, "suspect-value")
        .says("is not the key");
}

#[test]
fn each_control_holds_in_its_versions() {
    let pods = fixture("pods.yaml");
    for minor in [
        7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37,
    ] {
        for level in ["baseline", "restricted"] {
            let is_broken = |claim: &str| {
                (claim.contains("baseline") || claim.contains(level)) && holds(claim, minor)
            };
            let broken =
                expectations(&pods).filter(|(_, claims)| claims.split(", ").any(is_broken));
            let expected = broken.map(|(name, _)| (name, VIOLATION)).collect();
            let home = namespace(&format!("@enforce: {level}, @enforce-version: v1.{minor}"));
            let report = lint(
                &(home + &pods),
                "--partial --namespace shop --kube-version 1.37",
            );
            let found = found(&report, &[VIOLATION]);
            let wrong: Vec<_> = found.symmetric_difference(&expected).collect();
            assert!(wrong.is_empty(), "{level} v1.{minor}: {wrong:?}");
        }
    }
}

#[test]
fn a_server_applies_no_standard_newer_than_itself() {
    let probe = pod(
        "",
        "livenessProbe: {tcpSocket: {host: example.com, port: 80}}",
    );
    let text = namespace("@enforce: baseline, @enforce-version: v1.40") + &probe;
    lint(&text, "--kube-version 1.33").never_finds(VIOLATION);
    lint(&text, "--kube-version 1.33..1.34").finds(Severity::Error, VIOLATION);
    lint(
        &(namespace("@enforce: baseline") + &pod("hostPID: true", "")),
        "--kube-version 1.22",
    )
    .never_finds(VIOLATION);
}

#[test]
fn the_mode_sets_the_level() {
    let under = |labels| lint(&(namespace(labels) + &pod("hostPID: true", "")), "");
    under("@enforce: baseline, @warn: baseline")
        .finds(Severity::Error, VIOLATION)
        .says("hostPID");
    under("@enforce: privileged, @warn: baseline").finds(Severity::Warning, VIOLATION);
    under("@audit: baseline").never_finds(VIOLATION);
}

#[test]
fn a_bare_container_is_one_finding() {
    let report = lint(&(namespace("@enforce: restricted") + &pod("", "")), "");
    report
        .finds(Severity::Error, VIOLATION)
        .says("runAsNonRoot")
        .says("capabilities.drop")
        .says("seccompProfile");
}

#[test]
fn only_the_pods_own_namespace_counts() {
    let (home, pod) = (namespace("@enforce: baseline"), pod("hostPID: true", ""));
    lint(&(home.clone() + &edit(&pod, "shop", "other")), "").never_finds(VIOLATION);
    lint(&(home.clone() + &edit(&pod, ", namespace: shop", "")), "").never_finds(VIOLATION);
    lint(&(home + &namespace("") + &pod), "").finds(Severity::Warning, VIOLATION);
}

#[test]
fn a_misspelt_level_or_version_is_refused() {
    lint(&namespace("@enforce: Restricted"), "").finds(Severity::Error, "invalid-value");
    lint(&namespace("@warn-version: '1.34'"), "").finds(Severity::Error, "invalid-value");
    lint(
        &namespace("@warn: baseline, @warn-version: v1.34, @audit-version: latest"),
        "",
    )
    .has_no_errors();
}

#[test]
fn holes_are_never_wrong() {
    let holes = pod(
        "securityContext: {{ shared }}\n  imagePullSecrets:\n    - name: {{ secret }}\n  hostPID: {{ pid }}",
        "securityContext: {{ own }}\n      resources:\n        limits:\n          memory: {{ size }}m",
    );
    let report = lint_template(&(namespace("@enforce: restricted") + &holes));
    assert!(report.findings.is_empty(), "{report}");
    lint_template(&(namespace("@enforce: '{{ level }}'") + &pod("hostPID: true", "")))
        .never_finds(VIOLATION);
    let unpinned = namespace("@enforce: baseline, @enforce-version: '{{ version }}'");
    let probe = "livenessProbe: {tcpSocket: {host: example.com, port: 80}}";
    lint_template(&(unpinned + &pod("hostPID: true", probe)))
        .finds(Severity::Error, VIOLATION)
        .says("hostPID");
}

#[test]
fn a_containers_own_user_and_flag_override_the_pods() {
    let run = |shared, own| {
        lint(
            &pod(
                &format!("securityContext: {shared}"),
                &format!("securityContext: {own}"),
            ),
            "",
        )
    };
    run("{runAsUser: 0}", "{runAsNonRoot: true}").finds(Severity::Error, "non-root-as-root");
    run("{runAsNonRoot: true}", "{runAsUser: 0}").finds(Severity::Error, "non-root-as-root");
    run("{runAsNonRoot: true, runAsUser: 0}", "{runAsUser: 1}").has_no_errors();
    run(
        "{runAsNonRoot: true, runAsUser: 0}",
        "{runAsNonRoot: false}",
    )
    .has_no_errors();
}
