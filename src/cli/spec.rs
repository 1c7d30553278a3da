//! `kcheck spec`.

use std::process::ExitCode;

use clap::Subcommand;

use super::args::Output;
use crate::engine;
use crate::failure::Result;
use crate::outcome::Outcome;
use crate::settings::Settings;
use crate::spec::{self, Form};

#[derive(Subcommand)]
pub enum SpecCommand {
    /// Report what the manifests lack, contradict or add
    Check {
        /// YAML, a Markdown page, or that page pasted as text
        spec: String,
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<String>,
    },
    /// Write a spec that the manifests satisfy
    Init {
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

impl SpecCommand {
    pub fn run(&self, settings: &Settings, output: &Output) -> Result<ExitCode> {
        let (Self::Check { paths, .. } | Self::Init { paths, .. }) = self;
        let loaded = super::keep(engine::load(paths, settings)?);
        match self {
            Self::Check { spec, .. } => {
                let read = Outcome {
                    findings: loaded.findings.clone(),
                    files: loaded.bundle.files,
                    objects: loaded.bundle.families().len(),
                    skipped: loaded.bundle.skipped.clone(),
                    ..Outcome::default()
                };
                output.report(engine::with_specs(read, std::slice::from_ref(spec), loaded, settings)?)
            }
            Self::Init { markdown, name, .. } => {
                let is_page = output.output.as_ref().is_some_and(|path| path.extension() == Some("md".as_ref()));
                let form = if *markdown || is_page { Form::Markdown } else { Form::Yaml };
                output.write(spec::write(&loaded.bundle, form, name.as_deref())?)?;
                Ok(super::output::problems(&loaded.findings))
            }
        }
    }
}
