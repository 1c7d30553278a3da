//! The last check of a sync: each of upstream's changes is in ours (the user's copy), or is listed in the sync's
//! report, called the account, with the reason why not.
//!
//! The account comes from `diff`, so a change that `diff` overlooks is neither made nor listed. This check finds such
//! changes with the simpler `meaning` module, and lists them as work for a person.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::laws::{is_identical, path_among};
use crate::diff::Comparison;
use crate::finding::{Change, Finding};
use crate::meaning::{Meaning, Merge, Omission};
use crate::model::certificate::CaBundle;
use crate::model::{Crds, Family, Identity, Node, Object, Path};
use crate::outcome::{AccountEntry, MergeOutcome, Task};
use crate::rules::upstream_change;
use crate::sync::entry_as_yaml;

/// One object in the base (the release that ours last followed), upstream and ours.
pub struct Versions<'a> {
    pub base: Family<'a>,
    pub upstream: Family<'a>,
    pub ours: Family<'a>,
}

/// A change that the account lacks.
pub struct Unaccounted {
    pub entry: AccountEntry,
    pub finding: Finding,
}

/// The changes that neither ours nor the account has. `is_mapped` says that the user maps upstream's names to others,
/// so that ours can have the base's text and yet match upstream's new text.
pub fn unaccounted<'a>(
    objects: &[Versions<'a>],
    account: &[AccountEntry],
    crds: &'a Crds<'a>,
    is_mapped: bool,
) -> Vec<Unaccounted> {
    let mut explained: HashMap<&Identity, Vec<&Path>> = HashMap::default();
    for entry in account {
        let claims_to_be_in_ours = entry.outcome == MergeOutcome::Taken
            || entry.outcome == MergeOutcome::Already && !is_mapped;
        if !claims_to_be_in_ours {
            explained
                .entry(&entry.object)
                .or_default()
                .push(&entry.path);
        }
    }

    let check = |object: &Versions<'a>| {
        let explained = explained
            .get(&*object.ours[0].identity)
            .map_or(&[][..], Vec::as_slice);
        unaccounted_in(object, explained, crds)
    };
    objects.par_iter().flat_map_iter(check).collect()
}

fn unaccounted_in<'a>(
    object: &Versions<'a>,
    explained: &[&Path],
    crds: &'a Crds<'a>,
) -> Vec<Unaccounted> {
    // Some branches of a template may be ours alone, and an object from a cluster holds what its server chose.
    let families = [object.base, object.upstream, object.ours];
    let is_plain = |family: &Family<'_>| family.len() == 1 && !family[0].is_server_dump();
    if !families.iter().all(is_plain) || is_identical(object.base, object.upstream) {
        return Vec::new();
    }

    let base = Meaning::of(object.base, crds);
    let upstream = Meaning::of(object.upstream, crds);
    let ours = Meaning::of(object.ours, crds);

    let mut by_path = std::collections::BTreeMap::new();
    for omission in Merge::new(&base, &upstream).omissions(&ours) {
        if omission.added.is_some_and(is_ca_placeholder) {
            continue;
        }
        let path = path_among(&families, omission.added.unwrap_or(omission.ours));

        if !explained.iter().any(|other| is_same_field(other, &path)) {
            by_path.entry(path).or_insert(omission);
        }
    }
    by_path
        .into_iter()
        .map(|(path, omission)| report(object.ours, path, &omission))
        .collect()
}

/// A caBundle with no certificate in it only holds a place, so a webhook lacks nothing without it.
fn is_ca_placeholder(node: Node<'_>) -> bool {
    node.name() == "caBundle"
        && matches!(
            CaBundle::read(node),
            CaBundle::Absent | CaBundle::Placeholder(_)
        )
}

/// Whether one path leads to the other, whatever the list items on the way.
fn is_same_field(one: &Path, other: &Path) -> bool {
    let section = |key| if key == "stringData" { "data" } else { key };
    one.keys()
        .zip(other.keys())
        .all(|(a, b)| section(a) == section(b))
}

fn report(ours: Family<'_>, path: Path, omission: &Omission<'_>) -> Unaccounted {
    let finding = upstream_change::of_omission(&ours[0], omission.ours, omission.added, &path);
    let task = Task {
        path: path.clone(),
        place: finding.place.clone(),
        text: omission
            .added
            .or(omission.replacement)
            .map(|upstream| entry_as_yaml(upstream, upstream.to_json())),
        is_waived: false,
    };

    let entry = AccountEntry {
        object: Arc::clone(&ours[0].identity),
        path,
        change: if omission.added.is_some() {
            Change::Added
        } else {
            Change::Changed
        },
        place: finding.place.clone(),
        outcome: MergeOutcome::Manual,
        tasks: vec![task],
    };
    Unaccounted { entry, finding }
}

/// Each object that upstream and ours surely have in common, with what it was in the base.
pub fn versions<'a>(
    base_to_upstream: &Comparison<'a>,
    upstream_to_ours: &Comparison<'a>,
) -> Vec<Versions<'a>> {
    let mut bases: HashMap<*const Object, Family<'a>> = HashMap::default();
    for pair in &base_to_upstream.pairs {
        bases.insert(pair.new.as_ptr(), pair.old);
    }

    let mut objects = Vec::new();
    for pair in &upstream_to_ours.pairs {
        if !pair.is_doubtful {
            let base = bases.get(&pair.old.as_ptr()).copied().unwrap_or_default();
            objects.push(Versions {
                base,
                upstream: pair.old,
                ours: pair.new,
            });
        }
    }
    objects
}
