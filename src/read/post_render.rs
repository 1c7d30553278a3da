//! Runs a HelmRelease's post-renderers over what Helm printed. Each is a kustomization with patches, images or labels.
//!
//! An object that they leave alone stays as it is. In one that they change, a field that still has Helm's value is traced
//! into the chart, and any other to the HelmRelease.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use crate::build::trace::{follow, path_in_object};
use crate::files::View;
use crate::kustomize::{self, Kustomization};
use crate::load::Contents;
use crate::model::{BuildTracer, ChartTemplate, Document, Node, Object, Provenance, Renderable};
use crate::paths;
use crate::project::Placement;
use crate::settings::Settings;
use crate::text::{File, Place, Precision};

/// Where the kustomization is made, beside the HelmRelease's file. It exists only in memory.
const FOLDER: &str = ".post-renderer";

const RENDERED: &str = "rendered.yaml";

/// Applies each of the placement's post-renderers to the objects of its release.
pub fn apply(contents: &mut Contents, placement: &Placement, view: &View, settings: &Settings) {
    let Some(release) = &placement.deployer.definition else {
        return;
    };

    // The files of a chart that did not render are no output to patch.
    if !contents.standings.is_empty() {
        return;
    }

    for fields in &placement.post_renderers {
        let renderer = PostRenderer {
            fields,
            release,
            release_file: &placement.file,
            view,
            settings,
        };

        // One build cannot hold two forms of an object, such as those for two Kubernetes versions.
        let most_forms = contents.families.iter().map(Vec::len).max();
        for form in (0..most_forms.unwrap_or(0)).rev() {
            if let Err(failed) = renderer.apply_to_form(&mut contents.families, form) {
                *contents = renderer.refusal(*failed, placement);
                return;
            }
        }
        contents.families.retain(|forms| !forms.is_empty());
    }
}

struct PostRenderer<'a> {
    fields: &'a Map<String, Value>,
    release: &'a Object,
    release_file: &'a Path,
    view: &'a View,
    settings: &'a Settings,
}

impl PostRenderer<'_> {
    /// Patches the form at this position of each family. The error is the contents of the build that failed.
    fn apply_to_form(
        &self,
        families: &mut [Vec<Object>],
        form: usize,
    ) -> Result<(), Box<Contents>> {
        // A patch must find its object, so a family with fewer forms is there with its first.
        let forms = families.iter().filter_map(|it| it.get(form).or(it.first()));
        let built = self.build(forms.filter(|object| !is_in_crds_folder(object)));
        if built.has_gaps {
            return Err(Box::new(built));
        }

        for forms in families.iter_mut().filter(|forms| form < forms.len()) {
            let original = &forms[form];

            // kustomize's output does not know which of its values are private.
            if is_in_crds_folder(original) || !original.document.private.is_empty() {
                continue;
            }

            let mut patched = built.families.iter().flatten();
            match patched.find(|it| it.identity.key() == original.identity.key()) {
                Some(same) if same.root().fingerprint() == original.root().fingerprint() => {}
                Some(patched) => forms[form] = self.traced(patched, original),
                None => {
                    forms.remove(form);
                }
            }
        }
        Ok(())
    }

    /// The contents of the release, given those of the build that failed. The cluster gets none of Helm's objects.
    fn refusal(&self, mut failed: Contents, placement: &Placement) -> Contents {
        let made_up_folder = paths::display_name(&self.release_file.with_file_name(FOLDER));
        for finding in &mut failed.findings {
            finding.message = finding.message.replace(&made_up_folder, "a post-renderer");
            finding.help = None;
            if let Some(key) = self.release.at("spec.postRenderers").key() {
                finding.place = key.place();
            }
        }

        for unrendered in &mut failed.unrendered {
            unrendered.what = Renderable::Release;
            unrendered.name.clone_from(&placement.deployer.name);
            unrendered.namespace.clone_from(&placement.namespace);
        }
        failed
    }

    fn build<'o>(&self, objects: impl Iterator<Item = &'o Object>) -> Contents {
        let mut text = String::new();
        for object in objects {
            text += &format!("---\n{}\n", object.root().to_plain_json());
        }

        let folder = self.release_file.with_file_name(FOLDER);
        let name = paths::display_name(&folder.join(RENDERED));
        let view = self
            .view
            .with_edits([File::new(name, text, Default::default())]);

        let resources = vec![RENDERED.to_owned()];
        let fields = self.fields.clone();
        match Kustomization::rewritten(&view, &folder, resources, fields, self.release_file) {
            Some(kustomization) => kustomize::render(&kustomization, &view, self.settings),
            None => Contents {
                has_gaps: true,
                ..Contents::default()
            },
        }
    }

    /// The patched object, with a way back to the chart and to the HelmRelease.
    fn traced(&self, patched: &Object, original: &Object) -> Object {
        let Provenance::Built(chart) = &original.document.provenance else {
            return patched.clone();
        };
        let tracer = PostRendered {
            original: original.clone(),
            chart: Arc::clone(chart),
            release: self.release.clone(),
        };

        let built = &patched.document;
        let provenance = Provenance::Built(Arc::new(tracer));
        let document = Document {
            has_holes: built.has_holes,
            ..Document::new(built.tree.clone(), &built.text, provenance)
        };

        let namespace = Some(original.namespace());
        let root = patched.root().id();
        let mut object = Object::new(Arc::new(document), root, original.variants, namespace);
        object.rendered_for = original.rendered_for;
        object
    }
}

