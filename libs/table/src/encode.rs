//! Turns a row's fields into cells, as serde walks them.

use core::fmt::NumBuffer;

use csv::ByteRecord;
use serde::de::value::Error;
use serde::ser::{
    Error as _, Impossible, Serialize, SerializeMap, SerializeSeq, SerializeStruct, Serializer,
};

use crate::spreadsheet::{as_text, rounded};

/// The cells of one row. Its buffers serve row after row.
#[derive(Debug, Default)]
pub(crate) struct RowEncoder {
    cells: ByteRecord,
    /// The cell under way.
    cell: String,
}

impl RowEncoder {
    pub(crate) fn of(&mut self, row: &impl Serialize) -> Result<&ByteRecord, Error> {
        self.cells.clear();
        row.serialize(&mut *self)?;
        Ok(&self.cells)
    }

    fn push(&mut self, field: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.cell.clear();
        field.serialize(&mut *self)?;
        self.cells.push_field(self.cell.as_bytes());
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident($kind:ty))*) => {$(
        fn $method(self, value: $kind) -> Result<(), Error> {
            self.cell.push_str(value.format_into(&mut NumBuffer::new()));
            Ok(())
        }
    )*};
}

macro_rules! unsupported {
    ($($method:ident $(<$value:ident>)? ($($kind:ty),*) -> $done:ty;)*) => {$(
        fn $method $(<$value: Serialize + ?Sized>)? (self, $(_: $kind),*) -> Result<$done, Error> {
            Err(Error::custom(concat!("a table has no cell for ", stringify!($method))))
        }
    )*};
}

type Never = Impossible<(), Error>;

impl Serializer for &mut RowEncoder {
    type Ok = ();
    type Error = Error;
    type SerializeStruct = Self;
    /// A struct with a flattened field comes as a map.
    type SerializeMap = Self;
    type SerializeSeq = Self;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    integers! {
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
    }

    fn serialize_bool(self, truth: bool) -> Result<(), Error> {
        self.serialize_u8(truth.into())
    }

    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.cell.push_str(ryu::Buffer::new().format(value));
        Ok(())
    }

    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        match rounded(value) {
            whole if whole == (whole as i64) as f64 => return self.serialize_i64(whole as i64),
            value if !value.is_finite() => {}
            value => self.cell.push_str(ryu::Buffer::new().format_finite(value)),
        }
        Ok(())
    }

    fn serialize_str(self, text: &str) -> Result<(), Error> {
        self.cell.push_str(&as_text(text));
        Ok(())
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Result<(), Error> {
        self.serialize_str(name)
    }

    fn serialize_none(self) -> Result<(), Error> {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self)
    }

    unsupported! {
        serialize_char(char) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&str) -> ();
        serialize_newtype_struct<T>(&str, &T) -> ();
        serialize_newtype_variant<T>(&str, u32, &str, &T) -> ();
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(&str, usize) -> Never;
        serialize_tuple_variant(&str, u32, &str, usize) -> Never;
        serialize_struct_variant(&str, u32, &str, usize) -> Never;
    }
}

impl SerializeStruct for &mut RowEncoder {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, _: &str, field: &T) -> Result<(), Error> {
        self.push(field)
    }

    fn end(self) -> Result<(), Error> {
        Ok(())
    }
}

impl SerializeMap for &mut RowEncoder {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, _: &T) -> Result<(), Error> {
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, field: &T) -> Result<(), Error> {
        self.push(field)
    }

    fn end(self) -> Result<(), Error> {
        Ok(())
    }
}

/// A list is its items with blanks between them.
impl SerializeSeq for &mut RowEncoder {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
        if !self.cell.is_empty() {
            self.cell.push(' ');
        }
        item.serialize(&mut **self)
    }

    fn end(self) -> Result<(), Error> {
        Ok(())
    }
}
