//! One value against one schema: its type, its choices, and the schemas that are combined for it.

use std::fmt::Display;

use super::formats;
use crate::catalog::Type;
use crate::model::Node;
use crate::text::{closest, list};
use crate::validate::check::{Check, subject};
use crate::validate::schema::wrong_type;
use crate::validate::{INVALID_VALUE, holes};
use crate::yaml::Kind;

pub struct SchemaWalk<'w, 'f, 'o> {
    pub check: &'w mut Check<'f, 'o>,
    pub root: Node<'w>,
    pub prunes: bool,
    pub drops_status: bool,
    pub is_default: bool,
    /// Set while an alternative is tried, whose faults are not reported.
    trial: Option<Fit>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    Unknown,
    Yes,
}

impl<'w, 'f, 'o> SchemaWalk<'w, 'f, 'o> {
    pub fn new(root: Node<'w>, check: &'w mut Check<'f, 'o>) -> Self {
        Self {
            check,
            root,
            prunes: true,
            drops_status: false,
            is_default: false,
            trial: None,
        }
    }

    pub fn is_root(&self, node: Node<'_>) -> bool {
        !self.is_default && is_same(node, self.root)
    }

    /// Notes a fault, and gives the place to report it unless an alternative is being tried.
    pub fn fault(&mut self) -> Option<&mut Check<'f, 'o>> {
        self.trial = self.trial.and(Some(Fit::No));
        self.trial.is_none().then_some(self.check)
    }

    pub fn invalid(&mut self, node: Node<'_>, fault: impl Display) {
        if let Some(check) = self.fault() {
            check.invalid(node, fault);
        }
    }

    pub fn doubt(&mut self) {
        self.trial = self.trial.min(Some(Fit::Unknown));
    }

    pub fn fit(&mut self, node: Node<'_>, schema: Node<'_>, shape: Node<'_>) -> Fit {
        let outer = self.trial.replace(Fit::Yes);
        self.value(node, schema, shape);
        std::mem::replace(&mut self.trial, outer).unwrap_or(Fit::Unknown)
    }

    /// `shape` gives the defaults and the known fields. It differs from `schema` only below `allOf` and its like.
    pub fn value(&mut self, node: Node<'_>, schema: Node<'_>, shape: Node<'_>) {
        if node.is_open() || schema.is_open() {
            self.doubt();
        }
        if node.is_unknown() {
            return self.with_holes(node, schema);
        }
        if !schema.is_map() || !self.has_type(node, schema) {
            return;
        }
        match node.kind() {
            Kind::Map => self.mapping(node, schema, shape),
            Kind::List => self.list(node, schema, shape),
            Kind::String => self.string(node, schema),
            Kind::Int | Kind::Float => self.number(node, schema),
            Kind::Bool | Kind::Null => {}
        }
        for (keyword, argument) in schema.entries() {
            match keyword {
                _ if argument.is_unknown() => self.doubt(),
                "enum" => self.choice(node, argument),
                _ if !node.exists() => {}
                "allOf" => argument
                    .items()
                    .for_each(|part| self.value(node, part, shape)),
                "anyOf" | "oneOf" if argument.len() > 0 => self.alternatives(node, argument, shape),
                "not" if argument.is_map() => match self.fit(node, argument, shape) {
                    Fit::Yes => {
                        if let Some(check) = self.fault() {
                            check.invalid(node, format!("must not match {}", argument.show()));
                        }
                    }
                    Fit::Unknown => self.doubt(),
                    Fit::No => {}
                },
                _ => {}
            }
        }
    }

