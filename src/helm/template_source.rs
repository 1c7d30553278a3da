//! Follows a node of Helm's output to the text that wrote it, so that an edit can change that text.
//! It may be in the template, in a named template, in the values, or in a file that the template reads.
//!
//! The template is expanded into YAML documents (its *forms*) with a marker for an unknown value in
//! place of each expression, and the built node's path is followed down the document that matches.
//! Where the path runs into an expression, the search continues in whatever that expression
//! includes or names.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use super::actions::chains;
use super::chart_sources::{Branches, ChartSources, MAX_INCLUDE_DEPTH};
use super::template_match::{child, descend, matching_roots};
use crate::build::trace::path_to;
use crate::model::{ChartTemplate, Document, Node, pattern};
use crate::text::File;

/// One template file of a chart, which is expanded when it is first needed.
pub struct TemplateSource {
    chart: Arc<ChartSources>,
    file: Arc<File>,
    is_of_subchart: bool,
    /// The template's documents along the branches that the values take.
    taken_forms: OnceLock<Vec<Document>>,
    /// Its documents along every branch.
    all_forms: OnceLock<Vec<Document>>,
}

impl TemplateSource {
    pub fn new(chart: &Arc<ChartSources>, file: Arc<File>, is_of_subchart: bool) -> Self {
        Self {
            chart: Arc::clone(chart),
            file,
            is_of_subchart,
            taken_forms: OnceLock::new(),
            all_forms: OnceLock::new(),
        }
    }

    /// The roots of the template's documents that may have become the built object.
    fn roots_for(&self, built_root: Node<'_>) -> Vec<Node<'_>> {
        // A subchart's values are not known, so it may take any branch.
        let branches = if self.is_of_subchart {
            Branches::All
        } else {
            Branches::Taken
        };

        let expand = || self.chart.forms(&self.file, None, branches);
        matching_roots(self.taken_forms.get_or_init(expand), built_root)
    }

    /// The node that wrote just this built node. A scalar may have expressions in it.
    pub fn source(&self, built: Node<'_>) -> Option<Node<'_>> {
        let path = path_to(built);
        let roots = self.roots_for(path[0]);
        let mut found = roots
            .into_iter()
            .find_map(|root| self.follow(root, &path, 0));

        if found.is_none()
            && let Some(root) = self.object_in_data_file(path[0])
        {
            found = self.follow(root, &path, 0);
        }

        // The body of a `range` writes every item, so the item in the values is the better source.
        if found.is_none_or(is_in_loop)
            && let Some(item) = self.only_equal_item_in_values(built)
        {
            found = Some(item);
        }

        if built.is_key() { found?.key() } else { found }
    }

    /// Follows a built path down from `source`, which corresponds to the path's first node. `depth`
    /// counts the expressions that were entered on the way here.
    fn follow<'s>(&'s self, source: Node<'s>, path: &[Node<'_>], depth: usize) -> Option<Node<'s>> {
        let built = path[0];
        let is_collection = built.is_map() || built.is_list();
        if is_collection && source.kind() != built.kind() {
            return self.follow_expressions(source, path, depth);
        }

        if let Some(step) = path.get(1) {
            if let Some(next) = child(source, *step)
                && let Some(found) = self.follow(next, &path[1..], depth)
            {
                return Some(found);
            }
            return self.follow_expressions(source, path, depth);
        }

        // Text of several lines is often the whole of a value or of a named template.
        if source.is_unknown() && !is_collection && is_multiline(built) {
            return Some(
                self.follow_expressions(source, path, depth)
                    .unwrap_or(source),
            );
        }

