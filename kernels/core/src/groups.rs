use std::sync::{Arc, OnceLock};

use crate::adjacency::sort_by_owner;
use crate::{Cache, Error};

/// Which group each row of a matrix belongs to, such as a node's cluster or graph. Groups may be
/// empty. Clones are cheap, and share what devices derive from it.
#[derive(Clone, Debug)]
pub struct Groups(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    assignment: Vec<u32>,
    count: usize,
    members: OnceLock<(Vec<u32>, Vec<u32>)>,
    cache: Cache,
}

impl Groups {
    /// The most rows, and the most groups.
    pub const MOST: usize = i32::MAX as usize;

    /// `count` groups, row `i` being in `assignment[i]`.
    pub fn new(assignment: Vec<u32>, count: usize) -> Result<Self, Error> {
        if count.max(assignment.len()) > Self::MOST {
            let given = format!("{} rows in {count} groups", assignment.len());
            return Err(Error::argument("count", given, format!("at most {} of each", Self::MOST)));
        }
        if assignment.iter().copied().max().is_some_and(|last| last as usize >= count) {
            let row = assignment.iter().take_while(|&&group| (group as usize) < count).count();
            return Err(Error::argument(
                "assignment",
                format!("{} in row {row}", assignment[row]),
                format!("a group in 0..{count}"),
            ));
        }
        Ok(Self(Arc::new(Shared {
            assignment,
            count,
            members: OnceLock::new(),
            cache: Cache::default(),
        })))
    }

    /// The group of each row.
    pub fn assignment(&self) -> &[u32] {
        &self.0.assignment
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.0.count
    }

    /// Where each group starts, followed by the number of rows; and the rows, group after group.
    #[doc(hidden)]
    pub fn members(&self) -> (&[u32], &[u32]) {
        let (offsets, rows) =
            self.0.members.get_or_init(|| sort_by_owner(self.assignment(), self.count()));
        (offsets, rows)
    }

    #[doc(hidden)]
    pub fn cache(&self) -> &Cache {
        &self.0.cache
    }
}
