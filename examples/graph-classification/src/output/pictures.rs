//! A run's pictures, as SVG.

use std::collections::BTreeMap;

use anyhow::Result;
use burn::tensor::Tensor;
use burn_spline::{Spline, spline_basis, spline_weighting};
use burn_spline_graph::Table;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::report::Epoch;
use crate::scores::Scores;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Figure = fn(&Epoch) -> Option<f64>;

const FONT: &str = "sans-serif";
const COLD: RGBColor = RGBColor(33, 102, 172);
const WARM: RGBColor = RGBColor(202, 64, 32);

pub fn curves(history: &[Epoch]) -> Result<String> {
    let panels: [(&str, [Figure; 2], _); 2] = [
        (
            "loss",
            [|epoch| Some(epoch.loss), |epoch| epoch.validation_loss],
            SeriesLabelPosition::UpperRight,
        ),
        (
            "accuracy",
            [|epoch| Some(epoch.accuracy), |epoch| epoch.validation_accuracy],
            SeriesLabelPosition::LowerRight,
        ),
    ];
    picture([900, 360], "Learning curves", |area| {
        for (area, (title, figures, corner)) in area.split_evenly((1, 2)).iter().zip(panels) {
            let values = || figures.iter().flat_map(|figure| history.iter().filter_map(figure));
            let (least, most) = (values().fold(f64::MAX, f64::min), values().fold(0.0, f64::max));
            let margin = 0.03 * (most - least) + 1e-3;
            let mut chart =
                (ChartBuilder::on(area).margin(14).x_label_area_size(36).y_label_area_size(56))
                    .build_cartesian_2d(1..history.len().max(2), least - margin..most + margin)?;
            chart
                .configure_mesh()
                .max_light_lines(1)
                .label_style((FONT, 15))
                .x_desc("epoch")
                .y_desc(title)
                .draw()?;
            for ((part, color), figure) in
                [("training", COLD), ("validation", WARM)].into_iter().zip(figures)
            {
                let points: Vec<_> = history
                    .iter()
                    .filter_map(|epoch| Some((epoch.epoch, figure(epoch)?)))
                    .collect();
                if !points.is_empty() {
                    let line =
                        LineSeries::new(points, color.filled().stroke_width(2)).point_size(2);
                    chart.draw_series(line)?.label(part).legend(move |(x, y)| {
                        PathElement::new([(x, y), (x + 18, y)], color.stroke_width(2))
                    });
                }
            }
            chart
                .configure_series_labels()
                .position(corner)
                .label_font((FONT, 15))
                .background_style(WHITE)
                .draw()?;
        }
        Ok(())
    })
}

pub fn confusion(part: &str, scores: &Scores, classes: &[String]) -> Result<String> {
    const CELL: i32 = 36;
    const MARGIN: i32 = 90;
    let (mut counts, mut totals) = (BTreeMap::<_, usize>::new(), vec![0.0; classes.len()]);
    for score in &scores.0 {
        *counts.entry((score.label, score.chosen)).or_default() += 1;
        totals[score.label] += 1.0;
    }
    let (start, side) = (|class: usize| MARGIN + CELL * class as i32, CELL * classes.len() as i32);
    picture(
        [(side + MARGIN + 30).max(360), side + MARGIN + 50],
        &format!("Confusion on the {part} part"),
        |area| {
            write(area, "predicted class", [MARGIN + side / 2, MARGIN - 50], BLACK)?;
            write(area, "true class", [MARGIN / 2, MARGIN - 16], BLACK)?;
            for (class, name) in classes.iter().enumerate() {
                write(area, name, [start(class) + CELL / 2, MARGIN - 16], BLACK)?;
                write(area, name, [MARGIN - 24, start(class) + CELL / 2], BLACK)?;
            }
            for ((label, chosen), count) in counts {
                let ([x, y], share) = ([chosen, label].map(start), count as f64 / totals[label]);
                let color = if label == chosen { COLD } else { WARM };
                area.draw(&Rectangle::new(
                    [(x, y), (x + CELL, y + CELL)],
                    color.mix(0.1 + 0.9 * share).filled(),
                ))?;
                write(
                    area,
                    &count.to_string(),
                    [x + CELL / 2, y + CELL / 2],
                    if share > 0.5 { WHITE } else { BLACK },
                )?;
            }
            Ok(area
                .draw(&Rectangle::new([(MARGIN, MARGIN), (MARGIN + side, MARGIN + side)], BLACK))?)
        },
    )
}

/// The kernels from a layer's first input to its first 32 outputs, each scaled by itself. The first
/// coordinate runs down and the second across; any others are 0.5.
pub fn kernels(weight: &Tensor<3>, spline: &Spline) -> Result<String> {
    const SAMPLES: usize = 13;
    const DOT: usize = 6;
    const ACROSS: usize = 8;
    const PITCH: usize = (SAMPLES + 2) * DOT;
    let (count, device, places) =
        (weight.dims()[2].min(4 * ACROSS), weight.device(), 0..SAMPLES * SAMPLES);
    let coordinate = |place: usize, dim: usize| {
        [place / SAMPLES, place % SAMPLES]
            .get(dim)
            .map_or(0.5, |&at| at as f32 / (SAMPLES - 1) as f32)
    };
    let pseudo =
        places.clone().flat_map(|place| (0..spline.dims()).map(move |dim| coordinate(place, dim)));
    let (basis, index) =
        spline_basis(Table::new(pseudo.collect(), spline.dims())?.into_tensor(&device), spline);
    let values = spline_weighting(
        Tensor::ones([places.len(), 1], &device),
        weight.clone().narrow(1, 0, 1).narrow(2, 0, count),
        basis,
        index,
    );
    let values: Vec<f64> = values.transpose().try_into_data()?.iter().collect();

    let size = [ACROSS * PITCH + 2 * DOT, count.div_ceil(ACROSS) * PITCH + 40];
    picture(
        size.map(|pixels| pixels as i32),
        "Kernels of the first layer: red is positive, blue negative",
        |area| {
            for (kernel, values) in values.chunks(places.len()).enumerate() {
                let most =
                    values.iter().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
                for (place, value) in values.iter().enumerate() {
                    let [x, y] = [
                        kernel % ACROSS * PITCH + (place % SAMPLES + 2) * DOT,
                        kernel / ACROSS * PITCH + (place / SAMPLES + 1) * DOT,
                    ]
                    .map(|at| at as i32);
                    let color = if *value > 0.0 { WARM } else { COLD }
                        .mix((100.0 * value.abs() / most).round() / 100.0);
                    area.draw(&Rectangle::new(
                        [(x, y), (x + DOT as i32, y + DOT as i32)],
                        color.filled(),
                    ))?;
                }
            }
            Ok(())
        },
    )
}

fn picture(
    size: [i32; 2],
    title: &str,
    draw: impl FnOnce(&Area<'_>) -> Result<()>,
) -> Result<String> {
    let mut svg = String::new();
    {
        let area =
            SVGBackend::with_string(&mut svg, (size[0] as u32, size[1] as u32)).into_drawing_area();
        area.fill(&WHITE)?;
        draw(&area.titled(title, (FONT, 22))?)?;
        area.present()?;
    }
    Ok(svg)
}

fn write(area: &Area<'_>, text: &str, [x, y]: [i32; 2], color: RGBColor) -> Result<()> {
    Ok(area.draw_text(
        text,
        &(FONT, 15).into_font().color(&color).pos(Pos::new(HPos::Center, VPos::Center)),
        (x, y),
    )?)
}
