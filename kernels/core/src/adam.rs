/// The numbers of one step of Adam, with the corrections for its start already folded in.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    /// How much of each moment is kept.
    pub betas: [f64; 2],
    /// The step is `rate · first / (√second + epsilon)`.
    pub rate: f64,
    /// See `rate`.
    pub epsilon: f64,
    /// The multiple of the parameter that is added to its gradient.
    pub penalty: f64,
    /// The share of the parameter that decoupled decay leaves.
    pub kept: f64,
}
