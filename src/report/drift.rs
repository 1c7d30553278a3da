//! The differences for a terminal, by object. A long list is folded so that what is rare stands out.

use foldhash::HashMap;

use super::{Options, Paint, changes, values};
use crate::finding::{Causes, Change, Drift, Severity};
use crate::outcome::Outcome;
use crate::text::{count, printable};

const MOST_FOR_AN_OBJECT: usize = 12;
const MOST_DIFF_LINES: usize = 10;

pub fn write(outcome: &Outcome, options: Options, text: &mut String) {
    write_changes(outcome, options, text);

    let (regressions, rest) = split(outcome);
    for (heading, drift, is_regression) in
        [("Regressions", regressions, true), ("Drift", rest, false)]
    {
        if !drift.is_empty() {
            *text += &format!("{}\n", options.paint.bold(heading));
        }
        for of_object in drift.chunk_by(|a, b| a.object == b.object) {
            Section {
                options,
                is_regression,
                text,
            }
            .object(of_object);
        }
    }
}

/// The differences of a change, under the names of the units that get them.
fn write_changes(outcome: &Outcome, options: Options, text: &mut String) {
    for group in changes::groups(outcome, options.all) {
        let units = changes::name_units(&group.units);
        let units = units.write(options.all, &|name| printable(name).into_owned());
        *text += &format!(
            "{}\n",
            options.paint.bold(format!("Differences in {units}"))
        );

        for of_object in group.drift.chunk_by(|a, b| a.object == b.object) {
            let mut section = Section {
                options,
                is_regression: false,
                text,
            };
            section.object(of_object);
        }
    }

    if let Some(folded) = changes::folded(outcome).filter(|_| !options.all) {
        *text += &format!("{}\n", options.paint.dim(folded));
    }
}

/// The open drift from upstream that causes an error, and the rest.
pub fn split(outcome: &Outcome) -> (Vec<&Drift>, Vec<&Drift>) {
    let causes = Causes::of(&outcome.findings);
    outcome
        .open_drift()
        .filter(|drift| drift.unit.is_none())
        .partition(|drift| causes.include(drift))
}

pub fn sign(change: Change) -> char {
    match change {
        Change::Added => '+',
        Change::Removed => '-',
        Change::Changed => '~',
    }
}

struct Section<'t> {
    options: Options,
    is_regression: bool,
    text: &'t mut String,
}

impl Section<'_> {
    fn object(&mut self, drift: &[&Drift]) {
        let name = drift[0].object.to_string();
        let (whole, fields): (Vec<&Drift>, Vec<&Drift>) =
            drift.iter().partition(|drift| drift.path.is_root());
        whole
            .iter()
            .for_each(|drift| self.line(2, drift, &name, ""));
        if fields.is_empty() {
            return;
        }
        *self.text += &format!("  {}\n", printable(&name));
        let folds = !self.options.all && fields.len() > MOST_FOR_AN_OBJECT;
        let (mut groups, prose) = if folds {
            fold(fields)
        } else {
            (fields.into_iter().map(|drift| (drift, 0)).collect(), 0)
        };
        let cut = if folds {
            groups.split_off(groups.len().min(MOST_FOR_AN_OBJECT))
        } else {
            Vec::new()
        };
        for (drift, repeats) in groups {
            let again = if repeats > 0 {
                format!(" and {}", count(repeats, "more place"))
            } else {
                String::new()
            };
            self.line(4, drift, &drift.path.short(), &again);
        }
        let cut = cut.iter().map(|(_, repeats)| repeats + 1).sum();
        for (number, noun) in [(cut, "more difference"), (prose, "description")] {
            if number > 0 {
                let line = format!("and {} (--all lists them)", count(number, noun));
                *self.text += &format!("    {}\n", self.options.paint.dim(line));
            }
        }
    }

    fn line(&mut self, indent: usize, drift: &Drift, subject: &str, tail: &str) {
        let paint = self.options.paint;
        let mark = if self.is_regression {
            paint.severity(Severity::Error, '!')
        } else {
            paint.change(drift.change, sign(drift.change))
        };
        let (mut inline, lines) = values::describe(drift);
        if self.is_regression && drift.change != Change::Changed {
            inline = format!("{} {inline}", drift.change.name());
        }
        let place = drift
            .place()
            .map(|place| format!("{place}{tail}"))
            .unwrap_or_default();
        let gap = if inline.is_empty() { "" } else { "  " };
        let (subject, inline) = (printable(subject), printable(inline.trim_end()));
        *self.text += &format!(
            "{:indent$}{mark} {subject}{gap}{inline}  {}\n",
            "",
            paint.dim(printable(&place))
        );
        let shown = if self.options.all {
            usize::MAX
        } else {
            MOST_DIFF_LINES
        };
        write_lines(&lines, shown, paint, self.text);
    }
}

/// The first changed lines of a text, and a count of the rest.
pub fn write_lines(lines: &[(Change, String)], most: usize, paint: Paint, text: &mut String) {
    for (change, line) in lines.iter().take(most) {
        *text += &format!(
            "        {}\n",
            paint.change(*change, format!("{} {}", sign(*change), printable(line)))
        );
    }
    if let Some(rest @ 1..) = lines.len().checked_sub(most) {
        *text += &format!(
            "        {}\n",
            paint.dim(format!("and {}", count(rest, "more line")))
        );
    }
}

/// Each distinct change with how often it repeats, and the number of changes to a schema's descriptions.
fn fold(drift: Vec<&Drift>) -> (Vec<(&Drift, usize)>, usize) {
    let (prose, rest): (Vec<&Drift>, Vec<&Drift>) = drift.into_iter().partition(|drift| {
        let side = drift.upstream.as_ref().or(drift.ours.as_ref());
        drift.path.keys().last() == Some("description")
            && side.is_some_and(|side| side.value.is_string())
    });
    (distinct(&rest), prose.len())
}

/// Each distinct change with how often it repeats.
pub fn distinct<'a>(drift: &[&'a Drift]) -> Vec<(&'a Drift, usize)> {
    let mut groups = Vec::<(&Drift, usize)>::new();
    let mut positions = HashMap::default();
    for &drift in drift {
        let [old, new] =
            [&drift.upstream, &drift.ours].map(|side| side.as_ref().map(|side| &side.value));
        let position = *positions
            .entry((drift.path.keys().last(), old, new))
            .or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, repeats)) => *repeats += 1,
            None => groups.push((drift, 0)),
        }
    }
    groups
}
