//! The table of who names whom. A new kind of reference is one row. `custom_links.rs` goes on with more custom resources.

use super::link::Absence::{IfPodsHaveAnother, Ignored, UnlessOperated};
use super::link::Port::{Endpoint, Own, OwnOrHttps};
use super::link::Source::{self, Container, Kinds, Pod};
use super::link::Typing::{self, ApiVersion, Keys};
use super::link::{Link, link};
use crate::model::{Node, pattern};

const GATEWAY_API: &str = "gateway.networking.k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

const BINDINGS: Source = Kinds(RBAC, &["RoleBinding", "ClusterRoleBinding"]);
const CRD: Source = Kinds("apiextensions.k8s.io", &["CustomResourceDefinition"]);
pub const FLUX_KUSTOMIZATION: Source = Kinds("kustomize.toolkit.fluxcd.io", &["Kustomization"]);
const GATEWAY: Source = Kinds(GATEWAY_API, &["Gateway", "ListenerSet"]);
pub const HELM_RELEASE: Source = Kinds("helm.toolkit.fluxcd.io", &["HelmRelease"]);
const HPA: Source = Kinds("autoscaling", &["HorizontalPodAutoscaler"]);
const VPA: Source = Kinds("autoscaling.k8s.io", &["VerticalPodAutoscaler"]);
const INGRESS: Source = Kinds("networking.k8s.io", &["Ingress"]);
const OPENSHIFT_ROUTE: Source = Kinds("route.openshift.io", &["Route"]);
const ROUTES: Source = Kinds(
    GATEWAY_API,
    &["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"],
);
const SCALED: Source = Kinds("keda.sh", &["ScaledObject", "ScaledJob"]);
const WEBHOOKS: Source = Kinds(
    "admissionregistration.k8s.io",
    &[
        "MutatingWebhookConfiguration",
        "ValidatingWebhookConfiguration",
    ],
);

pub const ACCOUNT: (&str, &str) = ("", "ServiceAccount");
pub const CLAIM: (&str, &str) = ("", "PersistentVolumeClaim");
const CLUSTER_ISSUER: (&str, &str) = ("cert-manager.io", "ClusterIssuer");
pub const CONFIG_MAP: (&str, &str) = ("", "ConfigMap");
pub const DEPLOYMENT: (&str, &str) = ("apps", "Deployment");
pub const FLUX_SOURCE: (&str, &str) = ("source.toolkit.fluxcd.io", "");
const ISSUER: (&str, &str) = ("cert-manager.io", "Issuer");
pub const SECRET: (&str, &str) = ("", "Secret");
pub const SERVICE: (&str, &str) = ("", "Service");

pub const GROUP_AND_KIND: Typing = Keys("group", "kind");
const ISSUER_ANNOTATIONS: Typing = Keys(
    "cert-manager.io/issuer-group",
    "cert-manager.io/issuer-kind",
);

