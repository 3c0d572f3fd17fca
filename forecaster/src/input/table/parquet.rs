//! A table in Parquet, through polars' decoder.

mod column;
mod name_filter;

use std::io::Cursor;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use polars_arrow::array::Array;
use polars_arrow::bitmap::{Bitmap, MutableBitmap};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_buffer::Buffer;
use polars_parquet::read::{
    self as polars, BasicDecompressor, FileMetadata, Filter, PredicateFilter, RowGroupMetadata,
};
use rayon::prelude::*;
use ssdwall_input::Source;

use super::cells::Cell;
use super::gather::{Gathered, Gatherer};
use super::layout::Layout;
use super::sample::{SAMPLE_ROWS, Sample};
use crate::input::options::InputOptions;
use column::{Column, tick};
use name_filter::NameFilter;

/// A small file can unpack to any size.
const MAX_CELLS: usize = 100_000_000;

struct File {
    bytes: Buffer<u8>,
    metadata: FileMetadata,
    /// The columns that can be a time, a name or a load.
    fields: Vec<Field>,
}

pub(super) fn read(source: Source, options: &InputOptions) -> Result<(Layout, Vec<Gathered>)> {
    let name = source.name.clone();
    let unreadable = || format!("cannot read {name} as Parquet");
    let bytes = match source.mapped() {
        Some(map) => Buffer::from_owner(map),
        None => source.into_bytes()?.into(),
    };
    let file = File::open(&name, bytes).with_context(unreadable)?;
    let layout = Layout::of(file.sample(&name).with_context(unreadable)?, options)?;
    let mut next_row = 1;
    let groups = file.metadata.row_groups.iter().map(|group| {
        next_row += group.num_rows() as u32;
        (next_row - group.num_rows() as u32, group)
    });
    let count = AtomicUsize::new(0);
    let start = || {
        let filter = Arc::new(NameFilter::new(layout.wanted.clone()));
        (Gatherer::new(&layout, &count), filter)
    };
    let gather = |(mut gatherer, filter), (first_row, group)| {
        file.gather(group, first_row, &layout, &filter, &mut gatherer)
            .map(|()| (gatherer, filter))
    };
    let gathered = groups.par_bridge().try_fold(start, gather);
    let gathered = gathered
        .map(|part| Ok(part?.0.gathered))
        .collect::<Result<_>>()?;
    Ok((layout, gathered))
}

impl File {
    fn open(name: &str, bytes: Buffer<u8>) -> Result<Self> {
        let metadata = polars::read_metadata(&mut Cursor::new(&bytes))?;
        let fields = column::readable(name, polars::infer_schema(&metadata)?.iter_values())?;
        let rows: usize = metadata
            .row_groups
            .iter()
            .map(RowGroupMetadata::num_rows)
            .sum();
        ensure!(
            rows.saturating_mul(fields.len()) <= MAX_CELLS,
            "it has more than the limit of {MAX_CELLS} cells"
        );
        Ok(Self {
            bytes,
            metadata,
            fields,
        })
    }

    fn sample(&self, name: &str) -> Result<Sample> {
        let mut rows = Vec::new();
        if let Some(group) = self
            .metadata
            .row_groups
            .iter()
            .find(|group| group.num_rows() > 0)
        {
            let count = group.num_rows().min(SAMPLE_ROWS);
            let decode = |column| self.decode(group, column, Filter::new_limited(count));
            let columns: Vec<Column> = (0..self.fields.len()).map(decode).try_collect()?;
            let row = |row| {
                columns
                    .iter()
                    .map(|column| column.cell(row).text().into_owned())
                    .collect()
            };
            rows = (0..count).map(row).collect();
        }
        let ticks = self
            .fields
            .iter()
            .enumerate()
            .filter_map(|(column, field)| Some((column, tick(field)?)));
        let sample = Sample {
            source: name.to_owned(),
            row_word: "row",
            headings: self
                .fields
                .iter()
                .map(|field| field.name.to_string())
                .collect(),
            rows,
            ticks: ticks.collect(),
            numbers: ssdwall_table::NumberStyle::PLAIN,
            ..Sample::default()
        };
        Ok(sample.completed())
    }

