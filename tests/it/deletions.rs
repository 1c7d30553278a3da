//! What a commit deletes, and what the server asks of an update.

use crate::support::Severity::{Error, Warning};
use crate::support::{Report, Workspace, compare, edit};

const CLAIM: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads, namespace: shop}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";

const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shop}\n";

const SET: &str = "\
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Cart, plural: carts}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations: [{rule: '!has(self.spec.open) || has(self.status)'}]
        properties:
          status: {type: object}
          spec:
            type: object
            properties:
              open: {type: boolean}
              note: {type: string}
              size: {type: integer, maximum: 10}
              tags: {type: array, items: {type: string, maxLength: 3}}
";

fn committing(old: &str, new: &str) -> Report {
    let workspace = Workspace::new();
    workspace
        .write("app/map.yaml", MAP)
        .write("app/all.yaml", old)
        .commit();
    workspace.write("app/all.yaml", new).git("add -A");
    workspace.report("check --staged")
}

#[test]
fn a_claim_that_goes_is_an_error_unless_the_cluster_s_copy_says_to_keep_it() {
    committing(CLAIM, "")
        .finds(Error, "data-loss")
        .says("its volume's data");
    committing(CLAIM, &edit(CLAIM, "shop", "store"))
        .finds(Error, "data-loss")
        .is_at("app/all.yaml", Some(3));
    let kept = edit(
        CLAIM,
        "shop}",
        "shop, annotations: {helm.sh/resource-policy: keep}}",
    );
    committing(&kept, "").never_finds("data-loss");
    committing(CLAIM, &edit(&kept, "uploads", "files")).finds(Error, "data-loss");
    committing(CRD, "")
        .finds(Error, "data-loss")
        .says("every Cart");
    compare(&format!("{MAP}---\n{CLAIM}"), MAP).never_finds("data-loss");
}

#[test]
fn a_stateful_set_loses_its_claims_only_under_a_new_name_or_by_its_policy() {
    committing(SET, &SET.replacen("name: db", "name: main", 1))
        .finds(Error, "data-loss")
        .says("data-db-0");
    committing(SET, "").never_finds("data-loss");
    let deleting =
        format!("{SET}  persistentVolumeClaimRetentionPolicy: {{whenDeleted: Delete}}\n");
    committing(&deleting, "").finds(Error, "data-loss");
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_claim_that_moves_to_another_unit_is_not_lost_but_one_that_another_always_had_is() {
    for (others, is_lost) in [("[map.yaml]", false), ("[map.yaml, claim.yaml]", true)] {
        let workspace = Workspace::new();
        for (unit, resources) in [("a", "[map.yaml, claim.yaml]"), ("b", others)] {
            workspace
                .write(&format!("{unit}/map.yaml"), MAP)
                .write(&format!("{unit}/claim.yaml"), CLAIM);
            workspace.write(
                &format!("{unit}/kustomization.yaml"),
                format!("resources: {resources}\n"),
            );
        }
        workspace
            .commit()
            .write("a/kustomization.yaml", "resources: [map.yaml]\n")
            .git("rm -q a/claim.yaml");
        workspace
            .write(
                "b/kustomization.yaml",
                "resources: [map.yaml, claim.yaml]\n",
            )
            .git("add -A");
        assert_eq!(
            !workspace
                .report("check --staged")
                .of_rule("data-loss")
                .is_empty(),
            is_lost
        );
    }
}

fn updating(old: &str, new: &str, flags: &str) -> Report {
    let cart = |spec| {
        format!("apiVersion: example.com/v1\nkind: Cart\nmetadata: {{name: a}}\nspec: {{{spec}}}\n")
    };
    let workspace = Workspace::new();
    workspace
        .write("crd.yaml", CRD)
        .write("cart.yaml", cart(old))
        .commit()
        .write("cart.yaml", cart(new));
    workspace.report(&format!(
        "lint cart.yaml --crds crd.yaml --since HEAD {flags}"
    ))
}

#[test]
fn an_update_may_keep_a_stored_value_that_a_create_may_not_have() {
    updating("size: 20", "size: 20, note: a", "").finds(Warning, "invalid-value");
    updating("size: 20", "size: 20, note: a", "--kube-version 1.29..1.31")
        .finds(Error, "invalid-value");
    updating("size: 20", "size: 15", "").finds(Error, "invalid-value");
    updating("tags: [long]", "tags: [long, a]", "").finds(Error, "invalid-value");
    updating("size: 1", "open: true", "")
        .finds(Warning, "failed-rule")
        .says("stored status");
}

#[test]
fn a_text_laid_out_anew_is_no_drift_and_still_changes_an_immutable_field() {
    let frozen = format!("{MAP}immutable: true\ndata: {{a.json: '{{\"a\":1}}'}}\n");
    compare(&frozen, &edit(&frozen, ":1", ": 1"))
        .has_no_drift()
        .finds(Error, "immutable-field");
    let thawed = edit(&frozen, "true", "false");
    compare(&thawed, &edit(&thawed, ":1", ": 1")).has_no_errors();
}

#[test]
fn only_a_whole_folder_name_marks_an_example() {
    for (file, severity) in [
        ("demo/claim.yaml", Warning),
        ("demolition/claim.yaml", Error),
        ("docs-claim.yaml", Error),
    ] {
        let workspace = Workspace::new();
        workspace
            .write(file, CLAIM)
            .commit()
            .edit(file, "uploads", "files");

        workspace
            .report("check --since HEAD")
            .finds(severity, "data-loss");
    }
}

/// A cluster that lists a Flux Kustomization `shop`, whose overlay has a base with a claim.
fn flux_cluster(prune: bool) -> Workspace {
    let shop = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: shop, namespace: flux-system}}\n\
         spec: {{interval: 1m, path: ./overlay, prune: {prune}, sourceRef: {{kind: GitRepository, name: flux-system}}}}\n"
    );

    let workspace = Workspace::new();
    workspace
        .write(
            "clusters/one/kustomization.yaml",
            "resources:\n- map.yaml\n- shop.yaml\n",
        )
        .write("clusters/one/map.yaml", edit(MAP, "shop", "cluster"))
        .write("clusters/one/shop.yaml", shop)
        .write(
            "overlay/kustomization.yaml",
            "resources:\n- map.yaml\n- ../storage\n",
        )
        .write("overlay/map.yaml", MAP)
        .write("storage/kustomization.yaml", "resources: [claim.yaml]\n")
        .write("storage/claim.yaml", CLAIM)
        .commit();
    workspace
}

