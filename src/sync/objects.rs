//! Adds the objects that are new upstream, and removes those that upstream has dropped.
//!
//! A new object is written after its closest sibling among ours, in that sibling's file. If the sibling comes from a
//! Helm chart, `chart_objects` writes the new one as a template of that chart.

use super::chart_objects;
use super::scope::Scope;
use super::siblings::{Siblings, is_from_chart};
use super::webhooks::{self, Destination};
use crate::diff::NewObject;
use crate::edit::{Editor, Refusal};
use crate::model::{Family, Object};

/// Adds the new objects of one pass, and keeps what they share.
#[derive(Default)]
pub struct NewObjects<'a> {
    /// Built when the first object is added, since most passes add none.
    siblings: Option<Siblings<'a>>,
    /// The names of the files that this pass creates.
    new_files: Vec<String>,
}

impl<'a> NewObjects<'a> {
    pub fn add(
        &mut self,
        added: &NewObject<'a>,
        scope: &Scope<'a>,
        editor: &mut Editor<'a>,
    ) -> Result<(), Refusal> {
        let [new] = added.upstream else {
            return Err(Refusal("upstream's template gives it several forms"));
        };
        if new.is_encrypted() {
            return Err(Refusal("upstream's object is encrypted"));
        }

        let sibling = self.sibling_for(new, added, scope)?;
        if !new.root().is_fully_known() && !have_same_dialect(sibling, new) {
            return Err(Refusal("upstream's object is a template"));
        }

        let destination = Destination::Beside(sibling);
        let value = webhooks::value_with_ca(new.root(), &added.webhooks, destination, scope)?;

        if is_from_chart(sibling, scope) {
            chart_objects::add(new, value, sibling, scope, &mut self.new_files, editor)
        } else {
            editor.add_object(sibling.root(), &value)
        }
    }

    /// The object of ours that the new one is written after.
    fn sibling_for(
        &mut self,
        new: &'a Object,
        added: &NewObject<'a>,
        scope: &Scope<'a>,
    ) -> Result<&'a Object, Refusal> {
        let siblings = self.siblings.get_or_insert_with(|| Siblings::new(scope));
        let Some(closest) = siblings.closest(new, scope) else {
            return Err(Refusal("no file of ours can take it"));
        };

        // The template code that gives a webhook its CA may work only in the file where we have it.
        if let Some(templated) = webhooks::templated_sibling(&added.webhooks)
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

/// Removes an object of ours that upstream no longer has, with the template code in it.
pub fn remove<'a>(
    family: Family<'a>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let ours = &family[0];

    if scope.unread_file.is_some() {
        return Err(Refusal(
            "it may be in a file of upstream's that could not be read",
        ));
    }
    if ours.is_built() && !is_from_chart(ours, scope) {
        return Err(Refusal("ours is built by kustomize"));
    }
    scope.require_editable(ours.root())?;

    editor.remove_with_tags(ours.root())
}
