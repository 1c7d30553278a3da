//! Nodes as values to print, compare or hash. Nothing that leaves here for a report holds a Secret's value.

use std::hash::BuildHasher;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use foldhash::quality::FixedState;
use serde_json::Value;

use super::Node;
use super::variable;
use crate::redact::HIDDEN;
use crate::template::hole;
use crate::text::shorten;
use crate::yaml::Kind;

/// Decodes as Go does: line breaks are skipped, and unused bits may be set.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const LIKE_GO: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    LIKE_GO.decode(text.replace(['\r', '\n'], "")).ok()
}

impl Node<'_> {
    /// The value for a report: holes as their expressions, and what is secret or private hidden.
    pub fn to_json(self) -> Value {
        match self.is_key() {
            true if self.is_secret_key() => hole::display(&self.value_of_key().shown_name())
                .into_owned()
                .into(),
            _ => self.json(self.is_secret()),
        }
    }

    /// The value with nothing hidden. It must never reach a report.
    pub fn to_plain_json(self) -> Value {
        match self.kind() {
            Kind::List => self.items().map(Self::to_plain_json).collect(),
            Kind::Map => self
                .entries()
                .map(|(key, value)| (key.to_owned(), value.to_plain_json()))
                .collect(),
            Kind::String => self.text().into(),
            Kind::Float if self.float().is_some_and(f64::is_finite) => self.float().into(),
            _ => self.scalar(),
        }
    }

    /// Like `to_plain_json`, for another program's input: a hole is written as a `${NAME}`.
    pub fn to_json_with_variables(self) -> Value {
        match self.kind() {
            Kind::List => self.items().map(Self::to_json_with_variables).collect(),
            Kind::Map => self
                .entries()
                .map(|(key, value)| (variable::from_holes(key), value.to_json_with_variables()))
                .collect(),
            Kind::String => variable::from_holes(self.text()).into(),
            _ => self.to_plain_json(),
        }
    }

    fn json(self, secret: bool) -> Value {
        match self.kind() {
            Kind::Null => Value::Null,
            Kind::Map if secret && self.is_secret_entry() => HIDDEN.into(),
            Kind::List => self.items().map(|item| item.json(secret)).collect(),
            Kind::Map => self
                .entries()
                .map(|(_, value)| {
                    (
                        hole::display(&value.shown_name()).into_owned(),
                        value.json(secret || value.starts_secret()),
                    )
                })
                .collect(),
            _ if secret || self.may_hold_secret() => HIDDEN.into(),
            _ => self
                .private()
                .map_or_else(|| self.scalar(), |private| private.shown.clone().into()),
        }
    }

    fn scalar(self) -> Value {
        match self.kind() {
            Kind::Null | Kind::List | Kind::Map => Value::Null,
            Kind::Bool => self.is_true().into(),
            Kind::Int | Kind::Float => {
                match (self.int(), self.float().filter(|number| number.is_finite())) {
                    (Some(whole), _) => whole.into(),
                    (_, Some(number)) => number.into(),
                    _ => self.text().into(),
                }
            }
            Kind::String => hole::display(self.text()).into_owned().into(),
        }
    }

    /// The value for a message: short, and quoted when it is a string.
    pub fn show(self) -> String {
        match self.to_json() {
            Value::String(text)
                if text == HIDDEN && self.private().is_some() && !self.is_secret() =>
            {
                text
            }
            Value::String(text) if text == HIDDEN => "the value".to_owned(),
            value => shorten(&value.to_string(), 80).into_owned(),
        }
    }

    /// The kind of value, for a message.
    pub fn describe_kind(self) -> &'static str {
        match self.kind() {
            Kind::Null => "null",
            Kind::Bool => "a boolean",
            Kind::Int | Kind::Float => "a number",
            Kind::String => "a string",
            Kind::Map => "a mapping",
            Kind::List => "a list",
        }
    }

    /// Equal for values that are equal as JSON, whatever their spelling or the order of their keys.
    pub fn fingerprint(self) -> u64 {
        let state = FixedState::default();
        match self.kind() {
            Kind::Null => 0,
            Kind::Bool => state.hash_one((1, self.bool())),
            Kind::Int | Kind::Float => {
                state.hash_one((2, self.int(), self.float().map(f64::to_bits)))
            }
            Kind::String => state.hash_one((3, self.text())),
            Kind::List => self
                .items()
                .fold(4, |hash, item| state.hash_one((hash, item.fingerprint()))),
            Kind::Map => self.entries().fold(5, |sum: u64, (key, value)| {
                sum.wrapping_add(state.hash_one((key, value.fingerprint())))
            }),
        }
    }
}
