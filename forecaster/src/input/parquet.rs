//! A table in Parquet, through polars.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use polars_core::prelude::{self as polars, ArrowDataType, DataType};
use polars_io::SerReader;
use polars_io::parquet::read::ParquetReader;
use ssdwall_table::column_key;

use super::frame::{Column, Frame};
use crate::time::{DAY, TimeUnit};

/// A small file can unpack to any size.
const MAX_CELLS: usize = 100_000_000;

pub(super) fn read(source: &str, bytes: Vec<u8>) -> Result<Frame> {
    let mut reader = ParquetReader::new(Cursor::new(bytes));
    let schema = reader.schema()?;
    let names: Vec<String> = schema
        .iter_values()
        .filter(|field| is_plain(field.dtype()))
        .map(|field| field.name.to_string())
        .collect();
    let rows = reader.num_rows()?;
    ensure!(
        rows.saturating_mul(names.len()) <= MAX_CELLS,
        "it has more than the limit of {MAX_CELLS} cells"
    );
    let table = reader.with_columns(Some(names)).finish()?;
    let name = source.to_owned();
    Ok(Frame {
        source: source.to_owned(),
        keys: table
            .columns()
            .iter()
            .map(|column| column_key(column.name()))
            .collect(),
        columns: table.columns().iter().map(convert).collect::<Result<_>>()?,
        units: vec![None; table.columns().len()],
        rows,
        place: Box::new(move |row| format!("{name}, row {}", row + 1)),
    })
}

/// Lists, structs and the like cannot be a time, a name or a load.
fn is_plain(kind: &ArrowDataType) -> bool {
    use ArrowDataType::*;
    matches!(
        kind,
        Int8 | Int16
            | Int32
            | Int64
            | UInt8
            | UInt16
            | UInt32
            | UInt64
            | Float32
            | Float64
            | Utf8
            | LargeUtf8
            | Utf8View
            | Dictionary(..)
            | Date32
            | Date64
            | Timestamp(..)
    )
}

fn convert(column: &polars::Column) -> Result<Column> {
    let instants = |tick: i64| {
        let ticks = column.to_physical_repr().cast(&DataType::Int64)?;
        let times = ticks
            .i64()?
            .iter()
            .map(|count| count?.checked_mul(tick))
            .collect::<Option<_>>();
        times.map(Column::Instants).with_context(|| {
            format!(
                "column `{}` has a time that is missing or out of range",
                column.name()
            )
        })
    };
    match column.dtype() {
        DataType::Date => instants(DAY),
        DataType::Datetime(polars::TimeUnit::Milliseconds, _) => {
            instants(TimeUnit::Ms.nanoseconds())
        }
        DataType::Datetime(polars::TimeUnit::Microseconds, _) => {
            instants(TimeUnit::Us.nanoseconds())
        }
        DataType::Datetime(polars::TimeUnit::Nanoseconds, _) => instants(1),
        kind if kind.is_primitive_numeric() => Ok(Column::Numbers(
            column
                .cast(&DataType::Float64)?
                .f64()?
                .iter()
                .map(|number| number.unwrap_or(f64::NAN))
                .collect(),
        )),
        _ => Ok(Column::Texts(
            column
                .cast(&DataType::String)?
                .str()?
                .iter()
                .map(|text| text.unwrap_or("").to_owned())
                .collect(),
        )),
    }
}
