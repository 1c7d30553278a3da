//! The request to record differences from upstream as intended.

use crate::policy::Selection;

/// What the user asked `accept` to do.
pub struct Acceptance<'a> {
    /// Why the drift is intended. Without a reason, nothing is accepted.
    pub reason: Option<&'a str>,
    pub selection: Selection<'a>,
    pub prune: bool,
    /// Whether the selected fields stay ours, and the selected objects stay out, in every later release.
    pub always: bool,
    /// Whether to accept only the regressions against the earlier commit, and the drift that they bring.
    pub only_regressions: bool,
}
