//! More rows of the table of who names whom, for popular custom resources.

use super::link::Absence::{IfSlip, UnlessOperated};
use super::link::Port::Own;
use super::link::Source::{self, Kinds};
use super::link::Typing::ApiVersion;
use super::link::{Link, link};
use super::links::{
    ACCOUNT, CLAIM, CONFIG_MAP, DEPLOYMENT, FLUX_KUSTOMIZATION, FLUX_SOURCE, GROUP_AND_KIND,
    HELM_RELEASE, SECRET, SERVICE,
};
use crate::model::Node;

const ARGO: &str = "argoproj.io";
const CNPG: &str = "postgresql.cnpg.io";
const EXTERNAL_SECRETS: &str = "external-secrets.io";
const FLUX_IMAGES: &str = "image.toolkit.fluxcd.io";
const FLUX_NOTIFICATIONS: &str = "notification.toolkit.fluxcd.io";
const ISTIO: &str = "networking.istio.io";
const OLD_TRAEFIK: &str = "traefik.containo.us";
const TRAEFIK: &str = "traefik.io";

const FLUX_SOURCES: Source = Kinds(
    FLUX_SOURCE.0,
    &["GitRepository", "HelmRepository", "OCIRepository", "Bucket"],
);
const ISSUER: Source = Kinds("cert-manager.io", &["Issuer"]);
const POSTGRES: Source = Kinds(CNPG, &["Cluster"]);
const ROLLOUT: Source = Kinds(ARGO, &["Rollout"]);
const VIRTUAL_SERVICE: Source = Kinds(ISTIO, &["VirtualService"]);

const PROJECT: (&str, &str) = (ARGO, "AppProject");
const STORE: (&str, &str) = (EXTERNAL_SECRETS, "SecretStore");

