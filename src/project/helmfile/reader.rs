//! Reads and renders the files that a helmfile names, and notes each path so that an edit to it is seen.
//!
//! Only files of the repository are read. The text of one that git does not track is private, and so counts as unknown.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;

use super::obstruction::{Obstruction, Result};
use super::value::{Parser, Value};
use crate::build::private_files::is_left_out;
use crate::files::View;
use crate::model::{Document, Expanded, Node, Obstacle, Provenance};
use crate::template::helmfile::{self, Files};
use crate::template::{self, Dialect, Expansion, Vars, hole};
use crate::text::{File, Place, glob_matches};
use crate::yaml::{self, ProblemKind};
use crate::{load, paths, redact};

pub struct Reader<'a> {
    pub view: &'a View,
    /// The real path of the repository's top.
    top: &'a Path,
    /// The helmfile that the user runs.
    root_file: &'a Path,
    reads: RefCell<BTreeSet<PathBuf>>,
}

/// The documents that a text comes to, for each way in which its undecided conditions may go. There is at least one.
pub type Outcomes = Vec<Vec<Value>>;

impl<'a> Reader<'a> {
    pub fn new(view: &'a View, top: &'a Path, root_file: &'a Path) -> Self {
        Self {
            view,
            top,
            root_file,
            reads: RefCell::default(),
        }
    }

    /// A reader with the reads so far, whose further reads are its own.
    pub fn fork(&self) -> Self {
        Self {
            reads: self.reads.clone(),
            ..*self
        }
    }

    pub fn reads(&self) -> Vec<PathBuf> {
        self.reads.borrow().iter().cloned().collect()
    }

    pub fn note(&self, path: &Path) {
        self.reads.borrow_mut().insert(path.to_owned());
    }

    /// The path that a helmfile in `folder` means, if that is in the repository.
    pub fn locate(&self, folder: &Path, named: &str) -> Result<PathBuf> {
        if hole::has_holes(named) {
            return Err(Obstruction::unknown("the path of a file"));
        }

        let path = paths::from_here(&folder.join(named));
        let is_remote = named.contains("://") || named.contains("::");
        if is_remote || !self.view.real(&path).starts_with(self.top) {
            let reason = "it needs a file that is not in this repository";
            return Err(Obstruction::new(Obstacle::RemoteSource, reason));
        }
        Ok(path)
    }

    /// The files that a path with any `*` in it stands for, in order.
    pub fn matches(&self, folder: &Path, named: &str) -> Result<Vec<PathBuf>> {
        let pattern = self.locate(folder, named)?;
        if named.contains(['?', '[']) {
            let reason = "a path has a pattern other than *";
            return Err(Obstruction::new(Obstacle::UnknownInput, reason));
        }
        if !named.contains('*') {
            self.note(&pattern);
            let exists = self.view.kind(&pattern).is_some();
            return Ok(if exists { vec![pattern] } else { Vec::new() });
        }

        let is_fixed = |ancestor: &&Path| !ancestor.to_string_lossy().contains('*');
        let start = pattern.ancestors().find(is_fixed).unwrap_or(folder);
        let listing = self.view.list(&paths::from_here(start), None);

        let mut files = Vec::new();
        for file in listing.unwrap_or_default().files {
            let file = paths::tidy(&file);
            if fits(&pattern, &file) {
                self.note(&file);
                files.push(file);
            }
        }
        files.sort();
        Ok(files)
    }

    /// Like `matches`, but it fails on finding nothing unless a `missingFileHandler` allows that.
    pub fn existing(&self, folder: &Path, named: &str, handler: &str) -> Result<Vec<PathBuf>> {
        let files = self.matches(folder, named)?;
        if files.is_empty() && matches!(handler, "" | "Error") {
            let name = paths::display_name(&folder.join(named));
            return Err(Obstruction::failed(format!("there is no file {name}")));
        }
        Ok(files)
    }

    pub fn is_private(&self, path: &Path) -> bool {
        !self.view.is_tracked(path)
            && (self.view.is_tracked(self.root_file)
                || is_left_out(self.view, path, self.root_file))
    }

    pub fn file(&self, path: &Path) -> Result<Arc<File>> {
        self.note(path);
        if !self.view.real(path).starts_with(self.top) {
            let reason = "it needs a file that is not in this repository";
            return Err(Obstruction::new(Obstacle::RemoteSource, reason));
        }

        match self.view.text(path) {
            Ok(file) if self.is_private(path) => Ok(redact::as_private(&file)),
            Ok(file) => Ok(file),
            Err(_) => Err(Obstruction::failed(format!(
                "{} cannot be read",
                self.view.name(path)
            ))),
        }
    }

    /// The documents in a range of a file that is no template.
    pub fn parse(
        &self,
        file: &Arc<File>,
        part: Range<usize>,
        parser: Parser,
    ) -> Result<Vec<Value>> {
        let text = Arc::new(file.text[part.clone()].to_owned());
        let own_file = File::new(&file.name, text.to_string(), file.encoding);
        let provenance = Provenance::Plain(own_file);

        documents(&text, &provenance, parser, &|place| {
            shifted(place, file, part.start)
        })
        .map_err(|(place, message)| Obstruction::syntax_error(place, &message))
    }

