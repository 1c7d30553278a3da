//! Evaluates the Jinja expressions whose inputs are known, and splits the other conditions into atoms.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use minijinja::value::{Object, ValueKind};
use minijinja::{ErrorKind, Expression, Value};

use super::environment::{ENVIRONMENTS, FUEL};
use super::tokens::{self, Input, arguments, normalized, parenthesized, split, split_once};
use super::{size, variables};
use crate::template::condition::{Condition, reads_capability};
use crate::template::context::{Context, Exhausted, Loop, MAX_STEPS, Output, Term};
use crate::template::outline::{Hole, Indent, MAX_INDENT};
use crate::template::tree::split_word;

/// minijinja recurses along a chain of operators, so an expression with more is left as a hole.
const MAX_OPERATORS: usize = 200;
const MAX_CONDITION_DEPTH: usize = 24;
const FUEL_PER_STEP: usize = 10;

#[derive(Default)]
pub struct Evaluator<'a> {
    inputs: HashMap<&'a str, Rc<[Input<'a>]>>,
    /// For each environment, by source.
    compiled: [HashMap<String, Option<Expression<'static, 'static>>>; FUEL.len()],
    templated: HashMap<String, bool>,
    /// How many of the user's variables are being rendered. They do not see the template's own.
    pub(super) chain: usize,
}

impl<'a> Evaluator<'a> {
    pub fn term(&mut self, code: &'a str, context: &mut Context<'a>) -> Result<Term, Exhausted> {
        let inputs = self
            .inputs
            .entry(code)
            .or_insert_with(|| tokens::inputs(code).into())
            .clone();
        for input in inputs.iter().filter(|input| input.mutated) {
            context.assign(input.name, Term::unknown(input.name));
        }
        if let Some(value) = self.value_from(code, &inputs, context)? {
            return Ok(Term::known(value));
        }
        let inherited = inputs.iter().any(|input| {
            context
                .local(input.name)
                .is_some_and(|term| term.by_capability)
        });
        Ok(Term {
            by_capability: inherited || reads_capability(code),
            ..Term::unknown(code)
        })
    }

    /// The value of an expression that is not in the template's text.
    pub(super) fn value(
        &mut self,
        code: &str,
        context: &mut Context,
    ) -> Result<Option<Value>, Exhausted> {
        context.spend(usize::from(self.chain > 0))?;
        self.value_from(code, &tokens::inputs(code), context)
    }

    pub(super) fn is_templated(&mut self, name: &str, value: &Value) -> bool {
        *self
            .templated
            .entry(name.to_owned())
            .or_insert_with(|| variables::has_templates(value))
    }

    fn value_from(
        &mut self,
        code: &str,
        inputs: &[Input],
        context: &mut Context,
    ) -> Result<Option<Value>, Exhausted> {
        if inputs.len() > MAX_OPERATORS {
            return Ok(None);
        }
        let (mut values, mut copies) = (Vec::new(), Vec::new());
        for input in inputs {
            let value = match context.local(input.name).filter(|_| self.chain == 0) {
                Some(local) => local.value.clone(),
                None => self.global(input, context)?,
            };
            let Some(value) = value else { return Ok(None) };
            if values
                .iter()
                .filter(|(name, _)| *name == input.name)
                .count()
                > 1
            {
                copies.push(variables::follow(&value, &input.path).unwrap_or_default());
            }
            values.push((input.name, value));
        }
        size::check(&copies).map_err(|_| Exhausted)?;
        let scope = Value::from_pairs(values);
        let mut products = Vec::new();
        if code.contains('*') && !is_short(code) {
            return Ok(None);
        }
        for product in size::products(code) {
            products.extend(self.evaluate(product, &scope, context)?);
            size::check(&products).map_err(|_| Exhausted)?;
        }
        let value = self.evaluate(code, &scope, context)?;
        value.iter().try_for_each(|value| context.spend_on(value))?;
        Ok(value)
    }

    fn evaluate(
        &mut self,
        code: &str,
        scope: &Value,
        context: &mut Context,
    ) -> Result<Option<Value>, Exhausted> {
        for (tier, environment) in ENVIRONMENTS.iter().enumerate() {
            let compiled = &mut self.compiled[tier];
            if !compiled.contains_key(code) {
                let expression = is_short(code)
                    .then(|| environment.compile_expression_owned(code.to_owned()).ok());
                compiled.insert(code.to_owned(), expression.flatten());
            }
            match compiled[code]
                .as_ref()
                .map(|expression| expression.eval(scope.clone()))
            {
                Some(Err(error)) if error.kind() == ErrorKind::OutOfFuel => {
                    context.spend(FUEL[tier] / FUEL_PER_STEP)?
                }
                Some(Err(error)) if size::is_too_large(&error) => break,
                result => return Ok(result.and_then(Result::ok)),
            }
        }
        Err(Exhausted)
    }

