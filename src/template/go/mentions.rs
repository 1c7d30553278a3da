//! Lists where one template names a value in so many words, as `.Values.image.tag` does, or `.tag` inside
//! `with .Values.image`.
//!
//! Unlike `reads.rs`, this follows no variable and no named template. It may miss a value, and never makes one up.

use std::ops::Range;

use super::pipeline::{self, Command, Operand};
use super::scan;
use crate::template::tree::{Node, Tag};

/// One place where a value is named.
pub struct Mention<'a> {
    /// The keys that lead to it from `.Values`.
    pub keys: Vec<&'a str>,
    /// The tag that names it.
    pub tag: Range<usize>,
    /// If the tag is an `if` or a `with`, the text that it switches on.
    pub guarded: Option<Range<usize>>,
}

/// The mentions in the order of the text. A text that is no valid template has none.
pub fn mentions(text: &str) -> Vec<Mention<'_>> {
    let nodes = scan::parse(text).unwrap_or_default();

    let mut found = Vec::new();
    add_in_body(&nodes, None, &mut found);
    found
}

/// `dot` has the keys of the value that `.` stands for, if that is known.
fn add_in_body<'a>(nodes: &[Node<'a>], dot: Option<&[&'a str]>, found: &mut Vec<Mention<'a>>) {
    for node in nodes {
        match node {
            Node::Output(tag) => add_in_tag(tag, None, dot, found),
            Node::Block(arms) => {
                for arm in arms {
                    let is_test = matches!(arm.tag.keyword, "if" | "with");
                    let guarded = is_test.then_some(arm.tag.span.end..arm.end);
                    add_in_tag(&arm.tag, guarded, dot, found);

                    let inner_dot = dot_inside(&arm.tag, dot);
                    add_in_body(&arm.body, inner_dot.as_deref(), found);
                }
            }
            Node::Text(_) | Node::Break(_) | Node::Statement(_) => {}
        }
    }
}

fn dot_inside<'a>(opening: &Tag<'a>, dot: Option<&[&'a str]>) -> Option<Vec<&'a str>> {
    if matches!(opening.keyword, "if" | "else") {
        return dot.map(<[_]>::to_vec);
    }

    let commands = pipeline::parse(opening.code).commands;
    match &commands[..] {
        [only] if opening.keyword == "with" && only.len() == 1 => keys_of(&only[0], dot),
        _ => None,
    }
}

fn add_in_tag<'a>(
    tag: &Tag<'a>,
    guarded: Option<Range<usize>>,
    dot: Option<&[&'a str]>,
    found: &mut Vec<Mention<'a>>,
) {
    let mut named = Vec::new();
    add_named(&pipeline::parse(tag.code).commands, dot, &mut named);

    for keys in named {
        found.push(Mention {
            keys,
            tag: tag.span.clone(),
            guarded: guarded.clone(),
        });
    }
}

fn add_named<'a>(commands: &[Command<'a>], dot: Option<&[&'a str]>, named: &mut Vec<Vec<&'a str>>) {
    for operand in commands.iter().flatten() {
        match operand {
            Operand::Group(inner, _) => add_named(inner, dot, named),
            _ => named.extend(keys_of(operand, dot)),
        }
    }
}

fn keys_of<'a>(operand: &Operand<'a>, dot: Option<&[&'a str]>) -> Option<Vec<&'a str>> {
    let Operand::Variable(variable, path) = operand else {
        return None;
    };
    let fields: Vec<&str> = path.split('.').filter(|it| !it.is_empty()).collect();

    match (*variable, &fields[..], dot) {
        (".", _, Some(dot)) => Some([dot, &fields].concat()),
        (_, ["Values", keys @ ..], _) if !keys.is_empty() => Some(keys.to_vec()),
        _ => None,
    }
}
