//! Ties a loop over an unknown collection to the tests of whether that collection is empty.
//!
//! Such a loop is taken to run once. But after `{% if not ports %}[]{% endif %}`, it must not run in the variants that
//! write the `[]`.

use foldhash::HashMap;

use super::condition::Condition;

/// The filters that give nothing, or zero, for an empty collection.
const KEEPS_EMPTY: [&str; 12] = [
    "length",
    "count",
    "list",
    "sort",
    "unique",
    "dictsort",
    "dict2items",
    "default([])",
    "default({})",
    "default([],true)",
    "d([])",
    "d({})",
];

/// For each collection that a finished conditional has tested, the condition under which it may have items.
#[derive(Default)]
pub struct TestedCollections(HashMap<String, Condition>);

impl TestedCollections {
    /// Remembers each test in a condition. Any of them may turn out to be of a collection.
    pub fn add(&mut self, condition: &Condition) {
        match condition {
            Condition::Known(_) | Condition::Is(..) => {}
            Condition::Not(inner) => self.add(inner),
            Condition::Chain(_, operands) => operands.iter().for_each(|it| self.add(it)),
            Condition::Atom(atom) => self.add_atom(atom),
        }
    }

    fn add_atom(&mut self, atom: &str) {
        let test = atom.replace(' ', "");
        let holds = Condition::Atom(atom.into());

        // `Condition::equal` puts the sides in order.
        let compared_with_empty = test.strip_prefix("0==").or(test.strip_prefix("[]=="));
        match compared_with_empty {
            Some(subject) => self.0.insert(collection_of(subject), holds.negated()),
            None => {
                let subject = test.strip_suffix(">0").unwrap_or(&test);
                self.0.insert(collection_of(subject), holds)
            }
        };
    }

    /// The condition for a loop over this expression to run. `None` if nothing has tested its collection.
    pub fn has_items(&self, expression: &str) -> Option<Condition> {
        let collection = collection_of(&expression.replace(' ', ""));
        self.0.get(&collection).cloned()
    }
}

/// An expression without the steps that leave an empty collection empty. It has no spaces.
fn collection_of(mut expression: &str) -> String {
    while let Some((before, filter)) = expression.rsplit_once('|')
        && KEEPS_EMPTY.contains(&filter)
    {
        expression = before;
    }

    let expression = expression.strip_suffix(".items()").unwrap_or(expression);
    expression.replace(",[])", ")").replace(",{})", ")")
}
