//! Edges, or single terms, written out in working order with all that a kernel needs of them.

use cubecl::ir::ElemType;
use cubecl::prelude::*;

use super::scan::lower_bound;
use super::{Adjacency, Keys, SOURCE, TARGET};
use crate::device::{Quad, Table, U32, accumulator, element, launch};
use crate::edges::is_below;
use crate::{Gpu, Matrix};

/// The edge of a root term, which joins a node to itself.
pub(crate) const NO_EDGE: u32 = u32::MAX;

/// What listings are made from. A *term* is one edge's share in one weight row.
pub(crate) struct Terms {
    /// `[E, S]` each. A row outside the weights gives a NaN coefficient.
    pub basis: Matrix,
    pub index: Matrix,
    /// The number of weight rows. The root weight is the row after these.
    pub rows: usize,
    /// The graph, and its numbers of nodes. Without one, each edge is its own source and target.
    pub graph: Option<(Matrix, [usize; 2])>,
    /// For a mean, the offsets of the adjacency by target.
    pub mean: Option<Matrix>,
}

/// Lists of links. A *link* is `support` terms of one edge, and its *cell* is the first one's row.
#[derive(Clone)]
pub(crate) struct Listing {
    pub lists: usize,
    pub len: usize,
    pub support: usize,
    links: Matrix,
    coefficients: Matrix,
    /// If a list is in the order of its cells: where each starts, and the root terms, and the end.
    pub starts: Matrix,
}

impl Terms {
    /// The edges in the order of `adjacency`.
    pub fn by_node(&self, gpu: &Gpu, adjacency: &Adjacency) -> Listing {
        let order = &adjacency.edges.clone().reshaped(1);
        self.list(gpu, order, None, [1, self.basis.width])
    }

    /// The edges by cell, and then the root terms.
    pub fn by_cell(&self, gpu: &Gpu) -> Listing {
        self.sorted(gpu, &Keys::columns(&self.index, 1, self.rows), self.basis.width)
    }

    /// Single terms by row, and then the root terms.
    pub fn by_row(&self, gpu: &Gpu) -> Listing {
        self.sorted(gpu, &Keys::elements(&self.index, self.rows), 1)
    }

    /// A list for each column of the basis, of single terms by row.
    pub fn by_column(&self, gpu: &Gpu) -> Listing {
        self.sorted(gpu, &Keys::columns(&self.index, self.index.width, self.rows), 1)
    }

    fn sorted(&self, gpu: &Gpu, keys: &Keys, support: usize) -> Listing {
        let sorted = keys.sort(gpu);
        self.list(gpu, &sorted.order, Some(&sorted.keys), [keys.width, support])
    }

    /// `order` counts `per_edge` places for each edge.
    fn list(
        &self,
        gpu: &Gpu,
        order: &Matrix,
        cells: Option<&Matrix>,
        [per_edge, support]: [usize; 2],
    ) -> Listing {
        let (ends, nodes) =
            self.graph.as_ref().map_or((&self.index, [0; 2]), |(ends, nodes)| (ends, *nodes));
        let rooted = cells.is_some() && nodes[SOURCE] == nodes[TARGET];
        let (lists, len) = (order.rows, order.width + if rooted { nodes[SOURCE] } else { 0 });
        let links = gpu.matrix(lists * len, 4, U32);
        let coefficients = gpu.matrix(lists * len, support, accumulator(self.basis.elem));
        let starts = gpu.matrix(lists, cells.map_or(0, |_| self.rows + 2), U32);
        let types = [self.index.elem, ends.elem, self.basis.elem, coefficients.elem];
        launch!(
            gpu,
            list_links[lists * starts.width.max(len * support)](
                SourceLaunch::new(
                    self.basis.rows(),
                    self.index.rows(),
                    ends.rows(),
                    self.mean.as_ref().unwrap_or(order).buffer(),
                    self.rows,
                    nodes[SOURCE],
                    nodes[TARGET],
                    f32::NAN,
                    self.graph.is_some(),
                    self.mean.is_some(),
                ),
                order.rows(),
                cells.unwrap_or(order).rows(),
                links.buffer(),
                coefficients.buffer(),
                starts.rows(),
                lists,
                len,
                per_edge,
                support,
                types,
            )
        );
        Listing { lists, len, support, links, coefficients, starts }
    }
}

