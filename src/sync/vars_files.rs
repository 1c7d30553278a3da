//! The files that give our templates their variables: those that the user named, and an Ansible role's own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::files::{View, path_of};
use crate::load;
use crate::model::{Bundle, Document, Node};
use crate::redact;

/// How far a variable that is made of others is followed.
const MOST_STEPS: usize = 4;

/// The one that wins is first.
pub struct VarsFiles(Vec<Document>);

/// The variable files of an Ansible role, with `vars` before `defaults` since it wins.
fn of_role(role: &Path, view: &View) -> Vec<PathBuf> {
    let is_main = |path: &PathBuf| {
        let below = path
            .strip_prefix(role)
            .ok()
            .and_then(|it| it.iter().nth(1))
            .map(Path::new);
        below.is_some_and(|it| it.file_stem() == Some("main".as_ref()))
    };
    let files = ["vars", "defaults"]
        .into_iter()
        .flat_map(|folder| view.all_below(&role.join(folder)).unwrap_or_default());
    files.filter(is_main).collect()
}

impl VarsFiles {
    pub fn read(named: &[String], ours: &Bundle, view: &View) -> Self {
        let templates = ours
            .objects()
            .iter()
            .filter_map(|object| object.document.provenance.template());
        let templates: BTreeSet<&str> = templates.map(|template| &template.file.name[..]).collect();
        let role_of = |name: &str| {
            let path = crate::paths::absolute(path_of(name));
            Some(crate::paths::from_here(
                path.ancestors()
                    .find(|folder| folder.ends_with("templates"))?
                    .parent()?,
            ))
        };
        let roles: BTreeSet<PathBuf> = templates.into_iter().filter_map(role_of).collect();
        let paths = named
            .iter()
            .rev()
            .map(PathBuf::from)
            .chain(roles.iter().flat_map(|role| of_role(role, view)));
        let read = |path: PathBuf| {
            let file = view.text(&path).ok()?;
            let is_private = named
                .iter()
                .any(|name| Path::new(name) == path && view.is_private_input(name));
            load::parse_data(&if is_private {
                redact::as_private(&file)
            } else {
                file
            })
            .ok()?
        };
        Self(paths.filter_map(read).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0
            .iter()
            .any(|document| document.provenance.file().name == name)
    }

    /// The scalars of the variables that template code names, and of those that they are made of.
    pub fn named_by(&self, code: &str) -> Vec<Node<'_>> {
        let (mut found, mut codes) = (Vec::new(), vec![code]);
        for _ in 0..MOST_STEPS {
            let names = codes
                .iter()
                .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'));
            let values = names.filter_map(|name| {
                self.0
                    .iter()
                    .find_map(|document| document.root().find(name))
            });
            let scalars = values
                .flat_map(|it| [it].into_iter().chain(it.descendants()))
                .filter(|it| !it.is_key());
            let (made, plain): (Vec<Node<'_>>, Vec<_>) =
                scalars.partition(|it| it.text().contains("{{"));
            found.extend(plain);
            codes = made.into_iter().map(Node::text).collect();
        }
        found
    }
}
