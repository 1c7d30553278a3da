//! Follows a chart's templates through every branch, and notes what each asks of the values.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::Value;

use super::calls;
use super::condition::{Condition, ITEM, Path, Test};
use super::site::{Cursor, Position, Site};
use super::term::Term;
use crate::template::go_syntax::{Arm, Command, Node, Operand, Tag, parse, parse_pipeline};
use crate::text::File;

/// How many actions of named templates are followed in one chart, and how deep.
const MAX_ACTIONS: usize = 200_000;
const MAX_INCLUDE_DEPTH: usize = 10;

/// One way to reach a branch.
pub struct ReachedArm {
    /// Its position among the templates.
    pub file: usize,
    pub span: Range<usize>,
    pub condition: Rc<Condition>,
}

/// Something that a template does with a value.
#[derive(PartialEq)]
pub enum Use {
    Written(Site),
    Serialized(Site),
    Ranged {
        has_keys: bool,
    },
    Compared(Value),
    Joined,
    /// It is given to a function that takes text.
    Text,
    /// It is given to a function that is not followed.
    Other,
}

/// A state of the values that the chart does not want.
pub struct Demand {
    pub unmet: Rc<Condition>,
    /// The chart calls `fail` or `required`. Otherwise it only writes an empty value.
    pub stops_helm: bool,
}

#[derive(Default)]
pub struct Survey {
    pub arms: Vec<ReachedArm>,
    pub uses: BTreeMap<Path, Vec<Use>>,
    pub demands: Vec<Demand>,
}

pub fn survey(templates: &[Arc<File>]) -> Survey {
    // A template that does not parse has no branches to open, and Helm reports it.
    let parsed: Vec<_> = templates
        .iter()
        .map(|file| parse(&file.text).unwrap_or_default())
        .collect();

    let mut walker = Walker {
        templates,
        ..Walker::default()
    };
    for (file, nodes) in parsed.iter().enumerate() {
        for node in nodes {
            if let Node::Block(arms) = node
                && arms[0].tag.keyword == "define"
            {
                let name = arms[0].tag.code.trim_matches(['"', '`']);
                walker.definitions.insert(name, (file, &arms[0].body));
            }
        }
    }

    for (file, nodes) in parsed.iter().enumerate() {
        walker.run(file, nodes, Term::Context, Site::default());
    }
    walker.survey
}

/// The state of one file or named template.
#[derive(Default)]
struct Frame<'a> {
    file: usize,
    variables: Vec<(&'a str, Term)>,
    cursor: Cursor,
    /// The site of the tag that is being evaluated.
    site: Site,
    /// How many of the walker's guards belong to the callers.
    outer_guards: usize,
    /// What it writes, each piece with its condition.
    pieces: Vec<(Rc<Condition>, Term)>,
}

#[derive(Default)]
struct Walker<'a> {
    templates: &'a [Arc<File>],
    definitions: BTreeMap<&'a str, (usize, &'a [Node<'a>])>,
    /// The named templates that are being followed.
    callers: Vec<&'a str>,
    /// The conditions around the current node, the outermost first.
    guards: Vec<Rc<Condition>>,
    frame: Frame<'a>,
    actions: usize,
    survey: Survey,
}

