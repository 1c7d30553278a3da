//! Warns of a default of an Ansible role that nothing in the repository reads. Setting it changes nothing.
//!
//! Ansible reads variables in templates, conditions and plug-ins alike. So any use of the name counts as reading it,
//! except in prose and where it is given a value.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::role::{Role, is_yaml, yaml_files};
use crate::files::View;
use crate::finding::{Finding, rule};
use crate::load;
use crate::model::Node;
use crate::text::File;

rule!(UNREAD_DEFAULT = "unread-default", Warning);

/// The files that may read a variable, besides all that are in a `templates` folder.
const CODE_EXTENSIONS: [&str; 7] = ["yml", "yaml", "j2", "jinja", "jinja2", "py", "ini"];

/// What a line has that looks up a variable by a computed name.
const LOOKUPS: [&str; 5] = ["vars[", "vars.get(", "vars'", "vars\"", "varnames"];

/// A shorter word on such a line starts or ends a name by chance.
const MIN_FRAGMENT_LENGTH: usize = 4;

/// The names that a repository's code uses.
#[derive(Default)]
struct Uses<'a> {
    names: HashSet<&'a str>,
    /// The starts and ends of computed names, such as `_port` in `vars[name + '_port']`.
    fragments: HashSet<&'a str>,
}

pub fn find(roles: &[Role<'_>], top: &Path, view: &View) -> Vec<Finding> {
    let mut findings = Vec::new();
    let Some(code) = code_below(top, view) else {
        return findings;
    };
    let mut uses = Uses::default();
    for file in &code {
        uses.add(file);
    }

    for role in roles {
        for file in yaml_files(&role.folder.join("defaults"), view) {
            let Ok(Some(defaults)) = load::parse_data(&file) else {
                continue;
            };

            for (name, value) in defaults.root().entries() {
                if !uses.may_read(name) && !has_anchor(value) {
                    let place = value.key().unwrap_or(value).place();
                    let message = format!("no task or template reads {name}");
                    let mut finding = Finding::new(UNREAD_DEFAULT, place, message);
                    finding.help("setting it does nothing: use it, or remove it");
                    findings.push(finding);
                }
            }
        }
    }
    findings
}

/// `None` if the files cannot be listed, so that any of them may read anything.
fn code_below(top: &Path, view: &View) -> Option<Vec<Arc<File>>> {
    let mut paths = view.list(top, None).ok()?.files;
    paths.retain(|path| {
        let extension = path.extension().unwrap_or_default();
        CODE_EXTENSIONS.iter().any(|it| extension == *it) || path.iter().any(|it| it == "templates")
    });
    view.prepare(paths.iter().map(|path| &**path));

    let files = paths.iter().filter_map(|path| view.text(path).ok());
    Some(files.collect())
}

impl<'a> Uses<'a> {
    fn add(&mut self, file: &'a File) {
        let is_yaml = is_yaml(Path::new(&file.name));

        for line in file.text.lines() {
            let mut code = line.trim_start();
            if is_yaml && !code.contains("{{") && code.starts_with('#') {
                continue;
            }
            if is_yaml
                && let Some((key, value)) = code.split_once(':')
                && key.chars().all(is_in_name)
            {
                code = value;
            }

            let words = code.split(|letter| !is_in_name(letter));
            self.names.extend(words.clone());

            if LOOKUPS.iter().any(|lookup| code.contains(lookup)) {
                let fragments = words.filter(|it| it.starts_with('_') || it.ends_with('_'));
                self.fragments
                    .extend(fragments.filter(|it| it.len() >= MIN_FRAGMENT_LENGTH));
            }
        }
    }

    fn may_read(&self, name: &str) -> bool {
        let is_part = |fragment: &&str| name.starts_with(fragment) || name.ends_with(fragment);

        // Ansible itself reads the variables with its name.
        name.starts_with("ansible_")
            || self.names.contains(name)
            || self.fragments.iter().any(is_part)
    }
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// A value with an anchor is there to be copied.
fn has_anchor(value: Node<'_>) -> bool {
    let place = value.key().unwrap_or(value).place();
    let after_key = place.file.text.get(place.range().end..).unwrap_or_default();
    after_key.trim_start_matches([':', ' ']).starts_with('&')
}
