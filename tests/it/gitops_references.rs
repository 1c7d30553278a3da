//! What an Argo CD project forbids, and names inside the resources of Flux and other popular projects.

use crate::support::Severity::{Error, Warning};
use crate::support::{Workspace, edit, lint};

const FORBIDDEN: &str = "forbidden-by-project";
const DANGLING: &str = "dangling-reference";

const PROJECT: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: shop, namespace: argocd}
spec:
  sourceRepos: ['https://example.com/shop/*']
  destinations: [{server: 'https://kubernetes.default.svc', namespace: 'shop-*'}]
";

const APPLICATION: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: shop
  source: {repoURL: 'https://example.com/shop/deploy.git', path: web}
  destination: {server: 'https://kubernetes.default.svc', namespace: shop-web}
";

const POLICY: &str = "\
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata: {name: shop-api, namespace: flux-system}
spec:
  imageRepositoryRef: {name: shop-api}
  policy: {semver: {range: 1.x}}
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageRepository
metadata: {name: shop-api, namespace: flux-system}
spec: {image: example.com/api, interval: 5m}
";

fn is_forbidden(manifests: &str) -> bool {
    !lint(manifests, "").of_rule(FORBIDDEN).is_empty()
}

fn repository() -> Workspace {
    let workspace = Workspace::new();
    workspace.git("init -q");
    workspace.git("remote add origin https://example.com/shop/deploy.git");
    workspace
}

#[test]
fn a_project_matches_sources_and_destinations_as_argo_cd_does() {
    const SOURCES: &str = "'https://example.com/shop/*'";
    const LOCAL: &str = "[{server: 'https://kubernetes.default.svc'";
    let both = format!("{PROJECT}---\n{APPLICATION}");
    assert!(!is_forbidden(&both));

    for (from, to, expected) in [
        (SOURCES, "'*'", false),
        (SOURCES, "'https://example.com/*'", true),
        (SOURCES, "'https://example.com/**'", false),
        (SOURCES, "'https://Example.com/shop/deploy'", false),
        (SOURCES, "'*', '!https://example.com/shop/deploy'", true),
        (SOURCES, "'!https://example.com/other'", false),
        ("'shop-*'", "'shop'", true),
        ("'shop-*'", "'shop-{web,db}'", false),
        ("'shop-*'", "'!kube-system'", false),
        (
            "'shop-*'}",
            "'*'}, {server: '*', namespace: '!*-web'}",
            true,
        ),
        (LOCAL, "[{server: 'https://edge.example.com'", true),
        (LOCAL, "[{name: edge", false),
        ("namespace: shop-web", "namespace: '${SPACE}'", false),
        (", namespace: shop-web", "", true),
    ] {
        assert_eq!(is_forbidden(&edit(&both, from, to)), expected, "{to}");
    }
}

#[test]
fn a_global_project_or_a_secret_adds_to_a_project() {
    let project = edit(PROJECT, "argocd}", "argocd, labels: {team: shop}}");
    let outside = edit(APPLICATION, "shop-web", "web");
    let both = format!("{project}---\n{outside}---\n");
    assert!(is_forbidden(&both));

    let global = edit(&edit(PROJECT, "name: shop", "name: all"), "shop-*", "*");
    let with_settings = |team: &str| {
        format!(
            "{both}{global}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: argocd-cm}}\ndata:\n  \
             globalProjects: '[{{projectName: all, labelSelector: {{matchLabels: {{team: {team}}}}}}}]'\n"
        )
    };
    assert!(!is_forbidden(&format!("{both}{global}")));
    assert!(!is_forbidden(&with_settings("shop")));
    assert!(is_forbidden(&with_settings("blog")));

    let with_cluster = |project: &str| {
        format!(
            "{both}apiVersion: v1\nkind: Secret\nstringData: {{project: {project}}}\n\
             metadata: {{name: edge, labels: {{argocd.argoproj.io/secret-type: cluster}}}}\n"
        )
    };
    assert!(!is_forbidden(&with_cluster("shop")));
    assert!(is_forbidden(&with_cluster("blog")));
}

