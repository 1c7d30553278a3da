//! The commands and flags.

use std::path::PathBuf;

use clap::builder::FalseyValueParser;
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};

use crate::catalog::VersionSet;
use crate::policy::{FailOn, Selection};
use crate::report::Format;
use crate::sync::Winner;

const AFTER_HELP: &str = "\
Examples:
  kcheck check
  kcheck lint deploy/ --kube-version 1.30..1.34
  kcheck compare upstream/ ours/
  kcheck compare git:v1.2.0:deploy deploy
  kcheck explain invalid-ca-bundle

`kcheck COMMAND --help` lists a command's flags.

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

#[derive(Args)]
pub struct DiffArguments {
    /// A revision to compare with, or A..B or A...B [default: HEAD]
    #[arg(value_name = "REV")]
    pub revisions: Option<String>,
    /// Compare what the index holds, and not the work tree
    #[arg(long)]
    pub staged: bool,
    /// Exit with 1 if something differs
    #[arg(long)]
    pub exit_code: bool,
}

#[derive(Args)]
pub struct SyncArguments {
    #[command(flatten)]
    pub sides: SideArguments,
    /// The release for the pair to follow from now on: a version, or latest
    #[arg(long, value_name = "VERSION")]
    pub to: Option<String>,
    /// Change the files, instead of printing the patch
    #[arg(long)]
    pub write: bool,
    /// Settle conflicts for this side
    #[arg(long, value_name = "SIDE")]
    pub take: Option<Winner>,
    #[command(flatten)]
    pub narrowing: Narrowing,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what a cluster would refuse, or suffer from
    #[command(
        after_help = "Examples:\n  kcheck lint charts/web --values prod.yaml\n  kubectl get deploy -o yaml | kcheck lint - --partial"
    )]
    Lint {
        /// Files, folders, kustomizations, charts, git:REV:PATH, or - for standard input
        #[arg(value_name = "PATH", default_value = ".")]
        paths: Vec<String>,
        /// A component spec to check against too
        #[arg(long, value_name = "FILE")]
        spec: Vec<String>,
    },
    /// Lint OURS, then report its drift and regressions against UPSTREAM
    #[command(
        after_help = "Examples:\n  kcheck compare upstream/ ours/ --base old-upstream/\n  kcheck compare git+https://example.com/widgets.git@v1.2.0:config/default ours/\n  kcheck compare helm+https://charts.example.com/widgets@1.2.0 ours/\n  kcheck compare old/ new/ --format html -o review.html"
    )]
    Compare {
        #[command(flatten)]
        sides: SideArguments,
        /// A component spec to check against too
        #[arg(long, value_name = "FILE")]
        spec: Vec<String>,
    },
    /// Check the whole repository, or what these files affect
    #[command(
        after_help = "Examples:\n  kcheck check --staged\n  kcheck check --format github --format sarif=kcheck.sarif"
    )]
    Check {
        /// Check only what reads these files
        #[arg(value_name = "FILE")]
        files: Vec<String>,
        /// Judge what the index holds, against HEAD
        #[arg(long)]
        staged: bool,
    },
    /// Show what a change does to each cluster, overlay and release
    #[command(
        after_help = "Examples:\n  kcheck diff\n  kcheck diff origin/main...HEAD --fetch --format markdown"
    )]
    Diff(DiffArguments),
    /// Download the remote charts, bases and upstreams that the repository names, for the other commands to use
    #[command(after_help = "Examples:\n  kcheck fetch\n  kcheck fetch --since origin/main")]
    Fetch,
    /// Write kcheck.toml from what this folder holds
    Init,
    /// Record today's drift in the ledger as intended, or with --since a change's regressions
    #[command(
        after_help = "Examples:\n  kcheck accept --reason mirrored --path '*.image'\n  kcheck accept --always --object '*dashboard*' --reason 'we run none'\n  kcheck accept --since HEAD --reason 'the data has moved'\n  kcheck accept --prune"
    )]
    Accept {
        #[command(flatten)]
        sides: SideArguments,
        /// Why it is intended
        #[arg(long, value_name = "TEXT", required_unless_present = "prune", value_parser = not_blank)]
        reason: Option<String>,
        #[command(flatten)]
        narrowing: Narrowing,
        /// Keep these fields ours, and these objects out, in every later release too
        #[arg(long, requires = "reason")]
        always: bool,
        /// Drop the entries whose difference is gone
        #[arg(long)]
        prune: bool,
    },
    /// Carry upstream's changes since the last sync into your files
    #[command(
        after_help = "Examples:\n  kcheck sync new-upstream/ ours/ --base old-upstream/\n  kcheck sync widgets --to latest --write\n  kcheck sync widgets --take upstream --path spec.replicas --write"
    )]
    Sync(SyncArguments),
    /// List the pairs whose upstream has a newer release
    #[command(after_help = "Examples:\n  kcheck outdated\n  kcheck outdated widgets --format json")]
    Outdated {
        /// Pairs of kcheck.toml [default: all]
        #[arg(value_name = "NAME")]
        pairs: Vec<String>,
    },
    /// Make the safe fixes, such as moving to a served apiVersion
    #[command(
        after_help = "Examples:\n  kcheck fix deploy/ --kube-version 1.34\n  kcheck fix --since HEAD --write"
    )]
    Fix {
        /// Files, folders, kustomizations or charts [default: your side of all that kcheck.toml describes]
        #[arg(value_name = "PATH")]
        paths: Vec<String>,
        /// Change the files, instead of printing the patch
        #[arg(long)]
        write: bool,
    },
    /// Check manifests against a component spec, or write one
    #[command(subcommand)]
    Spec(SpecCommand),
    /// Print the objects as kcheck read them
    Show {
        /// Files, folders, kustomizations, charts, git:REV:PATH, or - for standard input [default: every unit]
        #[arg(value_name = "PATH")]
        paths: Vec<String>,
        /// List instead what `check` takes to be applied together, and why
        #[arg(long, conflicts_with = "paths")]
        units: bool,
    },
    /// Print a rule's page, or list the rules
    Explain {
        /// A rule's id, such as invalid-ca-bundle
        rule: Option<String>,
    },
    /// Manage the cache of what kustomize and Helm built, and of what was fetched
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Serve an editor over standard input and output, with the Language Server Protocol
    Lsp {
        /// Some editors add this, and it changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Subcommand)]
pub enum CacheCommand {
    /// Delete all that the cache holds
    Clean,
}

#[derive(Subcommand)]
pub enum SpecCommand {
    /// Report what the manifests lack, contradict or add
    Check {
        /// YAML, a Markdown page, or that page pasted as text
        spec: String,
        /// The manifests: files, folders, kustomizations or charts
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<String>,
    },
    /// Write a spec that the manifests satisfy
    Init {
        /// The manifests: files, folders, kustomizations or charts
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<String>,
        /// Write a page, as when --output ends in .md
        #[arg(long)]
        markdown: bool,
        /// The operator's name [default: the first workload's]
        #[arg(long, value_name = "OPERATOR")]
        name: Option<String>,
    },
}

#[derive(Args)]
pub struct SideArguments {
    /// Their manifests, by path or address, or the older of two versions. Alone, the name of a pair in kcheck.toml
    pub upstream: Option<String>,
    /// Your manifests, or the newer of two versions
    pub ours: Option<String>,
    /// The upstream that OURS was last synced with [default: the pair's base, or the one that kcheck keeps]
    #[arg(long, value_name = "OLD_UPSTREAM")]
    pub base: Option<String>,
}

#[derive(Args)]
pub struct Narrowing {
    /// Only this object: a kind, a name or Kind/name, with * for any text
    #[arg(long, value_name = "GLOB")]
    object: Vec<String>,
    /// Only this path and what is below it
    #[arg(long, value_name = "GLOB")]
    path: Vec<String>,
}

impl Narrowing {
    pub fn selection(&self) -> Selection<'_> {
        Selection {
            objects: &self.object,
            paths: &self.path,
        }
    }
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        Err("it must say something")
    } else {
        Ok(text.to_owned())
    }
}

