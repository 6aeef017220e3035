//! `_types`: the names of the builtin types that `builtins` does not have.

use creole_heap::Dict;
use creole_python_runtime::types::{
    alias, async_generator, builtin_function, cell, code, descriptor, frame, function, generator, module, namespace,
    object, traceback,
};
use creole_python_runtime::{ModuleDef, TypeDef};
use creole_vm::{Cx, Result};

pub static MODULE: ModuleDef = ModuleDef { finish: Some(add_names), ..ModuleDef::new("_types") };

static TYPES: &[(&str, &TypeDef)] = &[
    ("AsyncGeneratorType", &async_generator::ASYNC_GENERATOR),
    ("BuiltinFunctionType", &builtin_function::BUILTIN),
    ("BuiltinMethodType", &builtin_function::BUILTIN),
    ("CellType", &cell::CELL),
    ("ClassMethodDescriptorType", &builtin_function::BUILTIN_METHOD),
    ("CodeType", &code::CODE),
    ("MethodWrapperType", &builtin_function::METHOD_WRAPPER),
    ("CoroutineType", &generator::COROUTINE),
    ("EllipsisType", &object::ELLIPSIS),
    ("FrameType", &frame::FRAME),
    ("FunctionType", &function::FUNCTION),
    ("GeneratorType", &generator::GENERATOR),
    ("GenericAlias", &alias::GENERIC_ALIAS),
    ("GetSetDescriptorType", &descriptor::GETTER),
    ("LambdaType", &function::FUNCTION),
    ("MappingProxyType", &namespace::MAPPING_PROXY),
    ("MemberDescriptorType", &descriptor::SLOT_MEMBER),
    ("MethodDescriptorType", &builtin_function::BUILTIN_METHOD),
    ("MethodType", &function::METHOD),
    ("ModuleType", &module::MODULE),
    ("NoneType", &object::NONE),
    ("NotImplementedType", &object::NOT_IMPLEMENTED),
    ("SimpleNamespace", &namespace::SIMPLE_NAMESPACE),
    ("TracebackType", &traceback::TRACEBACK),
    ("UnionType", &alias::UNION),
    ("WrapperDescriptorType", &builtin_function::SLOT_WRAPPER),
];

fn add_names(cx: &mut Cx, names: &Dict) -> Result<()> {
    for (name, definition) in TYPES {
        let class = definition.value(cx);
        names.set(cx, *name, class);
    }
    Ok(())
}