#[derive(CubeLaunch, CubeType)]
struct Source<I: Int, J: Int, F: Float> {
    basis: Table<F>,
    index: Table<I>,
    ends: Table<J>,
    target_offsets: Box<[u32]>,
    rows: usize,
    sources: usize,
    targets: usize,
    /// An argument, because WGSL has no such constant.
    nan: f32,
    #[cube(comptime)]
    joins_nodes: bool,
    #[cube(comptime)]
    mean: bool,
}

#[cube]
impl<I: Int, J: Int, F: Float> Source<I, J, F> {
    fn end(&self, #[comptime] end: usize, edge: usize, nodes: usize) -> u32 {
        if comptime![self.joins_nodes] {
            let node = self.ends.get(end, edge);
            select(is_below::<J>(node, nodes), u32::cast_from(node), 0)
        } else {
            edge as u32
        }
    }

    /// The link that starts at one term, and that term's coefficient.
    fn term<A: Float>(&self, edge: usize, column: usize) -> (Quad<u32>, A) {
        let (row, target) = (self.index.get(edge, column), self.end(TARGET, edge, self.targets));
        let (valid, mut link) = (is_below::<I>(row, self.rows), Quad::<u32>::new(edge as u32));
        link.insert(SOURCE, self.end(SOURCE, edge, self.sources));
        link.insert(TARGET, target);
        link.insert(CELL, select(valid, u32::cast_from(row), 0));
        let mut coefficient = A::cast_from(self.basis.get(edge, column));
        if comptime![self.mean] {
            coefficient /= degree::<A>(&self.target_offsets, target as usize);
        }
        (link, select(valid, coefficient, A::cast_from(self.nan)))
    }
}

/// A unit for each term, which also finds one of the starts.
#[cube(launch, create_dummy_kernel)]
fn list_links<I: Int, J: Int, F: Float, A: Float>(
    source: &Source<I, J, F>,
    order: &Table<u32>,
    cells: &Table<u32>,
    links: &mut [Quad<u32>],
    coefficients: &mut [A],
    starts: &mut Table<u32>,
    lists: usize,
    len: usize,
    per_edge: usize,
    support: usize,
    #[define(I, J, F, A)] _types: [ElemType; 4],
) {
    let (at, column) = (element() / support, element() % support);
    if at < lists * len {
        let (list, place) = (at / len, at % len);
        let (mut link, mut coefficient) =
            (Quad::<u32>::new((place - order.width) as u32), A::from_int(1));
        if place < order.width {
            let origin = order.get(list, place) as usize;
            let (own_link, own) =
                source.term::<A>(origin / per_edge, list + origin % per_edge + column);
            link = own_link;
            coefficient = own;
        } else {
            link.insert(CELL, source.rows as u32);
            link.insert(EDGE, NO_EDGE);
        }
        coefficients[element()] = coefficient;
        if column == 0 {
            links[at] = link;
        }
    }
    if element() < lists * starts.width {
        let (list, cell) = (element() / starts.width, element() % starts.width);
        starts.set(
            list,
            cell,
            select(cell > source.rows, len as u32, lower_bound(cells, list, cell)),
        );
    }
}

#[cube]
pub(crate) fn degree<A: Float>(offsets: &[u32], node: usize) -> A {
    A::cast_from(offsets[node + 1] - offsets[node])
}

/// The fields of a stored link, after its two ends.
const CELL: usize = 2;
const EDGE: usize = 3;

/// A link as a kernel has it.
#[derive(CubeType, Clone, Copy)]
pub(crate) struct Link {
    fields: Quad<u32>,
}

#[cube]
impl Link {
    pub fn end(&self, #[comptime] end: usize) -> usize {
        self.fields.extract(end) as usize
    }

    pub fn cell(&self) -> usize {
        self.fields.extract(CELL) as usize
    }

    pub fn edge(&self) -> u32 {
        self.fields.extract(EDGE)
    }
}

/// A [`Listing`] as kernels see it. Places count through all its lists.
#[derive(CubeLaunch, CubeType)]
pub(crate) struct Links<A: Float> {
    links: Box<[Quad<u32>]>,
    coefficients: Box<[A]>,
    #[cube(comptime)]
    pub support: usize,
}

#[cube]
impl<A: Float> Links<A> {
    pub fn at(&self, place: usize) -> Link {
        Link { fields: self.links[place] }
    }

    pub fn coefficient(&self, place: usize, term: usize) -> A {
        self.coefficients[place * comptime![self.support] + term]
    }
}

impl Listing {
    pub fn links<A: Float>(&self) -> LinksLaunch<A> {
        LinksLaunch::new(self.links.buffer(), self.coefficients.buffer(), self.support)
    }
}
