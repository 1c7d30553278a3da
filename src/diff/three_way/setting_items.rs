//! Pairs the items of a list inside a string of JSON or YAML, across the base, upstream and ours.
//!
//! No schema says what identifies such an item. So items are paired by being equal, then by their names, and last by
//! their places. Where that leaves a doubt, the list is merged as one value.

use crate::model::{Node, pattern};
use crate::template::hole;

/// Pairing takes time with the square of a list's length.
const MOST_ITEMS: usize = 500;

/// One key or list item as each version has it. `None` where a version lacks it.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub base: Option<Node<'a>>,
    pub upstream: Option<Node<'a>>,
    pub ours: Option<Node<'a>>,
}

/// Upstream's items in its order, and then those that it removed. `None` if they cannot be paired safely.
pub fn paired<'a>(base: Node<'a>, upstream: Node<'a>, ours: Node<'a>) -> Option<Vec<Setting<'a>>> {
    if base.len().max(upstream.len()).max(ours.len()) > MOST_ITEMS {
        return None;
    }

    let base_items: Vec<Node<'a>> = base.items().collect();
    let in_upstream = Pairing::new(&base_items, upstream.items().collect());
    let in_ours = Pairing::new(&base_items, ours.items().collect());

    // Ids rise in the order of the text. A new order is no change to any one item.
    let kept = in_upstream.counterparts.iter().flatten();
    if !kept.map(|item| item.id()).is_sorted() {
        return None;
    }

    let added_by_both = Pairing::by_likeness(&in_upstream.unpaired, in_ours.unpaired);
    let has_own_items = !added_by_both.unpaired.is_empty();
    let mut settings = Vec::new();

    for (index, &base_item) in base_items.iter().enumerate() {
        let setting = Setting {
            base: Some(base_item),
            upstream: in_upstream.counterparts[index],
            ours: in_ours.counterparts[index],
        };

        // One of our own items may be this one, edited.
        let may_be_edited = setting.ours.is_none() && has_own_items && name_of(base_item).is_none();
        if may_be_edited && setting.is_changed_by_upstream() {
            return None;
        }
        settings.push(setting);
    }

    for (&item, ours) in in_upstream.unpaired.iter().zip(added_by_both.counterparts) {
        settings.push(Setting {
            base: None,
            upstream: Some(item),
            ours,
        });
    }

    settings.sort_by_key(|setting| (setting.upstream.is_none(), setting.upstream.map(Node::id)));
    Some(settings)
}

/// Whether the two have the same data, for some values of their template expressions.
pub fn fits(one: Node<'_>, other: Node<'_>) -> bool {
    if hole::has_holes(one.text()) || hole::has_holes(other.text()) {
        return pattern::may_equal(one.text(), other.text());
    }
    if one.kind() != other.kind() || one.len() != other.len() {
        return false;
    }

    if one.is_map() {
        one.entries()
            .all(|(key, value)| other.find(key).is_some_and(|it| fits(value, it)))
    } else if one.is_list() {
        one.items().zip(other.items()).all(|(a, b)| fits(a, b))
    } else {
        one.fingerprint() == other.fingerprint()
    }
}

/// Which new item each of some old items has become.
struct Pairing<'a> {
    /// One for each old item.
    counterparts: Vec<Option<Node<'a>>>,
    /// The new items that are left.
    unpaired: Vec<Node<'a>>,
}

impl<'a> Pairing<'a> {
    fn new(old: &[Node<'a>], new: Vec<Node<'a>>) -> Self {
        let mut pairing = Self::by_likeness(old, new);

        // If as many nameless items went as came, they were edited.
        let left = pairing.counterparts.iter().filter(|it| it.is_none());
        if left.count() == pairing.unpaired.len() {
            pairing.pair(old, |a, b| name_of(a).is_none() && name_of(b).is_none());
        }
        pairing
    }

    fn by_likeness(old: &[Node<'a>], new: Vec<Node<'a>>) -> Self {
        let mut pairing = Self {
            counterparts: vec![None; old.len()],
            unpaired: new,
        };

        pairing.pair(old, |a, b| a.fingerprint() == b.fingerprint());
        pairing.pair(old, |a, b| name_of(a).is_some() && name_of(a) == name_of(b));
        pairing.pair(old, fits);
        pairing
    }

    fn pair(&mut self, old: &[Node<'a>], is_match: impl Fn(Node<'a>, Node<'a>) -> bool) {
        for (&item, counterpart) in old.iter().zip(&mut self.counterparts) {
            if counterpart.is_none()
                && let Some(position) = self.unpaired.iter().position(|new| is_match(item, *new))
            {
                *counterpart = Some(self.unpaired.remove(position));
            }
        }
    }
}

/// The value of a key such as `name`, `job_name` or `id`, or the `--level` of `--level=2`.
fn name_of(item: Node<'_>) -> Option<&str> {
    if !item.is_map() {
        return item.text().split_once('=').map(|(name, _)| name);
    }

    let is_naming = |key: &str| key == "id" || key.ends_with("_name");
    let named = item.entries().find(|(key, _)| is_naming(key));
    let name = item.find("name").or(named.map(|(_, value)| value))?.text();

    if name.is_empty() || hole::has_holes(name) {
        return None;
    }
    Some(name)
}
