//! An object as admission sees it: decoded, with the server's defaults, and with what the server and the deployer add.
//!
//! A policy has no schema, so it sees each mapping as a map. Where kcheck cannot tell whether a map has an entry, that
//! entry's key is unreadable too.

mod amounts;
mod built_in;
mod custom;
mod filled;
mod metadata;

use std::rc::Rc;

use foldhash::HashMap;

use super::data::UNKNOWN;
use super::trail::Read;
use super::value::{MapKey, Pairs, Stop, UNSEEN, Value};
use crate::model::{Crds, Node, Object, variable};
use crate::yaml::Kind;
pub use filled::is_stored_only_if_written;

/// What kcheck knows of one label of an object.
pub enum Label {
    Absent,
    Is(Rc<str>),
    Unknown,
}

pub struct Admitted<'a> {
    pub(super) value: Value,
    /// The node that each map was read from. The map is held so that no other gets its address.
    sources: HashMap<*const Pairs, (Rc<Pairs>, Node<'a>)>,
    /// Whether it has a Secret's value, so that nothing computed from it may be shown.
    pub(super) holds_secret: bool,
}

impl<'a> Admitted<'a> {
    /// `namespace` is the one that the object goes to.
    pub fn object(object: &'a Object, namespace: Home<'_>, crds: &Crds<'a>) -> Self {
        let mut reader = Reader::new(object, object.kind());
        let root = object.root();

        let mut fields = match object.api {
            Some(api) => reader.built_in_fields(root, api.schema()),
            None => reader.custom_fields(root, crds.schema_of(object)),
        };
        fields.set("metadata", reader.metadata(namespace));
        fields.set_unseen("status");

        let value = reader.finish(fields, root);
        reader.into_admitted(value)
    }

    /// A pod that a controller makes from the template that has this pod spec.
    pub fn pod_of(workload: &'a Object, spec: Node<'a>, namespace: Home<'_>) -> Self {
        let mut reader = Reader::new(workload, "Pod");
        let template = spec.parent().unwrap_or(spec);

        let mut fields = Fields::default();
        fields.set("apiVersion", Value::text("v1"));
        fields.set("kind", Value::text("Pod"));
        fields.set("metadata", reader.pod_metadata(template, namespace));
        fields.set("spec", reader.pod_spec(spec));
        fields.set_unseen("status");

        let value = reader.finish(fields, template);
        reader.into_admitted(value)
    }

    /// A Namespace that is not among the inputs.
    pub fn unseen_namespace(namespace: Home<'_>) -> Self {
        let mut labels = Fields::default();
        labels.set(metadata::NAME_LABEL, namespace.value());
        labels.open();

        let mut metadata = Fields::default();
        metadata.set("name", namespace.value());
        metadata.set("labels", labels.into_value());
        metadata.open();

        let mut fields = Fields::default();
        fields.set("metadata", metadata.into_value());
        fields.open();
        Self::without_source(fields.into_value())
    }

    /// An object of which nothing is known.
    pub fn unknown() -> Self {
        Self::without_source(UNKNOWN)
    }

    fn without_source(value: Value) -> Self {
        Self {
            value,
            sources: HashMap::default(),
            holds_secret: false,
        }
    }

    pub fn name(&self) -> Option<Rc<str>> {
        match self.find(&["metadata", "name"]) {
            Ok(Some(Value::Text(name))) => Some(name),
            _ => None,
        }
    }

    pub fn label(&self, key: &str) -> Label {
        match self.find(&["metadata", "labels", key]) {
            Ok(None) => Label::Absent,
            Ok(Some(Value::Text(text))) => Label::Is(text),
            _ => Label::Unknown,
        }
    }

    fn find(&self, keys: &[&str]) -> Result<Option<Value>, Stop> {
        let mut value = Value::optional(Some(self.value.read()?));
        for key in keys {
            value = super::eval::look_up(&value, &Value::text(key), true)?;
        }
        value.held()
    }

    pub(super) fn has_map(&self, map: *const Pairs) -> bool {
        self.sources.contains_key(&map)
    }

    /// The field that was read, or the mapping that lacks it.
    pub(super) fn node_of(&self, read: &Read) -> Option<Node<'a>> {
        let (_, mapping) = self.sources.get(&read.map)?;
        Some(mapping.find(&read.key).unwrap_or(*mapping))
    }
}

/// The namespace that an object goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home<'a> {
    /// The object is cluster-scoped.
    Cluster,
    Named(&'a str),
    /// Whoever applies the object chooses one.
    Unnamed,
    /// The scope of its kind is not known.
    Unknown,
}

impl Home<'_> {
    fn value(self) -> Value {
        match self {
            Self::Named(name) => Value::text(name),
            _ => UNKNOWN,
        }
    }
}

/// A map in the making.
#[derive(Default)]
pub(super) struct Fields(Pairs);

impl Fields {
    pub fn set(&mut self, key: &str, value: Value) {
        // A hole may be filled with nothing, and then the field is absent.
        let is_sure = !matches!(value, Value::Unreadable(_));
        let shown_key = if is_sure {
            Value::text(key)
        } else {
            value.clone()
        };
        self.0.insert(MapKey::Text(key.into()), (shown_key, value));
    }

