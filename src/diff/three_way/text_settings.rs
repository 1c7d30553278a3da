//! Three-way comparison of the JSON or YAML inside a string, setting by setting.
//!
//! The three versions are upstream, ours (the user's copy) and the base (the release that ours last followed). They are
//! walked side by side, mappings by their keys and lists by their items, so layout and the order of keys do not count.

use super::setting_items::{self, Setting, fits};
use super::state::MergeState;
use super::{image, literal_words, text_lines};
use crate::model::{Document, Node};
use crate::template::hole;
use crate::yaml::Style;

/// The three versions of one text, parsed.
pub struct TextSettings {
    base: Document,
    upstream: Document,
    ours: Document,
}

/// A setting that upstream changed, and in which ours has not followed.
pub struct UnmergedSetting<'a> {
    pub state: MergeState,
    pub setting: Setting<'a>,
    /// Our mapping or list that has the setting, or should have it.
    pub our_collection: Node<'a>,
    /// The child of that collection which a new setting should follow.
    pub after: Option<Node<'a>>,
}

impl TextSettings {
    /// `None` unless each version is one mapping, and upstream changed more than comments and layout.
    pub fn parse(base: &str, upstream: &str, ours: &str) -> Option<Self> {
        let settings = Self {
            base: parse_mapping(base)?,
            upstream: parse_mapping(upstream)?,
            ours: parse_mapping(ours)?,
        };

        let base = settings.base.root();
        let is_json = base.style() == Style::Flow;
        if !is_json && base.fingerprint() == settings.upstream.root().fingerprint() {
            return None;
        }
        Some(settings)
    }

    pub fn unmerged(&self) -> Vec<UnmergedSetting<'_>> {
        let ours = self.ours.root();
        let children = entries(Some(self.base.root()), self.upstream.root(), ours);

        let mut unmerged = Vec::new();
        collect_unmerged(&children, ours, &mut unmerged);
        unmerged
    }

    /// How many settings are unmerged in this way.
    pub fn count(&self, state: MergeState) -> usize {
        let unmerged = self.unmerged();
        unmerged.iter().filter(|it| it.state == state).count()
    }

    /// A conflict if any setting is in conflict. `None` when ours has all of upstream's changes, as far as is known.
    pub fn judge(&self) -> Option<MergeState> {
        [MergeState::Conflict, MergeState::Missed]
            .into_iter()
            .find(|state| self.count(*state) > 0)
    }
}

impl UnmergedSetting<'_> {
    /// The keys that lead to it, as `log.level`.
    pub fn name(&self) -> String {
        let Setting { upstream, ours, .. } = self.setting;
        let node = upstream.or(ours).unwrap_or(self.our_collection);

        let mut keys: Vec<&str> = node.ancestors().map(Node::name).collect();
        keys.retain(|key| !key.is_empty());
        keys.reverse();
        hole::display(&keys.join(".")).into_owned()
    }

    /// What ours should become, if it is a mirror of the base's image.
    pub fn mirrored_image(&self) -> Option<String> {
        let setting = self.setting;
        image::next_in_mirror(setting.base?, setting.upstream?, setting.ours?)
    }
}

/// `None` unless the text is a single well-formed mapping.
pub fn parse_mapping(text: &str) -> Option<Document> {
    let mut documents = Document::embedded(text)?;
    let document = documents.pop()?;

    if documents.is_empty() && document.root().is_map() {
        Some(document)
    } else {
        None
    }
}

fn collect_unmerged<'a>(
    settings: &[Setting<'a>],
    our_collection: Node<'a>,
    unmerged: &mut Vec<UnmergedSetting<'a>>,
) {
    let mut after = None;

    for &setting in settings {
        if setting.is_changed_by_upstream() {
            if let (Some(children), Some(ours)) = (setting.children(), setting.ours) {
                collect_unmerged(&children, ours, unmerged);
            } else if let Some(state) = setting.state() {
                unmerged.push(UnmergedSetting {
                    state,
                    setting,
                    our_collection,
                    after,
                });
            }
        }

        if setting.ours.is_some() {
            after = setting.ours;
        }
    }
}

/// Upstream's keys in its order, and then those that it removed.
fn entries<'a>(base: Option<Node<'a>>, upstream: Node<'a>, ours: Node<'a>) -> Vec<Setting<'a>> {
    let mut keys: Vec<&str> = upstream.entries().map(|(key, _)| key).collect();
    for (key, _) in base.into_iter().flat_map(Node::entries) {
        if upstream.find(key).is_none() {
            keys.push(key);
        }
    }

    let setting = |key| Setting {
        base: base.and_then(|base| base.find(key)),
        upstream: upstream.find(key),
        ours: ours.find(key),
    };
    keys.into_iter().map(setting).collect()
}

impl Setting<'_> {
    pub(super) fn is_changed_by_upstream(self) -> bool {
        self.base.map(Node::fingerprint) != self.upstream.map(Node::fingerprint)
    }

    /// The settings within it. `None` if it can only be merged as one value.
    fn children(self) -> Option<Vec<Self>> {
        let upstream = self.upstream?;
        let ours = self.ours?;
        let versions = [self.base, self.upstream, self.ours];

        if versions.into_iter().flatten().all(Node::is_map) {
            Some(entries(self.base, upstream, ours))
        } else if versions.into_iter().flatten().all(Node::is_list) {
            setting_items::paired(self.base?, upstream, ours)
        } else {
            None
        }
    }

    /// How ours lacks upstream's change to it. `None` if nothing is left to merge.
    fn state(self) -> Option<MergeState> {
        let Some(ours) = self.ours else {
            return match (self.base, self.upstream) {
                (None, _) => Some(MergeState::Missed),
                (_, None) => None,
                // A block that we dropped stays dropped, whatever upstream does inside it.
                (Some(base), _) if base.len() > 0 => None,
                _ => Some(MergeState::Conflict),
            };
        };

        if hole::has_holes(ours.text()) {
            return self.state_of_expression(ours);
        }
        if self.upstream.is_some_and(|upstream| fits(upstream, ours)) {
            return None;
        }
        if self.base.is_some_and(|base| fits(base, ours)) {
            return Some(MergeState::Missed);
        }

        let (Some(base), Some(upstream)) = (self.base, self.upstream) else {
            return Some(MergeState::Conflict);
        };
        if image::is_mirrored(base, upstream, ours) {
            return None;
        }
        if image::next_in_mirror(base, upstream, ours).is_some() {
            return Some(MergeState::Missed);
        }
        if [base, upstream, ours].into_iter().all(has_several_lines) {
            return text_lines::judge(base.text(), upstream.text(), ours.text());
        }
        Some(MergeState::Conflict)
    }

    /// An expression is our choice of the value, unless its list item is gone or the words beside it are behind.
    fn state_of_expression(self, ours: Node<'_>) -> Option<MergeState> {
        let is_behind = match (self.base, self.upstream) {
            (_, Some(upstream)) if upstream.text() == ours.text() => return None,
            (Some(base), Some(upstream)) if has_several_lines(ours) => {
                let state = text_lines::judge(base.text(), upstream.text(), ours.text());
                return state.or(Some(MergeState::Expression));
            }
            (Some(base), Some(upstream)) => {
                fits(base, ours) && literal_words::are_behind(base, upstream, ours)
            }
            (Some(_), None) => ours.key().is_none(),
            (None, _) => false,
        };

        if is_behind {
            Some(MergeState::Missed)
        } else {
            Some(MergeState::Expression)
        }
    }
}

fn has_several_lines(node: Node<'_>) -> bool {
    node.text().trim_end().contains('\n')
}
