//! One self-contained page for reviewing an upgrade. The script only filters: the markup holds everything.

mod account;
mod components;
mod conflict;
mod drift;
mod environments;
mod findings;
mod markup;
mod review;
mod sides;

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::{Options, changes, summary};
use crate::finding::{Causes, Drift, Severity};
use crate::outcome::Outcome;
use crate::text::count;
use drift::Section;
use environments::Environments;
use markup::text;
use review::Links;
use sides::Span;

pub fn render(outcome: &Outcome, options: Options) -> String {
    // A browser hashes inline text after it turns CRLF into LF.
    let [style, script] =
        [include_str!("page.css"), include_str!("page.js")].map(|text| text.replace('\r', ""));
    let [style_hash, script_hash] =
        [&style, &script].map(|text| STANDARD.encode(Sha256::digest(text)));
    let environments = Environments::of(outcome);
    let section = |span| Section {
        span,
        links: Links::new(outcome, span == Span::BaseToUpstream),
        environments: &environments,
        options,
    };

    // The overview numbers the objects of the change and then those of the drift.
    let mut objects = drift::of_change(outcome);
    let in_change = objects.len();
    let from_upstream: Vec<&Drift> = outcome
        .drift
        .iter()
        .filter(|it| it.unit.is_none())
        .collect();
    objects.extend(drift::by_object(
        &from_upstream,
        &[],
        &Causes::of(&outcome.findings),
    ));

    let mut changed = Vec::new();
    for review in &outcome.reviews {
        let since_base: Vec<&Drift> = review.since_base.iter().flatten().collect();
        changed.extend(drift::by_object(&since_base, &[], &Causes::of(&[])));
    }

    let sections = [
        (
            "findings",
            "Findings",
            findings::render(outcome, &environments),
        ),
        ("components", "Components", components::render(outcome)),
        (
            "effects",
            "What the change does",
            section(Span::BeforeToAfter).render(&objects[..in_change], 0),
        ),
        (
            "differences",
            "Differences",
            section(Span::UpstreamToOurs).render(&objects[in_change..], in_change),
        ),
        (
            "changes",
            "Upstream’s changes",
            section(Span::BaseToUpstream).render(&changed, objects.len()),
        ),
    ];
    let present = || sections.iter().filter(|(_, _, body)| !body.is_empty());
    let links: String = present()
        .map(|(id, heading, _)| format!("<a class=part href=#{id}>{heading}</a>"))
        .collect();
    let body: String = present()
        .map(|(id, heading, body)| {
            format!("<section id={id}><h2>{heading}</h2>\n{body}</section>\n")
        })
        .collect();
    let results = match body.is_empty() {
        true => "<main><p class=empty>Nothing to review.</p></main>".to_owned(),
        false => format!(
            "{}<div class=layout><nav aria-label=Overview><div>{links}</div>\n{}</nav>\n<main id=main>{body}\
             <p id=no-match class=empty hidden>Nothing matches these filters.</p></main></div>",
            filters(outcome),
            drift::overview(&objects),
        ),
    };
    format!(
        "<!doctype html>\n<html lang=en><head><meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; base-uri 'none'; form-action 'none'; \
         style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'\">\n\
         <meta name=viewport content='width=device-width, initial-scale=1'>\n\
         <title>kcheck: {}</title>\n<style>{style}</style></head>\n<body>{}\n{}{}{}{results}\n\
         <script>{script}</script></body></html>\n",
        text(summary::totals(outcome)),
        header(outcome),
        account::render(outcome, options),
        environments.filter(),
        review::render(outcome, &environments, options),
    )
}

fn header(outcome: &Outcome) -> String {
    let mut tiles = vec![
        ("error", "Errors", outcome.count(Severity::Error)),
        ("warning", "Warnings", outcome.count(Severity::Warning)),
    ];
    // `diff` checks no file, so "0 errors" would claim too much.
    if outcome.is_of_change && outcome.files == 0 && outcome.findings.is_empty() {
        tiles.clear();
    }
    match outcome.tally {
        Some(tally) if outcome.is_of_change => tiles.extend([
            ("", "Objects changed", tally.changed),
            ("", "Objects added", tally.added),
            ("", "Objects removed", tally.removed),
        ]),
        Some(tally) => tiles.extend([
            ("", "Open differences", outcome.open_drift().count()),
            (
                "",
                "Accepted",
                outcome.drift.len() - outcome.open_drift().count(),
            ),
            ("", "Objects changed", tally.changed),
            ("", "Objects added", tally.added),
            ("", "Objects removed", tally.removed),
            ("", "Objects equal", tally.equal),
        ]),
        None => tiles.extend([
            ("", "Objects", outcome.objects),
            ("", "Files", outcome.files),
        ]),
    }
    let tile = |(class, label, number)| {
        format!(
            "<div class='{}'><dt>{label}</dt><dd>{number}</dd></div>",
            if number > 0 { class } else { "" }
        )
    };
    let tiles: String = tiles.into_iter().map(tile).collect();
    let mut page = format!("<header><h1>kcheck <span>report</span></h1><dl>{tiles}</dl>");
    if outcome.is_of_change {
        page += &format!("<p>{}</p>", text(changes::totals(outcome)));
    }
    page.extend(summary::unchecked(outcome).map(|line| format!("<p>{}</p>", text(line))));
    if let Some(line) = super::coverage::line(&outcome.coverage) {
        page += &format!("<p>{}</p>", text(line));
    }
    if !outcome.skipped.is_empty() {
        page += &format!(
            "<details><summary>Skipped {}</summary><ul>",
            count(outcome.skipped.len(), "file")
        );
        page.extend(
            outcome
                .skipped_by_weight()
                .iter()
                .map(|skip| format!("<li>{}: {}", text(&skip.file), text(&skip.reason))),
        );
        page += "</ul></details>";
    }
    page + "</header>"
}

/// Hidden until the script can make them work.
fn filters(outcome: &Outcome) -> String {
    let objects = outcome
        .findings
        .iter()
        .filter_map(|finding| finding.object.as_ref());
    let objects = objects.chain(outcome.drift.iter().map(|drift| &drift.object));
    let since_base = outcome
        .reviews
        .iter()
        .flat_map(|review| review.since_base.iter().flatten());
    let objects = objects.chain(since_base.map(|change| &change.object));
    let kinds: BTreeSet<&str> = objects
        .map(|object| object.kind.as_str())
        .filter(|kind| !kind.is_empty())
        .collect();
    let kinds: String = kinds
        .iter()
        .map(|kind| format!("<option value='{0}'>{0}", text(kind)))
        .collect();
    include_str!("filters.html").replace("<!-- kinds -->", &kinds)
}
