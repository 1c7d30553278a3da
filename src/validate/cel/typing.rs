//! Infers an expression's type and cost. It faults only what the server's checker surely does.

use super::library::{is_bad_literal, type_named};
use super::parser::Expr;
use super::schema::{BOOL, INT, STRING, Type, is_resource, unescape};
use super::value::Value;
use super::{admission, cost, signatures};
use crate::model::Node;
use crate::text::{closest, list};

#[derive(Clone)]
pub struct Typed<'a> {
    pub of: Type<'a>,
    /// Set for a value that is read straight from the resource.
    schema: Option<Node<'a>>,
}

impl<'a> From<Type<'a>> for Typed<'a> {
    fn from(of: Type<'a>) -> Self {
        Self { of, schema: None }
    }
}

impl<'a> From<Node<'a>> for Typed<'a> {
    fn from(schema: Node<'a>) -> Self {
        Self { of: Type::of(schema), schema: Some(schema) }
    }
}

impl Typed<'_> {
    fn size(&self) -> f64 {
        self.schema.map_or(0.0, cost::size)
    }

    fn inner(&self) -> Self {
        let keyword = if matches!(self.of, Type::List(_)) { "items" } else { "additionalProperties" };
        Self { of: self.of.inner(), schema: self.schema.map(|schema| schema.get(keyword)) }
    }
}

type Inferred<'a> = Result<Typed<'a>, String>;

pub struct Typing<'a, 'e> {
    scope: Vec<(&'e str, Typed<'a>)>,
    pub cost: f64,
    pub has_unknown_function: bool,
    pub recent_function: Option<&'e str>,
    /// Only the arguments of `format` may mix types in one list.
    is_formatting: bool,
}

impl<'a, 'e> Typing<'a, 'e> {
    pub fn new(schema: Node<'a>, is_old_optional: bool) -> Self {
        let this = Typed::from(schema);
        let old = if is_old_optional { Type::Optional(this.of.clone().into()).into() } else { this.clone() };
        Self::with_scope(vec![("self", this), ("oldSelf", old)])
    }

    pub fn with_scope(scope: Vec<(&'e str, Typed<'a>)>) -> Self {
        Self { scope, cost: 0.0, has_unknown_function: false, recent_function: None, is_formatting: false }
    }

    pub fn expect(&mut self, expr: &'e Expr, wanted: &Type<'_>, what: &str) -> Result<(), String> {
        let found = self.infer(expr)?.of;
        if found.agrees(wanted) {
            Ok(())
        } else {
            Err(format!("{what} must be {}, not {}", wanted.name(), found.name()))
        }
    }

