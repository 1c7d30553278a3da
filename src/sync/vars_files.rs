//! The files that define the variables of the user's templates: those that the user named, and an Ansible role's own.
//!
//! A sync edits them where a template has `{{ web_version }}` and upstream has changed the version in that place. This
//! file finds and parses them, and looks up the scalars that a piece of template code refers to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::files::{View, path_of};
use crate::model::{Bundle, Document, Node};
use crate::project::layout;
use crate::{load, paths, redact};

/// How many levels deep a variable that is made of other variables is followed.
const MOST_LEVELS: usize = 4;

/// The parsed vars files. Where several define a variable, the first wins.
pub struct VarsFiles(Vec<Document>);

impl VarsFiles {
    /// Reads the `named` files, of which the last wins, and then those of the roles that our templates are in.
    /// A file that cannot be read or parsed is left out.
    pub fn read(named: &[String], ours: &Bundle, view: &View) -> Self {
        let mut files: Vec<PathBuf> = named.iter().rev().map(PathBuf::from).collect();
        for role in roles_of(ours) {
            files.extend(vars_files_of_role(&role, view));
        }

        let documents = files.iter().filter_map(|path| parse(path, named, view));
        Self(documents.collect())
    }

    /// Whether the file with this name is one of the vars files.
    pub fn has(&self, name: &str) -> bool {
        self.0
            .iter()
            .any(|document| document.provenance.file().name == name)
    }

    /// The scalars of the variables that template code names, and of the variables that those are made of.
    pub fn named_by(&self, code: &str) -> Vec<Node<'_>> {
        let mut literals = Vec::new();
        let mut to_follow = vec![code];

        for _ in 0..MOST_LEVELS {
            for code in std::mem::take(&mut to_follow) {
                for node in self.values_named_in(code) {
                    if node.text().contains("{{") {
                        to_follow.push(node.text());
                    } else {
                        literals.push(node);
                    }
                }
            }
        }
        literals
    }

    /// The value of each word of the code that is a variable, and all the values below it.
    fn values_named_in(&self, code: &str) -> Vec<Node<'_>> {
        let mut values = Vec::new();

        for word in code.split(|c: char| !c.is_alphanumeric() && c != '_') {
            let Some(variable) = self.find(word) else {
                continue;
            };
            values.push(variable);
            values.extend(variable.descendants());
        }

        values.retain(|node| !node.is_key());
        values
    }

    fn find(&self, name: &str) -> Option<Node<'_>> {
        self.0
            .iter()
            .find_map(|document| document.root().find(name))
    }
}

/// The folders that may be Ansible roles with templates of ours.
fn roles_of(ours: &Bundle) -> BTreeSet<PathBuf> {
    let mut templates: BTreeSet<&str> = BTreeSet::new();
    for object in ours.objects() {
        if let Some(template) = object.document.provenance.template() {
            templates.insert(&template.file.name);
        }
    }

    templates.into_iter().filter_map(role_of).collect()
}

/// The folder of the Ansible role that a template belongs to.
fn role_of(template: &str) -> Option<PathBuf> {
    let path = paths::absolute(path_of(template));
    let role = layout::ansible_role_folder(&path)?;

    Some(paths::from_here(role))
}

/// The variable files of an Ansible role, with `vars` before `defaults` since `vars` takes precedence.
fn vars_files_of_role(role: &Path, view: &View) -> Vec<PathBuf> {
    let mut files = Vec::new();

    for folder in ["vars", "defaults"] {
        for path in view.all_below(&role.join(folder)).unwrap_or_default() {
            if is_main(&path, role) {
                files.push(path);
            }
        }
    }
    files
}

/// Whether Ansible loads a file of a role by itself, as it does `vars/main.yml` and all below `vars/main/`.
fn is_main(path: &Path, role: &Path) -> bool {
    let Ok(in_role) = path.strip_prefix(role) else {
        return false;
    };
    let Some(name) = in_role.iter().nth(1) else {
        return false;
    };

    Path::new(name).file_stem() == Some("main".as_ref())
}

/// Parses a vars file. If it is a private input among the `named` files, its values are marked as private.
fn parse(path: &Path, named: &[String], view: &View) -> Option<Document> {
    let mut file = view.text(path).ok()?;

    let is_private = named
        .iter()
        .any(|name| Path::new(name) == path && view.is_private_input(name));
    if is_private {
        file = redact::as_private(&file);
    }

    load::parse_data(&file).ok().flatten()
}
