//! Merges by structure where lines conflict: siblings are matched, and each node is merged alone.
//!
//! Every step tries the line merge first, so what git merges comes out as git has it. No step's result stands unless
//! `soundness` passes it; the next coarser way is then used, down to one conflict for the whole node.

use super::indent::{self, Style};
use super::matching::squeezed;
use super::outline::{Kind, Node, documents, separators, siblings};
use super::piece::{Piece, Place, Three, is_clean, join};
use super::rivals::{has_rival_conditions, has_rival_insertions};
use super::scan::{entry_of, has_tags, indentation, is_block_scalar, is_collection, item_of};
use super::slots::{arrange, open_wrappers};
use super::soundness::{is_sound, means_the_same};
use super::{Side, lines, placement, words};

/// Deeper nodes are merged by lines.
const MAX_DEPTH: usize = 64;
/// In a longer text, structure comes first, because comparing all its lines at every level would take too long.
const MAX_BYTES_FOR_LINES_FIRST: usize = 100_000;
const SEPARATOR: &str = "---\n";

pub fn merge(texts: Three<&str>) -> Vec<Piece> {
    let place = Place {
        style: Style::if_restyled(texts),
        ..Place::default()
    };
    merge_checked(texts, &place, || merge_contents(texts, &place))
}

fn merge_checked(
    texts: Three<&str>,
    place: &Place,
    by_structure: impl FnOnce() -> Option<Vec<Piece>>,
) -> Vec<Piece> {
    if let Some(text) = texts.undisputed() {
        return vec![Piece::agreed(text)];
    }

    let is_short = texts.all(|text| text.len() <= MAX_BYTES_FOR_LINES_FIRST);
    let by_lines = is_short.then(|| lines::merge(texts, place));
    let clean_lines = by_lines
        .as_ref()
        .filter(|pieces| is_clean(pieces) && is_sound(pieces, texts));
    if let Some(pieces) = clean_lines
        && placement::is_kept(&join(pieces, Side::Ours), texts)
    {
        return pieces.clone();
    }

    if place.depth < MAX_DEPTH
        && let Some(pieces) = by_structure()
        && is_sound(&pieces, texts)
    {
        // The structure of a template is only a guess, so it does not overrule lines that merge.
        let is_overruled = !is_clean(&pieces) && clean_lines.is_some() && has_tags(texts.base);
        if !is_overruled {
            return pieces;
        }
    }

    let by_words = words::refine(by_lines.unwrap_or_else(|| lines::merge(texts, place)));
    let are_words_sound = is_sound(&by_words, texts);
    if are_words_sound && is_clean(&by_words) {
        by_words
    } else if means_the_same(texts.base, texts.upstream)
        || means_the_same(texts.ours, texts.upstream)
    {
        vec![Piece::agreed(texts.ours)]
    } else if means_the_same(texts.base, texts.ours) {
        vec![Piece::agreed(texts.upstream)]
    } else if are_words_sound {
        by_words
    } else {
        vec![place.dispute(texts)]
    }
}

/// Merges lines that have no structure, such as comments or a script.
pub fn merge_prose(texts: Three<&str>, place: &Place) -> Vec<Piece> {
    match texts.undisputed() {
        Some(text) => vec![Piece::agreed(text)],
        None => words::refine(lines::merge(texts, place)),
    }
}

/// Merges documents if any side has several, and otherwise siblings.
fn merge_contents(texts: Three<&str>, place: &Place) -> Option<Vec<Piece>> {
    let starts = texts.map(separators);
    if starts.as_ref().all(Vec::is_empty) {
        return merge_siblings(texts.map(siblings), place);
    }

    // Each document gets a separator of its own, so that any of them can come first.
    let is_marked = starts.map(|offsets| offsets.first() == Some(&0));
    let marked = texts.zip(is_marked).map(|(text, is_marked)| {
        if is_marked || text.is_empty() {
            text.to_owned()
        } else {
            [SEPARATOR, text].concat()
        }
    });
    let mut pieces = merge_siblings(marked.as_strs().map(documents), place)?;
    if is_marked.ours || texts.ours.is_empty() {
        return Some(pieces);
    }

    for piece in &mut pieces {
        if let Piece::Disputed(dispute) = piece {
            dispute.our_line = dispute.our_line.saturating_sub(1).max(place.our_line);
        }
    }
    for text in pieces
        .iter_mut()
        .find(|piece| !piece.is_empty())?
        .texts_mut()
    {
        if text.starts_with(SEPARATOR) {
            text.drain(..SEPARATOR.len());
        }
    }
    Some(pieces)
}

fn merge_siblings(mut nodes: Three<Vec<Node<'_>>>, place: &Place) -> Option<Vec<Piece>> {
    open_wrappers(&mut nodes);
    let nodes = nodes.as_ref().map(Vec::as_slice);
    let slots = arrange(nodes)?;
    if has_rival_insertions(&slots, nodes, place) || has_rival_conditions(&slots, nodes) {
        return None;
    }

    let mut our_lines = vec![place.our_line];
    for node in nodes.ours {
        our_lines.push(our_lines[our_lines.len() - 1] + node.line_count());
    }

    let mut pieces = Vec::new();
    let mut our_next = 0;
    for slot in slots {
        let sides = nodes
            .zip(slot)
            .map(|(side, index)| index.map(|index| &side[index]));
        let node = sides.ours.or(sides.upstream)?;
        let our_index = slot.ours.unwrap_or(our_next);
        our_next = our_index + usize::from(slot.ours.is_some());

        pieces.extend(merge_slot(sides, &place.inside(node, our_lines[our_index])));
    }
    Some(pieces)
}

