//! Collects changes to nodes, and turns them into splices.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::format::Formatter;
use super::rearrangement::{Insertion, Rearrangement};
use super::{SourceNode, Variables, block, documents, flow};
use crate::model::Node;
use crate::template::{Dialect, Purpose};
use crate::text::File;
use crate::yaml::Style;

/// Why a change cannot be made safely, in words that follow "because".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal(pub &'static str);

pub(super) type Edited = Result<(), Refusal>;

const EXPRESSION: Refusal = Refusal("a template expression writes it");
const STATEMENT: Refusal = Refusal("a template statement decides on part of it");

/// New text for a range of a file.
#[derive(Clone)]
pub struct Splice {
    pub file: Arc<File>,
    pub range: Range<usize>,
    pub text: String,
    /// The number of the edit that it is part of.
    pub edit: usize,
    /// Set when the file is a template.
    pub dialect: Option<Dialect>,
    /// Whether the tags in the range are meant to go with it.
    pub takes_tags: bool,
}

enum Operation<'a> {
    Splice(Splice),
    Remove {
        collection: SourceNode<'a>,
        child: SourceNode<'a>,
    },
    /// `asked_for` is the collection as it was read, which for a build is not the written one.
    Insert {
        collection: SourceNode<'a>,
        after: Option<Option<SourceNode<'a>>>,
        entry: Value,
        asked_for: Node<'a>,
    },
}