    /// The faults that no value in its holes would mend.
    fn with_holes(&mut self, node: Node<'_>, schema: Node<'_>) {
        let Some(text) = holes::pattern_of(node) else {
            return;
        };
        let (ty, wanted) = match schema.get("type").text() {
            _ if may_be_true(schema.get("x-kubernetes-int-or-string")) => (Type::Any, ""),
            "integer" => (Type::Int64, "a whole number"),
            "number" => (Type::Number, "a number"),
            "boolean" => (Type::Bool, "true or false"),
            "array" => (Type::List(&Type::Any), "a list"),
            "object" => (Type::Map(&Type::Any), "a mapping"),
            _ => (Type::Any, ""),
        };
        let choices = schema.get("enum");
        let may_be_chosen = |choice: Node<'_>| {
            choice
                .str()
                .is_none_or(|choice| holes::may_read(node, choice))
        };
        let length = i64::try_from(holes::written(text).count()).unwrap_or(i64::MAX);
        if !holes::may_have_type(node, ty) {
            self.fault()
                .into_iter()
                .for_each(|check| wrong_type(node, wanted, check));
        } else if choices.len() > 0 && !choices.is_open() && !choices.items().any(may_be_chosen) {
            let shown: Vec<String> = choices.items().map(Node::show).collect();
            self.invalid(node, format!("must be {}", list(&shown, "or")));
        } else if let Some(most) = schema.get("maxLength").int().filter(|most| length > *most) {
            self.invalid(
                node,
                format!("has at least {length} characters, and may have {most}"),
            );
        }
    }

    fn has_type(&mut self, node: Node<'_>, schema: Node<'_>) -> bool {
        let is_int_or_string = schema.get("x-kubernetes-int-or-string").is_true();
        let (has_type, wanted) = match schema.get("type").text() {
            _ if is_int_or_string => (
                node.int().is_some() || node.str().is_some(),
                "a whole number or a string",
            ),
            // The server's type check lets a list through where a string has a format.
            "string"
                if node.is_list()
                    && formats::named(schema.get("format").text(), self.check).is_some() =>
            {
                return true;
            }
            "string" => (node.str().is_some(), "a string"),
            "integer" => (node.int().is_some(), "a whole number"),
            "number" => (node.float().is_some(), "a number"),
            "boolean" => (node.bool().is_some(), "true or false"),
            "array" => (node.is_list(), "a list"),
            "object" => (node.is_map(), "a mapping"),
            _ => return true,
        };
        let has_type = has_type || !node.exists() && may_be_true(schema.get("nullable"));
        if !has_type && let Some(check) = self.fault() {
            wrong_type(node, wanted, check);
        }
        has_type
    }

    fn choice(&mut self, node: Node<'_>, choices: Node<'_>) {
        if choices.len() == 0 {
            return;
        }
        let print = node.fingerprint();
        let is_chosen = |choice: Node<'_>| match (choice.int(), node.float()) {
            // The server converts a number to the type of the choice.
            (Some(whole), Some(number)) => node.int().unwrap_or(number as i64) == whole,
            _ => choice.fingerprint() == print,
        };
        if choices.items().any(is_chosen) {
            return;
        }
        // Defaults inside a collection might make it equal to a choice.
        let may_change = (node.is_map() || node.is_list())
            && choices
                .parent()
                .is_some_and(|schema| schema.descendants().any(|key| key.is("default")));
        if may_change || !choices.is_fully_known() || !node.is_fully_known() {
            self.doubt();
        } else if let Some(check) = self.fault() {
            let shown: Vec<String> = choices.items().map(Node::show).collect();
            let meant = node.str().and_then(|text| closest(text, choices.strings()));
            let finding = check.invalid(node, format!("must be {}", list(&shown, "or")));
            finding.help = meant.map(|meant| format!("did you mean {meant}?"));
        }
    }

    fn alternatives(&mut self, node: Node<'_>, alternatives: Node<'_>, shape: Node<'_>) {
        let fits: Vec<Fit> = alternatives
            .items()
            .map(|schema| self.fit(node, schema, shape))
            .collect();
        let matched = fits.iter().filter(|fit| **fit == Fit::Yes).count();
        let keyword = alternatives.name();
        let fault = if keyword == "oneOf" && matched > 1 {
            format!("matches {matched} of the schemas under oneOf, and may match only one")
        } else if fits.contains(&Fit::Unknown) || alternatives.is_open() {
            return self.doubt();
        } else if matched == 0 {
            format!("matches none of the schemas under {keyword}")
        } else {
            return;
        };
        if let Some(check) = self.fault() {
            let finding = check.error(INVALID_VALUE, node, format!("{} {fault}", subject(node)));
            finding.help(format!("the CRD allows {}", alternatives.show()));
        }
    }
}

pub fn is_same(a: Node<'_>, b: Node<'_>) -> bool {
    a.is_written() && b.is_written() && a.id() == b.id() && std::ptr::eq(a.document(), b.document())
}

pub fn may_be_true(flag: Node<'_>) -> bool {
    flag.is_true() || flag.is_unknown()
}
