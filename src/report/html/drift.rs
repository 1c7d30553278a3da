//! The differences by object, and the overview that links to them.

use std::collections::BTreeMap;

use super::environments::Environments;
use super::markup::{badge, place, text};
use super::review::{Links, words};
use super::sides::{self, Span};
use crate::finding::{Causes, Drift, Finding};
use crate::model::Identity;
use crate::outcome::Outcome;
use crate::report::{Options, changes};
use crate::text::count;

/// An object with more differences than this starts folded, unless one is a regression.
const MOST_UNFOLDED: usize = 12;

pub struct Changed<'a> {
    identity: &'a Identity,
    /// For the differences of a change, the units that get them.
    units: Vec<&'a str>,
    regressions: Vec<&'a Drift>,
    rest: Vec<&'a Drift>,
    /// The differences of a change in version labels and checksums.
    version_marks: Vec<&'a Drift>,
}

impl Changed<'_> {
    fn total(&self) -> usize {
        self.regressions.len() + self.rest.len() + self.version_marks.len()
    }

    fn regression_badge(&self) -> String {
        if self.regressions.is_empty() {
            String::new()
        } else {
            badge("error", "regression")
        }
    }
}

/// Objects with a regression come first.
pub fn by_object<'a>(drift: &[&'a Drift], units: &[&'a str], causes: &Causes) -> Vec<Changed<'a>> {
    let mut objects = Vec::new();
    for of_object in drift.chunk_by(|a, b| a.object == b.object) {
        let mut object = Changed {
            identity: &of_object[0].object,
            units: units.to_vec(),
            regressions: Vec::new(),
            rest: Vec::new(),
            version_marks: Vec::new(),
        };

        for &drift in of_object {
            if !drift.accepted && causes.include(drift) {
                object.regressions.push(drift);
            } else if drift.unit.is_some() && drift.path.is_version_mark() {
                object.version_marks.push(drift);
            } else {
                object.rest.push(drift);
            }
        }
        objects.push(object);
    }

    objects.sort_by_key(|object| object.regressions.is_empty());
    objects
}

/// The objects of a change, each difference said once. Those that the fewest units get come first.
pub fn of_change(outcome: &Outcome) -> Vec<Changed<'_>> {
    let mut objects = Vec::new();
    for group in changes::groups(outcome, true) {
        // A regression in one unit says nothing of an object with the same name in another.
        let mut findings: Vec<Finding> = Vec::new();
        for finding in outcome.findings.iter().filter(|it| it.is_regression()) {
            let is_shared = finding
                .units
                .iter()
                .any(|unit| group.units.contains(&unit.as_str()));
            if is_shared || finding.units.is_empty() {
                findings.push(finding.clone());
            }
        }

        objects.extend(by_object(
            &group.drift,
            &group.units,
            &Causes::of(&findings),
        ));
    }
    objects
}

pub fn overview(objects: &[Changed]) -> String {
    let mut kinds = BTreeMap::<&str, Vec<(usize, &Changed)>>::new();
    for (index, object) in objects.iter().enumerate() {
        kinds
            .entry(&object.identity.kind)
            .or_default()
            .push((index, object));
    }
    let mut page = String::new();
    for (kind, of_kind) in kinds {
        let total: usize = of_kind.iter().map(|(_, object)| object.total()).sum();
        let open = if objects.len() <= MOST_UNFOLDED {
            " open"
        } else {
            ""
        };
        let alarm = alarm(of_kind[0].1);
        page += &format!(
            "<details{open}><summary><span>{}</span>{alarm} <data>{total}</data></summary>",
            text(kind)
        );
        page.extend(of_kind.into_iter().map(link));
        page += "</details>\n";
    }
    page
}

fn link((index, object): (usize, &Changed)) -> String {
    let Identity {
        namespace, name, ..
    } = object.identity;
    let name = if namespace.is_empty() {
        text(name)
    } else {
        text(format!("{namespace}/{name}"))
    };
    let units = match object.units[..] {
        [] => String::new(),
        [only] => format!(" <small>{}</small>", text(only)),
        _ => format!(" <small>{}</small>", count(object.units.len(), "unit")),
    };
    format!(
        "<a href=#object-{index}><span>{name}{units}</span>{} <data>{}</data></a>",
        alarm(object),
        object.total()
    )
}

