//! `unicodedata`.

use creole_heap::{Dict, Native, Str, Trace, Value};
use creole_python_runtime::{ModuleDef, TypeDef, attribute, bail, errors, raise, unbox};
use creole_vm::{Cx, FromArg, Result, builtins};
use rustpython_unicode::{LookupResult, NormalizeForm, Ucd};
use rustpython_wtf8::{CodePoint, Wtf8};

pub static MODULE: ModuleDef =
    ModuleDef { types: &[&DATABASE], finish: Some(add_names), ..ModuleDef::new("unicodedata") };

#[derive(Trace)]
struct Database {
    is_current: bool,
}

static DATABASE: TypeDef = TypeDef {
    module: "unicodedata",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Database>("UCD")
};

type This = Native<Database>;

/// The module's functions are the methods of the current database.
fn add_names(cx: &mut Cx, names: &Dict) -> Result<()> {
    let [current, old] = [true, false].map(|is_current| Value::from(DATABASE.make(cx, Database { is_current })));
    names.set(cx, "ucd_3_2_0", old);
    Methods::BUILTINS
        .iter()
        .chain(Getters::BUILTINS)
        .try_for_each(|it| attribute::named(cx, &current, it.name).map(|member| names.set(cx, it.name, member)))
}

impl Database {
    fn tables(&self) -> Ucd {
        Ucd::new(self.is_current)
    }
}

struct Character(CodePoint);

impl FromArg<'_> for Character {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        let code = unbox(value)
            .as_str()
            .filter(|text| text.char_count() == 1)
            .and_then(|text| CodePoint::from_u32(text.char_at(0)?.0));
        code.map(Self).ok_or_else(|| raise(cx, &errors::TYPE_ERROR, "argument must be a unicode character"))
    }
}

fn or_default(cx: &mut Cx, found: Option<impl Into<Value>>, default: Option<Value>, complaint: &str) -> Result<Value> {
    found.map(Into::into).or(default).ok_or_else(|| raise(cx, &errors::VALUE_ERROR, complaint))
}

#[builtins]
impl Methods {
    fn category(this: This, chr: Character) -> &'static str {
        this.tables().category(chr.0)
    }

    fn bidirectional(this: This, chr: Character) -> &'static str {
        this.tables().bidirectional(chr.0)
    }

    fn east_asian_width(this: This, chr: Character) -> &'static str {
        this.tables().east_asian_width(chr.0)
    }

    fn mirrored(this: This, chr: Character) -> i64 {
        this.tables().mirrored(chr.0).into()
    }

    fn combining(this: This, chr: Character) -> i64 {
        this.tables().combining(chr.0).into()
    }

    fn decomposition(this: This, chr: Character) -> String {
        this.tables().decomposition(chr.0)
    }

    fn digit(cx: &mut Cx, this: This, chr: Character, default: Option<Value>) -> Result<Value> {
        or_default(cx, this.tables().digit(chr.0).map(|it| it as i64), default, "not a digit")
    }

    fn decimal(cx: &mut Cx, this: This, chr: Character, default: Option<Value>) -> Result<Value> {
        or_default(cx, this.tables().decimal(chr.0).map(|it| it as i64), default, "not a decimal")
    }

    fn numeric(cx: &mut Cx, this: This, chr: Character, default: Option<Value>) -> Result<Value> {
        or_default(cx, this.tables().numeric(chr.0), default, "not a numeric character")
    }

    fn name(cx: &mut Cx, this: This, chr: Character, default: Option<Value>) -> Result<Value> {
        or_default(
            cx,
            chr.0.to_char().filter(|&it| this.tables().membership(it)).and_then(rustpython_unicode::character_name),
            default,
            "no such name",
        )
    }

    fn lookup(cx: &mut Cx, this: This, name: Str) -> Result<String> {
        match this.tables().lookup(&name.lossy()) {
            Some(LookupResult::Character(character)) => Ok(character.into()),
            Some(LookupResult::Sequence(characters)) => Ok(characters.to_string()),
            None => bail!(cx, KEY_ERROR, "undefined character name '{name}'"),
        }
    }

    fn normalize(cx: &mut Cx, _this: This, form: Str, text: Str) -> Result<Str> {
        let Ok(form) = form.lossy().parse::<NormalizeForm>() else {
            bail!(cx, VALUE_ERROR, "invalid normalization form")
        };
        Ok(Wtf8::from_bytes(&text)
            .filter(|_| !text.is_ascii())
            .map_or(text.clone(), |wide| Str::new(rustpython_unicode::normalize(form, wide).as_bytes())))
    }

    fn is_normalized(cx: &mut Cx, this: This, form: Str, text: Str) -> Result<bool> {
        Ok(Self::normalize(cx, this, form, text.clone())? == text)
    }
}

#[builtins]
impl Getters {
    fn unidata_version(this: This) -> String {
        this.tables().unidata_version()
    }
}
