//! Evaluates an expression.

use std::rc::Rc;

use super::library::{self, type_named};
use super::parser::Expr;
use super::schema::unescape;
use super::value::{Budget, Entries, Evaluated, LACKING, Stop, Value, decide, error};

pub struct CelEvaluator<'e> {
    pub scope: Vec<(&'e str, Value)>,
    pub budget: &'e mut Budget,
}

impl<'e> CelEvaluator<'e> {
    pub fn eval(&mut self, expr: &'e Expr) -> Evaluated {
        self.budget.spend(1)?;
        match expr {
            Expr::Literal(value) => Ok(value.clone()),
            Expr::Name(name) => match self.scope.iter().rfind(|(variable, _)| variable == name) {
                Some((_, value)) => value.read(),
                None => type_named(name).map(Value::Type).ok_or(LACKING),
            },
            Expr::Select { target, field, is_optional } => {
                look_up(&self.eval(target)?, &Value::text(field), *is_optional)
            }
            Expr::Has(target, field) => {
                let found = look_up(&self.eval(target)?, &Value::text(field), true)?;
                Ok(Value::Bool(matches!(found, Value::Optional(Some(_)))))
            }
            Expr::List(items) => Ok(Value::List(self.each(items)?.into())),
            Expr::Map(parts) => {
                let entry = |pair: &[Value]| match pair {
                    [Value::Text(key), value] => Ok((Rc::clone(key), value.clone())),
                    _ => Err(LACKING),
                };
                Ok(Value::Map(self.each(parts)?.chunks(2).map(entry).collect::<Evaluated<Entries>>()?.into()))
            }
            Expr::Call(name, arguments) => self.call(name, arguments),
            Expr::Loop { name, target, variables, body } => {
                let target = self.eval(target)?;
                self.repeat(name, &target, variables, body)
            }
        }
    }

    fn each(&mut self, exprs: &'e [Expr]) -> Evaluated<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn call(&mut self, name: &str, arguments: &'e [Expr]) -> Evaluated {
        match (name, arguments) {
            ("&&" | "||", _) => decide(name == "||", arguments.iter().map(|a| self.eval(a)?.truth())).map(Value::Bool),
            ("?:", [condition, then, otherwise]) => {
                let branch = if self.eval(condition)?.truth()? { then } else { otherwise };
                self.eval(branch)
            }
            (".or" | ".orValue", [first, fallback]) => match self.eval(first)? {
                Value::Optional(None) => self.eval(fallback),
                Value::Optional(Some(held)) if name == ".orValue" => held.read(),
                other => Ok(other),
            },
            _ => {
                let values = self.each(arguments)?;
                self.budget.spend(values.iter().map(Value::weight).sum())?;
                match (name, &values[..]) {
                    ("[]" | "[?]", [target, key]) => look_up(target, key, name == "[?]"),
                    _ => library::call(name, &values, self.budget),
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
        self.scope.extend(variables.iter().rev().map(String::as_str).zip([item.clone(), key.clone()]));
        let mut run = || match body {
            [filter, _] if !self.eval(filter)?.truth()? => Ok(None),
            _ => body.last().map(|last| self.eval(last)).transpose(),
        };
        let result = run();
        self.scope.truncate(outer);
        result
    }

    fn repeat(&mut self, name: &str, target: &Value, variables: &'e [String], body: &'e [Expr]) -> Evaluated {
        let pairs: Vec<(Value, Value)> = match target {
            Value::List(items) | Value::Set(items) => (0..).map(Value::Int).zip(items.iter().cloned()).collect(),
            Value::Map(entries) => {
                let item =
                    |key: Value, value: &Value| (key.clone(), if variables.len() == 1 { key } else { value.clone() });
                entries.iter().map(|(key, value)| item(Value::Text(Rc::clone(key)), value)).collect()
            }
            Value::Optional(None) => return Ok(target.clone()),
            Value::Optional(Some(held)) => {
                let made = self.round(variables, &Value::Null, held, body)?;
                return if name == "optMap" { Ok(Value::optional(made)) } else { made.ok_or(LACKING) };
            }
            _ => return Err(LACKING),
        };
        self.budget.spend(pairs.len())?;
        let rounds = pairs.iter().map(|(key, item)| self.round(variables, key, item, body));
        if matches!(name, "all" | "exists") {
            return decide(name == "exists", rounds.map(|made| made?.ok_or(LACKING)?.truth())).map(Value::Bool);
        }
        let made = rounds.collect::<Evaluated<Vec<_>>>()?;
        let made = pairs.into_iter().zip(made).filter_map(|((key, item), made)| Some((key, item, made?)));
        Ok(match name {
            "map" | "transformList" => Value::List(made.map(|(_, _, made)| made).collect()),
            "transformMap" => {
                let entry = |(key, _, made)| if let Value::Text(key) = key { Ok((key, made)) } else { Err(LACKING) };
                Value::Map(made.map(entry).collect::<Evaluated<Entries>>()?.into())
            }
            "filter" | "exists_one" | "existsOne" => {
                let kept = made.filter(|(_, _, made)| matches!(made, Value::Bool(true))).map(|(_, item, _)| item);
                if name == "filter" { Value::List(kept.collect()) } else { Value::Bool(kept.count() == 1) }
            }
            _ => return Err(LACKING),
        })
    }
}

fn look_up(target: &Value, key: &Value, is_optional: bool) -> Evaluated {
    let found = match (target, key) {
        (Value::Optional(None), _) => return Ok(target.clone()),
        (Value::Optional(Some(held)), _) => return look_up(held, key, true),
        (Value::Object(fields), Value::Text(name)) => fields.get(&*unescape(name)),
        (Value::Map(entries), Value::Text(key)) => entries.get(key),
        (Value::List(items) | Value::Set(items), Value::Int(index)) => {
            usize::try_from(*index).ok().and_then(|i| items.get(i))
        }
        (Value::Unreadable(stop), _) => return Err(stop.clone()),
        _ => return Err(LACKING),
    };
    match (found.map(Value::read).transpose()?, key) {
        (found, _) if is_optional => Ok(Value::optional(found)),
        (Some(found), _) => Ok(found),
        (None, Value::Text(key)) => Err(error(format!("no such key: {key}"))),
        (None, _) => Err(Stop::Error("an index is out of range".into())),
    }
}
