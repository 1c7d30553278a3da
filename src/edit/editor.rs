//! Collects changes to nodes, and turns them into splices.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};

use super::format::Formatter;
use super::{Variables, Written, block, documents, flow, statements};
use crate::model::Node;
use crate::text::File;
use crate::yaml::Style;

/// Why a change cannot be made safely, in words that follow "because".
#[derive(Clone, Copy, Debug)]
pub struct Refusal(pub &'static str);

type Edited = Result<(), Refusal>;
pub type Splice = (Range<usize>, String);

pub const ACROSS_STATEMENTS: Refusal = Refusal("a template statement begins or ends inside it");

/// What is to leave and enter one collection. They are spliced together, since each decides where commas go.
pub struct Rearrangement<'a> {
    pub collection: Written<'a>,
    pub children: Vec<Written<'a>>,
    pub is_removed: Vec<bool>,
    /// How many children go before it, and a mapping or list of that one entry.
    pub inserted: Vec<(usize, Value)>,
}

pub struct Editor<'a> {
    variables: &'a Variables,
    splices: Vec<(Arc<File>, Splice)>,
    rearrangements: BTreeMap<(&'a str, usize, usize), Rearrangement<'a>>,
}

impl<'a> Editor<'a> {
    pub fn new(variables: &'a Variables) -> Self {
        Self { variables, splices: Vec::new(), rearrangements: BTreeMap::new() }
    }

    pub fn formatter(&self, near: Written<'a>, offset: usize) -> Formatter<'a> {
        Formatter { near, offset, variables: self.variables }
    }

    /// Puts text in place of a range of a node's file, as it is.
    pub fn splice(&mut self, near: Written<'_>, range: Range<usize>, text: String) -> Edited {
        if !statements::is_self_contained(near, range.clone()) {
            return Err(ACROSS_STATEMENTS);
        }
        self.splices.push((Arc::clone(near.file()), (range, text)));
        Ok(())
    }

    /// Gives a field or item this value. A field that is not there is added at the end of its mapping.
    pub fn set(&mut self, node: Node<'a>, value: &Value) -> Edited {
        if !node.is_written() {
            let map = node
                .parent()
                .filter(|map| map.is_map() && !node.name().is_empty())
                .ok_or(Refusal("its parent is no mapping"))?;
            return self.insert(map, map.entries().last().map(|(_, last)| last), json!({node.name(): value}));
        }
        let source = Written::of(node)?;
        let (range, text) = self.replacement(source, value);
        self.splice(source, range, text)
    }

    fn replacement(&self, source: Written<'a>, value: &Value) -> Splice {
        let (range, node) = (source.range(), source.0);
        let formatter = self.formatter(source, range.start);
        let is_short = |value: &Value| {
            !value.is_object() && !value.is_array() && !value.as_str().is_some_and(|text| text.contains('\n'))
        };
        let is_on_its_line =
            !matches!(node.style(), Style::Block | Style::Literal | Style::Folded) && !range.is_empty();
        if source.is_in_flow() || is_on_its_line && (is_short(value) || source.is_flow() && node.len() > 0) {
            let like = if source.is_in_flow() && node.style() == Style::Plain { Style::Flow } else { node.style() };
            return (range, formatter.inline(node.name(), value, like));
        }
        let entry = source.entry();
        let whole = if source.key().is_some() { json!({node.name(): value}) } else { json!([value]) };
        let text = formatter.block(&whole, source.column(entry.start));
        // A comment after the old value would become part of a new block of text.
        let line_end = source.file().line_range(source.file().line_of(entry.end)).end;
        let (first, rest) = text
            .trim()
            .split_once('\n')
            .map_or((text.trim(), String::new()), |(first, rest)| (first, format!("\n{rest}")));
        (entry.start..line_end, format!("{first}{}{rest}", &source.text()[entry.end.min(line_end)..line_end]))
    }

    pub fn rename(&mut self, value: Node<'a>, key: &str) -> Edited {
        let key_node = Written::of(value)?.key().ok_or(Refusal("it has no key"))?;
        let range = key_node.range();
        let text = self.formatter(key_node, range.start).inline("", &key.into(), key_node.0.style());
        self.splice(key_node, range, text)
    }

    /// Removes a field, an item, or a whole document.
    pub fn remove(&mut self, node: Node<'a>) -> Edited {
        let source = Written::of(node)?;
        let Some(parent) = source.parent() else {
            let (range, text) = documents::removal(source);
            return self.splice(source, range, text);
        };
        if !statements::is_self_contained(source, source.entry()) {
            return Err(ACROSS_STATEMENTS);
        }
        let plan = self.rearrangement(parent);
        let position = plan.children.binary_search_by_key(&source.0.id(), |child| child.0.id());
        plan.is_removed[position.map_err(|_| Refusal("it comes from an anchor"))?] = true;
        Ok(())
    }

    /// Adds `entry`, a mapping or list of one, after a child of the collection, or else first.
    pub fn insert(&mut self, collection: Node<'a>, after: Option<Node<'a>>, entry: Value) -> Edited {
        let source = Written::of(collection)?;
        if source.0.is_map() != entry.is_object() || source.0.is_list() != entry.is_array() {
            return Err(Refusal("an expression writes what should hold it"));
        }
        let after = after
            .map(|after| Written::of(after).ok().filter(|after| std::ptr::eq(after.0.document(), source.0.document())));
        let plan = self.rearrangement(source);
        let position = |after: Option<Written<'_>>| {
            after.map_or(plan.children.len(), |after| {
                plan.children.partition_point(|child| child.0.id() <= after.0.id())
            })
        };
        let position = after.map_or(0, position);
        plan.inserted.push((position, entry));
        Ok(())
    }

