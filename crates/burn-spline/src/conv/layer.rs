use burn::backend::Dispatch;
use burn::module::{Content, DisplaySettings, Module, ModuleDisplay, Param};
use burn::nn::Linear;
use burn::tensor::module::linear;
use burn::tensor::{FloatDType, Shape, Tensor};
use burn_spline_core::{Aggregation, Error, Spline, or_panic};

use super::ops::{ConvOps, Setting};
use super::plain;
use super::spline_field::SplineField;
use crate::backend::Route;
use crate::{Edges, check};

/// B-spline graph convolution, as PyG's `SplineConv`:
///
/// `y[t] = lin(x[t]) + bias + aggregate over the edges e = (s, t) of x[s] · W(pseudo[e])`,
///
/// where `W(u)` blends the rows of `weight` by the [basis](crate::spline_basis) at u. Make one with
/// [`SplineConvConfig`](crate::SplineConvConfig).
#[derive(Module, Debug)]
#[module(custom_display)]
pub struct SplineConv {
    /// A matrix for each knot: `[K, in, out]`.
    pub weight: Param<Tensor<3>>,
    /// The root weight, which maps a target's own features.
    pub lin: Option<Linear>,
    /// `[out]`.
    pub bias: Option<Param<Tensor<1>>>,
    pub(super) spline: SplineField,
    #[module(skip)]
    pub(super) aggregation: Aggregation,
}

impl SplineConv {
    /// The shape of the kernel.
    pub fn spline(&self) -> &Spline {
        &self.spline.0
    }

    /// How a node combines its incoming edges.
    pub fn aggregation(&self) -> Aggregation {
        self.aggregation
    }

    /// Convolves `x`, `[N, in]`, into `[N, out]`; or `[B, N, in]`, B sets of features on the one
    /// graph, into `[B, N, out]`. The result has the type of `x`.
    ///
    /// # Panics
    ///
    /// Where [`try_forward`](Self::try_forward) returns an error.
    #[track_caller]
    pub fn forward<const D: usize>(&self, x: Tensor<D>, edges: &Edges) -> Tensor<D> {
        or_panic(self.try_forward(x, edges))
    }

    /// [`forward`](Self::forward), or an error if `x`, the graph and the layer do not fit together.
    pub fn try_forward<const D: usize>(
        &self,
        x: Tensor<D>,
        edges: &Edges,
    ) -> Result<Tensor<D>, Error> {
        let Some(lin) = &self.lin else {
            return self.convolve(x, None, edges);
        };
        if edges.sources() != edges.targets() {
            let given = format!("{} sources and {} targets", edges.sources(), edges.targets());
            return Err(Error::argument(
                "edges",
                given,
                "one set of nodes; use `forward_bipartite` for two",
            ));
        }
        if lin.bias.is_some() {
            return self.try_forward_bipartite(x.clone(), Some(x), edges);
        }
        self.convolve(x, Some(lin.weight.val()), edges)
    }

    /// Convolves the sources' features `x` onto the targets, whose own features `x_target` go
    /// through the root weight. `None` leaves that term out.
    ///
    /// # Panics
    ///
    /// Where [`try_forward_bipartite`](Self::try_forward_bipartite) returns an error.
    #[track_caller]
    pub fn forward_bipartite<const D: usize>(
        &self,
        x: Tensor<D>,
        x_target: Option<Tensor<D>>,
        edges: &Edges,
    ) -> Tensor<D> {
        or_panic(self.try_forward_bipartite(x, x_target, edges))
    }

    /// [`forward_bipartite`](Self::forward_bipartite), or an error if the features, the graph and
    /// the layer do not fit together.
    pub fn try_forward_bipartite<const D: usize>(
        &self,
        x: Tensor<D>,
        x_target: Option<Tensor<D>>,
        edges: &Edges,
    ) -> Result<Tensor<D>, Error> {
        let (Some(lin), Some(x_target)) = (&self.lin, x_target) else {
            return self.convolve(x, None, edges);
        };
        let (root, dtype) = (lin.weight.val(), FloatDType::from(x.dtype()));
        let expected = features_shape(&x.shape(), edges.targets(), root.dims()[0])?;
        check::shape(
            "x_target",
            &x_target.shape(),
            &expected,
            "the graph's targets by the root weight's inputs",
        )?;
        check::same_device("x_target", &x_target.device(), "edges", &edges.device())?;
        self.check_root(&root, root.dims()[0], edges)?;
        let out = self.convolve(x, None, edges)?;
        let bias = lin.bias.as_ref().map(|bias| bias.val().cast(dtype));
        Ok(out + linear(x_target.cast(dtype), root.cast(dtype), bias))
    }

