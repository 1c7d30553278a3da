//! Evaluates Go pipelines as far as the known values allow, and names what is left.

use std::rc::Rc;

use foldhash::HashMap;
use minijinja::Value;
use minijinja::value::ValueKind;

use super::complete_data::is_hole;
use super::pipeline::{self, Command, Operand, Pipeline};
use super::{complete_data, functions};
use crate::template::condition::{Condition, reads_capability};
use crate::template::context::{Context, Exhausted, Literal, Loop, Output, Term};
use crate::template::outline::{Hole, Indent, MAX_INDENT};

/// A variable stands for the expression that it was given, unless that is longer. Otherwise names could double
/// with each assignment.
const MAX_ALIAS: usize = 200;
/// Past this, the start of a pipeline is left out of its name, which keeps a long pipeline linear.
const MAX_NAME: usize = 2000;

#[derive(Default)]
pub struct Evaluator<'a> {
    parsed: HashMap<&'a str, Rc<Pipeline<'a>>>,
}

/// The `.` of a file.
pub fn root(context: &Context) -> Term {
    let data = context.helmfile.as_ref().map(|(_, data)| data.clone());
    Term {
        rooted: data.is_none(),
        value: data.filter(|data| !is_hole(data)),
        ..Term::unknown(".")
    }
}

pub fn enter_template(argument: Term, context: &mut Context) {
    context.declare("$", argument.clone());
    context.declare(".", argument);
}

pub fn enter_loop<'a>(head: &Loop<'a>, index: usize, context: &mut Context<'a>) {
    let (key, item) = match head.items.as_ref().zip(head.collection.value.as_ref()) {
        Some((keys, map)) if map.kind() == ValueKind::Map => (
            Term::known(keys[index].clone()),
            Term::known(map.get_item(&keys[index]).unwrap_or_default()),
        ),
        Some((items, _)) => (Term::known(index.into()), Term::known(items[index].clone())),
        None => {
            // `if $index` guards a separator, which a loop that runs once must not write.
            let key = Term::unknown(head.variables.first().unwrap_or(&""));
            let name = head.variables.last().map_or_else(
                || format!("{}[]", operand_name(&head.collection)),
                |name| name.to_string(),
            );
            (
                Term {
                    truth: Some(Condition::Known(false)),
                    ..key
                },
                Term::unknown(&name),
            )
        }
    };
    let item = match &item.value {
        Some(value) if is_hole(value) => Term::unknown(head.collection.name()),
        _ => item,
    };
    for (name, term) in head.variables.iter().rev().zip([item.clone(), key]) {
        context.declare(name, term);
    }
    context.declare(".", item);
}

impl<'a> Evaluator<'a> {
    fn parse(&mut self, code: &'a str) -> Rc<Pipeline<'a>> {
        self.parsed
            .entry(code)
            .or_insert_with(|| Rc::new(pipeline::parse(code)))
            .clone()
    }

    /// Evaluates a pipeline, and sets the variable that it assigns to.
    pub fn term(&mut self, code: &'a str, context: &mut Context<'a>) -> Result<Term, Exhausted> {
        let pipeline = self.parse(code);
        let term = run(&pipeline.commands, context)?.unwrap_or_else(|| Term::unknown(code));
        if let Some(&name) = pipeline.variables.first() {
            let mut stored = term.clone();
            if stored.name().len() > MAX_ALIAS || stored.value.is_some() && !stored.rooted {
                stored = Term {
                    name: Some(name.into()),
                    compound: false,
                    rooted: false,
                    truth: None,
                    ..stored
                };
            }
            if pipeline.declares {
                context.declare(name, stored)
            } else {
                context.assign(name, stored)
            }
        }
        Ok(term)
    }

    pub fn loop_head(
        &mut self,
        code: &'a str,
        context: &mut Context<'a>,
    ) -> Result<Loop<'a>, Exhausted> {
        let pipeline = self.parse(code);
        let collection = run(&pipeline.commands, context)?.unwrap_or_else(|| Term::unknown(code));
        let items = collection
            .value
            .as_ref()
            .and_then(|value| match value.kind() {
                ValueKind::None => Some(Vec::new()),
                ValueKind::Seq => value.try_iter().ok().map(Iterator::collect::<Vec<_>>),
                ValueKind::Map => {
                    let mut keys: Vec<_> = value.try_iter().ok()?.collect();
                    keys.sort();
                    Some(keys)
                }
                _ => None,
            });
        context.spend_bytes(items.as_ref().map_or(0, |items| size_of_val(&items[..])))?;
        Ok(Loop {
            variables: pipeline.variables.clone(),
            collection,
            items,
        })
    }

