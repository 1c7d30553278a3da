//! What an object names should be among the inputs, unless Kubernetes or a known controller creates it.

use foldhash::HashSet;

use super::injector::{self, Injector};
use super::{Inputs, suppliers};
use crate::finding::{Findings, rule};
use crate::model::certificate::CaBundle;
use crate::model::{Node, Object, Pod, pattern};
use crate::template::hole;
use crate::text::closest;

rule!(DANGLING_REFERENCE = "dangling-reference", Warning);
rule!(MISSING_KEY = "missing-key", Warning);
check!(Object, check);

const RBAC: &str = "rbac.authorization.k8s.io";

pub struct Reference<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: Node<'a>,
    /// The keys that a ConfigMap or Secret must have.
    keys: Vec<Node<'a>>,
}

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let mut reported = HashSet::default();
    for reference in references(object) {
        let Reference { group, kind, namespace, .. } = reference;
        let name = reference.name.text();
        let is_named = reference.name.str().is_some() || reference.name.is_unknown() && !reference.name.is_splice();
        if !is_named || pattern::literal_length(name) == 0 || name.contains(['$', '{']) {
            continue;
        }
        if suppliers::supplies(inputs, kind, namespace, name) {
            continue;
        }
        let targets =
            inputs.bundle.matching((group, kind, namespace, name)).filter(|it| inputs.are_together(object, it));
        if targets.clone().next().is_some() {
            reference
                .keys
                .iter()
                .filter(|_| reference.name.is_known())
                .for_each(|key| check_key(*key, targets.clone(), findings));
        } else if inputs.is_whole() && reported.insert((kind, namespace, name)) {
            let shown = if namespace.is_empty() { name.to_owned() } else { format!("{namespace}/{name}") };
            let shown = hole::display(&shown);
            let finding =
                findings.report(DANGLING_REFERENCE, reference.name, format!("{kind} {shown} is not among the inputs"));
            finding.help("add it, or pass --partial if it is created elsewhere");
            let mut others =
                inputs.bundle.matching((group, kind, "", name)).filter(|it| inputs.are_together(object, it));
            if let Some(other) = others.next() {
                finding.related(other.at("metadata.namespace").place(), "one of that name is in another namespace");
            }
        }
    }
    check_injection(object, inputs, findings);
}

fn check_key<'a>(key: Node<'_>, targets: impl Iterator<Item = &'a Object> + Clone, findings: &mut Findings<'_>) {
    let sections = |target: &'a Object| ["data", "stringData", "binaryData"].map(|section| target.at(section));
    // One whose name is left to a hole may be another object altogether.
    let named = targets.clone().take(32).find(|target| target.at("metadata.name").is_known());
    let (Some(name), Some(target)) = (key.str(), named) else { return };
    // One with no keys at all is a placeholder for a controller to fill.
    let may_have = |target| {
        sections(target).iter().all(|s| s.is_empty())
            || sections(target).iter().any(|s| s.is_open() || s.find(name).is_some())
    };
    if !targets.take(32).any(may_have) {
        let keys = sections(target).into_iter().flat_map(Node::entries).map(|(key, _)| key).take(1000);
        let help = closest(name, keys)
            .map_or("add the key, or mark it optional".to_owned(), |key| format!("did you mean {key}?"));
        let finding = findings.report(MISSING_KEY, key, format!("{} has no key {name}", target.identity));
        finding.related(target.at("metadata.name").place(), "it is defined here").help(help);
    }
}

fn check_injection(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let clients = object.webhook_clients();
    if clients.iter().any(|client| client.ca_bundle().is_empty() && client.service().exists())
        && let Injector::Ignored(annotation, why) = injector::of(object, inputs)
        && !annotation.is("false")
    {
        findings
            .report(DANGLING_REFERENCE, annotation, format!("no CA is injected: {why}"))
            .help("mend the annotation, or set caBundle");
    }
    // With a placeholder, `invalid-ca-bundle` says this and more.
    if clients.iter().any(|client| client.ca_bundle().is_empty())
        && let Injector::LacksCertificate(annotation) = injector::of(object, inputs)
        && !clients.iter().any(|client| matches!(CaBundle::read(client.ca_bundle()), CaBundle::Placeholder(_)))
    {
        findings
            .report(
                DANGLING_REFERENCE,
                annotation,
                format!("Certificate {} is not among the inputs, so no CA is injected", annotation.text()),
            )
            .help("name a Certificate as namespace/name, or pass --partial if it is created elsewhere");
    }
}

