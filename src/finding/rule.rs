//! A rule as a value. It is declared beside the code that reports it, and has a page in `rules/`.

use std::fmt;
use std::sync::LazyLock;

use super::Severity;
use crate::failure::{Failure, Result};
use crate::text::closest;

/// Declares and registers a rule: `rule!(pub NAME = "id", Level, field: value…)`, with any other field of `Rule`.
macro_rules! rule {
    ($visibility:vis $name:ident = $id:literal, $level:ident $(, $field:ident: $value:expr)* $(,)?) => {
        $visibility const $name: &$crate::finding::Rule = &$crate::finding::Rule {
            $($field: $value,)*
            ..$crate::finding::Rule::new(
                $id,
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/", $id, ".md")),
                $crate::finding::Severity::$level,
            )
        };
        inventory::submit!($crate::finding::Registered($name));
    };
}
pub(crate) use rule;

pub struct Registered(pub &'static Rule);
inventory::collect!(Registered);

/// The name that users write. It can be printed, and compared only with another id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId(&'static str);

/// What a run must have before a rule can find anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Manifests,
    /// Upstream's version of them, or an earlier commit's.
    Before,
    Upstream,
    /// The upstream that ours was last synced with.
    Base,
    Ledger,
    Spec,
}

pub struct Rule {
    pub id: RuleId,
    pub page: &'static str,
    /// The level of its findings, unless kcheck is less sure of one or the user has set another.
    pub level: Severity,
    pub needs: Needs,
    /// The rules that have nothing to add where this one has an error.
    pub supersedes: &'static [&'static Rule],
    /// Whether it is only a warning for a change that we took from upstream.
    pub is_upstreams_call: bool,
    /// Whether an error of its says that kcheck could not do part of the job, which is exit 2.
    pub is_failure: bool,
}

impl Rule {
    pub const fn new(id: &'static str, page: &'static str, level: Severity) -> Self {
        Self {
            id: RuleId(id),
            page,
            level,
            needs: Needs::Manifests,
            supersedes: &[],
            is_upstreams_call: false,
            is_failure: false,
        }
    }

    /// In the order of their ids.
    pub fn all() -> &'static [&'static Self] {
        static ALL: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
            let mut all: Vec<&Rule> = inventory::iter::<Registered>()
                .map(|registered| registered.0)
                .collect();
            all.sort();
            all
        });
        &ALL
    }

    pub fn named(id: &str) -> Option<&'static Self> {
        Self::all().iter().copied().find(|rule| rule.id.0 == id)
    }

    /// The rule that the user named.
    pub fn require(id: &str) -> Result<&'static Self> {
        Self::named(id).ok_or_else(|| {
            let meant = closest(id, Self::all().iter().map(|rule| rule.id.0));
            let help = meant.map_or("`kcheck explain` lists the rules".to_owned(), |id| {
                format!("did you mean {id}?")
            });
            Failure::new(format!("there is no rule {id}")).help(help)
        })
    }

    /// The sentence under the page's title.
    pub fn summary(&self) -> &'static str {
        self.page.lines().nth(2).unwrap_or_default()
    }
}

impl RuleId {
    /// For a report or a stored file.
    pub fn spelling(self) -> &'static str {
        self.0
    }
}

impl Needs {
    pub fn name(self) -> &'static str {
        match self {
            Self::Manifests => "manifests",
            Self::Before => "upstream or --since",
            Self::Upstream => "upstream",
            Self::Base => "--base",
            Self::Ledger => "a ledger",
            Self::Spec => "a spec",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id.0)
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Rule {}

impl PartialOrd for Rule {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Rule {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.id.cmp(&other.id)
    }
}

impl std::hash::Hash for Rule {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}
