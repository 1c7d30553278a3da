//! From arguments to engine calls. This is the only module that prints or exits.

mod accept_command;
mod args;
mod diff;
mod explain;
mod fetch;
mod flags;
mod help;
mod manual;
mod output;
mod progress;
mod upgrade;

use std::process::ExitCode;

use crate::engine::{self, Acceptance, Flags, Job, Plan, Setup, Workspace};
use crate::failure::{Failure, Result};
use crate::files::View;
use crate::policy::CONFIG_NAME;
use crate::report::{self, Format};
use crate::spec::{self, Form};
use args::{CacheCommand, Cli, Command, SpecCommand};

pub fn run() -> ExitCode {
    let mut cli = help::parse();
    if let Command::Lsp { .. } = cli.command {
        return serve(cli.flags()).unwrap_or_else(|failure| output::fail(&failure));
    }
    if !cli.output.quiet {
        progress::start();
    }
    // A gate must tell a fault of kcheck's from a finding.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        output::fail(
            &Failure::new(format!("internal error at {place}"))
                .help("this is a bug in kcheck: please report it"),
        );
        crate::stop::clean_up();
        std::process::exit(2);
    }));
    let view = cli.flags().work_tree();
    cli.input.fetch = fetch::is_asked_for(&cli, &view);
    let work = || fetch::before(&cli, &view, || execute(&cli, &view));
    let done = pool().and_then(|pool| pool.install(work));
    view.remove_copies();
    done.unwrap_or_else(|failure| output::fail(&failure))
}

/// The server outlives a panic, so the hook only logs where it was. The message may quote the user's text.
fn serve(flags: Flags) -> Result<ExitCode> {
    std::panic::set_hook(Box::new(|panic| {
        output::aside(&format!(
            "internal error at {}",
            panic
                .location()
                .map(ToString::to_string)
                .unwrap_or_default()
        ));
    }));
    let builders = pool()?;
    let is_shut_down = pool()?.install(|| crate::lsp::serve(flags, builders))?;
    Ok(ExitCode::from(u8::from(!is_shut_down)))
}

fn pool() -> Result<rayon::ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new()
        .num_threads(threads())
        .stack_size(STACK_BYTES);
    builder
        .build()
        .map_err(|error| Failure::new(format!("cannot start threads: {error}")))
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

