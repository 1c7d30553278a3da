//! Checks what a `Workspace` has read, and returns the findings. Each *job* in it is one set of the user's manifests
//! (*ours*), with any upstream and earlier commits to compare them with.
//!
//! `all_jobs` checks the jobs in parallel and applies the user's policy. For each job, `one_job` takes these steps:
//!
//! 1. `lint` runs the rules on every object of ours, and `unlisted` looks at the files that a kustomization omits.
//!    `guesses` excuses the errors that only a guess brings about, and `foreign` what is only the business of someone
//!    else's chart or base.
//! 2. `compare` finds the drift from upstream and the regressions in it, and `review` has the differences put in words.
//!    `left_out` counts what the config file kept out of that comparison.
//! 3. `overlay` reports our kustomize patches whose target upstream has renamed or removed.
//! 4. The component specs are checked, and `bumps` reports the values that a new version of a remote chart does not read.
//! 5. `focus` keeps only the findings that the changed files are to blame for, if the job has such files, and
//!    `moved_files` excuses those that only moved. In a gate, `old_findings` makes notes of those that the earlier commit
//!    had too. `chart_versions` and `roles` then add what is wrong with a chart's version, and with the variables of an
//!    Ansible role.
//! 6. `namespaces` joins the findings of one source that is deployed to many namespaces.
//! 7. `since` finds the regressions against our own earlier commits, and `bump_regressions` judges those of a bump.
//!
//! Then `options` checks the charts that the job offers to others under their options. An editor does not wait for that.
//! Last, `unchecked_files` counts the changed files from which no job had an object.

mod all_jobs;
mod bump_regressions;
mod bumps;
mod causes;
mod changes;
mod chart_versions;
mod compare;
mod dormant;
mod environments;
mod focus;
mod foreign;
mod guesses;
mod left_out;
pub mod lint;
mod moved_files;
mod namespaces;
mod old_findings;
mod one_job;
mod options;
pub mod overlay;
mod restarts;
pub mod review;
mod roles;
pub mod since;
mod unchecked_files;
mod unlisted;

pub use one_job::check;
