//! Reads a folder as Flux does.
//!
//! A folder with a kustomization file is that kustomization. In any other, Flux takes each YAML file at any depth, but
//! takes a subfolder with a kustomization whole and looks no deeper. It never sees what `.sourceignore` names, and it
//! fails on a YAML file that is no manifest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::build::BUILD_FAILED;
use crate::files::View;
use crate::finding::Finding;
use crate::kustomize::{Kustomization, kustomization};
use crate::load::resemblance;
use crate::model::{Document, Object};
use crate::paths;
use crate::project::gitops::deployed::GitOpsContext;
use crate::project::gitops::this_repository::Confidence;
use crate::project::source::{Build, Source};
use crate::text::{File, Place};

const IGNORE_FILE: &str = ".sourceignore";

/// The YAML that Flux leaves out of a GitRepository that has no `spec.ignore`.
const IGNORED_BY_DEFAULT: [&str; 12] = [
    ".github/",
    ".circleci/",
    ".travis.yml",
    ".gitlab-ci.yml",
    "appveyor.yml",
    ".drone.yml",
    "cloudbuild.yaml",
    "codeship-services.yml",
    "codeship-steps.yml",
    ".goreleaser.yml",
    ".sops.yaml",
    ".flux.yaml",
];

/// The folder that a Flux Kustomization names.
pub struct Folder<'a> {
    pub path: &'a Path,
    pub context: GitOpsContext<'a>,
    /// The source that it is in, if the repository has that object.
    pub git_repository: Option<&'a Object>,
    pub confidence: Confidence,
}

impl Folder<'_> {
    /// The files and kustomizations that Flux builds, and what it refuses.
    pub fn sources(&self) -> Vec<Source> {
        if let Some(source) = self.kustomization_in(self.path) {
            return vec![source];
        }

        let view = self.context.view;
        let Ok(listing) = view.list(self.path, self.context.excludes) else {
            return Vec::new();
        };
        let ignored = IgnoreRules::new(self, &listing.files);

        let mut files = listing.files;
        files.retain(|file| is_read_by_flux(file) && !ignored.cover(file));
        view.prepare(files.iter().map(PathBuf::as_path));

        let subfolders = outermost_kustomizations(&files);
        let mut sources = Vec::new();
        for subfolder in &subfolders {
            sources.extend(self.kustomization_in(subfolder));
        }
        for file in &files {
            if !subfolders.iter().any(|folder| file.starts_with(folder)) {
                sources.extend(self.manifest(file));
            }
        }
        sources
    }

    fn kustomization_in(&self, folder: &Path) -> Option<Source> {
        let view = self.context.view;
        if let Some(kustomization) = Kustomization::in_folder(view, folder) {
            return Some(Source::Build(Build::Kustomization(kustomization)));
        }

        // A file of that name which is no kustomization holds Flux's own object of the kind Kustomization.
        let file = view.text(&kustomization::file_in(view, folder)?).ok()?;
        self.refusal(
            &file,
            "Flux reads a file of this name as kustomize's own, and fails on the Flux object in it",
            "give the file another name",
        )
    }

    fn manifest(&self, path: &Path) -> Option<Source> {
        // A file that cannot be read is reported when it is read to be checked.
        let Ok(file) = self.context.view.text(path) else {
            return Some(Source::File(path.to_owned()));
        };
        if resemblance::is_manifest(&file.text) {
            return Some(Source::File(path.to_owned()));
        }
        if is_empty(&file) {
            return None;
        }

        let folder = paths::display_name(self.path);
        self.refusal(
            &file,
            &format!("Flux reads every YAML file in {folder}, and fails on this one, which is no manifest"),
            "move it, name it in .sourceignore, or give the folder a kustomization.yaml",
        )
    }

    /// `None` unless it is sure that Flux gets these very files. A fork or an image may hold others.
    fn refusal(&self, file: &Arc<File>, message: &str, help: &str) -> Option<Source> {
        if self.confidence != Confidence::Sure || self.git_repository.is_none() {
            return None;
        }

        let mut finding = Finding::new(BUILD_FAILED, Place::new(file, 0..0), message);
        finding.help(help);
        Some(Source::Refused(Arc::new(finding)))
    }
}

fn is_read_by_flux(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    extension == "yaml" || extension == "yml" || kustomization::is_kustomization_file(file)
}

/// Whether a file holds only comments, if anything.
fn is_empty(file: &Arc<File>) -> bool {
    let Ok(documents) = Document::all_in(file) else {
        return false;
    };
    documents.iter().all(|document| document.root().is_empty())
}

/// The folders with a kustomization file that lie in no other such folder.
fn outermost_kustomizations(files: &[PathBuf]) -> Vec<&Path> {
    let mut folders: Vec<&Path> = files
        .iter()
        .filter(|file| kustomization::is_kustomization_file(file))
        .filter_map(|file| file.parent())
        .collect();

    // In this order, the folders below a folder come right after it.
    folders.sort();
    folders.dedup_by(|folder, earlier| folder.starts_with(earlier));
    folders
}

/// The patterns that keep files out of what Flux gets. Of two that match a file, the later decides.
struct IgnoreRules(Vec<Gitignore>);

impl IgnoreRules {
    /// `files` are those below the folder.
    fn new(folder: &Folder<'_>, files: &[PathBuf]) -> Self {
        let view = folder.context.view;
        let top = paths::absolute(&folder.context.repository.top);
        let own_patterns = folder
            .git_repository
            .and_then(|source| source.at("spec.ignore").str());

        let mut rules = Self(Vec::new());
        if own_patterns.is_none() {
            rules.add(&top, &IGNORED_BY_DEFAULT.join("\n"));
        }

        let absolute = paths::absolute(folder.path);
        let above = absolute.ancestors().skip(1);
        let mut above: Vec<&Path> = above.take_while(|it| it.starts_with(&top)).collect();
        above.reverse();
        for parent in above {
            rules.add_file(view, &paths::from_here(&parent.join(IGNORE_FILE)));
        }
        for file in files.iter().filter(|file| file.ends_with(IGNORE_FILE)) {
            rules.add_file(view, file);
        }

        if let Some(patterns) = own_patterns {
            rules.add(&top, patterns);
        }
        rules
    }

    fn add_file(&mut self, view: &View, path: &Path) {
        if view.is_file(path)
            && let Ok(file) = view.text(path)
            && let Some(folder) = paths::absolute(path).parent()
        {
            self.add(folder, &file.text);
        }
    }

    fn add(&mut self, folder: &Path, patterns: &str) {
        let mut builder = GitignoreBuilder::new(folder);
        for line in patterns.lines() {
            // A pattern that is not well formed matches nothing in Flux either.
            let _ = builder.add_line(None, line);
        }
        self.0.extend(builder.build());
    }

    fn cover(&self, file: &Path) -> bool {
        let file = paths::absolute(file);

        for rules in self.0.iter().rev() {
            if !file.starts_with(rules.path()) {
                continue;
            }

            let is_folder = false;
            let verdict = rules.matched_path_or_any_parents(&file, is_folder);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}
