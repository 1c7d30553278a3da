//! What a Flux Kustomization refuses to apply, although `kubectl apply` would take it. One such object stops all that
//! the Kustomization applies.

use super::Inputs;
use crate::finding::{Finding, Findings, Severity, rule};
use crate::model::{Crd, Deployer, Object, Tool};

rule!(pub MISSING_NAMESPACE = "missing-namespace", Error);
rule!(UNDECRYPTED_SECRET = "undecrypted-secret", Error);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some(deployer) = &object.deployer else {
        return;
    };
    // What would patch a deployer that is switched off is not known.
    if deployer.tool != Tool::FluxKustomization || deployer.is_switched_off {
        return;
    }
    let name = &deployer.name;

    if object.at("metadata.namespace").is_absent()
        && deployer.lacks("spec.targetNamespace")
        && is_namespaced(object, inputs) == Some(true)
        && !deployer.ignores(object)
    {
        let message = format!("it has no namespace, and {name} gives it none, so Flux refuses it");
        let finding = findings.report(MISSING_NAMESPACE, object.at("metadata.name"), message);
        finding.help("set metadata.namespace, or spec.targetNamespace in the Flux Kustomization");
        point_at(deployer, finding);

        // A tenant makes no namespaces, and the platform that applies its Kustomizations often gives them one.
        let makes_namespaces = inputs.bundle.of_kind("", "Namespace").next().is_some();
        if !makes_namespaces {
            finding.level(Severity::Note);
        }
    }

    if is_encrypted_secret(object) && deployer.lacks("spec.decryption") {
        let message =
            format!("SOPS encrypted it, and {name} has no decryption, so Flux refuses it");
        let finding = findings.report(UNDECRYPTED_SECRET, object.at("metadata.name"), message);
        finding.help("add spec.decryption, with provider: sops, to the Flux Kustomization");
        point_at(deployer, finding);
    }
}

/// `None` for a kind whose scope is not known.
pub fn is_namespaced(object: &Object, inputs: &Inputs<'_>) -> Option<bool> {
    if let Some(api) = object.api {
        return Some(api.namespaced);
    }

    let own_crd = inputs.crds.defining(object);
    let crd = own_crd.or_else(|| Some(Crd::popular(object)?.0));
    Some(crd?.object.at("spec.scope").str()? == "Namespaced")
}

fn is_encrypted_secret(object: &Object) -> bool {
    let decrypt = object.annotation("kustomize.toolkit.fluxcd.io/decrypt");
    object.is("", "Secret")
        && object.at("sops").exists()
        && !decrypt.text().eq_ignore_ascii_case("disabled")
}

/// Shows the Kustomization. If nothing here applies that, a patch from elsewhere may add what it lacks.
fn point_at(deployer: &Deployer, finding: &mut Finding) {
    if let Some(definition) = &deployer.definition {
        finding.related(definition.at("metadata.name").place(), "this applies it");
    }
    if deployer.parent().is_none() {
        finding.downgrade("unless the Kustomization is patched outside this repository");
    }
}
