//! Conditionals inside an expression: `a if c else b`, `ternary` and `default`.

use super::eval::{Evaluator, print};
use super::tokens::{arguments, inputs, parenthesized, split, split_once};
use crate::template::condition::Condition;
use crate::template::context::{Context, Exhausted, Literal};
use crate::template::tree::split_word;

const MAX_DEPTH: usize = 4;

/// The way to an arm: the conditions that lead there, and the filters that its value then goes through.
#[derive(Clone, Default)]
struct Way {
    conditions: Vec<Condition>,
    filters: String,
    lacks_value: bool,
    by_capability: bool,
    is_default: bool,
}

impl<'a> Evaluator<'a> {
    /// The arms whose text is known, of an expression whose own value is not.
    pub(super) fn literals(
        &mut self,
        code: &'a str,
        context: &mut Context<'a>,
    ) -> Result<Vec<Literal<'a>>, Exhausted> {
        let mut found = Vec::new();
        if ["if", "default", "d(", "ternary", "or"]
            .iter()
            .any(|word| code.contains(word))
        {
            self.collect(code, Way::default(), context, &mut found)?;
        }
        Ok(found)
    }

    fn collect(
        &mut self,
        code: &'a str,
        way: Way,
        context: &mut Context<'a>,
        found: &mut Vec<Literal<'a>>,
    ) -> Result<(), Exhausted> {
        let condition = Condition::chain(true, way.conditions.clone());
        if way.conditions.len() > MAX_DEPTH || condition.known() == Some(false) {
            return Ok(());
        }
        if !way.conditions.is_empty() {
            let filtered = format!(
                "({}){}",
                if code.is_empty() { "''" } else { code },
                way.filters
            );
            if let Some(value) = self
                .value(&filtered, context)?
                .filter(|value| !value.is_undefined())
            {
                let Way {
                    lacks_value,
                    by_capability,
                    is_default,
                    ..
                } = way;
                found.push(Literal {
                    code,
                    text: print(&value),
                    condition,
                    lacks_value,
                    by_capability,
                    is_default,
                });
                return Ok(());
            }
        }
        let Some(fork) = Fork::of(code) else {
            return Ok(());
        };
        let test = self.test(fork.test, context)?;
        let tested = inputs(fork.test);
        let writes_tested = |arm| {
            inputs(arm)
                .iter()
                .any(|read| tested.iter().any(|other| other.name == read.name))
        };
        let is_default = fork.yes.is_none();
        let asks_if_given = is_default
            || [fork.yes.unwrap_or_default(), fork.no]
                .into_iter()
                .any(writes_tested);
        // `default` keeps a false value, so only an unknown one may give way.
        if is_default && test.condition().known().is_some() {
            return Ok(());
        }
        for (arm, condition) in [
            (fork.yes, test.condition()),
            (Some(fork.no), test.condition().negated()),
        ] {
            let Some(arm) = arm else { continue };
            let way = Way {
                conditions: [&way.conditions[..], &[condition]].concat(),
                filters: fork
                    .filters
                    .iter()
                    .map(|filter| format!(" | {filter}"))
                    .collect::<String>()
                    + &way.filters,
                lacks_value: way.lacks_value || asks_if_given,
                by_capability: way.by_capability || test.by_capability,
                is_default: way.is_default || is_default,
            };
            self.collect(arm, way, context, found)?;
        }
        Ok(())
    }
}

struct Fork<'a> {
    test: &'a str,
    /// `None` where it is the tested value itself.
    yes: Option<&'a str>,
    no: &'a str,
    filters: Vec<&'a str>,
}

impl<'a> Fork<'a> {
    fn of(code: &'a str) -> Option<Self> {
        let code = parenthesized(code).unwrap_or(code);
        if let Some(fork) = Self::of_operator(code) {
            return Some(fork);
        }
        let stages = split(code, "|");
        // A filter binds more tightly than any operator, so with one about it is not the whole expression's.
        let operators = [
            "~", "+", "-", "*", "/", "%", "==", "!=", "<", ">", "<=", ">=", "and", "not", "in",
            "is",
        ];
        if operators
            .iter()
            .any(|operator| split_once(code, operator).is_some())
        {
            return None;
        }
        if let Some(fork) = parenthesized(stages[0])
            .and_then(Self::of_operator)
            .filter(|fork| fork.yes.is_some())
        {
            return Some(Self {
                filters: stages[1..].to_vec(),
                ..fork
            });
        }
        stages
            .iter()
            .enumerate()
            .skip(1)
            .rev()
            .find_map(|(index, stage)| {
                let before = &code[..stage.as_ptr().addr() - code.as_ptr().addr()];
                let test = before.trim_end().strip_suffix('|')?.trim_end();
                let (name, rest) = split_word(stage);
                let (yes, no) = match (name, &arguments(rest)?[..]) {
                    ("default" | "d", [(None, no), ..]) => (None, *no),
                    ("ternary", [(None, yes), (None, no)]) => (Some(*yes), *no),
                    _ => return None,
                };
                Some(Self {
                    test,
                    yes,
                    no,
                    filters: stages[index + 1..].to_vec(),
                })
            })
    }

    fn of_operator(code: &'a str) -> Option<Self> {
        if let Some((yes, rest)) = split_once(code, "if") {
            let (test, no) = split_once(rest, "else").unwrap_or((rest, &rest[rest.len()..]));
            return Some(Self {
                test,
                yes: Some(yes),
                no,
                filters: Vec::new(),
            });
        }
        split_once(code, "or").map(|(test, no)| Self {
            test,
            yes: None,
            no,
            filters: Vec::new(),
        })
    }
}
