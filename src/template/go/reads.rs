//! Works out which values a chart's templates may read, whatever those values are.
//!
//! Every branch is followed. A value is tracked through `with`, `range`, variables, `dict`, `index` and named templates,
//! until it is written out or given to a function that is not known here. From then on all that is below it counts as
//! read. So the result may have too much, and should never have too little.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::flow::{Flow, Step, ValuePath};
use super::pipeline::{self, Command, Operand};
use super::scan;
use crate::template::tree::{Arm, Node};

/// How many actions are followed in one chart, and how deep its named templates.
const MAX_ACTIONS: usize = 400_000;
const MAX_INCLUDE_DEPTH: usize = 40;

/// What an expression may hold before all of it is taken as read.
const MAX_FLOW_SIZE: usize = 400;

const VALUES: &str = "Values";

/// The functions whose result is one of their arguments, or a blend of them.
const BLENDS: [&str; 15] = [
    "default", "coalesce", "ternary", "or", "and", "required", "deepCopy", "omit", "pick", "unset",
    "concat", "compact", "reverse", "rest", "initial",
];

/// The functions that do not look inside their arguments.
const TESTS: [&str; 7] = [
    "not",
    "empty",
    "kindIs",
    "kindOf",
    "typeIs",
    "typeOf",
    "typeIsLike",
];

/// A text that Helm may render.
pub struct ChartText<'a> {
    pub text: &'a str,
    /// The keys under which its `.Values` are found among those of the top chart.
    pub scope: &'a [String],
}

/// The values that templates may read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reads {
    /// Those that some expression reaches, if only to test them or to go further.
    pub reached: BTreeSet<ValuePath>,
    /// Those that are read with all that is below them.
    pub whole: BTreeSet<ValuePath>,
}

