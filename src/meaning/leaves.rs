//! Flattens an object to its parts, each with an address that is the same in every version of the object.
//!
//! An address is the path from the root. A list item is addressed by its name, or else by all that it holds, so the
//! order of a list means nothing here. A *leaf* is a part with a value: a scalar, or an item that has no name.

use foldhash::{HashMap, HashSet};

use super::grants::Grants;
use super::spelling::{self, hash};
use crate::model::{Crds, Family, Node, Object, Shape, without_hash_suffix};

/// The keys that name a list item, the most telling first.
const ITEM_NAMES: [&str; 4] = ["mountPath", "name", "containerPort", "port"];

/// A field or list item of an object.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub node: Node<'a>,
    /// A hash of its path, such as `spec.containers[manager].image`.
    pub address: u64,
    /// A hash of its path without the names of items, such as `spec.containers[].image`.
    pub field: u64,
    /// For a leaf, a hash of what it means.
    pub value: Option<u64>,
    pub is_item: bool,
    /// Leaving it out may mean the same.
    pub may_be_default: bool,
    parent: Option<usize>,
}

/// What an object means. For a template it is the union of all its forms.
#[derive(Default)]
pub struct Meaning<'a> {
    parts: Vec<Part<'a>>,
    /// The position among `parts` of the first one at each address.
    positions: HashMap<u64, usize>,
    /// The address and value of each leaf.
    leaves: HashSet<(u64, u64)>,
    pub(super) grants: Grants<'a>,
}

impl<'a> Meaning<'a> {
    /// An empty family stands for an object that does not exist.
    pub fn of(family: Family<'a>, crds: &'a Crds<'a>) -> Self {
        let mut meaning = Self::default();

        for form in family {
            let shape = Shape::of(form, crds.schema_of(form));
            meaning.add(Part::root(form.root()), shape, form);
        }
        meaning
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter()
    }

    pub(super) fn leaves(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(|part| part.value.is_some())
    }

    /// Whether it has a leaf with the same address and value as this one, which may be of another version.
    pub(super) fn has_leaf(&self, leaf: &Part<'_>) -> bool {
        leaf.value
            .is_some_and(|value| self.leaves.contains(&(leaf.address, value)))
    }

    pub(super) fn at(&self, address: u64) -> Option<&Part<'a>> {
        let position = *self.positions.get(&address)?;
        Some(&self.parts[position])
    }

    /// One of its parts, and then each part that holds it, up to the root.
    pub(super) fn outwards<'s>(&'s self, part: &'s Part<'a>) -> impl Iterator<Item = &'s Part<'a>> {
        std::iter::successors(Some(part), |part| Some(&self.parts[part.parent?]))
    }

    fn push(&mut self, part: Part<'a>) -> usize {
        let position = self.parts.len();

        self.positions.entry(part.address).or_insert(position);
        if let Some(value) = part.value {
            self.leaves.insert((part.address, value));
        }
        self.parts.push(part);
        position
    }

    fn add(&mut self, mut part: Part<'a>, shape: Shape<'a>, object: &'a Object) {
        let node = part.node;

        if node.is_map() {
            let position = self.push(part);
            self.add_fields(position, shape, object);
        } else if node.is_list() {
            let position = self.push(part);
            self.add_items(position, shape, object);
        } else if node.exists() {
            part.value = Some(spelling::value_of(node, shape));
            part.may_be_default |= spelling::may_be_default(node, shape);
            self.push(part);
        }
    }

    fn add_fields(&mut self, position: usize, shape: Shape<'a>, object: &'a Object) {
        let map = self.parts[position];

        for (key, node) in map.node.entries() {
            if spelling::is_bookkeeping(map.node, key) {
                continue;
            }

            // The server stores a Secret's `stringData` under `data`.
            let is_string_data = key == "stringData" && object.is("", "Secret");
            let step = if is_string_data { "data" } else { key };

            let mut field = map.child(position, node, hash(step), hash(step));
            field.may_be_default |=
                spelling::may_be_filled_in(key) || shape.field(key).is_default(node);
            // A Job with no labels gets those of its pods.
            field.may_be_default |=
                key == "labels" && matches!(object.kind(), "Job" | "ReplicationController");

            self.add(field, shape.field(key), object);
        }
    }

    fn add_items(&mut self, position: usize, shape: Shape<'a>, object: &'a Object) {
        let list = self.parts[position];
        let is_rules = list.node.name() == "rules";

        // The control plane overwrites the rules of an aggregated role.
        if is_rules && object.at("aggregationRule").exists() {
            return;
        }
        if is_rules && list.node.is_open() {
            self.grants.is_open = true;
        }

        for node in list.node.items() {
            if is_rules && self.grants.add_rule(node) {
                continue;
            }

            if let Some(name) = item_name(node) {
                let mut item = list.child(position, node, hash(name), 0);
                item.is_item = true;
                self.add(item, shape.item(), object);
            } else {
                let value = value_of_whole(node, shape.item(), object);
                let mut item = list.child(position, node, value, 0);
                item.is_item = true;
                item.value = Some(value);
                self.push(item);
            }
        }
    }
}

impl<'a> Part<'a> {
    fn root(node: Node<'a>) -> Self {
        Self {
            node,
            address: 0,
            field: 0,
            value: None,
            is_item: false,
            may_be_default: false,
            parent: None,
        }
    }

    /// A part inside this one, which lies at `position`. The two steps extend the address and the field.
    fn child(&self, position: usize, node: Node<'a>, address_step: u64, field_step: u64) -> Self {
        Self {
            node,
            address: hash((self.address, address_step)),
            field: hash((self.field, field_step)),
            value: None,
            is_item: false,
            may_be_default: self.may_be_default,
            parent: Some(position),
        }
    }
}

fn item_name(item: Node<'_>) -> Option<&str> {
    for key in ITEM_NAMES {
        let name = item.get(key).text();
        if !name.is_empty() {
            return Some(without_hash_suffix(name));
        }
    }
    None
}

/// One hash for all that a list item with no name holds, apart from what may be a default.
fn value_of_whole<'a>(item: Node<'a>, shape: Shape<'a>, object: &'a Object) -> u64 {
    if !item.is_map() && !item.is_list() {
        return spelling::value_of(item, shape);
    }

    let mut inner = Meaning::default();
    inner.add(Part::root(item), shape, object);

    // A sum does not depend on the order of its terms.
    let mut sum: u64 = 0;
    for leaf in inner.leaves() {
        if !leaf.may_be_default {
            sum = sum.wrapping_add(hash((leaf.address, leaf.value)));
        }
    }
    for (grant, _) in inner.grants.iter() {
        sum = sum.wrapping_add(hash(grant));
    }
    sum
}
