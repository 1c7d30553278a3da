//! Marks what a parsed document leaves unknown, and fills in `${VAR}`.

use std::ops::Range;

use serde_json::Value;

use crate::model::{Document, Node, Provenance};
use crate::template::{Vars, hole};
use crate::yaml::{Id, Kind, Style};

pub fn resolve(mut document: Document, chunk: Range<usize>, vars: &Vars) -> Document {
    let source = std::sync::Arc::clone(&document.text);
    let text = &source[chunk.clone()];
    if !vars.is_empty() && text.contains("${") {
        fill_variables(&mut document, vars);
    }
    if document.root().at("sops.mac").exists() {
        let anonymous = hole::marker("");
        let ciphertext = select(&document, |node| node.text().starts_with("ENC["));
        ciphertext.into_iter().for_each(|id| document.tree.set_text(id, &anonymous));
        document.has_holes = true;
    }
    if !matches!(document.provenance, Provenance::Plain(_)) && hole::has_holes(text) {
        document.has_holes = true;
        for key in select(&document, |node| node.is_key() && node.is_unknown()) {
            document.tree.parent(key).into_iter().for_each(|map| document.tree.mark_open(map));
        }
        for (at, _) in text.match_indices(hole::SPLICE) {
            splice(&mut document, chunk.start + at);
        }
    }
    document
}

fn select(document: &Document, wanted: impl Fn(Node<'_>) -> bool) -> Vec<Id> {
    document.root().descendants().filter(|node| wanted(*node)).map(Node::id).collect()
}

/// A comment at `offset` stands for unknown lines. They may add to the collection at its indentation, or be the
/// value of the key above.
fn splice(document: &mut Document, offset: usize) {
    let text = std::sync::Arc::clone(&document.text);
    let column = |at: usize| at - text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let indent = column(offset).saturating_sub(1);
    let marker = text[offset..].split_inclusive(hole::CLOSE).next().unwrap_or_default();
    let starts_item = text[..offset].trim_end_matches('#').trim_end().ends_with('-');
    let tree = &mut document.tree;
    let mut id = 0;
    while tree.style(id) == Style::Block {
        let next_item = starts_item.then(|| tree.items(id).find(|item| tree.span(*item).start as usize > offset));
        let shares_dash = |start: usize| column(start) == indent && text[start - indent..start].trim().is_empty();
        if let Some(item) = next_item.flatten().filter(|item| shares_dash(tree.span(*item).start as usize)) {
            return tree.mark_open(item);
        }
        let children = tree.entries(id).chain(tree.items(id).map(|item| (item, item)));
        let last =
            children.filter(|(first, _)| !tree.is_alias(*first) && tree.span(*first).start as usize <= offset).last();
        let own_indent = column(tree.span(id).start as usize);
        let Some((_, value)) = last else { return tree.mark_open(id) };
        if tree.kind(value) == Kind::String && offset < tree.span(value).end as usize {
            return;
        }
        // Unindented output may bring its own indentation, and a list may stand level with its key.
        let is_omitted = tree.kind(value) == Kind::Null && tree.span(value).start == tree.span(value).end;
        let may_continue = indent == own_indent && tree.kind(id) == Kind::Map && tree.kind(value) != Kind::Map;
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

/// Replaces `${NAME}` and `${NAME:=default}` as envsubst and Flux would, for the names that the user gave.
fn fill_variables(document: &mut Document, vars: &Vars) {
    for id in select(document, |node| node.text().contains("${")) {
        let node = Node::new(document, id);
        let mut parts = node.text().split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let known = part
                .split_once('}')
                .filter(|_| !filled.ends_with('$'))
                .and_then(|(reference, rest)| Some((vars.get(reference.split([':', '=', '-']).next()?)?, rest)));
            match known {
                Some((Value::String(value), rest)) => filled.extend([value, rest]),
                Some((value, rest)) => filled.extend([&value.to_string(), rest]),
                None => filled.extend(["${", part]),
            }
        }
        if node.style() == Style::Plain && !node.is_key() {
            document.tree.set_plain(id, &filled);
        } else {
            document.tree.set_text(id, &filled);
        }
    }
}
