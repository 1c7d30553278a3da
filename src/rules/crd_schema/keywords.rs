//! One judge for each schema keyword: does the new value refuse something that the old one took?

use super::Harm;
use super::patterns::{self, Inclusion};
use crate::finding::Severity::{self, Error, Warning};
use crate::model::Node;
use crate::text::{list, shorten};

type Tightening = Option<(Severity, String)>;

pub fn changed_type<'a>(was: Node<'a>, now: Node<'a>) -> Option<Harm<'a>> {
    let name = |schema: Node<'a>| match schema.get("x-kubernetes-int-or-string").is_true() {
        true => Some("integer or string"),
        false => schema.get("type").str_or("any"),
    };
    let (old, new) = (name(was)?, name(now)?);
    let is_wider = matches!(
        (old, new),
        (_, "any") | ("integer", "number") | ("integer" | "string", "integer or string")
    );
    let what = format!("changed type from {old} to {new}");
    (old != new && !is_wider).then(|| Harm {
        severity: Error,
        was: was.get("type"),
        now: now.get("type"),
        what,
    })
}

pub fn changed_default<'a>(was: Node<'a>, now: Node<'a>) -> Option<Harm<'a>> {
    let (was, now) = (was.get("default"), now.get("default"));
    let is_changed = was.exists()
        && was.is_fully_known()
        && now.is_fully_known()
        && was.fingerprint() != now.fingerprint();
    let what = || match now.exists() {
        true => format!("now defaults to {}, and had {}", now.show(), was.show()),
        false => format!("no longer defaults to {}", was.show()),
    };
    is_changed.then(|| Harm {
        severity: Warning,
        was,
        now,
        what: what(),
    })
}

pub fn judge<'a>(was: Node<'a>, now: Node<'a>) -> Vec<Harm<'a>> {
    let mut harms = Vec::new();
    for (keyword, old, new) in crate::diff::join(was, now) {
        let judge: fn(Node<'_>, Node<'_>) -> Tightening = match keyword {
            "required" => required,
            "enum" => allowed_values,
            "minimum" | "minLength" | "minItems" | "minProperties" => {
                |old, new| bound(old, new, 1.0)
            }
            "maximum" | "maxLength" | "maxItems" | "maxProperties" => {
                |old, new| bound(old, new, -1.0)
            }
            "exclusiveMinimum" | "exclusiveMaximum" => exclusive,
            "multipleOf" => multiple,
            "pattern" => pattern,
            "format" => format,
            "nullable" => |old, new| {
                (old.is_true() && !new.is_true()).then(|| (Error, "no longer takes null".into()))
            },
            "x-kubernetes-validations" => rules,
            "x-kubernetes-list-type" | "x-kubernetes-list-map-keys" => list_type,
            "allOf" | "anyOf" | "oneOf" | "not" => combinator,
            _ => continue,
        };
        if old.is_fully_known() && new.is_fully_known() && old.fingerprint() != new.fingerprint() {
            harms.extend(judge(old, new).map(|(severity, what)| Harm {
                severity,
                was: old,
                now: new,
                what,
            }));
        }
    }
    harms
}

fn sibling<'a>(keyword: Node<'a>, name: &'a str) -> Node<'a> {
    keyword.parent().map_or(keyword, |schema| schema.get(name))
}

fn required(old: Node<'_>, new: Node<'_>) -> Tightening {
    let is_filled = |name| {
        !sibling(new, "properties")
            .get(name)
            .get("default")
            .is_absent()
    };
    let added: Vec<&str> = new
        .strings()
        .filter(|name| !old.strings().any(|was| was == *name) && !is_filled(name))
        .collect();
    (!added.is_empty()).then(|| (Error, format!("now requires {}", list(&added, "and"))))
}

fn allowed_values(old: Node<'_>, new: Node<'_>) -> Tightening {
    let kept: foldhash::HashSet<u64> = new.items().map(Node::fingerprint).collect();
    let lost: Vec<String> = old
        .items()
        .filter(|value| !kept.contains(&value.fingerprint()))
        .map(Node::show)
        .collect();
    match (old.len(), new.len()) {
        (_, 0) => None,
        (0, _) => Some((
            Error,
            format!(
                "now takes only {}",
                list(&new.items().map(Node::show).collect::<Vec<_>>(), "or")
            ),
        )),
        _ => (!lost.is_empty()).then(|| (Error, format!("no longer takes {}", list(&lost, "or")))),
    }
}