#[test]
fn a_project_judges_the_kinds_and_namespaces_of_what_is_deployed() {
    const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}";
    const SPACE: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: shop-web}}";
    let elsewhere = edit(MAP, "name: web", "name: web, namespace: blog");

    for (object, list, expected) in [
        (MAP, "", 0),
        (&elsewhere, "", 1),
        (
            MAP,
            "namespaceResourceWhitelist: [{group: apps, kind: '*'}]",
            1,
        ),
        (
            MAP,
            "namespaceResourceBlacklist: [{group: '', kind: ConfigMap}]",
            1,
        ),
        (SPACE, "", 1),
        (
            SPACE,
            "clusterResourceWhitelist: [{group: '*', kind: '*'}]",
            0,
        ),
        (
            SPACE,
            "clusterResourceWhitelist: [{group: '', kind: Namespace, name: blog}]",
            1,
        ),
    ] {
        let report = repository()
            .write("argo/project.yaml", format!("{PROJECT}  {list}\n"))
            .write("argo/web.yaml", APPLICATION)
            .write("web/object.yaml", object)
            .report("check");
        assert_eq!(report.of_rule(FORBIDDEN).len(), expected, "{object} {list}");
    }
}

#[test]
fn a_change_to_a_project_or_its_application_is_checked_with_the_other() {
    let workspace = repository();
    workspace
        .write("projects/shop.yaml", edit(PROJECT, "shop-*", "blog-*"))
        .write("argo/web.yaml", APPLICATION)
        .write(
            "web/map.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}",
        );

    for file in ["projects/shop.yaml", "argo/web.yaml"] {
        let report = workspace.report(&format!("check {file}"));
        report.finds(Warning, FORBIDDEN).says("shop-web");
    }
}

#[test]
fn an_image_policy_and_its_marker_must_lead_somewhere() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: api}\nspec:\n  containers:\n  - name: api\n    \
               image: \"example.com/api:1\" # {\"$imagepolicy\": \"flux-system:shop-api\"}\n";
    let check = |policy: &str, pod: &str| {
        Workspace::new()
            .write("policy.yaml", policy)
            .write("pod.yaml", pod)
            .report("check")
    };
    check(POLICY, pod).never_finds(DANGLING);

    check(&edit(POLICY, "{name: shop-api}", "{name: shop-ap}"), pod)
        .finds(Warning, DANGLING)
        .says("ImageRepository flux-system/shop-ap");
    check(POLICY, &edit(pod, "shop-api", "shop-apy:tag"))
        .finds(Warning, DANGLING)
        .says("ImagePolicy shop-apy");
}

#[test]
fn a_traefik_route_names_a_service_and_its_port() {
    let route = "\
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: site, namespace: shop}
spec:
  routes:
  - {kind: Rule, match: 'Path(`/`)', services: [{name: web, port: 80}, {name: api@internal, kind: TraefikService}]}
  tls: {secretName: made-by-hand}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {ports: [{port: 80, targetPort: 8080}]}
";
    assert!(lint(route, "").findings.is_empty());
    lint(&edit(route, "web, port: 80", "web, port: 8080"), "").finds(Error, "missing-port");
    lint(&edit(route, "web, port: 80", "blog, port: 80"), "").finds(Warning, DANGLING);
}

#[test]
fn an_istio_gateway_is_missed_only_for_a_near_name() {
    let with_gateway = |name: &str| {
        let manifests = format!(
            "apiVersion: networking.istio.io/v1\nkind: VirtualService\nmetadata: {{name: web}}\n\
             spec: {{hosts: [web], gateways: [mesh, edge/shared, {name}]}}\n---\n\
             apiVersion: networking.istio.io/v1\nkind: Gateway\nmetadata: {{name: public}}\nspec: {{}}\n"
        );
        lint(&manifests, "")
    };
    with_gateway("public").never_finds(DANGLING);
    with_gateway("other").never_finds(DANGLING);
    with_gateway("pubilc").finds(Warning, DANGLING);
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_needs_the_config_map_that_the_others_give_their_base() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, \
               spec: {containers: [{name: a, image: a, envFrom: [{configMapRef: {name: settings}}]}]}}";
    let bare = "resources: [../base]\n";
    let full = format!("{bare}configMapGenerator: [{{name: settings, literals: [A=b]}}]\n");

    let workspace = Workspace::new();
    workspace
        .write("base/pod.yaml", pod)
        .write("base/kustomization.yaml", "resources: [pod.yaml]\n")
        .write("dev/kustomization.yaml", bare)
        .write("prod/kustomization.yaml", bare);
    workspace.report("check").never_finds(DANGLING);

    workspace.write("dev/kustomization.yaml", full);
    workspace.report("check").finds(Warning, DANGLING);
}