#[test]
#[ignore = "extra: needs kustomize"]
fn flux_deletes_what_it_no_longer_applies_although_the_files_stay() {
    for (file, line) in [
        ("clusters/one/kustomization.yaml", "- shop.yaml"),
        ("overlay/kustomization.yaml", "- ../storage"),
    ] {
        let pruning = flux_cluster(true);
        pruning.edit(file, line, &format!("# {line}"));
        pruning
            .report("check --since HEAD")
            .finds(Error, "data-loss");

        let not_pruning = flux_cluster(false);
        not_pruning.edit(file, line, &format!("# {line}"));
        not_pruning
            .report("check --since HEAD")
            .never_finds("data-loss");
    }
}

#[test]
#[ignore = "extra: needs kustomize"]
fn a_base_that_flux_still_applies_may_move() {
    let workspace = flux_cluster(true);
    workspace.git("mv storage disks");
    workspace.edit("overlay/kustomization.yaml", "storage", "disks");

    workspace
        .report("check --since HEAD")
        .never_finds("data-loss");
}

#[test]
fn a_set_that_one_of_its_own_applications_applies_still_prunes() {
    let set = "\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  generators:
  - list: {elements: [{name: argocd}, {name: shop}]}
  template:
    metadata: {name: '{{name}}'}
    spec:
      project: default
      source: {repoURL: 'https://example.com/cluster.git', path: '{{name}}'}
      destination: {server: 'https://kubernetes.default.svc', namespace: '{{name}}'}
      syncPolicy: {automated: {prune: true}}
";
    let workspace = Workspace::new();
    workspace
        .write("argocd/set.yaml", set)
        .write("shop/map.yaml", MAP)
        .write("shop/claim.yaml", CLAIM)
        .commit()
        .git("remote add origin https://example.com/cluster.git");

    workspace.git("rm -q shop/claim.yaml");
    workspace.report("check --staged").finds(Error, "data-loss");
}
