//! Finds out whether a branch or a loop of our template writes something that the base never had.
//!
//! Before an object, a block or an item is removed, all of its text must be known to be upstream's.
//! A comparison of rendered objects cannot show that. It does not see a branch that the variables
//! turn off, and it lets a loop or an expression for whole lines pass, since they may write nothing.
//!
//! So those *unseen* lines are held against the base one by one. Such a line is upstream's if the
//! base has the same in that place. A line whose key or name is an expression is upstream's only if
//! the base has an entry there that no other line spells out.

use std::ops::Range;

use foldhash::HashSet;

use super::source_lines::{Line, lines_of};
use super::source_outline::{Outline, Part, Role};
use crate::diff::comparison::Pair;
use crate::finding::Change;
use crate::model::{Document, Node, pattern};
use crate::template::{Located, Purpose, Tags, hole};

/// Whether some branch or loop in our copy of an object writes something of its own.
pub fn in_object(base_to_ours: &Pair<'_>) -> bool {
    let mut compared = Vec::new();

    for (position, form) in base_to_ours.new.iter().enumerate() {
        let differences = match base_to_ours.by_form.get(position) {
            Some(delta) => &delta.differences,
            None => &base_to_ours.differences,
        };
        if differences
            .iter()
            .all(|edit| edit.change == Change::Removed)
        {
            compared.push(&*form.document);
        }
    }

    let base = base_to_ours.old[0].root();
    writes_own(base, base_to_ours.new[0].root(), &compared)
}

/// Whether a branch or a loop in our copy of a field or an item writes something of its own, besides
/// what the comparison of this form shows.
pub fn in_node(base: Node<'_>, ours: Node<'_>) -> bool {
    writes_own(base, ours, &[ours.document()])
}

/// `compared` has the forms of ours whose lines need no second look.
fn writes_own(base: Node<'_>, ours: Node<'_>, compared: &[&Document]) -> bool {
    let Some(template) = ours.document().provenance.template() else {
        return false;
    };

    let parts = outline_of(base, ours, compared);
    let search = Search {
        tags: &template.tags,
        lines: Lines::Unseen,
    };
    if ours.parent().is_none() {
        return search.any_adds_to(&parts, base);
    }

    // The first line may also open the items around a field.
    let mut part = parts.first();
    while ours.key().is_some()
        && let Some(item) = part
        && item.role == Role::Item
    {
        part = item.children.first();
    }

    match part {
        // An item whose dash is on an earlier line.
        Some(first) if ours.key().is_none() && first.role != Role::Item => {
            search.any_adds_to(&parts, base)
        }
        Some(part) => search.adds_to(part, base),
        None => false,
    }
}

fn outline_of(base: Node<'_>, ours: Node<'_>, compared: &[&Document]) -> Vec<Part> {
    let lines = lines_of(ours);
    let origins = origins_in(compared, &lines);

    // Upstream may be a template too, whose branches we have copied.
    let base_lines: HashSet<String> = lines_of(base).into_iter().map(|line| line.text).collect();

    let mut outline = Outline::default();
    for line in &lines {
        let is_unseen = !is_compared(line, &origins) && !base_lines.contains(&line.text);
        outline.add(line, is_unseen);
    }
    outline.finish()
}

/// The pieces of the template, among these lines, that the forms were rendered from.
fn origins_in<'a>(forms: &[&'a Document], lines: &[Line]) -> Vec<&'a Located> {
    let mut offsets = lines.iter().flat_map(|line| &line.offsets).copied();
    let first = offsets.next().unwrap_or_default();
    let last = offsets.next_back().unwrap_or(first);

    let mut origins = Vec::new();
    for template in forms.iter().filter_map(|form| form.provenance.template()) {
        for origin in template.map.origins() {
            if origin.source.start <= last && first < origin.source.end {
                origins.push(origin);
            }
        }
    }
    origins
}

/// Whether a comparison has seen all that a line can write, apart from the values of expressions.
fn is_compared(line: &Line, origins: &[&Located]) -> bool {
    if line.is_splice() {
        return false;
    }

    let has_holes = hole::has_holes(&line.text);
    line.offsets.iter().all(|offset| {
        origins
            .iter()
            .any(|origin| origin.source.contains(offset) && !(origin.repeated && has_holes))
    })
}

/// Which lines a search holds against the base.
#[derive(Clone, Copy, PartialEq)]
enum Lines {
    Unseen,
    All,
}

/// A search for a line that the base does not have.
#[derive(Clone, Copy)]
struct Search<'a> {
    tags: &'a Tags,
    lines: Lines,
}

