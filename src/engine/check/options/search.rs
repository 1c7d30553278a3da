//! Renders the branches of one chart a pack at a time, and collects the faults that Helm confirms.

use foldhash::HashSet;

use super::fault::{Fault, Key, is_switch};
use super::narrow::{self, holders, settings_of};
use super::prober::{Prober, Trial};
use crate::helm::options::{self, Branch, Setting};
use crate::helm::{Guards, Refusal, RefusalKind};

/// How many packs are made of one group of branches.
const MOST_PACKS: usize = 3;

/// After this many renders for one group, nothing new is started. It is a count and not a time, so that every machine
/// gives the same report.
const MOST_RENDERS: usize = 24;

/// A fault, with the least settings that show it.
pub struct Confirmed<'b> {
    pub fault: Fault,
    pub settings: Vec<&'b Setting>,
    pub needs_only_switches: bool,
}

pub struct SearchResult<'b> {
    pub faults: Vec<Confirmed<'b>>,
    /// How many of the chosen branches were opened, by the defaults or in a pack that rendered.
    pub rendered: usize,
    pub total: usize,
    /// Whether the same search would find the same again.
    pub is_repeatable: bool,
}

struct Search<'a, 'b> {
    prober: Prober<'a>,
    /// All the branches of the chart, chosen or not.
    branches: &'b [Branch],
    /// The count of renders at which to stop.
    limit: usize,
    judged: HashSet<Key>,
    faults: Vec<Confirmed<'b>>,
    rendered: HashSet<*const Branch>,
}

pub fn run<'b>(
    prober: Prober<'_>,
    branches: &'b [Branch],
    groups: &[Vec<&'b Branch>],
) -> SearchResult<'b> {
    let mut search = Search {
        prober,
        branches,
        limit: 0,
        judged: HashSet::default(),
        faults: Vec::new(),
        rendered: HashSet::default(),
    };

    for group in groups {
        let mut closed = group.clone();
        closed.retain(|branch| branch.can_open && !branch.settings.is_empty());
        search.limit = search.prober.renders + MOST_RENDERS;

        for pack in options::pack(&closed, MOST_PACKS) {
            search.try_pack(pack.into_iter().map(|index| closed[index]).collect());
        }
    }

    // The last group holds the others.
    let chosen = groups.last().map_or(&[][..], Vec::as_slice);
    let rendered = chosen.iter().filter(|it| search.has_rendered(it)).count();

    SearchResult {
        faults: search.faults,
        rendered,
        total: chosen.len(),
        is_repeatable: search.prober.is_repeatable,
    }
}

