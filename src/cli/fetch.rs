//! `kcheck fetch`, and the fetch that `--fetch` puts before another command.

use std::process::ExitCode;

use super::args::{Cli, Command, SpecCommand};
use super::{diff, output};
use crate::engine::{self, FetchScope, Flags, Job, Setup};
use crate::failure::Result;
use crate::files::View;
use crate::text::count;

pub fn run(cli: &Cli, view: &View) -> Result<ExitCode> {
    let plan = |flags| jobs_of(&cli.command, flags, view);
    let fetched = engine::fetch(&cli.flags(), FetchScope::MissingAndMoving, plan)?;

    let mut code = output::fail_pairs(&fetched.failed_pairs).unwrap_or(ExitCode::SUCCESS);
    for failed in &fetched.failures {
        code = output::fail(&failed.failure);
    }

    let mut summary = format!(
        "Fetched {}, and had {} already.",
        count(fetched.downloaded, "remote input"),
        fetched.kept
    );
    if fetched.releases > 0 {
        let releases = count(fetched.releases, "upstream release");
        summary.push_str(&format!(" {releases} at hand."));
    }
    let failed = fetched.failures.len() + fetched.failed_pairs.len();
    if failed > 0 {
        summary.push_str(&format!(" Could not fetch {failed}."));
    }
    if !cli.output.quiet {
        cli.output.say(&summary)?;
    }
    Ok(code)
}

/// Whether the flag or the config file asks for a fetch before this command.
pub fn is_asked_for(cli: &Cli, view: &View) -> bool {
    reads_manifests(&cli.command)
        && (cli.input.fetch || engine::config_asks_to_fetch(&cli.flags(), view))
}

/// Runs a command, after a fetch of what it lacks if the user has asked for that. A download that fails does not stop
/// the command. It is named after the report, and makes the exit code 2.
pub fn before(
    cli: &Cli,
    view: &View,
    command: impl FnOnce() -> Result<ExitCode>,
) -> Result<ExitCode> {
    if !cli.input.fetch {
        return command();
    }

    let plan = |flags| jobs_of(&cli.command, flags, view);
    let fetched = engine::fetch(&cli.flags(), FetchScope::Missing, plan)?;

    let mut result = command();
    for failed in &fetched.failures {
        if failed.is_mended {
            output::aside(&format!("note: {}", failed.failure.message));
        } else {
            let code = output::fail(&failed.failure);
            result = result.map(|_| code);
        }
    }
    result
}

fn reads_manifests(command: &Command) -> bool {
    matches!(
        command,
        Command::Check { .. }
            | Command::Diff(_)
            | Command::Lint { .. }
            | Command::Show { .. }
            | Command::Fix { .. }
            | Command::Compare { .. }
            | Command::Sync(_)
            | Command::Accept { .. }
            | Command::Spec(_)
    )
}

/// The jobs that a command will read.
fn jobs_of(command: &Command, flags: Flags, view: &View) -> Result<(Vec<Job>, Setup)> {
    if let Command::Check { files, staged } = command
        && (*staged || !files.is_empty())
    {
        let (plan, setup) = if *staged {
            engine::of_commit(flags, view, files)?
        } else {
            engine::of_files(flags, view, files)?
        };
        return Ok((plan.jobs, setup));
    }

    if let Command::Diff(arguments) = command {
        let (plan, setup) = diff::plan(arguments, flags, view)?;
        return Ok((plan.jobs, setup));
    }

    let setup = Setup::read(flags, view.clone())?;
    let mut jobs = match command {
        Command::Lint { paths, .. }
        | Command::Show { paths, .. }
        | Command::Fix { paths, .. }
        | Command::Spec(SpecCommand::Check { paths, .. } | SpecCommand::Init { paths, .. })
            if !paths.is_empty() =>
        {
            vec![Job::new(setup.manifests(paths.clone())?)]
        }
        Command::Compare { sides, .. } => sides.jobs_to_compare(&setup)?,
        Command::Sync(arguments) => arguments.jobs(&setup)?,
        Command::Accept { sides, .. } => return Ok((sides.plan_to_accept(&setup)?.jobs, setup)),
        _ => setup.all_jobs(&setup.config.path("."))?,
    };

    if let Some(revision) = &setup.flags.since {
        let earlier = setup.at(revision)?;
        earlier.add_as_earlier_commit(&setup, &mut jobs)?;

        // A unit that has gone since then is the earlier side of no job.
        if let Command::Fetch = command {
            jobs.extend(earlier.all_jobs(&earlier.config.path("."))?);
        }
    }
    Ok((jobs, setup))
}
