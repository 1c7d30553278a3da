//! A cursor into a document. A lookup always gives a node, which is present, absent, or unknown because a template
//! hole may supply it. Rules that ask for known values therefore never judge a hole.

use super::{Document, Provenance, pattern};
use crate::template::{Located, hole};
use crate::text::Place;
use crate::yaml::{Id, Kind, Span, Style, is_same_text};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) document: &'a Document,
    /// This node, or its nearest ancestor when it is not in the text.
    pub(super) id: Id,
    pub(super) gap: Gap<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap<'a> {
    None,
    /// The ancestor lacks this key.
    Absent(&'a str),
    Unknown,
}

impl<'a> Node<'a> {
    pub fn new(document: &'a Document, id: Id) -> Self {
        Self {
            document,
            id,
            gap: Gap::None,
        }
    }

    fn at_id(self, id: Id) -> Self {
        Self::new(self.document, id)
    }

    pub fn document(self) -> &'a Document {
        self.document
    }

    pub fn id(self) -> Id {
        self.id
    }

    /// Whether the text has this node, even as a null.
    #[inline]
    pub fn is_written(self) -> bool {
        matches!(self.gap, Gap::None)
    }

    /// `Null` for a node that is not written.
    #[inline]
    pub fn kind(self) -> Kind {
        if self.is_written() {
            self.document.tree.kind(self.id)
        } else {
            Kind::Null
        }
    }

    pub fn style(self) -> Style {
        self.document.tree.style(self.id)
    }

    /// Written and not null. A hole counts.
    #[inline]
    pub fn exists(self) -> bool {
        self.kind() != Kind::Null
    }

    /// Known to be missing or null.
    pub fn is_absent(self) -> bool {
        !self.exists() && self.gap != Gap::Unknown
    }

    /// A hole, or a field that one may supply.
    #[inline]
    pub fn is_unknown(self) -> bool {
        self.document.has_holes && (self.gap == Gap::Unknown || hole::has_holes(self.text()))
    }

    /// Written, not null, and no hole.
    pub fn is_known(self) -> bool {
        self.exists() && !self.is_unknown()
    }

    /// A hole for whole lines, which may well be none.
    pub fn is_splice(self) -> bool {
        self.document.has_holes && self.text().starts_with(hole::SPLICE)
    }

    /// Whether a hole may add entries or items to this collection.
    #[inline]
    pub fn is_open(self) -> bool {
        self.document.has_holes
            && (self.is_unknown() || self.is_written() && self.document.tree.is_open(self.id))
    }

    /// Whether there is no hole here or anywhere below.
    pub fn is_fully_known(self) -> bool {
        !self.document.has_holes
            || !self.is_open() && self.descendants().all(|node| !node.is_open())
    }

    /// Known to be absent, an empty string or an empty collection: what Go reads as the zero value.
    #[inline]
    pub fn is_empty(self) -> bool {
        match self.kind() {
            Kind::Null => self.is_absent(),
            Kind::String => self.text().is_empty(),
            Kind::Map | Kind::List => self.len() == 0 && !self.is_open(),
            _ => false,
        }
    }

    pub fn is_map(self) -> bool {
        self.kind() == Kind::Map
    }

    pub fn is_list(self) -> bool {
        self.kind() == Kind::List
    }

    #[inline]
    pub fn len(self) -> usize {
        if self.is_written() {
            self.document.tree.len(self.id)
        } else {
            0
        }
    }

    /// A scalar's text, hole markers included. Empty for anything else.
    #[inline]
    pub fn text(self) -> &'a str {
        if self.exists() {
            self.document.tree.text(self.id, &self.document.text)
        } else {
            &self.document.text[..0]
        }
    }

    /// A string with no hole in it.
    #[inline]
    pub fn str(self) -> Option<&'a str> {
        (self.kind() == Kind::String && !self.is_unknown()).then(|| self.text())
    }

    /// The string, or `default` when it is known to be absent or empty.
    pub fn str_or(self, default: &'a str) -> Option<&'a str> {
        if self.is_empty() {
            Some(default)
        } else {
            self.str()
        }
    }

    #[inline]
    pub fn is(self, text: &str) -> bool {
        self.kind() == Kind::String && is_same_text(self.text(), text)
    }

    pub fn bool(self) -> Option<bool> {
        (self.kind() == Kind::Bool)
            .then(|| self.document.tree.as_bool(self.id, &self.document.text))?
    }

    pub fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    /// A whole number. kubectl sends `1.0` and `1e3` as integers.
    pub fn int(self) -> Option<i64> {
        match self.kind() {
            Kind::Int => self.document.tree.as_i64(self.id, &self.document.text),
            Kind::Float => self
                .float()
                .filter(|n| n.fract() == 0.0 && n.abs() < 9e18)
                .map(|n| n as i64),
            _ => None,
        }
    }

    pub fn float(self) -> Option<f64> {
        matches!(self.kind(), Kind::Int | Kind::Float)
            .then(|| self.document.tree.as_f64(self.id, &self.document.text))?
    }

    #[inline(always)]
    pub fn find(self, key: &str) -> Option<Self> {
        self.is_written()
            .then(|| self.document.tree.get(self.id, key, &self.document.text))?
            .map(|id| self.at_id(id))
    }

    #[inline(always)]
    pub fn get(self, key: &'a str) -> Self {
        if self.is_written() {
            self.find(key).unwrap_or_else(|| self.lacking(key))
        } else {
            self
        }
    }

    /// The node for something with no key that this collection lacks, such as an item of a list.
    pub fn lacking_item(self) -> Self {
        self.lacking("")
    }

    /// The node for a key that this map is known not to spell out.
    #[inline(always)]
    pub fn lacking(self, key: &'a str) -> Self {
        match self.gap {
            Gap::None => Self {
                gap: if self.document.has_holes && self.may_gain(key) {
                    Gap::Unknown
                } else {
                    Gap::Absent(key)
                },
                ..self
            },
            _ => self,
        }
    }

    /// The node for a key that this map does not spell out, and that its holes are taken not to supply.
    pub fn without(self, key: &'a str) -> Self {
        Self {
            gap: Gap::Absent(key),
            ..self
        }
    }

    /// Whether a hole may supply this key. A key with a hole in it supplies only those that fit it.
    #[cold]
    fn may_gain(self, key: &str) -> bool {
        // Past this many entries, a search for each lookup would be slow.
        const MOST_SEARCHED: usize = 256;
        self.is_open() && {
            let mut patterns = self
                .entries()
                .map(|(own, _)| own)
                .filter(|own| hole::has_holes(own))
                .peekable();
            self.len() > MOST_SEARCHED
                || patterns.peek().is_none()
                || patterns.any(|own| pattern::may_equal(own, key))
                || self
                    .surrounding_text()
                    .is_none_or(|text| text.contains(hole::SPLICE))
        }
    }

    /// The text between the node before this one and the node after it, which has its comments too.
    pub fn surrounding_text(self) -> Option<&'a str> {
        let Document { tree, text, .. } = self.document;
        let (start, next) = (
            tree.span(self.id.saturating_sub(1)).start as usize,
            tree.end(self.id),
        );
        let rest = text.get(start..)?;
        match next < tree.end(0) {
            true => text.get(start..tree.span(next).start as usize),
            false => rest.split("\n---").next(),
        }
    }

    /// The same node in a copy of its document.
    pub fn in_copy(self, document: &'a Document) -> Self {
        Self { document, ..self }
    }

    /// Follows keys separated by dots.
    pub fn at(mut self, mut keys: &'a str) -> Self {
        while self.is_written() {
            let Some(dot) = keys.bytes().position(|byte| byte == b'.') else {
                return self.get(keys);
            };
            (self, keys) = (self.get(&keys[..dot]), &keys[dot + 1..]);
        }
        self
    }

    #[inline]
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        Items(Children::of(self, Kind::List))
    }

    /// The items that are strings with no hole.
    pub fn strings(self) -> impl Iterator<Item = &'a str> + Clone {
        self.items().filter_map(Self::str)
    }

    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        Entries(Children::of(self, Kind::Map))
    }

    /// Every node below this one, keys included, in the order of the text.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let end = if self.is_written() {
            self.document.tree.end(self.id)
        } else {
            0
        };
        (self.id + 1..end).map(move |id| self.at_id(id))
    }

    /// Every key with this name, at any depth.
    pub fn keys_named(self, name: &'a str) -> impl Iterator<Item = Self> {
        let Document { tree, text, .. } = self.document;
        self.is_written()
            .then(|| tree.keys_named(self.id, name, text))
            .into_iter()
            .flatten()
            .map(move |id| self.at_id(id))
    }

    /// The collection that holds this node, or the nearest one for a node that is not written.
    pub fn parent(self) -> Option<Self> {
        let id = if self.is_written() {
            self.document.tree.parent(self.id)
        } else {
            Some(self.id)
        };
        id.map(|id| self.at_id(id))
    }

    /// This node, then the collection that holds it, and so on up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> + Clone {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The field that probably tells this list item from its siblings, where no schema is at hand.
    pub fn item_key(self) -> Option<&'static str> {
        ["name", "mountPath", "containerPort", "port"]
            .into_iter()
            .find(|key| self.find(key).is_some())
    }

    /// The key that this value stands under.
    pub fn key(self) -> Option<Self> {
        self.is_written()
            .then(|| self.document.tree.key_of(self.id))?
            .map(|id| self.at_id(id))
    }

    /// The name of the field, also when it is absent.
    pub fn name(self) -> &'a str {
        match self.gap {
            Gap::Absent(key) => key,
            _ => self.key().map_or("", Self::text),
        }
    }

    pub fn is_key(self) -> bool {
        self.is_written() && self.document.tree.is_key(self.id)
    }

    pub fn span(self) -> Span {
        self.document.tree.span(self.id)
    }

    /// How a template produced this node.
    pub fn located(self) -> Option<Located> {
        self.document.provenance.locate(self.span())
    }

    /// Whether a template chooses this node, or a part of its text, by the cluster's version or APIs.
    pub fn is_chosen_by_capability(self) -> bool {
        let Some(template) = self.document.provenance.template() else {
            return false;
        };

        let span = self.span();
        let mut arms = template.map.arms_in(span.start as usize..span.end as usize);
        let is_scalar = !self.is_map() && !self.is_list();
        self.located().is_some_and(|at| at.by_capability)
            || is_scalar && arms.any(|arm| arm.by_capability)
    }

    /// Whether a chart computes this node, or all of the selector that lacks it.
    pub fn is_computed_by_chart(self) -> bool {
        let Some(chart) = self.document.provenance.chart() else {
            return false;
        };
        let own = chart.own_node(self.at_id(self.id));
        match self.is_written() {
            true => own.is_none_or(Node::is_unknown),
            false => {
                matches!(self.at_id(self.id).name(), "selector" | "matchLabels")
                    && own.is_none_or(Node::is_open)
            }
        }
    }

    /// The file of someone else's chart or base that made this node, unless a value or a patch of the user's did.
    pub fn foreign_source(self) -> Option<String> {
        let Provenance::Built(tracer) = &self.document.provenance else {
            return None;
        };
        let source = tracer.foreign_source(self)?;

        let is_users = tracer.is_from_patch(self) || tracer.value_behind(self).is_some();
        (!is_users).then_some(source)
    }

    /// Where to point the user: at a scalar itself, and at the key of a collection or of what should hold this node.
    pub fn place(self) -> Place {
        if let Provenance::Built(tracer) = &self.document.provenance {
            return tracer.place(self);
        }
        let written = self.at_id(self.id);
        let is_scalar = self.is_written() && !self.is_map() && !self.is_list();
        let shown = match written.key() {
            _ if is_scalar && self.span().start < self.span().end => written,
            Some(key) => key,
            None => written.descendants().next().unwrap_or(written),
        };
        self.document.provenance.place(shown.span())
    }

    /// Whether both are the same tree, in the same order. It is a quick scan, and a `false` proves nothing.
    pub fn is_identical(self, other: Node<'_>) -> bool {
        if !self.is_written() || !other.is_written() {
            return false;
        }
        self.document.tree.is_identical(
            self.id,
            &self.document.text,
            (&other.document.tree, other.id, &other.document.text),
        )
    }
}

/// The rest of a collection. Nearly every rule loops over one, so this is spelled out and not made of adapters.
#[derive(Clone)]
struct Children<'a> {
    document: &'a Document,
    next: Id,
    left: usize,
}

#[derive(Clone)]
struct Items<'a>(Children<'a>);

#[derive(Clone)]
struct Entries<'a>(Children<'a>);

impl<'a> Children<'a> {
    /// None for a node of another kind.
    #[inline]
    fn of(node: Node<'a>, kind: Kind) -> Self {
        Self {
            document: node.document,
            next: node.id + 1,
            left: if node.kind() == kind { node.len() } else { 0 },
        }
    }

    /// The next value, which follows `keys` key nodes.
    #[inline(always)]
    fn take_value(&mut self, keys: Id) -> Option<Node<'a>> {
        self.left = self.left.checked_sub(1)?;

        let value = self.next + keys;
        self.next = self.document.tree.end(value);
        Some(Node::new(self.document, value))
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.take_value(0)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.left, Some(self.0.left))
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a str, Node<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let value = self.0.take_value(1)?;
        let Document { tree, text, .. } = value.document;
        Some((tree.text(value.id - 1, text), value))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.left, Some(self.0.left))
    }
}