    fn convolve<const D: usize>(
        &self,
        x: Tensor<D>,
        root: Option<Tensor<2>>,
        edges: &Edges,
    ) -> Result<Tensor<D>, Error> {
        let route = Route::of(&x.device());
        self.check(route, &x, root.as_ref(), edges)?;
        let dtype = FloatDType::from(x.dtype());
        let (weight, root) = (self.weight.val().cast(dtype), root.map(|root| root.cast(dtype)));
        let bias = self.bias.as_ref().map(|bias| bias.val().cast(dtype));
        if route == Route::Plain {
            return Ok(plain::spline_conv(
                x,
                edges,
                self.spline(),
                self.aggregation,
                weight,
                root,
                bias,
            ));
        }

        let setting = Setting {
            spline: self.spline().clone(),
            aggregation: self.aggregation,
            nodes: [edges.sources(), edges.targets()],
            cache: edges.cache().clone(),
        };
        let (out, _) = Dispatch::spline_conv(
            x.into_dispatch(),
            edges.coordinates().into_dispatch(),
            weight.into_dispatch(),
            root.into(),
            bias.into(),
            edges.edge_index().into_dispatch(),
            setting,
        );
        Ok(Tensor::from_dispatch(out))
    }

    /// The parameters are public and can be replaced, so their shapes are checked too.
    fn check<const D: usize>(
        &self,
        route: Route,
        x: &Tensor<D>,
        root: Option<&Tensor<2>>,
        edges: &Edges,
    ) -> Result<(), Error> {
        let (spline, weight, device) = (self.spline(), self.weight.val(), edges.device());
        let [_, inputs, outputs] = weight.dims();
        check::shape(
            "weight",
            &weight.shape(),
            &[spline.rows(), inputs.max(1), outputs.max(1)],
            "a matrix for each knot",
        )?;
        let expected = features_shape(&x.shape(), edges.sources(), inputs)?;
        check::shape("x", &x.shape(), &expected, "the graph's nodes by the layer's inputs")?;
        check::shape(
            "pseudo",
            &edges.pseudo().shape(),
            &[edges.len(), spline.dims()],
            "a column for each dimension of the spline",
        )?;
        check::same_device("x", &x.device(), "edges", &device)?;
        check::same_device("weight", &weight.device(), "edges", &device)?;
        root.map_or(Ok(()), |root| self.check_root(root, inputs, edges))?;
        if let Some(bias) = &self.bias {
            check::shape("bias", &bias.shape(), &[outputs], "the layer's outputs")?;
            check::same_device("bias", &bias.device(), "edges", &device)?;
        }

        let (items, nodes) =
            (if D == 3 { expected[0] } else { 1 }, edges.sources().max(edges.targets()));
        check::addressable(
            "edges",
            "terms",
            &[edges.len() + nodes.div_ceil(spline.support()), spline.support()],
        )?;
        let messages = if self.aggregation == Aggregation::Max { edges.len() + nodes } else { 0 };
        let tensors: [(_, &[_]); 3] = [
            ("features", &[items, nodes, inputs.max(outputs)]),
            ("messages", &[items, messages, outputs]),
            ("weights", &weight.dims()),
        ];
        check::addressable_on(route, "x", &tensors)
    }

    fn check_root(&self, root: &Tensor<2>, inputs: usize, edges: &Edges) -> Result<(), Error> {
        let meaning = "the targets' features by the layer's outputs; see `root_channels`";
        check::shape("lin", &root.shape(), &[inputs, self.weight.dims()[2]], meaning)?;
        check::same_device("lin", &root.device(), "edges", &edges.device())
    }
}

/// `[nodes, channels]`, behind the batch size of `x` if it has one.
fn features_shape(x: &Shape, nodes: usize, channels: usize) -> Result<Vec<usize>, Error> {
    match *x.as_slice() {
        [_, _] => Ok(vec![nodes, channels]),
        [items, _, _] => Ok(vec![items, nodes, channels]),
        _ => Err(check::bad_shape("x", x, "[N, in] or [B, N, in]")),
    }
}

impl ModuleDisplay for SplineConv {
    fn custom_settings(&self) -> Option<DisplaySettings> {
        DisplaySettings::new().with_new_line_after_attribute(false).optional()
    }

    fn custom_content(&self, content: Content) -> Option<Content> {
        let ([_, inputs, outputs], spline) = (self.weight.lazy_shape().dims(), self.spline());
        content
            .add("in_channels", &inputs)
            .add("out_channels", &outputs)
            .add("kernel_size", &format!("{:?}", spline.kernel_size()))
            .add("open", &format!("{:?}", spline.open()))
            .add("degree", &spline.degree())
            .add("aggregation", &format!("{:?}", self.aggregation))
            .add("root_weight", &self.lin.is_some())
            .add("bias", &self.bias.is_some())
            .optional()
    }
}
