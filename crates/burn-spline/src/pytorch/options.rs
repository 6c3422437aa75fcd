/// How the keys of a file map to those of a model. The steps apply in the order of the methods.
///
/// ```
/// use burn_spline::PytorchOptions;
///
/// // torch.save({"model": DataParallel(net).state_dict(), "optimizer": ...}, path)
/// let options = PytorchOptions::default()
///     .with_key("model")
///     .with_prefix("module.")
///     .with_rename("conv1", "convs.0")
///     .with_ignored("head");
/// ```
#[derive(Clone, Debug, Default)]
pub struct PytorchOptions {
    key: Option<String>,
    prefix: Option<String>,
    renames: Vec<(String, String)>,
    ignored: Vec<String>,
}

impl PytorchOptions {
    /// Reads only the state dict nested under `key`; dots lead further down.
    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// Removes `prefix`, such as `module.`, from the keys that have it.
    pub fn with_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.prefix = Some(prefix.into());
        self
    }

    /// Renames the key or module `from`, and so everything in it. The first rename that fits is used.
    pub fn with_rename(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.renames.push((from.into(), to.into()));
        self
    }

    /// Leaves out the key or module `name`, whether the file has it, the model, or both. The model
    /// keeps its own values there.
    pub fn with_ignored(mut self, name: impl Into<String>) -> Self {
        self.ignored.push(name.into());
        self
    }

    /// The model's name for the file's `key`, unless that is to be passed over.
    pub(super) fn translate(&self, key: &str) -> Option<String> {
        let key = self.key.as_ref().map_or(Some(key), |nested| within(key, nested))?;
        let key = self.prefix.as_ref().and_then(|prefix| within(key, prefix)).unwrap_or(key);
        let renamed = self
            .renames
            .iter()
            .find_map(|(from, to)| Some([to.trim_end_matches('.'), within(key, from)?].join(".")));
        let key = renamed.as_deref().map_or(key, |renamed| renamed.trim_matches('.'));
        (!self.ignores(key)).then(|| key.to_owned())
    }

    pub(super) fn ignores(&self, key: &str) -> bool {
        self.ignored.iter().any(|name| within(key, name).is_some())
    }
}

/// What is left of `key` inside `module`, if it is in it or is it.
fn within<'a>(key: &'a str, module: &str) -> Option<&'a str> {
    match key.strip_prefix(module.trim_end_matches('.'))? {
        "" => Some(""),
        rest => rest.strip_prefix('.'),
    }
}
