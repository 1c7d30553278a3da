//! From arguments to engine calls. This is the only module that prints or exits.

mod args;
mod explain;
mod manual;
mod output;
mod plan;
mod progress;

use std::process::ExitCode;

use clap::Parser;

use crate::engine::{self, Job, Selection};
use crate::failure::{Failure, Result};
use crate::policy::{CONFIG_NAME, Config};
use crate::report::{self, Format};
use crate::spec::{self, Form};
use args::{Cli, Command, SpecCommand};

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    if !cli.output.quiet {
        progress::start();
    }
    // A gate must tell a fault of kcheck's from a finding.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        output::fail(
            &Failure::new(format!("internal error at {place}")).help("this is a bug in kcheck: please report it"),
        );
        std::process::exit(2);
    }));
    let done = match rayon::ThreadPoolBuilder::new().num_threads(threads()).stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(|| execute(&cli)),
        Err(error) => Err(Failure::new(format!("cannot start threads: {error}"))),
    };
    done.unwrap_or_else(|failure| output::fail(&failure))
}

/// Enough to walk the deepest document that the reader takes.
const STACK_BYTES: usize = 16 << 20;

/// More threads than this cost a small run more than they gain a large one. Zero leaves it to `RAYON_NUM_THREADS`.
fn threads() -> usize {
    const MOST: usize = 8;
    match std::env::var_os("RAYON_NUM_THREADS") {
        Some(_) => 0,
        None => std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST)),
    }
}

fn execute(cli: &Cli) -> Result<ExitCode> {
    let is_json = cli.output.main_format() == Format::Json;
    let report = |jobs: &dyn Fn(&Config) -> Result<Vec<Job>>| {
        let config = cli.config(None)?;
        cli.output.report(engine::run(&cli.plan(jobs(&config)?, &config)?, &config)?, &config)
    };
    let job_of = |paths: &[String], config: &Config| -> Result<Job> {
        let mut job = Job::of_paths(paths.to_vec(), config)?;
        cli.input.apply_to(&mut job).map(|()| job)
    };
    match &cli.command {
        Command::Lint { paths, spec } => {
            report(&|config| Ok(vec![Job { specs: spec.clone(), ..Job::of_paths(paths.clone(), config)? }]))
        }
        Command::Compare { sides, spec } => report(&|config| {
            Ok(sides
                .jobs(config)?
                .into_iter()
                .map(|job| Job { specs: [&job.specs[..], spec].concat(), ..job })
                .collect())
        }),
        Command::Spec(SpecCommand::Check { spec, paths }) => report(&|config| {
            Ok(vec![Job { specs: vec![spec.clone()], skips_rules: true, ..Job::of_paths(paths.clone(), config)? }])
        }),
        Command::Spec(SpecCommand::Init { paths, markdown, name }) => {
            let loaded = engine::load(paths, &job_of(paths, &cli.config(None)?)?.settings)?;
            let is_page = cli.output.output.as_ref().is_some_and(|path| path.extension() == Some("md".as_ref()));
            let form = if *markdown || is_page { Form::Markdown } else { Form::Yaml };
            cli.output.write(spec::write(&loaded.bundle, form, name.as_deref())?)?;
            Ok(output::problems(&loaded.findings))
        }
        Command::Check { files, staged } => {
            let (plan, config) = cli.plan_check(files, *staged)?;
            cli.output.report(engine::run(&plan, &config)?, &config)
        }
        Command::Sync { sides, write } => {
            let config = cli.config(None)?;
            cli.output.report(engine::sync(&cli.plan(sides.jobs(&config)?, &config)?)?.finish(*write)?, &config)
        }
        Command::Fix { paths, write } => {
            let config = cli.config(None)?;
            let jobs = if paths.is_empty() {
                engine::Plan::everything(&config)?
            } else {
                vec![Job::of_paths(paths.clone(), &config)?]
            };
            cli.output.report(engine::fix(&cli.plan(jobs, &config)?, &config)?.finish(*write)?, &config)
        }
        Command::Init => {
            let text = engine::init(&job_of(&[], &Config::default())?.settings)?;
            cli.output.write(format!("Wrote {CONFIG_NAME}:\n\n{text}\nRun `kcheck check` next.\n"))
        }
        Command::Accept { sides, reason, object, path, prune } => {
            let config = cli.config(None)?;
            let selection = Selection { reason: reason.as_deref(), objects: object, paths: path, prune: *prune };
            let plan = cli.plan(sides.jobs(&config)?, &config)?;
            cli.output.say(&engine::accept(&plan, &cli.ledger(&config), &selection)?)
        }
        Command::Show { paths } => {
            let loaded = engine::load(paths, &job_of(paths, &cli.config(None)?)?.settings)?;
            let render = if is_json { report::objects_as_json } else { report::objects_as_yaml };
            cli.output.write(render(&loaded.bundle))?;
            Ok(output::problems(&loaded.findings))
        }
        Command::Completions { shell } => cli.output.write(manual::completions(*shell)),
        Command::Man => cli.output.write(manual::man_page()?),
        Command::Explain { rule } => cli.output.write(explain::text(rule.as_deref(), cli.output.main_format())?),
    }
}
