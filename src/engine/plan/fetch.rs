//! Fills the store with the remote inputs of a run, before the run itself is planned.
//!
//! A download can show that more is needed, as when a remote base names another. So the jobs are planned, what they lack
//! is downloaded, and they are planned again, until nothing new is wanted.

use std::collections::{BTreeMap, BTreeSet};

use super::flags::{Flags, UpstreamAccess};
use super::job::Job;
use super::setup::{Setup, read_config};
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::helm::CHART;
use crate::outcome::PairFailure;
use crate::project::{Build, Source};
use crate::read::Manifests;
use crate::remote::{self, RemoteInput};
use crate::settings::Settings;
use crate::text::list;

/// A server could name new inputs without end.
const MOST_ROUNDS: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FetchScope {
    /// Only what is not at hand.
    Missing,
    /// Ranges and branches too, which may have moved since they were fetched.
    MissingAndMoving,
}

/// What a fetch came to.
#[derive(Default)]
pub struct Fetched {
    pub downloaded: usize,
    /// How many inputs were at hand already.
    pub kept: usize,
    pub failures: Vec<FetchFailure>,
    /// How many releases of upstreams are at hand now.
    pub releases: usize,
    /// The pairs whose releases could not be had.
    pub failed_pairs: Vec<PairFailure>,
}

pub struct FetchFailure {
    pub failure: Failure,
    /// It is a version that does not exist and that only an earlier commit names, so the change has mended it.
    pub is_mended: bool,
}

/// An input, with what asks for it.
struct Wanted {
    input: RemoteInput,
    files: BTreeSet<String>,
    is_wanted_now: bool,
}

/// By the inputs' keys in the store.
type WantedInputs = BTreeMap<String, Wanted>;

/// Whether the config file says `fetch = true`, and the run is not offline. The run itself reports a faulty file.
pub fn config_asks_to_fetch(flags: &Flags, view: &View) -> bool {
    let Ok(config) = read_config(flags, view) else {
        return false;
    };
    config.fetch && !flags.offline && config.settings(None).is_ok_and(|it| !it.offline)
}

/// Downloads what the jobs of `plan` need. `plan` must use the flags that it is given.
pub fn fetch(
    flags: &Flags,
    scope: FetchScope,
    plan: impl Fn(Flags) -> Result<(Vec<Job>, Setup)>,
) -> Result<Fetched> {
    // Planning may run kustomize, which would otherwise download the same bases for itself.
    let planning_flags = Flags {
        offline: true,
        upstream_access: UpstreamAccess::Unneeded,
        ..flags.clone()
    };

    let mut fetched = Fetched::default();
    let mut seen = BTreeSet::new();
    for _ in 0..MOST_ROUNDS {
        let (mut jobs, mut setup) = plan(planning_flags.clone())?;
        setup.flags.offline = flags.offline;
        setup.flags.upstream_access = flags.upstream_access;
        let settings = setup.settings_outside_pairs()?;

        for job in &mut jobs {
            job.ours.settings.offline = settings.offline;
        }
        fetched.failed_pairs = setup.get_releases(&mut jobs)?.failures;
        fetched.releases = count_releases(&jobs);

        let mut to_download = Vec::new();
        for (key, wanted) in wanted_by(&jobs, &setup)? {
            if !seen.insert(key) {
                continue;
            }
            if needs_download(&wanted.input, scope, &settings) {
                to_download.push(wanted);
            } else {
                fetched.kept += 1;
            }
        }

        let downloaded_before = fetched.downloaded;
        download(to_download, &settings, &mut fetched)?;
        if fetched.downloaded > downloaded_before {
            continue;
        }

        // The store is trimmed only when it grows. By now all that this run needs is marked as used.
        if fetched.downloaded > 0 {
            remote::drop_unused();
        }
        return Ok(fetched);
    }

    Err(Failure::new(format!(
        "remote inputs name each other more than {MOST_ROUNDS} levels deep"
    )))
}

