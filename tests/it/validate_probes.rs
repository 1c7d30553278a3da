//! Verdicts that real API servers gave: on updates, on match conditions, and on either side of a change of rule.

use crate::support::{Workspace, lint};

const FLAGS: &str = "--partial --kube-version 1.34";

/// An object of this kind, with `fields` in the place that the tables vary.
fn object(kind: &str, fields: &str) -> String {
    let containers = "containers: [{name: a, image: a}]";
    let (api, body) = match kind {
        "Pod" => ("v1", format!("spec: {{{containers}, {fields}}}")),
        "Job" => (
            "batch/v1",
            format!("spec: {{template: {{spec: {{restartPolicy: Never, {containers}, {fields}}}"),
        ),
        "StatefulSet" => {
            let template = format!(
                "template: {{metadata: {{labels: {{a: b}}}}, spec: {{{containers}, {fields}}}}}"
            );
            (
                "apps/v1",
                format!("spec: {{selector: {{matchLabels: {{a: b}}}}, {template}}}"),
            )
        }
        "Service" => ("v1", format!("spec: {{ports: [{{port: 80}}], {fields}}}")),
        "PersistentVolume" => (
            "v1",
            format!("spec: {{accessModes: [ReadWriteOnce], capacity: {{storage: 1}}, {fields}}}"),
        ),
        "PersistentVolumeClaim" => (
            "v1",
            format!(
                "spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1}}}}, {fields}}}"
            ),
        ),
        "ValidatingWebhookConfiguration" => {
            let hook = "name: a.example.com, clientConfig: {url: 'https://example.com'}, sideEffects: None";
            let conditions = format!("matchConditions: [{{name: a, expression: {fields:?}}}]");
            (
                "admissionregistration.k8s.io/v1",
                format!("webhooks: [{{{hook}, admissionReviewVersions: [v1], {conditions}}}]"),
            )
        }
        "CustomResourceDefinition" => {
            let properties = "s: {type: string}, l: {type: array, maxItems: 5, items: {type: integer}}, unset: null";
            let schema = format!(
                "type: object, properties: {{{properties}}}, x-kubernetes-validations: [{{rule: {fields:?}}}]"
            );
            let version = format!(
                "name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{{schema}}}}}"
            );
            let names = "group: example.com, scope: Cluster, names: {kind: Kite, plural: kites}";
            (
                "apiextensions.k8s.io/v1",
                format!("spec: {{{names}, versions: [{{{version}}}]}}"),
            )
        }
        "CSIDriver" | "StorageClass" => ("storage.k8s.io/v1", fields.to_owned()),
        "EndpointSlice" => ("discovery.k8s.io/v1", fields.to_owned()),
        "RoleBinding" => ("rbac.authorization.k8s.io/v1", fields.to_owned()),
        "RuntimeClass" => ("node.k8s.io/v1", fields.to_owned()),
        _ if kind.contains("Policy") => ("admissionregistration.k8s.io/v1", fields.to_owned()),
        _ => ("v1", fields.to_owned()),
    };
    let name = if kind == "CustomResourceDefinition" {
        "kites.example.com"
    } else {
        "kite"
    };
    format!("{{apiVersion: {api}, kind: {kind}, metadata: {{name: {name}}}, {body}}}")
}

/// The text with each `<first|second>` replaced by one of its sides.
fn sides(text: &str) -> [String; 2] {
    let choice = regex::Regex::new(r"<([^|]*)\|([^>]*)>").unwrap();
    ["$1", "$2"].map(|side| choice.replace_all(text, side).into_owned())
}

#[test]
fn the_first_form_is_accepted_and_the_second_refused() {
    const HOOK: &str = "ValidatingWebhookConfiguration";
    const CRD: &str = "CustomResourceDefinition";
    for (kind, fields) in [
        (HOOK, "<object|self>.a == 1"),
        (HOOK, "<namespaceObject|params> == null"),
        (HOOK, "<!|>object.spec.paused"),
        (HOOK, "request.<dryRun|name>"),
        (HOOK, "request.<userInfo.uid|uid> == 'a'"),
        (HOOK, "request.<userInfo|name> != null"),
        (
            HOOK,
            "authorizer.requestResource.check('get').allowed() && request.operation == <'CREATE'|1>",
        ),
        (CRD, "self<|.s> != null"),
        (CRD, "<'%s %d'.format(['a', 1])|['a', 1]>.size() != 0"),
        (CRD, "self.l.<exists|any>(x, x == 1)"),
        (CRD, "self.l<|.sort()>[0] == 1"),
        (
            "Endpoints",
            "subsets: [{addresses: [{ip: <10|127>.0.0.1}]}]",
        ),
        (
            "Endpoints",
            "subsets: [{<notReadyAddresses: [{ip: 10.0.0.1}],|> ports: [{port: 1}]}]",
        ),
        (
            "EndpointSlice",
            "addressType: <IPv6|IPv4>, endpoints: [{addresses: ['fd00::1']}]",
        ),
        ("PersistentVolume", "<hostPath|local>: {path: /a}"),
        ("PersistentVolume", "nfs: {server: a, path: </|>a}"),
        ("PersistentVolume", "csi: {driver: a<, volumeHandle: a|>}"),
        ("RuntimeClass", "handler: <a|A_>"),
        (
            "ValidatingAdmissionPolicyBinding",
            "spec: {policyName: a, validationActions: [Deny, <Audit|Warn>]}",
        ),
        (
            "ValidatingAdmissionPolicy",
            "spec: {validations: [{expression: '<object|self>.a == 1'}], matchConstraints: \
             {resourceRules: [{apiGroups: [a], apiVersions: [v1], operations: [CREATE], resources: [a]}]}}",
        ),
    ] {
        let [accepted, refused] = sides(fields).map(|fields| lint(&object(kind, &fields), FLAGS));
        assert!(accepted.errors().is_empty(), "{fields}: {accepted}");
        assert_eq!(refused.errors().len(), 1, "{fields}: {refused}");
    }
}

