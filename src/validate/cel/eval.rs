//! Evaluates an expression.

use super::library::{self, type_named};
use super::parser::Expr;
use super::schema::unescape;
use super::trail::Trail;
use super::value::{
    Budget, Evaluated, LACKING, MapKey, Pairs, Stop, Value, decide, entry, error, has_entry,
};

pub struct CelEvaluator<'e, 't> {
    scope: Vec<(&'e str, Value)>,
    budget: &'e mut Budget,
    pub trail: Trail<'t>,
}

impl<'e> CelEvaluator<'e, '_> {
    pub fn new(scope: Vec<(&'e str, Value)>, budget: &'e mut Budget) -> Self {
        Self {
            scope,
            budget,
            trail: Trail::default(),
        }
    }

    pub fn eval(&mut self, expr: &'e Expr) -> Evaluated {
        self.budget.spend(1)?;
        match expr {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Name(name) => match self.scope.iter().rfind(|(variable, _)| variable == name) {
                Some((_, value)) => value.read(),
                None => type_named(name).map(Value::Type).ok_or(LACKING),
            },
            Expr::Select {
                target,
                field,
                is_optional,
            } => {
                if matches!(&**target, Expr::Name(name) if name == "variables") {
                    self.trail.record_variable(field);
                }
                let (target, key) = (self.eval(target)?, Value::text(field));
                self.trail.record(&target, &key);
                look_up(&target, &key, *is_optional)
            }
            Expr::Has(target, field) => {
                let (target, key) = (self.eval(target)?, Value::text(field));
                self.trail.record(&target, &key);
                if let Value::Map(pairs) = &target {
                    return has_entry(pairs, &key).map(Value::Bool);
                }
                let found = look_up(&target, &key, true)?;
                Ok(Value::Bool(matches!(found, Value::Optional(Some(_)))))
            }
            Expr::List(items) => Ok(Value::List(
                items
                    .iter()
                    .filter_map(|item| self.member(item).transpose())
                    .collect::<Evaluated<_>>()?,
            )),
            Expr::Map(parts) => {
                let mut pairs = Pairs::new();
                for pair in parts.chunks_exact(2) {
                    let key = self.eval(&pair[0])?;
                    let identity = key.key().ok_or(LACKING)?;
                    match self.member(&pair[1])? {
                        Some(value) => pairs.insert(identity, (key, value)),
                        None => pairs.remove(&identity),
                    };
                }
                Ok(Value::Map(pairs.into()))
            }
            Expr::Call(name, arguments) => self.call(name, arguments),
            Expr::Loop {
                name,
                target,
                variables,
                body,
            } => {
                let earlier_read = self.trail.last.take();
                let target = self.eval(target)?;
                let target_read = self.trail.last.clone();
                let result = self.repeat(name, &target, variables, body)?;

                // Unless one item ended the loop, the result is about the whole collection.
                let has_ended_early = matches!(
                    (name.as_str(), &result),
                    ("all", Value::Bool(false)) | ("exists", Value::Bool(true))
                );
                if !has_ended_early && target_read.is_some() {
                    self.trail.last = target_read;
                } else if self.trail.last.is_none() {
                    self.trail.last = earlier_read;
                }
                Ok(result)
            }
        }
    }

    /// A member of a literal. `None` for an optional one that has no value.
    fn member(&mut self, expr: &'e Expr) -> Evaluated<Option<Value>> {
        match expr {
            Expr::Call(name, held) if name == "?" => {
                self.eval(held.first().ok_or(LACKING)?)?.held()
            }
            _ => self.eval(expr).map(Some),
        }
    }

    fn each(&mut self, exprs: &'e [Expr]) -> Evaluated<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn call(&mut self, name: &str, arguments: &'e [Expr]) -> Evaluated {
        match (name, arguments) {
            ("&&" | "||", _) => decide(
                name == "||",
                arguments.iter().map(|a| self.eval(a)?.truth()),
            )
            .map(Value::Bool),
            ("?:", [condition, then, otherwise]) => {
                let branch = if self.eval(condition)?.truth()? {
                    then
                } else {
                    otherwise
                };
                self.eval(branch)
            }
            (".or" | ".orValue", [first, fallback]) => match self.eval(first)? {
                Value::Optional(None) => self.eval(fallback),
                Value::Optional(Some(held)) if name == ".orValue" => held.read(),
                other => Ok(other),
            },
            _ => {
                let mut values = self.each(arguments)?;
                type_empty_sums(arguments, &mut values);
                self.budget.spend(values.iter().map(Value::weight).sum())?;
                match (name, &values[..]) {
                    ("[]" | "[?]", [target, key]) => {
                        self.trail.record(target, key);
                        look_up(target, key, name == "[?]")
                    }
                    // These allow for members that kcheck cannot see.
                    ("in" | "==" | "!=" | "+", _) => library::call(name, &values, self.budget),
                    _ => {
                        values.iter().try_for_each(Value::require_all_members)?;
                        library::call(name, &values, self.budget)
                    }
                }
            }
        }
    }

    /// One round of a loop. `None` when its filter leaves the item out.
    fn round(
        &mut self,
        variables: &'e [String],
        key: &Value,
        item: &Value,
        body: &'e [Expr],
    ) -> Evaluated<Option<Value>> {
        let outer = self.scope.len();
        self.scope.extend(
            variables
                .iter()
                .rev()
                .map(String::as_str)
                .zip([item.clone(), key.clone()]),
        );
        let mut run = || match body {
            [filter, _] if !self.eval(filter)?.truth()? => Ok(None),
            _ => body.last().map(|last| self.eval(last)).transpose(),
        };
        let result = run();
        self.scope.truncate(outer);
        result
    }

    /// Runs `exists` on a map when `decisive` is true, else `all`.
    fn search_map(
        &mut self,
        decisive: bool,
        pairs: &Pairs,
        variables: &'e [String],
        body: &'e [Expr],
    ) -> Evaluated {
        self.budget.spend(pairs.len())?;

        let rounds = pairs.iter().map(|(identity, (given_key, value))| {
            let key = match identity {
                MapKey::Text(text) => Value::Text(text.clone()),
                _ => given_key.clone(),
            };
            let item = if variables.len() == 1 { &key } else { value };
            let made = self.round(variables, &key, item, body);
            let truth = made.and_then(|made| made.ok_or(LACKING)?.truth());

            // An entry that may be absent matters only if it would change the result.
            if !matches!(truth, Ok(truth) if truth != decisive) {
                given_key.read()?;
            }
            truth
        });
        decide(decisive, rounds).map(Value::Bool)
    }

    fn repeat(
        &mut self,
        name: &str,
        target: &Value,
        variables: &'e [String],
        body: &'e [Expr],
    ) -> Evaluated {
        if let (Value::Map(pairs), "all" | "exists") = (target, name) {
            return self.search_map(name == "exists", pairs, variables, body);
        }

        let pairs: Vec<(Value, Value)> = match target {
            Value::List(items) | Value::Set(items, _) => {
                (0..).map(Value::Int).zip(items.iter().cloned()).collect()
            }
            Value::Map(pairs) if variables.len() == 1 => pairs
                .values()
                .map(|(key, _)| (key.clone(), key.clone()))
                .collect(),
            Value::Map(pairs) => pairs.values().cloned().collect(),
            Value::Optional(None) => return Ok(target.clone()),
            Value::Optional(Some(held)) => {
                let made = self.round(variables, &Value::Null, held, body)?;
                return if name == "optMap" {
                    Ok(Value::optional(made))
                } else {
                    made.ok_or(LACKING)
                };
            }
            _ => return Err(error(format!("{name}() needs a list or a map"))),
        };
        self.budget.spend(pairs.len())?;
        let rounds = pairs
            .iter()
            .map(|(key, item)| self.round(variables, key, item, body));
        if matches!(name, "all" | "exists") {
            return decide(
                name == "exists",
                rounds.map(|made| made?.ok_or(LACKING)?.truth()),
            )
            .map(Value::Bool);
        }
        target.require_all_members()?;
        let made = rounds.collect::<Evaluated<Vec<_>>>()?;
        let made = pairs
            .into_iter()
            .zip(made)
            .filter_map(|((key, item), made)| Some((key, item, made?)));
        Ok(match name {
            "map" | "transformList" => Value::List(made.map(|(_, _, made)| made).collect()),
            "transformMap" => {
                let pair = |(key, _, made): (Value, Value, Value)| {
                    Ok((key.key().ok_or(LACKING)?, (key, made)))
                };
                Value::Map(made.map(pair).collect::<Evaluated<Pairs>>()?.into())
            }
            "transformMapEntry" => merge(made.map(|(_, _, made)| made), self.budget)?,
            "sortBy" => library::sort_by_keys(made.map(|(_, item, key)| (key, item)).collect())?,
            "filter" | "exists_one" | "existsOne" => {
                let kept = made
                    .filter(|(_, _, made)| matches!(made, Value::Bool(true)))
                    .map(|(_, item, _)| item);
                if name == "filter" {
                    Value::List(kept.collect())
                } else {
                    Value::Bool(kept.count() == 1)
                }
            }
            _ => return Err(LACKING),
        })
    }
}

/// The sum of an empty list is a zero of its items' type, which only the other operand shows.
fn type_empty_sums(operands: &[Expr], values: &mut [Value]) {
    let ([first, second], [a, b]) = (operands, values) else {
        return;
    };
    let settle = |operand: &Expr, value: &mut Value, other: &Value| {
        if matches!(value, Value::Int(0))
            && matches!(operand, Expr::Call(name, _) if name == ".sum")
        {
            *value = match other {
                Value::Double(_) => Value::Double(0.0),
                Value::Uint(_) => Value::Uint(0),
                Value::Duration(_) | Value::Timestamp(..) => Value::Duration(0),
                _ => return,
            };
        }
    };
    settle(first, a, b);
    settle(second, b, a);
}

fn merge(maps: impl Iterator<Item = Value>, budget: &mut Budget) -> Evaluated {
    let mut merged = Pairs::new();
    for map in maps {
        let Value::Map(pairs) = map else {
            return Err(error("transformMapEntry() needs maps"));
        };
        budget.spend(pairs.len())?;
        if pairs
            .iter()
            .any(|(key, pair)| merged.insert(key.clone(), pair.clone()).is_some())
        {
            return Err(error("two entries of a new map have the same key"));
        }
    }
    Ok(Value::Map(merged.into()))
}

pub fn look_up(target: &Value, key: &Value, is_optional: bool) -> Evaluated {
    let found = match (target, key) {
        (Value::Optional(None), _) => return Ok(target.clone()),
        (Value::Optional(Some(held)), _) => return look_up(held, key, true),
        (Value::Object(fields), Value::Text(name)) => fields.get(&*unescape(name)),
        (Value::Map(pairs), _) => entry(pairs, key).map(|(_, value)| value),
        (Value::List(items) | Value::Set(items, _), _) => {
            let index = key
                .whole()
                .ok_or_else(|| error("an index is not a whole number"))?;
            let item = usize::try_from(index)
                .ok()
                .and_then(|index| items.get(index));
            if item.is_none() {
                target.require_all_members()?;
            }
            item
        }
        (Value::Unreadable(stop), _) => return Err(stop.clone()),
        _ => None,
    };
    match (found.map(Value::read).transpose()?, key) {
        (found, _) if is_optional => Ok(Value::optional(found)),
        (Some(found), _) => Ok(found),
        (None, Value::Text(key)) => Err(error(format!("no such key: {key}"))),
        (None, _) if matches!(target, Value::Map(_)) => Err(error("no such key")),
        (None, _) => Err(Stop::Error("an index is out of range".into())),
    }
}
