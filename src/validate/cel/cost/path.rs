//! The way from `self` to a value, by which the server finds its size in the schema.

use std::cell::Cell;
use std::rc::Rc;

use super::super::schema::{is_reserved, is_resource, type_name, unescape};
use super::bounds::{LONGEST_STRING, most_elements};
use super::size::Size;
use crate::model::Node;

#[derive(Clone, Copy)]
pub enum PathStep<'e> {
    Variable,
    Field(&'e str),
    /// An item of a list, or a value of a map.
    Member,
    Key,
    Index,
}

/// The server's paths are Go slices that double as they grow. Two that extend one path with room to spare share their
/// last step, and the later wins. Its estimates depend on that, so these do the same.
#[derive(Clone, Default)]
pub struct FieldPath<'e> {
    steps: Option<Rc<[Cell<PathStep<'e>>]>>,
    length: usize,
    /// A step to take at each use.
    pending: Option<PathStep<'e>>,
}

impl<'e> FieldPath<'e> {
    fn steps(&self) -> impl Iterator<Item = PathStep<'e>> {
        self.steps
            .iter()
            .flat_map(|steps| steps.iter())
            .take(self.length)
            .map(Cell::get)
    }

    pub fn then(&self, step: PathStep<'e>) -> Self {
        let steps = match &self.steps {
            Some(steps) if steps.len() > self.length => {
                steps[self.length].set(step);
                Rc::clone(steps)
            }
            _ => self
                .steps()
                .chain(std::iter::repeat_n(step, self.length.max(1)))
                .map(Cell::new)
                .collect(),
        };
        Self {
            steps: Some(steps),
            length: self.length + 1,
            pending: None,
        }
    }

    pub fn later(&self, step: PathStep<'e>) -> Self {
        Self {
            pending: Some(step),
            ..self.clone()
        }
    }

    pub fn again(&self) -> Self {
        self.pending
            .map_or_else(Self::default, |step| self.then(step))
    }

    pub fn size(&self, root: Node<'_>, minor: u8) -> Option<Size> {
        follow(self.steps(), root, minor)
    }

    pub fn member_size(&self, root: Node<'_>, minor: u8) -> Option<Size> {
        follow(
            self.steps()
                .chain((self.length > 0).then_some(PathStep::Member)),
            root,
            minor,
        )
    }
}

/// The first step counts as `self` whatever it is, so an item of a computed list has the size of `self`.
fn follow<'e>(
    mut steps: impl Iterator<Item = PathStep<'e>>,
    mut schema: Node<'_>,
    minor: u8,
) -> Option<Size> {
    steps.next()?;
    while let Some(step) = steps.next() {
        schema = match (step, type_name(schema)) {
            (PathStep::Member, "list") => schema.get("items"),
            (PathStep::Member, "map") => schema.get("additionalProperties"),
            (PathStep::Key, "map") => return steps.next().is_none().then_some(Size::up_to(0)),
            (PathStep::Field(name @ ("apiVersion" | "kind" | "metadata")), "object")
                if has_stock_header(schema) =>
            {
                let is_string = name != "metadata" || steps.next().is_some();
                return Some(Size::up_to(if is_string { LONGEST_STRING } else { 0 }));
            }
            (PathStep::Field(name), "object") if !is_reserved(name) => {
                schema.get("properties").find(&unescape(name))?
            }
            _ => return None,
        };
    }
    Some(Size::up_to(most_elements(schema, minor)))
}

/// Unless a resource's schema declares all of these, the server puts its own in their place, with no bounds.
fn has_stock_header(schema: Node<'_>) -> bool {
    const HEADER: [&str; 4] = [
        "apiVersion",
        "kind",
        "metadata.properties.name",
        "metadata.properties.generateName",
    ];
    is_resource(schema)
        && HEADER
            .iter()
            .any(|path| schema.get("properties").at(path).is_absent())
}