fn references(object: &Object) -> Vec<Reference<'_>> {
    let local = |kind, name| Reference { group: "", kind, namespace: object.namespace(), name, keys: Vec::new() };
    let mut found: Vec<Reference<'_>> = backends(object).into_iter().map(|(service, _)| service).collect();
    if let Some(pod) = object.pod() {
        found.push(local("ServiceAccount", pod.spec().get("serviceAccountName")));
        found.extend(data_sources(pod).map(|(kind, name, keys)| Reference { keys, ..local(kind, name) }));
    } else if object.is(RBAC, "RoleBinding") || object.is(RBAC, "ClusterRoleBinding") {
        if let Some(kind @ ("Role" | "ClusterRole")) = object.at("roleRef.kind").str() {
            let namespace = if kind == "Role" { object.namespace() } else { "" };
            found.push(Reference { group: RBAC, namespace, ..local(kind, object.at("roleRef.name")) });
        }
        for subject in object.at("subjects").items().filter(|subject| subject.get("kind").is("ServiceAccount")) {
            let namespace = Some(subject.get("namespace").text()).filter(|name| !name.is_empty());
            let account = local("ServiceAccount", subject.get("name"));
            found.push(Reference { namespace: namespace.unwrap_or(object.namespace()), ..account });
        }
    } else if object.group().ends_with(".toolkit.fluxcd.io") && matches!(object.kind(), "Kustomization" | "HelmRelease")
    {
        let named = |group, kind, to| {
            let namespace = Node::get(to, "namespace").str_or(object.namespace()).unwrap_or_default();
            Reference { group, namespace, ..local(kind, to.get("name")) }
        };
        let sources = ["spec.sourceRef", "spec.chartRef", "spec.chart.spec.sourceRef"].map(|keys| object.at(keys));
        found.extend(
            sources.into_iter().filter_map(|to| Some(named("source.toolkit.fluxcd.io", to.get("kind").str()?, to))),
        );
        found.extend(object.at("spec.dependsOn").items().map(|to| named(object.group(), object.kind(), to)));
    } else if object.is("networking.k8s.io", "Ingress") {
        found.extend(object.at("spec.tls").items().map(|tls| local("Secret", tls.get("secretName"))));
    }
    found
}

/// The ConfigMaps and Secrets that a pod cannot start without: kind, name and keys.
fn data_sources(pod: Pod<'_>) -> impl Iterator<Item = (&'static str, Node<'_>, Vec<Node<'_>>)> {
    let volumes = pod
        .spec()
        .get("volumes")
        .items()
        .flat_map(|volume| [volume].into_iter().chain(volume.at("projected.sources").items()));
    let variables = pod.containers().flat_map(|container| {
        container.get("env").items().map(|variable| variable.get("valueFrom")).chain(container.get("envFrom").items())
    });
    volumes.chain(variables).flat_map(Node::entries).filter_map(|(field, source)| {
        let kind = match field {
            "configMap" | "configMapRef" | "configMapKeyRef" => "ConfigMap",
            "secret" | "secretRef" | "secretKeyRef" => "Secret",
            _ => return None,
        };
        let is_required = source.get("optional").is_absent() || source.get("optional").bool() == Some(false);
        let keys = source.get("items").items().chain([source]).filter_map(|holder| holder.find("key")).collect();
        is_required.then(|| (kind, source.find("secretName").unwrap_or(source.get("name")), keys))
    })
}

/// The Services that an object sends traffic to, each with the port that it names.
pub fn backends(object: &Object) -> Vec<(Reference<'_>, Node<'_>)> {
    let service = |namespace, name| Reference { group: "", kind: "Service", namespace, name, keys: Vec::new() };
    if !object.is("networking.k8s.io", "Ingress") {
        let services =
            object.webhook_clients().into_iter().map(|client| client.service()).filter(|service| service.is_map());
        return services.map(|to| (service(to.get("namespace").text(), to.get("name")), to.get("port"))).collect();
    }
    let paths = object.at("spec.rules").items().flat_map(|rule| rule.at("http.paths").items());
    let backends =
        paths.map(|path| path.get("backend")).chain([object.at("spec.defaultBackend"), object.at("spec.backend")]);
    let named = backends.map(|backend| match backend.find("service") {
        Some(to) => (to.get("name"), to.get("port").find("name").unwrap_or(to.at("port.number"))),
        None => (backend.get("serviceName"), backend.get("servicePort")),
    });
    // AWS's controller reads such a backend from an annotation.
    let real = named
        .filter(|(_, port)| port.exists() && !pattern::may_equal(port.text(), "use-annotation") || port.is_unknown());
    real.map(|(name, port)| (service(object.namespace(), name), port)).collect()
}