    fn infer(&mut self, expr: &'e Expr) -> Inferred<'a> {
        Ok(match expr {
            Expr::Literal(Value::Null) => Type::Simple("null").into(),
            Expr::Literal(value) => Type::Simple(value.type_name()).into(),
            Expr::Name(name) => {
                self.cost += 1.0;
                match self.scope.iter().rfind(|(variable, _)| variable == name) {
                    Some((_, typed)) => typed.clone(),
                    None if type_named(name).is_some() || name == "google" || name == "net" => Type::Any.into(),
                    None => {
                        let declared: Vec<_> = self.scope.iter().map(|(variable, _)| *variable).collect();
                        return Err(format!("{name} is not declared; start from {}", list(&declared, "or")));
                    }
                }
            }
            Expr::Select { target, field, is_optional } => {
                let target = self.infer(target)?;
                self.cost += f64::from(matches!(target.of, Type::Object(_) | Type::Map(..)));
                let found = select(&target, field)?;
                let is_optional = *is_optional || matches!(target.of, Type::Optional(_));
                if is_optional { Type::Optional(found.of.into()).into() } else { found }
            }
            Expr::Has(target, field) => select(&self.infer(target)?, field).map(|_| BOOL.into())?,
            Expr::List(items) => Type::List(self.common(items.iter())?.into()).into(),
            Expr::Map(parts) => {
                let keys = self.common(parts.iter().step_by(2))?;
                Type::Map(keys.into(), self.common(parts.iter().skip(1).step_by(2))?.into()).into()
            }
            Expr::Call(name, arguments) => {
                let was_formatting = self.is_formatting;
                self.is_formatting |= name == ".format";
                let result = self.call(name, arguments)?;
                self.is_formatting = was_formatting;
                result.into()
            }
            Expr::Loop { name, target, variables, body } => self.repeat(name, target, variables, body)?.into(),
        })
    }

    fn common(&mut self, items: impl Iterator<Item = &'e Expr>) -> Result<Type<'a>, String> {
        let types = items.map(|item| Ok(self.infer(item)?.of)).collect::<Result<Vec<_>, String>>()?;
        if let Some([a, b]) = types.windows(2).find(|pair| !self.is_formatting && !is_comparable(&pair[0], &pair[1])) {
            return Err(format!("a list or map cannot mix {} and {}", a.name(), b.name()));
        }
        Ok(types.into_iter().reduce(|a, b| a.join(&b)).unwrap_or(Type::Any))
    }

    fn note_if_recent(&mut self, name: &'e str) {
        if signatures::is_recent(name) {
            self.recent_function = Some(name.trim_start_matches('.'));
        }
    }

    fn call(&mut self, name: &'e str, arguments: &'e [Expr]) -> Result<Type<'a>, String> {
        self.note_if_recent(name);
        let overloads = signatures::overloads(name);
        let shown = name.trim_start_matches('.');
        if overloads.is_none() && !["&&", "||", "?:", "==", "!=", "in", "[]", "[?]"].contains(&name) {
            self.has_unknown_function = true;
            let fault = |meant| Err(format!("there is no function {shown}; did you mean {meant}?"));
            return signatures::meant_by(name).map_or(Ok(Type::Any), fault);
        }
        let (mut types, mut sizes, mut costs) = (Vec::new(), Vec::new(), Vec::new());
        for argument in arguments {
            let before = self.cost;
            let typed = self.infer(argument)?;
            costs.push(self.cost - before);
            sizes.push(match argument {
                Expr::Literal(Value::Text(text)) => text.chars().count() as f64,
                Expr::List(items) => items.len() as f64,
                _ => typed.size(),
            });
            types.push(typed.of);
        }
        let size = |index: usize| sizes.get(index).copied().unwrap_or(0.0);
        self.cost += cost::call(name, size(0), size(1), matches!(types.get(1), Some(Type::List(_))));
        if let Some(Expr::Literal(Value::Text(text))) = arguments.last()
            && is_bad_literal(name, text)
        {
            return Err(format!("{text:?} is not valid in {shown}()"));
        }
        let result = match (name, &types[..]) {
            ("&&" | "||", _) => types.iter().all(|operand| operand.agrees(&BOOL)).then_some(BOOL),
            ("?:", [condition, a, b]) => {
                self.cost -= costs[1].min(costs[2]);
                (condition.agrees(&BOOL) && a.agrees(b)).then(|| a.clone().join(b))
            }
            ("==" | "!=", [a, b]) => is_comparable(a, b).then_some(BOOL),
            ("in", [item, Type::List(held) | Type::Map(held, _)]) => item.agrees(held).then_some(BOOL),
            ("in", [_, Type::Any]) => Some(BOOL),
            ("[]" | "[?]", [Type::Any | Type::Optional(_), _]) => Some(Type::Any),
            ("[?]", [list @ Type::List(_), index]) => index.agrees(&INT).then(|| Type::Optional(list.inner().into())),
            ("[?]", [map @ Type::Map(keys, _), key]) => key.agrees(keys).then(|| Type::Optional(map.inner().into())),
            ("[]", [list @ Type::List(_), index]) => index.agrees(&INT).then(|| list.inner()),
            ("[]", [map @ Type::Map(keys, _), key]) => key.agrees(keys).then(|| map.inner()),
            (".orValue", [Type::Optional(held), other]) => held.agrees(other).then(|| other.clone().join(held)),
            _ => overloads.and_then(|overloads| signatures::result(overloads, &types)),
        };
        let names = || types.iter().map(Type::name).collect::<Vec<_>>().join(", ");
        result.ok_or_else(|| format!("{shown} does not apply to ({})", names()))
    }

    fn repeat(
        &mut self,
        name: &'e str,
        target: &'e Expr,
        variables: &'e [String],
        body: &'e [Expr],
    ) -> Result<Type<'a>, String> {
        self.note_if_recent(name);
        let target = self.infer(target)?;
        let (key, item) = match &target.of {
            Type::Map(key, _) if variables.len() == 1 => (Type::Any, Typed::from((**key).clone())),
            Type::Map(key, _) => ((**key).clone(), target.inner()),
            Type::List(_) => (INT, target.inner()),
            Type::Any => (Type::Any, Type::Any.into()),
            Type::Optional(_) if name.starts_with("opt") => (Type::Any, target.inner()),
            other => return Err(format!("{name}() needs a list or a map, not {}", other.name())),
        };
        let (outer, before) = (self.scope.len(), std::mem::take(&mut self.cost));
        self.scope.extend(variables.iter().rev().map(String::as_str).zip([item.clone(), key.into()]));
        let is_test = matches!(name, "all" | "exists" | "exists_one" | "existsOne");
        let mut result = if is_test { BOOL } else { Type::List(item.of.into()) };
        for (position, part) in body.iter().enumerate() {
            if is_test || name == "filter" || position + 1 < body.len() {
                self.expect(part, &BOOL, "the condition of a loop")?;
            } else {
                let made = self.infer(part)?.of;
                result = if matches!(name, "map" | "transformList") { Type::List(made.into()) } else { Type::Any };
            }
        }
        self.scope.truncate(outer);
        self.cost = before + target.size() * (self.cost + cost::round(name));
        Ok(result)
    }
}

