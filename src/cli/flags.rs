//! The arguments in the engine's terms.

use super::args::{Cli, Command, SideArguments};
use crate::engine::{Flags, Job, Plan, Setup, UpstreamAccess};
use crate::failure::{Failure, Result};
use crate::policy::Rendering;

impl Cli {
    pub fn flags(&self) -> Flags {
        let input = &self.input;
        Flags {
            config: input.config.clone(),
            no_config: input.no_config,
            versions: input.kube_version,
            crds: input.crds.clone(),
            vars: input.vars.clone(),
            assignments: input.var.clone(),
            rendering: Rendering {
                namespace: input.namespace.clone(),
                release_name: input.release_name.clone(),
                values: input.values.clone(),
                ..Rendering::default()
            },
            partial: input.partial,
            offline: input.offline,
            no_cache: input.no_cache,
            since: input.since.clone(),
            kustomize_args: input.kustomize_arg.clone(),
            chart_folders: input.charts.clone(),
            timeout: input.timeout,
            ledger: input.ledger.clone(),
            baseline: self.output.baseline.clone(),
            no_baseline: self.output.write_baseline.is_some(),
            upstream_access: self.upstream_access(),
        }
    }

    /// A command that is about an upstream downloads it. One that checks the whole repository does so only when asked.
    fn upstream_access(&self) -> UpstreamAccess {
        let is_about_upstream = match &self.command {
            Command::Compare { .. } | Command::Sync(_) | Command::Fetch => true,
            Command::Accept { sides, .. } => self.input.since.is_none() || sides.upstream.is_some(),
            Command::Check { .. } => false,
            Command::Lsp { .. } => return UpstreamAccess::AtHand,
            _ => return UpstreamAccess::Unneeded,
        };

        if is_about_upstream || self.input.fetch {
            UpstreamAccess::Download
        } else {
            UpstreamAccess::AtHand
        }
    }
}

impl SideArguments {
    /// With `--since`, no name means all that `check` reads, and one that is no pair's is a path as `lint` takes it.
    pub fn plan_to_accept(&self, setup: &Setup) -> Result<Plan> {
        if setup.flags.since.is_none() || self.ours.is_some() {
            return setup.plan(self.jobs(setup)?, None);
        }

        match &self.upstream {
            None => {
                let top = setup.config.path(".");
                let mut plan = setup.plan(setup.all_jobs(&top)?, Some(&top))?;
                plan.focus_on_regressions();
                Ok(plan)
            }
            Some(name) if setup.config.pairs.contains_key(name) => {
                setup.plan(self.jobs(setup)?, None)
            }
            Some(path) => setup.plan(vec![Job::new(setup.manifests(vec![path.clone()])?)], None),
        }
    }

    /// Like `jobs`, but two names may also be those of environments.
    pub fn jobs_to_compare(&self, setup: &Setup) -> Result<Vec<Job>> {
        match (&self.upstream, &self.ours, &self.base) {
            (Some(upstream), Some(ours), None) if upstream != "-" => {
                Ok(vec![setup.job_to_compare(upstream, ours)?])
            }
            _ => self.jobs(setup),
        }
    }

    /// With no name given, every pair of the config file.
    pub fn jobs(&self, setup: &Setup) -> Result<Vec<Job>> {
        let mut jobs = match (&self.upstream, &self.ours) {
            (Some(upstream), Some(ours)) if upstream == "-" && ours == "-" => {
                return Err(Failure::new("only one side can be standard input"));
            }
            (Some(upstream), Some(ours)) => vec![setup.job_of_sides(upstream, ours)?],
            (Some(name), None) => vec![setup.job_of_pair(name)?],
            _ if setup.config.pairs.is_empty() => {
                return Err(Failure::new(
                    "give UPSTREAM and OURS, or name a pair in kcheck.toml",
                ));
            }
            _ => setup
                .config
                .pairs
                .keys()
                .map(|name| setup.job_of_pair(name))
                .collect::<Result<_>>()?,
        };
        if let Some(base) = &self.base {
            for job in &mut jobs {
                job.name_base(base)?;
            }
        }
        Ok(jobs)
    }
}
