//! Stanford's PLY, as text or binary. `ply-rs-bw` parses it an element at a time, so that errors can
//! say where, and so that no count in the header sizes anything.

use std::path::Path;

use burn_spline::Error;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{
    ElementDef, Encoding, Header, Property, PropertyAccess, PropertyAccessResult, PropertyType,
};

use super::mesh::{Mesh, add_polygon};
use super::text::{Line, Text, read_bytes};
use crate::Table;

const END_OF_HEADER: &str = "end_header";

/// What is kept of a vertex or a face.
#[derive(Default)]
struct Element {
    position: [Option<f32>; 3],
    corners: Option<Vec<u32>>,
}

impl PropertyAccess for Element {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        match (name, ["x", "y", "z"].iter().position(|&axis| axis == name)) {
            (_, Some(axis)) => {
                self.position[axis] = property.to_f32_lossy().filter(|value| value.is_finite())
            }
            ("vertex_indices" | "vertex_index", _) => self.corners = property.to_u32_list(),
            _ => return PropertyAccessResult::Ignored,
        }
        PropertyAccessResult::Set
    }
}

struct Builder {
    vertices: usize,
    positions: Vec<[f32; 3]>,
    faces: Vec<[u32; 3]>,
}

impl Builder {
    fn add(&mut self, kind: &ElementDef, element: Element) -> Result<(), String> {
        match (kind.name.as_str(), element.position, element.corners) {
            ("vertex", [Some(x), Some(y), Some(z)], _) => self.positions.push([x, y, z]),
            ("vertex", ..) => return Err("has a vertex without finite x, y and z".into()),
            ("face", _, Some(corners)) => add_polygon(
                &mut self.faces,
                &corners.into_iter().map(i64::from).collect::<Vec<_>>(),
                self.vertices,
            )?,
            ("face", ..) => return Err("has a face without `vertex_indices` of 0 or more".into()),
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn read(path: &Path) -> Result<Mesh, Error> {
    let (bytes, parser) = (read_bytes(path)?, Parser::<Element>::new());
    let text = Text::new(path, &bytes);
    let header = read_header(&text, &parser)?;
    let vertices = header
        .elements
        .get("vertex")
        .ok_or_else(|| Error::file(path, "has no element `vertex`"))?
        .count;
    let mut builder = Builder { vertices, positions: Vec::new(), faces: Vec::new() };
    // An element without properties takes no room, however many there are.
    let kinds = header.elements.values().filter(|kind| !kind.properties.is_empty());
    let mut elements = kinds.flat_map(|kind| (1..=kind.count).map(move |number| (kind, number)));

    if header.encoding == Encoding::Ascii {
        for line in text.lines().skip_while(|line| line.text != END_OF_HEADER).skip(1) {
            let (kind, _) = elements
                .next()
                .ok_or_else(|| line.error("comes after the last element of the header"))?;
            let element = has_just_the_words_of(kind, line)
                .then(|| parser.read_ascii_element(line.text, kind).ok());
            let element = element
                .flatten()
                .ok_or_else(|| line.unexpected(line.text, format!("a {}", kind.name)))?;
            builder.add(kind, element).map_err(|reason| line.error(reason))?;
        }
        elements.next().map_or(Ok(()), |(kind, number)| {
            Err(text.error(format!("before {} {number} of {}", kind.name, kind.count)))
        })?;
    } else {
        let in_header = |line: &&[u8]| line.trim_ascii() != END_OF_HEADER.as_bytes();
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let mut rest = &bytes
            [lines.clone().take(lines.take_while(in_header).count() + 1).map(<[u8]>::len).sum()..];
        for (kind, number) in elements {
            let fault = |reason: String| {
                Error::file(path, format!("{} {number} of {} {reason}", kind.name, kind.count))
            };
            let element = match header.encoding {
                Encoding::BinaryBigEndian => parser.read_big_endian_element(&mut rest, kind),
                _ => parser.read_little_endian_element(&mut rest, kind),
            };
            builder
                .add(kind, element.map_err(|error| fault(format!("cannot be read: {error}")))?)
                .map_err(fault)?;
        }
        if !rest.trim_ascii().is_empty() {
            return Err(Error::file(
                path,
                format!("goes on for {} bytes after the last element of the header", rest.len()),
            ));
        }
    }
    match builder.positions.len() == vertices {
        true => Ok(Mesh { positions: Table::from_rows(builder.positions), faces: builder.faces }),
        false => Err(Error::file(path, "has vertices without x, y and z")),
    }
}

/// The parser would pass over any words that are left.
fn has_just_the_words_of(kind: &ElementDef, line: Line<'_>) -> bool {
    let mut words = line.words();
    let enough =
        kind.properties.values().all(|property| match (&property.data_type, words.next()) {
            (PropertyType::List(..), Some(count)) => {
                count.parse().is_ok_and(|count| words.by_ref().take(count).count() == count)
            }
            (_, word) => word.is_some(),
        });
    enough && words.next().is_none()
}

fn read_header(text: &Text, parser: &Parser<Element>) -> Result<Header, Error> {
    let mut clean = String::new();
    for line in text.lines() {
        let words = line.words().collect::<Vec<_>>().join(" ");
        parser
            .read_header_line(&words)
            .map_err(|_| line.unexpected(line.text, "a line of a PLY header"))?;
        clean.extend([&words, "\n"]);
        if words == END_OF_HEADER {
            let header = parser.read_header(&mut Reader::new(clean.as_bytes()));
            return header.map_err(|error| {
                line.error(format!(
                    "ends a bad header: {}",
                    error.to_string().lines().next().unwrap_or_default()
                ))
            });
        }
    }
    Err(text.error(format!("before `{END_OF_HEADER}`")))
}
