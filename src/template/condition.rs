//! Conditions as boolean formulas over tests that cannot be decided.

use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Condition {
    Known(bool),
    /// The same text has the same value throughout a variant.
    Atom(Rc<str>),
    /// An atom `subject == text`, with the subject's length. A subject equals one text at most, and is then true
    /// unless that text is empty.
    Is(Rc<str>, usize),
    Not(Rc<Condition>),
    /// `and` if the flag is true, else `or`. The flag is the value that an operand must have for the next to count.
    Chain(bool, Rc<[Condition]>),
}

impl Condition {
    pub fn negated(self) -> Self {
        match self {
            Self::Known(value) => Self::Known(!value),
            other => Self::Not(Rc::new(other)),
        }
    }

    /// Joins the operands with `and` if `all`, else with `or`. One known operand can decide the whole.
    pub fn chain(all: bool, mut operands: Vec<Self>) -> Self {
        operands.retain(|operand| operand.known() != Some(all));
        if operands.is_empty() {
            Self::Known(all)
        } else if operands.iter().any(|operand| operand.known().is_some()) {
            Self::Known(!all)
        } else {
            Self::Chain(all, operands.into())
        }
    }

    /// The atom for `a == b`, whichever way round it is written.
    pub fn equal(a: &str, b: &str) -> Self {
        let is_text = |side: &str| {
            let inner = ['"', '\'']
                .iter()
                .find_map(|&quote| side.strip_prefix(quote)?.strip_suffix(quote));
            inner.is_some_and(|inner| !inner.contains(['"', '\'']))
        };
        match [(a, b), (b, a)].into_iter().find(|(_, text)| is_text(text)) {
            Some((subject, text)) => {
                let unquoted = &text[1..text.len() - 1];
                Self::Is(format!("{subject} == \"{unquoted}\"").into(), subject.len())
            }
            None => Self::Atom(format!("{} == {}", a.min(b), a.max(b)).into()),
        }
    }

    pub fn known(&self) -> Option<bool> {
        if let Self::Known(value) = self {
            Some(*value)
        } else {
            None
        }
    }
}

/// Whether the subject of a [`Condition::Is`] is true where the atom holds.
pub fn implies_subject(atom: &str) -> bool {
    !atom.ends_with("\"\"")
}

/// Whether an expression reads the cluster's version or APIs.
pub fn reads_capability(expression: &str) -> bool {
    let letters: String = expression
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    // Ansible asks the cluster with `lookup('k8s', …)`.
    let is_lookup = letters.contains("lookup") || letters.contains("query");

    expression.contains(".Capabilities")
        || is_lookup && letters.contains("apiversion")
        || expression.contains(".capabilities.")
        || [
            "kubeversion",
            "kubernetesversion",
            "k8sversion",
            "kubetargetversion",
            "clusterversion",
            "openshiftversion",
            "ocpversion",
            "apigroups",
        ]
        .iter()
        .any(|name| letters.contains(name))
}
