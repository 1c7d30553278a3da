//! The review for a terminal, and what the other formats share of it.

use super::{Options, changes, drift, values};
use crate::finding::{Change, Line, Phrase, Review, Severity};
use crate::outcome::Outcome;
use crate::text::{count, printable};

/// The lines of a topic after this many are folded.
const MOST_IN_A_TOPIC: usize = 8;
pub const MOST_CHANGED_LINES: usize = 4;

pub fn present(outcome: &Outcome) -> impl Iterator<Item = &Review> {
    outcome
        .reviews
        .iter()
        .filter(|review| !review.lines.is_empty())
}

pub fn title(review: &Review) -> Phrase {
    if !review.units.is_empty() {
        return Phrase::own("In ").then(changes::name_units(&review.units));
    }

    let start = review.pair.as_ref().map_or_else(
        || Phrase::own("Review"),
        |pair| Phrase::own("Review of ").quote(pair),
    );
    start
        .say(": ")
        .quote(&review.from)
        .say(" → ")
        .quote(&review.to)
}

/// Each topic's heading, the lines to show and the lines to fold.
pub fn topics(
    review: &Review,
    all: bool,
) -> impl Iterator<Item = (&'static str, &[Line], &[Line])> {
    review
        .lines
        .chunk_by(|a, b| a.topic == b.topic)
        .map(move |lines| {
            let is_short = all || lines.len() <= MOST_IN_A_TOPIC + 1;
            let (shown, folded) = lines.split_at(if is_short {
                lines.len()
            } else {
                MOST_IN_A_TOPIC
            });
            (lines[0].topic.names().1, shown, folded)
        })
}

pub fn count_folded(folded: &[Line]) -> String {
    match folded.iter().filter(|line| line.is_risky()).count() {
        0 => format!("and {} more", folded.len()),
        risky => format!("and {} more, {risky} of them risky", folded.len()),
    }
}

pub fn left_out(review: &Review) -> Option<String> {
    (review.left_out > 0).then(|| {
        format!(
            "Left out: {} that ours does not have.",
            count(review.left_out, "object")
        )
    })
}

pub fn changed_lines(line: &Line) -> Vec<(Change, String)> {
    line.text
        .as_ref()
        .map(|[old, new]| values::changed_lines(old, new))
        .unwrap_or_default()
}

pub fn write(outcome: &Outcome, options: Options, text: &mut String) {
    let paint = options.paint;
    let plain = |phrase: &Phrase| phrase.write(options.all, &|text| printable(text).into_owned());
    for review in present(outcome) {
        *text += &format!("{}\n", paint.bold(plain(&title(review))));
        for (heading, shown, folded) in topics(review, options.all) {
            *text += &format!("  {}\n", paint.bold(heading));
            for line in shown {
                let mark = if line.is_risky() {
                    paint.severity(Severity::Warning, '!')
                } else {
                    paint.dim('·')
                };
                *text += &format!("    {mark} {}\n", plain(&line.words));
                let most = if options.all {
                    usize::MAX
                } else {
                    MOST_CHANGED_LINES
                };
                drift::write_lines(&changed_lines(line), most, paint, text);
            }
            if !folded.is_empty() {
                *text += &format!(
                    "      {}\n",
                    paint.dim(format!("{} (--all lists them)", count_folded(folded)))
                );
            }
        }
        text.extend(left_out(review).map(|note| format!("  {}\n", paint.dim(note))));
        text.push('\n');
    }
}
