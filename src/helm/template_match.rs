//! Matches the nodes of Helm's output with those of an expanded template, which is the template
//! read as YAML with a marker (a hole) in place of each expression. Documents are matched by kind
//! and name, fields by key, and list items by likeness.

use foldhash::HashSet;

use crate::build::trace::item_like;
use crate::model::{Document, Node, pattern};

/// The roots of the documents that may have become the built object. `forms` are the documents that
/// the template expands to, for each choice of its `if` branches.
///
/// The forms whose name has most literal text win. In a tie, those that share most scalars with the
/// built object win.
pub fn matching_roots<'s>(forms: &'s [Document], built: Node<'_>) -> Vec<Node<'s>> {
    let mut scored = Vec::new();
    for form in forms {
        let root = form.root();
        let name = root.at("metadata.name");

        if may_produce(root.get("kind"), built.get("kind"))
            && may_produce(name, built.at("metadata.name"))
        {
            scored.push((pattern::literal_length(name.text()), root));
        }
    }

    let roots = highest_scoring(scored);
    if roots.len() <= 1 {
        return roots;
    }

    highest_scoring(score_by_likeness(roots, built))
}

/// Whether a field of the template, or an expression that may add the field, can produce the text
/// of `built`.
fn may_produce(field: Node<'_>, built: Node<'_>) -> bool {
    pattern::may_equal(field.text(), built.text()) || (!field.exists() && field.is_unknown())
}

/// The node below `source` that these steps of a built path lead to.
pub fn descend<'s>(mut source: Node<'s>, steps: &[Node<'_>]) -> Option<Node<'s>> {
    for step in steps {
        source = child(source, *step)?;
    }

    Some(source)
}

/// The child of a template's node that corresponds to the built node `step`.
pub fn child<'s>(source: Node<'s>, step: Node<'_>) -> Option<Node<'s>> {
    if let Some(key) = step.key() {
        return source.find(key.text());
    }

    // Positions say nothing in a list to which an expression may add items.
    let by_position = !source.is_open();
    if let Some(item) = item_like(source, step, by_position) {
        return Some(item);
    }

    let mut scored = score_by_likeness(source.items(), step);
    scored.retain(|(score, _)| *score > 0);
    highest_scoring(scored).pop()
}

/// Each source with its score: 1 for each literal scalar that `built` has too, and -1 for any other.
fn score_by_likeness<'s>(
    sources: impl IntoIterator<Item = Node<'s>>,
    built: Node<'_>,
) -> Vec<(isize, Node<'s>)> {
    let built_texts: HashSet<&str> = built.descendants().map(Node::text).collect();

    sources
        .into_iter()
        .map(|source| (likeness(source, &built_texts), source))
        .collect()
}

fn likeness(source: Node<'_>, built_texts: &HashSet<&str>) -> isize {
    let mut score = 0;
    for node in source.descendants() {
        if node.is_key() || node.text().is_empty() || node.is_unknown() {
            continue;
        }

        if built_texts.contains(node.text()) {
            score += 1;
        } else {
            score -= 1;
        }
    }

    score
}

/// All the nodes that share the highest score, in their order.
fn highest_scoring<Score: Ord + Copy>(scored: Vec<(Score, Node<'_>)>) -> Vec<Node<'_>> {
    let highest = scored.iter().map(|(score, _)| *score).max();

    scored
        .into_iter()
        .filter(|(score, _)| Some(*score) == highest)
        .map(|(_, node)| node)
        .collect()
}
