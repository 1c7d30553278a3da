//! Gets what kustomize prints for a kustomization, from a cache or from the real program.
//!
//! Within one run of kcheck, each build is done only once. Between runs, its output or failure is cached if its
//! files alone decide it.
//!
//! kustomize builds from a temporary copy of the files (a mirror) if the output is to be cached, or if the
//! files are not as on disk, like those of a commit, or if it gets anything from the store. Otherwise it builds in place.

use std::path::Path;
use std::sync::Arc;

use super::error::KustomizeError;
use super::inputs::Inputs;
use super::kustomization::Kustomization;
use super::supplies::Supplies;
use super::{arguments, empty_schema};
use crate::build::{BuildError, FailureSlot, HELM, shared_fingerprint};
use crate::cache::{self, Digest, Slot};
use crate::files::{Mirror, View};
use crate::helm::UnpackedChart;
use crate::program::{self, Fault};
use crate::settings::Settings;
use crate::text::File;
use crate::{paths, redact};

/// The programs that can build, in the order in which they are tried, each with the arguments that print its version.
const PROGRAMS: [(&str, &[&str]); 2] = [
    ("kustomize", &["version"]),
    ("kubectl", &["version", "--client"]),
];

/// Returns the text of one of the build's files, marked as private if it is.
type ReadFile<'a> = &'a dyn Fn(&Path) -> Option<Arc<File>>;

/// The YAML that kustomize builds. `read` supplies the files whose secret and private values are cut from a failure's
/// message.
pub fn output(
    kustomization: &Kustomization,
    supplies: &Supplies,
    view: &View,
    settings: &Settings,
    read: ReadFile<'_>,
) -> Result<Arc<String>, BuildError> {
    let view = view.with_edits(kustomization.rewritten.clone());
    let mut inputs = Inputs::read(kustomization, &view)?;
    supplies.add_to(&mut inputs);

    let run = Run {
        kustomization,
        supplies,
        view: &view,
        settings,
        inputs,
        arguments: arguments::for_build(kustomization, &supplies.parts, &view, settings),
    };

    let folder = &kustomization.folder;
    let digest = run.inputs.digest(folder, &run.arguments, &view);

    // A failure names the folder, so two folders with the same files do not share a result.
    let key = cache::digest([&digest, folder.as_os_str().as_encoded_bytes()]);
    view.once_with_error(key, || run.cached_or_built(&digest, read))
}

/// One build, ready to be run.
struct Run<'a> {
    kustomization: &'a Kustomization,
    supplies: &'a Supplies,
    view: &'a View,
    settings: &'a Settings,
    inputs: Inputs,
    arguments: Vec<String>,
}

