//! Rules know how an object is applied, and a change that is meant has a way through.

use crate::support::Severity::{Error, Note, Warning};
use crate::support::{Report, Workspace, edit};

const CLAIM: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads, namespace: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";

const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop, namespace: shop}\n";

const JOB: &str = "\
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: 'app:1'}]}}
";

const URL: &str = "https://example.com/shop/fleet.git";
const FINALIZER: &str = ", finalizers: [resources-finalizer.argocd.argoproj.io]";
const AUTOMATED: &str = "syncPolicy: {automated: {prune: true}}";

fn kustomization(name: &str, path: &str, fields: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{interval: 1m, path: ./{path}, sourceRef: {{kind: GitRepository, name: flux-system}}, {fields}}}\n"
    )
}

fn application(name: &str, path: &str, metadata: &str, fields: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd{metadata}}}\n\
         spec: {{project: default, destination: {{server: 'https://kubernetes.default.svc', namespace: shop}}, \
         source: {{repoURL: '{URL}', path: {path}}}, {fields}}}\n"
    )
}

/// A cluster whose `root` applies `shop`, which applies a claim, a Job and a ConfigMap.
fn cluster(root: &str, shop: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("clusters/one/root.yaml", root)
        .write("clusters/one/shop.yaml", shop)
        .write("shop/claim.yaml", CLAIM)
        .write("shop/job.yaml", JOB)
        .write("shop/map.yaml", MAP)
        .commit()
        .git(&format!("remote add origin {URL}"));
    workspace
}

fn flux(root_fields: &str, shop_fields: &str) -> Workspace {
    let root = kustomization("root", "clusters/one", root_fields);
    cluster(&root, &kustomization("shop", "shop", shop_fields))
}

fn argo(shop: &str) -> Workspace {
    cluster(&application("root", "clusters/one", "", AUTOMATED), shop)
}

fn staged(workspace: &Workspace) -> Report {
    workspace.git("add -A");
    workspace.report("check --staged")
}

fn losses(workspace: &Workspace) -> usize {
    staged(workspace).of_rule("data-loss").len()
}

#[test]
fn a_removed_kustomization_deletes_as_it_and_its_parent_say() {
    for (root, shop, expected) in [
        ("prune: true", "prune: true", 1),
        ("prune: false", "prune: true", 0),
        ("prune: true", "prune: false", 0),
        ("prune: true", "prune: false, deletionPolicy: Delete", 1),
        ("prune: true", "prune: true, deletionPolicy: Orphan", 0),
        ("prune: true", "prune: true, suspend: true", 0),
    ] {
        let removed = flux(root, shop);
        removed.git("rm -q clusters/one/shop.yaml");
        assert_eq!(losses(&removed), expected, "removed: {root}; {shop}");

        let renamed = flux(root, shop);
        renamed.edit("clusters/one/shop.yaml", "name: shop", "name: store");
        assert_eq!(losses(&renamed), expected, "renamed: {root}; {shop}");
    }
}

#[test]
fn a_claim_may_move_within_its_cluster_and_nowhere_else() {
    for (folder, expected) in [("mail", 0), ("other", 1), ("attic", 1)] {
        let workspace = flux("prune: true", "prune: true");
        workspace
            .write(
                "clusters/one/mail.yaml",
                kustomization("mail", "mail", "prune: true"),
            )
            .write(
                "clusters/two/other.yaml",
                kustomization("other", "other", "prune: true"),
            )
            .write("mail/map.yaml", edit(MAP, "name: shop", "name: mail"))
            .write("other/map.yaml", MAP)
            .commit()
            .write(&format!("{folder}/claim.yaml"), CLAIM)
            .git("rm -q shop/claim.yaml");

        assert_eq!(losses(&workspace), expected, "{folder}");
    }
}

#[test]
fn a_cluster_that_leaves_the_repository_prunes_nothing() {
    let workspace = flux("prune: true", "prune: true");
    workspace.git("rm -rq clusters");

    assert_eq!(losses(&workspace), 0);
}

#[test]
fn the_last_app_of_a_remote_cluster_takes_its_claim_with_it() {
    let local = application("shop", "shop", FINALIZER, AUTOMATED);
    let workspace = argo(&edit(&local, "kubernetes.default.svc", "edge.example.com"));
    workspace.git("rm -q clusters/one/shop.yaml");

    staged(&workspace)
        .finds(Error, "data-loss")
        .says("Application argocd/shop");
}

