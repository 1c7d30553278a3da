//! Decides what a run is to read and check. The result is a `Plan`: a list of `Job`s, one for each set of manifests
//! that are applied together (a bundle).
//!
//! 1. `setup` joins the command line (`flags`) with `kcheck.toml`.
//! 2. `discovery` makes a `job` for each pair (an upstream and the user's copy), path and spec of the config file, and
//!    for each unit (a cluster, overlay or chart) that is found in the repository. `unowned_bases` tells a pair's job
//!    where its base (the upstream release that it last followed) may be if the pair was renamed.
//!    `environments` makes the job of `kcheck compare` for two units.
//! 3. `earlier` adds to each job the same bundle at an earlier commit, to find regressions against.
//! 4. For the commit hook (`commit`) and for `kcheck check FILE...` (`named_files`), `affected` keeps only the jobs
//!    that the changed files can affect. `crd_files` tells it which CRDs are among those files.
//! 5. `whole_plan` adds what all jobs share: the user's policy, and where to find CRDs. `releases` gets the files of
//!    each upstream and base that has an address, which `release_choice` has named.
//!
//! Four commands need no more than this module. `listing` describes the jobs, `init` writes a first config file,
//! `fetch` downloads the charts and bases that the jobs name, and `outdated` looks for newer releases.

mod affected;
mod commit;
mod crd_files;
mod discovery;
mod earlier;
mod environments;
mod fetch;
mod flags;
mod init;
mod job;
mod listing;
mod named_files;
mod outdated;
mod release_choice;
mod releases;
mod remote_sides;
mod revisions;
mod setup;
mod sibling_releases;
mod unowned_bases;
mod whole_plan;

pub use commit::of_commit;
pub use crd_files::{CRD_KIND, CrdScan, groups_defined_in, has_word, scan_for_crds};
pub use discovery::top_above_here;
pub use fetch::{FetchScope, config_asks_to_fetch, fetch};
pub use flags::{Flags, UpstreamAccess};
pub use init::init;
pub use job::{Job, is_under};
pub use listing::{UnitListing, list_units};
pub use named_files::{add_named_file, of_files};
pub use outdated::outdated;
pub use remote_sides::{LATEST, RemoteSide};
pub use revisions::of_range;
pub use setup::{Search, Setup};
pub use whole_plan::{CrdSources, Plan};
