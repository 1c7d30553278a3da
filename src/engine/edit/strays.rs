//! Finds the changes in another kustomize or Helm build that the edit to ours, the build that is being edited, does not
//! explain.
//!
//! An object of that build is matched with ours by its *origin*, the text that both were built from. It may change at
//! the fields where ours did. Beyond that it must obey the laws of a merge (see `laws.rs`), with our edit in the place
//! of upstream's change: so a patch that names a list item by its position must still land on the same item.

use std::path::PathBuf;

use foldhash::HashMap;

use super::refusals::Server;
use crate::diff::{self, Comparison, Difference, Pair};
use crate::edit::SpliceIndex;
use crate::files::path_of;
use crate::meaning::{Meaning, Merge};
use crate::model::{Bundle, Crds, Node, Object};
use crate::settings::Settings;
use crate::text::word_diff;

/// The file and offset of the text that an object's kind comes from, which is the same in every build that has it.
pub type Origin = (PathBuf, u32);

pub fn origin(object: &Object) -> Origin {
    let place = object.at("kind").place();
    (path_of(&place.file.name), place.span.start)
}

/// What an edit did to our own objects.
pub struct OwnChanges<'a> {
    /// The objects that changed. A loop may write several from one origin.
    changed: HashMap<Origin, Vec<&'a Pair<'a>>>,
    added_or_removed: Vec<Origin>,
    crds: &'a Crds<'a>,
    splices: SpliceIndex<'a>,
    upstream: Option<&'a Bundle>,
}

impl<'a> OwnChanges<'a> {
    /// `result` compares our objects before and after the splices.
    pub fn new(
        result: &'a Comparison<'a>,
        crds: &'a Crds<'a>,
        splices: SpliceIndex<'a>,
        upstream: Option<&'a Bundle>,
    ) -> Self {
        let mut changed: HashMap<Origin, Vec<&Pair<'_>>> = HashMap::default();
        for pair in &result.pairs {
            if !pair.differences.is_empty() {
                changed.entry(origin(&pair.old[0])).or_default().push(pair);
            }
        }

        let whole = result.added.iter().chain(&result.removed);
        let mut added_or_removed: Vec<Origin> = whole.map(|family| origin(&family[0])).collect();
        added_or_removed.sort();

        Self {
            changed,
            added_or_removed,
            crds,
            splices,
            upstream,
        }
    }

    /// For each change from `old` to `new` that is not one of ours, the edits that may have caused it.
    ///
    /// `is_variant` says that the build is our own with other values or patches, so it may show more uses of a value.
    pub fn strays(
        &self,
        old: &Bundle,
        new: &Bundle,
        settings: &Settings,
        is_variant: bool,
    ) -> Vec<Vec<usize>> {
        let plain = Settings::default();
        let result = diff::compare(old, new, &diff::Context::new(old, new, self.crds, &plain));
        let mut blamed = Vec::new();

        for pair in &result.pairs {
            if !pair.differences.is_empty() {
                blamed.extend(self.strays_in(pair, is_variant));
            }
        }

        for family in result.added.iter().chain(&result.removed) {
            let origin = origin(&family[0]);
            if !self.changed.contains_key(&origin)
                && self.added_or_removed.binary_search(&origin).is_err()
            {
                blamed.push(self.edits_near(&family[0]));
            }
        }

        let server = Server {
            settings,
            crds: self.crds,
            upstream: self.upstream,
        };
        for (object, _) in server.new_refusals(&result, [old, new]) {
            blamed.push(self.edits_near(object));
        }
        blamed
    }

    /// Whether an object of another build has changed in a way that ours has not.
    pub fn has_strays_in(&self, pair: &Pair<'_>) -> bool {
        let is_variant = false;
        !pair.differences.is_empty() && !self.strays_in(pair, is_variant).is_empty()
    }

    fn strays_in(&self, pair: &Pair<'_>, is_variant: bool) -> Vec<Vec<usize>> {
        let object = &pair.old[0];
        let origin = origin(object);
        if self.added_or_removed.binary_search(&origin).is_ok() {
            return Vec::new();
        }

        let own = self.changed.get(&origin).map_or(&[][..], Vec::as_slice);
        let mut blamed = Vec::new();
        let mut further_uses = Vec::new();

        for difference in &pair.differences {
            if is_among(difference, own) {
                continue;
            }

            if is_variant && self.is_further_use(difference, object) {
                further_uses.push(difference.old);
            } else {
                blamed.push(self.edits_at(difference.old, object));
            }
        }

        if let [own] = own
            && blamed.is_empty()
        {
            for node in self.breaches(own, pair, &further_uses) {
                let is_old_text = std::ptr::eq(node.document(), &*object.document);

                match node.parent() {
                    Some(holder) if is_old_text => blamed.push(self.edits_at(holder, object)),
                    _ => blamed.push(self.edits_near(object)),
                }
            }
        }
        blamed
    }

