//! A name in one of the user's kustomizations or patches that upstream has since renamed or removed, and the finding
//! for it.

use super::object_history::ObjectHistory;
use crate::finding::{Finding, Severity};
use crate::kustomize::INEFFECTIVE_EDIT;
use crate::model::{Node, Object};

/// Text of ours that names something as the base had it. The base is the release of upstream that we last followed.
pub struct StaleReference<'a> {
    /// The text in our file.
    pub node: Node<'a>,
    /// What the text must say to have its old effect. `None` if no text would have that effect.
    pub replacement: Option<String>,
    /// The object in the base.
    pub base: &'a Object,
    message: String,
    /// False where the text may have been brought up to date already.
    pub(super) is_sure: bool,
}

impl<'a> StaleReference<'a> {
    pub(super) fn new(
        node: Node<'a>,
        history: &ObjectHistory<'a>,
        replacement: Option<String>,
        message: String,
    ) -> Self {
        Self {
            node,
            replacement,
            base: history.base,
            message,
            is_sure: true,
        }
    }

    /// Whether a finding is lint's warning that the entry with this reference does nothing.
    pub fn explains(&self, finding: &Finding) -> bool {
        if finding.rule != INEFFECTIVE_EDIT {
            return false;
        }
        if finding.place.file.name != self.node.place().file.name {
            return false;
        }

        let entry = self.node.parent().unwrap_or(self.node);
        let start = entry.key().unwrap_or(entry).span().start;
        let end = entry.span().end;
        (start..end).contains(&finding.place.span.start)
    }

    pub fn finding(&self) -> Finding {
        let severity = if self.is_sure {
            Severity::Error
        } else {
            Severity::Warning
        };
        let help = match &self.replacement {
            Some(replacement) => format!("write {replacement} here"),
            None => "point it at what upstream has now, or remove it".to_owned(),
        };

        let mut finding = Finding::new(INEFFECTIVE_EDIT, self.node.place(), &self.message);
        finding.level(severity);
        finding.related(self.base.place(), "upstream before");
        finding.help(help);
        finding
    }
}
