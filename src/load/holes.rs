//! Marks what a parsed document leaves unknown, and fills in `${VAR}`.

use std::ops::Range;

use super::substitution::opts_out;
use super::{envsubst, sops};
use crate::model::{Document, Node, Provenance};
use crate::template::{Dialect, Vars, hole};
use crate::yaml::{Id, Kind, Style};

pub fn resolve(mut document: Document, chunk: Range<usize>, vars: &Vars) -> Document {
    let source = std::sync::Arc::clone(&document.text);
    let text = &source[chunk.clone()];
    // In the output of Terraform's template, a `${` was escaped so that it would stay.
    let template = document.provenance.template();
    let is_filled = template.is_some_and(|template| template.dialect == Dialect::Terraform);
    if !is_filled
        && !vars.is_empty()
        && envsubst::mentions(text, vars)
        && !opts_out(document.root())
    {
        fill_variables(&mut document, vars);
    }
    if !matches!(document.provenance, Provenance::Plain(_)) && hole::has_holes(text) {
        document.has_holes = true;
        for key in select(&document, |node| node.is_key() && node.is_unknown()) {
            document
                .tree
                .parent(key)
                .into_iter()
                .for_each(|map| document.tree.mark_open(map));
        }
        for (at, _) in text.match_indices(hole::SPLICE) {
            splice(&mut document, chunk.start + at);
        }
    }
    mark_arms(&mut document, chunk.clone());
    sops::resolve(document, chunk)
}

/// A literal from `a if c else b` is judged as it stands. It is still an expression's, so it is not fully known, and
/// neither counts as hard-coded nor gets overwritten.
fn mark_arms(document: &mut Document, chunk: Range<usize>) {
    let Some(template) = document
        .provenance
        .template()
        .filter(|template| template.map.has_arm(chunk))
    else {
        return;
    };
    let is_arm = |node: Node<'_>| {
        let span = node.span();
        !node.is_map()
            && !node.is_list()
            && template.map.has_arm(span.start as usize..span.end as usize)
    };
    for id in select(document, is_arm) {
        document.tree.mark_open(id);
        document.has_holes = true;
    }
}

fn select(document: &Document, wanted: impl Fn(Node<'_>) -> bool) -> Vec<Id> {
    document
        .root()
        .descendants()
        .filter(|node| wanted(*node))
        .map(Node::id)
        .collect()
}

/// A comment at `offset` stands for unknown lines. They may add to the collection at its indentation, or be the
/// value of the key above.
fn splice(document: &mut Document, offset: usize) {
    let text = std::sync::Arc::clone(&document.text);
    let column = |at: usize| at - text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let indent = column(offset).saturating_sub(1);
    let marker = text[offset..]
        .split_inclusive(hole::CLOSE)
        .next()
        .unwrap_or_default();
    let starts_item = text[..offset]
        .trim_end_matches('#')
        .trim_end()
        .ends_with('-');
    let tree = &mut document.tree;
    let mut id = 0;
    while tree.style(id) == Style::Block {
        let next_item = starts_item.then(|| {
            tree.items(id)
                .find(|item| tree.span(*item).start as usize > offset)
        });
        let shares_dash =
            |start: usize| column(start) == indent && text[start - indent..start].trim().is_empty();
        if let Some(item) = next_item
            .flatten()
            .filter(|item| shares_dash(tree.span(*item).start as usize))
        {
            return tree.mark_open(item);
        }
        let children = tree
            .entries(id)
            .chain(tree.items(id).map(|item| (item, item)));
        let last = children
            .filter(|(first, _)| {
                !tree.is_alias(*first) && tree.span(*first).start as usize <= offset
            })
            .last();
        let own_indent = column(tree.span(id).start as usize);
        let Some((_, value)) = last else {
            return tree.mark_open(id);
        };
        if tree.kind(value) == Kind::String && offset < tree.span(value).end as usize {
            return;
        }
        // Unindented output may bring its own indentation, and a list may stand level with its key.
        let is_omitted =
            tree.kind(value) == Kind::Null && tree.span(value).start == tree.span(value).end;
        let may_continue =
            indent == own_indent && tree.kind(id) == Kind::Map && tree.kind(value) != Kind::Map;
        let goes_deeper = (indent > own_indent || indent == 0 || may_continue)
            && (is_omitted || tree.style(value) == Style::Block && !tree.is_alias(value));
        if indent <= own_indent || !goes_deeper {
            tree.mark_open(id);
        }
        if !goes_deeper {
            return;
        }
        if is_omitted {
            return tree.set_text(value, marker);
        }
        id = value;
    }
}

fn fill_variables(document: &mut Document, vars: &Vars) {
    for id in select(document, |node| node.text().contains('$')) {
        let node = Node::new(document, id);
        let filled = envsubst::substitute(node.text(), vars);
        if node.style() == Style::Plain && !node.is_key() {
            document.tree.set_plain(id, &filled);
        } else {
            document.tree.set_text(id, &filled);
        }
    }
}
