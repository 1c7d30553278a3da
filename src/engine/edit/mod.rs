//! Every command that edits the user's files, and the one loop that they share.
//!
//! A *planner* decides what to change: `merge` for a sync, `patches` for an overlay's patches, `fix` for the safe fixes
//! and `take` for one difference in an editor. `passes` runs a planner until it has nothing left:
//!
//! 1. The planner looks at the `Draft`, which is the user's files with the edits so far, and proposes splices: ranges
//!    of text to replace.
//! 2. `proof` reads the spliced files back and checks them, with `laws`, `refusals` and `readers`.
//! 3. A proven proposal becomes the next draft. Otherwise its edits are bisected, and those at fault are left out.
//!
//! The loop writes no file. Its result is a `Revision`, which `revise` prints as a patch or writes. After a sync,
//! `omissions` and `consequences` add to the report, and `base` stores the new release as the base for
//! the next sync.
//! For an upstream with an address, `lock` records the release instead.
//!
//! Where ours has upstream's layout, `sources` merges whole files before the loop starts, and has checks of its own.
//!
//! `accept` edits only the ledger (the file of intended differences), and does not use the loop.

mod accept;
mod acceptance;
mod base;
mod base_text;
mod blame;
mod consequences;
mod draft;
mod fix;
mod laws;
mod lock;
mod merge;
mod omissions;
mod pair;
mod passes;
mod patches;
mod proof;
mod readers;
mod refusals;
mod revise;
mod sources;
mod strays;
mod sync;
mod take;
mod unread_objects;
mod values_files;

pub use accept::accept;
pub use acceptance::Acceptance;
pub use base::finish_sync;
pub use fix::{fix, fix_some};
pub use sync::sync;
pub use take::take_upstream;
