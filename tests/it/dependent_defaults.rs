//! Defaults that depend on another field.

use crate::support::compare;

/// Asserts that writing `default` at the `@` is no drift, and that writing `other` is.
#[track_caller]
fn check(api_version: &str, kind: &str, spec: &str, default: &str, other: &str) {
    let with = |field| {
        format!(
            "apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: a\nspec: {}\n",
            spec.replace('@', field)
        )
    };
    compare(&with(""), &with(default)).has_no_drift();
    compare(&with(default), &with("")).has_no_drift();
    assert_eq!(compare(&with(""), &with(other)).drift.len(), 1, "{other}");
}

#[test]
fn another_field_replaces_a_constant_default() {
    check(
        "batch/v1",
        "Job",
        "{backoffLimitPerIndex: 2, @}",
        "backoffLimit: 2147483647",
        "backoffLimit: 6",
    );
    let (dual, single) = (
        "ipFamilyPolicy: RequireDualStack",
        "ipFamilyPolicy: SingleStack",
    );
    check("v1", "Service", "{clusterIP: None, @}", dual, single);
    check(
        "v1",
        "Service",
        "{clusterIP: None, selector: {a: b}, @}",
        single,
        dual,
    );
}

#[test]
fn a_default_is_copied_from_another_field() {
    let pod = "{containers: [{name: c, image: c, resources: {limits: {cpu: 1}, @}}]}";
    check(
        "v1",
        "Pod",
        pod,
        "requests: {cpu: 1000m}",
        "requests: {cpu: 500m}",
    );
    let range = "{limits: [{type: Container, max: {cpu: 2}, @}]}";
    check(
        "v1",
        "LimitRange",
        range,
        "default: {cpu: 2}, defaultRequest: {cpu: 2}",
        "default: {cpu: 1}",
    );
    let controller = "{template: {metadata: {labels: {a: b, c: d}}}, @}";
    check(
        "v1",
        "ReplicationController",
        controller,
        "selector: {c: d, a: b}",
        "selector: {a: b}",
    );
}
