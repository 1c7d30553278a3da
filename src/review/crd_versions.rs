//! The versions that a CRD serves and stores.

use super::transition::{Transition, shown};
use crate::finding::{Phrase, Topic, Weight};
use crate::model::{Crd, CrdVersion};

pub fn tell(transition: &mut Transition<'_>) {
    let [Some(old), Some(new)] =
        [transition.old, transition.new].map(|side| side.and_then(Crd::of))
    else {
        return;
    };
    let told = transition.find(|it| {
        let keys: Vec<&str> = it.path.keys().take(4).collect();
        matches!(
            keys[..],
            ["spec", "version" | "versions"] | ["spec", "versions", "served" | "storage"]
        )
    });
    if told.is_empty() || old.has_unknown_versions() || new.has_unknown_versions() {
        return;
    }
    let names = |crd: Crd<'_>, is_wanted: fn(&CrdVersion<'_>) -> bool| -> Vec<String> {
        crd.versions()
            .into_iter()
            .filter(is_wanted)
            .map(|version| shown(version.name))
            .collect()
    };
    let [had, has] = [old, new].map(|crd| names(crd, |_| true));
    let [served, serves] =
        [old, new].map(|crd| names(crd, |version| version.served != Some(false)));
    let [stored, stores] =
        [old, new].map(|crd| names(crd, |version| version.storage == Some(true)));
    let only = |own: &[String], other: &[String]| {
        own.iter()
            .filter(|it| !other.contains(it))
            .cloned()
            .collect::<Vec<_>>()
    };
    let (gained, lost) = (only(&has, &had), only(&had, &has));
    let events = [
        (
            "stopped serving ",
            only(&only(&served, &serves), &lost),
            Weight::Risky,
        ),
        (
            "began serving ",
            only(&only(&serves, &served), &gained),
            Weight::Usual,
        ),
        ("lost version ", lost, Weight::Risky),
        ("gained version ", gained, Weight::Usual),
    ];
    let (mut clauses, mut weight) = (Vec::new(), Weight::Notable);
    for (words, versions, own_weight) in events
        .into_iter()
        .filter(|(_, versions, _)| !versions.is_empty())
    {
        clauses.push(Phrase::own(words).quote_all(versions, 4));
        weight = weight.max(own_weight);
    }
    if let ([from], [to]) = (&stored[..], &stores[..])
        && from != to
    {
        clauses.push(
            Phrase::own("moved storage from ")
                .quote(from)
                .say(" to ")
                .quote(to),
        );
        weight = Weight::Risky;
    }
    if !clauses.is_empty() {
        transition
            .tell(
                Topic::Crds,
                Phrase::default().list(clauses, "; ", usize::MAX),
                &told,
            )
            .weigh(weight);
    }
}
