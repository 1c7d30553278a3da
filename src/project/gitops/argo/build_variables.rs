//! The variables, such as `$ARGOCD_APP_NAME`, that Argo CD fills into some options of a source before it runs a tool.

use std::sync::LazyLock;

use regex::Regex;

use super::application::Application;
use super::not_followed::{Followed, NotFollowed, known_text};
use crate::model::Node;

/// Stands for the commit, which is not made yet. It starts with letters, so no part of it is read as a number.
const REVISION: &str = "abcdef0123456789abcdef0123456789abcdef01";

/// `${NAME}` or `$NAME`. As in a shell, a digit or one of a few signs is a name by itself.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:\{(?<braced>[^}]*)\}|(?<bare>[-*#$@!?0-9]|[A-Za-z0-9_]+))")
        .expect("it is valid")
});

#[derive(Clone, Copy)]
pub struct BuildVariables<'a> {
    pub application: Application<'a>,
    pub source: Node<'a>,
}

impl BuildVariables<'_> {
    /// The text of an option with its variables filled in. `what` names the option.
    pub fn fill(self, option: Node<'_>, what: &str) -> Followed<String> {
        if option.is_unknown() {
            return Err(NotFollowed::unknown(what));
        }
        self.fill_text(option.text(), what)
    }

    pub fn fill_text(self, text: &str, what: &str) -> Followed<String> {
        let mut filled = String::new();
        let mut copied = 0;

        for variable in VARIABLE.captures_iter(text) {
            let whole = variable.get_match();
            filled += &text[copied..whole.start()];
            copied = whole.end();

            let name = variable.name("braced").or(variable.name("bare"));
            match self.value(name.map_or("", |name| name.as_str()), what)? {
                Some(value) => filled += value,
                // Another tool may fill a `${NAME}` before Argo CD sees it.
                None if variable.name("braced").is_some() => {
                    return Err(NotFollowed::unknown(what));
                }
                // Argo CD puts nothing for a variable that it does not have.
                None => {}
            }
        }
        Ok(filled + &text[copied..])
    }

    fn value(&self, name: &str, what: &str) -> Followed<Option<&str>> {
        let application = self.application.0;
        let field = match name {
            "$" => return Ok(Some("$")),
            "ARGOCD_APP_REVISION" => return Ok(Some(REVISION)),
            "ARGOCD_APP_REVISION_SHORT" => return Ok(Some(&REVISION[..7])),
            "ARGOCD_APP_REVISION_SHORT_8" => return Ok(Some(&REVISION[..8])),
            "ARGOCD_APP_NAME" => application.at("metadata.name"),
            "ARGOCD_APP_NAMESPACE" => application.at("spec.destination.namespace"),
            "ARGOCD_APP_PROJECT_NAME" => application.at("spec.project"),
            "ARGOCD_APP_SOURCE_REPO_URL" => self.source.get("repoURL"),
            "ARGOCD_APP_SOURCE_PATH" => self.source.get("path"),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => self.source.get("targetRevision"),
            _ => return Ok(None),
        };
        known_text(field, what).map(Some)
    }
}