fn count_releases(jobs: &[Job]) -> usize {
    let mut pins = BTreeSet::new();
    for job in jobs {
        for side in job.remote.upstream.iter().chain(&job.remote.base) {
            pins.extend(&side.pin);
        }
    }
    pins.len()
}

fn needs_download(input: &RemoteInput, scope: FetchScope, settings: &Settings) -> bool {
    if !remote::is_at_hand(input, settings) {
        // A chart of unknown address has no download that could fail. The report lists its release as not rendered.
        let has_no_address = matches!(input, RemoteInput::Chart(it) if it.repository.is_empty());
        return scope == FetchScope::MissingAndMoving || !has_no_address;
    }

    scope == FetchScope::MissingAndMoving && !settings.offline && remote::can_move(input, settings)
}

fn download(mut all: Vec<Wanted>, settings: &Settings, fetched: &mut Fetched) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }

    all.sort_by_cached_key(|wanted| remote::describe(&wanted.input));
    let inputs: Vec<RemoteInput> = all.iter().map(|wanted| wanted.input.clone()).collect();
    let results = if settings.offline {
        vec![Err(Failure::new("the run is offline")); inputs.len()]
    } else {
        remote::download(&inputs, settings.timeout)?
    };

    for (wanted, result) in all.iter().zip(results) {
        match result {
            Ok(()) => fetched.downloaded += 1,
            Err(failure) => fetched.failures.push(wanted.failed(failure)),
        }
    }
    Ok(())
}

impl Wanted {
    fn failed(&self, cause: Failure) -> FetchFailure {
        let files: Vec<&str> = self.files.iter().map(String::as_str).collect();
        let message = format!(
            "cannot fetch {}, for {}: {}",
            remote::describe(&self.input),
            list(&files, "and"),
            cause.message
        );

        let is_lacking = matches!(&self.input, RemoteInput::Chart(it) if remote::lacks_version(it));
        FetchFailure {
            failure: Failure { message, ..cause },
            is_mended: is_lacking && !self.is_wanted_now,
        }
    }
}

/// The remote inputs of every side of the jobs, and of the CRDs that the user names.
fn wanted_by(jobs: &[Job], setup: &Setup) -> Result<WantedInputs> {
    let mut wanted = WantedInputs::new();
    add_inputs(&setup.crd_sources(None)?.named, true, &mut wanted);

    for job in jobs {
        add_inputs(&job.ours, true, &mut wanted);
        if let Some(upstream) = job.upstream_manifests() {
            add_inputs(&upstream, true, &mut wanted);
        }
        if let Some(path) = &job.base {
            add_inputs(&job.ours.at_path(path), true, &mut wanted);
        }
        for earlier in &job.earlier {
            add_inputs(earlier, false, &mut wanted);
        }
    }
    Ok(wanted)
}

fn add_inputs(manifests: &Manifests, is_wanted_now: bool, all: &mut WantedInputs) {
    // A path that cannot be read names nothing, and the run itself reports it.
    for (view, sources) in manifests.sources().unwrap_or_default() {
        for source in &sources {
            for input in source.remote_inputs(&view, &manifests.settings) {
                let wanted = all.entry(remote::key(&input)).or_insert_with(|| Wanted {
                    input: input.clone(),
                    files: BTreeSet::new(),
                    is_wanted_now: false,
                });

                // Two spellings of an address may differ in their password, and today's is the one that works.
                if is_wanted_now && !wanted.is_wanted_now {
                    wanted.input = input;
                    wanted.is_wanted_now = true;
                }
                wanted.files.extend(file_that_asks(source, &view));
            }
        }
    }
}

fn file_that_asks(source: &Source, view: &View) -> Option<String> {
    match source.unplaced() {
        Source::Build(Build::Chart(release)) => match &release.remote {
            Some(remote) => Some(remote.named_at.file.name.clone()),
            None => Some(view.name(&release.chart.folder.join(CHART))),
        },
        Source::Build(Build::Kustomization(kustomization)) => {
            Some(view.name(kustomization.root_file()))
        }
        _ => source.reads(view).first().map(|path| view.name(path)),
    }
}
