//! The ways in which a change of upstream's can be missing from ours, the user's copy. A change that ours has taken has
//! no state.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeState {
    /// Upstream changed it, and ours is still as it was in upstream's previous release.
    Missed,
    /// Both changed it, differently.
    Conflict,
    /// Upstream changed what is a template expression in ours.
    Expression,
}
