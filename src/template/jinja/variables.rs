//! The user's variables. As in Ansible, a string among them is a template too, and is rendered when it is read.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::eval::{Evaluator, print};
use super::scan;
use super::syntax::Syntax;
use super::tokens::Input;
use crate::template::context::{Context, Exhausted};
use crate::template::tree::Node;

/// A longer chain of variables, such as a cycle, leaves a hole.
const MAX_CHAIN: usize = 16;

/// `None` is a value that is not known.
type Known<T> = Result<Option<T>, Exhausted>;

fn key_in(value: &Value, key: &str) -> Value {
    key.parse::<usize>()
        .ok()
        .filter(|_| value.kind() == ValueKind::Seq)
        .map_or(Value::from(key), Value::from)
}

pub fn follow(value: &Value, path: &[&str]) -> Option<Value> {
    let field = |value: Value, key: &&str| value.get_item(&key_in(&value, key)).ok();
    path.iter().try_fold(value.clone(), |value, key| {
        field(value, key).filter(|found| !found.is_undefined())
    })
}

/// What was rendered is marked as safe, so that braces in it stay data.
pub fn has_templates(value: &Value) -> bool {
    match (value.as_str(), value.kind()) {
        (Some(text), _) => {
            !value.is_safe() && ["{{", "{%", "{#"].iter().any(|start| text.contains(start))
        }
        (_, ValueKind::Seq | ValueKind::Map) => {
            children(value).any(|(_, child)| has_templates(&child))
        }
        _ => false,
    }
}

fn children(value: &Value) -> impl Iterator<Item = (Value, Value)> {
    value
        .try_iter()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, item)| match value.kind() {
            ValueKind::Map => (item.clone(), value.get_item(&item).unwrap_or_default()),
            _ => (index.into(), item),
        })
}

fn rebuilt(like: &Value, children: Vec<(Value, Value)>) -> Value {
    match like.kind() {
        ValueKind::Map => Value::from_pairs(children),
        _ => children
            .into_iter()
            .map(|(_, child)| child)
            .collect::<Vec<_>>()
            .into(),
    }
}

fn replaced(value: &Value, path: &[&str], new: &Value) -> Value {
    let Some((first, rest)) = path.split_first() else {
        return new.clone();
    };
    let wanted = key_in(value, first);
    let replace = |(key, child)| {
        if key == wanted {
            (key, replaced(&child, rest, new))
        } else {
            (key, child)
        }
    };
    rebuilt(value, children(value).map(replace).collect())
}

impl Evaluator<'_> {
    /// The value of a variable, if what the expression reads from it is known. The user may have given only some of
    /// its fields.
    pub(super) fn global(&mut self, input: &Input, context: &mut Context) -> Known<Value> {
        let Some((&name, whole)) = context.globals.get_key_value(input.name) else {
            return Ok(None);
        };
        // The path may lead into what a string on the way renders to.
        let mut paths = (0..=input.path.len())
            .rev()
            .map(|length| &input.path[..length]);
        let Some((path, part)) = paths.find_map(|path| Some((path, follow(whole, path)?))) else {
            return Ok(None);
        };
        if path.len() < input.path.len() && part.as_str().is_none() {
            return Ok(None);
        }
        if self.is_templated(name, whole) && has_templates(&part) {
            if self.chain >= MAX_CHAIN {
                return Ok(None);
            }
            self.chain += 1;
            let rendered = self.render_value(&part, context);
            self.chain -= 1;
            let Some(rendered) = rendered? else {
                return Ok(None);
            };
            context.spend_on(&rendered)?;
            let whole = replaced(&context.globals[name], path, &rendered);
            context.globals.insert(name, whole);
        }
        Ok(context
            .globals
            .get(name)
            .filter(|whole| follow(whole, &input.path).is_some())
            .cloned())
    }

    fn render_value(&mut self, value: &Value, context: &mut Context) -> Known<Value> {
        if !has_templates(value) {
            return Ok(Some(value.clone()));
        }
        let Some(text) = value.as_str() else {
            let mut rendered = Vec::new();
            for (key, child) in children(value) {
                let Some(child) = self.render_value(&child, context)? else {
                    return Ok(None);
                };
                rendered.push((key, child));
            }
            return Ok(Some(rebuilt(value, rendered)));
        };
        let Ok(parsed) = Syntax::of(text).and_then(|syntax| scan::parse(text, &syntax)) else {
            return Ok(None);
        };
        let rendered = match &parsed.nodes[..] {
            // A lone expression keeps its type.
            [Node::Output(tag)] => self
                .value(tag.code, context)?
                .filter(|value| !value.is_undefined()),
            nodes => self.render_text(text, nodes, context)?.map(Value::from),
        };
        Ok(rendered.map(|value| {
            value
                .as_str()
                .map(|text| Value::from_safe_string(text.to_owned()))
                .unwrap_or(value)
        }))
    }

    fn render_text(&mut self, text: &str, nodes: &[Node], context: &mut Context) -> Known<String> {
        let mut rendered = String::new();
        for node in nodes {
            let part = match node {
                Node::Text(range) => Some(text[range.clone()].to_owned()),
                Node::Break(_) => continue,
                Node::Output(tag) => self
                    .value(tag.code, context)?
                    .filter(|v| !v.is_undefined())
                    .map(|v| print(&v)),
                Node::Block(arms) if arms[0].tag.keyword == "if" => {
                    let mut taken: &[Node] = &[];
                    for arm in arms {
                        let test = if arm.tag.keyword == "else" {
                            "true"
                        } else {
                            arm.tag.code
                        };
                        let Some(holds) = self.value(test, context)? else {
                            return Ok(None);
                        };
                        if holds.is_true() {
                            taken = &arm.body;
                            break;
                        }
                    }
                    self.render_text(text, taken, context)?
                }
                Node::Block(_) | Node::Statement(_) => None,
            };
            let Some(part) = part else { return Ok(None) };
            rendered += &part;
        }
        Ok(Some(rendered))
    }
}