/// What these texts may read. `scopes` has the keys of every subchart.
pub fn reads(texts: &[ChartText<'_>], scopes: &[&[String]]) -> Reads {
    let parsed: Vec<_> = texts.iter().map(|it| scan::parse(it.text)).collect();
    let mut reader = Reader {
        scopes: scopes.iter().map(|keys| path_of(keys)).collect(),
        ..Reader::default()
    };

    for (text, nodes) in texts.iter().zip(&parsed) {
        match nodes {
            Ok(nodes) => reader.collect_definitions(nodes, text.scope),
            Err(_) if text.text.contains(VALUES) => reader.take_whole(path_of(text.scope)),
            Err(_) => {}
        }
    }

    for (text, nodes) in texts.iter().zip(&parsed) {
        if let Ok(nodes) = nodes {
            reader.run(nodes, context_of(text.scope, scopes));
        }
    }

    // A name may be computed, so a named template that was not reached may still be included.
    for (name, definitions) in reader.definitions.clone() {
        if reader.included.iter().all(|(own, _)| *own != name) {
            for (body, scope) in definitions {
                reader.run(body, context_of(scope, scopes));
            }
        }
    }
    reader.reads
}

fn path_of(keys: &[String]) -> ValuePath {
    keys.iter().cloned().map(Step::Key).collect()
}

/// The dot with which a chart's templates start.
fn context_of(scope: &[String], scopes: &[&[String]]) -> Flow {
    let mut subcharts = Flow::default();
    for subchart in scopes {
        if let Some([name]) = subchart.strip_prefix(scope) {
            subcharts.put(Step::key(name), context_of(subchart, scopes));
        }
    }

    let mut context = Flow::default();
    context.put(Step::key(VALUES), Flow::of_path(path_of(scope)));
    context.put(Step::key("Subcharts"), subcharts);
    context
}

/// The body of a named template, and the scope of the chart that defines it.
type Definition<'a> = (&'a [Node<'a>], &'a [String]);

#[derive(Default)]
struct Reader<'a> {
    /// Where the values of each chart are.
    scopes: Vec<ValuePath>,
    definitions: BTreeMap<&'a str, Vec<Definition<'a>>>,
    /// Each named template with each dot that it has been followed with.
    included: BTreeSet<(&'a str, Flow)>,
    /// Those of the template that is being followed, the innermost last.
    variables: Vec<(&'a str, Flow)>,
    depth: usize,
    actions: usize,
    reads: Reads,
}

impl<'a> Reader<'a> {
    fn collect_definitions(&mut self, nodes: &'a [Node<'a>], scope: &'a [String]) {
        for node in nodes {
            if let Node::Block(arms) = node
                && arms[0].tag.keyword == "define"
            {
                let name = arms[0].tag.code.trim_matches(['"', '`']);
                let definitions = self.definitions.entry(name).or_default();
                definitions.push((&arms[0].body, scope));
            }
        }
    }

    /// Follows a file or a named template.
    fn run(&mut self, nodes: &'a [Node<'a>], dot: Flow) {
        let outer = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.body(nodes, &dot);
        self.variables = outer;
    }

    fn body(&mut self, nodes: &'a [Node<'a>], dot: &Flow) {
        for node in nodes {
            if self.actions > MAX_ACTIONS {
                return self.take_whole(ValuePath::new());
            }

            match node {
                Node::Output(tag) => self.output(tag.code, dot),
                Node::Block(arms) => self.block(arms, dot),
                Node::Text(_) | Node::Break(_) | Node::Statement(_) => {}
            }
        }
    }

    fn output(&mut self, code: &'a str, dot: &Flow) {
        let pipeline = pipeline::parse(code);
        let value = self.evaluate(&pipeline.commands, dot);

        match pipeline.variables[..] {
            [name] if pipeline.declares => self.variables.push((name, value)),
            [name] => self.assign(name, value),
            _ => self.write(&value),
        }
    }

    fn block(&mut self, arms: &'a [Arm<'a>], dot: &Flow) {
        let outer_count = self.variables.len();

        for arm in arms {
            let keyword = arm.tag.keyword;
            if keyword == "define" {
                continue;
            }
            if keyword == "else" {
                self.body(&arm.body, dot);
                continue;
            }

            let pipeline = pipeline::parse(arm.tag.code);
            let mut value = self.evaluate(&pipeline.commands, dot);
            if keyword == "range" {
                value = self.child(&value, &Step::Any);
            }

            if let [others @ .., last] = &pipeline.variables[..] {
                self.variables
                    .extend(others.iter().map(|name| (*name, Flow::default())));
                if pipeline.declares {
                    self.variables.push((last, value.clone()));
                } else {
                    self.assign(last, value.clone());
                }
            }

            let count = self.variables.len();
            let before = (keyword == "range").then(|| self.variables.clone());
            let inner_dot = if matches!(keyword, "with" | "range") {
                &value
            } else {
                dot
            };
            self.body(&arm.body, inner_dot);
            self.variables.truncate(count);

            // The next round of a loop sees what this one has assigned.
            if before.is_some_and(|before| before != self.variables) {
                self.body(&arm.body, inner_dot);
                self.variables.truncate(count);
            }
        }

        self.variables.truncate(outer_count);
    }

    /// The assignment may be in a branch that is not taken, so the variable keeps its old meanings too.
    fn assign(&mut self, name: &str, value: Flow) {
        let Some(position) = self.variables.iter().rposition(|(own, _)| *own == name) else {
            return;
        };

        let mut joined = std::mem::take(&mut self.variables[position].1);
        joined.join(value);
        self.variables[position].1 = self.bounded(joined);
    }

    /// Code that could not be parsed has no commands, and may read anything.
    fn evaluate(&mut self, commands: &[Command<'a>], dot: &Flow) -> Flow {
        self.actions += 1;
        if commands.is_empty() {
            self.write(dot);
            for (_, value) in self.variables.clone() {
                self.write(&value);
            }
        }

        let mut piped = None;
        for command in commands {
            let value = self.command(command, piped, dot);
            piped = Some(self.bounded(value));
        }
        piped.unwrap_or_default()
    }

    fn command(&mut self, command: &Command<'a>, piped: Option<Flow>, dot: &Flow) -> Flow {
        let operands = &command[1..];
        let mut arguments: Vec<Flow> = operands.iter().map(|it| self.operand(it, dot)).collect();
        arguments.extend(piped);

        match &command[0] {
            Operand::Function(name) => self.call(name, operands, arguments),
            method => {
                self.write(&Flow::joined(arguments));
                self.operand(method, dot)
            }
        }
    }

    fn operand(&mut self, operand: &Operand<'a>, dot: &Flow) -> Flow {
        let (mut value, path) = match operand {
            Operand::Constant(..) | Operand::Function(_) => return Flow::default(),
            Operand::Variable(".", path) => (dot.clone(), path),
            Operand::Variable(name, path) => {
                let found = self.variables.iter().rfind(|(own, _)| own == name);
                (found.map(|(_, it)| it.clone()).unwrap_or_default(), path)
            }
            Operand::Group(commands, path) => (self.evaluate(commands, dot), path),
        };

        // `AsMap` is a method of `.Values`.
        for key in path.split('.').filter(|key| !["", "AsMap"].contains(key)) {
            value = self.child(&value, &Step::key(key));
        }
        value
    }

    /// `arguments` has what each of the `operands` stands for, and then what is piped in.
    fn call(&mut self, function: &str, operands: &[Operand<'a>], mut arguments: Vec<Flow>) -> Flow {
        let step_at = |position: usize| match operands.get(position) {
            Some(Operand::Constant(key, _)) => key.as_str().map_or(Step::Any, Step::key),
            _ => Step::Any,
        };
        let count = arguments.len();
        let mut result = Flow::default();

        match plain_name(function).as_str() {
            name if BLENDS.contains(&name) => result = Flow::joined(arguments),
            name if TESTS.contains(&name) => {}
            "include" | "template" if count > 1 => self.include(step_at(0), arguments.remove(1)),
            "tpl" if count == 2 => {
                self.write(&arguments[0]);
                self.write_all_but_contexts(&arguments[1]);
            }
            "index" | "get" | "hasKey" if count > 0 => {
                result = arguments.remove(0);
                for position in 1..count {
                    result = self.child(&result, &step_at(position));
                }
                if function == "hasKey" {
                    result = Flow::default();
                }
            }
            "dig" if count > 2 => {
                result = arguments.remove(count - 1);
                for position in 0..count - 2 {
                    result = self.child(&result, &step_at(position));
                }
                result.join(arguments.remove(count - 2));
            }
            "first" | "last" => result = self.child(&Flow::joined(arguments), &Step::Any),
            "keys" | "len" => _ = self.child(&Flow::joined(arguments), &Step::Any),
            "dict" => {
                for position in (1..count).step_by(2) {
                    result.put(step_at(position - 1), arguments[position].clone());
                }
            }
            "list" | "tuple" => result.put(Step::Any, Flow::joined(arguments)),
            "append" | "prepend" if count == 2 => {
                result = arguments.remove(0);
                result.put(Step::Any, arguments.remove(0));
            }
            "merge" | "mergeOverwrite" => {
                result = Flow::joined(arguments.iter().cloned());
                self.change_in_place(operands, &arguments, &result);
            }
            "set" if count == 3 => {
                result = arguments[0].clone();
                result.put(step_at(1), arguments[2].clone());
                self.change_in_place(operands, &arguments, &result);
            }
            _ => self.write(&Flow::joined(arguments)),
        }
        result
    }

    /// For a function that changes its first argument. What goes into a mapping that has other names is lost to sight.
    fn change_in_place(&mut self, operands: &[Operand<'a>], arguments: &[Flow], result: &Flow) {
        let is_fresh = match operands.first() {
            Some(Operand::Function(_)) => true,
            Some(Operand::Group(commands, "")) => commands.last().is_some_and(makes_a_mapping),
            _ => false,
        };
        if is_fresh {
            return;
        }

        if let Some(Operand::Variable(name, "")) = operands.first() {
            self.assign(name, result.clone());
        }
        for added in arguments.iter().skip(1) {
            self.write_all_but_contexts(added);
        }
    }

    fn include(&mut self, name: Step, dot: Flow) {
        let found = match &name {
            Step::Key(name) => self.definitions.get_key_value(name.as_str()),
            Step::Any => None,
        };
        let Some((&name, definitions)) = found else {
            return self.write_all_but_contexts(&dot);
        };
        if self.depth >= MAX_INCLUDE_DEPTH {
            return self.write(&dot);
        }

        let definitions = definitions.clone();
        if self.included.insert((name, dot.clone())) {
            self.depth += 1;
            for (body, _) in definitions {
                self.run(body, dot.clone());
            }
            self.depth -= 1;
        }
    }

    fn child(&mut self, value: &Flow, step: &Step) -> Flow {
        let child = value.child(step);
        for path in &child.paths {
            if !self.reads.reached.contains(path) {
                self.reads.reached.insert(path.clone());
            }
        }
        child
    }

    fn bounded(&mut self, value: Flow) -> Flow {
        if value.size() <= MAX_FLOW_SIZE {
            return value;
        }
        self.write(&value);
        Flow::default()
    }

    /// Takes all that an expression holds as read.
    fn write(&mut self, value: &Flow) {
        self.reads.whole.extend(value.paths.iter().cloned());
        for part in value.parts.values() {
            self.write(part);
        }
    }

    /// For the dot of a template that is not known here. All texts are followed with their chart's `.Values` anyway.
    fn write_all_but_contexts(&mut self, value: &Flow) {
        self.reads.whole.extend(value.paths.iter().cloned());

        for (step, part) in &value.parts {
            let is_values = *step == Step::key(VALUES);
            let has_other_scope = part.paths.iter().any(|it| !self.scopes.contains(it));
            if !is_values || has_other_scope {
                self.write_all_but_contexts(part);
            }
        }
    }

    fn take_whole(&mut self, path: ValuePath) {
        self.reads.whole.insert(path);
    }
}

/// Most functions have a twin such as `mustMerge`, which differs only in how it fails.
fn plain_name(function: &str) -> String {
    match function
        .strip_prefix("must")
        .and_then(|it| it.split_at_checked(1))
    {
        Some((first, rest)) => first.to_lowercase() + rest,
        None => function.to_owned(),
    }
}

fn makes_a_mapping(command: &Command<'_>) -> bool {
    let Operand::Function(function) = &command[0] else {
        return false;
    };
    matches!(
        plain_name(function).as_str(),
        "dict" | "deepCopy" | "fromYaml"
    )
}
