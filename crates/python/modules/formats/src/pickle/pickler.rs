//! `Pickler`, `dump` and `dumps`.

use super::writer::Writer;
use super::{HIGHEST_PROTOCOL, hook, refuse};
use creole_heap::{Dict, Locked, Native, Trace, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::{TypeDef, attribute, bail};
use creole_vm::{Cx, Keywords, Result, builtins};

pub static PICKLER: TypeDef = TypeDef {
    module: "_pickle",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    has_dict: true,
    ..TypeDef::with_payload::<Locked<Pickler>>("Pickler")
};

#[derive(Clone, Default, Trace)]
pub struct Pickler {
    pub write: Option<Value>,
    pub protocol: u8,
    pub fixes_imports: bool,
    pub buffer_callback: Option<Value>,
    /// Keeps no memo.
    pub is_fast: bool,
    /// Each object's index and the object, by its identity.
    pub memo: Dict,
    pub persistent_id: Option<Value>,
    pub reducer_override: Option<Value>,
    pub dispatch_table: Option<Value>,
}

impl Pickler {
    fn new(
        cx: &mut Cx,
        file: Option<&Value>,
        protocol: Option<i64>,
        fixes_imports: bool,
        buffer_callback: Option<Value>,
    ) -> Result<Self> {
        let protocol = match protocol {
            None | Some(..0) => HIGHEST_PROTOCOL,
            Some(protocol) if protocol <= HIGHEST_PROTOCOL.into() => protocol as u8,
            _ => bail!(cx, VALUE_ERROR, "pickle protocol must be <= {HIGHEST_PROTOCOL}"),
        };
        let write = match file.map(|file| attribute::find(cx, file, &"write".into())).transpose()? {
            Some(None) => bail!(cx, TYPE_ERROR, "file must have a 'write' attribute"),
            write => write.flatten(),
        };
        let buffer_callback = buffer_callback.filter(|callback| !callback.is_null());
        if buffer_callback.is_some() && protocol < 5 {
            bail!(cx, VALUE_ERROR, "buffer_callback needs protocol >= 5");
        }
        Ok(Self { write, protocol, fixes_imports, buffer_callback, ..Self::default() })
    }
}

type This = Native<Locked<Pickler>>;

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        PICKLER.make_as(cx, class, Locked::default())
    }

    fn __init__(
        cx: &mut Cx,
        this: This,
        file: &Value,
        protocol: Option<i64>,
        #[default(true)] fix_imports: bool,
        buffer_callback: Option<Value>,
    ) -> Result<()> {
        Pickler::new(cx, Some(file), protocol, fix_imports, buffer_callback).map(|pickler| this.set(cx, pickler))
    }

    fn dump(cx: &mut Cx, this: This, obj: &Value) -> Result<()> {
        let (own, this) = (this.cloned(cx), Value::from(this));
        if own.write.is_none() {
            let name = type_name(cx, &this);
            return refuse(cx, format!("Pickler.__init__() was not called by {name}.__init__()"));
        }
        let (persistent_id, reducer_override) =
            (hook(cx, &this, "persistent_id")?, hook(cx, &this, "reducer_override")?);
        let dispatch_table = hook(cx, &this, "dispatch_table")?;
        Writer::dump(cx, Pickler { persistent_id, reducer_override, dispatch_table, ..own }, obj).map(drop)
    }

    fn persistent_id(_this: This, _obj: &Value) {}

    fn clear_memo(cx: &mut Cx, this: This) {
        this.get(cx).memo.clone().clear(cx);
    }
}

#[builtins]
impl Getters {
    fn memo(cx: &mut Cx, this: This) -> Dict {
        this.get(cx).memo.clone()
    }

    fn fast(cx: &mut Cx, this: This) -> i64 {
        this.get(cx).is_fast.into()
    }

    fn bin(cx: &mut Cx, this: This) -> i64 {
        (this.get(cx).protocol > 0).into()
    }
}

#[builtins]
impl Setters {
    fn memo(cx: &mut Cx, this: This, memo: Dict) {
        this.get_mut(cx).memo = memo.copy(cx);
    }

    fn fast(cx: &mut Cx, this: This, is_fast: bool) {
        this.get_mut(cx).is_fast = is_fast;
    }
}

#[builtins]
impl Functions {
    fn dump(
        cx: &mut Cx,
        obj: &Value,
        file: &Value,
        protocol: Option<i64>,
        #[named]
        #[default(true)]
        fix_imports: bool,
        #[named] buffer_callback: Option<Value>,
    ) -> Result<()> {
        Pickler::new(cx, Some(file), protocol, fix_imports, buffer_callback)
            .and_then(|it| Writer::dump(cx, it, obj))
            .map(drop)
    }

    fn dumps(
        cx: &mut Cx,
        obj: &Value,
        protocol: Option<i64>,
        #[named]
        #[default(true)]
        fix_imports: bool,
        #[named] buffer_callback: Option<Value>,
    ) -> Result<Value> {
        Pickler::new(cx, None, protocol, fix_imports, buffer_callback)
            .and_then(|it| Writer::dump(cx, it, obj))
            .map(Value::bytes)
    }
}