    /// Adds an entry that is surely there, whatever its value.
    pub fn set_present(&mut self, key: &str, value: Value) {
        self.0
            .insert(MapKey::Text(key.into()), (Value::text(key), value));
    }

    /// Adds an entry that may be absent, and that otherwise has this value.
    fn set_possible(&mut self, key: &str, value: Value) {
        self.0.insert(MapKey::Text(key.into()), (UNSEEN, value));
    }

    /// Adds an entry that may be absent, or have any value.
    pub fn set_unseen(&mut self, key: &str) {
        self.set_possible(key, UNSEEN);
    }

    pub fn set_namespace(&mut self, namespace: Home<'_>) {
        match namespace {
            Home::Cluster => self.remove("namespace"),
            Home::Unknown => self.set_unseen("namespace"),
            Home::Named(_) | Home::Unnamed => self.set_present("namespace", namespace.value()),
        }
    }

    /// Lets the map have any other entries.
    fn open(&mut self) {
        self.0.insert(MapKey::Others, (UNSEEN, UNSEEN));
    }

    fn has(&self, key: &str) -> bool {
        self.0.contains_key(&MapKey::Text(key.into()))
    }

    fn remove(&mut self, key: &str) {
        self.0.remove(&MapKey::Text(key.into()));
    }

    /// Adds the entries of `others` under the keys that this map lacks.
    fn fill_from(&mut self, others: Self) {
        for (key, entry) in others.0 {
            self.0.entry(key).or_insert(entry);
        }
    }

    pub fn into_value(self) -> Value {
        Value::Map(Rc::new(self.0))
    }
}

struct Reader<'a> {
    object: &'a Object,
    /// The kind that is admitted, which for a workload's pod is not the object's.
    kind: &'a str,
    sources: HashMap<*const Pairs, (Rc<Pairs>, Node<'a>)>,
}

impl<'a> Reader<'a> {
    fn new(object: &'a Object, kind: &'a str) -> Self {
        Self {
            object,
            kind,
            sources: HashMap::default(),
        }
    }

    fn finish(&mut self, fields: Fields, source: Node<'a>) -> Value {
        let pairs = Rc::new(fields.0);

        // A default of a custom resource lies in its CRD.
        if std::ptr::eq(source.document(), &*self.object.document) {
            self.sources
                .insert(Rc::as_ptr(&pairs), (Rc::clone(&pairs), source));
        }
        Value::Map(pairs)
    }

    /// Sets a field to a map. Go leaves out an empty one, so one with no sure entry may be absent.
    fn set_map(&mut self, fields: &mut Fields, key: &str, map: Fields, source: Node<'a>) {
        let mut keys = map.0.values().map(|(key, _)| key);

        if map.0.is_empty() {
            fields.remove(key);
        } else if keys.any(|key| matches!(key, Value::Text(_))) {
            fields.set(key, self.finish(map, source));
        } else {
            fields.set_possible(key, self.finish(map, source));
        }
    }

    fn into_admitted(self, value: Value) -> Admitted<'a> {
        let mut nodes = self.object.root().descendants();
        Admitted {
            value,
            sources: self.sources,
            holds_secret: nodes.any(|node| !node.is_key() && node.starts_secret()),
        }
    }
}

/// Whether a template, or a tool that replaces `${NAME}`, decides this value.
fn is_hidden(node: Node<'_>) -> bool {
    node.is_unknown() || variable::is_in(node.text())
}

fn scalar(node: Node<'_>) -> Value {
    if is_hidden(node) {
        return UNKNOWN;
    }

    let value = match node.kind() {
        Kind::Null => Some(Value::Null),
        Kind::Bool => node.bool().map(Value::Bool),
        Kind::Int | Kind::Float => match node.int() {
            Some(whole) => Some(Value::Int(whole)),
            None => node.float().map(Value::Double),
        },
        Kind::String => Some(Value::text(node.text())),
        Kind::List | Kind::Map => None,
    };
    value.unwrap_or(Value::Unreadable(Stop::Mistyped))
}

/// Reads the entries of a mapping that can have any keys.
fn entries<'a>(node: Node<'a>, mut read: impl FnMut(Node<'a>) -> Value) -> Fields {
    let mut fields = Fields::default();
    if node.is_open() || is_hidden(node) {
        fields.open();
    }

    for (key, value) in node.entries() {
        if value.key().is_some_and(is_hidden) {
            fields.open();
        } else {
            fields.set_present(key, read(value));
        }
    }
    fields
}

/// Reads the items of a list.
fn items<'a>(node: Node<'a>, read: impl FnMut(Node<'a>) -> Value) -> Vec<Value> {
    let written = node.items().filter(|item| !item.is_splice());
    let mut items: Vec<Value> = written.map(read).collect();

    if node.is_open() || is_hidden(node) {
        items.push(UNSEEN);
    }
    items
}
