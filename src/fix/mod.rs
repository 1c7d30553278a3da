//! The safe fixes: which changes a finding calls for, and whether they can be made.

mod edits;
mod migrate;
mod restate;
mod script;

use std::sync::Arc;

use foldhash::HashMap;

use crate::edit::{Refusal, SourceNode};
use crate::finding::{Finding, Remedy};
use crate::model::{Bundle, Family, Identity, Node, Object};
use crate::yaml::Span;
pub use edits::{FixEdits, Obstacle};
pub use restate::restate;
pub use script::Script;

/// What mends one finding: changes to each form of its object.
pub struct Fix<'a> {
    pub by_form: Vec<FixEdits<'a>>,
}

/// The scalars of one form that stand under one key, by their places.
type Scalars<'a> = HashMap<Span, Vec<Node<'a>>>;

pub struct Planner<'a> {
    families: Vec<Family<'a>>,
    family_of: HashMap<*const Identity, usize>,
    scalars: HashMap<(*const Object, String), Scalars<'a>>,
    owns_file: &'a dyn Fn(&str) -> bool,
}

impl<'a> Planner<'a> {
    pub fn new(bundle: &'a Bundle, owns_file: &'a dyn Fn(&str) -> bool) -> Self {
        let families: Vec<_> = bundle.families().collect();
        let forms = families
            .iter()
            .enumerate()
            .flat_map(|(index, forms)| forms.iter().map(move |form| (form, index)));
        let family_of = forms
            .map(|(form, index)| (Arc::as_ptr(&form.identity), index))
            .collect();
        Self {
            families,
            family_of,
            scalars: HashMap::default(),
            owns_file,
        }
    }

    /// The position in the bundle of the family that a finding is about.
    pub fn family_of(&self, finding: &Finding) -> Option<usize> {
        self.family_of
            .get(&Arc::as_ptr(finding.object.as_ref()?))
            .copied()
    }

    /// `None` for a finding that has no remedy.
    pub fn plan(&mut self, finding: &Finding) -> Option<Result<Fix<'a>, Obstacle>> {
        let remedy = finding.remedy.as_ref()?;
        let family = self.families[self.family_of(finding)?];
        Some(self.fix(family, finding, remedy))
    }

    fn fix(
        &mut self,
        family: Family<'a>,
        finding: &Finding,
        remedy: &Remedy,
    ) -> Result<Fix<'a>, Obstacle> {
        let mut by_form = Vec::new();
        for form in family {
            let mut changes = FixEdits::default();
            match (remedy, self.subject(form, finding, remedy)) {
                (Remedy::Move(_), _) if form.api != family[0].api => {
                    return Err(Refusal("the template picks the apiVersion").into());
                }
                (Remedy::Move(target), _) => migrate::migrate(form, *target, &mut changes)?,
                (_, None) => {}
                (Remedy::Quote, Some(node)) => changes.set(node, literal(node)?.0.text()),
                (Remedy::Replace(text), Some(node)) => {
                    changes.set(literal(node).map(|_| node)?, text.as_str())
                }
                (Remedy::Remove, Some(node)) => changes.remove(literal(node).map(|_| node)?),
                (Remedy::Restore(earlier), Some(node)) => changes.restore(node, earlier)?,
            }
            by_form.push(changes);
        }
        if by_form.iter().all(FixEdits::is_empty) {
            return Err(Refusal("it has no one place in the file").into());
        }
        let fix = Fix { by_form };
        Script::rehearse(&fix, self.owns_file)?;
        Ok(fix)
    }

    /// The node that a finding is about, if this form has it.
    fn subject(
        &mut self,
        form: &'a Object,
        finding: &Finding,
        remedy: &Remedy,
    ) -> Option<Node<'a>> {
        if matches!(remedy, Remedy::Move(_)) {
            return None;
        }
        // Tracing every scalar of a built CRD to its source would take seconds.
        let key = finding.path.keys().last().unwrap_or_default();
        let is_under_key = |node: &Node<'_>| {
            let field = std::iter::successors(Some(*node), |node| node.parent())
                .find(|node| !node.name().is_empty());
            field.is_some_and(|field| field.name() == key || field.shown_name() == key)
        };
        let scalars = self
            .scalars
            .entry((form, key.to_owned()))
            .or_insert_with(|| {
                let mut scalars = Scalars::default();
                let values = form
                    .root()
                    .descendants()
                    .filter(|node| !node.is_key() && !node.is_map() && !node.is_list())
                    .filter(is_under_key);
                let bundles = form
                    .webhook_clients()
                    .into_iter()
                    .map(|client| client.ca_bundle());
                for node in values.chain(bundles.filter(|bundle| !bundle.is_written())) {
                    scalars.entry(node.place().span).or_default().push(node);
                }
                scalars
            });
        match scalars.get(&finding.written_at.as_ref().unwrap_or(&finding.place).span)?[..] {
            [only] => Some(only),
            ref several => several
                .iter()
                .copied()
                .find(|node| form.path_of(*node) == finding.path),
        }
    }
}

/// Where a value is spelled out. An edit to one that an expression gives would lose the expression.
fn literal(node: Node<'_>) -> Result<SourceNode<'_>, Refusal> {
    let source = SourceNode::of(node)?;
    match source.0.located() {
        Some(located) if !located.literal => Err(Refusal("a template expression writes it")),
        _ => Ok(source),
    }
}