    pub fn output(
        &mut self,
        code: &'a str,
        context: &mut Context<'a>,
    ) -> Result<Output<'a>, Exhausted> {
        let pipeline = self.parse(code);
        let mut commands = &pipeline.commands[..];
        if commands
            .iter()
            .any(|command| matches!(command[0], Operand::Function("fail")))
        {
            return Ok(Output::Fail);
        }
        let mut term = self.term(code, context)?;
        if !pipeline.variables.is_empty() {
            return Ok(Output::Text(String::new()));
        }
        let stays_open = context.is_of_chart && term.name().contains(".Values");
        if let Some(text) = term
            .value
            .as_ref()
            .filter(|_| !stays_open)
            .and_then(functions::print)
        {
            return Ok(Output::Text(text));
        }
        let (indent, quote) = match commands.last().map(Vec::as_slice) {
            Some([Operand::Function(name @ ("indent" | "nindent")), width, ..]) => {
                let width = operand(width, context)?
                    .value
                    .and_then(|width| width.as_usize())
                    .unwrap_or_default();
                (
                    Indent {
                        width: width.min(MAX_INDENT),
                        first: true,
                        newline: *name == "nindent",
                    },
                    None,
                )
            }
            Some([Operand::Function("quote"), ..]) => (Indent::default(), Some('"')),
            Some([Operand::Function("squote"), ..]) => (Indent::default(), Some('\'')),
            _ => (Indent::default(), None),
        };
        if let Some((last, before)) = commands.split_last() {
            match &last[1..] {
                [] if quote.is_some() => term = run(before, context)?.unwrap_or(term),
                [argument] if quote.is_some() => term = operand(argument, context)?,
                [_] if indent.first => commands = before,
                _ => {}
            }
        }
        let makes_lines = |command: &Command| {
            matches!(
                command[0],
                Operand::Function("include" | "template" | "toYaml" | "tpl" | "toPrettyJson")
            )
        };
        let multiline = quote.is_none() && (indent.first || commands.iter().any(makes_lines));
        let hole = Hole {
            quote,
            indent,
            multiline,
            ..Hole::new(term.name())
        };
        if let [command] = commands
            && let [
                Operand::Function("include" | "template"),
                Operand::Constant(_, name),
                rest @ ..,
            ] = &command[..]
        {
            let argument = rest
                .first()
                .map_or(Ok(Term::known(().into())), |argument| {
                    operand(argument, context)
                })?;
            return Ok(Output::Call {
                name: name.trim_matches(['"', '`']),
                arguments: vec![(None, argument)],
                fallback: hole,
            });
        }
        Ok(Output::Hole(
            if stays_open || context.helmfile.is_some() {
                Vec::new()
            } else {
                literals(&pipeline.commands, context)?
            },
            hole,
        ))
    }
}