#[rustfmt::skip]
pub static LINKS: &[Link] = &[
    link(Kinds(FLUX_IMAGES, &["ImagePolicy"]), "spec.imageRepositoryRef", (FLUX_IMAGES, "ImageRepository")).anywhere(),
    link(Kinds(FLUX_IMAGES, &["ImageUpdateAutomation"]), "spec.sourceRef", (FLUX_SOURCE.0, "GitRepository")).anywhere(),
    secret(Kinds(FLUX_IMAGES, &["ImageRepository"]), "spec.secretRef"),
    link(Kinds(FLUX_NOTIFICATIONS, &["Alert"]), "spec.providerRef", (FLUX_NOTIFICATIONS, "Provider")),
    secret(Kinds(FLUX_NOTIFICATIONS, &["Provider", "Receiver"]), "spec.secretRef"),
    link(Kinds(FLUX_SOURCE.0, &["HelmChart"]), "spec.sourceRef", FLUX_SOURCE).typed(GROUP_AND_KIND),
    secret(FLUX_SOURCES, "spec.secretRef"),
    link(FLUX_KUSTOMIZATION, "spec", ACCOUNT).by("serviceAccountName").absent(IfSlip),
    link(HELM_RELEASE, "spec", ACCOUNT).by("serviceAccountName").absent(IfSlip),

    link(Kinds(ARGO, &["Application"]), "spec", PROJECT).by("project").absent(IfSlip).unless(is_default_project),
    link(Kinds(ARGO, &["ApplicationSet"]), "spec.template.spec", PROJECT).by("project").absent(IfSlip).unless(is_default_project),
    link(ROLLOUT, "spec.workloadRef", DEPLOYMENT).typed(ApiVersion),
    link(ROLLOUT, "spec.strategy.blueGreen", SERVICE).by("activeService"),
    link(ROLLOUT, "spec.strategy.blueGreen", SERVICE).by("previewService"),
    link(ROLLOUT, "spec.strategy.canary", SERVICE).by("stableService"),
    link(ROLLOUT, "spec.strategy.canary", SERVICE).by("canaryService"),

    secret(ISSUER, "spec.acme.solvers[].dns01.cloudflare.apiTokenSecretRef"),
    secret(ISSUER, "spec.acme.solvers[].dns01.route53.secretAccessKeySecretRef"),
    secret(ISSUER, "spec.acme.solvers[].dns01.cloudDNS.serviceAccountSecretRef"),

    link(Kinds(EXTERNAL_SECRETS, &["ExternalSecret"]), "spec.secretStoreRef", STORE).typed(GROUP_AND_KIND),
    link(Kinds(EXTERNAL_SECRETS, &["ExternalSecret"]), "spec.data[].sourceRef.storeRef", STORE).typed(GROUP_AND_KIND),
    link(Kinds(EXTERNAL_SECRETS, &["ExternalSecret"]), "spec.target.template.templateFrom[].configMap", CONFIG_MAP),
    link(Kinds(EXTERNAL_SECRETS, &["PushSecret"]), "spec.secretStoreRefs[]", STORE).typed(GROUP_AND_KIND),
    secret(Kinds(EXTERNAL_SECRETS, &["PushSecret"]), "spec.selector.secret"),

    secret(Kinds("keda.sh", &["TriggerAuthentication"]), "spec.secretTargetRef[]"),
    link(Kinds("autoscaling.k8s.io", &["VerticalPodAutoscaler"]), "spec.targetRef", DEPLOYMENT).typed(ApiVersion).absent(IfSlip),
    link(Kinds("snapshot.storage.k8s.io", &["VolumeSnapshot"]), "spec.source", CLAIM).by("persistentVolumeClaimName").absent(IfSlip),

    traefik_service(TRAEFIK),
    traefik_service(OLD_TRAEFIK),
    middleware(TRAEFIK, &["IngressRoute"], "spec.routes[].middlewares[]"),
    middleware(OLD_TRAEFIK, &["IngressRoute"], "spec.routes[].middlewares[]"),
    middleware(TRAEFIK, &["Middleware"], "spec.chain.middlewares[]"),
    middleware(OLD_TRAEFIK, &["Middleware"], "spec.chain.middlewares[]"),
    secret(Kinds(TRAEFIK, &["IngressRoute", "IngressRouteTCP"]), "spec.tls").by("secretName"),
    secret(Kinds(OLD_TRAEFIK, &["IngressRoute", "IngressRouteTCP"]), "spec.tls").by("secretName"),

    link(VIRTUAL_SERVICE, "spec.gateways[]", (ISTIO, "Gateway")).by("").absent(IfSlip).unless(is_not_local_gateway),
    istio_host(VIRTUAL_SERVICE, "spec.http[].route[].destination").port(Own, &["port.number"]),
    istio_host(VIRTUAL_SERVICE, "spec.tcp[].route[].destination").port(Own, &["port.number"]),
    istio_host(Kinds(ISTIO, &["DestinationRule"]), "spec"),

    link(Kinds(CNPG, &["Backup", "ScheduledBackup", "Pooler", "Database"]), "spec.cluster", (CNPG, "Cluster")),
    secret(POSTGRES, "spec.superuserSecret"),
    secret(POSTGRES, "spec.bootstrap.initdb.secret"),
    secret(POSTGRES, "spec.managed.roles[].passwordSecret"),
    secret(POSTGRES, "spec.backup.barmanObjectStore.s3Credentials.accessKeyId"),
    secret(POSTGRES, "spec.backup.barmanObjectStore.s3Credentials.secretAccessKey"),
];

/// Credentials are mostly kept out of the repository.
const fn secret(source: Source, at: &'static str) -> Link {
    link(source, at, SECRET).absent(IfSlip)
}

const fn traefik_service(group: &'static str) -> Link {
    let routes = Kinds(
        group,
        &["IngressRoute", "IngressRouteTCP", "IngressRouteUDP"],
    );
    link(routes, "spec.routes[].services[]", SERVICE)
        .anywhere()
        .port(Own, &["port"])
        .absent(UnlessOperated)
        .unless(|to| is_of_provider(to) || to.get("kind").str_or("Service") != Some("Service"))
}

const fn middleware(group: &'static str, kinds: &'static [&'static str], at: &'static str) -> Link {
    link(Kinds(group, kinds), at, (group, "Middleware"))
        .anywhere()
        .unless(is_of_provider)
}

/// Only a short host is the name of a Service in the same namespace. A ServiceEntry may also have it.
const fn istio_host(source: Source, at: &'static str) -> Link {
    link(source, at, SERVICE)
        .by("host")
        .absent(IfSlip)
        .unless(|to| to.get("host").text().contains(['.', '*']))
}

/// Traefik reads `auth@file` from another of its providers.
fn is_of_provider(reference: Node<'_>) -> bool {
    reference.get("name").text().contains('@')
}

/// `mesh` stands for all sidecars, and a name with a slash or a dot has a namespace in it.
fn is_not_local_gateway(name: Node<'_>) -> bool {
    name.is("mesh") || name.text().contains(['/', '.'])
}

/// Argo CD makes that project itself.
fn is_default_project(spec: Node<'_>) -> bool {
    spec.get("project").is("default")
}
