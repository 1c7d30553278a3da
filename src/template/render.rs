//! Walks the tree once, evaluating what is known and following every branch that is not.

use std::ops::Range;

use foldhash::HashMap;

use super::condition::Condition;
use super::context::{Change, Context, Exhausted, Literal, Output, Term};
use super::emptiness::TestedCollections;
use super::outline::{Choice, Content, Fragment, Hole, Indent, Outline};
use super::tree::{Arm, MAX_NESTING, Node, Tag, too_deep};
use super::{Dialect, Error, go, jinja, terraform};

pub fn render<'a>(
    text: &'a str,
    nodes: &'a [Node<'a>],
    dialect: Dialect,
    context: Context<'a>,
) -> Result<Outline, Error> {
    let mut expander = Expander {
        text,
        dialect,
        context,
        jinja: jinja::Evaluator::default(),
        go: go::Evaluator::default(),
        definitions: HashMap::default(),
        calls: Vec::new(),
        tested: TestedCollections::default(),
        outline: Outline::new(text),
        bytes: 0,
        place: Surroundings::default(),
    };
    if dialect == Dialect::Go {
        go::enter_template(go::root(&expander.context), &mut expander.context);
    }
    // A define can be used above the place where it is written.
    for node in nodes {
        if let Node::Block(arms) = node
            && arms[0].tag.keyword == "define"
        {
            expander.define(&arms[0]);
        }
    }
    expander.nodes(nodes)?;
    Ok(expander.outline)
}

/// How a body ended.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
    Fail,
}

/// What the blocks around a node mean for its output.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    choice: Option<usize>,
    repeated: bool,
    /// Added after each line break, by an `indent` around a call.
    indent: usize,
    depth: usize,
}

struct Expander<'a> {
    text: &'a str,
    dialect: Dialect,
    context: Context<'a>,
    jinja: jinja::Evaluator<'a>,
    go: go::Evaluator<'a>,
    definitions: HashMap<&'a str, &'a Arm<'a>>,
    calls: Vec<&'a str>,
    tested: TestedCollections,
    outline: Outline,
    bytes: usize,
    place: Surroundings,
}

/// The arms of one undecided conditional, so far.
#[derive(Default)]
struct Undecided<'a> {
    last: Option<usize>,
    by_capability: bool,
    changes: Vec<Change<'a>>,
}

fn exhausted(span: &Range<usize>) -> impl Fn(Exhausted) -> Error {
    |_| {
        Error::limit(
            span.clone(),
            "the template's loops and expressions take more than 1,000,000 steps",
        )
    }
}

