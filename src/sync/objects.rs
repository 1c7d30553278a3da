//! Adds upstream's new objects beside their kin, and removes those that it has dropped.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::webhooks::{self, Destination};
use super::{Scope, chart_habits, chart_objects};
use crate::diff::NewObject;
use crate::edit::{Editor, Refusal, Variables};
use crate::helm::CHART;
use crate::model::{Family, Object, pattern};
use crate::paths;
use crate::template::hole;

/// The expressions that ours has for upstream's namespaces, where each stands for one and no other does, and a
/// chart's for its names.
pub fn variables(scope: &Scope<'_>) -> Variables {
    let bindings = scope
        .comparison
        .pairs
        .iter()
        .flat_map(|pair| &pair.bindings);
    let mut values = BTreeMap::<&str, BTreeSet<&str>>::new();
    let mut expressions = BTreeMap::<&str, BTreeSet<&str>>::new();
    for binding in bindings.filter(|binding| binding.ours.located().is_some_and(|at| !at.repeated))
    {
        values
            .entry(binding.expression)
            .or_default()
            .insert(binding.value);
        if binding.ours.name() == "namespace" && pattern::literal_length(binding.ours.text()) == 0 {
            expressions
                .entry(binding.value)
                .or_default()
                .insert(binding.expression);
        }
    }
    let certain = expressions
        .into_iter()
        .filter_map(|(namespace, candidates)| {
            let only = candidates
                .first()
                .filter(|only| candidates.len() == 1 && values[**only].len() == 1)?;
            Some((namespace.to_owned(), hole::marker(&hole::decode(only))))
        });
    let mut variables = Variables {
        namespaces: certain.collect(),
        ..Variables::default()
    };
    chart_habits::learn(&mut variables, scope.comparison, scope.mapper);
    variables
}

/// Our objects that a new one can go after.
#[derive(Default)]
pub struct Siblings<'a> {
    /// Each list has the start of upstream's object in its file, and ours, in that order.
    groups: Option<HashMap<Closeness<'a>, Vec<(u32, &'a Object)>>>,
    new_files: Vec<String>,
}

/// The kind and the file of upstream's object, where they are to be the same.
type Closeness<'a> = (Option<&'a str>, Option<&'a str>);

/// From the closest to the widest.
fn circles(object: &Object) -> [Closeness<'_>; 4] {
    let (kind, file) = (
        Some(object.kind()),
        Some(&object.document.provenance.file().name[..]),
    );
    [(kind, file), (kind, None), (None, file), (None, None)]
}

impl<'a> Siblings<'a> {
    fn closest(&mut self, new: &'a Object, scope: &Scope<'a>) -> Option<&'a Object> {
        let is_editable = |own: &Object| {
            (own.document.provenance.build().is_none() || is_of_chart(own, scope))
                && scope.allows(own.root()).is_ok()
        };
        let groups = self.groups.get_or_insert_with(|| {
            let mut groups = HashMap::<_, Vec<_>>::default();
            for pair in scope
                .comparison
                .pairs
                .iter()
                .filter(|pair| is_editable(&pair.new[0]))
            {
                let member = (pair.old[0].root().span().start, &pair.new[0]);
                // What a chart keeps in `crds/` or in a subchart is no model for other kinds.
                let provenance = &pair.new[0].document.provenance;
                let is_apart = provenance.build().is_some_and(|chart| {
                    !paths::absolute(&provenance.file().name)
                        .starts_with(paths::absolute(chart).join("templates"))
                });
                circles(&pair.old[0])
                    .into_iter()
                    .filter(|(kind, _)| kind.is_some() || !is_apart)
                    .for_each(|circle| groups.entry(circle).or_default().push(member));
            }
            groups
                .values_mut()
                .for_each(|members| members.sort_by_key(|(start, _)| *start));
            groups
        });
        let paired = circles(new).into_iter().find_map(|circle| {
            let members = groups.get(&circle)?;
            let before = members.partition_point(|(start, _)| {
                circle.1.is_some() && *start < new.root().span().start
            });
            members[..before]
                .last()
                .or(members.last())
                .map(|(_, own)| *own)
        });
        paired.or_else(|| {
            scope
                .comparison
                .added
                .iter()
                .map(|family| &family[0])
                .rfind(|own| is_editable(own))
        })
    }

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
        let mut kin = self
            .closest(new, scope)
            .ok_or(Refusal("no file of ours can take it"))?;
        if let Some(sibling) = webhooks::templated_sibling(&added.webhooks)
            && sibling.document.provenance.file().name != kin.document.provenance.file().name
            && scope.allows(sibling.root()).is_ok()
        {
            kin = sibling;
        }
        let dialect = |object: &Object| {
            object
                .document
                .provenance
                .template()
                .map(|template| template.dialect)
        };
        if !new.root().is_fully_known() && dialect(kin) != dialect(new) {
            return Err(Refusal("upstream's object is a template"));
        }
        let value =
            webhooks::value_with_ca(new.root(), &added.webhooks, Destination::Beside(kin), scope)?;
        if is_of_chart(kin, scope) {
            return chart_objects::add(new, value, kin, scope, &mut self.new_files, editor);
        }
        editor.add_object(kin.root(), &value)
    }
}

fn is_of_chart(own: &Object, scope: &Scope<'_>) -> bool {
    own.document
        .provenance
        .build()
        .is_some_and(|folder| (scope.has_file)(&format!("{folder}/{CHART}")))
}

pub fn remove<'a>(
    family: Family<'a>,
    scope: &Scope<'_>,
    editor: &mut Editor<'a>,
) -> Result<(), Refusal> {
    let own = &family[0];
    if scope.unread.is_some() {
        return Err(Refusal(
            "it may be in a file of upstream's that could not be read",
        ));
    }
    if own.document.provenance.build().is_some() && !is_of_chart(own, scope) {
        return Err(Refusal("ours is built by kustomize"));
    }
    scope.allows(own.root())?;
    editor.remove_with_tags(own.root())
}