#[test]
fn argo_prunes_by_its_policy_and_deletes_by_its_finalizer() {
    for (policy, severity) in [(AUTOMATED, Error), ("", Warning)] {
        let workspace = argo(&application("shop", "shop", "", policy));
        workspace.git("rm -q shop/claim.yaml");
        staged(&workspace).finds(severity, "data-loss");
    }

    let spares = "syncPolicy: {syncOptions: [Delete=false]}";
    for (metadata, policy, expected) in [
        (FINALIZER, "", 1),
        ("", AUTOMATED, 0),
        (FINALIZER, spares, 0),
    ] {
        let workspace = argo(&application("shop", "shop", metadata, policy));
        workspace.git("rm -q clusters/one/shop.yaml");
        assert_eq!(losses(&workspace), expected, "{metadata} {policy}");
    }
}

#[test]
fn an_application_that_its_set_no_longer_generates_is_deleted() {
    for (policy, expected) in [
        ("{}", 1),
        ("{preserveResourcesOnDeletion: true}", 0),
        ("{applicationsSync: create-update}", 0),
    ] {
        let set = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: apps, namespace: argocd}}\n\
             spec:\n  syncPolicy: {policy}\n  generators: [{{list: {{elements: [{{app: shop}}, {{app: mail}}]}}}}]\n  \
             template:\n    metadata: {{name: '{{{{app}}}}'}}\n    spec:\n      project: default\n      \
             destination: {{server: 'https://kubernetes.default.svc', namespace: shop}}\n      \
             source: {{repoURL: '{URL}', path: '{{{{app}}}}'}}\n"
        );
        let workspace = argo(&set);
        workspace
            .write("mail/map.yaml", edit(MAP, "name: shop", "name: mail"))
            .commit()
            .edit("clusters/one/shop.yaml", "{app: shop}, ", "");

        let report = staged(&workspace);
        assert_eq!(report.errors().len(), expected, "{policy}");
        assert_eq!(report.of_rule("data-loss").len(), expected, "{policy}");
    }
}

#[test]
#[ignore = "extra: needs helm"]
fn a_helm_release_under_a_new_name_is_uninstalled_first() {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: shop, namespace: shop}\n\
        spec: {interval: 1m, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}}\n";

    for (name, expected) in [("store", 1), ("shop", 0)] {
        let workspace = cluster(
            &kustomization("root", "clusters/one", "prune: true"),
            release,
        );
        workspace
            .write(
                "chart/Chart.yaml",
                "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
            )
            .write("chart/templates/claim.yaml", CLAIM)
            .commit()
            .edit(
                "clusters/one/shop.yaml",
                "interval: 1m",
                &format!("interval: 1m, releaseName: {name}"),
            );

        assert_eq!(losses(&workspace), expected, "{name}");
    }
}

#[test]
fn force_replaces_a_job_and_empties_a_claim() {
    let workspace = flux("prune: true", "prune: true, force: true");

    workspace.edit("shop/job.yaml", "app:1", "app:2");
    staged(&workspace).never_finds("immutable-field");

    workspace.edit("shop/claim.yaml", "ReadWriteOnce", "ReadWriteMany");
    staged(&workspace)
        .finds(Error, "immutable-field")
        .says("its volume's data");
}

#[test]
fn a_job_that_expires_is_still_there_if_flux_makes_it_again() {
    let expiring = format!("{JOB}  ttlSecondsAfterFinished: 60\n");

    for (file, severity) in [("shop/job.yaml", Error), ("by-hand/job.yaml", Warning)] {
        let workspace = flux("prune: true", "prune: true");
        workspace
            .write(file, &expiring)
            .commit()
            .edit(file, "app:1", "app:2");
        staged(&workspace).finds(severity, "immutable-field");
    }
}

#[test]
fn only_client_side_apply_has_a_size_limit() {
    let large = format!("{MAP}data: {{rows: {}}}\n", "x".repeat(300_000));
    let on_server = "syncPolicy: {syncOptions: [ServerSideApply=true]}";

    for (workspace, expected) in [
        (flux("prune: true", "prune: true"), 0),
        (argo(&application("shop", "shop", "", on_server)), 0),
        (argo(&application("shop", "shop", "", "")), 1),
    ] {
        workspace.write("shop/map.yaml", &large);
        assert_eq!(
            workspace
                .report("check")
                .of_rule("too-large-to-apply")
                .len(),
            expected
        );
    }
}

