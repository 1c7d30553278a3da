//! What the conditionals of two versions of a template ask, so that each form meets those that the same values give.

use std::ops::Range;

use super::question::question;
use crate::model::{Family, Object, extent_of};

/// One undecided test, with a bit for each variant. In a variant that does not reach it, it neither holds nor fails.
#[derive(Clone)]
struct Test {
    /// Without a negation that spans it. Empty for a tag that is not understood.
    question: String,
    /// The template tag, as written.
    tag: String,
    /// It is an arm of an expression, which chooses a value and no lines.
    is_inline: bool,
    holds: u32,
    fails: u32,
    /// From its own arm to the last of its conditional.
    source: Range<usize>,
}

/// A condition that decides differently on the two sides: its tag on each, and where its arm starts.
pub type Rewritten = [Option<(String, usize)>; 2];

#[derive(Default)]
pub struct Conditions {
    /// The tests that stand for each other, upstream's first.
    shared: Vec<[Test; 2]>,
    pub rewritten: Vec<Rewritten>,
    /// An inline if that changed. Its values may show that already.
    pub rewritten_inline: Option<Rewritten>,
}

impl Conditions {
    pub fn new(upstream: Family<'_>, ours: Family<'_>) -> Self {
        let (mut theirs, mut own) = (tests(upstream), tests(ours));
        let mut shared = Vec::new();
        let unnamed = |tests: &[Test]| tests.iter().filter(|test| test.question.is_empty()).count();
        if unnamed(&theirs) != unnamed(&own) {
            [&mut theirs, &mut own]
                .into_iter()
                .for_each(|tests| tests.retain(|test| !test.question.is_empty()));
        }
        theirs.retain(|test| {
            let same = own.iter().position(|other| other.question == test.question);
            shared.extend(same.map(|position| [test.clone(), own.remove(position)]));
            same.is_none()
        });
        let shown = |test: &Test| Some((test.tag.clone(), test.source.start));
        let moved_gates = shared
            .iter()
            .filter(|[a, b]| gate(a, upstream) != gate(b, ours));
        let mut rewritten: Vec<Rewritten> =
            moved_gates.map(|[a, b]| [shown(a), shown(b)]).collect();
        rewritten.extend(
            shared
                .windows(2)
                .filter(|two| are_swapped(&two[0], &two[1]))
                .map(|two| [shown(&two[0][0]), shown(&two[1][1])]),
        );
        let inline =
            [&theirs, &own].map(|tests| tests.iter().find(|test| test.is_inline).and_then(shown));
        let rewritten_inline = inline[0].is_some().then_some(inline);
        [&mut theirs, &mut own]
            .into_iter()
            .for_each(|tests| tests.retain(|test| !test.is_inline));
        if theirs.len() == own.len() {
            rewritten.extend(theirs.iter().zip(&own).map(|(a, b)| [shown(a), shown(b)]));
            // Which arm stands for which is then a guess, and their order is the best one.
            let by_arm = |test: Test| match is_negated(&test.tag) {
                true => Test {
                    holds: test.fails,
                    fails: test.holds,
                    ..test
                },
                false => test,
            };
            shared.extend(
                theirs
                    .into_iter()
                    .zip(own)
                    .map(|(a, b)| [by_arm(a), by_arm(b)]),
            );
        } else {
            rewritten.extend(
                theirs
                    .iter()
                    .filter(|test| gate(test, upstream).is_some())
                    .map(|a| [shown(a), None]),
            );
            rewritten.extend(
                own.iter()
                    .filter(|test| gate(test, ours).is_some())
                    .map(|b| [None, shown(b)]),
            );
        }
        Self {
            shared,
            rewritten,
            rewritten_inline,
        }
    }

    /// The variants of the other side that answer no test otherwise than this one does. Upstream is side 0.
    pub fn counterparts(&self, side: usize, variant: u32) -> u32 {
        self.shared.iter().fold(u32::MAX, |left, tests| {
            match (&tests[side], &tests[1 - side]) {
                (test, other) if test.holds & variant != 0 => left & !other.fails,
                (test, other) if test.fails & variant != 0 => left & !other.holds,
                _ => left,
            }
        })
    }
}

/// Whether two arms of one conditional changed places, though both their tests can hold.
fn are_swapped(first: &[Test; 2], second: &[Test; 2]) -> bool {
    let compares = |test: &Test| test.question.contains(" == ") || test.question.starts_with("eq ");
    first
        .iter()
        .zip(second)
        .all(|(a, b)| a.source.end == b.source.end && !a.is_inline && !(compares(a) && compares(b)))
        && first[1].source.start > second[1].source.start
}

