use std::sync::{Arc, OnceLock};

use crate::{Adjacency, Cache, Error};

/// Which group each row of a matrix belongs to, such as a node's cluster or graph. Groups may be
/// empty. Clones are cheap, and share what devices derive from it.
#[derive(Clone, Debug)]
pub struct Groups(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    assignment: Vec<u32>,
    count: usize,
    members: OnceLock<Adjacency>,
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
        if let Some(row) = assignment.iter().position(|&group| group as usize >= count) {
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

    /// The rows of each group, as the edges of an owner whose other ends are the group again.
    #[doc(hidden)]
    pub fn members(&self) -> &Adjacency {
        self.0
            .members
            .get_or_init(|| Adjacency::new(self.assignment(), self.assignment(), self.count()))
    }

    #[doc(hidden)]
    pub fn cache(&self) -> &Cache {
        &self.0.cache
    }
}
