//! Follows a node of Helm's output to the text that wrote it: in the template, a named template, or the values.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::sources::{ChartSources, MOST_INCLUDES};
use super::values::chains;
use crate::build::trace::item_like;
use crate::model::{ChartTemplate, Document, Node, pattern};
use crate::text::File;

pub struct TemplateSource {
    chart: Arc<ChartSources>,
    file: Arc<File>,
    is_of_subchart: bool,
    /// The template's documents, along the branches that the values take.
    taken: OnceLock<Vec<Document>>,
    every_branch: OnceLock<Vec<Document>>,
}

/// From the root of its document down to a node, or to the value of a key.
fn way_to(node: Node<'_>) -> Vec<Node<'_>> {
    let value = Node::new(node.document(), node.id() + u32::from(node.is_key()));
    let mut way: Vec<Node<'_>> = std::iter::successors(Some(value), |node| node.parent()).collect();
    way.reverse();
    way
}

fn child<'s>(source: Node<'s>, step: Node<'_>) -> Option<Node<'s>> {
    match step.key() {
        Some(key) => source.find(key.text()),
        // An expression may have put items before it.
        None => item_like(source, step, !source.is_open())
            .or_else(|| most_alike(source.items(), step, 1).pop()),
    }
}

/// The sources most like a built node. A shared scalar scores 1 and any other -1, and they must reach `least`.
fn most_alike<'s>(
    sources: impl Iterator<Item = Node<'s>>,
    built: Node<'_>,
    least: isize,
) -> Vec<Node<'s>> {
    let texts: HashSet<&str> = built.descendants().map(Node::text).collect();
    let score = |source: Node<'_>| -> isize {
        let literals = source
            .descendants()
            .filter(|it| !it.is_key() && !it.text().is_empty() && !it.is_unknown());
        literals
            .map(|it| if texts.contains(it.text()) { 1 } else { -1 })
            .sum()
    };
    let scored: Vec<(isize, Node<'s>)> = sources.map(|source| (score(source), source)).collect();
    let best = scored
        .iter()
        .map(|(score, _)| *score)
        .max()
        .filter(|best| *best >= least);
    scored
        .into_iter()
        .filter(|(score, _)| Some(*score) == best)
        .map(|(_, source)| source)
        .collect()
}

/// The expressions that give a node, or add lines to it.
fn expressions(source: Node<'_>) -> Vec<String> {
    let has_lines = source.is_splice() || source.len() > 0 && source.is_open();
    pattern::expressions(if has_lines {
        source.surrounding_text().unwrap_or_default()
    } else {
        source.text()
    })
}

impl TemplateSource {
    pub fn new(chart: &Arc<ChartSources>, file: Arc<File>, is_of_subchart: bool) -> Self {
        Self {
            chart: Arc::clone(chart),
            file,
            is_of_subchart,
            taken: OnceLock::new(),
            every_branch: OnceLock::new(),
        }
    }

