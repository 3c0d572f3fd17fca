//! Turns rows into structs, handing each cell to serde as the type that its field asks for.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result};
use serde::de::value::{BorrowedStrDeserializer, Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde::{Serialize, forward_to_deserialize_any};

use crate::read::{Row, Table, column_key, is_blank};
use crate::write::fields;

/// Reads every row of the table at `path`. Columns that `T` does not know are passed over.
pub fn read<T: DeserializeOwned + Serialize + Default>(path: &Path) -> Result<Vec<T>> {
    let known = fields(&T::default())?;
    let table = Table::open(path, |keys| {
        keys.iter().filter(|key| known.contains_key(*key)).count()
    })?;
    table.deserialize()
}

impl Table {
    /// Every row as a `T`.
    pub fn deserialize<T: DeserializeOwned + Serialize + Default>(&self) -> Result<Vec<T>> {
        let mut columns = Vec::new();
        let known = fields(&T::default())?;
        for (name, example) in &known {
            if self.columns().contains(name) {
                columns.push((name.as_str(), self.column(name)?, example.is_number()));
            } else {
                // A column may be absent if serde can do without it.
                let mut others = known.clone();
                others.remove(name);
                serde_json::from_value::<T>(others.into()).map_err(|_| self.missing(name))?;
            }
        }
        let deserialize = |row: Row| {
            let cells = columns.iter().map(|&(name, column, is_number)| {
                let row = &row;
                let cell = Cell {
                    row,
                    column,
                    is_number,
                };
                (BorrowedStrDeserializer::new(name), cell)
            });
            T::deserialize(MapDeserializer::new(cells)).with_context(|| row.place())
        };
        self.rows().map(|row| deserialize(row?)).collect()
    }
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    row: &'a Row<'a>,
    column: usize,
    /// Serde does not say what a flattened field wants, so the row type's default tells.
    is_number: bool,
}

impl<'a> Cell<'a> {
    fn text(self) -> &'a str {
        self.row.text(self.column)
    }

    fn error(self, cause: impl Display) -> Error {
        Error::custom(format!("column `{}`: {cause}", self.row.name(self.column)))
    }

    fn visit_number<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self.row.parse_number(self.text());
        let value = value.map_err(|cause| self.error(cause))?;
        let visited: Result<_, Error> = if value == (value as u64) as f64 {
            visitor.visit_u64(value as u64)
        } else {
            visitor.visit_f64(value)
        };
        visited.map_err(|cause| self.error(cause))
    }
}

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.visit_number(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Cell<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_number {
            self.visit_number(visitor)
        } else {
            visitor.visit_string(column_key(self.text()))
        }
    }

    numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f64);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.text();
        let is = |words: [&str; 2], number| {
            self.row.parse_number(text).is_ok_and(|n| n == number)
                || words.iter().any(|word| text.eq_ignore_ascii_case(word))
        };
        if is(["false", "no"], 0.0) {
            visitor.visit_bool(false)
        } else if is(["true", "yes"], 1.0) {
            visitor.visit_bool(true)
        } else {
            Err(self.error(format!("`{text:.60}` is not 1 or 0")))
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.text())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if is_blank(self.text()) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        _variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let variant = column_key(self.text()).into_deserializer();
        (visitor.visit_enum(variant)).map_err(|cause: Error| self.error(cause))
    }

    /// A list is its items with blanks between them.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = SeqDeserializer::new(self.text().split_whitespace().map(column_key));
        (visitor.visit_seq(items)).map_err(|cause: Error| self.error(cause))
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 f32 char str bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_> for Cell<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
