//! `_types`: the names of the builtin types that `builtins` does not have.

use creole_heap::Dict;
use creole_python_runtime::types::{
    alias, async_generator, descriptor, frame, function, generator, module, namespace, object,
};
use creole_python_runtime::{ModuleDef, TypeDef};
use creole_vm::{Cx, Result};

pub static MODULE: ModuleDef = ModuleDef { finish: Some(add_names), ..ModuleDef::new("_types") };

static TYPES: &[(&str, &TypeDef)] = &[
    ("AsyncGeneratorType", &async_generator::ASYNC_GENERATOR),
    ("BuiltinFunctionType", &function::BUILTIN),
    ("BuiltinMethodType", &function::BUILTIN),
    ("CodeType", &frame::CODE),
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
    ("MethodDescriptorType", &function::BUILTIN_METHOD),
    ("MethodType", &function::METHOD),
    ("ModuleType", &module::MODULE),
    ("NoneType", &object::NONE),
    ("NotImplementedType", &object::NOT_IMPLEMENTED),
    ("SimpleNamespace", &namespace::SIMPLE_NAMESPACE),
    ("TracebackType", &frame::TRACEBACK),
    ("UnionType", &alias::UNION),
    ("WrapperDescriptorType", &function::BUILTIN_METHOD),
];

fn add_names(cx: &mut Cx, names: &Dict) -> Result<()> {
    for (name, definition) in TYPES {
        let class = definition.value(cx);
        names.set(cx, *name, class);
    }
    Ok(())
}
