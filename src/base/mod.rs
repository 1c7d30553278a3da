//! The file in which kcheck keeps a pair's base: upstream as it was at the last sync, without its Secrets' values.
//!
//! Objects are kept as they were read or built, so that reading them needs neither git nor a build. A template is kept
//! as text, since its conditions are compared too. For a fork, upstream's source files follow. `docs/base.md`
//! states the format.

mod mask;
mod read;
mod seal;
mod sources;
mod write;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};
use crate::files::View;
use crate::model::Document;
use crate::text::File;
use crate::{load, policy, yaml};
pub use write::text_of;

/// The version of a base that holds only objects and templates.
const VERSION_OF_OBJECTS: i64 = 1;

/// The version of a base that holds source files too.
const VERSION_WITH_SOURCES: i64 = 2;

/// The last line, so that a file which was cut short is not taken for a smaller release.
const END_MARK: &str = "# The end of the base.";

/// The first document of a base file.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct Header {
    version: i64,
    salt: String,
    /// The names of the files that held objects, and of those that held none. One that changes sides may be damaged.
    files: Vec<String>,
    skipped: Vec<String>,
    /// How many documents follow, in a file that has no end mark. It is not written, since git cannot merge a count.
    #[serde(skip_serializing)]
    documents: Option<usize>,
}

/// A document after the header that is not a Kubernetes object.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
enum Record {
    Template {
        name: String,
        text: String,
    },
    /// The next documents are the forms of one object of a chart, each for these Kubernetes versions.
    Forms(Vec<Vec<String>>),
}

pub struct KeptBase {
    pub file: Arc<File>,
    header: Header,
    /// Where the source files start in the text, if it has any.
    sources_start: Option<usize>,
}

impl KeptBase {
    /// `None` when there is no such file.
    pub fn read(view: &View, named: &str) -> Result<Option<Self>> {
        let (home, path) = view.locate(named)?;
        home.kind(&path)
            .map(|_| Self::parse(view.input(named)?))
            .transpose()
    }

    pub fn parse(file: Arc<File>) -> Result<Self> {
        let first = yaml::split(&file.text)
            .into_iter()
            .next()
            .unwrap_or_default();
        let first = File::new(&file.name, file.text[first].to_owned(), file.encoding);
        let document = load::parse_data(&first).map_err(advise)?;
        let root = document.as_ref().map(Document::root);
        let Some((root, version)) = root.and_then(|root| Some((root, root.get("version").int()?)))
        else {
            return Err(advise(Failure::new(format!(
                "{} has no format version",
                file.name
            ))));
        };
        policy::check_version(
            &file.name,
            Some(version),
            VERSION_WITH_SOURCES,
            "version: 1",
        )?;
        let header =
            serde_json::from_value(root.to_plain_json()).map_err(|error| damaged(&file, error))?;

        let sources_start = file.text.find(&format!("\n{}", sources::SOURCES_MARK));
        Ok(Self {
            file,
            header,
            sources_start: sources_start.map(|line_feed| line_feed + 1),
        })
    }

    /// The text before the source files.
    fn text_of_objects(&self) -> &str {
        let end = self.sources_start.unwrap_or(self.file.text.len());
        &self.file.text[..end]
    }

    fn require_end_mark(&self) -> Result<()> {
        if self.file.text.lines().any(|line| line == END_MARK) {
            Ok(())
        } else {
            Err(damaged(&self.file, "its end is missing"))
        }
    }
}

fn damaged(file: &File, why: impl std::fmt::Display) -> Failure {
    advise(Failure::new(format!("{} is damaged: {why}", file.name)))
}

fn advise(failure: Failure) -> Failure {
    failure.help("restore it from git, or delete it and sync with --base OLD_UPSTREAM")
}
