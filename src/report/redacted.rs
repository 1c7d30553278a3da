//! A rule may quote the text that it points at. Every format gets its words from here, with secrets cut.

use std::borrow::Cow;

use crate::finding::Finding;
use crate::outcome::Outcome;
use crate::redact::Redacted;
use crate::template::hole;
use crate::text::Place;

pub fn outcome(outcome: &Outcome) -> Cow<'_, Outcome> {
    let mut shown = Cow::Borrowed(outcome);
    for (index, finding) in outcome.findings.iter().enumerate() {
        // A value that a template writes into an object that is no Secret is in the open there.
        let is_open =
            finding.written_at.is_some() && !Redacted::new(&finding.place.file).sounds_secret(&finding.place.range());
        let own = (!is_open).then_some(&finding.place);
        let places = || own.into_iter().chain(finding.related.iter().map(|related| &related.place));
        let secret: Vec<&Place> = places().filter(|place| Redacted::new(&place.file).hides(&place.range())).collect();
        if !secret.is_empty() {
            cut(&mut shown.to_mut().findings[index], &secret);
        }
    }
    shown
}

fn cut(finding: &mut Finding, places: &[&Place]) {
    let related = finding.related.iter_mut().map(|related| &mut related.message);
    for text in related.chain([&mut finding.message]).chain(&mut finding.help).chain(&mut finding.label) {
        let cut_for = |text: String, place: &&Place| Redacted::new(&place.file).message(&text, &place.range());
        *text = places.iter().fold(hole::display(text).into_owned(), cut_for);
    }
}
