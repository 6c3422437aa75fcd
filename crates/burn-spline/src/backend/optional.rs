//! Tensors that may be absent. Burn does not route those inside an `Option`.

#![allow(missing_docs, reason = "the derive leaves its own items bare")]

#[cfg(feature = "cube")]
use burn::backend::fusion::custom::TensorSpec;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, Dispatch, ExtensionType};
use burn::tensor::Tensor;

macro_rules! optional {
    ($name:ident, $tensor:ident) => {
        /// A tensor that may be absent.
        #[derive(ExtensionType, Debug, Clone)]
        #[extension_type(fusion: cfg(feature = "cube"))]
        pub enum $name<B: Backend> {
            None,
            Some($tensor<B>),
        }

        impl<B: Backend> $name<B> {
            /// From an `Option`.
            pub fn new(tensor: Option<$tensor<B>>) -> Self {
                tensor.map_or(Self::None, Self::Some)
            }

            /// As an `Option`.
            pub fn get(self) -> Option<$tensor<B>> {
                match self {
                    Self::None => None,
                    Self::Some(tensor) => Some(tensor),
                }
            }
        }
    };
}
optional!(OptionalFloat, FloatTensor);
optional!(OptionalInt, IntTensor);

impl<const D: usize> From<Option<Tensor<D>>> for OptionalFloat<Dispatch> {
    fn from(tensor: Option<Tensor<D>>) -> Self {
        Self::new(tensor.map(Tensor::into_dispatch))
    }
}

#[cfg(feature = "cube")]
impl OptionalFloatMetadata {
    /// A gradient shaped like `input`, if it is `wanted`.
    pub(crate) fn gradient(wanted: bool, input: &TensorSpec) -> Self {
        if wanted { Self::Some(input.clone()) } else { Self::None }
    }
}

/// For Fusion: a result of `shape` in the type of `x`, and under a maximum its winners.
#[cfg(feature = "cube")]
pub(crate) fn with_winners(
    x: &TensorSpec,
    shape: burn::tensor::Shape,
    aggregation: crate::Aggregation,
) -> (TensorSpec, OptionalIntMetadata) {
    let winners = match aggregation {
        crate::Aggregation::Max => {
            OptionalIntMetadata::Some(TensorSpec::new(shape.clone(), burn::tensor::DType::I32))
        }
        _ => OptionalIntMetadata::None,
    };
    (TensorSpec::new(shape, x.dtype), winners)
}

/// Declares a list of float tensors that may be absent, which Burn routes only as named fields.
macro_rules! tensor_list {
    ($(#[$doc:meta])* $name:ident, $metadata:ident, $len:literal: $($field:ident)*) => {
        $(#[$doc])*
        #[derive(burn::backend::ExtensionType, Debug, Clone)]
        #[extension_type(fusion: cfg(feature = "cube"))]
        pub struct $name<B: Backend> {
            $(#[extension_type] $field: OptionalFloat<B>,)*
        }

        impl<B: Backend> $name<B> {
            /// From an array.
            pub fn new([$($field),*]: [Option<burn::backend::tensor::FloatTensor<B>>; $len]) -> Self {
                Self { $($field: OptionalFloat::new($field)),* }
            }

            /// As an array.
            pub fn get(self) -> [Option<burn::backend::tensor::FloatTensor<B>>; $len] {
                [$(self.$field.get()),*]
            }
        }

        #[cfg(feature = "cube")]
        #[allow(dead_code, reason = "a list may only ever be an input or an output")]
        impl $metadata {
            fn new([$($field),*]: [Option<burn::backend::fusion::custom::TensorSpec>; $len]) -> Self {
                Self { $($field: $field.map_or(OptionalFloatMetadata::None, OptionalFloatMetadata::Some)),* }
            }

            fn get(&self) -> [Option<&burn::backend::fusion::custom::TensorSpec>; $len] {
                [$(match &self.$field {
                    OptionalFloatMetadata::Some(spec) => Some(spec),
                    OptionalFloatMetadata::None => None,
                }),*]
            }
        }
    };
}