impl Search<'_> {
    /// Whether a field or an item has more than the base's node that it stands for.
    fn adds_to(self, part: &Part, base: Node<'_>) -> bool {
        let is_checked = part.is_unseen || self.lines == Lines::All;
        if is_checked && !value_fits(part, base) {
            return true;
        }

        self.any_adds_to(&part.children, base)
    }

    /// Whether one of the parts of a collection or a text is not in the base's.
    fn any_adds_to(self, parts: &[Part], base: Node<'_>) -> bool {
        parts.iter().any(|part| {
            let is_checked = self.lines == Lines::All || part.has_unseen_lines();
            is_checked && !self.is_from_base(part, parts, base)
        })
    }

    /// Whether a part stands for something in the base's `collection`, and adds nothing to it.
    fn is_from_base(self, part: &Part, siblings: &[Part], collection: Node<'_>) -> bool {
        // An expression in the place of a whole value.
        if part.role == Role::Splice && siblings.len() == 1 {
            return true;
        }
        if !collection.is_map() && !collection.is_list() {
            return self.is_line_of(part, siblings, collection.text());
        }

        let name = name_of(part);
        let is_named = name.as_deref().is_some_and(|name| !hole::has_holes(name));

        let values = collection.entries().map(|(_, value)| value);
        let entries: Vec<Node<'_>> = values.chain(collection.items()).collect();
        let has_namesake = entries.iter().any(|entry| may_name(&name, *entry));

        // A comparison may have matched an item under another name.
        let is_renamed = part.role == Role::Item
            && !part.is_unseen
            && !has_namesake
            && self.lines == Lines::Unseen;

        entries.into_iter().any(|entry| {
            let fits = match part.role {
                Role::Splice => true,
                Role::Text => false,
                _ => (is_renamed || may_name(&name, entry)) && !self.adds_to(part, entry),
            };
            fits && (is_named || !part.is_unseen || !self.is_taken(entry, part, siblings))
        })
    }

    /// Whether another part than this one spells out the base's entry.
    fn is_taken(self, entry: Node<'_>, part: &Part, siblings: &[Part]) -> bool {
        let strict = Self {
            lines: Lines::All,
            ..self
        };

        self.rivals(part, siblings).any(|rival| {
            let name = name_of(rival);
            let is_vague = name.as_deref().is_none_or(hole::has_holes);
            if is_vague && rival.is_unseen {
                return false;
            }

            match name {
                Some(_) => may_name(&name, entry),
                None => !strict.adds_to(rival, entry),
            }
        })
    }

    /// Whether a part is one of the lines of the base's text.
    fn is_line_of(self, part: &Part, siblings: &[Part], text: &str) -> bool {
        if !hole::has_holes(&part.value) {
            // The lines of a folded string are joined in its value.
            let is_folded = !text.trim_end().contains('\n');
            let is_line = text.lines().any(|line| line.trim() == part.value);
            return part.role == Role::Text && (is_line || is_folded && text.contains(&part.value));
        }

        text.lines().map(str::trim).any(|line| {
            let is_spelled_out = |rival: &Part| {
                rival.value == line || !rival.is_unseen && pattern::may_equal(&rival.value, line)
            };

            !line.is_empty()
                && pattern::may_equal(&part.value, line)
                && !self.rivals(part, siblings).any(is_spelled_out)
        })
    }

    /// The other parts that can be written together with this one.
    fn rivals<'p>(self, part: &'p Part, siblings: &'p [Part]) -> impl Iterator<Item = &'p Part> {
        siblings.iter().filter(move |other| {
            let between = part.offset.min(other.offset)..part.offset.max(other.offset);
            !between.is_empty() && !self.spans_two_arms(&between)
        })
    }

    /// Whether a range starts in one arm of a conditional and ends in another.
    fn spans_two_arms(self, range: &Range<usize>) -> bool {
        let mut outermost = self.tags.depth(range.start);
        let mut is_other_arm = false;

        for tag in self.tags.within(range) {
            let before = self.tags.depth(tag.span.start);
            let after = self.tags.depth(tag.span.end);

            if after < outermost {
                outermost = after;
                is_other_arm = false;
            } else if tag.purpose == Purpose::Steers && before == outermost && after == outermost {
                is_other_arm = true;
            }
        }
        is_other_arm
    }
}

/// What tells a part from its siblings: a field's key, an item's `name`, or the text of an item.
fn name_of(part: &Part) -> Option<String> {
    if let Role::Field(key) = &part.role {
        return Some(key.clone());
    }
    if part.role != Role::Item || is_block_header(&part.value) {
        return None;
    }

    let is_name = |child: &&Part| matches!(&child.role, Role::Field(key) if key == "name");
    let named = part.children.iter().find(is_name).unwrap_or(part);
    let document = parsed(&named.value)?;

    let value = document.root();
    let name = value.find("name").unwrap_or(value).text();
    if name.is_empty() {
        return None;
    }
    Some(name.to_owned())
}

/// Whether a part with this name may stand for the base's field or item. One with none may.
fn may_name(name: &Option<String>, entry: Node<'_>) -> bool {
    let Some(name) = name else {
        return true;
    };

    let own_name = match entry.key() {
        Some(key) => key.text(),
        None => entry.find("name").unwrap_or(entry).text(),
    };
    pattern::may_equal(name, own_name)
}

/// Whether what a part has on its own line is in the base's node.
fn value_fits(part: &Part, base: Node<'_>) -> bool {
    if part.value.is_empty() || is_block_header(&part.value) {
        return true;
    }

    parsed(&part.value).is_some_and(|document| is_within(document.root(), base))
}

/// Whether a value has nothing that the base's lacks.
fn is_within(value: Node<'_>, base: Node<'_>) -> bool {
    if value.is_map() {
        return value
            .entries()
            .all(|(key, inner)| base.find(key).is_some_and(|other| is_within(inner, other)));
    }
    if value.is_list() {
        return value
            .items()
            .all(|item| base.items().any(|other| is_within(item, other)));
    }

    pattern::may_equal(value.text(), base.text())
}

fn is_block_header(value: &str) -> bool {
    value.starts_with(['|', '>'])
}

fn parsed(value: &str) -> Option<Document> {
    Document::embedded(value)?.pop()
}
