//! The JSON report. Its shape is a promise, stated in `schemas/report.schema.json`, so it has types of its own.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use super::coverage;
use crate::finding::{Drift, Finding, Line, Review, Severity, Side};
use crate::model::{Identity, Renderable};
use crate::outcome::{AccountEntry, Outcome};
use crate::template::hole::display;
use crate::text::Precision;

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    review: Vec<JsonReview<'a>>,
    findings: Vec<JsonFinding<'a>>,
    drift: Vec<JsonDrift<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    components: Vec<Value>,
    summary: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    edits: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<Vec<JsonAccountEntry<'a>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonReview<'a> {
    pair: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    units: &'a [String],
    from: &'a str,
    to: &'a str,
    since_base: bool,
    left_out: usize,
    lines: Vec<JsonLine<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonLine<'a> {
    topic: &'static str,
    risky: bool,
    text: String,
    changed_lines: Vec<Value>,
    differences: Vec<JsonPaths<'a>>,
}

#[derive(Serialize)]
struct JsonPaths<'a> {
    object: JsonObject<'a>,
    paths: Vec<String>,
}

#[derive(Serialize)]
struct JsonAccountEntry<'a> {
    object: JsonObject<'a>,
    path: String,
    change: &'static str,
    file: &'a str,
    line: usize,
    outcome: &'static str,
    waived: bool,
    text: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JsonObject<'a> {
    api_version: Cow<'a, str>,
    kind: Cow<'a, str>,
    namespace: Option<Cow<'a, str>>,
    name: Cow<'a, str>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'static str,
    severity: &'static str,
    message: Cow<'a, str>,
    help: Option<Cow<'a, str>>,
    fixable: bool,
    object: Option<JsonObject<'a>>,
    path: String,
    file: &'a str,
    line: usize,
    column: usize,
    origin: &'static str,
    related: Vec<JsonRelated<'a>>,
}

#[derive(Serialize)]
struct JsonRelated<'a> {
    message: Cow<'a, str>,
    file: &'a str,
    line: usize,
}

#[derive(Serialize)]
struct JsonDrift<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'a str>,
    change: &'static str,
    object: JsonObject<'a>,
    path: String,
    accepted: bool,
    upstream: Option<JsonSide<'a>>,
    ours: Option<JsonSide<'a>>,
}

#[derive(Serialize)]
struct JsonSide<'a> {
    value: &'a Value,
    file: &'a str,
    line: usize,
}

pub fn render(outcome: &Outcome) -> String {
    let skipped = outcome
        .skipped
        .iter()
        .map(|skip| json!({"file": skip.file, "reason": skip.reason}));
    let unchecked = outcome.unchecked.iter();
    let unchecked =
        unchecked.map(|(what, count)| json!({"what": what.noun, "why": what.why, "count": count}));
    let unchecked = unchecked.chain(coverage::unchecked_as_json(&outcome.coverage));
    pretty(&Report {
        version: 1,
        review: outcome.reviews.iter().map(review).collect(),
        patch: outcome.edits.as_ref().map(|edits| &edits.patch[..]),
        edits: outcome.edits.as_ref().map(|edits| {
            let left_out = edits.left_out.iter().map(|(file, reason)| json!({"file": file, "reason": reason}));
            let bases = outcome.bases.iter().map(|it| json!({"pair": it.pair, "file": it.file, "current": it.is_current, "message": it.message}));
            json!({"bases": bases.collect::<Value>(), "changes": edits.changes, "files": edits.files, "written": edits.is_written, "notInPatch": left_out.collect::<Value>()})
        }),
        account: outcome.account.as_ref().map(|account| account.iter().map(account_entry).collect()),
        findings: outcome.findings.iter().map(finding).collect(),
        drift: outcome.drift.iter().map(drift).collect(),
        components: outcome.components.iter().map(super::components::json).collect(),
        summary: json!({
            "files": outcome.files,
            "objects": outcome.objects,
            "errors": outcome.count(Severity::Error),
            "warnings": outcome.count(Severity::Warning),
            "drift": outcome.drift.len(),
            "baselined": outcome.baselined,
            "releases": coverage::share_as_json(&outcome.coverage, Renderable::Release),
            "builds": coverage::share_as_json(&outcome.coverage, Renderable::Build),
            "branches": {"rendered": outcome.coverage.rendered_branches, "total": outcome.coverage.branches},
            "skipped": skipped.collect::<Value>(),
            "unchecked": unchecked.collect::<Value>(),
            "unknownGroups": outcome.unknown_groups,
        }),
    })
}

