//! `kcheck sync` and `kcheck outdated`, the two commands of an upgrade.

use std::process::ExitCode;

use super::args::{Cli, SyncArguments};
use super::{accept_command, output, read};
use crate::engine::{self, Job, LATEST, Setup};
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::remote::Upstream;
use crate::report::{self, Format};

pub fn sync(cli: &Cli, arguments: &SyncArguments, view: &View) -> Result<ExitCode> {
    let selection = arguments.narrowing.selection();
    if arguments.take.is_none() && selection.is_narrowed() {
        let failure = Failure::new("--object and --path say which conflicts to settle");
        return Err(failure.help("add --take upstream or --take ours"));
    }

    let setup = Setup::read(cli.flags(), view.clone())?;
    let workspace = read(setup.plan(arguments.jobs(&setup)?, None)?)?;

    let take = arguments.take.map(|winner| (winner, selection));
    let mut revised = engine::sync(workspace, take, arguments.write)?;
    revised.outcome.skipped.extend(workspace.left_unread());
    accept_command::complete_advice(cli, &mut revised.outcome.findings);

    let output = cli.output.spare_inputs(&setup)?;
    let outcome = engine::finish_sync(workspace, revised, arguments.write, &setup)?;
    output.report(outcome, &setup)
}

impl SyncArguments {
    pub fn jobs(&self, setup: &Setup) -> Result<Vec<Job>> {
        let mut jobs = self.sides.jobs(setup)?;
        for job in &mut jobs {
            setup.start_base(job);
        }

        let Some(version) = &self.to else {
            return Ok(jobs);
        };
        if let [job] = &mut jobs[..] {
            job.move_to(version)?;
            return Ok(jobs);
        }

        if version != LATEST || !jobs.iter().any(has_list_of_releases) {
            let failure = Failure::new("--to needs the name of a pair");
            return Err(failure.help("run `kcheck sync NAME --to VERSION`"));
        }
        for job in jobs.iter_mut().filter(|job| has_list_of_releases(job)) {
            job.move_to(version)?;
        }
        Ok(jobs)
    }
}

fn has_list_of_releases(job: &Job) -> bool {
    let mut sides = job.remote.upstream.iter();
    sides.any(|side| !matches!(side.release.upstream, Upstream::File(_)))
}

pub fn outdated(cli: &Cli, pairs: &[String], view: &View) -> Result<ExitCode> {
    let setup = Setup::read(cli.flags(), view.clone())?;
    if setup.config.pairs.is_empty() {
        let failure = Failure::new("there is no pair to look up");
        return Err(failure.help("name one in kcheck.toml, with git or chart as its upstream"));
    }

    let outdated = engine::outdated(&setup, pairs)?;
    let text = match cli.output.main_format() {
        Format::Json => report::outdated_as_json(&outdated),
        _ => report::outdated_as_text(&outdated),
    };

    let code = cli.output.spare_inputs(&setup)?.write(text)?;
    Ok(output::fail_pairs(&outdated.failures).unwrap_or(code))
}
