//! The differences by object, and the overview that links to them.

use std::collections::BTreeMap;

use super::markup::{badge, place, text};
use super::review::Links;
use super::sides::{self, Span};
use crate::finding::{Causes, Drift, Finding};
use crate::model::Identity;
use crate::report::Options;
use crate::text::count;

/// An object with more differences than this starts folded, unless one is a regression.
const MOST_UNFOLDED: usize = 12;

pub struct Changed<'a> {
    identity: &'a Identity,
    regressions: Vec<&'a Drift>,
    rest: Vec<&'a Drift>,
}

impl Changed<'_> {
    fn total(&self) -> usize {
        self.regressions.len() + self.rest.len()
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
pub fn by_object<'a>(drift: &'a [Drift], findings: &[Finding]) -> Vec<Changed<'a>> {
    let causes = Causes::of(findings);
    let objects = drift.chunk_by(|a, b| a.object == b.object).map(|drift| {
        let (regressions, rest) = drift
            .iter()
            .partition(|drift| !drift.accepted && causes.include(drift));
        Changed {
            identity: &drift[0].object,
            regressions,
            rest,
        }
    });
    let mut objects: Vec<Changed> = objects.collect();
    objects.sort_by_key(|object| object.regressions.is_empty());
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
    format!(
        "<a href=#object-{index}><span>{name}</span>{} <data>{}</data></a>",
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

/// `first` is the number of the first object on the page.
pub fn render(
    objects: &[Changed],
    first: usize,
    span: Span,
    mut links: Links<'_>,
    options: Options,
) -> String {
    let mut page = String::new();
    for (index, object) in (first..).zip(objects) {
        let is_open =
            options.all || object.total() <= MOST_UNFOLDED || !object.regressions.is_empty();
        page += &format!(
            "<details class='card object' id=object-{index} data-kind='{}'{}>\
             <summary><h3>{}</h3> {} <small>{}</small></summary>\n",
            text(&object.identity.kind),
            if is_open { " open" } else { "" },
            text(object.identity),
            object.regression_badge(),
            count(object.total(), "difference"),
        );
        page.extend(
            object
                .regressions
                .iter()
                .map(|drift| difference(drift, true, span, &mut links)),
        );
        let rest: String = object
            .rest
            .iter()
            .map(|drift| difference(drift, false, span, &mut links))
            .collect();
        // A long tail would bury the next object's regression.
        page +=
            &if !options.all && !object.regressions.is_empty() && object.rest.len() > MOST_UNFOLDED
            {
                format!("<details class=rest><summary>Other differences</summary>{rest}</details>")
            } else {
                rest
            };
        page += "</details>\n";
    }
    page
}

fn difference(drift: &Drift, is_regression: bool, span: Span, links: &mut Links<'_>) -> String {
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
    let (lines, anchors) = links.mark(drift);
    format!(
        "<div{lines} class=difference data-severity={severity}>{anchors}<p>{change} {mark} {subject}</p> {values}</div>\n"
    )
}
