//! A rule may quote the text that it points at. Every format gets its words from here, with secrets cut.

use std::borrow::Cow;

use crate::finding::Finding;
use crate::outcome::Outcome;
use crate::redact::{self, Redacted};
use crate::template::hole;
use crate::text::Place;

pub fn outcome(outcome: &Outcome) -> Cow<'_, Outcome> {
    let mut shown = Cow::Borrowed(outcome);
    for (index, finding) in outcome.findings.iter().enumerate() {
        let own = (!is_in_the_open(finding)).then_some(&finding.place);
        let places = own
            .into_iter()
            .chain(finding.related.iter().map(|related| &related.place));
        let secret: Vec<&Place> = places
            .filter(|place| Redacted::new(&place.file).hides(&place.range()))
            .collect();
        if !secret.is_empty() {
            shown.to_mut().findings[index] = without_secrets(finding, &secret);
        }
    }
    shown
}

/// Whether a finding is about a line of a values file that a template writes into an object that is no Secret. A value
/// under a key such as `password` is still hidden, unless it is written as the name of an object or of a label.
fn is_in_the_open(finding: &Finding) -> bool {
    let file = Redacted::new(&finding.place.file);
    let keys: Vec<&str> = finding.path.keys().collect();
    let is_name = match keys[..] {
        [.., "matchExpressions" | "tolerations", "key"] => true,
        [.., last] => redact::names_object(last),
        [] => false,
    };

    finding.written_at.is_some()
        && !file.is_private()
        && (is_name || !file.sounds_secret(&finding.place.range()))
}

fn without_secrets(finding: &Finding, secret: &[&Place]) -> Finding {
    let is_public = |word: &str| {
        let mut places = finding
            .related
            .iter()
            .map(|related| &related.place)
            .chain([&finding.place]);
        finding
            .object
            .as_ref()
            .is_some_and(|object| object.name == word || object.namespace == word)
            || places.any(|place| Redacted::new(&place.file).shows(word))
    };

    let mut shown = finding.clone();
    for text in shown.texts_mut() {
        *text = hole::display(text).into_owned();
        for place in secret {
            *text = Redacted::new(&place.file).message(text, &place.range(), &is_public);
        }
    }
    shown
}
