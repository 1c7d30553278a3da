//! The graph read backwards: the Services, budgets and autoscalers of each workload.

use foldhash::HashMap;

use super::{Selection, references};
use crate::model::Object;
use crate::rules::Inputs;

pub struct Watchers {
    /// By a workload's address, the positions in the bundle of what surely selects or scales it.
    by_workload: HashMap<usize, Vec<usize>>,
}

fn address(object: &Object) -> usize {
    std::ptr::from_ref(object) as usize
}

impl Watchers {
    pub fn new(inputs: &Inputs<'_>) -> Self {
        /// More Services, budgets and autoscalers than any real workload has.
        const MOST: usize = 64;
        let mut by_workload = HashMap::<usize, Vec<usize>>::default();
        for (position, object) in inputs.bundle.objects().iter().enumerate() {
            let workloads = match object.kind() {
                "Service" | "PodDisruptionBudget" => Selection::of(object)
                    .and_then(|selection| selection.selected(inputs))
                    .filter(|selected| !selected.is_doubtful)
                    .map_or(Vec::new(), |selected| selected.objects),
                "HorizontalPodAutoscaler" | "ScaledObject" => references(object)
                    .iter()
                    .flat_map(|reference| reference.targets(inputs))
                    .collect(),
                _ => continue,
            };
            for workload in workloads {
                let watchers = by_workload.entry(address(workload)).or_default();
                watchers.extend((watchers.len() < MOST).then_some(position));
            }
        }
        Self { by_workload }
    }

    pub fn of<'a>(&self, workload: &Object, kind: &str, inputs: &Inputs<'a>) -> Vec<&'a Object> {
        let positions = self
            .by_workload
            .get(&address(workload))
            .into_iter()
            .flatten();
        positions
            .filter_map(|position| inputs.bundle.objects().get(*position))
            .filter(|it| it.kind() == kind)
            .collect()
    }
}
