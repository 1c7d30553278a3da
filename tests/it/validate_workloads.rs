//! The server's validation of pods and workloads.

use crate::support::{edit, line_of, lint, read, repository};

fn valid() -> String {
    read(repository().join("fixtures/valid/workloads.yaml"))
}

#[test]
fn each_fault_is_an_error_on_its_line() {
    let valid = valid();
    lint(&valid, "--partial --kube-version 1.34").has_no_errors();
    for (from, to) in [
        ("name: setup, image: setup", "name: setup, image: 'setup '"),
        ("restartPolicy: Always, startupProbe", "startupProbe"),
        (
            "name: dns, containerPort: 53",
            "name: http, containerPort: 53",
        ),
        ("name: MODE", "name: MODE=1"),
        ("metadata.labels['team']", "metadata.labels"),
        ("divisor: 1m", "divisor: 1Mi"),
        ("limits.cpu, divisor: 1m", "limits.memory, divisor: 1024"),
        (
            "secretKeyRef: {name: tokens,",
            "fileKeyRef: {volumeName: a, path: a,",
        ),
        ("cpu: 100m", "cpu: 1001m"),
        ("hugepages-2Mi: 4Mi", "hugepages-2Mi: 3Mi"),
        ("name: gpu, request", "name: tpu, request"),
        ("port: http", "port: '80'"),
        ("sleep: {seconds: 5}", "sleep: {seconds: 21}"),
        ("maxSurge: 25%", "maxSurge: 0%"),
        ("{app: web, tier: front}", "{app: web, tier: back}"),
        ("requests: {cpu: 1}", "requests: {cpu: 0.4}"),
        ("effect: NoExecute", "effect: NoSchedule"),
        ("DoNotSchedule", "ScheduleAnyway"),
        ("weight: 10", "weight: 0"),
        ("name: data, mountPath", "name: date, mountPath"),
        ("name: raw, devicePath", "name: scratch, devicePath"),
        ("defaultMode: 256", "defaultMode: 644"),
        ("{path: labels,", "{path: main.conf,"),
        ("maxSurge: 1, maxUnavailable: 0", "maxSurge: 1"),
        (
            "type: Localhost, localhostProfile: agent.json",
            "type: Localhost",
        ),
        (
            "containerPort: 80, hostPort: 80}",
            "containerPort: 80, hostPort: 81}",
        ),
        ("0,2-3", "0,2-5"),
        ("[1, 42]", "[42, 1]"),
        (
            "restartPolicy: OnFailure, containers: [{name: run",
            "containers: [{name: nightly",
        ),
        ("mon-fri", "1-7"),
        ("Europe/Paris", "Mars/Olympus"),
    ] {
        let report = lint(&edit(&valid, from, to), "--partial --kube-version 1.34");
        let errors = report.errors();
        assert!(!errors.is_empty(), "{to}: {report}");
        errors[0].is_at("example.yaml", line_of(&valid, from));
    }
}

#[test]
fn what_the_server_drops_or_overwrites_is_no_fault() {
    for (from, to) in [
        ("image: setup", "image: setup, restartPolicy: Never"),
        (
            "      volumes:\n",
            "      hostname: db.example.com\n      volumes:\n",
        ),
        ("name: scratch,", "name: scratch, image: {reference: data},"),
    ] {
        lint(&edit(&valid(), from, to), "--partial --kube-version 1.34").has_no_errors();
    }
}

#[test]
fn the_version_decides_what_a_variable_may_be_called() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a, env: [{name: 1st}]}]}}";
    lint(pod, "--partial --kube-version 1.32").has_no_errors();
    assert_eq!(lint(pod, "--partial --kube-version 1.31").errors().len(), 1);
}

#[test]
fn a_repeated_variable_is_a_warning() {
    let report = lint(
        &edit(&valid(), "name: CPUS", "name: MODE"),
        "--partial --kube-version 1.34",
    );
    assert_eq!(report.has_no_errors().of_rule("duplicate-entry").len(), 1);
}

#[test]
fn holes_are_never_faults() {
    let mut template = valid();
    for (from, to) in [
        ("{app: web, tier: front}", "{app: web, tier: '{{ tier }}'}"),
        ("metadata: {name: data}", "metadata: {name: '{{ claim }}'}"),
        ("restartPolicy: Always", "restartPolicy: '{{ policy }}'"),
        ("completionMode: Indexed", "completionMode: {{ mode }}"),
        ("hostUsers: false", "{{ more_fields }}"),
        (
            "terminationGracePeriodSeconds: 20",
            "terminationGracePeriodSeconds: {{ grace }}",
        ),
        ("mon-fri", "{{ days }}"),
    ] {
        template = edit(&template, from, to);
    }
    let workspace = crate::support::Workspace::new();
    workspace
        .write("all.yaml.j2", template)
        .report("lint all.yaml.j2 --partial --kube-version 1.34")
        .has_no_errors();
}