/// The constant arms of a pipeline's last `default` or `ternary`, after the commands that follow it.
fn literals<'a>(
    commands: &[Command<'a>],
    context: &mut Context<'a>,
) -> Result<Vec<Literal<'a>>, Exhausted> {
    let forks = |command: &Command| matches!(command[0], Operand::Function("default" | "ternary"));
    let Some(index) = commands.iter().rposition(forks) else {
        return Ok(Vec::new());
    };
    let is_default = matches!(commands[index][0], Operand::Function("default"));
    let Some((arms, rest)) = commands[index][1..].split_at_checked(if is_default { 1 } else { 2 })
    else {
        return Ok(Vec::new());
    };
    let test = match (rest, run(&commands[..index], context)?) {
        ([], Some(piped)) => piped,
        ([given], None) => operand(given, context)?,
        _ => return Ok(Vec::new()),
    };
    let mut literals = Vec::new();
    for (arm, condition) in arms
        .iter()
        .rev()
        .zip([test.condition().negated(), test.condition()])
    {
        let Operand::Constant(value, code) = arm else {
            continue;
        };
        let mut term = Term::known(value.clone());
        for command in &commands[index + 1..] {
            term = call(command, Some(term), context)?;
        }
        let (lacks_value, by_capability) = (is_default, test.by_capability);
        let text = term
            .value
            .as_ref()
            .and_then(functions::print)
            .filter(|_| condition.known() != Some(false));
        literals.extend(text.map(|text| Literal {
            code,
            text,
            condition,
            lacks_value,
            by_capability,
            is_default,
        }));
    }
    Ok(literals)
}

fn run<'a>(commands: &[Command<'a>], context: &mut Context<'a>) -> Result<Option<Term>, Exhausted> {
    let mut piped = None;
    for command in commands {
        piped = Some(match &command[..] {
            [only] if piped.is_none() => operand(only, context)?,
            _ => call(command, piped, context)?,
        });
    }
    Ok(piped)
}

fn operand<'a>(operand: &Operand<'a>, context: &mut Context<'a>) -> Result<Term, Exhausted> {
    let (base, path) = match operand {
        Operand::Constant(value, spelling) => {
            return Ok(Term {
                value: Some(value.clone()),
                ..Term::unknown(spelling)
            });
        }
        Operand::Function(name) => {
            return Ok(Term {
                value: functions::call(name, &[], context)?,
                ..Term::unknown(name)
            });
        }
        Operand::Variable(name, path) => {
            let mut term = context.local(name).cloned().unwrap_or_default();
            term.name.get_or_insert_with(|| (*name).into());
            (term, path)
        }
        Operand::Group(commands, path) => (run(commands, context)?.unwrap_or_default(), path),
    };
    Ok(select(base, path, context))
}

fn operand_name(term: &Term) -> String {
    if term.compound {
        format!("({})", term.name())
    } else {
        term.name().to_owned()
    }
}

/// Follows a path such as `.a.b`.
fn select(base: Term, path: &str, context: &Context) -> Term {
    let Some((first, rest)) = path
        .strip_prefix('.')
        .filter(|path| !path.is_empty())
        .map(|path| path.split_at(path.find('.').unwrap_or(path.len())))
    else {
        return base;
    };
    if let Some((_, field)) = base
        .fields
        .iter()
        .flat_map(|fields| fields.iter())
        .find(|(key, _)| key == first)
    {
        return select(field.clone(), rest, context);
    }
    let name = if base.name() == "." {
        path.to_owned()
    } else {
        operand_name(&base) + path
    };
    let value = match &base.value {
        _ if base.rooted && context.is_of_chart && name.starts_with(".Values.") => context
            .globals
            .get("Values")
            .map(|_| global(&name[1..], context).unwrap_or(().into())),
        _ if base.rooted => {
            global(&name[1..], context).or_else(|| global(name.strip_prefix(".Values.")?, context))
        }
        Some(value) if context.has_complete_data => complete_data::field(value, &path[1..]),
        // helmfile refuses a key that is missing, so its user must give it on the command line.
        Some(value) if context.helmfile.is_some() => {
            follow(value.clone(), &path[1..]).filter(|found| !is_hole(found))
        }
        Some(value) => Some(follow(value.clone(), &path[1..]).unwrap_or(().into())),
        None => None,
    };
    let by_capability = base.by_capability || value.is_none() && reads_capability(&name);
    Term {
        value,
        rooted: base.rooted,
        by_capability,
        ..Term::unknown(&name)
    }
}

fn follow(value: Value, path: &str) -> Option<Value> {
    path.split('.').try_fold(value, |value, key| {
        value
            .get_attr(key)
            .ok()
            .filter(|found| !found.is_undefined())
    })
}