    /// The documents among these that may have become the built one.
    fn roots<'s>(forms: &'s [Document], built: Node<'_>) -> Vec<Node<'s>> {
        let (kind, name) = (built.get("kind").text(), built.at("metadata.name").text());
        let fit = |root: &Node<'_>| {
            let (own_kind, own_name) = (root.get("kind"), root.at("metadata.name"));
            let fits = |own: Node<'_>, text| {
                pattern::may_equal(own.text(), text) || !own.exists() && own.is_unknown()
            };
            (fits(own_kind, kind) && fits(own_name, name))
                .then(|| pattern::literal_length(own_name.text()))
        };
        let best = forms.iter().filter_map(|form| fit(&form.root())).max();
        let roots: Vec<Node<'s>> = forms
            .iter()
            .map(Document::root)
            .filter(|it| best.is_some() && fit(it) == best)
            .collect();
        if roots.len() > 1 {
            most_alike(roots.into_iter(), built, isize::MIN)
        } else {
            roots
        }
    }

    fn taken_roots(&self, built: Node<'_>) -> Vec<Node<'_>> {
        Self::roots(
            self.taken
                .get_or_init(|| self.chart.forms(&self.file, None, !self.is_of_subchart)),
            built,
        )
    }

    /// The node that says just this. A scalar may have expressions in it.
    pub fn source(&self, built: Node<'_>) -> Option<Node<'_>> {
        let way = way_to(built);
        let found = self
            .taken_roots(way[0])
            .into_iter()
            .find_map(|root| self.reach(root, &way, 0));
        let is_in_loop = |it: &Node<'_>| it.located().is_some_and(|at| at.repeated);
        let found = found
            .filter(|it| !is_in_loop(it))
            .or_else(|| self.item_of_values(built))
            .or(found)?;
        if built.is_key() {
            found.key()
        } else {
            Some(found)
        }
    }

    /// `source` stands for the first node of the way.
    fn reach<'s>(
        &'s self,
        source: Node<'s>,
        way: &[Node<'_>],
        includes: usize,
    ) -> Option<Node<'s>> {
        let built = way[0];
        let through_expressions = || {
            let expressions = if includes < MOST_INCLUDES {
                expressions(source)
            } else {
                Vec::new()
            };
            let mut outputs = expressions
                .iter()
                .flat_map(|expression| self.chart.outputs_of(expression));
            outputs.find_map(|output| self.reach(output, way, includes + 1))
        };
        let is_collection = built.is_map() || built.is_list();
        match way.get(1) {
            _ if is_collection && source.kind() != built.kind() => through_expressions(),
            Some(step) => {
                let below =
                    child(source, *step).and_then(|next| self.reach(next, &way[1..], includes));
                below.or_else(through_expressions)
            }
            None if is_collection => (source.len() > 0 || built.len() == 0).then_some(source),
            None if source.is_unknown() => {
                let is_long_text = built.text().trim_end().contains('\n');
                let whole = is_long_text.then(through_expressions).flatten();
                whole.or(
                    (is_long_text || pattern::may_equal(source.text(), built.text()))
                        .then_some(source),
                )
            }
            None => (source.len() == 0 && source.text().trim_end() == built.text().trim_end())
                .then_some(source),
        }
    }

    /// The values, and the `appVersion`, that may be part of a scalar. The likeliest is first.
    pub fn values_in(&self, built: Node<'_>) -> Vec<Node<'_>> {
        let way = way_to(built);
        let nearest = self
            .source(built)
            .or_else(|| way.iter().rev().find_map(|node| self.own_node(*node)));
        let code = self
            .chart
            .with_included(&nearest.map(expressions).unwrap_or_default().join(" "));
        let named = self
            .chart
            .values_named_by(&code)
            .into_iter()
            .flat_map(|it| [it].into_iter().chain(it.descendants()));
        let app_version = self.chart.app_version();
        let named = named.chain(app_version.filter(|_| code.contains("AppVersion")));
        // A variable or a loop may hide the name. The template's own text hides nothing.
        let is_literal =
            nearest.is_some_and(|it| !it.is_open() && it.located().is_none_or(|at| at.literal));
        let every = self
            .chart
            .layers
            .0
            .iter()
            .rev()
            .flat_map(|layer| layer.root().descendants())
            .chain(app_version);
        let is_part = |it: &Node<'_>| {
            !it.is_key() && !it.text().is_empty() && built.text().contains(it.text())
        };
        let mut unnamed: Vec<Node<'_>> = every.filter(|it| !is_literal && is_part(it)).collect();
        unnamed.sort_by_key(|it| (it.name() != built.name(), Reverse(it.text().len())));
        named.filter(is_part).chain(unnamed).collect()
    }

    /// Where a loop or a variable hides the way: the one list item of the values that is the same.
    fn item_of_values(&self, built: Node<'_>) -> Option<Node<'_>> {
        let is_item =
            |node: &Node<'_>| node.is_written() && node.parent().is_some_and(Node::is_list);
        let fingerprint = Some(built).filter(is_item)?.fingerprint();
        let values = self
            .chart
            .layers
            .0
            .iter()
            .flat_map(|layer| layer.root().descendants());
        let mut same = values.filter(|it| is_item(it) && it.fingerprint() == fingerprint);
        same.next().filter(|_| same.next().is_none())
    }
}

impl ChartTemplate for TemplateSource {
    fn own_node(&self, built: Node<'_>) -> Option<Node<'_>> {
        let way = way_to(built);
        self.taken_roots(way[0])
            .into_iter()
            .find_map(|root| way[1..].iter().try_fold(root, |at, step| child(at, *step)))
    }

    fn unset_value(&self, gap: Node<'_>) -> Option<(Node<'_>, Vec<String>)> {
        let way = way_to(gap.parent().filter(|_| !self.is_of_subchart)?);
        let forms = self
            .every_branch
            .get_or_init(|| self.chart.forms(&self.file, None, false));
        let in_form = |root| {
            let holder = way[1..]
                .iter()
                .try_fold(root, |at, step| child(at, *step))?;
            let field = holder.find(gap.name()).filter(|it| it.is_unknown())?;
            let is_whole = field.is_splice() || pattern::literal_length(field.text()) == 0;
            let expression = pattern::expressions(field.text())
                .pop()
                .filter(|_| is_whole)?;
            let keys: Vec<String> = chains(&expression)
                .next()?
                .into_iter()
                .map(str::to_owned)
                .collect();
            (!keys.is_empty()).then_some(keys)
        };
        let is_of_kind = |root: &Node<'_>| root.get("kind").text() == way[0].get("kind").text();
        let name = way[0].at("metadata.name").text();
        let roots = forms.iter().map(Document::root).filter(is_of_kind);
        let mut keys = roots
            .filter(|it| pattern::may_equal(it.at("metadata.name").text(), name))
            .find_map(in_form)?;
        let mut nearest = self
            .chart
            .layers
            .0
            .iter()
            .find(|layer| layer.is_default)?
            .root();
        while let Some(next) = keys.first().and_then(|key| nearest.find(key)) {
            nearest = next;
            keys.remove(0);
        }
        Some((nearest, keys))
    }
}