    /// Evaluates a condition.
    pub fn test(&mut self, code: &'a str, context: &mut Context<'a>) -> Result<Term, Exhausted> {
        let mut term = self.term(code, context)?;
        if term.value.is_none() {
            term.truth = Some(self.formula(code, context, 0)?);
        }
        Ok(term)
    }

    fn operand(
        &mut self,
        code: &'a str,
        context: &mut Context<'a>,
        depth: usize,
    ) -> Result<Condition, Exhausted> {
        match self.term(code, context)?.value {
            Some(value) => Ok(Condition::Known(value.is_true())),
            None => self.formula(code, context, depth + 1),
        }
    }

    fn formula(
        &mut self,
        code: &'a str,
        context: &mut Context<'a>,
        depth: usize,
    ) -> Result<Condition, Exhausted> {
        let atom = |code: &str| Condition::Atom(normalized(code).into());
        if depth > MAX_CONDITION_DEPTH || split_once(code, "if").is_some() {
            return Ok(atom(code));
        }
        for operator in ["or", "and"] {
            let parts = split(code, operator);
            if parts.len() > 1 {
                let operands = parts
                    .into_iter()
                    .map(|part| self.operand(part, context, depth));
                return Ok(Condition::chain(
                    operator == "and",
                    operands.collect::<Result<_, _>>()?,
                ));
            }
        }
        if let ("not", rest) = split_word(code) {
            return Ok(self.operand(rest, context, depth)?.negated());
        }
        if let Some(inner) = parenthesized(code) {
            return self.operand(inner, context, depth);
        }
        let equal = |(a, b)| Condition::equal(&normalized(a), &normalized(b));
        Ok(if let Some(sides) = split_once(code, "==") {
            equal(sides)
        } else if let Some(sides) = split_once(code, "!=") {
            equal(sides).negated()
        } else if let Some((before, after)) = split_once(code, "not") {
            // `is not` and `not in`.
            atom(&format!("{before} {after}")).negated()
        } else if let Some((subject, "undefined")) = split_once(code, "is") {
            atom(&format!("{subject} is defined")).negated()
        } else if let Some((subject, "bool")) = split_once(code, "|") {
            atom(subject)
        } else if matches!(code, "loop.first" | "loop.last") {
            // A loop over an unknown collection runs once, so its headers are needed and its separators are not.
            Condition::Known(true)
        } else {
            atom(code)
        })
    }

    pub fn output(
        &mut self,
        code: &'a str,
        context: &mut Context<'a>,
    ) -> Result<Output<'a>, Exhausted> {
        match self.term(code, context)?.value {
            Some(value) if value.is_undefined() && split_once(code, "if").is_some() => {
                return Ok(Output::Text(String::new()));
            }
            Some(value) if !value.is_undefined() => return Ok(Output::Text(print(&value))),
            _ => {}
        }
        let stages = split(code, "|");
        let indent = stages[1..].last().and_then(|stage| indent_filter(stage));
        let multiline = stages[1..]
            .iter()
            .any(|stage| indent_filter(stage).is_some());
        let hole = Hole {
            indent: indent.unwrap_or_default(),
            multiline,
            ..Hole::new(code)
        };
        let (name, rest) = split_word(stages[0]);
        let is_call = !name.is_empty() && stages.len() == 1 + usize::from(indent.is_some());
        let Some(given) = arguments(rest).filter(|_| is_call) else {
            return Ok(Output::Hole(self.literals(code, context)?, hole));
        };
        let arguments = given
            .into_iter()
            .map(|(keyword, code)| Ok((keyword, self.term(code, context)?)));
        Ok(Output::Call {
            name,
            arguments: arguments.collect::<Result<_, _>>()?,
            fallback: hole,
        })
    }

    /// Runs `a = b` or `a, b = c`.
    pub fn set(&mut self, code: &'a str, context: &mut Context<'a>) -> Result<(), Exhausted> {
        if let Some((targets, value)) = split_once(code, "=") {
            let term = self.term(value, context)?;
            unpack(&names(targets), term, context);
        }
        Ok(())
    }

    pub fn with(&mut self, code: &'a str, context: &mut Context<'a>) -> Result<(), Exhausted> {
        split(code, ",")
            .into_iter()
            .try_for_each(|assignment| self.set(assignment, context))
    }

    /// Binds the parameters in a macro's `signature`.
    pub fn enter_macro(
        &mut self,
        signature: &'a str,
        given: Vec<(Option<&'a str>, Term)>,
        context: &mut Context<'a>,
    ) -> Result<(), Exhausted> {
        let by_keyword: HashMap<_, _> = given
            .iter()
            .filter_map(|(keyword, term)| Some(((*keyword)?, term)))
            .collect();
        for (index, (name, code)) in arguments(split_word(signature).1)
            .unwrap_or_default()
            .into_iter()
            .enumerate()
        {
            let (name, default) = name.map_or((code, None), |name| (name, Some(code)));
            let by_position = given
                .get(index)
                .filter(|(keyword, _)| keyword.is_none())
                .map(|(_, term)| term);
            let term = match (by_position.or(by_keyword.get(name).copied()), default) {
                (Some(term), _) => term.clone(),
                (None, Some(default)) => self.term(default, context)?,
                (None, None) => Term::known(Value::UNDEFINED),
            };
            context.declare(name, term);
        }
        Ok(())
    }

    pub fn loop_head(
        &mut self,
        code: &'a str,
        context: &mut Context<'a>,
    ) -> Result<Loop<'a>, Exhausted> {
        let (targets, source) = split_once(code, "in").unwrap_or_default();
        let (source, filter) =
            split_once(source, "if").map_or((source, None), |(source, test)| (source, Some(test)));
        let variables = names(targets);
        let mut collection = self.term(source, context)?;
        let mut items: Option<Vec<_>> = collection
            .value
            .take()
            .and_then(|value| Some(value.try_iter().ok()?.take(MAX_STEPS + 1).collect()));
        collection.name = Some(normalized(source).into());
        if let Some((all, filter)) = items.as_mut().zip(filter) {
            for item in std::mem::take(all) {
                context.spend(2 + code.len() / 8)?;
                let mark = context.enter();
                unpack(&variables, Term::known(item.clone()), context);
                if self.test(filter, context)?.condition().known() != Some(false) {
                    all.push(item);
                }
                context.leave(mark, true);
            }
        }
        Ok(Loop {
            variables,
            collection,
            items,
        })
    }
}