/// Helm installs these as they are.
fn is_in_crds_folder(object: &Object) -> bool {
    object.document.provenance.is_in_crds_folder()
}

/// Where the fields of one patched object came from.
struct PostRendered {
    /// The object as Helm printed it.
    original: Object,
    chart: Arc<dyn BuildTracer>,
    release: Object,
}

impl PostRendered {
    /// The node of Helm's output that a node still is. `None` if a patch has set it.
    fn unpatched(&self, node: Node<'_>) -> Option<Node<'_>> {
        let by_position = true;
        let reach = follow(self.original.root(), &path_in_object(node), by_position);
        reach.agrees.then(|| reach.traced(node).node)
    }

    /// The last scalar of the HelmRelease's post-renderers that mentions a node's key, or else those as a whole.
    fn patch_of(&self, node: Node<'_>) -> Node<'_> {
        let renderers = self.release.at("spec.postRenderers");
        let word = if node.is_key() {
            node.text()
        } else {
            node.name()
        };

        let scalars = renderers.descendants().filter(|it| !it.is_key());
        let mention = scalars.filter(|it| it.text().contains(word)).last();
        mention.unwrap_or(renderers)
    }
}

impl BuildTracer for PostRendered {
    fn build_name(&self) -> &str {
        self.chart.build_name()
    }

    fn file(&self) -> &Arc<File> {
        self.chart.file()
    }

    fn place(&self, node: Node<'_>) -> Place {
        match self.unpatched(node) {
            Some(original) => original.place(),
            None => Place {
                precision: Precision::Nearest,
                ..self.patch_of(node).place()
            },
        }
    }

    fn source(&self, node: Node<'_>) -> Option<Node<'_>> {
        self.chart.source(self.unpatched(node)?)
    }

    fn value_behind(&self, node: Node<'_>) -> Option<Node<'_>> {
        self.chart.value_behind(self.unpatched(node)?)
    }

    fn source_values(&self, node: Node<'_>) -> Vec<Node<'_>> {
        match self.unpatched(node) {
            Some(original) => self.chart.source_values(original),
            None => Vec::new(),
        }
    }

    fn is_from_patch(&self, node: Node<'_>) -> bool {
        self.unpatched(node).is_none()
    }

    fn api_version_mentions(&self, _root: Node<'_>) -> Vec<Node<'_>> {
        Vec::new()
    }

    fn gives_to_secret(&self, value: &str) -> bool {
        self.chart.gives_to_secret(value)
    }

    fn is_in_crds_folder(&self) -> bool {
        false
    }

    fn chart(&self) -> Option<&dyn ChartTemplate> {
        self.chart.chart()
    }

    fn foreign_source(&self, _node: Node<'_>) -> Option<String> {
        self.chart.foreign_source(self.original.root())
    }
}
