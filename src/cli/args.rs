//! The commands and flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::catalog::VersionSet;
use crate::report::Format;

const AFTER_HELP: &str = "\
Exit codes:
  0  nothing at the --fail-on level
  1  something is
  2  kcheck could not do the job";

/// Lint Kubernetes manifests and templates offline, and check your copy against upstream's.
#[derive(Parser)]
#[command(name = "kcheck", version, after_help = AFTER_HELP, arg_required_else_help = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what a cluster would refuse, or suffer from
    Lint {
        /// Files, folders, or - for standard input
        #[arg(value_name = "PATH", default_value = ".")]
        paths: Vec<String>,
        /// A component spec to check against too
        #[arg(long, value_name = "FILE")]
        spec: Vec<String>,
    },
    /// Lint OURS, then report its drift and regressions against UPSTREAM
    Compare {
        /// Their manifests, or the older of two versions
        upstream: String,
        /// Your manifests, or the newer of two versions
        ours: String,
        /// A component spec to check against too
        #[arg(long, value_name = "FILE")]
        spec: Vec<String>,
    },
    /// Check manifests against a component spec, or write one
    #[command(subcommand)]
    Spec(super::spec::SpecCommand),
    /// Print the objects as kcheck read them
    Show {
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<String>,
    },
    /// Print a rule's page, or list the rules
    Explain { rule: Option<String> },
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct Input {
    /// A version (1.34) or a range (1.30..1.34) [default: the newest known]
    #[arg(long, global = true, value_name = "VERSION")]
    pub kube_version: Option<VersionSet>,
    /// CRDs to check custom resources against
    #[arg(long, global = true, value_name = "PATH")]
    pub crds: Vec<String>,
    /// A value for a template variable or ${NAME}
    #[arg(long, global = true, value_name = "NAME=VALUE")]
    pub var: Vec<String>,
    /// A YAML or JSON file of such values
    #[arg(long, global = true, value_name = "FILE")]
    pub vars: Vec<String>,
    /// The namespace of objects that name none
    #[arg(long, short, global = true, value_name = "NAME")]
    pub namespace: Option<String>,
    /// The inputs are part of a bundle, so absence proves nothing
    #[arg(long, global = true)]
    pub partial: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// What makes the exit code 1 [default: error]
    #[arg(long, global = true, value_name = "LEVEL", value_delimiter = ',')]
    pub fail_on: Vec<FailOn>,
    /// The report's format [default: human]
    #[arg(long, global = true)]
    pub format: Option<Format>,
    /// Write the report to a file
    #[arg(long, short, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Fold nothing in a long report
    #[arg(long, global = true)]
    pub all: bool,
}

/// Errors always fail.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Drift,
}