impl<'a> Expander<'a> {
    fn nodes(&mut self, nodes: &'a [Node<'a>]) -> Result<Flow, Error> {
        for node in nodes {
            let mut flow = Flow::Next;
            match node {
                Node::Text(range) => self.literal(range)?,
                Node::Break(range) => self.push(Content::Break(self.place.indent), range)?,
                Node::Output(tag) => flow = self.output(tag)?,
                Node::Statement(tag) => flow = self.statement(tag)?,
                Node::Block(arms) => flow = self.block(arms)?,
            }
            // With nothing to choose instead, the rest of the file is still worth checking.
            if flow != Flow::Next && self.place.depth > 0 {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn body(&mut self, arm: &'a Arm<'a>, place: Surroundings) -> Result<Flow, Error> {
        if place.depth >= MAX_NESTING {
            return Err(too_deep(arm.tag.span.clone()));
        }
        let outer = std::mem::replace(
            &mut self.place,
            Surroundings {
                depth: place.depth + 1,
                ..place
            },
        );
        let flow = self.nodes(&arm.body);
        self.place = outer;
        flow
    }

    /// Pays for a tag. Outside loops and calls the template's own length bounds the work.
    fn visit(&mut self, tag: &Tag) -> Result<(), Error> {
        let steps = if self.place.repeated {
            2 + tag.code.len() / 8
        } else {
            0
        };
        self.context.spend(steps).map_err(exhausted(&tag.span))
    }

    fn push(&mut self, content: Content, source: &Range<usize>) -> Result<(), Error> {
        self.bytes += match &content {
            Content::Literal | Content::Break(_) => source.len(),
            Content::Computed(text) => text.len(),
            Content::Hole(hole) => hole.marker.len(),
        };
        let Surroundings {
            choice, repeated, ..
        } = self.place;
        self.context
            .spend(usize::from(repeated))
            .map_err(exhausted(source))?;
        self.outline.fragments.push(Fragment {
            content,
            source: source.clone(),
            choice,
            repeated,
        });
        self.outline.check_size(self.bytes, source)
    }

    fn literal(&mut self, range: &Range<usize>) -> Result<(), Error> {
        if self.place.indent == 0 {
            return self.push(Content::Literal, range);
        }
        let mut start = range.start;
        for line in self.text[range.clone()].split_inclusive('\n') {
            let end = start + line.len();
            self.push(Content::Literal, &(start..end))?;
            if line.ends_with('\n') {
                self.push(
                    Content::Computed(" ".repeat(self.place.indent).into()),
                    &(end..end),
                )?;
            }
            start = end;
        }
        Ok(())
    }

    fn computed(&mut self, text: &str, tag: &Tag) -> Result<(), Error> {
        let added = text.matches('\n').count().saturating_mul(self.place.indent);
        self.outline.check_size(added, &tag.span)?;
        let text = text.replace('\n', &format!("\n{}", " ".repeat(self.place.indent)));
        self.push(Content::Computed(text.into()), &tag.span)
    }

    fn hole(&mut self, mut hole: Hole, tag: &Tag) -> Result<(), Error> {
        hole.alone = tag.alone.map(|column| column + self.place.indent);
        if hole.indent.newline {
            hole.indent.width += self.place.indent;
        }
        self.push(Content::Hole(Box::new(hole)), &tag.span)
    }

    /// A hole for a statement whose output cannot be had.
    fn opaque(&mut self, tag: &Tag) -> Result<(), Error> {
        self.hole(
            Hole {
                multiline: true,
                ..Hole::new(&format!("{} {}", tag.keyword, tag.code))
            },
            tag,
        )
    }

    fn output(&mut self, tag: &'a Tag<'a>) -> Result<Flow, Error> {
        self.visit(tag)?;
        let output = match self.dialect {
            Dialect::Jinja => self.jinja.output(tag.code, &mut self.context),
            Dialect::Go => self.go.output(tag.code, &mut self.context),
            Dialect::Terraform => terraform::output(tag.code, &mut self.context),
        };
        match output.map_err(exhausted(&tag.span))? {
            Output::Text(text) if text.is_empty() => {}
            Output::Text(text) => self.computed(&text, tag)?,
            Output::Hole(literals, hole) => self.fork(literals, hole, tag)?,
            Output::Fail if self.context.helmfile.is_some() && self.place.choice.is_none() => {
                return Err(Error::limit(tag.span.clone(), "the template calls `fail`"));
            }
            Output::Fail => return Ok(Flow::Fail),
            // Recursion would not end while the condition that stops it is unknown.
            Output::Call {
                name,
                arguments,
                fallback,
            } => match self.definitions.get(name) {
                Some(&definition) if !self.calls.contains(&name) && !self.context.is_of_chart => {
                    self.calls.push(name);
                    self.call(definition, arguments, fallback.indent, tag)?;
                    self.calls.pop();
                }
                _ => self.hole(fallback, tag)?,
            },
        }
        Ok(Flow::Next)
    }

    /// Gives each literal arm a form of its own. The hole stays as the first, so that whatever fitted it still does.
    fn fork(&mut self, mut literals: Vec<Literal<'a>>, hole: Hole, tag: &Tag) -> Result<(), Error> {
        if let Some(sure) = literals
            .iter()
            .find(|literal| literal.condition.known() == Some(true))
        {
            return self.computed(&sure.text, tag);
        }
        // A default that is empty, or part of a longer value, seldom shows a fault and would only crowd the variants.
        let is_value = tag.is_whole_value(self.text);
        literals.retain(|literal| {
            !literal.is_default || is_value && !literal.text.trim_matches(['"', '\'']).is_empty()
        });
        if literals.is_empty() || tag.alone.is_some() || hole.multiline {
            return self.hole(hole, tag);
        }
        let outer = self.place;
        let by_capability = literals.iter().any(|literal| literal.by_capability);
        let mut undecided = Undecided {
            by_capability,
            ..Undecided::default()
        };
        let any = Condition::chain(
            false,
            literals
                .iter()
                .map(|literal| literal.condition.clone())
                .collect(),
        );
        self.choose_inline(&mut undecided, any.negated(), tag.code, false);
        self.hole(hole, tag)?;
        for Literal {
            code,
            text,
            condition,
            lacks_value,
            ..
        } in literals
        {
            self.place = outer;
            self.choose_inline(&mut undecided, condition, code, lacks_value);
            self.computed(&text, tag)?;
        }
        self.place = outer;
        Ok(())
    }

    fn choose_inline(
        &mut self,
        undecided: &mut Undecided,
        condition: Condition,
        code: &str,
        lacks_value: bool,
    ) {
        let start = code.as_ptr().addr() - self.text.as_ptr().addr();
        self.place.choice = self.choose(undecided, condition, start..start + code.len());
        if let Some(choice) = self.outline.choices.last_mut() {
            (choice.is_inline, choice.lacks_value) = (true, lacks_value);
        }
    }

    fn call(
        &mut self,
        definition: &'a Arm<'a>,
        mut arguments: Vec<(Option<&'a str>, Term)>,
        indent: Indent,
        tag: &Tag,
    ) -> Result<(), Error> {
        self.visit(&definition.tag)?;
        let mark = self.context.enter();
        match self.dialect {
            Dialect::Go => {
                go::enter_template(arguments.pop().unwrap_or_default().1, &mut self.context)
            }
            // It has nothing to call.
            Dialect::Terraform => {}
            Dialect::Jinja => {
                let bound =
                    self.jinja
                        .enter_macro(definition.tag.code, arguments, &mut self.context);
                bound.map_err(exhausted(&tag.span))?;
            }
        }
        self.indented(definition, indent, true, tag)?;
        self.context.leave(mark, true);
        Ok(())
    }

    fn indented(
        &mut self,
        arm: &'a Arm<'a>,
        indent: Indent,
        repeated: bool,
        tag: &Tag,
    ) -> Result<Flow, Error> {
        if indent.first {
            self.computed(
                &format!(
                    "{}{}",
                    if indent.newline { "\n" } else { "" },
                    " ".repeat(indent.width)
                ),
                tag,
            )?;
        }
        self.body(
            arm,
            Surroundings {
                repeated,
                indent: self.place.indent + indent.width,
                ..self.place
            },
        )
    }

    fn statement(&mut self, tag: &'a Tag<'a>) -> Result<Flow, Error> {
        self.visit(tag)?;
        match tag.keyword {
            "break" => return Ok(Flow::Break),
            "continue" => return Ok(Flow::Continue),
            "set" => self
                .jinja
                .set(tag.code, &mut self.context)
                .map_err(exhausted(&tag.span))?,
            "do" => drop(
                self.jinja
                    .term(tag.code, &mut self.context)
                    .map_err(exhausted(&tag.span))?,
            ),
            _ => self.opaque(tag)?,
        }
        Ok(Flow::Next)
    }

    fn define(&mut self, arm: &'a Arm<'a>) {
        let code = arm.tag.code.trim_start_matches(['"', '`']);
        self.definitions.insert(
            code.split(['"', '`', '('])
                .next()
                .unwrap_or(code)
                .trim_end(),
            arm,
        );
    }

    fn block(&mut self, arms: &'a [Arm<'a>]) -> Result<Flow, Error> {
        let arm = &arms[0];
        let tag = &arm.tag;
        self.visit(tag)?;
        match (tag.keyword, self.dialect) {
            ("if", _) | ("with", Dialect::Go) => return self.conditional(arms),
            ("for" | "range", _) => return self.repeat(arms),
            ("macro" | "define", _) => self.define(arm),
            ("block", Dialect::Go) => {
                self.define(arm);
                let argument = self.go.term(
                    tag.code.rsplit('"').next().unwrap_or_default(),
                    &mut self.context,
                );
                self.call(
                    arm,
                    vec![(None, argument.map_err(exhausted(&tag.span))?)],
                    Indent::default(),
                    tag,
                )?;
            }
            ("with", Dialect::Jinja) => {
                let mark = self.context.enter();
                self.jinja
                    .with(tag.code, &mut self.context)
                    .map_err(exhausted(&tag.span))?;
                let flow = self.body(arm, self.place)?;
                self.close_scope(mark, true);
                return Ok(flow);
            }
            ("set", _) => {
                let name = super::tree::split_word(tag.code).0;
                let term = match &arm.body[..] {
                    [Node::Text(range)] if name == tag.code => {
                        Term::known(self.text[range.clone()].into())
                    }
                    _ => Term::unknown(name),
                };
                self.context.declare(name, term);
            }
            ("filter", _) => match jinja::indent_filter(tag.code) {
                // The block's first line is the rest of the tag's own, so the next is indented in any case.
                Some(indent) => {
                    let indent = Indent {
                        first: indent.first || tag.alone.is_some(),
                        ..indent
                    };
                    let flow = self.indented(arm, indent, self.place.repeated, tag)?;
                    self.end_line_of_hole(arm)?;
                    return Ok(flow);
                }
                None => self.opaque(tag)?,
            },
            ("block" | "raw" | "autoescape" | "trans", _) => return self.body(arm, self.place),
            _ => self.opaque(tag)?,
        }
        Ok(Flow::Next)
    }

    /// Ansible drops the line break after `{{ key }}{% endfilter %}`. A value that is indented as a block most often
    /// ends with one of its own, so the next line is not taken for the rest of this one.
    fn end_line_of_hole(&mut self, filter: &Arm<'_>) -> Result<(), Error> {
        let Some(last) = self.outline.fragments.last() else {
            return Ok(());
        };
        let ends_with_hole =
            matches!(last.content, Content::Hole(_)) && last.source.end == filter.end;
        let takes_indentation = self.text[..filter.after].ends_with("-%}");

        match super::tree::line_end(self.text, filter.after) {
            Some(end) if ends_with_hole && !takes_indentation => {
                self.push(Content::Break(self.place.indent), &(filter.after..end))
            }
            _ => Ok(()),
        }
    }

    fn close_scope(&mut self, mark: usize, scoped: bool) {
        for change in self.context.leave(mark, scoped) {
            self.context.apply(change);
        }
    }

    fn test(&mut self, tag: &'a Tag<'a>) -> Result<Term, Error> {
        self.visit(tag)?;
        let term = match self.dialect {
            _ if tag.keyword == "else" => Ok(Term::known(true.into())),
            Dialect::Jinja => self.jinja.test(tag.code, &mut self.context),
            Dialect::Go => self.go.term(tag.code, &mut self.context),
            Dialect::Terraform => terraform::term(tag.code, &mut self.context),
        };
        term.map_err(exhausted(&tag.span))
    }

    fn conditional(&mut self, arms: &'a [Arm<'a>]) -> Result<Flow, Error> {
        let scoped = self.dialect == Dialect::Go;
        let outer = self.context.enter();
        let mut undecided = Undecided::default();
        let mut flow = Flow::Next;
        let mut exhaustive = false;
        let mut conditions = Vec::new();
        for arm in arms {
            let term = self.test(&arm.tag)?;
            let condition = term.condition();
            if condition.known() == Some(false) {
                continue;
            }
            exhaustive = condition.known().is_some();
            conditions.push(condition.clone());
            undecided.by_capability |= term.by_capability;
            let mark = self.context.enter();
            if arm.tag.keyword == "with" {
                self.context.declare(".", term);
            }
            if exhaustive && undecided.last.is_none() {
                flow = self.body(arm, self.place)?;
            } else {
                let (fragments, choices, last) = (
                    self.outline.fragments.len(),
                    self.outline.choices.len(),
                    undecided.last,
                );
                let choice = self.choose(&mut undecided, condition, arm.tag.span.end..arm.end);
                let failed = self.body(
                    arm,
                    Surroundings {
                        choice,
                        ..self.place
                    },
                )? == Flow::Fail;
                undecided.changes.extend(self.context.leave(mark, scoped));
                if failed {
                    self.outline.fragments.truncate(fragments);
                    self.outline.choices.truncate(choices);
                    undecided.last = last;
                    // No rendered manifest comes from this arm, so the one before it is all that is left.
                    if let Some(last) = last.filter(|_| exhaustive) {
                        self.outline.choices[last].condition = Condition::Known(true);
                    }
                }
            }
            if exhaustive {
                break;
            }
        }
        if !exhaustive && undecided.last.is_some() {
            let end = arms[arms.len() - 1].end;
            if let Some(choice) = self.choose(&mut undecided, Condition::Known(true), end..end) {
                self.outline.choices[choice].lacks_value =
                    arms.iter().all(Arm::writes_what_it_tests);
            }
        }
        // A loop inside an arm is tied to that arm's test already.
        for condition in &conditions {
            self.tested.add(condition);
        }
        self.forget(undecided.changes, undecided.by_capability);
        self.close_scope(outer, scoped);
        Ok(flow)
    }

    fn choose(
        &mut self,
        undecided: &mut Undecided,
        condition: Condition,
        source: Range<usize>,
    ) -> Option<usize> {
        let choices = &mut self.outline.choices;
        let (parent, by_capability) = (self.place.choice, undecided.by_capability);
        let under_capability =
            by_capability || parent.is_some_and(|parent| choices[parent].under_capability);
        let previous = undecided.last.replace(choices.len());
        choices.push(Choice {
            condition,
            parent,
            previous,
            source,
            by_capability,
            under_capability,
            lacks_value: false,
            is_inline: false,
        });
        undecided.last
    }

    /// Makes unknown the variables that may or may not have been changed.
    fn forget(&mut self, changes: Vec<Change<'a>>, by_capability: bool) {
        for change in changes {
            let by_capability = by_capability || change.term.by_capability;
            self.context.apply(Change {
                term: Term {
                    by_capability,
                    ..Term::unknown(change.name)
                },
                ..change
            });
        }
    }

    fn repeat(&mut self, arms: &'a [Arm<'a>]) -> Result<Flow, Error> {
        let (arm, otherwise) = (&arms[0], arms.get(1));
        let head = match self.dialect {
            Dialect::Jinja => self.jinja.loop_head(arm.tag.code, &mut self.context),
            Dialect::Go => self.go.loop_head(arm.tag.code, &mut self.context),
            Dialect::Terraform => terraform::loop_head(arm.tag.code, &mut self.context),
        };
        let head = head.map_err(exhausted(&arm.tag.span))?;
        let bind = match self.dialect {
            Dialect::Jinja => jinja::enter_loop,
            Dialect::Go | Dialect::Terraform => go::enter_loop,
        };
        let inside = Surroundings {
            repeated: true,
            ..self.place
        };
        if let Some(items) = &head.items {
            for index in 0..items.len() {
                self.context
                    .spend(head.variables.len().max(1))
                    .map_err(exhausted(&arm.tag.span))?;
                let mark = self.context.enter();
                bind(&head, index, &mut self.context);
                let flow = self.body(arm, inside)?;
                self.close_scope(mark, true);
                if flow == Flow::Break {
                    break;
                }
            }
            return otherwise
                .filter(|_| items.is_empty())
                .map_or(Ok(Flow::Next), |arm| self.body(arm, self.place));
        }
        let mut undecided = Undecided {
            by_capability: head.collection.by_capability,
            ..Undecided::default()
        };
        // What helmfile's template writes is taken for all there is, so it must show that the loop may not run.
        let may_not_run = otherwise.is_some() || self.context.helmfile.is_some();
        let runs = match self.tested.has_items(head.collection.name()) {
            None if may_not_run => Some(head.collection.condition()),
            tested => tested,
        };
        let choice = match runs {
            Some(runs) => self.choose(&mut undecided, runs, arm.tag.span.end..arm.end),
            None => self.place.choice,
        };
        let mark = self.context.enter();
        bind(&head, 0, &mut self.context);
        self.body(arm, Surroundings { choice, ..inside })?;
        undecided.changes = self.context.leave(mark, true);
        if let Some(arm) = otherwise {
            let choice = self.choose(
                &mut undecided,
                Condition::Known(true),
                arm.tag.span.end..arm.end,
            );
            self.body(
                arm,
                Surroundings {
                    choice,
                    ..self.place
                },
            )?;
            undecided.changes.extend(self.context.leave(mark, true));
        }
        self.forget(undecided.changes, undecided.by_capability);
        Ok(Flow::Next)
    }
}
