//! `memoryview`, for the single bytes of `bytes` and `bytearray`.

use super::bytes::{BYTE_ARRAY, BYTES};
use super::range::RANGE;
use super::slice::Slice;
use crate::native::type_name;
use crate::{TypeDef, bail, errors, iteration, protocol};
use creole_bytecode::Comparison;
use creole_heap::{List, Native, Trace, Value};
use creole_vm::{Cx, Result, builtins};

#[derive(Clone, Trace)]
struct View {
    source: Value,
    /// The range of the source's positions that it shows.
    positions: Value,
}

pub static MEMORY_VIEW: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<View>("memoryview")
};

impl View {
    fn locate(&self, cx: &mut Cx, key: &Value) -> Result<Value> {
        let found = errors::unless(cx, &errors::INDEX_ERROR, |cx| protocol::item(cx, &self.positions, key))?;
        found.ok_or_else(|| crate::raise(cx, &errors::INDEX_ERROR, "index out of bounds on dimension 1"))
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, _class: &Value, object: Value) -> Result<Native<View>> {
        if let Some(view) = object.payload::<View>() {
            return Ok(MEMORY_VIEW.make(cx, view.clone()));
        } else if !BYTES.is_instance(cx, &object) && !BYTE_ARRAY.is_instance(cx, &object) {
            bail!(cx, TYPE_ERROR, "memoryview: a bytes-like object is required, not '{}'", type_name(cx, &object));
        }
        let (range, len) = (RANGE.value(cx), protocol::length(cx, &object)?);
        let positions = protocol::call(cx, &range, &[len.into()])?;
        Ok(MEMORY_VIEW.make(cx, View { source: object, positions }))
    }

    fn __len__(cx: &mut Cx, this: Native<View>) -> Result<usize> {
        protocol::length(cx, &this.positions)
    }

    fn __getitem__(cx: &mut Cx, this: Native<View>, key: &Value) -> Result<Value> {
        let positions = this.locate(cx, key)?;
        match key.payload::<Slice>() {
            Some(_) => Ok(MEMORY_VIEW.make(cx, View { source: this.source.clone(), positions }).into()),
            None => protocol::item(cx, &this.source, &positions),
        }
    }

    fn __setitem__(cx: &mut Cx, this: Native<View>, key: &Value, value: Value) -> Result<()> {
        if Getters::readonly(cx, this.clone()) {
            bail!(cx, TYPE_ERROR, "cannot modify read-only memory");
        }
        let positions = this.locate(cx, key)?;
        if key.payload::<Slice>().is_none() {
            return protocol::set_item(cx, &this.source, &positions, value);
        }
        let (positions, new) = (iteration::collect(cx, &positions)?, iteration::collect(cx, &value)?);
        if positions.len() != new.len() {
            bail!(cx, VALUE_ERROR, "memoryview assignment: lvalue and rvalue have different structures");
        }
        positions.iter().zip(new).try_for_each(|(position, byte)| protocol::set_item(cx, &this.source, position, byte))
    }

    fn __eq__(cx: &mut Cx, this: Native<View>, other: &Value) -> Result<Value> {
        Self::tobytes(cx, this).and_then(|own| protocol::compare(cx, Comparison::Equal, &own, other))
    }

    fn tolist(cx: &mut Cx, this: Native<View>) -> Result<List> {
        iteration::collect(cx, &this.positions)?
            .iter()
            .map(|position| protocol::item(cx, &this.source, position))
            .collect()
    }

    fn tobytes(cx: &mut Cx, this: Native<View>) -> Result<Value> {
        let (class, items) = (BYTES.value(cx), Self::tolist(cx, this)?);
        protocol::call(cx, &class, &[items.into()])
    }
}

#[builtins]
impl Getters {
    fn obj(this: Native<View>) -> Value {
        this.source.clone()
    }

    fn readonly(cx: &mut Cx, this: Native<View>) -> bool {
        !BYTE_ARRAY.is_instance(cx, &this.source)
    }
}
