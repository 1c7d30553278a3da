//! Runs a schema's rules on a custom resource.

use std::rc::Rc;

use foldhash::HashMap;

use super::compile::field_path;
use super::data::{effective, fields, value};
use super::eval::CelEvaluator;
use super::parser::{Unparsed, parse};
use super::value::{Budget, Evaluated, Stop, Value};
use super::{HOLE, RULES_KEY, TOO_COSTLY};
use crate::finding::{Finding, Findings, Needs, Rule, rule};
use crate::model::{Node, Object, variable};
use crate::text::shorten;
use crate::validate::check::Check;

rule!(pub FAILED_RULE = "failed-rule", Error);
rule!(pub FAILED_TRANSITION_RULE = "failed-transition-rule", Error, needs: Needs::Before);

/// The rules that run when the resource is created.
pub fn check_resource(object: &Object, schema: Node<'_>, check: &mut Check<'_, '_>) {
    RuleRun::new(object, schema, false, check.findings).visit(
        object.root(),
        None,
        schema,
        object.root(),
    );
}

/// Whether a rule that fails on a create also fails on an update, where it reads the status that the cluster holds.
pub fn fails_whatever_the_status(object: &Object, schema: Node<'_>, failure: &Finding) -> bool {
    let mut findings = Findings::new(object);
    let mut run = RuleRun::new(object, schema, false, &mut findings);
    run.has_stored_status = true;
    run.visit(object.root(), None, schema, object.root());
    let rule = |finding: &Finding| finding.related.last().map(|rule| rule.place.span);
    findings
        .found
        .iter()
        .any(|it| it.path == failure.path && rule(it) == rule(failure))
}

/// The rules that use `oldSelf`.
pub fn check_transition(
    before: &Object,
    after: &Object,
    schema: Node<'_>,
    findings: &mut Findings<'_>,
) {
    RuleRun::new(after, schema, true, findings).visit(
        after.root(),
        Some(before.root()),
        schema,
        after.root(),
    );
}

struct RuleRun<'a, 'f, 'o> {
    object: &'a Object,
    root_schema: Node<'a>,
    is_update: bool,
    has_stored_status: bool,
    /// Whether status is a subresource, which an apply does not write.
    ignores_status: bool,
    budget: Budget,
    findings: &'f mut Findings<'o>,
}

impl<'a, 'f, 'o> RuleRun<'a, 'f, 'o> {
    fn new(
        object: &'a Object,
        root_schema: Node<'a>,
        is_update: bool,
        findings: &'f mut Findings<'o>,
    ) -> Self {
        let mut owners = std::iter::successors(root_schema.parent(), |node| node.parent()).take(4);
        let ignores_status = owners.any(|owner| !owner.at("subresources.status").is_absent());
        Self {
            object,
            root_schema,
            is_update,
            has_stored_status: is_update,
            ignores_status,
            budget: Budget::new(),
            findings,
        }
    }

    fn hides_status(&self, schema: Node<'_>) -> bool {
        self.ignores_status && schema.id() == self.root_schema.id()
    }

