use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Shared = Arc<dyn Any + Send + Sync>;

/// Values made on first use and then shared, found by their type and a key.
#[derive(Default)]
pub struct Cache {
    entries: Mutex<Vec<(Shared, Shared)>>,
}

impl Cache {
    /// The value of type `V` under `key`, made now if there is none.
    ///
    /// No lock is held while `make` runs, because it may wait for a thread pool whose threads are
    /// waiting here. Threads that race may each make the value; all get the first.
    pub fn get_or_make<K, V>(&self, key: K, make: impl FnOnce() -> V) -> Arc<V>
    where
        K: Any + PartialEq + Send + Sync,
        V: Any + Send + Sync,
    {
        let find = |entries: &[(Shared, Shared)], key: &K| {
            let mut matching =
                entries.iter().filter(|(stored, _)| stored.downcast_ref() == Some(key));
            matching.find_map(|(_, value)| value.clone().downcast().ok())
        };
        if let Some(value) = find(&self.entries(), &key) {
            return value;
        }
        let value = Arc::new(make());
        let mut entries = self.entries();
        find(&entries, &key).unwrap_or_else(|| {
            entries.push((Arc::new(key), value.clone()));
            value
        })
    }

    fn entries(&self) -> MutexGuard<'_, Vec<(Shared, Shared)>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").field("entries", &self.entries().len()).finish()
    }
}

/// What kernels have derived from one graph on one device. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct GraphCache {
    /// What depends only on which nodes are joined.
    pub topology: Arc<Cache>,
    /// What also depends on the coordinates.
    pub plans: Arc<Cache>,
}

impl GraphCache {
    /// The cache of the same graph under other coordinates.
    pub fn with_new_coordinates(&self) -> Self {
        Self { topology: self.topology.clone(), plans: Arc::default() }
    }
}