        if may_have_written(source, built) {
            Some(source)
        } else {
            None
        }
    }

    /// Follows the path into each named template and value that the expressions at `source` use.
    fn follow_expressions<'s>(
        &'s self,
        source: Node<'s>,
        path: &[Node<'_>],
        depth: usize,
    ) -> Option<Node<'s>> {
        if depth >= MAX_INCLUDE_DEPTH {
            return None;
        }

        for expression in expressions_at(source) {
            let mut outputs = self.chart.outputs_of(&expression);
            if self.may_read_data_files() {
                let template = &source.document().provenance.file().text;
                outputs.extend(self.chart.data_files.outputs_of(&expression, template));
            }

            for output in outputs {
                if let Some(found) = self.follow(output, path, depth + 1) {
                    return Some(found);
                }
            }
        }

        None
    }

    /// The root of the object that the template copies whole from a file.
    fn object_in_data_file(&self, built_root: Node<'_>) -> Option<Node<'_>> {
        if !self.may_read_data_files() {
            return None;
        }
        self.chart
            .data_files
            .object_like(built_root, &self.file.text)
    }

    /// A subchart's `.Files` are those of its own folder.
    fn may_read_data_files(&self) -> bool {
        !self.is_of_subchart
    }

    /// The only list item in the values that equals `built`. This finds the source of an item when
    /// a loop or a variable hides the value's name.
    fn only_equal_item_in_values(&self, built: Node<'_>) -> Option<Node<'_>> {
        if !is_list_item(built) {
            return None;
        }

        let fingerprint = built.fingerprint();
        let values = self.chart.layers.nodes();
        let mut equal =
            values.filter(|value| is_list_item(*value) && value.fingerprint() == fingerprint);

        let first = equal.next()?;
        if equal.next().is_some() {
            return None;
        }

        Some(first)
    }

    /// The values, and the `appVersion`, that may be part of a built scalar. The likeliest is first.
    pub fn source_values(&self, built: Node<'_>) -> Vec<Node<'_>> {
        let nearest = self.nearest_source(built);
        let expressions = nearest.map(expressions_at).unwrap_or_default();

        let mut values = self.values_used_by(&expressions.join(" "));
        values.retain(|value| is_part_of(*value, built));

        // A variable or a loop may hide a value's name. The template's own text hides nothing.
        if !nearest.is_some_and(is_literal) {
            values.extend(self.any_values_in(built));
        }

        values
    }

    /// The source of a built node, or else the template's node for its closest ancestor.
    fn nearest_source(&self, built: Node<'_>) -> Option<Node<'_>> {
        if let Some(source) = self.source(built) {
            return Some(source);
        }

        let mut upward = path_to(built).into_iter().rev();
        upward.find_map(|node| self.own_node(node))
    }

    /// The values that this code or what it includes names, each with all that is below it, and then
    /// the `appVersion` if it is named.
    fn values_used_by(&self, code: &str) -> Vec<Node<'_>> {
        let code = self.chart.with_included(code);

        let mut values = Vec::new();
        for value in self.chart.values_named_by(&code) {
            values.push(value);
            values.extend(value.descendants());
        }
        if code.contains("AppVersion") {
            values.extend(self.chart.app_version());
        }

        values
    }

    /// Every value whose text is part of a built scalar, named there or not. Those with the scalar's
    /// key come first, and then the longest.
    fn any_values_in(&self, built: Node<'_>) -> Vec<Node<'_>> {
        let winner_first = self.chart.layers.iter().rev();
        let mut values: Vec<Node<'_>> = winner_first
            .flat_map(|layer| layer.root().descendants())
            .chain(self.chart.app_version())
            .filter(|value| is_part_of(*value, built))
            .collect();

        values.sort_by_key(|value| (value.name() != built.name(), Reverse(value.text().len())));
        values
    }

    /// The keys of the value that would produce a field which the output lacks. `holder_path` leads
    /// to the built mapping that lacks it.
    fn keys_for_missing_field(&self, holder_path: &[Node<'_>], field: &str) -> Option<Vec<String>> {
        let kind = holder_path[0].get("kind").text();
        let name = holder_path[0].at("metadata.name").text();

        // The field is in a branch that the values do not take.
        let expand = || self.chart.forms(&self.file, None, Branches::All);
        for form in self.all_forms.get_or_init(expand) {
            let root = form.root();
            if root.get("kind").text() == kind
                && pattern::may_equal(root.at("metadata.name").text(), name)
                && let Some(holder) = descend(root, &holder_path[1..])
                && let Some(template_field) = holder.find(field)
                && let Some(keys) = keys_of_whole_value(template_field)
            {
                return Some(keys);
            }
        }

        None
    }
}

impl ChartTemplate for TemplateSource {
    /// The node that the template itself has at the place of `built`. It may be an expression.
    fn own_node(&self, built: Node<'_>) -> Option<Node<'_>> {
        let path = path_to(built);
        let roots = self.roots_for(path[0]);
        roots.into_iter().find_map(|root| descend(root, &path[1..]))
    }

    /// For a field that the template writes only when a value is set: the nearest node of
    /// `values.yaml`, and the keys that would have to be added below it.
    fn unset_value(&self, missing_field: Node<'_>) -> Option<(Node<'_>, Vec<String>)> {
        if self.is_of_subchart {
            return None;
        }

        let holder_path = path_to(missing_field.parent()?);
        let mut keys = self.keys_for_missing_field(&holder_path, missing_field.name())?;

        // Go down the chart's `values.yaml` as far as it has these keys.
        let mut nearest = self.chart.layers.defaults()?.root();
        while let Some(key) = keys.first()
            && let Some(next) = nearest.find(key)
        {
            nearest = next;
            keys.remove(0);
        }

        Some((nearest, keys))
    }
}

/// Whether the node at the end of a path has the built node's value, or has expressions that may
/// produce it.
fn may_have_written(source: Node<'_>, built: Node<'_>) -> bool {
    if built.is_map() || built.is_list() {
        return source.len() > 0 || built.len() == 0;
    }
    if source.is_unknown() {
        return pattern::may_equal(source.text(), built.text());
    }

    source.len() == 0 && source.text().trim_end() == built.text().trim_end()
}

/// The expressions that produce a node of a template, or add lines to it.
fn expressions_at(source: Node<'_>) -> Vec<String> {
    // An expression that writes whole lines has no node of its own, so it is looked for in the text
    // around the node.
    let gets_lines = source.is_splice() || (source.len() > 0 && source.is_open());
    let text = if gets_lines {
        source.surrounding_text().unwrap_or_default()
    } else {
        source.text()
    };

    pattern::expressions(text)
}

/// The keys of the value that is all of a template's field: `["web", "port"]` for
/// `port: {{ .Values.web.port }}`.
fn keys_of_whole_value(field: Node<'_>) -> Option<Vec<String>> {
    if !field.is_unknown() {
        return None;
    }
    if !field.is_splice() && pattern::literal_length(field.text()) > 0 {
        return None;
    }

    let expression = pattern::expressions(field.text()).pop()?;
    let keys = chains(&expression).next()?;
    if keys.is_empty() {
        return None;
    }

    Some(keys.into_iter().map(str::to_owned).collect())
}

/// Whether a node is a scalar whose text is in the built scalar.
fn is_part_of(value: Node<'_>, built: Node<'_>) -> bool {
    !value.is_key() && !value.text().is_empty() && built.text().contains(value.text())
}

/// Whether a node is plain text, to which no expression adds anything.
fn is_literal(source: Node<'_>) -> bool {
    !source.is_open() && source.located().is_none_or(|located| located.literal)
}

fn is_in_loop(source: Node<'_>) -> bool {
    source.located().is_some_and(|located| located.repeated)
}

fn is_list_item(node: Node<'_>) -> bool {
    node.is_written() && node.parent().is_some_and(Node::is_list)
}

fn is_multiline(scalar: Node<'_>) -> bool {
    scalar.text().trim_end().contains('\n')
}