fn alarm(object: &Changed) -> &'static str {
    if object.regressions.is_empty() {
        ""
    } else {
        "<b class='badge error' role=img aria-label=regression>!</b>"
    }
}

/// What the objects of one section are drawn with.
pub struct Section<'a> {
    pub span: Span,
    pub links: Links<'a>,
    pub environments: &'a Environments<'a>,
    pub options: Options,
}

impl Section<'_> {
    /// `first` is the number of the first object on the page.
    pub fn render(mut self, objects: &[Changed], first: usize) -> String {
        let mut page = String::new();
        let mut numbers = first..;

        for group in objects.chunk_by(|a, b| a.units == b.units) {
            let mut cards = String::new();
            for (object, number) in group.iter().zip(&mut numbers) {
                cards += &self.object(object, number);
            }

            let units = &group[0].units;
            if units.is_empty() {
                page += &cards;
            } else {
                page += &format!(
                    "<div class=units{}><h3>In {}</h3>\n{cards}</div>\n",
                    self.environments.attribute(units),
                    words(&changes::name_units(units), true),
                );
            }
        }
        page
    }

    fn object(&mut self, object: &Changed, number: usize) -> String {
        let shows_all = self.options.all;
        let is_short = (1..=MOST_UNFOLDED).contains(&object.rest.len());
        let is_open = shows_all || is_short || !object.regressions.is_empty();
        let mut card = format!(
            "<details class='card object' id=object-{number} data-kind='{}'{}>\
             <summary><h3>{}</h3> {} <small>{}</small></summary>\n",
            text(&object.identity.kind),
            if is_open { " open" } else { "" },
            text(object.identity),
            object.regression_badge(),
            count(object.total(), "difference"),
        );

        let mut list = |drift: &[&Drift], is_regression| -> String {
            drift
                .iter()
                .map(|drift| {
                    difference(
                        drift,
                        &object.units,
                        is_regression,
                        self.span,
                        &mut self.links,
                    )
                })
                .collect()
        };
        card += &list(&object.regressions, true);

        // A long tail would bury the next object's regression.
        let is_tail = !object.regressions.is_empty() && object.rest.len() > MOST_UNFOLDED;
        let has_only_marks = object.version_marks.len() == object.total();
        for (drift, summary, folds) in [
            (&object.rest, "Other differences", is_tail),
            (
                &object.version_marks,
                "Version labels and checksums",
                !has_only_marks,
            ),
        ] {
            let listed = list(drift, false);
            if folds && !shows_all && !drift.is_empty() {
                card +=
                    &format!("<details class=rest><summary>{summary}</summary>{listed}</details>");
            } else {
                card += &listed;
            }
        }
        card + "</details>\n"
    }
}

fn difference(
    drift: &Drift,
    units: &[&str],
    is_regression: bool,
    span: Span,
    links: &mut Links<'_>,
) -> String {
    let (severity, mark) = match (is_regression, drift.accepted) {
        (true, _) => ("error", badge("error", "regression")),
        (_, true) => ("accepted", badge("note", "accepted")),
        _ if span == Span::BaseToUpstream => ("upstream", String::new()),
        _ => ("drift", String::new()),
    };
    let (subject, values) = match drift.path.is_root() {
        true => {
            let old = drift
                .upstream
                .as_ref()
                .filter(|_| span != Span::BaseToUpstream);
            let places = [old, drift.ours.as_ref()]
                .into_iter()
                .flatten()
                .map(|side| place(&side.place));
            (
                format!("the whole object {}", places.collect::<Vec<_>>().join(" ")),
                String::new(),
            )
        }
        false => {
            let short = text(drift.path.short());
            (
                format!("<code title='{}'>{short}</code>", text(&drift.path)),
                sides::render(drift, span),
            )
        }
    };
    let change = badge(drift.change.name(), drift.change.name());
    let (lines, anchors) = links.mark(drift, units);
    format!(
        "<div{lines} class=difference data-severity={severity}>{anchors}<p>{change} {mark} {subject}</p> {values}</div>\n"
    )
}
