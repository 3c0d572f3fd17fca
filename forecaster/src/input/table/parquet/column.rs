//! Parquet's types, as cells.

use anyhow::{Result, bail};
use itertools::Itertools;
use polars_arrow::array::{Array, PrimitiveArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, Field, TimeUnit};
use polars_arrow::types::NativeType;

use crate::input::table::cells::Cell;
use crate::time::{DAY, MILLISECOND, SECOND};

/// Some rows of one column.
pub(super) enum Column {
    Texts(Vec<Utf8ViewArray>),
    Cells(Vec<Cell<'static>>),
}

impl Column {
    /// The `arrays` that were decoded for `field`.
    pub(super) fn of(field: &Field, arrays: &[Box<dyn Array>]) -> Self {
        let arrays = arrays.iter().map(|array| &**array);
        match field.dtype {
            ArrowDataType::Utf8View => Self::Texts(
                arrays
                    .filter_map(|array| array.as_any().downcast_ref().cloned())
                    .collect(),
            ),
            _ => Self::Cells(arrays.filter_map(numbers).concat()),
        }
    }

    /// An empty cell where the column was not decoded.
    #[inline(always)]
    pub(super) fn cell(&self, mut row: usize) -> Cell<'_> {
        match self {
            Self::Cells(cells) => cells.get(row).copied().unwrap_or(Cell::Text("")),
            Self::Texts(pages) => {
                let holds = |page: &&Utf8ViewArray| {
                    row.checked_sub(page.len())
                        .map(|later| row = later)
                        .is_none()
                };
                let page = pages.iter().find(holds);
                Cell::Text(page.and_then(|page| page.get(row)).unwrap_or_default())
            }
        }
    }
}

/// Those of the `fields` of the file `name` that can be a time, a name or a load. It tells of the others.
pub(super) fn readable<'a>(
    name: &str,
    fields: impl Iterator<Item = &'a Field>,
) -> Result<Vec<Field>> {
    use ArrowDataType::{Time32, Time64, Timestamp};
    let (fields, others): (Vec<_>, Vec<_>) = fields
        .map(|field| plain(field).ok_or(field))
        .partition_result();
    let has_timestamps = fields
        .iter()
        .any(|field| matches!(field.dtype, Timestamp(..)));
    let clock = others
        .iter()
        .find(|field| matches!(field.dtype, Time32(_) | Time64(_)));
    if let (Some(clock), false) = (clock, has_timestamps) {
        bail!(
            "column `{}` holds times of day; add them to their dates, or save the table as CSV",
            clock.name
        );
    }
    if !others.is_empty() {
        let names = others.iter().map(|field| &field.name).join("`, `");
        eprintln!("Left out of {name}, as neither numbers, text nor dates: `{names:.300}`.");
    }
    Ok(fields)
}

/// `field` as it is decoded, unless it is a list, a struct or the like.
fn plain(field: &Field) -> Option<Field> {
    use ArrowDataType::*;
    let dtype = match &field.dtype {
        Utf8View | Dictionary(..) => Utf8View,
        Int8 | Int16 | Int32 => Int32,
        UInt8 | UInt16 | UInt32 => UInt32,
        Int64 | UInt64 | Decimal(..) | Float32 | Float64 | Date32 | Date64 | Timestamp(..) => {
            field.dtype.clone()
        }
        _ => return None,
    };
    Some(Field::new(field.name.clone(), dtype, field.is_nullable))
}

/// The nanoseconds in one count of a column of dates.
pub(super) fn tick(field: &Field) -> Option<i64> {
    match field.dtype {
        ArrowDataType::Date32 => Some(DAY),
        ArrowDataType::Timestamp(TimeUnit::Second, _) => Some(SECOND),
        ArrowDataType::Timestamp(TimeUnit::Millisecond, _) | ArrowDataType::Date64 => {
            Some(MILLISECOND)
        }
        ArrowDataType::Timestamp(TimeUnit::Microsecond, _) => Some(1_000),
        ArrowDataType::Timestamp(TimeUnit::Nanosecond, _) => Some(1),
        _ => None,
    }
}

fn numbers(array: &dyn Array) -> Option<Vec<Cell<'static>>> {
    fn each<T: NativeType>(
        array: &dyn Array,
        cell: impl Fn(T) -> Cell<'static>,
    ) -> Option<Vec<Cell<'static>>> {
        let numbers = array.as_any().downcast_ref::<PrimitiveArray<T>>()?.iter();
        Some(
            numbers
                .map(|number| number.map_or(Cell::Text(""), |&number| cell(number)))
                .collect(),
        )
    }
    let per_unit = match array.dtype() {
        ArrowDataType::Decimal(_, decimals) => 10_f64.powi(*decimals as i32),
        _ => 1.0,
    };
    each(array, Cell::Number)
        .or_else(|| each(array, Cell::Whole))
        .or_else(|| each(array, |digits: i128| Cell::Number(digits as f64 / per_unit)))
        .or_else(|| each(array, |number: f32| Cell::Number(number.into())))
        .or_else(|| each(array, |number: i32| Cell::Whole(number.into())))
        .or_else(|| each(array, |number: u32| Cell::Whole(number.into())))
        .or_else(|| each(array, |number: u64| Cell::Number(number as f64)))
}
