//! Adds the objects that are new upstream, and removes those that upstream has dropped. The edits go into ours, the
//! user's copy of upstream.
//!
//! A new object is written after a sibling: an object of ours whose upstream version has the same kind and file, or
//! failing that the same kind, or the same file. The exception is an object with webhooks, which goes to the file whose
//! template code supplies the CA of our other webhooks. If the sibling comes from a Helm chart, `chart_objects` writes
//! the new object as a template of that chart. Its images and labels follow `house_style`.

use super::destination::Destination;
use super::house_style::{Images, Labels};
use super::scope::Scope;
use super::siblings::{Siblings, is_from_chart};
use super::unmerged::Unmerged;
use super::webhooks;
use super::{bundle_entries, chart_objects};
use crate::diff::NewObject;
use crate::edit::{Editor, Refusal};
use crate::model::{Family, Object};

/// Adds new objects during one pass (a round of edits), and keeps the state that those additions share.
pub struct ObjectAdder<'a> {
    /// All the changes of upstream's that ours lacks.
    changes: Vec<Unmerged<'a>>,
    /// Built when the first object is added, since most passes add no object.
    siblings: Option<Siblings<'a>>,
    images: Option<Images<'a>>,
    labels: Option<Labels<'a>>,
    /// The names of the files that this pass creates.
    new_files: Vec<String>,
}

impl<'a> ObjectAdder<'a> {
    pub fn new(changes: &[Unmerged<'a>]) -> Self {
        Self {
            changes: changes.to_vec(),
            siblings: None,
            images: None,
            labels: None,
            new_files: Vec::new(),
        }
    }

    pub fn add(
        &mut self,
        addition: &NewObject<'a>,
        scope: &Scope<'a>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        // A template's `if` branches can make one object read in several ways, called forms.
        let [upstream] = addition.upstream else {
            return Err(Refusal("upstream's template gives it several forms"));
        };
        if upstream.is_encrypted() {
            return Err(Refusal("upstream's object is encrypted"));
        }

        if let Some(place) = &addition.in_bundle {
            return bundle_entries::add(upstream, place, scope, editor);
        }

        let sibling = self.sibling_for(upstream, addition, scope)?;
        let has_template_expressions = !upstream.root().is_fully_known();
        if has_template_expressions && !have_same_dialect(sibling, upstream) {
            return Err(Refusal("upstream's object is a template"));
        }

        // Any object may be a webhook configuration. One with no webhooks gets only our names and namespaces put in.
        let destination = Destination::NewObjectLike(sibling);
        let mut value =
            webhooks::value_with_ca(upstream.root(), &addition.webhooks, destination, scope)?;

        // An image in a CRD is a default or an example of its schema.
        if upstream.kind() != "CustomResourceDefinition" {
            let images = self.images.get_or_insert_with(|| Images::learn(scope));
            images.apply(&mut value, destination);
        }
        let labels = self
            .labels
            .get_or_insert_with(|| Labels::learn(&self.changes, scope));
        labels.apply(&mut value, upstream, destination);

        if is_from_chart(sibling, scope) {
            chart_objects::add(upstream, value, sibling, scope, &mut self.new_files, editor)
        } else {
            editor.add_object(sibling.root(), &value)
        }
    }

    /// The object of ours that the new object is written after.
    fn sibling_for(
        &mut self,
        upstream: &'a Object,
        addition: &NewObject<'a>,
        scope: &Scope<'a>,
    ) -> Result<&'a Object, Refusal> {
        let siblings = self.siblings.get_or_insert_with(|| Siblings::new(scope));
        let Some(closest) = siblings.closest(upstream, scope) else {
            return Err(Refusal("no file of ours can take it"));
        };

        // The template code that gives a webhook its CA may use variables that only its own file defines, so the new
        // object goes into that file.
        if let Some(templated) = webhooks::templated_sibling(&addition.webhooks)
            && !are_in_same_file(templated, closest)
            && scope.require_editable(templated.root()).is_ok()
        {
            return Ok(templated);
        }
        Ok(closest)
    }
}

fn are_in_same_file(a: &Object, b: &Object) -> bool {
    a.document.provenance.file().name == b.document.provenance.file().name
}

/// Whether two objects are written in the same template language, or both in none.
fn have_same_dialect(a: &Object, b: &Object) -> bool {
    let a_template = a.document.provenance.template();
    let b_template = b.document.provenance.template();
    a_template.map(|template| template.dialect) == b_template.map(|template| template.dialect)
}

/// Removes an object of ours that upstream no longer has, with the `{{ }}` and `{% %}` tags in it. `family` has the
/// object as it reads in each branch of its template.
pub fn remove<'a>(
    family: Family<'a>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    // The first reading is enough to find the object's text.
    let ours = &family[0];

    if scope.unread_file.is_some() {
        return Err(Refusal(
            "it may be in a file of upstream's that could not be read",
        ));
    }
    let is_kustomize_output = ours.is_built() && !is_from_chart(ours, scope);
    if is_kustomize_output {
        return Err(Refusal("ours is built by kustomize"));
    }
    scope.require_editable(ours.root())?;

    editor.remove_with_tags(ours.root())
}