impl<'a> Walker<'a> {
    /// Follows a file or a named template. The result is the first thing that it writes.
    fn run(&mut self, file: usize, nodes: &'a [Node<'a>], dot: Term, site: Site) -> Term {
        let frame = Frame {
            file,
            variables: vec![("$", dot.clone())],
            cursor: Cursor::within(site),
            outer_guards: self.guards.len(),
            ..Frame::default()
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        self.body(nodes, &dot);

        let mut pieces = std::mem::replace(&mut self.frame, outer).pieces;
        pieces.push((Rc::new(Condition::Always(true)), Term::Constant("".into())));
        Term::Cases(pieces).bounded()
    }

    fn text(&self) -> &'a str {
        &self.templates[self.frame.file].text
    }

    fn body(&mut self, nodes: &'a [Node<'a>], dot: &Term) {
        for node in nodes {
            match node {
                Node::Text(range) | Node::Break(range) => {
                    let text = &self.text()[range.clone()];
                    self.frame.cursor.write(text);
                    if !text.trim().is_empty() {
                        self.add_piece(Term::Constant(text.trim().into()));
                    }
                }
                Node::Output(tag) => self.output(tag, dot),
                Node::Block(arms) if arms[0].tag.keyword != "define" => self.block(arms, dot),
                Node::Block(_) | Node::Statement(_) => {}
            }
        }
    }

    /// The condition of the current node within its own template.
    fn own_guard(&self) -> Rc<Condition> {
        Condition::all(self.guards[self.frame.outer_guards..].to_vec())
    }

    fn add_piece(&mut self, term: Term) {
        if !self.callers.is_empty() {
            self.frame.pieces.push((self.own_guard(), term));
        }
    }

    fn output(&mut self, tag: &Tag<'a>, dot: &Term) {
        let pipeline = parse_pipeline(tag.code);
        if let [name] = pipeline.variables[..] {
            let term = self.evaluate(&pipeline.commands, dot);
            return self.assign(name, term, pipeline.declares);
        }

        let after = self.text()[tag.span.end..].trim_start_matches(['"', '\'', ' ']);
        let ends_line = after.is_empty() || after.starts_with(['\r', '\n', '#']);
        let site = match indent_of(&pipeline.commands) {
            Some(indent) => self.frame.cursor.block_site(indent),
            None => self.frame.cursor.inline_site(ends_line),
        };

        self.frame.site = site.clone();
        let term = self.evaluate(&pipeline.commands, dot);
        self.frame.site = Site::default();
        self.frame.cursor.write_unknown();

        if let Term::Value(path) = &term
            && site.position != Position::Block
        {
            let exists = Rc::new(Condition::Value(path.clone(), Test::Exists));
            let is_empty = Rc::new(Condition::Value(path.clone(), Test::Equals("".into())));
            let is_missing = Condition::Any(vec![Condition::not(exists), is_empty]);
            self.demand(Rc::new(is_missing), false);
        }
        self.note_written(&term, &site);
        self.add_piece(term);
    }

    fn note_written(&mut self, term: &Term, site: &Site) {
        match term {
            Term::Serialized(inner) => self.note(inner, || Use::Serialized(site.clone())),
            _ => self.note(term, || Use::Written(site.clone())),
        }
    }

    fn note(&mut self, term: &Term, make_use: impl Fn() -> Use) {
        for path in term.paths() {
            let uses = self.survey.uses.entry(path.clone()).or_default();
            let new_use = make_use();
            if !uses.contains(&new_use) {
                uses.push(new_use);
            }
        }
    }

    fn demand(&mut self, unmet: Rc<Condition>, stops_helm: bool) {
        let mut parts = self.guards.clone();
        parts.push(unmet);
        let unmet = Condition::all(parts);
        self.survey.demands.push(Demand { unmet, stops_helm });
    }

    fn assign(&mut self, name: &'a str, term: Term, declares: bool) {
        if declares {
            return self.frame.variables.push((name, term));
        }

        let guard = self.own_guard();
        if let Some((_, old)) = self.frame.variables.iter_mut().rfind(|it| it.0 == name) {
            *old = Term::either(guard, term, old.clone());
        }
    }

    fn block(&mut self, arms: &'a [Arm<'a>], dot: &Term) {
        let outer_variables = self.frame.variables.len();
        let outer_guards = self.guards.len();
        let mut depends_on_values = false;

        for arm in arms {
            let (condition, inner_dot) = self.enter(&arm.tag, dot);
            condition.for_each_path(&mut |path| {
                depends_on_values = true;
                self.survey.uses.entry(path.clone()).or_default();
            });

            self.guards.push(condition.clone());
            if depends_on_values {
                self.survey.arms.push(ReachedArm {
                    file: self.frame.file,
                    span: arm.tag.span.start..arm.end,
                    condition: Condition::all(self.guards.clone()),
                });
            }

            let variables = self.frame.variables.len();
            self.body(&arm.body, &inner_dot);
            self.frame.variables.truncate(variables);

            self.guards.pop();
            self.guards.push(Condition::not(condition));
        }

        self.guards.truncate(outer_guards);
        self.frame.variables.truncate(outer_variables);
    }

    /// The condition of an arm, and the dot of its body.
    fn enter(&mut self, tag: &Tag<'a>, dot: &Term) -> (Rc<Condition>, Term) {
        if !matches!(tag.keyword, "if" | "with" | "range") {
            return (Rc::new(Condition::Always(true)), dot.clone());
        }

        let pipeline = parse_pipeline(tag.code);
        let mut term = self.evaluate(&pipeline.commands, dot);
        let condition = term.is_set();

        if tag.keyword == "range" {
            let mut has_keys = false;
            if let [key, _] = pipeline.variables[..] {
                has_keys = !matches!(key, "$i" | "$idx" | "$index" | "$_");
                self.frame.variables.push((key, Term::Unknown));
            }
            self.note(&term, || Use::Ranged { has_keys });
            term = term.child(ITEM);
        }

        if let Some(name) = pipeline.variables.last() {
            self.assign(name, term.clone(), pipeline.declares);
        }
        if tag.keyword == "if" {
            term = dot.clone();
        }
        (condition, term)
    }

    fn evaluate(&mut self, commands: &[Command<'a>], dot: &Term) -> Term {
        self.actions += 1;

        let mut piped = None;
        for command in commands {
            let operands = command[1..].iter();
            let mut arguments: Vec<Term> = operands.map(|it| self.operand(it, dot)).collect();
            arguments.extend(piped);

            piped = Some(match &command[0] {
                Operand::Function(name) => self.call(name, &arguments),
                operand => self.operand(operand, dot),
            });
        }
        piped.unwrap_or(Term::Unknown)
    }

    fn operand(&mut self, operand: &Operand<'a>, dot: &Term) -> Term {
        let (mut term, path) = match operand {
            Operand::Constant(value, spelling) => {
                let constant = match value.as_str() {
                    Some(text) => text.into(),
                    None => serde_json::from_str(spelling).unwrap_or_default(),
                };
                return Term::Constant(constant);
            }
            Operand::Function(name) => return self.call(name, &[]),
            Operand::Variable(".", path) => (dot.clone(), path),
            Operand::Variable(name, path) => {
                let found = self.frame.variables.iter().rfind(|(own, _)| own == name);
                (found.map_or(Term::Unknown, |(_, it)| it.clone()), path)
            }
            Operand::Group(commands, path) => (self.evaluate(commands, dot), path),
        };

        for key in path.split('.').filter(|key| !key.is_empty()) {
            term = term.child(key);
        }
        term
    }

    fn call(&mut self, function: &str, arguments: &[Term]) -> Term {
        match (function, arguments) {
            ("include" | "template", [name, dot]) => return self.include(name, dot),
            ("fail", _) => self.demand(Rc::new(Condition::Always(true)), true),
            ("required", [_, term]) => self.demand(Condition::not(term.is_set()), true),
            ("eq" | "ne", [term, Term::Constant(value)] | [Term::Constant(value), term]) => {
                self.note(term, || Use::Compared(value.clone()));
            }
            _ => {}
        }

        if let Some(term) = calls::call(function, arguments) {
            return term;
        }
        for argument in arguments {
            self.note(argument, || match function {
                "join" => Use::Joined,
                "printf" | "b64enc" | "contains" | "sha256sum" => Use::Text,
                _ => Use::Other,
            });
        }
        Term::Unknown
    }

    fn include(&mut self, name: &Term, dot: &Term) -> Term {
        let found = name
            .text()
            .and_then(|it| self.definitions.get_key_value(it));
        let Some((&name, &(file, body))) = found else {
            return Term::Unknown;
        };

        let is_past_limit = self.actions > MAX_ACTIONS || self.callers.len() >= MAX_INCLUDE_DEPTH;
        if is_past_limit || self.callers.contains(&name) {
            return Term::Unknown;
        }

        self.callers.push(name);
        let term = self.run(file, body, dot.clone(), self.frame.site.clone());
        self.callers.pop();

        // The named template has noted what it writes, so its caller needs only the conditions.
        let Term::Cases(pieces) = term else {
            return Term::Unknown;
        };
        let mut cases = Vec::new();
        for (when, piece) in pieces {
            let is_plain = piece.paths().is_empty();
            cases.push((when, if is_plain { piece } else { Term::Unknown }));
        }
        Term::Cases(cases)
    }
}

/// The argument of a pipeline's `indent` or `nindent`.
fn indent_of(commands: &[Command<'_>]) -> Option<usize> {
    for command in commands.iter().rev() {
        if let [
            Operand::Function("indent" | "nindent"),
            Operand::Constant(_, width),
            ..,
        ] = &command[..]
        {
            return width.parse::<u16>().ok().map(usize::from);
        }

        for operand in command {
            if let Operand::Group(inner, _) = operand
                && let Some(indent) = indent_of(inner)
            {
                return Some(indent);
            }
        }
    }
    None
}