    /// Where another build's object broke the laws of a merge, in following the edit of our own.
    fn breaches<'p>(
        &self,
        own: &Pair<'p>,
        other: &Pair<'p>,
        further_uses: &[Node<'_>],
    ) -> Vec<Node<'p>>
    where
        'a: 'p,
    {
        let own_before = Meaning::of(own.old, self.crds);
        let own_after = Meaning::of(own.new, self.crds);
        let before = Meaning::of(other.old, self.crds);
        let after = Meaning::of(other.new, self.crds);

        let holds_further_use = |leaf: Node<'_>| {
            let mut nodes = leaf.descendants().chain([leaf]);
            nodes.any(|node| further_uses.iter().any(|used| used.id() == node.id()))
        };
        Merge::new(&own_before, &own_after).breaches(&before, &after, &holds_further_use)
    }

    /// Whether a scalar that our own render does not show has changed for the same reason as a scalar that our render
    /// does show, as a version label does with the image's tag. Upstream must not have kept the old text there.
    fn is_further_use(&self, difference: &Difference<'_>, object: &Object) -> bool {
        let old = difference.old;
        let new = difference.new;
        if old.text().is_empty() || new.text().is_empty() {
            return false;
        }

        let mut namesakes = Vec::new();
        for candidate in self
            .upstream
            .into_iter()
            .flat_map(|upstream| upstream.of_kind(object.group(), object.kind()))
        {
            if object.name().ends_with(candidate.name())
                || candidate.name().ends_with(object.name())
            {
                namesakes.push(candidate);
            }
        }
        if namesakes
            .iter()
            .any(|namesake| has_scalar_like(namesake, old))
        {
            return false;
        }

        let is_as_upstream = namesakes
            .iter()
            .any(|namesake| has_scalar_like(namesake, new));
        let is_checksum = old.name().starts_with("checksum") && new.is_computed_by_chart();
        is_as_upstream || is_checksum || self.has_made_the_same_change(old, new)
    }

    /// Whether our own render has the same words replaced under the same key. The rest of the two values may differ, as
    /// when other values give an image another registry and leave its tag to the defaults.
    fn has_made_the_same_change(&self, old: Node<'_>, new: Node<'_>) -> bool {
        let replaced = replaced_words(old.text(), new.text());

        for pair in self.changed.values().flatten() {
            for own in &pair.differences {
                if own.new.name() != new.name() {
                    continue;
                }

                let replaced_in_ours = replaced_words(own.old.text(), own.new.text());
                if !replaced.is_empty()
                    && replaced
                        .iter()
                        .all(|words| replaced_in_ours.contains(words))
                {
                    return true;
                }
            }
        }
        false
    }

    /// The edits in the text of a node, or else those in its object or that object's file.
    fn edits_at(&self, node: Node<'_>, object: &Object) -> Vec<usize> {
        let edits = if node.is_written() {
            self.splices.edits_in(node)
        } else {
            Vec::new()
        };
        if edits.is_empty() {
            self.edits_near(object)
        } else {
            edits
        }
    }

    /// The edits in the text of an object, or else those in its file.
    fn edits_near(&self, object: &Object) -> Vec<usize> {
        let edits = self.splices.edits_in(object.root());
        if !edits.is_empty() {
            return edits;
        }

        let place = object.at("kind").place();
        self.splices.edits_at(&place.file.name, &(0..usize::MAX))
    }
}

/// Whether one of these edited objects differs in the same field. A patch may give a list's items other names and
/// places.
fn is_among(difference: &Difference<'_>, pairs: &[&Pair<'_>]) -> bool {
    let mut own = pairs.iter().flat_map(|pair| &pair.differences);
    own.any(|own| {
        own.path
            .keys()
            .zip(difference.path.keys())
            .all(|(a, b)| a == b)
    })
}

/// Whether an object has this text under the same key, at any depth.
fn has_scalar_like(object: &Object, scalar: Node<'_>) -> bool {
    let mut nodes = object.root().descendants();
    nodes.any(|node| !node.is_key() && node.name() == scalar.name() && node.text() == scalar.text())
}

/// Each run of words of `old` that differs, with the words that `new` has in its place.
fn replaced_words<'t>(old: &'t str, new: &'t str) -> Vec<(&'t str, &'t str)> {
    let mut replaced = Vec::new();

    for hunk in word_diff::hunks(old, new) {
        replaced.push((&old[hunk.old_words_range], hunk.new_words));
    }
    replaced
}