/// The answer that a test around the whole object must have for it to exist.
fn gate(test: &Test, family: Family<'_>) -> Option<bool> {
    let all = family.iter().fold(0, |all, form| all | form.variants);
    let is_around = family
        .iter()
        .map(Object::extent)
        .all(|extent| test.source.start <= extent.start);
    let (holds, fails) = (test.holds & all != 0, test.fails & all != 0);
    (is_around && holds != fails && !test.question.is_empty() && !test.is_inline).then_some(holds)
}

/// The tests in and around an object.
fn tests(family: Family<'_>) -> Vec<Test> {
    let Some((template, extent)) = family[0]
        .document
        .provenance
        .template()
        .zip(extent_of(family))
    else {
        return Vec::new();
    };
    let text = &template.file.text;
    let mut tests: Vec<Test> = Vec::new();
    // The arms around the next one: each with the variants left for a later sibling, and its conditional's tests.
    let mut open: Vec<(&crate::template::Branch, u32, Vec<usize>)> = Vec::new();
    for branch in template.branches.iter() {
        if let Some(expression) = expression_around(text, &branch.source) {
            let arm = text
                .get(branch.source.clone())
                .filter(|arm| arm.trim() != expression)
                .unwrap_or_default();
            tests.push(Test {
                question: format!("{} of {}", arm.trim(), unnegated(expression))
                    .replace('\'', "\""),
                tag: expression.to_owned(),
                is_inline: true,
                holds: branch.variants,
                fails: !branch.variants,
                source: branch.source.clone(),
            });
            continue;
        }
        let (tag_start, tag) =
            tag_before(text, branch.source.start).unwrap_or((branch.source.start, ""));
        let mut previous = None;
        while let Some(closed) = open.pop_if(|(arm, ..)| arm.source.end <= tag_start) {
            previous = Some(closed);
        }
        if branch.source.is_empty() && question(tag).is_none() {
            continue;
        }
        let continues = tag.starts_with("el");
        let is_next = |end: usize| {
            text.get(end..tag_start)
                .is_some_and(|between| between.trim().is_empty())
        };
        let (reached, mut chain) =
            match previous.filter(|(arm, ..)| continues && is_next(arm.source.end)) {
                Some((_, left, chain)) => (left, chain),
                None => (
                    open.last().map_or(u32::MAX, |(arm, ..)| arm.variants),
                    Vec::new(),
                ),
            };
        let (taken, left) = (branch.variants, reached & !branch.variants);
        chain
            .iter()
            .for_each(|&index| tests[index].source.end = branch.source.end);
        if tag != "else" && !branch.source.is_empty() || question(tag).is_some() {
            let (question, is_negated) = question(tag).unwrap_or_default();
            let (holds, fails) = if is_negated {
                (left, taken)
            } else {
                (taken, left)
            };
            chain.push(tests.len());
            let tag = tag.split_whitespace().collect::<Vec<_>>().join(" ");
            tests.push(Test {
                question,
                tag,
                is_inline: false,
                holds,
                fails,
                source: branch.source.clone(),
            });
        }
        open.push((branch, left, chain));
    }
    tests.retain(|test| test.source.start < extent.end && extent.start < test.source.end);
    tests
}

/// The `{{ expression }}` that an arm is part of.
fn expression_around<'a>(text: &'a str, arm: &Range<usize>) -> Option<&'a str> {
    let before = text.get(..arm.start)?;
    let start = before
        .rfind("{{")
        .filter(|&start| !before[start..].contains("}}") && !before[start..].contains("%}"))?;
    let end = arm.end + text.get(arm.end..)?.find("}}")?;
    Some(text[start + 2..end].trim_matches(['-', '+']).trim())
}

/// One spelling for `a if c else b` and `b if not c else a`.
fn unnegated(expression: &str) -> String {
    let parts = expression
        .split_once(" if ")
        .and_then(|(yes, rest)| Some((yes, rest.split_once(" else ")?)));
    match parts.and_then(|(yes, (test, no))| Some((yes, question(&format!("if {test}"))?, no))) {
        Some((yes, (test, false), no)) | Some((no, (test, true), yes)) => {
            format!("{yes} if {test} else {no}")
        }
        None => expression.to_owned(),
    }
}

/// Where the tag that ends just before this offset starts, and its words.
fn tag_before(text: &str, offset: usize) -> Option<(usize, &str)> {
    let before = text.get(..offset)?.trim_end();
    let (inside, opener) = before
        .strip_suffix("%}")
        .zip(Some("{%"))
        .or(before.strip_suffix("}}").zip(Some("{{")))?;
    let start = inside.rfind(opener)?;
    Some((start, inside[start + 2..].trim_matches(['-', '+']).trim()))
}

fn is_negated(tag: &str) -> bool {
    question(tag).is_some_and(|(_, is_negated)| is_negated)
}