    /// Renders a range of a template, whose own paths start from `folder`.
    pub fn render(
        &self,
        file: &Arc<File>,
        part: Range<usize>,
        folder: &Path,
        data: &Json,
        parser: Parser,
    ) -> Result<Outcomes> {
        let own_file = File::new(
            &file.name,
            file.text[part.clone()].to_owned(),
            file.encoding,
        );
        let in_file = |place| shifted(place, file, part.start);

        let expansion = self.expand(&own_file.text, folder, data).map_err(|error| {
            let place = in_file(Place::new(&own_file, error.span));
            if error.limit {
                Obstruction::failed(format!("{place}: {}", error.message))
            } else {
                Obstruction::syntax_error(place, &error.message)
            }
        })?;

        let branches = Arc::new(expansion.branches);
        let tags = Arc::new(expansion.tags);
        let mut outcomes = Vec::new();
        for variant in expansion.variants {
            let provenance = Provenance::Expanded(Arc::new(Expanded {
                file: Arc::clone(&own_file),
                dialect: Dialect::Go,
                map: variant.map,
                branches: Arc::clone(&branches),
                tags: Arc::clone(&tags),
            }));

            // The fault may be due to a hole, or to a value that the command line replaces, so it is no finding.
            match documents(&Arc::new(variant.text), &provenance, parser, &in_file) {
                Ok(documents) => outcomes.push(documents),
                Err((place, _)) => {
                    let reason = format!("{place} does not render to YAML with the known values");
                    return Err(Obstruction::failed(reason));
                }
            }
        }
        Ok(outcomes)
    }

    /// Renders a template that is one field of a release. The result is a hole unless it is settled.
    pub fn render_field(&self, text: &str, folder: &Path, data: &Json) -> String {
        if !text.contains("{{") {
            return text.to_owned();
        }

        let variants = self.expand(text, folder, data).map(|it| it.variants);
        match variants.as_deref() {
            Ok([only]) if !only.text.contains(hole::SPLICE) => only.text.clone(),
            _ => hole::marker(""),
        }
    }

    fn expand(
        &self,
        text: &str,
        folder: &Path,
        data: &Json,
    ) -> std::result::Result<Expansion, template::Error> {
        let mut helper_files = Vec::new();
        if text.contains("include") || text.contains("template ") || text.contains("tpl") {
            for path in self.matches(folder, "_*.tpl").unwrap_or_default() {
                helper_files.extend(self.file(&path));
            }
        }

        let helpers: Vec<&str> = helper_files.iter().map(|file| file.text.as_str()).collect();
        let files = FilesFrom {
            reader: self,
            folder,
        };
        helmfile::expand(text, data, &helpers, &files)
    }
}

/// Whether each part of a path fits that of a pattern.
fn fits(pattern: &Path, path: &Path) -> bool {
    let mut pairs = pattern.iter().zip(path);
    pattern.iter().count() == path.iter().count()
        && pairs.all(|(glob, name)| glob_matches(&glob.to_string_lossy(), &name.to_string_lossy()))
}

/// A place in a part of a file, as a place in the whole file.
fn shifted(place: Place, file: &Arc<File>, part_start: usize) -> Place {
    let range = place.range();
    Place {
        precision: place.precision,
        ..Place::new(file, part_start + range.start..part_start + range.end)
    }
}

/// The documents of a text that are not empty, or its first syntax error.
fn documents(
    text: &Arc<String>,
    provenance: &Provenance,
    parser: Parser,
    in_file: &dyn Fn(Place) -> Place,
) -> std::result::Result<Vec<Value>, (Place, String)> {
    let place_of = |node: Node<'_>| in_file(node.place());
    let mut values = Vec::new();

    for chunk in yaml::split(text) {
        let parsed = yaml::parse(text, chunk.clone());
        for problem in parsed.problems {
            if matches!(problem.kind, ProblemKind::Syntax | ProblemKind::Limit) {
                return Err((in_file(provenance.place(problem.span)), problem.message));
            }
        }

        let count_before = values.len();
        for tree in parsed.trees {
            let document = Document::new(tree, text, provenance.clone());
            let document = load::resolve_holes(document, chunk.clone(), &Vars::new());
            if document.root().exists() {
                values.push(Value::of(document.root(), parser, &place_of));
            }
        }

        // Lines that are left to a hole read as comments.
        if values.len() == count_before && text[chunk].contains(hole::SPLICE) {
            let start = in_file(Place::new(provenance.file(), 0..0));
            values.push(Value::unknown(&start));
        }
    }
    Ok(values)
}

/// The repository's files, as a template in one folder sees them.
struct FilesFrom<'a> {
    reader: &'a Reader<'a>,
    folder: &'a Path,
}

impl FilesFrom<'_> {
    fn locate(&self, named: &str) -> Option<PathBuf> {
        let path = self.reader.locate(self.folder, named).ok()?;
        self.reader.note(&path);
        Some(path)
    }
}

impl Files for FilesFrom<'_> {
    fn read(&self, named: &str) -> Option<String> {
        let path = self.locate(named)?;
        if self.reader.is_private(&path) {
            return None;
        }
        Some(self.reader.file(&path).ok()?.text.to_string())
    }

    fn is_file(&self, named: &str) -> Option<bool> {
        Some(self.reader.view.is_file(&self.locate(named)?))
    }

    fn is_folder(&self, named: &str) -> Option<bool> {
        Some(self.reader.view.is_folder(&self.locate(named)?))
    }

    fn list(&self, named: &str) -> Option<Vec<String>> {
        let files = self.reader.matches(&self.locate(named)?, "*").ok()?;
        let names = files.iter().filter_map(|file| file.file_name());
        let from_template = |name| paths::display_name(&Path::new(named).join(name));
        Some(names.map(from_template).collect())
    }
}
