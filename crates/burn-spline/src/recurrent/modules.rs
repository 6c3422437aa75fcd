//! The two modules. Their settings and methods differ only in the state, so one macro writes both.

use burn::config::Config;
use burn::module::{Content, DisplaySettings, Module, ModuleDisplay};
use burn::nn::Dropout;
use burn::tensor::{Device, Tensor};
use burn_spline_core::recurrent::Cell;
use burn_spline_core::{Error, or_panic};

use super::RecurrentWeights;
use super::stack::Stack;

/// Defines a module and its settings. `$state` is the type of its state; `$split` takes one apart,
/// and `$join` makes one of `h` and perhaps `c`.
macro_rules! recurrent_module {
    (
        $(#[$doc:meta])* $module:ident, $config:ident, $cell:expr,
        state: $state:ty, $split:expr, $join:expr,
        $($(#[$extra_doc:meta])* projection: $projection:ident)?
    ) => {
        #[doc = concat!("The settings of [`", stringify!($module), "`], under PyTorch's names.")]
        #[derive(Config, Debug)]
        pub struct $config {
            /// The width of an input.
            pub input_size: usize,
            /// The number of units in each layer and direction.
            pub hidden_size: usize,
            /// The number of layers, each of which reads the output of the one before.
            #[config(default = 1)]
            pub num_layers: usize,
            /// Whether the gates have biases.
            #[config(default = true)]
            pub bias: bool,
            /// The probability of dropping an output of any layer but the last, in training.
            #[config(default = 0.0)]
            pub dropout: f64,
            /// Whether each layer also reads the sequence in reverse.
            #[config(default = false)]
            pub bidirectional: bool,
            /// Whether input and output are `[batch, steps, _]`, as in Burn, rather than
            /// `[steps, batch, _]`, which is PyTorch's default.
            #[config(default = true)]
            pub batch_first: bool,
            $($(#[$extra_doc])* pub $projection: Option<usize>,)?
        }

        impl $config {
            /// A module with PyTorch's initial values: all uniform in ±1/√`hidden_size`.
            ///
            /// # Panics
            ///
            /// Where [`try_init`](Self::try_init) returns an error.
            #[track_caller]
            pub fn init(&self, device: &Device) -> $module {
                or_panic(self.try_init(device))
            }

            /// [`init`](Self::init), or an error that names the setting which is out of range.
            pub fn try_init(&self, device: &Device) -> Result<$module, Error> {
                let stack = Stack {
                    cell: $cell,
                    input: self.input_size,
                    hidden: self.hidden_size,
                    projection: None$(.or(self.$projection))?,
                    layers: self.num_layers,
                    bidirectional: self.bidirectional,
                    batch_first: self.batch_first,
                };
                let (layers, dropout) = stack.init(self.bias, self.dropout, device)?;
                Ok($module { layers, dropout, stack })
            }
        }

        $(#[$doc])*
        #[derive(Module, Debug)]
        #[module(custom_display)]
        pub struct $module {
            /// The parameters, by layer and then by direction.
            pub layers: Vec<Vec<RecurrentWeights>>,
            /// The dropout between layers.
            pub dropout: Dropout,
            #[module(skip)]
            stack: Stack,
        }

        impl $module {
            /// The last layer's output at every step, and the final state.
            ///
            /// `x` is `[batch, steps, input_size]`, and the output `[batch, steps, directions · width]`,
            /// in the type of `x`. Without `batch_first` their first two axes change places. States
            /// are always `[layers · directions, batch, width]`, and `None` starts from zeros.
            ///
            /// # Panics
            ///
            /// Where [`try_forward`](Self::try_forward) returns an error.
            #[track_caller]
            pub fn forward(&self, x: Tensor<3>, state: Option<$state>) -> (Tensor<3>, $state) {
                or_panic(self.try_forward(x, state))
            }

            /// [`forward`](Self::forward), or an error if `x` or the state does not fit the module.
            pub fn try_forward(&self, x: Tensor<3>, state: Option<$state>) -> Result<(Tensor<3>, $state), Error> {
                self.run(x, None, state)
            }

            /// [`forward`](Self::forward) on sequences of these `lengths`, in any order.
            ///
            /// Padding is never read, and its output is zero. Each sequence's final state is that
            /// at its own end, which is also where its reverse direction starts.
            ///
            /// # Panics
            ///
            /// Where [`try_forward_padded`](Self::try_forward_padded) returns an error.
            #[track_caller]
            pub fn forward_padded(&self, x: Tensor<3>, lengths: &[usize], state: Option<$state>) -> (Tensor<3>, $state) {
                or_panic(self.try_forward_padded(x, lengths, state))
            }

            /// [`forward_padded`](Self::forward_padded), or an error if an argument does not fit the
            /// module, or a length is 0 or past the steps of `x`.
            pub fn try_forward_padded(&self, x: Tensor<3>, lengths: &[usize], state: Option<$state>) -> Result<(Tensor<3>, $state), Error> {
                self.run(x, Some(lengths), state)
            }

            fn run(&self, x: Tensor<3>, lengths: Option<&[usize]>, state: Option<$state>) -> Result<(Tensor<3>, $state), Error> {
                let (output, [h, c]) = self.stack.forward((&self.layers, &self.dropout), x, lengths, state.map_or([None, None], $split))?;
                Ok((output, h.and_then(|h| $join(h, c)).expect("a cell returns all its states")))
            }
        }

        impl ModuleDisplay for $module {
            fn custom_settings(&self) -> Option<DisplaySettings> {
                DisplaySettings::new().with_new_line_after_attribute(false).optional()
            }

            fn custom_content(&self, content: Content) -> Option<Content> {
                self.stack.describe(content, (&self.layers, &self.dropout))
            }
        }
    };
}

recurrent_module! {
    /// Long short-term memory, as PyTorch's `nn.LSTM`. Its state is `(h, c)`.
    ///
    /// ```
    /// use burn::tensor::{Device, Tensor};
    /// use burn_spline::LstmConfig;
    ///
    /// let device = Device::default();
    /// let lstm = LstmConfig::new(8, 16).with_num_layers(2).with_bidirectional(true).init(&device);
    /// let (y, (h, c)) = lstm.forward_padded(Tensor::ones([3, 10, 8], &device), &[4, 10, 7], None);
    /// assert_eq!((y.dims(), h.dims(), c.dims()), ([3, 10, 32], [4, 3, 16], [4, 3, 16]));
    /// ```
    Lstm, LstmConfig, Cell::Lstm,
    state: (Tensor<3>, Tensor<3>), |(h, c)| [Some(h), Some(c)], |h, c: Option<_>| Some((h, c?)),
    /// The width that `h`, and so the output, is projected down to.
    projection: proj_size
}

recurrent_module! {
    /// Gated recurrent units, as PyTorch's `nn.GRU`. Their state is `h`.
    ///
    /// ```
    /// use burn::tensor::{Device, Tensor};
    /// use burn_spline::GruConfig;
    ///
    /// let device = Device::default();
    /// let gru = GruConfig::new(8, 16).init(&device);
    /// let (_, h) = gru.forward(Tensor::ones([1, 20, 8], &device), None);
    /// let (next, _) = gru.forward(Tensor::ones([1, 1, 8], &device), Some(h));
    /// assert_eq!(next.dims(), [1, 1, 16]);
    /// ```
    Gru, GruConfig, Cell::Gru,
    state: Tensor<3>, |h| [Some(h), None], |h, _| Some(h),
}
