//! Runs the expressions of a ValidatingAdmissionPolicy on one request.

use std::rc::Rc;

use super::admitted::{Admitted, Fields, Home};
use super::data::UNKNOWN;
use super::eval::CelEvaluator;
use super::parser::{Unparsed, parse};
use super::trail::Trail;
use super::value::{Budget, Evaluated, Stop, UNSEEN, Value, decide};
use super::{HOLE, TOO_COSTLY};
use crate::finding::Unchecked;
use crate::model::Node;
use crate::text::shorten;

/// A create or an update, as the server hands it to admission.
pub struct Request<'r, 'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    /// The plural that the API's path has, if it is known.
    pub resource: Option<&'a str>,
    pub home: Home<'a>,
    pub object: &'r Admitted<'a>,
    /// `None` for a create.
    pub old_object: Option<&'r Admitted<'a>>,
    /// `None` for a cluster-scoped object.
    pub namespace: Option<&'r Admitted<'a>>,
}

impl Request<'_, '_> {
    pub fn operation(&self) -> &'static str {
        match self.old_object {
            Some(_) => "UPDATE",
            None => "CREATE",
        }
    }

    /// The variable `request`.
    fn value(&self) -> Value {
        let mut fields = Fields::default();
        fields.set("operation", Value::text(self.operation()));

        let kind = self.in_api("kind", Value::text(self.kind));
        fields.set("kind", kind.clone());
        fields.set("requestKind", kind);

        let resource = self.in_api("resource", self.resource.map_or(UNKNOWN, Value::text));
        fields.set("resource", resource.clone());
        fields.set("requestResource", resource);

        fields.set("name", self.object.name().map_or(UNKNOWN, Value::Text));

        // A request for a Namespace has that as its namespace, or has none, depending on the verb.
        let is_namespace = self.group.is_empty() && self.kind == "Namespace";
        fields.set_namespace(if is_namespace {
            Home::Unknown
        } else {
            self.home
        });

        for name in ["dryRun", "options", "uid", "userInfo"] {
            fields.set_unseen(name);
        }
        fields.into_value()
    }

    fn in_api(&self, key: &str, value: Value) -> Value {
        let mut fields = Fields::default();
        fields.set("group", Value::text(self.group));
        fields.set("version", Value::text(self.version));
        fields.set_present(key, value);
        fields.into_value()
    }
}

/// An expression that is false, or that ends in an error which the policy does not ignore.
pub struct Failure<'a> {
    pub expression: Node<'a>,
    /// The field of the object that it read last.
    pub field: Option<Node<'a>>,
    pub message: String,
}

#[derive(Default)]
pub struct Verdict<'a> {
    pub failures: Vec<Failure<'a>>,
    pub unchecked: Vec<Unchecked>,
}

/// `spec` is the policy's, and must match the request.
pub fn run_policy<'a>(
    spec: Node<'a>,
    request: &Request<'_, 'a>,
    params: Option<&Admitted<'a>>,
) -> Verdict<'a> {
    let value_of = |it: Option<&Admitted<'_>>| it.map_or(Value::Null, |it| it.value.clone());
    let is_followed = |map| request.object.has_map(map);
    let inputs = [Some(request.object), request.old_object, params];

    let mut run = PolicyRun {
        spec,
        object: request.object,
        may_quote: !inputs.iter().flatten().any(|it| it.holds_secret),
        scope: vec![
            ("object", request.object.value.clone()),
            ("oldObject", value_of(request.old_object)),
            ("params", value_of(params)),
            ("request", request.value()),
            ("authorizer", UNSEEN),
            ("namespaceObject", UNSEEN),
            ("variables", UNSEEN),
        ],
        budget: Budget::new(),
        trail: Trail::following(&is_followed),
        verdict: Verdict::default(),
    };

    if run.meets_conditions() {
        if request.home != Home::Unknown {
            run.scope
                .push(("namespaceObject", value_of(request.namespace)));
        }
        run.bind_variables();
        run.validate();
    }
    run.verdict
}