#[test]
fn only_an_update_that_the_server_refuses_is_an_error() {
    for (is_accepted, kind, fields) in [
        (
            true,
            "Job",
            "}}, completionMode: Indexed, completions: <2|1>",
        ),
        (
            false,
            "Job",
            "}}, completionMode: Indexed, completions: <2|3>",
        ),
        (
            true,
            "Job",
            "<|affinity: {nodeAffinity: {}}>}}, suspend: true",
        ),
        (false, "Job", "<|nodeSelector: {a: b}>}}"),
        (true, "Pod", "activeDeadlineSeconds: <5|4>"),
        (false, "Pod", "activeDeadlineSeconds: <5|6>"),
        (
            true,
            "Pod",
            "schedulingGates: [{name: a}], <|nodeSelector: {a: b}>",
        ),
        (false, "Pod", "<|nodeSelector: {a: b}>"),
        (
            true,
            "Pod",
            "tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: <1|2>}]",
        ),
        (true, "Pod", "terminationGracePeriodSeconds: <-1|1>"),
        (false, "Pod", "terminationGracePeriodSeconds: <5|1>"),
        (true, "Pod", "<|priority: 0>"),
        (true, "Service", "<clusterIP: None|>"),
        (false, "Service", "<clusterIP: None|type: NodePort>"),
        (true, "Secret", "type: <''|Opaque>"),
        (false, "Secret", "<type: a|>"),
        (
            true,
            "Secret",
            "immutable: true, stringData: {a: a<, b: b|>}",
        ),
        (
            true,
            "RoleBinding",
            "roleRef: {kind: Role, name: a, apiGroup: <''|rbac.authorization.k8s.io>}",
        ),
        (true, "PersistentVolumeClaim", "volumeName: <''|b>"),
        (false, "PersistentVolumeClaim", "storageClassName: <''|b>"),
        (
            true,
            "PersistentVolumeClaim",
            "dataSource: {kind: PersistentVolumeClaim, name: a}, <|dataSourceRef: {kind: PersistentVolumeClaim, name: a}>",
        ),
        (
            true,
            "PersistentVolume",
            "csi: {driver: a, volumeHandle: a, <|controllerExpandSecretRef: {name: a, namespace: a}>}",
        ),
        (
            false,
            "PersistentVolume",
            "csi: {driver: a, volumeHandle: <a|b>}",
        ),
        (
            true,
            "CSIDriver",
            "spec: {<|volumeLifecycleModes: [Persistent]>}",
        ),
        (
            false,
            "CSIDriver",
            "spec: {<|volumeLifecycleModes: [Ephemeral]>}",
        ),
        (
            false,
            "StorageClass",
            "provisioner: a, <|reclaimPolicy: Retain>",
        ),
    ] {
        let [before, after] = sides(fields).map(|fields| object(kind, &fields));
        let workspace = Workspace::new();
        workspace
            .write("before.yaml", before)
            .write("after.yaml", after);
        let report = workspace.report(&format!("compare before.yaml after.yaml {FLAGS}"));
        let rules: Vec<_> = report
            .errors()
            .iter()
            .map(|error| error.rule.as_str())
            .collect();
        assert_eq!(
            rules,
            Vec::from_iter((!is_accepted).then_some("immutable-field")),
            "{fields}: {report}"
        );
    }
}

#[test]
fn the_version_decides() {
    for (accepting, refusing, kind, fields) in [
        (31, 34, "StatefulSet", "nodeSelector: {a: 'b c'}"),
        (22, 25, "Pod", "ephemeralContainers: [{name: b, image: b}]"),
        (
            25,
            29,
            "Pod",
            "topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: ScheduleAnyway, nodeTaintsPolicy: x}]",
        ),
        (
            25,
            29,
            "Pod",
            "hostNetwork: true, securityContext: {sysctls: [{name: net.a, value: a}]}",
        ),
        (
            29,
            25,
            "Pod",
            "dnsConfig: {searches: [a, b, c, d, e, f, g]}",
        ),
        (34, 31, "Pod", "dnsConfig: {searches: [_a.b]}"),
        (
            29,
            25,
            "Service",
            "externalIPs: [192.0.2.1], externalTrafficPolicy: Local",
        ),
        (34, 31, "Service", "trafficDistribution: PreferSameZone"),
        (
            25,
            29,
            "PersistentVolumeClaim",
            "dataSourceRef: {apiGroup: A_, kind: A, name: a}",
        ),
    ] {
        let errors = |minor: u8| {
            lint(
                &object(kind, fields),
                &format!("--partial --kube-version 1.{minor}"),
            )
            .errors()
            .len()
        };
        assert_eq!([errors(accepting), errors(refusing)], [0, 1], "{fields}");
    }
}