pub fn enter_loop<'a>(head: &Loop<'a>, index: usize, context: &mut Context<'a>) {
    let items = head.items.as_ref();
    let counter = items.map(|items| {
        Value::from_object(Counter {
            index,
            length: items.len(),
        })
    });
    context.declare("loop", counter.map(Term::known).unwrap_or_default());
    unpack(
        &head.variables,
        items
            .map(|items| Term::known(items[index].clone()))
            .unwrap_or_default(),
        context,
    );
}

/// Reads `indent(4, first=true)` and its other spellings.
pub fn indent_filter(code: &str) -> Option<Indent> {
    let (name, rest) = split_word(code);
    let newline = name == "nindent";
    if name != "indent" && !newline {
        return None;
    }
    let mut indent = Indent {
        width: 4,
        first: newline,
        newline,
    };
    for (index, argument) in arguments(rest).unwrap_or_default().into_iter().enumerate() {
        match (index, argument) {
            (0, (None, width)) | (_, (Some("width"), width)) => {
                indent.width = MAX_INDENT.min(width.parse().ok()?)
            }
            (1, (None, first)) | (_, (Some("first" | "indentfirst"), first)) => {
                indent.first |= first.eq_ignore_ascii_case("true")
            }
            _ => {}
        }
    }
    Some(indent)
}

fn is_short(code: &str) -> bool {
    tokens::tokens(code)
        .filter(|token| !token.text.starts_with([',', ':', '"', '\'']))
        .count()
        <= MAX_OPERATORS
}

fn names(targets: &str) -> Vec<&str> {
    split(parenthesized(targets).unwrap_or(targets), ",")
}

fn unpack<'a>(names: &[&'a str], term: Term, context: &mut Context<'a>) {
    if let [name] = names {
        return context.declare(name, term);
    }
    for (index, name) in names.iter().enumerate() {
        let value = term
            .value
            .as_ref()
            .and_then(|value| value.get_item_by_index(index).ok());
        context.declare(
            name,
            Term {
                value,
                ..Term::default()
            },
        );
    }
}

/// The value as Ansible prints it.
pub fn print(value: &Value) -> String {
    match value.kind() {
        ValueKind::None => String::new(),
        _ => value.to_string(),
    }
}

/// The `loop` variable.
#[derive(Debug)]
struct Counter {
    index: usize,
    length: usize,
}

impl Object for Counter {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match key.as_str()? {
            "index" => (self.index + 1).into(),
            "index0" => self.index.into(),
            "revindex" => (self.length - self.index).into(),
            "revindex0" => (self.length - self.index - 1).into(),
            "first" => (self.index == 0).into(),
            "last" => (self.index + 1 == self.length).into(),
            "length" => self.length.into(),
            _ => return None,
        })
    }
}