impl<'b> Search<'_, 'b> {
    fn has_rendered(&self, branch: &Branch) -> bool {
        let is_open = branch.can_open && branch.settings.is_empty();
        let is_opened = self.rendered.contains(&std::ptr::from_ref(branch));
        (is_open || is_opened) && !self.prober.left_out.contains(&branch.file)
    }

    /// Renders a pack. Each time that Helm refuses it, the branches that need the setting to blame are taken out.
    fn try_pack(&mut self, mut pack: Vec<&'b Branch>) {
        while !pack.is_empty() && self.prober.renders < self.limit {
            let trial = self.prober.run(&settings_of(&pack), Guards::Off);

            let Some(refusal) = &trial.refusal else {
                let opened = pack.iter().map(|branch| std::ptr::from_ref(*branch));
                self.rendered.extend(opened);
                self.judge_findings(&trial, &pack);
                return;
            };
            if refusal.kind == RefusalKind::NoVerdict {
                self.limit = 0;
                return;
            }

            let left_out_before = self.prober.left_out.len();
            let blamed = self.blame(refusal, trial.faults.first(), &pack);

            match blamed {
                Some(setting) => pack.retain(|branch| !narrow::sets(branch, setting)),
                None if self.prober.left_out.len() > left_out_before => {}
                None => return,
            }
        }
    }

    fn judge_findings(&mut self, trial: &Trial, pack: &[&'b Branch]) {
        for fault in &trial.faults {
            if self.prober.renders >= self.limit {
                return;
            }

            // A sample of another template may have the same text by chance.
            let mut in_template = pack.to_vec();
            in_template.retain(|branch| branch.file == fault.template);
            let settings = settings_of(&in_template);
            if self.judged.contains(&fault.key)
                || fault.is_of_sample(&settings, &self.prober.defaults)
                || self.prober.defaults_show(&fault.key)
            {
                continue;
            }

            let shows = |trial: &Trial| trial.find(&fault.key).is_some();
            let place = &fault.finding.place;
            if let Some(least) = narrow::least(&mut self.prober, pack, place, &shows) {
                self.confirm(&fault.key, least);
            }
        }
    }

    /// The setting without which a refused pack may render. `None` if it is no setting's fault.
    fn blame(
        &mut self,
        refusal: &Refusal,
        fault: Option<&Fault>,
        pack: &[&'b Branch],
    ) -> Option<&'b Setting> {
        let is_judged = fault.is_none_or(|fault| self.judged.contains(&fault.key));
        if is_judged && let Some(setting) = self.blame_by_line(refusal, pack) {
            return Some(setting);
        }

        let left_out_before = self.prober.left_out.len();
        if self.prober.without_options().is_none() {
            self.limit = 0;
            return None;
        }
        if self.prober.left_out.len() > left_out_before {
            return None;
        }

        let place = refusal.places.last()?;
        let fails_there = |trial: &Trial| {
            let other = trial.refusal.as_ref().and_then(|it| it.places.last());
            other.is_some_and(|other| other.order() == place.order())
        };
        let least = narrow::least(&mut self.prober, pack, place, &fails_there)?;

        let blamed = rarest(&least, pack);
        if let Some(fault) = fault {
            self.confirm(&fault.key, least);
        }
        blamed
    }

    /// Blames with no further render: a sample that the failing line names, or else what opens the branch around it.
    fn blame_by_line(&self, refusal: &Refusal, pack: &[&'b Branch]) -> Option<&'b Setting> {
        let settings = settings_of(pack);

        for keys in refusal.named_values() {
            let is_named = |setting: &&&Setting| {
                let is_on_the_way = setting.path.iter().zip(&keys).all(|(own, key)| own == key);
                !keys.is_empty() && is_on_the_way && !is_switch(setting, &self.prober.defaults)
            };
            if let Some(setting) = settings.iter().find(is_named) {
                return Some(setting);
            }
        }

        let is_given = |own: &Setting| settings.iter().any(|it| it.path == own.path);
        let mut opened: Vec<&Branch> = self.branches.iter().collect();
        opened.retain(|it| !it.settings.is_empty() && it.settings.iter().all(is_given));

        let mut places = refusal.places.iter().rev();
        let holder = places.find_map(|place| holders(&opened, place).first().copied())?;
        let own = settings.iter().copied();
        let own: Vec<&Setting> = own
            .filter(|it| holder.settings.iter().any(|own| own.path == it.path))
            .collect();
        rarest(&own, pack)
    }

    fn confirm(&mut self, key: &Key, settings: Vec<&'b Setting>) {
        if !self.judged.insert(key.clone()) {
            return;
        }
        let Some(mut fault) = narrow::confirmed(&mut self.prober, key, &settings) else {
            return;
        };
        narrow::point_at_branch(&mut fault, &settings, self.branches);

        let defaults = &self.prober.defaults;
        self.faults.push(Confirmed {
            fault,
            needs_only_switches: settings.iter().all(|it| is_switch(it, defaults)),
            settings,
        });
    }
}

/// The setting that the fewest of the pack's branches need.
fn rarest<'b>(settings: &[&'b Setting], pack: &[&Branch]) -> Option<&'b Setting> {
    let users = |setting: &&Setting| pack.iter().filter(|it| narrow::sets(it, setting)).count();
    settings.iter().rev().copied().min_by_key(users)
}