struct PolicyRun<'r, 'a> {
    spec: Node<'a>,
    object: &'r Admitted<'a>,
    /// Whether a message may have text that an expression computed.
    may_quote: bool,
    /// A later entry hides an earlier one of its name.
    scope: Vec<(&'static str, Value)>,
    budget: Budget,
    trail: Trail<'r>,
    verdict: Verdict<'a>,
}

impl<'a> PolicyRun<'_, 'a> {
    fn evaluate(&mut self, expression: Node<'_>) -> Evaluated {
        self.trail.last = None;

        let parsed = parse(expression.str().ok_or(Stop::Unchecked(HOLE))?);
        let program = match &*parsed {
            Ok(program) => program,
            Err(Unparsed::TooDeep) => return Err(Stop::Unchecked(TOO_COSTLY)),
            // The server refuses such a policy, which is a finding of its own.
            Err(Unparsed::Syntax(_)) => return Err(Stop::Mistyped),
        };

        let mut evaluator = CelEvaluator::new(self.scope.clone(), &mut self.budget);
        evaluator.trail = std::mem::take(&mut self.trail);
        let result = evaluator.eval(&program.expr);
        self.trail = evaluator.trail;
        result
    }

    /// A false condition outweighs an error in another.
    fn meets_conditions(&mut self) -> bool {
        let conditions = self.spec.get("matchConditions");
        if conditions.is_unknown() {
            self.verdict.unchecked.push(HOLE);
            return false;
        }

        let mut broken = None;
        let results = conditions.items().map(|condition| {
            let expression = condition.get("expression");
            let result = self.evaluate(expression).and_then(|it| it.truth());
            if matches!(result, Err(Stop::Error(_))) {
                broken = Some((expression, self.trail.last.clone()));
            }
            result
        });

        match (decide(false, results), broken) {
            (Ok(holds), _) => return holds,
            (Err(Stop::Error(reason)), Some((expression, read))) => {
                self.trail.last = read;
                self.fail_with_error(expression, &reason);
            }
            (Err(Stop::Unchecked(cause)), _) => self.verdict.unchecked.push(cause),
            (Err(_), _) => {}
        }
        false
    }

    /// The server evaluates a variable when it is first read, so its error is kept until then.
    fn bind_variables(&mut self) {
        let variables = self.spec.get("variables");
        if variables.is_unknown() || variables.is_open() {
            return;
        }

        let mut bound: Vec<(Rc<str>, Value)> = Vec::new();
        for variable in variables.items() {
            let name: Rc<str> = variable.get("name").text().into();
            let result = self.evaluate(variable.get("expression"));

            if let Some(read) = self.trail.last.take() {
                self.trail.variables.insert(Rc::clone(&name), read);
            }
            bound.push((name, result.unwrap_or_else(Value::Unreadable)));

            self.scope.retain(|(name, _)| *name != "variables");
            self.scope
                .push(("variables", Value::map_of_texts(bound.clone())));
        }
    }

    fn validate(&mut self) {
        let validations = self.spec.get("validations");
        if validations.is_unknown() {
            self.verdict.unchecked.push(HOLE);
        }

        for validation in validations.items() {
            let expression = validation.get("expression");

            match self.evaluate(expression) {
                Ok(Value::Bool(false)) => {
                    let field = self.last_field();
                    let message = self.message(validation);
                    self.verdict.failures.push(Failure {
                        expression,
                        field,
                        message,
                    });
                }
                Err(Stop::Error(reason)) => self.fail_with_error(expression, &reason),
                Err(Stop::Unchecked(cause)) => self.verdict.unchecked.push(cause),
                Ok(_) | Err(Stop::Mistyped) => {}
            }
        }
    }

    fn fail_with_error(&mut self, expression: Node<'a>, reason: &str) {
        match self.spec.get("failurePolicy").str_or("Fail") {
            Some("Fail") => {}
            Some(_) => return,
            None => return self.verdict.unchecked.push(HOLE),
        }

        let mut message = format!("{} ends in an error", on_one_line(expression));
        if self.may_quote {
            message += &format!(": {}", shorten(reason, 120));
        }

        self.verdict.failures.push(Failure {
            expression,
            field: self.last_field(),
            message,
        });
    }

    fn last_field(&self) -> Option<Node<'a>> {
        self.object.node_of(self.trail.last.as_ref()?)
    }

    fn message(&mut self, validation: Node<'a>) -> String {
        if self.may_quote
            && let Ok(Value::Text(computed)) = self.evaluate(validation.get("messageExpression"))
            && !computed.trim().is_empty()
            && !computed.trim().contains('\n')
        {
            return shorten(computed.trim(), 500).into_owned();
        }

        match validation.get("message").str().map(str::trim) {
            Some(message) if !message.is_empty() => message.to_owned(),
            _ => format!(
                "{} does not hold",
                on_one_line(validation.get("expression"))
            ),
        }
    }
}

fn on_one_line(expression: Node<'_>) -> String {
    let words: Vec<&str> = expression.text().split_whitespace().collect();
    shorten(&words.join(" "), 120).into_owned()
}
