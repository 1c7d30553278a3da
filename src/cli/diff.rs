//! `kcheck diff`, which says what a change does to each unit and judges nothing.

use std::process::ExitCode;

use super::args::{Cli, DiffArguments};
use crate::engine::{self, Flags, Plan, Setup, Workspace};
use crate::failure::Result;
use crate::files::View;

pub fn run(cli: &Cli, arguments: &DiffArguments, view: &View) -> Result<ExitCode> {
    let (plan, setup) = plan(arguments, cli.flags(), view)?;
    let outcome = Workspace::read(plan)?.changes();

    let differs = !outcome.drift.is_empty();
    let is_incomplete = !outcome.findings.is_empty();
    cli.output.report(outcome, &setup)?;

    if !arguments.exit_code {
        return Ok(ExitCode::SUCCESS);
    }
    if differs {
        return Ok(ExitCode::from(1));
    }

    // What did not build may well differ.
    Ok(ExitCode::from(if is_incomplete { 2 } else { 0 }))
}

pub fn plan(arguments: &DiffArguments, flags: Flags, view: &View) -> Result<(Plan, Setup)> {
    let named = arguments.revisions.clone().or_else(|| flags.since.clone());
    let range = named.unwrap_or_else(|| "HEAD".to_owned());
    engine::of_range(flags, view, &range, arguments.staged)
}