/// Null stands in for an object or a time, and never for a plain value or a collection.
fn is_comparable(a: &Type<'_>, b: &Type<'_>) -> bool {
    let names = [a.name(), b.name()];
    let is_plain = |name: &&str| matches!(*name, "string" | "int" | "uint" | "double" | "bool" | "list" | "map");
    a.agrees(b) && !(names.contains(&"null") && names.iter().any(is_plain))
}

fn select<'a>(target: &Typed<'a>, field: &str) -> Inferred<'a> {
    match &target.of {
        Type::Any => Ok(Type::Any.into()),
        Type::Map(..) => Ok(target.of.inner().into()),
        Type::Optional(_) => select(&target.inner(), field),
        Type::Metadata(_) if matches!(field, "name" | "generateName") => Ok(STRING.into()),
        Type::Object(schema) if matches!(field, "apiVersion" | "kind" | "metadata") && is_resource(*schema) => {
            Ok(if field == "metadata" { Type::Metadata(schema.at("properties.metadata")) } else { STRING }.into())
        }
        Type::Object(schema) | Type::Metadata(schema) => {
            let properties = schema.get("properties");
            match properties.find(&unescape(field)) {
                Some(found) => Ok(Typed { of: Type::of(found), schema: target.schema.and(Some(found)) }),
                None if properties.is_open() => Ok(Type::Any.into()),
                None => {
                    let meant = closest(field, properties.entries().map(|(name, _)| name));
                    let advice = meant.map(|meant| format!("; did you mean {meant}?")).unwrap_or_default();
                    Err(format!("the schema gives rules no field {field}{advice}"))
                }
            }
        }
        other => admission::request_field(other.name(), field)
            .map(Typed::from)
            .ok_or_else(|| format!("{} has no field {field}", other.name())),
    }
}
