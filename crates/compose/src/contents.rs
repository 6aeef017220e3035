//! The functions and classes that a unit defines when its top level runs.

use creole_bytecode::{Constant, Instruction, Modifiers, Op, Proto, Unit};
use creole_php_runtime::names::{CLASSES, FUNCTIONS};
use creole_python_runtime::types::frame::OWN_NAMES;

#[derive(Default)]
pub struct Contents {
    pub functions: Vec<String>,
    pub classes: Vec<String>,
}

impl Contents {
    /// The unit has been verified.
    pub fn of(unit: &Unit) -> Self {
        let (mut contents, main) = (Self::default(), &unit.functions[unit.main as usize]);
        if crate::units::is_php(unit) {
            Instruction::all(&main.code).for_each(|it| _ = contents.add_declared(unit, main, &it));
        } else {
            contents.add_bound(unit, main, true);
        }
        contents
    }

    fn add(&mut self, space: &[u8], name: &[u8]) {
        let name = String::from_utf8_lossy(name).into_owned();
        let list = match space {
            _ if space == FUNCTIONS.as_bytes() => &mut self.functions,
            _ if space == CLASSES.as_bytes() => &mut self.classes,
            _ => return,
        };
        // A class that may be declared early is mentioned again where it stands.
        if !list.contains(&name) {
            list.push(name);
        }
    }

    /// Adds what an instruction declares to PHP.
    fn add_declared(&mut self, unit: &Unit, proto: &Proto, it: &Instruction) -> Option<()> {
        let op = (it.op == Op::Extension).then(|| unit.extensions[it.index(1)])?;
        let operands: Vec<_> = it.rest().map(|word| proto.constants.get(word.constant()?)).collect();
        match (op, &operands[..]) {
            ("php.declare_function", [Some(Constant::Int(index))]) => {
                self.add(FUNCTIONS.as_bytes(), unit.functions.get(*index as usize)?.name.as_bytes());
            }
            ("php.declare_class" | "php.compose", [Some(Constant::Int(index)), ..]) => {
                let class = unit.classes.get(*index as usize).filter(|it| !it.modifiers.has(Modifiers::ANONYMOUS))?;
                self.add(CLASSES.as_bytes(), class.name.as_bytes());
            }
            ("php.declare", [Some(Constant::Str(space)), Some(Constant::Str(name)), _]) => self.add(space, name),
            ("php.defer", [.., Some(Constant::Tuple(names))]) => {
                for name in names {
                    if let Constant::Tuple(parts) = name
                        && let [_, Constant::Str(space), Constant::Str(name)] = &parts[..]
                    {
                        self.add(space, name);
                    }
                }
            }
            _ => {}
        }
        Some(())
    }

    /// Adds what Python's top level, or a box there, binds.
    fn add_bound(&mut self, unit: &Unit, proto: &Proto, enters_boxes: bool) {
        for it in Instruction::all(&proto.code) {
            self.add_declared(unit, proto, &it);
            let Some(inner) = (it.op == Op::Closure).then(|| &unit.functions[it.index(1)]) else { continue };
            let name = inner.name.strip_prefix("<generic parameters of ").and_then(|name| name.strip_suffix('>'));
            if enters_boxes && (inner.flags.inline || name.is_some()) {
                self.add_bound(unit, inner, false);
            } else if !inner.name.starts_with(['<', '{']) && inner.name != "__annotate__" {
                let is_class = inner.locals.first().is_some_and(|first| first == OWN_NAMES);
                self.add(if is_class { CLASSES } else { FUNCTIONS }.as_bytes(), inner.name.as_bytes());
            }
        }
    }
}
