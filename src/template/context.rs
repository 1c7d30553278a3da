//! What evaluation knows: values, local variables, and the work left.

use std::rc::Rc;

use foldhash::HashMap;
use minijinja::Value;
use minijinja::value::ValueKind;

use super::condition::Condition;
use super::helmfile::Scope;
use super::outline::Hole;
use super::{Vars, convert};

pub const MAX_STEPS: usize = 1_000_000;
const MAX_VALUE_DEPTH: usize = 64;
/// How much data counts as one step.
const BYTES_PER_STEP: usize = 64;

/// A limit was passed. The renderer adds the place.
pub struct Exhausted;

/// The result of an expression, known or not.
#[derive(Clone, Default)]
pub struct Term {
    pub value: Option<Value>,
    /// How to write it in a hole's expression.
    pub name: Option<Rc<str>>,
    /// `name` needs parentheses as an operand.
    pub compound: bool,
    /// `name` is a path into the user's variables, where a missing field is unknown and not absent.
    pub rooted: bool,
    pub by_capability: bool,
    /// Its truth, where that is more than a test of `name`.
    pub truth: Option<Condition>,
    /// The entries of a dictionary that is only partly known.
    pub fields: Option<Rc<[(String, Term)]>>,
}

impl Term {
    pub fn known(value: Value) -> Self {
        Self {
            value: Some(value),
            ..Self::default()
        }
    }

    pub fn unknown(name: &str) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::default()
        }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn condition(&self) -> Condition {
        match (&self.value, &self.truth) {
            (Some(value), _) => Condition::Known(value.is_true()),
            (None, Some(truth)) => truth.clone(),
            (None, None) => Condition::Atom(self.name().into()),
        }
    }
}

/// What an output tag comes to.
pub enum Output<'a> {
    Text(String),
    /// A value that is not known, with the literal arms of any conditional in its expression.
    Hole(Vec<Literal<'a>>, Hole),
    /// A macro or define, with the hole to leave if this file does not have it.
    Call {
        name: &'a str,
        arguments: Vec<(Option<&'a str>, Term)>,
        fallback: Hole,
    },
    /// The template refuses to render.
    Fail,
}

/// An arm of a conditional inside an expression.
pub struct Literal<'a> {
    /// A slice of the template.
    pub code: &'a str,
    pub text: String,
    pub condition: Condition,
    /// It is taken for want of a value.
    pub lacks_value: bool,
    pub by_capability: bool,
    /// It is the argument of a `default`.
    pub is_default: bool,
}

/// The head of a loop.
pub struct Loop<'a> {
    pub variables: Vec<&'a str>,
    pub collection: Term,
    /// What it runs over, if that is known: a list's items or a map's keys.
    pub items: Option<Vec<Value>>,
}

/// A change to a variable that outlives the block that made it.
pub struct Change<'a> {
    pub name: &'a str,
    pub term: Term,
    pub declared: bool,
}

pub struct Context<'a> {
    pub globals: HashMap<&'a str, Value>,
    /// The globals are all of a chart's values. They decide conditions, and what they would write stays a hole.
    pub is_of_chart: bool,
    /// All the data is given, so a key that it lacks is absent and not unknown.
    pub has_complete_data: bool,
    /// Set for a template of helmfile's, with the value of its `.`.
    pub helmfile: Option<(&'a Scope<'a>, Value)>,
    locals: HashMap<&'a str, Term>,
    /// Each write with the value it replaced, so that leaving a block costs only what the block wrote.
    undo: Vec<(&'a str, Option<Term>, bool)>,
    steps: usize,
}

impl<'a> Context<'a> {
    pub fn new(vars: &'a Vars) -> Self {
        let globals = vars
            .iter()
            .map(|(name, value)| (name.as_str(), convert::from_json(value)))
            .collect();
        Self {
            globals,
            is_of_chart: false,
            has_complete_data: false,
            helmfile: None,
            locals: HashMap::default(),
            undo: Vec::new(),
            steps: 0,
        }
    }

    pub fn local(&self, name: &str) -> Option<&Term> {
        self.locals.get(name)
    }

    /// Makes a variable of the current block.
    pub fn declare(&mut self, name: &'a str, term: Term) {
        self.apply(Change {
            name,
            term,
            declared: true,
        });
    }

    /// Changes a variable of any block.
    pub fn assign(&mut self, name: &'a str, term: Term) {
        self.apply(Change {
            name,
            term,
            declared: false,
        });
    }

    pub fn apply(&mut self, change: Change<'a>) {
        let old = self.locals.insert(change.name, change.term);
        self.undo.push((change.name, old, change.declared));
    }

    pub fn enter(&self) -> usize {
        self.undo.len()
    }

    /// Undoes every write since `enter`, and returns those that outlive the block. If `scoped`, declarations do not.
    pub fn leave(&mut self, mark: usize, scoped: bool) -> Vec<Change<'a>> {
        let mut changes = HashMap::default();
        for (name, old, declared) in self.undo.drain(mark..).rev() {
            let last = match old {
                Some(old) => self.locals.insert(name, old),
                None => self.locals.remove(name),
            };
            if declared && scoped {
                changes.remove(name);
            } else if let Some(term) = last {
                changes.entry(name).or_insert(Change {
                    name,
                    term,
                    declared,
                });
            }
        }
        changes.into_values().collect()
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            Err(Exhausted)
        } else {
            Ok(())
        }
    }

    pub fn spend_bytes(&mut self, bytes: usize) -> Result<(), Exhausted> {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Pays for a computed value. Shared parts count each time, since printing it would visit them each time.
    pub fn spend_on(&mut self, value: &Value) -> Result<(), Exhausted> {
        self.weigh(value, 0)
    }

    fn weigh(&mut self, value: &Value, depth: usize) -> Result<(), Exhausted> {
        if depth > MAX_VALUE_DEPTH {
            return Err(Exhausted);
        }
        if let Some(text) = value.as_str() {
            return self.spend_bytes(text.len());
        }
        for item in value
            .as_object()
            .and_then(|_| value.try_iter().ok())
            .into_iter()
            .flatten()
        {
            self.spend(1)?;
            if value.kind() == ValueKind::Map {
                self.weigh(&value.get_item(&item).unwrap_or_default(), depth + 1)?;
            }
            self.weigh(&item, depth + 1)?;
        }
        Ok(())
    }
}
