//! Objects that come, go, take another name, or cannot be updated in place.

use super::facts::{Subject, distinct};
use super::roles;
use super::transition::{Transition, shown};
use crate::diff::Difference;
use crate::finding::{Phrase, Topic, Weight};
use crate::rules::{self, Inputs};

/// Deleting one of these deletes data.
const HOLD_DATA: [&str; 4] = [
    "Namespace",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
];

pub fn tell_changed(transition: &mut Transition<'_>, inputs: &Inputs<'_>) {
    recreated(transition, inputs);
    renamed(transition);
    moved(transition);
}

/// For an object that only one side has.
pub fn tell_whole(transition: &mut Transition<'_>) {
    let object = transition.object();
    // The lines on a role, a binding or a webhook have said that it came or went.
    if !transition.facts.is_empty()
        && (object.group() == roles::GROUP || object.is_webhook_configuration())
    {
        return;
    }
    let (words, weight) = match transition.new {
        Some(_) => ("added", Weight::Notable),
        None if HOLD_DATA.contains(&object.kind()) => {
            ("removed, with the data that they hold", Weight::Risky)
        }
        None => ("removed", Weight::Notable),
    };
    let topic = if transition.is_crd() {
        Topic::Crds
    } else {
        Topic::Objects
    };
    transition
        .tell(topic, Phrase::own(words), &[])
        .weigh(weight)
        .lead();
}

fn recreated(transition: &mut Transition<'_>, inputs: &Inputs<'_>) {
    let Some(pair) = transition.pair else { return };

    // Helm makes a hook anew each time.
    if transition.object().is_helm_hook() {
        return;
    }

    // Judging a CRD's schema is slow, and only its names are immutable.
    let is_name = |it: &Difference<'_>| {
        [
            "spec.group",
            "spec.scope",
            "spec.names.kind",
            "spec.names.plural",
        ]
        .iter()
        .any(|keys| it.path.is_under(keys))
    };
    if transition.is_crd() && !pair.differences.iter().any(is_name) {
        return;
    }
    let refusals = rules::check_change(pair, inputs)
        .into_iter()
        .filter(|it| it.rule.id.spelling() == "immutable-field");
    let causes: foldhash::HashSet<_> = refusals.flat_map(|finding| finding.causes).collect();
    let refused = transition.find(|difference| causes.contains(&difference.path));
    if !refused.is_empty() {
        let fields = distinct(
            refused
                .iter()
                .map(|it| it.path.keys().take(2).collect::<Vec<_>>().join(".")),
        );
        let words =
            Phrase::own("must be deleted and created again, to change ").quote_all(fields, 3);
        // What the new value does is still to be told, as with the image of a Job.
        transition
            .mention(Topic::Objects, words, &refused)
            .weigh(Weight::Risky);
    }
}

fn renamed(transition: &mut Transition<'_>) {
    let told = transition.find(Difference::is_of_identity);
    if let Some((old, new)) = transition
        .old
        .zip(transition.new)
        .filter(|_| !told.is_empty())
    {
        let words = Phrase::own("became ").quote(&new.identity);
        transition
            .tell(Topic::Objects, words, &told)
            .about(Subject::of(&old.identity));
    }
}

fn moved(transition: &mut Transition<'_>) {
    for difference in transition.find(|it| it.path.is_under("apiVersion")) {
        let words = Phrase::own("moved from ")
            .quote(shown(difference.old))
            .say(" to ");
        transition.tell(
            Topic::Objects,
            words.quote(shown(difference.new)),
            &[difference],
        );
    }
}
