//! What the ledger must know of permissions, so that an older entry covers no new one.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::diff::rbac;
use crate::finding::{Change, Drift, Side};
use crate::model::Bundle;
use crate::template::hole;

const RBAC: &str = "rbac.authorization.k8s.io";
/// With `rules`, the fields that give permissions.
const BINDING: [&str; 3] = ["roleRef", "subjects", "aggregationRule"];

/// Whether upstream gives a permission here that ours does not.
pub fn is_upstreams_grant(drift: &Drift) -> bool {
    if drift.change == Change::Added {
        return false;
    }
    if drift.object.group() == RBAC {
        return drift
            .path
            .keys()
            .next()
            .is_none_or(|key| key == "rules" || BINDING.contains(&key));
    }

    // Another object may hold a role's rules, as a ClusterServiceVersion does.
    let is_rule = |value: &Value| value["verbs"].is_array() || value[0]["verbs"].is_array();
    drift.path.keys().last() == Some("rules")
        && drift
            .upstream
            .as_ref()
            .is_some_and(|side| is_rule(&side.value))
}

/// A whole object has no value. A role or binding that only ours has gets what it grants as one.
pub fn with_own_grants<'a>(drift: &'a Drift, ours: &Bundle) -> Cow<'a, Drift> {
    let is_own_rbac =
        drift.change == Change::Added && drift.path.is_root() && drift.object.group() == RBAC;
    let Some(side) = drift.ours.as_ref().filter(|_| is_own_rbac) else {
        return Cow::Borrowed(drift);
    };
    let forms = || {
        ours.of_kind(RBAC, &drift.object.kind)
            .filter(|form| form.identity == drift.object)
    };
    let grants = forms()
        .flat_map(|form| form.at("rules").items())
        .flat_map(rbac::grants_of);
    let grants: BTreeSet<[Cow<'_, str>; 4]> =
        grants.map(|grant| grant.map(hole::display)).collect();
    let grants: Vec<rbac::Grant<'_>> = grants
        .iter()
        .map(|grant| grant.each_ref().map(|part| &**part))
        .collect();
    let mut value = Map::new();
    value.extend(
        (!grants.is_empty()).then(|| ("rules".to_owned(), rbac::rules_for(&grants).into())),
    );
    for key in BINDING {
        let written = forms()
            .map(|form| form.at(key))
            .filter(|node| node.exists());
        value.extend(
            written
                .max_by_key(|node| node.len())
                .map(|node| (key.to_owned(), node.to_json())),
        );
    }
    Cow::Owned(Drift {
        ours: Some(Side {
            value: Value::Object(value),
            place: side.place.clone(),
        }),
        ..drift.clone()
    })
}
