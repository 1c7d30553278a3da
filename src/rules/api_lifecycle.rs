//! A built-in API must be served by every Kubernetes version in the range.

use super::Inputs;
use crate::catalog::{self, Api, VersionSet};
use crate::finding::{Findings, Remedy, rule};
use crate::model::{Object, canonical_group};

rule!(pub API_REMOVED = "api-removed", Error);
rule!(API_NOT_YET_SERVED = "api-not-yet-served", Error);
rule!(API_OFF_BY_DEFAULT = "api-off-by-default", Warning);
rule!(pub API_DEPRECATED = "api-deprecated", Warning);
check!(Object, check);

fn check(object: &Object, inputs: &Inputs<'_>, findings: &mut Findings<'_>) {
    let (Some(api), Some(versions)) = (object.api, inputs.versions(object)) else {
        return;
    };
    let deprecation = api
        .deprecated_in
        .filter(|since| Some(*since) <= versions.last());
    if api.on_by_default.covers(versions) && deprecation.is_none() {
        return;
    }
    let removal = api.removed_in();
    let (rule, fault) = match (
        removal.filter(|gone| Some(*gone) <= versions.last()),
        api.served.first(),
    ) {
        (Some(gone), _) => (API_REMOVED, format!("was removed in Kubernetes {gone}")),
        (_, Some(first)) if !api.served.covers(versions) => {
            let lacking = versions.without(api.served);
            (
                API_NOT_YET_SERVED,
                format!("is not served by Kubernetes {lacking}: it came in {first}"),
            )
        }
        _ => {
            let end = removal.map_or(String::new(), |gone| format!(", and is removed in {gone}"));
            match deprecation.filter(|_| api.on_by_default.covers(versions)) {
                Some(since) => (API_DEPRECATED, format!("is deprecated since {since}{end}")),
                None => {
                    let off = versions.without(api.on_by_default);
                    (
                        API_OFF_BY_DEFAULT,
                        format!("is off by default in Kubernetes {off}{end}"),
                    )
                }
            }
        }
    };
    let message = format!("{} {} {fault}", api.api_version(), api.kind);
    let finding = findings
        .add(rule, object.at("apiVersion"), message)
        .help(advice(api, versions));
    finding.remedy = (rule != API_OFF_BY_DEFAULT).then(|| Remedy::Move(replacement(api, versions)));
}

/// The other versions of the same kind, best first.
fn alternatives(api: &Api) -> Vec<&'static Api> {
    let group = canonical_group(api.group, api.kind);
    let is_kin = |other: &&Api| *other != api && canonical_group(other.group, other.kind) == group;
    let mut kin: Vec<&Api> = catalog::apis_of_kind(api.kind).filter(is_kin).collect();
    kin.sort_by_key(|other| {
        std::cmp::Reverse((
            other.on_by_default.last(),
            other.served.last(),
            other.served.first(),
        ))
    });
    kin
}

/// The version to move to: one that every cluster in the range serves with no flag.
pub fn replacement(api: &Api, versions: VersionSet) -> Option<&'static Api> {
    let lasts_longer = |other: &&Api| {
        other.served.last() >= api.served.last() || !api.on_by_default.covers(versions)
    };
    alternatives(api)
        .into_iter()
        .filter(lasts_longer)
        .find(|other| other.on_by_default.covers(versions))
}

fn advice(api: &Api, versions: VersionSet) -> String {
    if let Some(other) = replacement(api, versions) {
        return format!(
            "use {}, which Kubernetes {versions} serves",
            other.api_version()
        );
    }
    let alternatives = alternatives(api);
    if let Some(other) = alternatives
        .iter()
        .find(|other| other.served.covers(versions) && !api.served.covers(versions))
    {
        return format!(
            "use {}, and turn it on with the server's --runtime-config",
            other.api_version()
        );
    }
    let usable = alternatives
        .iter()
        .filter(|other| !other.on_by_default.is_empty());
    let usable: Vec<String> = usable
        .map(|other| format!("{} on {}", other.api_version(), other.on_by_default))
        .collect();
    match api.kind {
        "PodSecurityPolicy" => {
            "use Pod Security Admission, which labels on the Namespace turn on".to_owned()
        }
        "Endpoints" => "use a discovery.k8s.io/v1 EndpointSlice".to_owned(),
        _ if !usable.is_empty() => {
            format!(
                "no other version is served by all of {versions}; there is {}",
                usable.join(", ")
            )
        }
        _ if api.served.covers(versions) => {
            "the cluster must turn it on with --runtime-config".to_owned()
        }
        _ => format!(
            "no version of {} is served by Kubernetes {versions}",
            api.kind
        ),
    }
}
