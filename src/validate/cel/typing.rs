//! Infers the type of each part of an expression. It faults only what the server's checker surely does.

use super::library::type_named;
use super::parser::Expr;
use super::schema::{BOOL, INT, STRING, Type, is_hidden, is_reserved, is_resource, unescape};
use super::versions::{self, Need};
use super::{admission, constants, signatures};
use crate::model::Node;
use crate::text::{closest, list};

pub struct Typed<'a, 'e> {
    pub expr: &'e Expr,
    pub of: Type<'a>,
    /// Its operands. For a loop, the target and then the body.
    pub parts: Vec<Typed<'a, 'e>>,
}

type Inferred<T> = Result<T, String>;

pub struct Typing<'a, 'e> {
    scope: Vec<(&'e str, Type<'a>)>,
    /// The newest thing that the expression uses.
    pub need: Option<Need>,
    /// Whether it reads something whose type kcheck cannot know.
    pub is_uncertain: bool,
    /// Only the arguments of `format` may mix types in one list.
    is_formatting: bool,
}

impl<'a, 'e> Typing<'a, 'e> {
    pub fn new(schema: Node<'a>, is_old_optional: bool) -> Self {
        let this = Type::of(schema);
        let old = if is_old_optional {
            Type::Optional(this.clone().into())
        } else {
            this.clone()
        };
        Self::with_scope(vec![("self", this), ("oldSelf", old)])
    }

    pub fn with_scope(scope: Vec<(&'e str, Type<'a>)>) -> Self {
        Self {
            scope,
            need: None,
            is_uncertain: false,
            is_formatting: false,
        }
    }

    /// A whole expression, whose type must be `wanted` itself and not a dynamic one.
    pub fn result(&mut self, expr: &'e Expr, wanted: &Type<'_>) -> Inferred<Typed<'a, 'e>> {
        let typed = self.infer(expr)?;
        match &typed.of {
            Type::Dyn if wanted.name() == "bool" => {
                Err("its result must be bool, not dyn; add == true".into())
            }
            found if found.is_same(wanted) => Ok(typed),
            found => Err(format!(
                "its result must be {}, not {}",
                wanted.name(),
                found.name()
            )),
        }
    }

    fn note(&mut self, need: Option<Need>) {
        self.need = self
            .need
            .take()
            .into_iter()
            .chain(need)
            .max_by_key(|need| need.minor);
    }

    fn infer(&mut self, expr: &'e Expr) -> Inferred<Typed<'a, 'e>> {
        self.note(versions::need(expr));
        let was_formatting = self.is_formatting;
        self.is_formatting |= matches!(expr, Expr::Call(name, _) if name == ".format");
        let mut parts = match expr {
            Expr::Literal(_) | Expr::Name(_) => Vec::new(),
            Expr::Select { target, .. } | Expr::Has(target, _) | Expr::Loop { target, .. } => {
                vec![self.infer(target)?]
            }
            Expr::Call(_, parts) | Expr::List(parts) | Expr::Map(parts) => parts
                .iter()
                .map(|part| self.infer(part))
                .collect::<Inferred<_>>()?,
        };
        self.is_formatting = was_formatting;
        let first = parts.first().map_or(&Type::Any, |part| &part.of);
        let of = match expr {
            Expr::Literal(value) => Type::of_value(value),
            Expr::Name(name) => self.variable(name)?,
            Expr::Select {
                field, is_optional, ..
            } => {
                let found = self.select(first, field)?;
                if *is_optional || matches!(first, Type::Optional(_)) {
                    Type::Optional(found.into())
                } else {
                    found
                }
            }
            Expr::Has(_, field) => self.select(first, field).map(|_| BOOL)?,
            Expr::List(_) => Type::List(self.common(parts.iter())?.into()),
            Expr::Map(_) => {
                let keys = self.common(parts.iter().step_by(2))?;
                Type::Map(
                    keys.into(),
                    self.common(parts.iter().skip(1).step_by(2))?.into(),
                )
            }
            Expr::Call(name, _) => self.call(name, &parts)?,
            Expr::Loop {
                name,
                variables,
                body,
                ..
            } => self.repeat(name, first.clone(), variables, body, &mut parts)?,
        };
        self.is_uncertain |= of.holds_unknown();
        Ok(Typed { expr, of, parts })
    }

