//! Turns what the user named, such as `git:v1:deploy/`, into a view and a path, and a path into its name in reports.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::name;
use super::snapshot::Held;
use super::view::View;
use crate::failure::{Failure, Result};
use crate::paths;

impl View {
    /// The view and path for what the user named, which may be `git:REV:PATH`. What git does not track, such as a
    /// fetched upstream, is read where it lies.
    pub fn locate(&self, named: &str) -> Result<(Self, PathBuf)> {
        match self.find(named)? {
            Some(found) => Ok(found),
            None if name::split_revision(named).is_none() => Ok((self.on_disk(), named.into())),
            None => Err(Failure::new(format!(
                "cannot read {named}: git has no such path there"
            ))),
        }
    }

    /// The view and path that a name such as `git:REV:PATH` stands for. `None` where git has no such path.
    pub fn find(&self, named: &str) -> Result<Option<(Self, PathBuf)>> {
        // A downloaded release is the same at every commit.
        let absolute = paths::absolute(named);
        if paths::aliases::name_of(&absolute).is_some() {
            let view = Self {
                edits: Arc::clone(&self.edits),
                ..self.on_disk()
            };
            return Ok(Some((view, absolute)));
        }

        let (view, path) = match name::split_revision(named) {
            Some(("", path)) if !self.label.is_empty() => (self.clone(), Path::new(path)),
            Some((revision, path)) => (self.at(revision)?, Path::new(path)),
            None => (self.clone(), Path::new(named)),
        };
        let Some(snapshot) = &view.snapshot else {
            return Ok(Some((view, path.to_owned())));
        };
        // A path is taken from the current folder like any other, and failing that from the top, as git takes it.
        let from_top = (name::split_revision(named).is_some() && !path.exists())
            .then(|| snapshot.top().join(path));
        let is_tracked = |path: &PathBuf| {
            matches!(
                snapshot.tracked(&view.real(path)),
                Held::File(..) | Held::Folder
            )
        };
        let ways = [
            (Some(path.to_owned()), None),
            (from_top, Some(snapshot.top().to_owned())),
        ];
        let found = ways
            .into_iter()
            .find_map(|(path, top)| Some((path.filter(is_tracked)?, top)));
        let shortest = |path: PathBuf| {
            if path.is_absolute() {
                paths::from_here(&path)
            } else {
                path
            }
        };
        Ok(found.map(|(path, top)| {
            (
                Self {
                    top,
                    ..view.clone()
                },
                shortest(path),
            )
        }))
    }

    /// Whether git has a path here. The work tree has any.
    pub fn tracks(&self, named: &str) -> bool {
        self.find(named).is_ok_and(|found| found.is_some())
    }

    pub fn name(&self, path: &Path) -> String {
        if let Some(name) = paths::aliases::name_of(path) {
            return name;
        }

        let from_top = self
            .top
            .as_ref()
            .map(|top| paths::relative(top, &paths::absolute(path)));
        let shortest = from_top.or_else(|| path.starts_with("..").then(|| paths::from_here(path)));
        let mut name = paths::display_name(shortest.as_deref().unwrap_or(path));
        name.insert_str(0, &self.label);
        name
    }
}
