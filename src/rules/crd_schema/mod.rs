//! A CRD's schema must not reject or prune what it used to take.

mod keywords;
mod patterns;

use foldhash::HashMap;

use super::{Inputs, Update};
use crate::finding::{Findings, Needs, Rule, Severity, rule};
use crate::model::{Crd, Node};
use crate::text::count;

rule!(CRD_SCHEMA_TIGHTENED = "crd-schema-tightened", Error, needs: Needs::Before, is_upstreams_call: true);
rule!(CRD_FIELD_PRUNED = "crd-field-pruned", Error, needs: Needs::Before, is_upstreams_call: true);
rule!(CRD_DEFAULT_CHANGED = "crd-default-changed", Warning, needs: Needs::Before, is_upstreams_call: true);
check!(Change, check);

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

/// One way in which a schema became stricter. `what` follows the field's name in the message.
pub struct Harm<'a> {
    severity: Severity,
    was: Node<'a>,
    now: Node<'a>,
    what: String,
}

/// A harm, and the field of the custom resource that it is done to.
struct FieldHarm<'a> {
    harm: Harm<'a>,
    field: Vec<&'a str>,
    rule: &'static Rule,
}

struct SchemaComparison<'a> {
    prunes: bool,
    field: Vec<&'a str>,
    found: Vec<FieldHarm<'a>>,
}

fn check(update: &Update<'_>, _: &Inputs<'_>, findings: &mut Findings<'_>) {
    let Some((before, after)) = Crd::of(update.old).zip(Crd::of(update.new)) else {
        return;
    };
    let mut walk = SchemaComparison {
        prunes: after.prunes(),
        field: Vec::new(),
        found: Vec::new(),
    };
    for was in before
        .versions()
        .into_iter()
        .filter(|version| version.served != Some(false))
    {
        if let Some(now) = after
            .version(was.name.text())
            .filter(|version| version.served != Some(false))
        {
            walk.schema(was.schema, now.schema);
        }
    }
    // A regenerated CRD repeats one change wherever a type is embedded.
    let mut causes = Vec::<Vec<FieldHarm<'_>>>::new();
    let mut positions = HashMap::default();
    for located in walk.found {
        let names = located
            .field
            .iter()
            .rev()
            .filter(|name| **name != "[]")
            .take(1 + usize::from(located.rule == CRD_FIELD_PRUNED));
        let key = (
            names.copied().collect::<Vec<_>>(),
            located.harm.what.clone(),
        );
        let position = *positions.entry(key).or_insert(causes.len());
        causes.resize_with(causes.len().max(position + 1), Vec::new);
        causes[position].push(located);
    }
    causes.iter().for_each(|places| report(places, findings));
}

fn report(places: &[FieldHarm<'_>], findings: &mut Findings<'_>) {
    let name = |located: &FieldHarm<'_>| match located.field.join(".").replace(".[]", "[]") {
        name if name.is_empty() => "the object".to_owned(),
        name => name,
    };
    let Some((first, others)) = places.split_first() else {
        return;
    };
    let help = match first.rule {
        rule if rule == CRD_FIELD_PRUNED => {
            "the server drops such fields from new and stored objects: keep them in the schema"
        }
        rule if rule == CRD_DEFAULT_CHANGED => {
            "manifests that leave it out now mean something else: keep the default, or spell it out in them"
        }
        _ => "objects that were valid may be refused: make the change in a new version",
    };
    let object = findings.object;
    let message = format!("{} {}", name(first), first.harm.what);
    let finding = findings
        .add(first.rule, first.harm.now, message)
        .level(first.harm.severity)
        .help(help);
    if !others.is_empty() {
        finding.note(format!("and {}", count(others.len(), "other place")));
    }
    if first.harm.was.exists() {
        finding.related(first.harm.was.place(), "before");
    }
    for other in others {
        finding.related(other.harm.now.place(), name(other));
    }
    finding.causes = places
        .iter()
        .map(|located| object.path_of(located.harm.now))
        .collect();
}

impl<'a> SchemaComparison<'a> {
    fn schema(&mut self, was: Node<'a>, now: Node<'a>) {
        if !was.is_map() || !now.is_map() || was.is_identical(now) {
            return;
        }
        if let Some(harm) = keywords::changed_type(was, now) {
            return self.add(harm, CRD_SCHEMA_TIGHTENED);
        }
        keywords::judge(was, now)
            .into_iter()
            .for_each(|harm| self.add(harm, CRD_SCHEMA_TIGHTENED));
        keywords::changed_default(was, now)
            .into_iter()
            .for_each(|harm| self.add(harm, CRD_DEFAULT_CHANGED));
        self.properties(was, now);
        self.below("[]", |walk| walk.schema(was.get("items"), now.get("items")));
        self.below("*", |walk| {
            walk.schema(
                was.get("additionalProperties"),
                now.get("additionalProperties"),
            )
        });
    }

    fn properties(&mut self, was: Node<'a>, now: Node<'a>) {
        let (properties, others) = (now.get("properties"), now.get("additionalProperties"));
        let keeps_unknown = |schema: Node<'_>| {
            let flags = [schema.get(PRESERVE), schema.get("additionalProperties")];
            flags
                .iter()
                .any(|flag| flag.is_true() || flag.is_map() || flag.is_unknown())
        };
        let prunes = self.prunes && !keeps_unknown(now);
        let is_resource =
            self.field.is_empty() || now.get("x-kubernetes-embedded-resource").is_true();
        let pruned = |was, now, what: &str| Harm {
            severity: Severity::Error,
            was,
            now,
            what: what.to_owned(),
        };
        for (name, old, new) in crate::diff::join(was.get("properties"), properties) {
            let is_kept = is_resource && matches!(name, "apiVersion" | "kind" | "metadata");
            self.below(name, |walk| match new.is_absent() {
                true if old.exists() && prunes && !is_kept && !properties.is_open() => {
                    walk.add(
                        pruned(old, new, "is no longer in the schema, so it is pruned"),
                        CRD_FIELD_PRUNED,
                    );
                }
                true => walk.schema(old, others),
                false
                    if old.is_absent()
                        && was.get(PRESERVE).is_true()
                        && new.get("type").is_known()
                        && !is_kept =>
                {
                    let what = format!(
                        "took any value, and must now be of type {}",
                        new.get("type").text()
                    );
                    walk.add(
                        Harm {
                            severity: Severity::Warning,
                            was: was.get(PRESERVE),
                            now: new,
                            what,
                        },
                        CRD_SCHEMA_TIGHTENED,
                    );
                }
                false => walk.schema(old, new),
            });
        }
        let key = if was.get(PRESERVE).is_true() {
            PRESERVE
        } else {
            "additionalProperties"
        };
        let holds_keys = matches!(was.get("type").text(), "" | "object");
        if prunes && holds_keys && (was.get(key).is_true() || was.get(key).is_map()) {
            self.add(
                pruned(
                    was.get(key),
                    now.get(key),
                    "took any keys, and now unknown ones are pruned",
                ),
                CRD_FIELD_PRUNED,
            );
        }
    }

    fn below(&mut self, name: &'a str, visit: impl FnOnce(&mut Self)) {
        self.field.push(name);
        visit(self);
        self.field.pop();
    }

    fn add(&mut self, harm: Harm<'a>, rule: &'static Rule) {
        self.found.push(FieldHarm {
            harm,
            field: self.field.clone(),
            rule,
        });
    }
}
