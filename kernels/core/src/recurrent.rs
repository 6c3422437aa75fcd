//! The shape of a recurrent layer, and the order in which it goes through a padded batch.

use std::array::from_fn;
use std::cmp::Reverse;
use std::ops::Range;

/// Stands for no row at all, in a list of rows.
pub const NO_ROW: u32 = u32::MAX;

/// The equations of one step, which are PyTorch's.
///
/// Besides the state that it multiplies, a cell has a *carry* that it updates elementwise: an LSTM's
/// `c`, and for a GRU the state again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// Input, forget, cell and output gates.
    Lstm,
    /// Reset, update and new gates.
    Gru,
}

impl Cell {
    /// How many values of each unit a step records for the backward pass.
    pub const RECORDED: usize = 5;

    /// The number of gates.
    pub const fn gates(self) -> usize {
        match self {
            Self::Lstm => 4,
            Self::Gru => 3,
        }
    }

    /// The backward pass replaces a record by the gradients of the input's share in each gate, and
    /// those of the state's share start at this gate. In an LSTM they are the same.
    pub const fn state_gradients(self) -> usize {
        match self {
            Self::Lstm => 0,
            Self::Gru => 3,
        }
    }
}

/// The widths of one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Widths {
    /// The features of an input.
    pub input: usize,
    /// The units, each of which has all the gates.
    pub hidden: usize,
    /// The state and the output of one direction: `hidden`, unless it is projected.
    pub state: usize,
}

/// One value for each parameter of one direction. Matrices are `[inputs, outputs]`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parameters<T> {
    /// `[input, gates · hidden]`.
    pub input: T,
    /// `[state, gates · hidden]`.
    pub state: T,
    /// `[gates · hidden]`.
    pub input_bias: T,
    /// `[gates · hidden]`.
    pub state_bias: T,
    /// `[hidden, state]`.
    pub projection: T,
}

impl<T> From<[T; 5]> for Parameters<T> {
    fn from([input, state, input_bias, state_bias, projection]: [T; 5]) -> Self {
        Self { input, state, input_bias, state_bias, projection }
    }
}

impl<T> Parameters<T> {
    /// The values in the order of the fields.
    pub fn into_array(self) -> [T; 5] {
        [self.input, self.state, self.input_bias, self.state_bias, self.projection]
    }
}

/// One value for each input of a layer: its gradient, say, or whether that is wanted.
#[derive(Clone, Debug, Default)]
pub struct Inputs<T> {
    /// A row for each place of the batch.
    pub x: T,
    /// `h` and `c`, each with a row for each direction and sequence.
    pub initial: [T; 2],
    /// Forward, and perhaps in reverse.
    pub directions: [Parameters<T>; 2],
}

impl<T> From<[T; 13]> for Inputs<T> {
    fn from([x, h, c, parameters @ ..]: [T; 13]) -> Self {
        let mut parameters = parameters.into_iter();
        let mut direction = |_| from_fn(|_| parameters.next().expect("there are ten")).into();
        Self { x, initial: [h, c], directions: from_fn(&mut direction) }
    }
}

impl<T> Inputs<T> {
    /// The values in the order of the fields.
    pub fn into_array(self) -> [T; 13] {
        let parameters = self.directions.into_iter().flat_map(Parameters::into_array);
        let mut values = [self.x].into_iter().chain(self.initial).chain(parameters);
        from_fn(|_| values.next().expect("there are thirteen"))
    }
}

/// A padded batch. Its *places* are the rows of the input, padding included.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The length of each sequence, from 1 to `steps`.
    pub lengths: Vec<usize>,
    /// The length with padding.
    pub steps: usize,
    /// Whether the places of a sequence are adjacent, rather than those of a step.
    pub batch_first: bool,
}

impl Batch {
    /// The number of sequences.
    pub fn size(&self) -> usize {
        self.lengths.len()
    }

    /// The number of places.
    pub fn places(&self) -> usize {
        self.size() * self.steps
    }

    /// Deals the sequences out to `count` walks of about equal work.
    pub fn walks(&self, count: usize, reverse: bool) -> Vec<Walk> {
        let mut order: Vec<u32> = (0..self.size() as u32).collect();
        order.sort_by_key(|&sequence| Reverse(self.lengths[sequence as usize]));
        let hand = |first: usize| order.iter().copied().skip(first).step_by(count).collect();
        (0..count).map(|first| self.walk(hand(first), reverse)).collect()
    }

    fn walk(&self, sequences: Vec<u32>, reverse: bool) -> Walk {
        let length = |sequence: u32| self.lengths[sequence as usize];
        let (mut starts, mut places) = (vec![0], Vec::new());
        for step in 0..sequences.first().map_or(0, |&longest| length(longest)) {
            let running = &sequences[..sequences.partition_point(|&other| length(other) > step)];
            places.extend(running.iter().map(|&sequence| {
                let time = if reverse { length(sequence) - 1 - step } else { step };
                match self.batch_first {
                    true => sequence * self.steps as u32 + time as u32,
                    false => (time * self.size()) as u32 + sequence,
                }
            }));
            starts.push(places.len() as u32);
        }
        Walk { sequences, starts, places }
    }
}

/// Some sequences of a batch, taken through time together in one direction.
///
/// They are ranked longest first, so those still running at any step are the first few, and in
/// reverse each starts from its own end. A *token* is one sequence at one step; padding has none.
/// The walk's *states* are a row for each rank, the initial ones, and then a row for each token.
#[derive(Debug)]
pub struct Walk {
    /// The sequence of each rank.
    pub sequences: Vec<u32>,
    /// The first token of each step, and then the number of tokens.
    pub starts: Vec<u32>,
    /// The place of each token.
    pub places: Vec<u32>,
}

impl Walk {
    /// The length of the longest sequence.
    pub fn steps(&self) -> usize {
        self.starts.len() - 1
    }

    /// The tokens of `step`, by rank.
    pub fn tokens(&self, step: usize) -> Range<usize> {
        self.starts[step] as usize..self.starts[step + 1] as usize
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.sequences.len() + self.places.len()
    }

    /// The state that rank 0 brings to `step`; those of the other ranks follow it.
    pub fn state_before(&self, step: usize) -> usize {
        step.checked_sub(1).map_or(0, |before| self.sequences.len() + self.starts[before] as usize)
    }

    /// The state that each token starts from.
    pub fn previous_states(&self) -> impl Iterator<Item = usize> {
        (0..self.steps()).flat_map(|step| (self.state_before(step)..).take(self.tokens(step).len()))
    }

    /// Each sequence, with the state that it ends in.
    pub fn final_states(&self, batch: &Batch) -> impl Iterator<Item = (usize, usize)> {
        self.sequences.iter().enumerate().map(|(rank, &sequence)| {
            (sequence as usize, self.state_before(batch.lengths[sequence as usize]) + rank)
        })
    }
}
