<?php
// Prints PHP source that declares every builtin, without bodies.

/** Builtin constants cannot be listed, only asked for. */
const COMMON_CONSTANTS = 'PHP_EOL PHP_INT_MAX PHP_INT_MIN PHP_INT_SIZE PHP_FLOAT_EPSILON PHP_FLOAT_MAX PHP_FLOAT_MIN
    PHP_VERSION PHP_VERSION_ID PHP_OS PHP_OS_FAMILY DIRECTORY_SEPARATOR PATH_SEPARATOR INF NAN M_PI M_E E_ALL E_ERROR
    E_WARNING E_NOTICE E_DEPRECATED E_USER_ERROR E_USER_WARNING E_USER_NOTICE E_USER_DEPRECATED ENT_QUOTES ENT_HTML5
    ENT_SUBSTITUTE JSON_PRETTY_PRINT JSON_THROW_ON_ERROR JSON_UNESCAPED_SLASHES JSON_UNESCAPED_UNICODE SORT_REGULAR
    SORT_NUMERIC SORT_STRING STR_PAD_LEFT STR_PAD_RIGHT STR_PAD_BOTH PREG_SET_ORDER PREG_OFFSET_CAPTURE
    PREG_SPLIT_NO_EMPTY PREG_SPLIT_DELIM_CAPTURE ARRAY_FILTER_USE_KEY ARRAY_FILTER_USE_BOTH FILE_APPEND LOCK_EX
    FILE_IGNORE_NEW_LINES PATHINFO_EXTENSION FILTER_VALIDATE_INT FILTER_VALIDATE_EMAIL FILTER_VALIDATE_URL DATE_ATOM';

function literal(mixed $value): string
{
    $text = is_scalar($value) ? json_encode($value, JSON_UNESCAPED_SLASHES) : false;
    return $text === false ? '…' : $text;
}

/** Class names are written from the root, since the declaration may stand in a namespace. */
function type(?ReflectionType $type): string
{
    return preg_replace('/(?<![\w\\\\])[A-Z]/', '\\\\$0', (string) $type);
}

function signature(ReflectionFunctionAbstract $function): string
{
    $parameters = [];
    foreach ($function->getParameters() as $parameter) {
        $marks = ($parameter->isPassedByReference() ? '&' : '') . ($parameter->isVariadic() ? '...' : '');
        $default = $parameter->isOptional() && !$parameter->isVariadic() ? ' = …' : '';
        $parameters[] = ltrim(type($parameter->getType()) . " $marks\${$parameter->name}$default");
    }
    $result = $function->getReturnType() ?? $function->getTentativeReturnType();
    $heading = "function {$function->getShortName()}(" . implode(', ', $parameters) . ')';
    return $result ? "$heading: " . type($result) : $heading;
}

function modifiers(ReflectionMethod|ReflectionProperty $member): string
{
    return ($member->isPublic() ? 'public' : 'protected') . ($member->isStatic() ? ' static' : '');
}

function describe(ReflectionClass $class): void
{
    $isOwn = fn(Reflector $it): bool => $it->class === $class->name && !$it->isPrivate() && $it->name[0] !== "\0";
    $listed = fn(string $word, array $names): string => $names ? " $word \\" . implode(', \\', $names) : '';
    echo "namespace {$class->getNamespaceName()} {\n";
    echo $class->isInterface() ? 'interface ' : 'class ', $class->getShortName();
    echo $listed('extends', $class->getParentClass() ? [$class->getParentClass()->name] : []);
    echo $listed($class->isInterface() ? 'extends' : 'implements', $class->getInterfaceNames()), " {\n";
    foreach (array_filter($class->getReflectionConstants(), $isOwn) as $constant) {
        echo "const $constant->name = ", literal(@$constant->getValue()), ";\n";
    }
    foreach (array_filter($class->getProperties(), $isOwn) as $property) {
        echo rtrim(modifiers($property) . ' ' . type($property->getType())), " \$$property->name;\n";
    }
    foreach (array_filter($class->getMethods(), $isOwn) as $method) {
        echo modifiers($method), ' ', signature($method), $class->isInterface() ? ";\n" : " {}\n";
    }
    echo "}}\n";
}

echo "<?php\nnamespace {\n";
foreach (['GLOBALS', '_GET', '_POST', '_SERVER', '_COOKIE', '_FILES', '_ENV', '_REQUEST', '_SESSION'] as $name) {
    echo "\$$name = […];\n";
}
foreach (array_filter(preg_split('/\s+/', COMMON_CONSTANTS), defined(...)) as $name) {
    echo "const $name = ", literal(constant($name)), ";\n";
}
echo "}\n";
foreach (get_defined_functions()['internal'] as $name) {
    $function = new ReflectionFunction($name);
    echo "namespace {$function->getNamespaceName()} { ", signature($function), " {} }\n";
}
foreach ([...get_declared_interfaces(), ...get_declared_classes()] as $name) {
    describe(new ReflectionClass($name));
}