fn execute(cli: &Cli, view: &View) -> Result<ExitCode> {
    if let Command::Check { .. } | Command::Diff(_) | Command::Show { .. } = cli.command {
        view.settle();
    }

    let (flags, output) = (cli.flags(), &cli.output);
    let setup = || Setup::read(flags.clone(), view.clone());
    let check = |(plan, setup): (Plan, Setup)| {
        let revision = plan.earlier_revision().map(str::to_owned);
        let workspace = read(plan)?;
        let mut outcome = workspace.check()?;
        accept_command::complete_advice(cli, &mut outcome.findings);
        if let Some(revision) = revision {
            if output.is_for_reviewers() {
                outcome.changes = Some(Box::new(workspace.changes().finish()));
            }
            accept_command::add_to_help(cli, &revision, &mut outcome.findings);
        }
        output.report(outcome, &setup)
    };
    let check_jobs = |jobs: &dyn Fn(&Setup) -> Result<Vec<Job>>| {
        let setup = setup()?;
        check((setup.plan(jobs(&setup)?, None)?, setup))
    };
    let job_of = |setup: &Setup, paths: &[String]| setup.manifests(paths.to_vec()).map(Job::new);

    if let Command::Compare { sides, spec } = &cli.command
        && let (Some(upstream), Some(ours), None) = (&sides.upstream, &sides.ours, &sides.base)
        && spec.is_empty()
        && upstream.starts_with("git:")
    {
        let setup = setup()?;
        if let Some(plan) = setup.plan_for_own_past(upstream, ours)? {
            let workspace = read(plan)?;
            let mut outcome = workspace.check()?;
            outcome.add_changes(workspace.changes());
            return output.report(outcome, &setup);
        }
    }

    match &cli.command {
        Command::Lint { paths, spec } => check_jobs(&|setup| {
            Ok(vec![Job {
                specs: spec.clone(),
                ..job_of(setup, paths)?
            }])
        }),
        Command::Compare { sides, spec } => check_jobs(&|setup| {
            Ok(sides
                .jobs_to_compare(setup)?
                .into_iter()
                .map(|job| Job {
                    specs: [&job.specs[..], spec].concat(),
                    is_reviewed: true,
                    ..job
                })
                .collect())
        }),
        Command::Spec(SpecCommand::Check { spec, paths }) => check_jobs(&|setup| {
            Ok(vec![Job {
                specs: vec![spec.clone()],
                skips_rules: true,
                ..job_of(setup, paths)?
            }])
        }),
        Command::Spec(SpecCommand::Init {
            paths,
            markdown,
            name,
        }) => {
            let setup = setup()?;
            let loaded = setup.manifests(paths.clone())?.load_whole()?;
            let is_page = output
                .output
                .as_ref()
                .is_some_and(|path| path.extension() == Some("md".as_ref()));
            let form = if *markdown || is_page {
                Form::Markdown
            } else {
                Form::Yaml
            };
            output.spare_inputs(&setup)?.write(spec::write(
                &loaded.bundle,
                form,
                name.as_deref(),
            )?)?;
            Ok(output::problems(&loaded.findings))
        }
        Command::Check { files, staged }
            if output.write_baseline.is_some() && (*staged || !files.is_empty()) =>
        {
            let failure =
                Failure::new("a baseline of some files would drop the findings of the others");
            Err(failure.help(
                "run `kcheck check --write-baseline FILE` with no files and without --staged",
            ))
        }
        Command::Check {
            files,
            staged: true,
        } => check(engine::of_commit(flags.clone(), view, files)?),
        Command::Check { files, .. } if !files.is_empty() => {
            check(engine::of_files(flags.clone(), view, files)?)
        }
        Command::Check { .. } => {
            let setup = setup()?;
            let top = setup.config.path(".");
            check((setup.plan_for_gate(&top)?, setup))
        }
        Command::Sync(arguments) => upgrade::sync(cli, arguments, view),
        Command::Outdated { pairs } => upgrade::outdated(cli, pairs, view),
        Command::Fix { paths, write } => {
            let setup = setup()?;
            let top = setup.config.path(".");
            let mut jobs = if paths.is_empty() {
                setup.all_jobs(&top)?
            } else {
                vec![job_of(&setup, paths)?]
            };
            jobs.iter_mut().for_each(Job::leave_upstream_out);
            let revised = engine::fix(
                read(setup.plan(jobs, paths.is_empty().then_some(&top))?)?,
                *write,
            )?;
            output
                .spare_inputs(&setup)?
                .report(revised.finish(*write, view)?, &setup)
        }
        Command::Init => {
            let setup = Setup::read(
                Flags {
                    no_config: true,
                    ..flags.clone()
                },
                view.clone(),
            )?;
            let text = engine::init(&setup.manifests(vec![".".to_owned()])?)?;
            let sync = match text.contains("\n[pairs.") {
                true => {
                    "Run `kcheck sync --write` once, so that kcheck keeps this release of upstream as the base.\n"
                }
                false => "",
            };
            output.spare_inputs(&setup)?.write(format!(
                "Wrote {CONFIG_NAME}:\n\n{text}\n`kcheck show --units` lists what it covers. Run `kcheck check` next.\n{sync}"
            ))
        }
        Command::Accept {
            always,
            sides,
            reason,
            narrowing,
            prune,
        } => {
            let setup = setup()?;
            let acceptance = Acceptance {
                reason: reason.as_deref(),
                selection: narrowing.selection(),
                prune: *prune,
                always: *always,
                only_regressions: flags.since.is_some() && sides.ours.is_none(),
            };
            let workspace = read(sides.plan_to_accept(&setup)?)?;
            let code = output.spare_inputs(&setup)?.say(&engine::accept(
                workspace,
                &setup.view,
                &setup.ledger_path(),
                &acceptance,
            )?)?;
            Ok(output::fail_pairs(workspace.failures()).unwrap_or(code))
        }
        Command::Show { units: true, .. } => {
            let setup = setup()?;
            let render = if output.main_format() == Format::Json {
                report::units_as_json
            } else {
                report::units_as_text
            };
            output
                .spare_inputs(&setup)?
                .write(render(&engine::list_units(
                    &setup.all_jobs(&setup.config.path("."))?,
                )))
        }
        Command::Show { paths, .. } => {
            let setup = setup()?;
            let mut all_loaded = Vec::new();
            if paths.is_empty() {
                for job in setup.all_jobs(&setup.config.path("."))? {
                    // One build that fails is named, and hides no other unit.
                    all_loaded.push(job.ours.load()?);
                }

                let has_manifests = all_loaded.iter().any(|loaded| loaded.bundle.files > 0);
                if !has_manifests && let Some(loose) = all_loaded.last() {
                    loose.require_manifests(&[setup.config.path(".")])?;
                }
            } else {
                all_loaded.push(setup.manifests(paths.clone())?.load_whole()?);
            }

            let is_json = output.main_format() == Format::Json;
            let render = if is_json {
                report::objects_as_json
            } else {
                report::objects_as_yaml
            };
            let bundles: Vec<_> = all_loaded.iter().map(|loaded| &loaded.bundle).collect();
            output.spare_inputs(&setup)?.write(render(&bundles))?;

            let findings: Vec<_> = all_loaded
                .into_iter()
                .flat_map(|loaded| loaded.findings)
                .collect();
            Ok(output::problems(&findings))
        }
        Command::Diff(arguments) => diff::run(cli, arguments, view),
        Command::Fetch => fetch::run(cli, view),
        Command::Cache(CacheCommand::Clean) => {
            let (folder, bytes) = crate::cache::clean()?;
            output.say(&format!(
                "Deleted {:.1} MB from {}",
                bytes as f64 / f64::from(1 << 20),
                folder.display()
            ))
        }
        Command::Completions { shell } => output.write(manual::completions(*shell)),
        Command::Lsp { .. } => serve(flags),
        Command::Man => output.write(manual::man_page()?),
        Command::Explain { rule } => {
            output.write(explain::text(rule.as_deref(), output.main_format())?)
        }
    }
}

/// Reads the workspace and leaks it, since freeing it just before the program ends would only cost time.
fn read(plan: Plan) -> Result<&'static Workspace> {
    Ok(Box::leak(Box::new(Workspace::read(plan)?)))
}