    fn variable(&self, name: &str) -> Inferred<Type<'a>> {
        match self.scope.iter().rfind(|(variable, _)| *variable == name) {
            Some((_, of)) => Ok(of.clone()),
            None if type_named(name).is_some() => Ok(Type::Simple("type")),
            // The server knows more names of protobuf's than rules have a use for.
            None if name == "google" => Ok(Type::Any),
            None => {
                let declared: Vec<_> = self.scope.iter().map(|(variable, _)| *variable).collect();
                Err(format!(
                    "{name} is not declared; start from {}",
                    list(&declared, "or")
                ))
            }
        }
    }

    fn common<'t>(&self, mut members: impl Iterator<Item = &'t Typed<'a, 'e>>) -> Inferred<Type<'a>>
    where
        'a: 't,
        'e: 't,
    {
        members.try_fold(Type::Free, |common, Typed { of, .. }| {
            if self.is_formatting || common.is_same(of) {
                Ok(common.join(of))
            } else {
                Err(format!(
                    "a list or map cannot mix {} and {}",
                    common.name(),
                    of.name()
                ))
            }
        })
    }

    fn call(&mut self, name: &str, arguments: &[Typed<'a, 'e>]) -> Inferred<Type<'a>> {
        let types: Vec<_> = arguments
            .iter()
            .map(|argument| argument.of.clone())
            .collect();
        let shown = name.trim_start_matches('.');
        let result = match (name, &types[..]) {
            ("&&" | "||", _) => types
                .iter()
                .all(|operand| operand.agrees(&BOOL))
                .then_some(BOOL),
            ("?:", [condition, a, b]) => {
                (condition.agrees(&BOOL) && a.agrees(b)).then(|| a.clone().join(b))
            }
            ("==" | "!=", [a, b]) => a.agrees(b).then_some(BOOL),
            ("in", [item, Type::List(held) | Type::Map(held, _)]) => {
                item.agrees(held).then_some(BOOL)
            }
            ("in", [_, other]) => other.is_dynamic().then_some(BOOL),
            ("[]" | "[?]", [target, key]) => index(target, key, name == "[?]"),
            ("{}", _) => Some(Type::Any),
            _ => {
                let overloads =
                    signatures::overloads(name).ok_or_else(|| signatures::unknown(name))?;
                signatures::result(overloads, &types)
                    .or_else(|| result_with_null_times(overloads, &types))
            }
        };
        let Some(result) = result else {
            return Err(match &types[..] {
                [.., a, b]
                    if matches!(name, "==" | "!=" | "?:")
                        && [a.name(), b.name()] == ["object"; 2] =>
                {
                    format!("{shown} does not apply to objects from different places in the schema")
                }
                _ => {
                    let names: Vec<_> = types.iter().map(Type::name).collect();
                    format!("{shown} does not apply to ({})", names.join(", "))
                }
            });
        };
        self.note(versions::need_of_operands(name, &types));
        constants::fault(name, arguments).map_or(Ok(result), Err)
    }

    /// Adds the body to `parts`.
    fn repeat(
        &mut self,
        name: &str,
        target: Type<'a>,
        variables: &'e [String],
        body: &'e [Expr],
        parts: &mut Vec<Typed<'a, 'e>>,
    ) -> Inferred<Type<'a>> {
        let (key, item) = match (&target, name.starts_with("opt")) {
            (dynamic, _) if dynamic.is_dynamic() => (target.inner(), target.inner()),
            (Type::Map(key, _), false) if variables.len() == 1 => (Type::Any, (**key).clone()),
            (Type::Map(key, _), false) => ((**key).clone(), target.inner()),
            (Type::List(_), false) | (Type::Optional(_), true) => (INT, target.inner()),
            (other, true) => {
                return Err(format!("{name}() needs an optional, not {}", other.name()));
            }
            (other, false) => {
                return Err(format!(
                    "{name}() needs a list or a map, not {}",
                    other.name()
                ));
            }
        };
        let outer = self.scope.len();
        self.scope.extend(
            variables
                .iter()
                .rev()
                .map(String::as_str)
                .zip([item.clone(), key.clone()]),
        );
        let is_test = matches!(name, "all" | "exists" | "exists_one" | "existsOne");
        let mut made = Type::Any;
        for (position, part) in body.iter().enumerate() {
            let typed = self.infer(part)?;
            made = typed.of.clone();
            if (is_test || name == "filter" || position + 1 < body.len()) && !made.agrees(&BOOL) {
                return Err(format!(
                    "the condition of a loop must be bool, not {}",
                    made.name()
                ));
            }
            parts.push(typed);
        }
        self.scope.truncate(outer);
        Ok(match name {
            _ if is_test => BOOL,
            "filter" => Type::List(item.into()),
            "map" | "transformList" => Type::List(made.into()),
            "transformMap" => Type::Map(key.into(), made.into()),
            "optMap" => Type::Optional(made.into()),
            "sortBy" if made.is_ordered() => target,
            _ if made.is_dynamic() => Type::Any,
            "transformMapEntry" if made.name() == "map" => made,
            "optFlatMap" if made.name() == "optional" => made,
            _ => {
                return Err(format!(
                    "{name}() does not take an expression of type {}",
                    made.name()
                ));
            }
        })
    }

    fn select(&mut self, target: &Type<'a>, field: &str) -> Inferred<Type<'a>> {
        match target {
            Type::Any | Type::Free | Type::Dyn | Type::Map(..) => Ok(target.inner()),
            Type::Optional(held) => self.select(held, field),
            Type::Metadata(_) if matches!(field, "name" | "generateName") => Ok(STRING),
            Type::Object(schema)
                if matches!(field, "apiVersion" | "kind" | "metadata") && is_resource(*schema) =>
            {
                Ok(if field == "metadata" {
                    Type::Metadata(schema.at("properties.metadata"))
                } else {
                    STRING
                })
            }
            Type::Object(schema) | Type::Metadata(schema) => {
                self.note(is_reserved(field).then(|| versions::need_of_keyword(field)));
                property(schema.get("properties"), field)
            }
            other => admission::request_field(other.name(), field)
                .ok_or_else(|| format!("{} has no field {field}", other.name())),
        }
    }
}