#[test]
#[ignore = "needs kustomize"]
fn one_object_without_the_namespace_of_many_is_forgotten() {
    let check = |stated: usize| {
        let mut accounts =
            "{apiVersion: v1, kind: ServiceAccount, metadata: {name: lone}}\n".to_owned();
        for number in 0..stated {
            accounts += &format!(
                "---\n{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: a{number}, namespace: shop}}}}\n"
            );
        }
        Workspace::new()
            .write("accounts.yaml", accounts)
            .write("kustomization.yaml", "resources: [accounts.yaml]\n")
            .report("check")
    };
    check(9).finds(Warning, "missing-namespace").says("9 other");
    check(3).never_finds("missing-namespace");
}

#[test]
#[ignore = "needs kustomize"]
fn a_dependency_that_is_commented_out_is_missed_beside_a_remote_source() {
    let kustomization = |name: &str, source: &str, rest: &str| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
             metadata: {{name: {name}, namespace: flux-system}}\n\
             spec: {{interval: 5m, prune: true, path: ./{name}, sourceRef: {{kind: GitRepository, name: {source}}}, {rest}}}\n"
        )
    };
    let map = |name| {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: shop}}}}")
    };
    let remote = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
                  metadata: {name: other, namespace: flux-system}\nspec: {interval: 5m, url: 'https://example.com/other'}\n";

    let report = repository()
        .write(
            "apps/kustomization.yaml",
            "resources:\n- web.yaml\n- cache.yaml\n- crds.yaml\n# - queue.yaml\n",
        )
        .write(
            "apps/web.yaml",
            kustomization("web", "flux-system", "dependsOn: [{name: queue}]"),
        )
        .write(
            "apps/queue.yaml",
            kustomization("queue", "flux-system", "dependsOn: [{name: cache}]"),
        )
        .write("apps/cache.yaml", kustomization("cache", "flux-system", ""))
        .write(
            "apps/crds.yaml",
            format!("{remote}---\n{}", kustomization("crds", "other", "")),
        )
        .write("web/map.yaml", map("web"))
        .write("queue/map.yaml", map("queue"))
        .write("cache/map.yaml", map("cache"))
        .report("check");

    assert_eq!(report.of_rule(DANGLING).len(), 1);
    report.finds(Warning, DANGLING).says("flux-system/queue");
}

#[test]
fn a_deployed_project_counts_beside_the_copy_that_bootstraps_it() {
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: mail}}\n";
    let first = edit(PROJECT, "'shop-*'", "'{shop-*,argocd}'");

    for (deployed, expected) in [(edit(PROJECT, "'shop-*'", "'*'"), 0), (first.clone(), 1)] {
        let workspace = repository();
        workspace
            .write("bootstrap/root.yaml", APPLICATION)
            .write("bootstrap/project.yaml", &first)
            .write("web/project.yaml", deployed)
            .write("web/account.yaml", account);

        assert_eq!(workspace.report("check").of_rule(FORBIDDEN).len(), expected);
    }
}

#[test]
fn a_finalizer_of_the_kinds_own_project_is_not_suspect() {
    for (name, expected) in [
        ("resources-finalizer.argocd.argoproj.io", 0),
        ("cleanup.example.com", 1),
    ] {
        let metadata = format!("namespace: argocd, finalizers: [{name}]");
        let report = lint(&edit(APPLICATION, "namespace: argocd", &metadata), "");
        assert_eq!(report.of_rule("suspect-value").len(), expected);
    }
}

#[test]
fn an_application_that_was_saved_from_a_cluster_is_not_held_to_the_project() {
    let outside = edit(APPLICATION, "shop-web", "web");
    let saved = edit(&outside, "argocd}", "argocd, resourceVersion: '7'}");
    let workspace = repository();
    workspace.write("argo/project.yaml", PROJECT);

    workspace.write("argo/web.yaml", outside);
    workspace.kcheck("check").says(FORBIDDEN);

    workspace.write("argo/web.yaml", saved);
    workspace.kcheck("check").never_says(FORBIDDEN);
}

#[test]
fn an_application_that_nothing_deploys_may_use_what_another_one_deploys() {
    let (policy, source) = POLICY.split_once("---\n").unwrap();
    let other = APPLICATION.replace("web", "sources");
    let workspace = repository();
    workspace
        .write("argo/web/app.yaml", APPLICATION)
        .write("argo/sources/app.yaml", other)
        .write("web/policy.yaml", policy);

    workspace.write("sources/source.yaml", source);
    workspace.kcheck("check").never_says(DANGLING);

    workspace.write("sources/source.yaml", source.replace("shop-api", "billing"));
    workspace.kcheck("check").says(DANGLING);
}