    /// `shown` is where to report: the node itself, or for a default the nearest node of the resource.
    fn visit(&mut self, node: Node<'a>, old: Option<Node<'a>>, schema: Node<'a>, shown: Node<'a>) {
        if node.is_absent() {
            return;
        }
        self.run_rules(node, old, schema, shown);
        if node.is_map() {
            for (name, field, below) in fields(node, schema) {
                if name != "status" || !self.hides_status(schema) {
                    let old = old.filter(|old| !old.is_absent()).and_then(|old| {
                        let was = old.get(name);
                        let is_named = schema.get("properties").exists()
                            || was.is_written()
                            || was.is_unknown();
                        effective(was, below).filter(|_| is_named)
                    });
                    let is_own = std::ptr::eq(field.document(), shown.document())
                        && field.id() >= shown.id()
                        && field.name() == name;
                    self.visit(
                        field,
                        old,
                        below,
                        if is_own { field } else { shown.get(name) },
                    );
                }
            }
        } else if let Some(below) = schema.find("items") {
            let key = |item: Node<'a>| -> Option<Vec<Option<u64>>> {
                let part = |name| match effective(item.get(name), below.get("properties").get(name))
                {
                    Some(part) if part.is_unknown() => None,
                    part => Some(part.map(Node::fingerprint)),
                };
                schema
                    .find("x-kubernetes-list-map-keys")?
                    .strings()
                    .map(part)
                    .collect()
            };
            let olds: HashMap<_, _> = old
                .iter()
                .flat_map(|old| old.items())
                .filter_map(|i| Some((key(i)?, i)))
                .collect();
            for item in node.items() {
                let was = old.and_then(|old| match key(item) {
                    Some(key) if olds.contains_key(&key) => olds.get(&key).copied(),
                    Some(_) if !old.is_open() && olds.len() == old.len() => None,
                    // A hole decides which old item this is, so the hole stands for it.
                    _ => [old, item]
                        .into_iter()
                        .chain(old.descendants().take(64))
                        .chain(item.descendants())
                        .find(|n| n.is_unknown()),
                });
                self.visit(
                    item,
                    was,
                    below,
                    if shown.is_written() { item } else { shown },
                );
            }
        }
    }

    fn value(&mut self, node: Node<'a>, schema: Node<'a>) -> Value {
        let mut value = value(node, schema, &mut self.budget);
        if let (true, Value::Object(fields)) = (self.hides_status(schema), &mut value) {
            let fields = Rc::make_mut(fields);
            fields.remove("status");
            // On an update it is whatever the cluster holds.
            fields.extend(
                self.has_stored_status
                    .then(|| ("status".into(), Value::Unreadable(Stop::Unchecked(HOLE)))),
            );
        }
        value
    }

    fn run_rules(
        &mut self,
        node: Node<'a>,
        old: Option<Node<'a>>,
        schema: Node<'a>,
        shown: Node<'a>,
    ) {
        let old = old.filter(|old| !old.is_absent());
        let mut values = None;
        for entry in schema.get(RULES_KEY).items() {
            let Some(text) = entry.get("rule").str() else {
                self.findings
                    .unchecked
                    .extend((!self.is_update).then_some(HOLE));
                continue;
            };
            let parsed = parse(text);
            let Ok(program) = &*parsed else {
                self.findings
                    .unchecked
                    .extend(matches!(*parsed, Err(Unparsed::TooDeep)).then_some(TOO_COSTLY));
                continue;
            };
            let is_optional = entry.get("optionalOldSelf").is_true();
            if !if program.uses_old_self {
                old.is_some() || is_optional
            } else {
                !self.is_update
            } {
                continue;
            }
            let (this, was) = values.get_or_insert_with(|| {
                (
                    self.value(node, schema),
                    old.map(|old| self.value(old, schema)),
                )
            });
            let was = match was.clone() {
                Some(unreadable @ Value::Unreadable(_)) => unreadable,
                Some(was) if !is_optional => was,
                was => Value::optional(was),
            };
            let scope = vec![("self", this.clone()), ("oldSelf", was)];
            let reason = match self.run(text, &scope) {
                Ok(Value::Bool(false)) => None,
                Err(Stop::Error(reason)) => Some(reason),
                Err(Stop::Unchecked(cause)) => {
                    self.findings.unchecked.push(cause);
                    continue;
                }
                _ => continue,
            };
            let holds_secret =
                |node: Node<'_>| node.is_secret() || node.descendants().any(Node::starts_secret);
            let may_quote = !holds_secret(node) && !old.is_some_and(holds_secret);
            let broken = if program.uses_old_self {
                FAILED_TRANSITION_RULE
            } else {
                FAILED_RULE
            };
            self.report(
                broken,
                entry,
                shown,
                reason.as_deref(),
                may_quote.then_some(&scope[..]),
            );
        }
    }

    fn run(&mut self, text: &str, scope: &[(&'static str, Value)]) -> Evaluated {
        let parsed = parse(text);
        let Ok(program) = &*parsed else {
            return Err(Stop::Mistyped);
        };
        CelEvaluator::new(scope.to_vec(), &mut self.budget).eval(&program.expr)
    }

    /// `scope` is `None` when its values must not be quoted.
    fn report(
        &mut self,
        broken: &'static Rule,
        entry: Node<'a>,
        node: Node<'a>,
        error: Option<&str>,
        scope: Option<&[(&'static str, Value)]>,
    ) {
        let rule = entry.get("rule");
        let text = rule.text().split_whitespace().collect::<Vec<_>>().join(" ");
        let text = shorten(&text, 120);
        let computed = scope
            .zip(entry.get("messageExpression").str())
            .map(|(scope, text)| self.run(text, scope));
        let message = match (error, computed, entry.get("message").str().map(str::trim)) {
            (Some(error), ..) if scope.is_some() => {
                format!("the rule {text} ends in an error: {}", shorten(error, 120))
            }
            (Some(_), ..) => format!("the rule {text} ends in an error"),
            (_, Some(Ok(Value::Text(message))), _)
                if !message.trim().is_empty() && !message.contains('\n') =>
            {
                shorten(message.trim(), 500).into_owned()
            }
            (.., Some(message)) if !message.is_empty() => message.to_owned(),
            _ => format!("the rule {text} does not hold"),
        };
        let path = entry
            .get("fieldPath")
            .str()
            .filter(|_| error.is_none())
            .and_then(field_path);
        let judged = std::ptr::eq(node.document(), &*self.object.document).then(|| node.id());
        let node = path.unwrap_or_default().into_iter().fold(node, Node::get);
        let is_encrypted = self.object.is_encrypted();
        let finding = self
            .findings
            .report(broken, node, message)
            .related(rule.place(), "the CRD's rule");
        finding.node = judged;
        if is_encrypted {
            finding.downgrade("unless it holds once the values are decrypted");
        } else if self.is_update && variable::is_in(node.text()) {
            finding.downgrade(variable::UNLESS_REPLACED);
        }
    }
}
