//! What a merge of source files is expected to bring in, by which its result is judged.

use crate::diff::Comparison;
use crate::engine::edit::draft::Draft;
use crate::policy::Waiver;
use crate::sync::Unmerged;

/// Upstream's rendered changes that ours lacks before any edit, each with what the user has said about it.
pub struct Pending<'p> {
    pub draft: &'p Draft<'p>,
    pub base_to_upstream: &'p Comparison<'p>,
    pub upstream_to_ours: &'p Comparison<'p>,
    pub changes: &'p [Unmerged<'p>],
    pub waivers: &'p [Waiver],
}