impl Run<'_> {
    fn cached_or_built(&self, digest: &Digest, read: ReadFile<'_>) -> Result<String, BuildError> {
        let slot = self.cache_slot(digest);
        if let Some(text) = slot.as_ref().and_then(Slot::read) {
            return Ok(text);
        }

        if let Some(slot) = &slot
            && let Some(fault) = self.failure_slot(slot).read()
        {
            return Err(self.failure(fault, read));
        }

        if let Some(slot) = &slot
            && let Some(text) = self.build_with_empty_schema()
        {
            slot.write(&text);
            return Ok(text);
        }

        // What is cached is built from just the bytes in its digest, so no other file and no later edit can affect it.
        let mirror = if !self.can_build_in_place() {
            Some(self.inputs.mirror(self.view)?)
        } else if slot.is_some() {
            self.inputs.mirror(self.view).ok()
        } else {
            None
        };

        let built = match (&mirror, &slot) {
            (Some(mirror), Some(slot)) => self.build_and_cache(mirror, slot),
            _ => self.build(mirror.as_ref()),
        };
        built.map_err(|fault| self.failure(fault, read))
    }

    /// `None` if the build may need the schema. A failure is left to the usual build, whose message is about the user's
    /// own text.
    fn build_with_empty_schema(&self) -> Option<String> {
        let fingerprint = shared_fingerprint(&PROGRAMS, self.view, self.settings)?;
        if !empty_schema::suits(&fingerprint) {
            return None;
        }

        let inputs = empty_schema::inputs(self.kustomization, self.view, &self.inputs)?;
        let mirror = inputs.mirror(self.view).ok()?;
        self.build_once(Some(&mirror)).ok()
    }

    fn can_build_in_place(&self) -> bool {
        self.view.is_as_on_disk() && !self.supplies.parts.needs_mirror()
    }

    /// The build's place in the cache. `None` if the digest does not cover all that decides the output.
    fn cache_slot(&self, digest: &Digest) -> Option<Slot> {
        if !self.supplies.is_repeatable() || !self.inputs.are_complete(self.view) {
            return None;
        }
        if self.supplies.charts.is_empty() {
            return crate::build::cache_slot(&PROGRAMS, digest, self.view, self.settings);
        }

        // The version of another Helm than the one on the path is not known.
        let mut arguments = self.arguments.iter();
        if arguments.any(|argument| argument.starts_with("--helm-command")) {
            return None;
        }

        let helm = shared_fingerprint(&HELM, self.view, self.settings)?;
        let digest = cache::digest([digest, helm.as_bytes()]);
        crate::build::cache_slot(&PROGRAMS, &digest, self.view, self.settings)
    }

    fn failure_slot(&self, slot: &Slot) -> FailureSlot {
        let folder = &self.kustomization.folder;
        FailureSlot::beside(slot, &format!("{folder:?} {}", self.can_build_in_place()))
    }

    fn build_and_cache(&self, mirror: &Mirror, slot: &Slot) -> Result<String, Fault> {
        let fault = match self.build(Some(mirror)) {
            Ok(text) => {
                slot.write(&text);
                return Ok(text);
            }
            Err(fault) => fault,
        };

        // The mirror may lack a file that kustomize wants, so the real folder decides.
        if let Fault::Failed(in_mirror) = &fault
            && self.can_build_in_place()
        {
            match self.build(None) {
                Err(Fault::Failed(in_place)) if in_place == *in_mirror => {}
                other_result => return other_result,
            }
        }

        // A random value may make one run fail and not the next.
        if !self.supplies.may_vary() {
            self.failure_slot(slot).write(&fault);
        }
        Err(fault)
    }

    /// Builds in a mirror, or in place if there is none. If a chart's output may vary, builds twice and puts a hole for what
    /// differs.
    fn build(&self, mirror: Option<&Mirror>) -> Result<String, Fault> {
        if !self.supplies.may_vary() {
            return self.build_once(mirror);
        }

        let (second, first) =
            program::together(|| self.build_once(mirror), || self.build_once(mirror));
        Ok(UnpackedChart::mask_volatile(
            &self.supplies.charts,
            &first?,
            &second?,
        ))
    }

    fn build_once(&self, mirror: Option<&Mirror>) -> Result<String, Fault> {
        let folder = match mirror {
            Some(mirror) => mirror.path(&self.kustomization.folder),
            None => paths::as_argument(&self.kustomization.folder),
        };

        let mut printed = self.run_program("kustomize", "build", &folder);
        if matches!(printed, Err(Fault::NotInstalled)) {
            printed = self.run_program("kubectl", "kustomize", &folder);
        }

        match printed {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(fault) => Err(fault.reworded(|message| Mirror::tidy(mirror, message))),
        }
    }

    fn run_program(&self, name: &str, subcommand: &str, folder: &Path) -> Result<Vec<u8>, Fault> {
        let mut command = program::builder(name);
        command.arg(subcommand).args(&self.arguments).arg(folder);
        let no_input = &[];
        program::run(&mut command, no_input, self.settings.timeout)
    }

    /// The failure to report. kustomize may quote its input, so secret and private values are cut from its message.
    fn failure(&self, fault: Fault, read: ReadFile<'_>) -> BuildError {
        let paths = self.kustomization.paths();
        let files: Vec<Arc<File>> = paths.filter_map(|path| read(path)).collect();

        let parts = &self.supplies.parts;
        let fault = fault.reworded(|message| parts.with_addresses(message));
        let redacted = fault.reworded(|message| redact::program_message(message, &files));

        let used_network = parts.first_download().is_some();
        KustomizeError::new(redacted, used_network).into_build_error(self.kustomization)
    }
}