const CLUSTER: &str = "Cluster";
const BUILDS: &str = "Templates and builds";
const CONFIG: &str = "Config";
const VERDICT: &str = "Verdict";
const OUTPUT: &str = "Output";

#[derive(Args)]
pub struct Input {
    /// A version (1.34) or a range (1.30..1.34) [default: the newest known]
    #[arg(long, global = true, help_heading = CLUSTER, value_name = "VERSION")]
    pub kube_version: Option<VersionSet>,
    /// CRDs, or a folder of JSON Schemas, to check custom resources against
    #[arg(long, global = true, help_heading = CLUSTER, value_name = "PATH")]
    pub crds: Vec<String>,
    /// The namespace of objects that name none
    #[arg(long, short, global = true, help_heading = CLUSTER, value_name = "NAME")]
    pub namespace: Option<String>,
    /// The inputs are only part of what is deployed, so what they lack is no finding
    #[arg(long, global = true, help_heading = CLUSTER)]
    pub partial: bool,
    /// A value for a template variable or ${NAME}
    #[arg(long, global = true, help_heading = BUILDS, value_name = "NAME=VALUE")]
    pub var: Vec<String>,
    /// A YAML or JSON file of such values
    #[arg(long, global = true, help_heading = BUILDS, value_name = "FILE")]
    pub vars: Vec<String>,
    /// A values file for Helm
    #[arg(long, global = true, help_heading = BUILDS, value_name = "FILE")]
    pub values: Vec<String>,
    /// The release name for Helm [default: release-name]
    #[arg(long, global = true, help_heading = BUILDS, value_name = "NAME")]
    pub release_name: Option<String>,
    /// A flag for kustomize, such as --enable-helm
    #[arg(long, global = true, help_heading = BUILDS, value_name = "FLAG", allow_hyphen_values = true)]
    pub kustomize_arg: Vec<String>,
    /// A folder of NAME-VERSION.tgz, in which remote charts are looked for first
    #[arg(long, global = true, help_heading = BUILDS, value_name = "DIR")]
    pub charts: Vec<String>,
    /// First download the remote charts and bases that are not at hand
    #[arg(long, global = true, help_heading = BUILDS)]
    pub fetch: bool,
    /// Skip the builds that need the network, with a warning
    #[arg(long, global = true, help_heading = BUILDS, env = "KCHECK_OFFLINE", value_parser = FalseyValueParser::new())]
    pub offline: bool,
    /// Run kustomize and Helm again, and keep nothing of what they print
    #[arg(long, global = true, help_heading = BUILDS, env = "KCHECK_NO_CACHE", value_parser = FalseyValueParser::new())]
    pub no_cache: bool,
    /// How long kustomize, helm, git or curl may take [default: 60]
    #[arg(long, global = true, help_heading = BUILDS, value_name = "SECONDS")]
    pub timeout: Option<u64>,
    /// The config file [default: the nearest kcheck.toml]
    #[arg(long, global = true, help_heading = CONFIG, value_name = "FILE")]
    pub config: Option<String>,
    /// Use no config file
    #[arg(long, global = true, help_heading = CONFIG, conflicts_with = "config")]
    pub no_config: bool,
    /// The ledger of intended drift [default: kcheck-drift.yaml]
    #[arg(long, global = true, help_heading = CONFIG, value_name = "FILE")]
    pub ledger: Option<String>,
    /// Also report regressions against your own files at this commit
    #[arg(long, global = true, help_heading = VERDICT, value_name = "REV")]
    pub since: Option<String>,
}