pub fn pretty(value: &impl Serialize) -> String {
    // Serialising fails only for a map whose keys are not strings.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

pub fn object(identity: &Identity) -> JsonObject<'_> {
    JsonObject {
        api_version: display(&identity.api_version),
        kind: display(&identity.kind),
        namespace: (!identity.namespace.is_empty()).then(|| display(&identity.namespace)),
        name: display(&identity.name),
    }
}

fn review(review: &Review) -> JsonReview<'_> {
    JsonReview {
        pair: review.pair.as_deref(),
        units: &review.units,
        from: &review.from,
        to: &review.to,
        since_base: review.since_base.is_some(),
        left_out: review.left_out,
        lines: review.lines.iter().map(review_line).collect(),
    }
}

fn review_line(line: &Line) -> JsonLine<'_> {
    let changed = super::review::changed_lines(line).into_iter();
    let differences = line
        .differences
        .chunk_by(|a, b| a.object == b.object)
        .map(|of_object| JsonPaths {
            object: object(&of_object[0].object),
            paths: of_object
                .iter()
                .map(|difference| difference.path.to_string())
                .collect(),
        });
    JsonLine {
        topic: line.topic.names().0,
        risky: line.is_risky(),
        text: line.words.to_plain(),
        changed_lines: changed
            .map(|(change, text)| json!({"change": change.name(), "text": text}))
            .collect(),
        differences: differences.collect(),
    }
}

fn account_entry(entry: &AccountEntry) -> JsonAccountEntry<'_> {
    let text: String = entry
        .tasks
        .iter()
        .filter_map(|task| task.text.as_deref())
        .collect();
    JsonAccountEntry {
        object: object(&entry.object),
        path: entry.path.to_string(),
        change: entry.change.name(),
        file: &entry.place.file.name,
        line: entry.place.line(),
        outcome: entry.outcome.name(),
        waived: !entry.tasks.is_empty() && entry.tasks.iter().all(|task| task.is_waived),
        text: Some(text).filter(|text| !text.is_empty()),
    }
}

fn finding(finding: &Finding) -> JsonFinding<'_> {
    let related = finding.related.iter().map(|related| JsonRelated {
        message: display(&related.message),
        file: &related.place.file.name,
        line: related.place.line(),
    });
    JsonFinding {
        rule: finding.rule.id.spelling(),
        severity: finding.severity.name(),
        message: display(&finding.full_message()).into_owned().into(),
        help: finding.help.as_deref().map(display),
        fixable: finding.fixable,
        object: finding.object.as_deref().map(object),
        path: finding.path.to_string(),
        file: &finding.place.file.name,
        line: finding.place.line(),
        column: finding.place.column(),
        origin: match finding.place.precision {
            Precision::Exact => "exact",
            Precision::Expanded => "expanded",
            Precision::Nearest => "nearest",
        },
        related: related.collect(),
    }
}

fn drift(drift: &Drift) -> JsonDrift<'_> {
    fn side(side: &Side) -> JsonSide<'_> {
        JsonSide {
            value: &side.value,
            file: &side.place.file.name,
            line: side.place.line(),
        }
    }
    JsonDrift {
        unit: drift.unit.as_deref(),
        change: drift.change.name(),
        object: object(&drift.object),
        path: drift.path.to_string(),
        accepted: drift.accepted,
        upstream: drift.upstream.as_ref().map(side),
        ours: drift.ours.as_ref().map(side),
    }
}