pub struct Editor<'a> {
    pub variables: &'a Variables,
    /// The operations so far, each with the number of its edit.
    operations: Vec<(usize, Operation<'a>)>,
    edit: usize,
    /// By file and offset, the separators that go with a removed document, and where that document starts.
    separators: HashMap<(&'a str, usize), usize>,
}

impl<'a> Editor<'a> {
    pub fn new(variables: &'a Variables) -> Self {
        Self {
            variables,
            operations: Vec::new(),
            edit: 0,
            separators: HashMap::default(),
        }
    }

    /// Makes all of an edit under this number, or none of it.
    pub fn numbered(&mut self, edit: usize, make: impl FnOnce(&mut Self) -> Edited) -> Edited {
        self.edit = edit;
        self.attempt(make)
    }

    /// Makes all of these changes, or none.
    pub fn attempt(&mut self, make: impl FnOnce(&mut Self) -> Edited) -> Edited {
        let before = self.operations.len();
        make(self).inspect_err(|_| self.operations.truncate(before))
    }

    /// Makes changes to nodes that do not outlive the call, such as those of the YAML inside a string.
    pub fn apart<'b>(&mut self, make: impl FnOnce(&mut Editor<'b>) -> Edited) -> Edited
    where
        'a: 'b,
    {
        let mut inner = Editor::new(self.variables);
        inner.numbered(self.edit, make)?;
        self.operations.extend(
            inner
                .finish()
                .into_iter()
                .map(|splice| (splice.edit, Operation::Splice(splice))),
        );
        Ok(())
    }

    pub fn formatter(&self, near: SourceNode<'a>, offset: usize) -> Formatter<'a> {
        Formatter {
            near,
            offset,
            variables: self.variables,
        }
    }

    fn push(&mut self, near: SourceNode<'_>, range: Range<usize>, text: String, takes_tags: bool) {
        self.push_to(
            Arc::clone(near.file()),
            near.dialect(),
            range,
            text,
            takes_tags,
        );
    }

    pub(super) fn push_to(
        &mut self,
        file: Arc<File>,
        dialect: Option<Dialect>,
        range: Range<usize>,
        text: String,
        takes_tags: bool,
    ) {
        self.operations.push((
            self.edit,
            Operation::Splice(Splice {
                file,
                range,
                text,
                edit: self.edit,
                dialect,
                takes_tags,
            }),
        ));
    }

    /// Puts text in place of a range of a node's file that has no tag of a template, other than escapes.
    pub fn splice(&mut self, near: SourceNode<'_>, range: Range<usize>, text: String) -> Edited {
        require_literal(near, &range)?;
        let has_escapes = !near.tags().within(&range).is_empty();
        self.push(near, range, text, has_escapes);
        Ok(())
    }

    /// Like `splice`, for a range whose template expressions and blocks are meant to go with it.
    pub fn splice_with_tags(
        &mut self,
        near: SourceNode<'_>,
        range: Range<usize>,
        text: String,
    ) -> Edited {
        if !near.tags().are_whole_in(&range) {
            return Err(STATEMENT);
        }
        if near
            .tags()
            .within(&range)
            .iter()
            .any(|tag| tag.purpose == Purpose::Defines)
        {
            return Err(Refusal(
                "a statement in it defines what other lines may use",
            ));
        }
        self.push(near, range, text, true);
        Ok(())
    }

    /// Gives a field or item this value. A field that is not there is added at the end of its mapping.
    pub fn set(&mut self, node: Node<'a>, value: &Value) -> Edited {
        if !node.is_written() {
            let map = node
                .parent()
                .filter(|map| map.is_map() && !node.name().is_empty())
                .ok_or(Refusal("its parent is no mapping"))?;
            return self.insert(
                map,
                map.entries().last().map(|(_, last)| last),
                json!({node.name(): value}),
            );
        }
        let written = SourceNode::of(node)?;
        require_plain_entry(written)?;
        let (range, text) = self.replacement(written, value);
        self.splice(written, range, text)
    }

    fn replacement(&self, written: SourceNode<'a>, value: &Value) -> (Range<usize>, String) {
        let (range, node) = (written.range(), written.0);
        let formatter = self.formatter(written, range.start);
        let is_short = |value: &Value| {
            !value.is_object()
                && !value.is_array()
                && !value.as_str().is_some_and(|text| text.contains('\n'))
        };
        let is_on_its_line = !matches!(node.style(), Style::Block | Style::Literal | Style::Folded)
            && !range.is_empty();
        if written.is_in_flow()
            || is_on_its_line && (is_short(value) || written.is_flow() && node.len() > 0)
        {
            let like = if written.is_in_flow() && node.style() == Style::Plain {
                Style::Flow
            } else {
                node.style()
            };
            return (range, formatter.inline(node.name(), value, like));
        }
        let entry = written.entry();
        let whole = if written.key().is_some() {
            json!({node.name(): value})
        } else {
            json!([value])
        };
        let text = formatter.block(&whole, written.column(entry.start));
        // A comment after the old value would become part of a new block of text.
        let line_end = written
            .file()
            .line_range(written.file().line_of(entry.end))
            .end
            .max(entry.end);
        let (first, rest) = text
            .trim()
            .split_once('\n')
            .map_or((text.trim(), String::new()), |(first, rest)| {
                (first, format!("\n{rest}"))
            });
        (
            entry.start..line_end,
            format!("{first}{}{rest}", &written.text()[entry.end..line_end]),
        )
    }

    pub fn rename(&mut self, value: Node<'a>, key: &str) -> Edited {
        let key_node = SourceNode::of(value)?
            .key()
            .ok_or(Refusal("it has no key"))?;
        let range = key_node.range();
        let text =
            self.formatter(key_node, range.start)
                .inline("", &key.into(), key_node.0.style());
        self.splice(key_node, range, text)
    }

    /// Removes a field or an item that is all literal text.
    pub fn remove(&mut self, node: Node<'a>) -> Edited {
        let child = SourceNode::of(node)?;
        require_plain_entry(child)?;
        require_literal(
            child,
            &if child.is_in_flow() {
                child.entry()
            } else {
                child.lines()
            },
        )?;
        self.remove_child(child)
    }

    /// Removes a field or an item with its expressions, or a whole document with its blocks too.
    pub fn remove_with_tags(&mut self, node: Node<'a>) -> Edited {
        let written = SourceNode::of(node)?;
        if written.parent().is_none() {
            let document = written.range().start;
            let claim = |offset| {
                *self
                    .separators
                    .entry((&written.file().name, offset))
                    .or_insert(document)
                    == document
            };
            let range = documents::removal(written, claim);
            return self.splice_with_tags(written, range, String::new());
        }
        let has_statement = written
            .tags()
            .within(&written.entry())
            .iter()
            .any(|tag| tag.purpose != Purpose::Writes);
        if has_statement && !written.tags().is_literal(&written.entry())
            || written.end_in_any_branch() > written.lines().end
        {
            return Err(STATEMENT);
        }
        self.remove_child(written)
    }

    /// Removes a field or an item with its expressions, and with the blocks that lie wholly inside it.
    pub fn remove_with_blocks(&mut self, node: Node<'a>) -> Edited {
        let written = SourceNode::of(node)?;
        if written.lines_with_blocks().is_none() {
            return Err(STATEMENT);
        }
        self.remove_child(written)
    }

    fn remove_child(&mut self, child: SourceNode<'a>) -> Edited {
        let collection = child.parent().ok_or(Refusal("it has no parent"))?;
        self.operations
            .push((self.edit, Operation::Remove { collection, child }));
        Ok(())
    }

    /// Adds `entry`, a mapping or list of one, after a child of the collection, or else first.
    pub fn insert(&mut self, asked_for: Node<'a>, after: Option<Node<'a>>, entry: Value) -> Edited {
        let collection = SourceNode::of(asked_for)?;
        if collection.0.is_map() != entry.is_object() || collection.0.is_list() != entry.is_array()
        {
            return Err(Refusal("an expression writes what should hold it"));
        }
        let is_sibling = |after: &SourceNode<'_>| {
            Arc::ptr_eq(after.file(), collection.file())
                && after
                    .parent()
                    .is_some_and(|parent| parent.entry().start == collection.entry().start)
        };
        // What a loop or another file wrote has no one line to follow, so the new entry goes last.
        let after = after.map(|after| SourceNode::of(after).ok().filter(is_sibling));
        self.operations.push((
            self.edit,
            Operation::Insert {
                collection,
                after,
                entry,
                asked_for,
            },
        ));
        Ok(())
    }

    /// Adds an object to the file of another, after it.
    pub fn add_object(&mut self, after: Node<'a>, object: &Value) -> Edited {
        if let Some(list) = after.parent() {
            return self.insert(list, Some(after), json!([object]));
        }
        let written = SourceNode::of(after)?;
        let offset = documents::gap_after(written);
        let formatter = self.formatter(written, offset);
        let text = match written.is_flow() && written.text().trim_start().starts_with('{') {
            true => format!("{object:#}\n"),
            false => format!(
                "---\n{}",
                formatter.block(object, written.column(written.range().start))
            ),
        };
        self.splice(written, offset..offset, text)
    }

    /// Puts the items of a list in this order, each with the comments above it.
    pub fn reorder(&mut self, items: &[Node<'a>]) -> Edited {
        let items = items
            .iter()
            .map(|item| SourceNode::of(*item))
            .collect::<Result<Vec<_>, _>>()?;
        let extent = |item: &SourceNode<'_>| {
            if item.is_in_flow() {
                item.entry()
            } else {
                block::with_comments(*item)
            }
        };
        let mut places: Vec<Range<usize>> = items.iter().map(extent).collect();
        places.sort_by_key(|place| place.start);
        let (Some(first), Some(last), Some(any)) = (places.first(), places.last(), items.first())
        else {
            return Ok(());
        };
        if items
            .iter()
            .any(|item| !Arc::ptr_eq(item.file(), any.file()))
        {
            return Err(Refusal("its items are in several files"));
        }
        let end = items
            .iter()
            .filter(|item| !item.is_in_flow())
            .map(|item| item.end_in_any_branch())
            .fold(last.end, usize::max);
        if any
            .tags()
            .within(&(first.start..end))
            .iter()
            .any(|tag| tag.purpose != Purpose::Writes)
        {
            return Err(STATEMENT);
        }
        let mut moves = items.iter().zip(places);
        moves.try_for_each(|(item, place)| {
            self.splice_with_tags(*item, place, item.text()[extent(item)].to_owned())
        })
    }

    /// What several forms or builds ask of one text is done once.
    pub fn finish(mut self) -> Vec<Splice> {
        let mut plans = BTreeMap::<(&str, usize, bool), Rearrangement<'a>>::new();
        let (mut splices, mut inserted_for) = (Vec::new(), HashMap::default());
        let key = |it: SourceNode<'a>| (&it.file().name[..], it.range().start, it.0.is_map());
        for (edit, operation) in std::mem::take(&mut self.operations) {
            match operation {
                Operation::Splice(splice) => splices.push(splice),
                Operation::Remove { collection, child } => {
                    let plan = plans
                        .entry(key(collection))
                        .or_insert_with(|| Rearrangement::new(collection));
                    let position = plan.count_through(child).checked_sub(1);
                    if let Some(position) =
                        position.filter(|it| plan.children[*it].range() == child.range())
                    {
                        plan.removed_by[position] = Some(edit);
                    }
                }
                Operation::Insert {
                    collection,
                    after,
                    entry,
                    asked_for,
                } => {
                    let asker = (std::ptr::from_ref(asked_for.document()), asked_for.id());
                    if *inserted_for
                        .entry((key(collection), entry.to_string()))
                        .or_insert(asker)
                        == asker
                    {
                        let plan = plans
                            .entry(key(collection))
                            .or_insert_with(|| Rearrangement::new(collection));
                        let position = after.map_or(0, |it| {
                            it.map_or(plan.children.len(), |it| plan.count_through(it))
                        });
                        plan.inserted.push(Insertion {
                            edit,
                            position,
                            entry,
                        });
                    }
                }
            }
        }
        let mut seen = HashSet::default();
        splices.retain(|it| {
            it.range.is_empty() || seen.insert((it.file.name.clone(), it.range.clone()))
        });
        // What is added at the end of an inner collection goes before what is added to the outer one at that place.
        plans
            .into_values()
            .rev()
            .for_each(|plan| splices.extend(self.rearranged(plan)));
        // A new document goes after whatever is added to the one before it.
        splices.sort_by_key(|it| {
            it.range.is_empty() && (it.text.starts_with("---\n") || it.text.starts_with("{\n"))
        });
        splices
    }

    fn rearranged(&self, mut plan: Rearrangement<'a>) -> Vec<Splice> {
        plan.inserted.sort_by_key(|insertion| insertion.position);
        let collection = plan.collection;
        let is_emptied = plan.kept().is_empty() && plan.children.len() == collection.0.len();
        let is_plain = || {
            collection.end_in_any_branch() == collection.lines().end
                && collection
                    .tags()
                    .within(&collection.entry())
                    .iter()
                    .all(|tag| tag.purpose == Purpose::Writes)
                && !collection.0.is_open()
        };
        let formatter = self.formatter(collection, collection.range().start);
        // New lines can take the place of the old, which leaves the key and the comments alone.
        let is_refilled = !plan.inserted.is_empty()
            && !collection.is_flow()
            && plan
                .children
                .first()
                .is_some_and(|first| first.starts_line(first.entry().start));
        let replacements =
            if is_emptied && !is_refilled && collection.parent().is_some() && is_plain() {
                let edits = plan
                    .removed()
                    .map(|(_, edit)| edit)
                    .chain(plan.inserted.iter().map(|it| it.edit));
                let (range, text) = self.replacement(collection, &plan.new_value());
                vec![(edits.min().unwrap_or_default(), range, text)]
            } else if collection.is_flow() {
                flow::replacements(&plan, &formatter)
            } else {
                block::replacements(&plan, formatter)
            };
        let removed: Vec<Range<usize>> = plan
            .removed()
            .map(|(index, _)| plan.children[index].entry_with_blocks())
            .collect();
        let is_removed = |at: usize| {
            removed
                .get(removed.partition_point(|it| it.end <= at))
                .is_some_and(|it| it.contains(&at))
        };
        let splice = |(edit, range, text)| {
            let takes_tags = collection
                .tags()
                .within(&range)
                .iter()
                .all(|tag| is_removed(tag.span.start));
            Splice {
                file: Arc::clone(collection.file()),
                range,
                text,
                edit,
                dialect: collection.dialect(),
                takes_tags,
            }
        };
        replacements.into_iter().map(splice).collect()
    }
}

fn require_literal(near: SourceNode<'_>, range: &Range<usize>) -> Edited {
    match near.tags().within(range) {
        _ if near.tags().is_literal(range) => Ok(()),
        tags if tags.iter().all(|tag| tag.purpose == Purpose::Writes) => Err(EXPRESSION),
        _ => Err(STATEMENT),
    }
}

/// The value must be all that the file says under its key.
fn require_plain_entry(written: SourceNode<'_>) -> Edited {
    if written.has_filled_variable() {
        return Err(Refusal("a variable gives it"));
    }
    if written.end_in_any_branch() > written.lines().end {
        Err(STATEMENT)
    } else {
        Ok(())
    }
}