#[derive(Args)]
pub struct Output {
    /// What makes the exit code 1 [default: error]
    #[arg(long, global = true, help_heading = VERDICT, value_name = "LEVEL", value_delimiter = ',')]
    pub fail_on: Vec<FailOn>,
    /// Hide the findings that this file records
    #[arg(long, global = true, help_heading = VERDICT, value_name = "FILE")]
    pub baseline: Option<String>,
    /// Record today's findings in this file, and exit 0
    #[arg(long, global = true, help_heading = VERDICT, value_name = "FILE")]
    pub write_baseline: Option<String>,
    /// human, short, json, sarif, junit, github, gitlab, markdown or html. Repeat with =FILE to write several
    #[arg(long, global = true, help_heading = OUTPUT, value_name = "FORMAT[=FILE]", value_parser = Target::parse)]
    pub format: Vec<Target>,
    /// Write to a file, instead of standard output
    #[arg(long, short, global = true, help_heading = OUTPUT, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Fold nothing in a long report
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub all: bool,
    /// Print only what fails the run
    #[arg(long, short, global = true, help_heading = OUTPUT)]
    pub quiet: bool,
    /// With auto, only on a terminal and without NO_COLOR
    #[arg(long, global = true, help_heading = OUTPUT, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

#[derive(Clone)]
pub struct Target {
    pub format: Format,
    pub file: Option<PathBuf>,
}

impl Target {
    fn parse(text: &str) -> Result<Self, String> {
        let (name, file) = text
            .split_once('=')
            .map_or((text, None), |(name, file)| (name, Some(file.into())));
        let format = Format::from_str(name, true).map_err(|_| {
            let names = Format::value_variants()
                .iter()
                .filter_map(ValueEnum::to_possible_value);
            format!(
                "it must be one of {}",
                names
                    .map(|name| name.get_name().to_owned())
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        })?;
        Ok(Self { format, file })
    }
}