/// `direction` is 1 for a lower bound and -1 for an upper one.
fn bound(old: Node<'_>, new: Node<'_>, direction: f64) -> Tightening {
    let limit = new.float()?;
    let is_count = !matches!(new.name(), "minimum" | "maximum");
    // A bound that only spells out the range of the field's format refuses nothing that a client could send.
    let implied = match sibling(old, "format").text() {
        _ if is_count => (direction > 0.0).then_some(0.0),
        "int32" => Some(if direction > 0.0 {
            f64::from(i32::MIN)
        } else {
            f64::from(i32::MAX)
        }),
        _ => None,
    };
    let is_tighter = old
        .float()
        .or(implied)
        .is_none_or(|was| (limit - was) * direction > 0.0);
    let was = old.float().map_or("none".to_owned(), |was| was.to_string());
    is_tighter.then(|| {
        (
            Error,
            format!("now has {} {limit}, and had {was}", new.name()),
        )
    })
}

fn exclusive(old: Node<'_>, new: Node<'_>) -> Tightening {
    let name = if new.name() == "exclusiveMinimum" {
        "minimum"
    } else {
        "maximum"
    };
    let limit = sibling(new, name)
        .float()
        .filter(|limit| sibling(old, name).float() == Some(*limit))?;
    new.is_true()
        .then(|| (Error, format!("no longer takes {limit}, its {name}")))
}

fn multiple(old: Node<'_>, new: Node<'_>) -> Tightening {
    let step = new.float()?;
    old.float()
        .is_none_or(|was| was % step != 0.0)
        .then(|| (Error, format!("must now be a multiple of {step}")))
}

fn pattern(old: Node<'_>, new: Node<'_>) -> Tightening {
    let choices = sibling(old, "enum");
    match patterns::compare(old.text(), new.str()?) {
        Inclusion::TakesAll => None,
        Inclusion::Refuses(example) if choices.len() == 0 => Some((
            Error,
            format!(
                "has a new pattern, which refuses {:?}",
                shorten(&example, 60)
            ),
        )),
        _ => Some((Warning, "has a new pattern".to_owned())),
    }
}

fn format(_: Node<'_>, new: Node<'_>) -> Tightening {
    const CHECKED: [&str; 13] = [
        "byte",
        "cidr",
        "date",
        "date-time",
        "datetime",
        "duration",
        "email",
        "hostname",
        "ipv4",
        "ipv6",
        "mac",
        "uri",
        "uuid",
    ];
    CHECKED
        .contains(&new.text())
        .then(|| (Error, format!("must now have the format {}", new.text())))
}

fn rules(old: Node<'_>, new: Node<'_>) -> Tightening {
    let text = |rule: Node<'_>| {
        rule.get("rule")
            .text()
            .replace('"', "'")
            .split_whitespace()
            .collect::<String>()
    };
    let (was, now): (Vec<String>, Vec<String>) = (
        old.items().map(text).collect(),
        new.items().map(text).collect(),
    );
    let added = new.items().find(|rule| !was.contains(&text(*rule)))?;
    let rule = added
        .get("rule")
        .text()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    // A rule that was rewritten may well be looser.
    Some(match was.iter().all(|rule| now.contains(rule)) {
        true => (Error, format!("has a new rule: {}", shorten(&rule, 100))),
        false => (
            Warning,
            format!("has a changed rule: {}", shorten(&rule, 100)),
        ),
    })
}

fn list_type(old: Node<'_>, new: Node<'_>) -> Tightening {
    if new.name() == "x-kubernetes-list-map-keys" {
        return (old.exists() && new.exists()).then(|| (Warning, "has new list keys".to_owned()));
    }
    let (was, now) = (old.str_or("atomic")?, new.str_or("atomic")?);
    (was != now).then(|| (Warning, format!("changed list type from {was} to {now}")))
}

fn combinator(_: Node<'_>, new: Node<'_>) -> Tightening {
    let spells_out_type = sibling(new, "x-kubernetes-int-or-string").is_true();
    (new.exists() && !spells_out_type)
        .then(|| (Warning, format!("has a new or changed {}", new.name())))
}
