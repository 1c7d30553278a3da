//! Which nodes are a Secret's values. Of a Secret, only what is known to be harmless is not.

use std::borrow::Cow;

use super::{Node, Provenance};
use crate::redact::{self, HIDDEN, Redacted};
use crate::yaml::Style;

impl<'a> Node<'a> {
    /// Whether this map is a Secret, at any depth: templates and policies hold whole objects.
    fn is_secret_object(self) -> bool {
        // A long mapping is data, not an object, and searching it for every key would be quadratic.
        (self.len() <= 64 || self.id() == 0)
            && self.find("kind").is_some_and(|kind| {
                redact::is_secret_kind(kind.text())
                    || redact::is_secret_type(self.get("type").text())
            })
    }

    /// Whether this field's own key makes it secret.
    pub fn starts_secret(self) -> bool {
        let Some(map) = self.parent() else {
            return false;
        };
        match self.name() {
            "" | "apiVersion" | "kind" | "metadata" | "type" | "immutable" => false,
            name if redact::records_object(name) => true,
            name if redact::is_string_data(name) && map.name() != "properties" => true,
            // A reference to a Secret has its kind too.
            "name" | "namespace" | "group" | "apiGroup" | "key" | "uid" | "optional"
                if map.id() != 0 && map.find("metadata").is_none() =>
            {
                map.name() == "metadata"
                    && !redact::is_metadata_field(self.name())
                    && map.parent().is_some_and(Self::is_secret_object)
            }
            name if map.name() == "metadata" => {
                !redact::is_metadata_field(name) && map.parent().is_some_and(Self::is_secret_object)
            }
            _ => map.is_secret_object(),
        }
    }

    pub fn is_secret(self) -> bool {
        !self.is_key()
            && std::iter::successors(Some(self), |node| node.parent()).any(Self::starts_secret)
    }

    /// Whether a scalar that is no field of a Secret may be or hold one's value all the same: the Secret is damaged,
    /// borrows it, or is written out in it.
    pub(super) fn may_hold_secret(self) -> bool {
        let text = self.text();
        !self.is_key()
            && (redact::holds_secret_manifest(text)
                || match &self.document().provenance {
                    Provenance::Built(tracer) => tracer.gives_to_secret(text),
                    written => {
                        let file = Redacted::new(written.file());
                        file.hides_value_at(&written.place(self.span()).range())
                            || file.gives_to_secret(text)
                    }
                })
    }

    /// Whether this stands for one of a Secret's values, so that even its keys are secret.
    pub(super) fn is_secret_entry(self) -> bool {
        self.parent()
            .is_some_and(|section| redact::is_data(section.name()) && section.starts_secret())
            && self.find("kind").is_none()
    }

    pub(super) fn value_of_key(self) -> Self {
        Self::new(self.document(), self.id() + 1)
    }

    pub(super) fn is_secret_key(self) -> bool {
        self.value_of_key().is_secret()
    }

    /// The name of the field for a report. A slip can make a Secret's value a key, or part of one.
    pub fn shown_name(self) -> Cow<'a, str> {
        let name = self.name();
        // The second is a last line of base64, which an env file's reader splits at its padding.
        let is_blank = self.is_empty() || self.is("PQ==");
        let is_suspect = is_blank || name.contains([':', '=', ' ', '\t']);
        if !is_suspect || !self.is_secret() {
            return name.into();
        }
        let is_alone = match self.document().provenance {
            // kustomize takes a line of an env file that has no `=` as a key.
            Provenance::Built(_) => {
                let is_generated = || redact::is_kustomization(&self.place().file.name);
                is_blank && name.contains(char::is_lowercase) && is_generated()
            }
            _ => {
                self.span().start == self.span().end
                    && self.parent().is_some_and(|map| map.style() != Style::Block)
            }
        };
        match redact::without_value(name) {
            Cow::Borrowed(_) if is_alone && !matches!(name, "data" | "stringData") => HIDDEN.into(),
            shown => shown,
        }
    }
}
