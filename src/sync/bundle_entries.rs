//! Adds a new role or Deployment of upstream's to the lists of the user's ClusterServiceVersion.

use serde_json::json;

use super::scope::Scope;
use crate::diff::rbac::rules_for;
use crate::diff::{BundleEntry, BundlePlace};
use crate::edit::{Editor, Refusal};
use crate::model::Object;

pub fn add<'a>(
    new: &Object,
    place: &BundlePlace<'a>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    if !new.root().is_fully_known() {
        return Err(Refusal("upstream's object is a template"));
    }
    let value = scope.value_of(new.root())?;

    for entry in &place.entries {
        let items = match entry {
            BundleEntry::Deployment { .. } => {
                vec![json!({"name": new.name(), "spec": value["spec"]})]
            }
            BundleEntry::Rules { grants, .. } => rules_for(grants),
            BundleEntry::Account { name, grants, .. } => {
                vec![json!({"serviceAccountName": name, "rules": rules_for(grants)})]
            }
        };

        let list = entry.list();
        scope.require_editable(list)?;
        if !list.is_list() {
            editor.set(list, &items.into())?;
            continue;
        }

        for item in items {
            editor.insert(list, list.items().last(), json!([item]))?;
        }
    }
    Ok(())
}