fn merge_slot(sides: Three<Option<&Node<'_>>>, place: &Place) -> Vec<Piece> {
    let whole = || {
        place.dispute(
            sides
                .map(|node| node.map(Node::text).unwrap_or_default())
                .as_strs(),
        )
    };
    let is_unchanged = |base: &Node<'_>, side: &Node<'_>| {
        squeezed(base.body) == squeezed(side.body) || means_the_same(base.body, side.body)
    };

    match (sides.base, sides.upstream, sides.ours) {
        (_, None, None) => Vec::new(),
        (None, None, Some(ours)) => vec![Piece::Agreed(ours.text())],
        (None, Some(upstream), None) => vec![Piece::Agreed(indent::restyle(upstream, place.style))],
        (Some(base), None, Some(ours)) => {
            let has_our_comment = !squeezed(base.lead).contains(&squeezed(ours.lead));
            if is_unchanged(base, ours) && !has_our_comment {
                Vec::new()
            } else {
                vec![whole()]
            }
        }
        (Some(base), Some(upstream), None) => {
            // An object that we dropped stays dropped, as a file does.
            let stays_dropped = matches!(base.kind, Kind::Comment | Kind::Document);
            if stays_dropped || is_unchanged(base, upstream) {
                Vec::new()
            } else {
                vec![whole()]
            }
        }
        (_, Some(upstream), Some(ours)) if upstream.kind != ours.kind => vec![whole()],
        (base, Some(upstream), Some(ours)) => {
            let nothing = Node::single(ours.kind, None, "", "");
            merge_node(
                Three {
                    base: base.unwrap_or(&nothing),
                    upstream,
                    ours,
                },
                place,
            )
        }
    }
}

fn merge_node(nodes: Three<&Node<'_>>, place: &Place) -> Vec<Piece> {
    let leads = nodes.map(|node| node.lead);
    let have_we_cut_comments = leads.base.contains('#') && leads.ours.trim().is_empty();
    let mut pieces = if have_we_cut_comments {
        vec![Piece::agreed(leads.ours)]
    } else {
        merge_prose(leads, place)
    };

    let place = place.after(leads.ours);
    let bodies = nodes.map(|node| node.body);
    pieces.extend(merge_checked(bodies, &place, || merge_parts(nodes, &place)));
    pieces
}

/// Merges a node's first line, what is inside it, and its last line. A node with one value has no parts.
fn merge_parts(nodes: Three<&Node<'_>>, place: &Place) -> Option<Vec<Piece>> {
    if nodes.all(|node| node.inner.is_empty()) {
        return None;
    }

    let inners = nodes.map(|node| node.inner);
    let inner_place = place.after(nodes.ours.head);
    let all_heads =
        |test: &dyn Fn(&str) -> bool| nodes.all(|node| node.head.is_empty() || test(node.head));
    let has_value = |head: &str, test: fn(&str) -> bool| {
        entry_of(head).map_or(head.trim_end().ends_with(['{', '[']), |(_, value)| {
            test(value)
        })
    };

    let inner = if matches!(nodes.ours.kind, Kind::Block | Kind::Document) {
        merge_checked(inners, &inner_place, || {
            merge_contents(inners, &inner_place)
        })
    } else if all_heads(&|head| item_of(head).and_then(entry_of).is_some()) {
        return merge_item(nodes, place);
    } else if all_heads(&|head| has_value(head, is_collection)) {
        merge_children(inners, &inner_place)
    } else if all_heads(&|head| has_value(head, is_block_scalar)) {
        if holds_structure(nodes.ours) {
            merge_children(inners, &inner_place)
        } else {
            merge_prose(indent::align(inners).as_strs(), &inner_place)
        }
    } else {
        return None;
    };

    let head = merge_prose(nodes.map(|node| node.head), place);
    let tail = merge_prose(nodes.map(|node| node.tail), &inner_place.after(inners.ours));
    Some([head, inner, tail].concat())
}

/// Whether a string's key says that it is YAML.
fn holds_structure(entry: &Node<'_>) -> bool {
    let key = entry.name.as_deref().unwrap_or_default();
    key == "patch" || key.ends_with(".yaml") || key.ends_with(".yml")
}

fn merge_children(texts: Three<&str>, place: &Place) -> Vec<Piece> {
    let aligned = indent::align(texts);
    let texts = aligned.as_strs();
    merge_checked(texts, place, || merge_siblings(texts.map(siblings), place))
}

/// Merges a list item as the mapping that it is without its dash.
fn merge_item(nodes: Three<&Node<'_>>, place: &Place) -> Option<Vec<Piece>> {
    let column = indentation(nodes.ours.head);
    let mappings = nodes.map(|node| node.body.replacen('-', " ", 1));
    let mut pieces = merge_children(mappings.as_strs(), place);

    match pieces.iter_mut().find(|piece| !piece.is_empty())? {
        Piece::Agreed(text) => *text = indent::with_dash(text, column)?,
        Piece::Disputed(dispute) => {
            let texts = &mut dispute.texts;
            texts.ours = indent::with_dash(&texts.ours, column)?;
            texts.upstream = indent::with_dash(&texts.upstream, column)?;
            texts.base = indent::with_dash(&texts.base, column).unwrap_or_default();
        }
    }
    Some(pieces)
}