#[rustfmt::skip]
pub static LINKS: &[Link] = &[
    link(Pod, "", ACCOUNT).by("serviceAccountName"),
    link(Pod, "", ("scheduling.k8s.io", "PriorityClass")).by("priorityClassName").absent(Ignored),
    link(Pod, "imagePullSecrets[]", SECRET).optional(),
    link(Pod, "volumes[].configMap", CONFIG_MAP),
    link(Pod, "volumes[].secret", SECRET).by("secretName"),
    link(Pod, "volumes[].projected.sources[].configMap", CONFIG_MAP),
    link(Pod, "volumes[].projected.sources[].secret", SECRET),
    link(Pod, "volumes[].persistentVolumeClaim", CLAIM).by("claimName").absent(UnlessOperated).unless(is_replaced),
    link(Container, "env[].valueFrom.configMapKeyRef", CONFIG_MAP),
    link(Container, "env[].valueFrom.secretKeyRef", SECRET),
    link(Container, "envFrom[].configMapRef", CONFIG_MAP),
    link(Container, "envFrom[].secretRef", SECRET),
    link(Kinds("apps", &["StatefulSet"]), "spec", SERVICE).by("serviceName").absent(IfPodsHaveAnother),
    link(Kinds("", &["PersistentVolumeClaim"]), "spec", ("", "PersistentVolume")).by("volumeName"),

    link(BINDINGS, "roleRef", (RBAC, "")).typed(GROUP_AND_KIND),
    link(BINDINGS, "subjects[]", ACCOUNT).anywhere().unless(|subject| !subject.get("kind").is("ServiceAccount")),

    called(WEBHOOKS, "webhooks[].clientConfig.service"),
    called(CRD, "spec.conversion.webhook.clientConfig.service"),
    called(CRD, "spec.conversion.webhookClientConfig.service"),
    called(Kinds("apiregistration.k8s.io", &["APIService"]), "spec.service"),

    ingress_backend("spec.rules[].http.paths[].backend.service"),
    ingress_backend("spec.defaultBackend.service"),
    old_ingress_backend("spec.rules[].http.paths[].backend"),
    old_ingress_backend("spec.backend"),
    link(INGRESS, "spec.tls[]", SECRET).by("secretName"),

    link(ROUTES, "spec.parentRefs[]", (GATEWAY_API, "Gateway")).typed(GROUP_AND_KIND).anywhere(),
    route_backend("spec.rules[].backendRefs[]"),
    route_backend("spec.rules[].filters[].requestMirror.backendRef"),
    route_backend("spec.rules[].backendRefs[].filters[].requestMirror.backendRef"),
    link(GATEWAY, "spec.listeners[].tls.certificateRefs[]", SECRET).typed(GROUP_AND_KIND).granted(),

    openshift_backend("spec.to"),
    openshift_backend("spec.alternateBackends[]"),

    link(HPA, "spec.scaleTargetRef", DEPLOYMENT).typed(ApiVersion).absent(UnlessOperated),
    link(VPA, "spec.targetRef", DEPLOYMENT).typed(ApiVersion).absent(UnlessOperated),
    link(SCALED, "spec.scaleTargetRef", DEPLOYMENT).typed(ApiVersion).absent(UnlessOperated),
    link(SCALED, "spec.triggers[].authenticationRef", ("keda.sh", "TriggerAuthentication")).typed(GROUP_AND_KIND),

    link(Kinds("cert-manager.io", &["Certificate"]), "spec.issuerRef", ISSUER).typed(GROUP_AND_KIND),
    link(Kinds("cert-manager.io", &["Issuer"]), "spec.ca", SECRET).by("secretName"),
    link(INGRESS, "metadata.annotations", ISSUER).by("cert-manager.io/issuer").typed(ISSUER_ANNOTATIONS),
    link(GATEWAY, "metadata.annotations", ISSUER).by("cert-manager.io/issuer").typed(ISSUER_ANNOTATIONS),
    link(INGRESS, "metadata.annotations", CLUSTER_ISSUER).by("cert-manager.io/cluster-issuer"),
    link(GATEWAY, "metadata.annotations", CLUSTER_ISSUER).by("cert-manager.io/cluster-issuer"),

    link(FLUX_KUSTOMIZATION, "spec.sourceRef", FLUX_SOURCE).typed(GROUP_AND_KIND).anywhere(),
    link(FLUX_KUSTOMIZATION, "spec.dependsOn[]", ("kustomize.toolkit.fluxcd.io", "Kustomization")).anywhere(),
    link(HELM_RELEASE, "spec.chartRef", FLUX_SOURCE).typed(GROUP_AND_KIND).anywhere(),
    link(HELM_RELEASE, "spec.chart.spec.sourceRef", FLUX_SOURCE).typed(GROUP_AND_KIND).anywhere(),
    link(HELM_RELEASE, "spec.dependsOn[]", ("helm.toolkit.fluxcd.io", "HelmRelease")).anywhere(),
];

const fn called(source: Source, at: &'static str) -> Link {
    link(source, at, SERVICE)
        .anywhere()
        .port(OwnOrHttps, &["port"])
}

const fn ingress_backend(at: &'static str) -> Link {
    link(INGRESS, at, SERVICE)
        .port(Own, &["port.number", "port.name"])
        .unless(|to| is_action(to.at("port.name")))
}

const fn old_ingress_backend(at: &'static str) -> Link {
    link(INGRESS, at, SERVICE)
        .by("serviceName")
        .port(Own, &["servicePort"])
        .unless(|to| is_action(to.get("servicePort")))
}

const fn route_backend(at: &'static str) -> Link {
    let backend = link(ROUTES, at, SERVICE)
        .typed(GROUP_AND_KIND)
        .granted()
        .port(Own, &["port"]);
    backend.absent(UnlessOperated).unless(takes_no_traffic)
}

const fn openshift_backend(at: &'static str) -> Link {
    link(OPENSHIFT_ROUTE, at, SERVICE)
        .port(Endpoint, &["/spec.port.targetPort"])
        .absent(UnlessOperated)
}

/// A StatefulSet's claim template takes the place of the volume that has its name.
fn is_replaced(claim: Node<'_>) -> bool {
    let root = std::iter::successors(Some(claim), |node| node.parent()).last();
    claim.parent().zip(root).is_some_and(|(volume, root)| {
        let mut templates = root.at("spec.volumeClaimTemplates").items();
        templates.any(|template| {
            pattern::may_equal(
                template.at("metadata.name").text(),
                volume.get("name").text(),
            )
        })
    })
}

fn takes_no_traffic(backend: Node<'_>) -> bool {
    backend.get("weight").int() == Some(0)
}

/// AWS's controller reads such a backend from an annotation.
fn is_action(port: Node<'_>) -> bool {
    port.is_known() && pattern::may_equal(port.text(), "use-annotation")
}

/// An AppProject counts, since it is found in Argo CD's own namespace wherever its Application is.
pub fn is_cluster_scoped(kind: &str) -> bool {
    kind.starts_with("Cluster") && kind != "Cluster"
        || matches!(kind, "PersistentVolume" | "PriorityClass" | "AppProject")
}