    /// Decodes the names of the rows in `group` that may be wanted, and the times and values of those that are.
    fn gather(
        &self,
        group: &RowGroupMetadata,
        first_row: u32,
        layout: &Layout,
        name_filter: &Arc<NameFilter>,
        gatherer: &mut Gatherer,
    ) -> Result<()> {
        let decode = |needed: &mut dyn Iterator<Item = &usize>, filter: Filter| {
            let mut columns = self
                .fields
                .iter()
                .map(|_| Column::Cells(Vec::new()))
                .collect_vec();
            for &column in needed {
                let decoded = self.decode(group, column, filter.clone());
                columns[column] = decoded
                    .with_context(|| format!("cannot read {} as Parquet", layout.sample.source))?;
            }
            anyhow::Ok(columns)
        };
        let candidates = self.candidates(group, first_row, layout, name_filter, gatherer)?;
        let names = decode(
            &mut layout.names.iter(),
            Filter::new_masked(candidates.clone()),
        )?;
        let (mut wanted, mut mask) = (Vec::new(), MutableBitmap::from_len_zeroed(group.num_rows()));
        for (candidate, row) in candidates.true_idx_iter().enumerate() {
            let line = first_row + row as u32;
            if let Some(position) = gatherer.group(line, &|column| names[column].cell(candidate))? {
                wanted.push((position, line));
                mask.set(row, true);
            }
        }
        if wanted.is_empty() {
            return Ok(());
        }
        let mut needed = layout
            .values
            .iter()
            .map(|column| &column.index)
            .chain(&layout.units)
            .chain(&layout.clock.columns);
        let columns = decode(&mut needed, Filter::new_masked(mask.freeze()))?;
        let mut rows = wanted.into_iter().enumerate();
        rows.try_for_each(|(row, (position, line))| {
            gatherer.add(position, line, &|column| columns[column].cell(row))
        })
    }

    /// The rows that `--series` may want. Where one column of text names them, the decoder asks only about
    /// each entry of its dictionary, and `gatherer` is told of the names that were turned down.
    fn candidates(
        &self,
        group: &RowGroupMetadata,
        first_row: u32,
        layout: &Layout,
        name_filter: &Arc<NameFilter>,
        gatherer: &mut Gatherer,
    ) -> Result<Bitmap> {
        let is_text = |&column: &usize| self.fields[column].dtype == ArrowDataType::Utf8View;
        let column = layout
            .names
            .iter()
            .copied()
            .exactly_one()
            .ok()
            .filter(is_text);
        let Some(column) = column.filter(|_| !layout.wanted.is_all()) else {
            return Ok(Bitmap::new_with_value(true, group.num_rows()));
        };
        let predicate = PredicateFilter {
            predicate: name_filter.clone(),
            include_values: false,
        };
        let (_, rows) = self
            .arrays(group, column, Filter::Predicate(predicate))
            .with_context(|| format!("cannot read {} as Parquet", layout.sample.source))?;
        for (name, line) in name_filter.newly_turned_down().iter().zip(first_row..) {
            gatherer.group(line, &|_| Cell::Text(name))?;
        }
        Ok(rows)
    }

    /// The arrays of the rows that pass `filter` and, if that is a predicate, which rows those are.
    fn arrays(
        &self,
        group: &RowGroupMetadata,
        column: usize,
        filter: Filter,
    ) -> Result<(Vec<Box<dyn Array>>, Bitmap)> {
        let field = &self.fields[column];
        let chunk = group
            .columns_under_root_iter(&field.name)
            .and_then(|mut chunks| chunks.next());
        let chunk = chunk.with_context(|| format!("column `{}` is missing", field.name))?;
        let pages = polars::get_page_iterator(
            chunk,
            Cursor::new(self.bytes.clone()),
            Vec::new(),
            usize::MAX,
        )?;
        Ok(polars::column_iter_to_arrays(
            vec![BasicDecompressor::new(pages, Vec::new())],
            vec![&chunk.descriptor().descriptor.primitive_type],
            field.clone(),
            Some(filter),
        )?)
    }

    fn decode(&self, group: &RowGroupMetadata, column: usize, filter: Filter) -> Result<Column> {
        let (arrays, _) = self.arrays(group, column, filter)?;
        Ok(Column::of(&self.fields[column], &arrays))
    }
}