/// The server's checker lets null stand for a timestamp or a duration. Such a call fails only when it runs.
fn result_with_null_times<'a>(overloads: &'static str, arguments: &[Type<'a>]) -> Option<Type<'a>> {
    ["timestamp", "duration"].into_iter().find_map(|time| {
        let as_time = |of: &Type<'a>| {
            if of.name() == "null" {
                Type::Simple(time)
            } else {
                of.clone()
            }
        };
        signatures::result(
            overloads,
            &arguments.iter().map(as_time).collect::<Vec<_>>(),
        )
    })
}

fn index<'a>(target: &Type<'a>, key: &Type<'a>, is_optional: bool) -> Option<Type<'a>> {
    let found = match target {
        Type::Optional(held) if held.is_dynamic() => Type::Any,
        Type::Optional(held) => return index(held, key, true),
        Type::List(item) if key.agrees(&INT) => (**item).clone(),
        Type::Map(keys, value) if key.agrees(keys) => (**value).clone(),
        Type::Dyn if !is_optional => Type::Dyn,
        dynamic => return dynamic.is_dynamic().then_some(Type::Any),
    };
    Some(if is_optional && !matches!(found, Type::Any) {
        Type::Optional(found.into())
    } else {
        found
    })
}

fn property<'a>(properties: Node<'a>, field: &str) -> Inferred<Type<'a>> {
    match properties.find(&unescape(field)) {
        Some(found) if is_hidden(found) => Err(format!(
            "rules cannot read {field}, since its schema gives no type"
        )),
        Some(found) => Ok(Type::of(found)),
        None if properties.is_open() => Ok(Type::Any),
        None => {
            let meant = closest(field, properties.entries().map(|(name, _)| name));
            let advice = meant
                .map(|meant| format!("; did you mean {meant}?"))
                .unwrap_or_default();
            Err(format!("the schema gives rules no field {field}{advice}"))
        }
    }
}
