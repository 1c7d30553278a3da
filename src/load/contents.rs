//! What one file, or one build, turned out to hold.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use memchr::memmem::Finder;

use crate::files::Gap;
use crate::finding::Finding;
use crate::model::{Object, Skipped, Standing, Unrendered};
use crate::text::File;

#[derive(Clone, Default)]
pub struct Contents {
    pub families: Vec<Vec<Object>>,
    /// If the families are not to be applied together but checked one by one, the standing of each. Otherwise empty.
    pub standings: Vec<Standing>,
    pub findings: Vec<Finding>,
    /// Faults in the text of a file that is no part of the bundle, and so leaves no gap in it.
    pub findings_apart: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    pub unrendered: Vec<Unrendered>,
    /// Whether it is a chart that nobody installs as it is, and so counts as no release.
    pub is_not_installed: bool,
    pub files: usize,
    pub has_gaps: bool,
    /// Documents with a kind, which were skipped for want of metadata.
    pub configurations: Vec<Object>,
    pub commented: Vec<Arc<File>>,
    /// The files that were skipped without showing that they are meant for something else, such as an empty one.
    pub unreadable: Vec<String>,
    pub gaps: Vec<Gap>,
}

impl Contents {
    /// Records the files that the manifests came from, if there are any.
    pub fn read_from(&mut self, files: &[Arc<File>]) {
        if self.files > 0 {
            self.files = files.len().max(1);
            self.note_comments(files.iter());
        }
    }

    /// Adds an object that is to be checked by itself. No other kind of object may be added.
    pub fn add_apart(&mut self, family: Vec<Object>, standing: Standing) {
        self.families.push(family);
        self.standings.push(standing);
    }

    pub fn note_comments<'a>(&mut self, files: impl Iterator<Item = &'a Arc<File>>) {
        static MARK: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("kcheck:"));
        self.commented.extend(
            files
                .filter(|file| MARK.find(file.text.as_bytes()).is_some())
                .cloned(),
        );
    }

    pub fn unreadable(file: &str, reason: &str) -> Self {
        Self {
            unreadable: vec![file.to_owned()],
            ..Self::skipped(file, reason)
        }
    }

    /// For a file whose content is elsewhere.
    pub fn missing(gap: Gap) -> Self {
        let skipped = Self::skipped(&gap.name, gap.cause.reason());
        Self {
            gaps: vec![gap],
            ..skipped
        }
    }

    /// For a chart that is not meant to be installed as it is, such as a library.
    pub fn not_installed(chart_yaml: &str, reason: &str) -> Self {
        Self {
            is_not_installed: true,
            ..Self::skipped(chart_yaml, reason)
        }
    }

    pub fn skipped(file: &str, reason: &str) -> Self {
        Self {
            skipped: vec![Skipped {
                file: file.to_owned(),
                reason: reason.to_owned(),
            }],
            ..Self::default()
        }
    }
}

/// Groups the forms that one object takes in the variants of a template. Two objects are forms of one when no
/// variant has both, and they share an identity or the line that gives their kind.
pub fn families(objects: Vec<Object>) -> Vec<Vec<Object>> {
    let mut families: Vec<Vec<Object>> = Vec::with_capacity(objects.len());
    if objects
        .iter()
        .all(|object| object.variants == objects[0].variants)
    {
        return objects.into_iter().map(|object| vec![object]).collect();
    }
    let (mut by_key, mut by_line) = (
        HashMap::<String, usize>::default(),
        HashMap::<(String, u32), usize>::default(),
    );
    for object in objects {
        let key = format!("{:?}", object.identity.key());
        let kind_place = object.at("kind").place();
        let line = (kind_place.file.name.clone(), kind_place.span.start);
        let has_room = |index: &usize| {
            families[*index]
                .iter()
                .all(|form| form.variants & object.variants == 0)
        };
        let known = [by_key.get(&key), by_line.get(&line)]
            .into_iter()
            .flatten()
            .copied()
            .find(has_room);
        let index = known.unwrap_or_else(|| {
            families.push(Vec::new());
            families.len() - 1
        });
        by_key.insert(key, index);
        by_line.insert(line, index);
        families[index].push(object);
    }
    families
}
