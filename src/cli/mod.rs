//! From arguments to engine calls. This is the only module that prints or exits.

mod args;
mod explain;
mod output;
mod spec;

use std::process::ExitCode;

use clap::Parser;

use crate::engine;
use crate::failure::Result;
use crate::report::{self, Format};
use crate::settings::Settings;
use crate::source;
use args::{Cli, Command, Input};

pub fn run() -> ExitCode {
    execute(&Cli::parse()).unwrap_or_else(|failure| output::fail(&failure))
}

fn execute(cli: &Cli) -> Result<ExitCode> {
    let settings = settings(&cli.input)?;
    let is_json = cli.output.format == Some(Format::Json);
    match &cli.command {
        Command::Lint { paths, spec } => {
            let ours = keep(engine::load(paths, &settings)?);
            cli.output.report(engine::with_specs(engine::lint(ours, &settings)?, spec, ours, &settings)?)
        }
        Command::Spec(command) => command.run(&settings, &cli.output),
        Command::Compare { upstream, ours, spec } => {
            let load = |path: &String| engine::load(std::slice::from_ref(path), &settings).map(keep);
            let (upstream, ours) = rayon::join(|| load(upstream), || load(ours));
            let (upstream, ours) = (upstream?, ours?);
            cli.output.report(engine::with_specs(engine::compare(upstream, ours, &settings)?, spec, ours, &settings)?)
        }
        Command::Show { paths } => {
            let loaded = engine::load(paths, &settings)?;
            let render = if is_json { report::objects_as_json } else { report::objects_as_yaml };
            cli.output.write(render(&loaded.bundle))?;
            Ok(output::problems(&loaded.findings))
        }
        Command::Explain { rule } => cli.output.write(explain::text(rule.as_deref(), is_json)?),
    }
}

/// Freeing a large bundle just before the program ends would only cost time.
fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn settings(input: &Input) -> Result<Settings> {
    let mut settings = Settings {
        versions: input.kube_version.unwrap_or_default(),
        partial: input.partial,
        namespace: input.namespace.clone(),
        crds: input.crds.clone(),
        ..Settings::default()
    };
    for file in &input.vars {
        source::vars::add_file(&mut settings.vars, file)?;
    }
    for assignment in &input.var {
        source::vars::add_assignment(&mut settings.vars, assignment)?;
    }
    Ok(settings)
}
