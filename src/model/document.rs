//! A parsed document, and the way back from its text to the file that the user edits.

use std::ops::Range;
use std::sync::Arc;

use super::{Node, PrivateValues};
use crate::template::{Branch, Dialect, Located, SourceMap, Tags};
use crate::text::{File, Place, Precision};
use crate::yaml::{Span, Style, Tree};

pub struct Document {
    pub tree: Tree,
    /// The text that the tree's spans index.
    pub text: Arc<String>,
    pub provenance: Provenance,
    /// Whether any scalar may hold a hole. Most documents have none, and skip the search.
    pub has_holes: bool,
    pub private: PrivateValues,
}

#[derive(Clone)]
pub enum Provenance {
    Plain(Arc<File>),
    Expanded(Arc<Expanded>),
    Built(Arc<dyn BuildTracer>),
}

/// Knows where the output of kustomize or Helm came from.
pub trait BuildTracer: Send + Sync {
    /// The kustomization or chart.
    fn build_name(&self) -> &str;

    /// The file to point at when nothing closer is known.
    fn file(&self) -> &Arc<File>;

    fn place(&self, node: Node<'_>) -> Place;

    /// The node of a source file that says just this, if there is one.
    fn source(&self, _node: Node<'_>) -> Option<Node<'_>> {
        None
    }

    /// The line of a values file, or the variable, whose value a template or a `${NAME}` put here.
    fn value_behind(&self, _node: Node<'_>) -> Option<Node<'_>> {
        None
    }

    /// For a top-level entry of the YAML inside a built string, the entry of a chart's values that was printed there.
    fn value_printed_as(&self, _entry: Node<'_>) -> Option<Node<'_>> {
        None
    }

    /// The scalars that may be part of this one, the likeliest first: a chart's values and `appVersion`, or a
    /// kustomization's images and replicas.
    fn source_values(&self, _node: Node<'_>) -> Vec<Node<'_>> {
        Vec::new()
    }

    /// Whether a patch brought this node in, and no resource has it.
    fn is_from_patch(&self, _node: Node<'_>) -> bool {
        false
    }

    /// The YAML or JSON file that has just this text, if a generator of the build reads one.
    fn data_file_with(&self, _text: &str) -> Option<&Arc<File>> {
        None
    }

    /// The object with this root as its resource file has it, before any patch.
    fn resource_of(&self, _root: Node<'_>) -> Option<Node<'_>> {
        None
    }

    /// The `apiVersion`, `group` and `version` by which patches and selectors name the object with this root.
    fn api_version_mentions(&self, _root: Node<'_>) -> Vec<Node<'_>> {
        Vec::new()
    }

    /// Whether a Secret among its sources takes this value from an anchor or a variable.
    fn gives_to_secret(&self, value: &str) -> bool;

    fn is_in_crds_folder(&self) -> bool {
        false
    }

    /// Set when a chart's template wrote the output.
    fn chart(&self) -> Option<&dyn ChartTemplate> {
        None
    }

    /// If this node's object comes from someone else's chart or base, says what made it, as in "templates/service.yaml
    /// of the chart web 1.0.0". The node is then the user's only if [`Self::value_behind`] or [`Self::is_from_patch`]
    /// says so, and [`Self::place`] is otherwise the user's line that names that chart or base.
    fn foreign_source(&self, _node: Node<'_>) -> Option<String> {
        None
    }
}

/// What a chart says about the nodes that one of its templates rendered.
pub trait ChartTemplate: Send + Sync {
    /// The node that the template itself has in this place, which may be an expression.
    fn own_node(&self, built: Node<'_>) -> Option<Node<'_>>;
    /// For a field that it writes only when a value is set: the nearest node of the values, and the keys below that.
    fn unset_value(&self, gap: Node<'_>) -> Option<(Node<'_>, Vec<String>)>;
}

/// One variant of a template: the text that results from one choice of its branches.
pub struct Expanded {
    pub file: Arc<File>,
    pub dialect: Dialect,
    pub map: SourceMap,
    pub branches: Arc<Vec<Branch>>,
    pub tags: Arc<Tags>,
}

impl Provenance {
    pub fn file(&self) -> &Arc<File> {
        match self {
            Self::Plain(file) => file,
            Self::Expanded(expanded) => &expanded.file,
            Self::Built(tracer) => tracer.file(),
        }
    }

    pub fn build(&self) -> Option<&str> {
        if let Self::Built(tracer) = self {
            Some(tracer.build_name())
        } else {
            None
        }
    }

    /// Whether it is of a chart's `crds/` folder, where nothing is a template.
    pub fn is_in_crds_folder(&self) -> bool {
        matches!(self, Self::Built(tracer) if tracer.is_in_crds_folder())
    }

    pub fn chart(&self) -> Option<&dyn ChartTemplate> {
        if let Self::Built(tracer) = self {
            tracer.chart()
        } else {
            None
        }
    }

    pub fn template(&self) -> Option<&Expanded> {
        match self {
            Self::Expanded(expanded) => Some(expanded),
            Self::Plain(_) | Self::Built(_) => None,
        }
    }

    pub fn locate(&self, span: Span) -> Option<Located> {
        self.template()
            .map(|template| template.map.locate(range(span)))
    }

    pub fn place(&self, span: Span) -> Place {
        match self.locate(span) {
            None if self.build().is_some() => Place {
                precision: Precision::Nearest,
                ..Place::new(self.file(), 0..0)
            },
            None => Place::new(self.file(), range(span)),
            Some(located) => {
                let precision = if located.literal {
                    Precision::Exact
                } else {
                    Precision::Expanded
                };
                Place {
                    precision,
                    ..Place::new(self.file(), located.source)
                }
            }
        }
    }
}

impl Expanded {
    /// Why a fault at `at`, seen in the `seen` variants out of `all`, may never happen. `None` if taking one branch
    /// is enough for it.
    pub fn doubt(
        &self,
        seen: u32,
        all: u32,
        within: &Range<usize>,
        at: usize,
    ) -> Option<&'static str> {
        if all & !seen == 0 {
            return None;
        }
        // Variants are a sample, so a branch apart from the one that holds the fault can go with it by chance.
        let home = self
            .branch_at(at)
            .filter(|home| all & !home.variants != 0)
            .map_or(within, |home| &home.source);
        let implies = |branch: &&Branch| {
            // An object ends with its last value, which is before the end tag of a conditional around that.
            let mut start = branch.source.start;
            if branch.lacks_value {
                start = self.file.text[..start].trim_end().len();
            }
            let near = start <= home.end && home.start <= branch.source.end;
            let taken = branch.variants & all;
            near && taken != 0 && taken & !seen == 0
        };
        let causes = self.branches.iter().filter(implies);
        let unset = causes
            .clone()
            .filter(|branch| branch.lacks_value)
            .fold(0, |unset, branch| unset | branch.variants);
        match causes
            .clone()
            .any(|branch| branch.variants & all & !unset != 0)
        {
            true => None,
            false if unset != 0 => Some(Self::VALUE_NOT_GIVEN),
            false => Some(Self::TWO_CONDITIONALS),
        }
    }

    pub const VALUE_NOT_GIVEN: &'static str = "if a value that the template tests for is not given";
    pub const TWO_CONDITIONALS: &'static str = "if separate conditionals agree";

    /// Whether two places are under different conditionals, neither inside the other.
    pub fn are_apart(&self, a: usize, b: usize) -> bool {
        self.branch_at(a)
            .zip(self.branch_at(b))
            .is_some_and(|(first, second)| {
                first.variants != second.variants
                    && !first.source.contains(&b)
                    && !second.source.contains(&a)
            })
    }

    fn branch_at(&self, at: usize) -> Option<&Branch> {
        self.branches
            .iter()
            .rfind(|branch| branch.source.contains(&at))
    }
}

impl Document {
    pub fn new(tree: Tree, text: &Arc<String>, provenance: Provenance) -> Self {
        Self {
            tree,
            text: Arc::clone(text),
            provenance,
            has_holes: false,
            private: PrivateValues::new(),
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node::new(self, 0)
    }

    /// Reads YAML or JSON that stands inside a string. `None` unless all of it is well formed.
    pub fn embedded(text: &str) -> Option<Vec<Self>> {
        Self::all_in(&File::new("", text.to_owned(), Default::default())).ok()
    }

    /// The documents that a string holds. A literal block's lines are those as they stand, so they keep their places.
    pub fn in_block(string: Node<'_>) -> Vec<Self> {
        let (
            Document {
                text, provenance, ..
            },
            span,
        ) = (string.document(), range(string.span()));
        let header = text
            .get(span.clone())
            .filter(|_| string.style() == Style::Literal)
            .and_then(|it| it.find('\n'));
        let Some(header) = header.filter(|_| string.exists()) else {
            return Self::embedded(string.text()).unwrap_or_default();
        };
        let document = |tree| Self::new(tree, text, provenance.clone());
        crate::yaml::parse(text, span.start + header + 1..span.end)
            .trees
            .into_iter()
            .map(document)
            .collect()
    }

    /// The documents of a file that is no template, or its first fault.
    pub fn all_in(file: &Arc<File>) -> Result<Vec<Self>, (Place, String)> {
        let has_holes = crate::template::hole::has_holes(&file.text);
        let mut documents = Vec::new();
        for chunk in crate::yaml::split(&file.text) {
            let mut parsed = crate::yaml::parse(&file.text, chunk);
            if let Some(problem) = parsed.problems.drain(..).next() {
                return Err((Place::new(file, range(problem.span)), problem.message));
            }
            documents.extend(parsed.trees.into_iter().map(|tree| Self {
                has_holes,
                ..Self::new(tree, &file.text, Provenance::Plain(Arc::clone(file)))
            }));
        }
        Ok(documents)
    }
}

fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}
