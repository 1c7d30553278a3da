//! The certificates that an object trusts, in its `caBundle` fields.

use super::transition::{Transition, fields_named};
use crate::diff::Difference;
use crate::finding::{Change, Phrase, Topic, Weight};
use crate::model::certificate::CaBundle;
use crate::model::{Node, variable};
use crate::text::count;

const FIELD: &str = "caBundle";

pub fn tell(transition: &mut Transition<'_>) {
    let sides = [transition.old, transition.new];
    let mut objects = sides.into_iter().flatten();
    let is_called = objects.any(|object| !object.webhook_clients().is_empty());
    let topic = if is_called {
        Topic::Webhooks
    } else {
        Topic::Configuration
    };

    for difference in transition.untold() {
        // A CRD's schema may describe a field of this name.
        if transition.is_crd() && !difference.path.is_under("spec.conversion") {
            continue;
        }

        if difference.path.keys().last() == Some(FIELD) {
            let (words, weight) = of_field(difference);
            transition.tell(topic, words, &[difference]).weigh(weight);
        } else if is_called && let Some(words) = of_block(difference) {
            transition.tell(topic, words, &[difference]);
        }
    }
}

fn of_field(difference: &Difference<'_>) -> (Phrase, Weight) {
    let [old, new] = [difference.old, difference.new].map(describe);
    let words = match difference.change {
        Change::Added => Phrase::own("gained a ")
            .quote(FIELD)
            .say(format!(" with {new}")),
        Change::Removed => Phrase::own("lost its ")
            .quote(FIELD)
            .say(format!(", which held {old}")),
        Change::Changed if old == new => Phrase::own("changed its ")
            .quote(FIELD)
            .say(format!(", which still holds {new}")),
        Change::Changed => Phrase::own("changed its ")
            .quote(FIELD)
            .say(format!(" from {old} to {new}")),
    };

    let is_lost = may_hold_certificate(difference.old) && !may_hold_certificate(difference.new);
    let weight = if is_lost {
        Weight::Risky
    } else {
        Weight::Usual
    };
    (words, weight)
}

/// For a block that comes or goes with a caBundle in it, such as a CRD's `conversion`.
fn of_block(difference: &Difference<'_>) -> Option<Phrase> {
    let (verb, block) = match difference.change {
        Change::Added => ("gained ", difference.new),
        Change::Removed => ("lost ", difference.old),
        Change::Changed => return None,
    };
    let bundle = fields_named(block, FIELD).next()?;

    let words = Phrase::own(verb)
        .quote(difference.path.short())
        .say(format!(", with {} in its ", describe(bundle)))
        .quote(FIELD);
    Some(words)
}

fn may_hold_certificate(bundle: Node<'_>) -> bool {
    match CaBundle::read(bundle) {
        CaBundle::Certificates(_) | CaBundle::Unknown => true,
        CaBundle::Placeholder(_) => variable::is_in(bundle.text()),
        CaBundle::Absent => false,
    }
}

/// It never quotes the field, which may hold a private key by mistake.
fn describe(bundle: Node<'_>) -> String {
    match CaBundle::read(bundle) {
        CaBundle::Absent => "nothing".to_owned(),
        CaBundle::Unknown => "an expression".to_owned(),
        CaBundle::Placeholder(_) if variable::is_in(bundle.text()) => "a variable".to_owned(),
        CaBundle::Placeholder(_) => "a placeholder".to_owned(),
        CaBundle::Certificates(all) => match &all[..] {
            [only] => format!("a certificate valid until {}", only.expiry_date),
            _ => count(all.len(), "certificate"),
        },
    }
}