#[test]
fn a_variable_that_is_escaped_or_has_a_default_needs_no_value() {
    let workspace = flux(
        "prune: true",
        "prune: true, postBuild: {substitute: {A: b}}",
    );

    for (value, expected) in [("${B}", 1), ("${A}", 0), ("$${B}", 0), ("${B:=c}", 0)] {
        workspace.write("shop/map.yaml", format!("{MAP}data:\n  key: x{value}\n"));
        let report = workspace.report("check");
        assert_eq!(report.of_rule("unset-variable").len(), expected, "{value}");
    }
}

#[test]
fn a_variable_in_the_value_of_another_is_not_the_object_s_fault() {
    let workspace = flux(
        "prune: true",
        "prune: true, postBuild: {substitute: {A: '${B}'}}",
    );
    workspace.write(
        "shop/map.yaml",
        format!("{MAP}# Not ${{B}}.\ndata:\n  key: x${{A}}\n  other: $${{C}} # ${{B}}\n"),
    );

    workspace.report("check").never_finds("unset-variable");
}

/// Runs the command that the help of a check's first error names.
fn follow_help(workspace: &Workspace, check: &str) {
    let run = workspace.kcheck(&format!("{check} --format json"));
    let report = run.exits(1).json();
    let help = report["findings"][0]["help"].as_str().unwrap();

    let command = help.split('`').nth(1).unwrap();
    workspace
        .kcheck(command.strip_prefix("kcheck ").unwrap())
        .exits(0);
    workspace.git("add -A");
}

#[test]
fn the_command_in_the_help_lets_one_change_through() {
    for check in [
        "check --staged",
        "check --since HEAD",
        "lint shop --since HEAD",
    ] {
        let workspace = flux("prune: true", "prune: true");
        workspace
            .edit("shop/job.yaml", "app:1", "app:2")
            .git("rm -q shop/claim.yaml");
        workspace.git("add -A");

        follow_help(&workspace, check);
        workspace
            .report(check)
            .never_finds("data-loss")
            .has_no_errors();

        // The pull request that holds the commit passes too.
        workspace
            .commit()
            .write("shop/claim.yaml", edit(CLAIM, "uploads", "files"));
        workspace
            .commit()
            .kcheck("check --since HEAD~2 --fail-on warning")
            .exits(0);

        // The same removal needs its own entry when it happens again.
        workspace.write("shop/claim.yaml", CLAIM);
        workspace.commit().git("rm -q shop/claim.yaml");
        follow_help(&workspace, check);
        workspace.kcheck(check).exits(0);
    }
}

#[test]
fn accepting_a_removal_makes_no_error_of_a_pair_s_drift() {
    let workspace = Workspace::new();
    workspace
        .write(
            "kcheck.toml",
            "version = 1\n[pairs.shop]\nupstream = \"upstream\"\nours = \"ours\"\n",
        )
        .write("upstream/map.yaml", MAP)
        .write("ours/map.yaml", format!("{MAP}data: {{a: b}}\n"))
        .write("ours/claim.yaml", CLAIM)
        .commit()
        .git("rm -q ours/claim.yaml");

    follow_help(&workspace, "check --staged");
    workspace.kcheck("check --staged").exits(0);
    assert!(!workspace.read("kcheck-drift.yaml").contains("ConfigMap"));

    workspace
        .commit()
        .kcheck("accept --since HEAD --prune")
        .exits(0);
    workspace.kcheck("check").exits(0);
}

#[test]
fn the_gate_fails_for_a_new_fault_and_not_for_an_old_one() {
    let workspace = Workspace::new();
    workspace
        .write(
            "kcheck.toml",
            "version = 1\n[rules]\nwrong-type = \"error\"\n",
        )
        .write("map.yaml", format!("{MAP}data:\n  port: 80\n"))
        .commit()
        .git("mv map.yaml settings.yaml");

    workspace.kcheck("check").exits(1);
    workspace
        .kcheck("check --since HEAD --fail-on warning")
        .exits(0);
    workspace
        .report("check --since HEAD")
        .finds(Note, "wrong-type");

    workspace.edit("settings.yaml", "port: 80", "port: 80\n  workers: 4");
    let report = workspace.report("check --since HEAD");
    assert_eq!(report.errors().len(), 1);
    report.errors()[0].says("workers");
}
