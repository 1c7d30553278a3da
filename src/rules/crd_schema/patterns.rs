//! Decides whether a new pattern takes every string that an old one did, by running their automata side by side.

use std::collections::VecDeque;

use foldhash::HashSet;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::{start, syntax};
use regex_automata::{MatchKind, nfa::thompson};

const MOST_STATES: usize = 4_000;

#[derive(Debug, PartialEq, Eq)]
pub enum Inclusion {
    TakesAll,
    /// One of the shortest printable strings that only the old pattern takes.
    Refuses(String),
    Unknown,
}

/// `None` once the pattern has matched, since what follows no longer matters.
type DfaState = Option<LazyStateID>;

struct Automaton(DFA, Cache);

impl Automaton {
    fn new(pattern: &str) -> Option<(Self, DfaState)> {
        let dfa = DFA::builder()
            // Clearing the cache would invalidate the states in the queue, so a full one ends the search.
            .configure(
                DFA::config()
                    .match_kind(MatchKind::All)
                    .minimum_cache_clear_count(Some(0)),
            )
            .syntax(syntax::Config::new().unicode(false).utf8(false))
            .thompson(
                thompson::Config::new()
                    .utf8(false)
                    .nfa_size_limit(Some(1 << 20)),
            )
            .build(pattern)
            .ok()?;
        let mut cache = dfa.create_cache();
        let start = dfa.start_state(&mut cache, &start::Config::new()).ok()?;
        Some((Self(dfa, cache), Some(start)))
    }

    fn next(&mut self, state: DfaState, byte: u8) -> Option<DfaState> {
        let Some(state) = state else {
            return Some(None);
        };
        self.0
            .next_state(&mut self.1, state, byte)
            .ok()
            .map(|next| (!next.is_match()).then_some(next))
    }

    fn accepts(&mut self, state: DfaState) -> Option<bool> {
        state.map_or(Some(true), |state| {
            Some(self.0.next_eoi_state(&mut self.1, state).ok()?.is_match())
        })
    }
}

pub fn compare(old: &str, new: &str) -> Inclusion {
    search(old, new).unwrap_or(Inclusion::Unknown)
}

fn search(old: &str, new: &str) -> Option<Inclusion> {
    let ((mut old, old_start), (mut new, new_start)) = (Automaton::new(old)?, Automaton::new(new)?);
    let mut queue = VecDeque::from([(old_start, new_start, String::new())]);
    let mut seen = HashSet::default();
    while let Some((was, now, text)) = queue.pop_front() {
        if old.accepts(was)? && !new.accepts(now)? {
            return Some(Inclusion::Refuses(text));
        }
        for byte in (b'a'..=b'z').chain(b'0'..=b'9').chain(b' '..=b'~') {
            let next = (old.next(was, byte)?, new.next(now, byte)?);
            if seen.insert(next) {
                queue.push_back((next.0, next.1, format!("{text}{}", char::from(byte))));
            }
        }
        if seen.len() > MOST_STATES {
            return None;
        }
    }
    Some(Inclusion::TakesAll)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wider_pattern_takes_all_and_a_narrower_one_gives_an_example() {
        assert_eq!(compare("^[a-z]+$", "^[a-z0-9]+$"), Inclusion::TakesAll);
        assert_eq!(
            compare("^[a-z0-9]+$", "^[a-z]+$"),
            Inclusion::Refuses("0".into())
        );
        assert_eq!(compare("^a+$", "a"), Inclusion::TakesAll);
        assert_eq!(compare("", "^x"), Inclusion::Refuses(String::new()));
        assert_eq!(compare("a", "("), Inclusion::Unknown);
    }
}