    /// Adds an object to the file of another, after it.
    pub fn add_object(&mut self, after: Node<'a>, object: &Value) -> Edited {
        if let Some(list) = after.parent() {
            return self.insert(list, Some(after), json!([object]));
        }
        let source = Written::of(after)?;
        let offset = documents::gap_after(source);
        let formatter = self.formatter(source, offset);
        let text = match source.is_flow() && source.file().name.ends_with(".json") {
            true => format!("{object:#}\n"),
            false => format!("---\n{}", formatter.block(object, source.column(source.range().start))),
        };
        self.splice(source, offset..offset, text)
    }

    /// Puts the items of a list in this order, each with the comments above it.
    pub fn reorder(&mut self, items: &[Node<'a>]) -> Edited {
        let sources = items.iter().map(|item| Written::of(*item)).collect::<Result<Vec<_>, _>>()?;
        let extent =
            |source: &Written<'_>| if source.is_in_flow() { source.entry() } else { block::with_comments(*source) };
        let mut places: Vec<Range<usize>> = sources.iter().map(extent).collect();
        places.sort_by_key(|place| place.start);
        let (Some(first), Some(last), Some(source)) = (places.first(), places.last(), sources.first()) else {
            return Ok(());
        };
        if source.dialect().is_some() && source.text()[first.start..last.end].lines().any(statements::is_statement) {
            return Err(ACROSS_STATEMENTS);
        }
        sources
            .iter()
            .zip(places)
            .try_for_each(|(source, place)| self.splice(*source, place, source.text()[extent(source)].to_owned()))
    }

    fn rearrangement(&mut self, collection: Written<'a>) -> &mut Rearrangement<'a> {
        let key = (&collection.file().name[..], collection.range().start, usize::from(collection.0.is_map()));
        self.rearrangements.entry(key).or_insert_with(|| {
            let children = collection.children();
            Rearrangement { collection, is_removed: vec![false; children.len()], children, inserted: Vec::new() }
        })
    }

    /// Every splice, with its file.
    pub fn finish(mut self) -> Vec<(Arc<File>, Splice)> {
        // What is added at the end of an inner collection goes before what is added to the outer one at that place.
        for mut plan in std::mem::take(&mut self.rearrangements).into_values().rev() {
            plan.inserted.sort_by_key(|(position, _)| *position);
            let collection = plan.collection;
            let is_emptied = !plan.is_removed.contains(&false) && plan.children.len() == collection.0.len();
            let is_plain = collection.dialect().is_none()
                || !collection.text()[collection.entry()].lines().any(statements::is_statement);
            let formatter = self.formatter(collection, collection.range().start);
            // New lines can take the place of the old, which leaves the key and the comments alone.
            let is_refilled = !plan.inserted.is_empty()
                && !collection.is_flow()
                && plan.children.first().is_some_and(|first| first.starts_line(first.entry().start));
            let splices = if is_emptied && !is_refilled && is_plain && collection.parent().is_some() {
                vec![self.replacement(collection, &plan.new_value())]
            } else if collection.is_flow() {
                flow::splices(&plan, &formatter)
            } else {
                block::splices(&plan, formatter)
            };
            self.splices.extend(splices.into_iter().map(|splice| (Arc::clone(collection.file()), splice)));
        }
        // A new document goes after whatever is added to the one before it.
        self.splices.sort_by_key(|(_, (range, text))| {
            range.is_empty() && (text.starts_with("---\n") || text.starts_with("{\n"))
        });
        self.splices
    }
}

impl Rearrangement<'_> {
    /// The collection when none of its children stays.
    fn new_value(&self) -> Value {
        let entries = self.inserted.iter().map(|(_, entry)| entry);
        match self.collection.0.is_map() {
            true => Value::Object(
                entries
                    .filter_map(Value::as_object)
                    .flatten()
                    .map(|(key, value)| (key.clone(), value.clone()))
                    .collect(),
            ),
            false => entries.filter_map(Value::as_array).flatten().cloned().collect(),
        }
    }
}