fn global(path: &str, context: &Context) -> Option<Value> {
    context.globals.get(path).cloned().or_else(|| {
        let (first, rest) = path.split_once('.')?;
        follow(context.globals.get(first)?.clone(), rest)
    })
}

fn call<'a>(
    command: &Command<'a>,
    piped: Option<Term>,
    context: &mut Context<'a>,
) -> Result<Term, Exhausted> {
    let (function, callee) = match &command[0] {
        Operand::Function(name) => (*name, Term::unknown(name)),
        method => ("", operand(method, context)?),
    };
    let mut arguments = command[1..]
        .iter()
        .map(|argument| operand(argument, context))
        .collect::<Result<Vec<_>, _>>()?;
    let mut name = arguments
        .iter()
        .fold(operand_name(&callee), |name, argument| {
            name + " " + &operand_name(argument)
        });
    if let Some(piped) = piped {
        name = format!(
            "{} | {name}",
            if piped.name().len() > MAX_NAME {
                "…"
            } else {
                piped.name()
            }
        );
        arguments.push(piped);
    }
    context.spend(name.len() / MAX_ALIAS)?;
    let by_capability = callee.by_capability
        || arguments.iter().any(|term| term.by_capability)
        || reads_capability(&name);
    let mut term = Term {
        compound: true,
        by_capability,
        ..Term::unknown(&name)
    };
    // These change their first argument in place.
    if let ("set" | "unset" | "merge" | "mergeOverwrite", Some(Operand::Variable(name, _))) =
        (function, command.get(1))
        && context.local(name).is_some_and(|term| !term.rooted)
    {
        context.assign(name, Term::unknown(name));
    }
    let truth = |term: &Term| term.value.as_ref().map(Value::is_true);
    match (function, &arguments[..]) {
        ("and" | "or", [before @ .., last]) => {
            let all = function == "and";
            term.value = before
                .iter()
                .find(|term| truth(term) != Some(all))
                .unwrap_or(last)
                .value
                .clone();
            if name.len() < MAX_NAME {
                term.truth = Some(Condition::chain(
                    all,
                    arguments.iter().map(Term::condition).collect(),
                ));
            }
        }
        ("default", [fallback, value]) | ("coalesce", [value, fallback]) => {
            term.value = if truth(value) == Some(false) {
                fallback
            } else {
                value
            }
            .value
            .clone();
        }
        ("ternary", [yes, no, test]) => {
            term.value = truth(test).and_then(|test| if test { yes } else { no }.value.clone())
        }
        _ => match arguments
            .iter()
            .map(|term| term.value.clone())
            .collect::<Option<Vec<_>>>()
        {
            Some(values) => term.value = functions::call(function, &values, context)?,
            None if name.len() <= MAX_NAME => describe(function, &arguments, &mut term),
            None => {}
        },
    }
    if let ("set" | "merge" | "mergeOverwrite", Some(Operand::Variable(name, ""))) =
        (function, command.get(1))
        && context.helmfile.is_some()
    {
        context.assign(name, term.clone());
    }
    Ok(term)
}

/// Records what is known of a call's result although an argument is not.
fn describe(function: &str, arguments: &[Term], term: &mut Term) {
    let spelling = |term: &Term| {
        term.value
            .as_ref()
            .map_or_else(|| term.name().to_owned(), |value| format!("{value:?}"))
    };
    let equal = |a, b| Condition::equal(&spelling(a), &spelling(b));
    match (function, arguments) {
        ("not" | "empty", [value]) => term.truth = Some(value.condition().negated()),
        ("eq", [a, others @ ..]) => {
            term.truth = Some(Condition::chain(
                false,
                others.iter().map(|b| equal(a, b)).collect(),
            ))
        }
        ("ne", [a, b]) => term.truth = Some(equal(a, b).negated()),
        ("dict", _) => {
            let entry = |pair: &[Term]| {
                Some((
                    pair[0].value.as_ref()?.as_str()?.to_owned(),
                    Term {
                        fields: None,
                        ..pair[1].clone()
                    },
                ))
            };
            term.fields = Some(arguments.chunks_exact(2).filter_map(entry).collect());
        }
        _ => {}
    }
}
